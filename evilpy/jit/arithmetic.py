"""Python's arithmetic and comparisons on nodes. Ruby's are the same: division rounds down, and 1 == 1.0."""

from __future__ import annotations

import ast

from evilpy.heap.values import signed
from evilpy.jit.builder import Builder
from evilpy.jit.ir import BOOL, DOUBLE, INT, Node
from structs.ruby26 import FLONUM_FLAG, FLONUM_ZERO

ON_INTEGERS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"}
ON_DOUBLES = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}


def as_int(builder: Builder, node: Node) -> Node:
    if node.type != BOOL:
        return node
    return builder.const(int(node.data)) if node.op == "const" else builder.pure("zext", INT, node)


def as_double(builder: Builder, node: Node) -> Node:
    if node.type == DOUBLE:
        return node
    if node.op == "const":
        return builder.const(float(node.data), DOUBLE)
    return builder.pure("sitofp", DOUBLE, as_int(builder, node))


def as_bool(builder: Builder, node: Node) -> Node:
    return node if node.type == BOOL else compare(builder, ast.NotEq, node, builder.const(0))


def calculate(builder: Builder, operator: type[ast.AST], left: Node, right: Node) -> Node:
    if DOUBLE in (left.type, right.type) or operator is ast.Div:
        if operator not in ON_DOUBLES:
            builder.give_up("kernel")
        divisor = as_double(builder, right)
        if operator is ast.Div:
            builder.guard(as_bool(builder, divisor), "kernel")
        return builder.op(ON_DOUBLES[operator], as_double(builder, left), divisor)
    if left.type == right.type == BOOL and operator in (ast.BitAnd, ast.BitOr):
        return builder.op(ON_INTEGERS[operator], left, right)
    left, right = as_int(builder, left), as_int(builder, right)
    if operator in ON_INTEGERS:
        return builder.op(ON_INTEGERS[operator], left, right)
    if operator in (ast.LShift, ast.RShift):
        return _shift(builder, operator is ast.LShift, left, right)
    if operator in (ast.FloorDiv, ast.Mod):
        return divide(builder, left, right, operator is ast.Mod)
    if operator is not ast.Pow or left.op != "const" or right.op != "const" or right.data < 0:
        builder.give_up("kernel")
    return builder.const(left.data**right.data)


def _shift(builder: Builder, is_left: bool, number: Node, count: Node) -> Node:
    if count.op == "const" and count.data >= 0 and (count.data < 64 or number.op == "const"):
        return builder.op("shl" if is_left else "ashr", number, count)
    builder.guard(compare(builder, ast.GtE, count, builder.const(0)), "kernel")
    is_small = builder.op("slt", count, 64)
    count = builder.select(is_small, count, builder.const(63))
    if is_left:
        return builder.select(is_small, builder.op("shl", number, count), builder.const(0))
    return builder.op("ashr", number, count)


def divide(builder: Builder, dividend: Node, divisor: Node, wants_remainder: bool) -> Node:
    builder.guard(as_bool(builder, divisor), "kernel")
    if divisor.op == "const":
        by = divisor.data
        if dividend.op == "const":
            return builder.const(divmod(dividend.data, by)[wants_remainder])
        if by > 0 and by & by - 1 == 0:
            return builder.op(
                *(("and", dividend, by - 1) if wants_remainder else ("ashr", dividend, by.bit_length() - 1))
            )
    remainder = builder.op("srem", dividend, divisor)
    # The machine rounds toward zero, which is one too high when a remainder's sign differs from the divisor's.
    if divisor.op == "const" and divisor.data > 0:
        is_off = builder.op("slt", remainder, 0)
    else:
        signs_differ = builder.op("slt", builder.op("xor", remainder, divisor), 0)
        is_off = builder.op("and", as_bool(builder, remainder), signs_differ)
    if wants_remainder:
        return builder.select(is_off, builder.op("add", remainder, divisor), remainder)
    return builder.op("sub", builder.op("sdiv", dividend, divisor), as_int(builder, is_off))


def compare(builder: Builder, operator: type[ast.AST], left: Node, right: Node) -> Node:
    is_real = DOUBLE in (left.type, right.type)
    convert = as_double if is_real else as_int
    left, right = convert(builder, left), convert(builder, right)
    if operator in (ast.Eq, ast.NotEq):
        equal = builder.op("oeq" if is_real else "eq", left, right)
        return equal if operator is ast.Eq else builder.negate(equal)
    if operator in (ast.Gt, ast.GtE):
        left, right = right, left
    if operator in (ast.Lt, ast.Gt):
        return builder.op("olt" if is_real else "slt", left, right)
    return builder.op("ole", left, right) if is_real else builder.negate(builder.op("slt", right, left))


def tag(builder: Builder, number: Node) -> Node:
    return builder.op("or", builder.op("shl", number, 1), 1)


def encode_flonum(builder: Builder, number: Node) -> Node:
    """CRuby's rb_float_new_inline: rotate the top of the exponent down to where the tag goes. Gives 0 if it cannot."""
    bits = builder.pure("bitcast", INT, number)
    rotated = builder.pure("intrinsic", INT, bits, bits, builder.const(3), data="llvm.fshl.i64")
    is_middling = builder.op("ult", builder.op("sub", builder.op("shl", bits, 1), 3 << 61), 2 << 61)
    fits = builder.op("and", is_middling, builder.negate(builder.op("eq", bits, 3 << 60)))
    zero = builder.select(builder.op("eq", bits, 0), builder.const(signed(FLONUM_ZERO)), builder.const(0))
    return builder.select(fits, builder.op("or", builder.op("and", rotated, ~1), FLONUM_FLAG), zero)


def decode_flonum(builder: Builder, flonum: Node) -> Node:
    exponent_top = builder.op("sub", builder.const(2), builder.op("lshr", flonum, 63))
    rotated = builder.op("or", builder.op("and", flonum, ~3), exponent_top)
    bits = builder.pure("intrinsic", INT, rotated, rotated, builder.const(61), data="llvm.fshl.i64")
    is_zero = builder.op("eq", flonum, signed(FLONUM_ZERO))
    return builder.pure("bitcast", DOUBLE, builder.select(is_zero, builder.const(0), bits))
