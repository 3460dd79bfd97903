"""The coerce protocol: how a number asks an operand that it does not know to meet it halfway."""

from __future__ import annotations

from evilpy.heap.arrays import ary_entry, ary_len
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.numbers import is_float
from evilpy.heap.values import has_type, is_immediate
from evilpy.model.classes import class_name
from evilpy.vm.builtins import Name, primitive
from evilpy.vm.conversions import check_call, comparison_failed, inspect
from evilpy.vm.machine import Machine
from structs.ruby26 import T_ARRAY, Qnil, Qundef


def _coerced(vm: Machine, number: Value, other: Value, required: bool) -> tuple[Value, Value] | None:
    pair = check_call(vm, other, "coerce", number)
    if pair in (Qundef, Qnil) and not required:
        return None
    if pair == Qundef:
        raise cannot_coerce(vm, number, other)
    if not has_type(vm, pair, T_ARRAY) or ary_len(vm, pair) != 2:
        raise Raise("TypeError", "coerce must return [x, y]")
    return ary_entry(vm, pair, 0), ary_entry(vm, pair, 1)


def cannot_coerce(vm: Machine, number: Value, other: Value) -> Raise:
    shown = inspect(vm, other) if is_immediate(other) or is_float(vm, other) else class_name(vm, other)
    return Raise("TypeError", f"{shown} can't be coerced into {class_name(vm, number)}")


@primitive
def coerce_binary(vm: Machine, number: Value, operator: Name, other: Value) -> Value:
    """rb_num_coerce_bin, for arithmetic."""
    left, right = _coerced(vm, number, other, required=True) or (Qnil, Qnil)
    return vm.call(left, operator, right)


@primitive
def coerce_compare(vm: Machine, number: Value, operator: Name, other: Value) -> Value:
    """rb_num_coerce_cmp: nil for an operand that cannot be compared."""
    pair = _coerced(vm, number, other, required=False)
    return vm.call(pair[0], operator, pair[1]) if pair else Qnil


def coerce_relation(vm: Machine, number: Value, operator: str, other: Value) -> Value:
    """rb_num_coerce_relop, for < and its kin."""
    result = coerce_compare(vm, number, operator, other)
    if result == Qnil:
        raise comparison_failed(vm, number, other)
    return result
