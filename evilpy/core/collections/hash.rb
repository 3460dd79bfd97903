# Hash: defaults, iterators, and the methods that derive one hash from another.

class Hash
  include Enumerable

  def self.try_convert(object) = Primitive.check_hash(object)

  def self.[](*arguments)
    result = allocate
    if arguments.size == 1 && (source = Primitive.check_hash(arguments[0]))
      RubyVM::Hashes.each(source) { |key, value| Primitive.hash_put(result, key, value) }
    elsif arguments.size == 1 && (pairs = Primitive.check_ary(arguments[0]))
      RubyVM::Arrays.each(pairs) do |element, index|
        unless pair = Primitive.check_ary(element)
          Primitive.raise(ArgumentError, "wrong element type #{RubyVM::Hashes.kind_of(element)} at #{index} (expected array)")
        end
        Primitive.raise(ArgumentError, "invalid number of elements (#{pair.size} for 1..2)") if pair.empty? || pair.size > 2
        Primitive.hash_put(result, pair[0], pair[1])
      end
    else
      Primitive.raise(ArgumentError, "odd number of arguments for Hash") if arguments.size.odd?
      arguments.each_slice(2) { |key, value| Primitive.hash_put(result, key, value) }
    end
    result
  end

  def initialize(default = Primitive.undefined, capacity: 0, &block)
    return Primitive.hash_set_default(self, Primitive.is_undefined(default) ? nil : default, false) unless block
    RubyVM::Arrays.check_arity(1, 0, 0) unless Primitive.is_undefined(default)
    Primitive.hash_set_default(self, RubyVM::Hashes.default_proc(block), true)
  end

  def dup = Primitive.hash_is_bare(self) ? Primitive.hash_become({}, self) : super

  def [](key)
    value = RubyVM::Hashes.get(self, key, Primitive.undefined)
    Primitive.is_undefined(value) ? default(key) : value
  end

  def []=(key, value)
    RubyVM::Hashes.put(self, key, value)
  end
  alias store []=

  def key?(key) = !Primitive.is_undefined(RubyVM::Hashes.get(self, key, Primitive.undefined))
  alias has_key? key?
  alias include? key?
  alias member? key?

  def default(key = Primitive.undefined)
    return Primitive.hash_default(self) unless maker = Primitive.hash_default_proc(self)
    maker.call(self, key) unless Primitive.is_undefined(key)
  end

  def default=(value)
    Primitive.hash_set_default(self, value, false)
    value
  end

  def default_proc=(maker)
    is_proc = !Primitive.same(maker, nil)
    Primitive.hash_set_default(self, is_proc ? RubyVM::Hashes.default_proc(maker) : nil, is_proc)
    maker
  end

  def fetch(key, default = Primitive.undefined)
    if block_given? && !Primitive.is_undefined(default)
      Kernel.warn("block supersedes default value argument", uplevel: 0)
    end
    value = RubyVM::Hashes.get(self, key, Primitive.undefined)
    return value unless Primitive.is_undefined(value)
    return yield key if block_given?
    return default unless Primitive.is_undefined(default)
    shown = Primitive.inspect(key)
    Kernel.raise KeyError.new("key not found: #{shown.size > 65 ? "#{shown[0, 62]}..." : shown}", receiver: self, key:)
  end

  def fetch_values(*keys, &block) = keys.map { |key| fetch(key, &block) }
  def values_at(*keys) = keys.map { |key| RubyVM::Hashes.lookup(self, key) }
  def dig(key, *rest) = RubyVM::Arrays.dig(RubyVM::Hashes.lookup(self, key), rest)
  def to_proc = RubyVM::Hashes.lookup_proc(self)
  def to_hash = self
  def deconstruct_keys(keys) = self

  def delete(key)
    value = RubyVM::Hashes.remove(self, key, Primitive.undefined)
    Primitive.is_undefined(value) ? (yield key if block_given?) : value
  end

  def shift
    return unless position = Primitive.hash_position(Primitive.check_frozen(self), 0)
    [Primitive.hash_key_at(self, position), Primitive.hash_remove_at(self, position)]
  end

  def each
    return Primitive.enumerator_sized(self, :each) unless block_given?
    RubyVM::Hashes.each_position(self) { |at| yield [Primitive.hash_key_at(self, at), Primitive.hash_value_at(self, at)] }
  end
  alias each_pair each

  def each_key
    return Primitive.enumerator_sized(self, :each_key) unless block_given?
    RubyVM::Hashes.each_position(self) { |position| yield Primitive.hash_key_at(self, position) }
  end

  def each_value
    return Primitive.enumerator_sized(self, :each_value) unless block_given?
    RubyVM::Hashes.each_position(self) { |position| yield Primitive.hash_value_at(self, position) }
  end

  def to_a = RubyVM::Hashes.map(self) { |key, value| [key, value] }
  def flatten(depth = 1) = to_a.flatten(Primitive.to_long(depth))
  def key(wanted) = RubyVM::Hashes.find(self) { |_, value| Primitive.same(value, wanted) || value == wanted }&.first
  def rassoc(wanted) = RubyVM::Hashes.find(self) { |_, value| Primitive.same(wanted, value) || wanted == value }
  def value?(wanted) = rassoc(wanted) ? true : false
  alias has_value? value?

  def assoc(wanted)
    RubyVM::Hashes.find(self) { |key, _| Primitive.same(wanted, key) || wanted == key }
  end

  def any?(pattern = Primitive.undefined)
    found = RubyVM::Hashes.find(self) do |key, value|
      Primitive.is_undefined(pattern) ? !block_given? || yield([key, value]) : pattern === [key, value]
    end
    found ? true : false
  end

  def to_h
    return Primitive.same(Primitive.class_of(self), Hash) ? self : Primitive.hash_become({}, self) unless block_given?
    result = {}
    RubyVM::Hashes.each(self) { |key, value| RubyVM::Hashes.store_pair(result, yield(key, value)) }
    result
  end

  def select
    return Primitive.enumerator_sized(self, :select) unless block_given?
    result = Primitive.hash_copy(self)
    RubyVM::Hashes.keep(result) { |key, value| yield key, value } || result
  end
  alias filter select

  def reject
    return Primitive.enumerator_sized(self, :reject) unless block_given?
    result = Primitive.hash_copy(self)
    RubyVM::Hashes.keep(result) { |key, value| !yield(key, value) } || result
  end

  def select!
    return Primitive.enumerator_sized(self, :select!) unless block_given?
    RubyVM::Hashes.keep(self) { |key, value| yield key, value }
  end
  alias filter! select!

  def keep_if
    return Primitive.enumerator_sized(self, :keep_if) unless block_given?
    RubyVM::Hashes.keep(self) { |key, value| yield key, value } || self
  end

  def reject!
    return Primitive.enumerator_sized(self, :reject!) unless block_given?
    RubyVM::Hashes.keep(self) { |key, value| !yield(key, value) }
  end

  def delete_if
    return Primitive.enumerator_sized(self, :delete_if) unless block_given?
    RubyVM::Hashes.keep(self) { |key, value| !yield(key, value) } || self
  end

  def compact = Primitive.hash_become({}, self).delete_if { |_, value| Primitive.same(value, nil) }
  def compact! = RubyVM::Hashes.keep(self) { |_, value| !Primitive.same(value, nil) }

  def slice(*keys)
    result = Primitive.hash_by_identity(self) ? {}.compare_by_identity : {}
    keys.each { |key| result[key] = Primitive.hash_get(self, key, nil) if RubyVM::Hashes.has?(self, key) }
    result
  end

  def except(*keys)
    result = Primitive.hash_copy(self)
    keys.each { |key| Primitive.hash_remove(result, key, nil) }
    result
  end

  def invert
    result = {}
    RubyVM::Hashes.each(self) { |key, value| result[value] = key }
    result
  end

  def transform_values
    return Primitive.enumerator_sized(self, :transform_values) unless block_given?
    RubyVM::Hashes.transform_values(Primitive.hash_copy(self)) { |value| yield value }
  end

  def transform_values!
    return Primitive.enumerator_sized(self, :transform_values!) unless block_given?
    RubyVM::Hashes.transform_values(Primitive.check_frozen(self)) { |value| yield value }
  end

  def transform_keys(mapping = Primitive.undefined)
    return Primitive.enumerator_sized(self, :transform_keys) if Primitive.is_undefined(mapping) && !block_given?
    mapping = Primitive.is_undefined(mapping) ? {} : Primitive.to_hash(mapping)
    result = {}
    RubyVM::Hashes.each(self) { |key, value| result[mapping.fetch(key) { block_given? ? yield(key) : key }] = value }
    result
  end

  def transform_keys!(mapping = Primitive.undefined)
    return Primitive.enumerator_sized(self, :transform_keys!) if Primitive.is_undefined(mapping) && !block_given?
    mapping = Primitive.is_undefined(mapping) ? {} : Primitive.to_hash(mapping)
    renamed = Primitive.hash_copy(Primitive.check_frozen(self)).clear
    RubyVM::Hashes.each(Primitive.hash_copy(self)) do |key, value|
      new_key = mapping.fetch(key) { block_given? ? yield(key) : key }
      Primitive.hash_remove(self, key, nil) unless renamed[key]
      Primitive.hash_put(self, new_key, value)
      renamed[new_key] = true
    end
    self
  end

  def merge(*others)
    result = Primitive.hash_become(Primitive.hash_is_bare(self) ? {} : Primitive.class_of(self).allocate, self)
    return RubyVM::Hashes.update(result, others) unless block_given?
    RubyVM::Hashes.update(result, others) { |key, old, new| yield key, old, new }
  end

  def update(*others)
    return RubyVM::Hashes.update(self, others) unless block_given?
    RubyVM::Hashes.update(self, others) { |key, old, new| yield key, old, new }
  end
  alias merge! update

  def ==(other)
    return other.respond_to?(:to_hash) && other == self ? true : false unless Hash === other
    RubyVM::Hashes.alike?(:==, self, other) { |value, counterpart| value == counterpart }
  end

  def eql?(other)
    return other.respond_to?(:to_hash) && other.eql?(self) ? true : false unless Hash === other
    RubyVM::Hashes.alike?(:eql?, self, other) { |value, counterpart| value.eql?(counterpart) }
  end

  def <=(other) = RubyVM::Hashes.subset?(self, Primitive.to_hash(other), 0)
  def <(other) = RubyVM::Hashes.subset?(self, Primitive.to_hash(other), 1)
  def >=(other) = RubyVM::Hashes.subset?(Primitive.to_hash(other), self, 0)
  def >(other) = RubyVM::Hashes.subset?(Primitive.to_hash(other), self, 1)

  def hash
    RubyVM::Arrays.guard(:hash, self, nil, 0) do
      RubyVM::Hashes.map(self) { |key, value| Primitive.hash_fold(Primitive.hash_fold(1, key), value) }.sum(1)
    end
  end

  def inspect
    RubyVM::Arrays.guard(:inspect, self, nil, "{...}") do
      entries = RubyVM::Hashes.map(self) do |key, value|
        "#{RubyVM::Hashes.label(key)} #{Primitive.as_string(value.__send__(:inspect))}"
      end
      "{#{RubyVM::Arrays.join(entries, ", ")}}"
    end
  end
  alias to_s inspect
end

module Kernel
  module_function

  def Hash(object)
    return {} if Primitive.same(object, nil) || (Array === object && object.empty?)
    Primitive.check_hash(object) || Primitive.raise(TypeError, "can't convert #{Primitive.class_of(object)} into Hash")
  end
end
