"""The ways from an object to its structs, and from an address back to an object."""

from __future__ import annotations

from functools import partial

from evilpy.evil.editing import is_internal, need_class_or_module, need_slot, refuse
from evilpy.heap.errors import Corruption
from evilpy.heap.heap import Value
from evilpy.heap.numbers import new_integer
from evilpy.heap.pages import is_object
from evilpy.heap.strings import new_text
from evilpy.model.classes import singleton_class
from evilpy.model.constants import const_store
from evilpy.model.hierarchy import chain, class_of, super_of
from evilpy.vm.builtins import BigInt, builtin
from evilpy.vm.machine import Machine
from structs.ruby26 import CONST_DEPRECATED, Qnil
lazy from evilpy.evil.faults import explain


def install(vm: Machine) -> None:
    vm.explain_fault = partial(_explain, vm)
    # What a stale cache holds must outlive its place in a table.
    vm.collector.root_sources.append(lambda: vm.collector.mark(() if vm.caches.missed is None else vm.caches.readers))
    const_store(vm, vm.cObject, vm.intern("KernellessObject"), vm.cBasicObject)
    for name in ("Fixnum", "Bignum"):
        vm.const_flag[const_store(vm, vm.cObject, vm.intern(name), vm.cInteger)] = CONST_DEPRECATED


def _explain(vm: Machine, fault: Corruption) -> str:
    return explain(vm, fault)


def classification(vm: Machine, value: Value) -> list[Value]:
    """An object, its klass, the klass of that and so on, up to and with the first that comes again."""
    found: list[Value] = []
    while value not in found:
        found.append(value)
        value = class_of(vm, value)
    return [*found, value]


def object_at(vm: Machine, address: int) -> Value:
    if not is_object(vm, address):
        raise refuse(f"{address:#x} is not the address of an object", "ArgumentError")
    return address


def _view(vm: Machine, value: Value) -> Value:
    vm.core_class("RubyInternal")
    return vm.call_primitive("slot_view", value)


def _safe(vm: Machine, value: Value) -> Value:
    """An include class or a hidden object has no methods to call, so Ruby gets its struct instead."""
    return _view(vm, value) if is_internal(vm, value) else value


@builtin("Kernel#internal")
def internal(vm: Machine, self: Value) -> Value:
    return _view(vm, need_slot(vm, self, "get the struct of"))


@builtin("Kernel#internal_class")
def internal_class(vm: Machine, self: Value) -> Value:
    return class_of(vm, internal(vm, self))


@builtin("Kernel#internal_ptr")
def internal_ptr(vm: Machine, self: Value, *arguments: Value) -> Value:
    address = new_integer(vm, need_slot(vm, self, "get a pointer to"))
    vm.call(vm.main, "require", new_text(vm, "fiddle"))
    return vm.call(vm.core_class("Fiddle::Pointer"), "new", address, *arguments)


@builtin("Kernel#meta_class")
def meta_class(vm: Machine, self: Value) -> Value:
    return singleton_class(vm, self)


@builtin("Kernel#actual_class")
def actual_class(vm: Machine, self: Value) -> Value:
    return _safe(vm, class_of(vm, self))


@builtin("Kernel#classification")
def classification_(vm: Machine, self: Value) -> list[Value]:
    return [_safe(vm, value) for value in classification(vm, self)]


@builtin("Module#actual_superclass")
def actual_superclass(vm: Machine, self: Value) -> Value:
    return _safe(vm, super_of(vm, need_class_or_module(vm, self), 0) or Qnil)


@builtin("Module#actual_ancestors")
def actual_ancestors(vm: Machine, self: Value) -> list[Value]:
    return [*(_safe(vm, link) for link in list(chain(vm, need_class_or_module(vm, self)))), Qnil]


@builtin("Integer#ptr2ref")
def ptr2ref(vm: Machine, self: BigInt) -> Value:
    return _safe(vm, object_at(vm, self))
