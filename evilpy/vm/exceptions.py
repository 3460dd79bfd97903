"""Turning a Raise into an exception object, and the errors that the VM itself words."""

from __future__ import annotations

import os
import traceback
from contextlib import suppress

from evilpy.heap.allocator import new_object
from evilpy.heap.arrays import new_array
from evilpy.heap.errors import Corruption, Raise, Unwind
from evilpy.heap.heap import STATE, Value
from evilpy.heap.strings import new_text, str_text
from evilpy.heap.values import has_type
from evilpy.model.classes import any_to_s, has_singleton, module_name
from evilpy.model.hierarchy import is_module, obj_class
from evilpy.model.ivars import ivar_get, ivar_lookup, ivar_set
from evilpy.vm.backtraces import record_backtrace
from evilpy.vm.conversions import SPECIAL_NAMES, is_overridden
from structs.ruby26 import T_CLASS, T_IMEMO, T_OBJECT, T_STRING, Qnil, Qundef
lazy from evilpy.vm.machine import Machine


def materialize(vm: Machine, error: Raise) -> Value:
    """The exception object, made now if need be, or 0 if the heap is too broken to hold one.

    No Ruby runs for it. Its hidden instance variables are `mesg`, `bt`, `bt_locations`, `cause` and the Raise's fields.
    """
    if error.exception:
        return error.exception
    if isinstance(error, Corruption) and not error.explained:
        error.message, error.explained = vm.explain_fault(error), True
    try:
        exception = new_object(vm, T_OBJECT, vm.core_class(error.class_name))
        for name, value in {"mesg": new_text(vm, error.message), "bt": Qnil, **error.fields}.items():
            ivar_set(vm, exception, vm.intern(name), value)
        error.exception = prepare_to_raise(vm, exception)
    except Raise as failure:
        error.exception = vm.no_memory_error if failure.class_name == "NoMemoryError" else 0
    return error.exception


def prepare_to_raise(vm: Machine, exception: Value) -> Value:
    """Gives an exception the backtrace and the cause that it does not have yet."""
    if ivar_get(vm, exception, vm.intern("bt")) == ivar_get(vm, exception, vm.intern("bt_locations")) == Qnil:
        ivar_set(vm, exception, vm.intern("bt_locations"), record_backtrace(vm))
    cause = current_exception(vm)
    if cause not in (Qnil, exception) and ivar_lookup(vm, exception, vm.intern("cause")) == Qundef:
        ivar_set(vm, exception, vm.intern("cause"), cause)
        # The cause's own is now settled, so raising it again cannot close a circle.
        ivar_set(vm, cause, vm.intern("cause"), ivar_get(vm, cause, vm.intern("cause")))
    return exception


def causes(vm: Machine, exception: Value) -> list[Value]:
    """An exception, its cause, the cause of that, and so on."""
    found: dict[Value, None] = {}
    while exception != Qnil and exception not in found:
        found[exception] = None
        exception = ivar_get(vm, exception, vm.intern("cause"))
    return list(found)


def current_exception(vm: Machine) -> Value:
    """$! is stored nowhere: it is whatever the innermost running rescue or ensure clause has on its stack."""
    for frame in vm.frames(peek=True):
        for entry in frame.code.iseq.catch_table:
            if entry.target < frame.pc <= entry.target_end and entry.depth < len(frame.stack):
                caught = frame.stack[entry.depth]
                if not has_type(vm, caught, T_IMEMO):
                    return caught
    return Qnil


def as_unwind(vm: Machine, error: BaseException) -> Unwind:
    """What Ruby sees of anything that Python raised."""
    match error:
        case Unwind():
            return error
        case KeyboardInterrupt():
            return Raise("Interrupt", "")
        case RecursionError():
            return Raise("SystemStackError", "stack level too deep")
        case MemoryError():
            return Raise("NoMemoryError", "failed to allocate memory")
    if os.environ.get("EVILPY_DEBUG"):
        traceback.print_exception(error)
    if vm.tampered:
        return Corruption(0, "a word that the VM read", 0, f"and what it means is impossible ({error})")
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{os.path.basename(place.filename)}:{place.lineno}"
    return Raise("RubyVM::InternalError", f"a bug in evilpy: {type(error).__name__}: {error} ({where})")


def describe_receiver(vm: Machine, receiver: Value) -> str:
    if receiver in SPECIAL_NAMES:
        return SPECIAL_NAMES[receiver]
    if receiver == vm.vm_top_self[STATE]:
        return "main"
    if is_module(vm, receiver):
        return f"{'class' if has_type(vm, receiver, T_CLASS) else 'module'} {_chosen_name(vm, receiver)}"
    if has_singleton(vm, receiver):
        return any_to_s(vm, receiver)
    return f"an instance of {_chosen_name(vm, obj_class(vm, receiver))}"


def _chosen_name(vm: Machine, module: Value) -> str:
    """A class may have a `name` of its own making."""
    name = Qnil
    if is_overridden(vm, module, "name") and module not in vm.being_described:
        vm.being_described.add(module)
        with suppress(Raise):
            name = vm.call(module, "name")
        vm.being_described.discard(module)
    return str_text(vm, name) if has_type(vm, name, T_STRING) else module_name(vm, module)


MISSING_METHOD_MESSAGES = {
    "undefined": "undefined method '{}' for {}",
    "vcall": "undefined local variable or method '{}' for {}",
    "private": "private method '{}' called for {}",
    "protected": "protected method '{}' called for {}",
    "super": "super: no superclass method '{}' for {}",
}


def no_method_error(vm: Machine, receiver: Value, name: Value, arguments: list[Value], reason: str) -> Raise:
    for value in (receiver, *arguments):
        vm.keep(value)
    message = MISSING_METHOD_MESSAGES[reason].format(vm.symbol_name(name), describe_receiver(vm, receiver))
    if reason == "vcall":
        return Raise("NameError", message, name=name, recv=receiver)
    return Raise("NoMethodError", message, name=name, recv=receiver, args=new_array(vm, arguments))


def name_error(vm: Machine, message: str, name: str, receiver: Value) -> Raise:
    return Raise("NameError", message, name=vm.symbol(name), recv=receiver)
