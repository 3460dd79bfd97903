# OpenStruct: an object whose attributes appear as they are assigned.

class OpenStruct
  # An attribute may hide any method of Object, such as `class`, so those that are needed here have a second name.
  %i[class singleton_class singleton_methods define_singleton_method].each { alias_method :"#{it}!", it }

  def initialize(attributes = nil)
    @table = {}
    attributes&.each_pair { |name, value| self[name] = value }
  end

  def [](name) = @table[name.to_sym]

  def []=(name, value)
    is_new = !@table.key?(name = name.to_sym)
    @table[name] = value
    add_accessors(name) if is_new
  end

  def delete_field(name)
    unless @table.key?(name = name.to_sym)
      return yield if block_given?
      Kernel.raise NameError.new("no field '#{name}' in #{inspect}", name, receiver: self)
    end
    singleton_class!.remove_method(*(singleton_methods!(false) & [name, :"#{name}="]))
    @table.delete(name)
  end

  def dig(name, *rest) = @table.dig(name.to_sym, *rest)
  def to_h(&block) = block ? @table.to_h(&block) : @table.dup
  def each_pair(&block) = block ? @table.each_pair(&block) && self : to_enum(:each_pair) { @table.size }
  def ==(other) = OpenStruct === other && @table == other.to_h
  def eql?(other) = OpenStruct === other && @table.eql?(other.to_h)
  def hash = @table.hash
  def freeze = @table.freeze && super

  def inspect
    enclosing = Thread.current[:open_structs] ||= {}.compare_by_identity
    return "#<#{self.class!} ...>" if enclosing.key?(self)
    begin
      enclosing[self] = true
      "#<#{self.class!}#{@table.map { |name, value| " #{name}=#{value.inspect}" }.join(",")}>"
    ensure
      enclosing.delete(self)
    end
  end
  alias to_s inspect

  private

  def initialize_copy(original) = marshal_load(original.to_h)
  def marshal_dump = @table

  def marshal_load(table)
    @table = {}
    table.each { |name, value| self[name] = value }
  end

  # A subclass's own method stays in sight.
  def add_accessors(name)
    klass = self.class!
    is_defined = klass.method_defined?(name) || klass.private_method_defined?(name)
    return if is_defined && klass.instance_method(name).owner < OpenStruct
    define_singleton_method!(name) { @table[name] }
    define_singleton_method!(:"#{name}=") { |value| @table[name] = value }
  end

  def method_missing(name, *arguments)
    return self[name[...-1]] = arguments[0] if name.end_with?("=") && arguments.size == 1
    arguments.empty? ? nil : super
  end
end
