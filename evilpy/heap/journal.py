"""The one door for people's writes: each is recorded, and whatever relied on the old bytes hears of it."""

from __future__ import annotations

from collections.abc import Iterator

from evilpy.heap.errors import Corruption
from evilpy.heap.heap import STATE, WORD, Edit, Heap
from evilpy.heap.values import WORD_MASK
from structs.evilvm import FIRST_PAGE_ADDRESS

STRIDE = 64 * WORD


def end_of_use(heap: Heap) -> int:
    """The high-water mark, or the nearest to it that makes sense."""
    return max(min(heap.vm_high_water[STATE], heap.limit), FIRST_PAGE_ADDRESS)


def check_range(heap: Heap, address: int, size: int) -> None:
    """Where CRuby would segfault."""
    if size < 0 or not STATE <= address <= end_of_use(heap) - size:
        raise Corruption(0, "the address", address, f"and {size} bytes from there are not all in the heap")


def read(heap: Heap, address: int, size: int) -> bytes:
    check_range(heap, address, size)
    return heap.read(address, size)


def write(heap: Heap, address: int, data: bytes, action: str) -> None:
    """Any write inside the heap goes through, sound or not. `action` names it in later explanations."""
    edit = Edit(address, read(heap, address, len(data)), data, action, heap.location())
    if heap.dry_run is not None:
        heap.dry_run.append(edit)
    elif data:
        heap.store(address, data)
        record(heap, edit)


def write_word(heap: Heap, address: int, word: int, action: str) -> None:
    write(heap, address, (word & WORD_MASK).to_bytes(WORD, "little"), action)


def record(heap: Heap, edit: Edit) -> None:
    """For bytes that are already in place."""
    heap.tampered |= edit.kind == "raw"
    heap.journal.append(edit)
    for listener in heap.write_listeners:
        listener(edit)


def changes(heap: Heap, address: int, former: bytes, action: str, location: str) -> Iterator[Edit]:
    """An Edit for each word that no longer is what `former` has for it."""
    present = heap.read(address, len(former))
    for start in range(0, len(former), STRIDE):
        if former[start : start + STRIDE] != present[start : start + STRIDE]:
            for offset in range(start, min(start + STRIDE, len(former)), WORD):
                before, after = former[offset : offset + WORD], present[offset : offset + WORD]
                if before != after:
                    yield Edit(address + offset, before, after, action, location)
