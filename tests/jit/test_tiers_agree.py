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
]


@pytest.mark.parametrize("body", BODIES)
def test_corners(body):
    source = f"def corner(i) = ({body})\nArray.new(40) {{ |i| corner(i) }}.inspect"
    assert VM(jit="eager").eval(source).to_python() == VM(jit=False).eval(source).to_python()
