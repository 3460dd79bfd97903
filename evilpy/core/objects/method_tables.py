"""Editing and listing a module's methods: define, alias, remove, visibility and attributes."""

from __future__ import annotations

from collections.abc import Container, Iterable
from itertools import takewhile

from evilpy.core.objects.methods import is_method_object, method_of
from evilpy.core.objects.procs import required_proc
from evilpy.heap.arrays import ary_values, new_array
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.id_table import id_serial
from evilpy.heap.strings import new_text
from evilpy.heap.values import fixnum, freeze, has_type
from evilpy.model.classes import class_name, has_singleton, module_name, singleton_class
from evilpy.model.hierarchy import chain, class_of, inherits, is_singleton, origin_of
from evilpy.model.lookup import search_entry, search_method
from evilpy.model.methods import (
    ATTRSET,
    BMETHOD,
    IVAR,
    PRIVATE,
    PROTECTED,
    PUBLIC,
    UNDEF,
    ZSUPER,
    add_method,
    delete_entry,
    entry_kind,
    entry_visibility,
    new_definition,
    own_entry,
    table_entries,
)
from evilpy.model.symbols import scope_of
from evilpy.vm import definitions
from evilpy.vm.builtins import Name, builtin
from evilpy.vm.conversions import to_name
from evilpy.vm.definitions import MODULE_FUNCTION, check_modifiable, default_visibility, has_own_scope, run_method_hook
from evilpy.vm.exceptions import name_error
from evilpy.vm.frames import is_proc
from evilpy.vm.machine import Machine
from structs.ruby26 import ID_CONST, ID_LOCAL, T_ARRAY, T_CLASS, T_ICLASS, T_MODULE, Qfalse, Qnil, Qtrue, Qundef

VISIBILITY_NAMES = {PUBLIC: "public", PRIVATE: "private", PROTECTED: "protected", MODULE_FUNCTION: "module_function"}
NOT_PRIVATE = (PUBLIC, PROTECTED)

# Defining


def _scope_visibility(vm: Machine, module: Value) -> int:
    """A bare `private` covers attr_reader and define_method only in the body of the module that they are sent to."""
    frame = vm.program_frame()
    return default_visibility(vm, frame) if frame and frame.self == vm.cref_klass[frame.cref] == module else PUBLIC


def _definition_for(vm: Machine, module: Value, name: int, body: Value, block: Value) -> int:
    if body == Qundef or is_proc(vm, body):
        return new_definition(vm, BMETHOD, name, required_proc(vm, block) if body == Qundef else body)
    if not is_method_object(vm, body):
        raise Raise("TypeError", f"wrong argument type {class_name(vm, body)} (expected Proc/Method/UnboundMethod)")
    method = method_of(vm, body)
    owner = vm.me_owner[method.visible_entry]
    if has_type(vm, owner, T_CLASS) and not inherits(vm, module, owner):
        if is_singleton(vm, owner):
            raise Raise("TypeError", "can't bind singleton method to a different class")
        raise Raise("TypeError", f"bind argument must be a subclass of {module_name(vm, owner)}")
    return method.definition


@builtin("Module#define_method")
def define_method(vm: Machine, self: Value, name: Name, body: Value = Qundef, *, block: Value) -> Name:
    definition = _definition_for(vm, self, vm.intern(name), body, block)
    definitions.define_method(vm, self, vm.intern(name), definition, _scope_visibility(vm, self))
    return name


@builtin("Kernel#define_singleton_method")
def define_singleton_method(vm: Machine, self: Value, name: Name, body: Value = Qundef, *, block: Value) -> Name:
    singleton = singleton_class(vm, self)
    definition = _definition_for(vm, singleton, vm.intern(name), body, block)
    definitions.define_method(vm, singleton, vm.intern(name), definition)
    return name


def _place(vm: Machine) -> Value:
    frame = vm.program_frame()
    return freeze(vm, new_array(vm, [new_text(vm, frame.code.iseq.path), fixnum(frame.line)])) if frame else Qfalse


def _define_attributes(vm: Machine, module: Value, names: Iterable[str], *kinds: int) -> list[Value]:
    visibility, defined = _scope_visibility(vm, module), []
    for name in names:
        if scope_of(name) not in (ID_LOCAL, ID_CONST):
            raise name_error(vm, f"invalid attribute name '{name}'", name, module)
        for kind in kinds:
            method = vm.intern(f"{name}=" if kind == ATTRSET else name)
            definition = new_definition(vm, kind, method, vm.intern(f"@{name}"))
            vm.def_location[definition] = _place(vm)
            definitions.define_method(vm, module, method, definition, visibility & ~MODULE_FUNCTION or PRIVATE)
            defined.append(vm.id_symbol(method))
    return defined


@builtin("Module#attr_reader")
def attr_reader(vm: Machine, self: Value, *names: Name) -> list[Value]:
    return _define_attributes(vm, self, names, IVAR)


@builtin("Module#attr_writer")
def attr_writer(vm: Machine, self: Value, *names: Name) -> list[Value]:
    return _define_attributes(vm, self, names, ATTRSET)


@builtin("Module#attr_accessor")
def attr_accessor(vm: Machine, self: Value, *names: Name) -> list[Value]:
    return _define_attributes(vm, self, names, IVAR, ATTRSET)


@builtin("Module#attr")
def attr(vm: Machine, self: Value, *names: Value) -> list[Value]:
    if names[1:] in ((Qtrue,), (Qfalse,)):
        vm.warn_deprecated("optional boolean argument is obsoleted")
        return (attr_accessor if names[1] == Qtrue else attr_reader)(vm, self, to_name(vm, names[0]))
    return attr_reader(vm, self, *(to_name(vm, name) for name in names))


@builtin("Module#alias_method")
def alias_method(vm: Machine, self: Value, name: Name, original: Name) -> Name:
    definitions.alias_method(vm, self, vm.intern(name), vm.intern(original))
    return name


@builtin("Module#undef_method")
def undef_method(vm: Machine, self: Value, *names: Name) -> Value:
    for name in names:
        definitions.undef_method(vm, self, vm.intern(name))
    return self


@builtin("Module#remove_method")
def remove_method(vm: Machine, self: Value, *names: Name) -> Value:
    for name in names:
        check_modifiable(vm, self)
        definitions.warn_if_vital(vm, "removing", name)
        entry = own_entry(vm, self, vm.intern(name))
        if not entry or entry_kind(vm, entry) == UNDEF:
            raise name_error(vm, f"method '{name}' not defined in {module_name(vm, self)}", name, self)
        delete_entry(vm, self, vm.intern(name))
        run_method_hook(vm, self, "removed", vm.intern(name))
    return self


# Visibility


def _export(vm: Machine, module: Value, name: int, visibility: int) -> None:
    """An inherited method gets a ZSUPER entry here, which has a visibility of its own and no body."""
    check_modifiable(vm, module)
    entry, link = search_entry(vm, module, origin_of(vm, module), name)
    if not entry or entry_kind(vm, entry) == UNDEF:
        entry = definitions.instance_method(vm, module, name, or_object=True).visible_entry
    if entry_visibility(vm, entry) == visibility:
        return
    if link == origin_of(vm, module):
        add_method(vm, module, name, vm.me_def[entry], visibility)
    else:
        add_method(vm, module, name, new_definition(vm, ZSUPER, name), visibility)
        run_method_hook(vm, module, "added", name)


def _make_module_function(vm: Machine, module: Value, name: int) -> None:
    _export(vm, module, name, PRIVATE)
    method = search_method(vm, module, origin_of(vm, module), name) or definitions.instance_method(vm, vm.cObject, name)
    definitions.define_method(vm, singleton_class(vm, module), name, method.definition)


def _set_visibility(vm: Machine, module: Value, arguments: tuple[Value, ...], visibility: int) -> Value:
    is_list = len(arguments) == 1 and has_type(vm, arguments[0], T_ARRAY)
    for argument in ary_values(vm, arguments[0]) if is_list else arguments:
        name = vm.intern(to_name(vm, argument))
        if visibility == MODULE_FUNCTION:
            _make_module_function(vm, module, name)
        else:
            _export(vm, module, name, visibility)
    return arguments[0] if len(arguments) == 1 else new_array(vm, arguments)


def _set_default_visibility(vm: Machine, visibility: int) -> Value:
    caller = vm.caller()
    if has_own_scope(vm, caller):
        vm.cref_scope_visi[caller.cref] = visibility
    elif caller.code.iseq.kind == "method":
        name = VISIBILITY_NAMES[visibility]
        vm.warn(f"calling {name} without arguments inside a method may not have the intended effect")
    return Qnil


@builtin("Module#public", private=True)
def public(vm: Machine, self: Value, *names: Value) -> Value:
    return _set_visibility(vm, self, names, PUBLIC) if names else _set_default_visibility(vm, PUBLIC)


@builtin("Module#protected", private=True)
def protected(vm: Machine, self: Value, *names: Value) -> Value:
    return _set_visibility(vm, self, names, PROTECTED) if names else _set_default_visibility(vm, PROTECTED)


@builtin("Module#private", private=True)
def private(vm: Machine, self: Value, *names: Value) -> Value:
    return _set_visibility(vm, self, names, PRIVATE) if names else _set_default_visibility(vm, PRIVATE)


@builtin("Module#module_function", private=True)
def module_function(vm: Machine, self: Value, *names: Value) -> Value:
    if not has_type(vm, self, T_MODULE):
        raise Raise("TypeError", "module_function must be called for modules")
    return _set_visibility(vm, self, names, MODULE_FUNCTION) if names else _set_default_visibility(vm, MODULE_FUNCTION)


@builtin("Module#public_class_method")
def public_class_method(vm: Machine, self: Value, *names: Value) -> Value:
    _set_visibility(vm, singleton_class(vm, self), names, PUBLIC)
    return self


@builtin("Module#private_class_method")
def private_class_method(vm: Machine, self: Value, *names: Value) -> Value:
    _set_visibility(vm, singleton_class(vm, self), names, PRIVATE)
    return self


# Listing


def _visibility_of(vm: Machine, module: Value, name: str, inherit: bool) -> int:
    """0 if there is no such method."""
    method = search_method(vm, module, module if inherit else origin_of(vm, module), vm.intern(name))
    return method.visibility if method and (inherit or vm.me_owner[method.visible_entry] == module) else 0


@builtin("Module#method_defined?")
def is_method_defined(vm: Machine, self: Value, name: Name, inherit: bool = True) -> bool:
    return _visibility_of(vm, self, name, inherit) in NOT_PRIVATE


@builtin("Module#public_method_defined?")
def is_public_method_defined(vm: Machine, self: Value, name: Name, inherit: bool = True) -> bool:
    return _visibility_of(vm, self, name, inherit) == PUBLIC


@builtin("Module#protected_method_defined?")
def is_protected_method_defined(vm: Machine, self: Value, name: Name, inherit: bool = True) -> bool:
    return _visibility_of(vm, self, name, inherit) == PROTECTED


@builtin("Module#private_method_defined?")
def is_private_method_defined(vm: Machine, self: Value, name: Name, inherit: bool = True) -> bool:
    return _visibility_of(vm, self, name, inherit) == PRIVATE


def _names_in(vm: Machine, links: Iterable[Value], wanted: Container[int]) -> list[Value]:
    """The first entry for each name decides. An undefined method counts as visibility 0."""
    found: dict[int, int] = {}
    for link in links:
        for name, entry in sorted(table_entries(vm, link).items(), key=lambda item: id_serial(item[0])):
            found.setdefault(name, 0 if entry_kind(vm, entry) == UNDEF else entry_visibility(vm, entry))
    return [vm.id_symbol(name) for name, visibility in found.items() if visibility in wanted]


def _instance_methods(vm: Machine, module: Value, inherit: bool, *wanted: int) -> list[Value]:
    return _names_in(vm, chain(vm, module) if inherit else [origin_of(vm, module)], wanted)


@builtin("Module#instance_methods")
def instance_methods(vm: Machine, self: Value, inherit: bool = True) -> list[Value]:
    return _instance_methods(vm, self, inherit, *NOT_PRIVATE)


@builtin("Module#public_instance_methods")
def public_instance_methods(vm: Machine, self: Value, inherit: bool = True) -> list[Value]:
    return _instance_methods(vm, self, inherit, PUBLIC)


@builtin("Module#protected_instance_methods")
def protected_instance_methods(vm: Machine, self: Value, inherit: bool = True) -> list[Value]:
    return _instance_methods(vm, self, inherit, PROTECTED)


@builtin("Module#private_instance_methods")
def private_instance_methods(vm: Machine, self: Value, inherit: bool = True) -> list[Value]:
    return _instance_methods(vm, self, inherit, PRIVATE)


@builtin("Module#undefined_instance_methods")
def undefined_instance_methods(vm: Machine, self: Value) -> list[Value]:
    return _instance_methods(vm, self, False, 0)


def _singleton_links(vm: Machine, value: Value) -> list[Value]:
    """The links of an object's chain before its first real class."""
    links = chain(vm, class_of(vm, value))
    return list(takewhile(lambda link: is_singleton(vm, link) or has_type(vm, link, T_ICLASS), links))


def _object_methods(vm: Machine, value: Value, inherit: bool, *wanted: int) -> list[Value]:
    links = list(chain(vm, class_of(vm, value)))
    return _names_in(vm, links if inherit else links[: len(_singleton_links(vm, value)) + 1], wanted)


@builtin("Kernel#methods")
def methods(vm: Machine, self: Value, inherit: bool = True) -> list[Value]:
    return _object_methods(vm, self, True, *NOT_PRIVATE) if inherit else singleton_methods(vm, self, False)


@builtin("Kernel#public_methods")
def public_methods(vm: Machine, self: Value, inherit: bool = True) -> list[Value]:
    return _object_methods(vm, self, inherit, PUBLIC)


@builtin("Kernel#protected_methods")
def protected_methods(vm: Machine, self: Value, inherit: bool = True) -> list[Value]:
    return _object_methods(vm, self, inherit, PROTECTED)


@builtin("Kernel#private_methods")
def private_methods(vm: Machine, self: Value, inherit: bool = True) -> list[Value]:
    return _object_methods(vm, self, inherit, PRIVATE)


@builtin("Kernel#singleton_methods")
def singleton_methods(vm: Machine, self: Value, inherit: bool = True) -> list[Value]:
    if inherit:
        return _names_in(vm, _singleton_links(vm, self), NOT_PRIVATE)
    return _instance_methods(vm, vm.klass[self], False, *NOT_PRIVATE) if has_singleton(vm, self) else []
