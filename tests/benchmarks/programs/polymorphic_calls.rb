class Number
  def initialize(value) = @value = value
  def evaluate(scope) = @value
end

class Variable
  def initialize(index) = @index = index
  def evaluate(scope) = scope[@index]
end

class Binary
  def initialize(left, right)
    @left = left
    @right = right
  end

  def evaluate(scope) = combine(@left.evaluate(scope), @right.evaluate(scope))
end

class Sum < Binary
  def combine(left, right) = (left + right) % 65_521
end

class Product < Binary
  def combine(left, right) = left * right % 65_521
end

class Larger < Binary
  def combine(left, right) = left > right ? left : right
end

def tree(depth, seed)
  return seed.even? ? Number.new(seed % 97) : Variable.new(seed % 3) if depth == 0
  [Sum, Product, Larger][seed % 3].new(tree(depth - 1, seed * 7 % 1009), tree(depth - 1, seed * 11 % 1013 + 1))
end

expression = tree(9, 5)
total = 0
12_000.times { |step| total += expression.evaluate([step, step + 1, 7]) }
p total
