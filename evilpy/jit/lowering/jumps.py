"""Branches and returns, and the stack's shuffles. A break or a return across inlined frames is a plain jump."""

from __future__ import annotations

from contextlib import suppress
from types import SimpleNamespace
from typing import Any, NoReturn

from evilpy.heap.values import fixnum
from evilpy.jit.builder import Unreachable
from evilpy.jit.control import LOWERINGS, go_to, lowers, walk
from evilpy.jit.frames import finish_frame, outliving
from evilpy.jit.operands import is_nil, real, truth
from evilpy.jit.snapshots import LOCALS, Activation, Operand, Virtual
from evilpy.jit.translator import Translator
from evilpy.vm.code import INSTRUCTIONS
from evilpy.vm.instructions import stack
from evilpy.vm.unwinding import BREAK, RETURN

SHORT_DETOUR = 12
CHEAP = frozenset("getlocal setlocal putnil putself putobject pop dup getinstancevariable opt_plus opt_minus".split())


def _shuffle(t: Translator, operand: Any) -> None:
    """The interpreter's own handler moves nodes as well as it moves values."""
    handler: Any = t.activation.code.instructions[t.pc][0]
    handler(None, SimpleNamespace(stack=t.row), operand)


LOWERINGS.update(
    {name: _shuffle for name, (handler, _) in INSTRUCTIONS.items() if handler.__module__ == stack.__name__}
)


@lowers()
def jump(t: Translator, target: int) -> None:
    go_to(t, target)
    raise Unreachable


@lowers("branchif", "branchunless", "branchnil")
def branch(t: Translator, target: int) -> None:
    """A way that the interpreter has never gone becomes a guard."""
    name, pc, profile = t.activation.code.iseq.instructions[t.pc].name, t.pc, t.profile
    condition = is_nil(t, t.row[-1]) if name == "branchnil" else truth(t, t.row[-1])
    if name == "branchunless":
        condition = t.negate(condition)
    is_one_sided = profile.taken in (0, profile.count) and not t.compiler.is_eager and not t.fallback
    if t.outcome(condition) is None and is_one_sided and not _is_worth_keeping(t, target):
        if not profile.count:
            t.leave("cold")
        t.guard(condition if profile.taken else t.negate(condition), "cold")
    t.row.pop()
    taken, not_taken = t.branch(condition, (profile.taken + 1, profile.count - profile.taken + 1))
    if taken:
        t.path = taken
        with suppress(Unreachable):
            go_to(t, target)
    if not not_taken:
        raise Unreachable
    t.path, t.pc = not_taken, pc


def _is_worth_keeping(t: Translator, target: int) -> bool:
    """A hot loop will end, and a few steps that call nothing cost less now than another version of the unit later."""
    if target <= t.pc and t.profile.taken:
        return True
    if not t.profile.count:
        return False
    start = t.pc + 1 if t.profile.taken else target
    for pc, (name, _, _) in enumerate(t.activation.code.iseq.instructions[start : start + SHORT_DETOUR], start):
        site = t.activation.code.profile.sites.get(pc)
        if site and site.count:
            return True
        if name in ("leave", "jump", "throw"):
            return True
        if name not in CHEAP:
            break
    return False


@lowers()
def leave(t: Translator, _: None) -> None:
    finish_frame(t, t.activation, t.row[-1])


@lowers()
def throw(t: Translator, kind: str) -> None:
    frame, value = t.activation, t.row[-1]
    if kind == "again":
        if isinstance(value, Virtual) and value.shape == "jump":
            value, state, level = value.parts
            _jump(t, real(t, state).data >> 1, frame.chain[real(t, level).data >> 1], value)
    elif kind == "break" and not frame.is_lambda:
        if frame.home and _is_still_calling(frame.home, frame):
            _jump(t, BREAK, frame.home, value)
    else:
        while frame.home and not frame.is_lambda:
            frame = frame.home
        if frame.is_lambda or frame.code.iseq.kind == "method":
            _jump(t, RETURN, frame, value)
    t.leave("unwind")


def _is_still_calling(home: Activation, block: Activation) -> bool:
    call = home.code.iseq.instructions[block.chain[home.level + 1].call_pc].operand
    return getattr(call, "block", None) is block.code.iseq


def _jump(t: Translator, state: int, target: Activation, value: Operand) -> None:
    """As `unwind` does, this stops at the first ensure clause on the way. That ends by throwing again."""
    level = target.level + (state == BREAK)
    value, frame, pc = outliving(t, value, level), t.activation, t.pc
    while frame.level >= level:
        for entry in frame.code.iseq.catch_table:
            if entry.kind == "ensure" and entry.start <= pc < entry.end:
                del t.path.slots[frame.level + 1 :]
                suspended = Virtual("jump", (value, t.value(fixnum(state)), t.value(fixnum(target.level))))
                t.path.slots[-1][LOCALS + len(frame.code.iseq.locals) + entry.depth :] = [suspended]
                _walk_clause(t, frame, entry.target)
        if not frame.parent:
            break
        frame, pc = frame.parent, frame.call_pc
    if state == RETURN:
        finish_frame(t, target, value)
    del t.path.slots[level:]
    t.path.slots[-1].append(value)
    target.breaks.append(t.path)
    raise Unreachable


def _walk_clause(t: Translator, frame: Activation, start: int) -> NoReturn:
    """The frame's own walk is under way, so what that has gathered is put aside."""
    outside = t.activation, frame.pending, frame.loops, frame.breaks
    frame.loops, frame.breaks, t.path.way = {}, [], None
    walk(t, frame, start)
    t.activation, frame.pending, frame.loops, frame.breaks = outside
    raise Unreachable
