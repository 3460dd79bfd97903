"""Times Ruby programs on evilpy beside CRuby 4.0. Each figure is CPU time, and each program's answers must agree.

python tests/benchmarks/speed.py whole [FILE...]       whole processes, warm-up and compilation included
python tests/benchmarks/speed.py interpreter           the bytecode interpreter alone
python tests/benchmarks/speed.py steady DIR [NAME...]  steady state; DIR is a checkout of Are We Fast Yet
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).parent
EVILPY = [sys.executable, "-m", "evilpy", "run"]
CLOCK = "def now = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)"

SIZES = {
    "Bounce": 1500, "CD": 250, "DeltaBlue": 12000, "Json": 100, "List": 1500, "Mandelbrot": 500, "NBody": 250000,
    "Permute": 1000, "Queens": 1000, "Richards": 100, "Sieve": 3000, "Storage": 1000, "Towers": 600,
}  # fmt: skip
# The median of five rounds, after five to warm up.
STEADY = f"""{CLOCK}
name, size = ARGV
require "benchmark.rb"
require name.downcase
subject = Object.const_get(name).new
rounds = Array.new(10) {{ began = now; subject.inner_benchmark_loop(size.to_i) or abort "wrong answer"; now - began }}
puts rounds.last(5).sort[2]
"""
LOOPS = {
    "calls": "def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2); fib(25)",
    "blocks": "sum = 0; 200_000.times { |i| sum += i & 7 }",
    "allocation": "class Pair; def initialize(a, b) = (@a = a; @b = b); end; 100_000.times { Pair.new([it], 'x') }",
}


def run(command, **environment):
    """Gives the output, the CPU seconds and the peak resident megabytes."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def row(name, *cells):
    print(f"{name:<22}", *(f"{cell:>12}" if isinstance(cell, str) else f"{cell:>12.2f}" for cell in cells), flush=True)


def whole(ruby, names):
    row("seconds", "CRuby", "evilpy", "ratio", "MB", "first run")
    ratios, first_ratios = [], []
    for path in map(Path, names or sorted((HERE / "programs").glob("*.rb"))):
        with tempfile.TemporaryDirectory() as cache:
            first, *later = (run([*EVILPY, path], EVILPY_CACHE=cache) for _ in range(3))
        theirs, ours = min(run([ruby, path]) for _ in range(2)), min(later)
        if {first[0], ours[0]} != {theirs[0]}:
            sys.exit(f"{path} gives another answer than on CRuby")
        ratios.append(ours[1] / theirs[1])
        first_ratios.append(first[1] / theirs[1])
        row(path.stem, theirs[1], ours[1], ratios[-1], f"{ours[2]:.0f}", first_ratios[-1])
    row("geometric mean", "", "", geometric_mean(ratios), "", geometric_mean(first_ratios))


def interpreter(ruby, _):
    row("milliseconds", "CRuby", "--no-jit", "ratio")
    for name, code in LOOPS.items():
        timed = f"{CLOCK}; began = now; {code}; puts now - began"
        theirs, ours = (1000 * float(run([*each, "-e", timed])[0]) for each in ([ruby], [*EVILPY, "--no-jit"]))
        row(name, theirs, ours, f"{ours / theirs:.0f}")


def steady(ruby, arguments):
    folder, *names = arguments
    row("milliseconds", "CRuby", "YJIT", "evilpy", "x CRuby", "x YJIT")
    gains = []
    for name in names or SIZES:
        program = ["-I", Path(folder, "benchmarks", "Ruby"), "-e", STEADY, name, str(SIZES[name])]
        plain, yjit, ours = (1000 * float(run([*each, *program])[0]) for each in ([ruby], [ruby, "--yjit"], EVILPY))
        gains.append((plain / ours, yjit / ours))
        row(name, plain, yjit, ours, *gains[-1])
    row("geometric mean", "", "", "", *map(geometric_mean, zip(*gains, strict=True)))


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (whole, interpreter, steady)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("arguments", nargs="*")
    parser.add_argument("--ruby", default=HERE.parents[1] / ".rubies" / "4.0" / "bin" / "ruby")
    options = parser.parse_args()
    measures[options.measure](options.ruby, options.arguments)
