"""Kernel#raise, backtraces as Ruby sees them, and $! and $@."""

from __future__ import annotations

from typing import NoReturn

from evilpy.heap.allocator import new_object
from evilpy.heap.arrays import new_array
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import hash_delete, hash_size
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_text
from evilpy.heap.values import fixnum
from evilpy.model.hierarchy import is_kind_of
from evilpy.model.ivars import ivar_get, ivar_lookup, ivar_set
from evilpy.vm.arguments import arity_error
from evilpy.vm.backtraces import Location, locations, record_backtrace
from evilpy.vm.builtins import Name, builtin, primitive
from evilpy.vm.conversions import check_call, try_convert
from evilpy.vm.exceptions import causes, current_exception, prepare_to_raise
from evilpy.vm.machine import Machine
from evilpy.vm.variables import global_getter, global_setter
from structs.ruby26 import T_OBJECT, T_STRING, Qnil, Qundef


def make_exception(vm: Machine, *arguments: Value) -> Value:
    """rb_make_exception: what `raise` makes of a message, or of a class or exception with a message and a backtrace."""
    if len(arguments) > 3:
        raise arity_error(len(arguments), 0, 3)
    if len(arguments) == 1 and (message := try_convert(vm, arguments[0], T_STRING, "to_str")) != Qnil:
        return vm.call(vm.core_class("RuntimeError"), "new", message)
    exception = check_call(vm, arguments[0], "exception", *arguments[1:2])
    if exception == Qundef:
        raise Raise("TypeError", "exception class/object expected")
    if not is_kind_of(vm, exception, vm.cException):
        raise Raise("TypeError", "exception object expected")
    if len(arguments) == 3:
        vm.call(exception, "set_backtrace", arguments[2])
    return exception


def _set_cause(vm: Machine, exception: Value, cause: Value) -> None:
    if cause != Qnil and not is_kind_of(vm, cause, vm.cException):
        raise Raise("TypeError", "exception object expected")
    if cause != exception and (cause != Qnil or ivar_lookup(vm, exception, vm.intern("cause")) == Qundef):
        if exception in causes(vm, cause):
            raise Raise("ArgumentError", "circular causes")
        ivar_set(vm, exception, vm.intern("cause"), cause)


@builtin("Kernel.#raise", "Kernel.#fail")
def raise_(vm: Machine, self: Value, *arguments: Value, keywords: bool) -> NoReturn:
    cause = vm.keep(hash_delete(vm, arguments[-1], vm.symbol("cause"))) if keywords else Qundef
    if keywords and not hash_size(vm, arguments[-1]):
        arguments = arguments[:-1]
    if arguments:
        exception = make_exception(vm, *arguments)
    elif cause != Qundef:
        raise Raise("ArgumentError", "only cause is given with no arguments")
    elif (exception := current_exception(vm)) == Qnil:
        raise Raise("RuntimeError", "")
    if cause != Qundef:
        _set_cause(vm, exception, cause)
    raise Raise.of(prepare_to_raise(vm, exception))


# Backtraces


def _location_object(vm: Machine, location: Location) -> Value:
    made = new_object(vm, T_OBJECT, vm.core_class("Thread::Backtrace::Location"))
    ivar_set(vm, made, vm.intern("lineno"), fixnum(location.line))
    for name in ("path", "label", "base_label"):
        ivar_set(vm, made, vm.intern(name), new_text(vm, getattr(location, name)))
    return made


@primitive
def backtrace_record(vm: Machine) -> Value:
    return record_backtrace(vm)


@primitive
def backtrace_lines(vm: Machine, record: Value) -> list[Value]:
    return [new_text(vm, str(location)) for location in locations(vm, record)]


@primitive
def backtrace_locations(vm: Machine, record: Value) -> list[Value]:
    return [_location_object(vm, location) for location in locations(vm, record)]


@global_getter("$!")
def error_info(vm: Machine) -> Value:
    return current_exception(vm)


@global_getter("$@")
def error_backtrace(vm: Machine) -> Value:
    exception = current_exception(vm)
    return Qnil if exception == Qnil else vm.call(exception, "backtrace")


@global_setter("$@")
def set_error_backtrace(vm: Machine, name: str, backtrace: Value) -> None:
    if (exception := current_exception(vm)) == Qnil:
        raise Raise("ArgumentError", "$! not set")
    vm.call(exception, "set_backtrace", backtrace)


# An exception's hidden fields, which even a frozen one may fill in late


@primitive
def exception_backtrace(vm: Machine, exception: Value) -> Value:
    lines, record, is_set = (ivar_get(vm, exception, vm.intern(name)) for name in ("bt", "bt_locations", "bt_is_set"))
    if lines == is_set == Qnil != record:
        ivar_set(vm, exception, vm.intern("bt"), lines := new_array(vm, backtrace_lines(vm, record)))
    return lines


@primitive
def exception_locations(vm: Machine, exception: Value) -> Value:
    objects, record = (ivar_get(vm, exception, vm.intern(name)) for name in ("locations", "bt_locations"))
    if objects == Qnil != record:
        ivar_set(vm, exception, vm.intern("locations"), objects := new_array(vm, backtrace_locations(vm, record)))
    return objects


@primitive
def set_exception_message(vm: Machine, exception: Value, message: Value) -> None:
    ivar_set(vm, exception, vm.intern("mesg"), message)


@primitive
def required_field(vm: Machine, exception: Value, name: Name, complaint: str) -> Value:
    value = ivar_lookup(vm, exception, vm.intern(name))
    if value == Qundef:
        raise Raise("ArgumentError", complaint)
    return value
