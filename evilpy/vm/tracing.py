"""Running one instruction at a time, for the stepper and for watchpoints.

While there are tracers the interrupt word stays set, so the interpreter comes here from each safepoint and nothing
enters the optimised tier. With none, tracing costs nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias

from evilpy.vm.frames import Frame

if TYPE_CHECKING:
    from evilpy.vm.machine import Machine

# Called before each instruction, which is the one at `frame.pc - 1`. Ruby that a tracer runs is not traced.
Tracer: TypeAlias = Callable[[Frame], object]


def add_tracer(vm: Machine, tracer: Tracer) -> None:
    vm.tracers.append(tracer)
    vm.interrupt[0] = 1


@contextmanager
def tracing(vm: Machine, tracer: Tracer) -> Iterator[None]:
    add_tracer(vm, tracer)
    try:
        yield
    finally:
        vm.tracers.remove(tracer)


def run_traced(vm: Machine, frame: Frame) -> None:
    handler, operand = frame.code.instructions[frame.pc]
    frame.pc += 1
    if not vm.is_in_tracer:
        vm.is_in_tracer = True
        try:
            for tracer in vm.tracers.copy():
                tracer(frame)
        finally:
            vm.is_in_tracer = False
    handler(vm, frame, operand)
