"""Streams, files, features, Marshal and the rest of what lies outside the program."""

from __future__ import annotations

from typing import NoReturn

from evilpy.cext.core_methods import call_kernel
from evilpy.cext.signatures import Int, Values, api, declare, forward_module
from evilpy.core.system.paths import to_path
from evilpy.heap.arrays import ary_push
from evilpy.heap.heap import Value
from evilpy.heap.numbers import float_value, integer_value
from evilpy.heap.strings import new_text
from evilpy.heap.values import fixnum
from evilpy.vm.machine import Machine
from evilpy.vm.variables import global_get

# Any object may stand for a stream, so these call its own methods.


@api
def rb_io_write(vm: Machine, stream: Value, text: Value) -> Value:
    return vm.call(stream, "write", text)


@api
def rb_io_addstr(vm: Machine, stream: Value, text: Value) -> Value:
    rb_io_write(vm, stream, text)
    return stream


@api
def rb_io_puts(vm: Machine, arguments: Values, stream: Value) -> Value:
    return vm.call(stream, "puts", *arguments)


@api
def rb_io_print(vm: Machine, arguments: Values, stream: Value) -> Value:
    return vm.call(stream, "print", *arguments)


@api
def rb_io_printf(vm: Machine, arguments: Values, stream: Value) -> Value:
    return vm.call(stream, "printf", *arguments)


@api
def rb_io_flush(vm: Machine, stream: Value) -> Value:
    return vm.call(stream, "flush")


@api
def rb_io_close(vm: Machine, stream: Value) -> Value:
    return vm.call(stream, "close")


@api
def rb_io_gets(vm: Machine, stream: Value) -> Value:
    return vm.call(stream, "gets")


@api
def rb_io_getbyte(vm: Machine, stream: Value) -> Value:
    return vm.call(stream, "getbyte")


@api
def rb_io_binmode(vm: Machine, stream: Value) -> Value:
    return vm.call(stream, "binmode")


@api
def rb_io_descriptor(vm: Machine, stream: Value) -> Int:
    return integer_value(vm, vm.call(stream, "fileno"))


@api
def rb_p(vm: Machine, value: Value) -> None:
    call_kernel(vm, "p", value)


# Files and features


@declare("rb_get_path_no_checksafe")
def rb_get_path(vm: Machine, value: Value) -> Value:
    return new_text(vm, to_path(vm, value))


@api
def rb_file_open_str(vm: Machine, path: Value, mode: str) -> Value:
    return vm.call(vm.core_class("File"), "new", path, new_text(vm, mode))


@api
def rb_file_open(vm: Machine, path: str, mode: str) -> Value:
    return rb_file_open_str(vm, new_text(vm, path), mode)


forward_module("File", 1, rb_file_dirname="dirname")
forward_module("File", 2, rb_file_expand_path="expand_path", rb_file_absolute_path="absolute_path")


@api
def rb_require(vm: Machine, feature: str) -> Value:
    return call_kernel(vm, "require", new_text(vm, feature))


@api
def rb_provide(vm: Machine, feature: str) -> None:
    ary_push(vm, global_get(vm, "$LOADED_FEATURES"), new_text(vm, feature))


# The rest


@api
def rb_marshal_dump(vm: Machine, value: Value, stream: Value) -> Value:
    return vm.call(vm.core_class("Marshal"), "dump", value, stream)


forward_module("Marshal", 1, rb_marshal_load="load")
forward_module("ObjectSpace", 1, rb_undefine_finalizer="undefine_finalizer")
forward_module("ObjectSpace", 2, rb_define_finalizer="define_finalizer")


@api
def rb_genrand_real(vm: Machine) -> float:
    return float_value(vm, call_kernel(vm, "rand"))


@api
def rb_make_backtrace(vm: Machine) -> Value:
    return call_kernel(vm, "caller", fixnum(0))


@api
def rb_exit(vm: Machine, status: Int) -> NoReturn:
    call_kernel(vm, "exit", fixnum(status))
    raise AssertionError("exit returned")
