"""Who holds what: paths from the roots, an object's referrers, and what would go with it."""

from __future__ import annotations

import zlib
from itertools import groupby

import numpy as np

from evilpy.inspection.columns import column, distinct, factorize
from evilpy.inspection.cursor import Column
from evilpy.inspection.graph import START, UNREACHED, Search
from evilpy.inspection.heap import Root, Tier, signed
from evilpy.inspection.labels import TRANSPARENT
from evilpy.inspection.results import Holder, Holders, Path, Referrers, Retained, Step
from evilpy.inspection.slots import mixed
from evilpy.inspection.table import ObjectTable
from structs.ruby26 import T_OBJECT, T_STRUCT

MOST_STEPS = 24
UNHELD = "(no visible holder)"


class Paths:
    """The shortest path to every object, from the earliest tier of roots that has one."""

    def __init__(self, table: ObjectTable, wanted: Column | None = None, blocked: int = -1) -> None:
        """The search ends early once the `wanted` rows are reached, and never passes through the `blocked` one."""
        self.table, self.search = table, Search(table.graph)
        self.roots: dict[int, Root] = {}
        if blocked >= 0:
            self.search.reached_by[blocked] = START
        for tier in Tier:
            if wanted is not None and self.search.reached[wanted].all():
                break
            table.progress("following references", tier, len(Tier))
            if tier == Tier.GUESSED:
                holders = table.graph.holders[~table.graph.certain]
                holders = factorize(holders[self.search.reached[holders] & (holders != blocked)])[0]
                self.search.spread(holders, guessing=True)
            self._start(tier)
        table.progress("following references", len(Tier), len(Tier))

    def _start(self, tier: Tier) -> None:
        roots = [root for root in self.table.all_roots if root.tier == tier]
        rows = self.table.rows_of(column([signed(root.value) for root in roots])).tolist()
        for row, root in zip(rows, roots, strict=True):
            if row >= 0:
                self.roots.setdefault(row, root)
        self.search.start_at(column([row for row in dict.fromkeys(rows) if row >= 0]), tier >= Tier.GUESSED)

    def _unrooted_rows(self, row: int) -> list[int]:
        rows = [row]
        while len(rows) < MOST_STEPS:
            holders = self.table.graph.holders_of(rows[-1])[: MOST_STEPS + 1].tolist()
            if not (fresh := [holder for holder in holders if holder not in rows]):
                break
            rows.append(fresh[0])
        return rows[::-1]

    def path(self, row: int) -> Path:
        table, rooted = self.table, bool(self.search.reached_by[row] != UNREACHED)
        rows = self.search.path_to(row) if rooted else self._unrooted_rows(row)
        omitted = max(len(rows) - MOST_STEPS, 0)
        first = table.summary_of(rows[0])
        root = self.roots[rows[0]] if rooted else Root(first.label, first.address)
        steps = [Step(root.name, first, root.tier != Tier.GUESSED)]
        half = MOST_STEPS // 2
        for place in [*range(1, half), *range(-half, 0)] if omitted else range(1, len(rows)):
            steps.append(_step(table, rows[place - 1], rows[place], rows[place]))
        path = Path(_text([step.edge for step in steps], omitted), steps, rooted, omitted)
        for place, step in enumerate(steps):
            if not step.certain:
                holder = steps[place - 1].object.label if place else root.name
                path.notes.append(f"evilpy cannot see into {holder}: a word there only looks like a reference.")
        if not rooted:
            path.notes.append(f"No root leads here. It is garbage that awaits collection{table.blind_spots()}.")
        return path

    def holders(self, rows: Column, sizes: Column, limit: int) -> list[Holder]:
        """The groups of these rows that share a class and a way of being held, largest in `sizes` first."""
        if not len(rows):
            return []
        table, parents = self.table, self.search.parents()
        shapes, depths = self._shapes(parents)
        _, groups = factorize(mixed(shapes[rows]) + table.kinds.codes[rows])
        found = []
        is_held = np.bincount(groups, self.search.reached[rows]) > 0  # garbage explains no leak, so it comes last
        for group in np.lexsort((-np.bincount(groups, sizes), ~is_held))[:limit]:
            members = rows[groups == group]
            example = int(members[depths[members].argmin()])
            path, size = self.path(example), int(sizes[groups == group].sum())
            pattern = _pattern(path, members, parents) if path.rooted else UNHELD
            found.append(Holder(pattern, table.kinds.names[table.kinds.codes[example]], len(members), size, path))
        return found

    def _shapes(self, parents: Column) -> tuple[Column, Column]:
        """A number for each path that ignores indexes, keys and the links of a list, and each path's length."""
        reached_by, kinds = self.search.reached_by, self.table.kinds.codes
        has_edge, via = reached_by >= 0, np.pad(self.table.graph.via, (0, 1))[np.maximum(reached_by, -1)]
        is_link = (kinds == kinds[parents]) & ((via == via[parents]) | np.isin(self.table.type, (T_OBJECT, T_STRUCT)))
        shapes, depths = mixed(mixed(via) + kinds) * (has_edge & ~is_link), column(has_edge)
        # Each round doubles how far up a row has summed, so a list of a million takes twenty.
        while not np.array_equal(above := parents[parents], parents):
            shapes, depths, parents = shapes + shapes[parents], depths + depths[parents], above
        origins = np.zeros(len(parents), np.int64)  # roots that have one name, as all finalizers do, are one origin
        origins[list(self.roots)] = [zlib.crc32(root.name.encode()) for root in self.roots.values()]
        return np.where(reached_by == UNREACHED, 0, shapes + mixed(origins[parents] + 1)), depths


def _step(table: ObjectTable, holder: int, target: int, shown: int) -> Step:
    edges = table.graph.edges_of(column([holder]))
    certain = bool(table.graph.certain[edges][table.graph.targets[edges] == target].any())
    edge = table.edge_name(int(table.address[holder]), int(table.address[target]))
    return Step(edge, table.summary_of(shown), certain)


def _text(edges: list[str], omitted: int) -> str:
    if omitted:
        edges = [*edges[: len(edges) // 2], f" ...{omitted:,} more steps... ", *edges[len(edges) // 2 :]]
    runs = ((edge, len(list(run))) for edge, run in groupby(edges) if edge not in TRANSPARENT)
    return "".join(edge * count if count <= 3 else f"{edge} (x{count})" for edge, count in runs)


def _pattern(path: Path, members: Column, parents: Column) -> str:
    """The example's text, with a star for each index, key or method that the group's members do not share."""
    edges = [step.edge for step in path.steps]
    for place in reversed(range(1, len(edges))):
        if (members != members[0]).any() and edges[place].startswith(("[", ".<key ")):
            edges[place] = "[*]" if edges[place].startswith("[") else ".<key *>"
        elif edges[place].startswith(".<method ") and len(distinct(members)) > len(distinct(parents[members])):
            edges[place] = ".<method *>"
        members = parents[members]
    return _text(edges, path.omitted)


def why(table: ObjectTable, address: int) -> Path:
    row = table.row_of(address)
    return Paths(table, column([row])).path(row)


def why_class(table: ObjectTable, name: str, limit: int) -> Holders:
    if not len(rows := table.instances_of(name)):
        raise table.no_instance(name)
    holders = Paths(table, rows).holders(rows, table.bytes[rows], limit)
    omitted = len(rows) - sum(holder.count for holder in holders)
    return Holders(name, table.total(rows), holders, omitted, table.notes)


def referrers(table: ObjectTable, address: int, limit: int) -> Referrers:
    row = table.row_of(address)
    holders = table.graph.holders_of(row).tolist()
    roots = list(dict.fromkeys(root.name for root in table.all_roots if root.value == address))
    steps = [_step(table, holder, row, holder) for holder in holders[:limit]]
    return Referrers(table.summary(address), roots, steps, len(holders) - len(steps))


def retained(table: ObjectTable, address: int) -> Retained:
    row = table.row_of(address)
    everything, alone = Search(table.graph), Paths(table, blocked=row).search
    held_elsewhere = alone.reached
    held_elsewhere[row] = False
    everything.start_at(column([row]), guessing=False)
    alone.spread(column([row]), guessing=False)
    rows = np.flatnonzero(alone.reached & ~held_elsewhere)
    reachable = table.total(np.flatnonzero(everything.reached))
    return Retained(table.summary(address), table.total(rows), table.tally(table.kinds, rows), reachable, table.notes)
