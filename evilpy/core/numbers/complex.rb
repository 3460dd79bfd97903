# Complex: a pair of real numbers of any kind.

class Complex < Numeric
  allocator nil
  undef self.new, %, div, divmod, floor, ceil, modulo, remainder, round, step, truncate, i, positive?, negative?
  undef <, <=, >, >=, between?, clamp

  I = Primitive.new_complex(self, 0, 1)

  def self.rectangular(real, imaginary = 0)
    Primitive.raise(TypeError, "not a real") unless RubyVM::Plane.real?(real) && RubyVM::Plane.real?(imaginary)
    Primitive.new_complex(self, real, imaginary)
  end

  def self.rect(real, imaginary = 0) = rectangular(real, imaginary)

  def self.polar(radius, angle = 0)
    rect(radius, angle) # checks both
    return rect(radius) if 0.eql?(angle) || 0.eql?(radius)
    return rect(-radius) if angle == Math::PI
    angle == Math::PI / 2 ? rect(0, radius) : rect(radius * Math.cos(angle), radius * Math.sin(angle))
  end

  def real = Primitive.complex_part(self, false)
  def imaginary = Primitive.complex_part(self, true)
  alias imag imaginary

  def +(other)
    return Primitive.new_complex(Complex, real + other.real, imag + other.imag) if Complex === other
    RubyVM::Plane.real?(other) ? Complex.rect(real + other, imag) : Primitive.coerce_binary(self, :+, other)
  end

  def -(other)
    return Primitive.new_complex(Complex, real - other.real, imag - other.imag) if Complex === other
    RubyVM::Plane.real?(other) ? Complex.rect(real - other, imag) : Primitive.coerce_binary(self, :-, other)
  end

  def *(other)
    if Complex === other
      Primitive.new_complex(Complex, real * other.real - imag * other.imag, real * other.imag + imag * other.real)
    else
      RubyVM::Plane.real?(other) ? Complex.rect(real * other, imag * other) : Primitive.coerce_binary(self, :*, other)
    end
  end

  def /(other) = RubyVM::Plane.divide(self, :quo, other)
  alias quo /
  def fdiv(other) = RubyVM::Plane.divide(self, :fdiv, other)

  def **(other)
    other = other.numerator if Rational === other && other.denominator == 1
    other = other.real if Complex === other && 0.eql?(other.imag)
    return RubyVM::Plane.integer_power(self, other) if Integer === other
    return Primitive.coerce_binary(self, :**, other) unless Numeric === other
    return Complex.rect(0) if self == 0
    return Complex.polar(abs**other, arg * other) if other.real?
    Complex.polar(Math.exp(other.real * Math.log(abs) - other.imag * arg), arg * other.real + other.imag * Math.log(abs))
  end
  alias pow **

  def ==(other) = (Numeric === other ? real == other.real && imag == other.imag : other == self) ? true : false
  def <=>(other) = Numeric === other && imag == 0 && other.imag == 0 ? real <=> other.real : nil
  def eql?(other) = Complex === other && real.eql?(other.real) && imag.eql?(other.imag)
  def hash = [Complex, real, imag].hash

  def coerce(other)
    return [other.to_c, self] if Numeric === other
    Primitive.raise(TypeError, "#{Primitive.class_of(other)} can't be coerced into Complex")
  end

  def -@ = Complex.rect(-real, -imag)
  def abs = Math.hypot(real, imag)
  alias magnitude abs
  def abs2 = real * real + imag * imag
  def arg = Math.atan2(imag, real)
  alias angle arg
  alias phase arg
  def conjugate = Complex.rect(real, -imag)
  alias conj conjugate
  def rectangular = [real, imag]
  alias rect rectangular
  def real? = false
  def finite? = real.finite? && imag.finite?
  def infinite? = real.infinite? || imag.infinite? ? 1 : nil
  def denominator = real.denominator.lcm(imag.denominator)
  def numerator = Complex.rect((real * denominator).to_i, (imag * denominator).to_i)
  def to_c = self
  def to_i = RubyVM::Plane.only_real(self, Integer).to_i
  def to_f = RubyVM::Plane.only_real(self, Float).to_f
  def to_r = RubyVM::Plane.only_real(self, Rational).to_r
  def rationalize(*tolerance) = RubyVM::Plane.only_real(self, Rational).rationalize(*tolerance)
  def to_s = RubyVM::Plane.format(self, :to_s)
  def inspect = "(#{RubyVM::Plane.format(self, :inspect)})"
end

module RubyVM::Plane
  def self.real?(number) = Numeric === number && number.real?

  def self.only_real(number, target)
    return number.real if number.imag == 0 && (!(Float === number.imag) || target == Rational)
    Primitive.raise(RangeError, "can't convert #{number} into #{target}")
  end

  def self.format(number, method)
    imaginary = number.imag
    negative = imaginary < 0 || Float === imaginary && 1 / imaginary < 0
    digits = imaginary.abs.__send__(method)
    "#{number.real.__send__(method)}#{negative ? "-" : "+"}#{digits}#{"*" unless digits.match?(/\d\z/)}i"
  end

  # Smith's method, which keeps floats from overflowing.
  def self.divide(number, operator, other)
    return quotients(number.real, number.imag, operator, other) if real?(other)
    return Primitive.coerce_binary(number, operator, other) unless Complex === other
    real, imaginary = number.rect
    if other.real.abs > other.imag.abs
      ratio = other.imag.__send__(operator, other.real)
      quotients(real + imaginary * ratio, imaginary - real * ratio, operator, other.real * (1 + ratio * ratio))
    else
      ratio = other.real.__send__(operator, other.imag)
      quotients(real * ratio + imaginary, imaginary * ratio - real, operator, other.imag * (1 + ratio * ratio))
    end
  end

  def self.quotients(real, imaginary, operator, divisor)
    parts = [real, imaginary].map { |part| part.__send__(operator, divisor) }
    Complex.rect(*parts.map { |part| Rational === part && part.denominator == 1 ? part.numerator : part })
  end

  def self.integer_power(number, exponent)
    return integer_power(1.to_r / number, -exponent) if exponent < 0
    return exponent == 0 ? Complex.rect(1) : number if exponent <= 1
    power = integer_power(number * number, exponent / 2)
    exponent.odd? ? power * number : power
  end

  def self.parse(text, strict)
    number = '\d+(?:_\d+)*(?:\/\d+|(?:\.\d+)?(?:[eE][-+]?\d+)?)'
    match = /\A\s*(?:([-+]?#{number})@([-+]?#{number})|([-+]?(?:#{number})?)[ij]|([-+]?#{number})(?:([-+](?:#{number})?)[ij])?)\s*/i.match(text)
    Primitive.raise(ArgumentError, "invalid value for convert(): #{text.inspect}") if strict && match&.post_match != ""
    return Complex.rect(0) unless match
    match[1] ? Complex.polar(part(match[1]), part(match[2])) : Complex.rect(part(match[4]), part(match[3] || match[5]))
  end

  def self.part(text)
    return text ? "#{text}1".to_i : 0 unless text&.match?(/\d/)
    text.include?("/") ? text.to_r : text.match?(/[.eE]/) ? text.to_f : text.to_i
  end

  def self.convert(value)
    return parse(value, true) if String === value
    return value if Numeric === value
    return value.to_c if nil != value && value.respond_to?(:to_c)
    Primitive.raise(TypeError, "can't convert #{nil == value ? "nil" : Primitive.class_of(value)} into Complex")
  end
end
