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
    return RubyVM::Sorting.few(self, self, count, -1) { |left, right| block_given? ? yield(left, right) : left <=> right } if count
    block_given? ? RubyVM::Sorting.extreme_with(self, -1) { |left, right| yield left, right } : RubyVM::Sorting.extreme(self, -1)
  end

  def max(count = nil)
    return RubyVM::Sorting.few(self, self, count, 1) { |left, right| block_given? ? yield(left, right) : left <=> right } if count
    block_given? ? RubyVM::Sorting.extreme_with(self, 1) { |left, right| yield left, right } : RubyVM::Sorting.extreme(self, 1)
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
    RubyVM::Sorting.few_by(self, count, -1) { |value| yield value }
  end

  def max_by(count = nil)
    return Primitive.enumerator_sized(self, :max_by, *count) unless block_given?
    return RubyVM::Sorting.best_by(self, 1) { |value| yield value } unless count
    RubyVM::Sorting.few_by(self, count, 1) { |value| yield value }
  end

  def minmax_by
    return Primitive.enumerator_sized(self, :minmax_by) unless block_given?
    keyed = RubyVM::Enumerables.elements(self).map { |value| [yield(value), value] }
    [keyed.min_by(&:first)&.last, keyed.max_by(&:first)&.last]
  end
end

# Ruby promises no order among equal keys, but programs print it. So these are the algorithms that CRuby runs on Linux.
module RubyVM::Sorting
  def self.sort(array) = sort_plainly(array, nil) || sort_with(array) { |left, right| left <=> right }

  def self.sort_by(items, keys)
    return items if Primitive.orders_are_unpatched && sort_by_numbers(items, keys)
    indexes = Primitive.array_with_room(keys.size)
    indexes << indexes.size while indexes.size < keys.size
    order = sort_plainly(indexes, keys)
    order ||= sort_with(indexes) { |left, right| Primitive.compare(keys[left] <=> keys[right], keys[left], keys[right]) }
    place = -1
    order[place] = items[order[place]] while (place += 1) < order.size
    order
  end

  def self.sort_by_numbers(items, keys)
    place = 0
    place += 1 while place < keys.size && Primitive.is_plain_number(keys[place])
    return false if place < keys.size
    place = 1
    place += 1 while place < keys.size && keys[place - 1] <= keys[place]
    place >= keys.size || quicksort(items, keys, 0, keys.size, 2 * (keys.size.bit_length - 1))
  end

  # It gives up where bad pivots would make it quadratic.
  def self.quicksort(items, keys, start, stop, depth)
    return Primitive.insertion_sort(items, keys, start, stop) if stop - start <= 16
    return false if depth == 0
    meeting = Primitive.partition_by_median(items, keys, start, stop)
    quicksort(items, keys, meeting / 2, stop, depth - 1) && quicksort(items, keys, start, (meeting + 1) / 2, depth - 1)
  end

  # Merges runs of 1, 2, 4... elements, back and forth between two arrays. Nil if some pair has to be asked.
  def self.sort_plainly(array, keys)
    return unless Primitive.orders_are_unpatched
    source = Primitive.array_dup(array)
    target = Primitive.array_dup(array)
    size = source.size
    width = 1
    while width < size
      start = 0
      while start < size
        middle = start + width < size ? start + width : size
        stop = middle + width < size ? middle + width : size
        return unless Primitive.merge_plainly(source, target, keys, start, middle, stop)
        start = stop
      end
      merged = target
      target = source
      source = merged
      width *= 2
    end
    source
  end

  # Sorts the left half, then the right, and merges them. `spans` stands in for recursion, so that the block inlines.
  def self.sort_with(array)
    sorted = Primitive.array_dup(array)
    spare = Primitive.array_dup(array)
    spans = []
    start = 0
    stop = sorted.size
    while true
      while stop - start > 1
        spans << start << stop
        stop = (start + stop) / 2
      end
      while !spans.empty? && spans[-1] == stop
        middle = start
        stop = spans.pop
        start = spans.pop
        is_even_level = spans.size % 4 == 0
        merge(is_even_level ? spare : sorted, is_even_level ? sorted : spare, start, middle, stop) { |left, right| yield left, right }
      end
      return sorted if spans.empty?
      start = stop
      stop = spans[-1]
    end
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
      best = element if Primitive.compare(best <=> element, best, element) + sign == 0
      index += 1
    end
    best
  end

  def self.extreme_with(array, sign)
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

  def self.few_by(enumerable, count, sign)
    items = RubyVM::Enumerables.elements(enumerable)
    few(items, items.map { |item| yield item }, count, sign) { |left, right| left <=> right }
  end

  # The items with the `count` least or greatest keys. Candidates gather, and are thinned out at four times that many.
  def self.few(items, keys, count, sign)
    count = Primitive.to_long(count)
    Primitive.raise(ArgumentError, "negative size (#{count})") if count < 0
    return [] if count == 0
    rank = ->(left, right) { -sign * Primitive.compare(yield(keys[left], keys[right]), keys[left], keys[right]) }
    candidates = []
    limit = nil
    Primitive.array_size(keys).times do |index|
      candidates << index unless limit && rank.call(index, limit) >= 0
      limit = thin_out(candidates, count, rank) if candidates.size == 4 * count
    end
    thin_out(candidates, count, rank) if candidates.size > count
    chosen = sort_with(candidates) { |left, right| -sign * rank.call(left, right) }.map { |index| items[index] }
    sign > 0 ? chosen.reverse : chosen
  end

  # Quickselect: keeps the first `count` by rank, and gives the last pivot.
  def self.thin_out(list, count, rank)
    low = 0
    high = list.size - 1
    while true
      swap(list, (low + high) / 2, high)
      before = place = low
      ties = 1
      while place <= high - ties
        order = rank.call(list[place], list[high])
        swap(list, place, order == 0 ? high - ties : before) if order <= 0
        before += 1 if order < 0
        order == 0 ? ties += 1 : place += 1
      end
      ties.times { |tie| swap(list, before + tie, high - tie) if before + tie < high - tie }
      break if before <= count && count <= before + ties
      count < before ? high = before - 1 : low = before + ties
    end
    pivot = list[before]
    Primitive.array_truncate(list, count)
    pivot
  end

  def self.swap(list, one, other) = (list[one], list[other] = list[other], list[one])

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
