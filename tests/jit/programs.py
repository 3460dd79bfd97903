"""Seeded Ruby programs that change classes and objects in the middle of hot loops. Every tier must print the same.

python tests/jit/programs.py FIRST LAST    compares the tiers on those seeds
"""

import random
import sys

from evilpy import VM

PRELUDE = """
module Loud; def speak(n) = super(n) * 2; end
module Tail; def wag = 7; end
LIMIT = 5
class Animal
  attr_accessor :size, :mood
  def initialize(size) = (@size = size; @mood = 1)
  def speak(n) = n + @size
  def legs = 4
  def grow(by = 1, cap: 50) = @size = (@size + by) % cap
  def each_leg = legs.times { |leg| yield leg }
  def wag = 0
end
class Robot
  attr_accessor :size, :mood
  def initialize(size) = (@size = size; @mood = 2; @volts = 1.5; @serial = 9; @spare = nil)
  def speak(n) = n - 1
  def legs = 2
  def grow(by = 2, cap: 40) = @size = (@size + by) % cap
  def each_leg = (yield 10; yield 20)
  def wag = -1
end
class Dog < Animal; def speak(n) = super + legs; end
class Cat < Animal; def speak(n) = n * 3; def legs = 3; end
class Bird < Animal; def legs = 2; end
def twice(x) = x + x
def depth(n) = n <= 0 ? 0 : depth(n - 1) + 1
def first_over(list, floor) = (list.each { |item| return item if item > floor }; -1)
def guarded(n) = begin; yield n; ensure; $cleanups += 1; end
def pick(*items, by: 1, **) = items.size * by
def relay(...) = pick(...)
class Animal
  @@calls = 0
  def tick = @@calls += 1
  def method_missing(name, *) = name == :ghost ? 6 : super
end
def keep(&block) = $kept = block
$cleanups = 0
$log = []
"""

EDITS = [
    "class {klass}; def speak(n) = n + {k}; end",
    "class {klass}; def legs = {k} % 5; end",
    "class {klass}; def speak(n) = n + 0.5; end",
    "{klass}.define_method(:legs) {{ {k} % 4 }}",
    "{klass}.prepend(Loud)",
    "{klass}.include(Tail)",
    "{klass}.send(:remove_method, :speak)",
    "{klass}.send(:private, :legs)",
    "{klass}.send(:alias_method, :wag, :legs)",
    "def ({pet}).speak(n) = {k}",
    "{pet}.extend(Tail)",
    "{pet}.class = {klass}",
    "{pet}.internal.klass = {klass}",
    "{klass}.superclass = {parent}",
    "{klass}.swap_method_tables({other})",
    "{klass}.internal.m_tbl[:legs] = {other}.instance_method(:legs).owner.internal.m_tbl[:legs]",
    "{pet}.swap(pets[{k} % 4])",
    "{pet}.freeze",
    "{pet}.unfreeze",
    "{pet}.internal.flags |= RubyInternal::FL_FREEZE",
    "{pet}.instance_variable_set(:@extra{k}, {k})",
    "{pet}.size = {k}.5",
    "list.freeze",
    "list.unfreeze",
    "text.freeze",
    "list[{k} % 4] = 2.5",
    "Object.send(:remove_const, :LIMIT); Object.const_set(:LIMIT, {k})",
    "def twice(x) = x * 3",
    "class {klass}; def ghost = {k}; end",
    "Animal.class_variable_set(:@@calls, {k})",
    "class Integer; def *(other) = {k}; end",
    "class Integer; alias less -; def -(other) = less(other).less(1); end if !1.respond_to?(:less)",
    "class Float; def +(other) = 1.25; end",
    "class Array; def length = 2; end",
    "class Array; def each = (yield 1; self); end",
    "a = 4611686018427387900",
    "b = nil",
    "x = 1e-300",
    "GC.start",
]

STATEMENTS = [
    "a = ({int}) % 1000003",
    "b = {int}",
    "x = {float}",
    "x = x * 0.5 + {int}",
    "a += {pet}.speak({int})",
    "{pet}.grow",
    "{pet}.grow({int}, cap: 17)",
    "{pet}.mood = {int}",
    "list[i % 4] = {int}",
    "list << i; list.shift",
    "table[i % 7] = {int}",
    "table[:key] = (table[:key] || 0) + 1",
    "text << 'x' if text.size < 40",
    'text = "#{{{int}}}:#{{i}}" if i % 9 == 0',
    "a, b = b, a",
    "a, b = [{int}, {int}]",
    "{pet}.each_leg {{ |leg| {statement} }}",
    "{pet}.each_leg {{ |leg| break if leg > 1; a += leg }}",
    "list.each_with_index {{ |item, at| next if at == 1; {statement} }}",
    "(0..i % 3).each {{ |j| {statement} }}",
    "j = 0; while j < 2; j += 1; {statement}; end",
    "if {test} then {statement} else {statement} end",
    "case i % 4 when 0 then {statement} when 1, 2 then {statement} end",
    "guarded(i) {{ |n| {statement} }}",
    "keep {{ a += 1 }} if i % 50 == 0; $kept&.call",
    "begin; raise 'odd' if i % 97 == 0; {statement}; rescue RuntimeError; b = 3; end",
    "pets[i % 4] = {klass}.new({int}) if i % 11 == 0",
]

INTEGERS = [
    "i", "a", "b", "{k}", "LIMIT", "{pet}.legs", "{pet}.size", "{pet}.wag", "list[i % 4]", "list.length", "text.size",
    "({int} + {int})", "({int} - {int})", "({int} * {k})", "({int} / ({k} - i % 13))", "({int} % -7)", "(i ^ {k})",
    "(i << 3)", "twice({int})", "depth(i % 6)", "first_over(list, {k})", "list.sum", "[i, {k}].max", "(-{int}).abs",
    "(1..4).inject(0) {{ |sum, n| sum + n * i }}", "list.map {{ |item| item + 1 }}.last", "pets.map(&:legs).first",
    "relay(*list.first(i % 3), by: {k})", "{pet}.send(i.even? ? :legs : :wag)", "{pet}.ghost", "{pet}.tick",
    "(table.find {{ |_, n| n > {k} }} ? 1 : 0)", "[1].each {{ guarded(i) {{ |n| next n }}; break {k} }}",
    "{pet}.instance_variable_get(:@size)", "(_, *more = list; more.size)",
    "table.fetch(i % 9, 0)", "({test} ? {int} : {int})", "->(n) {{ n + a }}.call(1)",
]  # fmt: skip
FLOATS = [
    "x",
    "{k}.25",
    "({float} + {int})",
    "({float} * 0.75)",
    "({int} / 4.0)",
    "Math.sqrt(i)",
    "(x - x)",
    "-{float}",
]
TESTS = ["i.even?", "{int} < {int}", "{int} == {int}", "x > {int}", "{pet}.is_a?({klass})", "!b", "{pet}.frozen?"]
CHOICES = {
    "klass": ["Dog", "Cat", "Bird", "Animal"],
    "other": ["Dog", "Cat", "Robot"],
    "parent": ["Animal", "Robot"],
    "pet": ["pet", "pets[i % 4]", "pets[0]"],
    "int": INTEGERS,
    "float": FLOATS,
    "test": TESTS,
    "statement": STATEMENTS,
}
LOOPS = ["i = -1; while (i += 1) < {turns}\n{body}\nend", "{turns}.times do |i|\n{body}\nend"]
SIMPLE = 4  # the first few of each list do not nest


class Blanks(dict):
    def __init__(self, chance, depth):
        self.chance, self.depth = chance, depth

    def __missing__(self, name):
        if name == "k":
            return self.chance.randrange(1, 20)
        return fill(self.chance, self.chance.choice(CHOICES[name][: SIMPLE if self.depth > 2 else None]), self.depth)


def fill(chance, template, depth=0):
    return template.format_map(Blanks(chance, depth + 1))


def program(seed, turns):
    chance = random.Random(seed)
    lines = [fill(chance, chance.choice(STATEMENTS)) for _ in range(chance.randrange(3, 7))]
    edits = {chance.randrange(turns // 3, turns): fill(chance, chance.choice(EDITS)) for _ in range(4)}
    # The edit is made in a callee, from the middle of the turn, and by the same call each time.
    lines.insert(chance.randrange(len(lines)), "change = $edits[i]; change&.call(binding) if change")
    if chance.random() < 0.6:
        lines = [
            line.replace("change&.call(binding)", "a, b, x = change.call(pet, pets, list, text, a, b, x, i)")
            for line in lines
        ]
        table = ", ".join(
            f"{at} => ->(pet, pets, list, text, a, b, x, i) {{ eval({edit!r}); [a, b, x] }}"
            for at, edit in edits.items()
        )
    else:
        table = ", ".join(f"{at} => ->(scope) {{ scope.eval({edit!r}) }}" for at, edit in edits.items())
    body = "begin\n{}\nrescue StandardError => error\n$log << error.message[0, 24].sub(/0x.*/, ''); b = 1\nend"
    body = body.format("\n".join(lines)) + "\n$log << [a, b, x] if i % 64 == 0"
    loop = chance.choice(LOOPS).format(turns=turns, body=body)
    return f"""{PRELUDE}
$edits = {{ {table} }}
def work(pet, pets, list, text, table)
a, b, x = 1, 2, 0.5
{loop}
[a, b, x, list, text, table, pets.map {{ it.size rescue nil }}, $cleanups, $log]
end
pets = [Dog.new(1), Cat.new(2), Bird.new(3), Robot.new(4)]
work(pets[1], pets, [1, 2, 3, 4], +"", {{}}).inspect
"""


def outcome(source, **settings):
    vm = VM(**settings)
    return vm.eval(source).to_python(), vm.optimizations.counts["units compiled"]


if __name__ == "__main__":
    differing = 0
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        for turns, settings in ((90, {"jit": "eager"}), (2500, {"jit": True})):
            source = program(seed, turns)
            (expected, _), (found, units) = outcome(source, jit=False), outcome(source, **settings)
            differing += found != expected
            print(seed, settings, units, "units", "same" if found == expected else "DIFFERENT", flush=True)
    sys.exit(differing > 0)
