# Stepping through numbers, for Range#step, Numeric#step and ArithmeticSequence. A nil `last` means no end.

module RubyVM::Steps
  def self.floats?(first, last, stride) = Float === first || Float === last || Float === stride

  def self.each(value, last, stride, exclusive)
    return each_float(value, last, stride, exclusive) { |number| yield number } if floats?(value, last, stride)
    rising = stride > 0
    while !last || stride == 0 || (rising ? value < last : value > last)
      yield value
      value += stride
    end
    yield value if !exclusive && value == last
  end

  # Each value is computed from the first, so that rounding errors do not pile up.
  def self.each_float(first, last, stride, exclusive)
    count = count(first, last, stride, exclusive)
    first = first.to_f
    stride = stride.to_f
    return (yield first if count > 0) if stride.infinite?
    index = 0
    while index < count
      value = index * stride + first
      yield !exclusive && last && stride != 0 && (stride > 0 ? last < value : value < last) ? last.to_f : value
      index += 1
    end
  end

  def self.count(first, last, stride, exclusive)
    return Float::INFINITY if !last || stride == 0
    return count_floats(first.to_f, last.to_f, stride.to_f, exclusive) if floats?(first, last, stride)
    steps = (last - first).div(stride)
    steps < 0 ? 0 : exclusive && first + steps * stride == last ? steps : steps + 1
  end

  def self.count_floats(first, last, stride, exclusive)
    return (stride > 0 ? first <= last : first >= last) ? 1 : 0 if stride.infinite?
    steps = (last - first) / stride
    return steps > 0 ? steps : 0 unless steps.finite?
    tolerance = [(first.abs + last.abs + (last - first).abs) / stride.abs * Float::EPSILON, 0.5].min
    return steps < 0 ? 0 : (steps + tolerance).floor + 1 unless exclusive
    return 0 if steps <= 0
    steps = steps < 1 ? 0 : (steps - tolerance).floor
    beyond = (steps + 1) * stride + first
    (first < last ? beyond < last : beyond > last) ? steps + 2 : steps + 1
  end

  # array[(first..last).step(stride)]
  def self.slice(array, sequence)
    stride = Primitive.to_long(sequence.step)
    first, last = sequence.begin, sequence.end
    span = stride > 0 ? Range.new(first, last, sequence.exclude_end?) : (last && sequence.exclude_end? ? last + 1 : last)..first
    size = Primitive.array_size(array)
    start = Primitive.range_start(span, size)
    if stride.abs > 1 && (start < 0 || start > size || Primitive.range_length(span, start, size) > size)
      Primitive.raise(RangeError, "#{sequence.inspect} out of range")
    end
    elements = Primitive.array_slice(array, span)
    elements && (stride > 0 ? elements : elements.reverse).each_slice(stride.abs).map(&:first)
  end
end
