def attempt
  p yield
rescue => e
  puts "#{e.class}: #{e.message}"
end

# Every kind of key that is ordered without a call, and mixtures that need one.
numbers = Array.new(11) { |i| i * 7 % 11 - 3 }
p numbers.sort, numbers.sort { |a, b| b <=> a }, numbers.sort_by { |n| [n % 3, -n] }, numbers.max(3), numbers.min(2)
p [2.5, -0.0, 1e300, -Float::INFINITY, 1e-300].sort, [3, 1.5, 2**70, -2, 2r].sort
p ["pear", "Apple", "é", "", "fig", "x" * 40 + "b", "x" * 40 + "a"].sort, %i[pear fig apple].sort
p [[2, "b"], [1, "z"], [2, "a"], [2], [], [1, "z", 0]].sort, [[[2], 1], [[1], 2]].sort
p({ b: 1, a: 2, c: 1 }.sort_by { |name, count| [-count, name] })
attempt { [3, "a"].sort }
attempt { [1.0, Float::NAN].sort }
attempt { [[1, 2], [1, "a"]].sort }
attempt { [1, 2].sort_by { nil }.size }
attempt { [2, 1].sort { nil } }
attempt { [2, 1].freeze.sort! }

# Keys with a hash and an eql? of their own, some of which collide.
Cell = Struct.new(:x, :y)
class Tag
  attr_reader :name
  def initialize(name) = @name = name
  def hash = name.size * 2**70
  def eql?(other) = name == other.name
  def inspect = "<#{name}>"
end
table = %w[a b cc a dd b a e f g h i j k].map { Tag.new(_1) }.tally
p table, table[Tag.new("b")], table.key?(Tag.new("z")), table.delete(Tag.new("a")), table.fetch(Tag.new("dd")), table.size
p Set[Cell.new(1, 2), Cell.new(1, 2), Cell.new(1, 2.0)].size
grid = { [[0, 1], [2, "three"]] => :nested, [1, 2.0] => :flat, 1e300 => :far, 2**70 => :big }
p grid[[[0, 1], [2, "three"]]], grid[[[0, 1], [2, :three]]], grid[[1, 2]], grid[[1, 2.0]], grid[1e300], grid[2**70]
p({ 0.0 => :zero, Float::INFINITY => :endless }.values_at(-0.0, 1 / 0.0, 0, Float::NAN))
key = [1]
moved = { key => :found }
key << 2
p moved[key], moved.rehash[key]

# A change to the hash under way.
letters = { a: 1, b: 2, c: 3 }
attempt { letters.each { letters[:d] = 4 } }
p letters.any? { |_, value| value > 1 }, letters.find { |_, value| value > 1 }
letters[:e] = 5
letters.each { |name, _| letters.delete(name.succ) }
p letters, letters.map(&->(name, value) { "#{name}#{value}" })

# Constructors that programs override.
Account = Struct.new(:owner, :balance) do
  def initialize(owner, balance = 0) = super
end
Money = Data.define(:amount, :unit) do
  def initialize(amount:, unit: "EUR") = super
end
p Account.new("ada"), Cell.new(1), Cell.new(y: 2), Cell[{ y: 2 }], Money.new(5), Money.new(amount: 1).with(unit: "GBP")
attempt { Cell.new(1, 2, 3) }
attempt { Data.define(:a, :b).new(1) }

# The shortcuts give way to a patch.
class Integer
  alias plain_compare <=>
  def <=>(other) = other.plain_compare(self)
  def *(other) = 42
end
p [1, 3, 2].sort, [1, 3, 2].sort_by { _1 }, [[1], [3], [2]].sort, [1, 3, 2].max, [2, 3].inject(:*)
