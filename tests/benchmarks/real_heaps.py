"""Times evilpy on a large real Ruby process against ObjectSpace.dump_all and a parse of its output in Ruby.

    python tests/benchmarks/real_heaps.py [--ruby PATH] [--objects 300000 3000000]

Each evilpy figure is a whole command, from Python's start to its exit, and the median of --runs.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from evilpy.inspection import Inspector, open_source
from evilpy.inspection.sources.process_memory import reserve

# A third each of plain objects, strings, and small arrays or hashes, with one leak to look for.
TARGET = """
require "objspace"
class Record; def initialize(id) @id = id; @name = "record #{id}"; @tags = id % 10 == 0 ? { id: id } : [id] end; end
class Leak; end
$records = Array.new(Integer(ARGV[0]) / 3) { |id| Record.new(id) }
$records[$records.size / 2].instance_variable_set(:@id, Leak.new)
GC.start
$stdout.sync = true
puts "ready"
while (path = $stdin.gets)
  File.open(path.chomp, "w") { |file| ObjectSpace.dump_all(output: file) }
  puts "dumped"
end
"""
PARSE = 'require "json"; tally = Hash.new(0); File.foreach(ARGV[0]) { |line| tally[JSON.parse(line)["class"]] += 1 }'
PEAK = """
import sys
from evilpy.inspection import open_source
open_source(sys.argv[1]).census()
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


def timed(work):
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def run_evilpy(runs, *arguments, expected):
    samples = [
        timed(lambda: subprocess.check_output([sys.executable, "-m", "evilpy", *arguments])) for _ in range(runs)
    ]
    assert all(expected in output for _, output in samples)
    return statistics.median(seconds for seconds, _ in samples)


def pause_of(pid, question, runs):
    heap = open_source(f"pid:{pid}")
    return statistics.median((question(heap), heap.source.last_pause)[1] for _ in range(runs))


def raw_copy(pid):
    """Seconds to copy the slots into memory that has been touched already, and nothing else."""
    source = open_source(f"pid:{pid}").source
    spans, size = [], 0
    for page in source.heap().pages():
        spans.append((page.start, page.slots * page.slot_size, size))
        size += page.slots * page.slot_size
    buffer = reserve(size)
    return statistics.median([timed(lambda: source.memory.copy(spans, buffer))[0] for _ in range(4)][1:])


def measure(ruby, objects, runs):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([ruby, "-e", TARGET, str(objects)], **pipes) as target,
        tempfile.TemporaryDirectory() as folder,
    ):
        target.stdout.readline()
        census = run_evilpy(runs, "census", f"pid:{target.pid}", expected=b"Record")
        why = run_evilpy(runs, "why", f"pid:{target.pid}", "--class", "Leak", expected=b"$records[")
        pause, copy = pause_of(target.pid, Inspector.map, runs), raw_copy(target.pid)
        why_pause = pause_of(target.pid, lambda heap: heap.why("Leak"), 1)
        dump = Path(folder, "heap.json")
        dumping, _ = timed(lambda: (print(dump, file=target.stdin, flush=True), target.stdout.readline()))
        parsing, _ = timed(lambda: subprocess.check_call([ruby, "-e", PARSE, dump]))
        reading = run_evilpy(runs, "census", dump, expected=b"Record")
        peak = int(subprocess.check_output([sys.executable, "-c", PEAK, dump])) * 1024
        size = dump.stat().st_size
    both = dumping + parsing
    print(f"{objects:,} objects")
    print(
        f"  dump_all {dumping:.2f} s + parse in Ruby {parsing:.2f} s = {both:.2f} s; the file has {size / 1e6:.0f} MB"
    )
    print(f"  census     {census:6.2f} s   {both / census:5.1f}x as fast as those")
    print(f"  its pause  {pause * 1e3:6.1f} ms  {pause / copy:5.1f}x the raw copy of the pages ({copy * 1e3:.1f} ms)")
    print(f"  why        {why:6.2f} s   {both / why:5.1f}x as fast as those, with a pause of {why_pause * 1e3:.0f} ms")
    print(f"  dump file  {reading:6.2f} s   {parsing / reading:5.1f}x as fast as the parse, in {peak / 1e6:.0f} MB")
    return census, why, reading


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ruby", default=Path(__file__).parents[2] / ".rubies/4.0/bin/ruby")
    parser.add_argument("--objects", type=int, nargs="+", default=[300_000, 3_000_000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    results = [measure(options.ruby, objects, options.runs) for objects in options.objects]
    if len(results) > 1:
        growth = [f"{large / small:.1f}x" for small, large in zip(results[0], results[-1], strict=True)]
        print(f"{options.objects[-1] / options.objects[0]:.0f}x the objects: census, why and dump file cost", *growth)


if __name__ == "__main__":
    main()
