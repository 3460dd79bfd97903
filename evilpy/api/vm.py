"""VM: one heap with Ruby running on it."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from weakref import WeakValueDictionary

from evilpy.api.conversion import to_ruby
from evilpy.api.errors import ApiError, EditRefused, Misuse, UndoError
from evilpy.api.history import DEFAULT_BUDGET, History, Undone
from evilpy.api.ref import Ref
from evilpy.api.translation import python_error
from evilpy.api.verbs import InspectionVerbs, What, is_path
from evilpy.core.startup import new_machine
from evilpy.evil.staleness import StaleMethod, leave_caches_stale, stale_methods
from evilpy.heap.errors import Raise
from evilpy.heap.heap import DEFAULT_LIMIT, Edit, Value
from evilpy.heap.values import WORD_MASK, signed
from evilpy.jit import Mode, Report, attach, report_of
from evilpy.vm.entry import entered, expose
from evilpy.vm.evaluation import start_eval, start_main_script, top_binding
from evilpy.vm.machine import Machine
lazy from evilpy.evil.dry_run import listing
lazy from evilpy.evil.host import inspector_of
lazy from evilpy.evil.reports import Reporter, WordChange
lazy from evilpy.evil.watching import Watch, Watchpoints, watchpoints
lazy from evilpy.inspection import Inspector
lazy from evilpy.inspection.results import Problem

LONGEST_LABEL = 60
OWN_MODULES = ("evilpy.", "contextlib", "collections.abc", "_collections_abc")


def _bytes(source: str | bytes) -> bytes:
    if not isinstance(source, str | bytes):
        raise TypeError(f"Ruby source must be str or bytes, not {type(source).__name__}")
    return source.encode(errors="surrogateescape") if isinstance(source, str) else source


def _label(source: bytes) -> str:
    text = " ".join(source[: 4 * LONGEST_LABEL].decode(errors="replace").split())
    return f"`{text[:LONGEST_LABEL]}{'...' * (len(text) > LONGEST_LABEL)}`"


def _caller() -> str:
    """The line of Python that is using the API."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(OWN_MODULES):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


class VM(InspectionVerbs):
    def __init__(
        self,
        heap_limit: int | None = None,
        gc_stress: bool = False,
        jit: Mode = True,
        undo_budget: int = DEFAULT_BUDGET,
    ) -> None:
        """`heap_limit` and `undo_budget` are in bytes."""
        if jit not in (True, False, "eager"):
            raise ValueError(f'jit must be True, False or "eager", not {jit!r}')
        for name, size in ("heap_limit", heap_limit or 0), ("undo_budget", undo_budget):
            if not isinstance(size, int):
                raise TypeError(f"{name} is a number of bytes, such as 64 << 20, not {size!r}")
        self.machine = machine = new_machine(DEFAULT_LIMIT if heap_limit is None else heap_limit)
        machine.collector.stress = gc_stress
        machine.interrupt[0] |= gc_stress
        attach(machine, jit)
        self.heap = HeapView(self)
        self._callback_error: Exception | None = None
        self._refs: WeakValueDictionary[int, Ref] = WeakValueDictionary()
        machine.collector.root_sources.append(lambda: machine.collector.mark(self._held()))
        top_binding(machine)
        machine.handles.clear()
        self.history = History(machine, self._refs, undo_budget)

    @property
    def optimizations(self) -> Report:
        """What the optimiser has compiled and given up so far."""
        return report_of(self.machine)

    # Running Ruby

    def eval(self, source: str | bytes, path: str = "(eval)", line: int = 1) -> Ref:
        """Runs Ruby as one step. Local variables last from one eval to the next."""
        text = _bytes(source)
        with self.step(_label(text)) as machine:
            return self.ref(machine.finish(start_eval(machine, text, top_binding(machine), path, line)))

    def run(self, path: str | os.PathLike[str], source: str | bytes | None = None) -> Ref:
        """Runs a file, or `source` under that name, as the main program. Later evals see its variables."""
        text = Path(path).read_bytes() if source is None else _bytes(source)
        with self.step(f"the run of {os.fspath(path)}") as machine:
            return self.ref(machine.finish(start_main_script(machine, text, os.fspath(path))))

    @contextmanager
    def step(self, label: str) -> Iterator[Machine]:
        """Enters the machine. All that happens inside is one step for undo, and Ruby's errors come out as Python's."""
        with self.looking(label) as machine:
            yield machine

    @contextmanager
    def looking(self, label: str = "") -> Iterator[Machine]:
        """Enters the machine. Without a label this starts no step: for work that only reads, or nearly."""
        machine, outermost = self.machine, not self.machine.is_entered
        failure: Exception | None = None
        if outermost:
            self._notice_plain_writes()
            machine.host_location = _caller()
            if label:
                self.history.begin(label)
        try:
            with entered(machine):
                try:
                    yield machine
                except Raise as error:
                    failure = python_error(self, error)
                except ApiError as error:
                    failure = error
                if outermost and machine.watchpoints:
                    self._watchpoints.leave()
        except Raise as error:
            failure = python_error(self, error)
        finally:
            if outermost and self.machine.is_exposed:
                self.history.settle()
        if outermost and label and (machine.dry_run is not None or isinstance(failure, EditRefused | Misuse)):
            self.history.withdraw_if_empty()
        if outermost and self._callback_error:
            failure, self._callback_error = self._callback_error, None
            raise failure
        if failure:
            raise failure from None

    @contextmanager
    def reading(self) -> Iterator[Machine]:
        """For work that runs no Ruby and writes nothing, which needs no entry and no step unless it fails."""
        try:
            yield self.machine
        except (Raise, IndexError) as error:
            with self.looking():
                raise error from None

    def guarded[**Arguments, Result](self, callback: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        """For Python that Ruby calls back. Its exception interrupts Ruby, and then reaches Python as it was."""

        def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            try:
                return callback(*arguments, **keywords)
            except Exception as error:
                self._callback_error = error
                raise Raise("Interrupt", "") from None

        return call

    # Objects

    def ref(self, word: int) -> Ref:
        """The object for a VALUE: an address, or a tagged word."""
        made = Ref(self, signed(word), self.history.current.number)
        if not self.machine.tampered and not made.exists_in(self.machine):
            raise Misuse(f"{word:#x} is neither an immediate nor the address of an object")
        self._refs[id(made)] = made
        return made

    def wrap(self, item: object) -> Ref:
        """A new Ruby object from None, a bool, number, str, bytes, list, tuple or dict. A Ref stays as it is."""
        with self.looking():
            return self.ref(self.value_of(item))

    def value_of(self, item: object) -> Value:
        """The VALUE of a Ref or of plain data. It lasts until the machine is left."""
        return to_ruby(self.machine, item, self._own_value, {})

    def _own_value(self, item: object) -> Value:
        if not isinstance(item, Ref):
            raise Misuse(f"a Python {type(item).__name__} has no Ruby equivalent")
        if item.vm is not self:
            raise Misuse("this Ref belongs to another VM")
        return item.value

    def address_of(self, what: What) -> int:
        """Source text is evaluated without becoming a step of its own."""
        if isinstance(what, str) and is_path(what):
            return self.inspector.resolve(what)
        if isinstance(what, str):
            with self.looking() as machine:
                return machine.finish(start_eval(machine, _bytes(what), top_binding(machine), "(eval)")) & WORD_MASK
        return (what if isinstance(what, int) else self._own_value(what)) & WORD_MASK

    def _held(self) -> list[Value]:
        return [ref.word for ref in self._refs.values()]

    @cached_property
    def inspector(self) -> Inspector:
        return inspector_of(self.machine, self._held)

    # Taking things back

    @property
    def journal(self) -> list[Edit]:
        """The edits that stand, oldest first, each with its bytes before and after, its name and its source line."""
        self._notice_plain_writes()
        return list(self.machine.journal)

    def describe(self, edits: Iterable[Edit]) -> list[WordChange]:
        """Edits member by member, named by the heap as it is now."""
        return Reporter(self.machine).changes(edits)

    def last_changes(self) -> list[WordChange]:
        """What the edits of the last step changed."""
        self._notice_plain_writes()
        return self.describe(self.history.last_edits)

    def dry_run(self, work: str | Callable[[], object]) -> list[WordChange]:
        """The words that the edits in some Ruby source, or in a Python function, would change. None is made.

        Each edit is tried on the heap as it stands. Whatever else the code does, it does.
        """
        with listing(self.machine) as edits:
            self.eval(work) if isinstance(work, str) else work()
        return self.describe(edits)

    def undo(self) -> Undone:
        """Takes back the last eval or edit."""
        self._before_time_travel()
        return self.history.undo()

    def redo(self) -> Undone:
        self._before_time_travel()
        return self.history.redo()

    @contextmanager
    def sandbox(self) -> Iterator[None]:
        """Rolls back all that the block did to the heap, however the block ends."""
        self._before_time_travel()
        self.history.begin("")
        self.history.held_from.append(self.history.current.number)
        try:
            yield
        finally:
            self._before_time_travel()
            self.history.roll_back(self.history.held_from.pop())

    # Watching

    @property
    def _watchpoints(self) -> Watchpoints:
        return watchpoints(self.machine)

    @property
    def watches(self) -> list[Watch]:
        return list(self._watchpoints.readings)

    def watch(
        self, what: What, field: str | None = None, callback: Callable[[WordChange], object] | None = None
    ) -> Watch:
        """Notes who changes an object, or one member or instance variable of it. Ruby runs slowly meanwhile."""
        value = signed(self.address_of(what))
        with self.looking():
            return self._watchpoints.add(value, field or "", self.guarded(callback or (lambda change: None)))

    def unwatch(self, what: What | Watch | None = None) -> int:
        """Ends one watch, an object's, or all. Gives their number."""
        value = signed(self.address_of(what)) if isinstance(what, Ref | int | str) else None
        return self._watchpoints.remove(lambda watch: what is None or watch is what or watch.value == value)

    @property
    def stale_caches(self) -> bool:
        """For teaching: whether caches miss raw writes and edits of method tables, as CRuby's do."""
        return self.machine.caches.missed is not None

    @stale_caches.setter
    def stale_caches(self, is_on: bool) -> None:
        with self.looking() as machine:
            leave_caches_stale(machine, is_on)

    def stale(self) -> list[StaleMethod]:
        """Each cached method that a lookup would no longer find, beside the one that it would."""
        with self.looking() as machine:
            return stale_methods(machine)

    def _before_time_travel(self) -> None:
        if self.machine.is_entered:
            raise UndoError("the heap cannot go back or forward while Ruby is running")
        self._notice_plain_writes()

    def _notice_plain_writes(self) -> None:
        if self.machine.is_exposed and not self.machine.is_entered:
            self.history.notice_plain_writes()
            self.history.settle()

    def _expose(self) -> None:
        if not self.machine.is_exposed:
            self.history.settle()
            expose(self.machine)


class HeapView:
    """`vm.heap`."""

    def __init__(self, vm: VM) -> None:
        self._vm = vm

    @property
    def buffer(self) -> ctypes.Array[ctypes.c_ubyte]:
        """The heap's bytes themselves. An address is an index, and Ruby sees a write at its very next instruction."""
        self._vm._expose()
        return self._vm.machine.memory.buffer

    def check(self, limit: int = 100) -> list[Problem]:
        """What is wrong with the heap: empty when it is sound."""
        return self._vm.inspector.check(limit=limit)
