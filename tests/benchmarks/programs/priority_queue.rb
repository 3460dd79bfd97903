class PQ
  def initialize = @a = []
  def empty? = @a.empty?
  def push(e)
    @a << e; i = @a.size - 1
    while i > 0 && (@a[(i - 1) / 2] <=> @a[i]) > 0
      @a[i], @a[(i - 1) / 2] = @a[(i - 1) / 2], @a[i]; i = (i - 1) / 2
    end
  end
  def pop
    top, last = @a[0], @a.pop
    return top if @a.empty?
    @a[0] = last; i = 0
    loop do
      c = [2 * i + 1, 2 * i + 2].select { _1 < @a.size }.min_by { @a[_1] }
      break unless c && (@a[c] <=> @a[i]) < 0
      @a[i], @a[c] = @a[c], @a[i]; i = c
    end
    top
  end
end
n = 40_000
g = Hash.new { |h, k| h[k] = [] }
n.times { |i| 1.upto(3) { |j| g[i] << [(i * j * 31 + j) % n, (i + j) % 17 + 1] } }
dist = Hash.new(Float::INFINITY); dist[0] = 0; q = PQ.new; q.push([0, 0])
until q.empty?
  d, u = q.pop
  g[u].each { |v, w| (dist[v] = d + w; q.push([d + w, v])) if d + w < dist[v] }
end
p dist.size, dist.values.sum
