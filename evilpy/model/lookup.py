"""Method lookup: walk the super chain, try each table, and remember the answer for the class."""

from __future__ import annotations

from typing import Any

from evilpy.heap.errors import Corruption
from evilpy.heap.heap import Value
from evilpy.heap.id_table import id_table_lookup
from evilpy.heap.kernel import kernel
from evilpy.model.hierarchy import chain, module_of, origin_of, super_of
from evilpy.model.methods import ALIAS, CFUNC, TYPE_MASK, UNDEF, ZSUPER, definition_of, entry_kind, entry_visibility
from evilpy.model.model import Model

LONGEST_DETOUR = 1000


class CallableMethod:
    """What a name means for one class, decoded once.

    `visible_entry` is what the search found. For an alias or a change of visibility, it leads on to `entry`, which has
    the body. `defined_class` is the link that `super` carries on from.
    """

    __slots__ = (
        "body",
        "cref",
        "defined_class",
        "definition",
        "entry",
        "invoke",
        "kind",
        "visibility",
        "visible_entry",
    )

    def __init__(self, model: Model, visible_entry: Value, entry: Value, defined_class: Value) -> None:
        self.visible_entry = visible_entry
        self.visibility = entry_visibility(model, visible_entry)
        self.entry = entry
        self.defined_class = defined_class
        self.definition = definition_of(model, entry)
        self.kind = model.def_type[self.definition] & TYPE_MASK
        # The VM fills these in on the first call; see vm/invocation.py.
        self.invoke: Any = None
        self.body: Any = None
        self.cref = 0


def find_method(model: Model, klass: Value, name: int) -> CallableMethod | None:
    known = model.caches.methods[klass]
    if name not in known:
        known[name] = search_method(model, klass, klass, name)
    return known[name]


def find_super_method(model: Model, klass: Value, defined_class: Value, name: int) -> CallableMethod | None:
    """The method that `super` reaches, for a receiver of `klass`, from the method found in `defined_class`."""
    model.caches.rely_on(klass, defined_class)
    model.caches.methods[klass].setdefault(name, search_method(model, klass, klass, name))
    return search_method(model, klass, model.RClass_super[origin_of(model, defined_class)], name)


def search_entry(model: Model, klass: Value, start: Value, name: int) -> tuple[Value, Value]:
    """The first entry for a name from `start` on and the link that holds it, or zeros. `klass` relies on the walk."""
    rely_on = model.caches.rely_on
    rely_on(klass, klass, model.RClass_ptr[klass])
    for link in chain(model, start):
        table = model.RClass_m_tbl[link]
        entry = id_table_lookup(model, table, name)
        rely_on(klass, link, table, model.id_table_items[table], entry)
        if entry:
            rely_on(klass, definition_of(model, entry, link))
            return entry, link
    return 0, 0


def search_method(model: Model, klass: Value, start: Value, name: int) -> CallableMethod | None:
    entry, link = search_entry(model, klass, start, name)
    return resolve(model, klass, entry, link)


def resolve(model: Model, klass: Value, visible_entry: Value, link: Value) -> CallableMethod | None:
    """Follows an entry to the one with a body."""
    entry = visible_entry
    for _ in range(LONGEST_DETOUR):
        if not entry or (kind := entry_kind(model, entry)) == UNDEF:
            return None
        if kind == ZSUPER:
            name = model.def_original_id[model.me_def[entry]]
            entry, link = search_entry(model, klass, model.RClass_super[link], name)
        elif kind == ALIAS:
            entry = model.def_body[model.me_def[entry]]
            model.caches.rely_on(klass, entry, definition_of(model, entry))
            link = link_of(model, klass, model.me_owner[entry]) or link
        else:
            return CallableMethod(model, visible_entry, entry, link)
    raise Corruption(visible_entry, "def", model.me_def[visible_entry], "which starts a cycle of aliases")


@kernel
def is_core_method(model: Model, klass: Value, name: int, owner: Value) -> bool:
    """rb_method_basic_definition_p: whether a name still finds what the core library put in `owner`."""
    entry = first_entry(model, klass, name)
    if entry == 0 or entry_kind(model, entry) != CFUNC:
        return False
    return model.me_owner[entry] == owner and model.def_original_id[model.me_def[entry]] == name


@kernel
def first_entry(model: Model, klass: Value, name: int) -> Value:
    """A search with no cache, which machine code can do. 0 if there is none."""
    steps = 0
    while klass:
        entry = id_table_lookup(model, model.RClass_m_tbl[klass], name)
        if entry:
            return entry
        steps += 1
        klass = super_of(model, klass, steps)
    return 0


def link_of(model: Model, klass: Value, owner: Value) -> Value:
    """The link of a class's chain that holds `owner`'s methods, or 0."""
    links = chain(model, klass)
    return next((link for link in links if module_of(model, link) == owner and origin_of(model, link) == link), 0)
