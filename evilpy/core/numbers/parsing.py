"""Reading numbers from strings: leniently for String#to_i and #to_f, strictly for Kernel#Integer and #Float."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from functools import cache

from evilpy.core.numbers.arithmetic import float_to_integer
from evilpy.core.numbers.digits import DIGITS, check_radix, parse_digits
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import float_value, is_float, is_integer, new_float, new_integer
from evilpy.heap.strings import str_bytes, str_len, str_ptr
from evilpy.heap.values import fixnum, has_type
from evilpy.model.classes import class_name
from evilpy.vm.builtins import BigInt, Bytes, builtin, primitive
from evilpy.vm.conversions import check_call, describe, inspect, to_long, to_real, try_convert
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG, T_STRING, Qfalse, Qnil, Qtrue, Qundef

PREFIXES = {b"0b": 2, b"0o": 8, b"0d": 10, b"0x": 16}
MINUS = ord("-")
DECIMAL = fixnum(10)
ZERO_DIGIT = ord("0")
FIXNUM_DIGITS = 18
RUN = rb"\d+(?:_\d+)*"
DECIMAL_FLOAT = rb"\s*([-+]?(?:%b(?:\.(?:%b)?)?|\.%b)(?:[eE][-+]?%b)?)\s*" % (RUN, RUN, RUN, RUN)
HEX_FLOAT = rb"(?i)\s*([-+]?0x[\da-f]+(?:_[\da-f]+)*(?:\.[\da-f]*)?(?:p[-+]?\d+(?:_\d+)*)?)\s*"


@cache
def _digit_run(base: int) -> re.Pattern[bytes]:
    digit = DIGITS[:base].encode()
    return re.compile(rb"[%b]+(?:_[%b]+)*" % (digit, digit))


def read_integer(text: bytes, base: int) -> tuple[int, bool]:
    """The number at the start, and whether it is all there is. A base below 1 is a default that a prefix overrides."""
    text = text.strip().lower()
    sign = -1 if text.startswith(b"-") else 1
    text = text[text.startswith((b"-", b"+")) :]
    prefixed = PREFIXES.get(text[:2])
    if base <= 0:
        base = prefixed or (8 if text.startswith(b"0") else -base if base < -1 else 10)
    run = _digit_run(check_radix(base)).match(text, 2 if prefixed == base else 0)
    if not run:
        return 0, False
    return sign * parse_digits(run[0].replace(b"_", b""), base), run.end() == len(text)


@builtin("String#to_i")
@kernel
def string_to_i(vm: Machine, self: Value, base: Value = DECIMAL) -> Value:
    length, start = str_len(vm, self), str_ptr(vm, self)
    is_negative = length > 1 and vm.byte[start] == MINUS
    number, index = 0, 1 if is_negative else 0
    while index < min(length, FIXNUM_DIGITS) and 0 <= vm.byte[start + index] - ZERO_DIGIT <= 9:
        number = number * 10 + vm.byte[start + index] - ZERO_DIGIT
        index += 1
    if index == length and base == DECIMAL:
        return fixnum(-number if is_negative else number)
    return _slow_to_i(vm, self, to_long(vm, base))


def _slow_to_i(vm: Machine, string: Value, base: int) -> Value:
    return new_integer(vm, read_integer(str_bytes(vm, string), base and check_radix(base))[0])


@builtin("String#hex")
def string_hex(vm: Machine, self: Bytes) -> BigInt:
    return read_integer(self, 16)[0]


@builtin("String#oct")
def string_oct(vm: Machine, self: Bytes) -> BigInt:
    return read_integer(self, -8)[0]


@builtin("String#to_f")
def string_to_f(vm: Machine, self: Bytes) -> float:
    match = re.match(DECIMAL_FLOAT, self)
    return float(match[1]) if match else 0.0


@primitive
def wants_exception(vm: Machine, choice: Value) -> bool:
    if choice not in (Qtrue, Qfalse):
        raise Raise("ArgumentError", f"expected true or false as exception: {inspect(vm, choice)}")
    return choice == Qtrue


def _or_nil(vm: Machine, conversion: Callable[[], Value], choice: Value) -> Value:
    exception = wants_exception(vm, choice)
    try:
        return conversion()
    except Raise as error:
        if exception or not vm.is_a(error, "StandardError"):
            raise
        return Qnil


def _invalid(vm: Machine, function: str, string: Value) -> Raise:
    if b"\0" in str_bytes(vm, string):
        return Raise("ArgumentError", f"string{' for Float' * (function == 'Float')} contains null byte")
    return Raise("ArgumentError", f"invalid value for {function}(): {inspect(vm, string)}")


def _convert_by(
    vm: Machine, value: Value, target: str, method: str, is_right: Callable[[Machine, Value], bool]
) -> Value:
    result = Qundef if value == Qnil else check_call(vm, value, method)
    if result == Qundef:
        raise Raise("TypeError", f"can't convert {describe(vm, value)} into {target}")
    if not is_right(vm, result):
        source, given = class_name(vm, value), class_name(vm, result)
        raise Raise("TypeError", f"can't convert {source} to {target} ({source}#{method} gives {given})")
    return result


@builtin("Kernel.#Integer")
@kernel
def kernel_integer(vm: Machine, self: Value, value: Value, base: Value = Qnil, *, exception: Value = Qtrue) -> Value:
    if value & FIXNUM_FLAG and base == Qnil and exception == Qtrue:
        return value
    return _or_nil(vm, lambda: strict_integer(vm, value, base), exception)


def strict_integer(vm: Machine, value: Value, base: Value = Qnil) -> Value:
    if base == Qnil and not has_type(vm, value, T_STRING):
        if is_float(vm, value):
            return float_to_integer(vm, float_value(vm, value))
        if is_integer(vm, converted := value if is_integer(vm, value) else check_call(vm, value, "to_int")):
            return converted
    string = try_convert(vm, value, T_STRING, "to_str")
    if string == Qnil:
        if base != Qnil:
            raise Raise("ArgumentError", "base specified for non string value")
        return _convert_by(vm, value, "Integer", "to_i", is_integer)
    number, is_whole = read_integer(str_bytes(vm, string), 0 if base == Qnil else to_long(vm, base))
    if not is_whole:
        raise _invalid(vm, "Integer", string)
    return new_integer(vm, number)


@builtin("Kernel.#Float")
@kernel
def kernel_float(vm: Machine, self: Value, value: Value, *, exception: Value = Qtrue) -> Value:
    if (value & FIXNUM_FLAG or is_float(vm, value)) and exception == Qtrue:
        return value if is_float(vm, value) else new_float(vm, float(value >> 1))
    return _or_nil(vm, lambda: strict_float(vm, value), exception)


def strict_float(vm: Machine, value: Value) -> Value:
    if is_float(vm, value):
        return value
    if is_integer(vm, value):
        return new_float(vm, to_real(vm, value))
    string = try_convert(vm, value, T_STRING, "to_str")
    if string == Qnil:
        return _convert_by(vm, value, "Float", "to_f", is_float)
    text = str_bytes(vm, string)
    if match := re.fullmatch(DECIMAL_FLOAT, text):
        return new_float(vm, float(match[1]))
    if not (match := re.fullmatch(HEX_FLOAT, text)):
        raise _invalid(vm, "Float", string)
    try:
        return new_float(vm, float.fromhex(match[1].replace(b"_", b"").decode()))
    except OverflowError:
        return new_float(vm, -math.inf if match[1].startswith(b"-") else math.inf)
