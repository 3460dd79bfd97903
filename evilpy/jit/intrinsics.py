"""What kernels may call besides other kernels. An intrinsic that answers NotImplemented leaves it to the kernel."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from evilpy.heap import numbers
from evilpy.heap.heap import Heap
from evilpy.heap.kernel import is_compiled
from evilpy.jit import arithmetic
from evilpy.jit.arithmetic import compare
from evilpy.jit.ir import BOOL, DOUBLE, INT, VOID, Node
from evilpy.jit.kernel_library import DATA
lazy from evilpy.jit.kernels import Inliner

INLINE_MATH = ("sqrt", "fabs", "copysign")  # single instructions
LIBM = "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp expm1 log log2 log10 log1p cbrt"
LIBM += " erf erfc hypot pow fmod"


class Unboxed:
    """A Float, as a kernel's VALUE, that has no word yet and may never need one."""

    type = INT

    def __init__(self, number: Node) -> None:
        self.number = number

    def box(self, inliner: Inliner) -> Node:
        builder, key = inliner.builder, ("box", self.number)
        if self.number.op == "const" and (flonum := numbers.encode_flonum(self.number.data)):
            return builder.const(flonum)
        if key not in builder.path.memory:
            boxed = inliner.inline(numbers.new_float, [inliner.library.vm, self.number])
            builder.path.memory[key] = boxed
            builder.path.known["unboxed", boxed] = self.number
        word: Node = builder.path.memory[key]
        return word


def _block_operation(name: str, inliner: Inliner, *arguments: Any) -> Any:
    """Both ends of each range are masked or checked, so a wild length cannot reach past the reservation."""
    builder = inliner.builder
    *addresses, size = (inliner.convert(argument, INT) for argument in arguments)
    addresses = [builder.op("and", address, builder.mask) for address in addresses]
    if size.op != "const" or not 0 <= size.data < 1 << 15:
        for address in addresses:
            builder.guard(
                builder.op("ult", size, builder.op("sub", builder.const(builder.mask + 2), address)), "kernel"
            )
    if name == "same_bytes":
        return builder.emit(name, BOOL, *addresses, size)
    if size is not builder.const(0):
        builder.emit(name, VOID, *addresses, size)
        builder.forget((DATA,))
    return inliner.lift(None)


def _extreme(order: type[ast.AST], inliner: Inliner, *values: Any) -> Node:
    builder, nodes = inliner.builder, [inliner.node(value) for value in values]
    type_ = DOUBLE if any(node.type == DOUBLE for node in nodes) else INT
    nodes = [inliner.convert(node, type_) for node in nodes]
    return reduce(lambda best, node: builder.select(compare(builder, order, node, best), node, best), nodes)


def _absolute(inliner: Inliner, value: Any) -> Node:
    builder, node = inliner.builder, inliner.node(value)
    if node.type == DOUBLE:
        return _math("llvm.fabs.f64", inliner, node)
    return builder.select(builder.op("slt", node, 0), builder.op("sub", builder.const(0), node), node)


def _truncate(inliner: Inliner, value: Any) -> Node:
    builder, node = inliner.builder, inliner.node(value)
    if node.type != DOUBLE:
        return inliner.convert(node, INT)
    builder.guard(compare(builder, ast.Lt, _absolute(inliner, node), builder.const(2.0**63, DOUBLE)), "kernel")
    return builder.pure("fptosi", INT, node)


def _math(name: str, inliner: Inliner, *values: Any) -> Node:
    return inliner.builder.pure("intrinsic", DOUBLE, *(inliner.convert(value, DOUBLE) for value in values), data=name)


def _against_infinity(order: type[ast.AST], inliner: Inliner, value: Any) -> Node:
    size = _math("llvm.fabs.f64", inliner, value)
    return compare(inliner.builder, order, size, inliner.builder.const(math.inf, DOUBLE))


def _bit_length(inliner: Inliner, value: Any) -> Node:
    builder = inliner.builder
    zeros = builder.pure("intrinsic", INT, _absolute(inliner, value), builder.false, data="llvm.ctlz.i64")
    return builder.op("sub", builder.const(64), zeros)


INTRINSICS: dict[object, Callable[..., Any]] = {
    Heap.keep: lambda inliner, value: value,  # machine code stops for the collector only where its values are spilled
    Heap.copy: partial(_block_operation, "copy"),
    Heap.zero: partial(_block_operation, "zero"),
    Heap.same_bytes: partial(_block_operation, "same_bytes"),
    is_compiled: lambda inliner: inliner.builder.true,
    min: partial(_extreme, ast.Lt),
    max: partial(_extreme, ast.Gt),
    abs: _absolute,
    int: _truncate,
    int.bit_length: _bit_length,
    float: lambda inliner, value: inliner.convert(value, DOUBLE),
    bool: lambda inliner, value: inliner.convert(value, BOOL),
    len: lambda inliner, items: inliner.lift(len(items)) if isinstance(items, tuple | bytes) else NotImplemented,
    math.floor: lambda inliner, value: _truncate(inliner, _math("llvm.floor.f64", inliner, value)),
    math.ceil: lambda inliner, value: _truncate(inliner, _math("llvm.ceil.f64", inliner, value)),
    math.isinf: partial(_against_infinity, ast.Eq),
    math.isfinite: partial(_against_infinity, ast.Lt),
    math.isnan: lambda inliner, value: inliner.builder.negate(_against_infinity(ast.LtE, inliner, value)),
    **{getattr(math, name): partial(_math, f"llvm.{name}.f64") for name in INLINE_MATH},
    **{getattr(math, name): partial(_math, name) for name in LIBM.split()},
    numbers.encode_flonum: lambda inliner, number: arithmetic.encode_flonum(inliner.builder, number),
    numbers.decode_flonum: lambda inliner, flonum: arithmetic.decode_flonum(inliner.builder, flonum),
    numbers.new_float: lambda inliner, heap, number: Unboxed(inliner.convert(number, DOUBLE)),
}
