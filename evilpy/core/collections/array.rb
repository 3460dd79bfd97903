# Array: making, growing, comparing and showing.

class Array
  include Enumerable

  def self.[](*elements) = Primitive.array_adopt(allocate, elements)
  def self.try_convert(object) = Primitive.check_ary(object)

  def initialize(size = Primitive.undefined, value = Primitive.undefined)
    return Primitive.array_reset(self, 0) if Primitive.is_undefined(size)
    if Primitive.is_undefined(value)
      source = Integer === size ? nil : Primitive.check_ary(size)
      return Primitive.array_replace(self, source) if source
      value = nil
    elsif block_given?
      Kernel.warn("block supersedes default value argument", uplevel: 0)
    end
    size = Primitive.to_long(size)
    Primitive.array_reset(self, size)
    return Primitive.array_fill(self, value, 0, size) unless block_given?
    index = 0
    while index < size
      Primitive.array_put(self, index, yield(index))
      index += 1
    end
    self
  end

  def dup = Primitive.array_is_bare(self) ? Primitive.array_replace([], self) : super
  def to_a = Primitive.same(Primitive.class_of(self), Array) ? self : Primitive.array_dup(self)
  def to_ary = self
  def deconstruct = self

  def to_h
    result = {}
    RubyVM::Arrays.each(self) do |element, index|
      element = yield element if block_given?
      pair = Primitive.check_ary(element)
      unless pair
        Primitive.raise(TypeError, "wrong element type #{Primitive.class_of(element)} at #{index} (expected array)")
      end
      unless pair.size == 2
        Primitive.raise(ArgumentError, "wrong array length at #{index} (expected 2, was #{pair.size})")
      end
      result[pair[0]] = pair[1]
    end
    result
  end

  def concat(other = Primitive.undefined, *others)
    return Primitive.check_frozen(self) if Primitive.is_undefined(other)
    return Primitive.array_append(self, other) if others.empty?
    added = Primitive.array_append([], other)
    RubyVM::Arrays.each(others) { |array, _| Primitive.array_append(added, array) }
    Primitive.array_append(self, added)
  end

  def insert(index, *values)
    Primitive.check_frozen(self)
    index = Primitive.to_long(index)
    return self if values.empty?
    size = Primitive.array_size(self)
    Primitive.raise(IndexError, "index #{index} too small for array; minimum: -#{size + 1}") if index < -size - 1
    Primitive.array_splice(self, index < 0 ? index + size + 1 : index, 0, values)
  end

  def slice!(index, length = Primitive.undefined)
    Primitive.check_frozen(self)
    return Primitive.array_cut(self, index, length) unless Primitive.is_undefined(length)
    return Primitive.array_delete_at(self, index) unless Range === index
    size = Primitive.array_size(self)
    start = Primitive.range_start(index, size)
    start < 0 ? nil : Primitive.array_cut(self, start, Primitive.range_length(index, start, size))
  end

  def fill(value = Primitive.undefined, from = Primitive.undefined, length = Primitive.undefined)
    Primitive.check_frozen(self)
    if block_given?
      RubyVM::Arrays.check_arity(3, 0, 2) unless Primitive.is_undefined(length)
      length = from
      from = value
    elsif Primitive.is_undefined(value)
      RubyVM::Arrays.check_arity(0, 1, 3)
    end
    size = Primitive.array_size(self)
    if Primitive.is_undefined(length) && !Primitive.is_undefined(from) && Range === from
      index = Primitive.range_checked_start(from, size)
      length = Primitive.range_length(from, index, size)
    else
      index = Primitive.is_undefined(from) || !from ? 0 : Primitive.to_long(from)
      index = index + size < 0 ? 0 : index + size if index < 0
      length = Primitive.is_undefined(length) || !length ? size - index : Primitive.to_long(length)
    end
    return self if length <= 0
    stop = index + length
    Primitive.raise(ArgumentError, "argument too big") if stop >= 0x1000_0000_0000_0000
    return Primitive.array_fill(self, value, index, stop) unless block_given?
    Primitive.array_fill(self, nil, size, stop)
    while index < stop
      Primitive.array_put(self, index, yield(index))
      index += 1
    end
    self
  end

  def fetch(index, default = Primitive.undefined)
    position = Primitive.to_long(index)
    size = Primitive.array_size(self)
    if block_given? && !Primitive.is_undefined(default)
      Kernel.warn("block supersedes default value argument", uplevel: 0)
    end
    return Primitive.array_at(self, position) if position < size && position >= 0 - size
    return yield index if block_given?
    return default unless Primitive.is_undefined(default)
    Primitive.raise(IndexError, "index #{position} outside of array bounds: #{-size}...#{size}")
  end

  def fetch_values(*indexes, &block) = indexes.map { |index| fetch(index, &block) }
  def dig(index, *rest) = RubyVM::Arrays.dig(Primitive.array_at(self, index), rest)

  def values_at(*indexes)
    result = []
    indexes.each do |index|
      next result << Primitive.array_at(self, index) unless Range === index
      size = Primitive.array_size(self)
      start = Primitive.range_checked_start(index, size)
      length = Primitive.range_length(index, start, size)
      length.times { |offset| result << Primitive.array_at(self, start + offset) }
    end
    result
  end

  def take(count) = Primitive.array_slice(self, 0, RubyVM::Arrays.count(count, "take"))
  def drop(count) = Primitive.array_slice(self, RubyVM::Arrays.count(count, "drop"), Primitive.array_size(self)) || []

  def rotate(count = 1) = Primitive.array_rotated(self, count)
  def rotate!(count = 1) = Primitive.array_adopt(self, Primitive.array_rotated(self, count))

  def *(times)
    separator = Integer === times ? nil : Primitive.check_str(times)
    separator ? RubyVM::Arrays.join(self, separator) : Primitive.array_repeat(self, times)
  end

  def ==(other)
    return other.respond_to?(:to_ary) && other == self ? true : false unless Array === other
    answer = Primitive.array_quick_equal(self, other)
    return answer unless Primitive.same(answer, nil)
    RubyVM::Arrays.all_pairs?(:==, self, other) { |element, counterpart| element == counterpart }
  end

  def eql?(other)
    return false unless Array === other && Primitive.array_size(self) == Primitive.array_size(other)
    return true if Primitive.array_quick_eql(self, other)
    RubyVM::Arrays.all_pairs?(:eql?, self, other) { |element, counterpart| element.eql?(counterpart) }
  end

  def hash = Primitive.array_quick_hash(self) || RubyVM::Arrays.hash_of(self, self)

  def <=>(other)
    return nil unless other = Primitive.check_ary(other)
    index = 0
    while index < Primitive.array_size(self) && index < Primitive.array_size(other)
      element = Primitive.array_at(self, index)
      counterpart = Primitive.array_at(other, index)
      order = if Array === element
                RubyVM::Arrays.guard(:<=>, element, counterpart, 0) { element <=> counterpart }
              else
                element <=> counterpart
              end
      return order unless Primitive.same(order, 0)
      index += 1
    end
    Primitive.compare(Primitive.array_size(self) - Primitive.array_size(other), self, other)
  end

  def inspect
    return "[]".force_encoding(Encoding::US_ASCII) if Primitive.array_size(self) == 0
    RubyVM::Arrays.guard(:inspect, self, nil, "[...]") do
      text = "["
      RubyVM::Arrays.each(self) do |element, index|
        text << ", " if index > 0
        text << Primitive.as_string(element.__send__(:inspect))
      end
      text << "]"
    end
  end
  alias to_s inspect

  def join(separator = nil)
    return "".force_encoding(Encoding::US_ASCII) if Primitive.array_size(self) == 0
    separator = $, if Primitive.same(separator, nil)
    RubyVM::Arrays.join(self, Primitive.same(separator, nil) ? nil : Primitive.to_str(separator))
  end

  def flatten(depth = nil) = RubyVM::Arrays.flatten(self, depth) || Primitive.array_dup(self)

  def flatten!(depth = nil)
    flat = RubyVM::Arrays.flatten(Primitive.check_frozen(self), depth)
    flat && Primitive.array_adopt(self, flat)
  end
end

module Kernel
  module_function

  def Array(object) = Primitive.check_ary(object) || [*object]
end

module RubyVM::Arrays
  def self.each(array)
    index = 0
    while index < Primitive.array_size(array)
      yield Primitive.array_at(array, index), index
      index += 1
    end
    array
  end

  # Gives `fallback` if this operation on these objects is already under way.
  def self.guard(operation, object, other, fallback)
    return fallback if Primitive.recursing(operation, object, other)
    begin
      yield
    ensure
      Primitive.done_recursing(operation, object, other)
    end
  end

  def self.all_pairs?(operation, array, other)
    guard(operation, array, other, true) do
      index = 0
      while index < Primitive.array_size(array)
        element = Primitive.array_at(array, index)
        counterpart = Primitive.array_at(other, index)
        break unless Primitive.same(element, counterpart) || yield(element, counterpart)
        index += 1
      end
      index >= Primitive.array_size(array) && Primitive.array_size(array) == Primitive.array_size(other)
    end
  end

  def self.hash_of(owner, elements)
    guard(:hash, owner, nil, 0) do
      code = Primitive.array_size(elements)
      each(elements) { |element, _| code = Primitive.hash_fold(code, element) }
      code
    end
  end

  def self.check_arity(given, least, most)
    return if given >= least && given <= most
    expected = least == most ? least : "#{least}..#{most}"
    Primitive.raise(ArgumentError, "wrong number of arguments (given #{given}, expected #{expected})")
  end

  def self.count(count, verb)
    count = Primitive.to_long(count)
    count < 0 ? Primitive.raise(ArgumentError, "attempt to #{verb} negative size") : count
  end

  def self.dig(object, keys)
    return object if keys.empty? || Primitive.same(object, nil)
    unless Array === object || Hash === object || object.respond_to?(:dig)
      Primitive.raise(TypeError, "#{Primitive.class_of(object)} does not have #dig method")
    end
    object.dig(*keys)
  end

  def self.join(array, separator)
    text = nil
    index = 0
    while index < Primitive.array_size(array)
      piece = Primitive.array_at(array, index)
      piece = Integer === piece ? piece.to_s : join_piece(piece, separator) unless String === piece
      if text
        text << separator if separator
        text << piece
      else
        text = Primitive.array_join_start(piece)
      end
      index += 1
    end
    text || ""
  end

  def self.join_piece(element, separator)
    return element.to_s if Symbol === element || Float === element || Primitive.same(element, nil)
    text = Array === element ? nil : Primitive.check_str(element)
    return text if text
    return Primitive.as_string(element) unless nested = Primitive.check_ary(element)
    guard(:join, element, nil, nil) { join(nested, separator) } || Primitive.raise(ArgumentError, "recursive array join")
  end

  # Gives nil if nothing was nested. It keeps its own stack, so any depth will do.
  def self.flatten(array, depth)
    depth = Primitive.same(depth, nil) ? -1 : Primitive.to_long(depth)
    flat = []
    suspended = []
    is_changed = false
    index = 0
    while true
      if index < Primitive.array_size(array)
        element = Primitive.array_at(array, index)
        index += 1
        nested = suspended.size / 2 == depth || Primitive.array_is_leaf(element) ? nil : Primitive.check_ary(element)
        next flat << element unless nested
        is_changed = true
        suspended << array << index
        # A cycle comes round again and again, so it is enough to look for one whenever the depth has doubled.
        if depth < 0 && suspended.size >= 32 && suspended.size & (suspended.size - 1) == 0
          Primitive.raise(ArgumentError, "tried to flatten recursive array") if suspended.any? { Primitive.same(it, nested) }
        end
        array = nested
        index = 0
      else
        return is_changed ? flat : nil if suspended.empty?
        index = suspended.pop
        array = suspended.pop
      end
    end
  end
end
