"""What an Inspector needs from a source, and the common case: a source that has the heap's very bytes."""

from __future__ import annotations

from abc import ABC, abstractmethod

from evilpy.inspection import chain, dump, labels, paths
from evilpy.inspection.heap import Heap
from evilpy.inspection.results import Chain, Change, Dump, InspectionError, Progress, Summary
lazy from evilpy.inspection.slots import SlotTable
lazy from evilpy.inspection.snapshot import Snapshot, distilled, save
lazy from evilpy.inspection.table import ObjectTable


class Source(ABC):
    def __init__(self, name: str, ruby: str) -> None:
        self.name, self.ruby = name, ruby
        self.warnings: list[str] = []

    @abstractmethod
    def heap(self) -> Heap:
        """The bytes as they are now, read as they are needed."""

    def table(self, progress: Progress, slots_only: bool) -> ObjectTable:
        """With `slots_only`, what lies outside the slots need not be from the same moment."""
        return self.slot_table(progress, slots_only)

    def slot_table(self, progress: Progress, slots_only: bool) -> SlotTable:
        return self._table_of(self.heap(), progress)

    def _table_of(self, heap: Heap, progress: Progress) -> SlotTable:
        return SlotTable(heap, self.name, progress)

    def lookup(self, name: str) -> int:
        return paths.follow(self.heap(), name)

    def summary(self, value: int) -> Summary:
        return labels.summary(self.heap(), value)

    def dump(self, value: int, depth: int, limit: int) -> Dump:
        return dump.dump(self.heap(), value, depth, limit)

    def chain(self, value: int, method: str | None) -> Chain:
        return chain.chain(self.heap(), value, method)

    def facts(self) -> dict[str, str]:
        heap = self.heap()
        return {
            "pages": f"{len(heap.pages()):,} of {heap.layout.HEAP_PAGE_ALIGN >> 10} KiB",
            "slot sizes": ", ".join(map(str, heap.layout.SLOT_SIZES)),
            "Object": f"{heap.anchors['cObject']:#x}",
        }

    def unavailable(self) -> list[str]:
        return self.heap().unavailable()

    def copy(self, strings: bool, progress: Progress) -> Heap:
        return distilled(self.slot_table(progress, slots_only=False), strings)

    def snapshot(self, path: str | None, strings: bool, progress: Progress) -> Source:
        heap = self.copy(strings, progress)
        if path is not None:
            save(heap, self.name, path, progress)
        return Snapshot(heap, path or f"a snapshot of {self.name}", self.name)

    def set_frozen(self, address: int, frozen: bool) -> Change:
        raise self._read_only()

    def set_class(self, address: int, klass: int) -> Change:
        raise self._read_only()

    def _read_only(self) -> InspectionError:
        return InspectionError(f"{self.name} is read-only here: only a process opened with --write can be edited")
