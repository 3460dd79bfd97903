"""Struct and Data: rows of values whose class keeps their names, and the making of such classes."""

from __future__ import annotations

from evilpy.heap.arrays import ary_alloc, ary_push, ary_values
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.records import struct_alloc, struct_get, struct_len, struct_set
from evilpy.heap.st import st_lookup
from evilpy.heap.values import freeze
from evilpy.model.classes import class_name, new_class, set_allocator, set_class_note, singleton_class
from evilpy.model.hierarchy import ext_of, obj_class, super_of
from evilpy.model.methods import CFUNC, PUBLIC, add_method, new_definition, table_entries
from evilpy.vm.builtins import CoreMethod, Int, Mutable, Name, primitive
from evilpy.vm.machine import Machine
from structs.ruby26 import SPECIAL_SHIFT, T_STRUCT, Qnil, Qundef

# Members at the same index share their code, whatever their name and class.
READER = "def member = Primitive.struct_at(self, {})"
WRITER = "def member=(value)\n  Primitive.struct_put(self, {}, value)\nend"


def install(vm: Machine) -> None:
    for note in ("__members__", "__keyword_init__"):
        vm.intern(note)  # so that their Symbols are static, for struct_note


@primitive
@kernel
def struct_at(vm: Machine, record: Value, index: Int) -> Value:
    return struct_get(vm, record, index)


@primitive
@kernel
def struct_put(vm: Machine, record: Mutable, index: Int, value: Value) -> Value:
    return struct_set(vm, record, index, value)


@primitive
@kernel
def struct_size(vm: Machine, record: Value) -> Int:
    return struct_len(vm, record)


@primitive
@kernel
def struct_fill(vm: Machine, record: Mutable, *values: Value) -> Value:
    size = struct_len(vm, record)
    if len(values) > size:
        raise Raise("ArgumentError", "struct size differs")
    filled = 0
    for value in values:
        struct_set(vm, record, filled, value)
        filled += 1
    for index in range(filled, size):
        struct_set(vm, record, index, Qnil)
    return record


@primitive
@kernel
def struct_values(vm: Machine, record: Value) -> Value:
    values = ary_alloc(vm, vm.cArray, struct_len(vm, record))
    for index in range(struct_len(vm, record)):
        ary_push(vm, values, struct_get(vm, record, index))
    return values


@primitive
@kernel
def struct_class_code(vm: Machine, record: Value) -> Int:
    return obj_class(vm, record)


@primitive
def struct_class_name(vm: Machine, record: Value) -> str:
    return class_name(vm, record)


@primitive
def struct_name(vm: Machine, name: Name) -> Name:
    return name


@primitive
@kernel
def struct_freeze(vm: Machine, record: Value) -> Value:
    return freeze(vm, record)


@primitive
@kernel
def struct_new(vm: Machine, klass: Value, size: Int) -> Value:
    return struct_alloc(vm, klass, size)


@primitive
@kernel
def struct_note(vm: Machine, klass: Value, name: Value) -> Value:
    """A hidden note of the class or of its nearest ancestor that has one."""
    steps = 0
    while klass:
        note = st_lookup(vm, vm.ext_iv_tbl[ext_of(vm, klass)], name >> SPECIAL_SHIFT)
        if note != Qundef:
            return note
        steps += 1
        klass = super_of(vm, klass, steps)
    raise Raise("TypeError", "uninitialized struct")


def _define_accessor(vm: Machine, klass: Value, name: str, source: str, argc: int) -> None:
    function = CoreMethod(source, "<internal:core/collections/struct>", 1, vm.cStruct)
    if function not in vm.functions:
        vm.functions.append(function)
    definition = new_definition(vm, CFUNC, vm.intern(name), vm.functions.index(function))
    vm.def_argc[definition] = argc
    add_method(vm, klass, vm.intern(name), definition, PUBLIC)


@primitive
def struct_class(vm: Machine, parent: Value, members: Value, template: Value, keyword_init: Value = Qundef) -> Value:
    """A class with these members, whose class methods are the template's. Only a Struct has `keyword_init`."""
    klass = new_class(vm, parent)
    set_allocator(vm, klass, T_STRUCT)
    set_class_note(vm, klass, "__members__", freeze(vm, members))
    set_class_note(vm, klass, "__keyword_init__", Qnil if keyword_init == Qundef else keyword_init)
    class_methods = {name: vm.me_def[entry] for name, entry in table_entries(vm, template).items()}
    class_methods[vm.intern("[]")] = class_methods[vm.intern("new")]
    for name, definition in class_methods.items():
        add_method(vm, singleton_class(vm, klass), name, definition, PUBLIC)
    for index, member in enumerate(map(vm.symbol_name, ary_values(vm, members))):
        _define_accessor(vm, klass, member, READER.format(index), 0)
        if keyword_init != Qundef:
            _define_accessor(vm, klass, f"{member}=", WRITER.format(index), 1)
    return klass
