"""Times each view of the VM's heap, from its verb to its drawn text.

python tests/benchmarks/views.py [--objects 1000000]
"""

import argparse
import io
import statistics
import time

from rich.console import Console

from evilpy.ui.reader import replies
from evilpy.ui.session import Session
from evilpy.ui.terminal import show
from evilpy.ui.views import compose

FILL = """
class Record; attr_writer :id; def initialize(id) @id = id; @name = id.to_s; @tags = [id] end; end
$records = Array.new(%d / 3 + 1) { |id| Record.new(id) }
$records[$records.size / 2].id = leak = Object.new
$address = leak.object_id * 2
leak = nil
"""
ALLOWED = {"dump {leak}": 0.05, "dump $records": 0.05, "dump Object": 0.05, "census": 0.5, "map": 0.5}
ALLOWED |= {"why {leak}": 2, "diff": 2}


def median(measure, runs):
    """Of each figure that `measure` gives, after a first run that warms the caches."""
    return [statistics.median(samples) for samples in zip(*[measure() for _ in range(runs + 1)][1:], strict=True)]


def drawn(session, line):
    began = time.process_time()
    ((result, _),) = replies(session, line)
    computed = time.process_time()
    show(compose(result), Console(file=io.StringIO(), width=80, force_terminal=True))
    in_text = time.process_time()
    result._repr_html_()
    return in_text - began, computed - began + time.process_time() - in_text


def views(objects, runs):
    session = Session()
    session.vm.eval(FILL % objects)
    leak = hex(session.vm.eval("$address").to_python())
    list(replies(session, "snapshot\n$records[0].id = Record.new(0)"))
    title = f"{session.inspector.census().total.count:,} objects, CPU ms"
    print(f"\n{title:24} {'terminal':>10} {'notebook':>10} {'allowed':>8}")
    for line, allowed in ALLOWED.items():
        terminal, notebook = median(lambda: drawn(session, line.format(leak=leak)), runs)  # noqa: B023
        print(f"{line.format(leak='ADDRESS'):24} {terminal * 1e3:10.1f} {notebook * 1e3:10.1f} {allowed * 1e3:8.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, nargs="*", default=[0, 1_000_000])
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    for objects in options.objects:
        views(objects, options.runs)


if __name__ == "__main__":
    main()
