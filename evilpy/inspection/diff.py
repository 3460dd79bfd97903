"""What was born, died and changed between two heaps, and which of the newborn a third still has."""

from __future__ import annotations

import numpy as np

from evilpy.inspection.cursor import Column
from evilpy.inspection.heap import minor_version
from evilpy.inspection.results import Diff, InspectionError, Summary
from evilpy.inspection.retention import Paths
from evilpy.inspection.table import ObjectTable

REUSE = (
    "An object is known by its address and type: a slot that was reused counts as changed, a move as death and birth."
)


def _matches(table: ObjectTable, other: ObjectTable) -> Column:
    """For each row, the row of the same object in another table, or -1."""
    rows = other.rows_of(table.address)
    return np.where((rows >= 0) & (np.append(other.type, 0)[rows] == table.type), rows, -1)


def _visible_first(table: ObjectTable, rows: Column, limit: int) -> list[int]:
    visible = table.klass_of(rows) != 0
    return [*rows[visible][:limit].tolist(), *rows[~visible][:limit].tolist()][:limit]


def _examples(table: ObjectTable, rows: Column, limit: int) -> list[Summary]:
    return [table.summary_of(row) for row in _visible_first(table, rows, limit)]


def diff(before: ObjectTable, after: ObjectTable, last: ObjectTable | None, limit: int) -> Diff:
    for other in (after, after if last is None else last):
        if type(other) is not type(before) or minor_version(other.ruby) != minor_version(before.ruby):
            raise InspectionError(
                f"{before.source} and {other.source} cannot be compared: they differ in Ruby version or kind of source"
            )
    strings = before.has_strings and after.has_strings
    earlier = _matches(after, before)
    kept, born = np.flatnonzero(earlier >= 0), np.flatnonzero(earlier < 0)
    gone = np.ones(len(before), bool)
    gone[earlier[kept]] = False
    died = np.flatnonzero(gone)
    changed = kept[after.fingerprints(strings)[kept] != before.fingerprints(strings)[earlier[kept]]]
    result = Diff(
        before.source,
        after.source,
        after.tally(after.kinds, born),
        before.tally(before.kinds, died),
        after.tally(after.kinds, changed),
        _examples(after, born, limit),
        _examples(before, died, limit),
        [after.change_since(before, int(after.address[row])) for row in _visible_first(after, changed, limit)],
        notes=[REUSE],
    )
    if last is not None:
        # What was garbage in the first heap cannot have changed since: another object has taken its slot.
        reborn = changed[~Paths(before).search.reached[earlier[changed]]]
        newborn = np.sort(np.append(born, reborn))
        rows = _matches(after, last)[newborn]
        survivors = rows[(rows >= 0) & (last.klass_of(rows) == after.klass_of(newborn))]
        result.survivors = last.tally(last.kinds, survivors)
        result.holders = Paths(last, survivors).holders(survivors, limit)[0]
    return result
