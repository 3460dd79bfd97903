"""The opt_ instructions skip a call only while the operator's bit in the heap's bitmap is clear."""

import pytest

from evilpy import VM
from evilpy.heap.heap import STATE
from evilpy.model.operators import class_bit, flag_address
from structs.evilvm import BASIC_OPERATORS, vm_state
from structs.layout import offsetof

# The class, the method, its basic operator, and an expression that compiles to the operator's instruction.
OPERATORS = [
    *(("Integer", name, basic, f"n {name} 2") for name, basic in [("+", "PLUS"), ("-", "MINUS"), ("*", "MULT")]),
    *(("Integer", name, basic, f"n {name} 2") for name, basic in [("/", "DIV"), ("%", "MOD"), ("&", "AND")]),
    *(("Integer", name, basic, f"n {name} 2") for name, basic in [("|", "OR"), ("==", "EQ"), ("!=", "NEQ")]),
    *(("Float", name, basic, f"1.5 {name} n") for name, basic in [("<", "LT"), ("<=", "LE"), (">", "GT")]),
    ("Float", ">=", "GE", "1.5 >= 2.5"),
    ("Integer", "succ", "SUCC", "n.succ"),
    ("String", "+", "PLUS", "'a' + 'b'"),
    ("String", "<<", "LTLT", "+'a' << 'b'"),
    ("String", "freeze", "FREEZE", "'a'.freeze"),
    ("String", "-@", "UMINUS", "-'a'"),
    ("Symbol", "==", "EQ", ":a == :b"),
    ("NilClass", "!", "NOT", "!nil"),
    ("Array", "[]", "AREF", "[n][0]"),
    ("Array", "length", "LENGTH", "[n].length"),
    ("Hash", "size", "SIZE", "{}.size"),
    ("Hash", "empty?", "EMPTY_P", "{}.empty?"),
    ("Array", "max", "MAX", "[n, 2].max"),
    ("Array", "min", "MIN", "[n, 2].min"),
    ("Array", "hash", "HASH", "[n, 2].hash"),
    ("Array", "pack", "PACK", "[n, 2].pack('C*')"),
]


def flags(vm):
    words = {name: vm.machine.vm_redefined_flag[flag_address(name)] for name in BASIC_OPERATORS}
    return {name: word for name, word in words.items() if word}


def test_each_patch_sets_its_own_bit_and_reaches_a_site_that_has_run():
    vm = VM()
    for klass, name, basic, expression in OPERATORS:
        assert flags(vm) == {}
        probe = f"def probe(n) = {expression}\nprobe(7)\n{klass}.define_method(:{name}) {{ |*| :patched }}\nprobe(7)"
        assert vm.eval(f"({probe}).name").to_python() == "patched", expression
        assert flags(vm) == {basic: class_bit(klass)}
        vm.undo()


@pytest.mark.parametrize(
    ("patch", "outcome"),
    [
        ("class Integer; def +(other) = 42; end", "42"),
        ("class Integer; alias + -; end", "5"),
        ("Integer.prepend(Module.new { def +(other) = super * 2 })", "18"),
        ("Integer.prepend(Later = Module.new); Later.define_method(:+) { |_| 1 }", "1"),
        ("Integer.remove_method(:+)", "NoMethodError"),
        ("Integer.undef_method(:+)", "NoMethodError"),
        ("Integer.send(:private, :+)", "NoMethodError"),
        ("Integer.internal.m_tbl[:+] = Integer.internal.m_tbl[:*]", "14"),
    ],
)
def test_every_route_to_a_new_meaning_sets_the_bit(vm, patch, outcome):
    assert vm.eval("def add(a, b) = a + b; add(7, 2)").to_python() == 9
    vm.eval(patch)
    assert flags(vm) == {"PLUS": class_bit("Integer")}
    assert vm.eval("(add(7, 2) rescue $!.class).inspect").to_python() == outcome


@pytest.mark.parametrize(
    "change",
    [
        "class Integer; def double = self * 2; end",
        "class Numeric; def +(other) = 0; end",
        "Integer.prepend(Module.new)",
        "Class.new(Array) { def max = 0 }",
        "def (+'one string').+(other) = 0",
    ],
)
def test_a_change_that_leaves_the_operators_alone_sets_no_bit(vm, change):
    vm.eval(change)
    assert flags(vm) == {}


def test_a_write_to_the_flag_itself_is_obeyed(vm):
    vm.eval("class Integer; def +(other) = 42; end; def add(a, b) = a + b")
    assert vm.eval("add(1, 2)").to_python() == 42
    vm.heap.buffer[offsetof(vm_state, "redefined_flag") + flag_address("PLUS")] = 0
    assert vm.eval("add(1, 2)").to_python() == 3


def test_the_core_library_ignores_patches_as_c_code_does(vm):
    vm.eval("class Integer; def +(other) = 0; def <(other) = false; end")
    assert vm.eval("3.times.map { it * 2 }").to_python() == [0, 2, 4]


@pytest.mark.parametrize(("call", "results"), [("max", 0), ("min", 0), ("hash", 0), ("pack('CC'.freeze)", 1)])
def test_a_literal_needs_an_array_only_once_its_method_is_patched(vm, call, results):
    def allocations():
        vm.eval("probe(1, 2)")
        counts = [vm.machine.vm_total_allocated_objects[STATE]]
        for rounds in (10, 110):
            vm.eval(f"i = 0; probe(1, 2) while (i += 1) <= {rounds}")
            counts.append(vm.machine.vm_total_allocated_objects[STATE])
        return (counts[2] - 2 * counts[1] + counts[0]) / 100

    name = call.partition("(")[0]
    vm.eval(f"def probe(a, b) = [a, b].{call}")
    assert allocations() == results
    vm.eval(f"class Array; def {name}(format = nil) = nil; end")
    assert allocations() == 1
