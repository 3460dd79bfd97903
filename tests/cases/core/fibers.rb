def attempt
  yield
rescue Exception => e
  puts "#{e.class}: #{e.message}"
end

# Values go both ways.
adder = Fiber.new do |first, second|
  more = Fiber.yield(first + second)
  Fiber.yield(more, :two)
  :done
end
p adder.resume(1, 2), adder.resume(3, 4), adder.alive?, adder.resume, adder.alive?

# What cannot be done.
attempt { adder.resume }
attempt { adder.transfer }
attempt { Fiber.yield }
attempt { Fiber.new { Fiber.current.resume }.resume }
root = Fiber.current
attempt { Fiber.new { root.resume }.resume }
attempt { Fiber.new { root.transfer }.resume }
attempt { Fiber.new { Fiber.yield }.tap(&:resume).transfer }
attempt { Fiber.new { root.transfer }.tap(&:transfer).resume }
attempt { Fiber.new {}.raise }
attempt { Fiber.new }

# Errors and jumps end at the fiber's edge.
attempt { Fiber.new { raise IOError, "from inside" }.resume }
attempt { Fiber.new { Fiber.new { Integer("x") }.resume }.resume }
attempt { catch(:out) { Fiber.new { throw :out }.resume } }
attempt { Fiber.new { break }.resume }
def leave = Fiber.new { return 1 }.resume
attempt { leave }

waiting = Fiber.new do
  Fiber.yield
rescue ArgumentError => e
  Fiber.yield "rescued #{e.message}"
ensure
  puts "ensured"
end
waiting.resume
p waiting.raise(ArgumentError, "sent in")
p waiting.kill.alive?

# Each fiber has its own $!.
begin
  raise "outer"
rescue => e
  p Fiber.new { $! }.resume, $!
end

# A ring that only transfers. The last one to end goes back to the root.
ring = []
3.times { |i| ring << Fiber.new { |n| n = ring[(i + 1) % 3].transfer(n + 1) while n < 7; [i, n] } }
p ring[0].transfer(0)

# Storage is inherited as a copy.
Fiber[:user] = "ada"
p Fiber.new { Fiber[:user] += "!"; Fiber[:user] }.resume, Fiber[:user]

# Objects that only a paused fiber holds stay alive.
holder = Fiber.new { kept = ["only", "here" * 20]; Fiber.yield; kept.sum(&:size) }
holder.resume
GC.start
p holder.resume

words = %w[a b].each
p words.next, words.peek, words.next
attempt { words.next }
p words.rewind.next
p loop { words.next }
