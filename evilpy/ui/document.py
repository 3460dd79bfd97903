"""What a view looks like, short of any medium: lines, tables, sections and figures, made of spans that have roles.

Each view is composed into these once. terminal.py and html.py draw them, and are the only places that escape text.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from evilpy.inspection.names import printable

# Neighbouring fields, and types of object, are told apart by these.
HUES = ("blue", "green", "magenta", "yellow", "cyan", "red", "grey")
FIELD_HUES = HUES[:5]


class Span(NamedTuple):
    text: str
    role: str = ""  # "strong", "dim", "bad", "good", "changed", or a hue
    boxed: bool = False  # raw bytes, which a medium that can draws as a grid


type Cell = str | Span | Sequence[str | Span]


@dataclass
class Line:
    content: Cell = ""
    verbatim: bool = False  # code or a value, which must survive being copied, so it is never broken into lines


@dataclass
class Table:
    """`shape` has a letter for each column: `<` or `>` aligns it, and `?` lets a narrow terminal leave it out."""

    shape: str
    rows: list[list[Cell]]
    titles: Sequence[str] = ()


@dataclass
class Section:
    title: Cell
    parts: Document
    folded: bool = False  # where the medium can fold


@dataclass
class Figure:
    """A picture, and what a terminal shows in its place."""

    description: str
    svg: Callable[[], str]
    instead: Document = field(default_factory=list)


type Document = list[Line | Table | Section | Figure]


def spans(cell: Cell) -> Iterator[Span]:
    """The pieces of a cell, with nothing left in them that a terminal would obey."""
    for piece in [cell] if isinstance(cell, str | Span) else cell:
        yield Span(printable(piece)) if isinstance(piece, str) else piece._replace(text=printable(piece.text))


def strong(text: str) -> Span:
    return Span(text, "strong")


def dim(text: str) -> Span:
    return Span(text, "dim")


def bad(text: str) -> Span:
    return Span(text, "bad")


def field_hue(index: int) -> str:
    return FIELD_HUES[index % len(FIELD_HUES)]


def lines(text: str, role: str = "") -> Document:
    return [Line(Span(line.expandtabs(), role), verbatim=True) for line in text.split("\n")]


def notes(texts: Sequence[str]) -> Document:
    return [Line([Span("note: ", "yellow"), text]) for text in texts]


def more(count: int, noun: str = "") -> Document:
    return [Line(dim(f"… and {count:,} more {noun}".rstrip()))] if count > 0 else []


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def byte_size(count: int) -> str:
    for unit, size in ("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10):
        if count >= size:
            return f"{count / size:.1f} {unit}"
    return f"{count} B"
