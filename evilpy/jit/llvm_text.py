"""Writes IR as the text of an LLVM module.

A unit's first parameter is its frame in the shadow stack. The word after the frame's last says at which point the unit
is waiting and how deep its innermost frame is, so the stack can be read from the top down.
"""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from evilpy.heap.heap import WORD
from evilpy.heap.values import signed
from evilpy.jit.ir import BOOL, DOUBLE, INT, VOID, Block, Function, Node, Way
from evilpy.jit.shadow_stack import C_STACK_LIMIT, FULL, HANDED_OVER
from structs.ruby26 import Qundef

WIDTHS = {"q": "i64", "d": "double", "I": "i32", "i": "i32", "H": "i16", "h": "i16", "B": "i8"}
COMPARISONS = {**dict.fromkeys(("eq", "slt", "ult"), "icmp"), **dict.fromkeys(("oeq", "olt", "ole"), "fcmp")}
CASTS = ("zext", "sitofp", "fptosi", "bitcast")
USUALLY = '!prof !{!"branch_weights", i32 2000, i32 1}'
STOPPED = HANDED_OVER  # what a unit returns once Python has taken its frames over


class ModuleText:
    def __init__(self) -> None:
        self.definitions: list[str] = []
        self.declarations: dict[str, str] = {}  # by symbol
        self.tables: dict[object, str] = {}
        self.defined: set[str] = set()

    def declare(self, symbol: str, result: str, types: list[str], attributes: str = "") -> str:
        self.declarations[symbol] = f'declare {result} @"{symbol}"({", ".join(types)}) nounwind {attributes}'
        return f'{result} @"{symbol}"'

    def data(self, symbol: str) -> str:
        self.declarations[symbol] = f"@{symbol} = external global i8"
        return f"@{symbol}"

    def table(self, items: Any, type_: str) -> str:
        if items not in self.tables:
            self.tables[items] = f"@table{len(self.tables)}"
            values = ", ".join(f"{type_} {_literal(item, type_)}" for item in items)
            self.definitions.append(f"{self.tables[items]} = private constant [{len(items)} x {type_}] [{values}]")
        return self.tables[items]

    def __str__(self) -> str:
        declarations = (text for symbol, text in self.declarations.items() if symbol not in self.defined)
        return "\n".join((*declarations, *self.definitions))


def _literal(value: Any, type_: str) -> str:
    if type_ == DOUBLE:
        return f"0x{struct.pack('>d', value).hex()}"
    return str(bool(value)).lower() if type_ == BOOL else str(signed(value))


def _name(node: Node) -> str:
    return _literal(node.data, node.type) if node.op == "const" else f"%v{node.number}"


def _typed(node: Node) -> str:
    return f"{node.type} {_name(node)}"


class FunctionText:
    """`register` gives a number to each point at which a unit can be found waiting."""

    def __init__(
        self, module: ModuleText, function: Function, symbol: str, size: int = 0, register: Callable[[Any], int] = id
    ) -> None:
        self.module = module
        self.function = function
        self.register = register
        self.lines: list[str] = []
        self.cold: list[str] = []
        self.count = 0
        self.label = ""
        self.exits: defaultdict[Way, list[str]] = defaultdict(list)
        self.result = INT if function.result == VOID else function.result
        self.returned = f"{{{self.result}, i1}}" if function.can_fail else self.result
        module.defined.add(symbol)
        module.definitions.append(self._define(symbol, size))

    def _define(self, symbol: str, size: int) -> str:
        function, last_labels, bodies = self.function, {}, {}
        for block in function.blocks:
            self.lines, self.label = [], f"b{block.number}"
            for node in block.nodes:
                self._write(node)
            last_labels[block], bodies[block] = self.label, self.lines
        parameters = ["ptr %frame"] * (not function.is_kernel) + [_typed(node) for node in function.parameters]
        lines = [f'define {self.returned} @"{symbol}"({", ".join(parameters)}) nounwind {{']
        lines += (f"%{region} = load ptr, ptr {self.module.data(f'{region}_base')}" for region in ("heap", "scratch"))
        if not function.is_kernel:
            lines.append(f"%top = getelementptr i64, ptr %frame, i64 {size}")
        lines.append("br label %b0")
        for block in function.blocks:
            lines += (f"b{block.number}:", *(self._phi(phi, block, last_labels) for phi in block.phis), *bodies[block])
        self.lines = self.cold
        self._write_ways_out()
        return "\n".join((*lines, *self.cold, "}"))

    @staticmethod
    def _phi(phi: Node, block: Block, labels: dict[Block, str]) -> str:
        pairs = zip(phi.args, block.predecessors, strict=True)
        return (
            f"{_name(phi)} = phi {phi.type} {', '.join(f'[{_name(arg)}, %{labels[source]}]' for arg, source in pairs)}"
        )

    def _write_ways_out(self) -> None:
        if self.function.is_kernel:
            self.lines += ["failed:", f"ret {self.returned} zeroinitializer"] * self.function.can_fail
            return
        for way, sources in self.exits.items():
            self.lines.append(f"{way.label}:")
            point = self._let(f"phi i32 {', '.join(sources)}")
            for place, value in way.stores:
                self._spill(place, value)
            self.lines += (f"store i32 {point}, ptr {self._at('%top', -WORD)}", "br label %leave")
        self.lines.append("leave:")
        self.lines += (f"ret i64 {self._to_python()}", "stopped:", f"ret i64 {STOPPED}")

    # Pieces

    def _let(self, text: str) -> str:
        self.count += 1
        self.lines.append(f"%t{self.count} = {text}")
        return f"%t{self.count}"

    def _at(self, pointer: str, offset: int | str) -> str:
        return self._let(f"getelementptr i8, ptr {pointer}, i64 {offset}") if offset else pointer

    def _go_on_if(self, condition: str, otherwise: str) -> None:
        self.count += 1
        self.label = f"c{self.count}"
        self.lines += (f"br i1 {condition}, label %{self.label}, label %{otherwise}, {USUALLY}", f"{self.label}:")

    def _way_out(self, exit_: Any) -> str:
        if self.function.is_kernel:
            return "failed"
        self.exits[exit_.way].append(f"[{self.register(exit_)}, %{self.label}]")
        return str(exit_.way.label)

    def _spill(self, place: int, value: Node) -> None:
        text = f"i64 {self._let(f'zext {_typed(value)} to i64')}" if value.type == BOOL else _typed(value)
        pointer = self._at("%frame", place * WORD) if place >= 0 else self._at("%top", (-1 - place) * WORD)
        self.lines.append(f"store {text}, ptr {pointer}")

    def _wait_at(self, point: Any) -> None:
        below = self._let(f"load i32, ptr {self._at('%frame', -4)}")
        depth = self._let(f"add i32 {below}, {point.snapshot.activation.level + 1}")
        self.lines.append(f"store i32 {depth}, ptr {self._at('%top', -4)}")
        self.lines.append(f"store i32 {self.register(point)}, ptr {self._at('%top', -WORD)}")

    def _to_python(self) -> str:
        return self._let(f"call {self.module.declare('to_python', INT, ['ptr'], 'cold')}(ptr %top)")

    def _go_on_unless_stopped(self, result: str) -> None:
        self._go_on_if(self._let(f"icmp ne i64 {result}, {Qundef}"), "stopped")

    def _address(self, node: Node) -> str:
        field = node.data
        base = self.module.data("cells") if field.region == "cells" else f"%{field.region}"
        return self._at(self._at(base, _name(node.args[0])), field.offset)

    def _call(self, symbol: str, result: str, arguments: list[str], attributes: str = "") -> str:
        types = [argument.rpartition(" ")[0] for argument in arguments]
        return f"call {self.module.declare(symbol, result, types, attributes)}({', '.join(arguments)})"

    # Nodes

    def _write(self, node: Node) -> None:
        writer = getattr(self, f"write_{node.op}", None)
        if writer:
            text = writer(node)
        elif node.op in CASTS:
            text = f"{node.op} {_typed(node.args[0])} to {node.type}"
        else:
            operands = ", ".join(map(_name, node.args))
            text = f"{COMPARISONS.get(node.op, '')} {node.op} {node.args[0].type} {operands}"
        if text:
            self.lines.append(text if node.type == VOID else f"%v{node.number} = {text}")

    def write_not(self, node: Node) -> str:
        return f"xor {_typed(node.args[0])}, true"

    def write_select(self, node: Node) -> str:
        return f"select {', '.join(map(_typed, node.args))}"

    def write_extractvalue(self, node: Node) -> str:
        return f"extractvalue {_typed(node.args[0])}, {node.data}"

    def write_intrinsic(self, node: Node) -> str:
        return self._call(node.data, node.type, list(map(_typed, node.args)))

    def write_kernel(self, node: Node) -> str:
        return self._call(node.data.name, node.type, list(map(_typed, node.args)))

    def write_table(self, node: Node) -> str:
        table = self.module.table(node.data, node.type)
        return f"load {node.type}, ptr {self._let(f'getelementptr i64, ptr {table}, {_typed(node.args[0])}')}"

    def write_load(self, node: Node) -> str:
        width = WIDTHS[node.data.code]
        text = f"load {width}, ptr {self._address(node)}, align 1"
        return (
            text
            if width == node.type
            else f"{'sext' if node.data.code.islower() else 'zext'} {width} {self._let(text)} to i64"
        )

    def write_store(self, node: Node) -> str:
        width, value = WIDTHS[node.data.code], node.args[1]
        content = _name(value) if width == value.type else self._let(f"trunc {_typed(value)} to {width}")
        return f"store {width} {content}, ptr {self._address(node)}, align 1"

    def _ranges(self, node: Node) -> list[str]:
        return [f"ptr {self._at('%heap', _name(address))}" for address in node.args[:-1]]

    def write_copy(self, node: Node) -> str:
        return self._call("llvm.memmove.p0.p0.i64", VOID, [*self._ranges(node), _typed(node.args[-1]), "i1 false"])

    def write_zero(self, node: Node) -> str:
        return self._call("llvm.memset.p0.i64", VOID, [*self._ranges(node), "i8 0", _typed(node.args[-1]), "i1 false"])

    def write_same_bytes(self, node: Node) -> str:
        return f"icmp eq i32 {self._let(self._call('memcmp', 'i32', [*self._ranges(node), _typed(node.args[-1])]))}, 0"

    def write_jump(self, node: Node) -> str:
        return f"br label %b{node.data[0].number}"

    def write_branch(self, node: Node) -> str:
        yes, no, weights = node.data
        hint = (
            ', !prof !{{!"branch_weights", i32 {}, i32 {}}}'.format(*(min(n, 1 << 30) for n in weights))
            if weights
            else ""
        )
        return f"br {_typed(node.args[0])}, label %b{yes.number}, label %b{no.number}{hint}"

    def write_return(self, node: Node) -> str:
        if not self.function.can_fail:
            return f"ret {_typed(node.args[0])}"
        pair = self._let(f"insertvalue {self.returned} {{{self.result} undef, i1 true}}, {_typed(node.args[0])}, 0")
        return f"ret {self.returned} {pair}"

    def write_guard(self, node: Node) -> None:
        self._go_on_if(_name(node.args[0]), self._way_out(node.data))

    def write_exit(self, node: Node) -> str:
        return f"br label %{self._way_out(node.data)}"

    def write_assert_version(self, node: Node) -> None:
        version = node.data.version
        serial = self._let(f"load i64, ptr {self._at('%heap', version.address)}")
        self._go_on_if(self._let(f"icmp eq i64 {serial}, {version.serial}"), self._way_out(node.data))

    def write_spill(self, node: Node) -> None:
        self._spill(node.data, node.args[0])

    def write_incoming(self, node: Node) -> str:
        return f"load i64, ptr {self._at('%frame', node.data * WORD)}"

    def write_received(self, node: Node) -> str:
        return f"load i64, ptr {self._at('%top', node.data * WORD)}"

    def write_has_room(self, node: Node) -> str:
        top = self._let("ptrtoint ptr %top to i64")
        is_short = self._let(f"icmp eq i64 {self._let(f'and i64 {top}, {FULL}')}, 0")
        limit = self._let(f"load ptr, ptr {self._at(self.module.data('cells'), C_STACK_LIMIT)}")
        here = self._let(self._call("llvm.stacksave.p0", "ptr", []))
        return f"and i1 {is_short}, {self._let(f'icmp ugt ptr {here}, {limit}')}"

    def write_call(self, node: Node) -> None:
        self._wait_at(node.data)
        callee = self._let(f"inttoptr {_typed(node.args[0])} to ptr")
        self.lines.append(f"{_name(node)} = call i64 {callee}({', '.join(('ptr %top', *map(_typed, node.args[1:])))})")
        self._go_on_unless_stopped(_name(node))

    def write_python(self, node: Node) -> None:
        for index, operand in enumerate(node.args):
            self._spill(-1 - index, operand)
        self._wait_at(node.data)
        self._go_on_unless_stopped(self._to_python())

    def write_c(self, node: Node) -> None:
        entry, function, receiver, *arguments = node.args
        for index, operand in enumerate(arguments):
            self._spill(-1 - index, operand)
        self._wait_at(node.data)
        passed = ["ptr %top", *map(_typed, (entry, function, receiver)), f"i64 {len(arguments)}"]
        self.lines.append(f"{_name(node)} = {self._call('to_c', INT, passed)}")
        self._go_on_unless_stopped(_name(node))

    def write_poll(self, node: Node) -> None:
        is_quiet = self._let(f"icmp eq i64 {self._let('load volatile i64, ptr %scratch')}, 0")
        self._go_on_if(is_quiet, f"poll{node.number}")
        hot, self.lines = self.lines, self.cold
        self.lines.append(f"poll{node.number}:")
        for place, value in node.data.way.stores:
            self._spill(place, value)
        self._wait_at(node.data)
        goes_on = self._let(f"icmp ne i64 {self._to_python()}, {Qundef}")
        self.lines.append(f"br i1 {goes_on}, label %{self.label}, label %stopped")
        self.lines = hot
