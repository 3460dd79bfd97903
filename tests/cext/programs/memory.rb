require_relative "../showing"

def churn = (GC.start; "new text that takes the place of what was freed".chars)

box, crate, wrapper = Probe::Box.new("in a box #{1}"), Probe::Crate.new(["in a crate"]), Probe.wrap("wrapped #{2}")
nested = Probe::Box.new([Probe::Box.new(Probe::Crate.new("deep #{3}"))])
Probe.register("registered #{4}")
box.instance_variable_set(:@label, "a label #{5}")
churn
show { [box.content, Probe.unbox(crate), Probe.unwrap(wrapper), nested.content[0].content.content, Probe.register(nil)] }
show { [box.instance_variable_get(:@label), box.class, Class.new(Probe::Box).new(1).content, box.dup.content] }
[box, wrapper, "text", nil].each { |wrong| show { Probe.uncrate(wrong) } }
[box, proc {}, "text", nil].each { |wrong| show { Probe.unwrap(wrong) rescue $!.class } }
show { Probe.unbox(proc {}) rescue $!.class }

show { Probe.locals { churn } }
show { Probe.outer_local { churn } }
show { Probe.converted_argument(Class.new { def to_str = "converted #{6}" }.new) { churn } }
show { Probe.locals { Fiber.new { churn }.resume } }
show { Fiber.new { Probe.outer_local { Fiber.yield } }.tap(&:resume).tap { churn }.resume }
show { Probe.overflow }

before = Probe.freed
10.times { Probe::Box.new(nil) }
churn
show { (5..12).cover?(Probe.freed - before) }
