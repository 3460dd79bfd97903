require_relative "../showing"
require "stringio"

[Time.at(5, 7, :nsec), 3, -1.25, 7/2r, "1", nil].each { |value| show { Probe.timespec(value) } }
show { Probe.microseconds(Time.at(1, 2500, :nsec)) }
[3600, 2**31 - 2, 86_400].each { |offset| show { Probe.time_in(offset) } }
show { Probe.marshal([1, "two", { three: 3.0 }]) }
show { [Probe.expand_path("../b/c", "/a/z"), Probe.expand_path("/x/y", nil)] }
show { begin; Probe.exit(3); rescue SystemExit; $!.status; end }
show { Probe.write(StringIO.new, "written").string }
show { Probe.share([+"a", { [1] => +"b" }].tap { it << it }).then { [it, it[0], *it[1].first].map(&:frozen?) } }
show { Probe.parts(1 + 2i) }
show { [1, 2.5, 1/4r, "3", nil].map { Probe.as_number(it) } }
show { [Probe.around("left|right".match(/\|/)), Probe.around(nil)] }
show { %i[name name= Name].map { Probe.setter(it) } }
show { [Probe.is_basic(Array, :size), Probe.is_basic(Class.new(Array) { def size = 0 }, :size), Probe.is_basic(Array, :none)] }
show { Probe.refuse(:this) rescue [$!, $!.receiver] }
show { Probe.fill_struct(Struct.new(:x, :y), [1]).to_a }
show { [Probe.search("b", "éb"), Probe.search("z", "ab"), Probe.search("", "ab")] }

made = Class.new { attr_reader :got; def initialize(*list, **named, &block) = @got = [list, named, block&.call] }
show { [Probe.make(made, 1, a: 2).got, Probe.make(made, { a: 2 }) { :block }.got] }
show { [Probe.relay(1, a: 2) { |one, a: 0| [one, a] }, Probe.relay(1, a: 2).each { |one, a: 0| [one, a] }] }

show { [Probe.thread_local(1), Probe.thread_local(2), Thread.current[:probe]] }
mutex = Probe.mutex
show { [Probe.synchronize(mutex, &:locked?), (Probe.synchronize(mutex) { raise "out" } rescue mutex.locked?)] }
show { Probe.fiber(1) }

show { [["fff", 16], ["789", 8], ["1", 10], ["z" * 20, 36]].map { Probe.digits(*it) } }
show { Probe.tally_words(*%w[a B A b c b]) }
pair = Probe.pair("first #{1}", ["second"])
GC.start
show { ["new text that takes the place of what was freed".chars.size, Probe.unpair(pair)] }
