"""Which cached answers relied on which bytes, so that a change to those bytes outdates exactly those answers.

An answer about a class is outdated by giving the class a new serial, and one about constants by advancing
global_constant_state. Inline caches and machine code compare those words, so nothing has to find them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from evilpy.heap.heap import STATE, WORD, Edit, Heap, Value
from evilpy.heap.pages import cell_start, fits, is_object, page_kind
from structs.layout import offsetof, sizeof
from structs.ruby26 import rb_classext_t
lazy from evilpy.model.lookup import CallableMethod

CONSTANTS = 0  # stands among the classes for all constant caches
EXT_SIZE = sizeof(rb_classext_t)
SERIAL_OFFSET = offsetof(rb_classext_t, "class_serial")
SMALLEST_CELL = 16


def next_class_serial(heap: Heap) -> int:
    heap.vm_class_serial[STATE] += 1
    return heap.vm_class_serial[STATE]


class Caches:
    def __init__(self, heap: Heap) -> None:
        self.heap = heap
        self.methods: defaultdict[Value, dict[int, CallableMethod | None]] = defaultdict(dict)
        self.allocators: dict[Value, int] = {}
        # For each slot or block, the classes whose cached answers were read from it.
        self.readers: defaultdict[int, set[Value]] = defaultdict(set)
        self.listeners: list[Callable[[set[Value]], None]] = []
        # For teaching: like CRuby's, the caches do not hear of raw writes. These are the cells that they missed.
        self.missed: set[int] | None = None
        self._sealed: dict[int, bytes] = {}
        heap.write_listeners.append(self._on_write)

    def rely_on(self, klass: Value, *cells: int) -> None:
        for cell in cells:
            if cell:
                self.readers[cell].add(klass)

    def outdate(self, classes: Iterable[Value]) -> None:
        heap, outdated = self.heap, set(classes)
        for klass in sorted(outdated):
            self._forget(klass)
            if klass == CONSTANTS:
                heap.vm_global_constant_state[STATE] += 1
            elif not heap.tampered or (is_object(heap, klass) and fits(heap, heap.RClass_ptr[klass], 1, EXT_SIZE)):
                heap.ext_class_serial[heap.RClass_ptr[klass]] = next_class_serial(heap)
        for listener in self.listeners:
            listener(outdated)

    def _forget(self, klass: Value) -> None:
        self.methods.pop(klass, None)
        self.allocators.pop(klass, None)

    def cell_changed(self, cell: int) -> None:
        if cell in self.readers:
            self.outdate(self.readers[cell])

    def method_changed(self, owner: Value, table: int, name: int) -> None:
        """One name changed in a method table: only the classes that looked that name up through it are affected."""
        readers = self.readers.get(table, ())
        if readers:
            self.readers[self.heap.id_table_items[table]].update(readers)
        self.outdate([owner, *(klass for klass in readers if name in self.methods.get(klass, ()))])

    def _on_write(self, edit: Edit) -> None:
        start, end = edit.address, edit.address + len(edit.after)
        cells = {cell_start(self.heap, address) for address in (*range(start, end, SMALLEST_CELL), end - 1)}
        if edit.kind != "named" and self.missed is not None:
            self.missed |= cells
            return
        for cell in cells & self.readers.keys():
            # A write to a serial itself is obeyed as it stands.
            if not (end - start <= WORD and start - cell == SERIAL_OFFSET and self._is_ext(cell)):
                self.cell_changed(cell)

    def _is_ext(self, cell: int) -> bool:
        return any(klass and self.heap.RClass_ptr[klass] == cell for klass in self.readers[cell])

    def seal(self) -> None:
        """Remembers the bytes that caches rely on, before control goes to somebody who may write behind our back."""
        heap = self.heap
        self._sealed = {
            cell: heap.read(cell, max(page_kind(heap, cell), 0)) for cell in self.readers if 0 < cell < heap.limit
        }

    def unseal(self) -> None:
        sealed, self._sealed = self._sealed, {}
        changed = [cell for cell, data in sealed.items() if self.heap.read(cell, len(data)) != data]
        if self.missed is not None:
            self.missed.update(changed)
        elif changed:
            self.outdate(klass for cell in changed for klass in self.readers[cell])

    def prune(self, is_live: Callable[[int], bool]) -> None:
        limit = self.heap.limit
        dead = [cell for cell in self.readers if not (0 < cell < limit and is_live(cell))]
        dead_classes = {cell for cell in dead if cell in self.readers.pop(cell)}
        for klass in dead_classes:
            self._forget(klass)
        if dead_classes:
            for classes in self.readers.values():
                classes -= dead_classes

    def clear(self) -> None:
        """Forgets everything without writing a byte. The caller drops the inline caches."""
        self.methods.clear()
        self.allocators.clear()
        self.readers.clear()
        self._sealed.clear()
