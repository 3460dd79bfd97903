"""Literals. Arrays, ranges and strings start out virtual, and many are used up before anything needs their address."""

from __future__ import annotations

from evilpy.heap.arrays import ary_concat, ary_copy, ary_entry, ary_len, ary_push, ary_resurrect
from evilpy.heap.heap import Value
from evilpy.heap.strings import str_append, str_len
from evilpy.heap.values import has_type
from evilpy.jit.control import lowers
from evilpy.jit.fallback import literal_block
from evilpy.jit.frames import new_hash, spread
from evilpy.jit.lowering.operators import is_intact
from evilpy.jit.operands import readable, real
from evilpy.jit.profile import BOXED
from evilpy.jit.snapshots import SELF, Operand, Virtual
from evilpy.jit.translator import Generic, Translator
from evilpy.vm.conversions import splat
from evilpy.vm.frames import block_to_lambda
from evilpy.vm.instructions.literals import new_interpolation
from evilpy.vm.instructions.operators import OperatorSite
from evilpy.vm.objects import check_range_ends
from structs.ruby26 import T_ARRAY, T_STRING, Qundef

LONGEST_VIRTUAL = 12


def elements(value: Operand) -> tuple[Operand, ...] | None:
    return value.parts if isinstance(value, Virtual) and value.shape == "array" else None


@lowers()
def putnil(t: Translator, _: None) -> None:
    t.replace(0, t.nil)


@lowers()
def putself(t: Translator, _: None) -> None:
    t.replace(0, t.row[SELF])


@lowers()
def putobject(t: Translator, value: Value) -> None:
    t.replace(0, t.value(value))


@lowers()
def putspecialobject(t: Translator, which: str) -> None:
    if which != "object":
        raise Generic
    t.replace(0, t.value(t.vm.cObject))


@lowers()
def once(t: Translator, operand: tuple[Value, int]) -> None:
    value = ary_entry(t.vm, t.activation.code.pool, operand[1])
    if value == Qundef:
        t.leave("cold")
    t.replace(0, t.value(value))


@lowers()
def putstring(t: Translator, interned: Value) -> None:
    t.replace(0, Virtual("string", (t.value(interned),)))


@lowers("opt_str_freeze", "opt_str_uminus")
def opt_str_freeze(t: Translator, operand: tuple[Value, OperatorSite]) -> None:
    if not is_intact(t, operand[1], "String"):
        raise Generic
    t.replace(0, t.value(operand[0]))


@lowers()
def duparray(t: Translator, template: Value) -> None:
    t.replace(0, t.know(t.kernels.call(ary_resurrect, t.value(template)), t.vm.cArray))


@lowers()
def anytostring(t: Translator, _: None) -> None:
    text = t.row[-1]
    if t.kind(text) != t.vm.cString:
        t.guard(t.kernels.call(has_type, real(t, text), T_STRING), "kernel")
    t.replace(2, t.row[-1])


@lowers()
def concatstrings(t: Translator, count: int) -> None:
    pieces, length = [readable(t, piece) for piece in t.top(count)], t.const(0)
    for piece in pieces:
        length = t.op("add", length, t.kernels.call(str_len, piece))
    whole = t.kernels.call(new_interpolation, length)
    for piece in pieces:
        t.kernels.call(str_append, whole, piece)
    t.replace(count, t.know(whole, t.vm.cString))


@lowers()
def newarray(t: Translator, count: int) -> None:
    array = Virtual("array", tuple(t.top(count)))
    # An empty one is nearly always there to be filled.
    t.replace(count, array if 0 < count <= LONGEST_VIRTUAL else real(t, array))


@lowers()
def splatarray(t: Translator, _: None) -> None:
    parts = elements(t.row[-1])
    if parts is None:
        t.replace(1, t.know(t.kernels.call(splat, real(t, t.row[-1])), t.vm.cArray))
    else:
        t.replace(1, Virtual("array", parts))


@lowers()
def concattoarray(t: Translator, _: None) -> None:
    first, second = map(elements, t.top(2))
    if first is not None and second is not None:
        t.replace(2, Virtual("array", first + second))
    else:
        array, other = real(t, t.row[-2]), real(t, t.row[-1])
        t.guard(t.kernels.call(has_type, other, T_ARRAY), "kernel")
        t.kernels.call(ary_concat, array, other)
        t.row.pop()


@lowers()
def pushtoarray(t: Translator, count: int) -> None:
    if (parts := elements(t.row[-count - 1])) is not None:
        t.replace(count + 1, Virtual("array", (*parts, *t.top(count))))
    else:
        array, *values = (real(t, value) for value in t.top(count + 1))
        for value in values:
            t.kernels.call(ary_push, array, value)
        t.replace(count)


@lowers()
def expandarray(t: Translator, shape: tuple[int, bool, int]) -> None:
    before, has_rest, after = shape
    parts = spread(t, t.row[-1], before + after)
    if not has_rest:
        values = [*parts, *[t.nil] * (before + after)][: before + after]
    elif elements(t.row[-1]) is not None or t.kind(t.row[-1]) & ~BOXED in t.tags:
        parts += [t.nil] * (before + after - len(parts))
        end = len(parts) - after
        values = [*parts[:before], Virtual("array", tuple(parts[before:end])), *parts[end:]]
    else:
        array = real(t, t.row[-1])
        tail = t.op("sub", t.kernels.call(ary_len, array), after)
        t.guard(t.op("slt", t.const(before - 1), tail), "kernel")
        rest = t.know(t.kernels.call(ary_copy, array, before, t.op("sub", tail, before)), t.vm.cArray)
        last = [t.kernels.call(ary_entry, array, t.op("add", tail, index)) for index in range(after)]
        values = [*parts[:before], rest, *last]
    t.replace(1, *reversed(values))


@lowers()
def newhash(t: Translator, count: int) -> None:
    values = t.top(count)
    t.replace(count, new_hash(t, list(zip(values[::2], values[1::2], strict=True))))


@lowers()
def newrange(t: Translator, exclusive: bool) -> None:
    first, last = (real(t, end) for end in t.top(2))
    t.kernels.call(check_range_ends, first, last)
    t.replace(2, Virtual("range", (first, last, t.true if exclusive else t.false)))


@lowers()
def newlambda(t: Translator, body: Value) -> None:
    t.replace(0, t.know(t.kernels.call(block_to_lambda, real(t, literal_block(t, body))), t.vm.cProc))
