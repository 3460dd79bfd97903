"""Each Ruby program in cases/ prints what real CRuby printed: 2.6 for raw_memory/, 4.0 for the rest."""

import subprocess
import sys
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"
PROGRAMS = sorted(str(path.relative_to(CASES)) for path in CASES.glob("*/*.rb"))
STRESSED = [name for name in PROGRAMS if name.startswith(("language", "object_model", "core"))]


def check(name, *options):
    command = [sys.executable, "-m", "evilpy", "run", *options, name]
    run = subprocess.run(command, cwd=CASES, capture_output=True, stdin=subprocess.DEVNULL, timeout=300, check=False)
    assert run.returncode == 0, run.stderr.decode()
    assert run.stdout.splitlines(keepends=True) == (CASES / name).with_suffix(".out").read_bytes().splitlines(True)


@pytest.mark.parametrize("name", PROGRAMS)
def test_prints_what_cruby_prints(name):
    check(name)


@pytest.mark.parametrize("name", STRESSED)
def test_prints_the_same_under_gc_stress(name):
    check(name, "--gc-stress")


@pytest.mark.parametrize("name", [name for name in PROGRAMS if name.startswith("object_model")])
def test_prints_the_same_as_machine_code_under_gc_stress(name, monkeypatch):
    monkeypatch.setenv("EVILPY_JIT", "eager")
    check(name, "--gc-stress")
