"""RHash: up to eight entries in an array table whose size and bound are in the flags, more in an st_table."""

from __future__ import annotations

from collections.abc import Iterable

from evilpy.heap.allocator import malloc, new_object
from evilpy.heap.errors import Corruption, Raise
from evilpy.heap.hashing import any_hash, is_plain_key, is_plain_string
from evilpy.heap.heap import Heap, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.pages import fits, verify_type
from evilpy.heap.st import (
    BY_EQL,
    BY_IDENTITY,
    DELETED_HASH,
    ENTRY_SIZE,
    fill_entry,
    live_entries,
    scan_entries,
    st_add_direct,
    st_append_all,
    st_copy,
    st_find,
    st_hash,
    st_init,
    st_remove_entry,
    verify_st,
)
from evilpy.heap.strings import str_dup
from evilpy.heap.values import freeze, is_frozen, shift_of
from structs.ruby26 import (
    RHASH_AR_TABLE_BOUND_MASK,
    RHASH_AR_TABLE_MAX_SIZE,
    RHASH_AR_TABLE_SIZE_MASK,
    RHASH_ST_TABLE_FLAG,
    T_HASH,
    Qnil,
    Qundef,
)

SIZE_SHIFT = shift_of(RHASH_AR_TABLE_SIZE_MASK)
BOUND_SHIFT = shift_of(RHASH_AR_TABLE_BOUND_MASK)
FORM_FLAGS = RHASH_ST_TABLE_FLAG | RHASH_AR_TABLE_SIZE_MASK | RHASH_AR_TABLE_BOUND_MASK
AR_TABLE_SIZE = RHASH_AR_TABLE_MAX_SIZE * ENTRY_SIZE


@kernel
def verify_hash(heap: Heap, table: Value) -> None:
    verify_type(heap, table, T_HASH)
    flags, pointer = heap.flags[table], heap.RHash_table[table]
    bound = (flags & RHASH_AR_TABLE_BOUND_MASK) >> BOUND_SHIFT
    if (pointer or flags & FORM_FLAGS) and not fits(heap, pointer, 1, ENTRY_SIZE):
        raise Corruption(table, "as.st", pointer, "which is not in the malloc region")
    if flags & RHASH_ST_TABLE_FLAG:
        verify_st(heap, pointer)
    elif not (flags & RHASH_AR_TABLE_SIZE_MASK) >> SIZE_SHIFT <= bound <= RHASH_AR_TABLE_MAX_SIZE:
        raise Corruption(table, "basic.flags", flags, "whose size and bound do not fit an array table")
    elif pointer and not fits(heap, pointer, 1, AR_TABLE_SIZE):
        raise Corruption(table, "as.ar", pointer, "which is not an array table")


@kernel
def hash_alloc(heap: Heap, klass: Value) -> Value:
    table = new_object(heap, T_HASH, klass)
    heap.RHash_ifnone[table] = Qnil
    return table


@kernel
def _is_st(heap: Heap, table: Value) -> bool:
    if heap.tampered:
        verify_hash(heap, table)
    return heap.flags[table] & RHASH_ST_TABLE_FLAG != 0


@kernel
def hash_size(heap: Heap, table: Value) -> int:
    if _is_st(heap, table):
        return heap.st_num_entries[heap.RHash_table[table]]
    return (heap.flags[table] & RHASH_AR_TABLE_SIZE_MASK) >> SIZE_SHIFT


@kernel
def _bound(heap: Heap, table: Value) -> int:
    if _is_st(heap, table):
        return heap.st_entries_bound[heap.RHash_table[table]]
    return (heap.flags[table] & RHASH_AR_TABLE_BOUND_MASK) >> BOUND_SHIFT


@kernel
def _entries(heap: Heap, table: Value) -> int:
    pointer = heap.RHash_table[table]
    return heap.st_entries[pointer] if _is_st(heap, table) else pointer


@kernel
def hash_is_by_identity(heap: Heap, table: Value) -> bool:
    return _is_st(heap, table) and heap.st_type[heap.RHash_table[table]] == BY_IDENTITY


@kernel
def hash_knows_code(heap: Heap, table: Value, key: Value) -> bool:
    return is_plain_key(heap, key) or hash_is_by_identity(heap, table)


@kernel
def hash_code(heap: Heap, table: Value, key: Value) -> int:
    return st_hash(heap, heap.RHash_table[table], key) if _is_st(heap, table) else any_hash(heap, key)


@kernel
def hash_find(heap: Heap, table: Value, code: int, key: Value) -> int:
    """The address of the key's entry, or 0."""
    while True:
        entries = _entries(heap, table)
        if _is_st(heap, table):
            entry = st_find(heap, heap.RHash_table[table], code, key)
        else:
            entry = scan_entries(heap, entries, _bound(heap, table), BY_EQL, code, key)
        # A key's own eql? can change the table under the search.
        if entries == _entries(heap, table) and (entry == 0 or heap.entry_hash[entry] == code):
            return entry


@kernel
def hash_lookup(heap: Heap, table: Value, key: Value) -> Value:
    """The value, or Qundef."""
    entry = hash_find(heap, table, hash_code(heap, table, key), key)
    return heap.entry_record[entry] if entry else Qundef


@kernel
def hash_store(heap: Heap, table: Value, key: Value, value: Value) -> Value:
    """The caller has checked FL_FREEZE."""
    return hash_store_coded(heap, table, hash_code(heap, table, key), key, value)


@kernel
def hash_store_coded(heap: Heap, table: Value, code: int, key: Value, value: Value) -> Value:
    entry = hash_find(heap, table, code, key)
    if entry:
        heap.entry_record[entry] = value
        return value
    if heap.RHash_iter_lev[table] > 0:
        raise Raise("RuntimeError", "can't add a new key into hash during iteration")
    if is_plain_string(heap, key) and not is_frozen(heap, key) and not hash_is_by_identity(heap, table):
        key = freeze(heap, str_dup(heap, key))
    if not _is_st(heap, table) and _bound(heap, table) == RHASH_AR_TABLE_MAX_SIZE:
        _make_room(heap, table)
    if _is_st(heap, table):
        st_add_direct(heap, heap.RHash_table[table], code, key, value)
    else:
        if heap.RHash_table[table] == 0:
            heap.RHash_table[table] = malloc(heap, AR_TABLE_SIZE)
        fill_entry(heap, heap.RHash_table[table] + _bound(heap, table) * ENTRY_SIZE, code, key, value)
        heap.flags[table] += 1 << SIZE_SHIFT | 1 << BOUND_SHIFT
    return value


@kernel
def _make_room(heap: Heap, table: Value) -> None:
    """Closes the gaps of a full array table or, with none to close, turns it into an st_table."""
    entries = heap.RHash_table[table]
    if hash_size(heap, table) == RHASH_AR_TABLE_MAX_SIZE:
        grown = st_init(heap, BY_EQL, 2 * RHASH_AR_TABLE_MAX_SIZE)
        st_append_all(heap, grown, entries, RHASH_AR_TABLE_MAX_SIZE)
        _set_st(heap, table, grown)
        return
    size = 0
    for entry in range(entries, entries + AR_TABLE_SIZE, ENTRY_SIZE):
        if heap.entry_hash[entry] != DELETED_HASH:
            heap.copy(entries + size * ENTRY_SIZE, entry, ENTRY_SIZE)
            size += 1
    if size == RHASH_AR_TABLE_MAX_SIZE:
        raise Corruption(table, "basic.flags", heap.flags[table], "whose size is less than the table holds")
    heap.zero(entries + size * ENTRY_SIZE, AR_TABLE_SIZE - size * ENTRY_SIZE)
    heap.flags[table] = heap.flags[table] & ~FORM_FLAGS | size << SIZE_SHIFT | size << BOUND_SHIFT


@kernel
def _set_st(heap: Heap, table: Value, st: int) -> None:
    heap.flags[table] = heap.flags[table] & ~FORM_FLAGS | RHASH_ST_TABLE_FLAG
    heap.RHash_table[table] = st


@kernel
def hash_remove_entry(heap: Heap, table: Value, entry: int) -> Value:
    value = heap.entry_record[entry]
    if _is_st(heap, table):
        st_remove_entry(heap, heap.RHash_table[table], entry)
    else:
        fill_entry(heap, entry, DELETED_HASH, Qundef, Qundef)
        heap.flags[table] -= 1 << SIZE_SHIFT
    return value


@kernel
def hash_delete(heap: Heap, table: Value, key: Value) -> Value:
    """The value that the key had, or Qundef."""
    entry = hash_find(heap, table, hash_code(heap, table, key), key)
    return hash_remove_entry(heap, table, entry) if entry else Qundef


@kernel
def hash_next(heap: Heap, table: Value, position: int) -> int:
    """The first position from this one on that holds an entry, or -1. Positions hold still while no key is added."""
    if _is_st(heap, table):
        position = max(position, heap.st_entries_start[heap.RHash_table[table]])
    entries = _entries(heap, table)
    for candidate in range(position, _bound(heap, table)):
        if heap.entry_hash[entries + candidate * ENTRY_SIZE] != DELETED_HASH:
            return candidate
    return -1


@kernel
def hash_entry_at(heap: Heap, table: Value, position: int) -> int:
    return _entries(heap, table) + position * ENTRY_SIZE


@kernel
def hash_clear(heap: Heap, table: Value, by_identity: bool) -> Value:
    if by_identity:
        _set_st(heap, table, st_init(heap, BY_IDENTITY, 0))
    else:
        heap.flags[table] &= ~FORM_FLAGS
        heap.RHash_table[table] = 0
    return table


@kernel
def hash_replace(heap: Heap, table: Value, source: Value) -> Value:
    """Copies the entries and the way keys are compared, but not the default."""
    pointer = heap.RHash_table[source]
    if _is_st(heap, source):
        pointer = st_copy(heap, pointer)
    elif pointer:
        pointer = malloc(heap, AR_TABLE_SIZE)
        heap.copy(pointer, heap.RHash_table[source], AR_TABLE_SIZE)
    heap.flags[table] = heap.flags[table] & ~FORM_FLAGS | heap.flags[source] & FORM_FLAGS
    heap.RHash_table[table] = pointer
    return table


@kernel
def hash_dup(heap: Heap, table: Value) -> Value:
    return hash_replace(heap, hash_alloc(heap, heap.cHash), table)


def hash_items(heap: Heap, table: Value) -> list[tuple[Value, Value]]:
    return list(live_entries(heap, _entries(heap, table), _bound(heap, table)))


def new_hash(heap: Heap, pairs: Iterable[tuple[Value, Value]] = ()) -> Value:
    table = hash_alloc(heap, heap.cHash)
    for key, value in pairs:
        hash_store(heap, table, key, value)
    return table
