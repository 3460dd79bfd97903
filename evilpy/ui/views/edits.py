"""Edits, word by word: after an entry, in the journal, in a dry run and at a watchpoint. Also stale caches."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from evilpy.ui.document import Cell, Document, Line, Section, Span, Table, bad, dim, strong
from evilpy.ui.results import Changes, Staleness
from evilpy.ui.views.common import compose, heading
from evilpy.ui.views.objects import marked_bytes
lazy from evilpy.evil.reports import WordChange


def _rows(word: WordChange) -> Iterator[list[Cell]]:
    field = Span(word.field or f"{word.address:#x}", "blue")
    yield [field, Span("-", "red"), marked_bytes(word.before, word.after), word.before_text]
    yield ["", Span("+", "green"), marked_bytes(word.after, word.before), word.after_text]
    for bits in word.bits:
        yield ["", "", "", strong(bits.replace(" -> ", " → "))]


@compose.register
def _changes(changes: Changes) -> Document:
    document: Document = [Line(strong(line)) for line in changes.title.splitlines()]
    for (holder, action, location), words in groupby(changes.words, lambda w: (w.holder_label, w.action, w.location)):
        title = heading(holder or "No object", f"{action} at {location}").content
        document += [Line(title), Table("<<<<<", [[" ", *row] for word in words for row in _rows(word)])]
    return document + ([Line(dim(f"{changes.omitted:,} other changes are not shown"))] if changes.omitted else [])


@compose.register
def _staleness(result: Staleness) -> Document:
    if not result.is_on:
        return [Line("Stale mode is off: the very next call sees any edit.")]
    rows: list[list[Cell]] = [
        [f"{each.class_name}#{each.name}", bad(each.cached), Span(each.actual, "green"), dim(", ".join(each.sites))]
        for each in result.methods
    ]
    table = Table("<<<<", rows, ("call", "cached", "true", "call sites"))
    state = Line("Stale mode is on: raw edits leave caches as they are, as in CRuby.")
    return [state, Section(strong("Stale"), [table]) if rows else Line(dim("No cache is stale."))]
