"""The usual global variables, and the constants that say which Ruby this is."""

from __future__ import annotations

import os
import platform
import sys

from evilpy.heap.arrays import new_array
from evilpy.heap.errors import Raise
from evilpy.heap.heap import STATE, Value
from evilpy.heap.st import st_insert, st_items
from evilpy.heap.strings import US_ASCII, new_text, str_dup
from evilpy.heap.values import boolean, fixnum, has_type, is_truthy
from evilpy.model.constants import const_store
from evilpy.vm.builtins import builtin
from evilpy.vm.conversions import to_str
from evilpy.vm.exceptions import name_error
from evilpy.vm.machine import Machine
from evilpy.vm.variables import GLOBAL_GETTERS, global_get, global_getter, global_setter, global_store, scoped_const
from structs.ruby26 import T_STRING, Qfalse, Qnil, Qtrue

VERSION = "4.0.0"
PLATFORM = f"{platform.machine().lower()}-{sys.platform}"
IDENTITY = {
    "RUBY_VERSION": VERSION,
    "RUBY_ENGINE": "evilpy",
    "RUBY_ENGINE_VERSION": VERSION,
    "RUBY_PLATFORM": PLATFORM,
    "RUBY_RELEASE_DATE": "2025-12-25",
    "RUBY_REVISION": "evilpy",
    "RUBY_COPYRIGHT": "evilpy - a Ruby on a heap that you can see",
    "RUBY_DESCRIPTION": f"evilpy, like ruby {VERSION} [{PLATFORM}]",
}
ALIASES = {
    "$:": "$LOAD_PATH",
    "$-I": "$LOAD_PATH",
    '$"': "$LOADED_FEATURES",
    "$0": "$PROGRAM_NAME",
    "$>": "$stdout",
    "$-0": "$/",
    "$-F": "$;",
    "$-v": "$VERBOSE",
    "$-w": "$VERBOSE",
    "$-d": "$DEBUG",
}


def install(vm: Machine) -> None:
    for name, text in IDENTITY.items():
        const_store(vm, vm.cObject, vm.intern(name), vm.fstring(text.encode(), US_ASCII))
    const_store(vm, vm.cObject, vm.intern("RUBY_PATCHLEVEL"), fixnum(0))
    const_store(vm, vm.cObject, vm.intern("ARGV"), arguments := new_array(vm))
    initial = {
        "$*": arguments,
        "$LOAD_PATH": new_array(vm),
        "$LOADED_FEATURES": new_array(vm),
        "$PROGRAM_NAME": new_text(vm, "evilpy"),
        "$/": vm.fstring(b"\n", US_ASCII),
        "$.": fixnum(0),
        **dict.fromkeys(("$VERBOSE", "$DEBUG", "$-a", "$-l", "$-p"), Qfalse),
        **dict.fromkeys(("$,", "$;", "$\\", "$_", "$?"), Qnil),
    }
    for name, value in initial.items():
        global_store(vm, name, value)
    for name, target in ALIASES.items():
        st_insert(vm, vm.vm_global_aliases[STATE], vm.intern(name), vm.symbol(target))


@global_setter("$LOAD_PATH", "$LOADED_FEATURES", "$*", "$?", "$-a", "$-l", "$-p")
def refuse(vm: Machine, name: str, value: Value) -> None:
    raise name_error(vm, f"{name} is a read-only variable", name, Qnil)


@global_setter("$/", "$\\", "$,")
def set_separator(vm: Machine, name: str, value: Value) -> None:
    if value != Qnil and not has_type(vm, value, T_STRING):
        raise Raise("TypeError", f"value of {name} must be String")
    global_store(vm, name, value)


@global_setter("$VERBOSE")
def set_verbose(vm: Machine, name: str, value: Value) -> None:
    global_store(vm, name, Qnil if value == Qnil else boolean(is_truthy(value)))


@global_setter("$PROGRAM_NAME")
def set_program_name(vm: Machine, name: str, value: Value) -> None:
    global_store(vm, name, str_dup(vm, to_str(vm, value)))


@global_getter("$-W")
def warning_level(vm: Machine) -> Value:
    return fixnum({Qnil: 0, Qtrue: 2}.get(global_get(vm, "$VERBOSE"), 1))


@global_getter("$<")
def input_files(vm: Machine) -> Value:
    return scoped_const(vm, vm.cObject, vm.intern("ARGF"))


@global_getter("$FILENAME")
def input_name(vm: Machine) -> Value:
    return vm.call(input_files(vm), "filename")


@builtin("Kernel.#global_variables")
def global_variables(vm: Machine, self: Value) -> list[Value]:
    tables = vm.vm_global_tbl[STATE], vm.vm_global_aliases[STATE]
    stored = [vm.id_name(name) for table in tables for name, _ in st_items(vm, table)]
    return [vm.symbol(name) for name in dict.fromkeys([*GLOBAL_GETTERS, *stored, *(f"${n}" for n in range(1, 10))])]


@global_getter("$$")
def process_id(vm: Machine) -> Value:
    return fixnum(os.getpid())
