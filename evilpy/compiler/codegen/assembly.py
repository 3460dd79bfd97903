"""The last step: shorten jumps, drop code that cannot run, and turn labels into instruction indexes."""

from itertools import accumulate
from typing import Literal

from evilpy.compiler.iseq import CatchEntry, Instruction
from evilpy.compiler.opcodes import BRANCHES, TERMINATORS


class Label:
    __slots__ = ("depth", "pc")

    def __init__(self, depth: int) -> None:
        self.depth = depth  # of the stack, however the place is reached
        self.pc = -1


# A CatchEntry to be: its kind, the code that it protects, and its handler.
type PendingEntry = tuple[Literal["rescue", "ensure"], Label, Label, Label, Label, int]


def assemble(
    code: list[Instruction], entries: list[PendingEntry], statements: list[tuple[int, int]]
) -> tuple[tuple[Instruction, ...], tuple[CatchEntry, ...], tuple[tuple[int, int], ...]]:
    _thread_jumps(code)
    kept = _reachable(code, [target.pc for _, start, end, target, _, _ in entries if start.pc < end.pc])
    _drop_idle_jumps(code, kept)
    moved = [0, *accumulate(kept)]
    instructions = [
        Instruction(each.name, moved[each.operand.pc], each.line) if each.name in BRANCHES else each
        for each, keep in zip(code, kept, strict=True)
        if keep
    ]
    table = [
        CatchEntry(kind, moved[start.pc], moved[end.pc], moved[target.pc], moved[target_end.pc], depth)
        for kind, start, end, target, target_end, depth in entries
    ]
    starts = {moved[pc]: line for pc, line in statements if kept[pc]}
    return tuple(instructions), tuple(each for each in table if each.target < each.target_end), tuple(starts.items())


def _thread_jumps(code: list[Instruction]) -> None:
    """A jump to a later jump goes straight to where that leads, and a jump to `leave` leaves."""
    for pc in reversed(range(len(code))):
        name, label, line = code[pc]
        if name in BRANCHES and label.pc > pc:
            target = code[label.pc]
            if target.name == "jump":
                code[pc] = Instruction(name, target.operand, line)
            elif target.name == "leave" and name == "jump":
                code[pc] = Instruction("leave", None, line)


def _reachable(code: list[Instruction], handlers: list[int]) -> list[bool]:
    reached = [False] * len(code)
    pending = [0, *handlers]
    while pending:
        pc = pending.pop()
        while not reached[pc]:
            reached[pc] = True
            name, operand, _ = code[pc]
            if name in BRANCHES:
                pending.append(operand.pc)
            if name in TERMINATORS:
                break
            pc += 1
    return reached


def _drop_idle_jumps(code: list[Instruction], kept: list[bool]) -> None:
    """A jump over nothing but dropped code is dropped too."""
    following = len(code)
    for pc in reversed(range(len(code))):
        if kept[pc]:
            if code[pc].name == "jump" and pc < code[pc].operand.pc <= following:
                kept[pc] = False
            else:
                following = pc
