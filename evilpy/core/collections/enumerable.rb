# Enumerable: everything that follows from `each`. Several values yielded at once count as one element, an Array;
# a method hands its block either that element or the values themselves, whichever CRuby does.

module Enumerable
  def to_a(*arguments, **keywords)
    return RubyVM::Enumerables.elements(self) if arguments.empty? && keywords.empty?
    result = []
    each(*arguments, **keywords) { |*values| result << Primitive.values_pack(values); nil }
    result
  end
  alias entries to_a

  def to_h(*arguments)
    result = {}
    each(*arguments) do |*values|
      RubyVM::Hashes.store_pair(result, block_given? ? yield(*values) : Primitive.values_pack(values))
    end
    result
  end

  def to_set(*arguments, &block) = arguments.empty? ? Set.new(self, &block) : arguments.shift.new(self, *arguments, &block)

  def map
    return Primitive.enumerator_sized(self, :map) unless block_given?
    result = []
    if Hash === self && Primitive.hash_block_needs_pair {}
      each { |key, value| result << yield(key, value) }
    else
      each { |*values| result << yield(*values); nil }
    end
    result
  end
  alias collect map

  def flat_map
    return Primitive.enumerator_sized(self, :flat_map) unless block_given?
    result = []
    each do |*values|
      value = yield(*values)
      elements = Primitive.check_ary(value)
      elements ? Primitive.array_append(result, elements) : result << value
      nil
    end
    result
  end
  alias collect_concat flat_map

  def select
    return Primitive.enumerator_sized(self, :select) unless block_given?
    result = []
    each do |*values|
      value = Primitive.values_pack(values)
      result << value if yield value
      nil
    end
    result
  end
  alias filter select
  alias find_all select

  def reject
    return Primitive.enumerator_sized(self, :reject) unless block_given?
    result = []
    each do |*values|
      value = Primitive.values_pack(values)
      result << value unless yield value
      nil
    end
    result
  end

  def filter_map
    return Primitive.enumerator_sized(self, :filter_map) unless block_given?
    result = []
    each do |*values|
      value = yield(*values)
      result << value if value
      nil
    end
    result
  end

  def compact = RubyVM::Enumerables.elements(self).compact

  def grep(pattern)
    result = []
    each do |*values|
      value = Primitive.values_pack(values)
      result << (block_given? ? yield(value) : value) if RubyVM::Enumerables.matches?(pattern, value, block_given?)
    end
    result
  end

  def grep_v(pattern)
    result = []
    each do |*values|
      value = Primitive.values_pack(values)
      result << (block_given? ? yield(value) : value) unless RubyVM::Enumerables.matches?(pattern, value, block_given?)
    end
    result
  end

  def find(if_none = nil)
    return Primitive.enumerator_unsized(self, :find, *([if_none] if if_none)) unless block_given?
    each do |*values|
      value = Primitive.values_pack(values)
      return value if yield value
    end
    if_none&.call
  end
  alias detect find

  def find_index(object = Primitive.undefined)
    by_block = Primitive.is_undefined(object)
    return Primitive.enumerator_unsized(self, :find_index) if by_block && !block_given?
    index = 0
    each do |*values|
      return index if by_block ? yield(*values) : RubyVM::Enumerables.equal_to?(Primitive.values_pack(values), object)
      index += 1
    end
    nil
  end

  def include?(object)
    each { |*values| return true if RubyVM::Enumerables.equal_to?(Primitive.values_pack(values), object) }
    false
  end
  alias member? include?

  def first(count = Primitive.undefined)
    return RubyVM::Enumerables.take(self, count) unless Primitive.is_undefined(count)
    return RubyVM::Hashes.find(self) { true } if RubyVM::Hashes.iterates_plainly?(self)
    each { |*values| return Primitive.values_pack(values) }
    nil
  end

  def take(count) = RubyVM::Enumerables.take(self, count)

  def take_while
    return Primitive.enumerator_unsized(self, :take_while) unless block_given?
    result = []
    each do |*values|
      return result unless yield(*values)
      result << Primitive.values_pack(values)
      nil
    end
    result
  end

  def drop(count)
    count = RubyVM::Arrays.count(count, "drop")
    RubyVM::Enumerables.elements(self).drop(count)
  end

  def drop_while
    return Primitive.enumerator_unsized(self, :drop_while) unless block_given?
    result = []
    each do |*values|
      value = Primitive.values_pack(values)
      result << value unless result.empty? && yield(value)
    end
    result
  end

  def all?(pattern = Primitive.undefined)
    by_block = block_given? && Primitive.is_undefined(pattern)
    each { |*values| return false unless by_block ? yield(*values) : RubyVM::Enumerables.fits?(pattern, Primitive.values_pack(values)) }
    true
  end

  def any?(pattern = Primitive.undefined)
    by_block = block_given? && Primitive.is_undefined(pattern)
    each { |*values| return true if by_block ? yield(*values) : RubyVM::Enumerables.fits?(pattern, Primitive.values_pack(values)) }
    false
  end

  def none?(pattern = Primitive.undefined)
    by_block = block_given? && Primitive.is_undefined(pattern)
    each { |*values| return false if by_block ? yield(*values) : RubyVM::Enumerables.fits?(pattern, Primitive.values_pack(values)) }
    true
  end

  def one?(pattern = Primitive.undefined)
    by_block = block_given? && Primitive.is_undefined(pattern)
    found = false
    each do |*values|
      next unless by_block ? yield(*values) : RubyVM::Enumerables.fits?(pattern, Primitive.values_pack(values))
      return false if found
      found = true
    end
    found
  end

  def count(object = Primitive.undefined)
    total = 0
    if !Primitive.is_undefined(object)
      each { |*values| total += 1 if RubyVM::Enumerables.equal_to?(Primitive.values_pack(values), object) }
    elsif block_given?
      each { |*values| total += 1 if yield(*values) }
    else
      each { total += 1 }
    end
    total
  end

  def inject(memo = Primitive.undefined, operator = Primitive.undefined)
    return RubyVM::Enumerables.fold_by_name(self, memo, operator) unless Primitive.is_undefined(operator) && block_given?
    each do |*values|
      value = Primitive.values_pack(values)
      memo = Primitive.is_undefined(memo) ? value : yield(memo, value)
    end
    memo unless Primitive.is_undefined(memo)
  end
  alias reduce inject

  def sum(total = 0) = RubyVM::Enumerables.sum(self, total) { |value| block_given? ? yield(value) : value }

  def each_with_index(*arguments)
    return Primitive.enumerator_new(self, :each_with_index, arguments, true) unless block_given?
    index = -1
    if arguments.empty?
      each { |*values| yield Primitive.values_pack(values), index += 1 }
    else
      each(*arguments) { |*values| yield Primitive.values_pack(values), index += 1 }
    end
    self
  end

  def each_with_object(memo)
    return Primitive.enumerator_sized(self, :each_with_object, memo) unless block_given?
    each { |*values| yield Primitive.values_pack(values), memo }
    memo
  end

  def each_entry(*arguments)
    return Primitive.enumerator_new(self, :each_entry, arguments, true) unless block_given?
    each(*arguments) { |*values| yield Primitive.values_pack(values) }
    self
  end

  def reverse_each(*arguments)
    return Primitive.enumerator_new(self, :reverse_each, arguments, true) unless block_given?
    to_a(*arguments).reverse_each { |value| yield value }
    self
  end

  def cycle(times = nil)
    return to_enum(:cycle, *times) { RubyVM::Enumerables.cycle_size(RubyVM::Enumerables.size_of(self), times) } unless block_given?
    count = Primitive.same(times, nil) ? nil : Primitive.to_long(times)
    return if count && count <= 0
    seen = []
    each { |*values| yield (seen << Primitive.values_pack(values))[-1] }
    seen.cycle(count && count - 1) { |value| yield value }
  end

  def partition
    return Primitive.enumerator_sized(self, :partition) unless block_given?
    accepted = []
    rejected = []
    each do |*values|
      value = Primitive.values_pack(values)
      (yield(value) ? accepted : rejected) << value
    end
    [accepted, rejected]
  end

  def group_by
    return Primitive.enumerator_sized(self, :group_by) unless block_given?
    groups = {}
    each do |*values|
      value = Primitive.values_pack(values)
      (groups[yield(value)] ||= []) << value
    end
    groups
  end

  def tally(counts = {})
    counts = Primitive.check_frozen(Primitive.to_hash(counts))
    each do |*values|
      value = Primitive.values_pack(values)
      count = RubyVM::Hashes.get(counts, value, 0)
      Primitive.raise(TypeError, "wrong argument type #{RubyVM::Hashes.kind_of(count)} (expected Integer)") unless Integer === count
      RubyVM::Hashes.put(counts, value, count + 1)
    end
    counts
  end

  def uniq
    seen = {}
    each do |*values|
      value = Primitive.values_pack(values)
      key = block_given? ? yield(*values) : value
      seen[key] = value unless RubyVM::Hashes.has?(seen, key)
    end
    Primitive.hash_values(seen)
  end

  def zip(*others)
    result = block_given? ? nil : []
    columns = RubyVM::Enumerables.columns(others)
    index = -1
    each do |*values|
      row = RubyVM::Enumerables.row(Primitive.values_pack(values), columns, index += 1)
      result ? result << row : yield(row)
    end
    result
  end
end

module RubyVM::Enumerables
  def self.elements(enumerable)
    result = []
    enumerable.each { |*values| result << Primitive.values_pack(values); nil }
    result
  end

  def self.take(enumerable, count)
    count = RubyVM::Arrays.count(count, "take")
    result = []
    enumerable.each { |*values| return result if (result << Primitive.values_pack(values)).size == count } if count > 0
    result
  end

  def self.equal_to?(value, other) = Primitive.same(value, other) || value == other

  def self.fits?(pattern, value) = Primitive.is_undefined(pattern) ? value : pattern === value

  # Without a block nobody can read $~, so grep leaves it alone.
  def self.matches?(pattern, value, sets_match)
    return pattern === value if sets_match || !(Regexp === pattern)
    pattern.match?(Symbol === value ? value : Primitive.check_str(value))
  end

  def self.sum(enumerable, total)
    lost = 0.0
    enumerable.each do |*values|
      value = yield Primitive.values_pack(values)
      rounded = total + value
      lost += Primitive.lost_in_sum(total, value, rounded) if Float === rounded
      total = rounded
    end
    lost == 0.0 ? total : total + lost
  end

  def self.fold_by_name(enumerable, memo, name)
    RubyVM::Arrays.check_arity(0, 1, 2) if Primitive.is_undefined(memo)
    if Primitive.is_undefined(name)
      name = memo
      memo = Primitive.undefined
    end
    adds = Primitive.same(name, :+) && Primitive.is_unpatched(Integer, :+, Integer)
    multiplies = Primitive.same(name, :*) && Primitive.is_unpatched(Integer, :*, Integer)
    enumerable.each do |*values|
      value = Primitive.values_pack(values)
      next memo = value if Primitive.is_undefined(memo)
      memo = adds && Integer === memo ? memo + value : multiplies && Integer === memo ? memo * value : memo.public_send(name, value)
    end
    memo unless Primitive.is_undefined(memo)
  end

  def self.size_of(object) = (object.size if object.respond_to?(:size))

  def self.cycle_size(size, times)
    return size if !size || size == 0
    Primitive.same(times, nil) ? Float::INFINITY : size * [Primitive.to_long(times), 0].max
  end

  def self.iterable(object)
    return object.to_enum(:each) if object.respond_to?(:each)
    Primitive.raise(TypeError, "wrong argument type #{Primitive.class_of(object)} (must respond to :each)")
  end

  def self.columns(others)
    arrays = others.map { |other| Primitive.check_ary(other) }
    arrays.all? ? arrays : others.map { |other| iterable(other) }
  end

  def self.row(first, columns, index)
    row = [first]
    columns.each { |column| row << (Array === column ? Primitive.array_at(column, index) : next_or_nil(column)) }
    row
  end

  def self.next_or_nil(enumerator)
    enumerator.next
  rescue StopIteration
    nil
  end
end
