"""`require "objspace"`: how many bytes an object takes."""

from __future__ import annotations

from collections import Counter

from evilpy.core.system.gc import fill_counts
from evilpy.core.system.object_space import live_objects
from evilpy.heap.heap import WORD, Value
from evilpy.heap.numbers import DIGIT_SIZE
from evilpy.heap.pages import SLOT_SIZE, each_slot, room_at
from evilpy.heap.values import is_immediate, type_of
from evilpy.vm.builtins import HashValue, Int, ModuleValue, builtin
from evilpy.vm.machine import Machine
from structs import ruby26 as c


def _blocks(vm: Machine, *pointers: int) -> int:
    return sum(max(room_at(vm, pointer), 0) for pointer in pointers)


def _owned_bytes(vm: Machine, slot: Value) -> int:
    """What the slot points to and does not share."""
    flags = vm.flags[slot]
    match type_of(vm, slot):
        case c.T_STRING if flags & c.RSTRING_NOEMBED and not flags & c.ELTS_SHARED:
            return vm.RString_capa[slot] + 1
        case c.T_ARRAY if not flags & (c.RARRAY_EMBED_FLAG | c.ELTS_SHARED):
            return vm.RArray_capa[slot] * WORD
        case c.T_OBJECT if not flags & c.ROBJECT_EMBED:
            return vm.RObject_numiv[slot] * WORD
        case c.T_STRUCT if not flags & c.RSTRUCT_EMBED_LEN_MASK:
            return vm.RStruct_len[slot] * WORD
        case c.T_BIGNUM if not flags & c.BIGNUM_EMBED_FLAG:
            return vm.RBignum_len[slot] * DIGIT_SIZE
        case c.T_HASH:
            table = vm.RHash_table[slot]
            is_st = flags & c.RHASH_ST_TABLE_FLAG
            return _blocks(vm, table, *([vm.st_entries[table], vm.st_bins[table]] if is_st else []))
        case c.T_CLASS | c.T_MODULE:
            methods = vm.RClass_m_tbl[slot]
            return _blocks(vm, vm.RClass_ptr[slot], methods, vm.id_table_items[methods])
        case c.T_DATA:
            return _blocks(vm, vm.RData_data[slot])
    return 0


@builtin("ObjectSpace.#memsize_of")
def memsize_of(vm: Machine, self: Value, value: Value) -> Int:
    return 0 if is_immediate(value) else SLOT_SIZE + _owned_bytes(vm, value)


@builtin("ObjectSpace.#count_objects_size")
def count_objects_size(vm: Machine, self: Value, table: HashValue | None = None) -> Value:
    sizes: Counter[str] = Counter()
    for slot, flags in each_slot(vm):
        if flags:
            sizes[c.TYPE_NAMES.get(flags & c.T_MASK, "T_NONE")] += memsize_of(vm, self, slot)
    return fill_counts(vm, table or c.Qnil, {**sizes, "TOTAL": sizes.total()})


@builtin("ObjectSpace.#memsize_of_all")
def memsize_of_all(vm: Machine, self: Value, module: ModuleValue | None = None) -> Int:
    return sum(memsize_of(vm, self, slot) for slot in live_objects(vm, module or vm.cBasicObject))
