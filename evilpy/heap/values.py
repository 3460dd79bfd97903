"""Tagged words: telling immediates from objects, and reading an object's header."""

from __future__ import annotations

from evilpy.heap.heap import Heap, Value
from evilpy.heap.kernel import kernel
from structs.ruby26 import (
    FIXNUM_FLAG,
    FL_FREEZE,
    FL_USHIFT,
    FLONUM_FLAG,
    FLONUM_MASK,
    IMEMO_MASK,
    IMMEDIATE_MASK,
    SYMBOL_FLAG,
    T_FALSE,
    T_FIXNUM,
    T_FLOAT,
    T_IMEMO,
    T_MASK,
    T_NIL,
    T_SYMBOL,
    T_TRUE,
    T_UNDEF,
    Qfalse,
    Qnil,
    Qtrue,
)

FIXNUM_MIN, FIXNUM_MAX = -(1 << 62), (1 << 62) - 1
WORD_MASK = (1 << 64) - 1


def shift_of(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def signed(word: int) -> int:
    return (word + (1 << 63) & WORD_MASK) - (1 << 63)


@kernel
def fixnum(number: int) -> Value:
    return number << 1 | FIXNUM_FLAG


@kernel
def boolean(condition: bool) -> Value:
    return Qtrue if condition else Qfalse


@kernel
def is_truthy(value: Value) -> bool:
    """RTEST: false is 0 and nil is a single bit, so one mask tests for both."""
    return value & ~Qnil != 0


@kernel
def is_immediate(value: Value) -> bool:
    """SPECIAL_CONST_P: the word is the whole object."""
    return value & IMMEDIATE_MASK != 0 or value & ~Qnil == 0


@kernel
def type_of(heap: Heap, value: Value) -> int:
    if value & IMMEDIATE_MASK == 0:
        if value & ~Qnil:
            return heap.flags[value] & T_MASK
        return T_NIL if value else T_FALSE
    if value & FIXNUM_FLAG:
        return T_FIXNUM
    if value & FLONUM_MASK == FLONUM_FLAG:
        return T_FLOAT
    if value & 0xFF == SYMBOL_FLAG:
        return T_SYMBOL
    return T_TRUE if value == Qtrue else T_UNDEF


@kernel
def has_type(heap: Heap, value: Value, kind: int) -> bool:
    """RB_TYPE_P for the types that always have a slot."""
    return value & IMMEDIATE_MASK == 0 and value & ~Qnil != 0 and heap.flags[value] & T_MASK == kind


@kernel
def is_frozen(heap: Heap, value: Value) -> bool:
    return is_immediate(value) or heap.flags[value] & FL_FREEZE != 0


@kernel
def freeze(heap: Heap, value: Value) -> Value:
    if not is_immediate(value):
        heap.flags[value] |= FL_FREEZE
    return value


@kernel
def imemo_flags(kind: int) -> int:
    return T_IMEMO | kind << FL_USHIFT


@kernel
def is_imemo(heap: Heap, value: Value, kind: int) -> bool:
    return not is_immediate(value) and heap.flags[value] & (T_MASK | IMEMO_MASK) == imemo_flags(kind)
