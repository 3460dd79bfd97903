"""Instructions that make values. Operands stay on the stack while Ruby may run, so that the collector sees them."""

from __future__ import annotations

from evilpy.compiler.iseq import Iseq
from evilpy.heap.arrays import ary_concat, ary_entry, ary_push, ary_resurrect, ary_store, ary_values, new_array
from evilpy.heap.hashes import new_hash
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import (
    CODERANGE_7BIT,
    UTF_8,
    new_text,
    str_alloc,
    str_append,
    str_coderange,
    str_dup,
    str_encoding,
    str_len,
    str_set_encoding,
    str_text,
)
from evilpy.heap.values import has_type
from evilpy.model.classes import any_to_s
from evilpy.vm.builtins import primitive
from evilpy.vm.code import Code, instruction
from evilpy.vm.conversions import splat, try_convert
from evilpy.vm.frames import Frame, block_to_lambda, capture, new_block
from evilpy.vm.objects import check_range_ends, range_of
from evilpy.vm.variables import cref_class, lexical_modules
from structs.ruby26 import T_ARRAY, T_STRING, Qnil, Qundef
lazy from evilpy.vm.machine import Machine


@instruction()
def putnil(vm: Machine, frame: Frame, _: None) -> None:
    """-> nil"""
    frame.stack.append(Qnil)


@instruction()
def putself(vm: Machine, frame: Frame, _: None) -> None:
    """-> self"""
    frame.stack.append(frame.self)


@instruction(Code.literal)
def putobject(vm: Machine, frame: Frame, value: Value) -> None:
    """A literal that cannot change, so one object serves every time: -> value"""
    frame.stack.append(value)


@instruction(Code.literal)
def putstring(vm: Machine, frame: Frame, interned: Value) -> None:
    """A fresh string, which shares a long literal's bytes: -> string"""
    frame.stack.append(str_dup(vm, interned))


@instruction(Code.literal)
def duparray(vm: Machine, frame: Frame, template: Value) -> None:
    """A fresh array, which shares a long literal's buffer: -> array"""
    frame.stack.append(ary_resurrect(vm, template))


@instruction()
def putspecialobject(vm: Machine, frame: Frame, which: str) -> None:
    """Where methods go, where constants go, or Object: -> module"""
    if which == "cbase":
        frame.stack.append(cref_class(vm, frame.cref))
    else:
        frame.stack.append(lexical_modules(vm, frame.cref)[0] if which == "const_base" else vm.cObject)


@instruction()
def anytostring(vm: Machine, frame: Frame, _: None) -> None:
    """Falls back on the default form when to_s gave no String: value text -> string"""
    value, text = frame.stack[-2:]
    frame.stack[-2:] = [text if has_type(vm, text, T_STRING) else new_text(vm, any_to_s(vm, value))]


@kernel
def new_interpolation(vm: Machine, capacity: int) -> Value:
    whole = str_alloc(vm, vm.cString, capacity)
    str_set_encoding(vm, whole, UTF_8, CODERANGE_7BIT)
    return whole


@instruction()
def concatstrings(vm: Machine, frame: Frame, count: int) -> None:
    """strings... -> string"""
    pieces = frame.stack[-count:]
    whole = new_interpolation(vm, sum(str_len(vm, piece) for piece in pieces))
    for piece in pieces:
        str_append(vm, whole, piece)
    frame.stack[-count:] = [whole]


@primitive
def in_source_encoding(vm: Machine, whole: Value, first_piece: Value) -> Value:
    """An interpolation in a file that is not UTF-8."""
    if str_coderange(vm, whole) == CODERANGE_7BIT:
        str_set_encoding(vm, whole, str_encoding(vm, first_piece), CODERANGE_7BIT)
    return whole


@instruction()
def intern(vm: Machine, frame: Frame, _: None) -> None:
    """string -> symbol"""
    frame.stack[-1] = vm.dynamic_symbol(str_text(vm, frame.stack[-1]))


@instruction()
def toregexp(vm: Machine, frame: Frame, options: str) -> None:
    """string -> regexp"""
    frame.stack[-1] = vm.call_primitive("regexp_literal", frame.stack[-1], new_text(vm, options))


def _link_once(code: Code, body: Iseq) -> tuple[Value, int]:
    return code.child(body), code.reserve_literal(lambda: Qundef)


@instruction(_link_once)
def once(vm: Machine, frame: Frame, operand: tuple[Value, int]) -> None:
    """Runs a block the first time, and keeps its result among the literals: -> value"""
    body, index = operand
    if ary_entry(vm, frame.code.pool, index) == Qundef:
        ary_store(vm, frame.code.pool, index, vm.call_block(new_block(vm, body, capture(vm, frame), frame.self)))
    frame.stack.append(ary_entry(vm, frame.code.pool, index))


@instruction()
def newarray(vm: Machine, frame: Frame, count: int) -> None:
    """values... -> array"""
    start = len(frame.stack) - count
    frame.stack[start:] = [new_array(vm, frame.stack[start:])]


@instruction()
def splatarray(vm: Machine, frame: Frame, _: None) -> None:
    """value -> [*value]"""
    frame.stack[-1] = splat(vm, frame.stack[-1])


@instruction()
def concattoarray(vm: Machine, frame: Frame, _: None) -> None:
    """array value -> [*array, *value]"""
    array, value = frame.stack[-2:]
    ary_concat(vm, array, value if has_type(vm, value, T_ARRAY) else splat(vm, value))
    frame.stack.pop()


@instruction()
def pushtoarray(vm: Machine, frame: Frame, count: int) -> None:
    """array values... -> [*array, values...]"""
    start = len(frame.stack) - count
    for value in frame.stack[start:]:
        ary_push(vm, frame.stack[start - 1], value)
    del frame.stack[start:]


@instruction()
def expandarray(vm: Machine, frame: Frame, shape: tuple[int, bool, int]) -> None:
    """Spreads a value for a multiple assignment, with the first target's part on top: value -> last ... first"""
    before, has_rest, after = shape
    array = try_convert(vm, frame.stack[-1], T_ARRAY, "to_ary")
    values = frame.stack[-1:] if array == Qnil else ary_values(vm, array)
    values += [Qnil] * (before + after - len(values))
    tail = len(values) - after if has_rest else before
    rest = [new_array(vm, values[before:tail])] if has_rest else []
    frame.stack[-1:] = reversed(values[:before] + rest + values[tail : tail + after])


@instruction()
def newhash(vm: Machine, frame: Frame, count: int) -> None:
    """key value... -> hash"""
    start = len(frame.stack) - count
    frame.stack[start:] = [new_hash(vm, zip(frame.stack[start::2], frame.stack[start + 1 :: 2], strict=True))]


@instruction()
def newrange(vm: Machine, frame: Frame, exclusive: bool) -> None:
    """first last -> range"""
    first, last = frame.stack[-2:]
    check_range_ends(vm, first, last)
    frame.stack[-2:] = [range_of(vm, first, last, exclusive)]


@instruction(Code.child)
def newlambda(vm: Machine, frame: Frame, body: Value) -> None:
    """-> lambda"""
    frame.stack.append(block_to_lambda(vm, new_block(vm, body, capture(vm, frame), frame.self)))
