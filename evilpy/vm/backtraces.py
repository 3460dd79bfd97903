"""Backtraces: a cheap record at the raise, and its lines only when somebody asks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from evilpy.heap.arrays import ary_values, hidden_array
from evilpy.heap.heap import Value
from evilpy.heap.values import fixnum
from evilpy.model.classes import attached_object, module_name
from evilpy.model.constants import has_permanent_name
from evilpy.model.hierarchy import is_module, is_singleton
from evilpy.model.methods import CFUNC
from evilpy.vm.code import loaded_iseq
from evilpy.vm.frames import Frame, home_entry
lazy from evilpy.vm.machine import Machine

# Calls that CRuby leaves out of its backtraces.
UNSEEN: tuple[str, ...] = ("raise", "fail", "new", "send", "__send__", "caller", "caller_locations")
UNSEEN += ("method_missing", "const_missing", "dispatch")
PROC_CALLS = ("call", "[]", "===", "yield")


class Location(NamedTuple):
    path: str
    line: int
    label: str
    base_label: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:in '{self.label}'"


def record_backtrace(vm: Machine) -> Value:
    """A hidden Array with four words for each level: the iseq and line of a place, a method entry, and whose it is.

    The core library shows as C does in CRuby: only the method that the program called, at the place of the call.
    """
    builtins = {depth: entry for depth, entry, *_ in reversed(vm.active_builtins)}
    words: list[Value] = []
    core_entry = 0
    for frame in vm.frames(peek=True):
        iseq = frame.code.iseq
        if iseq.core:
            core_entry = frame.entry if iseq.kind == "method" else core_entry
            continue
        line = fixnum(frame.line)
        is_top = frame.depth == vm.frame.depth
        if called := builtins.get(frame.depth) or core_entry or (not is_top and _passed_through(frame)):
            words += (frame.code.slot, line, called, fixnum(False))
        words += (frame.code.slot, line, home_entry(vm, frame), fixnum(True))
        core_entry = 0
    return hidden_array(vm, words)


def _passed_through(frame: Frame) -> Value:
    """A builtin such as instance_eval has ended by the time that its block runs, but the call site remembers it."""
    method = getattr(frame.code.instructions[frame.pc - 1][1], "method", None)
    return method.entry if method and method.kind == CFUNC else 0


def locations(vm: Machine, record: Value) -> Iterator[Location]:
    words = iter(ary_values(vm, record))
    known: dict[tuple[Value, ...], Location | None] = {}  # deep recursion repeats a few levels many times
    for level in zip(words, words, words, words, strict=False):
        if level not in known:
            known[level] = _location(vm, *level)
        if location := known[level]:
            yield location


def _location(vm: Machine, slot: Value, line: Value, entry: Value, is_own: Value) -> Location | None:
    iseq, _, levels = loaded_iseq(vm, slot)
    if is_own == fixnum(False):
        name = vm.id_name(vm.me_called_id[entry])
        is_unseen = name in UNSEEN or (vm.me_owner[entry] == vm.cProc and name in PROC_CALLS)
        return None if is_unseen else Location(iseq.path, line >> 1, qualified_name(vm, entry, name), name)
    label = qualified_name(vm, entry, iseq.name) if entry else iseq.name
    if levels:
        label = f"block in {label}" if levels == 1 else f"block ({levels} levels) in {label}"
    return Location(iseq.path, line >> 1, label, iseq.name)


def qualified_name(vm: Machine, entry: Value, name: str) -> str:
    """`Dog#speak` or `Dog.create`; only `speak` when the owner has no name."""
    owner, separator = vm.me_owner[entry], "#"
    if is_singleton(vm, owner):
        owner, separator = attached_object(vm, owner), "."
    return (
        f"{module_name(vm, owner)}{separator}{name}" if is_module(vm, owner) and has_permanent_name(vm, owner) else name
    )
