class Door
  eval "private"
  def open = :open
  eval "private; def latch = :latch"
  private
  eval "def hinge = :hinge"
end
p Door.public_instance_methods(false), Door.private_instance_methods(false).sort

module Outer
  WHERE = :outer
  class Receiver
    WHERE = :receiver
  end
  p Receiver.new.instance_eval("WHERE"), Receiver.new.instance_eval { WHERE }, Class.new(Receiver).new.instance_eval("WHERE")
end

p [7].map { it && [binding.implicit_parameters, binding.implicit_parameter_get(:it)] }
p [[1, 2]].map { _2 && [binding.implicit_parameters, binding.implicit_parameter_get(:_1), binding.implicit_parameter_defined?(:it)] }

for step in 3.downto 1
  print step
end
for step in (2 * 2).step 10, 3 do print step end
for a, b in [1, 2].zip [3, 4]; print a * b; end # a comment
puts

puts "%.2f %.2f %.2f %.1f %.2e %.3g %.2f %.0f" % [2.675, 5.015, 5.025, 0.35, 2.675, 2.675, 1.005, 2.5]

class Tags < Set
  def initialize(owner) = @owner = owner
end
tags = Tags.new(:me)
p tags.empty?, (tags << 1).to_a, tags.dup.include?(1)
p ->(a, b, &block) { block.call(a + b) }.curry[1].call(2) { it * 2 }

at_exit { puts "not reached" }
begin
  $stdout.flush
  [1].each { Fiber.new { exit!(0) }.resume }
rescue SystemExit
  puts "not rescued"
ensure
  puts "not ensured"
  $stdout.flush
end
