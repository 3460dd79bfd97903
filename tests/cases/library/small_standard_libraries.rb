%w[forwardable singleton ostruct delegate weakref English benchmark].each { require it }

def attempt
  p yield
rescue => error
  p error.class, error.message
end

class Stack
  extend Forwardable
  include Enumerable
  def_delegators :@items, :each, :size, :<<, :[], :[]=, :empty?
  def_delegator :@items, :last, :top
  def_delegator :items, :first, :bottom
  delegate %i[name] => "self.class"
  def initialize = @items = []
  private def items = @items
end
stack = Stack.new
stack << 1 << 2
stack[2] = 7
p stack.size, stack.top, stack.bottom(2), stack.map { it * 2 }, stack[0], stack.empty?, stack.name

module Printer
  extend SingleForwardable
  def_delegator "STDOUT", :puts, :say
end
Printer.say "hello"

class Config
  include Singleton
  attr_accessor :level
end
Config.instance.level = 3
p Config.instance.level, Config.instance.equal?(Config.instance), Class.new(Config).instance.level
attempt { Config.new }
attempt { Config.instance.clone }

person = OpenStruct.new(name: "Ada", address: OpenStruct.new(city: "London"))
person.age = 36
person[:class] = "first"
p person, person.missing, person.respond_to?(:age), person.respond_to?(:missing), person.dig(:address, :city), person.class
twin = person.dup
twin.age += 1
p twin == person, twin.delete_field(:age), twin.to_h.keys, twin.age, person.each_pair.to_a.size, OpenStruct.new
attempt { person.freeze.age = 1 }

class Loud < SimpleDelegator
  def shout = format("%s!", upcase)
  def size = super * 10
  def kind = String
end
loud = Loud.new("hi")
p loud.shout, loud.size, loud, loud.class, loud == "hi", loud.respond_to?(:upcase), loud.is_a?(String), loud.kind, "#{loud}"
loud.__setobj__("other")
p loud.chars.first(2), loud.dup.__getobj__.equal?(loud.__getobj__), loud.method(:upcase).call
attempt { loud.nothing }

class Deck < DelegateClass(Array)
  def initialize = super([3, 1, 2])
  def best = max
end
p Deck.new.best, Deck.new.sort, Deck.new.map { it + 1 }, Deck.instance_method(:push).owner == Deck.superclass

kept = +"kept"
reference = WeakRef.new(kept)
dropped = Array.new(20) { WeakRef.new(Object.new) }
GC.start
p reference.weakref_alive?, reference.upcase, dropped.count { !it.weakref_alive? } > 10
attempt { dropped.find { !it.weakref_alive? }.to_s }

"say hello there" =~ /h(ell)o/
p $MATCH, $PREMATCH, $POSTMATCH, $LAST_MATCH_INFO[1], $PID == Process.pid
begin
  raise "oops"
rescue
  p $ERROR_INFO
end

times = Benchmark::Tms.new(1.0, 0.5, 0.0, 0.0, 2.0, "sum")
puts times, (times * 2 + times).format("%n %.1u %.1t %.2r")
p Benchmark.realtime { 1 }.class, Benchmark.measure { 1 }.real >= 0
require "stringio"
$stdout = StringIO.new
Benchmark.bm(7) { |x| x.report("one") { 1 }; x.report("longer one") { 2 } }
Benchmark.bmbm { |x| x.report("one") { 1 }; x.report("second") { 2 } }
STDOUT.puts $stdout.string.tr("0-9", "0")
$stdout = STDOUT

require "observer"
class Ticker
  include Observable
  def tick(price, news: true) = changed(news).then { notify_observers(price) }
end
ticker, prices = Ticker.new, []
ticker.add_observer(->(price) { prices << price }, :call)
ticker.tick(1)
ticker.tick(2, news: false)
p prices, ticker.count_observers, ticker.changed?
attempt { ticker.add_observer(5) }

require "prime"
p Prime.first(8), Prime.each(30).to_a, Prime.lazy.select { it % 10 == 1 }.first(3), Prime.take_while { it < 2000 }.size
p (-3..60).select(&:prime?), (2**61 - 1).prime?, 3_215_031_751.prime?, 1849.prime?, Prime.prime?(7919)
p 360.prime_division, -45.prime_division, 1.prime_division, Integer.from_prime_division([[2, 2], [5, 1]])

require "securerandom"
p SecureRandom.hex(4).match?(/\A\h{8}\z/), SecureRandom.uuid.match?(/\A\h{8}-\h{4}-4\h{3}-[89ab]\h{3}-\h{12}\z/)
p SecureRandom.alphanumeric(5).size, SecureRandom.random_number(3..3), SecureRandom.random_number(1), SecureRandom.rand < 1
