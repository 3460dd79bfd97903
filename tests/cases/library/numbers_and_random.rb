def attempt
  p yield
rescue => error
  puts "#{error.class}: #{error.message}"
end

class Metres
  attr_reader :value
  def initialize(value) = @value = value
  def coerce(number) = [Metres.new(number), self]
  def *(other) = Metres.new(value * other.value)
  def <=>(other) = value <=> other.value
end
p (2 * Metres.new(3)).value, (2.5 * Metres.new(2)).value, 1 <=> Metres.new(2), 1 <=> "2"

p 2**100, -(2**64) / 3, (2**64).divmod(-7), (2**100).to_s(36), (2**70).fdiv(3), ~(2**64), 2**-2, 10.pow(20, 7)
p 10**20 <=> 1e20, (10**25 + 5).round(-1), 25.round(-1, half: :even), Integer.sqrt(10**40), Integer.sqrt(99), 100.digits(7)
p 2**62 - 1 + 1, -(2**62) - 1, 2**31 * 2**31, 1 << 62, -255.to_s(2), 200.chr, 0x263A.chr("UTF-8")
(7**20_000).to_s.then { p it.size, it[0, 20], it[-20..], it.to_i == 7**20_000 }

p 1e15, 1e14, 1.23456e-7, 100.0 / 3, -0.0, 2.5.round, 1234.567.round(-2), 5.5.divmod(-2), 5.divmod(Float::INFINITY)
[2.675, -21.785, 0.1 + 0.2, 90.308, 1e-9, 123_456_789.125].each do |x|
  p [x.round(2), x.round(2, half: :even), x.round(2, half: :down), x.floor(2), x.ceil(4), x.truncate(1)]
end
p 0.3.rationalize(0.01), Rational("2/3") + 1, Rational(7, 2).round, Complex(1, 2) / Complex(3, 4), Complex("1+2i")**2
p Math.cbrt(27), Math.log(8, 2), Math.log(2**2000).round(6), Math.sin(Float::INFINITY), Math.atanh(1), Math.exp(1000)
p 1.step(10, 3).to_a, 1.step(2, 0.5).to_a, 10.step(by: -4, to: 1).to_a, 1.step(by: 2).first(2), 1.step(5, by: 2)

p 1 == "1", 1.0 == :a, 1 == true, 1 == Class.new { def ==(other) = other == 1 }.new
attempt { 1 + nil }
attempt { 1 < "2" }
attempt { 1 & 1.5 }
attempt { 1.0 % 0 }
attempt { (0.0 / 0).to_i }
attempt { Math.sqrt(-1) }
attempt { Integer("1.5") }
attempt { Float("1e", exception: false) }
attempt { 1.step(5, 0) {} }

random = Random.new(42)
p random.rand, random.rand(100), random.rand(1..6), random.rand(2**70), random.rand(1.0..2.0), random.rand(1.5)
p random.bytes(5), Random.new(2**40).rand, [1, 2, 3, 4, 5].shuffle(random:), random.dup.rand == random.rand
srand(5)
p rand, rand(10), rand(-3...3), (1..20).to_a.sample(3), srand
