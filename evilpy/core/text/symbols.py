"""Symbol. What it does by way of its name is in symbols.rb."""

from __future__ import annotations

from evilpy.core.text.strings import str_cmp
from evilpy.heap.arrays import ary_entry
from evilpy.heap.heap import STATE, Value
from evilpy.heap.id_table import id_serial
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import str_dup
from evilpy.heap.values import fixnum, type_of
from evilpy.vm.builtins import builtin, primitive
from evilpy.vm.machine import Machine
from structs.ruby26 import ID_ENTRY_UNIT, SPECIAL_SHIFT, SYMBOL_FLAG, T_SYMBOL, Qnil


@builtin("Symbol#name")
@primitive
@kernel
def symbol_text(vm: Machine, self: Value) -> Value:
    """The frozen name. On an untouched heap, global_symbols.ids can be read without checks."""
    if vm.tampered:
        return vm.symbol_string(self)
    if self & 0xFF != SYMBOL_FLAG:
        return vm.RSymbol_fstr[self]
    serial = id_serial(self >> SPECIAL_SHIFT)
    return ary_entry(vm, ary_entry(vm, vm.vm_ids[STATE], serial // ID_ENTRY_UNIT), serial % ID_ENTRY_UNIT * 2)


@builtin("Symbol#to_s", "Symbol#id2name")
@kernel
def to_s(vm: Machine, self: Value) -> Value:
    return str_dup(vm, symbol_text(vm, self))


@builtin("Symbol#to_sym")
@kernel
def to_sym(vm: Machine, self: Value) -> Value:
    return self


@builtin("Symbol#==", "Symbol#===")
@kernel
def equal(vm: Machine, self: Value, other: Value) -> bool:
    return self == other


@builtin("Symbol#<=>")
@kernel
def compare(vm: Machine, self: Value, other: Value) -> Value:
    if type_of(vm, other) != T_SYMBOL:
        return Qnil
    return fixnum(str_cmp(vm, symbol_text(vm, self), symbol_text(vm, other)))


@builtin("Symbol.all_symbols")
def all_symbols(vm: Machine, self: Value) -> list[Value]:
    return vm.all_symbols()
