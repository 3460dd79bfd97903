"""What the opt_ instructions do for core classes in place of a call. Each gives Qundef to ask for the call."""

from __future__ import annotations

from collections.abc import Callable

from evilpy.heap.arrays import ary_entry, ary_len, ary_push, ary_store
from evilpy.heap.hashes import hash_knows_code, hash_lookup, hash_size, hash_store
from evilpy.heap.heap import Heap, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import new_integer
from evilpy.heap.strings import CODERANGE_7BIT, str_append, str_coderange, str_equal, str_len, str_plus
from evilpy.heap.values import boolean, fixnum, has_type
from structs.ruby26 import FIXNUM_FLAG, FL_FREEZE, HASH_PROC_DEFAULT, T_STRING, Qundef


@kernel
def array_aref(heap: Heap, array: Value, index: Value) -> Value:
    return ary_entry(heap, array, index >> 1) if index & FIXNUM_FLAG else Qundef


@kernel
def array_aset(heap: Heap, array: Value, index: Value, value: Value) -> Value:
    if not index & FIXNUM_FLAG or heap.flags[array] & FL_FREEZE or index >> 1 < -ary_len(heap, array):
        return Qundef
    ary_store(heap, array, index >> 1, value)
    return value


@kernel
def array_ltlt(heap: Heap, array: Value, value: Value) -> Value:
    return Qundef if heap.flags[array] & FL_FREEZE else ary_push(heap, array, value)


@kernel
def array_length(heap: Heap, array: Value) -> Value:
    return fixnum(ary_len(heap, array))


@kernel
def array_empty_p(heap: Heap, array: Value) -> Value:
    return boolean(ary_len(heap, array) == 0)


@kernel
def hash_aref(heap: Heap, table: Value, key: Value) -> Value:
    if not hash_knows_code(heap, table, key):
        return Qundef
    value = hash_lookup(heap, table, key)
    return heap.RHash_ifnone[table] if value == Qundef and not heap.flags[table] & HASH_PROC_DEFAULT else value


@kernel
def hash_aset(heap: Heap, table: Value, key: Value, value: Value) -> Value:
    if heap.flags[table] & FL_FREEZE or not hash_knows_code(heap, table, key):
        return Qundef
    return hash_store(heap, table, key, value)


@kernel
def hash_length(heap: Heap, table: Value) -> Value:
    return fixnum(hash_size(heap, table))


@kernel
def hash_empty_p(heap: Heap, table: Value) -> Value:
    return boolean(hash_size(heap, table) == 0)


@kernel
def string_plus(heap: Heap, string: Value, other: Value) -> Value:
    return str_plus(heap, string, other) if has_type(heap, other, T_STRING) else Qundef


@kernel
def string_ltlt(heap: Heap, string: Value, other: Value) -> Value:
    if heap.flags[string] & FL_FREEZE or not has_type(heap, other, T_STRING):
        return Qundef
    return str_append(heap, string, other)


@kernel
def string_eq(heap: Heap, string: Value, other: Value) -> Value:
    return boolean(str_equal(heap, string, other)) if has_type(heap, other, T_STRING) else Qundef


@kernel
def string_neq(heap: Heap, string: Value, other: Value) -> Value:
    return boolean(not str_equal(heap, string, other)) if has_type(heap, other, T_STRING) else Qundef


@kernel
def string_length(heap: Heap, string: Value) -> Value:
    return fixnum(str_len(heap, string)) if str_coderange(heap, string) == CODERANGE_7BIT else Qundef


@kernel
def string_empty_p(heap: Heap, string: Value) -> Value:
    return boolean(str_len(heap, string) == 0)


@kernel
def integer_succ(heap: Heap, integer: Value) -> Value:
    return new_integer(heap, (integer >> 1) + 1) if integer & FIXNUM_FLAG else Qundef


@kernel
def same(heap: Heap, value: Value, other: Value) -> Value:
    return boolean(value == other)


@kernel
def different(heap: Heap, value: Value, other: Value) -> Value:
    return boolean(value != other)


_LENGTHS = {"Array": array_length, "Hash": hash_length, "String": string_length}

# By basic operator, then by the receiver's class. Arithmetic on numbers is in the instructions themselves.
FAST_PATHS: dict[str, dict[str, Callable[..., Value]]] = {
    "PLUS": {"String": string_plus},
    "EQ": {"String": string_eq, "Symbol": same},
    "NEQ": {"String": string_neq, "Symbol": different},
    "LTLT": {"Array": array_ltlt, "String": string_ltlt},
    "AREF": {"Array": array_aref, "Hash": hash_aref},
    "ASET": {"Array": array_aset, "Hash": hash_aset},
    "LENGTH": {**_LENGTHS},
    "SIZE": {**_LENGTHS},
    "EMPTY_P": {"Array": array_empty_p, "Hash": hash_empty_p, "String": string_empty_p},
    "SUCC": {"Integer": integer_succ},
}
