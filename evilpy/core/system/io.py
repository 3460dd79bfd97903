"""The standard streams, and what any open IO can say about itself."""

from __future__ import annotations

import os

from evilpy.core.system.errors import system_error
from evilpy.core.system.streams import (
    StandardInput,
    StandardOutput,
    attach,
    detach,
    find_stream,
    start_streams,
    stream_of,
)
from evilpy.heap.arrays import ary_values
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_text
from evilpy.heap.values import fixnum, type_of
from evilpy.model.classes import class_name, singleton_class
from evilpy.model.constants import const_store
from evilpy.model.ivars import ivar_set
from evilpy.model.lookup import search_entry
from evilpy.model.methods import PUBLIC, add_method
from evilpy.model.mixins import include_module
from evilpy.vm.builtins import ArrayValue, Int, Name, builtin, primitive
from evilpy.vm.conversions import responds_to, to_long
from evilpy.vm.machine import Machine
from evilpy.vm.variables import global_setter, global_store
from structs.ruby26 import T_DATA, T_SYMBOL

WHENCES = {"SET": os.SEEK_SET, "CUR": os.SEEK_CUR, "END": os.SEEK_END}
FROM_START = fixnum(os.SEEK_SET)


def install(vm: Machine) -> None:
    start_streams(vm)
    klass = vm.core_class("IO")
    streams = {"STDIN": StandardInput(os.O_RDONLY), "STDOUT": StandardOutput(1), "STDERR": StandardOutput(2)}
    for name, stream in streams.items():
        standard = attach(vm, vm.allocators[T_DATA](vm, klass), stream)
        ivar_set(vm, standard, vm.intern("path"), new_text(vm, f"<{name}>"))
        const_store(vm, vm.cObject, vm.intern(name), standard)
        global_store(vm, f"${name.lower()}", standard)
    for name, whence in WHENCES.items():
        const_store(vm, klass, vm.intern(f"SEEK_{name}"), fixnum(whence))
    warning = vm.core_class("Warning")
    include_module(vm, singleton_class(vm, warning), warning)


@global_setter("$stdout", "$stderr")
def set_output(vm: Machine, name: str, target: Value) -> None:
    if not responds_to(vm, target, "write"):
        raise Raise("TypeError", f"{name} must have write method, {class_name(vm, target)} given")
    global_store(vm, name, target)


@builtin("IO#close")
def close(vm: Machine, self: Value) -> None:
    detach(vm, self)


@builtin("IO#closed?")
def is_closed(vm: Machine, self: Value) -> bool:
    return find_stream(vm, self) is None


@builtin("IO#tty?", "IO#isatty")
def is_terminal(vm: Machine, self: Value) -> bool:
    return stream_of(vm, self).isatty()


@builtin("IO#fileno", "IO#to_i")
def fileno(vm: Machine, self: Value) -> Int | None:
    return stream_of(vm, self).fileno()


@builtin("IO#sync")
def sync(vm: Machine, self: Value) -> bool:
    return stream_of(vm, self).sync


@builtin("IO#sync=")
def set_sync(vm: Machine, self: Value, enabled: bool) -> bool:
    stream_of(vm, self).sync = enabled
    return enabled


def _seek(vm: Machine, owner: Value, offset: int, whence: int) -> int:
    try:
        return stream_of(vm, owner).seek(offset, whence)
    except OSError as error:
        raise system_error(vm, error.errno) from None


@builtin("IO#pos", "IO#tell")
def position(vm: Machine, self: Value) -> Int:
    return _seek(vm, self, 0, os.SEEK_CUR)


@builtin("IO#seek", "IO#pos=")
def seek(vm: Machine, self: Value, offset: Int, whence: Value = FROM_START) -> Int:
    named = WHENCES.get(vm.symbol_name(whence)) if type_of(vm, whence) == T_SYMBOL else None
    _seek(vm, self, offset, to_long(vm, whence) if named is None else named)
    return 0


@primitive
def borrow_methods(vm: Machine, klass: Value, lender: Value, names: ArrayValue) -> None:
    """Gives a class that is like IO, but no subclass of it, some of IO's very definitions."""
    for name in map(vm.symbol_id, ary_values(vm, names)):
        entry, _ = search_entry(vm, lender, lender, name)
        add_method(vm, klass, name, vm.me_def[entry], PUBLIC)


@primitive
def define_top_constant(vm: Machine, name: Name, value: Value) -> None:
    const_store(vm, vm.cObject, vm.intern(name), value)
