def attempt
  p yield
rescue => error
  puts "#{error.class}: #{error.message.sub(/0x\h{8,}/, "0x")}"
end

Point = Struct.new(:x, :y)
Size = Data.define(:width)
module Tagged; end
class Names < Array; end

class Account
  def initialize(owner) = (@owner, @history = owner, [1.5, nil])
  def inspect = "#<Account #{@owner} #{@history}>"
end

class Celsius
  def initialize(degrees) = @degrees = degrees
  def marshal_dump = [@degrees]
  def marshal_load(values) = @degrees = values[0]
  def inspect = "#{@degrees}C"
end

class Token
  def initialize(text) = @text = text
  def _dump(depth) = @text
  def self._load(text) = new(text)
  def inspect = "<#{@text}>"
end

shared = "shared"
[
  nil, true, [0, 1, -1, 122, 123, -123, -124, 255, 256, -256, -257, 2**30 - 1, -2**30, 2**30, 2**64, -2**70],
  [1.5, -0.0, 1e-7, 1.25e30, 3.0, Float::INFINITY, -Float::INFINITY], %i[a b a é], ["é", "\xFF".b, 1.to_s], /a+/i,
  {a: [shared, shared], "b" => {1 => 2}}, Hash.new(5), 1..3, Point.new(1, [2]), Size.new(3), [String, Kernel], Names[1],
  Account.new("Ada"), Account.new("Bo").extend(Tagged), [Celsius.new(20), Token.new("é")], [Rational(1, 3), 2i], Set[1]
].each { |object| p Marshal.dump(object), Marshal.load(Marshal.dump(object)) }

original = {list: [shared, shared]}
original[:self] = original
copy = Marshal.load(Marshal.dump(original))
copy[:list][0] << "!"
p copy, original, copy[:self].equal?(copy), Marshal.load(Marshal.dump(KeyError.new("lost")))

attempt { Marshal.dump(proc {}) }
attempt { Marshal.dump(Class.new.new) }
attempt { Marshal.dump(Hash.new { 0 }) }
attempt { Marshal.dump(Object.new.tap { |object| def object.own = 1 }) }
attempt { Marshal.load("\x04\bo:\tGone\x00") }
attempt { Marshal.load("\x04\b[\a") }
attempt { Marshal.load("plain text") }

times = [Time.utc(2024, 2, 29, 1, 2, 3), Time.at(1_700_000_000, 123_456_789, :nsec, in: "+09:00")]
p Marshal.dump(times[0]), Marshal.load(Marshal.dump(times + times)), Marshal.load(Marshal.dump(now = Time.now)) == now
