"""Names any word of the heap: which object it belongs to, and by which path of members."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import construct

from evilpy.evil.lvalues import Lvalue, element, live_members, slot_lvalue, target
from evilpy.evil.search import STATE_END, occurrences
from evilpy.heap.errors import Raise
from evilpy.heap.heap import STATE, Value
from evilpy.heap.pages import SLOT_SIZE, cell_start, is_object, page_kind
from evilpy.heap.values import has_type
from evilpy.model.model import Model
from structs import ruby26
from structs.c import Pointer
from structs.evilvm import vm_state
from structs.layout import sizeof

DEEPEST = 6
MOST_POINTERS = 8
ID_ITEMS = (ruby26.rb_id_item, ruby26.rb_const_item)
REPEATED = (*ID_ITEMS, ruby26.st_table_entry)


class Place(NamedTuple):
    holder: Value  # 0 for the VM's own state
    lvalue: Lvalue


class Places:
    """A block's owner is found by a search of the heap, so one of these remembers them while the heap stands still."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._blocks: dict[int, Place | None] = {}

    def of(self, address: int, depth: int = 0) -> Place | None:
        """None for free memory, padding, and a block that no pointer starts at."""
        whole = self.cell(cell_start(self.model, address), depth) if address >= STATE_END else None
        if STATE <= address < STATE_END:
            whole = Place(0, Lvalue(vm_state, STATE))
        with suppress(Raise):
            if whole and (leaf := self._leaf(whole.lvalue, address)):
                return Place(whole.holder, leaf)
        return None

    def cell(self, cell: int, depth: int = 0) -> Place | None:
        model = self.model
        if is_object(model, cell):
            return Place(cell, slot_lvalue(model, cell))
        if not cell or page_kind(model, cell) == SLOT_SIZE or depth > DEEPEST:
            return None
        if cell not in self._blocks:
            self._blocks[cell] = None
            holders = (self.of(address, depth + 1) for address in islice(occurrences(model, cell), MOST_POINTERS))
            pointers = [place for place in holders if place and isinstance(place.lvalue.kind, Pointer)]
            if pointers:
                # A module's tables are its own rather than its include classes'.
                best = min(pointers, key=lambda place: has_type(model, place.holder, ruby26.T_ICLASS))
                self._blocks[cell] = Place(best.holder, target(model, best.lvalue))
        return self._blocks[cell]

    def _leaf(self, whole: Lvalue, address: int) -> Lvalue | None:
        if whole.is_number or whole.kind in REPEATED:
            whole = self._named(element(whole, (address - whole.address) // sizeof(whole.kind)))
        if whole.is_number:
            return whole
        for leaf in live_members(self.model, whole):
            size = sizeof(leaf.kind)
            if leaf.address <= address and (address < leaf.address + size or not size):
                if not isinstance(leaf.kind, construct.Array):
                    return leaf
                item = element(leaf, (address - leaf.address) // sizeof(leaf.kind.subcon))
                return item if item.is_number else self._leaf(item, address)
        return None

    def _named(self, item: Lvalue) -> Lvalue:
        """`m_tbl[:speak]` rather than `m_tbl.items[5]`."""
        with suppress(Raise):
            if item.kind in ID_ITEMS:
                name = self.model.id_name(self.model.serial_id(self.model.item_key[item.address]))
                return item._replace(path=f"{item.path.rpartition('.items[')[0]}[:{name}]")
        return item
