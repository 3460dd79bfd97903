"""Finding constants, class variables and globals."""

from __future__ import annotations

from collections.abc import Callable, Iterator, MutableSequence
from typing import cast

from evilpy.compiler.iseq import LAST_MATCH
from evilpy.heap.errors import Raise
from evilpy.heap.heap import STATE, Value
from evilpy.heap.st import st_insert, st_lookup
from evilpy.heap.strings import str_text
from evilpy.heap.values import has_type
from evilpy.model.classes import attached_object, can_have_singleton, iv_table, module_name, singleton_class
from evilpy.model.constants import const_delete, const_entry, const_store, search_const
from evilpy.model.hierarchy import chain, class_of, ext_of, is_module, is_singleton, module_of, obj_class
from evilpy.vm.conversions import check_frozen, inspect, is_overridden
from evilpy.vm.exceptions import name_error
from evilpy.vm.frames import NativeFrames, cref_chain, find_variable
from structs.evilvm import CREF_PUSHED_BY_EVAL, CREF_SINGLETON
from structs.ruby26 import CONST_DEPRECATED, CONST_PRIVATE, T_MODULE, Qnil, Qundef
lazy from evilpy.vm.machine import Machine

# Lexical scope


def cref_class(vm: Machine, cref: Value) -> Value:
    """The default definee. instance_eval leaves making the singleton class to the first thing that needs it."""
    klass = vm.cref_klass[cref]
    return singleton_class(vm, klass) if vm.flags[cref] & CREF_SINGLETON else klass


def lexical_modules(vm: Machine, cref: Value) -> list[Value]:
    """Module.nesting, and then Object for the top level."""
    return [_scope_class(vm, level) for level in cref_chain(vm, cref) if not vm.flags[level] & CREF_PUSHED_BY_EVAL]


def _scope_class(vm: Machine, cref: Value) -> Value:
    """Text can be evaluated inside an Integer or a Symbol, though they can have no singleton class."""
    holder = vm.cref_klass[cref]
    return cref_class(vm, cref) if can_have_singleton(vm, holder) else class_of(vm, holder)


# Constants


def const_value(vm: Machine, owner: Value, name: int, entry: int) -> Value:
    """What an entry holds, after any autoload. Qundef if there is no entry, or the file did not define it."""
    if entry and vm.const_value[entry] == Qundef:
        loaded = vm.call(vm.main, "require", vm.const_file[entry])
        entry = const_entry(vm, owner, name)
        if entry and vm.const_value[entry] == Qundef and loaded:
            const_delete(vm, owner, name)
    if entry and vm.const_flag[entry] & CONST_DEPRECATED:
        vm.warn_deprecated(f"constant {module_name(vm, owner)}::{vm.id_name(name)} is deprecated")
    return vm.const_value[entry] if entry else Qundef


def search_places(vm: Machine, cref: Value, name: int) -> Iterator[tuple[Value, int]]:
    *enclosing, _ = modules = lexical_modules(vm, cref)
    if vm.flags[cref] & (CREF_SINGLETON | CREF_PUSHED_BY_EVAL) == CREF_SINGLETON:  # text under instance_eval
        enclosing.insert(1, obj_class(vm, vm.cref_klass[cref]))
    for module in enclosing:
        yield module, const_entry(vm, module, name)
    innermost = modules[0]
    yield search_const(vm, innermost, name)
    if is_singleton(vm, innermost) and is_module(vm, attached := attached_object(vm, innermost)):
        yield search_const(vm, attached, name)
    if has_type(vm, innermost, T_MODULE):
        yield search_const(vm, vm.cObject, name)


def lexical_const(vm: Machine, cref: Value, name: int) -> Value:
    """A bare constant: the enclosing modules themselves, then the innermost one's ancestors. Qundef if none has it."""
    values = (const_value(vm, owner, name, entry) for owner, entry in search_places(vm, cref, name))
    return next((value for value in values if value != Qundef), Qundef)


def has_lexical_const(vm: Machine, cref: Value, name: int) -> bool:
    return any(_is_or_will_be_set(vm, entry) for _, entry in search_places(vm, cref, name))


def _is_or_will_be_set(vm: Machine, entry: int) -> bool:
    """Asking starts no autoload. Within the very file that is to define a constant, it is not there yet."""
    if not entry or vm.const_value[entry] != Qundef:
        return entry != 0
    feature = str_text(vm, vm.const_file[entry]).lstrip("./").removesuffix(".rb") + ".rb"
    return not any(frame.code.iseq.kind == "top" and frame.code.iseq.path.endswith(feature) for frame in vm.frames())


def scoped_entry(vm: Machine, module: Value, name: int) -> tuple[Value, int]:
    """`module::Name` does not reach the top level's constants through a class."""
    if not is_module(vm, module):
        raise Raise("TypeError", f"{inspect(vm, module)} is not a class/module")
    owner, entry = search_const(vm, module, name)
    return owner, 0 if owner == vm.cObject != module else entry


def scoped_const(vm: Machine, module: Value, name: int) -> Value:
    """Qundef if there is none."""
    owner, entry = scoped_entry(vm, module, name)
    if entry and refuses_private(vm, module, owner, name, entry):
        return Qundef
    return const_value(vm, owner, name, entry)


def has_scoped_const(vm: Machine, module: Value, name: int) -> bool:
    _, entry = scoped_entry(vm, module, name)
    return _is_or_will_be_set(vm, entry) and not vm.const_flag[entry] & CONST_PRIVATE


def refuses_private(vm: Machine, module: Value, owner: Value, name: int, entry: int) -> bool:
    """A private constant is an error, unless the module has a const_missing of its own to ask."""
    if not vm.const_flag[entry] & CONST_PRIVATE:
        return False
    if is_overridden(vm, module, "const_missing"):
        return True
    text = vm.id_name(name)
    raise name_error(vm, f"private constant {module_name(vm, owner)}::{text} referenced", text, owner)


def const_set(vm: Machine, module: Value, name: int, value: Value) -> Value:
    const_define(vm, module, name, value)
    announce_constant(vm, module, name)
    return value


def const_define(vm: Machine, module: Value, name: int, value: Value) -> Value:
    """An assignment, short of its hook."""
    if not is_module(vm, module):
        raise Raise("TypeError", f"{inspect(vm, module)} is not a class/module")
    check_frozen(vm, module)
    vm.keep(value)
    if (former := const_entry(vm, module, name)) and vm.const_value[former] != Qundef:
        prefix = "" if module == vm.cObject else f"{module_name(vm, module)}::"
        note = ""
        if vm.const_file[former] != Qnil:
            place = f"{str_text(vm, vm.const_file[former])}:{vm.const_line[former]}"
            note = f"\n{place}: warning: previous definition of {vm.id_name(name)} was here"
        vm.warn(f"already initialized constant {prefix}{vm.id_name(name)}{note}")
    frame = vm.program_frame()
    file = vm.fstring(frame.code.iseq.path.encode(errors="surrogateescape")) if frame else Qnil
    const_store(vm, module, name, value, file, frame.line if frame else 0)
    return value


def announce_constant(vm: Machine, module: Value, name: int) -> None:
    if is_overridden(vm, module, "const_added"):
        vm.call(module, "const_added", vm.id_symbol(name))


# Class variables


def cvar_base(vm: Machine, cref: Value, probing: bool = False) -> Value:
    *enclosing, top = lexical_modules(vm, cref)
    base = next((module for module in enclosing if not is_singleton(vm, module)), 0)
    if not base and not probing:
        raise Raise("RuntimeError", "class variable access from toplevel")
    return base or top


def cvar_holders(vm: Machine, module: Value) -> list[Value]:
    """The modules whose class variables this one shares."""
    holders = [module_of(vm, link) for link in chain(vm, module)]
    if is_singleton(vm, module) and is_module(vm, attached := attached_object(vm, module)):
        holders[1:] = [module_of(vm, link) for link in chain(vm, attached)]
    return list(dict.fromkeys(holders))


def cvar_owners(vm: Machine, module: Value, name: int) -> list[Value]:
    holders = cvar_holders(vm, module)
    return [holder for holder in holders if st_lookup(vm, vm.ext_iv_tbl[ext_of(vm, holder)], name) != Qundef]


def _cvar_owner(vm: Machine, module: Value, name: int) -> Value:
    owners = cvar_owners(vm, module, name)
    if len(owners) > 1:
        nearest, furthest = module_name(vm, owners[0]), module_name(vm, owners[-1])
        raise Raise("RuntimeError", f"class variable {vm.id_name(name)} of {nearest} is overtaken by {furthest}")
    return owners[0] if owners else 0


def cvar_get(vm: Machine, module: Value, name: int) -> Value:
    if not (owner := _cvar_owner(vm, module, name)):
        text = vm.id_name(name)
        raise name_error(vm, f"uninitialized class variable {text} in {module_name(vm, module)}", text, module)
    return st_lookup(vm, iv_table(vm, owner), name)


def cvar_set(vm: Machine, module: Value, name: int, value: Value) -> None:
    st_insert(vm, iv_table(vm, check_frozen(vm, _cvar_owner(vm, module, name) or module)), name, value)


# Globals


GLOBAL_GETTERS: dict[str, Callable[..., object]] = {}
GLOBAL_SETTERS: dict[str, Callable[..., object]] = {}


def global_getter[Function: Callable[..., object]](*names: str) -> Callable[[Function], Function]:
    """Works a global out with `getter(vm) -> Value`. It is read-only unless it has a setter too."""

    def declare(getter: Function) -> Function:
        GLOBAL_GETTERS.update(dict.fromkeys(names, getter))
        return getter

    return declare


def global_setter[Function: Callable[..., object]](*names: str) -> Callable[[Function], Function]:
    """Runs `setter(vm, name, value)` in place of an assignment. It may go on to `global_store`."""

    def declare(setter: Function) -> Function:
        GLOBAL_SETTERS.update(dict.fromkeys(names, setter))
        return setter

    return declare


def global_target(vm: Machine, name: str) -> str:
    aliased = st_lookup(vm, vm.vm_global_aliases[STATE], vm.intern(name))
    return name if aliased == Qundef else vm.symbol_name(aliased)


def global_lookup(vm: Machine, name: str) -> Value:
    """The value, or Qundef if it was never assigned."""
    name = global_target(vm, name)
    if getter := GLOBAL_GETTERS.get(name):
        return cast("Value", getter(vm))
    return st_lookup(vm, vm.vm_global_tbl[STATE], vm.intern(name))


def global_get(vm: Machine, name: str) -> Value:
    value = global_lookup(vm, name)
    return Qnil if value == Qundef else value


def global_set(vm: Machine, name: str, value: Value) -> None:
    target = global_target(vm, name)
    if target in GLOBAL_GETTERS and target not in GLOBAL_SETTERS:
        raise name_error(vm, f"{name} is a read-only variable", name, Qnil)
    GLOBAL_SETTERS.get(target, global_store)(vm, target, value)


def global_store(vm: Machine, name: str, value: Value) -> None:
    st_insert(vm, vm.vm_global_tbl[STATE], vm.intern(name), value)


# $~ is a hidden local of the calling method, which has one only if its text could read it.


def _last_match_place(vm: Machine) -> tuple[MutableSequence[Value], int] | None:
    """Machine code keeps that variable in an environment, so its frames need not be rebuilt."""
    frame, env = vm.frame, None
    while frame.depth and env is None:
        if isinstance(frame, NativeFrames):
            env = frame.program_env()
        elif not frame.code.iseq.core:
            if LAST_MATCH in frame.code.iseq.locals:
                return frame.locals, frame.code.iseq.locals.index(LAST_MATCH)
            env = frame.outer
        frame = frame.caller
    address = find_variable(vm, env, LAST_MATCH) if env else 0
    return (cast("MutableSequence[Value]", vm.word), address) if address else None


def last_match(vm: Machine) -> Value:
    place = _last_match_place(vm)
    return place[0][place[1]] if place else Qnil


def set_last_match(vm: Machine, match: Value) -> Value:
    if place := _last_match_place(vm):
        place[0][place[1]] = match
    return match
