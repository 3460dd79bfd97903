"""How time grows with size, beside CRuby 4.0, and the peak memory of a loop that only makes garbage.

    python tests/benchmarks/scaling.py [--scale 0.01] [--no-jit] [NAME...]

Each job runs at a tenth of its size and then at its size, in a process of its own each time. A time is the CPU time of
the job alone, without start-up and preparation. Linear work grows about 10 times.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

RUBIES = Path(os.environ.get("EVILPY_RUBIES", Path(__file__).parents[2] / ".rubies"))


class Job(NamedTuple):
    size: int
    prepare: str
    work: str  # its value must be the same in both implementations


SCATTERED = "Array.new(n) { |i| i * 7919 % 1_000_003 }"
JOBS = {
    "array append": Job(10_000_000, "", "a = []; n.times { |i| a << i }; a.size"),
    "array as a queue": Job(10_000_000, "a = Array.new(n / 10, 0)", "n.times { |i| a << i; a.shift }; a.first"),
    "string append": Job(10_000_000, "", "s = +''; n.times { s << 'é.' }; s.bytesize"),
    "hash inserts": Job(1_000_000, "", "h = {}; n.times { |i| h[i * 31] = i }; h.size"),
    "hash lookups": Job(
        1_000_000,
        'keys = Array.new(n) { |i| "key #{i}" }; h = keys.to_h { |key| [key, key.size] }',
        "keys.sum { |key| h[key] }",
    ),
    # CRuby walks from the start for each index, so it is quadratic here.
    "UTF-8 indexing": Job(100_000, "s = 'añ日' * (n / 3)", "(0...s.size).count { |i| s[i] == 'ñ' }"),
    "sort": Job(1_000_000, f"a = {SCATTERED}", "a.sort[n / 2]"),
    "sort_by on strings": Job(1_000_000, f"a = {SCATTERED}", "a.sort_by(&:to_s)[n / 2]"),
    "collect a linked list": Job(
        1_000_000,
        "Node = Struct.new(:following); head = nil; n.times { head = Node.new(head) }",
        "5.times { GC.start }; length = 0; (length += 1; head = head.following) while head; length",
    ),
    "drop objects": Job(10_000_000, "", "n.times { Object.new }"),
}
PROGRAM = """
n = {size}
{prepare}
began = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
answer = ({work})
puts Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) - began, answer
"""


class Outcome(NamedTuple):
    seconds: float
    answer: str
    peak_bytes: int


def measure(command, job, size):
    source = PROGRAM.format(size=size, prepare=job.prepare, work=job.work)
    process = subprocess.Popen([*command, "-e", source], stdout=subprocess.PIPE, text=True)
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command[0]} failed on:{source}")
    seconds, answer = printed.split()
    return Outcome(float(seconds), answer, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


def columns(small, large):
    growth = large.seconds / max(small.seconds, 1e-6)
    return f"{small.seconds:9.3f}{large.seconds:9.3f}{growth:8.1f}{large.peak_bytes / 1e6:8.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="run only the jobs whose name holds one of these")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--no-jit", action="store_true")
    options = parser.parse_args()
    ruby = RUBIES / "4.0" / "bin" / "ruby"
    if not ruby.exists():
        sys.exit(f"needs CRuby 4.0 in {RUBIES / '4.0'}; .ci/run installs it")
    commands = [[sys.executable, "-m", "evilpy", "run", *["--no-jit"] * options.no_jit], [str(ruby)]]

    print(f"{'':34}{'evilpy':>34}{'CRuby 4.0':>34}")
    print(f"{'job':22}{'10x size':>12}" + f"{'1x s':>9}{'10x s':>9}{'growth':>8}{'peak MB':>8}" * 2)
    for name, job in JOBS.items():
        if options.names and not any(part in name for part in options.names):
            continue
        size = max(int(job.size * options.scale), 100)
        ours, theirs = ([measure(command, job, n) for n in (size // 10, size)] for command in commands)
        if [outcome.answer for outcome in ours] != [outcome.answer for outcome in theirs]:
            sys.exit(f"{name}: the answers differ: {ours} and {theirs}")
        print(f"{name:22}{size:12,}{columns(*ours)}{columns(*theirs)}", flush=True)


if __name__ == "__main__":
    main()
