class Tree
  attr_reader :left, :right

  def initialize(left, right)
    @left = left
    @right = right
  end

  def self.of_depth(depth) = depth == 0 ? new(nil, nil) : new(of_depth(depth - 1), of_depth(depth - 1))
  def size = left ? 1 + left.size + right.size : 1
end

Point = Struct.new(:x, :y)

kept = Tree.of_depth(16)
total = 0
260.times { total += Tree.of_depth(13).size }
2_000_000.times do |i|
  point = Point.new(i, [i, i + 1])
  total += point.y.last - point.x
end
p total, kept.size
