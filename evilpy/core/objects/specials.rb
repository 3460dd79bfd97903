# nil, true and false.

class NilClass
  undef self.new
  def to_a = []
  def to_h = {}
  def to_i = 0
  def to_f = 0.0
  def =~(other) = nil
  def ===(other) = Primitive.same(self, other)
  def &(other) = false
  def |(other) = other ? true : false
  alias ^ |
end

class TrueClass
  undef self.new
  def ! = false
  def ===(other) = Primitive.same(self, other)
  def &(other) = other ? true : false
  def |(other) = true
  def ^(other) = other ? false : true
end

class FalseClass
  undef self.new
  def ! = true
  def ===(other) = Primitive.same(self, other)
  def &(other) = false
  def |(other) = other ? true : false
  alias ^ |
end
