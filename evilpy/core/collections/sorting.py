"""The order of numbers, strings, symbols and arrays of them, settled without a call to <=>."""

from __future__ import annotations

from evilpy.core.text.strings import str_cmp
from evilpy.core.text.symbols import symbol_text
from evilpy.heap.arrays import ary_entry, ary_len, ary_ptr, ary_reserve
from evilpy.heap.hashing import is_plain_string
from evilpy.heap.heap import WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import float_value, is_float
from evilpy.heap.values import has_type, type_of
from evilpy.model.lookup import is_core_method
from evilpy.model.symbols import OPERATOR_IDS
from evilpy.vm.builtins import Int, primitive
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG, T_ARRAY, T_SYMBOL, Qnil

COMPARE = OPERATOR_IDS["<=>"]
MUST_ASK = 2  # beside -1, 0 and 1


@primitive
@kernel
def orders_are_unpatched(vm: Machine) -> bool:
    return (
        is_core_method(vm, vm.cInteger, COMPARE, vm.cInteger)
        and is_core_method(vm, vm.cFloat, COMPARE, vm.cFloat)
        and is_core_method(vm, vm.cString, COMPARE, vm.cString)
        and is_core_method(vm, vm.cSymbol, COMPARE, vm.cSymbol)
        and is_core_method(vm, vm.cArray, COMPARE, vm.cArray)
    )


@kernel
def _scalar_order(vm: Machine, left: Value, right: Value) -> int:
    if left & right & FIXNUM_FLAG:
        return -1 if left < right else 1 if left > right else 0
    if is_plain_string(vm, left) and is_plain_string(vm, right):
        return str_cmp(vm, left, right)
    if is_float(vm, left) and is_float(vm, right):
        first, second = float_value(vm, left), float_value(vm, right)
        return -1 if first < second else 1 if first > second else 0 if first == second else MUST_ASK
    if type_of(vm, left) == T_SYMBOL and type_of(vm, right) == T_SYMBOL:
        return str_cmp(vm, symbol_text(vm, left), symbol_text(vm, right))
    return MUST_ASK


@kernel
def _array_order(vm: Machine, array: Value, other: Value) -> int:
    size, other_size = ary_len(vm, array), ary_len(vm, other)
    left, right = ary_ptr(vm, array), ary_ptr(vm, other)
    for offset in range(0, min(size, other_size) * WORD, WORD):
        order = _scalar_order(vm, vm.word[left + offset], vm.word[right + offset])
        if order != 0:
            return order
    return max(min(size - other_size, 1), -1)


@kernel
def _is_plain_array(vm: Machine, value: Value) -> bool:
    return has_type(vm, value, T_ARRAY) and vm.klass[value] == vm.cArray


@kernel
def _plain_order(vm: Machine, left: Value, right: Value) -> int:
    order = _scalar_order(vm, left, right)
    if order == MUST_ASK and _is_plain_array(vm, left) and _is_plain_array(vm, right):
        return _array_order(vm, left, right)
    return order


@primitive
@kernel
def merge_plainly(vm: Machine, source: Value, target: Value, keys: Value, start: Int, middle: Int, stop: Int) -> bool:
    """Merges two neighbouring runs, unless some pair has to be asked. With `keys`, the elements are indexes of keys."""
    if stop > min(ary_len(vm, source), ary_len(vm, target)):
        return False
    filled = ary_reserve(vm, target, stop) + start * WORD
    elements = ary_ptr(vm, source)
    left, left_end = elements + start * WORD, elements + middle * WORD
    right, right_end = left_end, elements + stop * WORD
    while left < left_end and right < right_end:
        first, second = vm.word[left], vm.word[right]
        if keys == Qnil:
            order = _plain_order(vm, first, second)
        else:
            order = _plain_order(vm, ary_entry(vm, keys, first >> 1), ary_entry(vm, keys, second >> 1))
        if order == MUST_ASK:
            return False
        if order <= 0:
            vm.word[filled] = first
            left += WORD
        else:
            vm.word[filled] = second
            right += WORD
        filled += WORD
    vm.copy(filled, left, left_end - left)
    vm.copy(filled + left_end - left, right, right_end - right)
    return True
