"""Constant folding, and what follows from the bits that a value is known to have."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from evilpy.jit.ir import BOOL, DOUBLE, INT, Node
from structs.ruby26 import Qnil
lazy from evilpy.jit.builder import Builder


class Tag(NamedTuple):
    mask: int  # the bits that are known
    bits: int


UNKNOWN = Tag(0, 0)
LOWEST, HIGHEST = -(1 << 63), (1 << 63) - 1

ON_CONSTANTS: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(("add", "fadd"), operator.add),
    **dict.fromkeys(("sub", "fsub"), operator.sub),
    **dict.fromkeys(("mul", "fmul"), operator.mul),
    **dict.fromkeys(("eq", "oeq"), operator.eq),
    **dict.fromkeys(("slt", "olt"), operator.lt),
    "ole": operator.le,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    "ashr": operator.rshift,
}
COMPARISONS = frozenset(("eq", "slt", "ult", "oeq", "olt", "ole"))
COMMUTATIVE = frozenset(("add", "mul", "and", "or", "xor", "eq"))
IDENTITIES = {"add": 0, "mul": 1, "and": -1, "or": 0, "xor": 0, "shl": 0, "ashr": 0}


def binary(builder: Builder, name: str, left: Node, right: Node) -> Node:
    type_ = BOOL if name in COMPARISONS else left.type
    if left.op == "const":
        if right.op == "const" and name in ON_CONSTANTS:
            return builder.const(ON_CONSTANTS[name](left.data, right.data), type_)
        if name in COMMUTATIVE:
            left, right = right, left
        elif name == "slt" and not LOWEST <= left.data < HIGHEST:
            return builder.const(left.data < 0, BOOL)
    if left.type != DOUBLE:
        if right.op == "const" and (folded := _with_constant(builder, name, left, right.data)):
            return folded
        if left is right and name in ("eq", "slt"):
            return builder.const(name == "eq", BOOL)
    return builder.pure(name, type_, left, right)


def _with_constant(builder: Builder, name: str, left: Node, number: int) -> Node | None:
    if left.type == BOOL:
        return left if number == (name == "and") else builder.const(number, BOOL) if name != "xor" else None
    if IDENTITIES.get(name) == number:
        return left
    if name == "sub":
        return builder.op("add", left, -number)
    if name == "eq":
        return _equality(builder, left, number)
    if name == "slt" and not LOWEST < number <= HIGHEST:
        return builder.const(number > 0, BOOL)
    if name == "and":
        mask, bits = known_bits(builder, left)
        if number & ~mask == 0:
            return builder.const(bits & number)
    if left.op == name and name in ("add", "and", "or") and left.args[1].op == "const":
        return builder.op(name, left.args[0], ON_CONSTANTS[name](left.args[1].data, number))
    if name == "ashr" and number == 1 and _is(left, "or", 1) and _is(left.args[0], "shl", 1):
        return left.args[0].args[0]  # only a number that fits is ever tagged
    return None


def _is(node: Node, name: str, number: int) -> bool:
    return node.op == name and node.args[1].op == "const" and node.args[1].data == number


def _equality(builder: Builder, left: Node, number: int) -> Node | None:
    mask, bits = known_bits(builder, left)
    if number & mask != bits:
        return builder.false
    if mask == -1:
        return builder.true
    # An object's address is neither false nor nil, though it ends as they do.
    tested = left.args[0] if _is(left, "and", ~Qnil) else left
    if number & ~Qnil == 0 and builder.tag_of(tested):
        return builder.false if known_bits(builder, tested).mask != -1 else None
    if tested.op == "select" and tested.args[1].op == tested.args[2].op == "const":
        condition, then, otherwise = tested.args
        kept = -1 if tested is left else ~Qnil
        if_true, if_false = then.data & kept == number, otherwise.data & kept == number
        if if_true == if_false:
            return builder.const(if_true, BOOL)
        return condition if if_true else builder.negate(condition)
    if left.op == "zext" and number in (0, 1):
        return left.args[0] if number else builder.negate(left.args[0])
    return None


def known_bits(builder: Builder, node: Node, depth: int = 3) -> Tag:
    if node.op == "const":
        return Tag(-1, node.data)
    if tag := builder.tag_of(node):
        return tag
    if node.op not in ("and", "or", "shl") or not depth or node.type != INT:
        return UNKNOWN
    first, second = known_bits(builder, node.args[0], depth - 1), known_bits(builder, node.args[1], depth - 1)
    if node.op == "shl":
        return Tag((1 << second.bits) - 1, 0) if second.mask == -1 else UNKNOWN
    zeros = first.mask & ~first.bits, second.mask & ~second.bits
    if node.op == "and":
        ones = first.bits & second.bits
        return Tag(ones | zeros[0] | zeros[1], ones)
    ones = first.bits | second.bits
    return Tag(ones | zeros[0] & zeros[1], ones)
