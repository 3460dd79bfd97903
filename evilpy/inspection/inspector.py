"""The verbs of inspection, the same for every source."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Protocol

lazy import numpy as np
lazy from numpy.typing import NDArray

from evilpy.inspection import results
from evilpy.inspection.results import InspectionError, Progress, no_progress
lazy from evilpy.inspection.census import census, instances, object_columns, page_map
lazy from evilpy.inspection.diff import diff
lazy from evilpy.inspection.drawing import Graph, graph_of
lazy from evilpy.inspection.export import export
lazy from evilpy.inspection.operators import redefined_operators
lazy from evilpy.inspection.retention import referrers, retained, why, why_class
lazy from evilpy.inspection.source import Source
lazy from evilpy.inspection.sources import open_source
lazy from evilpy.inspection.table import ObjectTable
lazy from evilpy.inspection.verify import verify_objects

# A VALUE, or text: an address, a constant's name such as "Net::HTTP", a global's such as "$cache", or a path.
type What = int | str | Addressed
FilePath = str | os.PathLike[str]
type OtherHeap = Inspector | Inspected | FilePath


class Addressed(Protocol):
    """A Ref, or an object as a view sums it up."""

    @property
    def address(self) -> int: ...


class Inspected(Protocol):
    """A VM."""

    @property
    def inspector(self) -> Inspector: ...


class Inspector:
    """Answers questions about one heap. On a VM or a process, each answer is about the heap as it is then.

    The modules that need numpy are imported by the verbs that use them, so that `dump` and `chain` start quickly.
    """

    def __init__(self, source: Source, progress: Progress = no_progress) -> None:
        self.source = source
        self.progress = progress

    def __repr__(self) -> str:
        return f"<Inspector of {self.name}, Ruby {self.ruby}>"

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def ruby(self) -> str:
        return self.source.ruby

    @property
    def warnings(self) -> list[str]:
        """What could not be read when the source was opened. A command prints these on standard error."""
        return self.source.warnings

    # One object. These cost the same on a heap of any size.

    def resolve(self, what: What) -> int:
        """The VALUE that an address, a constant, a global or a path from one of those stands for."""
        if not isinstance(what := getattr(what, "address", what), int | str):
            raise TypeError(f"an object is named by an address, a string or a Ref, not by a {type(what).__name__}")
        try:
            value = what if isinstance(what, int) else int(what, 0)
        except ValueError:
            return self.source.lookup(str(what).strip())
        if not 0 <= value < 1 << 64:
            raise InspectionError(f"{what} is not an address: it does not fit in a word")
        return value

    def summary(self, what: What) -> results.Summary:
        return self.source.summary(self.resolve(what))

    def dump(self, what: What, depth: int = 1, limit: int = 32) -> results.Dump:
        """Depth 0 is the slot alone, 1 adds its buffers and tables, and each further level the objects they hold.

        `limit` is the most elements or entries that one block shows.
        """
        return self.source.dump(self.resolve(what), depth, limit)

    def chain(self, what: What, method: str | None = None) -> results.Chain:
        """The true klass and super chain and, given a method's name, where that call resolves."""
        return self.source.chain(self.resolve(what), method)

    def operators(self) -> results.Operators:
        return redefined_operators(self.source.heap())

    def check(self, addresses: Iterable[int] | None = None, limit: int = 100) -> list[results.Problem]:
        """The first problems of the whole heap, or of just these objects, which needs no numpy. Empty when sound."""
        if addresses is None:
            return self._table().problems(limit)
        return verify_objects(self.source.heap(), addresses, limit)

    # The whole heap

    def overview(self) -> results.Overview:
        census = self.census()
        return results.Overview(self.name, self.ruby, self.source.facts(), census, self.source.unavailable())

    def census(self) -> results.Census:
        table = self._table(slots_only=True)  # first, since a process is copied while numpy loads
        return census(table)

    def map(self) -> results.PageMap:
        return page_map(self._table(slots_only=True))

    def objects(self) -> dict[str, NDArray[np.generic]]:
        """A column for each of address, type, class, slot_size, bytes and frozen: `pandas.DataFrame` takes it as is."""
        return object_columns(self._table(slots_only=True))

    def instances(self, klass: What, limit: int = 20) -> results.Instances:
        """Of a class, or of a type such as T_DATA. A name that is neither is an error."""
        table, name = self._table(slots_only=True), self._class_name(klass)
        found = instances(table, name, limit)
        try:
            if not found.count and name not in table.types.names:
                self.resolve(name)
        except InspectionError:
            raise table.no_instance(name) from None
        return found

    def graph(self, what: What, depth: int = 3) -> Graph:
        """What an object holds, a few references deep."""
        return graph_of(self, self.resolve(what), depth)

    def why(self, what: What) -> results.Path:
        """The shortest path from a root, preferring those that Ruby code can name."""
        return why(self._table(), self.resolve(what))

    def why_class(self, klass: What, limit: int = 10) -> results.Holders:
        """Who holds the instances of a class, given the class, or its name as the census spells it."""
        return why_class(self._table(), self._class_name(klass), limit)

    def referrers(self, what: What, limit: int = 50) -> results.Referrers:
        return referrers(self._table(), self.resolve(what), limit)

    def retained(self, what: What) -> results.Retained:
        return retained(self._table(), self.resolve(what))

    def snapshot(self, path: FilePath | None = None, strings: bool = True) -> Inspector:
        """The heap as it is now, for good. With a path it is also saved, readable by its owner alone."""
        copy = self.source.snapshot(None if path is None else os.fspath(path), strings, self.progress)
        return Inspector(copy, self.progress)

    def diff(self, later: OtherHeap, last: OtherHeap | None = None, limit: int = 20) -> results.Diff:
        """What changed from this heap to a later one. With a third, which newborn survive, and who holds them."""
        return diff(self._table(), self._other(later), self._other(last) if last else None, limit)

    def export(self, path: FilePath, strings: bool = True) -> int:
        """Writes the heap as `ObjectSpace.dump_all` would, gzipped if the name ends in .gz. Counts the objects."""
        return export(self._table(), os.fspath(path), strings, packed=os.fspath(path).endswith(".gz"))

    # Edits of a real process that was opened with write=True. Each returns the words that it changed.

    def freeze(self, what: What) -> results.Change:
        return self.source.set_frozen(self.resolve(what), True)

    def unfreeze(self, what: What) -> results.Change:
        return self.source.set_frozen(self.resolve(what), False)

    def set_class(self, what: What, klass: What) -> results.Change:
        return self.source.set_class(self.resolve(what), self.resolve(klass))

    def _class_name(self, klass: What) -> str:
        return klass.removeprefix("::") if isinstance(klass, str) else self.summary(klass).label

    def _other(self, heap: OtherHeap) -> ObjectTable:
        if isinstance(heap, str | os.PathLike):
            heap = open_source(heap, progress=self.progress)
        return (heap if isinstance(heap, Inspector) else heap.inspector)._table()

    def _table(self, slots_only: bool = False) -> ObjectTable:
        return self.source.table(self.progress, slots_only)
