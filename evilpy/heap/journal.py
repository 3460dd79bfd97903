"""The one door for people's writes: each is recorded, and whatever relied on the old bytes hears of it."""

from __future__ import annotations

from evilpy.heap.errors import Corruption
from evilpy.heap.heap import STATE, Edit, Heap
from evilpy.heap.values import WORD_MASK


def check_range(heap: Heap, address: int, size: int) -> None:
    """Where CRuby would segfault."""
    if size < 0 or not STATE <= address <= min(heap.vm_high_water[STATE], heap.limit) - size:
        raise Corruption(address, "the address", address, f"and {size} bytes from there are not all in the heap")


def read(heap: Heap, address: int, size: int) -> bytes:
    check_range(heap, address, size)
    return heap.read(address, size)


def write(heap: Heap, address: int, data: bytes, action: str) -> None:
    """Any write inside the heap goes through, sound or not. `action` names it in later explanations."""
    edit = Edit(address, read(heap, address, len(data)), data, action, heap.location())
    heap.tampered = True
    heap.store(address, data)
    heap.journal.append(edit)
    for listener in heap.write_listeners:
        listener(edit)


def write_word(heap: Heap, address: int, word: int, action: str) -> None:
    write(heap, address, (word & WORD_MASK).to_bytes(8, "little"), action)
