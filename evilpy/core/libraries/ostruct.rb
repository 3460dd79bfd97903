# OpenStruct: an object whose attributes appear as they are assigned.

class OpenStruct
  def initialize(attributes = nil)
    @table = {}
    attributes&.each_pair { |name, value| self[name] = value }
  end

  def [](name) = @table[name.to_sym]

  def []=(name, value)
    Primitive.check_frozen(self)
    add_accessors(name.to_sym) unless @table.key?(name.to_sym)
    @table[name.to_sym] = value
  end

  def delete_field(name)
    unless @table.key?(key = name.to_sym)
      return yield if block_given?
      Primitive.raise(NameError, "no field '#{key}' in #{inspect}", name: key, recv: self)
    end
    singleton_class.remove_method(*singleton_methods(false) & [key, :"#{key}="])
    @table.delete(key)
  end

  def dig(name, *rest) = @table.dig(name.to_sym, *rest)
  def to_h(&block) = block ? @table.to_h(&block) : @table.dup
  def each_pair(&block) = block ? @table.each_pair(&block) && self : to_enum(:each_pair) { @table.size }
  def ==(other) = OpenStruct === other && @table == other.to_h
  def eql?(other) = OpenStruct === other && @table.eql?(other.to_h)
  def hash = @table.hash

  def inspect
    return "#<#{Primitive.class_of(self)} ...>" if Primitive.recursing(:inspect, self)
    begin
      "#<#{Primitive.class_of(self)}#{@table.map { |name, value| " #{name}=#{value.inspect}" }.join(",")}>"
    ensure
      Primitive.done_recursing(:inspect, self)
    end
  end
  alias to_s inspect

  private

  def initialize_copy(original) = initialize(original.to_h)

  # An attribute may hide a method of Object, such as `class`, but not one that a subclass defines.
  def add_accessors(name)
    klass = Primitive.class_of(self)
    return if (klass.method_defined?(name) || klass.private_method_defined?(name)) && klass.instance_method(name).owner < OpenStruct
    define_singleton_method(name) { @table[name] }
    define_singleton_method(:"#{name}=") { |value| self[name] = value }
  end

  def method_missing(name, *arguments)
    return self[name[...-1]] = arguments[0] if name.end_with?("=") && arguments.size == 1
    arguments.empty? ? nil : super
  end
end
