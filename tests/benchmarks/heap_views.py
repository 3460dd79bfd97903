"""Times the views of the VM's own heap, fresh and with a million objects, beside the time that each may take.

python tests/benchmarks/heap_views.py [--objects 1000000]
"""

import argparse
import statistics
import time

from evilpy import VM

# A third each of plain objects, strings and small arrays, with one leak to look for.
FILL = """
class Record; def initialize(id) @id = id; @name = id.to_s; @tags = [id] end; attr_writer :id; end
class Leak; end
$records = Array.new(%d / 3 + 1) { |id| Record.new(id) }
$records[$records.size / 2].id = $leak = Leak.new
"""


def seconds(view, runs):
    """The median, after a first run that imports what the view needs."""
    samples = []
    for _ in range(runs + 1):
        began = time.perf_counter()
        view()
        samples.append(time.perf_counter() - began)
    return statistics.median(samples[1:])


def measure(objects, runs):
    vm = VM()
    vm.eval(FILL % objects)
    heap = vm.inspector
    leak, before = heap.resolve("$leak"), heap.snapshot()
    vm.eval("$leak = nil; $records[0].id = Record.new(0)")
    views = {
        ("dump of an object", 0.05): lambda: heap.dump(leak),
        ("dump of the largest array", 0.05): lambda: heap.dump("$records"),
        ("dump of Object", 0.05): lambda: heap.dump("Object"),
        ("census", 0.5): heap.census,
        ("map", 0.5): heap.map,
        ("why", 2): lambda: heap.why(leak),
        ("why --class", 2): lambda: heap.why_class("Record"),
        ("diff", 2): lambda: before.diff(heap),
        ("check", 2): heap.check,
    }
    print(f"{heap.census().total.count:,} objects")
    for (name, allowed), view in views.items():
        print(f"  {name:26} {seconds(view, runs) * 1e3:8.1f} ms   of {allowed * 1e3:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, nargs="+", default=[0, 1_000_000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    for objects in options.objects:
        measure(objects, options.runs)


if __name__ == "__main__":
    main()
