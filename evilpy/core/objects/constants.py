"""A module's constants and class variables, by name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import takewhile

from evilpy.core.startup import fallback_library
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.id_table import id_serial
from evilpy.heap.st import st_delete, st_items
from evilpy.heap.strings import new_text, str_text
from evilpy.heap.values import fixnum, has_type, type_of
from evilpy.model.caches import CONSTANTS
from evilpy.model.classes import iv_table, module_name
from evilpy.model.constants import const_delete, const_entries, const_entry, const_store
from evilpy.model.hierarchy import ancestors, is_module, real_class
from evilpy.model.symbols import scope_of
from evilpy.vm import variables
from evilpy.vm.builtins import Name, builtin
from evilpy.vm.conversions import check_call, check_frozen, to_name, to_str
from evilpy.vm.exceptions import name_error
from evilpy.vm.frames import Frame
from evilpy.vm.machine import Machine
from evilpy.vm.variables import const_value, cvar_holders, cvar_owners, lexical_modules, scoped_const
from structs.ruby26 import CONST_DEPRECATED, CONST_PRIVATE, ID_CLASS, ID_CONST, T_MODULE, T_SYMBOL, Qnil, Qundef


def _constant_id(vm: Machine, module: Value, name: str) -> int:
    if scope_of(name) != ID_CONST:
        raise name_error(vm, f"wrong constant name {name}", name, module)
    return vm.intern(name)


def _qualified(vm: Machine, module: Value, name: str) -> str:
    return name if module == vm.cObject else f"{module_name(vm, module)}::{name}"


def _places(vm: Machine, module: Value, inherit: bool, reach_top: bool) -> list[Value]:
    """The modules that a search by name looks in, in order."""
    if not inherit:
        return [module]
    places = [module, *ancestors(vm, module)]
    if not reach_top and module != vm.cObject:
        return [place for place in places if place != vm.cObject]
    return places + ancestors(vm, vm.cObject) if has_type(vm, module, T_MODULE) else places


def _entries(vm: Machine, places: Iterable[Value], name: int) -> Iterator[tuple[Value, int]]:
    for place in dict.fromkeys(places):
        if entry := const_entry(vm, place, name):
            yield place, entry


def _path(vm: Machine, module: Value, path: Value) -> tuple[Value, list[str]]:
    """Where a path such as "::A::B" starts, and its names. A Symbol is one name."""
    text = to_name(vm, path)
    if type_of(vm, path) == T_SYMBOL:
        return module, [text]
    parts = text.removeprefix("::").split("::")
    return vm.cObject if text.startswith("::") else module, [
        part if part and ":" not in part else text for part in parts
    ]


def _check_namespace(vm: Machine, value: Value, path: Value) -> Value:
    if not is_module(vm, value):
        raise Raise("TypeError", f"{to_name(vm, path)} does not refer to class/module")
    return value


def _first_value(vm: Machine, places: list[Value], name: int) -> Value:
    values = (const_value(vm, owner, name, entry) for owner, entry in _entries(vm, places, name))
    return next((value for value in values if value != Qundef), Qundef)


@builtin("Module#const_get")
def const_get(vm: Machine, self: Value, path: Value, inherit: bool = True) -> Value:
    value, names = _path(vm, self, path)
    for index, text in enumerate(names):
        module = _check_namespace(vm, value, path)
        name = _constant_id(vm, module, text)
        value = _first_value(vm, _places(vm, module, inherit, reach_top=index == 0), name)
        if value == Qundef:
            value = vm.call(module, "const_missing", vm.id_symbol(name))
    return value


def _find_entry(vm: Machine, module: Value, path: Value, inherit: bool) -> int:
    """The entry that a path ends at, or 0. Its last name is not autoloaded."""
    module, names = _path(vm, module, path)
    for index, name in enumerate(names[:-1]):
        value = _first_value(vm, _places(vm, module, inherit, reach_top=index == 0), _constant_id(vm, module, name))
        if value == Qundef:
            return 0
        module = _check_namespace(vm, value, path)
    places = _places(vm, module, inherit, reach_top=len(names) == 1)
    return next(_entries(vm, places, _constant_id(vm, module, names[-1])), (0, 0))[1]


@builtin("Module#const_defined?")
def is_const_defined(vm: Machine, self: Value, path: Value, inherit: bool = True) -> bool:
    return _find_entry(vm, self, path, inherit) != 0


@builtin("Module#const_source_location")
def const_source_location(vm: Machine, self: Value, path: Value, inherit: bool = True) -> list[Value] | None:
    if not (entry := _find_entry(vm, self, path, inherit)):
        return None
    is_known = vm.const_file[entry] != Qnil and vm.const_value[entry] != Qundef
    return [vm.const_file[entry], fixnum(vm.const_line[entry])] if is_known else []


@builtin("Module#const_set")
def const_set(vm: Machine, self: Value, name: Name, value: Value) -> Value:
    return variables.const_set(vm, self, _constant_id(vm, self, name), value)


@builtin("Module#const_missing")
def const_missing(vm: Machine, self: Value, name: Name) -> Value:
    frame = vm.frame  # `Other::Name` gets no fallback
    is_bare = frame.depth and frame.code.iseq.instructions[frame.pc - 1][0] == "opt_getconstant_path"
    if (is_bare or self == vm.cObject) and (library := fallback_library(name)):
        vm.call(vm.main, "require", new_text(vm, library))
        if (value := scoped_const(vm, vm.cObject, vm.intern(name))) != Qundef:
            return value
    raise name_error(vm, f"uninitialized constant {_qualified(vm, self, name)}", name, self)


def _own_entry(vm: Machine, module: Value, name: str) -> int:
    if entry := const_entry(vm, check_frozen(vm, module), vm.intern(name)):
        return entry
    raise name_error(vm, f"constant {module_name(vm, module)}::{name} not defined", name, module)


@builtin("Module#remove_const", private=True)
def remove_const(vm: Machine, self: Value, name: Name) -> Value:
    if scope_of(name) != ID_CONST:
        raise name_error(vm, f"'{name}' is not allowed as a constant variable name", name, self)
    entry = _own_entry(vm, self, name)
    value = Qnil if vm.const_value[entry] == Qundef else vm.keep(const_value(vm, self, vm.intern(name), entry))
    const_delete(vm, self, vm.intern(name))
    return value


def _mark_constants(vm: Machine, module: Value, names: tuple[str, ...], mask: int, bits: int) -> Value:
    for name in names:
        entry = _own_entry(vm, module, name)
        vm.const_flag[entry] = vm.const_flag[entry] & ~mask | bits
        vm.caches.outdate([CONSTANTS])
    return module


@builtin("Module#private_constant")
def private_constant(vm: Machine, self: Value, *names: Name) -> Value:
    return _mark_constants(vm, self, names, CONST_PRIVATE, CONST_PRIVATE)


@builtin("Module#public_constant")
def public_constant(vm: Machine, self: Value, *names: Name) -> Value:
    return _mark_constants(vm, self, names, CONST_PRIVATE, 0)


@builtin("Module#deprecate_constant")
def deprecate_constant(vm: Machine, self: Value, *names: Name) -> Value:
    return _mark_constants(vm, self, names, CONST_DEPRECATED, CONST_DEPRECATED)


def _public_names(vm: Machine, places: Iterable[Value]) -> list[Value]:
    found: dict[int, int] = {}
    for place in places:
        for name, entry in sorted(const_entries(vm, place).items(), key=lambda item: id_serial(item[0])):
            found.setdefault(name, entry)
    return [vm.id_symbol(name) for name, entry in found.items() if not vm.const_flag[entry] & CONST_PRIVATE]


@builtin("Module#constants")
def constants(vm: Machine, self: Value, inherit: bool = True) -> list[Value]:
    above = takewhile(lambda place: place == self or place != vm.cObject, ancestors(vm, self))
    return _public_names(vm, [self, *above] if inherit else [self])


@builtin("Module.constants")
def constants_in_scope(vm: Machine, self: Value, inherit: Value = Qundef, *, caller: Frame) -> list[Value]:
    if self != vm.cModule or inherit != Qundef:
        return constants(vm, self, inherit & ~Qnil != 0)
    scopes = lexical_modules(vm, caller.cref)
    return _public_names(vm, [*scopes, *ancestors(vm, scopes[0])])


# Autoloading. The entry of a constant that is still to be loaded holds Qundef, and the file to require.


@builtin("Module#autoload")
def autoload(vm: Machine, self: Value, name: Name, file: Value) -> None:
    path = check_call(vm, file, "to_path")
    feature = str_text(vm, to_str(vm, file if path == Qundef else path))
    if scope_of(name) != ID_CONST:
        raise name_error(vm, f"autoload must be constant name: {name}", name, self)
    if not feature:
        raise Raise("ArgumentError", "empty file name")
    if not const_entry(vm, check_frozen(vm, self), vm.intern(name)):
        const_store(vm, self, vm.intern(name), Qundef, new_text(vm, feature), 0)
        variables.announce_constant(vm, self, vm.intern(name))


@builtin("Module#autoload?")
def autoload_file(vm: Machine, self: Value, name: Name, inherit: bool = True) -> Value:
    _, entry = next(_entries(vm, [self, *ancestors(vm, self)] if inherit else [self], vm.intern(name)), (0, 0))
    return vm.const_file[entry] if entry and vm.const_value[entry] == Qundef else Qnil


def _innermost(vm: Machine, caller: Frame) -> Value:
    return real_class(vm, lexical_modules(vm, caller.cref)[0])


@builtin("Kernel.#autoload")
def autoload_here(vm: Machine, self: Value, name: Name, file: Value, *, caller: Frame) -> None:
    autoload(vm, _innermost(vm, caller), name, file)


@builtin("Kernel.#autoload?")
def autoload_file_here(vm: Machine, self: Value, name: Name, inherit: bool = True, *, caller: Frame) -> Value:
    return autoload_file(vm, _innermost(vm, caller), name, inherit)


# Class variables


def _class_variable_id(vm: Machine, module: Value, name: str) -> int:
    if scope_of(name) != ID_CLASS:
        raise name_error(vm, f"'{name}' is not allowed as a class variable name", name, module)
    return vm.intern(name)


@builtin("Module#class_variable_get")
def class_variable_get(vm: Machine, self: Value, name: Name) -> Value:
    return variables.cvar_get(vm, self, _class_variable_id(vm, self, name))


@builtin("Module#class_variable_set")
def class_variable_set(vm: Machine, self: Value, name: Name, value: Value) -> Value:
    variables.cvar_set(vm, self, _class_variable_id(vm, self, name), value)
    return value


@builtin("Module#class_variable_defined?")
def is_class_variable_defined(vm: Machine, self: Value, name: Name) -> bool:
    return bool(cvar_owners(vm, self, _class_variable_id(vm, self, name)))


@builtin("Module#class_variables")
def class_variables(vm: Machine, self: Value, inherit: bool = True) -> list[Value]:
    holders = cvar_holders(vm, self) if inherit else [self]
    names = dict.fromkeys(name for holder in holders for name, _ in st_items(vm, iv_table(vm, holder)))
    return [vm.id_symbol(name) for name in names if scope_of(vm.id_name(name)) == ID_CLASS]


@builtin("Module#remove_class_variable")
def remove_class_variable(vm: Machine, self: Value, name: Name) -> Value:
    variable = _class_variable_id(vm, self, name)
    former = st_delete(vm, iv_table(vm, check_frozen(vm, self)), variable)
    if former != Qundef:
        return former
    problem = "cannot remove {} for {}" if cvar_owners(vm, self, variable) else "class variable {} not defined for {}"
    raise name_error(vm, problem.format(name, module_name(vm, self)), name, self)
