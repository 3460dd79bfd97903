"""What machine code stands for: the frames that it has inlined, and the objects that it has put off making.

A snapshot says where each of their values is at one place in the code. From that the interpreter's own frames can be
rebuilt, whenever a guard fails or somebody wants to look.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from evilpy.heap.arrays import new_array
from evilpy.heap.heap import Value
from evilpy.heap.numbers import new_float
from evilpy.heap.strings import str_dup
from evilpy.heap.values import boolean
from evilpy.jit.ir import BOOL, DOUBLE, Node, Version, Way
from evilpy.vm.code import Code
from evilpy.vm.frames import Frame, block_to_proc, capture, new_block, use_env
from evilpy.vm.invocation import symbol_block
from evilpy.vm.objects import range_of
from evilpy.vm.unwinding import Jump, suspend
from structs.ruby26 import Qnil
lazy from evilpy.jit.builder import Path
lazy from evilpy.jit.flow import Flow
lazy from evilpy.vm.machine import Machine

# A frame's row of slots is self, the block, the variables and then the operand stack.
SELF, BLOCK, LOCALS = 0, 1, 2
CONTEXT = {"entry": "env_me", "defined_class": "env_defined_class", "cref": "env_cref"}  # a Frame's, and an env's
# The kernels that make the virtual objects of one part.
WRAPPERS: dict[str, Callable[[Machine, Value], Value]] = {
    "string": str_dup,
    "symbol": symbol_block,
    "proc": block_to_proc,
}


@dataclass(eq=False)
class Virtual:
    """An object that exists only in the optimiser's mind, until something needs its address."""

    shape: str  # "array", "range", "block", "jump" (one that an ensure clause holds up) or one of WRAPPERS
    parts: tuple[Operand, ...]
    home: Activation | None = None  # of a block: the frame that it was written in
    identity: object = field(default_factory=object)  # shared with its copies, in which some parts have become real

    def replacing(self, made: Virtual, node: Node) -> Operand:
        if self.identity is made.identity:
            return node
        parts = tuple(part.replacing(made, node) if isinstance(part, Virtual) else part for part in self.parts)
        return self if parts == self.parts else replace(self, parts=parts)


# A Ruby value: a tagged word, an unboxed Float, true or false as one bit, or a virtual object.
type Operand = Node | Virtual


@dataclass(eq=False)
class Activation:
    """A frame that exists while machine code is being made, and may never exist afterwards."""

    code: Code
    flow: Flow
    parent: Activation | None
    call_pc: int  # in the parent
    key: tuple[Any, ...]  # the calls that led here, which is what a second attempt at translating recognises
    owner: object  # for a frame of the core library, the program's call that it serves
    home: Activation | None = None  # the frame around a block, if that is inlined too
    outer: Node | None = None  # or else the environment around it
    env: Node | None = None  # set if the variables are on the heap
    context: dict[str, Node] = field(default_factory=dict)  # whatever of CONTEXT is not inherited
    is_lambda: bool = False
    result: Node | None = None
    pending: dict[int, list[Path]] = field(default_factory=dict)  # paths that wait for a basic block
    loops: dict[int, Any] = field(default_factory=dict)
    returns: list[Path] = field(default_factory=list)
    breaks: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.chain: tuple[Activation, ...] = (*self.parent.chain, self) if self.parent else (self,)
        self.level = len(self.chain) - 1


class Snapshot:
    __slots__ = ("activation", "envs", "pc", "places", "references", "rows")

    def __init__(self, activation: Activation, pc: int, rows: list[list[Operand | None]]) -> None:
        self.activation = activation
        self.pc = pc
        self.rows = rows
        # A place from 0 up is a word of the unit's frame. One below 0 counts from the frame's end.
        self.places: dict[Node, int] = {}
        self.envs = [env for each in activation.chain for env in (each.env, each.outer) if env]
        self.references: list[int] = []

    def nodes(self) -> list[Node]:
        found: dict[Node, None] = {}
        work: list[Operand | None] = [value for row in self.rows for value in row]
        for each in self.activation.chain:
            work += (each.env, each.outer, each.result, *each.context.values())
        while work:
            value = work.pop()
            if isinstance(value, Virtual):
                work += value.parts
            elif value and value.op != "const":
                found[value] = None
        return list(found)


class Exit(NamedTuple):
    way: Way | None
    label: str
    reason: str
    site: tuple[object, ...]  # the instruction to blame
    place: str  # its file and line
    version: Version | None = None

    @property
    def snapshot(self) -> Snapshot:
        assert self.way
        snapshot: Snapshot = self.way.snapshot
        return snapshot

    def checking(self, version: Version) -> Exit:
        return self._replace(version=version)


_WORD, _DOUBLE = struct.Struct("q"), struct.Struct("d")


class Rebuilder:
    """Makes the frames of one snapshot from the words that machine code stored."""

    def __init__(self, vm: Machine, snapshot: Snapshot, word_at: Callable[[int], int]) -> None:
        self.vm = vm
        self.snapshot = snapshot
        self.word_at = word_at
        self.frames: list[Frame] = []
        self.made: dict[object, Value] = {}

    def build(self, caller: Frame, depth: int) -> list[Frame]:
        chain = self.snapshot.activation.chain
        resume_at = (*(callee.call_pc + 1 for callee in chain[1:]), self.snapshot.pc)
        for activation, row, pc in zip(chain, self.snapshot.rows, resume_at, strict=True):
            frame = Frame.__new__(Frame)
            frame.caller, frame.depth, frame.pc = caller, depth + activation.level + 1, pc
            self.frames.append(frame)
            self._fill(frame, activation, row)
            caller = frame
        return self.frames

    def _fill(self, frame: Frame, activation: Activation, row: Sequence[Operand | None]) -> None:
        vm, end = self.vm, LOCALS + len(activation.code.iseq.locals)
        frame.code, frame.is_lambda, frame.env = activation.code, activation.is_lambda, 0
        frame.outer = self.value(activation.outer) if activation.outer else 0
        if activation.home:
            frame.outer = capture(vm, self.frames[activation.home.level])
        for name, column in CONTEXT.items():
            own = activation.context.get(name)
            setattr(frame, name, self.value(own) if own else getattr(vm, column)[frame.outer])
        frame.result = self.value(activation.result) if activation.result else 0
        frame.self = self.value(row[SELF])
        frame.block = self.value(row[BLOCK]) if row[BLOCK] else vm.env_block[frame.outer]
        if activation.env:
            use_env(vm, frame, self.value(activation.env))
        else:
            frame.locals = self.values(row[LOCALS:end])
        frame.stack = self.values(row[end:])

    def values(self, operands: Iterable[Operand | None]) -> list[Value]:
        return [self.value(operand) for operand in operands]

    def value(self, operand: Operand | None) -> Value:
        if operand is None:
            return Qnil
        if isinstance(operand, Virtual):
            if operand.identity not in self.made:
                self.made[operand.identity] = self._make(operand, self.values(operand.parts))
            return self.made[operand.identity]
        word: Any = operand.data if operand.op == "const" else self.word_at(self.snapshot.places[operand])
        if operand.type == DOUBLE:
            return new_float(self.vm, word if operand.op == "const" else _DOUBLE.unpack(_WORD.pack(word))[0])
        return boolean(word) if operand.type == BOOL else int(word)

    def _make(self, virtual: Virtual, parts: list[Value]) -> Value:
        vm = self.vm
        if virtual.home:
            home = self.frames[virtual.home.level]
            return new_block(vm, parts[0], capture(vm, home), home.self)
        if virtual.shape == "array":
            return new_array(vm, parts)
        if virtual.shape == "jump":
            return suspend(vm, Jump(parts[1] >> 1, self.frames[parts[2] >> 1].depth, parts[0]))
        if virtual.shape == "range":
            return range_of(vm, parts[0], parts[1], parts[2] == boolean(True))
        return WRAPPERS[virtual.shape](vm, parts[0])
