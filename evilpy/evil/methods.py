"""Edits of method tables, and of what a method or a block takes for self."""

from __future__ import annotations

from evilpy.core.objects.methods import is_method_object, method_of, wrap_method
from evilpy.evil.editing import describe, edit, need_class_or_module, need_slot, perform, query, refuse, touch
from evilpy.evil.layouts import PLAIN, is_core_block, is_portable, layout_of, lend_methods, need_layout
from evilpy.heap.heap import Value
from evilpy.heap.id_table import (
    ITEM_SIZE,
    TABLE_SIZE,
    id_table_delete,
    id_table_insert,
    id_table_items,
    id_table_lookup,
    verify_id_table,
)
from evilpy.heap.pages import is_object
from evilpy.heap.values import has_type, is_imemo
from evilpy.model.classes import class_alloc
from evilpy.model.hierarchy import children, class_of, module_of, obj_class, origin_of, real_class, set_super
from evilpy.model.lookup import link_of
from evilpy.model.methods import definition_of, method_table
from evilpy.vm.frames import is_proc, proc_to_block
from evilpy.vm.machine import Machine
from structs.evilvm import IMEMO_MENT
from structs.ruby26 import T_ICLASS, T_MODULE, Qnil


def entries_of(vm: Machine, table: int) -> dict[str, Value]:
    return dict(sorted((vm.id_name(vm.serial_id(serial)), entry) for serial, entry in id_table_items(vm, table)))


def entry_of(vm: Machine, table: int, name: str) -> Value:
    entry = id_table_lookup(vm, table, vm.known_id(name)) if vm.known_id(name) else 0
    if entry:
        definition_of(vm, entry, table)  # which faults on a wild one
    return entry


def need_entry(vm: Machine, value: Value) -> Value:
    """A method entry, given as itself or as a Method or UnboundMethod."""
    if is_object(vm, value) and is_imemo(vm, value, IMEMO_MENT):
        return value
    if not is_method_object(vm, value):
        raise refuse(f"a method table holds method entries, not {describe(vm, value)}")
    return method_of(vm, value).entry


def set_entry(vm: Machine, link: Value, name: str, entry: Value) -> Value:
    """Stores an entry in one link's table or, given 0, deletes one. No hook runs."""

    def change() -> Value:
        table = vm.RClass_m_tbl[link]
        items = vm.id_table_items[table]
        touch(vm, table, TABLE_SIZE)
        touch(vm, items, vm.id_table_capa[table] * ITEM_SIZE)
        if entry:
            lend_methods(vm, [entry], link)
            id_table_insert(vm, table, vm.intern(name), entry)
        else:
            id_table_delete(vm, table, vm.intern(name))
        return Qnil

    verify_id_table(vm, vm.RClass_m_tbl[link])
    return perform(vm, f"m_tbl[:{name}]=" if entry else f"m_tbl.delete(:{name})", change, by_hand=True)


def _use_table(vm: Machine, module: Value, table: int) -> Value:
    """A module's include classes point to its table too."""
    origin, former = origin_of(vm, module), method_table(vm, module)
    lend_methods(vm, entries_of(vm, table).values(), module)
    for link in (origin, *(children(vm, module) if has_type(vm, module, T_MODULE) else ())):
        if vm.RClass_m_tbl[link] == former and module_of(vm, link) == module:
            touch(vm, link)
            vm.RClass_m_tbl[link] = table
    return module


def share_table(vm: Machine, module: Value, table: int) -> None:
    verify_id_table(vm, table)
    perform(vm, "m_tbl=", lambda: _use_table(vm, module, table), by_hand=True)


@edit("Module#swap_method_tables")
def swap_method_tables(vm: Machine, self: Value, other: Value) -> Value:
    own, others = [method_table(vm, module) for module in [need_class_or_module(vm, value) for value in (self, other)]]
    _use_table(vm, self, others)
    _use_table(vm, other, own)
    return self


@query("UnboundMethod#force_bind")
def force_bind(vm: Machine, self: Value, receiver: Value) -> Value:
    method, klass = method_of(vm, self), class_of(vm, receiver)
    owner = vm.me_owner[method.entry]
    if not is_portable(vm, method.entry, klass):
        need_slot(vm, receiver, "bind another class's builtin to")
        if layout_of(vm, owner) != PLAIN:
            need_layout(vm, real_class(vm, owner), layout_of(vm, obj_class(vm, receiver)), "the receiver is")
        vm.tampered = True
    method.defined_class = link_of(vm, klass, owner)
    if not method.defined_class:  # as if the method were in a module ahead of the receiver's class, for `super`
        method.defined_class = class_alloc(vm, T_ICLASS, vm.mKernel)
        set_super(vm, method.defined_class, klass)
    return wrap_method(vm, method, klass, receiver)


def _block_of(vm: Machine, proc: Value) -> Value:
    if not is_proc(vm, proc):
        raise refuse(f"expected a Proc, not {describe(vm, proc)}")
    block = proc_to_block(vm, proc)
    if is_core_block(vm, block):
        raise refuse("this Proc was not made from a block, so it has no self", "ArgumentError")
    return block


@query("Proc#self")
def proc_self(vm: Machine, self: Value) -> Value:
    return vm.block_self[_block_of(vm, self)]


@edit("Proc#self=", "Proc#context=")
def set_proc_self(vm: Machine, self: Value, receiver: Value) -> Value:
    touch(vm, block := _block_of(vm, self))
    vm.block_self[block] = receiver
    return receiver
