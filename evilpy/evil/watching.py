"""Watchpoints. The VM's own writes pass no door, so while there are any, bytes are compared at each instruction."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from evilpy.evil import lvalues
from evilpy.evil.editing import need_slot, refuse
from evilpy.evil.reports import Reporter, WordChange
from evilpy.heap import journal
from evilpy.heap.arrays import ary_ptr
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import hash_entry_at
from evilpy.heap.heap import WORD, Edit, Value
from evilpy.heap.pages import SLOT_SIZE, is_object, room_at
from evilpy.heap.strings import str_ptr
from evilpy.heap.values import WORD_MASK, type_of
from evilpy.model.hierarchy import origin_of
from evilpy.model.ivars import is_instance_id, ivar_items, ivar_lookup
from evilpy.vm.backtraces import qualified_name
from evilpy.vm.frames import Frame
from evilpy.vm.machine import Machine
from evilpy.vm.tracing import add_tracer
from structs import ruby26 as c
from structs.layout import sizeof

LONGEST_BUFFER = 1 << 16
MOST_CHANGES = 10_000


@dataclass(eq=False, repr=False)
class Watch:
    """One object, or one field of it. `changes` has what was seen, oldest first."""

    value: Value
    label: str
    field: str
    report: Callable[[WordChange], object]
    held: Value = 0  # lives as long as the watch
    changes: list[WordChange] = dataclasses.field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Watch of {self.field + ' of ' if self.field else ''}{self.label}: {len(self.changes)} seen>"


@dataclass
class Reading:
    spans: dict[int, bytes]  # by address
    variables: dict[int, Value]  # by ID, wherever they are kept


def _buffer(vm: Machine, value: Value) -> int:
    """Where an object's contents are, if they are outside its slot and are not its instance variables."""
    match type_of(vm, value):
        case c.T_STRING:
            return str_ptr(vm, value)
        case c.T_ARRAY:
            return ary_ptr(vm, value)
        case c.T_HASH:
            return hash_entry_at(vm, value, 0)
        case c.T_STRUCT if not vm.flags[value] & c.RSTRUCT_EMBED_LEN_MASK:
            return vm.RStruct_ptr[value]
        case c.T_CLASS | c.T_MODULE:
            return vm.id_table_items[vm.RClass_m_tbl[origin_of(vm, value)]]
    return 0


def _read(vm: Machine, watch: Watch) -> Reading:
    """A broken object is read as far as it goes."""
    value, reading = watch.value, Reading({}, {})
    with suppress(Raise, IndexError):
        if watch.field.startswith("@"):
            reading.variables[vm.known_id(watch.field)] = ivar_lookup(vm, value, vm.known_id(watch.field))
        elif watch.field:
            member = _member(vm, value, watch.field)
            reading.spans[member.address] = journal.read(vm, member.address, sizeof(member.kind))
        else:
            is_plain = type_of(vm, value) == c.T_OBJECT
            reading.spans[value] = vm.read(value, sizeof(c.RBasic) if is_plain else SLOT_SIZE)
            if (room := room_at(vm, buffer := _buffer(vm, value))) > 0:
                reading.spans[buffer] = vm.read(buffer, min(room, LONGEST_BUFFER))
            reading.variables = {name: held for name, held in ivar_items(vm, value) if is_instance_id(name)}
    return reading


def _member(vm: Machine, value: Value, path: str) -> lvalues.Lvalue:
    found = lvalues.slot_lvalue(vm, value)
    for name in path.split("."):
        found = lvalues.member(vm, found if found.is_aggregate else lvalues.target(vm, found), name)
    return found


class Watchpoints:
    def __init__(self, vm: Machine) -> None:
        self.vm = vm
        self.readings: dict[Watch, Reading] = {}
        self._running: tuple[Frame, int] | None = None  # the program's last instruction
        self._edit: Edit | None = None  # the last since then
        vm.write_listeners.append(self._note)
        vm.on_reset.append(self._start_again)
        vm.collector.root_sources.append(self._mark)

    def add(self, value: Value, name: str, report: Callable[[WordChange], object], held: Value = 0) -> Watch:
        vm = self.vm
        need_slot(vm, value, "watch")
        if name.startswith("@"):
            if not is_instance_id(vm.intern(name)):
                raise refuse(f"'{name}' is not the name of an instance variable", "NameError")
        elif name:
            _member(vm, value, name)
        if not self.readings:
            add_tracer(vm, self._trace)
        watch = Watch(value, Reporter(vm).label(value), name, report, held)
        self.readings[watch], self._edit = _read(vm, watch), None
        return watch

    def remove(self, is_chosen: Callable[[Watch], bool]) -> int:
        chosen = [watch for watch in self.readings if is_chosen(watch)]
        for watch in chosen:
            del self.readings[watch]
        if chosen and not self.readings:
            self.vm.tracers.remove(self._trace)
        return len(chosen)

    def _mark(self) -> None:
        for watch, reading in self.readings.items():
            self.vm.collector.mark((watch.value, watch.held, *reading.variables.values()))

    def _note(self, edit: Edit) -> None:
        self._edit = edit

    def _start_again(self) -> None:
        self.remove(lambda watch: not all(is_object(self.vm, value) for value in (watch.value, watch.held) if value))
        self.readings = {watch: _read(self.vm, watch) for watch in self.readings}
        self._running = self._edit = None

    def _trace(self, frame: Frame) -> None:
        self.poll()
        while frame.depth and frame.code.iseq.core:
            frame = frame.caller
        self._running = (frame, frame.pc) if frame.depth else None

    def poll(self) -> None:
        """Reports what has changed since the last look."""
        found = []
        for watch, former in self.readings.items():
            if (present := _read(self.vm, watch)) != former:
                self.readings[watch] = present
                found += [(watch, change) for change in self._differences(watch, former, present)]
        self._edit = None
        for watch, change in found:
            watch.changes.append(change)
            del watch.changes[:-MOST_CHANGES]
            watch.report(change)

    def leave(self) -> None:
        """For when no instruction follows."""
        self.poll()
        self._running = None

    def _cause(self) -> tuple[str, str]:
        if self._edit:
            return self._edit.action, self._edit.location
        if not self._running:
            return "a call", self.vm.location()
        frame, pc = self._running
        iseq = frame.code.iseq
        name, operand, line = iseq.instructions[pc - 1]
        method = qualified_name(self.vm, frame.entry, iseq.name) if frame.entry else iseq.name
        step = f"{operand}=" if name == "setinstancevariable" else getattr(operand, "name", name)
        return f"{step} in {method}", f"{iseq.path}:{line}"

    def _differences(self, watch: Watch, former: Reading, present: Reading) -> list[WordChange]:
        """A buffer that has moved is compared with what it held in its old place."""
        vm, cause, reporter = self.vm, self._cause(), Reporter(self.vm)
        edits: list[Edit] = []
        for (address, after), before in zip(present.spans.items(), [*former.spans.values(), b""], strict=False):
            edits += journal.changes(vm, address, before[: len(after)].ljust(len(after), b"\0"), *cause)
        changes = reporter.changes(edits)
        for name in former.variables | present.variables:
            words = [reading.variables.get(name, c.Qundef) for reading in (former, present)]
            if words[0] != words[1]:
                was, now = ((word & WORD_MASK).to_bytes(WORD, "little") for word in words)
                old, new = ("unset" if word == c.Qundef else reporter.label(word) for word in words)
                holder = watch.value, reporter.label(watch.value), vm.id_name(name)
                changes.append(WordChange(watch.value, was, now, *holder, old, new, [], *cause))
        return changes


def watchpoints(vm: Machine) -> Watchpoints:
    """The one set of a VM."""
    vm.watchpoints = known = vm.watchpoints or Watchpoints(vm)
    return cast("Watchpoints", known)
