"""Units of machine code, and the targets that they are made for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evilpy.heap.heap import Value
from evilpy.jit.profile import BlockKind
lazy from evilpy.jit.ir import Function, Version
lazy from evilpy.jit.snapshots import Snapshot
lazy from evilpy.vm.code import Handler
lazy from evilpy.vm.frames import Frame

CALLED = -1
MOST_PARAMETERS = 8  # that machine code passes to machine code


class Key(NamedTuple):
    """What a unit may take for granted about the frame that it runs."""

    iseq: Value
    pc: int  # where a running frame is taken over, or CALLED: the caller passes self, a block or env, and parameters
    kind: int = 0  # of self
    entry: Value = 0
    defined_class: Value = 0
    is_lambda: bool = False
    has_env: bool = False
    blocks: tuple[BlockKind, ...] = ()  # the frame's block, the block that that one yields to, and so on


@dataclass(eq=False)
class Plan:
    """What attempts at translating have learnt, by where it happened. Each attempt assumes the best of the rest."""

    needs_env: set[tuple[Any, ...]] = field(default_factory=set)
    widened: dict[tuple[Any, ...], int] = field(default_factory=dict)  # variables that a loop changes in kind
    irreducible: set[tuple[Any, ...]] = field(default_factory=set)


@dataclass(eq=False)
class Target:
    key: Key
    name: str
    heat: float = 0
    threshold: float = 0
    compilations: int = 0
    unit: Unit | None = None
    cell: int = 0  # the word through which machine code calls it, once something does
    cref: Value = 0  # of a method that machine code calls
    plan: Plan = field(default_factory=Plan)


@dataclass(eq=False)
class Unit:
    target: Target
    address: int = 0
    size: int = 0  # of its frame in the shadow stack, in words
    constants: set[Value] = field(default_factory=set)  # the objects whose addresses it holds
    versions: set[Version] = field(default_factory=set)
    misses: int = 0  # how often it has met what it was not made for
    blamed: set[tuple[object, ...]] = field(default_factory=set)
    points: list[int] = field(default_factory=list)
    libraries: list[object] = field(default_factory=list)  # they keep the machine code loaded
    draft: Function | None = None  # the IR, until it has been compiled well
    fuel: int = 0  # that a draft starts with
    tank: int = 0  # the cell with what is left of it


class Call(NamedTuple):
    """A place where machine code waits for other machine code."""

    name: str
    snapshot: Snapshot
    target: Target | None  # unless a table chose it
    result: Any  # the node that the callee's frame returns whatever its code says, as under `new`


class Request(NamedTuple):
    """A place where machine code has the interpreter's handler run one instruction."""

    name: str
    snapshot: Snapshot
    handler: Handler
    operand: Any
    operands: int
    notes: list[Callable[[Frame], None]]  # they see the operands first


class Pause(NamedTuple):
    """A place where machine code waits for the collector, or for a C function."""

    name: str
    snapshot: Snapshot
    way: Any
    result: Any = None
