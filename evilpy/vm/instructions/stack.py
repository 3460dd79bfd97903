"""Instructions that only move values about on the operand stack."""

from __future__ import annotations

from evilpy.vm.code import instruction
from evilpy.vm.frames import Frame
lazy from evilpy.vm.machine import Machine


@instruction()
def nop(vm: Machine, frame: Frame, _: None) -> None:
    """Does nothing."""


@instruction()
def pop(vm: Machine, frame: Frame, _: None) -> None:
    """a ->"""
    frame.stack.pop()


@instruction()
def dup(vm: Machine, frame: Frame, _: None) -> None:
    """a -> a a"""
    frame.stack.append(frame.stack[-1])


@instruction()
def dupn(vm: Machine, frame: Frame, count: int) -> None:
    """a b -> a b a b"""
    frame.stack += frame.stack[-count:]


@instruction()
def swap(vm: Machine, frame: Frame, _: None) -> None:
    """a b -> b a"""
    frame.stack.append(frame.stack.pop(-2))


@instruction()
def opt_reverse(vm: Machine, frame: Frame, count: int) -> None:
    """a b c -> c b a"""
    frame.stack[-count:] = frame.stack[-count:][::-1]


@instruction()
def topn(vm: Machine, frame: Frame, depth: int) -> None:
    """Copies a value from further down: a b c -> a b c a"""
    frame.stack.append(frame.stack[-1 - depth])


@instruction()
def setn(vm: Machine, frame: Frame, depth: int) -> None:
    """Overwrites a value further down: a b c -> c b c"""
    frame.stack[-1 - depth] = frame.stack[-1]


@instruction()
def adjuststack(vm: Machine, frame: Frame, count: int) -> None:
    """a b c ->"""
    del frame.stack[len(frame.stack) - count :]
