"""What every object can do: identity, class, sending, instance variables and describing itself."""

from __future__ import annotations

from typing import NoReturn

from evilpy.heap.arrays import ary_values
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import new_hash
from evilpy.heap.hashing import mix
from evilpy.heap.heap import Value
from evilpy.heap.id_table import id_table_find
from evilpy.heap.kernel import is_compiled, kernel
from evilpy.heap.values import freeze, has_type, is_frozen, is_immediate, type_of
from evilpy.model.classes import any_to_s, class_name, has_singleton, singleton_class
from evilpy.model.hierarchy import class_of, is_kind_of, is_singleton, obj_class
from evilpy.model.ivars import is_instance_id, ivar_delete, ivar_get, ivar_items, ivar_lookup, ivar_set
from evilpy.model.lookup import find_method
from evilpy.model.methods import PUBLIC, UNDEF, ZSUPER, entry_kind, entry_visibility
from evilpy.model.symbols import scope_of
from evilpy.vm.builtins import Int, ModuleValue, Name, builtin, primitive
from evilpy.vm.conversions import check_call, check_frozen, inspect, to_name
from evilpy.vm.exceptions import name_error, no_method_error
from evilpy.vm.invocation import FRAME_PUSHED, start_call
from evilpy.vm.machine import Machine
from evilpy.vm.objects import allocate
from evilpy.vm.unwinding import RETURN, Jump
from structs.layout import sizeof
from structs.ruby26 import ID_INSTANCE, SPECIAL_SHIFT, SYMBOL_FLAG, T_ARRAY, T_SYMBOL, Qnil, Qundef, RObject

SLOT_SIZE = sizeof(RObject)


@builtin("BasicObject#==", "BasicObject#equal?", "Kernel#eql?", "Module#==")
@kernel
def is_same(vm: Machine, self: Value, other: Value) -> bool:
    return self == other


@builtin("BasicObject#!")
@kernel
def negate(vm: Machine, self: Value) -> bool:
    return self & ~Qnil == 0


@builtin("Kernel#nil?", "NilClass#nil?")
@kernel
def is_nil(vm: Machine, self: Value) -> bool:
    return self == Qnil


@builtin("Kernel#itself")
@kernel
def itself(vm: Machine, self: Value) -> Value:
    return self


@builtin("BasicObject#__id__", "Kernel#object_id")
@kernel
def object_id(vm: Machine, self: Value) -> Int:
    """Half the address, as in 2.6. A static Symbol's is made to fall between two slots."""
    if self & 0xFF == SYMBOL_FLAG:
        return ((self >> SPECIAL_SHIFT) * SLOT_SIZE + 16) >> 1
    return self if is_immediate(self) else self >> 1


@builtin("Kernel#hash")
@kernel
def identity_hash(vm: Machine, self: Value) -> Int:
    return mix(self)


@builtin("Kernel#class")
@kernel
def class_(vm: Machine, self: Value) -> Value:
    return obj_class(vm, self)


@builtin("Kernel#singleton_class")
def singleton_class_(vm: Machine, self: Value) -> Value:
    return singleton_class(vm, self)


@builtin("Kernel#is_a?", "Kernel#kind_of?")
@kernel
def is_a(vm: Machine, self: Value, module: ModuleValue) -> bool:
    return is_kind_of(vm, self, module)


@builtin("Kernel#instance_of?")
@kernel
def is_instance_of(vm: Machine, self: Value, module: ModuleValue) -> bool:
    return obj_class(vm, self) == module


@builtin("Kernel#frozen?")
@kernel
def is_frozen_(vm: Machine, self: Value) -> bool:
    return is_frozen(vm, self)


@builtin("Kernel#freeze", "Module#freeze")
@kernel
def freeze_(vm: Machine, self: Value) -> Value:
    if not is_immediate(self) and is_singleton(vm, vm.klass[self]) and has_singleton(vm, self):
        freeze(vm, vm.klass[self])
    return freeze(vm, self)


@primitive
def equals_by_order(vm: Machine, value: Value) -> bool:
    """Whether `==` is Comparable's, which would only ask `<=>` again."""
    method = find_method(vm, class_of(vm, value), vm.intern("=="))
    return method is not None and vm.me_owner[method.entry] == vm.core_class("Comparable")


# Sending


def _method_id(vm: Machine, name: Value) -> int:
    if name == Qundef:
        raise Raise("ArgumentError", "no method name given")
    return vm.symbol_id(name) if name & 0xFF == SYMBOL_FLAG else vm.intern(to_name(vm, name))


@builtin("BasicObject#__send__", "Kernel#send")
def send(vm: Machine, self: Value, name: Value = Qundef, *arguments: Value, block: Value, keywords: bool) -> Value:
    return start_call(vm, self, _method_id(vm, name), list(arguments), block, keywords)


@builtin("Kernel#public_send")
def public_send(
    vm: Machine, self: Value, name: Value = Qundef, *arguments: Value, block: Value, keywords: bool
) -> Value:
    return start_call(vm, self, _method_id(vm, name), list(arguments), block, keywords, public_only=True)


@builtin("Class#new", "Exception.exception")
def new(vm: Machine, self: Value, *arguments: Value, block: Value, keywords: bool) -> Value:
    instance = allocate(vm, self)
    if start_call(vm, instance, vm.intern("initialize"), list(arguments), block, keywords) != FRAME_PUSHED:
        return instance
    vm.frame.result = instance
    return FRAME_PUSHED


@primitive
@kernel
def has_method(vm: Machine, value: Value, name: Value, private_too: bool) -> bool:
    """Machine code cannot reach Python's cache of lookups, so it walks the chain."""
    link = class_of(vm, value)
    if not is_compiled() or name & 0xFF != SYMBOL_FLAG or vm.tampered:
        return _has_cached_method(vm, link, name, private_too)
    while link and not id_table_find(vm, vm.RClass_m_tbl[link], name >> SPECIAL_SHIFT):
        link = vm.RClass_super[link]
    if not link:
        return False
    entry = vm.item_val[id_table_find(vm, vm.RClass_m_tbl[link], name >> SPECIAL_SHIFT)]
    if entry_kind(vm, entry) == ZSUPER:
        return _has_cached_method(vm, class_of(vm, value), name, private_too)
    return entry_kind(vm, entry) != UNDEF and (private_too or entry_visibility(vm, entry) == PUBLIC)


def _has_cached_method(vm: Machine, klass: Value, name: Value, private_too: bool) -> bool:
    method = find_method(vm, klass, vm.symbol_id(name))
    return method is not None and (private_too or method.visibility == PUBLIC)


@primitive
@kernel
def to_symbol(vm: Machine, name: Value) -> Value:
    return name if type_of(vm, name) == T_SYMBOL else vm.symbol(to_name(vm, name))


@builtin("BasicObject#method_missing", private=True)
def method_missing(vm: Machine, self: Value, name: Value = Qnil, *arguments: Value) -> NoReturn:
    if type_of(vm, name) != T_SYMBOL:
        raise Raise("ArgumentError", "no method name given")
    (missed, reason), vm.missing_reason = vm.missing_reason, (Qnil, "undefined")
    raise no_method_error(vm, self, name, list(arguments), reason if missed == name else "undefined")


@primitive
def throw_to_catch(vm: Machine, tag: Value, value: Value) -> None:
    """Returns from the innermost Kernel#catch that has this tag. Does nothing if there is none."""
    for frame in vm.frames():
        iseq = frame.code.iseq
        if iseq.core and (iseq.kind, iseq.name) == ("method", "catch") and frame.locals[0] == tag:
            raise Jump(RETURN, frame.depth, value)


# Instance variables


def _ivar_id(vm: Machine, self: Value, name: str) -> int:
    if scope_of(name) != ID_INSTANCE:
        raise name_error(vm, f"'{name}' is not allowed as an instance variable name", name, self)
    return vm.intern(name)


@builtin("Kernel#instance_variable_get")
def instance_variable_get(vm: Machine, self: Value, name: Name) -> Value:
    return ivar_get(vm, self, _ivar_id(vm, self, name))


@builtin("Kernel#instance_variable_set")
def instance_variable_set(vm: Machine, self: Value, name: Name, value: Value) -> Value:
    variable = _ivar_id(vm, self, name)
    ivar_set(vm, check_frozen(vm, self), variable, value)
    return value


@builtin("Kernel#instance_variable_defined?")
def is_instance_variable_defined(vm: Machine, self: Value, name: Name) -> bool:
    return ivar_lookup(vm, self, _ivar_id(vm, self, name)) != Qundef


@builtin("Kernel#remove_instance_variable")
def remove_instance_variable(vm: Machine, self: Value, name: Name) -> Value:
    variable = _ivar_id(vm, self, name)
    former = ivar_delete(vm, check_frozen(vm, self), variable)
    if former == Qundef:
        raise name_error(vm, f"instance variable {name} not defined for {any_to_s(vm, self)}", name, self)
    return former


@builtin("Kernel#instance_variables")
def instance_variables(vm: Machine, self: Value) -> list[Value]:
    return [vm.id_symbol(name) for name, _ in ivar_items(vm, self) if is_instance_id(name)]


# Describing


@builtin("Kernel#to_s")
def to_s(vm: Machine, self: Value) -> str:
    return any_to_s(vm, self)


@primitive
def variables_to_inspect(vm: Machine, value: Value) -> list[Value]:
    names, chosen = instance_variables(vm, value), check_call(vm, value, "instance_variables_to_inspect")
    if chosen in (Qnil, Qundef):
        return names
    if not has_type(vm, chosen, T_ARRAY):
        wanted = "Expected #instance_variables_to_inspect to return an Array or nil"
        raise Raise("TypeError", f"{wanted}, but it returned {class_name(vm, chosen)}")
    return [name for name in names if name in ary_values(vm, chosen)]


@primitive
def inspect_variables(vm: Machine, value: Value, names: Value) -> str:
    """`#<Dog:0x... @name="Rex">`, or with nil for names, the short form for an object that holds itself."""
    shown = ["..."] if names == Qnil else [_show_variable(vm, value, name) for name in ary_values(vm, names)]
    return f"{any_to_s(vm, value)[:-1]} {', '.join(shown)}".rstrip() + ">"


def _show_variable(vm: Machine, value: Value, name: Value) -> str:
    return f"{vm.symbol_name(name)}={inspect(vm, ivar_get(vm, value, vm.symbol_id(name)))}"


@primitive
def name_of_class(vm: Machine, value: Value) -> str:
    return class_name(vm, value)


@primitive
def hidden_table(vm: Machine, holder: Value, name: Name) -> Value:
    """A Hash in another object's hidden instance variable, made on first use."""
    if ivar_get(vm, holder, vm.intern(name)) == Qnil:
        ivar_set(vm, holder, vm.intern(name), new_hash(vm))
    return ivar_get(vm, holder, vm.intern(name))
