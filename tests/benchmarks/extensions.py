"""Times calls of a C extension on evilpy beside CRuby, and beside the mode that copies as JRuby did.

    python tests/benchmarks/extensions.py [--ruby PATH]

The extension is examples/shout. Each figure is CPU time, and the best of five rounds after one to warm up.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from evilpy.cext.build import build

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "shout"

# Prints the nanoseconds that `call` takes, in a loop that is made long enough to time.
TIMER = """
require "shout"
{setup}
def repeat(count, subject)
  done = 0
  while done < count
    {call}
    done += 1
  end
end

def seconds(count)
  began = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
  repeat(count, $subject)
  Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) - began
end

count = 1
count *= 4 while [seconds(count), seconds(count)].min < 0.05
seconds(count * 4)
puts Array.new(5) {{ seconds(count) }}.min / count * 1e9
"""


def touched(count, size):
    return f'$kept = Array.new({count}) {{ "x" * {size} }}.each {{ Shout.vowels(it) }}; $subject = "a short text"'


LEAF = "Shout.vowels(subject)"
# What each is, its set-up, the call, and whether the copying mode is worth timing too.
CASES = [
    ("a leaf method", touched(0, 0), LEAF, True),
    ("the same, after C has read 100 strings of 100 B", touched(100, 100), LEAF, True),
    ("the same, after 1,000 strings of 100 B", touched(1000, 100), LEAF, True),
    ("the same, after 10 strings of 1 MB", touched(10, 10**6), LEAF, True),
    ("the same, after 100,000 strings of 100 B", touched(10**5, 100), LEAF, False),
    ("one call that reads 10 MB", '$subject = "some text " * 10**6', LEAF, True),
    ("a method that calls the API once", '$subject = +"a short text"', "Shout.upcase!(subject)", False),
    ("a method that yields 100 times", "$subject = Shout::Echo.new(1, 100)", "subject.each { it }", False),
]


def build_for_cruby(ruby, folder):
    query = 'puts RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir")'
    includes = [f"-I{path}" for path in subprocess.check_output([ruby, "-e", query], text=True).splitlines()]
    folder.mkdir()
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-O3", *includes, EXAMPLE / "shout.c", "-o", folder / "shout.so"], check=True
    )


def nanoseconds(command, folder, program):
    run = subprocess.run([*command, "-I", folder, "-e", program], capture_output=True, text=True, check=True)
    return float(run.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--ruby", default=ROOT / ".rubies" / "4.0" / "bin" / "ruby")
    ruby, evilpy = parser.parse_args().ruby, [sys.executable, "-m", "evilpy"]
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "evilpy"), Path(scratch, "cruby")
        build(EXAMPLE, ours)
        build_for_cruby(ruby, theirs)
        print(f"{'ns for each call':<50}{'CRuby':>12}{'evilpy':>12}{'ratio':>8}{'--no-jit':>12}{'--copy':>12}")
        for name, setup, call, with_copying in CASES:
            program = TIMER.format(setup=setup, call=call)
            peer, optimised = nanoseconds([ruby], theirs, program), nanoseconds([*evilpy, "run"], ours, program)
            interpreted = nanoseconds([*evilpy, "run", "--no-jit"], ours, program)
            copying = f"{nanoseconds([*evilpy, 'cext', 'run', '--copy'], ours, program):,.0f}" if with_copying else ""
            print(
                f"{name:<50}{peer:>12,.0f}{optimised:>12,.0f}{optimised / peer:>8.2f}{interpreted:>12,.0f}{copying:>12}"
            )


if __name__ == "__main__":
    main()
