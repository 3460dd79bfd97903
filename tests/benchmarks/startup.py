"""Times evilpy's start beside CRuby's, from the start of the process to its first answer.

    python tests/benchmarks/startup.py [--ruby PATH] [--runs 11]

The commands take turns, so that a busy machine slows them alike. Each figure is a median. Memory is the peak resident
size. A first run is one with an empty disk cache; Python's own bytecode is there, as it is after an installation.
"""

import argparse
import os
import pty
import select
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

EVILPY = [sys.executable, "-m", "evilpy"]
API = "from evilpy import VM; print(VM().eval('6 * 7').inspect())"
PATIENCE = 60


class Case(NamedTuple):
    name: str
    command: list
    answer: bytes = b"42"
    typed: bytes = b""
    prompt: bytes = b""  # if there is one, the command runs in a terminal
    peer: str = ""
    is_first_run: bool = False


def cases(ruby):
    irb = [ruby, Path(ruby).with_name("irb"), "-f"]
    shell, run = [*EVILPY, "shell"], [*EVILPY, "run", "-e", "p 6 * 7"]
    return [
        Case("python -c", [sys.executable, "-c", "print(6 * 7)"]),
        Case("ruby -e", [ruby, "-e", "p 6 * 7"]),
        Case("evilpy run -e", run, peer="ruby -e"),
        Case("  first run", run, peer="ruby -e", is_first_run=True),
        Case("irb, pipe", irb, typed=b"6 * 7\n"),
        Case("evilpy shell, pipe", shell, typed=b"6 * 7\n", peer="irb, pipe"),
        Case("  first run", shell, typed=b"6 * 7\n", peer="irb, pipe", is_first_run=True),
        Case("  to a dump", shell, b"FL_FREEZE", b'dump "hi".freeze\n', peer="irb, pipe"),
        Case("irb, terminal", irb, typed=b"6 * 7\r", prompt=b"irb(main)"),
        Case("evilpy shell, terminal", shell, typed=b"6 * 7\r", prompt=b"evilpy", peer="irb, terminal"),
        Case("  to its prompt", shell, b"", prompt=b"evilpy"),
        Case("VM().eval", [sys.executable, "-c", API], peer="irb, pipe"),
        Case("evilpy dump -e", [*EVILPY, "dump", "-e", '"hi".freeze'], b"FL_FREEZE", peer="irb, pipe"),
    ]


def read_until(reading, writing, wanted):
    """Answers, as a terminal would, each question about where the cursor is."""
    seen = b""
    while wanted not in seen:
        if not (select.select([reading], [], [], PATIENCE)[0] and (chunk := os.read(reading, 1 << 16))):
            raise SystemExit(f"no {wanted!r} in {seen!r}")
        seen += chunk
        os.write(writing, b"\x1b[1;1R" * chunk.count(b"\x1b[6n"))


def peak_of(pid):
    """Linux counts the parent's size in a child's ru_maxrss, so a process that still runs is asked directly."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) for line in lines if line.startswith("VmHWM")), 0)


def sample(case, environment):
    """Seconds to the answer, CPU seconds to the exit, and peak megabytes."""
    if case.prompt:
        reading, output = pty.openpty()
        writing, source = os.dup(reading), os.dup(output)
    else:
        (reading, output), (source, writing) = os.pipe(), os.pipe()
    began = time.perf_counter()
    process = subprocess.Popen(case.command, stdin=source, stdout=output, env=environment, start_new_session=True)
    read_until(reading, writing, case.prompt)
    os.write(writing, case.typed)
    read_until(reading, writing, case.answer)
    seconds, peak = time.perf_counter() - began, peak_of(process.pid)
    if case.prompt or case.typed:
        process.kill()
    *_, usage = os.wait4(process.pid, 0)
    process.returncode = 0
    for descriptor in (reading, writing, source, output):
        os.close(descriptor)
    return seconds, usage.ru_utime + usage.ru_stime, (peak or usage.ru_maxrss) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--ruby", default=Path(__file__).parents[2] / ".rubies/4.0/bin/ruby")
    parser.add_argument("--runs", type=int, default=11)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    table = [(case, []) for case in cases(options.ruby)]
    with tempfile.TemporaryDirectory() as home:
        for run in range(options.runs + 1):
            for number, (case, samples) in enumerate(table):
                cache = f"{home}/{run}-{number}" if case.is_first_run else f"{home}/cache"
                settings = {"HOME": home, "XDG_CONFIG_HOME": home, "EVILPY_CACHE": cache, "TERM": "xterm"}
                samples.append(sample(case, os.environ | settings))
    print(f"{'':24}{'answer':>10}{'CPU':>10}{'memory':>9}   times the peer's: answer, CPU")
    medians = {}
    for case, samples in table:
        seconds, cpu, peak = medians[case.name] = [statistics.median(part) for part in zip(*samples[1:], strict=True)]
        peer = medians.get(case.peer)
        ratios = f"   {seconds / peer[0]:.2f}x  {cpu / peer[1]:.2f}x  {case.peer}" if peer else ""
        print(f"{case.name:24}{seconds * 1e3:7.0f} ms{cpu * 1e3:7.0f} ms{peak:6.0f} MB{ratios}")


if __name__ == "__main__":
    main()
