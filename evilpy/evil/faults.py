"""Words a HeapFault: the object, the field, the bad value, and the edit that wrote it."""

from __future__ import annotations

import linecache
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from evilpy.evil.places import MOST_POINTERS
from evilpy.evil.reports import Reporter
from evilpy.evil.search import occurrences
from evilpy.heap.errors import Corruption
from evilpy.heap.heap import STATE, WORD, Edit, Value
from evilpy.heap.pages import SLOT_SIZE, cell_start, is_object, page_kind
from evilpy.heap.values import WORD_MASK, signed
from evilpy.inspection.names import printable
from evilpy.vm.machine import Machine
from structs.evilvm import FIRST_PAGE_ADDRESS
from structs.layout import sizeof

COUNT = re.compile(r"\b(len|capa|num\w*|used|entries_\w+)$")
MOST_SUSPECTS = 16
LONGEST_WRITE = 64 * WORD


class Suspect(NamedTuple):
    """A member that a raw write changed, and what it holds now."""

    edit: Edit
    holder: Value
    field: str
    content: int
    size: int

    def holds(self, value: int) -> bool:
        return (self.content - value) % (1 << 8 * self.size) == 0


def explain(vm: Machine, fault: Corruption) -> str:
    """Also settles the fault's `address`, `field`, `value` and `edit`. The heap may be in any state."""
    if fault.field != "the address":  # which a program asked for, and no write is behind
        with suppress(Exception):
            return Inquiry(vm, fault).verdict()
    return f"{fault.field} is {fault.value & WORD_MASK:#x}, {fault.problem}"


def blame(edit: Edit) -> str:
    path, _, line = edit.location.rpartition(":")
    linecache.checkcache(path)
    source = linecache.getline(path, int(line)).strip() if line.isdigit() else ""
    return f"{edit.action} at {edit.location}" + (f": {printable(source)}" if source else "")


class Inquiry:
    def __init__(self, vm: Machine, fault: Corruption) -> None:
        self.vm = vm
        self.fault = fault
        self.reporter = Reporter(vm)
        self.raw_edits = [edit for edit in reversed(vm.journal) if edit.kind == "raw"]
        self.is_stray = fault.address == fault.value  # all that the VM knew was a word that is no object
        self._name_holder()
        self.suspects = list(self._suspects())

    def verdict(self) -> str:
        fault = self.fault
        if self._find_own_word() or self._find_freed() or self._find_reference() or self._find_neighbour():
            return f"{self._headline()}\n  written by {blame(fault.edit)}" if fault.edit else self._headline()
        if text := self._ask_verifier():
            return text
        if self.is_stray and fault.value >= FIRST_PAGE_ADDRESS:
            self._find_any_holder()
        fault.edit = next(iter(self.raw_edits or reversed(self.vm.journal)), None)
        return f"{self._headline()}\n  the last edit was {blame(fault.edit)}" if fault.edit else self._headline()

    def _headline(self) -> str:
        fault = self.fault
        holder = f" of {self.reporter.label(fault.address)}" if self._is_slot(fault.address) else ""
        holder = " of the VM's state" if fault.address == STATE else holder
        return f"{fault.field}{holder} is {self._value()}, {fault.problem}"

    def _value(self) -> str:
        field, value = self.fault.field, self.fault.value
        if COUNT.search(field):
            return f"{signed(value)} ({value & WORD_MASK:#x})"
        is_reference = is_object(self.vm, value) and not field.endswith("flags")
        return f"{value & WORD_MASK:#x}" + (f" ({self.reporter.label(value)})" if is_reference else "")

    def _is_slot(self, address: int) -> bool:
        return 0 < address == cell_start(self.vm, address) and page_kind(self.vm, address) == SLOT_SIZE

    def _culprit(self, address: int, size: int = WORD) -> Edit | None:
        return next((edit for edit in self.raw_edits if -len(edit.after) < edit.address - address < size), None)

    def _suspects(self) -> Iterator[Suspect]:
        """The latest writes, and any earlier one that was into the slot at fault or of the value at fault."""
        fault = self.fault
        words = [(word & WORD_MASK).to_bytes(WORD, "little") for word in (fault.value, fault.address) if word]
        related = (
            edit
            for edit in self.raw_edits[MOST_SUSPECTS:]
            if edit.after in words or 0 <= edit.address - fault.address < SLOT_SIZE
        )
        for edit in (*self.raw_edits[:MOST_SUSPECTS], *islice(related, MOST_SUSPECTS)):
            end = 0
            for offset, before in enumerate(edit.before[:LONGEST_WRITE]):
                address = edit.address + offset
                if before != edit.after[offset] and address >= end and (place := self.reporter.places.of(address)):
                    start, size = place.lvalue.address, sizeof(place.lvalue.kind)
                    content, end = int.from_bytes(self.vm.read(start, size), "little"), start + size
                    yield Suspect(edit, place.holder or STATE, place.lvalue.path, content, size)

    def _name_holder(self) -> None:
        """A table or a buffer is named by way of its object."""
        fault, places = self.fault, self.reporter.places
        if fault.field.startswith("the word at "):
            if place := places.of(int(fault.field.split()[-1], 0)):
                fault.address, fault.field = place.holder, place.lvalue.path
        elif not self.is_stray and (whole := places.cell(cell_start(self.vm, fault.address))) and whole.lvalue.path:
            fault.field = f"{whole.lvalue.path}.{fault.field}" if fault.field.isidentifier() else fault.field
            fault.address = whole.holder

    def _accuse(self, suspect: Suspect) -> bool:
        fault = self.fault
        fault.edit, fault.address, fault.field, fault.value = suspect[:4]
        return True

    def _find_own_word(self) -> bool:
        fault = self.fault
        own = [suspect for suspect in self.suspects if suspect.holder == fault.address and not self.is_stray]
        found = [each for each in own if each.field == fault.field] or [each for each in own if each.holds(fault.value)]
        return bool(found) and self._accuse(found[0])

    def _find_freed(self) -> bool:
        """An object whose flags were overwritten with those of a free slot."""
        fault, slot = self.fault, self.fault.value
        if not self._is_slot(slot) or is_object(self.vm, slot) or not (edit := self._culprit(slot)):
            return False
        fault.problem = "which marks the slot as free while it is still in use"
        return self._accuse(Suspect(edit, slot, "basic.flags", self.vm.flags[slot], WORD))

    def _find_reference(self) -> bool:
        """A bad reference is often met far from where it is kept, so its value gives it away."""
        fault = self.fault
        for suspect in self.suspects if fault.address else ():
            if suspect.size >= WORD // 2 and suspect.holds(fault.address):
                if not self.is_stray:
                    fault.problem = f"and there {self._headline()}"
                return self._accuse(suspect)
        return False

    def _find_neighbour(self) -> bool:
        """Another member of the same object, such as a klass that does not go with the flags."""
        fault = self.fault
        for suspect in self.suspects:
            if suspect.holder == fault.address:
                fault.problem = f"but its {fault.field} is {self._value()}, {fault.problem}"
                return self._accuse(suspect)
        return False

    def _ask_verifier(self) -> str:
        """What the VM met may be a consequence of what is wrong with an edited object."""
        fault = self.fault
        holders = dict.fromkeys(suspect.holder for suspect in self.suspects if suspect.holder != STATE)
        check = self.reporter.inspector.check
        for problem in check(holders) or check() if holders else ():  # a buffer may serve others than its holder
            if edit := self._culprit(problem.location) or self._culprit(problem.address, SLOT_SIZE):
                met = f"\n  and then the VM found that {self._headline()}" if fault.address else ""
                fault.problem = f"which {problem.message}"
                self._accuse(Suspect(edit, problem.address, problem.field, problem.value, WORD))
                return f"{self._headline()}\n  written by {blame(edit)}{met}"
        return ""

    def _find_any_holder(self) -> None:
        fault = self.fault
        places = map(self.reporter.places.of, islice(occurrences(self.vm, fault.value), MOST_POINTERS))
        if place := next((place for place in places if place and place.holder), None):
            fault.address, fault.field = place.holder, place.lvalue.path
