def attempt
  p yield
rescue => error
  puts "#{error.class}: #{error.message}"
end

p [].method(:size).original_name, 1.method(:kind_of?).name, [].method(:size).unbind == [].method(:length).unbind
attempt { Class.new { def self.name = "Chosen" }.new.missing }

module Registry
  def self.const_added(name) = puts("added #{name}")
  class Base
    def self.inherited(klass) = puts("inherited by #{klass}")
  end
  class Child < Base; end
  HIDDEN = 1
  private_constant :HIDDEN
end
p Registry.const_get(:HIDDEN)

p Numeric.subclasses.map(&:name).sort, 0.0.hash == -0.0.hash

class Loose
  include Comparable
end
p Loose.new == Loose.new, Loose.new <=> 1, Class.new(Numeric).new == 1
p proc { 1 }.curry.call, ->(a, b) { a + b }.curry[1][2], (1.method(:+) << proc { it * 2 }).call(3)

class Ghost
  def respond_to_missing?(name, private_too) = name == :haunt
  private def hidden = 1
end
p %i[haunt hidden other to_s].map { Ghost.new.respond_to?(it) }, Ghost.new.respond_to?("hidden", true)

ghosts = Array.new(3) { Ghost.new }
GC.start
p (ObjectSpace.each_object(Ghost).to_a & ghosts).size, ObjectSpace.each_object(Class).select { it < Registry::Base }

finalized = []
finalizer = proc { finalized << it }
map = ObjectSpace::WeakMap.new
map[ghosts] = :kept
20.times { map[Object.new] = ObjectSpace.define_finalizer(Object.new, finalizer) && :dropped }
GC.start
sleep 0
p map[ghosts], map.keys.size < 10, finalized.size > 10
