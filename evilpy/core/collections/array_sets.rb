# Arrays as sets, and their combinations, permutations and random draws.

class Array
  def uniq = RubyVM::Arrays.unique(self) { |element| block_given? ? yield(element) : element }

  def uniq!
    Primitive.check_frozen(self)
    unique = RubyVM::Arrays.unique(self) { |element| block_given? ? yield(element) : element }
    Primitive.array_adopt(self, unique) if unique.size != Primitive.array_size(self)
  end

  def -(other) = RubyVM::Arrays.filter_by(self, other, false)
  def &(other) = RubyVM::Arrays.filter_by(self, other, true).uniq
  def |(other) = Primitive.array_append(Primitive.array_dup(self), other).uniq
  def difference(*others) = others.inject(Primitive.array_dup(self)) { |rest, other| rest - other }
  def intersection(*others) = others.inject(Primitive.array_dup(self)) { |common, other| common & other }
  def union(*others) = Primitive.array_dup(self).concat(*others).uniq
  def intersect?(other) = !RubyVM::Arrays.filter_by(self, other, true).empty?

  def product(*others)
    factors = [self, *others].map { |factor| Primitive.array_dup(Primitive.to_ary(factor)) }
    total = factors.inject(1) { |count, factor| count * factor.size }
    Primitive.raise(RangeError, "too big to product") if !block_given? && total >= 1 << 60
    result = block_given? ? self : Primitive.array_with_room(total)
    RubyVM::Combinations.each_product(factors) { |row| block_given? ? yield(row) : result << row } if total > 0
    result
  end

  def combination(count)
    count = Primitive.to_long(count)
    return to_enum(:combination, count) { RubyVM::Combinations.choose(size, count) } unless block_given?
    RubyVM::Combinations.each_ascending(Primitive.array_dup(self), count, 1) { |row| yield row }
    self
  end

  def repeated_combination(count)
    count = Primitive.to_long(count)
    unless block_given?
      return to_enum(:repeated_combination, count) { count == 0 ? 1 : RubyVM::Combinations.choose(size + count - 1, count) }
    end
    RubyVM::Combinations.each_ascending(Primitive.array_dup(self), count, 0) { |row| yield row }
    self
  end

  def permutation(count = nil)
    count &&= Primitive.to_long(count)
    return to_enum(:permutation, *count) { RubyVM::Combinations.arrange(size, count || size) } unless block_given?
    RubyVM::Combinations.each_permutation(Primitive.array_dup(self), count || Primitive.array_size(self)) { |row| yield row }
    self
  end

  def repeated_permutation(count)
    count = Primitive.to_long(count)
    return to_enum(:repeated_permutation, count) { count < 0 ? 0 : size**count } unless block_given?
    return self if count < 0 || (count > 0 && Primitive.array_size(self) == 0)
    RubyVM::Combinations.each_product(Array.new(count, Primitive.array_dup(self))) { |row| yield row }
    self
  end

  def shuffle(random: Random) = Primitive.array_dup(self).shuffle!(random:)

  def shuffle!(random: Random)
    index = Primitive.array_size(Primitive.check_frozen(self))
    while index > 1
      chosen = RubyVM::Combinations.draw(random, index)
      index -= 1
      element = Primitive.array_at(self, index)
      Primitive.array_put(self, index, Primitive.array_at(self, chosen))
      Primitive.array_put(self, chosen, element)
    end
    self
  end

  def sample(count = Primitive.undefined, random: Random)
    size = Primitive.array_size(self)
    return Primitive.array_at(self, size < 2 ? 0 : RubyVM::Combinations.draw(random, size)) if Primitive.is_undefined(count)
    count = Primitive.to_long(count)
    Primitive.raise(ArgumentError, "negative sample number") if count < 0
    RubyVM::Combinations.draw_distinct(random, size, [count, size].min).map { |index| Primitive.array_at(self, index) }
  end
end

module RubyVM::Arrays
  def self.unique(array)
    seen = {}
    each(array) do |element, _|
      key = yield element
      seen[key] = element unless RubyVM::Hashes.has?(seen, key)
    end
    Primitive.hash_values(seen)
  end

  # The elements that are in `other`, or those that are not. Like CRuby, it searches a short array without hashing.
  def self.filter_by(array, other, wanted)
    other = Primitive.to_ary(other)
    result = []
    if Primitive.array_size(other) <= 16
      each(array) do |element, _|
        found = first_index(other) { |candidate| Primitive.same(element, candidate) || element.eql?(candidate) }
        result << element if !found != wanted
      end
    else
      members = {}
      each(other) { |element, _| members[element] = true }
      each(array) { |element, _| result << element if Primitive.same(RubyVM::Hashes.has?(members, element), wanted) }
    end
    result
  end
end

module RubyVM::Combinations
  def self.arrange(size, count) = count < 0 || count > size ? 0 : (size - count + 1..size).inject(1, :*)
  def self.choose(size, count) = count < 0 || count > size ? 0 : arrange(size, count) / arrange(count, count)

  def self.pick(elements, indexes)
    row = Primitive.array_with_room(indexes.size)
    row << elements[indexes[row.size]] while row.size < indexes.size
    row
  end

  # Counts like an odometer, with one wheel for each factor.
  def self.each_product(factors)
    indexes = Array.new(factors.size, 0)
    while true
      row = []
      row << factors[row.size][indexes[row.size]] while row.size < factors.size
      yield row
      wheel = factors.size - 1
      while wheel >= 0 && (indexes[wheel] += 1) == factors[wheel].size
        indexes[wheel] = 0
        wheel -= 1
      end
      return if wheel < 0
    end
  end

  # Every choice whose indexes rise by at least `gap`.
  def self.each_ascending(elements, count, gap)
    return if count < 0 || (count > 0 && (count - 1) * gap >= elements.size)
    indexes = Array.new(count) { |place| place * gap }
    while true
      yield pick(elements, indexes)
      place = count - 1
      place -= 1 while place >= 0 && indexes[place] + (count - 1 - place) * gap == elements.size - 1
      return if place < 0
      indexes[place] += 1
      indexes[place] = indexes[place - 1] + gap while (place += 1) < count
    end
  end

  def self.each_permutation(elements, count)
    return if count < 0 || count > elements.size
    used = Array.new(elements.size, false)
    indexes = []
    candidate = 0
    while true
      candidate += 1 while used[candidate]
      if indexes.size < count && candidate < elements.size
        used[candidate] = true
        indexes << candidate
        candidate = 0
      else
        yield pick(elements, indexes) if indexes.size == count
        return if indexes.empty?
        used[candidate = indexes.pop] = false
        candidate += 1
      end
    end
  end

  def self.draw(random, limit)
    index = Primitive.to_long(random.rand(limit))
    return index if index >= 0 && index < limit
    Primitive.raise(RangeError, "random number too #{index < 0 ? "small" : "big"} #{index}")
  end

  # CRuby has one method for a few draws and one for many, and a seeded program expects the same picks.
  def self.draw_distinct(random, size, count)
    draws = Array.new(count) { |drawn| draw(random, size - drawn) }
    if count <= 10
      taken = []
      draws.map do |index|
        place = 0
        (index += 1; place += 1) while place < taken.size && index >= taken[place]
        taken.insert(place, index)
        index
      end
    else
      moved = Hash.new { |_, index| index }
      Array.new(count) do |drawn|
        index = moved[draws[drawn] + drawn]
        moved[draws[drawn] + drawn] = moved[drawn]
        index
      end
    end
  end
end
