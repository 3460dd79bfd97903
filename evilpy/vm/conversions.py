"""Ruby's implicit conversions and everyday protocols, each with the one wording of its error."""

from __future__ import annotations

import math

from evilpy.heap.arrays import ary_alloc, ary_dup, ary_push
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import is_compiled, kernel
from evilpy.heap.numbers import float_value, integer_value, is_float, is_integer
from evilpy.heap.strings import new_text, str_text
from evilpy.heap.values import fixnum, has_type, is_frozen, is_immediate, is_truthy, type_of
from evilpy.model.classes import any_to_s, class_name
from evilpy.model.hierarchy import class_of, is_kind_of, is_module
from evilpy.model.lookup import find_method, first_entry, is_core_method
from evilpy.model.methods import CFUNC, PUBLIC
from evilpy.model.symbols import PRESERVED_IDS
from structs.ruby26 import FIXNUM_FLAG, T_ARRAY, T_HASH, T_STRING, T_SYMBOL, Qfalse, Qnil, Qtrue, Qundef
lazy from evilpy.vm.machine import Machine

SPECIAL_NAMES = {Qnil: "nil", Qtrue: "true", Qfalse: "false"}
TYPE_NAMES = {T_STRING: "String", T_ARRAY: "Array", T_HASH: "Hash"}
METHOD_MISSING, RESPOND_TO, RESPOND_TO_MISSING, TO_A, TO_ARY, TO_HASH, TO_STR, *_ = PRESERVED_IDS.values()


def describe(vm: Machine, value: Value) -> str:
    """How an error names a wrong argument: `nil`, or the name of its class."""
    return SPECIAL_NAMES.get(value) or class_name(vm, value)


def is_overridden(vm: Machine, value: Value, name: str) -> bool:
    """Whether the object has this method from somewhere other than the core library."""
    method = find_method(vm, class_of(vm, value), vm.intern(name))
    return method is not None and method.kind != CFUNC


def responds_to(vm: Machine, value: Value, name: str, private_too: bool = False) -> bool:
    """rb_obj_respond_to, which honours an object's own respond_to? and respond_to_missing?."""
    if is_overridden(vm, value, "respond_to?"):
        return is_truthy(vm.call(value, "respond_to?", vm.symbol(name), *[Qtrue] * private_too))
    return basic_responds_to(vm, value, name, private_too)


def basic_responds_to(vm: Machine, value: Value, name: str, private_too: bool) -> bool:
    method = find_method(vm, class_of(vm, value), vm.intern(name))
    if method and (private_too or method.visibility == PUBLIC):
        return True
    return is_overridden(vm, value, "respond_to_missing?") and is_truthy(
        vm.call(value, "respond_to_missing?", vm.symbol(name), Qtrue if private_too else Qfalse)
    )


def check_call(vm: Machine, value: Value, name: str, *arguments: Value) -> Value:
    """rb_check_funcall: calls a method if the object has it or fakes it, and otherwise gives Qundef."""
    if is_overridden(vm, value, "respond_to?") and not responds_to(vm, value, name, private_too=True):
        return Qundef
    if find_method(vm, class_of(vm, value), vm.intern(name)):
        return vm.call(value, name, *arguments)
    if is_overridden(vm, value, "respond_to_missing?") and not basic_responds_to(vm, value, name, private_too=True):
        return Qundef
    if not is_overridden(vm, value, "method_missing"):
        return Qundef
    try:
        return vm.call(value, name, *arguments)
    except Raise as error:
        if vm.is_a(error, "NoMethodError"):
            return Qundef
        raise


@kernel
def surely_lacks(vm: Machine, value: Value, name: int) -> bool:
    """Spares machine code a check_call that would find nothing. Python's own lookups are cached, so it does not ask."""
    if not is_compiled():
        return False
    klass = class_of(vm, value)
    return (
        first_entry(vm, klass, name) == 0
        and is_core_method(vm, klass, METHOD_MISSING, vm.cBasicObject)
        and is_core_method(vm, klass, RESPOND_TO, vm.mKernel)
        and is_core_method(vm, klass, RESPOND_TO_MISSING, vm.mKernel)
    )


def wrong_result(vm: Machine, value: Value, target: str, method: str, result: Value) -> Raise:
    source = class_name(vm, value)
    return Raise("TypeError", f"can't convert {source} to {target} ({source}#{method} gives {class_name(vm, result)})")


def no_conversion(vm: Machine, value: Value, target: str) -> Raise:
    return Raise("TypeError", f"no implicit conversion of {describe(vm, value)} into {target}")


def try_convert(vm: Machine, value: Value, kind: int, method: str) -> Value:
    """A String, Array or Hash by way of `method`, or nil if the object offers none."""
    if has_type(vm, value, kind):
        return value
    result = check_call(vm, value, method)
    if result in (Qundef, Qnil):
        return Qnil
    if not has_type(vm, result, kind):
        raise wrong_result(vm, value, TYPE_NAMES[kind], method, result)
    return result


def convert(vm: Machine, value: Value, kind: int, method: str) -> Value:
    result = check_call(vm, value, method)
    if result == Qundef:
        raise no_conversion(vm, value, TYPE_NAMES[kind])
    if not has_type(vm, result, kind):
        raise wrong_result(vm, value, TYPE_NAMES[kind], method, result)
    return result


@kernel
def to_str(vm: Machine, value: Value) -> Value:
    return value if has_type(vm, value, T_STRING) else convert(vm, value, T_STRING, "to_str")


@kernel
def to_ary(vm: Machine, value: Value) -> Value:
    return value if has_type(vm, value, T_ARRAY) else convert(vm, value, T_ARRAY, "to_ary")


@kernel
def to_hash(vm: Machine, value: Value) -> Value:
    return value if has_type(vm, value, T_HASH) else convert(vm, value, T_HASH, "to_hash")


@kernel
def splat(vm: Machine, value: Value) -> Value:
    """`[*value]`, as a fresh Array."""
    if has_type(vm, value, T_ARRAY):
        return ary_dup(vm, value)
    if value == Qnil:
        return ary_alloc(vm, vm.cArray, 0)
    array = Qnil if surely_lacks(vm, value, TO_A) else try_convert(vm, value, T_ARRAY, "to_a")
    return ary_push(vm, ary_alloc(vm, vm.cArray, 0), value) if array == Qnil else ary_dup(vm, array)


def to_int(vm: Machine, value: Value) -> int:
    """An integer of any size, by way of to_int."""
    if is_integer(vm, value):
        return integer_value(vm, value)
    result = check_call(vm, value, "to_int")
    if result == Qundef:
        raise no_conversion(vm, value, "Integer")
    if not is_integer(vm, result):
        raise wrong_result(vm, value, "Integer", "to_int", result)
    return integer_value(vm, result)


@kernel
def to_long(vm: Machine, value: Value) -> int:
    """NUM2LONG: an integer that fits in 64 bits."""
    if value & FIXNUM_FLAG:
        return value >> 1
    return _slow_to_long(vm, value)


def _slow_to_long(vm: Machine, value: Value) -> int:
    if value == Qnil:
        raise Raise("TypeError", "no implicit conversion from nil to integer")
    if is_float(vm, value) and not abs(real := float_value(vm, value)) < 1 << 63:
        shown = f"{real:.10g}".replace("inf", "Inf").replace("nan", "NaN")
        raise Raise("RangeError", f"float {shown} out of range of integer")
    number = to_int(vm, value)
    if not -(1 << 63) <= number < 1 << 63:
        raise Raise("RangeError", "bignum too big to convert into 'long'")
    return number


@kernel
def check_c_int(number: int) -> int:
    """The rest of NUM2INT: it must fit in 32 bits."""
    if not -(1 << 31) <= number < 1 << 31:
        raise Raise("RangeError", f"integer {number} too {'small' if number < 0 else 'big'} to convert to 'int'")
    return number


def integer_to_float(number: int) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


@kernel
def to_real(vm: Machine, value: Value) -> float:
    """rb_to_float: any Numeric as a double."""
    if is_float(vm, value):
        return float_value(vm, value)
    if value & FIXNUM_FLAG:
        return float(value >> 1)
    if is_integer(vm, value):
        return integer_to_float(integer_value(vm, value))
    result = check_call(vm, value, "to_f") if is_kind_of(vm, value, vm.cNumeric) else Qundef
    if not is_float(vm, result):
        raise Raise("TypeError", f"can't convert {describe(vm, value)} into Float")
    return float_value(vm, result)


def to_name(vm: Machine, value: Value) -> str:
    """The name that a Symbol or a String gives."""
    if type_of(vm, value) == T_SYMBOL:
        return vm.symbol_name(value)
    string = try_convert(vm, value, T_STRING, "to_str")
    if string == Qnil:
        raise Raise("TypeError", f"{inspect(vm, value)} is not a symbol nor a string")
    return str_text(vm, string)


@kernel
def to_module(vm: Machine, value: Value) -> Value:
    if not is_module(vm, value):
        raise Raise("TypeError", "class or module required")
    return value


@kernel
def check_frozen(vm: Machine, value: Value) -> Value:
    if is_frozen(vm, value):
        raise frozen_error(vm, value)
    return value


def frozen_error(vm: Machine, value: Value) -> Raise:
    if value in vm.being_described:  # its inspect modifies it
        return Raise("FrozenError", f"can't modify frozen {class_name(vm, value)}: ...", recv=value)
    vm.being_described.add(value)
    try:
        message = f"can't modify frozen {class_name(vm, value)}: {inspect(vm, value)}"
    finally:
        vm.being_described.discard(value)
    return Raise("FrozenError", message, recv=value)


def as_string(vm: Machine, value: Value) -> Value:
    """What interpolation makes of an object."""
    text = value if has_type(vm, value, T_STRING) else vm.call(value, "to_s")
    return text if has_type(vm, text, T_STRING) else new_text(vm, any_to_s(vm, value))


def inspect(vm: Machine, value: Value) -> str:
    return str_text(vm, as_string(vm, vm.call(value, "inspect")))


def equal(vm: Machine, value: Value, other: Value) -> bool:
    """rb_equal: the same object, or one that says `==`."""
    return value == other or is_truthy(vm.call(value, "==", other))


@kernel
def comparison_sign(vm: Machine, result: Value, value: Value, other: Value) -> int:
    """rb_cmpint: -1, 0 or 1 for what `value <=> other` answered."""
    if result & FIXNUM_FLAG:
        return max(min(result >> 1, 1), -1)
    if result == Qnil:
        raise comparison_failed(vm, value, other)
    return is_truthy(vm.call(result, ">", fixnum(0))) - is_truthy(vm.call(result, "<", fixnum(0)))


def comparison_failed(vm: Machine, value: Value, other: Value) -> Raise:
    shown = inspect(vm, other) if is_immediate(other) or is_float(vm, other) else class_name(vm, other)
    return Raise("ArgumentError", f"comparison of {class_name(vm, value)} with {shown} failed")
