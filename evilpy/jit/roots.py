"""Translating a whole unit: its outermost frame, and the attempts that it takes."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import evilpy.jit.lowering  # noqa: F401 (defines them)
from evilpy.heap.heap import Value
from evilpy.jit.builder import Unreachable
from evilpy.jit.class_facts import use_class_facts
from evilpy.jit.control import walk
from evilpy.jit.frames import push_row
from evilpy.jit.ir import INT, Function, Node
from evilpy.jit.operands import double, expect
from evilpy.jit.profile import kind_of
from evilpy.jit.snapshots import BLOCK, LOCALS, SELF, Activation
from evilpy.jit.translator import Translator
from evilpy.jit.units import CALLED, Target, Unit
from evilpy.vm.frames import Frame
lazy from evilpy.jit.compiler import Compiler

MOST_ATTEMPTS = 12


class Unsettled(Exception):
    """Each attempt at translating a unit has contradicted the one before."""


def translate(compiler: Compiler, target: Target, frame: Frame) -> Translator:
    """`frame` is the one that got hot. It only suggests what to guard for."""
    for _ in range(MOST_ATTEMPTS):
        t = Translator(compiler, Unit(target))
        use_class_facts(t)
        with suppress(Unreachable):
            _start(t, frame)
        if not t.must_restart:
            if target.key.pc == CALLED:
                _drop_needless_poll(t.function)
            return t
    raise Unsettled


def _drop_needless_poll(function: Function) -> None:
    """The first poll is for recursion, which takes a call."""
    if not any(node.op == "call" for node in function.nodes()):
        polls = ((block, node) for block in function.blocks for node in block.nodes if node.op == "poll")
        for block, node in islice(polls, 1):
            block.nodes.remove(node)


def _start(t: Translator, frame: Frame) -> None:
    key, code = t.unit.target.key, frame.code
    is_method = code.iseq.kind == "method"
    owner = key.blocks if code.iseq.core else None
    t.activation = root = Activation(code, t.compiler.flow(code), None, 0, (), owner, is_lambda=key.is_lambda)
    t.value(code.slot)
    if key.entry or key.pc != CALLED:
        root.context |= {"entry": t.value(key.entry), "defined_class": t.value(key.defined_class)}
    if is_method:
        root.context["cref"] = t.value(frame.cref)
    row = _called(t, is_method) if key.pc == CALLED else _resumed(t, frame, is_method)
    if key.kind:
        t.know(row[SELF], key.kind)
    t.pc = max(key.pc, 0)
    row += [t.nil] * (LOCALS + len(code.iseq.locals) - len(row))
    t.path.slots = [row.copy()]
    t.anchor()
    if key.pc != CALLED and not key.has_env and not t.compiler.has_failed(t.site):
        _assume_numbers(t, frame, row)
    t.activation = root = replace(root)  # the snapshot so far is of a frame that has not yet moved its variables
    t.path.slots = []
    push_row(t, root, row, 0)
    if key.pc == CALLED:
        t.begin(0)
        t.poll()
    walk(t, root, t.pc)


def _called(t: Translator, is_method: bool) -> list[Any]:
    self, second = t.parameter(), t.parameter()
    t.activation.outer = None if is_method else second
    parameters = [t.parameter() for _ in range(t.activation.code.iseq.parameters.size)]
    return [self, second if is_method else None, *parameters]


def _resumed(t: Translator, frame: Frame, is_method: bool) -> list[Any]:
    variables = [] if frame.env else list(frame.locals)
    values: list[Value] = [frame.outer, frame.env, frame.cref, frame.self, frame.block, *variables, *frame.stack]
    nodes = [t.emit("incoming", INT, data=index) for index in range(len(values))]
    t.samples.update(zip(nodes, values, strict=True))
    root, (outer, env, cref, *row) = t.activation, nodes
    root.outer, root.env = outer if frame.outer else None, env if frame.env else None
    if not is_method:
        root.context["cref"] = cref
    if not t.unit.target.key.blocks:
        row[BLOCK] = t.nil
    return [*row[:LOCALS], *[None] * (len(frame.locals) - len(variables)), *row[LOCALS:]]


def _assume_numbers(t: Translator, frame: Frame, row: list[Any]) -> None:
    """A variable that holds a number as the loop is entered can then go round it unboxed."""
    live, vm = t.activation.flow.live[t.pc], t.vm
    for slot, value in enumerate(frame.locals):
        node: Node = row[LOCALS + slot]
        if live >> slot & 1 and (kind := kind_of(vm, value)) in (vm.cInteger, vm.cFloat):
            expect(t, node, kind)
            row[LOCALS + slot] = double(t, node) if kind == vm.cFloat else node
