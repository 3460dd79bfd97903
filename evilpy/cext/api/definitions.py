"""Classes, modules, methods, constants and allocators."""

from __future__ import annotations

from functools import partial
from typing import Literal

from evilpy.cext.boundary import AS_ARRAY, Call, CFunction, Extension
from evilpy.cext.core_methods import call_core, is_core
from evilpy.cext.link import MOST_ARGUMENTS
from evilpy.cext.signatures import ANY_COUNT, Callback, Id, IdName, Int, Module, NameId, ToString, api, declare, forward
from evilpy.compiler.iseq import ClassInfo, Iseq
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_text, str_text
from evilpy.heap.values import boolean
from evilpy.model import classes, mixins
from evilpy.model.boot import pin
from evilpy.model.classes import NO_ALLOCATOR, module_name, set_allocator, singleton_class
from evilpy.model.constants import const_entry, search_const
from evilpy.model.hierarchy import is_module, obj_class, real_class, superclass
from evilpy.model.lookup import find_method
from evilpy.model.methods import CFUNC, PRIVATE, PROTECTED, PUBLIC, UNDEF, add_method, new_definition, new_entry
from evilpy.vm import definitions, variables
from evilpy.vm.conversions import check_frozen
from evilpy.vm.machine import Machine
from structs.ruby26 import Qnil, Qundef

# Classes and modules. C keeps them in variables that the collector does not know, so CRuby pins them too.


@api
def rb_define_class_under(vm: Machine, outer: Module, name: str, parent: Value) -> Value:
    if not parent:
        raise Raise("ArgumentError", f"no super class for '{name}'")
    return pin(vm, definitions.open_class(vm, _statement("class", name), outer, parent))


@api
def rb_define_module_under(vm: Machine, outer: Module, name: str) -> Value:
    return pin(vm, definitions.open_class(vm, _statement("module", name), outer, Qnil))


def _statement(kind: Literal["class", "module"], name: str) -> ClassInfo:
    return ClassInfo(kind, name, Iseq("class", name, "", 0, (), ()), has_superclass=kind == "class")


@api
def rb_define_class(vm: Machine, name: str, parent: Value) -> Value:
    return rb_define_class_under(vm, vm.cObject, name, parent)


@api
def rb_define_class_id_under(vm: Machine, outer: Module, name: IdName, parent: Value) -> Value:
    return rb_define_class_under(vm, outer, name, parent)


@api
def rb_define_module(vm: Machine, name: str) -> Value:
    return rb_define_module_under(vm, vm.cObject, name)


@api
def rb_class_new(vm: Machine, parent: Value) -> Value:
    return classes.new_class(vm, definitions.check_superclass(vm, parent))


@api
def rb_module_new(vm: Machine) -> Value:
    return classes.new_module(vm)


@api
def rb_singleton_class(vm: Machine, value: Value) -> Value:
    return singleton_class(vm, value)


@api
def rb_include_module(vm: Machine, klass: Module, module: Module) -> None:
    mixins.include_module(vm, check_frozen(vm, klass), module)


@api
def rb_prepend_module(vm: Machine, klass: Module, module: Module) -> None:
    mixins.prepend_module(vm, check_frozen(vm, klass), module)


@api
def rb_extend_object(vm: Machine, value: Value, module: Module) -> None:
    rb_include_module(vm, singleton_class(vm, value), module)


@api
def rb_class_real(vm: Machine, klass: Value) -> Value:
    return klass and real_class(vm, klass)


@api
def rb_class2name(vm: Machine, klass: Module) -> str:
    return module_name(vm, real_class(vm, klass))


@api
def rb_class_name(vm: Machine, klass: Module) -> Value:
    return new_text(vm, rb_class2name(vm, klass))


@api
def rb_class_path(vm: Machine, klass: Module) -> Value:
    return new_text(vm, module_name(vm, klass))


@api
def rb_class_get_superclass(vm: Machine, klass: Value) -> Value:
    return klass and superclass(vm, klass)


@api
def rb_path2class(vm: Machine, path: str) -> Value:
    found, names = vm.cObject, path.split("::")
    for count, name in enumerate(map(vm.intern, names), 1):
        found = variables.const_value(vm, found, name, const_entry(vm, found, name))
        if found == Qundef:
            raise Raise(
                "ArgumentError", f"undefined class/module {'::'.join(names[:count])}{'::' * (count < len(names))}"
            )
        if not is_module(vm, found):
            raise Raise("TypeError", f"{path} does not refer to class/module")
    return found


@api
def rb_path_to_class(vm: Machine, path: ToString) -> Value:
    return rb_path2class(vm, str_text(vm, path))


forward("Class", 0, rb_class_superclass="superclass", rb_class_subclasses="subclasses")
forward("Module", 0, rb_mod_name="name", rb_mod_ancestors="ancestors", rb_mod_included_modules="included_modules")
forward("Module", 1, rb_class_inherited_p="<=", rb_mod_include_p="include?", rb_mod_remove_const="remove_const")
forward("Module", ANY_COUNT, rb_class_instance_methods="instance_methods", rb_mod_constants="constants")
forward("Module", ANY_COUNT, rb_class_public_instance_methods="public_instance_methods")
forward("Module", ANY_COUNT, rb_class_protected_instance_methods="protected_instance_methods")
forward("Module", ANY_COUNT, rb_class_private_instance_methods="private_instance_methods")

# Methods


def _define(call: Call, klass: Value, name: int, function: int, arity: int, visibility: int) -> None:
    vm = call.vm
    if not AS_ARRAY <= arity <= MOST_ARGUMENTS:
        raise Raise("ArgumentError", f"arity out of range: {arity} for {AS_ARRAY}..{MOST_ARGUMENTS}")
    handle = len(vm.functions)
    body = call.runtime.methods[handle] = CFunction(call.extension, function, arity, handle)
    vm.functions.append(body)
    definition = new_definition(vm, CFUNC, name, handle)
    vm.def_argc[definition] = body.argc
    body.entry = pin(vm, new_entry(vm, klass, name, definition, visibility))
    definitions.define_method(vm, klass, name, definition, visibility)


@api
def rb_define_method(call: Call, klass: Module, name: NameId, function: Callback, arity: Int) -> None:
    _define(call, klass, name, function, arity, PUBLIC)


@api
def rb_define_method_id(call: Call, klass: Module, name: Id, function: Callback, arity: Int) -> None:
    _define(call, klass, name, function, arity, PUBLIC)


@api
def rb_define_private_method(call: Call, klass: Module, name: NameId, function: Callback, arity: Int) -> None:
    _define(call, klass, name, function, arity, PRIVATE)


@api
def rb_define_protected_method(call: Call, klass: Module, name: NameId, function: Callback, arity: Int) -> None:
    _define(call, klass, name, function, arity, PROTECTED)


@api
def rb_define_singleton_method(call: Call, value: Value, name: NameId, function: Callback, arity: Int) -> None:
    _define(call, singleton_class(call.vm, value), name, function, arity, PUBLIC)


@api
def rb_define_module_function(call: Call, module: Module, name: NameId, function: Callback, arity: Int) -> None:
    rb_define_private_method(call, module, name, function, arity)
    rb_define_singleton_method(call, module, name, function, arity)


@api
def rb_define_global_function(call: Call, name: NameId, function: Callback, arity: Int) -> None:
    rb_define_module_function(call, call.vm.mKernel, name, function, arity)


@api
def rb_define_alias(vm: Machine, klass: Module, name: NameId, original: NameId) -> None:
    definitions.alias_method(vm, klass, name, original)


@api
def rb_alias(vm: Machine, klass: Module, name: Id, original: Id) -> None:
    definitions.alias_method(vm, klass, name, original)


@api
def rb_undef_method(vm: Machine, klass: Module, name: NameId) -> None:
    definitions.check_modifiable(vm, klass)
    add_method(vm, klass, name, new_definition(vm, UNDEF, name), PUBLIC)


@api
def rb_undef(vm: Machine, klass: Module, name: Id) -> None:
    definitions.undef_method(vm, klass, name)


@api
def rb_remove_method(vm: Machine, klass: Module, name: str) -> None:
    call_core(vm, "Module", "remove_method", klass, vm.symbol(name))


@api
def rb_define_attr(vm: Machine, klass: Module, name: str, reads: bool, writes: bool) -> None:
    for method in ["attr_reader"] * bool(reads) + ["attr_writer"] * bool(writes):
        call_core(vm, "Module", method, klass, vm.symbol(name))


@api
def rb_attr(vm: Machine, klass: Module, name: IdName, reads: bool, writes: bool, uses_scope: bool) -> None:
    rb_define_attr(vm, klass, name, reads, writes)


@api
def rb_method_boundp(vm: Machine, klass: Module, name: Id, skips_private: bool) -> bool:
    method = find_method(vm, klass, name)
    return method is not None and not (skips_private and method.visibility == PRIVATE)


@api
def rb_method_basic_definition_p(vm: Machine, klass: Module, name: Id) -> bool:
    method = find_method(vm, klass, name)
    return method is not None and is_core(vm, method)


# Allocators. A class's extension holds the function's address, as in CRuby.


@api
def rb_define_alloc_func(call: Call, klass: Module, function: Callback) -> None:
    call.vm.allocators[function] = partial(_allocate, call.extension, function)
    set_allocator(call.vm, klass, function)


def _allocate(extension: Extension, function: int, vm: Machine, klass: Value) -> Value:
    call = Call(extension, role=f"the allocator of {module_name(vm, klass)}")
    made = call.value(call.run(function, klass))
    if obj_class(vm, made) != real_class(vm, klass):
        raise Raise("TypeError", "wrong instance allocation")
    return made


@api
def rb_undef_alloc_func(vm: Machine, klass: Module) -> None:
    set_allocator(vm, klass, NO_ALLOCATOR)


# Constants and class variables


@api
def rb_const_set(vm: Machine, module: Module, name: Id, value: Value) -> None:
    variables.const_set(vm, module, name, value)


@api
def rb_define_const(vm: Machine, module: Module, name: NameId, value: Value) -> None:
    variables.const_set(vm, module, name, pin(vm, value))


@api
def rb_define_global_const(vm: Machine, name: NameId, value: Value) -> None:
    rb_define_const(vm, vm.cObject, name, value)


def _found_or_missing(vm: Machine, module: Value, name: int, owner: Value, entry: int) -> Value:
    value = variables.const_value(vm, owner, name, entry)
    return vm.call(module, "const_missing", vm.id_symbol(name)) if value == Qundef else value


def _anywhere(vm: Machine, module: Value, name: int) -> tuple[Value, int]:
    owner, entry = search_const(vm, module, name)
    return (owner, entry) if entry else search_const(vm, vm.cObject, name)


def _short_of_object(vm: Machine, module: Value, name: int) -> tuple[Value, int]:
    owner, entry = search_const(vm, module, name)
    return owner, 0 if owner == vm.cObject != module else entry


@api
def rb_const_get(vm: Machine, module: Module, name: Id) -> Value:
    return _found_or_missing(vm, module, name, *_anywhere(vm, module, name))


@api
def rb_const_get_from(vm: Machine, module: Module, name: Id) -> Value:
    return _found_or_missing(vm, module, name, *_short_of_object(vm, module, name))


@api
def rb_const_get_at(vm: Machine, module: Module, name: Id) -> Value:
    return _found_or_missing(vm, module, name, module, const_entry(vm, module, name))


@api
def rb_const_defined(vm: Machine, module: Module, name: Id) -> bool:
    return _anywhere(vm, module, name)[1] != 0


@api
def rb_const_defined_from(vm: Machine, module: Module, name: Id) -> bool:
    return _short_of_object(vm, module, name)[1] != 0


@api
def rb_const_defined_at(vm: Machine, module: Module, name: Id) -> bool:
    return const_entry(vm, module, name) != 0


@api
def rb_const_remove(vm: Machine, module: Module, name: Id) -> Value:
    return call_core(vm, "Module", "remove_const", module, vm.id_symbol(name))


@api
def rb_deprecate_constant(vm: Machine, module: Module, name: str) -> None:
    call_core(vm, "Module", "deprecate_constant", module, vm.symbol(name))


@api
def rb_cvar_get(vm: Machine, module: Module, name: Id) -> Value:
    return variables.cvar_get(vm, module, name)


@api
def rb_cvar_set(vm: Machine, module: Module, name: Id, value: Value) -> None:
    variables.cvar_set(vm, module, name, value)


@api
def rb_cvar_defined(vm: Machine, module: Module, name: Id) -> Value:
    return boolean(bool(variables.cvar_owners(vm, module, name)))


@api
def rb_cv_get(vm: Machine, module: Module, name: str) -> Value:
    return call_core(vm, "Module", "class_variable_get", module, vm.symbol(name))


@declare("rb_define_class_variable")
def rb_cv_set(vm: Machine, module: Module, name: str, value: Value) -> None:
    call_core(vm, "Module", "class_variable_set", module, vm.symbol(name), value)
