"""Undo and redo. A step keeps the former contents of the pages that it changed, and crossing it exchanges them."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from itertools import compress, count
from operator import not_
from typing import NamedTuple
from weakref import WeakValueDictionary

from evilpy.api.errors import UndoError
from evilpy.heap import journal
from evilpy.heap.allocator import GRANULE
from evilpy.heap.heap import JOURNAL_LENGTH, STATE, Edit
from evilpy.heap.pages import is_object
from evilpy.model.symbols import SavedNames
from evilpy.vm.machine import C_CODE, Machine
from structs.evilvm import FIRST_PAGE_ADDRESS, PAGE_SIZE
lazy from evilpy.api.ref import Ref

DEFAULT_BUDGET = 256 << 20
ZERO_PAGE = bytes(PAGE_SIZE)
EVERY_SLOT = -1
MARKED = b"\0" + b"\1" * 255


class Undone(NamedTuple):
    """A step that was undone or redone, and what it did outside the heap, which stays as it is."""

    label: str
    irreversible: tuple[str, ...]

    def __str__(self) -> str:
        return self.label + (f" (not taken back: {', '.join(self.irreversible)})" if self.irreversible else "")


@dataclass
class Step:
    label: str  # empty for what merely looking at objects changes after an undo, such as new names
    number: int
    # As they are on the other side of the step:
    tampered: bool
    names: SavedNames
    pages: dict[int, bytes] = field(default_factory=dict)  # by page number
    edits: deque[Edit] = field(default_factory=lambda: deque(maxlen=JOURNAL_LENGTH))
    effects: set[str] = field(default_factory=set)
    survivors: int = EVERY_SLOT  # the marks that all its collections agree on: any other slot may have a new tenant
    orphans: WeakValueDictionary[int, Ref] = field(default_factory=WeakValueDictionary)  # valid again after a redo

    @property
    def size(self) -> int:
        return (
            sum(PAGE_SIZE for page in self.pages.values() if page is not ZERO_PAGE) + self.survivors.bit_length() // 8
        )

    def absorb(self, later: Step) -> None:
        self.pages = later.pages | self.pages
        self.edits += later.edits
        self.effects |= later.effects
        self.survivors &= later.survivors


class Shadow:
    """The heap's pages as they were when last compared."""

    def __init__(self, vm: Machine) -> None:
        self.vm = vm
        self.pages: list[bytes] = []
        self._views: list[memoryview] = []
        self.catch_up()

    def catch_up(self) -> dict[int, bytes]:
        """Copies the pages that have changed, and gives their former contents."""
        pages, views, buffer = self.pages, self._views, memoryview(self.vm.bytes)
        in_use = max(min(self.vm.vm_high_water[STATE], self.vm.limit), FIRST_PAGE_ADDRESS) // PAGE_SIZE
        while len(pages) > in_use and pages[-1] is ZERO_PAGE:
            pages.pop()
        pages += [ZERO_PAGE] * (in_use - len(pages))
        views += [buffer[page * PAGE_SIZE : (page + 1) * PAGE_SIZE] for page in range(len(views), len(pages))]
        # startswith compares with memcmp, and copies nothing.
        are_same = map(bytes.startswith, pages, views, strict=False)
        former = {page: pages[page] for page in compress(count(), map(not_, are_same))}
        for page in former:
            pages[page] = ZERO_PAGE if ZERO_PAGE.startswith(views[page]) else bytes(views[page])
        return former

    def exchange(self, others: dict[int, bytes]) -> None:
        self.pages += [ZERO_PAGE] * (max(others, default=0) + 1 - len(self.pages))
        for page, data in others.items():
            others[page], self.pages[page] = self.pages[page], data
            self.vm.store(page * PAGE_SIZE, data)


class History:
    """The last step stays open until the next begins, so a program that runs once pays for no comparison."""

    def __init__(self, vm: Machine, refs: WeakValueDictionary[int, Ref], budget: int) -> None:
        self.vm = vm
        self.refs = refs
        self.budget = budget
        self.shadow = Shadow(vm)
        self.done: deque[Step] = deque()
        self.undone: list[Step] = []
        self.current = Step("", 0, vm.tampered, vm.save_names())
        self.forgotten = 0
        self.held_from: list[int] = []  # the steps that `with` blocks must be able to go back to, whatever they cost
        self._numbers = count(1)
        self._size = 0
        self._redoable: list[Step] = []  # before the current step began
        vm.write_listeners.append(lambda edit: self.current.edits.append(edit))
        vm.collector.weak_holders.append(self._note_survivors)

    @property
    def labels(self) -> list[str]:
        return [step.label for step in (*self.done, self.current) if step.label]

    @property
    def last_edits(self) -> list[Edit]:
        return list((self.current if self.current.label or not self.done else self.done[-1]).edits)

    def withdraw_if_empty(self) -> None:
        """An edit that was refused or only tried is no step, and leaves what can be redone."""
        self.settle()
        if not self.current.pages:
            self.current.label, self.undone = "", self._redoable

    def begin(self, label: str) -> None:
        self.settle()
        self._open(label)

    def settle(self) -> None:
        """Counts all that has changed so far as part of the current step."""
        self.current.pages = self.shadow.catch_up() | self.current.pages
        self.current.effects |= self.vm.effects
        self.vm.effects.clear()
        self.vm.iseqs_kept = self.vm.last_iseq_handle

    def notice_plain_writes(self) -> None:
        """What changed since the heap settled was written straight to the buffer. That is a step too."""
        if former := self.shadow.catch_up():
            self._open("a write to the buffer")
            self.current.pages = former
            for page, data in former.items():
                for edit in journal.changes(self.vm, page * PAGE_SIZE, data, "a write to the buffer", "Python"):
                    journal.record(self.vm, edit)

    def _open(self, label: str) -> None:
        self._redoable, self.undone = [] if self.current.pages else self.undone, []
        if self.current.label:
            self._push(self.current)
        elif self.done:
            previous = self._pop()
            previous.absorb(self.current)
            self._push(previous)
        self.current = Step(label, next(self._numbers), self.vm.tampered, self.vm.save_names())
        while self._size > self.budget and self.done[0].number < min(self.held_from, default=self.current.number):
            self._size -= self.done.popleft().size
            self.forgotten += 1

    def _push(self, step: Step) -> None:
        self.done.append(step)
        self._size += step.size

    def _pop(self) -> Step:
        self._size -= self.done[-1].size
        return self.done.pop()

    def undo(self) -> Undone:
        if not self.current.label and not self.done:
            beyond = f": {self.forgotten:,} earlier steps did not fit the undo budget" if self.forgotten else ""
            raise UndoError(f"there is nothing to undo{beyond}")
        self.settle()
        step = self.current
        self._stop_at_c(step, *([] if step.label else [self.done[-1]]))
        self._go_back(step)
        if not step.label:
            self._go_back(step := self._pop())
        self.undone.append(step)
        return self._arrive(step)

    def redo(self) -> Undone:
        if not self.undone:
            raise UndoError("there is nothing to redo")
        self.settle()
        self._stop_at_c(self.current)
        self._go_back(self.current)
        step = self.undone.pop()
        self._cross(step)
        self.vm.journal += step.edits
        self._orphan_refs(step)
        for key, ref in list(step.orphans.items()):
            self.refs[key], ref.undone_in = ref, ""
        step.orphans.clear()
        self._push(step)
        return self._arrive(step)

    def roll_back(self, number: int) -> tuple[str, ...]:
        """Takes back, for good, every step from this one on. Gives what they did outside the heap."""
        self.settle()
        self._stop_at_c(self.current, *(step for step in self.done if step.number >= number))
        steps = [self.current]
        while self.done and self.done[-1].number >= number:
            steps.append(self._pop())
        for step in steps:
            self._go_back(step)
        self.undone.clear()
        self._arrive(steps[-1])
        return tuple(sorted({effect for step in steps for effect in step.effects}))

    def _cross(self, step: Step) -> None:
        self.shadow.exchange(step.pages)
        step.names = self.vm.exchange_names(step.names)
        self.vm.tampered, step.tampered = step.tampered or self.vm.is_exposed, self.vm.tampered

    @staticmethod
    def _stop_at_c(*steps: Step) -> None:
        for step in steps:
            if C_CODE in step.effects:
                raise UndoError(
                    f"undo stops at C code: {step.label or 'a step'} ran a C extension, "
                    "whose own memory would then point to objects that are gone"
                )

    def _go_back(self, step: Step) -> None:
        self._cross(step)
        for _ in range(min(len(step.edits), len(self.vm.journal))):
            self.vm.journal.pop()
        step.orphans.update(self._orphan_refs(step))

    def _arrive(self, step: Step) -> Undone:
        self.current = Step("", next(self._numbers), self.vm.tampered, self.vm.save_names())
        self.vm.reset_caches()
        lost, self.vm.effects = self.vm.effects, set()  # what went with the caches
        return Undone(step.label, tuple(sorted(step.effects | lost)))

    def _orphan_refs(self, step: Step) -> dict[int, Ref]:
        """A Ref from before the step kept its object alive. A newer one holds only if its object is older too."""
        marks = b"" if step.survivors == EVERY_SLOT else step.survivors.to_bytes(self._mark_count(step), "little")
        orphans = {}
        for key, ref in list(self.refs.items()):
            if ref.since >= step.number:
                index = (ref.word - FIRST_PAGE_ADDRESS) // GRANULE
                survived = step.survivors == EVERY_SLOT or marks[index : index + 1] == b"\1"
                if not (ref.exists_in(self.vm) and (survived or not is_object(self.vm, ref.word))):
                    ref.undone_in = step.label or "a step"
                    orphans[key] = self.refs.pop(key)
        return orphans

    @staticmethod
    def _mark_count(step: Step) -> int:
        return step.survivors.bit_length() // 8 + 1

    def _note_survivors(self) -> None:
        start = self.vm.marks_start
        marks = self.vm.scratch.bytes[
            start + FIRST_PAGE_ADDRESS // GRANULE : start + len(self.shadow.pages) * PAGE_SIZE // GRANULE
        ]
        self.current.survivors &= int.from_bytes(marks.translate(MARKED), "little")
