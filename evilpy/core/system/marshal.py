"""What Marshal must know of an object that Ruby cannot ask without changing it."""

from __future__ import annotations

from evilpy.heap.heap import Value
from evilpy.heap.values import has_type
from evilpy.model.classes import has_singleton
from evilpy.vm.builtins import primitive
from evilpy.vm.machine import Machine
from structs.ruby26 import T_OBJECT


@primitive
def is_plain_object(vm: Machine, value: Value) -> bool:
    return has_type(vm, value, T_OBJECT)


@primitive
def existing_singleton(vm: Machine, value: Value) -> Value | None:
    return vm.klass[value] if has_singleton(vm, value) else None
