"""Math. Python raises where C gives an infinity or a NaN, so each kernel leaves such arguments to `_edge`."""

from __future__ import annotations

import math
from collections.abc import Callable

from evilpy.core.numbers.arithmetic import divide_floats
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import integer_value, is_integer, new_float
from evilpy.heap.values import fixnum
from evilpy.model.constants import const_store
from evilpy.vm.builtins import Int, builtin
from evilpy.vm.conversions import to_real
from evilpy.vm.machine import Machine
from structs.ruby26 import Qundef

LARGEST_EXPONENT = 709.0
# The least and the greatest argument of each function that has such bounds.
DOMAINS = {
    "sqrt": (0, math.inf),
    "log": (0, math.inf),
    "log2": (0, math.inf),
    "log10": (0, math.inf),
    "log1p": (-1, math.inf),
    "acosh": (1, math.inf),
    **dict.fromkeys(("asin", "acos", "atanh"), (-1, 1)),
}
# Strictly between these arguments, Python's function is C's and raises nothing.
SAFE_RANGES = {
    **dict.fromkeys("sin cos tan atan tanh asinh erf erfc".split(), (-math.inf, math.inf)),
    **dict.fromkeys(("asin", "acos", "atanh"), (-1.0, 1.0)),
    **dict.fromkeys(("sinh", "cosh", "exp", "expm1"), (-LARGEST_EXPONENT, LARGEST_EXPONENT)),
    "acosh": (1.0, math.inf),
    "log1p": (-1.0, math.inf),
}


def install(vm: Machine) -> None:
    for name, number in {"PI": math.pi, "E": math.e}.items():
        const_store(vm, vm.core_class("Math"), vm.intern(name), new_float(vm, number))


def _out_of_domain(name: str) -> Raise:
    return Raise("Math::DomainError", f"Numerical argument is out of domain - {name}")


def _edge(name: str, number: float) -> float:
    """Any function of one argument, with C's answers at its poles."""
    least, greatest = DOMAINS.get(name, (-math.inf, math.inf))
    if number < least or number > greatest:
        raise _out_of_domain(name)
    function: Callable[[float], float] = getattr(math, name)
    try:
        return function(number)
    except OverflowError:
        return math.copysign(math.inf, number) if name == "sinh" else math.inf
    except ValueError:
        return math.nan if math.isinf(number) else math.inf if number > 0 else -math.inf


@builtin("Math.#sqrt")
@kernel
def sqrt(vm: Machine, self: Value, number: float) -> float:
    return math.sqrt(abs(number)) if number >= 0.0 else _edge("sqrt", number)


@builtin("Math.#cbrt")
@kernel
def cbrt(vm: Machine, self: Value, number: float) -> float:
    """One step of Newton's method makes the root of a cube exact, as CRuby's does."""
    root = math.cbrt(number)
    return root if root == 0.0 or math.isinf(root) else (2.0 * root + number / root / root) / 3.0


def _define_plainly(name: str, low: float, high: float) -> None:
    function: Callable[[float], float] = getattr(math, name)

    @builtin(f"Math.#{name}")
    @kernel
    def apply(vm: Machine, self: Value, number: float) -> float:
        return function(number) if low < number < high else _edge(name, number)


for _name, _bounds in SAFE_RANGES.items():
    _define_plainly(_name, *_bounds)


def _logarithm(vm: Machine, name: str, value: Value, number: float) -> float:
    """Python takes the logarithm of an int too large for a float."""
    return _edge(name, integer_value(vm, value) if is_integer(vm, value) else number)


@kernel
def _has_logarithm(number: float) -> bool:
    return number > 0.0 and not math.isinf(number)


@kernel
def _natural_log(vm: Machine, value: Value) -> float:
    number = to_real(vm, value)
    return math.log(number) if _has_logarithm(number) else _logarithm(vm, "log", value, number)


@builtin("Math.#log")
@kernel
def log(vm: Machine, self: Value, value: Value, base: Value = Qundef) -> float:
    if base != Qundef:
        return divide_floats(_natural_log(vm, value), _natural_log(vm, base))
    return _natural_log(vm, value)


@builtin("Math.#log2")
@kernel
def log2(vm: Machine, self: Value, value: Value) -> float:
    number = to_real(vm, value)
    return math.log2(number) if _has_logarithm(number) else _logarithm(vm, "log2", value, number)


@builtin("Math.#log10")
@kernel
def log10(vm: Machine, self: Value, value: Value) -> float:
    number = to_real(vm, value)
    return math.log10(number) if _has_logarithm(number) else _logarithm(vm, "log10", value, number)


@builtin("Math.#atan2")
@kernel
def atan2(vm: Machine, self: Value, y: float, x: float) -> float:
    return math.atan2(y, x)


@builtin("Math.#hypot")
@kernel
def hypot(vm: Machine, self: Value, x: float, y: float) -> float:
    return math.hypot(x, y)


@builtin("Math.#ldexp")
def ldexp(vm: Machine, self: Value, fraction: float, exponent: Int) -> float:
    try:
        return math.ldexp(fraction, exponent)
    except OverflowError:
        return math.copysign(math.inf, fraction)


@builtin("Math.#frexp")
def frexp(vm: Machine, self: Value, number: float) -> list[Value]:
    fraction, exponent = math.frexp(number)
    return [new_float(vm, fraction), fixnum(exponent)]


@builtin("Math.#gamma")
def gamma(vm: Machine, self: Value, number: float) -> float:
    if number == -math.inf or (number < 0 and number.is_integer()):
        raise _out_of_domain("gamma")
    return _edge("gamma", number) if number else math.copysign(math.inf, number)


@builtin("Math.#lgamma")
def lgamma(vm: Machine, self: Value, number: float) -> list[Value]:
    if number == -math.inf:
        raise _out_of_domain("lgamma")
    if number <= 0 and number.is_integer():
        return [new_float(vm, math.inf), fixnum(1 if number else int(math.copysign(1, number)))]
    return [new_float(vm, _edge("lgamma", number)), fixnum(-1 if number < 0 and math.floor(number) % 2 else 1)]
