"""Symbol. What it does by way of its name is in symbols.rb."""

from __future__ import annotations

from evilpy.core.text.characters import ENCODING_NAMES, chars_of
from evilpy.core.text.quoting import quoted
from evilpy.core.text.strings import str_cmp
from evilpy.heap.arrays import ary_entry
from evilpy.heap.errors import Raise
from evilpy.heap.hashing import str_hash
from evilpy.heap.heap import STATE, WORD, Value
from evilpy.heap.id_table import id_serial
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import CODERANGE_BROKEN, str_coderange, str_dup, str_encoding, str_equal
from evilpy.heap.values import fixnum, type_of
from evilpy.vm.builtins import builtin, primitive
from evilpy.vm.machine import Machine
from structs.evilvm import RECENT_SYMBOLS, scratch_state
from structs.layout import offsetof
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


@builtin("String#to_sym", "String#intern")
@kernel
def string_to_sym(vm: Machine, self: Value) -> Value:
    """Only Python can look a name up, so machine code relies on a small cache of its answers."""
    if vm.tampered:
        return _look_up(vm, self)
    symbol = vm.recent_symbols[_cache_place(vm, self)]
    return symbol if symbol != 0 and str_equal(vm, symbol_text(vm, symbol), self) else _look_up(vm, self)


@kernel
def _cache_place(vm: Machine, name: Value) -> int:
    return str_hash(vm, name) % RECENT_SYMBOLS * WORD


def _look_up(vm: Machine, name: Value) -> Value:
    if str_coderange(vm, name) == CODERANGE_BROKEN:
        encoding = ENCODING_NAMES[str_encoding(vm, name)]
        raise Raise("EncodingError", f"invalid symbol in encoding {encoding} :{quoted(vm, name)}")
    symbol = vm.recent_symbols[_cache_place(vm, name)] = vm.dynamic_symbol(chars_of(vm, name))
    return symbol


def install(vm: Machine) -> None:
    def forget() -> None:
        start = offsetof(scratch_state, "recent_symbols")
        vm.scratch.bytes[start : start + RECENT_SYMBOLS * WORD] = bytes(RECENT_SYMBOLS * WORD)

    vm.collector.weak_holders.append(forget)
    vm.on_reset.append(forget)


@builtin("Symbol#to_sym", "Symbol#intern")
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
