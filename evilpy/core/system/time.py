"""The calendar, the local time zone and strftime. Time itself is Ruby, in time.rb."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.numbers import new_integer
from evilpy.heap.strings import US_ASCII, new_text, str_encoding, str_text
from evilpy.heap.values import boolean, fixnum
from evilpy.vm.builtins import BigInt, Int, StringValue, primitive
from evilpy.vm.machine import Machine

EPOCH = datetime(1970, 1, 1)
# The calendar repeats after 400 years, which lets Python's years 1 to 9999 stand for any year.
CYCLE_YEARS, CYCLE_SECONDS = 400, 146_097 * 86_400
MONTHS = "January February March April May June July August September October November December".split()
DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
WIDEST = 1 << 13


def _civil(seconds: int) -> tuple[datetime, int]:
    """A date like the one that a clock shows after so many seconds, and the years to add to it."""
    cycles, rest = divmod(seconds, CYCLE_SECONDS)
    return EPOCH + timedelta(seconds=rest), cycles * CYCLE_YEARS


@primitive
def time_now(vm: Machine) -> BigInt:
    return time.time_ns()


@primitive
def civil_fields(vm: Machine, seconds: BigInt) -> list[Value]:
    """In the order of Time#to_a."""
    date, years = _civil(seconds)
    fields = date.second, date.minute, date.hour, date.day, date.month, date.year + years
    return [new_integer(vm, field) for field in (*fields, date.isoweekday() % 7, date.timetuple().tm_yday)]


@primitive
def seconds_to_month(vm: Machine, year: BigInt, month: Int) -> BigInt:
    cycles, rest = divmod(year - EPOCH.year, CYCLE_YEARS)
    return cycles * CYCLE_SECONDS + int((datetime(EPOCH.year + rest, month, 1) - EPOCH).total_seconds())


@primitive
def local_zone(vm: Machine, seconds: BigInt) -> list[Value]:
    """The offset from UTC at that time, whether it is summer time, and the zone's name."""
    try:
        local = time.localtime(seconds)
    except OverflowError, OSError:
        local = time.localtime(seconds % CYCLE_SECONDS)
    return [fixnum(local.tm_gmtoff), boolean(local.tm_isdst > 0), new_text(vm, local.tm_zone, US_ASCII)]


class Moment(NamedTuple):
    date: datetime
    years: int  # to add to the date's
    seconds: int  # since the epoch
    fraction: tuple[int, int]
    offset: int
    zone: str


def _week(date: datetime, first_day: int) -> int:
    return (date.timetuple().tm_yday + 6 - (date.weekday() - first_day) % 7) // 7


# By directive: the width, the padding, and the number.
NUMBERS: dict[str, tuple[int, str, Callable[[Moment], int]]] = {
    "Y": (4, "0", lambda at: at.date.year + at.years),
    "G": (4, "0", lambda at: at.date.isocalendar().year + at.years),
    "C": (2, "0", lambda at: (at.date.year + at.years) // 100),
    "y": (2, "0", lambda at: at.date.year % 100),
    "g": (2, "0", lambda at: at.date.isocalendar().year % 100),
    "m": (2, "0", lambda at: at.date.month),
    "d": (2, "0", lambda at: at.date.day),
    "e": (2, " ", lambda at: at.date.day),
    "j": (3, "0", lambda at: at.date.timetuple().tm_yday),
    "H": (2, "0", lambda at: at.date.hour),
    "k": (2, " ", lambda at: at.date.hour),
    "I": (2, "0", lambda at: at.date.hour % 12 or 12),
    "l": (2, " ", lambda at: at.date.hour % 12 or 12),
    "M": (2, "0", lambda at: at.date.minute),
    "S": (2, "0", lambda at: at.date.second),
    "s": (1, "0", lambda at: at.seconds),
    "u": (1, "0", lambda at: at.date.isoweekday()),
    "w": (1, "0", lambda at: at.date.isoweekday() % 7),
    "V": (2, "0", lambda at: at.date.isocalendar().week),
    "U": (2, "0", lambda at: _week(at.date, first_day=6)),
    "W": (2, "0", lambda at: _week(at.date, first_day=0)),
}
WORDS: dict[str, Callable[[Moment], str]] = {
    "A": lambda at: DAYS[at.date.weekday()],
    "a": lambda at: DAYS[at.date.weekday()][:3],
    "B": lambda at: MONTHS[at.date.month - 1],
    **dict.fromkeys("bh", lambda at: MONTHS[at.date.month - 1][:3]),
    "p": lambda at: "AM" if at.date.hour < 12 else "PM",
    "P": lambda at: "am" if at.date.hour < 12 else "pm",
    "Z": lambda at: at.zone,
    "%": lambda at: "%",
}
PATTERNS = {"c": "%a %b %e %H:%M:%S %Y", "F": "%Y-%m-%d", "R": "%H:%M", "r": "%I:%M:%S %p", "v": "%e-%^b-%Y"}
PATTERNS |= {"D": "%m/%d/%y", "x": "%m/%d/%y", "T": "%H:%M:%S", "X": "%H:%M:%S", "n": "\n", "t": "\t"}
DIRECTIVE = re.compile(r"%([-0^#_]*)(\d*)(:{1,3}z|[EO]?[a-zA-Z%]|\Z)")


def _padded(sign: str, digits: str, width: int, padding: str) -> str:
    return sign + digits.zfill(width - len(sign)) if padding == "0" else (sign + digits).rjust(width * len(padding))


def _offset(offset: int, colons: int, width: int, padding: str) -> str:
    hours, rest = divmod(abs(offset), 3600)
    parts = [f"{part:02}" for part in divmod(rest, 60)]
    shown = 2 if colons == 2 or (colons == 3 and rest % 60) else 0 if colons == 3 and not rest else 1
    tail = "".join(":" * bool(colons) + part for part in parts[:shown])
    return _padded("-" if offset < 0 else "+", str(hours), max(width - len(tail), 3), padding) + tail


def _directive(at: Moment, match: re.Match[str]) -> str:
    flags, width, letter = match[1], int(match[2][:6] or 0), match[3][-1:]
    if width > WIDEST or not letter:
        raise Raise("ArgumentError", f"invalid format: {match.string}")
    paddings = [{"0": "0", "_": " "}[flag] for flag in flags if flag in "0_"]
    if letter in NUMBERS:
        natural, padding, field = NUMBERS[letter]
        number = field(at)
        width = width or natural + (number < 0 and letter in "YG")
        return _padded("-" * (number < 0), str(abs(number)), width, "" if "-" in flags else [padding, *paddings][-1])
    if letter in "LN":
        width = width or (3 if letter == "L" else 9)
        return f"{at.fraction[0] * 10**width // at.fraction[1]:0{width}}"
    if letter == "z":
        return _offset(at.offset, match[3].count(":"), width, ["0", *paddings][-1])
    if letter not in WORDS and letter not in PATTERNS:
        return match[0]
    text = WORDS[letter](at) if letter in WORDS else _format(at, PATTERNS[letter])
    flags = flags if letter in WORDS else flags.replace("#", "")
    text = text.lower() if "#" in flags and letter in "pZ" else text.upper() if {"^", "#"} & set(flags) else text
    return text if "-" in flags else text.rjust(width, [" ", *paddings][-1])


def _format(at: Moment, pattern: str) -> str:
    return DIRECTIVE.sub(lambda match: _directive(at, match), pattern)


@primitive
def format_time(
    vm: Machine, pattern: StringValue, seconds: BigInt, top: BigInt, bottom: BigInt, offset: Int, zone: str | None
) -> Value:
    """`top` over `bottom` is the fraction of a second."""
    at = Moment(*_civil(seconds + offset), seconds, (top, bottom), offset, zone or "")
    return new_text(vm, _format(at, str_text(vm, pattern)), str_encoding(vm, pattern))
