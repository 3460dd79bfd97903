"""One collection from start to end: the roots, the weak holders, and the budget until the next."""

from __future__ import annotations

import ctypes
import time
from collections.abc import Callable, Iterable
from typing import Any

from evilpy.heap import marking
from evilpy.heap.allocator import GRANULE
from evilpy.heap.errors import Corruption
from evilpy.heap.heap import SMALLEST_GC_BUDGET, STATE, Heap, Value
from evilpy.heap.pages import PAGE_SHIFT, is_object, slot_pages
from evilpy.heap.shapes import ENV_SHAPE, ST_TABLE_SHAPE
from evilpy.heap.st import verify_st
from structs.evilvm import FIRST_PAGE_ADDRESS, PAGE_SIZE, slot_struct, vm_state
from structs.layout import live_fields, offsets_of_kind

STATE_REFERENCES = offsets_of_kind(vm_state, 0)


class Collector:
    def __init__(self, heap: Heap) -> None:
        self.heap = heap
        self.enabled = True
        self.stress = False
        self.requested = False
        self.was_requested = False  # the last collection
        self.nanoseconds = 0  # of CPU, in all collections
        self.is_profiled = False
        self.profile: list[tuple[int, int, int, int]] = []  # start, duration, slots in use, all slots
        # Each marks the roots that it knows. They are called again until none finds more, so a source can keep one
        # object alive only while another is: a fiber's frames while the Fiber, say.
        self.root_sources: list[Callable[[], None]] = []
        self.quarantine: set[Value] = set()  # freed slots that are not used again, so that a stale VALUE shows
        # Called between marking and sweeping, when `is_live` tells what is about to go.
        self.weak_holders: list[Callable[[], None]] = []
        # Runs a kernel. The native tier puts its own in here.
        self.run_kernel: Callable[[Callable[[Heap], Any]], Any] = lambda function: function(heap)
        self._free_slots_after = 0
        self._has_traced = False

    def mark(self, values: Iterable[Value]) -> None:
        for value in values:
            if not value & 7:
                marking.mark_value(self.heap, value)

    def mark_env(self, ep: int) -> None:
        marking.mark_block(self.heap, ep, ENV_SHAPE)

    def trace(self) -> None:
        """Marks all that the marked objects reach, for a root source whose next root may depend on that."""
        self.run_kernel(marking.trace)
        self._has_traced = True

    def is_live(self, cell: int) -> bool:
        return marking.is_marked(self.heap, cell)

    def request(self) -> None:
        """Asks for a collection at the next safepoint, even while the collector is disabled."""
        self.requested = True
        self.heap.interrupt[0] = 1

    def at_safepoint(self) -> None:
        heap = self.heap
        stressed = self.stress and heap.vm_free_slots[STATE] != self._free_slots_after
        if self.requested or (self.enabled and (stressed or heap.vm_bytes_until_gc[STATE] <= 0)):
            self.collect()
        elif heap.vm_bytes_until_gc[STATE] <= 0:
            self._set_budget()

    def collect(self) -> None:
        heap, began = self.heap, time.process_time_ns()
        self.was_requested, self.requested = self.requested, False
        self._set_budget()
        self._begin()
        self._mark_all()
        self.run_kernel(marking.prune_weak_references)
        for prune in self.weak_holders:
            prune()
        for slot in self.quarantine:
            marking.withhold(heap, slot)
        holder, address = heap.bad_holder[0], heap.bad_word[0]
        self.run_kernel(marking.sweep)
        heap.vm_gc_count[STATE] += 1
        self._set_budget()
        self._free_slots_after = heap.vm_free_slots[STATE]
        self.nanoseconds += (took := time.process_time_ns() - began)
        if self.is_profiled:
            slots = sum(map(len, slot_pages(heap)))
            self.profile.append((began, took, heap.vm_live_slots[STATE], slots))
        if holder:
            raise Corruption(holder, self._field_name(holder, address), heap.word[address], "which is nothing alive")

    def _begin(self) -> None:
        heap = self.heap
        high_water = heap.vm_high_water[STATE]
        if not FIRST_PAGE_ADDRESS <= high_water <= heap.limit or high_water % PAGE_SIZE:
            raise Corruption(STATE, "high_water", high_water, "which is not the end of a page of the heap")
        verify_st(heap, heap.vm_generic_iv_tbl[STATE])
        ctypes.memset(heap.scratch.base + marking.PAGE_MARKS, 0, high_water >> PAGE_SHIFT)
        ctypes.memset(heap.scratch.base + heap.marks_start, 0, high_water // GRANULE)
        heap.mark_stack_top[0] = heap.mark_stack_start
        heap.weak_lists[0] = heap.mark_stack_end
        heap.bad_holder[0] = 0

    def _mark_all(self) -> None:
        heap = self.heap
        self.mark(heap.word[STATE + offset] for offset in STATE_REFERENCES)
        self.mark(heap.handles)
        marking.mark_block(heap, heap.vm_global_tbl[STATE], ST_TABLE_SHAPE)
        marking.mark_block(heap, heap.vm_global_aliases[STATE], ST_TABLE_SHAPE)
        while self._has_traced or heap.mark_stack_top[0] > heap.mark_stack_start:
            self.trace()
            self._has_traced = False
            for mark_roots in self.root_sources:
                mark_roots()

    def _set_budget(self) -> None:
        """The heap may double before the next collection, but keeps half of what the limit leaves in reserve."""
        live = self.heap.vm_live_bytes[STATE]
        room = self.heap.limit - FIRST_PAGE_ADDRESS - live
        self.heap.vm_bytes_until_gc[STATE] = max(min(max(live, SMALLEST_GC_BUDGET), room // 2), PAGE_SIZE)

    def _field_name(self, holder: int, address: int) -> str:
        if is_object(self.heap, holder):
            for leaf in live_fields(slot_struct(self.heap.flags[holder]), self.heap.flags[holder]):
                if leaf.offset <= address - holder < leaf.offset + leaf.size:
                    return leaf.path
        return f"the word at {address:#x}"
