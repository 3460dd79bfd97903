"""Moving between the forms of a Ruby value: testing its kind, unboxing it, and making what was put off."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from evilpy.heap.arrays import ary_alloc, ary_ptr, ary_set_len
from evilpy.heap.numbers import decode_flonum, float_value, is_float
from evilpy.jit import arithmetic
from evilpy.jit.intrinsics import Unboxed
from evilpy.jit.ir import BOOL, DOUBLE, Field, Node
from evilpy.jit.profile import BOXED, UNKNOWN, kind_of
from evilpy.jit.snapshots import BLOCK, CONTEXT, SELF, WRAPPERS, Activation, Operand, Virtual
from evilpy.jit.translator import Translator
from evilpy.model.hierarchy import class_of
from evilpy.vm.frames import new_block
from evilpy.vm.objects import range_of
from structs.ruby26 import IMMEDIATE_MASK, Qfalse, Qnil, Qtrue


def real(t: Translator, value: Operand) -> Node:
    """The tagged word."""
    if isinstance(value, Virtual):
        return _make(t, value)
    if value.type == BOOL:
        return t.select(value, t.value(Qtrue), t.value(Qfalse))
    if value.type == DOUBLE:
        word = Unboxed(value).box(t.kernels)
        return word if word.op == "const" else t.know(word, t.vm.cFloat | BOXED)
    return value


def readable(t: Translator, value: Operand) -> Node:
    """For what only reads a value and does not keep it: a string literal then needs no copy."""
    return real(t, value.parts[0] if isinstance(value, Virtual) and value.shape == "string" else value)


def _make(t: Translator, virtual: Virtual) -> Node:
    if virtual.shape == "jump":
        t.leave("unwind")
    node: Node | None = t.path.known.get(virtual.identity)
    if node is None:
        t.way()
        node = _allocate(t, virtual, [real(t, part) for part in virtual.parts])
        t.path.known[virtual.identity] = node
        if kind := t.kind(virtual):
            t.know(node, kind)
        else:
            node.origin = virtual
    for row in t.path.slots:
        row[:] = [value.replacing(virtual, node) if isinstance(value, Virtual) else value for value in row]
    return node


def _allocate(t: Translator, virtual: Virtual, parts: list[Node]) -> Node:
    call, vm = t.kernels.call, t.vm
    if virtual.home:
        made: Node = call(new_block, parts[0], env_of(t, virtual.home), real(t, t.path.slots[virtual.home.level][SELF]))
    elif virtual.shape == "array":
        made = t.kernels.inline(ary_alloc, [vm, t.const(vm.cArray), t.const(len(parts))])
        elements = call(ary_ptr, made)
        call(ary_set_len, made, len(parts))
        for index, part in enumerate(parts):
            t.store(t.field(vm.word), t.offset(elements, index), part)
    elif virtual.shape == "range":
        made = call(range_of, parts[0], parts[1], truth(t, parts[2]))
    else:
        made = call(WRAPPERS[virtual.shape], parts[0])
    return made


def env_of(t: Translator, activation: Activation) -> Node:
    """A frame's variables go to the heap when it starts or never, so finding that they must means starting again."""
    if activation.env:
        return activation.env
    t.must_restart = True
    scope: Activation | None = activation
    while scope:
        t.plan.needs_env.add(scope.key)
        scope = scope.home
    return t.const(0)


def context(t: Translator, activation: Activation, name: str) -> Node:
    """A frame's method entry, defined class or cref. A block has those of the scope around it."""
    while name not in activation.context and activation.home:
        activation = activation.home
    if name in activation.context:
        return activation.context[name]
    assert activation.outer
    return env_field(t, CONTEXT[name], activation.outer)


def block_of(t: Translator, activation: Activation) -> Operand:
    while activation.home:
        activation = activation.home
    block: Operand | None = t.path.slots[activation.level][BLOCK]
    if block:
        return block
    assert activation.outer
    return env_field(t, "env_block", activation.outer)


def env_field(t: Translator, name: str, holder: Node) -> Node:
    """A field of an environment or a block. They never change while machine code holds them."""
    column = getattr(t.vm, name)
    if holder.op == "const":
        return t.const(column[holder.data])
    if (name, holder) not in t.path.known:
        node = t.path.known[name, holder] = t.read(column, holder)
        if holder in t.samples:
            t.samples[node] = column[t.samples[holder]]
    found: Node = t.path.known[name, holder]
    return found


def family(t: Translator, column: Any, *name: object) -> Field:
    return t.field(column)._replace(family=name, name=" ".join(map(str, name)))


def truth(t: Translator, value: Operand) -> Node:
    if isinstance(value, Virtual) or value.type == DOUBLE or value.origin:
        return t.true
    return value if value.type == BOOL else t.negate(t.op("eq", t.op("and", value, ~Qnil), 0))


def is_nil(t: Translator, value: Operand) -> Node:
    if isinstance(value, Virtual) or value.type in (DOUBLE, BOOL) or value.origin:
        return t.false
    return t.op("eq", value, Qnil)


def double(t: Translator, value: Node) -> Node:
    """For a value that is known to be a fixnum or a Float."""
    kind = t.kind(value)
    if kind == t.vm.cInteger:
        return arithmetic.as_double(t, t.op("ashr", value, 1))
    if value.type == DOUBLE:
        return value
    if value.op == "const" and kind == t.vm.cFloat:
        return t.const(decode_flonum(value.data), DOUBLE)
    if ("unboxed", value) not in t.path.known:
        t.path.known["unboxed", value] = t.kernels.inline(float_value, [t.vm, value])
    number: Node = t.path.known["unboxed", value]
    return number


def likely_kinds(t: Translator, value: Operand, seen: Iterable[int]) -> list[int]:
    """The kinds to test a value for, immediates first. A Float in a slot is tested for together with flonums."""
    vm = t.vm
    if kind := t.kind(value):
        return [kind]
    if isinstance(value, Node) and value.type == BOOL:
        return [vm.cTrueClass, vm.cFalseClass]
    if isinstance(value, Node) and value.op == "const":
        return [kind_of(vm, value.data)]
    kinds = dict.fromkeys(kind for kind in seen if kind == UNKNOWN or t.is_class(kind & ~BOXED))
    if vm.cFloat | BOXED in kinds:
        kinds.pop(vm.cFloat, None)
    return sorted(kinds, key=lambda kind: kind not in t.tags)


def has_kind(t: Translator, value: Node, kind: int) -> Node:
    vm = t.vm
    if kind in t.tags:
        return t.op("eq", t.op("and", value, t.tags[kind].mask), t.tags[kind].bits)
    if kind == vm.cFloat | BOXED:
        matches: Node = t.kernels.inline(is_float, [vm, value])
        return matches
    # The lowest pages are zeros, so nil and false have a klass word that matches no class.
    klass = t.kernels.call(class_of, value) if vm.tampered else t.read(vm.klass, value)
    return t.op("and", t.op("eq", t.op("and", value, IMMEDIATE_MASK), 0), t.op("eq", klass, t.value(kind & ~BOXED)))


def expect(t: Translator, value: Operand, kind: int) -> None:
    if t.kind(value) != kind:
        node = real(t, value)
        t.guard(has_kind(t, node, kind), "class")
        t.know(node, kind)
