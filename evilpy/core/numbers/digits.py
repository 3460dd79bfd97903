"""Numbers to text and back, without Python's limit of 4,300 digits."""

from __future__ import annotations

import math
lazy from decimal import MAX_EMAX, MAX_PREC, Decimal, localcontext

from evilpy.heap.errors import Raise

DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
FORMATS = {2: "b", 8: "o", 16: "x"}
SHORT = 600  # digits; Python's limit can be set no lower than 640


def check_radix(base: int) -> int:
    if not 2 <= base <= len(DIGITS):
        raise Raise("ArgumentError", f"invalid radix {base}")
    return base


def integer_digits(number: int, base: int, width: int = 1) -> list[int]:
    """At least `width` digits, least significant first."""
    half = number.bit_length() // base.bit_length() // 2
    if half > 32:
        high, low = divmod(number, base**half)
        return integer_digits(low, base, half) + integer_digits(high, base, width - half)
    digits: list[int] = []
    while number or len(digits) < width:
        number, digit = divmod(number, base)
        digits.append(digit)
    return digits


def integer_text(number: int, base: int = 10) -> str:
    if base in FORMATS:
        return format(number, FORMATS[base])
    if number < 0:
        return "-" + integer_text(-number, base)
    if base != 10:
        return "".join(DIGITS[digit] for digit in reversed(integer_digits(number, base)))
    return str(number) if number.bit_length() < 3 * SHORT else _long_decimal_text(number)


def _long_decimal_text(number: int) -> str:
    """Python divides large ints in quadratic time, but multiplies large Decimals in little over linear."""

    def convert(part: int, bits: int) -> Decimal:
        if bits < 3 * SHORT:
            return Decimal(part)
        half = bits // 2
        return convert(part >> half, bits - half) * Decimal(2) ** half + convert(part & (1 << half) - 1, half)

    with localcontext(prec=MAX_PREC, Emax=MAX_EMAX):
        return str(convert(number, number.bit_length()))


def parse_digits(digits: bytes, base: int) -> int:
    if len(digits) <= SHORT:
        return int(digits, base)
    half = len(digits) // 2
    scale: int = base**half
    return parse_digits(digits[:-half], base) * scale + parse_digits(digits[-half:], base)


def float_text(number: float) -> str:
    """Float#to_s. Python's repr picks the same digits, but turns to an exponent one digit later."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    mantissa, marker, exponent = repr(number).partition("e")
    if 1e15 <= abs(number) < 1e16 and number.is_integer():
        mantissa, marker, exponent = f"{number:.15e}".partition("e")
        mantissa = mantissa.rstrip("0").rstrip(".")
    return f"{mantissa}{'' if '.' in mantissa else '.0'}{marker}{exponent}"
