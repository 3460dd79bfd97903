"""Finding who holds a word, by searching the heap's bytes for it."""

from __future__ import annotations

from collections.abc import Iterator

from evilpy.heap.heap import STATE, WORD, Heap, Value
from evilpy.heap.journal import end_of_use
from evilpy.heap.pages import SLOT_SIZE, cell_start, is_object
from evilpy.heap.values import WORD_MASK
from structs.evilvm import FIRST_PAGE_ADDRESS, slot_struct, vm_state
from structs.layout import Field, live_fields, sizeof

STATE_END = STATE + sizeof(vm_state)


def occurrences(heap: Heap, word: int) -> Iterator[int]:
    """The address of each word that equals this one. Some may be garbage, or plain numbers."""
    yield from (address for address in range(STATE, STATE_END, WORD) if heap.word[address] == word)
    # Most of a heap is zeros, and a search skips fastest when the pattern's ends are rare.
    whole = (word & WORD_MASK).to_bytes(WORD, "little")
    pattern, end = whole.rstrip(b"\0") or whole, end_of_use(heap)
    address = FIRST_PAGE_ADDRESS - 1
    while (address := heap.bytes.find(pattern, address + 1, end)) >= 0:
        if address % WORD == 0 and heap.word[address] == word:
            yield address


def slot_field(heap: Heap, address: int) -> tuple[Value, Field | None]:
    """The object whose slot holds this byte, or 0, and the field that it is in, if the object uses it."""
    slot = cell_start(heap, address)
    if not is_object(heap, slot) or address >= slot + SLOT_SIZE:
        return 0, None
    leaves = live_fields(slot_struct(heap.flags[slot]), heap.flags[slot])
    return slot, next((leaf for leaf in leaves if leaf.offset <= address - slot < leaf.offset + leaf.size), None)
