"""The primitives that all of the core library's Ruby half shares: raising, converting and guarding against cycles."""

from __future__ import annotations

from typing import NoReturn

from evilpy.heap.errors import Raise, not_supported
from evilpy.heap.hashes import hash_items
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import is_integer, new_integer
from evilpy.heap.values import has_type
from evilpy.model.classes import module_name
from evilpy.model.hierarchy import obj_class
from evilpy.vm import conversions
from evilpy.vm.builtins import PRIMITIVES, ArrayValue, Builtin, HashValue, Int, Mutable, StringValue, primitive
from evilpy.vm.conversions import TO_ARY, TO_HASH, TO_STR, surely_lacks, try_convert
from evilpy.vm.machine import Machine
from structs.evilvm import UNDEFINED
from structs.ruby26 import T_ARRAY, T_HASH, T_STRING, Qnil


def raise_(vm: Machine, klass: Value, message: str, fields: HashValue | None = None) -> NoReturn:
    """`fields` are hidden instance variables, as in `Primitive.raise(KeyError, "...", key: key, recv: self)`."""
    hidden = {vm.symbol_name(name): value for name, value in hash_items(vm, fields)} if fields else {}
    raise Raise(module_name(vm, klass), message, **hidden)


PRIMITIVES["raise"] = Builtin(raise_, has_receiver=False)


@primitive
def unsupported(vm: Machine, feature: str) -> NoReturn:
    raise not_supported(feature)


@primitive
@kernel
def to_int(vm: Machine, value: Value) -> Value:
    return value if is_integer(vm, value) else new_integer(vm, conversions.to_int(vm, value))


@primitive
@kernel
def to_long(vm: Machine, number: Int) -> Int:
    return number


@primitive
@kernel
def to_str(vm: Machine, string: StringValue) -> Value:
    return string


@primitive
@kernel
def to_ary(vm: Machine, array: ArrayValue) -> Value:
    return array


@primitive
@kernel
def to_hash(vm: Machine, table: HashValue) -> Value:
    return table


@primitive
@kernel
def check_ary(vm: Machine, value: Value) -> Value:
    if has_type(vm, value, T_ARRAY):
        return value
    return Qnil if surely_lacks(vm, value, TO_ARY) else try_convert(vm, value, T_ARRAY, "to_ary")


@primitive
@kernel
def check_str(vm: Machine, value: Value) -> Value:
    if has_type(vm, value, T_STRING):
        return value
    return Qnil if surely_lacks(vm, value, TO_STR) else try_convert(vm, value, T_STRING, "to_str")


@primitive
@kernel
def check_hash(vm: Machine, value: Value) -> Value:
    if has_type(vm, value, T_HASH):
        return value
    return Qnil if surely_lacks(vm, value, TO_HASH) else try_convert(vm, value, T_HASH, "to_hash")


@primitive
@kernel
def check_frozen(vm: Machine, value: Mutable) -> Value:
    return value


@primitive
@kernel
def class_of(vm: Machine, value: Value) -> Value:
    return obj_class(vm, value)


@primitive
@kernel
def same(vm: Machine, value: Value, other: Value) -> bool:
    return value == other


@primitive
@kernel
def undefined(vm: Machine) -> Value:
    return UNDEFINED


@primitive
@kernel
def is_undefined(vm: Machine, value: Value) -> bool:
    return value == UNDEFINED


@primitive
@kernel
def as_string(vm: Machine, value: Value) -> Value:
    return value if has_type(vm, value, T_STRING) else conversions.as_string(vm, value)


@primitive
def inspect(vm: Machine, value: Value) -> Value:
    return conversions.as_string(vm, vm.call(value, "inspect"))


@primitive
@kernel
def compare(vm: Machine, result: Value, value: Value, other: Value) -> Int:
    return conversions.comparison_sign(vm, result, value, other)


def _visit(vm: Machine, name: Value, value: Value, other: Value) -> tuple[int, ...]:
    return id(vm.active_builtins), name, value, other  # each fiber has its own list of active builtins


@primitive
def recursing(vm: Machine, name: Value, value: Value, other: Value = Qnil) -> bool:
    """Whether this job is already under way for these objects. If not it is now, until `done_recursing`."""
    visit = _visit(vm, name, value, other)
    if visit in vm.visits:
        return True
    vm.visits.add(visit)
    return False


@primitive
def done_recursing(vm: Machine, name: Value, value: Value, other: Value = Qnil) -> None:
    vm.visits.discard(_visit(vm, name, value, other))
