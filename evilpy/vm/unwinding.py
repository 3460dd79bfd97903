"""Leaving frames early: exceptions, and break, return and throw across frames."""

from __future__ import annotations

from evilpy.heap.allocator import new_slot
from evilpy.heap.errors import ImmediateExit, Raise, Unwind
from evilpy.heap.heap import Value
from evilpy.heap.values import imemo_flags, is_imemo
from evilpy.vm.exceptions import materialize
from evilpy.vm.frames import Frame, env_chain
from evilpy.vm.tracing import trace_unwinding
from structs.evilvm import IMEMO_THROW_DATA
lazy from evilpy.vm.machine import Machine

RETURN, BREAK = 1, 2


class Jump(Unwind):
    """Goes to the frame at `depth`. RETURN leaves that frame with `value`; BREAK ends the call that it is making."""

    def __init__(self, state: int, depth: int, value: Value) -> None:
        self.state = state
        self.depth = depth
        self.value = value


def leave_frame(vm: Machine, frame: Frame, value: Value) -> None:
    vm.frame = frame.caller
    frame.caller.stack.append(frame.result or value)


def unwind(vm: Machine, error: Unwind, base: Frame) -> bool:
    """Pops frames until one can go on, and says whether one above `base` could."""
    jump = error if isinstance(error, Jump) else None
    exception = materialize(vm, error) if isinstance(error, Raise) else 0
    while (frame := vm.frame) is not base:
        if vm.tracers:
            vm.keep(jump.value if jump else exception)
            trace_unwinding(vm, frame, error, departs=False)
        arrived = jump if jump and jump.depth == frame.depth else None
        if arrived and arrived.state == BREAK:
            frame.stack.append(arrived.value)
            return True
        iseq = frame.code.iseq
        for entry in () if isinstance(error, ImmediateExit) and not iseq.core else iseq.catch_table:
            if entry.start < frame.pc <= entry.end and (exception or (jump and entry.kind == "ensure")):
                frame.stack[entry.depth :] = [suspend(vm, jump) if jump else exception]
                frame.pc = entry.target
                vm.last_raise = error
                return True
        if vm.tracers:
            trace_unwinding(vm, frame, error, departs=True)
        if arrived:
            leave_frame(vm, frame, arrived.value)
            return True
        vm.frame = frame.caller
    return False


def suspend(vm: Machine, jump: Jump) -> Value:
    data = new_slot(vm, imemo_flags(IMEMO_THROW_DATA), 0)
    vm.throw_obj[data], vm.throw_target[data], vm.throw_state[data] = jump.value, jump.depth, jump.state
    return data


def resume(vm: Machine, caught: Value) -> Unwind:
    """Carries on with what a rescue or ensure clause stopped."""
    if is_imemo(vm, caught, IMEMO_THROW_DATA):
        return Jump(vm.throw_state[caught], vm.throw_target[caught], vm.throw_obj[caught])
    # A fault keeps its Python side, which says which word is to blame.
    return vm.last_raise if isinstance(vm.last_raise, Raise) and vm.last_raise.exception == caught else Raise.of(caught)


def break_from(vm: Machine, frame: Frame, value: Value) -> Unwind:
    """`break` ends the call that the block was written on, which must still be running."""
    if frame.is_lambda:
        return Jump(RETURN, frame.depth, value)
    for home in vm.frames(peek=True):
        if home.env == frame.outer:
            call = home.code.iseq.instructions[home.pc - 1].operand
            if getattr(call, "block", None) is frame.code.iseq:
                return Jump(BREAK, home.depth, value)
            break
    return Raise("LocalJumpError", "break from proc-closure", reason=vm.symbol("break"), exit_value=value)


def return_from(vm: Machine, frame: Frame, value: Value) -> Unwind:
    """`return` in a block leaves the nearest lambda or method that the block is written in."""
    while frame.code.iseq.kind == "class":
        frame = frame.caller
    scopes = {ep for ep, _ in env_chain(vm, frame.outer)}
    for home in vm.frames(peek=True):
        is_around = home.depth == frame.depth or home.env in scopes
        if is_around and (home.is_lambda or home.code.iseq.kind in ("method", "top")):
            return Jump(RETURN, home.depth, value)
    return Raise("LocalJumpError", "unexpected return", reason=vm.symbol("return"), exit_value=value)
