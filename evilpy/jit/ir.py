"""The optimiser's IR: static single assignment over words, doubles and truth values.

Most operations are LLVM's, under LLVM's names. These are the optimiser's own:

    assert_version   leaves unless a class still has the serial that the code was made for
    guard            leaves unless a condition holds
    exit             leaves: the interpreter runs the rest of the method from a snapshot
    anchor           a place where classes may just have changed; passes.py puts the version guards there
    spill            stores a value in the shadow stack, where the collector and the interpreter can find it
    kernel           calls a kernel, which can change no class
    call, python, c  call other Ruby code, the interpreter's own handler or a C extension, which can change anything
    poll             lets the collector and Ctrl-C in
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

INT, BOOL, DOUBLE, VOID = "i64", "i1", "double", "void"

# Operations that stay even when nothing uses their result.
EFFECTS = frozenset(
    "store copy zero spill kernel call python c poll guard assert_version anchor jump branch return exit".split()
)


class Node:
    __slots__ = ("args", "data", "kind", "number", "op", "origin", "type")

    def __init__(self, number: int, op: str, type_: str, args: tuple[Node, ...], data: Any) -> None:
        self.number = number
        self.op = op
        self.type = type_
        self.args = args
        self.data = data
        self.kind = 0  # if the value's kind is known wherever the value is; see profile.py
        self.origin: Any = None  # the block that this is the heap's copy of


class Block:
    __slots__ = ("nodes", "number", "phis", "predecessors")

    def __init__(self, number: int) -> None:
        self.number = number
        self.phis: list[Node] = []  # each has one argument for each predecessor
        self.nodes: list[Node] = []
        self.predecessors: list[Block] = []

    @property
    def successors(self) -> tuple[Block, ...]:
        last = self.nodes[-1]
        targets: tuple[Block, ...] = last.data[:2] if last.op in ("jump", "branch") else ()
        return targets


class Function:
    def __init__(self, name: str) -> None:
        self.name = name
        self.parameters: list[Node] = []
        self.result = INT
        self.blocks: list[Block] = []
        self.node_count = 0
        self.is_kernel = False
        self.can_fail = False  # a kernel that can give up also returns whether it did not

    def nodes(self) -> Iterator[Node]:
        for block in self.blocks:
            yield from block.phis
            yield from block.nodes


class Field(NamedTuple):
    """Where a load or a store goes, counting from its address."""

    region: str  # "heap", "scratch" or "cells"
    offset: int
    code: str  # as in the struct module
    name: str
    family: object  # fields of different families never overlap


class Version(NamedTuple):
    """What an ASSERT_VERSION checks."""

    name: str
    klass: int  # or CONSTANTS
    address: int
    serial: int


class Way:
    """A way out of machine code that several guards share: what to store, and which snapshot that completes."""

    __slots__ = ("label", "snapshot", "stores")

    def __init__(self, label: str, snapshot: Any, stores: list[tuple[int, Node]]) -> None:
        self.label = label
        self.snapshot = snapshot
        self.stores = stores


def uses(node: Node) -> tuple[Node, ...]:
    """The arguments, and what leaving from here would store."""
    way = getattr(node.data, "way", None)
    return (*node.args, *(value for _, value in way.stores)) if way else node.args


def listing(function: Function) -> str:
    lines = [f"{function.name}({', '.join(map(_name, function.parameters))}):"]
    for block in function.blocks:
        lines.append(f"b{block.number}:")
        for node in (*block.phis, *block.nodes):
            if node.op != "anchor":
                text = _FORMATS.get(node.op, _plain)(node)
                lines.append(f"    {text}" if node.type == VOID else f"    {_name(node)} = {text}")
    return "\n".join(lines)


def _name(node: Node) -> str:
    if node.op != "const":
        return f"v{node.number}"
    if node.kind and node.type == INT and node.data & 1:
        return f"fixnum({node.data >> 1})"
    return hex(node.data) if node.type == INT and node.data > 4096 else str(node.data)


def _plain(node: Node) -> str:
    detail = [] if node.data is None else [str(getattr(node.data, "name", node.data))]
    return f"{node.op} {', '.join([*detail, *map(_name, node.args)])}".rstrip()


def _assert_version(node: Node) -> str:
    version = node.data.version
    return f"ASSERT_VERSION({version.name}, {version.serial}, {node.data.label})"


_FORMATS: dict[str, Callable[[Node], str]] = {
    "assert_version": _assert_version,
    "guard": lambda node: f"guard {_name(node.args[0])} else {node.data.label} ({node.data.reason})",
    "exit": lambda node: f"exit {node.data.label} ({node.data.reason})",
    "jump": lambda node: f"jump b{node.data[0].number}",
    "branch": lambda node: f"branch {_name(node.args[0])}, b{node.data[0].number}, b{node.data[1].number}",
    "table": lambda node: f"table[{_name(node.args[0])}]",
}
