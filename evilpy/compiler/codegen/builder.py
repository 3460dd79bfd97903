"""The state of code generation for one scope: instructions so far, the depth of the stack, and labels."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

from evilpy.compiler.codegen.assembly import Label, PendingEntry, assemble
from evilpy.compiler.iseq import Instruction, Iseq, Local
from evilpy.compiler.opcodes import stack_effect
from evilpy.compiler.tree import LocalVariable, Node, Scope

# By the class of a node: how to compute it (`used` says whether to leave its value), and how to branch on it.
_EMITTERS: dict[type, Callable[[Builder, Any, bool], None]] = {}
_BRANCHERS: dict[type, Callable[[Builder, Any, Label, bool], None]] = {}


def emits[Function: Callable[..., None]](kind: type) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        _EMITTERS[kind] = function
        return function

    return register


def branches_on[Function: Callable[..., None]](kind: type) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        _BRANCHERS[kind] = function
        return function

    return register


class Region:
    """Code that break, next, redo, retry and return must know they are in."""

    def __init__(
        self,
        kind: Literal["loop", "protected", "handler"],
        start: Label,
        exits: dict[str, Label] | None = None,
        cleanup: Node | None = None,
    ) -> None:
        self.kind = kind
        self.bounds = [start]  # where it starts and stops, in turn: an inlined ensure clause makes a gap
        self.exits = exits or {}  # by keyword
        self.cleanup = cleanup

    def pieces(self) -> list[tuple[Label, Label]]:
        return list(zip(self.bounds[::2], self.bounds[1::2], strict=True))


class Builder:
    def __init__(self, scope: Scope, path: str, core: bool) -> None:
        self.scope = scope
        self.path = path
        self.core = core
        self.line = scope.line
        self.depth = 0
        self.code: list[Instruction] = []
        self.regions: list[Region] = []
        self.entries: list[PendingEntry] = []
        self.statements: list[tuple[int, int]] = []
        self.inlined = 0  # instructions spent on copies of ensure clauses

    def build(self) -> Iseq:
        scope = self.scope
        for statement in scope.prologue:
            self.compute(statement, False)
        start = self.here()
        self.regions.append(Region("loop", start, {"redo": start}))
        self.push(scope.body)
        self.emit("leave")
        instructions, catch_table, statements = assemble(self.code, self.entries, self.statements)
        return Iseq(
            *(scope.kind, scope.name, self.path, scope.line, instructions, scope.slot_names(), scope.parameters),
            *(catch_table, self.core, scope.last_line, statements),
        )

    def child(self, scope: Scope) -> Iseq:
        return Builder(scope, self.path, self.core).build()

    def compute(self, node: Node, used: bool) -> None:
        self.line = node.line or self.line
        if id(node) in self.scope.statement_lines:
            self._begin_statement(self.scope.statement_lines[id(node)][1])
        _EMITTERS[type(node)](self, node, used)

    def _begin_statement(self, line: int) -> None:
        if not self.statements or self.statements[-1][1] != line:
            self.statements.append((len(self.code), line))

    def push(self, node: Node) -> None:
        self.compute(node, True)

    def branch(self, node: Node, target: Label, when: bool) -> None:
        """Go to `target` if the truth of `node` is `when`, and else carry on."""
        self.line = node.line or self.line
        _BRANCHERS.get(type(node), Builder.branch_on_value)(self, node, target, when)

    def branch_on_value(self, node: Node, target: Label, when: bool) -> None:
        self.push(node)
        self.emit("branchif" if when else "branchunless", target)

    def emit(self, name: str, operand: object = None, line: int = 0) -> None:
        self.line = line or self.line
        instruction = Instruction(name, operand, self.line)
        pops, pushes = stack_effect(instruction)
        self.depth += pushes - pops
        self.code.append(instruction)

    def drop(self, count: int) -> None:
        if count == 1:
            self.emit("pop")
        elif count:
            self.emit("adjuststack", count)

    def drop_under_top(self, count: int) -> None:
        if count:
            self.emit("setn", count)
            self.drop(count)

    def copy(self, position: int) -> None:
        """Push the value that lies at `position`, counted from the bottom of the stack."""
        if position == self.depth - 1:
            self.emit("dup")
        else:
            self.emit("topn", self.depth - 1 - position)

    def label(self, extra: int = 0) -> Label:
        """A label for a place where the stack holds `extra` values more than now."""
        return Label(self.depth + extra)

    def place(self, label: Label) -> None:
        label.pc = len(self.code)
        self.depth = label.depth

    def here(self) -> Label:
        label = self.label()
        self.place(label)
        return label

    def locate(self, variable: LocalVariable) -> Local:
        level, scope = 0, self.scope
        while scope is not variable.scope and scope.parent is not None:
            level, scope = level + 1, scope.parent
        return Local(scope.slot(variable.name), level)
