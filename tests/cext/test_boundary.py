"""What only evilpy has: no copies, the way in for machine code, the trace, the copying mode, and where undo stops."""

import ctypes
import shutil
import subprocess
import sys

import pytest

from evilpy import VM, RubyError
from evilpy.api.errors import UndoError
from evilpy.heap.errors import Raise
from evilpy.model.hierarchy import class_of
from evilpy.model.lookup import find_method
from structs import ruby26

WORD = ctypes.c_int64


def test_c_reads_and_writes_the_heap_itself(vm_with):
    vm = vm_with("shout")
    text = vm.eval('text = "a line that is too long for its slot".dup.concat("!")')
    bytes_at = text.struct["as"].heap.ptr
    vm.eval("Shout.upcase!(text)")
    assert text.struct["as"].heap.ptr == bytes_at
    assert bytes(vm.heap.buffer[bytes_at : bytes_at + 6]) == b"A LINE"
    assert vm.eval("Shout.flags(text)").to_python() == text.struct.basic.flags


def enter(vm, name, *arguments):
    """Calls a method of Probe as machine code does, and gives the result and what is pending."""
    with vm.step("a native call") as machine:
        probe, words = vm.eval("Probe").value, [vm.value_of(argument) for argument in arguments]
        method = find_method(machine, class_of(machine, probe), machine.intern(name))
        entry, pointer = machine.functions[machine.def_body[method.definition]].native_entry
        function = ctypes.CFUNCTYPE(WORD, WORD, WORD, WORD, ctypes.POINTER(WORD))(entry)
        result = function(pointer, probe, len(words), (WORD * len(words))(*words))
        pending, machine.pending_unwind = machine.pending_unwind, None
        return pending if result == ruby26.Qundef else vm.ref(result).to_python()


def test_the_native_entry_runs_methods_of_every_arity(vm_with):
    vm = vm_with("probe")
    assert enter(vm, "add", 40, 2) == 42
    assert enter(vm, "fifteen", *range(15)) == list(range(15))
    assert enter(vm, "as_list", 1, "two") == enter(vm, "as_array", 1, "two") == [1, "two"]
    assert enter(vm, "funcall", 1, vm.eval(":+"), 2) == 3
    assert enter(vm, "block") is None
    for call, name in {
        ("add", 1): "ArgumentError",
        ("add", 1, None): "TypeError",
        ("yield", 1): "LocalJumpError",
    }.items():
        pending = enter(vm, *call)
        assert isinstance(pending, Raise)
        assert pending.class_name == name and pending.exception


def test_everyday_macros_stay_in_c(vm_with):
    vm = vm_with("probe")
    trace = vm.eval("""
        box = Probe::Box.new(1)
        RubyVM::CExtension.trace(lines = +"") { Probe.add(1, 2); Probe.double(1.5); Probe.type([]); box.content }
        lines
    """).to_python()
    assert [line[:2] for line in trace.splitlines()] == ["->", "<-"] * 4


def test_the_trace_nests_as_the_calls_do(vm_with):
    vm = vm_with("probe")
    vm.eval("""RubyVM::CExtension.trace(lines = +"") { Probe.yield("\\e[2J") { Probe.int(2**40) } rescue nil }""")
    assert vm.eval("lines").to_python().splitlines() == [
        r'-> Probe.yield(Probe, "\u001b[2J")',
        r'  rb_yield("\u001b[2J")',
        "    -> Probe.int(Probe, 1099511627776)",
        "      rb_num2int(1099511627776) raises RangeError",
        "    <- Probe.int raises RangeError",
        "  rb_yield raises RangeError",
        "<- Probe.yield raises RangeError",
    ]


def test_copying_costs_every_live_string_at_every_crossing(vm_with):
    vm = vm_with("shout")
    counts = vm.eval("""
        texts = Array.new(3) { "a" * 1000 }
        RubyVM::CExtension.copying { texts.each { Shout.vowels(it) } }.values
    """).to_python()
    assert counts == [6, (1 + 2 + 3) * 1000, (1 + 2 + 3) * 1000, 3]
    code = """RubyVM::CExtension.copying { Shout.upcase!(texts[0]); Shout.vowels("b" * 9); GC.start }[:synchronised]"""
    assert vm.eval(code).to_python() == 1
    assert vm.eval("texts[0].squeeze").to_python() == "A"


def test_undo_stops_at_c_but_not_before(vm_with):
    vm = vm_with("probe")
    vm.eval("box = Probe::Box.new([1])")
    vm.eval("later = 1; GC.start")
    vm.undo()
    with pytest.raises(UndoError, match="undo stops at C code"):
        vm.undo()
    with pytest.raises(UndoError, match="undo stops at C code"), vm.sandbox():
        vm.eval("Probe.add(1, 2)")
    assert vm.eval("GC.start; box.content").to_python() == [1]


def test_the_views_know_what_c_holds(vm_with):
    vm = vm_with("probe")
    address = vm.eval("$box = Probe::Box.new(Object.new); $box.content").address
    assert "marked by #<Probe::Box>" in str(vm.why(address))
    assert vm.heap.check() == []


def test_a_swapped_wrapper_keeps_what_it_marks(vm_with):
    vm = vm_with("probe")
    vm.eval('box, other = Probe::Box.new("inside".dup), Object.new; box.swap(other); GC.start; "x".dup; nil')
    assert vm.eval("other.content").to_python() == "inside"


def test_a_long_chain_of_wrappers_is_marked_and_freed(vm_with):
    vm = vm_with("probe")
    vm.eval("chain = (1..3000).reduce(nil) { |rest, _| Probe::Box.new(rest) }; GC.start")
    assert vm.eval("Probe.freed").to_python() == 0
    assert vm.eval("chain = nil; GC.start; Probe.freed").to_python() == 3000


def test_a_loop_in_c_collects_its_garbage(vm_with):
    vm = vm_with("probe", heap_limit=16 << 20)
    assert vm.eval("before = GC.count; Probe.litter(400); GC.count - before").to_python() > 1


def test_an_extension_belongs_to_one_vm(built, tmp_path):
    shutil.copy(built / "shout.so", tmp_path)
    (tmp_path / "link").symlink_to(tmp_path)
    first, second = VM(), VM()
    first.eval(f'require "{tmp_path}/shout"')
    for path in (tmp_path, tmp_path / "link"):
        with pytest.raises(RubyError, match="already loaded in another VM") as caught:
            second.eval(f'require "{path}/shout"')
        assert caught.value.class_name == "LoadError"
    assert first.eval('Shout.vowels("still here")').to_python() == 3


def test_a_variable_that_c_hooks_is_ordinary_in_another_vm(vm_with):
    assert vm_with("probe").eval("$counter").to_python() == 0
    assert VM().eval("[$counter, $counter = 5, $counter]").to_python() == [None, 5, 5]


def test_nothing_of_cext_loads_at_start_up():
    code = "import sys, evilpy; evilpy.VM().eval('begin; require %q(none); rescue LoadError; end'); print(*sys.modules)"
    assert "evilpy.cext" not in subprocess.check_output([sys.executable, "-c", code], text=True)
