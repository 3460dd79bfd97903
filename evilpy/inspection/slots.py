"""The object table of a heap whose bytes are at hand, drawn from the same parts as a single dump."""

from __future__ import annotations

import builtins
import zlib
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from evilpy.inspection import dump, labels, names, verify
from evilpy.inspection.batches import affordable, batches
from evilpy.inspection.changes import compare
from evilpy.inspection.columns import BLOCK, Gatherer, Many, column, distinct, joined, progression, sums
from evilpy.inspection.cursor import Column, Cursor, extract, member
from evilpy.inspection.entries import object_parts
from evilpy.inspection.graph import Edges
from evilpy.inspection.heap import CLASS_TYPES, INTERNAL_TYPES, NOT_A_SLOT, Heap, Root, SlotPage, Tier, immediate_type
from evilpy.inspection.memory import WORD, Segments
from evilpy.inspection.parts import ELEMENTS, TEXT, Part, is_unused, parts, plain_fields, reference_fields
from evilpy.inspection.results import Change, InspectionError, Problem, Progress, Summary
from evilpy.inspection.table import ObjectTable, PageTypes, Rows
from structs import ruby26
lazy from evilpy.inspection.export import slot_lines

PAGES_AT_ONCE = 64
LINKS_BY_COLUMN = 200
LONG_BUFFER = 2048  # bytes; from here on one call for each buffer is quicker than columns
MARK_GRANULE = 40  # one mark bit stands for this many bytes, whatever the size of a page's slots
_ANONYMOUS = ("elements", "pairs", "bytecode", "methods")  # their positions are no names
_IS_VISIBLE = ~np.isin(np.arange(ruby26.T_MASK + 1), INTERNAL_TYPES)
_MIX = np.int64(0x2545F4914F6CDD1D)


def mixed(values: Column) -> Column:
    values = values * _MIX
    return (values ^ values >> 29) * _MIX


def rows_under(cursor: Cursor[Column]) -> Column:
    assert isinstance(cursor, Many)
    return cursor.rows


class SlotTable(ObjectTable):
    def __init__(self, heap: Heap, source: str, progress: Progress) -> None:
        super().__init__(source, heap.ruby, progress)
        assert isinstance(heap.memory, Segments)
        self.heap, self.gatherer = heap, Gatherer(heap.memory)
        self.type_names, self.page_size = heap.layout.TYPE_NAMES, heap.layout.HEAP_PAGE_ALIGN
        self.has_strings, self.process = heap.has_strings, heap.anchors.get("vm", 0)
        self._pages = heap.pages()
        starts, sizes, counts = (column([page[at] for page in self._pages]) for at in range(3))
        offsets = self.gatherer.locate(starts, sizes * counts)
        if (offsets < 0).any():
            raise InspectionError(f"{source} lacks the heap page at {starts[offsets < 0][0]:#x}")
        self._bounds = np.append(0, np.cumsum(counts))
        self._slot_types = np.zeros(self._bounds[-1], np.uint8)
        self._dead = 0
        self.offset, self.flags, filled = np.empty(self._bounds[-1], np.int64), np.empty(self._bounds[-1], np.int64), 0
        for first in range(0, len(starts), PAGES_AT_ONCE):
            some = slice(first, first + PAGES_AT_ONCE)
            offset, flags = self._live_slots(first, offsets[some], sizes[some], counts[some])
            rows = slice(filled, filled := filled + len(offset))
            self.offset[rows], self.flags[rows] = offset, flags
        self.offset, self.flags = self.offset[:filled], self.flags[:filled]
        self._used = column([np.count_nonzero(page.types) for page in self.pages()])
        self._shifts, self.slot_size = starts - offsets, np.repeat(sizes.astype(np.int16), self._used)
        self.type = self._slot_types[self._slot_types != 0]
        self.free_slots = len(self._slot_types) - filled
        if self._dead:
            self.notes.append(f"Dead objects that await sweeping count as free slots: {self._dead:,} of them.")

    def _live_slots(self, first: int, offsets: Column, sizes: Column, counts: Column) -> tuple[Column, Column]:
        """Notes the type of each slot of some pages, and gives the offset and the flags of those in use."""
        bounds = self._bounds[first : first + len(counts) + 1]
        every_offset = progression(offsets, counts, sizes)
        every_flags = self.gatherer.numbers(every_offset)
        types = self._slot_types[bounds[0] : bounds[-1]]
        types[:] = every_flags & ruby26.T_MASK
        for index, page in enumerate(self._pages[first : first + len(counts)]):
            if page.unswept_marks:
                self._drop_garbage(page, self._slot_types[bounds[index] : bounds[index + 1]])
        live = types != ruby26.T_NONE
        return every_offset[live], every_flags[live]

    def _drop_garbage(self, page: SlotPage, types: NDArray[np.uint8]) -> None:
        marks = np.unpackbits(np.frombuffer(page.unswept_marks, np.uint8), bitorder="little")
        dead = marks[(page.start % self.page_size + page.slot_size * np.arange(page.slots)) // MARK_GRANULE] == 0
        self._dead += int(np.count_nonzero(types[dead]))
        types[dead] = ruby26.T_NONE

    def pages(self) -> Iterator[PageTypes]:
        bounds = self._bounds.tolist()
        for page, first, end in zip(self._pages, bounds, bounds[1:], strict=False):
            yield PageTypes(page.start, page.slot_size, self._slot_types[first:end])

    def cursors(self, stage: str) -> Iterator[tuple[Many, int]]:
        """Cursors that cover the table, each with one type and declaration, and few enough rows to stay in cache."""
        for first in range(0, len(self), BLOCK):
            self.progress(stage, first, len(self))
            types = self.type[first : first + BLOCK]
            for type_code in np.flatnonzero(np.bincount(types)).tolist():
                rows = np.flatnonzero(types == type_code) + first
                if type_code != ruby26.T_IMEMO:
                    yield Many(self, rows, self.heap.slot_struct(type_code)), type_code
                    continue
                kinds = self.flags[rows] & ruby26.IMEMO_MASK
                for kind in distinct(kinds).tolist():
                    yield Many(self, rows[kinds == kind], self.heap.slot_struct(type_code | kind)), type_code
        self.progress(stage, len(self), len(self))

    def parts(self, stage: str) -> Iterator[Part[Column]]:
        return (part for slot, type_code in self.cursors(stage) for part in parts(slot, type_code))

    @cached_property
    def address(self) -> Column:  # type: ignore[override]
        return self.offset + np.repeat(self._shifts, self._used)

    def addresses(self, rows: Column) -> Column:
        """For a few rows, without the cost of the whole column."""
        if len(rows) > BLOCK // 16:
            return self.address[rows]
        return column(self.offset[rows] + self._shifts[np.searchsorted(np.cumsum(self._used), rows, "right")])

    def klass_of(self, rows: Rows) -> Column:
        klass = self.gatherer.numbers(self.offset[rows] + WORD)
        klass *= _IS_VISIBLE[self.type[rows]]
        return klass

    @cached_property
    def bytes(self) -> Column:  # type: ignore[override]
        sizes = column(self.slot_size)
        for slot, type_code in self.cursors("measuring objects"):
            slot.measuring = True
            for part in (part for part in parts(slot, type_code) if part.owned):
                sizes[rows_under(part.cursor)] += part.bounded(part.capacity) * part.stride
        return sizes

    @cached_property
    def frozen(self) -> NDArray[np.bool_]:  # type: ignore[override]
        return (self.flags & ruby26.FL_FREEZE).astype(bool)

    def types_of(self, values: Column) -> Column:
        """Unlike Heap.type_of, this does not tell a free slot from a wild word."""
        types = immediate_type(self.heap, values)
        addresses = np.flatnonzero(types == 0)
        rows = self.rows_of(values[addresses])
        types[addresses] = np.where(rows >= 0, column(self.type[rows]), NOT_A_SLOT)
        return types

    def real_classes(self, classes: Column, past_real_ones: bool = False) -> Column:
        """Climbs all chains at once, since there may be a singleton class for each object. Long ones are left short."""
        layout, classes, climbing = self.heap.layout, classes.copy(), np.arange(len(classes))
        singleton = ruby26.T_CLASS | layout.FL_SINGLETON
        for _ in range(LINKS_BY_COLUMN):
            flags = self.gatherer.load(classes[climbing])
            passed = (flags & (ruby26.T_MASK | singleton) == singleton) | (flags & ruby26.T_MASK == ruby26.T_ICLASS)
            if past_real_ones:
                passed = np.isin(flags & ruby26.T_MASK, CLASS_TYPES)
            if not len(climbing := climbing[passed]):
                break
            classes[climbing] = self.gatherer.load(classes[climbing] + member(layout.RClass, "super").offset)
        return classes

    def class_name(self, klass: int) -> str:
        return names.real_class_name(self.heap, klass)

    def summary(self, address: int) -> Summary:
        return labels.summary(self.heap, address)

    def edge_name(self, holder: int, target: int) -> str:
        return labels.edge_between(self.heap, holder, target)

    def blind_spots(self) -> str:
        return self.heap.blind_spots

    def roots(self) -> list[Root]:
        threads = joined([some.slot for some in self.heap.running_threads(self._data())]).tolist()
        implicit = (Root(f"<thread {thread:#x}>", thread, Tier.INTERNAL) for thread in threads)
        return sorted([*implicit, *names.roots(self.heap)], key=lambda root: root.tier)

    def _data(self) -> Many:
        return Many(self, np.flatnonzero(self.type == ruby26.T_DATA), self.heap.slot_struct(ruby26.T_DATA))

    def survey(self) -> list[tuple[int, int]]:
        data, imemos = self._data(), np.flatnonzero(self.type == ruby26.T_IMEMO)
        one_of_each = np.unique(data.get("type"), return_index=True)[1]
        is_declared = np.isin(extract(self.flags[imemos], ruby26.IMEMO_MASK), list(self.heap.layout.IMEMO_STRUCTS))
        return self.heap.survey(data.slot[one_of_each].tolist(), self.address[imemos[is_declared]].tolist())

    def elements(self, part: Part[Column]) -> tuple[Column, Column]:
        """The address of each element in use, and the place under the cursor of the object that has it."""
        counts = part.safe_count()
        addresses, owners = progression(part.start, counts, part.stride), np.repeat(np.arange(len(counts)), counts)
        if not part.kind.table:
            return addresses, owners
        in_use = is_unused(part.kind, self.gatherer.load(addresses)) == 0
        return addresses[in_use], owners[in_use]

    def held(self, part: Part[Column]) -> Iterator[tuple[Column, Column, Column, str]]:
        """For each kind of word that holds references: their rows, values and positions, and the field's path."""
        if part.inside:
            for leaf in reference_fields(part.inside.declaration):
                for live in part.inside.in_arms(leaf.arms):
                    yield rows_under(live), live.get(leaf.path), live.each(leaf.offset), leaf.path
        elif part.kind.holds or part.kind.points_to:
            addresses, owners = self.elements(part)
            rows = rows_under(part.cursor)[owners]
            positions = owners * 0 if part.kind.name in _ANONYMOUS else addresses - part.start[owners]
            for offset in part.kind.holds:
                yield rows, self.gatherer.load(addresses + offset), positions + offset, ""
            for leaf in reference_fields(part.kind.points_to) if part.kind.points_to else ():
                values = self.gatherer.load(self.gatherer.load(addresses + part.stride - WORD) + leaf.offset)
                yield rows, values, positions + leaf.offset, leaf.path

    def edges(self) -> Iterator[Edges]:
        for part in chain.from_iterable(map(affordable, self.parts("finding references"))):
            for rows, values, positions, _ in self.held(part):
                pointers = np.flatnonzero((values & ruby26.IMMEDIATE_MASK == 0) & (values > WORD))
                targets = self.rows_of(values[pointers])
                real = pointers[targets >= 0]
                via = positions[real] + (zlib.crc32(part.kind.name.encode()) << 16)
                yield Edges(rows[real], targets[targets >= 0], via, part.kind.certain)

    def _suspects(self) -> Iterator[Column]:
        for slot, type_code in self.cursors("verifying objects"):
            yield from (rows_under(found.cursor) for found in verify.slot_violations(slot, type_code))
            for part in (part for part in parts(slot, type_code) if part.kind.strict):
                yield from (rows_under(found.cursor) for found in verify.part_violations(part))
                for batch in affordable(part):
                    yield from self._suspect_holders(batch, type_code)

    def _suspect_holders(self, part: Part[Column], type_code: int) -> Iterator[Column]:
        for rows, values, _, field in self.held(part):
            expected = verify.expected_types(type_code, part, field)
            yield rows[verify.is_bad_reference(self.types_of(values), expected) != 0]
            if part.kind is ELEMENTS:
                yield rows[values == self.heap.layout.Qundef]
        if part.kind.table:
            yield from self._suspect_tables(part)

    def _suspect_tables(self, part: Part[Column]) -> Iterator[Column]:
        rows, (addresses, owners) = rows_under(part.cursor), self.elements(part)
        yield rows[np.bincount(owners, minlength=len(rows)) != part.cursor.get(verify.counter_field(part))]
        if part.kind.points_to:
            entries = Many(self, rows[owners], part.kind.points_to)
            pointers = self.gatherer.load(addresses + part.stride - WORD)
            yield entries.rows[self.heap.fits(entries, pointers, entries.each(part.kind.points_to.sizeof())) == 0]

    def problems(self, limit: int) -> list[Problem]:
        suspects = self.address[distinct(joined(list(self._suspects())))].tolist()
        of_objects = (problem for address in suspects for problem in verify.object_problems(self.heap, address))
        return list(islice(chain(of_objects, verify.root_problems(self.heap), self.heap.allocator_problems()), limit))

    def fingerprints(self, strings: bool) -> Column:
        """What the collector changes as objects age is no change, nor is what only might be a reference.

        A change to borrowed elements is a change of the object that owns them.
        """
        prints, ageless = np.zeros(len(self), np.int64), ~self.heap.layout.FL_PROMOTED
        for part in self.parts("comparing objects"):
            for leaf in plain_fields(part.inside.declaration) if part.inside else ():
                for live in part.inside.in_arms(leaf.arms) if part.inside and leaf.kind is not ruby26.st_data_t else ():
                    value = live.get(leaf.path) & (ageless if leaf.path.endswith("flags") else -1)
                    prints[rows_under(live)] += mixed(mixed(value) + leaf.offset)
            if not (part.inside or part.borrowed) and part.kind.strict and (strings or part.kind is not TEXT):
                for batch in batches(part):
                    prints[rows_under(batch.cursor)] += self._hashed(batch.start, batch.safe_count() * batch.stride)
        return prints

    def _hashed(self, starts: Column, sizes: Column) -> Column:
        checksums, long = np.zeros(len(sizes), np.int64), np.flatnonzero(sizes > LONG_BUFFER)
        ranges = zip(starts[long].tolist(), sizes[long].tolist(), strict=True)
        checksums[long] = [zlib.crc32(self.heap.memory.read(start, size)) for start, size in ranges]
        sizes = sizes * (sizes <= LONG_BUFFER)
        counts = (sizes + WORD - 1) // WORD
        positions = progression(counts * 0, counts, WORD)
        words = self.gatherer.load(np.repeat(starts, counts) + positions)
        ragged = np.flatnonzero(sizes % WORD)
        words[np.cumsum(counts)[ragged] - 1] &= (1 << 8 * (sizes[ragged] % WORD)) - 1
        return sums(mixed(mixed(words) + positions + 1), counts) + checksums

    def change_since(self, earlier: ObjectTable, address: int) -> Change:
        assert isinstance(earlier, SlotTable)
        old = {dump.part_name(part): _contents(part) for part in object_parts(earlier.heap, address)}
        skips = {}
        for part in object_parts(self.heap, address):
            before, now = old.get(dump.part_name(part), _contents(part)[:0]), _contents(part)
            common = min(len(before), len(now))
            differing = np.append(before[:common] != now[:common], True)
            skips[dump.part_name(part)] = int(differing.argmax()) // part.stride // 16 * 16
        was, is_now = (dump.dump_one(table.heap, address, False, 256, skips) for table in (earlier, self))
        return compare(was, is_now)

    def json_lines(self, strings: bool) -> Iterator[builtins.bytes]:
        return slot_lines(self, strings and self.has_strings)


def _contents(part: Part[int]) -> NDArray[np.uint8]:
    return np.frombuffer(part.cursor.heap.memory.read(part.start, part.safe_count() * part.stride), np.uint8)
