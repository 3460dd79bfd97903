"""Edits of one object's header, and what its header says."""

from __future__ import annotations

from typing import NoReturn

from evilpy.core.system.output import write_to
from evilpy.evil.bystanders import disown
from evilpy.evil.editing import edit, need_class, need_slot, query, refuse, touch
from evilpy.evil.layouts import layout_of, need_layout
from evilpy.evil.variables import keeping_names
from evilpy.heap.errors import Corruption
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_text
from evilpy.heap.values import WORD_MASK, has_type, is_immediate, type_of
from evilpy.model.classes import allocator_of, has_singleton, module_name
from evilpy.model.hierarchy import chain, inherits, is_module, is_singleton, obj_class
from evilpy.model.ivars import is_instance_id, ivar_items
from evilpy.vm.builtins import Int, builtin
from evilpy.vm.machine import Machine
from evilpy.vm.variables import global_get
from structs.ruby26 import FL_FREEZE, T_CLASS, T_SYMBOL, TYPE_NAMES


@query("Kernel#flags")
def flags(vm: Machine, self: Value) -> Int:
    return vm.flags[need_slot(vm, self, "read the flags of")] & WORD_MASK


@query("Kernel#internal_type")
def internal_type(vm: Machine, self: Value) -> Int:
    return type_of(vm, self)


@query("Class#to_internal_type")
def to_internal_type(vm: Machine, self: Value) -> Int | None:
    """The type of its instances' slots, or nil for a class that allocates none."""
    allocator = allocator_of(vm, need_class(vm, self))
    return allocator if allocator in TYPE_NAMES else None


@query("Kernel#direct_value?", "Kernel#immediate_value?")
def is_direct_value(vm: Machine, self: Value) -> bool:
    return is_immediate(self)


@edit("Kernel#unfreeze")
def unfreeze(vm: Machine, self: Value) -> Value:
    if is_immediate(self) or has_type(vm, self, T_SYMBOL):
        return self
    disown(vm, need_slot(vm, self, "unfreeze"))
    for frozen in (self, vm.klass[self]) if has_singleton(vm, self) else (self,):
        touch(vm, frozen)
        vm.flags[frozen] &= ~FL_FREEZE
    return self


@edit("Kernel#class=")
def set_class(vm: Machine, self: Value, klass: Value) -> Value:
    """The object leaves any singleton class behind."""
    need_slot(vm, self, "change the class of")
    if is_singleton(vm, need_class(vm, klass)):
        raise refuse(f"{module_name(vm, klass)} is a singleton class, which has its one instance already")
    if has_type(vm, self, T_CLASS):
        raise refuse(f"can't change the class of {module_name(vm, self)}: a class must keep its metaclass")
    need_layout(vm, klass, layout_of(vm, obj_class(vm, self)), "the object is")
    disown(vm, self)
    former = obj_class(vm, self)
    is_kin = inherits(vm, klass, former) or all(inherits(vm, each, vm.cException) for each in (klass, former))
    # The builtins of another class may have other uses for the same hidden names.
    vm.tampered |= not is_kin and not all(is_instance_id(name) for name, _ in ivar_items(vm, self))
    with keeping_names(vm, self):
        vm.klass[self] = klass
    return self


def debug_lines(vm: Machine, value: Value) -> list[str]:
    def header(slot: Value) -> str:
        return f"self {slot:#x} klass {vm.klass[slot]:#x} flags {vm.flags[slot] & WORD_MASK:#x}"

    def link_line(link: Value) -> str:
        tables = f"iv_tbl {vm.ext_iv_tbl[vm.RClass_ptr[link]]:#x} m_tbl {vm.RClass_m_tbl[link]:#x}"
        return f"{header(link)} {tables} super {vm.RClass_super[link]:#x}"

    if is_module(vm, need_slot(vm, value, "print the chain of")):
        return [link_line(link) for link in chain(vm, value)]
    return [header(value), *map(link_line, chain(vm, vm.klass[value]))]


@builtin("Kernel#evilr_debug_print")
def evilr_debug_print(vm: Machine, self: Value) -> None:
    write_to(vm, global_get(vm, "$stdout"), new_text(vm, "\n".join(debug_lines(vm, self)) + "\n"))


@query("Kernel#segfault")
def segfault(vm: Machine, self: Value) -> NoReturn:
    raise Corruption(0, "the address", 0, "which segfault reads on purpose")
