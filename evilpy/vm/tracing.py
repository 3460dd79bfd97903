"""Running one instruction at a time, for the stepper and for watchpoints.

While there are tracers the interrupt word stays set, so the interpreter comes here from each safepoint and nothing
enters the optimised tier. With none, tracing costs nothing.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evilpy.heap.errors import Unwind
from evilpy.vm.frames import Frame
lazy from evilpy.vm.machine import Machine

# Called before each instruction, which is the one at `frame.pc - 1`. Ruby that a tracer runs is not traced.
type Tracer = Callable[[Frame], object]


class UnwindTracer(ABC):
    """A tracer that also follows an exception or a jump on its way down the frames."""

    @abstractmethod
    def arrive(self, frame: Frame, error: Unwind) -> None: ...

    @abstractmethod
    def depart(self, frame: Frame, error: Unwind) -> None: ...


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


def trace_unwinding(vm: Machine, frame: Frame, error: Unwind, departs: bool) -> None:
    followers = [tracer for tracer in list[object](vm.tracers) if isinstance(tracer, UnwindTracer)]
    if followers and not vm.is_in_tracer:
        vm.is_in_tracer = True
        try:
            for tracer in followers:
                (tracer.depart if departs else tracer.arrive)(frame, error)
        finally:
            vm.is_in_tracer = False
