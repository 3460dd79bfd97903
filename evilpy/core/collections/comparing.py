"""Shortcuts for comparing, hashing, summing and sorting elements that are plain numbers, symbols and strings."""

from __future__ import annotations

import math
from typing import TypeAlias

from evilpy.heap.arrays import ary_len, ary_ptr, ary_values
from evilpy.heap.hashing import any_hash, are_flat_eql, flat_array_hash, is_flat_array, is_plain_string, mix
from evilpy.heap.heap import WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import float_value, integer_value, is_float, is_integer
from evilpy.heap.strings import str_bytes, str_equal
from evilpy.heap.values import boolean, fixnum, has_type, is_immediate, type_of
from evilpy.vm.builtins import Int, primitive
from evilpy.vm.conversions import is_overridden, to_real
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG, FLONUM_FLAG, FLONUM_MASK, T_ARRAY, T_SYMBOL, Qfalse, Qnil, Qtrue

SortKey: TypeAlias = "float | bytes | str | tuple[SortKey, ...]"
DEEPEST_SORT_KEY = 4


@kernel
def _are_simply_equal(vm: Machine, value: Value, other: Value) -> Value:
    if value == other:
        return Qtrue
    if is_immediate(value) and is_immediate(other):
        is_mixed = (value & FLONUM_MASK == FLONUM_FLAG) != (other & FLONUM_MASK == FLONUM_FLAG)
        return Qnil if is_mixed else Qfalse
    if is_plain_string(vm, value) and is_plain_string(vm, other):
        return boolean(str_equal(vm, value, other))
    return Qnil


@primitive
@kernel
def array_quick_equal(vm: Machine, array: Value, other: Value) -> Value:
    """True or false, or nil if some element has to be asked."""
    size = ary_len(vm, array)
    if size != ary_len(vm, other):
        return Qfalse
    left, right = ary_ptr(vm, array), ary_ptr(vm, other)
    for offset in range(0, size * WORD, WORD):
        answer = _are_simply_equal(vm, vm.word[left + offset], vm.word[right + offset])
        if answer != Qtrue:
            return answer
    return Qtrue


@primitive
@kernel
def array_quick_order(vm: Machine, array: Value, other: Value) -> Value:
    """What <=> gives if fixnums alone decide it, and otherwise nil."""
    size, other_size = ary_len(vm, array), ary_len(vm, other)
    for offset in range(0, min(size, other_size) * WORD, WORD):
        left, right = vm.word[ary_ptr(vm, array) + offset], vm.word[ary_ptr(vm, other) + offset]
        if not left & right & FIXNUM_FLAG:
            return Qnil
        if left != right:
            return fixnum(-1 if left < right else 1)
    return fixnum(max(min(size - other_size, 1), -1))


@primitive
@kernel
def array_quick_hash(vm: Machine, array: Value) -> Value:
    return fixnum(flat_array_hash(vm, array)) if is_flat_array(vm, array) else Qnil


@primitive
@kernel
def array_quick_eql(vm: Machine, array: Value, other: Value) -> bool:
    return is_flat_array(vm, array) and is_flat_array(vm, other) and are_flat_eql(vm, array, other)


@primitive
@kernel
def hash_fold(vm: Machine, code: Int, element: Value) -> Int:
    return mix(code ^ any_hash(vm, element))


@primitive
def hash_of_values(vm: Machine, *values: Value) -> Int:
    code = len(values)
    for value in values:
        code = hash_fold(vm, code, value)
    return code


@primitive
@kernel
def lost_in_sum(vm: Machine, total: Value, value: Value, rounded: float) -> float:
    """What rounding took from `total + value`. Adding these up at the end is Kahan-Babuska summation."""
    is_real = (total & FIXNUM_FLAG or is_float(vm, total)) and (value & FIXNUM_FLAG or is_float(vm, value))
    if not is_real or rounded - rounded != 0.0:  # not finite
        return 0.0
    left, right = to_real(vm, total), to_real(vm, value)
    return left - rounded + right if abs(left) >= abs(right) else right - rounded + left


def _sort_key(vm: Machine, value: Value, samples: dict[int, Value], depth: int = 0) -> SortKey:
    """A Python value that sorts as `value` does. `samples` collects one value of each type."""
    samples[type_of(vm, value)] = value
    if is_integer(vm, value):
        return integer_value(vm, value)
    if is_plain_string(vm, value):
        return str_bytes(vm, value)
    if is_float(vm, value) and not math.isnan(number := float_value(vm, value)):
        return number
    if type_of(vm, value) == T_SYMBOL:
        return vm.symbol_name(value)
    if has_type(vm, value, T_ARRAY) and vm.klass[value] == vm.cArray and depth < DEEPEST_SORT_KEY:
        return tuple(_sort_key(vm, element, samples, depth + 1) for element in ary_values(vm, value))
    raise TypeError("this key has to be asked")


@primitive
def sorted_by_plain_keys(vm: Machine, items: Value, keys: Value) -> list[Value] | None:
    """Gives nil unless every comparison is one that the core library would make without running Ruby."""
    words = ary_values(vm, keys)
    samples = {0: fixnum(0)}
    try:
        if all(word & FIXNUM_FLAG for word in words):
            order = sorted(range(len(words)), key=words.__getitem__)
        else:
            plain = [_sort_key(vm, word, samples) for word in words]
            order = sorted(range(len(words)), key=plain.__getitem__)
    except TypeError:
        return None
    if any(is_overridden(vm, sample, "<=>") for sample in samples.values()):
        return None
    return list(map(ary_values(vm, items).__getitem__, order))
