"""Each program in programs/ prints the same with the probe extension on evilpy as on CRuby."""

import os
import subprocess
from functools import cache
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
NAMES = sorted(path.stem for path in PROGRAMS.glob("*.rb"))
MODES = {
    "optimised": ["run"],
    "interpreted": ["run", "--no-jit"],
    "copying": ["cext", "run", "--copy"],
    "traced": ["cext", "run", "--trace"],
    "stressed": ["run", "--gc-stress"],
}
CASES = [
    *((name, mode) for name in NAMES for mode in ("optimised", "interpreted")),
    *(("containers", "copying"), ("memory", "copying"), ("containers", "traced"), ("memory", "stressed")),
]


@cache
def cruby_output(ruby, folder, name):
    command = [ruby, "-I", folder, PROGRAMS / f"{name}.rb"]
    return subprocess.check_output(command, env=os.environ | {"LC_ALL": "C.UTF-8"}, encoding="utf-8", errors="replace")


@pytest.mark.parametrize(("name", "mode"), CASES)
def test_prints_what_cruby_prints(name, mode, evilpy, built, built_for_cruby, real_ruby):
    run = evilpy(*MODES[mode], "-I", built, PROGRAMS / f"{name}.rb")
    assert run.returncode == 0, run.stderr[-2000:]
    assert run.stdout.splitlines() == cruby_output(real_ruby("4.0"), built_for_cruby, name).splitlines()
