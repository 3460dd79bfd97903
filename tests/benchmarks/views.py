"""Times what a person waits for: the shell's start beside irb's, and each view from its verb to its drawn text.

python tests/benchmarks/views.py [--objects 1000000] [--ruby .rubies/4.0/bin/ruby]
"""

import argparse
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pexpect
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


def in_terminal(command, prompt, home):
    """Seconds to the prompt, and then from Enter to the answer after a second's typing."""
    environment = {**os.environ, "TERM": "xterm", "HOME": home, "XDG_CONFIG_HOME": home}
    began = time.perf_counter()
    child = pexpect.spawn(command[0], command[1:], env=environment, encoding="utf-8")
    child.delaybeforesend = None

    def wait_for(text):
        while child.expect_exact([text, "\x1b[6n"]):
            child.send("\x1b[1;1R")  # as a terminal tells where its cursor is
        return time.perf_counter()

    to_prompt = wait_for(prompt) - began
    child.send("6 * 7111")
    while child.expect_exact([pexpect.TIMEOUT, "\x1b[6n"], timeout=1):
        child.send("\x1b[1;1R")
    began = time.perf_counter()
    child.send("\r")
    to_answer = wait_for("42666") - began
    child.close(force=True)
    return to_prompt, to_answer


def in_pipe(command):
    began = time.perf_counter()
    assert "42666" in subprocess.run(command, input="6 * 7111\n", capture_output=True, text=True, check=True).stdout
    return [time.perf_counter() - began]


def start_up(ruby, runs):
    shells = {"evilpy shell": ([sys.executable, "-m", "evilpy", "shell"], "evilpy")}
    shells["irb"] = [ruby, str(Path(ruby).with_name("irb"))], "irb(main)"
    print(f"{'ms':14} {'to the prompt':>14} {'first answer':>14} {'a whole pipe':>14}")
    for name, (command, prompt) in shells.items():
        with tempfile.TemporaryDirectory() as home:
            figures = median(lambda: [*in_terminal(command, prompt, home), *in_pipe(command)], runs)  # noqa: B023
        print(f"{name:14}", *(f"{seconds * 1e3:14.0f}" for seconds in figures))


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
    parser.add_argument("--ruby", default=str(Path(__file__).parents[2] / ".rubies/4.0/bin/ruby"))
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    start_up(options.ruby, options.runs)
    for objects in options.objects:
        views(objects, options.runs)


if __name__ == "__main__":
    main()
