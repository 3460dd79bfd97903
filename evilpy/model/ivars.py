"""Instance variables. The class maps a name to an index, and each object keeps its values at those indexes.

A plain object has three in its slot, then a buffer. A class keeps its own in a table by name. Any other object has a
row in one global table, and FL_EXIVAR says so. A name without an @ is hidden from Ruby; a T_DATA object of the core
library keeps those in its own block.
"""

from __future__ import annotations

from evilpy.heap.allocator import malloc
from evilpy.heap.errors import Corruption
from evilpy.heap.hashing import mix
from evilpy.heap.heap import STATE, WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.pages import fits, overrun
from evilpy.heap.records import is_data
from evilpy.heap.st import BY_IDENTITY, st_delete, st_find, st_init, st_insert, st_items, st_lookup
from evilpy.heap.values import has_type, is_immediate
from evilpy.model.classes import iv_table
from evilpy.model.hierarchy import ext_of, is_module, obj_class
from evilpy.model.model import Model
from structs.evilvm import DATA_FIELDS, gen_ivtbl
from structs.layout import offsetof
from structs.ruby26 import (
    FL_EXIVAR,
    ID_INSTANCE,
    ID_SCOPE_MASK,
    ROBJECT_EMBED,
    ROBJECT_EMBED_LEN_MAX,
    T_OBJECT,
    Qnil,
    Qundef,
    RObject,
    tLAST_OP_ID,
)

EMBEDDED = offsetof(RObject, "as.ary")
ROW = offsetof(gen_ivtbl, "ivptr")
NO_INDEX = -1
MOST_IVARS = 1 << 20


def is_instance_id(name: int) -> bool:
    return name > tLAST_OP_ID and name & ID_SCOPE_MASK == ID_INSTANCE


def index_table(model: Model, value: Value) -> int:
    return _class_index_table(model, obj_class(model, value))


def _class_index_table(model: Model, klass: Value) -> int:
    """A class's iv_index_tbl, made on first use."""
    ext = ext_of(model, klass)
    if not model.ext_iv_index_tbl[ext]:
        model.ext_iv_index_tbl[ext] = st_init(model, BY_IDENTITY, 0)
    return model.ext_iv_index_tbl[ext]


def ivar_index(model: Model, table: int, name: int) -> int:
    entry = st_find(model, table, mix(name), name)
    if not entry:
        return NO_INDEX
    if not 0 <= model.entry_record[entry] < MOST_IVARS:
        raise Corruption(
            table, f"the index of {model.id_name(name)}", model.entry_record[entry], "which is out of range"
        )
    return model.entry_record[entry]


def cacheable_index(model: Model, klass: Value, real: Value, name: int) -> tuple[int, int]:
    """The index table of a class's plain objects and a name's index in it, which hold while it keeps its serial."""
    table = _class_index_table(model, real)
    index = ivar_index(model, table, name)
    model.caches.rely_on(klass, klass, real, model.RClass_ptr[real], table, model.st_entries[table])
    return table, index


@kernel
def object_numiv(model: Model, plain: Value) -> int:
    if model.flags[plain] & ROBJECT_EMBED:
        return ROBJECT_EMBED_LEN_MAX
    count, pointer = model.RObject_numiv[plain], model.RObject_ivptr[plain]
    if model.tampered and not fits(model, pointer, count, WORD):
        raise overrun(model, plain, ("as.heap.ivptr", pointer), ("as.heap.numiv", count))
    return count


@kernel
def object_ivptr(model: Model, plain: Value) -> int:
    return plain + EMBEDDED if model.flags[plain] & ROBJECT_EMBED else model.RObject_ivptr[plain]


@kernel
def object_ivar_get(model: Model, plain: Value, index: int) -> Value:
    if index >= object_numiv(model, plain):
        return Qnil
    value = model.word[object_ivptr(model, plain) + index * WORD]
    return Qnil if value == Qundef else value


@kernel
def object_ivar_set(model: Model, plain: Value, index: int, value: Value, table: int) -> None:
    if index >= object_numiv(model, plain):
        grow_object(model, plain, index, max(model.st_num_entries[table], index + 1), table)
    model.word[object_ivptr(model, plain) + index * WORD] = value


@kernel
def embed_object(model: Model, plain: Value) -> None:
    model.flags[plain] |= ROBJECT_EMBED
    for index in range(ROBJECT_EMBED_LEN_MAX):
        model.word[plain + EMBEDDED + index * WORD] = Qundef


@kernel
def grow_object(model: Model, plain: Value, index: int, count: int, table: int) -> None:
    former = object_numiv(model, plain)
    if index < ROBJECT_EMBED_LEN_MAX and former == 0:
        embed_object(model, plain)
        return
    buffer = malloc(model, count * WORD)
    model.copy(buffer, object_ivptr(model, plain), former * WORD)
    _fill_undef(model, buffer, former, count)
    model.flags[plain] &= ~ROBJECT_EMBED
    model.word[plain + EMBEDDED] = 0
    model.RObject_numiv[plain] = count
    model.RObject_ivptr[plain] = buffer
    model.RObject_iv_index_tbl[plain] = table


@kernel
def _fill_undef(model: Model, values: int, start: int, end: int) -> None:
    for index in range(start, end):
        model.word[values + index * WORD] = Qundef


def _keeps_own_row(model: Model, value: Value, name: int) -> bool:
    return not is_instance_id(name) and is_data(model, value, DATA_FIELDS)


def _storage(model: Model, value: Value, name: int) -> tuple[int, int]:
    """Where the values are, and how many."""
    if has_type(model, value, T_OBJECT):
        return object_ivptr(model, value), object_numiv(model, value)
    row = ivar_row(model, value, not is_instance_id(name))
    return (row + ROW, model.gen_ivtbl_numiv[row]) if row else (0, 0)


@kernel
def ivar_row(model: Model, value: Value, is_hidden: bool) -> int:
    """The gen_ivtbl of an object that is neither plain nor a class, or 0."""
    if is_hidden and is_data(model, value, DATA_FIELDS):
        row = model.RData_data[value]
    elif (
        not model.flags[value] & FL_EXIVAR or (row := st_lookup(model, model.vm_generic_iv_tbl[STATE], value)) == Qundef
    ):
        return 0
    if model.tampered and not (fits(model, row, 1, WORD) and fits(model, row + ROW, model.gen_ivtbl_numiv[row], WORD)):
        raise Corruption(value, "the row of its instance variables", row, "which is not a sound gen_ivtbl")
    return row


def _grow_row(model: Model, value: Value, name: int, count: int) -> None:
    values, former = _storage(model, value, name)
    row = malloc(model, ROW + count * WORD)
    model.gen_ivtbl_numiv[row] = count
    model.copy(row + ROW, values, former * WORD)
    _fill_undef(model, row + ROW, former, count)
    if _keeps_own_row(model, value, name):
        model.RData_data[value] = row
    else:
        st_insert(model, model.vm_generic_iv_tbl[STATE], value, row)
        model.flags[value] |= FL_EXIVAR


def _address(model: Model, value: Value, name: int) -> int:
    values, count = _storage(model, value, name)
    index = ivar_index(model, index_table(model, value), name) if count else NO_INDEX
    return values + index * WORD if 0 <= index < count else 0


def ivar_lookup(model: Model, value: Value, name: int) -> Value:
    """The variable's value, or Qundef."""
    if is_immediate(value):
        return Qundef
    if is_module(model, value):
        return st_lookup(model, model.ext_iv_tbl[ext_of(model, value)], name)
    address = _address(model, value, name)
    return model.word[address] if address else Qundef


def ivar_get(model: Model, value: Value, name: int) -> Value:
    found = ivar_lookup(model, value, name)
    return Qnil if found == Qundef else found


def ivar_set(model: Model, value: Value, name: int, content: Value) -> None:
    """The caller has checked FL_FREEZE, where that applies."""
    if is_module(model, value):
        st_insert(model, iv_table(model, value), name, content)
        return
    table = index_table(model, value)
    index, count = ivar_index(model, table, name), model.st_num_entries[table]
    if index == NO_INDEX:
        # A name that is new to the class suggests that more will follow.
        index, count = count, count + 1 + (count + 1) // 4
        st_insert(model, table, name, index)
        model.caches.cell_changed(table)
    if index >= _storage(model, value, name)[1]:
        if has_type(model, value, T_OBJECT):
            grow_object(model, value, index, max(count, index + 1), table)
        else:
            _grow_row(model, value, name, max(count, index + 1))
    model.word[_storage(model, value, name)[0] + index * WORD] = content


def ivar_delete(model: Model, value: Value, name: int) -> Value:
    """The value that the variable had, or Qundef."""
    former = ivar_lookup(model, value, name)
    if former != Qundef and is_module(model, value):
        st_delete(model, iv_table(model, value), name)
    elif former != Qundef:
        model.word[_address(model, value, name)] = Qundef
    return former


def ivar_items(model: Model, value: Value) -> list[tuple[int, Value]]:
    """Every variable that is set, by ID, hidden ones included."""
    if is_immediate(value):
        return []
    if is_module(model, value):
        return st_items(model, model.ext_iv_tbl[ext_of(model, value)])
    names = st_items(model, model.ext_iv_index_tbl[ext_of(model, obj_class(model, value))])
    return [(name, found) for name, _ in names if (found := ivar_lookup(model, value, name)) != Qundef]
