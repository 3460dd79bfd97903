"""The C vocabulary that the declarations are written in: structs, unions, pointers and flag words."""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import construct


class Scalar(construct.FormatField):  # type: ignore[misc]
    """A little-endian number that remembers its C type. `code` is a format letter of Python's struct module."""

    def __init__(self, c_type: str, code: str) -> None:
        super().__init__("<", code.translate(str.maketrans("iI", "lL")))  # Construct calls 32 bits "l"
        self.c_type = c_type
        self.code = code


class Reference(Scalar):
    """A word that holds a Ruby object. These are the words that a collector follows."""


class Pointer(Scalar):
    """The address of memory outside the slots. `to` is a function, so that a struct can point to its own kind."""

    def __init__(self, c_type: str, to: Callable[[], construct.Construct] | None = None, code: str = "Q") -> None:
        super().__init__(c_type, code)
        self.to = to


class Bits(NamedTuple):
    """A named flag, or a small number, inside a word."""

    name: str
    mask: int
    values: Mapping[int, str] | None = None
    # Some bits change meaning with another flag: they count only while word & when[0] == when[1].
    when: tuple[int, int] = (0, 0)

    @property
    def shift(self) -> int:
        return (self.mask & -self.mask).bit_length() - 1

    def applies(self, word: int) -> bool:
        return word & self.when[0] == self.when[1]

    def extract(self, word: int) -> int:
        return (word & self.mask) >> self.shift


class Flags(Scalar):
    """A word with named bits. It parses as a plain integer, so that `flags &= ~FL_FREEZE` reads as in C."""

    def __init__(self, c_type: str, code: str, *bits: Bits) -> None:
        super().__init__(c_type, code)
        self.bits = bits

    def decode(self, word: int) -> dict[str, int]:
        return {bits.name: bits.extract(word) for bits in self.bits if bits.applies(word)}


class Struct(construct.Struct):  # type: ignore[misc]
    """A struct with its C name. Padding is declared, never inferred."""

    def __init__(self, c_type: str, *members: construct.Construct) -> None:
        super().__init__(*members)
        self.c_type = c_type


class ByFlags(NamedTuple):
    """Picks a union's live arm from the first member of the outermost struct, which for an object is its flags."""

    mask: int
    arms: Mapping[int, str]
    otherwise: str

    def arm(self, flags: int) -> str:
        return self.arms.get(flags & self.mask, self.otherwise)


def if_flag(mask: int, then: str, otherwise: str) -> ByFlags:
    return ByFlags(mask, {0: otherwise}, then)


class Union(construct.Construct):  # type: ignore[misc]
    """A C union. Construct's own has no size, and cannot say which arm is in use.

    Parsing reads every arm. Building writes the arms that are given, the live one last.
    """

    def __init__(self, live: ByFlags, *arms: construct.Construct, c_type: str = "union") -> None:
        super().__init__()
        self.live = live
        self.subcons = arms
        self.c_type = c_type

    def _sizeof(self, context: Any, path: str) -> int:
        return int(max(arm.sizeof() for arm in self.subcons))

    def _parse(self, stream: io.BytesIO, context: Any, path: str) -> construct.Container:
        data = construct.stream_read(stream, self.sizeof(), path)
        return construct.Container(
            {arm.name: arm._parsereport(io.BytesIO(data), context, path) for arm in self.subcons}
        )

    def _build(self, given: Mapping[str, Any], stream: io.BytesIO, context: Any, path: str) -> Mapping[str, Any]:
        live = self.live.arm(_first_number(context.get("_root", given)))
        overlay = io.BytesIO(bytes(self.sizeof()))
        for arm in sorted(self.subcons, key=lambda arm: arm.name == live):
            if arm.name in given:
                overlay.seek(0)
                arm._build(given[arm.name], overlay, context, path)
        construct.stream_write(stream, overlay.getvalue(), self.sizeof(), path)
        return given


def _first_number(built: Any) -> int:
    while isinstance(built, Mapping):
        built = next(value for name, value in built.items() if not name.startswith("_"))
    return built if isinstance(built, int) else 0


# The scalars of x86-64 Linux.
char = Scalar("char", "B")
unsigned_char = Scalar("unsigned char", "B")
short = Scalar("short", "h")
int_ = Scalar("int", "i")
uint32_t = Scalar("uint32_t", "I")
long = Scalar("long", "q")
unsigned_long = Scalar("unsigned long", "Q")
double = Scalar("double", "d")
VALUE = Reference("VALUE", "Q")
ID = Scalar("ID", "Q")
