"""Method entries: making them, and putting them in and out of a class's table."""

from __future__ import annotations

from evilpy.heap.allocator import malloc, new_slot
from evilpy.heap.errors import Corruption
from evilpy.heap.heap import Value
from evilpy.heap.id_table import id_table_create, id_table_delete, id_table_insert, id_table_items, id_table_lookup
from evilpy.heap.kernel import kernel
from evilpy.heap.pages import fits, is_object
from evilpy.heap.values import imemo_flags, is_imemo, shift_of
from evilpy.model.hierarchy import origin_of
from evilpy.model.model import Model
from structs.evilvm import IMEMO_MENT
from structs.layout import sizeof
from structs.ruby26 import METHOD_ENTRY_BASIC, METHOD_ENTRY_VISI_MASK, rb_method_definition_t

PUBLIC, PRIVATE, PROTECTED = 1, 2, 3
ISEQ, CFUNC, ATTRSET, IVAR, BMETHOD, ZSUPER, ALIAS, UNDEF = range(8)
TYPE_MASK = 0xF
VISIBILITY_SHIFT = shift_of(METHOD_ENTRY_VISI_MASK)
DEFINITION_SIZE = sizeof(rb_method_definition_t)


def new_definition(model: Model, kind: int, name: int, body: int = 0) -> int:
    definition = malloc(model, DEFINITION_SIZE)
    model.def_type[definition] = kind
    model.def_body[definition] = body
    model.def_original_id[definition] = name
    return definition


def new_entry(model: Model, owner: Value, name: int, definition: int, visibility: int) -> Value:
    basic = METHOD_ENTRY_BASIC if model.def_type[definition] == CFUNC else 0
    entry = new_slot(model, imemo_flags(IMEMO_MENT) | visibility << VISIBILITY_SHIFT | basic, owner)
    model.me_def[entry] = definition
    model.me_called_id[entry] = name
    model.me_owner[entry] = owner
    return entry


@kernel
@kernel
def definition_of(model: Model, entry: Value, holder: int = 0) -> int:
    if model.tampered:
        if not (is_object(model, entry) and is_imemo(model, entry, IMEMO_MENT)):
            raise Corruption(holder or entry, "an entry of m_tbl", entry, "which is not a method entry")
        if not fits(model, model.me_def[entry], 1, DEFINITION_SIZE):
            raise Corruption(entry, "def", model.me_def[entry], "which is not a method definition")
    return model.me_def[entry]


@kernel
@kernel
def entry_kind(model: Model, entry: Value) -> int:
    return model.def_type[definition_of(model, entry)] & TYPE_MASK


@kernel
def entry_visibility(model: Model, entry: Value) -> int:
    return (model.flags[entry] & METHOD_ENTRY_VISI_MASK) >> VISIBILITY_SHIFT


def method_table(model: Model, klass: Value) -> int:
    """The table of a class's own methods."""
    origin = origin_of(model, klass)
    if not model.RClass_m_tbl[origin]:
        model.RClass_m_tbl[origin] = id_table_create(model)
        model.caches.cell_changed(origin)
    return model.RClass_m_tbl[origin]


def own_entry(model: Model, klass: Value, name: int) -> Value:
    return id_table_lookup(model, method_table(model, klass), name)


def table_entries(model: Model, link: Value) -> dict[int, Value]:
    """The entries in one link's table, by ID."""
    return {model.serial_id(serial): entry for serial, entry in id_table_items(model, model.RClass_m_tbl[link])}


def store_entry(model: Model, klass: Value, name: int, entry: Value) -> Value:
    table = method_table(model, klass)
    id_table_insert(model, table, name, entry)
    model.caches.method_changed(klass, table, name)
    return entry


def add_method(model: Model, klass: Value, name: int, definition: int, visibility: int) -> Value:
    return store_entry(model, klass, name, new_entry(model, klass, name, definition, visibility))


def delete_entry(model: Model, klass: Value, name: int) -> Value:
    """The entry that was removed, or 0."""
    table = method_table(model, klass)
    entry = id_table_delete(model, table, name)
    model.caches.method_changed(klass, table, name)
    return entry
