"""The opt_ instructions: calls that are skipped while nobody has redefined the operator for the receiver's class."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from evilpy.compiler.iseq import CallInfo, Str
from evilpy.heap.arrays import new_array
from evilpy.heap.heap import Value
from evilpy.heap.numbers import float_value, is_float, new_float, new_integer
from evilpy.heap.strings import str_dup
from evilpy.heap.values import boolean, is_truthy
from evilpy.model.hierarchy import class_of
from evilpy.model.operators import OPERATOR_NAMES, class_bit, flag_address
from evilpy.vm.code import Code, Handler, instruction
from evilpy.vm.conversions import comparison_sign
from evilpy.vm.fast_paths import FAST_PATHS
from evilpy.vm.frames import Frame
from evilpy.vm.instructions.calls import CallSite, send
from structs.ruby26 import FIXNUM_FLAG, Qfalse, Qnil, Qtrue, Qundef
lazy from evilpy.vm.machine import Machine

INTEGER, FLOAT, STRING, ARRAY = map(class_bit, ("Integer", "Float", "String", "Array"))
NOT_BITS = {Qnil: class_bit("NilClass"), Qtrue: class_bit("TrueClass"), Qfalse: class_bit("FalseClass")}
BASIC_OPERATOR = {name: basic for basic, name in OPERATOR_NAMES.items()}

# Like CRuby's C code, the core library ignores patches. Its sites read their flag from a page that is always zero.
NEVER_REDEFINED = 0


class OperatorSite(CallSite):
    __slots__ = ("also_flag", "fast_paths", "flag")

    def __init__(self, code: Code, info: CallInfo) -> None:
        super().__init__(code, info)
        basic = BASIC_OPERATOR[info.name]
        self.flag = NEVER_REDEFINED if code.iseq.core else flag_address(basic)
        self.also_flag = flag_address("EQ") if basic == "NEQ" and self.flag else self.flag  # != calls ==
        paths = FAST_PATHS.get(basic, {}).items()
        self.fast_paths = {getattr(code.vm, f"c{name}"): (path, class_bit(name)) for name, path in paths}


def by_class(vm: Machine, frame: Frame, site: OperatorSite) -> int | None:
    """The fast path for the receiver's class if it has one, and otherwise the call: receiver arguments... -> result"""
    start = -1 - site.argc
    operands = frame.stack[start:]
    path, bit = site.fast_paths.get(class_of(vm, operands[0]), (None, 0))
    if path and not (vm.vm_redefined_flag[site.flag] | vm.vm_redefined_flag[site.also_flag]) & bit:
        result = path(vm, *operands)
        if result != Qundef:
            frame.stack[start:] = [result]
            return None
    return send(vm, frame, site)


def _number(vm: Machine, value: Value) -> float | None:
    return value >> 1 if value & FIXNUM_FLAG else float_value(vm, value) if is_float(vm, value) else None


def numeric(
    on_integers: Callable[[int, int], Any], on_floats: Callable[[float, float], Any] | None, compares: bool
) -> Handler:
    divides = on_integers in (operator.floordiv, operator.mod)

    def handler(vm: Machine, frame: Frame, site: OperatorSite) -> int | None:
        """left right -> result"""
        stack = frame.stack
        left, right = stack[-2], stack[-1]
        redefined = vm.vm_redefined_flag[site.flag] | vm.vm_redefined_flag[site.also_flag]
        if left & right & FIXNUM_FLAG:
            if redefined & INTEGER or (divides and right == FIXNUM_FLAG):
                return send(vm, frame, site)
            result = on_integers(left >> 1, right >> 1)
            stack[-2:] = [(Qtrue if result else Qfalse) if compares else new_integer(vm, result)]
            return None
        if on_floats and not redefined & (INTEGER | FLOAT) and (first := _number(vm, left)) is not None:
            second = _number(vm, right)
            if second is not None and (second or not divides):
                result = on_floats(first, second)
                stack[-2:] = [boolean(result) if compares else new_float(vm, result)]
                return None
        return by_class(vm, frame, site)

    return handler


for _name, _handler in {
    "opt_plus": numeric(operator.add, operator.add, compares=False),
    "opt_minus": numeric(operator.sub, operator.sub, compares=False),
    "opt_mult": numeric(operator.mul, operator.mul, compares=False),
    "opt_div": numeric(operator.floordiv, operator.truediv, compares=False),
    "opt_mod": numeric(operator.mod, None, compares=False),
    "opt_and": numeric(operator.and_, None, compares=False),
    "opt_or": numeric(operator.or_, None, compares=False),
    "opt_eq": numeric(operator.eq, operator.eq, compares=True),
    "opt_neq": numeric(operator.ne, operator.ne, compares=True),
    "opt_lt": numeric(operator.lt, operator.lt, compares=True),
    "opt_le": numeric(operator.le, operator.le, compares=True),
    "opt_gt": numeric(operator.gt, operator.gt, compares=True),
    "opt_ge": numeric(operator.ge, operator.ge, compares=True),
    **dict.fromkeys("opt_ltlt opt_aref opt_aset opt_length opt_size opt_empty_p opt_succ".split(), by_class),
}.items():
    instruction(OperatorSite, _name)(_handler)


@instruction(OperatorSite)
def opt_not(vm: Machine, frame: Frame, site: OperatorSite) -> int | None:
    """value -> !value"""
    value = frame.stack[-1]
    if site.flag != NEVER_REDEFINED and (value not in NOT_BITS or vm.vm_redefined_flag[site.flag] & NOT_BITS[value]):
        return send(vm, frame, site)
    frame.stack[-1] = boolean(not is_truthy(value))
    return None


def _link_literal_call(code: Code, operand: tuple[Str, CallInfo]) -> tuple[Value, OperatorSite]:
    return code.literal(operand[0]), OperatorSite(code, operand[1])


@instruction(_link_literal_call, "opt_str_uminus")
@instruction(_link_literal_call)
def opt_str_freeze(vm: Machine, frame: Frame, operand: tuple[Value, OperatorSite]) -> int | None:
    """`"text".freeze` is the interned string itself, with no copy made: -> string"""
    interned, site = operand
    redefined = vm.vm_redefined_flag[site.flag] & STRING
    frame.stack.append(str_dup(vm, interned) if redefined else interned)
    return send(vm, frame, site) if redefined else None


def _extreme(sign: int, vm: Machine, values: list[Value]) -> Value:
    best = values[0] if values else Qnil
    for value in values[1:]:
        order = value - best | FIXNUM_FLAG if value & best & FIXNUM_FLAG else vm.call(value, "<=>", best)
        if comparison_sign(vm, order, value, best) == sign:
            best = value
    return best


# Each takes the elements, and then any arguments, as they lie on the stack.
WITHOUT_ARRAY: dict[str, Callable[[Machine, list[Value]], Value]] = {
    "max": partial(_extreme, 1),
    "min": partial(_extreme, -1),
    "hash": lambda vm, values: vm.call_primitive("hash_of_values", *values),
    "pack": lambda vm, values: vm.call_primitive("pack_values", values[-1], *values[:-1]),
}


@instruction(lambda code, operand: (operand[0], OperatorSite(code, operand[1])))
def opt_newarray_send(vm: Machine, frame: Frame, operand: tuple[int, OperatorSite]) -> int | None:
    """`[a, b].max` needs no array, unless a patched method could look at it: values... arguments... -> result"""
    count, site = operand
    start = len(frame.stack) - count - site.argc
    if vm.vm_redefined_flag[site.flag] & ARRAY:
        frame.stack[start : start + count] = [new_array(vm, frame.stack[start : start + count])]
        return send(vm, frame, site)
    frame.stack[start:] = [WITHOUT_ARRAY[site.info.name](vm, frame.stack[start:])]
    return None
