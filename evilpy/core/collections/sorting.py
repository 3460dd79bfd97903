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
from evilpy.vm.conversions import to_real
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG, T_ARRAY, T_SYMBOL, Qnil

COMPARE = OPERATOR_IDS["<=>"]
MUST_ASK = 2  # beside -1, 0 and 1
EXACT_IN_A_FLOAT = 1 << 53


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


# The steps of a quicksort by numeric keys. `items` and `keys` are the sort's own arrays, of one length.


@primitive
@kernel
def is_plain_number(vm: Machine, value: Value) -> bool:
    if value & FIXNUM_FLAG:
        return abs(value >> 1) <= EXACT_IN_A_FLOAT
    return is_float(vm, value) and float_value(vm, value) == float_value(vm, value)


@kernel
def _is_less(vm: Machine, left: Value, right: Value) -> bool:
    if left & right & FIXNUM_FLAG:
        return left < right
    return to_real(vm, left) < to_real(vm, right)


@kernel
def _swap(vm: Machine, one: int, other: int) -> None:
    value = vm.word[one]
    vm.word[one] = vm.word[other]
    vm.word[other] = value


@primitive
@kernel
def insertion_sort(vm: Machine, items: Value, keys: Value, start: Int, stop: Int) -> bool:
    first = ary_ptr(vm, keys) + start * WORD
    to_item = ary_ptr(vm, items) - ary_ptr(vm, keys)
    for unsorted in range(first + WORD, first + (stop - start) * WORD, WORD):
        place = unsorted
        while place > first and _is_less(vm, vm.word[place], vm.word[place - WORD]):
            _swap(vm, place, place - WORD)
            _swap(vm, place + to_item, place + to_item - WORD)
            place -= WORD
    return True


@kernel
def _median(vm: Machine, first: Value, middle: Value, last: Value) -> Value:
    low = first if _is_less(vm, first, middle) else middle
    high = middle if _is_less(vm, first, middle) else first
    return low if _is_less(vm, last, low) else high if _is_less(vm, high, last) else last


@primitive
@kernel
def partition_by_median(vm: Machine, items: Value, keys: Value, start: Int, stop: Int) -> Int:
    """Hoare's partition. Gives twice the index where the two parts meet, which is odd if they share an element."""
    base = ary_ptr(vm, keys)
    to_item = ary_ptr(vm, items) - base
    left, right = base + start * WORD, base + (stop - 1) * WORD
    pivot = _median(vm, vm.word[left], vm.word[base + (start + stop) // 2 * WORD], vm.word[right])
    while left <= right:
        while _is_less(vm, vm.word[left], pivot):
            left += WORD
        while _is_less(vm, pivot, vm.word[right]):
            right -= WORD
        if left <= right:
            _swap(vm, left, right)
            _swap(vm, left + to_item, right + to_item)
            left += WORD
            right -= WORD
    return (left + right - 2 * base) // WORD + 1
