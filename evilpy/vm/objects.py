"""Allocating an instance of any class, and the few kinds of object that instructions build themselves."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from evilpy.heap.allocator import new_object
from evilpy.heap.arrays import ary_alloc, ary_len
from evilpy.heap.errors import Corruption, Raise
from evilpy.heap.hashes import hash_alloc
from evilpy.heap.heap import WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.records import data_alloc, struct_alloc, struct_set
from evilpy.heap.strings import str_alloc
from evilpy.heap.values import boolean, freeze
from evilpy.model.classes import NO_ALLOCATOR, allocator_of, class_alloc, class_note, module_name
from evilpy.model.hierarchy import chain, ext_of, is_singleton
from structs import ruby26 as c
from structs.evilvm import DATA_FIELDS
from structs.ruby26 import Qnil, Qundef
lazy from evilpy.vm.machine import Machine

RANGE_MEMBERS = 3
RANGE_BEGIN, RANGE_END, RANGE_EXCLUSIVE = range(RANGE_MEMBERS)


def struct_members(vm: Machine, klass: Value) -> Value:
    """The Array of Symbols that a Struct or Data class keeps as __members__, or Qundef."""
    notes = (class_note(vm, link, "__members__") for link in chain(vm, klass))
    return next((members for members in notes if members != Qundef), Qundef)


def _struct_size(vm: Machine, klass: Value) -> int:
    members = struct_members(vm, klass)
    return RANGE_MEMBERS if members == Qundef else ary_len(vm, members)


# How to make an instance of a class: a function and its arguments, which the optimiser can inline.
ALLOCATIONS: dict[int, Callable[[Machine, Value], tuple[Any, ...]]] = {
    c.T_OBJECT: lambda vm, klass: (new_object, c.T_OBJECT, klass),
    c.T_REGEXP: lambda vm, klass: (new_object, c.T_REGEXP, klass),
    c.T_STRING: lambda vm, klass: (str_alloc, klass, 0),
    c.T_ARRAY: lambda vm, klass: (ary_alloc, klass, 0),
    c.T_HASH: lambda vm, klass: (hash_alloc, klass),
    c.T_STRUCT: lambda vm, klass: (struct_alloc, klass, _struct_size(vm, klass)),
    c.T_DATA: lambda vm, klass: (data_alloc, klass, DATA_FIELDS, WORD),
    c.T_CLASS: lambda vm, klass: (class_alloc, c.T_CLASS, klass),
    c.T_MODULE: lambda vm, klass: (class_alloc, c.T_MODULE, klass),
}


def _allocate_as(kind: int, vm: Machine, klass: Value) -> Value:
    function, *arguments = ALLOCATIONS[kind](vm, klass)
    instance: Value = function(vm, *arguments)
    return instance


ALLOCATORS: dict[int, Callable[[Machine, Value], Value]] = {kind: partial(_allocate_as, kind) for kind in ALLOCATIONS}


def is_initialized(vm: Machine, klass: Value) -> bool:
    """A class has a superclass, unless it is a root with an allocator of its own, as BasicObject is."""
    return vm.RClass_super[klass] != 0 or vm.ext_allocator[ext_of(vm, klass)] != 0


def allocate(vm: Machine, klass: Value) -> Value:
    allocator = allocator_of(vm, klass)
    if is_singleton(vm, klass):
        raise Raise("TypeError", "can't create instance of singleton class")
    if not is_initialized(vm, klass) and not vm.tampered:
        raise Raise("TypeError", "can't instantiate uninitialized class")
    if allocator == NO_ALLOCATOR:
        raise Raise("TypeError", f"allocator undefined for {module_name(vm, klass)}")
    if allocator not in vm.allocators:
        raise Corruption(klass, "ptr.allocator", allocator, "which names no allocator")
    return vm.allocators[allocator](vm, klass)


@kernel
def range_of(vm: Machine, first: Value, last: Value, exclusive: bool) -> Value:
    made = struct_alloc(vm, vm.cRange, RANGE_MEMBERS)
    struct_set(vm, made, RANGE_BEGIN, first)
    struct_set(vm, made, RANGE_END, last)
    struct_set(vm, made, RANGE_EXCLUSIVE, boolean(exclusive))
    return freeze(vm, made)


@kernel
def check_range_ends(vm: Machine, first: Value, last: Value) -> None:
    are_numbers = first & c.FLONUM_MASK != 0 and last & c.FLONUM_MASK != 0  # fixnums or flonums, so never NaN
    if not are_numbers and first != Qnil and last != Qnil and vm.call(first, "<=>", last) == Qnil:
        raise Raise("ArgumentError", "bad value for range")
