"""Wrapping C's memory in objects, and telling the collector about C's variables."""

from __future__ import annotations

from typing import NoReturn

from evilpy.cext.boundary import Call
from evilpy.cext.signatures import (
    Callback,
    Long,
    Pointer,
    Truth,
    Unsigned,
    ValuePointer,
    api,
    constructor,
    declare,
    wrong_type,
)
from evilpy.core.system import gc
from evilpy.heap.allocator import new_object
from evilpy.heap.errors import Raise
from evilpy.heap.heap import STATE, Value
from evilpy.heap.values import has_type
from evilpy.model.boot import pin
from evilpy.model.classes import NO_ALLOCATOR, allocator_of, set_allocator
from evilpy.vm.machine import Machine
from structs.ruby26 import T_CLASS, T_DATA, T_OBJECT, Qnil


@declare("rb_data_object_alloc", collects=True)
def rb_data_object_wrap(call: Call, klass: Value, data: Pointer, dmark: Callback, dfree: Callback) -> Value:
    vm = call.vm
    if klass and not has_type(vm, klass, T_CLASS):
        raise wrong_type(vm, klass, "Class")
    if klass and klass != vm.cObject and allocator_of(vm, klass) == T_OBJECT:
        set_allocator(vm, klass, NO_ALLOCATOR)  # as CRuby does: `allocate` would give an object with no data
    wrapper = new_object(vm, T_DATA, klass)
    vm.RData_type[wrapper], vm.RData_typed_flag[wrapper], vm.RData_data[wrapper] = dmark, dfree, data
    call.runtime.holdings.add(wrapper, call.extension)
    return wrapper


@constructor
def rb_data_typed_object_wrap(call: Call, klass: Value, data: Pointer, data_type: Pointer) -> Value:
    return rb_data_object_wrap(call, klass, data, data_type, 1)


@api
def evilpy_wrong_type(vm: Machine, value: Value, actual: str | None, expected: str) -> NoReturn:
    if actual:
        raise Raise("TypeError", f"wrong argument type {actual} (expected {expected})")
    raise wrong_type(vm, value, expected)


@api
def evilpy_note_block(call: Call, block: Pointer, size: Long) -> None:
    if size:
        call.runtime.mistakes.blocks[block] = size
    else:
        call.runtime.mistakes.blocks.pop(block, None)


@declare("rb_global_variable")
def rb_gc_register_address(call: Call, variable: ValuePointer) -> None:
    call.runtime.holdings.registered.add(variable)


@api
def rb_gc_unregister_address(call: Call, variable: ValuePointer) -> None:
    call.runtime.holdings.registered.discard(variable)


@api
def rb_gc_register_mark_object(vm: Machine, value: Value) -> None:
    pin(vm, value)


@api
def rb_gc(call: Call) -> None:
    call.vm.collector.request()
    call.runtime.holdings.collect_if_due()


@api
def rb_gc_start(call: Call) -> Value:
    rb_gc(call)
    return Qnil


@api
def rb_gc_count(vm: Machine) -> Unsigned:
    return vm.vm_gc_count[STATE]


@api
def rb_during_gc(call: Call) -> bool:
    return call.role in ("a mark function", "a free function")


@api
def rb_gc_enable(vm: Machine) -> Truth:
    return gc.enable(vm, Qnil)


@api
def rb_gc_disable(vm: Machine) -> Truth:
    return gc.disable(vm, Qnil)
