"""Hash's leaves: lookups, stores, the default, and the positions that iterators walk."""

from __future__ import annotations

import re

from evilpy.heap.arrays import ary_alloc, ary_push
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import (
    hash_clear,
    hash_code,
    hash_dup,
    hash_entry_at,
    hash_find,
    hash_is_by_identity,
    hash_items,
    hash_knows_code,
    hash_next,
    hash_remove_entry,
    hash_replace,
    hash_size,
    hash_store,
    hash_store_coded,
    verify_hash,
)
from evilpy.heap.hashing import CODE_MASK
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.st import ANY_KEY
from evilpy.heap.values import fixnum
from evilpy.vm.builtins import HashValue, Int, Mutable, Name, builtin, primitive
from evilpy.vm.conversions import check_frozen, to_int, to_long
from evilpy.vm.frames import block_to_proc
from evilpy.vm.machine import Machine
from structs.evilvm import BLOCK_IS_LAMBDA
from structs.layout import offsetof
from structs.ruby26 import FIXNUM_FLAG, FL_EXIVAR, HASH_PROC_DEFAULT, Qnil, Qundef, st_table_entry

KEY_OFFSET, RECORD_OFFSET = offsetof(st_table_entry, "key"), offsetof(st_table_entry, "record")


@builtin("Hash#size", "Hash#length")
@primitive
@kernel
def hash_count(vm: Machine, self: Value) -> Int:
    return hash_size(vm, self)


@builtin("Hash#empty?")
@kernel
def is_empty(vm: Machine, self: Value) -> bool:
    return hash_size(vm, self) == 0


# A key with a `hash` and an `eql?` of its own is asked from Ruby, where the native tier can inline them. `code` is what
# its `hash` answered.


@primitive
@kernel
def hash_is_plain_key(vm: Machine, table: Value, key: Value) -> bool:
    return hash_knows_code(vm, table, key)


@kernel
def _code(vm: Machine, table: Value, key: Value, code: Value) -> int:
    if code == Qundef:
        return hash_code(vm, table, key)
    return (code >> 1 if code & FIXNUM_FLAG else to_int(vm, code)) & CODE_MASK


@primitive
@kernel
def hash_key_with_code(vm: Machine, table: Value, key: Value, code: Value) -> Value:
    """The first of the table's keys that has this code, and otherwise `key`."""
    entry = hash_find(vm, table, _code(vm, table, key, code), ANY_KEY)
    return vm.entry_key[entry] if entry else key


@primitive
@kernel
def hash_get(vm: Machine, table: Value, key: Value, fallback: Value, code: Value = Qundef) -> Value:
    entry = hash_find(vm, table, _code(vm, table, key, code), key)
    return vm.entry_record[entry] if entry else fallback


@primitive
@kernel
def hash_put(vm: Machine, table: Mutable, key: Value, value: Value, code: Value = Qundef) -> Value:
    return hash_store_coded(vm, table, _code(vm, table, key, code), key, value)


@primitive
@kernel
def hash_remove(vm: Machine, table: Mutable, key: Value, fallback: Value, code: Value = Qundef) -> Value:
    entry = hash_find(vm, table, _code(vm, table, key, code), key)
    return hash_remove_entry(vm, table, entry) if entry else fallback


@builtin("Hash#clear")
@kernel
def clear(vm: Machine, self: Mutable) -> Value:
    return hash_clear(vm, self, hash_is_by_identity(vm, self))


@builtin("Hash#replace", "Hash#initialize_copy")
@primitive
@kernel
def hash_become(vm: Machine, self: Mutable, other: HashValue) -> Value:
    if self != other:
        if hash_is_iterating(vm, self):
            raise Raise("RuntimeError", "can't replace hash during iteration")
        hash_replace(vm, self, other)
        hash_set_default(vm, self, vm.RHash_ifnone[other], vm.flags[other] & HASH_PROC_DEFAULT != 0)
    return self


@primitive
@kernel
def hash_copy(vm: Machine, table: Value) -> Value:
    """A plain Hash with the same entries and no default."""
    return hash_dup(vm, table)


@primitive
@kernel
def hash_is_bare(vm: Machine, table: Value) -> bool:
    """A Hash with no class, methods or variables of its own."""
    return vm.klass[table] == vm.cHash and vm.flags[table] & FL_EXIVAR == 0


@kernel
def _verified(vm: Machine, table: Value) -> Value:
    if vm.tampered:
        verify_hash(vm, table)
    return table


@builtin("Hash#default_proc")
@primitive
@kernel
def hash_default_proc(vm: Machine, self: Value) -> Value:
    return vm.RHash_ifnone[self] if vm.flags[_verified(vm, self)] & HASH_PROC_DEFAULT else Qnil


@primitive
@kernel
def hash_default(vm: Machine, table: Value) -> Value:
    return Qnil if vm.flags[_verified(vm, table)] & HASH_PROC_DEFAULT else vm.RHash_ifnone[table]


@primitive
@kernel
def hash_set_default(vm: Machine, table: Mutable, default: Value, is_proc: bool) -> Value:
    vm.flags[table] = vm.flags[_verified(vm, table)] & ~HASH_PROC_DEFAULT | (HASH_PROC_DEFAULT if is_proc else 0)
    vm.RHash_ifnone[table] = default
    return table


@builtin("Hash#compare_by_identity?")
@primitive
@kernel
def hash_by_identity(vm: Machine, self: Value) -> bool:
    return hash_is_by_identity(vm, self)


@builtin("Hash#compare_by_identity")
def compare_by_identity(vm: Machine, self: Value) -> Value:
    if hash_is_by_identity(vm, self):
        return self
    _check_not_iterating(vm, check_frozen(vm, self), "compare_by_identity")
    return _rebuild(vm, self, by_identity=True)


@builtin("Hash#rehash")
def rehash(vm: Machine, self: Mutable) -> Value:
    _check_not_iterating(vm, self, "rehash")
    return _rebuild(vm, self, hash_is_by_identity(vm, self))


def _check_not_iterating(vm: Machine, table: Value, action: str) -> None:
    if hash_is_iterating(vm, table):
        raise Raise("RuntimeError", f"{action} during iteration")


def _rebuild(vm: Machine, table: Value, by_identity: bool) -> Value:
    """Builds aside, so that nothing is lost if a key's own `hash` raises."""
    rebuilt = hash_clear(vm, hash_dup(vm, table), by_identity)
    for key, value in hash_items(vm, vm.keep(hash_dup(vm, table))):
        hash_store(vm, rebuilt, key, value)
    return hash_replace(vm, table, rebuilt)


@primitive
@kernel
def hash_iterating(vm: Machine, table: Value, change: Int) -> None:
    """iter_lev counts the iterators at work, and no key may be added until they are done."""
    vm.RHash_iter_lev[table] = max(vm.RHash_iter_lev[_verified(vm, table)] + change, 0)


@primitive
@kernel
def hash_position(vm: Machine, table: Value, start: Int) -> Value:
    position = hash_next(vm, table, start)
    return Qnil if position < 0 else fixnum(position)


@primitive
@kernel
def hash_key_at(vm: Machine, table: Value, position: Int) -> Value:
    return vm.entry_key[hash_entry_at(vm, table, position)]


@primitive
@kernel
def hash_value_at(vm: Machine, table: Value, position: Int) -> Value:
    return vm.entry_record[hash_entry_at(vm, table, position)]


@builtin("Hash#keys")
@primitive
@kernel
def hash_keys(vm: Machine, self: Value) -> Value:
    return _column(vm, self, KEY_OFFSET)


@builtin("Hash#values")
@primitive
@kernel
def hash_values(vm: Machine, self: Value) -> Value:
    return _column(vm, self, RECORD_OFFSET)


@kernel
def _column(vm: Machine, table: Value, offset: int) -> Value:
    column = ary_alloc(vm, vm.cArray, hash_size(vm, table))
    position = hash_next(vm, table, 0)
    while position >= 0:
        ary_push(vm, column, vm.word[hash_entry_at(vm, table, position) + offset])
        position = hash_next(vm, table, position + 1)
    return column


@primitive
@kernel
def hash_put_at(vm: Machine, table: Mutable, position: Int, value: Value) -> None:
    """Does nothing if a block has deleted the entry meanwhile."""
    if hash_next(vm, table, position) == position:
        vm.entry_record[hash_entry_at(vm, table, position)] = value


@primitive
@kernel
def hash_remove_at(vm: Machine, table: Mutable, position: Int) -> Value:
    if hash_next(vm, table, position) != position:
        return Qnil
    return hash_remove_entry(vm, table, hash_entry_at(vm, table, position))


@primitive
def hash_is_label(vm: Machine, name: Name) -> bool:
    return re.fullmatch(r"(?![0-9])(?:\w|[^\0-\x7f])+[?!]?", name) is not None


@primitive
@kernel
def hash_is_iterating(vm: Machine, table: Value) -> bool:
    return vm.RHash_iter_lev[_verified(vm, table)] > 0


@primitive
@kernel
def hash_block_needs_pair(vm: Machine, *, block: Value) -> bool:
    """Whether the method that this block is written in got a lambda of two parameters.

    Such a lambda cannot take [key, value] apart as a plain block does.
    """
    given = vm.env_block[vm.block_ep[block]]
    if vm.flags[given] & BLOCK_IS_LAMBDA == 0 or vm.block_ep[given] == 0:
        return False
    return to_long(vm, vm.call(block_to_proc(vm, given), "arity")) > 1
