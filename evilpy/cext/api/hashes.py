"""Hashes, and the keyword arguments in them."""

from __future__ import annotations

from evilpy.cext.boundary import Call
from evilpy.cext.core_methods import call_core
from evilpy.cext.link import read_words, write
from evilpy.cext.signatures import (
    Callback,
    Hash,
    Int,
    Long,
    LongValues,
    MutableHash,
    Pointer,
    Unsigned,
    ValuePointer,
    Word,
    api,
    constructor,
    forward,
)
from evilpy.core.collections.hash import hash_iterating, hash_put, hash_set_default
from evilpy.heap import hashes
from evilpy.heap.heap import WORD, Value
from evilpy.heap.values import fixnum, signed
from evilpy.vm.arguments import keyword_error
from evilpy.vm.conversions import check_frozen, to_hash
from evilpy.vm.machine import Machine
from structs.ruby26 import Qnil, Qundef

ST_CONTINUE, ST_STOP, ST_DELETE = range(3)
C_INT = 0xFFFFFFFF  # a function that returns an int leaves the top of its register as it was


@constructor
def rb_hash_new(vm: Machine) -> Value:
    return hashes.new_hash(vm)


@constructor
def rb_hash_new_capa(vm: Machine, capacity: Long) -> Value:
    return hashes.new_hash(vm)


@constructor
def rb_ident_hash_new(vm: Machine) -> Value:
    return hashes.hash_clear(vm, hashes.new_hash(vm), True)


@api
def rb_hash(vm: Machine, value: Value) -> Value:
    return fixnum(signed(vm.call_hash(value) << 1) >> 1)


@api
def rb_hash_aset(vm: Machine, table: MutableHash, key: Value, value: Value) -> Value:
    return hash_put(vm, table, key, value)


@api
def rb_hash_lookup2(vm: Machine, table: Hash, key: Value, fallback: Word) -> Value:
    value = hashes.hash_lookup(vm, table, key)
    return fallback if value == Qundef else value


@api
def rb_hash_lookup(vm: Machine, table: Hash, key: Value) -> Value:
    return rb_hash_lookup2(vm, table, key, Qnil)


@api
def rb_hash_size_num(vm: Machine, table: Hash) -> Unsigned:
    return hashes.hash_size(vm, table)


@api
def rb_hash_set_ifnone(vm: Machine, table: Hash, default: Value) -> Value:
    hash_set_default(vm, table, default, False)
    return table


@api
def rb_hash_bulk_insert(vm: Machine, values: LongValues, table: MutableHash) -> None:
    for key, value in zip(values[::2], values[1::2], strict=False):
        hash_put(vm, table, key, value)


@api
def rb_hash_foreach(call: Call, table: Hash, function: Callback, data: Word) -> None:
    vm, position = call.vm, -1
    hash_iterating(vm, table, 1)
    try:
        while (position := hashes.hash_next(vm, table, position + 1)) >= 0:
            entry = hashes.hash_entry_at(vm, table, position)
            key, value = vm.keep(vm.entry_key[entry]), vm.keep(vm.entry_record[entry])
            answer = call.inner("an iterator").run(function, key, (value, data)) & C_INT
            if answer == ST_STOP:
                break
            if answer == ST_DELETE:
                hashes.hash_delete(vm, check_frozen(vm, table), key)
    finally:
        hash_iterating(vm, table, -1)


@api
def rb_get_kwargs(vm: Machine, table: Value, names: Pointer, required: Int, optional: Int, values: ValuePointer) -> Int:
    """A negative `optional` is one less than minus the count, and lets other keys stay."""
    allows_others, count = optional < 0, required + (-1 - optional if optional < 0 else optional)
    keys = [vm.id_symbol(name) for name in read_words(names, count)]
    given = {} if table == Qnil else dict(hashes.hash_items(vm, to_hash(vm, table)))
    if missing := [key for key in keys[:required] if key not in given]:
        raise keyword_error(vm, "missing", missing)
    for index, key in enumerate(keys if values else ()):
        write(values + index * WORD, hashes.hash_delete(vm, table, key) if key in given else Qundef)
    if not allows_others and (unknown := [key for key in given if key not in keys]):
        raise keyword_error(vm, "unknown", unknown)
    return sum(key in given for key in keys)


@api
def rb_hash_delete_if(call: Call, table: Value) -> Value:
    return call_core(call.vm, "Hash", "delete_if", table, block=call.block)


forward("Hash", 0, rb_hash_size="size", rb_hash_clear="clear", rb_hash_dup="dup", rb_hash_freeze="freeze")
forward("Hash", 1, rb_hash_aref="[]", rb_hash_fetch="fetch", rb_hash_delete="delete")
