"""evilr's Empty: a class with no superclass, and so with less than BasicObject has."""

from __future__ import annotations

from evilpy.core.loader import define_function
from evilpy.heap.heap import Value
from evilpy.model.classes import new_class, set_allocator
from evilpy.model.constants import const_entry, const_store
from evilpy.model.methods import PRIVATE
from evilpy.vm.builtins import Builtin
from evilpy.vm.machine import Machine
from structs.ruby26 import T_OBJECT


def initialize(vm: Machine, self: Value) -> None:
    """Takes no arguments."""


def install(vm: Machine) -> None:
    """A program's own Empty stays as it is."""
    if not const_entry(vm, vm.cObject, vm.intern("Empty")):
        empty = new_class(vm, 0)
        set_allocator(vm, empty, T_OBJECT)
        define_function(vm, empty, ["initialize"], Builtin(initialize, has_receiver=True), 0, PRIVATE)
        const_store(vm, vm.cObject, vm.intern("Empty"), empty)
