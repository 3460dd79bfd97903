"""Calling a method as the core library wrote it. As in CRuby, rb_ary_join does not notice a redefined Array#join."""

from __future__ import annotations

from evilpy.core.outline import Statement, signature
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.values import has_type
from evilpy.model.boot import pin
from evilpy.model.classes import module_name
from evilpy.model.hierarchy import ancestors, is_kind_of
from evilpy.model.lookup import CallableMethod, find_method
from evilpy.model.methods import CFUNC, PUBLIC, new_definition, new_entry
from evilpy.vm.builtins import DECLARATIONS, Builtin, CoreMethod
from evilpy.vm.conversions import describe
from evilpy.vm.invocation import start_method
from evilpy.vm.machine import Machine
from structs.ruby26 import T_CLASS, Qnil

# No undo crosses a call of C, so what was found and pinned for one stays good.
_FOUND: dict[tuple[Machine, str, str], CallableMethod] = {}


def call_core(
    vm: Machine, owner: str, name: str, receiver: Value, *arguments: Value, block: Value = Qnil, keywords: bool = False
) -> Value:
    module = vm.core_class(owner)
    if owner != "Kernel" and not is_kind_of(vm, receiver, module):
        raise Raise("TypeError", f"wrong argument type {describe(vm, receiver)} (expected {owner})")
    if (vm, owner, name) not in _FOUND:
        _FOUND[vm, owner, name] = core_method(vm, module, name)
    return vm.finish(start_method(vm, _FOUND[vm, owner, name], receiver, list(arguments), block, keywords))


def call_kernel(vm: Machine, name: str, *arguments: Value) -> Value:
    return call_core(vm, "Kernel", name, vm.main, *arguments)


def is_core(vm: Machine, method: CallableMethod) -> bool:
    return method.kind == CFUNC and type(vm.functions[vm.def_body[method.definition]]) in (Builtin, CoreMethod)


def core_method(vm: Machine, module: Value, name: str) -> CallableMethod:
    klass = module if has_type(vm, module, T_CLASS) else vm.cObject
    method = find_method(vm, klass, vm.intern(name))
    if method and is_core(vm, method):
        handle, owner = vm.def_body[method.definition], vm.me_owner[method.entry]
    else:
        handle, owner = _as_first_defined(vm, klass, name)
    entry = new_entry(vm, owner, vm.intern(name), new_definition(vm, CFUNC, vm.intern(name), handle), PUBLIC)
    return CallableMethod(vm, pin(vm, entry), entry, owner)


def _as_first_defined(vm: Machine, klass: Value, name: str) -> tuple[int, Value]:
    """The method tables have lost it, but vm.functions never forgets."""
    declared = {body: names for declarations in DECLARATIONS.values() for names, body, _ in declarations}
    for owner in ancestors(vm, klass):
        wanted = {f"{module_name(vm, owner)}{separator}{name}" for separator in ("#", ".#")}
        for handle, body in enumerate(vm.functions):
            if isinstance(body, CoreMethod):
                header = signature(Statement(body.source, body.line)) if body.scope == owner else None
                if header and header.name == name and not header.is_singleton:
                    return handle, owner
            elif body and wanted.intersection(declared.get(body, ())):
                return handle, owner
    raise Raise("NoMethodError", f"the C API needs {module_name(vm, klass)}#{name}, which is gone")
