"""How format writes numbers. Each function pads with zeros where the flags ask; the caller pads with spaces."""

from __future__ import annotations

import math

from evilpy.core.numbers.digits import DIGITS, integer_text

BASES = {"x": 16, "o": 8, "b": 2}
PREFIXES = {"x": "0x", "o": "0", "b": "0b"}
DEFAULT_PRECISION = 6
FRACTION_NIBBLES = 13
MOST_QUICK_DIGITS = 14


def _sign(is_negative: bool, flags: str) -> str:
    return "-" if is_negative else "+" if "+" in flags else " " * (" " in flags)


def _joined(head: str, digits: str, flags: str, width: int, filler: str = "0") -> str:
    return head + digits.rjust(width - len(head) if "0" in flags and "-" not in flags else 0, filler)


def format_integer(number: int, letter: str, flags: str, width: int, precision: int | None) -> str:
    base = BASES.get(letter.lower(), 10)
    head, filler = PREFIXES.get(letter.lower(), "") if "#" in flags and number else "", "0"
    if number < 0 and base != 10 and "+" not in flags and " " not in flags:
        # Two's complement: the dots stand for the endless ones.
        filler = DIGITS[base - 1]
        digits = filler + integer_text(number % base ** len(integer_text(number, base)), base).lstrip(filler)
        head, digits = f"{head if base != 8 else ''}..", digits.rjust((precision or 0) - 2, filler)
    else:
        digits = integer_text(abs(number), base) if number or precision != 0 or (base == 8 and "#" in flags) else ""
        digits = digits.zfill(precision or 0)
        head = _sign(number < 0, flags) + ("" if base == 8 and digits.startswith("0") else head)
    text = _joined(head, digits, flags, width if precision is None else 0, filler)
    return text.upper() if letter.isupper() else text


def format_ratio(top: int, bottom: int, flags: str, width: int, precision: int | None) -> str:
    """%f of an Integer or a Rational, which is exact."""
    places = DEFAULT_PRECISION if precision is None else precision
    if bottom == 1:
        digits = integer_text(abs(top)) + "0" * places
    else:
        digits = integer_text((abs(top) * 10**places + bottom // 2) // bottom).zfill(places + 1)
    return _joined(_sign(top < 0, flags), f"{digits[:-places]}.{digits[-places:]}" if places else digits, flags, width)


def format_float(number: float, letter: str, flags: str, width: int, precision: int | None) -> str:
    if not math.isfinite(number):
        return _sign(number < 0, flags) + ("NaN" if math.isnan(number) else "Inf")
    head, alternate = _sign(math.copysign(1, number) < 0, flags), "#" * ("#" in flags)
    if letter in "aA":
        text = _joined(f"{head}0x", _hexadecimal(abs(number), precision, bool(alternate)), flags, width)
        return text.upper() if letter == "A" else text
    places = DEFAULT_PRECISION if precision is None else precision
    rounded = _round_near_tie(abs(number), letter.lower(), places)
    return _joined(head, format(rounded, f"{alternate}.{places}{letter}"), flags, width)


def _round_near_tie(number: float, letter: str, places: int) -> float:
    """CRuby first tries for the digits in floating point, and rounds to even what then looks like a tie.

    So 2.675, which is really a little less, gives 2.68. Any other number comes back as it is.
    """
    exponent = int(f"{number:.17e}".partition("e")[2])
    count = places + exponent + 1 if letter == "f" else places + 1 if letter == "e" else max(places, 1)
    if not 0 < count <= MOST_QUICK_DIGITS or abs(exponent) > 255:
        return number
    factors = [
        float(10 ** (abs(exponent) & bits)) for bits in (15, 16, 32, 64, 128) if bits == 15 or abs(exponent) & bits
    ]
    rest = number / math.prod(factors) if exponent > 0 else math.prod(factors, start=number)
    error = math.ldexp((len(factors) + 1) * rest + 7, -52) * 10 ** (count - 1)
    digits = 0
    for place in range(count):
        digit, rest = divmod(rest * 10 if place else rest, 1)
        digits = digits * 10 + int(digit)
    return float(f"{digits + digits % 2}e{exponent - count + 1}") if 0.5 - error <= rest <= 0.5 + error else number


def _hexadecimal(number: float, precision: int | None, always_point: bool) -> str:
    fraction, exponent = math.frexp(number)
    nibbles = FRACTION_NIBBLES if precision is None else min(precision, FRACTION_NIBBLES)
    mantissa = round(math.ldexp(fraction, 4 * nibbles + 1))
    if mantissa >> 4 * nibbles > 1:
        mantissa, exponent = mantissa >> 1, exponent + 1
    digits = f"{mantissa:0{nibbles + 1}x}"
    tail = digits[1:].rstrip("0").ljust(precision or 0, "0")
    return f"{digits[0]}{'.' if tail or always_point else ''}{tail}p{exponent - 1 if number else 0:+}"
