"""Mark and sweep, as kernels. Nothing moves, and a wild word is noted and passed over, so any heap can be collected."""

from __future__ import annotations

from evilpy.heap.allocator import GRANULE, SIZE_CLASSES
from evilpy.heap.heap import STATE, WORD, Heap, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.pages import (
    LARGEST_SMALL_BLOCK,
    PAGE_SHIFT,
    SLOT_SIZE,
    cell_start,
    cells_end,
    first_cell,
    is_object,
    page_kind,
    set_page_kind,
)
from evilpy.heap.shapes import (
    GEN_IVTBL_SHAPE,
    KINDS,
    LEAF,
    MAYBE_REFERENCE,
    PAYLOAD,
    PAYLOAD_SHAPES,
    PLAIN,
    POINTER,
    REFERENCE,
    SHAPE_STARTS,
    SHAPE_TAILS,
    SLOT_SHAPES,
    TYPE_BITS,
    WEAK_LIST,
    word_kind,
)
from evilpy.heap.st import DELETED_HASH, ENTRY_SIZE, st_lookup, st_remove_entry
from evilpy.heap.values import is_immediate
from structs.evilvm import BLOCK_SIZES, FIRST_PAGE_ADDRESS, PAGE_SIZE, scratch_state
from structs.layout import offsetof, sizeof
from structs.ruby26 import FL_EXIVAR, FL_USHIFT, IMEMO_MASK, T_MASK, Qundef, RTypedData, rb_subclass_entry_t

PAGE_MARKS = sizeof(scratch_state)  # in the scratch memory, after its state
SHAPE_BITS = 8
PAYLOAD_KINDS = len(PAYLOAD_SHAPES)
SIZE_CLASS_COUNT = len(BLOCK_SIZES)
DATA_OFFSET = offsetof(RTypedData, "data")
NEXT_OFFSET = offsetof(rb_subclass_entry_t, "next")


@kernel
def is_marked(heap: Heap, cell: int) -> bool:
    return heap.scratch_byte[heap.marks_start + cell // GRANULE] != 0


def marked_kind(heap: Heap, address: int) -> int:
    """What the last collection took a word for. A mark is its cell's shape plus one."""
    cell = cell_start(heap, address)
    if not cell or not is_marked(heap, cell):
        return PLAIN
    return word_kind(heap.scratch_byte[heap.marks_start + cell // GRANULE] - 1, address - cell)


@kernel
def _mark_cell(heap: Heap, cell: int, shape: int) -> None:
    if not is_marked(heap, cell):
        heap.scratch_byte[heap.marks_start + cell // GRANULE] = shape + 1
        heap.scratch_byte[PAGE_MARKS + (cell >> PAGE_SHIFT)] = 1
        if shape != LEAF:
            heap.scratch_word[heap.mark_stack_top[0]] = cell << SHAPE_BITS | shape
            heap.mark_stack_top[0] += WORD


def withhold(heap: Heap, slot: Value) -> None:
    """Frees a dead slot, but keeps it off the free list."""
    heap.zero(slot, SLOT_SIZE)
    _mark_cell(heap, slot, LEAF)


@kernel
def slot_shape(flags: int) -> int:
    return SLOT_SHAPES[(flags & IMEMO_MASK) >> FL_USHIFT - TYPE_BITS | flags & T_MASK]


@kernel
def mark_value(heap: Heap, value: Value) -> bool:
    """Takes any word, and says whether it was a sound VALUE."""
    if is_immediate(value):
        return True
    if not is_object(heap, value):
        return False
    flags = heap.flags[value]
    _mark_cell(heap, value, slot_shape(flags))
    if flags & FL_EXIVAR:
        ivars = st_lookup(heap, heap.vm_generic_iv_tbl[STATE], value)
        if ivars != Qundef:
            mark_block(heap, ivars, GEN_IVTBL_SHAPE)
    return True


@kernel
def mark_block(heap: Heap, pointer: int, shape: int) -> bool:
    """Takes any word, and says whether it was null or pointed into a block."""
    cell = cell_start(heap, pointer)
    if cell == 0 or page_kind(heap, cell) == SLOT_SIZE:
        return pointer == 0
    _mark_cell(heap, cell, shape)
    return True


@kernel
def trace(heap: Heap) -> None:
    """Empties the mark stack. It has room for every cell, so a long list is as cheap as a wide tree."""
    while heap.mark_stack_top[0] > heap.mark_stack_start:
        heap.mark_stack_top[0] -= WORD
        task = heap.scratch_word[heap.mark_stack_top[0]]
        cell, shape = task >> SHAPE_BITS, task & (1 << SHAPE_BITS) - 1
        position, shape_end = SHAPE_STARTS[shape], SHAPE_STARTS[shape + 1]
        for address in range(cell, cell + page_kind(heap, cell), WORD):
            word = heap.word[address]
            if word and KINDS[position] and not _follow(heap, KINDS[position], address, word):
                heap.bad_holder[0] = cell
                heap.bad_word[0] = address
            position += 1
            if position == shape_end:
                if SHAPE_TAILS[shape] == 0:
                    break
                position -= SHAPE_TAILS[shape]


@kernel
def _follow(heap: Heap, kind: int, address: int, word: int) -> bool:
    if kind <= MAYBE_REFERENCE:
        return mark_value(heap, word) or kind != REFERENCE
    if kind == WEAK_LIST:
        heap.weak_lists[0] -= WORD
        heap.scratch_word[heap.weak_lists[0]] = address
        return True
    shape = target_shape(heap, kind, address)
    return shape < 0 or mark_block(heap, word, shape) or shape == LEAF


@kernel
def target_shape(heap: Heap, kind: int, address: int) -> int:
    """Of the block that a pointer leads to, or -1 for a payload outside the heap."""
    if kind != PAYLOAD:
        return kind - POINTER
    data_kind = heap.RData_type[address - DATA_OFFSET]
    return PAYLOAD_SHAPES[data_kind] if 0 < data_kind < PAYLOAD_KINDS else -1


@kernel
def prune_weak_references(heap: Heap) -> None:
    """Takes the dead out of the subclass lists and the table of generic ivars, and keeps the rest of both."""
    for task in range(heap.weak_lists[0], heap.mark_stack_end, WORD):
        link = heap.scratch_word[task]
        entry = heap.word[link]
        while entry and cell_start(heap, entry) == entry and not is_marked(heap, entry):
            _mark_cell(heap, entry, LEAF)  # a dead entry too, for one more round, so that a cycle ends
            subclass = heap.subclass_klass[entry]
            if is_object(heap, subclass) and is_marked(heap, subclass):
                heap.word[link] = entry
                link = entry + NEXT_OFFSET
            entry = heap.subclass_next[entry]
        heap.word[link] = 0
    table = heap.vm_generic_iv_tbl[STATE]
    entries = heap.st_entries[table]
    for entry in range(entries, entries + heap.st_entries_bound[table] * ENTRY_SIZE, ENTRY_SIZE):
        if heap.entry_hash[entry] != DELETED_HASH:
            owner = heap.entry_key[entry]
            if not (is_object(heap, owner) and is_marked(heap, owner) and heap.flags[owner] & FL_EXIVAR):
                st_remove_entry(heap, table, entry)
    mark_block(heap, table, LEAF)
    mark_block(heap, entries, LEAF)
    mark_block(heap, heap.st_bins[table], LEAF)


@kernel
def sweep(heap: Heap) -> None:
    """Zeroes what is unmarked and rebuilds the free lists, from the top down, so that they run upward."""
    heap.vm_free_slots[STATE] = heap.vm_live_slots[STATE] = heap.vm_live_bytes[STATE] = 0
    for size_class in range(SIZE_CLASS_COUNT):
        heap.vm_free_blocks[STATE + size_class * WORD] = 0
    for page in range(heap.vm_high_water[STATE] - PAGE_SIZE, FIRST_PAGE_ADDRESS - 1, -PAGE_SIZE):
        size = page_kind(heap, page)
        if size < GRANULE:
            continue
        if heap.scratch_byte[PAGE_MARKS + (page >> PAGE_SHIFT)] == 0:
            for unused in range(page, min(page + size, heap.vm_high_water[STATE]), PAGE_SIZE):
                heap.zero(unused, PAGE_SIZE)
                set_page_kind(heap, unused, 0)
        elif size > LARGEST_SMALL_BLOCK:
            heap.vm_live_bytes[STATE] += size
        elif size == SLOT_SIZE:
            heap.vm_free_slots[STATE] = _sweep_page(heap, page, size, heap.vm_free_slots[STATE])
        else:
            free_list = STATE + SIZE_CLASSES[size // GRANULE] * WORD
            heap.vm_free_blocks[free_list] = _sweep_page(heap, page, size, heap.vm_free_blocks[free_list])
    heap.vm_first_unused_page[STATE] = FIRST_PAGE_ADDRESS


@kernel
def _sweep_page(heap: Heap, page: int, size: int, free: int) -> int:
    first = first_cell(page, size)
    count = (cells_end(page, size) - first + size - 1) // size
    live = 0
    for cell in range(first + (count - 1) * size, first - 1, -size):
        if is_marked(heap, cell):
            live += 1
        else:
            if size == SLOT_SIZE:
                heap.zero(cell, SLOT_SIZE)
            else:
                heap.zero(cell, size)
            heap.next_free[cell] = free
            free = cell
    heap.vm_live_bytes[STATE] += live * size
    if size == SLOT_SIZE:
        heap.vm_live_slots[STATE] += live
    return free
