"""Which classes and methods fit which objects. A builtin reads its receiver's slot as one struct, and no other."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from evilpy.evil.editing import refuse
from evilpy.heap.arrays import ary_len
from evilpy.heap.heap import Value
from evilpy.heap.values import has_type
from evilpy.model.classes import module_name
from evilpy.model.hierarchy import chain, inherits
from evilpy.model.methods import ALIAS, BMETHOD, CFUNC, ISEQ, entry_kind
from evilpy.vm.code import loaded_iseq
from evilpy.vm.frames import proc_to_block
from evilpy.vm.machine import Machine
from evilpy.vm.objects import struct_members
from structs.ruby26 import T_CLASS, T_OBJECT, T_STRUCT, TYPE_NAMES, Qundef


class Layout(NamedTuple):
    """What the slots of a class's instances hold. It reads as a phrase."""

    type: str
    detail: str = ""
    base: Value = 0  # the class whose builtins know the slot

    def __str__(self) -> str:
        return f"{self.type} {self.detail}".strip()


PLAIN = Layout("T_OBJECT")


def layout_of(vm: Machine, klass: Value) -> Layout:
    base = next((link for link in chain(vm, klass) if vm.ext_allocator[vm.RClass_ptr[link]]), 0)
    allocator = vm.ext_allocator[vm.RClass_ptr[base]] if base else T_OBJECT
    if allocator == T_OBJECT:
        return PLAIN
    if allocator == T_STRUCT and (members := struct_members(vm, klass)) != Qundef:
        return Layout("T_STRUCT", f"of length {ary_len(vm, members)}")
    kind, name = TYPE_NAMES.get(allocator, "internal data"), module_name(vm, base)
    return Layout(kind, "" if kind == f"T_{name.upper()}" else f"laid out by {name}", base)


def need_layout(vm: Machine, klass: Value, wanted: Layout, whose: str) -> Value:
    """`whose` says what has the wanted layout, as in "the object is"."""
    if (found := layout_of(vm, klass)) != wanted:
        raise refuse(
            f"incompatible internal types: {whose} {wanted}, but instances of {module_name(vm, klass)} are {found}"
        )
    return klass


def need_same_layout(vm: Machine, klass: Value, other: Value) -> Value:
    return need_layout(vm, other, layout_of(vm, klass), f"instances of {module_name(vm, klass)} are")


def is_core_block(vm: Machine, block: Value) -> bool:
    return not vm.block_ep[block] or loaded_iseq(vm, vm.block_code[block]).iseq.core


def _is_builtin(vm: Machine, entry: Value) -> bool:
    kind, body = entry_kind(vm, entry), vm.def_body[vm.me_def[entry]]
    if kind == ISEQ:
        return loaded_iseq(vm, body).iseq.core
    return is_core_block(vm, proc_to_block(vm, body)) if kind == BMETHOD else kind in (CFUNC, ALIAS)


def is_portable(vm: Machine, entry: Value, klass: Value) -> bool:
    """Whether a method is sure to work on the instances of a class that it was not written for."""
    if entry_kind(vm, entry) == ALIAS:
        entry = vm.def_body[vm.me_def[entry]]
    owner = vm.me_owner[entry]
    return not _is_builtin(vm, entry) or not has_type(vm, owner, T_CLASS) or inherits(vm, klass, owner)


def lend_methods(vm: Machine, entries: Iterable[Value], klass: Value) -> None:
    """From here on a builtin may meet a receiver of the wrong type, unless all of these are portable."""
    vm.tampered |= not all(is_portable(vm, entry, klass) for entry in entries)
