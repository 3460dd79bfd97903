# What the fuzzer damages, and how it uses each object afterwards.

module Walks
  PACE = 4
  def walk = "#{name} walks at #{PACE}"
end

module Loud
  def speak = super.upcase
end

class Animal
  @@born = 0
  attr_accessor :name

  def self.create(name) = new(name)

  def initialize(name)
    @name = name
    @@born += 1
  end

  def speak = "#{@name} hums"
end

class Dog < Animal
  include Walks
  prepend Loud
  LEGS = 4

  def speak = "#{super} on #{LEGS} legs"
  def grow = @a = @b = @c = @d = @e = [name]
  alias talk speak
  define_method(:tricks) { |count = 1| [:sit] * count }
end

Point = Struct.new(:x, :y)
Wide = Struct.new(:a, :b, :c, :d, :e)
Size = Data.define(:width, :height)

def counter
  count = 0
  -> { [1].each { count += 1 } && count }
end

def use_dog(dog) = [dog.speak, dog.talk, dog.walk, dog.tricks(2), dog.grow, dog.dup.name, dog.is_a?(Animal)]
def use_string(text) = [text + "x", text.upcase, text[1, 2], text.dup << text, text.sub(/l+/, "L"), text.to_sym, text.size]
def use_array(list) = [list.map { it }, list + list, list.first(2), list.dup.push(1).shift, list.include?(2), list.hash]
def use_hash(table) = [table[:a], table["key"], table.keys, table.merge(z: 1).size, table.dup.delete(1), table.map { _2 }]
def use_struct(record) = [record.to_h, record == record.dup, record.hash]
def use_number(number) = [number + 1, number * 2, number.to_s, number <=> 3, number.hash]
def use_class(klass) = [klass.name, klass.ancestors, klass.instance_methods(false), klass.constants, use_dog(Dog.create("Rex"))]
def use_callable(callable) = [callable.call, callable.arity]

LONG = "all work and no play makes a dull boy"
GROWN = Dog.new("Big").tap(&:grow)
SPECIAL = Dog.new("Odd").extend(Module.new).tap { |dog| def dog.speak = "#{super}!" }
NUMBERS = Array.new(12) { it * 3 }

SPECIMENS = {
  use_dog: [Dog.new("Rex"), GROWN, SPECIAL],
  use_string: [+"hello", +"héllo", LONG, LONG[4..], "label".dup.tap { it.instance_variable_set(:@tag, [1]) }],
  use_array: [[1, 2], ["a", :b, 2.5, nil, [3]], NUMBERS, NUMBERS[2, 8]],
  use_hash: [{ a: 1, "key" => 2 }, (1..20).to_h { [it, it.to_s] }, { 1 => 2 }.compare_by_identity, Hash.new { |_, key| key }],
  use_struct: [Point.new(1, "y"), Wide.new(1, 2, 3, 4, [5]), Size.new(1, 2)],
  use_number: [2**70, 7**200, 1e300],
  use_class: [Dog, Animal, Walks, Loud, Dog.singleton_class, SPECIAL.singleton_class],
  use_callable: [counter, GROWN.method(:speak), proc { self }],
  use_other: ["made #{'up'}".to_sym, /l(l)o/, "hello".match(/l(l)o/), 1..3, RuntimeError.new("oops"), binding, Set[1, 2]]
}.flat_map { |use, objects| objects.map { [use, it] } }

def use_other(object)
  case object
  when Regexp then ["hello".match?(object), object.source]
  when MatchData then [object[1], object.pre_match, object.begin(0)]
  when Range then [object.first(2), object.cover?(2)]
  when Exception then [object.message, (raise object rescue $!)]
  when Binding then [object.local_variables, object.receiver]
  else [object.to_s, object == object.dup]
  end
end

def exercise(use, object)
  [object.inspect, __send__(use, object).size]
end
