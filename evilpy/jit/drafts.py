"""A unit's first machine code is a draft, since most units never run long enough to repay LLVM's best work.

A draft burns fuel at each poll. When that runs out it leaves for the interpreter, and the same IR is compiled well.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from evilpy.jit.ir import Function, Node
from evilpy.jit.llvm_text import FunctionText, ModuleText
from evilpy.jit.snapshots import Exit
from evilpy.jit.units import Unit

# By then a draft has lost about as much time as compiling it well takes.
POLLS_FOR_EACH_NODE = 700


def fuel_for(function: Function) -> int:
    return 2 * POLLS_FOR_EACH_NODE * sum(len(block.nodes) for block in function.blocks)


def is_worth_drafting(function: Function) -> bool:
    return any(node.op == "poll" for node in function.nodes())


class DraftText(FunctionText):
    def __init__(self, module: ModuleText, function: Function, unit: Unit, register: Callable[[Any], int]) -> None:
        self.unit = unit
        super().__init__(module, function, "unit", unit.size, register)

    def write_poll(self, node: Node) -> None:
        """Leaving is cheapest where the unit was entered, so the other polls hold out for longer."""
        way = node.data.way
        is_entry = not way.snapshot.activation.level and way.snapshot.pc == max(self.unit.target.key.pc, 0)
        tank = self._at(self.module.data("cells"), self.unit.tank)
        fuel = self._let(f"sub i64 {self._let(f'load i64, ptr {tank}')}, 1")
        self.lines.append(f"store i64 {fuel}, ptr {tank}")
        has_fuel = self._let(f"icmp sgt i64 {fuel}, {self.unit.fuel // 2 * is_entry}")
        self._go_on_if(has_fuel, self._way_out(Exit(way, way.label, "hot", (), "")))
        super().write_poll(node)
