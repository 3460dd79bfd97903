"""References between rows, and a breadth-first search that is as quick on a long list as on a wide tree."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evilpy.inspection.columns import column, distinct, joined, progression
from evilpy.inspection.cursor import Column

UNREACHED, START = -2, -1
# A numpy step costs as much as this many edges followed one by one.
NARROW = 96


class Edges(NamedTuple):
    holders: Column
    targets: Column
    via: Column  # the same number for the same field or variable, and for all elements of a collection
    certain: bool


class Graph:
    """The edges of row r are those from first[r] up to first[r + 1]."""

    def __init__(self, rows: int, batches: list[Edges]) -> None:
        holders = joined([batch.holders for batch in batches])
        order = np.argsort(holders, kind="stable")  # each batch is sorted already, which a stable sort exploits
        self.holders = holders[order]
        self.targets = joined([batch.targets for batch in batches])[order]
        self.via = joined([batch.via for batch in batches])[order]
        lengths = [len(batch.holders) for batch in batches]
        self.certain: NDArray[np.bool_] = np.repeat(np.array([batch.certain for batch in batches], bool), lengths)[
            order
        ]
        self.first = np.append(0, np.cumsum(np.bincount(holders, minlength=rows)))

    def edges_of(self, rows: Column) -> Column:
        return progression(self.first[rows], self.first[rows + 1] - self.first[rows])

    def holders_of(self, row: int) -> Column:
        return distinct(self.holders[self.targets == row])


class Search:
    """Remembers the edge by which each row was first reached. It can be continued from more starting points."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.reached_by = np.full(len(graph.first) - 1, UNREACHED)

    @property
    def reached(self) -> NDArray[np.bool_]:
        return self.reached_by > UNREACHED

    def start_at(self, rows: Column, guessing: bool) -> None:
        fresh = rows[self.reached_by[rows] == UNREACHED]
        self.reached_by[fresh] = START
        self.spread(fresh, guessing)

    def spread(self, frontier: Column, guessing: bool) -> None:
        while len(frontier):
            frontier = self._narrow(frontier, guessing) if len(frontier) < NARROW else frontier
            frontier = self._wide(frontier, guessing)

    def _wide(self, frontier: Column, guessing: bool) -> Column:
        edges = self.graph.edges_of(frontier)
        edges = edges[
            (self.reached_by[self.graph.targets[edges]] == UNREACHED) & (self.graph.certain[edges] | guessing)
        ]
        targets = self.graph.targets[edges]
        self.reached_by[targets[::-1]] = edges[::-1]  # backwards, so that the first edge to a row is what stays
        return column(targets[self.reached_by[targets] == edges])

    def _narrow(self, frontier: Column, guessing: bool) -> Column:
        """Plain Python, until the queue is long or a row has many edges."""
        first, targets, certain = self.graph.first.data, self.graph.targets.data, self.graph.certain.data
        reached_by, queue = self.reached_by.data, deque(frontier.tolist())
        while 0 < len(queue) < NARROW:
            row = queue.popleft()
            edge, end = first[row], first[row + 1]
            if end - edge > NARROW:
                queue.appendleft(row)
                break
            while edge < end:
                target = targets[edge]
                if reached_by[target] == UNREACHED and (guessing or certain[edge]):
                    reached_by[target] = edge
                    queue.append(target)
                edge += 1
        return column(queue)

    def parents(self) -> Column:
        """Each row's holder on its path; a row where a path starts, or that has none, is its own."""
        found = np.arange(len(self.reached_by))
        has_edge = self.reached_by >= 0
        found[has_edge] = self.graph.holders[self.reached_by[has_edge]]
        return found

    def path_to(self, row: int) -> list[int]:
        reached_by, holders, rows = self.reached_by.data, self.graph.holders.data, [row]
        while (edge := reached_by[row]) >= 0:
            rows.append(row := holders[edge])
        return rows[::-1]
