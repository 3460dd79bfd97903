"""Walks a frame's bytecode: basic blocks in order, the paths that meet at each, and loops."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from evilpy.jit.builder import Path, Unreachable, differences
from evilpy.jit.fallback import run_in_python
from evilpy.jit.ir import BOOL, DOUBLE, Block, Node
from evilpy.jit.operands import double, expect, has_kind, real
from evilpy.jit.profile import BOXED, UNKNOWN
from evilpy.jit.snapshots import LOCALS, Activation, Operand, Virtual
from evilpy.jit.translator import Generic, Translator

Lowering = Callable[[Translator, Any], None]
LOWERINGS: dict[str, Lowering] = {}
MOST_KINDS = 8  # that one site tests for


def lowers(*names: str) -> Callable[[Lowering], Lowering]:
    """Declares how instructions become IR. The function gets the operand that the interpreter's handler gets."""

    def declare(lowering: Lowering) -> Lowering:
        LOWERINGS.update(dict.fromkeys(names or [lowering.__name__], lowering))
        return lowering

    return declare


class Loop(NamedTuple):
    header: Block
    phis: dict[tuple[int, int], Node]
    slots: list[list[Any]]
    known: dict[object, Any]


def walk(t: Translator, activation: Activation, start: int) -> None:
    """Translates a frame whose row is the last of the current path. Its ends gather in `activation.returns`."""
    outside = (activation.parent, t.pc, t.fallback)
    order, assigned = activation.flow.order_from(start)
    activation.pending = {leader: [] for leader in order} | {start: [t.path]}
    for leader in order:
        t.activation, t.fallback = activation, None
        with suppress(Unreachable):
            meet(t, activation.pending.pop(leader), leader)
            if leader in assigned:
                _open_loop(t, leader, assigned[leader])
            pc = leader
            while pc == leader or pc not in activation.flow.leaders:
                _instruction(t, pc)
                pc += 1
            go_to(t, pc)
    parent, t.pc, t.fallback = outside
    t.activation = parent or activation


def _instruction(t: Translator, pc: int) -> None:
    activation = t.activation
    t.begin(pc)
    t.instruction_count, t.expected = t.instruction_count + 1, {}
    lowering = LOWERINGS.get(activation.code.iseq.instructions[pc].name)
    failed: list[Path] = []
    if t.compiler.has_failed(t.site):
        t.fallback = failed, [row.copy() for row in t.path.slots]
    ends = attempt(t, partial(lowering, t, activation.code.instructions[pc][1]) if lowering else None)
    t.fallback = None
    if failed:
        t.join(failed)
        ends += attempt(t, None)
    ends, activation.breaks = ends + activation.breaks, []
    meet(t, ends, pc + 1)


def attempt(t: Translator, action: Callable[[], object] | None) -> list[Path]:
    """Finishes the current instruction on the current path, and gives the path that goes on, if one does."""
    try:
        with suppress(Generic):
            if action:
                action()
                return [t.path]
        run_in_python(t)
    except Unreachable:
        return []
    return [t.path]


def meet(t: Translator, paths: list[Path], pc: int) -> None:
    """Joins paths before an instruction. A variable stays unboxed or virtual only if it is so on them all."""
    if len(paths) > 1:
        outside = t.pc, t.fallback
        t.fallback = None
        for path in paths:
            t.without_dead(path.slots[-1], pc)
        while place := next((place for place in differences(paths) if _needs_converting(paths, *place)), None):
            _convert(t, paths, pc, *place)
        t.pc, t.fallback = outside
    t.join(paths)


def _needs_converting(paths: list[Path], row: int, column: int) -> bool:
    values = [path.slots[row][column] for path in paths]
    return all(values) and not all(isinstance(value, Node) and value.type == values[0].type for value in values)


def _convert(t: Translator, paths: list[Path], pc: int, row: int, column: int) -> None:
    kinds = set()
    for t.path in paths:
        kinds.add(t.kind(t.path.slots[row][column]))
    for index, t.path in enumerate(paths):
        t.begin(pc)
        value = t.path.slots[row][column]
        t.path.slots[row][column] = double(t, value) if kinds == {t.vm.cFloat} else real(t, value)
        paths[index] = t.path


def go_to(t: Translator, target: int) -> None:
    activation = t.activation
    if target in activation.pending:
        activation.pending[target].append(t.path)
    else:
        t.fallback = None
        t.begin(target)
        _close_loop(t, target)


def _open_loop(t: Translator, pc: int, assigned: set[int]) -> None:
    """Assumes that fixnums and Floats stay so. The back edge checks that, and all else that is assumed here."""
    activation, key = t.activation, (*t.activation.key, pc)
    t.begin(pc)
    t.without_dead(t.row, pc)
    changing = {(each.level, LOCALS + slot) for each in activation.chain for slot in each.flow.written_by_blocks}
    changing |= {(activation.level, LOCALS + slot) for slot in assigned}
    places, fixnums = [], set()
    for row, column in _places(t.path.slots):
        value, widened = t.path.slots[row][column], t.plan.widened.get((key, row, column), 0)
        if value and ((row, column) in changing or widened):
            if (row, column) in changing or widened > isinstance(value, Virtual):
                places.append((row, column))
            if t.kind(value) == t.vm.cInteger and not widened:
                fixnums.add((row, column))
            is_float = t.kind(value) == t.vm.cFloat and not widened
            t.path.slots[row][column] = double(t, value) if is_float else real(t, value)
    phis = t.open_loop(places)
    for place in fixnums:
        phis[place].kind = t.vm.cInteger
    if key in t.plan.irreducible:
        t.path.known = {}
    t.path.has_effects = False
    activation.loops[pc] = Loop(t.path.block, phis, [row.copy() for row in t.path.slots], t.path.known.copy())
    t.poll()


def _places(slots: Sequence[Sequence[Any]]) -> Iterable[tuple[int, int]]:
    return [(row, column) for row, values in enumerate(slots) for column in range(len(values))]


def _close_loop(t: Translator, pc: int) -> None:
    if pc not in t.activation.loops:
        t.leave("unsupported")
    loop, key = t.activation.loops[pc], (*t.activation.key, pc)
    wrong = []
    for (row, column), phi in loop.phis.items():
        value = t.path.slots[row][column]
        is_float = t.kind(value) & ~BOXED == t.vm.cFloat
        if not is_float if phi.type == DOUBLE else phi.kind and t.kind(value) != phi.kind:
            wrong.append((row, column))
        else:
            t.path.slots[row][column] = double(t, value) if phi.type == DOUBLE else real(t, value)
    for row, column in _places(loop.slots):
        before = loop.slots[row][column]
        if before and (row, column) not in loop.phis and t.path.slots[row][column] is not before:
            wrong.append((row, column))
    for row, column in wrong:
        t.plan.widened[key, row, column] = t.plan.widened.get((key, row, column), 0) + 1
    if not loop.known.items() <= t.path.known.items():
        t.plan.irreducible.add(key)
        t.must_restart = True
    t.must_restart |= bool(wrong)
    t.close_loop(loop.header, loop.phis)


def by_kind(t: Translator, value: Operand, kinds: Sequence[int], arm: Callable[[int], object]) -> None:
    """A polymorphic cache: finishes the instruction once for each kind that a value is likely to have."""
    if not kinds:
        unprofiled(t)
    if UNKNOWN in kinds or len(kinds) > MOST_KINDS:
        raise Generic
    if len(kinds) == 1:
        expect(t, value, kinds[0])
        arm(kinds[0])
        return
    node = real(t, value)
    is_exhaustive = isinstance(value, Node) and value.type == BOOL

    def narrowed(kind: int) -> None:
        t.know(node, kind)
        arm(kind)

    cases = [(partial(has_kind, t, node, kind), partial(narrowed, kind)) for kind in kinds]
    choose(t, cases, "" if is_exhaustive else "class")


def choose(t: Translator, cases: Sequence[tuple[Callable[[], Node], Callable[[], object]]], reason: str) -> None:
    """Finishes the instruction with the first case whose test holds. Without a reason to fail, the last always does."""
    ends: list[Path] = []
    with suppress(Unreachable):
        for test, action in cases[:-1]:
            holds, fails = t.branch(test())
            if holds:
                t.path = holds
                ends += attempt(t, action)
            if not fails:
                raise Unreachable
            t.path = fails
        test, action = cases[-1]
        if reason:
            t.guard(test(), reason)
        ends += attempt(t, action)
    meet(t, ends, t.pc + 1)


def unprofiled(t: Translator) -> None:
    """Code that has never run is left to the interpreter, which will profile it for the next version."""
    if t.compiler.is_eager or t.fallback:
        raise Generic
    t.leave("cold")
