require "objspace"

Point = Struct.new(:x, :y)
class Box
  def initialize(content) = @content = content
end
p ObjectSpace.reachable_objects_from(["a", 1, "b", nil, 2**70, "c"])
p ObjectSpace.reachable_objects_from(Point.new("x", 1)), ObjectSpace.reachable_objects_from(Box.new("inside"))
p ObjectSpace.reachable_objects_from({1 => "one"}), ObjectSpace.reachable_objects_from(1)

module Loud; end
class Dog; include Loud; end
link = ObjectSpace.internal_super_of(Dog)
p link.class, link.type, ObjectSpace.internal_class_of(link), ObjectSpace.internal_super_of(link)
p ObjectSpace.internal_super_of(BasicObject), ObjectSpace.internal_class_of(Dog), ObjectSpace.internal_class_of(1)

map = ObjectSpace::WeakKeyMap.new
key = +"key"
map[key] = :first
map[key] = :second
p map["key"], map.getkey("key").equal?(key), map.key?("other"), map.inspect[/size=\d+/]
p map.delete("key"), map.delete("key") { "no #{it}" }
begin map[1] = 2; rescue ArgumentError => error; puts error.message; end
def fill(map) = 40.times { map[[it]] = it }
fill(map)
GC.start
p (0...40).count { map.key?([it]) } < 20

p GC::Profiler.enabled?, GC::Profiler.raw_data, GC::Profiler.result
GC::Profiler.enable
before = GC.total_time
GC.start
p GC::Profiler.raw_data.last[:HEAP_USE_SIZE] > 0, GC::Profiler.total_time.class, GC.total_time >= before
puts GC::Profiler.result.lines[1]
GC::Profiler.disable
GC::Profiler.clear
p GC.latest_gc_info.key?(:gc_by), GC.stat(:time).class
