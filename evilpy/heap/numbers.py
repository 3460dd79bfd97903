"""Integers and floats: in the word where they fit, else in an RBignum or an RFloat."""

from __future__ import annotations

import struct

from evilpy.heap.allocator import malloc, new_object
from evilpy.heap.heap import Heap, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.pages import fits, overrun, verify_type
from evilpy.heap.values import FIXNUM_MAX, FIXNUM_MIN, WORD_MASK, has_type, shift_of, signed
from structs.layout import offsetof, sizeof
from structs.ruby26 import (
    BDIGIT,
    BIGNUM_EMBED_FLAG,
    BIGNUM_EMBED_LEN_MASK,
    BIGNUM_EMBED_LEN_MAX,
    BIGNUM_SIGN_BIT,
    FIXNUM_FLAG,
    FL_FREEZE,
    FLONUM_FLAG,
    FLONUM_MASK,
    T_BIGNUM,
    T_FLOAT,
    RBignum,
    flonum_from_bits,
    flonum_to_bits,
)

EMBEDDED = offsetof(RBignum, "as.ary")
EMBED_LEN_SHIFT = shift_of(BIGNUM_EMBED_LEN_MASK)
DIGIT_SIZE = sizeof(BDIGIT)

_DOUBLE = struct.Struct("<d")


@kernel
def new_integer(heap: Heap, number: int) -> Value:
    if FIXNUM_MIN <= number <= FIXNUM_MAX:
        return number << 1 | FIXNUM_FLAG
    return _new_bignum(heap, number)


def _new_bignum(heap: Heap, number: int) -> Value:
    length = -(-number.bit_length() // (8 * DIGIT_SIZE))
    flags = T_BIGNUM | FL_FREEZE | (BIGNUM_SIGN_BIT if number > 0 else 0)
    if length <= BIGNUM_EMBED_LEN_MAX:
        bignum = new_object(heap, flags | BIGNUM_EMBED_FLAG | length << EMBED_LEN_SHIFT, heap.cInteger)
        digits = bignum + EMBEDDED
    else:
        digits = malloc(heap, length * DIGIT_SIZE)
        bignum = new_object(heap, flags, heap.cInteger)
        heap.RBignum_len[bignum] = length
        heap.RBignum_digits[bignum] = digits
    heap.store(digits, abs(number).to_bytes(length * DIGIT_SIZE, "little"))
    return bignum


@kernel
def is_integer(heap: Heap, value: Value) -> bool:
    return value & FIXNUM_FLAG != 0 or has_type(heap, value, T_BIGNUM)


@kernel
def integer_value(heap: Heap, integer: Value) -> int:
    if integer & FIXNUM_FLAG:
        return integer >> 1
    return _bignum_value(heap, integer)


def _bignum_value(heap: Heap, bignum: Value) -> int:
    verify_type(heap, bignum, T_BIGNUM)
    flags = heap.flags[bignum]
    if flags & BIGNUM_EMBED_FLAG:
        digits, length = (
            bignum + EMBEDDED,
            min((flags & BIGNUM_EMBED_LEN_MASK) >> EMBED_LEN_SHIFT, BIGNUM_EMBED_LEN_MAX),
        )
    else:
        digits, length = heap.RBignum_digits[bignum], heap.RBignum_len[bignum]
        if not fits(heap, digits, length, DIGIT_SIZE):
            raise overrun(heap, bignum, ("as.heap.digits", digits), ("as.heap.len", length))
    magnitude = int.from_bytes(heap.read(digits, length * DIGIT_SIZE), "little")
    return magnitude if flags & BIGNUM_SIGN_BIT else -magnitude


def encode_flonum(number: float) -> Value:
    """The flonum, or 0 for a number that needs a slot. Machine code does this with a rotate."""
    return signed(flonum_from_bits(int.from_bytes(_DOUBLE.pack(number), "little")))


def decode_flonum(flonum: Value) -> float:
    number: float = _DOUBLE.unpack(flonum_to_bits(flonum & WORD_MASK).to_bytes(8, "little"))[0]
    return number


@kernel
def new_float(heap: Heap, number: float) -> Value:
    value = encode_flonum(number)
    if value == 0:
        value = new_object(heap, T_FLOAT | FL_FREEZE, heap.cFloat)
        heap.RFloat_value[value] = number
    return value


@kernel
def is_float(heap: Heap, value: Value) -> bool:
    return value & FLONUM_MASK == FLONUM_FLAG or has_type(heap, value, T_FLOAT)


@kernel
def float_value(heap: Heap, value: Value) -> float:
    if value & FLONUM_MASK == FLONUM_FLAG:
        return decode_flonum(value)
    if heap.tampered:
        verify_type(heap, value, T_FLOAT)
    return heap.RFloat_value[value]
