"""The dispatcher of views, and the pieces that several of them share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import singledispatch

from evilpy.inspection.labels import counted
from evilpy.inspection.results import Problem, Summary, Tally
from evilpy.ui.document import Cell, Document, Line, Section, Span, Table, bad, byte_size, dim, lines, more, strong
from evilpy.ui.figures.hues import TYPE_MARKS, type_hue

MOST_TALLIES = 20
BAR_LENGTH = 20


@singledispatch
def compose(result: object) -> Document:
    return lines(str(result))


def label(summary: Summary) -> Span:
    """The rarer types are red on a map, which in text would look like a fault."""
    return Span(summary.label, type_hue(summary.type) if summary.type in TYPE_MARKS else "")


def heading(title: str, *details: str) -> Line:
    return Line([strong(title), dim("  " + " · ".join(filter(None, details)))])


def whereabouts(summary: Summary) -> str:
    is_immediate = summary.type in ("T_NIL", "T_FALSE") or (summary.address % 8 and summary.type.startswith("T_"))
    return f"{summary.type} immediate" if is_immediate else f"{summary.type} at {summary.address:#x}"


def amount(tally: Tally) -> str:
    return f"{counted(tally.count, 'object')}, {byte_size(tally.bytes)}"


def tallies(title: str, entries: Mapping[str, Tally], key: str = "class", folded: bool = False) -> Document:
    """The largest entries, with a bar for their bytes."""
    shown = list(entries.items())[:MOST_TALLIES]
    largest = max((tally.bytes for _, tally in shown), default=0) or 1
    rows: list[list[Cell]] = []
    for name, tally in shown:
        bar = "█" * round(BAR_LENGTH * tally.bytes / largest) or "▏"
        hue = type_hue(name) if name.startswith("T_") else "blue"
        rows.append([name, f"{tally.count:,}", f"{tally.bytes:,}", Span(bar, hue)])
    table = Table("<>>?", rows, (key, "count", "bytes", ""))
    return (
        [Section(strong(title), [table, *more(len(entries) - len(shown), "(--json has all)")], folded)] if rows else []
    )


@compose.register
def problem(found: Problem) -> Document:
    return [Line([bad("✗ "), strong(found.holder), f": {found.field} ", dim(f"({found.value:#x}) "), found.message])]


def problems(found: Sequence[Problem]) -> Document:
    listed = [line for each in found for line in problem(each)]
    return [Section(bad(counted(len(found), "problem")), listed)] if found else []


@compose.register
def _summary(summary: Summary) -> Document:
    return [heading(summary.label, whereabouts(summary))]
