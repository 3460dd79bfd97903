"""Builds IR along paths. Each path knows what has been computed, tested and loaded on it, so nothing is done twice."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, NoReturn

from evilpy.jit import folding
from evilpy.jit.ir import BOOL, DOUBLE, INT, VOID, Block, Field, Function, Node, Way

ANYTHING = "anything"  # the family of a remembered answer that any store may change
FORM = "form"  # where an object keeps its instance variables; moving them outdates all that was loaded
NEARBY = 1 << 15  # how far an access may lie from its masked address: within the reservation's slack


class Unreachable(Exception):
    """The path has ended, in the middle of whatever was being built on it."""


class GiveUp(NamedTuple):
    """How a kernel that stands alone fails."""

    reason: str
    label: str = "give up"


class Path:
    __slots__ = ("block", "has_effects", "known", "memory", "slots", "way")

    def __init__(self, block: Block) -> None:
        self.block = block
        self.known: dict[object, Any] = {}  # true for good: pure results, outcomes of tests, kinds of values
        self.memory: dict[tuple[Any, ...], Any] = {}  # true until a store to the family that starts the key
        self.slots: list[list[Any]] = []  # the variables of each Ruby frame, and then of each kernel
        self.way: Way | None = None  # the last snapshot, if running again from there would repeat no effect
        self.has_effects = False

    def fork(self, block: Block) -> Path:
        other = Path(block)
        other.known, other.memory = self.known.copy(), self.memory.copy()
        other.slots = [row.copy() for row in self.slots]
        other.way, other.has_effects = self.way, self.has_effects
        return other


class Builder:
    def __init__(self, function: Function, mask: int) -> None:
        self.function = function
        self.mask = mask
        self.constants: dict[tuple[str, object], Node] = {}
        self.stored: set[object] = set()  # families
        self.path = Path(self.new_block())
        self.true, self.false = self.const(True, BOOL), self.const(False, BOOL)

    # Values

    def new_block(self) -> Block:
        self.function.blocks.append(Block(len(self.function.blocks)))
        return self.function.blocks[-1]

    def node(self, op: str, type_: str, args: tuple[Node, ...] = (), data: Any = None) -> Node:
        self.function.node_count += 1
        return Node(self.function.node_count, op, type_, args, data)

    def emit(self, op: str, type_: str, *args: Node, data: Any = None) -> Node:
        node = self.node(op, type_, args, data)
        self.path.block.nodes.append(node)
        return node

    def parameter(self, type_: str = INT) -> Node:
        self.function.parameters.append(self.node("parameter", type_))
        return self.function.parameters[-1]

    def const(self, value: float, type_: str = INT) -> Node:
        key = type_, repr(value) if type_ == DOUBLE else value
        if key not in self.constants:
            self.constants[key] = self.node("const", type_, (), value)
        return self.constants[key]

    def pure(self, op: str, type_: str, *args: Node, data: Any = None) -> Node:
        known, key = self.path.known, (op, args, data)
        node: Node | None = known.get(key)
        if node is None:
            node = known[key] = self.emit(op, type_, *args, data=data)
        return node

    def op(self, name: str, left: Node, right: Node | int) -> Node:
        """Arithmetic or a comparison, worked out now as far as what is known allows."""
        other = self.const(right) if isinstance(right, int) else right
        return folding.binary(self, name, left, other)

    def negate(self, condition: Node) -> Node:
        if condition.op == "const":
            return self.const(not condition.data, BOOL)
        return condition.args[0] if condition.op == "not" else self.pure("not", BOOL, condition)

    def select(self, condition: Node, then: Node, otherwise: Node) -> Node:
        outcome = self.outcome(condition)
        if outcome is not None or then is otherwise:
            return then if outcome else otherwise
        return self.pure("select", then.type, condition, then, otherwise)

    def kind(self, value: Any) -> int:
        """A VALUE's class, if that is known. Only the translator of Ruby knows any."""
        return 0

    def tag_of(self, node: Node) -> folding.Tag | None:
        """What its kind says of a VALUE's low bits."""
        return None

    # Memory

    def _place(self, field: Field, address: Node) -> tuple[Field, Node]:
        """Moves a constant part of the address into the offset, and masks the rest to keep it in the reservation."""
        if address.op == "add" and address.args[1].op == "const" and 0 <= address.args[1].data < NEARBY:
            address, field = address.args[0], field._replace(offset=field.offset + address.args[1].data)
        return field, address if field.region == "cells" else self.op("and", address, self.mask)

    def load(self, field: Field, address: Node) -> Node:
        field, address = self._place(field, address)
        key = field.family, address, field.offset, field.code
        node: Node | None = self.path.memory.get(key)
        if node is None:
            node = self.path.memory[key] = self.emit("load", DOUBLE if field.code == "d" else INT, address, data=field)
        return node

    def store(self, field: Field, address: Node, value: Node) -> None:
        field, address = self._place(field, address)
        self.emit("store", VOID, address, value, data=field)
        self.forget((field.family,), address, field.offset)
        if field.code in "qd":
            self.path.memory[field.family, address, field.offset, field.code] = value

    def forget(self, families: Iterable[object], address: Node | None = None, offset: int = 0) -> None:
        """After a store: to a known word, or else to anywhere in these families."""
        changed = {ANYTHING, *families}
        self.stored |= changed
        self.path.has_effects = True
        self.path.memory = {
            key: value
            for key, value in ({} if FORM in changed else self.path.memory).items()
            if (abs(key[2] - offset) >= 8 if key[1] is address and len(key) == 4 else key[0] not in changed)
        }

    # Control

    def outcome(self, condition: Node) -> bool | None:
        if condition.op == "const":
            return bool(condition.data)
        if condition.op != "not":
            return self.path.known.get(condition)
        opposite = self.path.known.get(condition.args[0])
        return None if opposite is None else not opposite

    @staticmethod
    def learn(path: Path, condition: Node, outcome: bool) -> None:
        if condition.op == "not":
            condition, outcome = condition.args[0], not outcome
        path.known[condition] = outcome

    def branch(self, condition: Node, weights: tuple[int, int] | None = None) -> tuple[Path | None, Path | None]:
        """The path on which a condition holds and the path on which it does not, where there is one."""
        path, outcome = self.path, self.outcome(condition)
        if outcome is not None:
            return (path, None) if outcome else (None, path)
        yes, no = self.new_block(), self.new_block()
        yes.predecessors, no.predecessors = [path.block], [path.block]
        self.emit("branch", VOID, condition, data=(yes, no, weights))
        other, path.block = path.fork(no), yes
        self.learn(path, condition, True)
        self.learn(other, condition, False)
        return path, other

    def failure(self, reason: str) -> Any:
        self.function.can_fail = True
        return GiveUp(reason)

    def guard(self, condition: Node, reason: str) -> None:
        outcome = self.outcome(condition)
        if outcome is False:
            self.give_up(reason)
        if outcome is None:
            self.emit("guard", VOID, condition, data=self.failure(reason))
            self.learn(self.path, condition, True)

    def give_up(self, reason: str) -> NoReturn:
        self.emit("exit", VOID, data=self.failure(reason))
        raise Unreachable

    def jump(self, block: Block) -> None:
        self.emit("jump", VOID, data=(block,))
        block.predecessors.append(self.path.block)

    def join(self, paths: Sequence[Path]) -> None:
        """Goes on from where paths meet. Variables that differ between them are nodes of one type by now, or lost."""
        if not paths:
            raise Unreachable
        first, *others = paths
        if others:
            block = self.new_block()
            for row, column in differences(paths):
                first.slots[row][column] = self._phi(block, paths, [path.slots[row][column] for path in paths])
            for self.path in paths:
                self.jump(block)
            for other in others:
                first.known = dict(first.known.items() & other.known.items())
                first.memory = dict(first.memory.items() & other.memory.items())
                first.way = first.way if first.way is other.way else None
                first.has_effects |= other.has_effects
            first.block = block
        self.path = first

    def _phi(self, block: Block, paths: Sequence[Path], values: list[Any]) -> Node | None:
        if not all(isinstance(value, Node) and value.type == values[0].type for value in values):
            return None
        block.phis.append(self.node("phi", values[0].type, tuple(values)))
        kinds = set()
        for self.path, value in zip(paths, values, strict=True):
            kinds.add(self.kind(value))
        block.phis[-1].kind = kinds.pop() if len(kinds) == 1 else 0
        return block.phis[-1]

    def open_loop(self, places: Iterable[tuple[int, int]]) -> dict[tuple[int, int], Node]:
        """Starts a loop's first block, with a phi for each of these variables."""
        path, header, phis = self.path, self.new_block(), {}
        self.jump(header)
        for row, column in places:
            value = path.slots[row][column]
            path.slots[row][column] = phis[row, column] = self.node("phi", value.type, (value,))
        header.phis = list(phis.values())
        path.block, path.memory, path.way = header, {}, None
        return phis

    def close_loop(self, header: Block, phis: dict[tuple[int, int], Node]) -> None:
        for (row, column), phi in phis.items():
            phi.args += (self.path.slots[row][column],)
        self.jump(header)


def differences(paths: Sequence[Path]) -> list[tuple[int, int]]:
    """The row and column of each variable that is not the same on all of these paths."""
    return [
        (row, column)
        for row, versions in enumerate(zip(*(path.slots for path in paths), strict=True))
        if versions.count(versions[0]) != len(versions)
        for column, values in enumerate(zip(*versions, strict=True))
        if values.count(values[0]) != len(values)
    ]
