"""What differs between two dumps of one object, down to the bits."""

from __future__ import annotations

from collections import Counter

from evilpy.inspection.results import BitChange, Change, Dump, FieldChange, Row


def _rows(dump: Dump) -> dict[tuple[str, str, int], tuple[str, Row]]:
    """An element keeps its identity when it moves between the slot and a buffer, so its key has no block."""
    rows, seen = {}, Counter[tuple[str, str]]()
    for block in dump.blocks:
        for row in block.rows:
            key = ("" if row.name.startswith(("[", "@")) else block.name, row.name)
            seen[key] += 1
            rows[*key, seen[key]] = block.name, row
    return rows


def _bit_changes(before: Row, after: Row) -> list[BitChange]:
    old, new = ({bit.name: bit.meaning or str(bit.value) for bit in row.bits} for row in (before, after))
    pairs = ((name, old.get(name, "0"), new.get(name, "0")) for name in old | new)
    return [BitChange(name, was, now) for name, was, now in pairs if was != now]


def _same(before: Row, after: Row) -> bool:
    return before.raw == after.raw if before.value is None else before.value == after.value


def compare(before: Dump, after: Dump, limit: int = 64) -> Change:
    old, new = _rows(before), _rows(after)
    changes = []
    for key, (block, row) in (old | new).items():
        was, now = (rows[key][1] if key in rows else None for rows in (old, new))
        if not (was and now and _same(was, now)):
            changes.append(
                FieldChange(block, row.name, row.offset, was, now, _bit_changes(was, now) if was and now else [])
            )
    return Change(after.object, changes[:limit], len(changes[limit:]))
