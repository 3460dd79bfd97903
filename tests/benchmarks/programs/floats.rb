def entry(i, j) = 1.0 / ((i + j) * (i + j + 1) / 2 + i + 1)

def times(vector, transposed)
  Array.new(vector.size) do |i|
    sum = 0.0
    vector.each_with_index { |x, j| sum += x * (transposed ? entry(j, i) : entry(i, j)) }
    sum
  end
end

def dot(left, right) = left.each_index.sum { |i| left[i] * right[i] }

u = Array.new(350, 1.0)
v = nil
10.times do
  v = times(times(u, false), true)
  u = times(times(v, false), true)
end
puts Math.sqrt(dot(u, v) / dot(v, v)).round(9)

x, y, z = 1.0, 1.0, 1.0
1_000_000.times do
  x, y, z = x + 0.001 * 10 * (y - x), y + 0.001 * (x * (14 - z) - y), z + 0.001 * (x * y - 8.0 / 3 * z)
end
puts z.round(6)
