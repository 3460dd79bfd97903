"""Instruction sequences: what the compiler makes and the VM runs.

They are immutable and belong to no heap. Names are strings and literals are Python values until a VM links them.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

# The hidden local that holds $~. Only a method, class or top-level scope that could read it declares it.
IT = "%it"  # the variable behind a block's `it`
LAST_MATCH = "$~"


class Sym(NamedTuple):
    name: str


class Str(NamedTuple):
    data: bytes
    encoding: Literal["UTF-8", "US-ASCII", "BINARY"] = "UTF-8"


class IntegerRange(NamedTuple):
    first: int | None
    last: int | None
    exclusive: bool


class ArrayOf(NamedTuple):
    items: tuple[Constant, ...]


type Constant = bool | int | float | Sym | Str | IntegerRange | ArrayOf | None


class Local(NamedTuple):
    slot: int  # position in Iseq.locals
    level: int  # how many scopes outward


class CallInfo(NamedTuple):
    """How a call's operands lie on the stack: receiver, positional arguments, keywords, block argument."""

    name: str
    argc: int = 0  # positional values
    splat: bool = False  # the last positional value is an Array to spread
    keywords: tuple[str, ...] = ()  # one value each
    kw_splat: bool = False  # all keywords come as one fresh Hash instead, which counts as nothing when empty
    block_arg: bool = False  # &value
    block: Iseq | None = None  # a literal block
    fcall: bool = False  # the receiver is self, so private methods answer
    vcall: bool = False  # a bare name, which could have been a variable
    zsuper: bool = False  # `super` without a list

    @property
    def operands(self) -> int:
        """How many values lie above the receiver."""
        return self.argc + len(self.keywords) + self.kw_splat + self.block_arg


class ClassInfo(NamedTuple):
    kind: Literal["class", "module", "singleton"]
    name: str
    body: Iseq
    scoped: bool = False  # class A::B
    has_superclass: bool = False


class Parameters(NamedTuple):
    """The first locals of a scope, in this order. An optional one that was not passed starts as Qundef."""

    lead: int = 0
    optional: int = 0
    rest: bool = False
    post: int = 0
    keywords: tuple[tuple[str, bool], ...] = ()  # name, and whether it is required
    kwrest: bool = False
    block: bool = False
    no_keywords: bool = False  # **nil
    spreads: bool = False  # as a proc, it spreads a lone Array over its parameters

    @property
    def size(self) -> int:
        return self.lead + self.optional + self.rest + self.post + len(self.keywords) + self.kwrest + self.block


class CatchEntry(NamedTuple):
    """Where an unwind from instructions start <= pc < end lands. Inner entries come first.

    The stack is cut to `depth` and the exception is pushed, or for `ensure` whatever else is unwinding. It stays there
    while target <= pc < target_end, which is how $! is found. An entry with start == end protects nothing: it is a
    further piece of a handler that an inlined ensure clause cut in two, and matters only to $!.
    """

    kind: Literal["rescue", "ensure"]
    start: int
    end: int
    target: int
    target_end: int
    depth: int


class Instruction(NamedTuple):
    name: str
    operand: Any  # its type depends on the name; see opcodes.py
    line: int


class Iseq(NamedTuple):
    kind: Literal["top", "eval", "class", "method", "block"]
    name: str  # "<main>", "<class:Dog>", "speak"; a block has the name of the scope around it
    path: str
    line: int
    instructions: tuple[Instruction, ...]
    locals: tuple[str, ...] = ()  # hidden ones have names that no variable can have: "*", "**", "&", "$~", "%1"
    parameters: Parameters = Parameters()
    catch_table: tuple[CatchEntry, ...] = ()
    core: bool = False  # part of the core library
    last_line: int = 0
    statements: tuple[tuple[int, int], ...] = ()  # the first instruction and the line of each that starts a line
