"""Seeded mutations of real Ruby. Each must compile to sound bytecode or be refused, within a cap of time and memory.

python tests/compiler/fuzzer.py FOLDER SEED COUNT
"""

import random
import re
import resource
import signal
import sys
import time

from prism_comparison import awkward_sources, ruby_files
from stack_check import check_depths

from evilpy.compiler.disassembly import disassemble
from evilpy.compiler.errors import RubySyntaxError
from evilpy.compiler.source import compile_source, data_section

SECONDS = 10  # of CPU, for one input
BYTES = 1 << 30
ODDITIES = [b"\0", b"\r", b"\xff", b"\xc3", b"\xef\xbb\xbf", b"\\\n", b"\n__END__\n", b"\n=begin\n", b"<<A", b"#{"]


def mutants(folder, seed, count):
    rng = random.Random(seed)
    files = [path.read_bytes() for path in ruby_files(folder)]
    awkward = awkward_sources()
    tokens = sorted({token for source in awkward for token in re.findall(rb"\w+|\W{1,2}", source)}) + ODDITIES
    for _ in range(count):
        lines = rng.choice(files).splitlines(keepends=True)
        start = rng.randrange(len(lines) + 1)
        source = b"".join(lines[start : start + rng.choice([1, 3, 10, 40])])
        source = source if rng.random() < 0.5 else b"".join(rng.sample(awkward, rng.randint(1, 3)))
        for _ in range(rng.randint(1, 3)):
            place = rng.randint(0, len(source))
            repeated = source[place : place + rng.randint(1, 12)] * rng.choice([2, 2, 2, 30, 600])
            added = rng.choice([b"", b"", rng.choice(tokens), rng.choice(tokens), rng.randbytes(1), repeated])
            source = source[:place] + added + source[place + rng.randint(0, 2) :]
        yield source


def survives(source):
    """Whether it compiled. Any error but a refusal that can be shown comes out."""
    try:
        iseq = compile_source(source, "mutant.rb")
    except RubySyntaxError as error:
        assert f"mutant.rb:{error.line}: " in str(error)
        assert 1 <= error.line <= source.count(b"\n") + 1
        return False
    check_depths(iseq)
    disassemble(iseq)
    if b"__END__" in source:
        data_section(source)
    return True


def main(folder, seed, count):
    resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
    compiled, failures, slowest = 0, 0, (0, b"")
    for source in mutants(folder, int(seed), int(count)):
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)  # kills the process, even inside tree-sitter
        began = time.process_time()
        try:
            compiled += survives(source)
        except Exception as error:
            failures += 1
            print(f"{error!r:.100}: {source!r:.300}")
        slowest = max(slowest, (time.process_time() - began, source))
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    print(f"{count} mutants: {compiled} compiled, {failures} failed; slowest {slowest[0]:.2f} s: {slowest[1]!r:.200}")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
