"""dup and clone: a new slot with the same instance variables, and for classes and singletons, the same tables."""

from __future__ import annotations

from evilpy.core.objects.kernel import freeze_
from evilpy.heap.allocator import new_object
from evilpy.heap.arrays import ary_alloc
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import hash_alloc
from evilpy.heap.heap import WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import str_alloc
from evilpy.heap.values import is_frozen, is_immediate, type_of
from evilpy.model.classes import has_singleton, set_allocator, singleton_class
from evilpy.model.constants import const_entries, const_store
from evilpy.model.hierarchy import (
    ext_of,
    is_module,
    is_singleton,
    obj_class,
    origin_of,
    set_super,
    superclass,
)
from evilpy.model.ivars import grow_object, ivar_items, ivar_set, object_ivptr, object_numiv
from evilpy.model.methods import ISEQ, add_method, entry_kind, entry_visibility, table_entries
from evilpy.model.mixins import copy_mixins
from evilpy.vm.builtins import builtin, primitive
from evilpy.vm.conversions import check_frozen
from evilpy.vm.definitions import iseq_definition
from evilpy.vm.frames import new_cref
from evilpy.vm.machine import Machine
from evilpy.vm.objects import allocate
from structs import ruby26 as c
from structs.evilvm import CREF_PUSHED_BY_EVAL
from structs.ruby26 import FL_EXIVAR, ROBJECT_EMBED, T_ARRAY, T_CLASS, T_HASH, T_OBJECT, T_STRING, Qnil, Qtrue

IDENTITY_NOTES = ("__classpath__", "__tmp_classpath__", "__attached__")


@primitive
@kernel
def has_no_copies(vm: Machine, value: Value) -> bool:
    return is_immediate(value) or type_of(vm, value) in (c.T_BIGNUM, c.T_FLOAT, c.T_SYMBOL)


@primitive
@kernel
def blank_copy(vm: Machine, value: Value) -> Value:
    """An object of the same class with the same instance variables, for initialize_copy to fill."""
    kind, klass = type_of(vm, value), obj_class(vm, value)
    if kind == T_OBJECT:
        return _copy_plain(vm, value, klass)
    if vm.flags[value] & FL_EXIVAR == 0:
        if kind == T_STRING:
            return str_alloc(vm, klass, 0)
        if kind == T_ARRAY:
            return ary_alloc(vm, klass, 0)
        if kind == T_HASH:
            return hash_alloc(vm, klass)
    return _allocate_copy(vm, value, klass)


@kernel
def _copy_plain(vm: Machine, plain: Value, klass: Value) -> Value:
    count = object_numiv(vm, plain)
    copy = new_object(vm, T_OBJECT, klass)
    if count:
        table = 0 if vm.flags[plain] & ROBJECT_EMBED else vm.RObject_iv_index_tbl[plain]
        grow_object(vm, copy, count - 1, count, table)
        vm.copy(object_ivptr(vm, copy), object_ivptr(vm, plain), count * WORD)
    return copy


def _allocate_copy(vm: Machine, value: Value, klass: Value) -> Value:
    copy = allocate(vm, klass)
    if is_module(vm, value):
        _copy_module(vm, copy, value)
    else:
        copy_variables(vm, copy, value)
    return copy


def copy_variables(vm: Machine, copy: Value, original: Value) -> Value:
    for name, content in ivar_items(vm, original):
        if vm.id_name(name) not in IDENTITY_NOTES:
            ivar_set(vm, copy, name, content)
    return copy


@primitive
@kernel
def copy_singleton(vm: Machine, copy: Value, original: Value) -> None:
    """A module's copy has had its singleton class since blank_copy."""
    if is_singleton(vm, vm.klass[original]) and has_singleton(vm, original) and not is_module(vm, original):
        copy_tables(vm, singleton_class(vm, copy), vm.klass[original])


def _copy_module(vm: Machine, copy: Value, original: Value) -> None:
    if original == vm.cBasicObject:
        raise Raise("TypeError", "can't copy the root class")
    if is_singleton(vm, original):
        raise Raise("TypeError", "can't copy singleton class")
    if type_of(vm, original) == T_CLASS:
        set_super(vm, copy, superclass(vm, original))
        set_allocator(vm, copy, vm.ext_allocator[ext_of(vm, original)])
    copy_tables(vm, copy, original)
    if has_singleton(vm, original):
        copy_tables(vm, singleton_class(vm, copy), vm.klass[original])


def copy_tables(vm: Machine, copy: Value, original: Value) -> None:
    copy_variables(vm, copy, original)
    for name, entry in const_entries(vm, original).items():
        stored = const_store(vm, copy, name, vm.const_value[entry], vm.const_file[entry], vm.const_line[entry])
        vm.const_flag[stored] = vm.const_flag[entry]
    for name, entry in table_entries(vm, origin_of(vm, original)).items():
        add_method(vm, copy, name, _rehomed(vm, entry, original, copy), entry_visibility(vm, entry))
    copy_mixins(vm, copy, original)


def _rehomed(vm: Machine, entry: Value, original: Value, copy: Value) -> int:
    """A method of the copy looks for constants and class variables in the copy."""
    is_written_in_ruby, definition = entry_kind(vm, entry) == ISEQ, vm.me_def[entry]
    cref = vm.def_cref[definition]
    if not is_written_in_ruby or vm.cref_klass[cref] != original:
        return definition
    scope = new_cref(vm, copy, vm.cref_next[cref], vm.flags[cref] & CREF_PUSHED_BY_EVAL)
    return iseq_definition(vm, vm.def_original_id[definition], vm.def_body[definition], scope)


@primitive
@kernel
def freeze_clone(vm: Machine, copy: Value, original: Value, wish: Value) -> Value:
    return freeze_(vm, copy) if wish == Qtrue or (wish == Qnil and is_frozen(vm, original)) else copy


@builtin("Kernel#initialize_copy")
@kernel
def initialize_copy(vm: Machine, self: Value, original: Value) -> Value:
    if self != original and obj_class(vm, check_frozen(vm, self)) != obj_class(vm, original):
        raise Raise("TypeError", "initialize_copy should take same class object")
    return self
