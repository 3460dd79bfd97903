"""Integer's bits, powers and digits. A fixnum takes a kernel's fast path, and a bignum borrows Python's int."""

from __future__ import annotations

import math

from evilpy.core.numbers.arithmetic import FIXNUM_BOUND, FIXNUM_ZERO, zero_division
from evilpy.core.numbers.coercion import cannot_coerce, coerce_binary
from evilpy.core.numbers.digits import check_radix, integer_digits, integer_text
from evilpy.heap.arrays import ary_alloc, ary_push, new_array
from evilpy.heap.errors import Raise
from evilpy.heap.hashing import mix
from evilpy.heap.heap import WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import integer_value, is_float, is_integer, new_float, new_integer
from evilpy.heap.strings import (
    BINARY,
    CODERANGE_7BIT,
    CODERANGE_UNKNOWN,
    US_ASCII,
    new_text,
    str_alloc,
    str_ptr,
    str_set_encoding,
    str_set_len,
)
from evilpy.heap.values import fixnum, has_type
from evilpy.vm.builtins import BigInt, Int, builtin, primitive
from evilpy.vm.conversions import to_int, to_long, to_real
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG, T_BIGNUM, Qundef

FIXNUM_BITS = 62
MAX_BITS = 1 << 28  # 32 MiB for one number
DECIMAL = fixnum(10)
ZERO_DIGIT, LETTER_A, MINUS_SIGN = ord("0"), ord("a"), ord("-")
EXACT_ROOTS = 1 << 52  # below this, a square root in floating point never rounds up to a whole number


def _bitwise_by_coercion(vm: Machine, number: Value, name: str, other: Value) -> Value:
    if is_float(vm, other):
        raise cannot_coerce(vm, number, other)
    return coerce_binary(vm, number, name, other)


@builtin("Integer#&")
@kernel
def bit_and(vm: Machine, self: Value, other: Value) -> Value:
    if is_integer(vm, other):
        return new_integer(vm, integer_value(vm, self) & integer_value(vm, other))
    return _bitwise_by_coercion(vm, self, "&", other)


@builtin("Integer#|")
@kernel
def bit_or(vm: Machine, self: Value, other: Value) -> Value:
    if is_integer(vm, other):
        return new_integer(vm, integer_value(vm, self) | integer_value(vm, other))
    return _bitwise_by_coercion(vm, self, "|", other)


@builtin("Integer#^")
@kernel
def bit_xor(vm: Machine, self: Value, other: Value) -> Value:
    if self & other & FIXNUM_FLAG:
        return self ^ other | FIXNUM_FLAG
    if is_integer(vm, other):
        return new_integer(vm, integer_value(vm, self) ^ integer_value(vm, other))
    return _bitwise_by_coercion(vm, self, "^", other)


@builtin("Integer#<<")
@kernel
def shift_left(vm: Machine, self: Value, width: Value) -> Value:
    bits = width >> 1
    if self & width & FIXNUM_FLAG and 0 <= bits < FIXNUM_BITS and abs(self >> 1) >> (FIXNUM_BITS - bits) == 0:
        return fixnum(self >> 1 << bits)
    return _shift(vm, self, to_int(vm, width))


@builtin("Integer#>>")
@kernel
def shift_right(vm: Machine, self: Value, width: Value) -> Value:
    if self & width & FIXNUM_FLAG and width > 0:
        return self >> min(width >> 1, FIXNUM_BITS + 1) | FIXNUM_FLAG
    return _shift(vm, self, -to_int(vm, width))


def _shift(vm: Machine, integer: Value, left: int) -> Value:
    number = integer_value(vm, integer)
    if left < 0 or number == 0:
        return new_integer(vm, number >> min(abs(left), number.bit_length()))
    if left > MAX_BITS:
        raise Raise("RangeError", "shift width too big")
    return new_integer(vm, number << left)


@builtin("Integer#[]")
@kernel
def bit_at(vm: Machine, self: Value, index: Value, length: Value = Qundef) -> Value:
    if self & index & FIXNUM_FLAG and index > 0 and length == Qundef:
        return fixnum(self >> 1 >> min(index >> 1, FIXNUM_BITS) & 1)
    return vm.call(vm.core_class("RubyVM::Numbers"), "bits", self, index, *[length] * (length != Qundef))


@builtin("Integer#bit_length")
@kernel
def bit_length(vm: Machine, self: Value) -> BigInt:
    if not self & FIXNUM_FLAG:
        return _bignum_bit_length(integer_value(vm, self))
    rest, length = max(self >> 1, ~(self >> 1)), 0
    while rest >> length:
        length += 1
    return length


def _bignum_bit_length(number: int) -> int:
    return max(number, ~number).bit_length()


@builtin("Integer#size")
@kernel
def size(vm: Machine, self: Value) -> Int:
    return WORD if self & FIXNUM_FLAG else -(-integer_value(vm, self).bit_length() // 8)


@kernel
def integer_power(vm: Machine, base: Value, exponent: Value) -> Value:
    """For an exponent that is not negative."""
    if base & exponent & FIXNUM_FLAG and exponent >> 1 <= FIXNUM_BITS:
        result, remaining = 1, exponent >> 1
        while remaining and abs(float(result) * float(base >> 1)) < FIXNUM_BOUND:
            result *= base >> 1
            remaining -= 1
        if remaining == 0:
            return new_integer(vm, result)
    return _big_power(vm, integer_value(vm, base), integer_value(vm, exponent))


def _big_power(vm: Machine, base: int, exponent: int) -> Value:
    if abs(base) <= 1:
        return fixnum(base if exponent & 1 else abs(base) if exponent else 1)
    if (abs(base) - 1).bit_length() * exponent > MAX_BITS:
        raise Raise("ArgumentError", "exponent is too large")
    return new_integer(vm, 1 << exponent if base == 2 else base**exponent)


@builtin("Integer#pow")
@kernel
def pow_(vm: Machine, self: Value, exponent: Value, modulus: Value = Qundef) -> Value:
    if modulus == Qundef:
        return power(vm, self, exponent)
    if not self & exponent & modulus & FIXNUM_FLAG or exponent < 0 or not 0 < modulus >> 1 < 1 << 31:
        return _modular_power(vm, self, exponent, modulus)
    divisor, remaining = modulus >> 1, exponent >> 1
    result, square = 1 % divisor, (self >> 1) % divisor
    while remaining:
        if remaining & 1:
            result = result * square % divisor
        square = square * square % divisor
        remaining >>= 1
    return fixnum(result)


def _modular_power(vm: Machine, base: Value, exponent: Value, modulus: Value) -> Value:
    if not is_integer(vm, exponent):
        raise Raise("TypeError", "Integer#pow() 2nd argument not allowed unless a 1st argument is integer")
    if integer_value(vm, exponent) < 0:
        raise Raise("RangeError", "Integer#pow() 1st argument cannot be negative when 2nd argument specified")
    if not is_integer(vm, modulus):
        raise Raise("TypeError", "Integer#pow() 2nd argument not allowed unless all arguments are integers")
    if modulus == FIXNUM_ZERO:
        raise zero_division()
    return new_integer(vm, pow(integer_value(vm, base), integer_value(vm, exponent), integer_value(vm, modulus)))


@builtin("Integer#**", "Float#**")
@kernel
def power(vm: Machine, self: Value, exponent: Value) -> Value:
    if not is_float(vm, self) and is_integer(vm, exponent) and integer_value(vm, exponent) >= 0:
        return integer_power(vm, self, exponent)
    if is_float(vm, exponent) or (is_float(vm, self) and is_integer(vm, exponent)):
        return float_power(vm, to_real(vm, self), to_real(vm, exponent))
    if is_integer(vm, exponent):
        return vm.call(vm.call(self, "to_r"), "**", exponent)
    return coerce_binary(vm, self, "**", exponent)


@kernel
def float_power(vm: Machine, base: float, exponent: float) -> Value:
    if exponent == 2.0:
        return new_float(vm, base * base)
    # Python raises where C gives an infinity, so the fast path keeps well inside a double's range.
    is_real = base > 0.0 or (base < 0.0 and abs(exponent) < FIXNUM_BOUND and exponent == float(int(exponent)))
    if is_real and ((1e-9 < abs(base) < 1e9 and abs(exponent) < 32.0) or abs(math.log(abs(base)) * exponent) < 700.0):
        return new_float(vm, math.pow(base, exponent))
    return _extreme_power(vm, base, exponent)


def _extreme_power(vm: Machine, base: float, exponent: float) -> Value:
    if base < 0 and math.isfinite(exponent) and not exponent.is_integer():
        radius, turns = float_power(vm, -base, exponent), new_float(vm, exponent)
        return vm.call(vm.core_class("RubyVM::Numbers"), "half_turns", radius, turns)
    try:
        return new_float(vm, math.pow(base, exponent))
    except OverflowError, ValueError:
        return new_float(vm, math.copysign(math.inf, base) if exponent % 2 == 1 else math.inf)


@builtin("Integer#gcd")
@kernel
def gcd(vm: Machine, self: Value, other: Value) -> Value:
    if not self & other & FIXNUM_FLAG:
        return _big_gcd(vm, self, other)
    left, right = abs(self >> 1), abs(other >> 1)
    while right:
        remainder = left % right
        left = right
        right = remainder
    return new_integer(vm, left)


def _big_gcd(vm: Machine, integer: Value, other: Value) -> Value:
    if not is_integer(vm, other):
        raise Raise("TypeError", "not an integer")
    return new_integer(vm, math.gcd(integer_value(vm, integer), integer_value(vm, other)))


@builtin("Integer.sqrt")
@kernel
def integer_sqrt(vm: Machine, self: Value, number: Value) -> Value:
    if number & FIXNUM_FLAG and 0 <= number >> 1 < EXACT_ROOTS:
        return fixnum(int(math.sqrt(float(number >> 1))))
    return new_integer(vm, _big_sqrt(to_int(vm, number)))


def _big_sqrt(number: int) -> int:
    if number < 0:
        raise Raise("Math::DomainError", 'Numerical argument is out of domain - "isqrt"')
    return math.isqrt(number)


@builtin("Integer#to_s", "Integer#inspect")
@kernel
def integer_to_s(vm: Machine, self: Value, base: Value = DECIMAL) -> Value:
    radix = base >> 1
    if not self & base & FIXNUM_FLAG or not 2 <= radix <= 36:
        return new_text(vm, integer_text(integer_value(vm, self), check_radix(to_long(vm, base))), US_ASCII)
    magnitude = abs(self >> 1)
    length, rest = 2 if self < 0 else 1, magnitude // radix
    while rest:
        length += 1
        rest //= radix
    string = _ascii_string(vm, length)
    start = str_ptr(vm, string)
    for place in range(length):
        digit = magnitude % radix
        vm.byte[start + length - 1 - place] = ZERO_DIGIT + digit if digit < 10 else LETTER_A + digit - 10
        magnitude //= radix
    if self < 0:
        vm.byte[start] = MINUS_SIGN
    return string


@kernel
def _ascii_string(vm: Machine, length: int) -> Value:
    string = str_alloc(vm, vm.cString, length)
    str_set_len(vm, string, length)
    str_set_encoding(vm, string, US_ASCII, CODERANGE_7BIT)
    return string


@builtin("Integer#chr")
@kernel
def chr_(vm: Machine, self: Value, encoding: Value = Qundef) -> Value:
    if not self & FIXNUM_FLAG or not 0 <= self >> 1 <= 0xFF or encoding != Qundef:
        return _slow_chr(vm, self, encoding)
    string = _ascii_string(vm, 1)
    vm.byte[str_ptr(vm, string)] = self >> 1
    if self >> 1 >= 0x80:
        str_set_encoding(vm, string, BINARY, CODERANGE_UNKNOWN)
    return string


def _slow_chr(vm: Machine, integer: Value, encoding: Value) -> Value:
    code = integer_value(vm, integer)
    if encoding == Qundef or not 0 <= code < 1 << 31:
        raise Raise("RangeError", f"{code if integer & FIXNUM_FLAG else 'bignum'} out of char range")
    return vm.call(vm.core_class("RubyVM::Numbers"), "character", integer, encoding)


@builtin("Integer#digits")
@kernel
def digits(vm: Machine, self: Value, base: Value = DECIMAL) -> Value:
    if not self & base & FIXNUM_FLAG or self < 0 or base >> 1 < 2:
        return new_array(vm, _big_digits(vm, integer_value(vm, self), to_int(vm, base)))
    found, rest = ary_alloc(vm, vm.cArray, 0), self >> 1
    while rest >= base >> 1:
        ary_push(vm, found, fixnum(rest % (base >> 1)))
        rest //= base >> 1
    return ary_push(vm, found, fixnum(rest))


def _big_digits(vm: Machine, number: int, base: int) -> list[Value]:
    if base < 2:
        raise Raise("ArgumentError", "negative radix" if base < 0 else f"invalid radix {base}")
    if number < 0:
        raise Raise("Math::DomainError", "out of domain")
    return [new_integer(vm, digit) for digit in integer_digits(number, base)]


@builtin("Integer#hash")
@kernel
def integer_hash(vm: Machine, self: Value) -> BigInt:
    return mix(self) if self & FIXNUM_FLAG else mix(hash(integer_value(vm, self)))


@builtin("Integer#eql?")
@kernel
def integer_eql(vm: Machine, self: Value, other: Value) -> bool:
    if has_type(vm, self, T_BIGNUM) and has_type(vm, other, T_BIGNUM):
        return integer_value(vm, self) == integer_value(vm, other)
    return self == other


@builtin("Integer#to_f")
@kernel
def integer_to_f(vm: Machine, self: float) -> float:
    return self


@primitive
@kernel
def is_fixnum(vm: Machine, value: Value) -> bool:
    return value & FIXNUM_FLAG != 0
