"""The cursor on many objects at once, and the few array idioms that whole-heap work keeps needing."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Self

import numpy as np

from evilpy.inspection.cursor import DELETED_HASH, Column, Cursor, Truth, member
from evilpy.inspection.memory import HIGHEST_ADDRESS, OS_PAGE, WORD, Memory, Segments
from evilpy.inspection.parts import sizeof_cached
from structs import ruby26
from structs.c import Struct
lazy from evilpy.inspection.slots import SlotTable

EMPTY: Column = np.zeros(0, np.int64)
BLOCK = 1 << 17  # rows; temporaries of this size are reused, where larger ones are fresh memory each time
# glibc gives freed memory back to the system after each block, unless it has once seen a larger allocation freed.
np.empty(8 * BLOCK, np.int64)


def column(values: object) -> Column:
    return np.asarray(values, np.int64)


def joined(columns: list[Column]) -> Column:
    return np.concatenate([EMPTY, *columns])


def blocks(count: int) -> Iterator[slice]:
    return (slice(first, first + BLOCK) for first in range(0, count, BLOCK))


def progression(starts: Column, counts: Column, steps: Column | int = 1) -> Column:
    """range(start, start + count * step, step) for each start, one after another."""
    starts, steps, counts = (each[counts > 0] for each in (starts, np.broadcast_to(steps, counts.shape), counts))
    values = np.repeat(steps.astype(np.int64), counts)
    if len(values):
        values[np.cumsum(counts) - counts] = starts - np.append(0, (starts + (counts - 1) * steps)[:-1])
    return np.cumsum(values, out=values)


def distinct(values: Column) -> Column:
    """The sorted distinct values. numpy's own `unique` takes several times as long."""
    ordered = np.sort(values)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])] if len(ordered) else ordered


def factorize(values: Column) -> tuple[Column, Column]:
    """The distinct values, and for each value its place among them."""
    known = distinct(values)
    return known, np.searchsorted(known, values)


def factorize_few(values: Column) -> tuple[Column, Column]:
    """As `factorize`, and quicker where few are distinct: a hash table stands in for the binary search."""
    known = distinct(values)
    places = np.zeros(1 << 16, np.int64)
    places[known >> 3 & 0xFFFF] = np.arange(len(known))
    found = places.take(values >> 3 & 0xFFFF)
    collided = np.flatnonzero(known.take(found) != values)
    found[collided] = np.searchsorted(known, values[collided])
    return known, found


def positions_in(ordered: Column, values: Column) -> Column:
    """Where each value is in a sorted column, or -1."""
    if not len(ordered):
        return np.full(len(values), -1)
    places = np.minimum(np.searchsorted(ordered, values), len(ordered) - 1)
    return np.where(ordered[places] == values, places, -1)


def sums(values: Column, counts: Column) -> Column:
    """The sum of each consecutive group. It wraps around, which a hash relies on."""
    totals = np.append(0, np.cumsum(values))[np.cumsum(counts)]
    return np.diff(totals, prepend=0)


class Gatherer:
    """Reads numbers from many addresses of some Segments at once."""

    def __init__(self, memory: Segments) -> None:
        self.memory = memory
        self.starts, self.ends = column([0, *memory.starts]), column([0, *memory.ends])
        self.shifts = column([0, *memory.offsets]) - self.starts
        self._last_fetched: Gatherer | None = None

    def numbers(self, offsets: Column, code: str = "q") -> Column:
        """By their offsets in the buffer. The view's items overlap, so that any offset will do."""
        count = len(self.memory.buffer) - struct.calcsize(code) + 1
        if count <= 0:
            return np.zeros(len(offsets), np.int64)
        view = np.ndarray((count,), np.dtype("<" + code.replace("d", "q")), self.memory.buffer, strides=(1,))
        try:
            return column(view[offsets])
        except IndexError:  # a corrupt type can name a field beyond the last slot
            return column(view[np.minimum(offsets, count - 1)])

    def locate(self, addresses: Column, sizes: Column | int) -> Column:
        """Offsets in the buffer, or -1."""
        segment = 1 if len(self.starts) == 2 else np.maximum(np.searchsorted(self.starts, addresses, "right") - 1, 0)
        inside = (addresses >= self.starts[segment]) & (sizes <= self.ends[segment] - addresses) & (addresses > 0)
        return np.where(inside, addresses + self.shifts[segment], -1)

    def load(self, addresses: Column, code: str = "q") -> Column:
        offsets = self.locate(addresses, struct.calcsize(code))
        values = self.numbers(offsets, code)
        if len(missing := np.flatnonzero(offsets < 0)):
            fallback, elsewhere = self.memory.fallback, addresses[missing]
            values[missing] = self._fetched(fallback, elsewhere).load(elsewhere, code) if fallback else 0
        return values

    def _fetched(self, fallback: Memory, addresses: Column) -> Gatherer:
        """The pages of the last call are kept, since the next field of the same structs is likely to be in them."""
        addresses = addresses[(addresses >= OS_PAGE) & (addresses < HIGHEST_ADDRESS)]
        if self._last_fetched is None or (self._last_fetched.locate(addresses, 1) < 0).any():
            pages = distinct(addresses & -OS_PAGE).tolist()
            spans = ((page, OS_PAGE, at * OS_PAGE) for at, page in enumerate(pages))
            self._last_fetched = Gatherer(Segments(fallback.read_each(pages, OS_PAGE), spans))
        return self._last_fetched


class Many(Cursor[Column]):
    """The cursor on some rows of a SlotTable. Each column is gathered only when a rule asks for it."""

    def __init__(self, table: SlotTable, rows: Column, declaration: Struct, name: str = "") -> None:
        self.table, self.rows, self.heap = table, rows, table.heap
        self.declaration, self.name = declaration, name
        self._elsewhere: Column | None = None

    @cached_property
    def slot(self) -> Column:  # type: ignore[override]
        return self.table.addresses(self.rows)

    @cached_property
    def address(self) -> Column:  # type: ignore[override]
        return self.slot if self._elsewhere is None else self._elsewhere

    @cached_property
    def flags(self) -> Column:  # type: ignore[override]
        return self.table.flags[self.rows]

    @cached_property
    def slot_size(self) -> Column:  # type: ignore[override]
        return column(self.table.slot_size[self.rows])

    @cached_property
    def _offsets(self) -> Column:
        return self.table.offset[self.rows]

    def where(self, condition: Truth) -> Iterator[Self]:
        chosen = np.flatnonzero(condition)
        if len(chosen) == len(self.rows):
            yield self
        elif len(chosen):
            some = type(self)(self.table, self.rows[chosen], self.declaration, self.name)
            some._elsewhere = None if self._elsewhere is None else self._elsewhere[chosen]
            yield some

    def moved(self, address: Column, declaration: Struct, name: str) -> Self:
        other = type(self)(self.table, self.rows, declaration, name)
        other._elsewhere = address
        return other

    def get(self, name: str) -> Column:
        if self._elsewhere is not None:
            return super().get(name)
        leaf = member(self.declaration, name)
        if leaf.offset == 0:
            return self.flags
        return self.table.gatherer.numbers(self._offsets + leaf.offset, leaf.element.code.replace("Q", "q"))

    def load(self, address: Column, code: str = "q") -> Column:
        return self.table.gatherer.load(address, code)

    def each(self, number: int) -> Column:
        return np.broadcast_to(np.int64(number), self.rows.shape)

    def map(self, function: Callable[[int], int], values: Column) -> Column:
        known, places = factorize_few(values)
        return column([function(value) for value in known.tolist()])[places]

    def head_start(self, classes: Column, past_real_ones: bool = False) -> Column:
        return self.table.real_classes(classes, past_real_ones)

    def type_of(self, values: Column) -> Column:
        return self.table.types_of(values)

    def readable(self, start: Column, size: Column) -> Column:
        return column((self.table.gatherer.locate(start, size) >= 0) | (size == 0))

    def find_entry(self, entries: int, count: int) -> Column:
        size = sizeof_cached(ruby26.st_table_entry)
        addresses = entries + size * np.arange(count if self.heap.memory.readable(entries, count * size) else 0)
        addresses = addresses[self.load(addresses) != DELETED_HASH]
        keys = self.load(addresses + WORD)
        order = np.argsort(keys)
        found: Column = np.append(addresses[order], 0)[positions_in(keys[order], self.slot)]
        return found
