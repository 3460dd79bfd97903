"""The state of translating bytecode into IR: the inlined frames, what is known of each value, and the ways out.

An instruction's lowering leaves its operands on the stack until its last guard, so that a snapshot taken on the way
shows the state before the instruction, and the interpreter can run all of it again.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from evilpy.compiler.opcodes import stack_effect
from evilpy.heap.heap import STATE, WORD, Value
from evilpy.heap.pages import is_object
from evilpy.heap.values import has_type, is_immediate
from evilpy.jit.builder import Builder, Path, Unreachable
from evilpy.jit.folding import Tag
from evilpy.jit.ir import BOOL, DOUBLE, INT, VOID, Field, Function, Node, Version, Way
from evilpy.jit.kernel_library import INLINE_LIMIT
from evilpy.jit.kernels import Inliner
from evilpy.jit.profile import BOXED, Site, kind_of
from evilpy.jit.snapshots import LOCALS, Activation, Exit, Operand, Snapshot, Virtual
from evilpy.jit.units import Pause, Unit
from evilpy.model.caches import CONSTANTS
from evilpy.model.classes import module_name
from evilpy.model.hierarchy import ext_of
from structs.ruby26 import (
    FIXNUM_FLAG,
    FLONUM_FLAG,
    FLONUM_MASK,
    IMMEDIATE_MASK,
    SYMBOL_FLAG,
    T_CLASS,
    Qfalse,
    Qnil,
    Qtrue,
)
lazy from evilpy.heap.memory import Column
lazy from evilpy.jit.compiler import Compiler

OBJECT = Tag(IMMEDIATE_MASK, 0)


class Generic(Exception):
    """The optimiser has no form for this use of an instruction, so the interpreter's handler will run it."""


class Translator(Builder):
    activation: Activation

    def __init__(self, compiler: Compiler, unit: Unit) -> None:
        super().__init__(Function(unit.target.name), compiler.kernels.mask)
        self.compiler = compiler
        self.vm = vm = compiler.vm
        self.unit = unit
        self.plan = unit.target.plan
        self.must_restart = False
        self.kernels = Inliner(self, compiler.kernels, INLINE_LIMIT)
        self.pc = 0
        self.instruction_count = 0
        self.way_count = 0
        self.frame_places: dict[Node, int] = {}
        self.samples: dict[Node, Value] = {}  # what a node held in the frame that got hot
        self.expected: dict[Node, int] = {}  # the kinds that the profile has for a builtin's operands
        # At an instruction whose guards have failed before: the paths on which one fails, and the slots to start from.
        self.fallback: tuple[list[Path], list[list[Any]]] | None = None
        self.tags = {
            vm.cInteger: Tag(FIXNUM_FLAG, FIXNUM_FLAG),
            vm.cNilClass: Tag(-1, Qnil),
            vm.cFloat: Tag(FLONUM_MASK, FLONUM_FLAG),
            vm.cSymbol: Tag(0xFF, SYMBOL_FLAG),
            vm.cTrueClass: Tag(-1, Qtrue),
            vm.cFalseClass: Tag(-1, Qfalse),
        }
        self.shapes = {"array": vm.cArray, "range": vm.cRange, "string": vm.cString, "proc": vm.cProc}
        self.nil = self.value(Qnil)
        self._versions: dict[Value, Version] = {}

    # Values

    def value(self, value: Value) -> Node:
        node = self.const(value)
        if is_immediate(value):
            node.kind = kind_of(self.vm, value)
        else:
            self.unit.constants.add(value)
        return node

    def kind(self, value: Any) -> int:
        if isinstance(value, Virtual):
            return self.shapes.get(value.shape, 0)
        if value.type == DOUBLE:
            return self.vm.cFloat
        if value.op == "const" and value.type == BOOL:
            return self.vm.cTrueClass if value.data else self.vm.cFalseClass
        if value.op == "const" and is_immediate(value.data):
            return kind_of(self.vm, value.data)
        if value.op == "or" and value.args[1].op == "const" and value.args[1].data & FIXNUM_FLAG:
            return self.vm.cInteger
        kind: int = value.kind or self.path.known.get(("kind", value), 0)
        return kind

    def tag_of(self, node: Node) -> Tag | None:
        kind = node.kind or self.path.known.get(("kind", node))
        return self.tags.get(kind, OBJECT) if kind and kind != self.vm.cFloat | BOXED else None

    def know(self, node: Node, kind: int) -> Node:
        """This holds across calls too: whatever rewrites a klass word makes running machine code hand over."""
        self.path.known["kind", node] = kind
        return node

    def expect_profiled(self) -> None:
        """Offers a kernel the kinds that the instruction's operands have always had, to guard for if it tests them."""
        instruction = self.activation.code.iseq.instructions[self.pc]
        for operand, *seen in zip(self.top(stack_effect(instruction)[0]), *self.profile.seen, strict=False):
            kinds = set(seen) - {self.vm.cFloat} if self.vm.cFloat | BOXED in seen else set(seen)
            if len(kinds) == 1 and not self.fallback and isinstance(operand, Node) and not self.kind(operand):
                kind = kinds.pop()
                if self.is_class(kind & ~BOXED) and operand.type == INT:
                    self.expected[operand] = kind

    def is_class(self, address: Value) -> bool:
        """A profile does not keep its classes alive."""
        return is_object(self.vm, address) and has_type(self.vm, address, T_CLASS)

    def field(self, column: Column) -> Field:
        return self.compiler.kernels.field(column)

    def read(self, column: Column, address: Node | int) -> Node:
        return self.load(self.field(column), self.const(address) if isinstance(address, int) else address)

    # The frame

    @property
    def row(self) -> list[Any]:
        return self.path.slots[self.activation.level]

    def top(self, count: int) -> list[Any]:
        return self.row[len(self.row) - count :]

    def replace(self, count: int, *results: Operand) -> None:
        self.row[len(self.row) - count :] = results

    def without_dead(self, row: list[Any], pc: int) -> list[Any]:
        live = self.activation.flow.live[pc]
        if live != -1:
            for slot in range(len(self.activation.code.iseq.locals)):
                if not live >> slot & 1:
                    row[LOCALS + slot] = None
        return row

    @property
    def profile(self) -> Site:
        site: Site = self.activation.code.profile.sites.get(self.pc) or Site()
        return site

    @property
    def site(self) -> tuple[object, ...]:
        return self.activation.owner, self.activation.code.slot, self.pc

    def begin(self, pc: int) -> None:
        """Goes to the boundary before an instruction."""
        self.pc = pc
        if self.path.has_effects:
            self.path.has_effects, self.path.way = False, None

    # Snapshots

    def _snapshot(self, pc: int) -> Snapshot:
        rows = [row.copy() for row in self.path.slots[: self.activation.level + 1]]
        self.without_dead(rows[-1], pc)
        return Snapshot(self.activation, pc, rows)

    def _locate(self, snapshot: Snapshot, node: Node, place: int) -> None:
        snapshot.places[node] = place
        if node.type not in (DOUBLE, BOOL) and self.kind(node) not in self.tags:
            snapshot.references.append(place)

    def way(self) -> Way:
        """Guards share one snapshot until something happens that must not happen twice."""
        if not self.path.way:
            snapshot, stores = self._snapshot(self.pc), list[tuple[int, Node]]()
            for node in snapshot.nodes():
                if ("spilled", node) in self.path.known:
                    self._locate(snapshot, node, self.frame_places[node])
                else:
                    stores.append((-1 - len(stores), node))
                    self._locate(snapshot, node, -len(stores))
            self.way_count += 1
            self.path.way = Way(f"L{self.way_count}", snapshot, stores)
        return self.path.way

    def spill(self, consumed: int, *others: Node) -> Snapshot:
        """Takes a call's operands off the stack, and stores all that is needed after it."""
        self.replace(consumed)
        snapshot = self._snapshot(self.pc + 1)
        for node in (*snapshot.nodes(), *others):
            place = self.frame_places.setdefault(node, len(self.frame_places))
            if ("spilled", node) not in self.path.known:
                self.emit("spill", VOID, node, data=place)
                self.path.known["spilled", node] = True
            self._locate(snapshot, node, place)
        return snapshot

    def after_call(self, results: Sequence[Operand]) -> None:
        self.replace(0, *results)
        self.path.memory, self.path.way, self.path.has_effects = {}, None, False
        self.pc += 1
        self.anchor()
        self.pc -= 1

    def anchor(self) -> None:
        self.emit("anchor", VOID, data=self.failure("version"))

    def poll(self) -> None:
        way = self.way()
        self.emit("poll", VOID, data=Pause("interrupt", way.snapshot, way))
        self.path.memory = {}

    # Guards

    def failure(self, reason: str) -> Exit:
        way = self.way()
        return Exit(way, way.label, reason, self.site, self.place())

    def place(self) -> str:
        """The program's line, also inside the core library."""
        activation, pc = self.activation, self.pc
        while activation.code.iseq.core and activation.parent:
            activation, pc = activation.parent, activation.call_pc
        return f"{activation.code.iseq.path}:{activation.code.iseq.instructions[pc].line}"

    def guard(self, condition: Node, reason: str) -> None:
        if not self.fallback:
            return super().guard(condition, reason)
        holds, fails = self.branch(condition, (8, 1))
        if fails:
            self._fall_back(fails)
        if not holds:
            raise Unreachable
        self.path = holds
        return None

    def give_up(self, reason: str) -> NoReturn:
        if not self.fallback:
            super().give_up(reason)
        self._fall_back(self.path)
        raise Unreachable

    def _fall_back(self, path: Path) -> None:
        assert self.fallback
        paths, slots = self.fallback
        path.slots = [row.copy() for row in slots]
        paths.append(path)

    def leave(self, reason: str) -> NoReturn:
        """Hands over to the interpreter here, whatever has failed before."""
        super().give_up(reason)

    def assert_version(self, klass: Value) -> None:
        """What is being built relies on this class's methods, ancestors or ivar indexes, or else on CONSTANTS."""
        if klass not in self._versions:
            vm = self.vm
            if klass == CONSTANTS:
                name, address = "constants", STATE + self.field(vm.vm_global_constant_state).offset
            else:
                self.value(klass)
                name, address = module_name(vm, klass), ext_of(vm, klass) + self.field(vm.ext_class_serial).offset
            self._versions[klass] = Version(name, klass, address, vm.read_words(address, 1)[0])
            self.unit.versions.add(self._versions[klass])
        label = f"{self.activation.code.iseq.name}@{self.pc}"
        self.emit("assert_version", VOID, data=Exit(None, label, "version", (), "", self._versions[klass]))

    def offset(self, address: Node, words: int) -> Node:
        return self.op("add", address, words * WORD)
