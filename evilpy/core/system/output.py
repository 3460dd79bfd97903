"""Writing: IO#write, and puts, print and p, which reach any object that has a `write`."""

from __future__ import annotations

from collections.abc import Sequence

from evilpy.core.system.errors import system_error
from evilpy.core.system.streams import Stream, find_stream, stream_of
from evilpy.heap.arrays import ary_dup, ary_values, new_array
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.numbers import is_integer
from evilpy.heap.strings import new_text, str_bytes
from evilpy.heap.values import has_type
from evilpy.model.hierarchy import class_of
from evilpy.model.lookup import find_method
from evilpy.model.methods import ISEQ
from evilpy.vm.builtins import Int, builtin
from evilpy.vm.conversions import as_string, is_overridden, try_convert
from evilpy.vm.invocation import start_call
from evilpy.vm.machine import Machine
from evilpy.vm.variables import global_get
from structs.ruby26 import T_ARRAY, T_DATA, T_STRING, Qnil


def _write_bytes(vm: Machine, stream: Stream, data: bytes) -> int:
    if not stream.writable:
        raise Raise("IOError", "not opened for writing")
    if stream.effect:
        vm.effects.add(stream.effect)
    try:
        stream.write(data)
    except OSError as error:
        raise system_error(vm, error.errno) from None
    return len(data)


@builtin("IO#write", "IO#syswrite")
def write(vm: Machine, self: Value, *objects: Value) -> Int:
    data = b"".join([str_bytes(vm, as_string(vm, value)) for value in objects])
    return _write_bytes(vm, stream_of(vm, self), data)


def write_to(vm: Machine, target: Value, string: Value, newline: bool = False) -> None:
    """rb_io_writev: skips the call while `write` is still the core library's."""
    if has_type(vm, target, T_DATA) and (stream := find_stream(vm, target)) and not is_overridden(vm, target, "write"):
        _write_bytes(vm, stream, str_bytes(vm, string) + b"\n" * newline)
    elif not newline:
        vm.call(target, "write", string)
    elif _takes_one_argument(vm, target):
        vm.call(target, "write", string)
        vm.call(target, "write", new_text(vm, "\n"))
    else:
        vm.call(target, "write", string, new_text(vm, "\n"))


def _takes_one_argument(vm: Machine, target: Value) -> bool:
    method = find_method(vm, class_of(vm, target), vm.intern("write"))
    return method is not None and method.kind == ISEQ and vm.codes[vm.def_body[method.definition]].plain_argc == 1


@builtin("IO#puts")
def io_puts(vm: Machine, self: Value, *objects: Value) -> None:
    if not objects:
        write_to(vm, self, new_text(vm, "\n"))
    _put_lines(vm, self, objects, ())


def _put_lines(vm: Machine, target: Value, objects: Sequence[Value], enclosing: tuple[Value, ...]) -> None:
    for value in objects:
        is_leaf = has_type(vm, value, T_STRING) or is_integer(vm, value)
        array = Qnil if is_leaf else try_convert(vm, value, T_ARRAY, "to_ary")
        if array != Qnil and array not in enclosing:
            _put_lines(vm, target, ary_values(vm, vm.keep(ary_dup(vm, array))), (*enclosing, array))
            continue
        line = as_string(vm, value) if array == Qnil else new_text(vm, "[...]")
        write_to(vm, target, line, newline=not str_bytes(vm, line).endswith(b"\n"))


@builtin("Kernel.#puts")
def puts(vm: Machine, self: Value, *objects: Value) -> Value:
    """An object with only a `write` can be $stdout: its `puts` is then this very method."""
    target = global_get(vm, "$stdout")
    if target != self:
        return start_call(vm, target, vm.intern("puts"), list(objects))
    io_puts(vm, self, *objects)
    return Qnil


@builtin("IO#print")
def io_print(vm: Machine, self: Value, *objects: Value) -> None:
    for index, value in enumerate(objects or [global_get(vm, "$_")]):
        if index and (separator := global_get(vm, "$,")) != Qnil:
            write_to(vm, self, separator)
        write_to(vm, self, as_string(vm, value))
    if (terminator := global_get(vm, "$\\")) != Qnil:
        write_to(vm, self, terminator)


@builtin("Kernel.#print")
def print_(vm: Machine, self: Value, *objects: Value) -> None:
    io_print(vm, global_get(vm, "$stdout"), *objects)


@builtin("Kernel.#p")
def p(vm: Machine, self: Value, *objects: Value) -> Value:
    for value in objects:
        write_to(vm, global_get(vm, "$stdout"), as_string(vm, vm.call(value, "inspect")), newline=True)
    return new_array(vm, objects) if len(objects) > 1 else objects[0] if objects else Qnil


@builtin("IO#flush", "IO#fsync")
def flush(vm: Machine, self: Value) -> Value:
    try:
        stream_of(vm, self).flush()
    except OSError as error:
        raise system_error(vm, error.errno) from None
    return self
