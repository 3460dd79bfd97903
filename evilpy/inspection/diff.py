"""What was born, died and changed between two heaps, and which of the newborn a third still has."""

from __future__ import annotations

import numpy as np

from evilpy.inspection.cursor import Column
from evilpy.inspection.heap import minor_version
from evilpy.inspection.results import Diff, InspectionError, Summary
from evilpy.inspection.retention import Paths
from evilpy.inspection.table import ALL, ObjectTable

REUSE = (
    "An object is known by its address and type: a slot that was reused counts as changed, a move as death and birth."
)
STRANGERS = "These heaps are of different processes, which share no objects: only born less died means anything."


def _matches(table: ObjectTable, other: ObjectTable) -> Column:
    """For each row, the row of the same object in another table, or -1."""
    rows = other.rows_of(table.address)
    return np.where((rows >= 0) & (np.pad(other.type, (0, 1))[rows] == table.type), rows, -1)


def _visible_first(table: ObjectTable, rows: Column, limit: int) -> list[int]:
    visible = table.klass_of(rows) != 0
    return [*rows[visible][:limit].tolist(), *rows[~visible][:limit].tolist()][:limit]


def _examples(table: ObjectTable, rows: Column, limit: int) -> list[Summary]:
    return [table.summary_of(row) for row in _visible_first(table, rows, limit)]


def _by_kind(table: ObjectTable, rows: Column, amounts: Column) -> dict[str, int]:
    totals = np.bincount(table.kinds.codes[rows], amounts)
    return {table.kinds.names[code]: int(totals[code]) for code in np.argsort(-totals, kind="stable") if totals[code]}


def diff(before: ObjectTable, after: ObjectTable, last: ObjectTable | None, limit: int) -> Diff:
    for other in (after, after if last is None else last):
        if type(other) is not type(before) or minor_version(other.ruby) != minor_version(before.ruby):
            raise InspectionError(
                f"{before.source} and {other.source} cannot be compared: they differ in Ruby version or kind of source"
            )
    if not all(len(table) for table in (before, after, last) if table is not None):
        raise InspectionError("a heap that has no objects at all cannot be compared")
    strings = before.has_strings and after.has_strings
    earlier = _matches(after, before)
    kept, born = np.flatnonzero(earlier >= 0), np.flatnonzero(earlier < 0)
    gone = np.ones(len(before), bool)
    gone[earlier[kept]] = False
    died = np.flatnonzero(gone)
    changed = kept[after.fingerprints(strings)[kept] != before.fingerprints(strings)[earlier[kept]]]
    gains = after.bytes[changed] - before.bytes[earlier[changed]]
    grown_first = changed[np.argsort(-gains, kind="stable")]
    result = Diff(
        before.source,
        after.source,
        after.tally(after.kinds, born),
        before.tally(before.kinds, died),
        after.tally(after.kinds, changed),
        _examples(after, born, limit),
        _examples(before, died, limit),
        [after.change_since(before, int(after.address[row])) for row in _visible_first(after, grown_first, limit)],
        notes=[REUSE],
        resized=_by_kind(after, changed, gains),
    )
    if len({table.process for table in (before, after, last) if table is not None}) > 1:
        result.notes.insert(0, STRANGERS)
    if last is not None:
        # What was garbage in the first heap cannot have changed since: another object has taken its slot.
        reborn = changed[~Paths(before).search.reached[earlier[changed]]]
        newborn, old = np.sort(np.append(born, reborn)), np.setdiff1d(kept, reborn, assume_unique=True)
        later = _matches(after, last)
        later[last.klass_of(later) != after.klass_of(ALL)] = -1
        newborn, old = newborn[later[newborn] >= 0], old[later[old] >= 0]
        growth = last.bytes[later[old]] - before.bytes[earlier[old]]
        grown = later[old[growth > 0]]
        paths = Paths(last, np.append(later[newborn], grown))
        # Nor can garbage of the second heap be held in the third.
        survivors = later[
            newborn[Paths(after, newborn).search.reached[newborn] | ~paths.search.reached[later[newborn]]]
        ]
        is_held = paths.search.reached[survivors]
        result.survivors, result.unheld = (last.tally(last.kinds, survivors[some]) for some in (is_held, ~is_held))
        result.holders = paths.holders(survivors, last.bytes[survivors], limit)
        result.growing = paths.holders(grown, growth[growth > 0], limit)
    return result
