"""Float's own methods, and rounding for both Float and Integer."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable

from evilpy.core.numbers.arithmetic import FIXNUM_BOUND, check_finite, float_to_integer, nearest_integer
from evilpy.core.numbers.digits import float_text
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import hash_lookup
from evilpy.heap.hashing import mix
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import float_value, integer_value, is_float, new_float, new_integer
from evilpy.heap.values import fixnum, type_of
from evilpy.model.constants import const_store
from evilpy.vm.builtins import Ascii, BigInt, Name, builtin, primitive
from evilpy.vm.conversions import check_c_int, inspect, to_hash, to_long, to_name
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG, FLONUM_FLAG, FLONUM_MASK, T_HASH, T_STRING, T_SYMBOL, Qnil, Qundef

SAFE_DIGITS, SAFE_SCALED = 14, 1e14  # within these, a double is precise enough to round by scaling
CONSTANTS = {
    "INFINITY": math.inf,
    "NAN": math.nan,
    "EPSILON": sys.float_info.epsilon,
    "MAX": sys.float_info.max,
    "MIN": sys.float_info.min,
    **{name.upper(): getattr(sys.float_info, name) for name in ("dig", "mant_dig", "radix", "max_exp", "min_exp")},
    **{name.upper(): getattr(sys.float_info, name) for name in ("max_10_exp", "min_10_exp")},
}

# Each mode divides by a positive divisor, and rounds the quotient.
DIVISIONS: dict[str, Callable[[int, int], int]] = {
    "floor": lambda number, divisor: number // divisor,
    "ceil": lambda number, divisor: -(-number // divisor),
    "truncate": lambda number, divisor: _signed(abs(number) // divisor, number),
    "up": lambda number, divisor: _signed((2 * abs(number) + divisor) // (2 * divisor), number),
    "down": lambda number, divisor: _signed((2 * abs(number) + divisor - 1) // (2 * divisor), number),
    "even": lambda number, divisor: (2 * number + divisor - (number // divisor + 1) % 2) // (2 * divisor),
}


def _signed(magnitude: int, like: int) -> int:
    return magnitude if like >= 0 else -magnitude


def install(vm: Machine) -> None:
    for name, number in CONSTANTS.items():
        value = fixnum(number) if isinstance(number, int) else new_float(vm, number)
        const_store(vm, vm.cFloat, vm.intern(name), value)


@builtin("Float#to_s", "Float#inspect")
def float_to_s(vm: Machine, self: float) -> Ascii:
    return float_text(self)


@builtin("Float#to_i", "Float#to_int")
@kernel
def float_to_i(vm: Machine, self: Value) -> Value:
    return float_to_integer(vm, float_value(vm, self))


@builtin("Float#nan?")
@kernel
def is_nan(vm: Machine, self: Value) -> bool:
    return math.isnan(float_value(vm, self))


@builtin("Float#infinite?")
@kernel
def infinite_sign(vm: Machine, self: Value) -> Value:
    number = float_value(vm, self)
    return fixnum(1 if number > 0.0 else -1) if math.isinf(number) else Qnil


@builtin("Float#finite?")
@kernel
def is_finite(vm: Machine, self: Value) -> bool:
    number = float_value(vm, self)
    return not math.isinf(number) and not math.isnan(number)


@builtin("Float#hash")
@kernel
def float_hash(vm: Machine, self: Value) -> BigInt:
    if self & FLONUM_MASK == FLONUM_FLAG:
        return mix(self)
    number = float_value(vm, self)
    return mix(new_float(vm, 0.0)) if number == 0.0 else mix(hash(float_text(number)))


@builtin("Float#eql?")
@kernel
def float_eql(vm: Machine, self: Value, other: Value) -> bool:
    return is_float(vm, other) and float_value(vm, self) == float_value(vm, other)


@builtin("Float#next_float")
def next_float(vm: Machine, self: float) -> float:
    return math.nextafter(self, math.inf)


@builtin("Float#prev_float")
def prev_float(vm: Machine, self: float) -> float:
    return math.nextafter(self, -math.inf)


@primitive
def float_ratio(vm: Machine, number: float) -> list[Value]:
    return [new_integer(vm, part) for part in check_finite(number).as_integer_ratio()]


# Rounding


@builtin("Integer#floor", "Float#floor")
@kernel
def floor(vm: Machine, self: Value, digits: Value = Qundef) -> Value:
    if digits == Qundef and not is_float(vm, self):
        return self
    if digits == Qundef and abs(float_value(vm, self)) < FIXNUM_BOUND:
        return fixnum(int(math.floor(float_value(vm, self))))  # noqa: RUF046 (machine code's floor gives a float)
    return _round_to(vm, self, digits, "floor")


@builtin("Integer#ceil", "Float#ceil")
@kernel
def ceil(vm: Machine, self: Value, digits: Value = Qundef) -> Value:
    if digits == Qundef and not is_float(vm, self):
        return self
    if digits == Qundef and abs(float_value(vm, self)) < FIXNUM_BOUND:
        return fixnum(int(math.ceil(float_value(vm, self))))  # noqa: RUF046
    return _round_to(vm, self, digits, "ceil")


@builtin("Integer#truncate", "Float#truncate")
@kernel
def truncate(vm: Machine, self: Value, digits: Value = Qundef) -> Value:
    if digits == Qundef:
        return float_to_integer(vm, float_value(vm, self)) if is_float(vm, self) else self
    return _round_to(vm, self, digits, "truncate")


@builtin("Integer#round", "Float#round")
@kernel
def round_(vm: Machine, self: Value, digits: Value = Qundef, options: Value = Qundef) -> Value:
    """A kernel takes no keywords, so `half:` arrives as a Hash."""
    if digits == Qundef:
        return nearest_integer(vm, float_value(vm, self)) if is_float(vm, self) else self
    scale = _scale(vm, self, digits)
    if options == Qundef and scale != 0.0:
        number = float_value(vm, self)
        return new_float(vm, math.copysign(_scaled_half_up(abs(number), scale) / scale, number))
    return _round_with_options(vm, self, digits, options)


@kernel
def _scale(vm: Machine, number: Value, digits: Value) -> float:
    """The power of ten by which CRuby rounds a Float to these digits, or 0.0 if a double is too coarse for that."""
    if not (digits & FIXNUM_FLAG and 0 < digits >> 1 <= SAFE_DIGITS and is_float(vm, number)):
        return 0.0
    scale = math.pow(10.0, float(digits >> 1))
    return scale if abs(float_value(vm, number)) * scale < SAFE_SCALED else 0.0


# Scaling can lose or invent the half that a number prints as having, as in 2.675 * 100, so each checks by dividing.


@kernel
def _scaled_half_up(number: float, scale: float) -> float:
    rounded = float(math.floor(number * scale + 0.5))
    return rounded + 1.0 if (rounded + 0.5) / scale <= number else rounded


def _scaled_half_down(number: float, scale: float) -> float:
    rounded = math.floor(number * scale + 0.5)
    return rounded - 1 if (rounded - 0.5) / scale >= number else rounded


def _scaled_half_even(number: float, scale: float) -> float:
    fraction, whole = math.modf(number)
    rest, digits = math.modf(fraction * scale)
    below = whole * scale + digits
    return below + 1 if rest > 0.5 else below + below % 2 if rest == 0.5 or (below + 0.5) / scale <= number else below


def _scaled_floor(number: float, scale: float) -> float:
    above = math.floor(number * scale) + 1
    return above - 1 if above / scale > number else above


def _round_by_scaling(number: float, scale: float, mode: str) -> float:
    if mode == "floor" or (mode == "truncate" and number > 0):
        scaled = _scaled_floor(number, scale)
    elif mode in ("ceil", "truncate"):
        scaled = math.ceil(number * scale)
    else:
        scaled = {"up": _scaled_half_up, "down": _scaled_half_down, "even": _scaled_half_even}[mode](abs(number), scale)
    return math.copysign(scaled / scale, number)


def _round_with_options(vm: Machine, number: Value, digits: Value, options: Value) -> Value:
    if options == Qundef and type_of(vm, digits) == T_HASH:
        digits, options = Qundef, digits
    half = Qnil if options == Qundef else hash_lookup(vm, to_hash(vm, options), vm.symbol("half"))
    return _round_to(vm, number, digits, rounding_mode(vm, half))


@primitive
def rounding_mode(vm: Machine, half: Value) -> Name:
    if half in (Qnil, Qundef):
        return "up"
    mode = to_name(vm, half) if type_of(vm, half) in (T_SYMBOL, T_STRING) else inspect(vm, half)
    if mode not in ("up", "even", "down"):
        raise Raise("ArgumentError", f"invalid rounding mode: {mode}")
    return mode


@primitive
def rounded_quotient(vm: Machine, number: BigInt, divisor: BigInt, mode: Name) -> BigInt:
    return DIVISIONS[mode](number, divisor)


def _round_to(vm: Machine, number: Value, digits: Value, mode: str) -> Value:
    places = 0 if digits == Qundef else check_c_int(to_long(vm, digits))
    if not is_float(vm, number):
        return number if places >= 0 else _round_ratio(vm, integer_value(vm, number), 1, -places, mode)
    real = float_value(vm, number)
    if scale := _scale(vm, number, fixnum(places)):
        return new_float(vm, _round_by_scaling(real, scale, mode))
    if places > 0:
        return new_float(vm, _round_fraction(real, places, mode))
    return _round_ratio(vm, *check_finite(real).as_integer_ratio(), -places, mode)


def _round_ratio(vm: Machine, number: int, divisor: int, zeros: int, mode: str) -> Value:
    if zeros > max(number.bit_length(), 1000):
        return fixnum(0)
    unit = 10**zeros
    return new_integer(vm, DIVISIONS[mode](number, divisor * unit) * unit)


def _round_fraction(number: float, places: int, mode: str) -> float:
    """Rounds the digits that the number prints as, so that 0.1 + 0.2 is not pushed up by its binary tail."""
    if not math.isfinite(number):
        return number
    mantissa, _, exponent = repr(number).partition("e")
    whole, _, fraction = mantissa.partition(".")
    surplus = len(fraction) - int(exponent or 0) - places
    if surplus <= 0:
        return number
    rounded: float = DIVISIONS[mode](int(whole + fraction), 10**surplus) / 10**places
    return math.copysign(rounded, number)
