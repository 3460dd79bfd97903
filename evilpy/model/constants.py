"""Constant tables, and the names that modules get by being assigned to constants."""

from __future__ import annotations

from evilpy.heap.allocator import malloc
from evilpy.heap.errors import Corruption
from evilpy.heap.heap import Value
from evilpy.heap.id_table import id_table_create, id_table_delete, id_table_insert, id_table_items, id_table_lookup
from evilpy.heap.pages import fits
from evilpy.heap.st import st_delete
from evilpy.heap.strings import US_ASCII, UTF_8
from evilpy.model.caches import CONSTANTS
from evilpy.model.classes import class_note, iv_table, module_name, set_class_note
from evilpy.model.hierarchy import chain, ext_of, is_module, module_of, origin_of
from evilpy.model.model import Model
from structs.layout import sizeof
from structs.ruby26 import Qnil, Qundef, rb_const_entry_t

ENTRY_SIZE = sizeof(rb_const_entry_t)


def const_table(model: Model, module: Value) -> int:
    ext = ext_of(model, module)
    if not model.ext_const_tbl[ext]:
        model.ext_const_tbl[ext] = id_table_create(model)
    return model.ext_const_tbl[ext]


def const_entry(model: Model, module: Value, name: int) -> int:
    """The entry in one module's own table, or 0. Its value is Qundef while it waits for an autoload of `file`."""
    ext = ext_of(model, module)
    table = model.ext_const_tbl[ext]
    entry = id_table_lookup(model, table, name)
    if entry and model.tampered and not fits(model, entry, 1, ENTRY_SIZE):
        raise Corruption(module, f"const_tbl[{model.id_name(name)}]", entry, "which is not a constant entry")
    model.caches.rely_on(CONSTANTS, module, ext, table, model.id_table_items[table], entry)
    return entry


def const_entries(model: Model, module: Value) -> dict[int, int]:
    items = id_table_items(model, model.ext_const_tbl[ext_of(model, module)])
    return {(name := model.serial_id(serial)): const_entry(model, module, name) for serial, _ in items}


def search_const(model: Model, module: Value, name: int) -> tuple[Value, int]:
    """The first module of the chain that has the constant, and its entry, or zeros."""
    for link in chain(model, module):
        model.caches.rely_on(CONSTANTS, link)
        if link != module and origin_of(model, link) != link:  # what is prepended to an ancestor comes before it
            continue
        if entry := const_entry(model, module_of(model, link), name):
            return module_of(model, link), entry
    return 0, 0


def const_store(model: Model, module: Value, name: int, value: Value, file: Value = Qnil, line: int = 0) -> int:
    table = const_table(model, module)
    entry = id_table_lookup(model, table, name) or malloc(model, ENTRY_SIZE)
    model.const_value[entry], model.const_file[entry], model.const_line[entry] = value, file, line
    id_table_insert(model, table, name, entry)
    model.caches.outdate([CONSTANTS])
    if is_module(model, value):
        _christen(model, value, module, name)
    return entry


def const_delete(model: Model, module: Value, name: int) -> None:
    id_table_delete(model, const_table(model, module), name)
    model.caches.outdate([CONSTANTS])


def has_permanent_name(model: Model, module: Value) -> bool:
    return class_note(model, module, "__classpath__") != Qundef


def _christen(model: Model, module: Value, namespace: Value, name: int) -> None:
    if has_permanent_name(model, module):
        return
    permanent = namespace == model.cObject or has_permanent_name(model, namespace)
    if not permanent and class_note(model, module, "__tmp_classpath__") != Qundef:
        return
    path = ("" if namespace == model.cObject else f"{module_name(model, namespace)}::") + model.id_name(name)
    set_class_note(model, module, "__classpath__" if permanent else "__tmp_classpath__", _path_string(model, path))
    if permanent:
        st_delete(model, iv_table(model, module), model.intern("__tmp_classpath__"))
        for inner_name, entry in const_entries(model, module).items():
            if is_module(model, model.const_value[entry]):
                _christen(model, model.const_value[entry], module, inner_name)


def _path_string(model: Model, path: str) -> Value:
    return model.fstring(path.encode(errors="surrogateescape"), US_ASCII if path.isascii() else UTF_8)


def set_temporary_name(model: Model, module: Value, path: str | None, seen: tuple[Value, ...] = ()) -> None:
    """Renames a module that has no permanent name, and those inside it."""
    st_delete(model, iv_table(model, module), model.intern("__tmp_classpath__"))
    if path:
        set_class_note(model, module, "__tmp_classpath__", _path_string(model, path))
    for name, entry in const_entries(model, module).items():
        inner = model.const_value[entry]
        if is_module(model, inner) and inner not in (module, *seen) and not has_permanent_name(model, inner):
            set_temporary_name(model, inner, path and f"{path}::{model.id_name(name)}", (module, *seen))
