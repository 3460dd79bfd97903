# Numeric, and the methods of Integer and Float that are plain Ruby over their operators.

class Numeric
  include Comparable

  def coerce(other) = Primitive.same(Primitive.class_of(other), Primitive.class_of(self)) ? [other, self] : [Float(other), Float(self)]
  def +@ = self

  def -@
    zero, number = coerce(0)
    zero - number
  end

  def <=>(other) = (0 if Primitive.same(self, other) || !Primitive.equals_by_order(self) && self == other)
  def eql?(other) = Primitive.same(Primitive.class_of(self), Primitive.class_of(other)) && self == other ? true : false
  def integer? = false
  def real? = true
  def finite? = true
  def infinite? = nil
  def zero? = self == 0 ? true : false
  def nonzero? = zero? ? nil : self
  def positive? = self > 0 ? true : false
  def negative? = self < 0 ? true : false
  def abs = self < 0 ? -self : self
  alias magnitude abs
  def abs2 = self * self
  def to_int = to_i
  def fdiv(other) = Float(self) / other
  def quo(other) = Float === other ? fdiv(other) : to_r / other

  def div(other)
    Primitive.raise(ZeroDivisionError, "divided by 0") if 0 == other
    (self / other).floor
  end

  def %(other) = self - other * div(other)
  alias modulo %
  def divmod(other) = [div(other), self % other]

  def remainder(other)
    number = self
    number, other = other.coerce(self) unless Numeric === other || !other.respond_to?(:coerce)
    modulus = number % other
    return modulus unless modulus != 0 && (number < 0 && other > 0 || number > 0 && other < 0)
    Float === other && other.infinite? ? number : modulus - other
  end

  def floor(*digits) = Float(self).floor(*digits)
  def ceil(*digits) = Float(self).ceil(*digits)
  def round(*digits) = Float(self).round(*digits)
  def truncate(*digits) = Float(self).truncate(*digits)
  def numerator = to_r.numerator
  def denominator = to_r.denominator
  def real = self
  def imaginary = 0
  alias imag imaginary
  def conjugate = self
  alias conj conjugate
  def arg = self < 0 ? Math::PI : 0
  alias angle arg
  alias phase arg
  def polar = [abs, arg]
  def rectangular = [self, 0]
  alias rect rectangular
  def to_c = Complex.rect(self, 0)
  def i = Complex.rect(0, self)
  def dup = self

  def clone(freeze: true)
    return self if true == freeze || nil == freeze
    Primitive.raise(ArgumentError, "can't unfreeze #{Primitive.class_of(self)}") if false == freeze
    Primitive.raise(ArgumentError, "unexpected value for freeze: #{Primitive.class_of(freeze)}")
  end

  # Keywords arrive as a last Hash, so that the common call binds none.
  def step(limit = nil, stride = 1, options = nil)
    if Integer === self && Integer === limit && Integer === stride && stride != 0 && !options && block_given?
      value = self
      while stride > 0 ? value <= limit : value >= limit
        yield value
        value += stride
      end
      return self
    end
    return RubyVM::Numbers.step(self, limit, stride, options) unless block_given?
    RubyVM::Numbers.step(self, limit, stride, options) { |number| yield number }
  end
end

class Integer
  undef self.new

  def self.try_convert(object)
    return object if Integer === object
    return unless object.respond_to?(:to_int)
    result = object.to_int
    return result if nil == result || Integer === result
    name = Primitive.class_of(object)
    Primitive.raise(TypeError, "can't convert #{name} to Integer (#{name}#to_int gives #{Primitive.class_of(result)})")
  end

  def times
    return to_enum(:times) { self < 0 ? 0 : self } unless block_given?
    index = 0
    while index < self
      yield index
      index += 1
    end
    self
  end

  def upto(limit)
    return to_enum(:upto, limit) { RubyVM::Numbers.step_count(self, limit, 1) } unless block_given?
    value = self
    until value > limit
      yield value
      value += 1
    end
    self
  end

  def downto(limit)
    return to_enum(:downto, limit) { RubyVM::Numbers.step_count(self, limit, -1) } unless block_given?
    value = self
    until value < limit
      yield value
      value -= 1
    end
    self
  end

  def integer? = true
  def zero? = self == 0
  def even? = self & 1 == 0
  def odd? = self & 1 == 1
  def succ = self + 1
  alias next succ
  def pred = self - 1
  def ~ = -1 - self
  def to_i = self
  alias to_int to_i
  def ord = self
  def numerator = self
  def denominator = 1
  def to_r = Primitive.new_rational(Rational, self, 1)
  def rationalize(tolerance = nil) = to_r
  def coerce(other) = Integer === other ? [other, self] : [Float(other), to_f]
  def allbits?(mask) = self & (mask = Primitive.to_int(mask)) == mask
  def anybits?(mask) = self & Primitive.to_int(mask) != 0
  def nobits?(mask) = self & Primitive.to_int(mask) == 0
  def ceildiv(other) = -div(0 - other)
  def lcm(other) = (divisor = gcd(other)) == 0 ? 0 : (self / divisor * other).abs
  def gcdlcm(other) = [gcd(other), lcm(other)]

  def div(other)
    return self / other if Integer === other
    Float === other || Rational === other ? super : Primitive.coerce_binary(self, :div, other)
  end
end

class Float
  undef self.new

  def to_f = self
  def zero? = self == 0.0
  def positive? = self > 0.0
  def negative? = self < 0.0
  def coerce(other) = [Float(other), self]
  def to_r = Primitive.new_rational(Rational, *Primitive.float_ratio(self))
  def numerator = finite? ? super : self
  def denominator = finite? ? super : 1

  def arg = nan? ? self : self < 0.0 || 1 / self < 0.0 ? Math::PI : 0
  alias angle arg
  alias phase arg

  def rationalize(tolerance = nil)
    return to_r.rationalize(tolerance) if tolerance
    abs >= 2**53 || zero? ? to_r : to_r.rationalize(Rational(2)**(Math.frexp(self)[1] - MANT_DIG - 1))
  end
end

module RubyVM::Numbers
  def self.step(first, limit, stride, options)
    if Hash === limit || Hash === stride || options
      return step_with_options(first, limit, stride, options) unless block_given?
      return step_with_options(first, limit, stride, options) { |number| yield number }
    end
    Primitive.raise(ArgumentError, "step can't be 0") if Numeric === stride && stride == 0
    return sequence(first, 1.eql?(stride) ? [*limit] : [limit, stride], limit, stride || 1) unless block_given?
    Primitive.raise(TypeError, "step must be numeric") if nil == stride
    stride > 0 unless Numeric === stride # raises
    RubyVM::Steps.each(first, limit, stride, false) { |number| yield number }
    first
  end

  def self.step_with_options(first, *arguments, &block)
    arguments.pop until arguments.empty? || Hash === arguments[-1]
    Primitive.raise(ArgumentError, "wrong number of arguments (given 3, expected 0..2)") if arguments.empty?
    limit, stride = ends(arguments[...-1], **arguments[-1])
    return step(first, limit, stride, nil, &block) if block || 0 == stride
    sequence(first, arguments, limit, stride || 1)
  end

  def self.ends(given, to: Primitive.undefined, by: Primitive.undefined)
    Primitive.raise(ArgumentError, "to is given twice") if given.size > 0 && !Primitive.is_undefined(to)
    Primitive.raise(ArgumentError, "step is given twice") if given.size > 1 && !Primitive.is_undefined(by)
    [Primitive.is_undefined(to) ? given[0] : to, Primitive.is_undefined(by) ? given.fetch(1, 1) : by]
  end

  def self.sequence(first, arguments, limit, stride)
    return Primitive.enumerator_sequence(first, :step, arguments, first, limit, stride, false) if Numeric === stride
    first.to_enum(:step, limit, stride) { RubyVM::Numbers.step_count(first, limit, stride) }
  end

  def self.step_count(first, last, stride)
    stride > 0 ? first > last : first < last # raises for what is not a number
    RubyVM::Steps.count(first, last, stride, false)
  end

  # Integer#[] for all but one bit of a fixnum.
  def self.bits(number, index, length = nil)
    return length < 0 ? number >> index : (number >> index) & ((1 << length) - 1) if length
    return (index = Primitive.to_int(index)) < 0 ? 0 : (number >> index) & 1 unless Range === index
    first, last = index.begin, index.end
    extra = index.exclude_end? ? 0 : 1
    return last && last >= first ? bits(number, first, last - first + extra) : number >> first if first
    return 0 if bits(number, 0, last + extra) == 0
    Primitive.raise(ArgumentError, "The beginless range for Integer#[] results in infinity")
  end

  def self.character(code, encoding) = String.new(encoding: encoding).then { |text| fits!(code, text.encoding); text << code }

  def self.fits!(code, encoding)
    Primitive.raise(RangeError, "invalid codepoint 0x#{code.to_s(16).upcase} in US-ASCII") if code > 127 && encoding == Encoding::US_ASCII
  end

  # The point at an angle of `turns` times pi, which is exact on the imaginary axis.
  def self.half_turns(radius, turns)
    return Complex.polar(radius, turns * Math::PI) unless turns % 1 == 0.5
    Complex.rect(0.0, turns % 2 == 0.5 ? radius : -radius)
  end
end
