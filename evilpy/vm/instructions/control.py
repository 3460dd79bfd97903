"""Instructions that choose what runs next."""

from __future__ import annotations

from typing import NoReturn

from evilpy.heap.arrays import ary_values
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.values import boolean, is_truthy
from evilpy.model.hierarchy import is_module
from evilpy.vm.code import ENTERED, SWITCHED, instruction
from evilpy.vm.frames import Frame
from evilpy.vm.unwinding import break_from, leave_frame, resume, return_from
from structs.ruby26 import Qnil
lazy from evilpy.vm.machine import Machine


@instruction()
def jump(vm: Machine, frame: Frame, target: int) -> int | None:
    """Going backward is a loop coming round, and so a safepoint."""
    is_loop = target < frame.pc
    frame.pc = target
    return ENTERED if is_loop else None


@instruction()
def branchif(vm: Machine, frame: Frame, target: int) -> int | None:
    """condition ->"""
    return jump(vm, frame, target) if frame.stack.pop() & ~Qnil else None


@instruction()
def branchunless(vm: Machine, frame: Frame, target: int) -> int | None:
    """condition ->"""
    return None if frame.stack.pop() & ~Qnil else jump(vm, frame, target)


@instruction()
def branchnil(vm: Machine, frame: Frame, target: int) -> int | None:
    """value ->"""
    return jump(vm, frame, target) if frame.stack.pop() == Qnil else None


@instruction()
def leave(vm: Machine, frame: Frame, _: None) -> int:
    """Ends the frame, and pushes its result on the caller's stack: value ->"""
    leave_frame(vm, frame, frame.stack[-1])
    return SWITCHED


@instruction()
def throw(vm: Machine, frame: Frame, kind: str) -> NoReturn:
    """Starts a break or a return that crosses frames, or resumes what a clause stopped: value ->"""
    value = frame.stack.pop()
    if kind == "again":
        raise resume(vm, value)
    raise (break_from if kind == "break" else return_from)(vm, frame, value)


def _matches(vm: Machine, kind: str, pattern: Value, value: Value) -> bool:
    if kind == "rescue" and not is_module(vm, pattern):
        raise Raise("TypeError", "class or module required for rescue clause")
    return is_truthy(pattern if kind == "when" else vm.call(pattern, "===", value))


@instruction()
def checkmatch(vm: Machine, frame: Frame, kind: str) -> None:
    """Whether any of a list of patterns matches: value patterns -> boolean"""
    value, patterns = frame.stack[-2:]
    frame.stack[-2:] = [boolean(any(_matches(vm, kind, pattern, value) for pattern in ary_values(vm, patterns)))]
