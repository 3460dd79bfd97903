"""Ranges, structs and time."""

from __future__ import annotations

from evilpy.cext.core_methods import call_core
from evilpy.cext.link import write
from evilpy.cext.signatures import (
    Array,
    Id,
    Int,
    IntPointer,
    Long,
    LongPointer,
    Module,
    ValuePointer,
    api,
    constructor,
    forward,
    wrong_type,
)
from evilpy.core.collections import spans
from evilpy.heap.arrays import ary_values
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.numbers import new_integer
from evilpy.heap.values import has_type, is_truthy
from evilpy.model.boot import pin
from evilpy.model.classes import class_name
from evilpy.model.hierarchy import is_kind_of
from evilpy.vm import conversions
from evilpy.vm.machine import Machine
from evilpy.vm.objects import check_range_ends, range_of
from structs.ruby26 import T_CLASS, Qfalse, Qnil, Qtrue, Qundef


@constructor
def rb_range_new(vm: Machine, first: Value, last: Value, is_exclusive: bool) -> Value:
    check_range_ends(vm, first, last)
    return range_of(vm, first, last, is_exclusive)


@api
def rb_range_values(vm: Machine, span: Value, first: ValuePointer, last: ValuePointer, excludes: IntPointer) -> bool:
    ends = [conversions.check_call(vm, span, name) for name in ("begin", "end", "exclude_end?")]
    if Qundef in ends:
        return False
    write(first, ends[0])
    write(last, ends[1])
    write(excludes, is_truthy(ends[2]), "i")
    return True


@api
def rb_range_beg_len(
    vm: Machine, span: Value, start: LongPointer, length: LongPointer, size: Long, strictness: Int
) -> Value:
    """Strictness 0 answers nil for a range outside, 1 raises but lets it run past the end, and 2 just raises."""
    if not spans.is_range(vm, span):
        return Qfalse
    first = spans.range_start(vm, span, size)
    if first < 0 or (strictness != 1 and first > size):
        if strictness:
            raise Raise("RangeError", f"{conversions.inspect(vm, span)} out of range")
        return Qnil
    count = spans.range_length(vm, span, first, size)
    write(start, first)
    write(length, count if strictness == 1 else min(count, size - first))
    return Qtrue


@api
def evilpy_struct_define(vm: Machine, outer: Value, name: str | None, members: Value) -> Value:
    klass = vm.call(vm.cStruct, "new", *ary_values(vm, members))
    if name:
        call_core(vm, "Module", "const_set", vm.cStruct if outer == Qnil else outer, vm.symbol(name), pin(vm, klass))
    return klass


@api
def evilpy_data_define(vm: Machine, parent: Value, members: Value) -> Value:
    if parent and not has_type(vm, parent, T_CLASS):
        raise wrong_type(vm, parent, "Class")
    return vm.call(parent or vm.core_class("Data"), "define", *ary_values(vm, members))


@api
def rb_struct_s_members(vm: Machine, klass: Module) -> Value:
    return vm.call(klass, "members")


@api
def rb_struct_getmember(vm: Machine, record: Value, name: Id) -> Value:
    return call_core(vm, "Struct", "[]", record, vm.id_symbol(name))


@api
def rb_struct_initialize(vm: Machine, record: Value, values: Array) -> Value:
    call_core(vm, "Struct", "initialize", record, *ary_values(vm, values))
    return Qnil


forward("Struct", 0, rb_struct_size="size", rb_struct_members="members")
forward("Struct", 1, rb_struct_aref="[]")
forward("Struct", 2, rb_struct_aset="[]=")


@api
def rb_time_nano_new(vm: Machine, seconds: Long, nanoseconds: Long) -> Value:
    return vm.call(
        vm.core_class("Time"), "at", new_integer(vm, seconds), new_integer(vm, nanoseconds), vm.symbol("nsec")
    )


@api
def rb_time_new(vm: Machine, seconds: Long, microseconds: Long) -> Value:
    return rb_time_nano_new(vm, seconds, microseconds * 1000)


@api
def rb_time_num_new(vm: Machine, seconds: Value, offset: Value) -> Value:
    time = vm.call(vm.core_class("Time"), "at", seconds)
    return time if offset == Qnil else call_core(vm, "Time", "localtime", time, offset)


@api
def evilpy_split_time(vm: Machine, value: Value, seconds: LongPointer, nanoseconds: LongPointer) -> None:
    if not any(is_kind_of(vm, value, vm.core_class(name)) for name in ("Time", "Numeric")):
        raise Raise("TypeError", f"can't convert {class_name(vm, value)} into time")
    time = rb_time_num_new(vm, value, Qnil)
    write(seconds, conversions.to_long(vm, call_core(vm, "Time", "to_i", time)))
    write(nanoseconds, conversions.to_long(vm, call_core(vm, "Time", "nsec", time)))


forward("Time", 0, rb_time_utc_offset="utc_offset")
