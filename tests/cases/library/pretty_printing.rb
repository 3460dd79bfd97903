Point = Struct.new(:x, :y)
Pair = Data.define(:left, :right)

class Node
  def initialize(name, *children) = (@name, @children = name, children)
end

class Own
  def inspect = "#<own>"
end

class Matrix
  def pretty_print(q) = q.group(2, "Matrix[", "]") { q.seplist(Array.new(9) { [it] * 4 }) { |row| q.pp row } }
end

p pp(1), pp(:a, "b"), pp
pp({a: 1, "b" => [1, 2], "c d": nil, 3 => 4.5}, [], {}, 1..2, Own.new, Set[1, 2], Point.new(1, 2), Pair.new(1, 2))
pp (1..30).to_a
pp Array.new(3) { |row| {id: row, name: "name number #{row}", tags: %w[alpha beta gamma delta epsilon] * (row + 1)} }
pp({"key" * 12 => {"inner" * 8 => "value" * 9}, [1, 2] => Point.new("x" * 40, ["y" * 40, Pair.new("l" * 40, "r" * 40)])})
pp "one\ntwo", "a long line of text\n" * 5, Matrix.new, Set.new(%w[aaaa bbbb cccc].map { it * 8 })
(74..79).each { pp ["a" * (it - 4), 1] }
circle = [1]
pp circle << {self: circle}
puts Node.new("root", Node.new("left" * 9), Node.new("right" * 9, Object.new)).pretty_inspect.gsub(/0x\h+/, "0x")
puts PP.pp({a: [1, 2, 3], b: 2}, +"", 12)
