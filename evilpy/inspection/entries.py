"""Walks the parts of a single object, a chunk at a time, so that a view can stop after the first few of a million."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from evilpy.inspection.cursor import member
from evilpy.inspection.heap import Heap
from evilpy.inspection.memory import WORD
from evilpy.inspection.parts import Kind, Part, contents, is_unused, parts, reference_fields, table
from structs import ruby26
from structs.c import Struct

CHUNK = 256


class Entry(NamedTuple):
    position: int  # among the part's elements
    address: int
    words: list[int]


class Held(NamedTuple):
    """A word that holds a reference."""

    value: int
    location: int
    field: str  # in a struct, or in the struct that a table's entry points to
    entry: Entry | None = None


def object_parts(heap: Heap, address: int) -> Iterator[Part[int]]:
    slot = heap.cursor(address)
    return parts(slot, slot.flags & ruby26.T_MASK)


def main_part(heap: Heap, address: int, kind: Kind) -> Part[int] | None:
    """A string's bytes, an array's elements or a hash's pairs."""
    slot = heap.cursor(address)
    return next((part for part in contents(slot, slot.flags & ruby26.T_MASK) if part.kind.name == kind.name), None)


def entries(part: Part[int], skip: int = 0) -> Iterator[Entry]:
    """The elements in use of a part that is made of whole words."""
    count, width, memory = part.safe_count(), part.stride // WORD, part.cursor.heap.memory
    skipped = part.cursor.get("entries_start") if part.kind.table == "st" else 0
    for first in range(max(skip, skipped if skipped <= count else 0), count, CHUNK):
        words = memory.words(part.start + first * part.stride, min(CHUNK, count - first) * width)
        for position, at in enumerate(range(0, len(words), width), first):
            if not (part.kind.table and is_unused(part.kind, words[at])):
                yield Entry(position, part.start + position * part.stride, words[at : at + width])


def table_pairs(heap: Heap, holder: int, declaration: Struct, pointer: str, kind: Kind) -> Iterator[tuple[int, int]]:
    """The keys and values of the table that a struct points to. The keys of an rb_id_table are serial numbers."""
    for part in table(kind, heap.view(holder, declaration), pointer):
        for entry in entries(part) if part.kind is kind else ():
            yield entry_key(kind, entry), entry.words[-1]


def entry_key(kind: Kind, entry: Entry) -> int:
    return entry.words[0] & 0xFFFFFFFF if kind.table == "id" else entry.words[kind.element.subcons[0].name == "hash"]


def held_by_entry(part: Part[int], entry: Entry) -> Iterator[Held]:
    for offset in part.kind.holds:
        yield Held(entry.words[offset // WORD], entry.address + offset, "", entry)
    for leaf in reference_fields(part.kind.points_to) if part.kind.points_to else ():
        location = entry.words[-1] + leaf.offset
        yield Held(part.cursor.load(location), location, leaf.path, entry)


def held(part: Part[int]) -> Iterator[Held]:
    if part.inside:
        for leaf in reference_fields(part.inside.declaration) if part.safe_count() else ():
            for live in part.inside.in_arms(leaf.arms):
                yield Held(live.get(leaf.path), live.at(leaf.path), leaf.path)
    elif part.kind.holds or part.kind.points_to:
        for entry in entries(part):
            yield from held_by_entry(part, entry)


def find_held(part: Part[int], value: int) -> Held | None:
    """The first word of a part that holds a value. A buffer is searched as bytes, which is quick at any length."""
    if part.inside or part.kind.points_to or not part.kind.holds:
        return next((word for word in held(part) if word.value == value), None)
    memory = part.cursor.heap.memory
    data, wanted = memory.read(part.start, part.safe_count() * part.stride), value.to_bytes(WORD, "little")
    found = data.find(wanted)
    while found >= 0:
        position, offset = divmod(found, part.stride)
        address = part.start + position * part.stride
        entry = Entry(position, address, memory.words(address, part.stride // WORD))
        if offset in part.kind.holds and not is_unused(part.kind, entry.words[0]):
            return Held(value, address + offset, "", entry)
        found = data.find(wanted, found + 1)
    return None


def element(heap: Heap, array: int, position: int, kind: Kind) -> int:
    """One element of an Array, or 0."""
    part = main_part(heap, array, kind) if heap.is_slot(array, ruby26.T_ARRAY) else None
    return heap.memory.word(part.start + position * WORD) if part and 0 <= position < part.safe_count() else 0


def is_key(part: Part[int], word: Held) -> bool:
    return word.entry is not None and word.location - word.entry.address == member(part.kind.element, "key").offset
