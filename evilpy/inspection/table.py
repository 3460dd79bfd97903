"""Every object of a heap as columns, sorted by address. The whole-heap views know no more of a source than this."""

from __future__ import annotations

import builtins
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple
lazy import difflib

import numpy as np
from numpy.typing import NDArray

from evilpy.inspection.columns import blocks, column, factorize_few, positions_in
from evilpy.inspection.cursor import Column
from evilpy.inspection.graph import Edges, Graph
from evilpy.inspection.heap import Root, signed
from evilpy.inspection.results import Change, InspectionError, Problem, Progress, Summary, Tally

type Rows = Column | slice
ALL = slice(None)


class Labels(NamedTuple):
    """A name for each row, as a code into a list of names. The empty name stands for none."""

    names: list[str]
    codes: NDArray[np.integer]

    def merged(self) -> Labels:
        """With one code for each name, since two classes can have the same."""
        names = list(dict.fromkeys(self.names))
        places = {name: place for place, name in enumerate(names)}
        return Labels(names, column([places[name] for name in self.names])[self.codes])

    def texts(self) -> NDArray[np.object_]:
        texts: NDArray[np.object_] = np.array(self.names, object).take(self.codes)
        return texts


class PageTypes(NamedTuple):
    start: int
    slot_size: int
    types: NDArray[np.uint8]


class ObjectTable(ABC):
    address: Column
    type: NDArray[np.uint8]
    slot_size: NDArray[np.int16]
    bytes: Column
    frozen: NDArray[np.bool_]
    type_names: dict[int, str]
    free_slots = 0
    page_size: int
    has_strings = True
    process = 0  # differs between real processes, where that can be told
    sites: Labels | None = None

    def __init__(self, source: str, ruby: str, progress: Progress) -> None:
        self.source, self.ruby, self.progress = source, ruby, progress
        self.notes: list[str] = []

    @abstractmethod
    def klass_of(self, rows: Rows) -> Column:
        """As the slot has it, or 0 for an internal object."""

    @abstractmethod
    def class_name(self, klass: int) -> str:
        """Past singleton and include classes; empty when there is none."""

    @abstractmethod
    def summary(self, address: int) -> Summary: ...

    @abstractmethod
    def pages(self) -> Iterator[PageTypes]: ...

    @abstractmethod
    def edges(self) -> Iterator[Edges]: ...

    @abstractmethod
    def roots(self) -> list[Root]: ...

    @abstractmethod
    def edge_name(self, holder: int, target: int) -> str: ...

    @abstractmethod
    def blind_spots(self) -> str:
        """What could hold an object without showing as a holder, as the end of a sentence."""

    @abstractmethod
    def fingerprints(self, strings: bool) -> Column:
        """A number that changes when an object does."""

    @abstractmethod
    def change_since(self, earlier: ObjectTable, address: int) -> Change: ...

    @abstractmethod
    def problems(self, limit: int) -> list[Problem]: ...

    @abstractmethod
    def json_lines(self, strings: bool) -> Iterator[builtins.bytes]:
        """The heap in the format of ObjectSpace.dump_all."""

    def __len__(self) -> int:
        return len(self.type)

    def real_classes(self, classes: Column) -> Column:
        return classes

    def rows_of(self, addresses: Column) -> Column:
        """-1 for a word that is no object's address."""
        return positions_in(self.address, addresses)

    def row_of(self, address: int) -> int:
        row = int(self.rows_of(column([signed(address)]))[0])
        if row < 0:
            raise InspectionError(f"{self.summary(address).label} is not an object in the heap, so nothing can hold it")
        return row

    def summary_of(self, row: int) -> Summary:
        return self.summary(int(self.address[row]))

    def type_name(self, code: int) -> str:
        return self.type_names.get(code, f"T_{code:#04x}")

    @cached_property
    def types(self) -> Labels:
        return Labels([self.type_name(code) for code in range(32)], self.type)

    @cached_property
    def classes(self) -> Labels:
        names: dict[str, int] = {}
        code_of = cache(lambda klass: names.setdefault(self.class_name(klass), len(names)))
        codes = np.empty(len(self), np.int32)
        for rows in blocks(len(self)):
            known, places = factorize_few(self.klass_of(rows))
            codes[rows] = column(list(map(code_of, self.real_classes(known).tolist()))).take(places)
        return Labels(list(names), codes)

    @cached_property
    def kinds(self) -> Labels:
        """An object's class, or its type when it has none."""
        names, codes = self.classes
        classless = np.array([not name for name in names], bool)[codes]
        return Labels(names + self.types.names, np.where(classless, self.type + np.int32(len(names)), codes))

    @cached_property
    def all_roots(self) -> list[Root]:
        return self.roots()

    @cached_property
    def graph(self) -> Graph:
        return Graph(len(self), list(self.edges()))

    def instances_of(self, name: str) -> Column:
        """The rows of a class, or of a type such as T_DATA."""
        names, codes = self.types if name in self.types.names else self.classes
        return np.flatnonzero(codes == names.index(name)) if name and name in names else column([])

    def no_instance(self, name: str) -> InspectionError:
        others = sorted(set(self.classes.names) - {name})
        close = [each for each in others if each.endswith(f"::{name}")] or difflib.get_close_matches(name, others, 1)
        return InspectionError(f"the heap has no instance of {name}" + (f". Did you mean {close[0]}?" if close else ""))

    def total(self, rows: Rows = ALL) -> Tally:
        return Tally(len(self.bytes[rows]), int(self.bytes[rows].sum()))

    def tally(self, labels: Labels, rows: Rows = ALL) -> dict[str, Tally]:
        """Largest first."""
        codes, weights, length = labels.codes[rows], self.bytes[rows], len(labels.names)
        counts, sizes = np.zeros((2, length))
        for some in blocks(len(codes)):
            counts += np.bincount(codes[some], minlength=length)
            sizes += np.bincount(codes[some], weights[some], length)
        found = [(labels.names[code], Tally(int(counts[code]), int(sizes[code]))) for code in np.flatnonzero(counts)]
        return dict(sorted(found, key=lambda pair: (-pair[1].bytes, pair[0])))
