"""The tree between the parser and the code generator.

It has few kinds of node, because the parser spells out whatever Ruby can say in simpler terms: `unless` is an If, `for`
is a call of `each`, and a pattern is a condition. A node whose line is 0 belongs to the line of the code before it.
"""

from __future__ import annotations

import typing
from collections.abc import Sequence
from typing import NamedTuple

from evilpy.compiler.iseq import Constant, Iseq, Parameters

type ScopeKind = typing.Literal["top", "eval", "class", "method", "block"]
# "variable" is a bare name, "zsuper" has no list, and "implied" is a call that the source does not spell out.
type CallStyle = typing.Literal["plain", "safe", "variable", "super", "zsuper", "yield", "builtin", "implied"]


class Scope:
    """A file, class body, method or block: its variables and its code. It becomes one Iseq."""

    def __init__(self, kind: ScopeKind, name: str, line: int, parent: Scope | None = None) -> None:
        self.kind = kind
        self.name = name
        self.line = self.last_line = line
        self.parent = parent  # the scope whose variables this one sees
        self.parameters = Parameters()
        self.parameter_names: list[str] = []  # they take the first slots; only `_` may come twice
        self.variables: dict[str, int] = {}  # the others, numbered in the order of their first assignment
        self.prologue: list[Node] = []  # gives parameters their defaults, and takes them apart
        self.body: Node = NIL
        self.statement_lines: dict[int, tuple[Node, int]] = {}  # by identity, since equal nodes may stand apart
        self.is_lambda = False
        self.is_transparent = False  # the block behind `for`: its variables belong to the scope around it

    @classmethod
    def of(cls, iseq: Iseq, parent: Scope | None) -> Scope:
        """The scope of code that was compiled earlier, for an eval to look into."""
        scope = cls(iseq.kind, iseq.name, iseq.line, parent)
        scope.parameters = iseq.parameters
        scope.parameter_names = list(iseq.locals)  # as parameters do, they keep their slots
        return scope

    def owner_of(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.variables and name not in scope.parameter_names:
            scope = scope.parent
        return scope

    def outermost(self) -> Scope:
        return self.parent.outermost() if self.parent else self

    def declare(self, name: str) -> LocalVariable:
        self.variables.setdefault(name, len(self.variables))
        return LocalVariable(name, self)

    def temporary(self) -> LocalVariable:
        return self.declare(f"%{len(self.variables)}")

    def slot(self, name: str) -> int:
        if name in self.variables:
            return len(self.parameter_names) + self.variables[name]
        return self.parameter_names.index(name)

    def slot_names(self) -> tuple[str, ...]:
        return (*self.parameter_names, *self.variables)


class Literal(NamedTuple):
    value: Constant
    line: int = 0


class Operation(NamedTuple):
    """Anything that is just one instruction over the values of its inputs. A Scope as operand stands for its Iseq."""

    instruction: str
    operand: object = None
    inputs: Sequence[Node] = ()
    line: int = 0


class LocalVariable(NamedTuple):
    name: str
    scope: Scope
    line: int = 0


class Variable(NamedTuple):
    kind: typing.Literal["instancevariable", "classvariable", "global"]
    name: str
    line: int = 0


class ConstantName(NamedTuple):
    base: Node | None  # what stands before ::
    name: str
    line: int = 0


class Interpolation(NamedTuple):
    parts: Sequence[Node]
    line: int = 0


class Splat(NamedTuple):
    value: Node  # as a target, NIL stands for a bare *
    line: int = 0


class ArrayLiteral(NamedTuple):
    items: Sequence[Node]
    line: int = 0


class HashLiteral(NamedTuple):
    pairs: Sequence[tuple[Node | None, Node]]  # no key: **value
    line: int = 0


class Call(NamedTuple):
    receiver: Node | None
    name: str
    arguments: Sequence[Node] = ()
    line: int = 0
    style: CallStyle = "plain"
    keywords: HashLiteral | None = None
    block: Scope | Node | None = None  # a literal block, or &value


class Targets(NamedTuple):
    """The left side of a multiple assignment."""

    items: Sequence[Node]
    line: int = 0


class Assign(NamedTuple):
    target: Node  # a variable, a constant, Targets, or the Call that would read it
    value: Node
    line: int = 0
    operator: str = ""  # "+" for +=


class Statements(NamedTuple):
    body: Sequence[Node]
    line: int = 0


class Logical(NamedTuple):
    operator: str  # "&&" or "||"
    operands: Sequence[Node]
    line: int = 0


class If(NamedTuple):
    condition: Node
    then: Node
    otherwise: Node
    line: int = 0


class While(NamedTuple):
    condition: Node
    body: Node
    until: bool = False
    body_first: bool = False  # begin ... end while
    line: int = 0


class Case(NamedTuple):
    subject: Node | None
    clauses: Sequence[tuple[Sequence[Node], Node]]  # patterns, body
    otherwise: Node
    line: int = 0


class Rescue(NamedTuple):
    body: Node
    clauses: Sequence[tuple[Sequence[Node], Node | None, Node]]  # classes, target, body
    otherwise: Node | None = None
    line: int = 0


class Ensure(NamedTuple):
    body: Node
    cleanup: Node
    line: int = 0


class Jump(NamedTuple):
    keyword: str  # break, next, redo, retry or return
    value: Node
    line: int = 0


class Defined(NamedTuple):
    subject: Node
    line: int = 0


class MethodDefinition(NamedTuple):
    singleton: Node | None
    scope: Scope
    line: int = 0


class ClassDefinition(NamedTuple):
    kind: typing.Literal["class", "module", "singleton"]
    name: str
    base: Node | None  # what stands before ::, or the object after <<
    superclass: Node | None
    scope: Scope
    line: int = 0


type Node = (
    Literal
    | Operation
    | LocalVariable
    | Variable
    | ConstantName
    | Interpolation
    | Splat
    | ArrayLiteral
    | HashLiteral
    | Call
    | Targets
    | Assign
    | Statements
    | Logical
    | If
    | While
    | Case
    | Rescue
    | Ensure
    | Jump
    | Defined
    | MethodDefinition
    | ClassDefinition
)

NIL = Literal(None)
TRUE = Literal(True)
FALSE = Literal(False)
SELF = Operation("putself")
OBJECT = Operation("putspecialobject", "object")


def implied(receiver: Node, name: str, *arguments: Node) -> Call:
    return Call(receiver, name, arguments, style="implied")


def builtin(name: str, *arguments: Node, line: int = 0) -> Call:
    return Call(None, name, arguments, line, "builtin")


def top_constant(name: str) -> ConstantName:
    return ConstantName(OBJECT, name)


def all_of(*conditions: Node) -> Node:
    return Logical("&&", conditions) if conditions else TRUE


def any_of(*conditions: Node) -> Node:
    return Logical("||", conditions)


def doing(*statements: Node) -> Node:
    """Statements as a step of a condition, which holds whatever their value is."""
    return Statements((*statements, TRUE))


def is_self(node: Node | None) -> bool:
    return type(node) is Operation and node.instruction == "putself"
