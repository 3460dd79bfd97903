"""Shortcuts for comparing, hashing and summing elements that are plain numbers, symbols and strings."""

from __future__ import annotations

from evilpy.heap.arrays import ary_len, ary_ptr
from evilpy.heap.hashing import any_hash, are_plainly_eql, is_plain_key, is_plain_string, mix
from evilpy.heap.heap import WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import is_float
from evilpy.heap.strings import str_equal
from evilpy.heap.values import boolean, fixnum, is_immediate
from evilpy.model.lookup import is_core_method
from evilpy.vm.builtins import Int, primitive
from evilpy.vm.conversions import to_real
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG, FLONUM_FLAG, FLONUM_MASK, SPECIAL_SHIFT, Qfalse, Qnil, Qtrue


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
def array_quick_hash(vm: Machine, array: Value) -> Value:
    """Nil if some element has to be asked."""
    code = ary_len(vm, array)
    for address in range(ary_ptr(vm, array), ary_ptr(vm, array) + code * WORD, WORD):
        if not is_plain_key(vm, vm.word[address]):
            return Qnil
        code = hash_fold(vm, code, vm.word[address])
    return fixnum(code)


@primitive
@kernel
def array_quick_eql(vm: Machine, array: Value, other: Value) -> bool:
    """False if they differ, and also if some element has to be asked."""
    size = ary_len(vm, array)
    if size != ary_len(vm, other):
        return False
    for offset in range(0, size * WORD, WORD):
        left, right = vm.word[ary_ptr(vm, array) + offset], vm.word[ary_ptr(vm, other) + offset]
        if left != right and not are_plainly_eql(vm, left, right):
            return False
    return True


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


@primitive
@kernel
def is_unpatched(vm: Machine, klass: Value, name: Value, owner: Value) -> bool:
    return is_core_method(vm, klass, name >> SPECIAL_SHIFT, owner)
