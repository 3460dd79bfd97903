"""The objects that there is one of: how nil, true and false print, and main's own methods."""

from __future__ import annotations

from collections.abc import Callable

from evilpy.core.loader import define_function
from evilpy.core.objects import method_tables, modules
from evilpy.heap.heap import Value
from evilpy.heap.strings import US_ASCII
from evilpy.model.classes import singleton_class
from evilpy.model.methods import PRIVATE, PUBLIC
from evilpy.vm.builtins import Ascii, Builtin, builtin
from evilpy.vm.conversions import SPECIAL_NAMES
from evilpy.vm.invocation import start_call
from evilpy.vm.machine import Machine
from structs.ruby26 import Qnil


@builtin("NilClass#to_s", "TrueClass#to_s", "TrueClass#inspect", "FalseClass#to_s", "FalseClass#inspect")
def special_to_s(vm: Machine, self: Value) -> Value:
    return vm.fstring(b"" if self == Qnil else b"true" if self else b"false", US_ASCII)


@builtin("NilClass#inspect")
def nil_inspect(vm: Machine, self: Value) -> Ascii:
    return SPECIAL_NAMES[Qnil]


def main_to_s(vm: Machine, self: Value) -> str:
    return "main"


def main_public(vm: Machine, self: Value, *names: Value) -> Value:
    return method_tables.public(vm, vm.cObject, *names)


def main_private(vm: Machine, self: Value, *names: Value) -> Value:
    return method_tables.private(vm, vm.cObject, *names)


def main_include(vm: Machine, self: Value, *mixins: Value) -> Value:
    return modules.include(vm, vm.cObject, *mixins)


def main_define_method(vm: Machine, self: Value, *arguments: Value, block: Value) -> Value:
    return start_call(vm, vm.cObject, vm.intern("define_method"), list(arguments), block)


def main_ruby2_keywords(vm: Machine, self: Value, *names: Value) -> Value:
    return start_call(vm, vm.cObject, vm.intern("ruby2_keywords"), list(names))


MAIN_METHODS: dict[str, Callable[..., object]] = {
    "public": main_public,
    "private": main_private,
    "include": main_include,
    "define_method": main_define_method,
    "ruby2_keywords": main_ruby2_keywords,
    "using": modules.refine,
}


def install(vm: Machine) -> None:
    singleton = singleton_class(vm, vm.main)
    define_function(vm, singleton, ["to_s", "inspect"], Builtin(main_to_s, has_receiver=True), 0, PUBLIC)
    for name, function in MAIN_METHODS.items():
        define_function(vm, singleton, [name], Builtin(function, has_receiver=True), -1, PRIVATE)
