"""`require "objspace"`: how many bytes an object takes, and what it points to."""

from __future__ import annotations

from collections import Counter

from evilpy.core.system.gc import fill_counts
from evilpy.core.system.object_space import live_objects
from evilpy.heap.allocator import new_object
from evilpy.heap.errors import Raise
from evilpy.heap.heap import STATE, WORD, Value
from evilpy.heap.marking import slot_shape, target_shape
from evilpy.heap.numbers import DIGIT_SIZE
from evilpy.heap.pages import SLOT_SIZE, cell_start, each_slot, is_object, page_kind, room_at
from evilpy.heap.shapes import GEN_IVTBL_SHAPE, LEAF, MAYBE_REFERENCE, PAYLOAD, REFERENCE, word_kind
from evilpy.heap.st import st_lookup
from evilpy.heap.values import fixnum, is_immediate, type_of
from evilpy.model.hierarchy import class_of
from evilpy.model.ivars import ivar_get, ivar_set
from evilpy.vm.builtins import HashValue, Int, ModuleValue, builtin
from evilpy.vm.machine import Machine
from structs import ruby26 as c

WRAPPER = "ObjectSpace::InternalObjectWrapper"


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


def _references(vm: Machine, slot: Value) -> list[Value]:
    """What the collector would mark from this slot and the blocks that it owns."""
    found, seen = dict[Value, None](), set()
    cells = [(slot, slot_shape(vm.flags[slot]))]
    if vm.flags[slot] & c.FL_EXIVAR:
        cells.append((cell_start(vm, st_lookup(vm, vm.vm_generic_iv_tbl[STATE], slot)), GEN_IVTBL_SHAPE))
    for cell, shape in cells:
        if not cell or shape <= LEAF or cell in seen:
            continue
        seen.add(cell)
        for address in range(cell, cell + page_kind(vm, cell), WORD):
            kind, word = word_kind(shape, address - cell), vm.word[address]
            if kind >= PAYLOAD:
                cells.append((cell_start(vm, word), target_shape(vm, kind, address)))
            elif kind in (REFERENCE, MAYBE_REFERENCE) and is_object(vm, word):
                found[word] = None
    return list(found)


def _wrapped(vm: Machine, slot: Value) -> Value:
    """Ruby may not hold an include class or an IMEMO, so those come in a wrapper."""
    if not slot or (type_of(vm, slot) not in (c.T_IMEMO, c.T_ICLASS) and vm.klass[slot]):
        return slot or c.Qnil
    wrapper = new_object(vm, c.T_OBJECT, vm.core_class(WRAPPER))
    kind = vm.symbol(c.TYPE_NAMES[type_of(vm, slot)])
    for name, value in {"slot": slot, "address": fixnum(slot), "type": kind}.items():
        ivar_set(vm, wrapper, vm.intern(name), value)
    return wrapper


def _unwrapped(vm: Machine, value: Value) -> Value:
    return ivar_get(vm, value, vm.intern("slot")) if class_of(vm, value) == vm.core_class(WRAPPER) else value


@builtin("ObjectSpace.#reachable_objects_from")
def reachable_objects_from(vm: Machine, self: Value, value: Value) -> list[Value] | None:
    value = _unwrapped(vm, value)
    return None if is_immediate(value) else [_wrapped(vm, slot) for slot in _references(vm, value)]


@builtin("ObjectSpace.#internal_class_of")
def internal_class_of(vm: Machine, self: Value, value: Value) -> Value:
    value = _unwrapped(vm, value)
    return c.Qnil if type_of(vm, value) == c.T_IMEMO else _wrapped(vm, class_of(vm, value))


@builtin("ObjectSpace.#internal_super_of")
def internal_super_of(vm: Machine, self: Value, value: Value) -> Value:
    value = _unwrapped(vm, value)
    if type_of(vm, value) not in (c.T_CLASS, c.T_MODULE, c.T_ICLASS):
        raise Raise("ArgumentError", "class or module is expected")
    return _wrapped(vm, vm.RClass_super[value])
