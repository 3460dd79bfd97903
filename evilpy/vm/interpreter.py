"""The dispatch loop, and the safepoints between its instructions."""

from __future__ import annotations

from functools import partial

from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.vm.code import ENTERED, SWITCHED
from evilpy.vm.exceptions import as_unwind
from evilpy.vm.frames import Frame
from evilpy.vm.tracing import run_traced
from evilpy.vm.unwinding import Jump, unwind
lazy from evilpy.vm.host_stack import on_fresh_stack
lazy from evilpy.vm.machine import Machine

# Only a builtin that calls Ruby nests this loop, and each level takes some of the C stack.
MAX_NESTING = 21_000
NESTING_PER_STACK = 1_000


def run(vm: Machine, base: Frame, signal: int = ENTERED) -> Value:
    """Runs the frames above `base` until the lowest of them returns, and gives its result."""
    vm.nesting += 1
    try:
        if vm.nesting > MAX_NESTING:
            raise Raise("SystemStackError", "stack level too deep")
        if vm.nesting % NESTING_PER_STACK or not vm.may_leave_stack():
            return _run(vm, base, signal)
        return on_fresh_stack(partial(_run, vm, base, signal))
    finally:
        vm.nesting -= 1
        vm.frame = base


def _run(vm: Machine, base: Frame, signal: int) -> Value:
    """This is the handle scope. Every new object is a handle, so whatever the Python code below holds stays alive.

    Handles made above this point are dropped at each safepoint, where the frames hold all that still matters.
    """
    handles, floor = vm.handles, len(vm.handles)
    while True:
        try:
            _dispatch(vm, base, floor, signal)
        except (Exception, KeyboardInterrupt) as caught:
            error = as_unwind(vm, caught).with_traceback(None)
        else:
            handles[floor:] = [base.stack.pop()]
            return handles[floor]
        if not unwind(vm, error, base):
            handles[floor:] = [error.value if isinstance(error, Jump) else getattr(error, "exception", 0)]
            raise error
        signal = SWITCHED


def _dispatch(vm: Machine, base: Frame, floor: int, signal: int | None) -> None:
    interrupt = vm.interrupt
    while (frame := vm.frame) is not base:
        if interrupt[0]:
            _safepoint_in(vm, frame, floor)
            if vm.tracers:
                run_traced(vm, frame)
                continue
        code = frame.code
        if signal == ENTERED:
            code.heat += 1
            if code.heat > vm.hot_threshold:
                del vm.handles[floor:]
                signal = vm.run_optimized(frame)
                if signal:
                    continue
        instructions = code.instructions
        signal = None
        while not signal:
            handler, operand = instructions[frame.pc]
            frame.pc += 1
            signal = handler(vm, frame, operand)


def _safepoint_in(vm: Machine, frame: Frame, floor: int) -> None:
    del vm.handles[floor:]
    frame.pc += 1  # what goes wrong here is the next instruction's to catch
    safepoint(vm)
    frame.pc -= 1


def safepoint(vm: Machine) -> None:
    vm.interrupt[0] = vm.collector.stress or bool(vm.tracers)
    vm.collector.at_safepoint()
    while vm.postponed:
        vm.postponed.popleft()()
