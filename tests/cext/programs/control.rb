require_relative "../showing"

show { [Probe.funcall(1, :+, 2), Probe.funcall(self, :Integer, "3"), Probe.pass_block([1, 2], :map) { it * 2 }] }
show { Probe.funcall(1, :nothing, 2) }
show { Probe.funcall_public(1, :puts) }
show { [Probe.yield([1, 2]) { |a, b| a + b }, Probe.block, Probe.block { 4 }.call] }
show { Probe.yield(1) }
show { local = 5; Probe.eval("local * 2") }
show { begin; Probe.eval("1 +"); rescue SyntaxError; $!.class; end }
show { Probe.complain(KeyError, "é") }
show { Probe.sys_fail }
show { Probe.yield(1) { Probe.complain(IOError, 1) } rescue $!.backtrace.first(3).map { it[/'.*'/] } }
show { begin; raise "first"; rescue; Probe.complain(IOError, 1) rescue $!.cause; end }
show { Probe.recurse(300) }
show { Probe.recurse(-1) }
show { again = proc { Probe.yield(1, &again) }; again.call }
show { Probe.without_lock(12) }

def returning = Probe.yield(1) { Probe.yield(2) { return :returned } } && :fell_through
show { [returning, Probe.yield(1) { break :broke }, catch(:out) { Probe.yield(1) { Probe.throw(:out, :thrown) } }] }
show { Probe.throw(:nowhere, 1) }
show { [Probe.catch(:tag) { |tag| throw tag, 1 }, Probe.catch(:tag) { 2 }] }

cleanup = -> { puts "cleaning up after #{$!.inspect}" }
show { Probe.ensure(-> { :fine }, cleanup) }
show { Probe.ensure(-> { raise IOError }, cleanup) }
show { catch(:out) { Probe.ensure(-> { throw :out, 1 }, cleanup) } }
show { Probe.ensure(-> { raise IOError }, -> { raise KeyError }) rescue [$!, $!.cause] }
show { [Probe.rescue(-> { 1 }, nil), Probe.rescue(-> { raise "no" }, ->(error) { [error, $!] }), $!] }
show { Probe.rescue(-> { raise NotImplementedError }, nil) }
show { Probe.rescue_index(-> { {}.fetch(1) }, :class.to_proc) }
show { Probe.rescue_index(-> { 1 / 0 }, nil) }

show { [Probe.protect { 1 }, Probe.protect { raise IOError, "kept" }, $!] }
states = []
show { Probe.protect_and_resume(states) { 1 } }
show { Probe.protect_and_resume(states) { raise IOError } }
show { Probe.protect_and_resume(states) { break :broke } }
show { catch(:out) { Probe.protect_and_resume(states) { throw :out, "thrown" } } }
show { states }

show { [Probe.index(%i[a b c], :c), Probe.index(1.., 20), Probe.index([], 1), Probe.index({ a: 1 }, [:a, 1])] }
show { [Probe.proc("held").call(1, 2), [[1, 2]].map(&Probe.proc(nil))] }
show { [Probe.count(3) {}, Probe.count(3).size, Probe.count(3).map { it * 2 }] }

# Two fibers take turns inside the same C function, and a third is left there.
first, second = Probe.count(2), Probe.count(3)
show { [first.next, second.next, second.next, first.next, Probe.count(2).next] }
GC.start
show { [loop { first.next }, loop { second.next }] }
