# What Numeric#step and Range#step give without a block: an Enumerator that knows its ends and its stride.

class Enumerator::ArithmeticSequence < Enumerator
  undef self.new

  def begin = @begin
  def end = @end
  def step = @step
  def exclude_end? = @open ? true : false
  def size = RubyVM::Steps.count(@begin, @end, @step, @open)

  def each
    return self unless block_given?
    RubyVM::Ranges.cannot_iterate(@begin) unless @begin
    RubyVM::Steps.each(@begin, @end, @step, @open) { |value| yield value }
    self
  end

  def last(count = Primitive.undefined)
    Primitive.raise(RangeError, "cannot get the last element of endless arithmetic sequence") unless @end
    total = size
    return (@begin + @step * (total - 1) if total > 0) if Primitive.is_undefined(count)
    count = Primitive.to_long(count)
    Primitive.raise(ArgumentError, "negative array size") if count < 0
    ([total - count, 0].max...total).map { |index| @begin + @step * index }
  end

  def ==(other)
    Enumerator::ArithmeticSequence === other &&
      [@begin, @end, @step, exclude_end?] == [other.begin, other.end, other.step, other.exclude_end?]
  end
  alias === ==
  alias eql? ==

  def hash = [@begin, @end, @step, exclude_end?].hash

  def inspect
    receiver = Range === @receiver ? "(#{@receiver.inspect})" : @receiver.inspect
    "(#{receiver}.#{@method}#{RubyVM::Enumerators.arguments(@arguments, nil)})"
  end
  alias to_s inspect
end
