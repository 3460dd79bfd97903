"""Raising and warning. The functions that take a format are in the shim, and end here."""

from __future__ import annotations

from typing import NoReturn

from evilpy.cext.boundary import Call
from evilpy.cext.core_methods import call_kernel
from evilpy.cext.signatures import Buffer, Id, Int, Module, Pointer, ToString, Values, Word, api, declare
from evilpy.core.objects.raising import make_exception, raise_
from evilpy.core.system.errors import system_error
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.strings import BINARY, new_string, str_text
from evilpy.model.hierarchy import is_kind_of
from evilpy.vm.arguments import arity_error
from evilpy.vm.conversions import comparison_failed, frozen_error, to_str
from evilpy.vm.exceptions import current_exception, materialize
from evilpy.vm.machine import Machine
from evilpy.vm.objects import allocate
from structs.ruby26 import Qnil


@declare("rb_exc_new3")
def rb_exc_new_str(vm: Machine, klass: Module, message: ToString) -> Value:
    exception = allocate(vm, klass)
    vm.call(exception, "initialize", message)
    return exception


@api
def rb_exc_new(vm: Machine, klass: Module, message: Buffer) -> Value:
    return rb_exc_new_str(vm, klass, new_string(vm, message, BINARY))


@declare("rb_exc_new2")
def rb_exc_new_cstr(vm: Machine, klass: Module, message: bytes) -> Value:
    return rb_exc_new(vm, klass, message)


@api
def rb_make_exception(vm: Machine, arguments: Values) -> Value:
    return make_exception(vm, *arguments) if arguments else Qnil


@api
def rb_exc_raise(vm: Machine, exception: Value) -> NoReturn:
    raise_(vm, Qnil, exception, keywords=False)


@api
def evilpy_raise(vm: Machine, klass: Module, message: Value) -> NoReturn:
    rb_exc_raise(vm, rb_exc_new_str(vm, klass, message))


@api
def evilpy_name_error(vm: Machine, name: Id, message: ToString) -> NoReturn:
    raise Raise("NameError", str_text(vm, message), name=vm.id_symbol(name))


@api
def evilpy_frozen_error(vm: Machine, value: Value, message: ToString) -> NoReturn:
    raise Raise("FrozenError", str_text(vm, message), recv=value)


@api
def evilpy_warn(vm: Machine, message: ToString) -> None:
    vm.warn(str_text(vm, message))


@api
def evilpy_warn_deprecated(vm: Machine, message: ToString) -> None:
    vm.warn_deprecated(str_text(vm, message))


@api
def evilpy_not_an_object(call: Call, word: Word) -> NoReturn:
    raise call.runtime.mistakes.not_an_object(call, word)


@api
def evilpy_trapped(call: Call, pointer: Pointer) -> NoReturn:
    raise call.runtime.mistakes.unguarded(call, pointer)


@api
def rb_errinfo(call: Call) -> Value:
    """What rb_protect caught stays here until it is cleared."""
    rescued = current_exception(call.vm)
    return rescued if call.runtime.error_info == Qnil else call.runtime.error_info


@api
def rb_set_errinfo(call: Call, exception: Value) -> None:
    if exception != Qnil and not is_kind_of(call.vm, exception, call.vm.cException):
        raise Raise("TypeError", "assigning non-exception to $!")
    call.runtime.error_info = exception


@api
def rb_throw_obj(vm: Machine, tag: Value, value: Value) -> NoReturn:
    call_kernel(vm, "throw", tag, value)
    raise AssertionError("throw returned")


@api
def rb_throw(vm: Machine, tag: str, value: Value) -> NoReturn:
    rb_throw_obj(vm, vm.symbol(tag), value)


@api
def rb_error_arity(vm: Machine, given: Int, least: Int, most: Int) -> NoReturn:
    raise arity_error(given, least, None if most < 0 else most)


@api
def rb_error_frozen_object(vm: Machine, value: Value) -> NoReturn:
    raise frozen_error(vm, value)


@api
def rb_error_frozen(vm: Machine, what: str) -> NoReturn:
    raise Raise("FrozenError", f"can't modify frozen {what}")


@api
def rb_cmperr(vm: Machine, value: Value, other: Value) -> NoReturn:
    raise comparison_failed(vm, value, other)


@api
def rb_num_zerodiv(vm: Machine) -> NoReturn:
    raise Raise("ZeroDivisionError", "divided by 0")


@api
def rb_memerror(vm: Machine) -> NoReturn:
    raise Raise("NoMemoryError", "failed to allocate memory")


@api
def rb_notimplement(call: Call) -> NoReturn:
    name = call.vm.id_name(call.vm.me_called_id[call.entry]) if call.entry else call.role
    raise Raise("NotImplementedError", f"{name}() function is unimplemented on this machine")


@api
def rb_syserr_new(vm: Machine, number: Int, detail: str | None) -> Value:
    return materialize(vm, system_error(vm, number, f"- {detail}" if detail else ""))


@api
def rb_syserr_new_str(vm: Machine, number: Int, detail: Value) -> Value:
    return rb_syserr_new(vm, number, None if detail == Qnil else str_text(vm, to_str(vm, detail)))


@api
def rb_syserr_fail(vm: Machine, number: Int, detail: str | None) -> NoReturn:
    rb_exc_raise(vm, rb_syserr_new(vm, number, detail))


@api
def rb_syserr_fail_str(vm: Machine, number: Int, detail: Value) -> NoReturn:
    rb_exc_raise(vm, rb_syserr_new_str(vm, number, detail))


@api
def rb_sourcefile(vm: Machine) -> str | None:
    frame = vm.program_frame()
    return frame.code.iseq.path if frame else None


@api
def rb_sourceline(vm: Machine) -> Int:
    frame = vm.program_frame()
    return frame.line if frame else 0
