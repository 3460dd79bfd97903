"""A running Ruby. One object is read as it runs; for the whole heap it is paused while memory is copied."""

from __future__ import annotations

import ctypes
import importlib
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby

from evilpy.inspection.memory import WORD, Segments
from evilpy.inspection.results import Change, InspectionError, Progress
from evilpy.inspection.source import Source
from evilpy.inspection.sources.attach import Library, Mapping, attach, library_mapping
from evilpy.inspection.sources.cruby import CRubyHeap
from evilpy.inspection.sources.pause import while_paused
from evilpy.inspection.sources.process_memory import ProcessMemory, Span, address_of, advise, reserve
lazy from evilpy.inspection.slots import SlotTable
lazy from evilpy.inspection.sources import edits

ATTEMPTS = 6
PIECE = 4 << 20
LARGEST_FILE = 64 << 20
LARGEST_RESERVATION = 1 << 30
PERMISSION = (
    "That needs the right to trace it: run evilpy as root or with CAP_SYS_PTRACE (in Docker, --cap-add SYS_PTRACE), "
    "or as the process's own user with kernel.yama.ptrace_scope set to 0. No debugger may be attached to it."
)


class ProcessSource(Source):
    def __init__(self, pid: int, write: bool, libruby: str | None) -> None:
        self.pid, self.write, self.name = pid, write, f"pid:{pid}"
        self.last_pause = 0.0  # seconds
        if not os.path.exists(f"/proc/{pid}"):
            raise InspectionError(f"there is no process {pid}")
        with self._explained():
            self.memory = ProcessMemory(pid, write)
            mapping = library_mapping(self.memory.mappings(), os.readlink(f"/proc/{pid}/exe"))
            if mapping is None:
                raise InspectionError(f"{self.name} is not CRuby: it has no libruby")
            self.library_path = mapping.path
            self.library = self._open_library(mapping, libruby)
        self.runtime = attach(self.memory, self.library, self.name)
        super().__init__(self.name, self.runtime.ruby)

    def _open_library(self, mapping: Mapping, libruby: str | None) -> Library:
        """Through the process's root, for it may be in a container; or through its mapping, if the file is gone."""
        mapped = f"/proc/{self.pid}/map_files/{mapping.start:x}-{mapping.end:x}"
        path = libruby or (mapped if mapping.path.endswith(" (deleted)") else f"/proc/{self.pid}/root{mapping.path}")
        try:
            return Library(path, mapping.start)
        except OSError as error:
            raise InspectionError(
                f"cannot read {libruby or mapping.path}: {error.strerror}. Supply a copy with --libruby"
            ) from None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except PermissionError:
            raise InspectionError(f"not permitted to read {self.name}. {PERMISSION}") from None
        except FileNotFoundError, ProcessLookupError:
            raise self._exited() from None
        except OSError as error:
            raise InspectionError(f"cannot read {self.name}: {error.strerror}") from None

    def _exited(self) -> InspectionError:
        return InspectionError(f"{self.name} has exited")

    def _require_alive(self) -> None:
        if not self.memory.readable(self.runtime.anchors["ids_variable"], WORD):
            raise self._exited()

    def heap(self) -> CRubyHeap:
        self._require_alive()
        return self.runtime.heap(self.memory)

    def paused[Result](self, work: Callable[[], Result]) -> Result:
        self._require_alive()
        try:
            with self._explained():
                result, self.last_pause = while_paused(self.pid, work)
        finally:
            self._require_alive()  # a process that is killed meanwhile leaves a copy full of holes
        return result

    def _copy_pages(self) -> CRubyHeap:
        """The slots alone. Sizes and class names are read from the running process afterwards."""
        page_size = self.heap().layout.HEAP_PAGE_ALIGN
        buffer = reserve(2 * len(self.heap().page_pointers()) * page_size + (64 << 20))

        def spans_of(moment: CRubyHeap) -> list[Span]:
            bodies = moment.page_bodies()[: len(buffer) // page_size]
            return [(body, page_size, index * page_size) for index, body in enumerate(bodies)]

        def copy() -> tuple[CRubyHeap, list[Span]]:
            spans = spans_of(moment := self.heap())
            self.memory.copy_in_parallel(spans, buffer)
            return moment, spans

        # The buffer's page faults would prolong the pause. They are taken first, on another core while numpy loads.
        with ThreadPoolExecutor(1) as helper:
            helper.submit(ctypes.memset, address_of(buffer), 0, len(spans_of(self.heap())) * page_size)
            importlib.import_module("evilpy.inspection.slots")
        moment, spans = self.paused(copy)
        moment.memory = Segments(memoryview(buffer), spans, self.memory)
        return moment

    def _copy_everything(self) -> CRubyHeap:
        """A first copy, made while the process runs, takes the page faults and all that is read-only."""
        with self._explained():
            copier = _Copier(self.memory)
            copier.copy(with_files=True)
        return self.runtime.heap(self.paused(lambda: copier.copy(with_files=False)))

    def slot_table(self, progress: Progress, slots_only: bool) -> SlotTable:
        """A process that is caught while it compacts, or while it lists a new page, is let go and caught again."""
        for attempt in range(1, ATTEMPTS + 1):
            progress("copying memory", 0, 1)
            try:
                table = self._table_of(self._copy_pages() if slots_only else self._copy_everything(), progress)
            except InspectionError:
                self._require_alive()
                if attempt == ATTEMPTS:
                    raise
                continue
            progress("copying memory", 1, 1)
            if not (table.type == getattr(table.heap.layout, "T_MOVED", 0)).any():
                return table
            time.sleep(0.01 * attempt)
        table.notes.append(
            "The process was compacting each time it was paused, so some references lead to T_MOVED slots."
        )
        return table

    def facts(self) -> dict[str, str]:
        return {"library": self.library_path, **super().facts(), "last pause": f"{self.last_pause * 1000:.1f} ms"}

    def set_frozen(self, address: int, frozen: bool) -> Change:
        return edits.set_frozen(self._writable(), address, frozen)

    def set_class(self, address: int, klass: int) -> Change:
        return edits.set_class(self._writable(), address, klass)

    def _writable(self) -> ProcessSource:
        if not self.write:
            raise self._read_only()
        return self


class _Copier:
    """Gives each stretch of the address space a place in one buffer, which it keeps from one copy to the next."""

    def __init__(self, memory: ProcessMemory) -> None:
        self.memory = memory
        self.buffer = reserve(
            4 * sum(mapping.end - mapping.start for mapping in self._wanted()) + (1 << 30), dense=False
        )
        self.places: dict[int, tuple[int, int]] = {}
        self.used = 0

    def _wanted(self) -> Iterator[Mapping]:
        for mapping in self.memory.mappings():
            size, is_file = mapping.end - mapping.start, mapping.path.startswith("/")
            if is_file:
                wanted = mapping.permissions[0] == "r" and size <= LARGEST_FILE and not mapping.path.startswith("/dev/")
            else:  # compaction protects pages that are in use
                wanted = not mapping.path.startswith("[v") and (
                    mapping.permissions[0] == "r" or size <= LARGEST_RESERVATION
                )
            if wanted and mapping.permissions[3] == "p":
                yield mapping

    def _place(self, start: int, size: int) -> int:
        offset, room = self.places.get(start, (0, 0))
        if size > room:
            offset, room = self.places[start] = self.used, size + (size >> 15 << 12)
            self.used += room
        if offset + size > len(self.buffer):
            raise InspectionError("the process grew too quickly to be copied")
        return offset

    def copy(self, with_files: bool) -> Segments:
        stretches: list[list[Mapping]] = []
        for mapping in self._wanted():
            last = stretches[-1][-1] if stretches else None
            if last and last.end == mapping.start and _is_constant(last) == _is_constant(mapping):
                stretches[-1].append(mapping)
            else:
                stretches.append([mapping])
        whole, pieces = [], []
        for stretch in stretches:
            start, size = stretch[0].start, stretch[-1].end - stretch[0].start
            is_new = self.places.get(start, (0, 0))[1] < size
            whole.append((start, size, offset := self._place(start, size)))
            for address, length in self._runs(stretch) if with_files or is_new or not _is_constant(stretch[0]) else ():
                if length >= PIECE:
                    advise(self.buffer, offset + address - start, length, dense=True)
                ends = range(address, address + length, PIECE)
                pieces += [(at, min(PIECE, address + length - at), offset + at - start) for at in ends]
        self.memory.copy_in_parallel(pieces, self.buffer)
        return Segments(memoryview(self.buffer), whole)

    def _runs(self, stretch: list[Mapping]) -> Iterator[tuple[int, int]]:
        """All of a file, and of anonymous memory what is in use: stacks, for one, mostly are not."""
        for is_file, group in groupby(stretch, lambda mapping: mapping.path.startswith("/")):
            mappings = list(group)
            if is_file:
                yield from ((mapping.start, mapping.end - mapping.start) for mapping in mappings)
            else:
                yield from self.memory.touched(mappings[0].start, mappings[-1].end - mappings[0].start)


def _is_constant(mapping: Mapping) -> bool:
    return mapping.path.startswith("/") and mapping.permissions[1] != "w"
