"""The Mersenne Twister, seeded and drawn from as in CRuby. Its state is an Array: 624 words, then the next index."""

from __future__ import annotations

import math
import os
import random

from evilpy.heap.arrays import ary_assign, ary_len, ary_reserve
from evilpy.heap.errors import Corruption, Raise
from evilpy.heap.heap import WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import integer_value, new_integer
from evilpy.heap.values import fixnum
from evilpy.vm.builtins import BigInt, Bytes, Int, primitive
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG

WORDS, MIDDLE = 624, 397
LOW_32 = 0xFFFFFFFF
SEED_BYTES = 16


@primitive
def fresh_seed(vm: Machine) -> BigInt:
    return int.from_bytes(os.urandom(SEED_BYTES))


@primitive
def system_bytes(vm: Machine, count: Int) -> Bytes:
    return os.urandom(check_size(vm, count))


@primitive
def twister_seed(vm: Machine, state: Value, seed: BigInt) -> Value:
    seed = abs(seed)
    if seed > LOW_32:
        words = list(random.Random(seed).getstate()[1])  # init_by_array, which Python also uses
    else:
        words = [seed]
        for index in range(1, WORDS):
            words.append(1812433253 * (words[-1] ^ words[-1] >> 30) + index & LOW_32)
    return ary_assign(vm, state, [*map(fixnum, words[:WORDS]), fixnum(0)])


@kernel
def _next_32(vm: Machine, state: Value) -> int:
    """Twists one word at a time, which gives the same sequence as twisting all 624 at once."""
    if ary_len(vm, state) != WORDS + 1:
        raise Corruption(state, "len", ary_len(vm, state), "which is not the size of a Random's state")
    words = ary_reserve(vm, state, WORDS + 1)
    index = (vm.word[words + WORDS * WORD] >> 1) % WORDS
    following = (index + 1) % WORDS
    joined = vm.word[words + index * WORD] >> 1 & 0x80000000 | vm.word[words + following * WORD] >> 1 & 0x7FFFFFFF
    word = (vm.word[words + (index + MIDDLE) % WORDS * WORD] >> 1 ^ joined >> 1 ^ (joined & 1) * 0x9908B0DF) & LOW_32
    vm.word[words + index * WORD] = fixnum(word)
    vm.word[words + WORDS * WORD] = fixnum(following)
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return word ^ word >> 18


@primitive
@kernel
def twister_float(vm: Machine, state: Value) -> float:
    high = _next_32(vm, state) >> 5
    return float(high << 26 | _next_32(vm, state) >> 6) / 9007199254740992.0


@primitive
def twister_closed_float(vm: Machine, state: Value) -> float:
    """From 0 to 1, both included."""
    return math.ldexp((_next_32(vm, state) << 32 | _next_32(vm, state)) * (1 << 53 | 1) >> 64, -53)


@primitive
@kernel
def twister_up_to(vm: Machine, state: Value, limit: Value) -> Value:
    """limited_rand: draws as many bits as the limit has, until they do not exceed it."""
    if not limit & FIXNUM_FLAG or not 0 <= limit >> 1 <= LOW_32:
        return new_integer(vm, _wide_up_to(vm, state, integer_value(vm, limit)))
    mask = 0
    while mask < limit >> 1:
        mask = mask << 1 | 1
    number = _next_32(vm, state) & mask if mask else 0
    while number > limit >> 1:
        number = _next_32(vm, state) & mask
    return fixnum(number)


def _wide_up_to(vm: Machine, state: Value, limit: int) -> int:
    mask = (1 << limit.bit_length()) - 1
    while True:
        number = 0
        for shift in reversed(range(0, limit.bit_length(), 32)):
            number = (number | _next_32(vm, state) << shift) & mask
            if number > abs(limit):
                break
        else:
            return number


@primitive
def twister_bytes(vm: Machine, state: Value, count: Int) -> Bytes:
    return b"".join(_next_32(vm, state).to_bytes(4, "little") for _ in range(0, check_size(vm, count), 4))[:count]


def check_size(vm: Machine, count: int) -> int:
    if not 0 <= count < vm.limit:
        raise Raise("ArgumentError", "negative string size (or size too big)")
    return count
