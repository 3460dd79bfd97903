"""rb_id_table, which holds methods and constants: open addressing on an ID's serial number.

An item's `collision` says that some key passed over it, so a search can stop at the first item without one.
"""

from __future__ import annotations

from evilpy.heap.allocator import malloc
from evilpy.heap.errors import Corruption
from evilpy.heap.heap import Heap
from evilpy.heap.kernel import kernel
from evilpy.heap.pages import fits, overrun
from structs.layout import sizeof
from structs.ruby26 import ID_SCOPE_SHIFT, rb_id_item, rb_id_table, tLAST_OP_ID

TABLE_SIZE = sizeof(rb_id_table)
ITEM_SIZE = sizeof(rb_id_item)
SMALLEST_CAPACITY = 4


@kernel
def id_serial(name: int) -> int:
    return name >> ID_SCOPE_SHIFT if name > tLAST_OP_ID else name


def id_table_create(heap: Heap) -> int:
    return malloc(heap, TABLE_SIZE)


@kernel
def verify_id_table(heap: Heap, table: int) -> None:
    if not fits(heap, table, 1, TABLE_SIZE):
        raise Corruption(table, "the pointer to an rb_id_table", table, "which is not in the malloc region")
    capacity, items = heap.id_table_capa[table], heap.id_table_items[table]
    if not fits(heap, items, capacity, ITEM_SIZE):
        raise overrun(heap, table, ("items", items), ("capa", capacity))
    if capacity & capacity - 1:
        raise Corruption(table, "capa", capacity, "which is not a power of two")
    if not 0 <= heap.id_table_num[table] <= heap.id_table_used[table] <= capacity:
        raise Corruption(table, "num", heap.id_table_num[table], "which disagrees with used or capa")


@kernel
def id_table_find(heap: Heap, table: int, name: int) -> int:
    """The address of an ID's item, or 0. A null table reads as an empty one."""
    if not table:
        return 0
    if heap.tampered:
        verify_id_table(heap, table)
    key = index = id_serial(name)
    capacity, items = heap.id_table_capa[table], heap.id_table_items[table]
    for step in range(1, capacity + 1):
        item = items + (index & capacity - 1) * ITEM_SIZE
        if heap.item_key[item] == key:
            return item
        if not heap.item_collision[item]:
            break
        index += step
    return 0


@kernel
def id_table_lookup(heap: Heap, table: int, name: int) -> int:
    item = id_table_find(heap, table, name)
    return heap.item_val[item] if item else 0


def id_table_insert(heap: Heap, table: int, name: int, value: int) -> None:
    if item := id_table_find(heap, table, name):
        heap.item_val[item] = value
        return
    used = heap.id_table_used[table]
    if used + (used >> 1) >= heap.id_table_capa[table]:
        count = heap.id_table_num[table]
        id_table_rebuild(heap, table, count + (count >> 1))
    _place(heap, table, id_serial(name), value)


def id_table_rebuild(heap: Heap, table: int, size: int) -> None:
    """Moves the items to an array of the next power of two above `size`."""
    pairs = id_table_items(heap, table)
    capacity = max(SMALLEST_CAPACITY, 1 << size.bit_length(), heap.id_table_capa[table])
    heap.id_table_items[table] = malloc(heap, capacity * ITEM_SIZE)
    heap.id_table_capa[table] = capacity
    heap.id_table_num[table] = heap.id_table_used[table] = 0
    for key, value in pairs:
        _place(heap, table, key, value)


def _place(heap: Heap, table: int, key: int, value: int) -> None:
    capacity, items = heap.id_table_capa[table], heap.id_table_items[table]
    index = key
    for step in range(1, capacity + 1):
        item = items + (index & capacity - 1) * ITEM_SIZE
        if not heap.item_key[item]:
            heap.id_table_num[table] += 1
            heap.id_table_used[table] += not heap.item_collision[item]
            heap.item_key[item] = key
            heap.item_val[item] = value
            return
        heap.item_collision[item] = 1
        index += step
    raise Corruption(table, "used", heap.id_table_used[table], "but every item is taken")


def id_table_delete(heap: Heap, table: int, name: int) -> int:
    """The value that the ID had, or 0."""
    item = id_table_find(heap, table, name)
    if not item:
        return 0
    value = heap.item_val[item]
    heap.id_table_num[table] -= 1
    heap.id_table_used[table] -= not heap.item_collision[item]
    heap.item_key[item] = heap.item_val[item] = 0
    return value


def id_table_items(heap: Heap, table: int) -> list[tuple[int, int]]:
    """Pairs of a serial number and a value, in the table's order."""
    if not table:
        return []
    if heap.tampered:
        verify_id_table(heap, table)
    start = heap.id_table_items[table]
    items = slice(start, start + heap.id_table_capa[table] * ITEM_SIZE, ITEM_SIZE)
    return [pair for pair in zip(heap.item_key[items], heap.item_val[items], strict=True) if pair[0]]
