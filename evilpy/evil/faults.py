"""Words a HeapFault: the object, the field, the bad value, and the edit that wrote it."""

from __future__ import annotations

import linecache
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from evilpy.evil.places import Place
from evilpy.evil.reports import Reporter
from evilpy.heap.errors import Corruption
from evilpy.heap.heap import WORD, Edit
from evilpy.heap.pages import cell_start, is_object
from evilpy.heap.values import WORD_MASK
from evilpy.inspection.names import printable
from evilpy.vm.machine import Machine
from structs.layout import sizeof

MOST_SUSPECTS = 16
LONGEST_WRITE = 64 * WORD


def explain(vm: Machine, fault: Corruption) -> str:
    """Also settles the fault's `address`, `field`, `value` and `edit`. The heap may be in any state."""
    with suppress(Exception):
        return Inquiry(vm, fault).verdict()
    return fault.message


def culprit(vm: Machine, address: int, size: int = WORD) -> Edit | None:
    """The last edit of these bytes."""
    overlapping = (edit for edit in reversed(vm.journal) if -len(edit.after) < edit.address - address < size)
    return next(overlapping, None)


def blame(edit: Edit) -> str:
    path, _, line = edit.location.rpartition(":")
    source = linecache.getline(path, int(line)).strip() if line.isdigit() else ""
    return f"{edit.action} at {edit.location}" + (f": {printable(source.lstrip(chr(0xFEFF)))}" if source else "")


class Inquiry:
    def __init__(self, vm: Machine, fault: Corruption) -> None:
        self.vm = vm
        self.fault = fault
        self.reporter = Reporter(vm)
        self.suspects = list(islice((edit for edit in reversed(vm.journal) if edit.kind == "raw"), MOST_SUSPECTS))
        self.written = [(edit, place) for edit in self.suspects for place in self._places(edit)]

    def verdict(self) -> str:
        fault = self.fault
        if fault.address == 0 and fault.field == "the address":  # a stray pointer, which no write is behind
            return f"{fault.field} is {fault.value & WORD_MASK:#x}, {fault.problem}"
        self._name_holder()
        is_sure = self._find_bad_value() or self._find_by_verifier() or self._find_nearby()
        holder = f" of {self.reporter.label(fault.address)}" if is_object(self.vm, fault.address) else ""
        text = f"{fault.field}{holder} is {fault.value & WORD_MASK:#x}, {fault.problem}"
        if is_sure and fault.edit:
            return f"{text}\n  written by {blame(fault.edit)}"
        fault.edit = self.vm.journal[-1] if self.vm.journal else None
        return f"{text}\n  the last edit was {blame(fault.edit)}" if fault.edit else text

    def _places(self, edit: Edit) -> Iterator[Place]:
        """The members that an edit changed."""
        last = None
        for offset, (before, after) in enumerate(zip(edit.before[:LONGEST_WRITE], edit.after, strict=False)):
            if before != after and not (
                last and edit.address + offset < last.lvalue.address + sizeof(last.lvalue.kind)
            ):
                last = self.reporter.places.of(edit.address + offset)
                if last:
                    yield last

    def _name_holder(self) -> None:
        """A table or a buffer is named by way of its object."""
        fault, places = self.fault, self.reporter.places
        if fault.field.startswith("the word at "):
            if place := places.of(int(fault.field.split()[-1], 0)):
                fault.address, fault.field = place.holder, place.lvalue.path
        elif not is_object(self.vm, fault.address) and (whole := places.cell(cell_start(self.vm, fault.address))):
            if fault.field.isidentifier():
                fault.field = f"{whole.lvalue.path}.{fault.field}"
            fault.address = whole.holder

    def _accuse(self, edit: Edit | None, holder: int, field: str) -> bool:
        self.fault.edit, self.fault.address, self.fault.field = edit, holder, field
        return True

    def _content(self, place: Place) -> int:
        return int.from_bytes(self.vm.read(place.lvalue.address, sizeof(place.lvalue.kind)), "little")

    def _find_bad_value(self) -> bool:
        """The very word. A wild reference is often met far from where it is kept, so its value gives it away."""
        fault = self.fault
        is_stray = fault.address in (0, fault.value) or not is_object(self.vm, fault.address)
        for edit, place in self.written:
            same_value = (self._content(place) - fault.value) % (1 << 8 * sizeof(place.lvalue.kind)) == 0
            if place.holder == fault.address and (same_value or place.lvalue.path == fault.field):
                return self._accuse(edit, place.holder, place.lvalue.path)
            if is_stray and same_value and fault.value and sizeof(place.lvalue.kind) == WORD:
                return self._accuse(edit, place.holder, place.lvalue.path)
        return False

    def _find_by_verifier(self) -> bool:
        """What was met may only be a consequence, so the verifier looks at what was edited."""
        fault = self.fault
        if is_object(self.vm, fault.address):
            return False
        holders = [place.holder for _, place in self.written if place.holder]
        freed = [cell for edit in self.suspects if (cell := cell_start(self.vm, edit.address)) == fault.address]
        if freed:
            fault.edit = culprit(self.vm, freed[0])
            return fault.edit is not None
        for problem in self.reporter.inspector.check(dict.fromkeys(holders), limit=1):
            fault.value, fault.problem = problem.value, f"which {problem.message}"
            self._accuse(culprit(self.vm, problem.location), problem.address, problem.field)
            return fault.edit is not None
        return False

    def _find_nearby(self) -> bool:
        """Another member of the same object, such as a klass that does not go with the flags."""
        fault = self.fault
        for edit, place in self.written:
            if place.holder and place.holder == fault.address:
                fault.edit = edit
                fault.problem += f", since {place.lvalue.path} is {self._content(place):#x}"
                return True
        return False
