"""The page table: which cell, if any, an address lies in. A cell is a slot or a block of the malloc region."""

from __future__ import annotations

from collections.abc import Iterator

from evilpy.heap.errors import Corruption
from evilpy.heap.heap import STATE, WORD, Heap, Value
from evilpy.heap.kernel import kernel
from structs.evilvm import BLOCK_SIZES, FIRST_PAGE_ADDRESS, PAGE_SIZE, page_entry
from structs.layout import sizeof
from structs.ruby26 import HEAP_PAGE_SIZE, RVALUE, T_MASK, TYPE_NAMES

SLOT_SIZE = sizeof(RVALUE)
LARGEST_SMALL_BLOCK = BLOCK_SIZES[-1]
PAGE_SHIFT = PAGE_SIZE.bit_length() - 1
PAGE_ENTRY_SIZE = sizeof(page_entry)


@kernel
def page_kind(heap: Heap, address: int) -> int:
    return heap.page_table[(address >> PAGE_SHIFT) * PAGE_ENTRY_SIZE]


@kernel
def set_page_kind(heap: Heap, page: int, kind: int) -> None:
    heap.page_table[(page >> PAGE_SHIFT) * PAGE_ENTRY_SIZE] = kind


@kernel
def first_cell(page: int, size: int) -> int:
    """As in CRuby, slots come after a header word, at multiples of their size."""
    return (page + WORD + SLOT_SIZE - 1) // SLOT_SIZE * SLOT_SIZE if size == SLOT_SIZE else page


@kernel
def cells_end(page: int, size: int) -> int:
    """Each cell of the page starts below this address."""
    return page + (HEAP_PAGE_SIZE if size == SLOT_SIZE else PAGE_SIZE) - size + 1


@kernel
def cell_start(heap: Heap, address: int) -> int:
    """The cell that holds this byte, or 0."""
    if address < FIRST_PAGE_ADDRESS or address >= heap.vm_high_water[STATE]:
        return 0
    size = page_kind(heap, address)
    page = address & -PAGE_SIZE
    if size < 0:
        return page + size * PAGE_SIZE if page + size * PAGE_SIZE >= FIRST_PAGE_ADDRESS else 0
    if size == 0 or size > LARGEST_SMALL_BLOCK:
        return page if size else 0
    first = first_cell(page, size)
    cell = address - (address - first) % size
    return cell if first <= cell < cells_end(page, size) else 0


@kernel
def is_object(heap: Heap, address: int) -> bool:
    """Whether any word at all is the address of a slot in use."""
    return (
        FIRST_PAGE_ADDRESS <= address < heap.vm_high_water[STATE]
        and address % SLOT_SIZE == 0
        and page_kind(heap, address) == SLOT_SIZE
        and heap.flags[address] & T_MASK != 0
    )


@kernel
def room_at(heap: Heap, address: int) -> int:
    """How many bytes lie from here to the end of the block, or -1 outside the malloc region."""
    cell = cell_start(heap, address)
    if cell == 0 or page_kind(heap, cell) == SLOT_SIZE:
        return -1
    return min(cell + page_kind(heap, cell), heap.limit) - address


@kernel
def verify_type(heap: Heap, value: Value, kind: int) -> None:
    if not is_object(heap, value):
        raise Corruption(value, "the reference", value, f"which is not a live {TYPE_NAMES[kind]}")
    if heap.flags[value] & T_MASK != kind:
        found = TYPE_NAMES.get(heap.flags[value] & T_MASK, "no type")
        raise Corruption(
            value, "basic.flags", heap.flags[value], f"which says {found} where {TYPE_NAMES[kind]} is needed"
        )


@kernel
def fits(heap: Heap, pointer: int, count: int, item_size: int) -> bool:
    """Whether `count` items at `pointer` lie inside one block."""
    return count == 0 or 0 < count <= room_at(heap, pointer) // item_size


def overrun(heap: Heap, holder: int, pointer: tuple[str, int], count: tuple[str, int]) -> Corruption:
    """Blames a named pointer or a named count, for items that do not fit."""
    room = room_at(heap, pointer[1])
    if room < 0:
        return Corruption(holder, *pointer, "which is not in the malloc region")
    return Corruption(holder, *count, f"which does not fit the {room} bytes at {pointer[0]}")


def slot_pages(heap: Heap) -> Iterator[range]:
    """The addresses of each page's slots, free ones included."""
    for page in range(FIRST_PAGE_ADDRESS, min(heap.vm_high_water[STATE], heap.limit), PAGE_SIZE):
        if page_kind(heap, page) == SLOT_SIZE:
            yield range(first_cell(page, SLOT_SIZE), cells_end(page, SLOT_SIZE), SLOT_SIZE)


def each_slot(heap: Heap) -> Iterator[tuple[Value, int]]:
    """The address and flags of each slot, free ones included."""
    for slots in slot_pages(heap):
        yield from zip(slots, heap.flags[slots.start : slots.stop : SLOT_SIZE].tolist(), strict=True)
