"""Edits of instance variables. A value's place depends on its object's class, so these move values by name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from evilpy.evil.editing import describe, edit, need_slot, refuse, touch
from evilpy.heap.heap import WORD, Value
from evilpy.heap.pages import SLOT_SIZE, each_slot
from evilpy.heap.values import has_type
from evilpy.model.caches import EXT_SIZE
from evilpy.model.hierarchy import ext_of, is_module, obj_class
from evilpy.model.ivars import (
    EMBEDDED,
    grow_object,
    index_table,
    is_instance_id,
    ivar_delete,
    ivar_items,
    ivar_set,
    object_ivptr,
    object_numiv,
)
from evilpy.vm.machine import Machine
from structs.ruby26 import ROBJECT_EMBED, T_MASK, T_OBJECT

# A shared buffer cannot grow without one of its objects leaving it, so it has room for this many more names.
SHARED_ROOM = 256

Variables = list[tuple[int, Value]]


def _touch_variables(vm: Machine, value: Value) -> None:
    touch(vm, value)
    if has_type(vm, value, T_OBJECT):
        touch(vm, object_ivptr(vm, value), object_numiv(vm, value) * WORD)


def _take(vm: Machine, value: Value, variables: Variables) -> None:
    _touch_variables(vm, value)
    for name, _ in variables:
        ivar_delete(vm, value, name)


def _give(vm: Machine, value: Value, variables: Variables) -> None:
    for name, content in variables:
        ivar_set(vm, value, name, content)


def _drop_storage(vm: Machine, plain: Value) -> None:
    touch(vm, plain)
    vm.flags[plain] &= ~ROBJECT_EMBED
    vm.zero(plain + EMBEDDED, SLOT_SIZE - EMBEDDED)


@contextmanager
def keeping_names(vm: Machine, value: Value) -> Iterator[None]:
    """Around a change of an object's class, which may number the same names differently."""
    variables = [] if is_module(vm, value) else ivar_items(vm, value)
    if has_type(vm, value, T_OBJECT):
        _drop_storage(vm, value)
    else:
        _take(vm, value, variables)
    yield
    _give(vm, value, variables)


def _visible(vm: Machine, value: Value) -> Variables:
    return [(name, content) for name, content in ivar_items(vm, value) if is_instance_id(name)]


@edit("Kernel#swap_instance_variables")
def swap_instance_variables(vm: Machine, self: Value, other: Value) -> Value:
    pair = [need_slot(vm, value, "swap the instance variables of") for value in (self, other)]
    if not (all(is_module(vm, value) for value in pair) or _are_plain(vm, pair)):
        both = f"{describe(vm, self)} and {describe(vm, other)}"
        raise refuse(f"incompatible internal types: {both} are neither two T_OBJECTs nor two classes or modules")
    own, others = _visible(vm, self), _visible(vm, other)
    _take(vm, self, own)
    _take(vm, other, others)
    _give(vm, self, others)
    _give(vm, other, own)
    return self


def _are_plain(vm: Machine, values: Iterable[Value]) -> bool:
    return all(has_type(vm, value, T_OBJECT) for value in values)


@edit("Kernel#share_instance_variables")
def share_instance_variables(vm: Machine, self: Value, source: Value) -> list[Value]:
    if not _are_plain(vm, [need_slot(vm, value, "share the instance variables of") for value in (self, source)]):
        raise refuse(
            f"incompatible internal types: {describe(vm, self)} and {describe(vm, source)} are not both T_OBJECT"
        )
    table = index_table(vm, source)
    if index_table(vm, self) != table:
        _renumber(vm, index_table(vm, self), table)
    touch(vm, self)
    touch(vm, source)
    if object_numiv(vm, source) < SHARED_ROOM:
        count = vm.st_num_entries[table] + SHARED_ROOM
        grow_object(vm, source, count - 1, count, table)
    vm.flags[self] &= ~ROBJECT_EMBED
    vm.copy(self + EMBEDDED, source + EMBEDDED, SLOT_SIZE - EMBEDDED)
    return [vm.id_symbol(name) for name, _ in _visible(vm, self)]


def _renumber(vm: Machine, former: int, table: int) -> None:
    """One buffer needs one numbering. So all that went by the former table of indexes now goes by the other."""
    plain = [slot for slot, flags in each_slot(vm) if flags & T_MASK == T_OBJECT]
    classes = {slot: obj_class(vm, slot) for slot in plain}
    moved = {slot: ivar_items(vm, slot) for slot in plain if vm.ext_iv_index_tbl[ext_of(vm, classes[slot])] == former}
    for slot, variables in moved.items():
        _take(vm, slot, variables)
    for slot in moved:
        touch(vm, ext := ext_of(vm, classes[slot]), EXT_SIZE)
        vm.ext_iv_index_tbl[ext] = table
        if not vm.flags[slot] & ROBJECT_EMBED and vm.RObject_iv_index_tbl[slot]:
            vm.RObject_iv_index_tbl[slot] = table
    for slot, variables in moved.items():
        _give(vm, slot, variables)
