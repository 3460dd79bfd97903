"""Each mistake that crashes or hangs CRuby is a HeapFault that says what is wrong and who did it."""

import subprocess
import sys
from pathlib import Path

import pytest

from evilpy import VM, HeapFault

MISTAKES = {
    "a wild klass": ("pet", "it.internal.klass = 0x1230", "hear(it)", "basic.klass", 0x1230),
    "a String as a Hash": ("+'text'", "it.internal.klass = Hash", "it.size", "basic.klass", "Hash"),
    "a length past the capacity": ("[0] * 9", "it.internal.len = 5000", "it.last", "as.heap.len", 5000),
    "a wild buffer": ("'x' * 40", "it.internal.ptr = 64", "puts it", "as.heap.ptr", 64),
    "a freed slot": ("pet", "it.internal.flags = 0", "hear(it)", "basic.flags", 0),
    "a superclass cycle": ("Dog", "it.internal.super = Puppy", "pup.missing", "super", "Puppy"),
    "a wild element, printed": ("[1, 2]", "it.internal.ary[1] = 0x4440", "p it", "as.ary[1]", 0x4440),
    "a wild element, collected": ("[0] * 9", "it.internal.ptr[3] = 0x4440", "GC.start", "as.heap.ptr[3]", 0x4440),
    "undef as an element": ("[0] * 9", "it.internal.ptr[1] = 0x34", "it[1]", "[1]", 0x34),
    "a broken method table": ("Dog", "it.internal.m_tbl.struct.capa = 3", "hear(pet)", "m_tbl.capa", 3),
    "a broken hash table": ("(1..20).to_h { [_1, 1] }", "it.internal.st.entries = 8", "it[1]", "as.st.entries", 8),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_fault_names_object_field_value_and_edit(vm, name):
    victim, mistake, use, field, value = MISTAKES[name]
    victim, value = vm.eval(f"it = {victim}"), vm.eval(value).address if isinstance(value, str) else value
    vm.eval(mistake, "lesson.rb", 7)
    vm.eval("[1].internal.flags |= RubyInternal::FL_FREEZE")
    with pytest.raises(HeapFault) as caught:
        vm.eval(f"begin; {use}; rescue; end")
    fault = caught.value
    assert (fault.address, fault.field, fault.value) == (victim.address, field, value)
    assert fault.edit.location == "lesson.rb:7"
    assert fault.message.startswith(f"{field} of ")
    assert fault.message.endswith(" at lesson.rb:7")
    assert vm.heap.check()
    for _ in range(3):
        vm.undo()
    assert vm.heap.check() == []


def test_fault_quotes_the_line_of_a_file(tmp_path):
    program = tmp_path / "é lesson.rb"
    program.write_bytes(b"\xef\xbb\xbf(pet = Object.new).internal.klass = 16 # \x1b[2J\r\npet.inspect\r\n")
    with pytest.raises(HeapFault, match=r"lesson.rb:1: \(pet = Object.new\).internal.klass = 16") as caught:
        VM().run(program)
    assert "\x1b" not in str(caught.value)


def test_fault_quotes_the_line_of_python(vm):
    vm.eval("pet").struct.basic.klass = 24
    with pytest.raises(HeapFault, match=r'test_faults.py:\d+: vm.eval\("pet"\).struct.basic.klass = 24'):
        vm.eval("hear(pet)")


@pytest.mark.parametrize(
    "source",
    ["segfault", "Fiddle::Pointer.new(64)[0]", "Fiddle::Pointer.new(2**63)[0, 8] = 'x' * 8", "Fiddle.dlunwrap(4096)"],
)
def test_an_address_outside_the_heap_faults(vm, source):
    with pytest.raises(HeapFault, match="the address is"):
        vm.eval(f"require 'fiddle'; {source}")


@pytest.mark.parametrize("jit", ["off", "eager"])
def test_a_short_run_of_the_fuzzer(jit):
    fuzzer = [sys.executable, Path(__file__).with_name("fuzzer.py"), "--batch", "20", "--jit", jit]
    trials = ["--trials", "400" if jit == "off" else "4"]
    run = subprocess.run(fuzzer + trials, capture_output=True, text=True, timeout=600, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    assert jit == "eager" or "a HeapFault that names the write" in run.stdout


def test_a_fault_in_a_shared_buffer_names_the_write(vm):
    vm.eval("list = [1, 2, 3, 4, 5].dup; list.internal.ptr[0] = RubyInternal::Qundef", "lesson.rb", 3)
    with pytest.raises(HeapFault, match=r"(?s)\[0\] of #<Array .* is undef.*written by .* at lesson.rb:3"):
        vm.eval("list.sum")


def test_check_finds_a_proc_without_its_data(vm):
    vm.eval("block = proc {}; block.internal.data = 0")
    assert [(problem.field, problem.message) for problem in vm.heap.check()] == [("data", "is null")]
