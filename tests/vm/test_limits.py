"""Endless recursion, a full heap and Ctrl-C each end in a Ruby exception, and the VM goes on."""

import signal
import subprocess
import sys

import pytest

from evilpy import VM, RubyError

# Each defines down(n), which recurses n levels deep by a route of its own, and gives n.
ROUTES = {
    "method": "def down(n) = n == 0 ? 0 : 1 + down(n - 1)",
    "block": "def down(n) = n == 0 ? 0 : [n].map { 1 + down(it - 1) }[0]",
    "method_missing": "def self.method_missing(_, n) = n == 0 ? 0 : 1 + down(n - 1)",
    "inspect": """
        Shown = Struct.new(:n) { def inspect = ($depth = n == 0 ? 0 : [Shown.new(n - 1)].inspect && $depth + 1; "") }
        def down(n) = Shown.new(n).inspect && $depth""",
    "hash": """
        Key = Struct.new(:n) { def hash = $depth = n == 0 ? 0 : {Key.new(n - 1) => 1} && $depth + 1 }
        def down(n) = Key.new(n).hash""",
    "coercion": """
        Length = Struct.new(:n) { def to_int = n == 0 ? 0 : ("x" * Length.new(n - 1)).size + 1 }
        def down(n) = Length.new(n).to_int""",
}


@pytest.mark.parametrize("route", ROUTES)
def test_ten_thousand_levels_work_and_endless_ones_raise(vm, route):
    vm.eval(ROUTES[route])
    assert vm.eval("down(10_000)").to_python() == 10_000
    assert (
        vm.eval("begin; down(-1); rescue SystemStackError => e; e.message; end").to_python() == "stack level too deep"
    )
    assert vm.eval("down(3)").to_python() == 3


def test_a_fiber_pauses_and_is_abandoned_deep_inside_builtins(vm):
    vm.eval("""
        Key = Struct.new(:n) { def hash = n == 0 ? Fiber.yield(:deep) : {Key.new(n - 1) => 1}.size }
        fibers = Array.new(2) { Fiber.new { [Key.new(2500).hash, :done] } }""")
    assert vm.eval("fibers.map(&:resume).inspect").to_python() == "[:deep, :deep]"
    assert vm.eval("fibers.pop; GC.start; fibers[0].resume(0).inspect").to_python() == "[1, :done]"


def test_fibers_within_fibers_come_to_an_end(vm):
    with pytest.raises(RubyError, match="stack level too deep"):
        vm.eval("def down = Fiber.new { down }.resume; down")


@pytest.mark.parametrize(
    "greed",
    [
        "list = nil; loop { list = [list, 1, 2, 3, 4] }",
        "text = +'x'; loop { text << text }",
        "table = {}; loop { table[table.size] = 'x' * 10_000 }",
        "Array.new(1 << 40)",
    ],
)
def test_passing_the_heap_limit_raises_and_the_room_comes_back(greed):
    vm = VM(heap_limit=8 << 20)
    vm.eval(f"kept = 'still here'; def greedy; {greed}; end")
    with pytest.raises(RubyError) as caught:
        vm.eval("greedy")
    assert caught.value.class_name == "NoMemoryError"
    assert vm.eval("[kept, ('x' * 500_000).size]").to_python() == ["still here", 500_000]
    assert vm.heap.check() == []


def test_garbage_does_not_count_against_the_heap_limit():
    assert VM(heap_limit=8 << 20).eval("300.times { 'x' * 200_000 }").to_python() == 300


@pytest.mark.parametrize("loop", ["nil while true", "loop { }", "begin; raise; rescue; retry; end", "sleep"])
def test_ctrl_c_stops_a_loop_and_runs_its_ensure_clause(loop):
    code = f"$stdout.sync = true; begin; puts :ready; {loop}; ensure; puts $!.class; end"
    command = [sys.executable, "-m", "evilpy", "run", "-e", code]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            child.send_signal(signal.SIGINT)
            output, errors = child.communicate(timeout=60)
        finally:
            child.kill()
    assert (output, child.returncode) == ("Interrupt\n", 130)
    assert "Interrupt" in errors
    assert "Traceback" not in errors
