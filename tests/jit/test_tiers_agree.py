"""The interpreter is the reference: machine code must give its answers, whatever is edited on the way."""

import pytest
from programs import outcome, program

from evilpy import VM


@pytest.mark.parametrize(
    ("seed", "turns", "settings"),
    [
        *((seed, 90, {"jit": "eager"}) for seed in (1, 2)),
        (3, 60, {"jit": "eager", "gc_stress": True}),
        *((seed, 2500, {"jit": True}) for seed in (5, 6)),
    ],
)
def test_programs_that_edit_in_hot_loops(seed, turns, settings):
    source = program(seed, turns)
    (expected, _), (found, units) = outcome(source, jit=False), outcome(source, **settings)
    assert found == expected
    assert units > 0


# Each is the body of a loop over `i`, and its values are gathered.
BODIES = [
    "4611686018427387900 + i",
    "(-4611686018427387904 + i % 3) / -1",
    "[i * 1e306, 1e-300 / (i + 1), -0.0 * i, i / 0.0]",
    "begin; 7 % (i % 5); rescue ZeroDivisionError => e; e.message; end",
    "catch(:done) { 9.times { throw :done, [i, it] if it == i % 12 }; :none }",
    "[1, 2, 3].each { break it if it > i % 4 }",
    "Object.new.instance_eval { caller(0, 2).map { it[/'.*/] } }",
    "($ticks ||= Enumerator.produce(0, &:succ)).next",
    "a = [i]; b = a; b << 1 if i % 7 == 0; [a, a.equal?(b)]",
    "n = 0; bump = -> { n += i }; bump.call; binding.local_variable_get(:n)",
    "case {size: i % 3, rest: [i]}; in {size: 0} then :zero; in {size:, rest: [x]} then size + x; end",
    "'a1b22'.match?(/#{i % 3}/) && 'x9' =~ /\\d/ && $~[0]",
    "def other = 'z' =~ /z/; [i].each { |n| [n].map { it.to_s =~ /(.)$/ } }; other; [$1, 'q'.sub(/q/) { $& * 2 }, $&]",
]


@pytest.mark.parametrize("body", BODIES)
def test_corners(body):
    source = f"def corner(i) = ({body})\nArray.new(40) {{ |i| corner(i) }}.inspect"
    assert VM(jit="eager").eval(source).to_python() == VM(jit=False).eval(source).to_python()


SPECULATED = """
class Base
  @@made = 0
  def count = @@made += 1
  def take(a = 0, b = 0, *rest, k: 1, **others) = [a, b, rest, k, others]
  def pass(...) = take(...)
  def method_missing(name, *given) = name == :ghost ? given : super
  private def hidden = 1
end
class Derived < Base; def take(*, **) = [:derived, super]; end
def tidy(log) = begin; yield; ensure; log << :inner; log << 1 / 0 if log.size == 99; end
def find(i, log) = begin; tidy(log) { return i if i % 3 > 0 }; :none; ensure; log << :outer; end
"""
# Each changes its ways when `late` is true: after machine code has been made for what came before.
SPECULATIONS = [
    "Derived.new.pass(*[1, 2, 3, 4].first(late ? i % 5 : i % 2), **(late && i.odd? ? {z: i, k: 2} : {k: i}))",
    "Base.new.take(**(late ? {'text' => 1} : {}))",
    "Base.new.send(late ? %i[hidden ghost absent][i % 3] : %i[count frozen?][i % 2])",
    "late ? Base.new.hidden : Base.new.ghost(i)",
    "Object.class_variable_set(:@@made, 0) if late; Base.new.count",
    "Base.freeze if late; Base.new.count",
    "a, *b, c = late ? [i].first(i % 2) : [1, 2, 3, i].dup; [a, b, c]",
    "[late ? [Float::NAN, 1, -0.0][i % 3] : i * 0.5, 0.0].min",
    "o = Base.new; o.instance_variable_set(late ? :bad : %i[@a @b][i % 2], i); o.instance_variable_get(:@a)",
    "log = late ? [0] * 98 : []; [find(i, log), log.last(2)]",
    "h = {a: 1, b: i}; [h.find { |_, v| v == i }, h.each { break 7 if late || i.odd? }, h[:c] = 3]",
]


@pytest.mark.parametrize("body", SPECULATIONS)
def test_what_the_profile_promised_stops_being_true(body):
    source = f"""{SPECULATED}
        def corner(i, late) = begin; {body}; rescue => e; e.message[0, 30]; end
        (Array.new(700) {{ corner(it, false) }}.last(9) + Array.new(30) {{ corner(it, true) }}).inspect"""
    vm = VM()
    vm.optimizations.keeps_listings = True  # which compiles short programs too
    assert vm.eval(source).to_python() == VM(jit=False).eval(source).to_python()
    assert any("corner" in unit.name or "Array#initialize" in unit.name for unit in vm.optimizations.compilations)
