"""Making an Enumerator, whose hidden fields say what to call on what, and how to tell its size."""

from __future__ import annotations

from evilpy.heap.arrays import new_array
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_text
from evilpy.model.constants import const_entry, const_store
from evilpy.model.hierarchy import is_kind_of
from evilpy.model.ivars import ivar_get, ivar_items, ivar_set
from evilpy.vm.builtins import Mutable, Name, primitive
from evilpy.vm.machine import Machine
from evilpy.vm.objects import allocate
from structs.ruby26 import Qnil, Qundef

AUTOLOADS = {
    "Lazy": "enumerator/lazy",
    "Chain": "enumerator/chain",
    "Product": "enumerator/chain",
    "ArithmeticSequence": "enumerator/arithmetic_sequence",
}


def install(vm: Machine) -> None:
    for name, library in AUTOLOADS.items():
        const_store(vm, vm.core_class("Enumerator"), vm.intern(name), Qundef, new_text(vm, library))


def _with_fields(vm: Machine, klass: Value, **fields: Value) -> Value:
    enumerator = allocate(vm, klass)
    for name, value in fields.items():
        ivar_set(vm, enumerator, vm.intern(name), value)
    return enumerator


@primitive
def enumerator_new(vm: Machine, receiver: Value, method: Value, arguments: Value, size: Value) -> Value:
    """`size` is a number, nil, something to call, or the name of the receiver's method that knows.

    Enumerating a Lazy gives a Lazy.
    """
    klass = vm.core_class("Enumerator")
    entry = const_entry(vm, klass, vm.intern("Lazy"))
    if entry and vm.const_value[entry] != Qundef and is_kind_of(vm, receiver, vm.const_value[entry]):
        klass = vm.const_value[entry]
    return _with_fields(vm, klass, receiver=receiver, method=method, arguments=arguments, size=size)


@primitive
def enumerator_sized(vm: Machine, receiver: Value, method: Value, *arguments: Value) -> Value:
    """An Enumerator with as many elements as its receiver."""
    return enumerator_new(vm, receiver, method, new_array(vm, arguments), vm.symbol("size"))


@primitive
def enumerator_unsized(vm: Machine, receiver: Value, method: Value, *arguments: Value) -> Value:
    return enumerator_new(vm, receiver, method, new_array(vm, arguments), Qnil)


@primitive
def enumerator_sequence(
    vm: Machine, receiver: Value, method: Value, arguments: Value, first: Value, last: Value, step: Value, open: Value
) -> Value:
    klass = vm.core_class("Enumerator::ArithmeticSequence")
    return _with_fields(
        vm, klass, receiver=receiver, method=method, arguments=arguments, begin=first, end=last, step=step, open=open
    )


@primitive
def enumerator_field(vm: Machine, enumerator: Value, name: Name) -> Value:
    return ivar_get(vm, enumerator, vm.intern(name))


@primitive
def enumerator_set(vm: Machine, enumerator: Value, name: Name, value: Value) -> Value:
    ivar_set(vm, enumerator, vm.intern(name), value)
    return enumerator


@primitive
def enumerator_copy(vm: Machine, enumerator: Mutable, source: Value) -> Value:
    for name, value in ivar_items(vm, source):
        ivar_set(vm, enumerator, name, value)
    return enumerator
