"""What the optimiser makes, when it starts, and what still works once it has."""

import os
import re
import signal
import subprocess
import sys

import pytest

from evilpy import VM, HeapFault

HEAR = """
class Dog; def legs = 4; end
def count(pet, turns = 20_000) = turns.times.sum { pet.legs }
pet = Dog.new
"""


def final_ir(definition, answer):
    """The calls come from Python, so that there is no caller to inline the method into."""
    vm = VM()
    vm.optimizations.keeps_listings = True
    main = vm.eval(f"def subject = ({definition}); self")
    for _ in range(2500):
        assert main.call("subject").to_python() == answer
    (unit,) = (unit for unit in vm.optimizations.compilations if "subject" in unit.name)
    return list(unit.stages.values())[-1]


def test_two_sums_become_one_guard_and_a_constant():
    listing = final_ir("a = 3 + 5; b = a + 1", 9)
    assert listing.count("ASSERT_VERSION") == 1
    assert "return fixnum(9)" in listing
    assert " add" not in listing


def test_inject_becomes_guards_and_a_plain_loop():
    listing = final_ir("(1..100).inject(0) { |s, i| s + i }", 5050)
    before, _, loop = listing.partition("phi")
    assert "ASSERT_VERSION" in before
    assert "sadd" in loop
    assert not re.search(r"ASSERT_VERSION|= (call|python|kernel) ", loop)


@pytest.fixture
def hot():
    vm = VM()
    vm.eval(HEAR)
    assert vm.eval("count(pet)").to_python() == 80_000
    assert vm.optimizations.counts["units compiled"] > 0
    return vm


def test_a_plain_ctypes_write_reaches_compiled_code(hot):
    pet, bird = hot.eval("pet"), hot.eval("class Bird; def legs = 2; end; Bird")
    hot.heap.buffer[pet.address + 8 : pet.address + 16] = bird.address.to_bytes(8, "little")
    assert hot.eval("count(pet)").to_python() == 40_000


def test_undo_takes_back_what_compiled_code_has_seen(hot):
    assert hot.eval("class Dog; def legs = 3; end; count(pet)").to_python() == 60_000
    hot.undo()
    assert hot.eval("count(pet)").to_python() == 80_000


def test_a_wild_klass_is_a_fault_in_compiled_code_too(hot):
    with pytest.raises(HeapFault, match="klass"):
        hot.eval("pet.internal.klass = 0x123458; count(pet)")


def test_a_method_that_keeps_changing_is_compiled_less_and_less(hot):
    hot.eval("200.times { |legs| Dog.define_method(:legs) { legs }; count(pet, 100) }")
    assert hot.optimizations.counts["units compiled"] < 40


def python(code, **environment):
    command = [sys.executable, "-c", f"import sys\nfrom evilpy import VM\n{code}"]
    return subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | environment)


def test_a_short_script_does_not_load_llvm():
    code = "VM().eval('p (1..100).map { it * it }.select(&:even?).sum'); print('llvmlite' in sys.modules)"
    assert python(code, EVILPY_JIT="").stdout.split() == ["171700", "False"]


def test_without_llvm_it_says_so_once_and_interprets():
    run = python("sys.modules['llvmlite'] = None; VM().eval('2.times { p 20_000.times.sum { it } }')")
    assert run.stdout.split() == ["199990000"] * 2
    assert run.stderr.count("LLVM cannot be loaded") == 1


def test_a_damaged_cache_of_kernels_is_made_again(tmp_path):
    code = "VM().eval('p 20_000.times.map { [it] }.size')"
    python(code, EVILPY_CACHE=str(tmp_path))
    (kernels,) = tmp_path.glob("kernels-*")
    kernels.write_bytes(kernels.read_bytes()[:-40] + bytes(40))
    assert python(code, EVILPY_CACHE=str(tmp_path)).stdout == "20000\n"


def test_ctrl_c_stops_machine_code():
    code = (
        "$stdout.sync = true; i = 0; begin; while true; i += 1; puts :ready if i == 9_000_000; end; ensure; p $!; end"
    )
    command = [sys.executable, "-m", "evilpy", "run", "-e", code]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            child.send_signal(signal.SIGINT)
            output, _ = child.communicate(timeout=60)
        finally:
            child.kill()
    assert "Interrupt" in output
    assert child.returncode == 130


@pytest.mark.parametrize(
    "call", ["split", "split(',', 5)", "split(/,/, 9)", "lines", "lines(',', chomp: true)", "lines('')"]
)
def test_one_call_on_a_long_text_gives_the_same_pieces(call):
    source = f"pieces = ('caf\u00e9, two words or so\\n' * 6000).{call}; [pieces.size, pieces.first, pieces.last.size]"
    assert VM().eval(source).to_python() == VM(jit=False).eval(source).to_python()


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("sum = 0; 3_000_000.times { sum += it & 3 }; sum", 4_500_000),
        ("def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2); fib(29)", 514_229),
        ("def walk(n) = (i = 0; i += 1 while i < n; i); 3000.times { walk(1) }; walk(9_000_000)", 9_000_000),
    ],
)
def test_a_draft_that_stays_hot_is_compiled_well_on_the_way(source, answer):
    vm = VM()
    assert vm.eval(source).to_python() == answer
    assert vm.optimizations.counts["drafts finished"] > 0
