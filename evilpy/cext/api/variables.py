"""Global variables, and those among them whose value C keeps or works out."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from evilpy.cext.boundary import Call, Extension
from evilpy.cext.link import read_word, write
from evilpy.cext.signatures import Callback, Pointer, ValuePointer, api
from evilpy.heap.errors import Raise, not_supported
from evilpy.heap.heap import STATE, Value
from evilpy.heap.st import st_lookup
from evilpy.vm.machine import Machine
from evilpy.vm.variables import GLOBAL_GETTERS, GLOBAL_SETTERS, global_get, global_set, global_store
from structs.ruby26 import Qfalse


class Hooked(NamedTuple):
    extension: Extension
    variable: int
    getter: int
    setter: int
    is_read_only: bool


# The tables of getters and setters serve every VM, so a name that one has hooked must stay ordinary in the rest.
_HOOKED: dict[str, dict[Machine, Hooked]] = {}


def _with_sigil(name: str) -> str:
    return f"${name.removeprefix('$')}"


def _get(name: str, vm: Machine) -> Value:
    if not (hooked := _HOOKED[name].get(vm)):
        return st_lookup(vm, vm.vm_global_tbl[STATE], vm.intern(name))
    call = Call(hooked.extension, role=f"the getter of {name}")
    if hooked.getter:
        return call.value(call.run(hooked.getter, vm.intern(name), [hooked.variable]))
    return call.value(read_word(hooked.variable)) if hooked.variable else Qfalse


def _set(target: str, vm: Machine, name: str, value: Value) -> None:
    if not (hooked := _HOOKED[target].get(vm)):
        global_store(vm, target, value)
    elif hooked.is_read_only:
        raise Raise("NameError", f"{name} is a read-only variable", name=vm.symbol(name))
    elif hooked.setter:
        call = Call(hooked.extension, role=f"the setter of {name}")
        call.run(hooked.setter, value, [vm.intern(target), hooked.variable])
    else:
        write(hooked.variable, value)


def _hook(call: Call, name: str, variable: int, getter: int = 0, setter: int = 0, is_read_only: bool = False) -> None:
    name = _with_sigil(name)
    if name not in _HOOKED and (name in GLOBAL_GETTERS or name in GLOBAL_SETTERS):
        raise not_supported(f"redefining {name} from C")
    _HOOKED.setdefault(name, {})[call.vm] = Hooked(call.extension, variable, getter, setter, is_read_only)
    GLOBAL_GETTERS[name], GLOBAL_SETTERS[name] = partial(_get, name), partial(_set, name)
    if variable:
        call.runtime.holdings.registered.add(variable)


@api
def rb_define_variable(call: Call, name: str, variable: ValuePointer) -> None:
    _hook(call, name, variable)


@api
def rb_define_readonly_variable(call: Call, name: str, variable: Pointer) -> None:
    _hook(call, name, variable, is_read_only=True)


@api
def rb_define_hooked_variable(
    call: Call, name: str, variable: ValuePointer, getter: Callback, setter: Callback
) -> None:
    _hook(call, name, variable, getter, setter)


@api
def rb_define_virtual_variable(call: Call, name: str, getter: Callback, setter: Callback) -> None:
    _hook(call, name, 0, getter, setter, is_read_only=not setter)


@api
def rb_gv_get(vm: Machine, name: str) -> Value:
    return global_get(vm, _with_sigil(name))


@api
def rb_gv_set(vm: Machine, name: str, value: Value) -> Value:
    global_set(vm, _with_sigil(name), value)
    return value
