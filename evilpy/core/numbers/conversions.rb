# The ways into Rational, Complex and Random. Each class loads when its constant is first used.

module Kernel
  module_function

  def Rational(top, bottom = 1, exception: true)
    raises = true == exception || Primitive.wants_exception(exception)
    begin
      return RubyVM::Ratios.reduce(top, bottom) if Integer === top && Integer === bottom
      RubyVM::Ratios.convert(top) / RubyVM::Ratios.convert(bottom)
    rescue StandardError
      Kernel.raise if raises
    end
  end

  def Complex(real, imaginary = Primitive.undefined, exception: true)
    raises = true == exception || Primitive.wants_exception(exception)
    begin
      real = RubyVM::Plane.convert(real)
      return real.real? ? Complex.rect(real) : real if Primitive.is_undefined(imaginary)
      imaginary = RubyVM::Plane.convert(imaginary)
      real.real? && imaginary.real? ? Complex.rect(real, imaginary) : real + imaginary * Complex::I
    rescue StandardError
      Kernel.raise if raises
    end
  end

  def rand(limit = nil)
    limit = Primitive.to_int(limit).abs if limit && !(Range === limit)
    state = RubyVM::Randomness::STATE
    !limit || Primitive.same(limit, 0) ? Primitive.twister_float(state) : RubyVM::Randomness.draw(state, limit)
  end

  def srand(seed = Random.new_seed) = Random.srand(seed)
end

class String
  def to_r = RubyVM::Ratios.parse(self, false)
  def to_c = RubyVM::Plane.parse(self, false)
end

class NilClass
  def to_r = 0.to_r
  def to_c = 0.to_c
  def rationalize(tolerance = nil) = 0.to_r
end
