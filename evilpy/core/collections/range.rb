# Range: a struct of three members, which are the beginning, the end, and whether the end is left out.

class Range
  include Enumerable

  def initialize(first, last, exclusive = false)
    Primitive.check_frozen(self)
    Kernel.raise NameError.new("'initialize' called twice", :initialize) unless Primitive.same(Primitive.struct_at(self, 2), nil)
    first..last # checks that the ends can be compared
    Primitive.struct_fill(self, first, last, exclusive ? true : false)
    Primitive.struct_freeze(self) if Primitive.same(Primitive.class_of(self), Range)
  end

  def initialize_copy(other) = RubyVM::Records.copy(self, other)
  def begin = Primitive.struct_at(self, 0)
  def end = Primitive.struct_at(self, 1)
  def exclude_end? = Primitive.struct_at(self, 2) ? true : false

  def each
    return Primitive.enumerator_sized(self, :each) unless block_given?
    value = Primitive.struct_at(self, 0)
    last = Primitive.struct_at(self, 1)
    return RubyVM::Ranges.each(self) { |element| yield element } unless Integer === value && Integer === last
    last += 1 unless Primitive.struct_at(self, 2)
    while value < last
      yield value
      value += 1
    end
    self
  end

  def reverse_each
    first = Primitive.struct_at(self, 0)
    value = Primitive.struct_at(self, 1)
    return to_enum(:reverse_each) { RubyVM::Ranges.reverse_size(self) } unless block_given?
    RubyVM::Ranges.cannot_iterate(value) if value.nil?
    return super unless Integer === value && (Integer === first || first.nil?)
    value -= 1 if Primitive.struct_at(self, 2)
    until first && value < first
      yield value
      value -= 1
    end
    self
  end

  def step(stride = Primitive.undefined)
    return RubyVM::Ranges.stepper(self, :step, stride) unless block_given?
    value = Primitive.struct_at(self, 0)
    last = Primitive.struct_at(self, 1)
    if Integer === value && Integer === last && !Primitive.is_undefined(stride) && Integer === stride && stride > 0
      last += 1 unless Primitive.struct_at(self, 2)
      while value < last
        yield value
        value += stride
      end
    else
      RubyVM::Ranges.step(self, RubyVM::Ranges.stride(self, stride)) { |element| yield element }
    end
    self
  end

  def %(stride, &block) = block ? step(stride, &block) : RubyVM::Ranges.stepper(self, :%, stride)

  def to_a
    Primitive.raise(RangeError, "cannot convert endless range to an array") if Primitive.same(Primitive.struct_at(self, 1), nil)
    RubyVM::Enumerables.elements(self)
  end
  alias entries to_a

  def to_set(*, &)
    Primitive.raise(RangeError, "cannot convert endless range to a set") if Primitive.same(Primitive.struct_at(self, 1), nil)
    super
  end

  def first(count = Primitive.undefined)
    first = Primitive.struct_at(self, 0)
    Primitive.raise(RangeError, "cannot get the first element of beginless range") if first.nil?
    return first if Primitive.is_undefined(count)
    count = Primitive.to_long(count)
    Primitive.raise(ArgumentError, "negative array size (or size too big)") if count < 0
    RubyVM::Enumerables.take(self, count)
  end

  def last(count = Primitive.undefined)
    last = Primitive.struct_at(self, 1)
    Primitive.raise(RangeError, "cannot get the last element of endless range") if last.nil?
    return last if Primitive.is_undefined(count)
    first = Primitive.struct_at(self, 0)
    return to_a.last(count) unless Integer === first && Integer === last && (count = Primitive.to_long(count)) >= 0
    last += 1 unless exclude_end?
    ([first, last - count].max...last).to_a
  end

  def min(count = Primitive.undefined)
    first, last, exclusive = Primitive.struct_values(self)
    Primitive.raise(RangeError, "cannot get the minimum of beginless range") if first.nil?
    if block_given?
      Primitive.raise(RangeError, "cannot get the minimum of endless range with custom comparison method") if last.nil?
      return super(Primitive.is_undefined(count) ? nil : count)
    end
    return first(count) unless Primitive.is_undefined(count)
    first if last.nil? || Primitive.compare(first <=> last, first, last) < (exclusive ? 0 : 1)
  end

  def max(count = nil)
    first, last, exclusive = Primitive.struct_values(self)
    Primitive.raise(RangeError, "cannot get the maximum of endless range") if last.nil?
    return reverse_each.first(count) if count && !block_given? && (first.nil? || (Integer === first && Integer === last))
    if block_given? || count || (exclusive && !(Numeric === last))
      Primitive.raise(RangeError, "cannot get the maximum of beginless range with custom comparison method") if first.nil?
      return super
    end
    order = first.nil? ? -1 : Primitive.compare(first <=> last, first, last)
    return (last if order <= 0) if !exclusive || order > 0
    Primitive.raise(TypeError, "cannot exclude non Integer end value") unless Integer === last
    return if order == 0
    Primitive.raise(TypeError, "cannot exclude end value with non Integer begin value") unless Integer === first || first.nil?
    last - 1
  end

  def minmax = block_given? ? super : [min, max]

  def size
    first = Primitive.struct_at(self, 0)
    last = Primitive.struct_at(self, 1)
    exclusive = Primitive.struct_at(self, 2)
    return last < first ? 0 : last - first + (exclusive ? 0 : 1) if Integer === first && Integer === last
    return (RubyVM::Ranges.cannot_iterate(first) if Numeric === first || !first.respond_to?(:succ)) unless Integer === first
    RubyVM::Steps.count(first, last, 1, exclusive) if Numeric === last || last.nil?
  end

  def count(*arguments)
    first, last = Primitive.struct_values(self)
    return super if block_given? || !arguments.empty?
    return Float::INFINITY if first.nil? || last.nil?
    Integer === first && Integer === last ? size : super
  end

  def sum(total = 0)
    first = Primitive.struct_at(self, 0)
    if block_given? || !(Integer === first && Integer === Primitive.struct_at(self, 1) && Integer === total)
      return RubyVM::Enumerables.sum(self, total) { |value| block_given? ? yield(value) : value }
    end
    count = size
    total + count * (2 * first + count - 1) / 2
  end

  def ===(value) = RubyVM::Ranges.cover?(self, value)
  def cover?(value) = Range === value ? RubyVM::Ranges.cover_range?(self, value) : RubyVM::Ranges.cover?(self, value)

  def include?(value)
    first = Primitive.struct_at(self, 0)
    last = Primitive.struct_at(self, 1)
    return RubyVM::Ranges.cover?(self, value) if RubyVM::Ranges.linear?(first) || RubyVM::Ranges.linear?(last)
    return true if first.nil? && last.nil? && RubyVM::Ranges.linear?(value)
    if first.nil? || last.nil?
      Primitive.raise(TypeError, "cannot determine inclusion in beginless/endless ranges")
    end
    return super unless String === first && String === last
    return false unless value = Primitive.check_str(value)
    first.bytesize == 1 && last.bytesize == 1 ? value.bytesize == 1 && RubyVM::Ranges.cover?(self, value) : super(value)
  end
  alias member? include?

  def overlap?(other)
    Primitive.raise(TypeError, "wrong argument type #{Primitive.class_of(other)} (expected Range)") unless Range === other
    [self, other].product([self, other]).all? do |starting, ending|
      starting.begin.nil? || RubyVM::Ranges.before_end?(ending, starting.begin)
    end
  end

  def bsearch(&block)
    first, last, exclusive = Primitive.struct_values(self)
    unless [first, last].compact.then { |ends| ends.any? && ends.all? { Integer === _1 || Float === _1 } }
      Primitive.raise(TypeError, "can't do binary search for #{Primitive.class_of(first)}")
    end
    return Primitive.enumerator_unsized(self, :bsearch) unless block
    return RubyVM::Ranges.search_floats(first, last, exclusive, &block) if Float === first || Float === last
    RubyVM::Ranges.search_integers(first, last && (exclusive ? last : last + 1), &block)
  end

  def ==(other)
    Range === other && RubyVM::Arrays.guard(:==, self, other, true) { Primitive.struct_values(self) == Primitive.struct_values(other) }
  end

  def eql?(other)
    Range === other && RubyVM::Arrays.guard(:eql?, self, other, true) { Primitive.struct_values(self).eql?(Primitive.struct_values(other)) }
  end

  def hash = Primitive.hash_fold(RubyVM::Arrays.hash_of(self, Primitive.struct_values(self)), :range)
  def to_s = "#{Primitive.struct_at(self, 0)}#{exclude_end? ? "..." : ".."}#{Primitive.struct_at(self, 1)}"

  def inspect
    first, last, exclusive = Primitive.struct_values(self)
    dots = exclusive ? "..." : ".."
    return "nil#{dots}nil" if first.nil? && last.nil?
    RubyVM::Arrays.guard(:inspect, self, nil, "(... #{dots} ...)") do
      "#{Primitive.inspect(first) unless first.nil?}#{dots}#{Primitive.inspect(last) unless last.nil?}"
    end
  end
end

module RubyVM::Ranges
  def self.cannot_iterate(value) = Primitive.raise(TypeError, "can't iterate from #{Primitive.class_of(value)}")

  # Values that cannot be compared are never in order.
  def self.order(value, other)
    answer = value <=> other
    answer ? Primitive.compare(answer, value, other) : 2
  end

  def self.before_end?(range, value)
    last = Primitive.struct_at(range, 1)
    last.nil? || order(value, last) < (Primitive.struct_at(range, 2) ? 0 : 1)
  end

  # Things with no gaps between them, for which include? is cover?.
  def self.linear?(value) = Numeric === value || (!(String === value) && Time === value)

  def self.cover?(range, value)
    first = Primitive.struct_at(range, 0)
    last = Primitive.struct_at(range, 1)
    if Integer === value && Integer === first && Integer === last
      return first <= value && (Primitive.struct_at(range, 2) ? value < last : value <= last)
    end
    (first.nil? || order(first, value) <= 0) && before_end?(range, value)
  end

  def self.cover_range?(range, inner)
    first, last, exclusive = Primitive.struct_values(inner)
    return false if first.nil? ? !range.begin.nil? : !(before_end?(inner, first) && cover?(range, first))
    return range.end.nil? && (exclusive || !range.exclude_end?) if last.nil?
    return true if before_end?(range, last) || (exclusive && order(last, range.end) == 0)
    begin
      greatest = inner.max if exclusive
    rescue TypeError
      return false
    end
    !greatest.nil? && before_end?(range, greatest)
  end

  def self.each(range)
    value, last, exclusive = Primitive.struct_values(range)
    if Integer === value && (last.nil? || (Float === last && last == Float::INFINITY))
      while true
        yield value
        value += 1
      end
    elsif String === value && last
      value.upto(last, exclusive) { |text| yield text }
    elsif Symbol === value && last
      value.name.upto(last.name, exclusive) { |text| yield text.to_sym }
    else
      cannot_iterate(value) unless value.respond_to?(:succ)
      while (order = last.nil? ? -1 : order(value, last)) < 0
        yield value
        value = value.succ
      end
      yield value if order == 0 && !exclusive
    end
    range
  end

  def self.reverse_size(range)
    first, last = Primitive.struct_values(range)
    cannot_iterate(last) if last.nil? || (Integer === first && !(Numeric === last)) || (first.nil? && !(Integer === last))
    first.nil? ? Float::INFINITY : range.size
  end

  def self.stride(range, given)
    first = Primitive.struct_at(range, 0)
    if Primitive.is_undefined(given)
      return 1 if Numeric === first || String === first || Symbol === first || (first.nil? && Numeric === range.end)
      Primitive.raise(ArgumentError, "step is required for non-numeric ranges")
    end
    Numeric === first && given == 0 ? Primitive.raise(ArgumentError, "step can't be 0") : given
  end

  def self.stepper(range, method, given)
    first, last, exclusive = Primitive.struct_values(range)
    arguments = Primitive.is_undefined(given) ? [] : [given]
    stride = stride(range, given)
    if Numeric === stride && (Numeric === first ? Numeric === last || last.nil? : first.nil? && Numeric === last)
      return Primitive.enumerator_sequence(range, method, arguments, first, last, stride, exclusive)
    end
    Primitive.raise(ArgumentError, "#step for non-numeric beginless ranges is meaningless") if first.nil?
    Primitive.enumerator_new(range, method, arguments, nil)
  end

  def self.step(range, stride)
    first = Primitive.struct_at(range, 0)
    last = Primitive.struct_at(range, 1)
    Primitive.raise(ArgumentError, "#step iteration for beginless ranges is meaningless") if first.nil?
    if Numeric === first && Numeric === stride
      RubyVM::Steps.each(first, last, stride, Primitive.struct_at(range, 2)) { |value| yield value }
    elsif Integer === stride && (String === first || Symbol === first)
      Primitive.raise(ArgumentError, "step can't be #{stride == 0 ? 0 : "negative"}") if stride <= 0
      index = -1
      each(range) { |value| yield value if (index += 1) % stride == 0 }
    else
      add_steps(first, last, stride, Primitive.struct_at(range, 2)) { |value| yield value }
    end
  end

  # Anything that has + and <=>, such as Time. A stride that leads away from the end gives nothing.
  def self.add_steps(value, last, stride, exclusive)
    direction = last.nil? ? -1 : order(value, last)
    return if direction != 0 && !last.nil? && direction != order(value, value + stride)
    while direction != 0 && (order = last.nil? ? -1 : order(value, last)) == direction
      yield value
      value += stride
    end
    yield value if (direction == 0 || order == 0) && !exclusive
  end

  # An open end is found by doubling the distance until the block says that the answer is behind.
  def self.search_integers(low, high, &block)
    distance = 1
    until low && high
      probe = low ? low + distance : high - distance
      answer = yield probe
      return probe if Numeric === answer && answer == 0
      is_past = Numeric === answer ? answer < 0 : answer
      low ? (high = probe + 1 if is_past) : (low = probe unless is_past)
      distance *= 2
    end
    RubyVM::Sorting.search(low, high, &block)
  end

  # Floats are ordered as their bits are, so the search is one over integers.
  def self.search_floats(first, last, exclusive)
    low = float_rank(first || -Float::INFINITY)
    high = float_rank(last || Float::INFINITY) + (exclusive ? 0 : 1)
    found = RubyVM::Sorting.search(low, high) { |rank| yield ranked_float(rank) }
    found && ranked_float(found)
  end

  def self.float_rank(number) = [number.abs].pack("D").unpack1("q") * (number < 0 ? -1 : 1)
  def self.ranked_float(rank) = [rank.abs].pack("q").unpack1("D") * (rank < 0 ? -1 : 1)
end
