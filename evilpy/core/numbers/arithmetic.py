"""The operators that Integer and Float share. Each is a kernel for fixnums and floats, then one slow path."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable

from evilpy.core.numbers.coercion import coerce_binary, coerce_compare, coerce_relation
from evilpy.heap.arrays import ary_alloc, ary_push, new_array
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import float_value, integer_value, is_float, is_integer, new_float, new_integer
from evilpy.heap.values import boolean, fixnum, is_truthy
from evilpy.model.hierarchy import class_of
from evilpy.model.operators import flag_address
from evilpy.vm.builtins import builtin
from evilpy.vm.conversions import check_call, comparison_sign, to_real
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG, Qfalse, Qnil, Qtrue, Qundef

FIXNUM_ZERO = fixnum(0)
EQUALITY_FLAG = flag_address("EQ")
EXACT_IN_FLOAT = 1 << 53
FIXNUM_BOUND = float(1 << 62)

INTEGER_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
}
RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def zero_division() -> Raise:
    return Raise("ZeroDivisionError", "divided by 0")


@kernel
def is_plain_number(vm: Machine, value: Value) -> bool:
    return is_integer(vm, value) or is_float(vm, value)


@kernel
def needs_float(vm: Machine, left: Value, right: Value) -> bool:
    """Whether the right operand is a Float, or the left is and the right is an Integer."""
    return is_float(vm, right) or (is_float(vm, left) and is_integer(vm, right))


def exact_value(vm: Machine, number: Value) -> float:
    """An int or a float. Python compares the two kinds exactly, as Ruby does."""
    return float_value(vm, number) if is_float(vm, number) else integer_value(vm, number)


@kernel
def float_to_integer(vm: Machine, number: float) -> Value:
    """Truncates."""
    if -FIXNUM_BOUND < number < FIXNUM_BOUND:
        return fixnum(int(number))
    return new_integer(vm, int(check_finite(number)))


@kernel
def nearest_integer(vm: Machine, number: float) -> Value:
    """A half goes away from zero."""
    if not abs(number) < FIXNUM_BOUND:
        return float_to_integer(vm, number)
    whole = int(number)
    fraction = number - float(whole)
    return fixnum(whole + 1 if fraction >= 0.5 else whole - 1 if fraction <= -0.5 else whole)


def check_finite(number: float) -> float:
    if not math.isfinite(number):
        raise Raise("FloatDomainError", "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity")
    return number


def _slow_arithmetic(vm: Machine, left: Value, name: str, right: Value) -> Value:
    if not is_integer(vm, right):
        return coerce_binary(vm, left, name, right)
    if right == FIXNUM_ZERO and name in "/%":
        raise zero_division()
    return new_integer(vm, INTEGER_OPERATIONS[name](integer_value(vm, left), integer_value(vm, right)))


@builtin("Integer#+", "Float#+")
@kernel
def plus(vm: Machine, self: Value, other: Value) -> Value:
    if self & other & FIXNUM_FLAG:
        return new_integer(vm, (self >> 1) + (other >> 1))
    if needs_float(vm, self, other):
        return new_float(vm, to_real(vm, self) + to_real(vm, other))
    return _slow_arithmetic(vm, self, "+", other)


@builtin("Integer#-", "Float#-")
@kernel
def minus(vm: Machine, self: Value, other: Value) -> Value:
    if self & other & FIXNUM_FLAG:
        return new_integer(vm, (self >> 1) - (other >> 1))
    if needs_float(vm, self, other):
        return new_float(vm, to_real(vm, self) - to_real(vm, other))
    return _slow_arithmetic(vm, self, "-", other)


@builtin("Integer#*", "Float#*")
@kernel
def multiply(vm: Machine, self: Value, other: Value) -> Value:
    if self & other & FIXNUM_FLAG and abs(float(self >> 1) * float(other >> 1)) < FIXNUM_BOUND:
        return new_integer(vm, (self >> 1) * (other >> 1))
    if needs_float(vm, self, other):
        return new_float(vm, to_real(vm, self) * to_real(vm, other))
    return _slow_arithmetic(vm, self, "*", other)


@kernel
def divide_floats(dividend: float, divisor: float) -> float:
    if divisor != 0.0:
        return dividend / divisor
    return dividend * math.copysign(math.inf, divisor)


@builtin("Integer#/", "Float#/")
@kernel
def divide(vm: Machine, self: Value, other: Value) -> Value:
    if self & other & FIXNUM_FLAG and other != FIXNUM_ZERO:
        return new_integer(vm, (self >> 1) // (other >> 1))
    if needs_float(vm, self, other):
        return new_float(vm, divide_floats(to_real(vm, self), to_real(vm, other)))
    return _slow_arithmetic(vm, self, "/", other)


@kernel
def float_modulo(dividend: float, divisor: float) -> float:
    """flodivmod's remainder, which has the divisor's sign."""
    if divisor == 0.0:
        raise zero_division()
    if math.isinf(dividend):
        return math.nan
    remainder = math.fmod(dividend, divisor)
    return remainder + divisor if remainder * divisor < 0.0 else remainder


@builtin("Integer#%", "Integer#modulo", "Float#%", "Float#modulo")
@kernel
def modulo(vm: Machine, self: Value, other: Value) -> Value:
    if self & other & FIXNUM_FLAG and other != FIXNUM_ZERO:
        return fixnum((self >> 1) % (other >> 1))
    if needs_float(vm, self, other):
        return new_float(vm, float_modulo(to_real(vm, self), to_real(vm, other)))
    return _slow_arithmetic(vm, self, "%", other)


@builtin("Integer#divmod", "Float#divmod")
@kernel
def divmod_(vm: Machine, self: Value, other: Value) -> Value:
    if self & other & FIXNUM_FLAG and other != FIXNUM_ZERO:
        return _pair(vm, new_integer(vm, (self >> 1) // (other >> 1)), fixnum((self >> 1) % (other >> 1)))
    if not needs_float(vm, self, other):
        return _slow_divmod(vm, self, other)
    dividend, divisor = to_real(vm, self), to_real(vm, other)
    remainder = float_modulo(dividend, divisor)
    if math.isinf(divisor) or math.isinf(dividend):
        quotient = dividend if math.isinf(dividend) else 0.0 if remainder == dividend else -1.0
    else:
        quotient = (dividend - remainder) / divisor
    return _pair(vm, nearest_integer(vm, quotient), new_float(vm, remainder))


@kernel
def _pair(vm: Machine, first: Value, second: Value) -> Value:
    return ary_push(vm, ary_push(vm, ary_alloc(vm, vm.cArray, 2), first), second)


def _slow_divmod(vm: Machine, left: Value, right: Value) -> Value:
    if not is_plain_number(vm, right):
        return coerce_binary(vm, left, "divmod", right)
    if right == FIXNUM_ZERO:
        raise zero_division()
    return new_array(vm, [new_integer(vm, n) for n in divmod(integer_value(vm, left), integer_value(vm, right))])


@builtin("Integer#fdiv", "Float#fdiv", "Float#quo")
@kernel
def fdiv(vm: Machine, self: Value, other: Value) -> Value:
    if _compares_as_float(vm, self) and _compares_as_float(vm, other):
        return new_float(vm, divide_floats(to_real(vm, self), to_real(vm, other)))
    return _slow_fdiv(vm, self, other)


def _slow_fdiv(vm: Machine, left: Value, right: Value) -> Value:
    if not is_plain_number(vm, right):
        return coerce_binary(vm, left, "/" if is_float(vm, left) else "fdiv", right)
    try:
        return new_float(vm, exact_value(vm, left) / exact_value(vm, right))
    except OverflowError, ZeroDivisionError:
        sign = 1.0 if exact_value(vm, right) >= 0 else -1.0
        both_integers = not needs_float(vm, left, right)
        return new_float(vm, divide_floats(to_real(vm, left), sign * 0.0 if both_integers else to_real(vm, right)))


@builtin("Integer#-@", "Float#-@")
@kernel
def negate(vm: Machine, self: Value) -> Value:
    if is_float(vm, self):
        return new_float(vm, -float_value(vm, self))
    return new_integer(vm, -integer_value(vm, self))


@builtin("Integer#abs", "Integer#magnitude", "Float#abs", "Float#magnitude")
@kernel
def absolute(vm: Machine, self: Value) -> Value:
    if is_float(vm, self):
        return new_float(vm, abs(float_value(vm, self)))
    return new_integer(vm, abs(integer_value(vm, self)))


# Comparisons


@kernel
def _compares_as_float(vm: Machine, value: Value) -> bool:
    return is_float(vm, value) or (value & FIXNUM_FLAG != 0 and abs(value >> 1) <= EXACT_IN_FLOAT)


@builtin("Integer#==", "Integer#===", "Float#==", "Float#===")
@kernel
def equals(vm: Machine, self: Value, other: Value) -> bool:
    if self & other & FIXNUM_FLAG:
        return self == other
    if _compares_as_float(vm, self) and _compares_as_float(vm, other):
        return to_real(vm, self) == to_real(vm, other)
    klass = class_of(vm, other)
    is_text = klass in (vm.cSymbol, vm.cString) and not vm.vm_redefined_flag[EQUALITY_FLAG]
    if is_text or other in (Qnil, Qtrue, Qfalse):
        return False
    if is_plain_number(vm, other):
        return exact_value(vm, self) == exact_value(vm, other)
    return is_truthy(vm.call(other, "==", self))


@kernel
def _order(vm: Machine, number: Value, other: Value) -> Value:
    """-1, 0 or 1 where machine words can tell, and otherwise nil."""
    if number & other & FIXNUM_FLAG:
        return fixnum(-1 if number < other else 1 if number > other else 0)
    if _compares_as_float(vm, number) and _compares_as_float(vm, other):
        left, right = to_real(vm, number), to_real(vm, other)
        return fixnum(-1) if left < right else fixnum(1) if left > right else fixnum(0) if left == right else Qnil
    return Qnil


@builtin("Integer#<=>", "Float#<=>")
@kernel
def compare(vm: Machine, self: Value, other: Value) -> Value:
    order = _order(vm, self, other)
    return _slow_compare(vm, self, other) if order == Qnil else order


def _slow_compare(vm: Machine, number: Value, other: Value) -> Value:
    if not is_plain_number(vm, other):
        is_endless = is_float(vm, number) and math.isinf(float_value(vm, number))
        if is_endless and (infinite := check_call(vm, other, "infinite?")) != Qundef:
            sign = 1 if float_value(vm, number) > 0 else -1
            return fixnum(0 if is_truthy(infinite) and comparison_sign(vm, infinite, number, other) == sign else sign)
        return coerce_compare(vm, number, "<=>", other)
    left, right = exact_value(vm, number), exact_value(vm, other)
    return fixnum((left > right) - (left < right)) if left <= right or left > right else Qnil


def _relation(vm: Machine, left: Value, name: str, right: Value) -> Value:
    if is_plain_number(vm, right):
        return boolean(RELATIONS[name](exact_value(vm, left), exact_value(vm, right)))
    return coerce_relation(vm, left, name, right)


@builtin("Integer#<", "Float#<")
@kernel
def less(vm: Machine, self: Value, other: Value) -> Value:
    order = _order(vm, self, other)
    return _relation(vm, self, "<", other) if order == Qnil else boolean(order < FIXNUM_ZERO)


@builtin("Integer#<=", "Float#<=")
@kernel
def less_or_equal(vm: Machine, self: Value, other: Value) -> Value:
    order = _order(vm, self, other)
    return _relation(vm, self, "<=", other) if order == Qnil else boolean(order <= FIXNUM_ZERO)


@builtin("Integer#>", "Float#>")
@kernel
def greater(vm: Machine, self: Value, other: Value) -> Value:
    order = _order(vm, self, other)
    return _relation(vm, self, ">", other) if order == Qnil else boolean(order > FIXNUM_ZERO)


@builtin("Integer#>=", "Float#>=")
@kernel
def greater_or_equal(vm: Machine, self: Value, other: Value) -> Value:
    order = _order(vm, self, other)
    return _relation(vm, self, ">=", other) if order == Qnil else boolean(order >= FIXNUM_ZERO)
