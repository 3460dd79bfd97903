"""A few words about a VALUE, found without running Ruby or making an object."""

from __future__ import annotations

import json

from evilpy.heap.arrays import ary_len
from evilpy.heap.heap import Value
from evilpy.heap.numbers import float_value, integer_value, is_float, is_integer
from evilpy.heap.pages import is_object
from evilpy.heap.strings import str_len, str_ptr
from evilpy.heap.values import WORD_MASK, has_type, is_immediate, type_of
from evilpy.model.classes import class_name, module_name
from evilpy.model.hierarchy import is_module
from evilpy.vm.conversions import SPECIAL_NAMES
from evilpy.vm.machine import Machine
from structs.ruby26 import T_ARRAY, T_IMEMO, T_STRING, T_SYMBOL, T_UNDEF, Qundef

LONGEST_TEXT = 32


def quoted(start: bytes, size: int) -> str:
    """Escaped, so that no byte of the heap can act on a terminal."""
    return json.dumps(start[:LONGEST_TEXT].decode(errors="replace")) + f"... ({size} bytes)" * (size > LONGEST_TEXT)


def brief(vm: Machine, value: Value) -> str:
    if value in SPECIAL_NAMES or value == Qundef:
        return SPECIAL_NAMES.get(value, "Qundef")
    if type_of(vm, value) == T_UNDEF if is_immediate(value) else not is_object(vm, value):
        return f"{value & WORD_MASK:#x}"
    if is_integer(vm, value):
        number = integer_value(vm, value)
        return str(number) if number.bit_length() < 4 * LONGEST_TEXT else f"#<Integer of {number.bit_length()} bits>"
    if is_float(vm, value):
        return repr(float_value(vm, value))
    if type_of(vm, value) == T_SYMBOL:
        return f":{json.dumps(vm.symbol_name(value))[1:-1]}"
    if has_type(vm, value, T_STRING):
        return quoted(vm.read(str_ptr(vm, value), min(str_len(vm, value), LONGEST_TEXT)), str_len(vm, value))
    if has_type(vm, value, T_IMEMO) or not vm.klass[value]:
        return "#<a hidden object>"
    if is_module(vm, value):
        return module_name(vm, value)
    return f"#<{class_name(vm, value)}{f' of {ary_len(vm, value)}' if has_type(vm, value, T_ARRAY) else ''}>"
