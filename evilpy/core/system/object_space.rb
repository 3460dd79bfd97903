# ObjectSpace, its finalizers and its weak maps.

module ObjectSpace
  module_function

  def each_object(type = BasicObject, &block)
    return ObjectSpace.to_enum(:each_object, type) unless block
    Primitive.live_objects(type).each(&block).size
  end

  def _id2ref(id)
    id = Primitive.to_int(id)
    return id >> 1 if id.odd? && Primitive.is_fixnum(id >> 1)
    [nil, true, false].each { |special| return special if special.object_id == id }
    number = Primitive.dereference(id) if id & 3 == 2 && id.bit_length < 64
    return number if number
    symbol = Symbol.all_symbols.find { |candidate| candidate.object_id == id } unless id % 20 == 0
    return symbol if symbol
    Primitive.raise(RangeError, "#{id} is not id value") unless id > 0 && id % 20 == 0 && id.bit_length < 60
    Primitive.dereference(id * 2)
  end

  def define_finalizer(object, callable = nil, &block)
    Primitive.raise(ArgumentError, "cannot define finalizer for #{Primitive.class_of(object)}") if Primitive.has_no_copies(object)
    Primitive.check_frozen(object)
    callable ||= block
    Primitive.raise(ArgumentError, "wrong type argument #{Primitive.class_of(callable)} (should be callable)") unless callable.respond_to?(:call, true)
    RubyVM::Finalizers.add(Primitive.weak_reference(object), callable)
    [0, callable]
  end

  def undefine_finalizer(object)
    reference = Primitive.weak_reference(Primitive.check_frozen(object))
    Primitive.finalizers.reject! { |pair| pair[0] == reference }
    object
  end
end

module RubyVM::Finalizers
  def self.add(reference, callable)
    @at_exit ||= Primitive.set_postexe(-> { run(true) }, true) || true
    Primitive.finalizers << [reference, callable]
  end

  def self.run(all = false)
    due, waiting = Primitive.finalizers.partition { |reference, _| all || reference < 0 }
    Primitive.finalizers.replace(waiting)
    due.each do |reference, callable|
      callable.call(reference.abs / 2)
    rescue StandardError => error
      Kernel.warn "warning: Exception in finalizer #{callable.inspect}", error.full_message(highlight: false) if $VERBOSE
    end
  end
end

class ObjectSpace::WeakMap
  include Enumerable
  allocator T_DATA

  def initialize
    @table = Primitive.new_weak_table
  end

  def [](key) = (reference = @table[Primitive.weak_reference(key)]) && Primitive.dereference(reference)

  def []=(key, value)
    @table[Primitive.weak_reference(key)] = Primitive.weak_reference(value)
    value
  end

  def delete(key)
    return block_given? ? yield(key) : nil unless key?(key)
    value = self[key]
    @table.delete(Primitive.weak_reference(key))
    value
  end

  def key?(key) = @table.key?(Primitive.weak_reference(key))
  alias include? key?
  alias member? key?
  def size = @table.size
  alias length size
  def keys = Primitive.weak_pairs(@table).map(&:first)
  def values = Primitive.weak_pairs(@table).map(&:last)
  def each = Primitive.weak_pairs(@table).each { |key, value| yield key, value } && self
  alias each_pair each
  def each_key = keys.each { yield it } && self
  def each_value = values.each { yield it } && self
  def inspect = "#{to_s.chop}#{": " unless size == 0}#{map { |key, value| "#{key.inspect} => #{value.inspect}" }.join(", ")}>"
end

# Its values are strong, so they lie outside the weak table, and are dropped once their keys have left it.
class ObjectSpace::WeakKeyMap
  allocator T_DATA

  def initialize = clear
  def [](key) = @values[find(key)]
  def key?(key) = @values.key?(find(key))
  def getkey(key) = (reference = find(key)) && Primitive.weak_key(@alive, reference)
  def inspect = "#{to_s.chop} size=#{@alive.size}>"

  def []=(key, value)
    Primitive.raise(ArgumentError, "WeakKeyMap keys must be garbage collectable") if Primitive.has_no_copies(key)
    unless (reference = find(key))
      (@references[key.__send__(:hash)] ||= []) << (reference = Primitive.weak_reference(key))
      @alive[reference] = 0
    end
    @values[reference] = value
  end

  def delete(key)
    return block_given? ? yield(key) : nil unless (reference = find(key))
    @references[key.__send__(:hash)].delete(reference)
    @alive.delete(reference)
    @values.delete(reference)
  end

  def clear
    @alive, @values, @references = Primitive.new_weak_table, {}, {}
    self
  end

  private

  def find(key)
    if @alive.size < @values.size
      @values.select! { |reference, _| @alive.key?(reference) }
      @references.reject! { |_, references| references.keep_if { @alive.key?(it) }.empty? }
    end
    @references[key.__send__(:hash)]&.find do |reference|
      other = Primitive.weak_key(@alive, reference)
      other && (Primitive.same(key, other) || key.eql?(other))
    end
  end
end
