"""A Machine with the core library loaded."""

from __future__ import annotations

import importlib

from evilpy.core.loader import load_features, open_module
from evilpy.core.outline import Body
from evilpy.heap.allocator import new_object
from evilpy.heap.heap import DEFAULT_LIMIT
from evilpy.heap.strings import new_text
from evilpy.model.boot import pin
from evilpy.model.constants import const_entries, const_store
from evilpy.model.hierarchy import is_module
from evilpy.model.ivars import ivar_set
from evilpy.model.operators import OperatorWatch
from evilpy.vm.machine import Machine
from structs.ruby26 import T_OBJECT, Qundef

# Each of these packages lists, in its __init__.py:
#   FEATURES   the features that every Machine starts with
#   LIBRARIES  the features that `require NAME` loads, by NAME
#   AUTOLOADS  the constants that require a library when first used
#   FALLBACKS  the same, for names that programs use for their own classes: they wait for const_missing
PACKAGES = ("core.objects", "core.numbers", "core.text", "core.collections", "core.system", "evil")


def _listed(table: str) -> list[tuple[str, dict[str, tuple[str, ...]]]]:
    return [
        (name.replace(".", "/"), getattr(importlib.import_module(f"evilpy.{name}"), table, {})) for name in PACKAGES
    ]


def library_features(name: str) -> list[str] | None:
    """The features of a built-in library, or None if there is no such library."""
    for folder, libraries in _listed("LIBRARIES"):
        if name in libraries:
            return [f"{folder}/{feature}" for feature in libraries[name]]
    return None


def fallback_library(constant: str) -> str:
    return next((str(names[constant]) for _, names in _listed("FALLBACKS") if constant in names), "")


def new_machine(limit: int = DEFAULT_LIMIT) -> Machine:
    vm = Machine(limit)
    for _, autoloads in _listed("AUTOLOADS"):
        for constant, library in autoloads.items():
            outer, _, name = constant.rpartition("::")
            namespace = open_module(vm, Body("class", outer, None, [])) if outer else vm.cObject
            const_store(vm, namespace, vm.intern(name), Qundef, new_text(vm, str(library)))
    load_features(vm, *(f"{folder}/{feature}" for folder, features in _listed("FEATURES") for feature in features))
    for id_, entry in const_entries(vm, vm.cObject).items():
        if is_module(vm, vm.const_value[entry]):
            vm.core_classes[vm.id_name(id_)] = vm.const_value[entry]
    vm.no_memory_error = pin(vm, new_object(vm, T_OBJECT, vm.core_class("NoMemoryError")))
    ivar_set(vm, vm.no_memory_error, vm.intern("mesg"), new_text(vm, "failed to allocate memory"))
    vm.operators = OperatorWatch(vm)
    vm.handles.clear()
    return vm
