"""Cores give the answers that the live process gave, and damaged ones get clear errors."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from evilpy.inspection import InspectionError, open_source

pytestmark = pytest.mark.skipif(not shutil.which("gcore") and not os.environ.get("CI"), reason="needs gdb's gcore")


@pytest.fixture
def make_core(tmp_path):
    """From 3.3 a core has hundreds of megabytes, so it is not left behind."""

    def make(ruby):
        subprocess.run(["gcore", "-o", tmp_path / "core", str(ruby.pid)], check=True, capture_output=True)
        return tmp_path / f"core.{ruby.pid}"

    yield make
    shutil.rmtree(tmp_path)


def test_a_core_answers_as_the_live_process_does(any_ruby, planted, make_core):
    live = any_ruby.run(planted[0]).open()
    core = open_source(make_core(any_ruby))
    assert replace(core.census(), source=live.name) == live.census()
    assert core.dump("$cache", depth=3, limit=2) == live.dump("$cache", depth=3, limit=2)
    assert core.chain("Row") == live.chain("Row")
    assert core.check() == []
    assert core.snapshot().why_class("Closed") == live.why_class("Closed")


@pytest.mark.parametrize("version", ["debian", "4.0"])
def test_a_core_that_the_kernel_wrote(start_ruby, planted, tmp_path, version):
    if not Path("/proc/sys/kernel/core_pattern").read_text().startswith("core"):
        pytest.skip("the kernel sends cores elsewhere")
    ruby = start_ruby(version, cwd=tmp_path).run(planted[0])
    if ruby.ask("Process.getrlimit(:CORE)[1]") == 0:
        pytest.skip("cores are not allowed")
    live = ruby.run('Process.setrlimit(:CORE, Process.getrlimit(:CORE)[1]); trap("QUIT", "SYSTEM_DEFAULT")').open()
    expected = live.census().classes, live.why_class("Closed"), live.chain("Row")
    ruby.process.send_signal(signal.SIGQUIT)
    ruby.process.wait()
    (path,) = tmp_path.glob("core*")
    core = open_source(path)
    path.unlink()
    assert (core.census().classes, core.why_class("Closed"), core.chain("Row")) == expected
    assert core.check() == []


def test_a_missing_or_different_libruby_says_how_to_supply_it(start_ruby, real_ruby, make_core):
    ruby = start_ruby("2.7")
    library = ruby.open().source.library_path
    core = make_core(ruby)
    moved = library[:-1] + "X"
    core.write_bytes(core.read_bytes().replace(library.encode() + b"\0", moved.encode() + b"\0"))
    with pytest.raises(InspectionError, match=r"cannot be read.*--libruby"):
        open_source(core)
    with pytest.raises(InspectionError, match=r"not the build.*--libruby"):
        open_source(core, libruby=start_ruby("2.6").open().source.library_path)
    assert open_source(core, libruby=library).census().classes["Class"].count > 100
    with pytest.raises(InspectionError, match="not the core of"):
        open_source(real_ruby("2.7"))


def test_truncated_and_mutated_cores(start_ruby, planted, make_core):
    core = make_core(start_ruby("2.6", "--disable-gems").run(planted[0]))
    whole, chance = core.read_bytes(), random.Random(7)
    memory = open_source(core).source.memory
    heap_offsets = [
        offset + address - start
        for address in open_source(core).objects()["address"].tolist()[::7]
        for start, size, offset in memory.spans()
        if start <= address < start + size
    ]
    damaged = core.with_name("damaged")
    for length in (10, 100, 5000, len(whole) // 2, len(whole) - 4000):
        damaged.write_bytes(whole[:length])
        with pytest.raises(InspectionError, match="cut short"):
            open_source(damaged)
    found = 0
    for trial in range(12):
        data = bytearray(whole)
        for _ in range(3 if trial % 2 else 60):
            at = chance.randrange(4, 1500) if trial % 2 else chance.choice(heap_offsets) + chance.randrange(40)
            data[at] = chance.randrange(256)
        damaged.write_bytes(data)
        with contextlib.suppress(InspectionError):
            heap = open_source(damaged)
            heap.census()
            problems = heap.check()
            found += bool(problems)
            for problem in problems[:10]:
                heap.dump(problem.address)
            heap.why_class("Leak")
    assert found >= 3
