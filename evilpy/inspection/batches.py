"""Keeps work on the elements of many objects within bounds, however long their buffers are and however shared."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evilpy.inspection.columns import distinct
from evilpy.inspection.cursor import Column, Truth
from evilpy.inspection.parts import Part

ELEMENTS_AT_ONCE = 1 << 21
BORROWED_IN_ALL, BORROWED_EACH = 1 << 17, 24


def _where(part: Part[Column], chosen: Truth) -> Iterator[Part[Column]]:
    for cursor in part.cursor.where(chosen):
        yield replace(
            part, cursor=cursor, start=part.start[chosen], count=part.count[chosen], capacity=part.capacity[chosen]
        )


def batches(part: Part[Column]) -> Iterator[Part[Column]]:
    """The same part in pieces, since each element costs several words of temporaries."""
    if part.inside or part.bounded(part.count).sum() <= ELEMENTS_AT_ONCE:
        yield part
        return
    numbers = np.cumsum(part.safe_count()) // ELEMENTS_AT_ONCE
    for number in distinct(numbers).tolist():
        yield from _where(part, numbers == number)


def affordable(part: Part[Column]) -> Iterator[Part[Column]]:
    """As `batches`, without the longest borrowers where walking each would take quadratic time.

    Nothing is lost but a name: an Array also refers to the one that it borrows from, and a table is walked once.
    """
    budget = BORROWED_IN_ALL + BORROWED_EACH * len(part.count)
    if not part.borrowed or part.bounded(part.count).sum() <= budget:
        yield from batches(part)
        return
    counts = part.safe_count()
    order = np.argsort(counts, kind="stable")
    chosen = np.zeros(len(counts), bool)
    chosen[order[np.cumsum(counts[order]) <= budget]] = True
    if part.kind.table:
        chosen[np.unique(part.start, return_index=True)[1]] = True
    for some in _where(part, chosen):
        yield from batches(some)
