"""Ranges as indexes into something of a known size: rb_range_beg_len, in two steps."""

from __future__ import annotations

from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.records import struct_get
from evilpy.heap.values import has_type, is_truthy
from evilpy.model.hierarchy import is_kind_of
from evilpy.vm.builtins import Int, primitive
from evilpy.vm.conversions import inspect, to_long
from evilpy.vm.machine import Machine
from evilpy.vm.objects import RANGE_BEGIN, RANGE_END, RANGE_EXCLUSIVE
from structs.ruby26 import T_STRUCT, Qnil


@kernel
def is_range(vm: Machine, value: Value) -> bool:
    return has_type(vm, value, T_STRUCT) and is_kind_of(vm, value, vm.cRange)


@primitive
@kernel
def range_start(vm: Machine, span: Value, size: Int) -> Int:
    """The first index, which is negative when the range starts before the beginning."""
    first = struct_get(vm, span, RANGE_BEGIN)
    start = 0 if first == Qnil else to_long(vm, first)
    return start + size if start < 0 else start


@primitive
@kernel
def range_checked_start(vm: Machine, span: Value, size: Int) -> Int:
    start = range_start(vm, span, size)
    if start < 0:
        raise Raise("RangeError", f"{inspect(vm, span)} out of range")
    return start


@primitive
@kernel
def range_length(vm: Machine, span: Value, start: Int, size: Int) -> Int:
    """How many indexes the range names from `start` on. They may run past `size`."""
    last = struct_get(vm, span, RANGE_END)
    if last == Qnil:
        return max(size - start, 0)
    end = min(to_long(vm, last), 1 << 62)
    if end < 0:
        end += size
    if not is_truthy(struct_get(vm, span, RANGE_EXCLUSIVE)):
        end += 1
    return end - start if end > start else 0
