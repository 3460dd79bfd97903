"""Hash codes and key equality. Immediates, numbers and strings are settled here; other keys are asked in Ruby."""

from __future__ import annotations

from evilpy.heap.heap import WORD, Heap, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import str_equal, str_len, str_ptr
from evilpy.heap.values import has_type, is_immediate
from structs.ruby26 import T_STRING, T_SYMBOL

GOLDEN_RATIO = 0x61C8864680B583EB


@kernel
def mix(word: int) -> int:
    """32 well-stirred bits. They come from below bit 64 of the product, so Python and machine code agree."""
    return (word ^ word >> 32) * GOLDEN_RATIO >> 32 & 0xFFFFFFFF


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
def any_hash(heap: Heap, key: Value) -> int:
    if is_immediate(key) or has_type(heap, key, T_SYMBOL):
        return mix(key)
    if is_plain_string(heap, key):
        return str_hash(heap, key)
    return heap.call_hash(key) & 0xFFFFFFFF


@kernel
def any_eql(heap: Heap, key: Value, other: Value) -> bool:
    """For two different words with the same hash code."""
    if is_plain_string(heap, key) and is_plain_string(heap, other):
        return str_equal(heap, key, other)
    if is_immediate(key) and is_immediate(other):
        return False
    return heap.call_eql(key, other)
