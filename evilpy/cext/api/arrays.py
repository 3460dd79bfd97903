"""Arrays."""

from __future__ import annotations

from evilpy.cext.boundary import Call
from evilpy.cext.core_methods import call_core
from evilpy.cext.link import read_words, write
from evilpy.cext.signatures import (
    ANY_COUNT,
    Array,
    Long,
    LongValues,
    MutableArray,
    Pointer,
    ValuePointer,
    alive,
    api,
    constructor,
    declare,
    forward,
)
from evilpy.heap import arrays
from evilpy.heap.errors import Raise
from evilpy.heap.heap import WORD, Value
from evilpy.heap.numbers import new_integer
from evilpy.vm.conversions import try_convert
from evilpy.vm.machine import Machine
from structs.ruby26 import T_ARRAY, Qnil


def _size(size: int) -> int:
    if size < 0:
        raise Raise("ArgumentError", "negative array size (or size too big)")
    return size


@constructor
def rb_ary_new(vm: Machine) -> Value:
    return arrays.new_array(vm)


@declare("rb_ary_new2", collects=True)
def rb_ary_new_capa(vm: Machine, capacity: Long) -> Value:
    return arrays.ary_alloc(vm, vm.cArray, _size(capacity))


@declare("rb_ary_tmp_new", collects=True)
def rb_ary_hidden_new(vm: Machine, capacity: Long) -> Value:
    return arrays.ary_alloc(vm, 0, _size(capacity))


@declare("rb_ary_new4", collects=True)
def rb_ary_new_from_values(vm: Machine, values: LongValues) -> Value:
    return arrays.new_array(vm, values)


@constructor
def rb_assoc_new(vm: Machine, first: Value, second: Value) -> Value:
    return arrays.new_array(vm, [first, second])


@declare("rb_ary_resurrect", collects=True)
def rb_ary_dup(vm: Machine, array: Array) -> Value:
    return arrays.new_array(vm, arrays.ary_values(vm, array))


@api
def rb_ary_to_ary(vm: Machine, value: Value) -> Value:
    array = try_convert(vm, value, T_ARRAY, "to_ary")
    return arrays.new_array(vm, [value]) if array == Qnil else array


@api
def evilpy_array_ptr(call: Call, array: Array) -> ValuePointer:
    return call.lend(array, arrays.ary_ptr(call.vm, array))


@api
def rb_ary_modify(vm: Machine, array: MutableArray) -> None:
    arrays.ary_reserve(vm, array, arrays.ary_len(vm, array))


@api
def rb_ary_push(vm: Machine, array: MutableArray, item: Value) -> Value:
    return arrays.ary_push(vm, array, item)


@api
def rb_ary_cat(call: Call, array: MutableArray, items: Pointer, count: Long) -> Value:
    added = arrays.new_array(call.vm, [alive(call, item) for item in read_words(items, count)])
    return arrays.ary_concat(call.vm, array, added)


@api
def rb_ary_pop(vm: Machine, array: MutableArray) -> Value:
    return arrays.ary_pop(vm, array)


@api
def rb_ary_shift(vm: Machine, array: MutableArray) -> Value:
    return arrays.ary_shift(vm, array)


@api
def rb_ary_unshift(vm: Machine, array: MutableArray, item: Value) -> Value:
    return arrays.ary_unshift(vm, array, item)


@api
def rb_ary_store(vm: Machine, array: MutableArray, index: Long, item: Value) -> None:
    arrays.ary_store(vm, array, index, item)


@api
def rb_ary_resize(vm: Machine, array: MutableArray, length: Long) -> Value:
    arrays.ary_resize(vm, array, _size(length))
    return array


@api
def rb_ary_subseq(vm: Machine, array: Array, start: Long, length: Long) -> Value:
    return arrays.ary_subseq(vm, array, start, length)


@api
def rb_mem_clear(vm: Machine, values: ValuePointer, count: Long) -> None:
    for index in range(count):
        write(values + index * WORD, Qnil)


@api
def rb_ary_delete_at(vm: Machine, array: Value, index: Long) -> Value:
    return call_core(vm, "Array", "delete_at", array, new_integer(vm, index))


@api
def rb_ary_rotate(vm: Machine, array: Value, count: Long) -> Value:
    return call_core(vm, "Array", "rotate!", array, new_integer(vm, count))


@api
def rb_ary_each(call: Call, array: Value) -> Value:
    return call_core(call.vm, "Array", "each", array, block=call.block)


forward("Array", 0, rb_ary_clear="clear", rb_ary_reverse="reverse!", rb_ary_sort="sort", rb_ary_sort_bang="sort!")
forward("Array", 0, rb_ary_to_s="inspect", rb_ary_freeze="freeze")
forward("Array", 1, rb_ary_join="join", rb_ary_plus="+", rb_ary_concat="concat", rb_ary_includes="include?")
forward("Array", 1, rb_ary_delete="delete", rb_ary_replace="replace", rb_ary_cmp="<=>")
forward("Array", 1, rb_ary_assoc="assoc", rb_ary_rassoc="rassoc")
forward("Array", ANY_COUNT, rb_ary_aref="[]")
