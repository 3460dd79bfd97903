"""The state of one walk over tree-sitter's tree, and the table of readers that turn its nodes into ours."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import tree_sitter

from evilpy.compiler.iseq import LAST_MATCH
from evilpy.compiler.parser.text import Encoding, Text
from evilpy.compiler.tree import NIL, If, Jump, LocalVariable, Logical, Node, Scope, Statements

type Syntax = tree_sitter.Node

MAX_NESTING = 400
_FRAMES_PER_LEVEL = 20  # of Python's stack, for one level of nesting in the source
_GROUPS = frozenset({"begin", "body_statement", "block_body", "parenthesized_statements"})
_READERS: dict[str, Callable[[Parser, Syntax], Node]] = {}


class Misread(Exception):
    """tree-sitter got a token wrong, so the rest of its tree is worthless. The text has been changed to help it."""


@contextmanager
def room_to_recurse() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + MAX_NESTING * _FRAMES_PER_LEVEL)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def reads[Reader: Callable[..., Node]](*types: str) -> Callable[[Reader], Reader]:
    def register(reader: Reader) -> Reader:
        _READERS.update(dict.fromkeys(types, reader))
        return reader

    return register


def field(node: Syntax, name: str) -> Syntax:
    """A child that the grammar requires."""
    child = node.child_by_field_name(name)
    assert child is not None, (node.type, name)
    return child


def parts(node: Syntax) -> list[Syntax]:
    """The children, without punctuation, comments and the bodies of heredocs."""
    return [child for child in node.named_children if not child.is_extra]


class Surroundings:
    """What the code being read may do, given where in its scope it stands."""

    def __init__(self, scope: Scope, outer: Surroundings | None = None, in_method: bool = False) -> None:
        self.scope = scope
        self.outer = outer
        self.in_method = in_method
        self.loops = 0
        self.rescues = 0
        self.has_parameter_list = False
        self.implicit_parameters = ""  # "it" or "_1", once one is used
        self.numbered_inside = False  # a block within this one uses _1
        self.forwards_all = False  # def name(...)
        self.is_singleton_class = False


class Parser:
    def __init__(self, text: Text, root: Syntax, scope: Scope, core: bool) -> None:
        self.text = text
        self.source = text.real
        self.root = root
        self.core = core
        self.encoding: Encoding = text.encoding()
        self.freezes_strings = text.freezes_strings()
        self.here = Surroundings(scope)
        self.heredoc_end = 0  # where the body of the last heredoc ended
        self.cleanups = 0  # how many ensure clauses lie around
        self.only_asking = 0  # how many `defined?` lie around, under which a jump or yield may stand anywhere
        self._depth = 0

    @property
    def scope(self) -> Scope:
        return self.here.scope

    def enter(self, scope: Scope, in_method: bool) -> Surroundings:
        self.here = Surroundings(scope, self.here, in_method)
        return self.here

    def leave(self) -> None:
        assert self.here.outer is not None
        self.here = self.here.outer

    def enter_block(self, node: Syntax, transparent: bool = False) -> Scope:
        scope = Scope("block", self.scope.name, self.line(node), self.scope)
        scope.is_transparent = transparent
        self.enter(scope, self.here.in_method)
        return scope

    def read(self, node: Syntax) -> Node:
        reader = _READERS.get(node.type)
        if reader is None:
            self.unexpected(node)
        self.descend(node)
        result = reader(self, node)
        self.ascend()
        return result

    def descend(self, node: Syntax) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            self.too_deep(node)

    def too_deep(self, node: Syntax) -> NoReturn:
        self.fail(node, f"nesting deeper than {MAX_NESTING} levels is not supported")

    def ascend(self) -> None:
        self._depth -= 1

    def value(self, node: Syntax) -> Node:
        """Read an expression whose value is needed."""
        result = self.read(node)
        if _is_void(result):
            self.fail(node, "unexpected void value expression")
        return result

    def statement(self, node: Syntax) -> Node:
        result = self.read(node)
        if result is not NIL and node.type not in _GROUPS:
            self.scope.statement_lines[id(result)] = result, self.line(node)
        return result

    def statements(self, node: Syntax | None) -> Node:
        return NIL if node is None else self.sequence(parts(node))

    def sequence(self, nodes: list[Syntax]) -> Node:
        body = [self.statement(node) for node in nodes if node.type != "empty_statement"]
        return body[0] if len(body) == 1 else Statements(body) if body else NIL

    def variable(self, name: str, line: int = 0) -> LocalVariable | None:
        owner = self.here.scope.owner_of(name)
        return None if owner is None else LocalVariable(name, owner, line)

    def declare(self, name: str, line: int = 0) -> LocalVariable:
        """The variable that an assignment to `name` sets, which is new unless one is in sight."""
        scope = self.scope
        while scope.is_transparent and scope.parent is not None:
            scope = scope.parent
        return self.variable(name, line) or scope.declare(name)._replace(line=line)

    def home(self) -> Scope:
        """The scope around all the blocks that lie around."""
        scope = self.scope
        while scope.kind == "block" and scope.parent is not None:
            scope = scope.parent
        return scope

    def need_last_match(self) -> None:
        if self.scope.owner_of(LAST_MATCH) is None:
            self.home().declare(LAST_MATCH)

    def line(self, node: Syntax) -> int:
        return node.start_point[0] + self.text.first_line

    def bytes_of(self, node: Syntax) -> bytes:
        return self.source[node.start_byte : node.end_byte]

    def spelling(self, node: Syntax) -> str:
        try:
            return self.source[node.start_byte : node.end_byte].decode()
        except UnicodeDecodeError:
            self.fail(node, "invalid multibyte character")

    def fail(self, node: Syntax, message: str, incomplete: bool = False) -> NoReturn:
        raise self.text.error(node.start_byte, message, incomplete)

    def unexpected(self, node: Syntax) -> NoReturn:
        start = self.bytes_of(node).decode(errors="replace").split("\n")[0][:20]
        self.fail(node, f"unexpected '{start}'")


def _is_void(node: Node) -> bool:
    """Whether it always jumps away instead of giving a value."""
    while type(node) is If and _is_void(node.then):
        node = node.otherwise
    if type(node) is Statements:
        return _is_void(node.body[-1])
    if type(node) is Logical:
        return type(node.operands[0]) is Jump
    return type(node) is Jump
