"""Hash codes and key equality. Immediates, floats, strings and flat arrays are settled here; other keys are asked."""

from __future__ import annotations

from evilpy.heap.arrays import ary_len, ary_ptr
from evilpy.heap.heap import STATE, WORD, Heap, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import encode_flonum, float_value, is_float
from evilpy.heap.strings import str_equal, str_len, str_ptr
from evilpy.heap.values import has_type, is_immediate
from structs.evilvm import BASIC_OPERATORS
from structs.layout import offsetof
from structs.ruby26 import REDEFINED_OP_BITS, T_ARRAY, T_STRING, T_SYMBOL, RFloat

CODE_MASK = 0xFFFFFFFF
GOLDEN_RATIO = 0x61C8864680B583EB
ZERO = encode_flonum(0.0)
FLOAT_BITS = offsetof(RFloat, "float_value")
HASH_REDEFINED = STATE + BASIC_OPERATORS.index("HASH") * 2
ARRAY_BIT = 1 << REDEFINED_OP_BITS["Array"]


@kernel
def mix(word: int) -> int:
    """32 well-stirred bits. They come from below bit 64 of the product, so Python and machine code agree."""
    return (word ^ word >> 32) * GOLDEN_RATIO >> 32 & CODE_MASK


@kernel
def str_hash(heap: Heap, string: Value) -> int:
    length = str_len(heap, string)
    pointer = str_ptr(heap, string)
    tail = length % WORD
    code = length
    for address in range(pointer, pointer + length - tail, WORD):
        code = mix(code ^ heap.word[address])
    return mix(code ^ heap.word[pointer + length - tail] & (1 << 8 * tail) - 1)


@kernel
def is_plain_string(heap: Heap, value: Value) -> bool:
    return has_type(heap, value, T_STRING) and heap.klass[value] == heap.cString


@kernel
def _is_own_identity(heap: Heap, key: Value) -> bool:
    return is_immediate(key) or has_type(heap, key, T_SYMBOL)


@kernel
def _is_flat_array(heap: Heap, array: Value) -> bool:
    """Whether no element has to be asked for its hash code."""
    length = ary_len(heap, array)
    for address in range(ary_ptr(heap, array), ary_ptr(heap, array) + length * WORD, WORD):
        if not (_is_own_identity(heap, heap.word[address]) or is_plain_string(heap, heap.word[address])):
            return False
    return True


@kernel
def _flat_array_hash(heap: Heap, array: Value) -> int:
    code = ary_len(heap, array)
    for address in range(ary_ptr(heap, array), ary_ptr(heap, array) + code * WORD, WORD):
        element = heap.word[address]
        code = mix(code ^ (mix(element) if _is_own_identity(heap, element) else str_hash(heap, element)))
    return code


@kernel
def _are_flat_eql(heap: Heap, array: Value, other: Value) -> bool:
    length = ary_len(heap, array)
    if length != ary_len(heap, other):
        return False
    for offset in range(0, length * WORD, WORD):
        left, right = heap.word[ary_ptr(heap, array) + offset], heap.word[ary_ptr(heap, other) + offset]
        if left != right and not _are_equal_strings(heap, left, right):
            return False
    return True


@kernel
def _are_equal_strings(heap: Heap, key: Value, other: Value) -> bool:
    return is_plain_string(heap, key) and is_plain_string(heap, other) and str_equal(heap, key, other)


@kernel
def _is_flat_key(heap: Heap, key: Value) -> bool:
    """A key such as [x, y], while Array#hash is the core library's."""
    if not has_type(heap, key, T_ARRAY) or heap.klass[key] != heap.cArray:
        return False
    return heap.vm_redefined_flag[HASH_REDEFINED] & ARRAY_BIT == 0 and _is_flat_array(heap, key)


@kernel
def is_plain_key(heap: Heap, key: Value) -> bool:
    """Whether any_hash knows the code without a call."""
    return _is_own_identity(heap, key) or is_plain_string(heap, key) or is_float(heap, key) or _is_flat_key(heap, key)


@kernel
def any_hash(heap: Heap, key: Value) -> int:
    if _is_own_identity(heap, key):
        return mix(key)
    if is_plain_string(heap, key):
        return str_hash(heap, key)
    if is_float(heap, key):
        return mix(ZERO if float_value(heap, key) == 0.0 else heap.word[key + FLOAT_BITS])  # -0.0 finds 0.0
    if _is_flat_key(heap, key):
        return _flat_array_hash(heap, key)
    return heap.call_hash(key) & CODE_MASK


@kernel
def are_plainly_eql(heap: Heap, key: Value, other: Value) -> bool:
    """Whether two different objects are floats, strings or flat arrays with the same contents."""
    if is_float(heap, key):
        return is_float(heap, other) and float_value(heap, key) == float_value(heap, other)
    if _is_flat_key(heap, key):
        return _is_flat_key(heap, other) and _are_flat_eql(heap, key, other)
    return _are_equal_strings(heap, key, other)


@kernel
def any_eql(heap: Heap, key: Value, other: Value) -> bool:
    """For two different words with the same hash code."""
    if is_plain_key(heap, key) and is_plain_key(heap, other):
        return are_plainly_eql(heap, key, other)
    return heap.call_eql(key, other)
