"""Slots and malloc blocks, from free lists that are refilled a page at a time.

New memory is all zeros. Allocation never collects; it asks for a collection at the next safepoint. Nothing is freed by
hand either: the collector frees blocks as it does slots, so two objects may point to one table without a double free.
"""

from __future__ import annotations

from evilpy.heap.errors import Corruption, Raise
from evilpy.heap.heap import STATE, WORD, Heap, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.pages import (
    LARGEST_SMALL_BLOCK,
    SLOT_SIZE,
    cell_start,
    cells_end,
    first_cell,
    page_kind,
    set_page_kind,
)
from structs.evilvm import BLOCK_SIZES, PAGE_SIZE

LARGEST_BLOCK = (1 << 31) - PAGE_SIZE  # what a page's entry can say
GRANULE = 16
SIZE_CLASSES = tuple(
    next(index for index, size in enumerate(BLOCK_SIZES) if size >= granules * GRANULE)
    for granules in range(LARGEST_SMALL_BLOCK // GRANULE + 1)
)


@kernel
def take_pages(heap: Heap, size: int, kind: int) -> int:
    """The first run of unused pages that holds `size` bytes, above the high-water mark if need be."""
    high_water = heap.vm_high_water[STATE]
    lowest = heap.vm_first_unused_page[STATE]
    if not 0 < lowest <= high_water <= heap.limit or (lowest | high_water) & PAGE_SIZE - 1:
        raise Corruption(STATE, "high_water", high_water, "which leaves the allocator no sound range of pages")
    while lowest < high_water and page_kind(heap, lowest) != 0:
        lowest += PAGE_SIZE
    start = end = lowest
    while end - start < size and end < high_water:
        end += PAGE_SIZE
        if page_kind(heap, end - PAGE_SIZE) != 0:
            start = end
    if start + size > heap.limit:
        heap.vm_bytes_until_gc[STATE] = 0
        heap.interrupt[0] = 1
        raise Raise("NoMemoryError", f"failed to allocate memory: the heap's limit is {heap.limit >> 20} MiB")
    heap.vm_first_unused_page[STATE] = lowest
    heap.vm_high_water[STATE] = max(high_water, start + size)
    set_page_kind(heap, start, kind)
    for distance in range(1, size // PAGE_SIZE):
        set_page_kind(heap, start + distance * PAGE_SIZE, -distance)
    heap.vm_bytes_until_gc[STATE] -= size
    if heap.vm_bytes_until_gc[STATE] <= 0:
        heap.interrupt[0] = 1
    return start


@kernel
def new_free_list(heap: Heap, size: int) -> int:
    page = take_pages(heap, PAGE_SIZE, size)
    first = first_cell(page, size)
    for cell in range(first + size, cells_end(page, size), size):
        heap.next_free[cell - size] = cell
    return first


@kernel
def verify_free_cell(heap: Heap, cell: int, size: int) -> None:
    if cell_start(heap, cell) != cell or page_kind(heap, cell) != size or heap.flags[cell] != 0:
        raise Corruption(cell, "a link of the free list", cell, f"which is not a free cell of {size} bytes")


@kernel
def new_slot(heap: Heap, flags: int, klass: Value) -> Value:
    """A slot for the VM's own use, which GC.stat does not count."""
    slot = heap.vm_free_slots[STATE]
    if slot == 0:
        slot = new_free_list(heap, SLOT_SIZE)
    if heap.tampered:
        verify_free_cell(heap, slot, SLOT_SIZE)
    heap.vm_free_slots[STATE] = heap.next_free[slot]
    heap.flags[slot] = flags
    heap.klass[slot] = klass
    return heap.keep(slot)


@kernel
def new_object(heap: Heap, flags: int, klass: Value) -> Value:
    slot = new_slot(heap, flags, klass)
    heap.vm_total_allocated_objects[STATE] += 1
    return slot


@kernel
def malloc(heap: Heap, size: int) -> int:
    """A block that lasts while a slot, a frame or another block points into it."""
    if size > LARGEST_SMALL_BLOCK or size < 0:
        if size > LARGEST_BLOCK or size < 0:
            raise Raise("NoMemoryError", "failed to allocate memory")
        size = size + PAGE_SIZE - 1 & -PAGE_SIZE
        return take_pages(heap, size, size)
    size_class = SIZE_CLASSES[(size + GRANULE - 1) // GRANULE]
    free_list = STATE + size_class * WORD
    block = heap.vm_free_blocks[free_list]
    if block == 0:
        block = new_free_list(heap, BLOCK_SIZES[size_class])
    if heap.tampered:
        verify_free_cell(heap, block, BLOCK_SIZES[size_class])
    heap.vm_free_blocks[free_list] = heap.next_free[block]
    heap.next_free[block] = 0
    return block
