"""What the shape of an iseq says: its basic blocks, its loops, and which variables still matter where."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from evilpy.compiler.iseq import CallInfo, Iseq
from evilpy.compiler.opcodes import BRANCHES, TERMINATORS

READS = frozenset(("getlocal", "getblockparam", "getblockparamproxy"))
# Calls through which a program can read variables that its own instructions do not.
REFLECTIVE = frozenset(
    "binding eval instance_eval class_eval module_eval local_variables send __send__ public_send".split()
)


def _blocks(iseq: Iseq) -> Iterator[Iseq]:
    for name, operand, _ in iseq.instructions:
        if name in ("newlambda", "once"):
            yield operand
        elif isinstance(operand, CallInfo) and operand.block:
            yield operand.block


def _outer_accesses(iseq: Iseq, level: int) -> Iterator[tuple[str, int]]:
    for block in _blocks(iseq):
        for name, operand, _ in block.instructions:
            if (name in READS or name == "setlocal") and operand.level == level:
                yield name, operand.slot
        yield from _outer_accesses(block, level + 1)


def _needs_all_variables(iseq: Iseq, has_block: bool) -> bool:
    """Whether a variable can matter after the last instruction that reads it."""
    calls = {operand.name for _, operand, _ in iseq.instructions if isinstance(operand, CallInfo)}
    if iseq.catch_table:  # a rescue clause may read any
        return True
    if iseq.core:  # `throw` reads the tag of each `catch`, and an object must live until its weak reference is stored
        return iseq.name == "catch" or "weak_reference" in calls
    return has_block or not calls.isdisjoint(REFLECTIVE)  # a Binding may read any


class Flow:
    def __init__(self, iseq: Iseq) -> None:
        self.iseq = iseq
        self.leaders = {0}
        self.has_loop = False
        for pc, (name, operand, _) in enumerate(iseq.instructions):
            if name in BRANCHES:
                self.leaders |= {operand, pc + 1}
                self.has_loop |= operand <= pc
        accesses = list(_outer_accesses(iseq, 1))
        self.written_by_blocks = {slot for name, slot in accesses if name == "setlocal"}
        self.has_block = any(_blocks(iseq))
        keeps_all = _needs_all_variables(iseq, self.has_block)
        self.live = self._liveness(-1 if keeps_all else sum({1 << slot for _, slot in accesses}))
        self._orders: dict[int, tuple[list[int], dict[int, set[int]]]] = {}

    def _successors(self, pc: int) -> list[int]:
        name, operand, _ = self.iseq.instructions[pc]
        return [operand] * (name in BRANCHES) + [pc + 1] * (name not in TERMINATORS)

    def _liveness(self, always: int) -> list[int]:
        """For each instruction, a bit for each variable that is read before it is written."""
        instructions = self.iseq.instructions
        live = [always] * (len(instructions) + 1)
        changed = always != -1
        while changed:
            changed = False
            for pc in reversed(range(len(instructions))):
                name, operand, _ = instructions[pc]
                bits = 0
                for successor in self._successors(pc):
                    bits |= live[successor]
                if name == "checkkeyword":
                    bits |= 1 << operand
                elif (name in READS or name == "setlocal") and operand.level == 0:
                    bits = bits | 1 << operand.slot if name in READS else bits & ~(1 << operand.slot)
                changed |= self.has_loop and bits | always != live[pc]
                live[pc] = bits | always
        return live

    def _block(self, leader: int) -> range:
        end = leader + 1
        while end not in self.leaders and self.iseq.instructions[end - 1].name not in TERMINATORS:
            end += 1
        return range(leader, end)

    def order_from(self, start: int) -> tuple[list[int], dict[int, set[int]]]:
        """The blocks in reverse postorder, and for each that starts a loop, the variables that the loop assigns."""
        if start not in self._orders:
            finished: dict[int, None] = {}
            predecessors, back_edges = defaultdict(list), defaultdict(list)
            stack = {start: iter(self._successors(self._block(start)[-1]))}
            while stack:
                block = next(reversed(stack))
                successor = next(stack[block], None)
                if successor is None:
                    finished[stack.popitem()[0]] = None
                    continue
                predecessors[successor].append(block)
                if successor in stack:
                    back_edges[successor].append(block)
                elif successor not in finished:
                    stack[successor] = iter(self._successors(self._block(successor)[-1]))
            loops = {header: self._assigned(header, ends, predecessors) for header, ends in back_edges.items()}
            self._orders[start] = list(reversed(finished)), loops
        return self._orders[start]

    def _assigned(self, header: int, ends: list[int], predecessors: dict[int, list[int]]) -> set[int]:
        body = {header}
        while ends:
            if (block := ends.pop()) not in body:
                body.add(block)
                ends += predecessors[block]
        instructions = (self.iseq.instructions[pc] for block in body for pc in self._block(block))
        return {operand.slot for name, operand, _ in instructions if name == "setlocal" and operand.level == 0}
