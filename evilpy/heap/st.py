"""st_table: entries in insertion order and, for more than 16, an open-addressed array of bins that index them."""

from __future__ import annotations

from collections.abc import Iterator

from evilpy.heap.allocator import malloc
from evilpy.heap.errors import Corruption
from evilpy.heap.hashing import any_eql, any_hash, mix
from evilpy.heap.heap import Heap
from evilpy.heap.kernel import kernel
from evilpy.heap.pages import fits, overrun
from structs.layout import sizeof
from structs.ruby26 import Qundef, st_table, st_table_entry

TABLE_SIZE = sizeof(st_table)
ENTRY_SIZE = sizeof(st_table_entry)

# What `type` holds in place of CRuby's pointer to a pair of functions.
BY_IDENTITY, BY_EQL = 1, 2
ANY_KEY = Qundef  # a search for this finds the first entry with the hash code

DELETED_HASH = -1
EMPTY_BIN, DELETED_BIN, ENTRY_BASE = range(3)
MINIMAL_POWER = 2
MAX_POWER_WITHOUT_BINS = 4
MAX_POWER = 26


@kernel
def verify_st(heap: Heap, table: int) -> None:
    if not fits(heap, table, 1, TABLE_SIZE):
        raise Corruption(table, "the pointer to an st_table", table, "which is not in the malloc region")
    power, entries, bound = heap.st_entry_power[table], heap.st_entries[table], heap.st_entries_bound[table]
    if power > MAX_POWER or not fits(heap, entries, 1 << power, ENTRY_SIZE):
        raise overrun(heap, table, ("entries", entries), ("entry_power", power))
    if not 0 <= heap.st_entries_start[table] <= bound <= 1 << power or not 0 <= heap.st_num_entries[table] <= bound:
        raise Corruption(table, "entries_bound", bound, "which disagrees with entries_start, num_entries or the size")
    bins, size_ind = heap.st_bins[table], heap.st_size_ind[table]
    if bins and (
        heap.st_bin_power[table] != power + 1 or size_ind > 2 or not fits(heap, bins, 2 << power, 1 << size_ind)
    ):
        raise overrun(heap, table, ("bins", bins), ("bin_power", heap.st_bin_power[table]))


@kernel
def st_init(heap: Heap, kind: int, size: int) -> int:
    table = malloc(heap, TABLE_SIZE)
    heap.st_type[table] = kind
    _allocate_entries(heap, table, size)
    return table


@kernel
def _allocate_entries(heap: Heap, table: int, size: int) -> None:
    power = MINIMAL_POWER
    while size >> power:
        power += 1
    size_ind = 0 if power < 8 else 1 if power < 16 else 2
    entries = malloc(heap, ENTRY_SIZE << power)
    heap.st_bins[table] = malloc(heap, 2 << power + size_ind) if power > MAX_POWER_WITHOUT_BINS else 0
    heap.st_entries[table] = entries
    heap.st_entry_power[table] = power
    heap.st_bin_power[table] = power + 1
    heap.st_size_ind[table] = size_ind
    heap.st_num_entries[table] = heap.st_entries_start[table] = heap.st_entries_bound[table] = 0


@kernel
def _bin(heap: Heap, table: int, index: int) -> int:
    size_ind = heap.st_size_ind[table]
    address = heap.st_bins[table] + (index << size_ind)
    return heap.byte[address] if size_ind == 0 else heap.uint16[address] if size_ind == 1 else heap.uint32[address]


@kernel
def _set_bin(heap: Heap, table: int, index: int, content: int) -> None:
    size_ind = heap.st_size_ind[table]
    address = heap.st_bins[table] + (index << size_ind)
    if size_ind == 0:
        heap.byte[address] = content
    elif size_ind == 1:
        heap.uint16[address] = content
    else:
        heap.uint32[address] = content


@kernel
def _find_bin(heap: Heap, table: int, code: int, wanted: int) -> int:
    """The first bin on a hash code's path that holds `wanted`."""
    mask = (1 << heap.st_bin_power[table]) - 1
    index = code & mask
    for _ in range(mask + 8):
        if _bin(heap, table, index) == wanted:
            return index
        code >>= 11
        index = index * 5 + code + 1 & mask
    raise Corruption(table, "bins", heap.st_bins[table], "whose bins disagree with the entries")


@kernel
def entry_matches(heap: Heap, entry: int, kind: int, code: int, key: int) -> bool:
    if heap.entry_hash[entry] != code:
        return False
    stored = heap.entry_key[entry]
    return stored == key or (kind == BY_EQL and (key == ANY_KEY or any_eql(heap, key, stored)))


@kernel
def scan_entries(heap: Heap, entries: int, bound: int, kind: int, code: int, key: int) -> int:
    for entry in range(entries, entries + bound * ENTRY_SIZE, ENTRY_SIZE):
        if entry_matches(heap, entry, kind, code, key):
            return entry
    return 0


@kernel
def st_hash(heap: Heap, table: int, key: int) -> int:
    return any_hash(heap, key) if heap.st_type[table] == BY_EQL else mix(key)


@kernel
def st_find(heap: Heap, table: int, code: int, key: int) -> int:
    """The address of the key's entry, or 0."""
    if heap.tampered:
        verify_st(heap, table)
    entries, kind = heap.st_entries[table], heap.st_type[table]
    if heap.st_bins[table] == 0:
        return scan_entries(heap, entries, heap.st_entries_bound[table], kind, code, key)
    mask = (1 << heap.st_bin_power[table]) - 1
    index = code & mask
    perturb = code
    for _ in range(mask + 8):
        content = _bin(heap, table, index)
        if content == EMPTY_BIN:
            break
        entry = entries + (content - ENTRY_BASE) * ENTRY_SIZE
        if content != DELETED_BIN and entry_matches(heap, entry, kind, code, key):
            return entry
        perturb >>= 11
        index = index * 5 + perturb + 1 & mask
    return 0


@kernel
def fill_entry(heap: Heap, entry: int, code: int, key: int, record: int) -> None:
    heap.entry_hash[entry] = code
    heap.entry_key[entry] = key
    heap.entry_record[entry] = record


@kernel
def _append(heap: Heap, table: int, code: int, key: int, record: int) -> None:
    bound = heap.st_entries_bound[table]
    if heap.st_bins[table]:
        _set_bin(heap, table, _find_bin(heap, table, code, EMPTY_BIN), bound + ENTRY_BASE)
    fill_entry(heap, heap.st_entries[table] + bound * ENTRY_SIZE, code, key, record)
    heap.st_entries_bound[table] = bound + 1
    heap.st_num_entries[table] += 1


@kernel
def st_append_all(heap: Heap, table: int, entries: int, bound: int) -> None:
    """Copies the live ones of some entries into a table that has room, and none of their keys."""
    for entry in range(entries, entries + bound * ENTRY_SIZE, ENTRY_SIZE):
        if heap.entry_hash[entry] != DELETED_HASH:
            if heap.st_entries_bound[table] >> heap.st_entry_power[table]:
                raise Corruption(table, "num_entries", heap.st_num_entries[table], "but there are more entries")
            _append(heap, table, heap.entry_hash[entry], heap.entry_key[entry], heap.entry_record[entry])


@kernel
def st_add_direct(heap: Heap, table: int, code: int, key: int, record: int) -> None:
    """Adds a key that is known to be absent. A full table is rebuilt at twice the size of what it still holds."""
    bound = heap.st_entries_bound[table]
    if bound >> heap.st_entry_power[table]:
        entries = heap.st_entries[table]
        _allocate_entries(heap, table, max(2 * heap.st_num_entries[table] - 1, 1))
        heap.st_rebuilds_num[table] = heap.st_rebuilds_num[table] + 1 & 0xFFFFFFFF
        st_append_all(heap, table, entries, bound)
    _append(heap, table, code, key, record)


@kernel
def st_remove_entry(heap: Heap, table: int, entry: int) -> None:
    entries = heap.st_entries[table]
    if heap.st_bins[table]:
        content = (entry - entries) // ENTRY_SIZE + ENTRY_BASE
        _set_bin(heap, table, _find_bin(heap, table, heap.entry_hash[entry], content), DELETED_BIN)
    fill_entry(heap, entry, DELETED_HASH, Qundef, Qundef)
    heap.st_num_entries[table] -= 1
    start = heap.st_entries_start[table]
    while start < heap.st_entries_bound[table] and heap.entry_hash[entries + start * ENTRY_SIZE] == DELETED_HASH:
        start += 1
    heap.st_entries_start[table] = start


# Tables keyed by ID or by address. A null table reads as an empty one.


@kernel
def st_find_identical(heap: Heap, table: int, key: int) -> int:
    return st_find(heap, table, mix(key), key) if table else 0


@kernel
def st_lookup(heap: Heap, table: int, key: int) -> int:
    """The record, or Qundef."""
    entry = st_find_identical(heap, table, key)
    return heap.entry_record[entry] if entry else Qundef


@kernel
def st_insert(heap: Heap, table: int, key: int, record: int) -> None:
    entry = st_find(heap, table, mix(key), key)
    if entry:
        heap.entry_record[entry] = record
    else:
        st_add_direct(heap, table, mix(key), key, record)


@kernel
def st_delete(heap: Heap, table: int, key: int) -> int:
    """The record that the key had, or Qundef."""
    entry = st_find(heap, table, mix(key), key) if table else 0
    if entry == 0:
        return Qundef
    record = heap.entry_record[entry]
    st_remove_entry(heap, table, entry)
    return record


@kernel
def st_copy(heap: Heap, table: int) -> int:
    verify_st(heap, table)
    copy = st_init(heap, heap.st_type[table], heap.st_num_entries[table])
    st_append_all(heap, copy, heap.st_entries[table], heap.st_entries_bound[table])
    return copy


def live_entries(heap: Heap, entries: int, bound: int) -> Iterator[tuple[int, int]]:
    words = iter(heap.read_words(entries, bound * len(st_table_entry.subcons)))
    return ((key, record) for code, key, record in zip(words, words, words, strict=True) if code != DELETED_HASH)


def st_items(heap: Heap, table: int) -> list[tuple[int, int]]:
    if not table:
        return []
    verify_st(heap, table)
    return list(live_entries(heap, heap.st_entries[table], heap.st_entries_bound[table]))
