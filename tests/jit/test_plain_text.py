"""Machine code has ways of its own with plain formats and character sets. They must give the general code's answers."""

import os
import random

import pytest

from evilpy import VM

CASES = int(os.environ.get("EVILPY_FUZZ_CASES", "400"))
VALUES = [0, 7, -42, 255, 2**61, -(2**62), 2**70, "", "ab", "-x", "é", None, [1], float("inf"), -0.0, 0.5, 2.675, 1e9]


def directive(chance):
    parts = ["", "", "-", "0", "-0", "+"], ["", "", "1", "7", "12"], ["", "", "", ".0", ".2", ".9", "."], "ddssffxb%"
    return chance.choice(["", "a ", "%%"]) + "%" + "".join(map(chance.choice, parts))


def value(chance):
    return chance.choice([*VALUES, *[round(chance.uniform(-99, 99), chance.randrange(9)) for _ in range(8)]])


def formats(chance):
    template = "".join(directive(chance) for _ in range(chance.choice([1, 1, 1, 2]))) + chance.choice(
        ["", "", ".", "%"]
    )
    return [template, value(chance), value(chance)]


def sets(chance):
    return [
        "".join(chance.choices("aabcdez--^^\\é"[: chance.choice([10, 10, 13])], k=chance.randrange(6))) for _ in "abc"
    ]


@pytest.mark.parametrize(
    ("make", "call"),
    [
        *((formats, call) for call in ("format(a, b)", "format(a, b, c)", "a % b", "a % [b, c]")),
        *((sets, call) for call in ("a.tr(b, c)", "a.delete(b)", "a.count(b)")),
    ],
)
def test_the_tiers_agree(make, call):
    chance = random.Random(call)
    rows = [make(chance) for _ in range(CASES)]
    source = f"->(rows) {{ rows.map {{ |a, b, c| (r = {call}; [r, r.to_s.encoding.name]) rescue $!.message }} }}"
    ours, reference = (VM(jit=jit).eval(source).call("call", rows).to_python() for jit in ("eager", False))
    assert list(zip(rows, ours, strict=True)) == list(zip(rows, reference, strict=True))
