# Rational: two Integers in lowest terms, with the sign on the first.

class Rational < Numeric
  allocator nil
  undef self.new

  def numerator = Primitive.rational_part(self, false)
  def denominator = Primitive.rational_part(self, true)

  def +(other)
    return RubyVM::Ratios.inexact(self, :+, other) unless Rational === other || Integer === other
    RubyVM::Ratios.reduce(numerator * other.denominator + other.numerator * denominator, denominator * other.denominator)
  end

  def -(other) = Rational === other || Integer === other ? self + -other : RubyVM::Ratios.inexact(self, :-, other)

  def *(other)
    return RubyVM::Ratios.inexact(self, :*, other) unless Rational === other || Integer === other
    RubyVM::Ratios.reduce(numerator * other.numerator, denominator * other.denominator)
  end

  def /(other)
    return RubyVM::Ratios.inexact(self, :/, other) unless Rational === other || Integer === other
    RubyVM::Ratios.reduce(numerator * other.denominator, denominator * other.numerator)
  end
  alias quo /

  def **(other)
    other = other.numerator if Rational === other && other.denominator == 1
    Primitive.raise(ZeroDivisionError, "divided by 0") if Rational === other && other < 0 && self == 0
    return (self == 1 ? self : to_f**other.to_f) if Rational === other
    return RubyVM::Ratios.inexact(self, :**, other) unless Integer === other
    top, bottom = numerator**other.abs, denominator**other.abs
    other < 0 ? RubyVM::Ratios.reduce(bottom, top) : Primitive.new_rational(Rational, top, bottom)
  end
  alias pow **

  def <=>(other)
    return numerator * other.denominator <=> other.numerator * denominator if Rational === other || Integer === other
    Float === other ? to_f <=> other : Primitive.coerce_compare(self, :<=>, other)
  end

  def ==(other)
    return (self <=> other) == 0 if Rational === other || Integer === other || Float === other
    other == self ? true : false
  end

  def coerce(other)
    return [other.to_r, self] if Rational === other || Integer === other
    return [other, to_f] if Float === other
    return [other, to_c] if Complex === other
    Primitive.raise(TypeError, "#{Primitive.class_of(other)} can't be coerced into Rational")
  end

  def -@ = Primitive.new_rational(Rational, -numerator, denominator)
  def abs = numerator < 0 ? -self : self
  alias magnitude abs
  def positive? = numerator > 0
  def negative? = numerator < 0
  def fdiv(other) = other == 0 ? to_f / 0.0 : (self / other).to_f
  def hash = [Rational, numerator, denominator].hash
  def floor(digits = nil) = RubyVM::Ratios.round(self, digits, :floor)
  def ceil(digits = nil) = RubyVM::Ratios.round(self, digits, :ceil)
  def truncate(digits = nil) = RubyVM::Ratios.round(self, digits, :truncate)
  def round(digits = nil, half: nil) = RubyVM::Ratios.round(self, digits, Primitive.rounding_mode(half))
  def to_i = truncate
  def to_f = numerator.fdiv(denominator)
  def to_r = self
  def to_s = "#{numerator}/#{denominator}"
  def inspect = "(#{self})"

  def rationalize(tolerance = nil)
    return self if nil == tolerance || (tolerance = tolerance.abs.to_r) == 0
    simplest = RubyVM::Ratios.simplest_between(abs - tolerance, abs + tolerance)
    numerator < 0 ? -simplest : simplest
  end
end

module RubyVM::Ratios
  def self.reduce(top, bottom)
    Primitive.raise(ZeroDivisionError, "divided by 0") if bottom == 0
    divisor = bottom < 0 ? -top.gcd(bottom) : top.gcd(bottom)
    Primitive.new_rational(Rational, top / divisor, bottom / divisor)
  end

  def self.inexact(ratio, operator, other)
    Float === other ? ratio.to_f.__send__(operator, other) : Primitive.coerce_binary(ratio, operator, other)
  end

  def self.round(ratio, digits, mode)
    return Primitive.rounded_quotient(ratio.numerator, ratio.denominator, mode) if nil == digits
    Primitive.raise(TypeError, "not an integer") unless Integer === digits
    scale = 10**digits
    rounded = round(ratio * scale, nil, mode).to_r / scale
    digits > 0 ? rounded : rounded.to_i
  end

  # Follows the two continued fractions for as long as they agree.
  def self.simplest_between(low, high)
    top, bottom, former_top, former_bottom = 1, 0, 0, 1
    until (term = low.ceil) < high
      term -= 1
      top, bottom, former_top, former_bottom = term * top + former_top, term * bottom + former_bottom, top, bottom
      low, high = 1 / (high - term), 1 / (low - term)
    end
    reduce(term * top + former_top, term * bottom + former_bottom)
  end

  def self.parse(text, strict)
    match = /\A\s*([-+]?(?=\.?\d)(?:\d+(?:_\d+)*)?)(?:\.(\d+(?:_\d+)*)?)?(?:[eE]([-+]?\d+))?(?:\/(\d+(?:_\d+)*))?\s*/.match(text)
    Primitive.raise(ArgumentError, "invalid value for convert(): #{text.inspect}") if strict && match&.post_match != ""
    return 0.to_r unless match
    fraction = match[2].to_s.delete("_")
    reduce((match[1] + fraction).to_i, (match[4] || 1).to_i) * 10**(match[3].to_i - fraction.size)
  end

  def self.convert(value)
    return parse(value, true) if String === value
    return value.to_r if nil != value && value.respond_to?(:to_r)
    return value.to_int.to_r if value.respond_to?(:to_int)
    Primitive.raise(TypeError, "can't convert #{nil == value ? "nil" : Primitive.class_of(value)} into Rational")
  end
end
