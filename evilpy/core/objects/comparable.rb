# Ordering by way of <=>.

module Comparable
  def ==(other)
    return true if Primitive.same(self, other)
    order = self <=> other
    Primitive.same(order, nil) ? false : Primitive.compare(order, self, other) == 0
  end

  def <(other) = Primitive.compare(self <=> other, self, other) < 0
  def <=(other) = Primitive.compare(self <=> other, self, other) <= 0
  def >(other) = Primitive.compare(self <=> other, self, other) > 0
  def >=(other) = Primitive.compare(self <=> other, self, other) >= 0

  def between?(min, max)
    Primitive.compare(self <=> min, self, min) >= 0 && Primitive.compare(self <=> max, self, max) <= 0
  end

  def clamp(min, max = Primitive.undefined)
    if Primitive.is_undefined(max)
      range = min
      Primitive.raise(TypeError, "wrong argument type #{Primitive.class_of(range)} (expected Range)") unless Range === range
      min = range.begin
      max = range.end
      Primitive.raise(ArgumentError, "cannot clamp with an exclusive range") if max && range.exclude_end?
    end
    if min && max && Primitive.compare(min <=> max, min, max) > 0
      Primitive.raise(ArgumentError, "min argument must be less than or equal to max argument")
    end
    if min
      order = Primitive.compare(self <=> min, self, min)
      return order == 0 ? self : min if order <= 0
    end
    max && Primitive.compare(self <=> max, self, max) > 0 ? max : self
  end
end
