# Order: sorting, extremes and binary search, for Array and Enumerable.

class Array
  def sort
    return RubyVM::Sorting.sort(self) unless block_given?
    RubyVM::Sorting.sort_with(self) { |left, right| yield left, right }
  end

  def sort!
    Primitive.check_frozen(self)
    return Primitive.array_adopt(self, RubyVM::Sorting.sort(self)) unless block_given?
    Primitive.array_adopt(self, RubyVM::Sorting.sort_with(self) { |left, right| yield left, right })
  end

  def sort_by!
    return Primitive.enumerator_sized(self, :sort_by!) unless block_given?
    return self if Primitive.array_size(Primitive.check_frozen(self)) < 2
    Primitive.array_replace(self, sort_by { |element| yield element })
  end

  def min(count = nil)
    return RubyVM::Sorting.extreme(self, -1) { |left, right| block_given? ? yield(left, right) : left <=> right } unless count
    RubyVM::Sorting.take(block_given? ? sort { |left, right| yield left, right } : sort, count)
  end

  def max(count = nil)
    return RubyVM::Sorting.extreme(self, 1) { |left, right| block_given? ? yield(left, right) : left <=> right } unless count
    RubyVM::Sorting.take((block_given? ? sort { |left, right| yield left, right } : sort).reverse, count)
  end

  def minmax = block_given? ? [min { |left, right| yield left, right }, max { |left, right| yield left, right }] : [min, max]

  def bsearch
    return Primitive.enumerator_unsized(self, :bsearch) unless block_given?
    index = RubyVM::Sorting.search(0, Primitive.array_size(self)) { |middle| yield Primitive.array_at(self, middle) }
    index && Primitive.array_at(self, index)
  end

  def bsearch_index
    return Primitive.enumerator_unsized(self, :bsearch_index) unless block_given?
    RubyVM::Sorting.search(0, Primitive.array_size(self)) { |middle| yield Primitive.array_at(self, middle) }
  end
end

module Enumerable
  def sort
    elements = RubyVM::Enumerables.elements(self)
    block_given? ? RubyVM::Sorting.sort_with(elements) { |left, right| yield left, right } : RubyVM::Sorting.sort(elements)
  end

  def sort_by
    return Primitive.enumerator_sized(self, :sort_by) unless block_given?
    items = []
    keys = []
    each do |*values|
      value = Primitive.values_pack(values)
      keys << yield(value)
      items << value
    end
    RubyVM::Sorting.sort_by(items, keys)
  end

  def min(count = nil)
    return RubyVM::Sorting.best(self, -1) { |left, right| block_given? ? yield(left, right) : left <=> right } unless count
    elements = RubyVM::Enumerables.elements(self)
    block_given? ? elements.min(count) { |left, right| yield left, right } : elements.min(count)
  end

  def max(count = nil)
    return RubyVM::Sorting.best(self, 1) { |left, right| block_given? ? yield(left, right) : left <=> right } unless count
    elements = RubyVM::Enumerables.elements(self)
    block_given? ? elements.max(count) { |left, right| yield left, right } : elements.max(count)
  end

  def minmax(&block) = RubyVM::Enumerables.elements(self).minmax(&block)

  def min_by(count = nil)
    return Primitive.enumerator_sized(self, :min_by, *count) unless block_given?
    return RubyVM::Sorting.best_by(self, -1) { |value| yield value } unless count
    RubyVM::Sorting.take(RubyVM::Enumerables.elements(self).sort_by { |value| yield value }, count)
  end

  def max_by(count = nil)
    return Primitive.enumerator_sized(self, :max_by, *count) unless block_given?
    return RubyVM::Sorting.best_by(self, 1) { |value| yield value } unless count
    RubyVM::Sorting.take(RubyVM::Enumerables.elements(self).sort_by { |value| yield value }.reverse, count)
  end

  def minmax_by
    return Primitive.enumerator_sized(self, :minmax_by) unless block_given?
    keyed = RubyVM::Enumerables.elements(self).map { |value| [yield(value), value] }
    [keyed.min_by(&:first)&.last, keyed.max_by(&:first)&.last]
  end
end

module RubyVM::Sorting
  def self.sort(array)
    is_plain = Primitive.orders_are_unpatched
    merge_runs(Primitive.array_dup(array)) do |source, target, start, middle, stop|
      next if is_plain && Primitive.merge_plainly(source, target, nil, start, middle, stop)
      merge(source, target, start, middle, stop) { |left, right| left <=> right }
    end
  end

  def self.sort_with(array)
    merge_runs(Primitive.array_dup(array)) do |source, target, start, middle, stop|
      merge(source, target, start, middle, stop) { |left, right| yield left, right }
    end
  end

  def self.sort_by(items, keys)
    is_plain = Primitive.orders_are_unpatched
    indexes = Primitive.array_with_room(keys.size)
    indexes << indexes.size while indexes.size < keys.size
    order = merge_runs(indexes) do |source, target, start, middle, stop|
      next if is_plain && Primitive.merge_plainly(source, target, keys, start, middle, stop)
      merge(source, target, start, middle, stop) do |left, right|
        Primitive.compare(keys[left] <=> keys[right], keys[left], keys[right])
      end
    end
    place = -1
    order[place] = items[order[place]] while (place += 1) < order.size
    order
  end

  # Has the block merge runs of 1, 2, 4... elements, back and forth between two arrays.
  def self.merge_runs(source)
    target = Primitive.array_dup(source)
    size = source.size
    width = 1
    while width < size
      start = 0
      while start < size
        middle = start + width < size ? start + width : size
        stop = middle + width < size ? middle + width : size
        yield source, target, start, middle, stop
        start = stop
      end
      merged = target
      target = source
      source = merged
      width *= 2
    end
    source
  end

  # Equal elements keep their order.
  def self.merge(source, target, filled, middle, stop)
    left = filled
    right = middle
    while filled < stop
      first = source[left]
      second = source[right]
      if right == stop || (left < middle && Primitive.compare(yield(first, second), first, second) <= 0)
        target[filled] = first
        left += 1
      else
        target[filled] = second
        right += 1
      end
      filled += 1
    end
  end

  # `sign` is -1 for the least and 1 for the greatest. The first of equals wins.
  def self.extreme(array, sign)
    best = Primitive.array_at(array, 0)
    index = 1
    while index < Primitive.array_size(array)
      element = Primitive.array_at(array, index)
      best = element if Primitive.compare(yield(element, best), element, best) == sign
      index += 1
    end
    best
  end

  def self.best(enumerable, sign)
    best = nil
    found = false
    enumerable.each do |*values|
      value = Primitive.values_pack(values)
      best = value if !found || Primitive.compare(yield(value, best), value, best) == sign
      found = true
    end
    best
  end

  def self.best_by(enumerable, sign)
    best = best_key = nil
    found = false
    enumerable.each do |*values|
      value = Primitive.values_pack(values)
      key = yield value
      if !found || Primitive.compare(key <=> best_key, key, best_key) == sign
        best = value
        best_key = key
        found = true
      end
    end
    best
  end

  def self.take(sorted, count)
    count = Primitive.to_long(count)
    count < 0 ? Primitive.raise(ArgumentError, "negative size (#{count})") : Primitive.array_truncate(sorted, count)
  end

  # The first integer of low...high for which the block is true, or any for which it is zero.
  def self.search(low, high)
    found = nil
    while low < high
      middle = low + (high - low) / 2
      answer = yield middle
      if Primitive.same(answer, true)
        found = high = middle
      elsif !answer
        low = middle + 1
      elsif Numeric === answer
        return middle if answer == 0
        answer < 0 ? high = middle : low = middle + 1
      else
        Primitive.raise(TypeError, "wrong argument type #{Primitive.class_of(answer)} (must be numeric, true, false or nil)")
      end
    end
    found
  end
end
