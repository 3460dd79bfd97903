"""Module and Class: making them, naming them, mixing them in and asking about their ancestry."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NoReturn

from evilpy.core.objects.scopes import module_exec
from evilpy.heap.errors import Raise, not_supported
from evilpy.heap.hashes import new_hash
from evilpy.heap.heap import STATE, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.values import fixnum, has_type
from evilpy.model import classes, hierarchy
from evilpy.model.classes import any_to_s, make_metaclass, module_name, name_string, singleton_class
from evilpy.model.constants import has_permanent_name, set_temporary_name
from evilpy.model.hierarchy import children, inherits, is_kind_of, is_module, is_singleton, set_super
from evilpy.model.mixins import include_module, prepend_module
from evilpy.model.symbols import scope_of
from evilpy.vm.arguments import arity_error
from evilpy.vm.builtins import builtin
from evilpy.vm.conversions import check_frozen, describe, inspect, is_overridden, responds_to
from evilpy.vm.definitions import check_modifiable, check_superclass
from evilpy.vm.frames import Frame
from evilpy.vm.machine import Machine
from evilpy.vm.objects import allocate, is_initialized
from evilpy.vm.variables import lexical_modules
from structs.ruby26 import ID_CONST, T_CLASS, T_ICLASS, T_MODULE, Qnil, Qundef

LAZY_SUBCLASSES = {"Numeric": ("Rational", "Complex"), "SystemCallError": ("Errno",)}


@builtin("Module#initialize")
def module_initialize(vm: Machine, self: Value, *, block: Value) -> Value:
    return Qnil if block == Qnil else module_exec(vm, self, self, block=block, keywords=False)


@builtin("Class#initialize")
def class_initialize(vm: Machine, self: Value, parent: Value = Qundef, *, block: Value) -> Value:
    if is_initialized(vm, self):
        raise Raise("TypeError", "already initialized class")
    parent = vm.cObject if parent == Qundef else check_superclass(vm, parent)
    if not is_initialized(vm, parent):
        raise Raise("TypeError", "can't inherit uninitialized class")
    set_super(vm, self, parent)
    make_metaclass(vm, self)
    if is_overridden(vm, parent, "inherited"):
        vm.call(parent, "inherited", self)
    return module_initialize(vm, self, block=block)


@builtin("Class#allocate")
def allocate_(vm: Machine, self: Value) -> Value:
    if not responds_to(vm, self, "allocate", private_too=True):
        raise Raise("TypeError", f"calling allocation for {module_name(vm, self)} is prohibited")
    return allocate(vm, self)


@builtin("Module#refine", "Module#using", private=True)
def refine(vm: Machine, self: Value, module: Value) -> NoReturn:
    raise not_supported("refining a class")


# Names


@builtin("Module#name")
@kernel
def name(vm: Machine, self: Value) -> Value:
    return name_string(vm, self)


@builtin("Module#to_s", "Module#inspect")
def to_s(vm: Machine, self: Value) -> str:
    attached = classes.attached_object(vm, self) if is_singleton(vm, self) else Qundef
    if attached == Qundef:
        return module_name(vm, self)
    return f"#<Class:{inspect(vm, attached) if is_module(vm, attached) else any_to_s(vm, attached)}>"


@builtin("Module#set_temporary_name")
def set_temporary_name_(vm: Machine, self: Value, name: str | None) -> Value:
    if has_permanent_name(vm, self):
        raise Raise("RuntimeError", "can't change permanent name")
    if name == "":
        raise Raise("ArgumentError", "empty class/module name")
    if name and all(scope_of(part) == ID_CONST for part in name.removeprefix("::").split("::")):
        raise Raise("ArgumentError", "the temporary name must not be a constant path to avoid confusion")
    set_temporary_name(vm, self, name)
    return self


@builtin("Module.nesting")
def nesting(vm: Machine, self: Value, *, caller: Frame) -> list[Value]:
    return lexical_modules(vm, caller.cref)[:-1]


# Ancestry


@builtin("Module#===")
@kernel
def has_instance(vm: Machine, self: Value, value: Value) -> bool:
    return is_kind_of(vm, value, self)


@builtin("Module#ancestors")
def ancestors(vm: Machine, self: Value) -> list[Value]:
    return hierarchy.ancestors(vm, self)


@builtin("Module#included_modules")
def included_modules(vm: Machine, self: Value) -> list[Value]:
    return [module for module in ancestors(vm, self) if module != self and has_type(vm, module, T_MODULE)]


@builtin("Module#include?")
def includes(vm: Machine, self: Value, module: Value) -> bool:
    return _check_mixin(vm, module) != self and inherits(vm, self, module)


@builtin("Module#<=")
def is_at_most(vm: Machine, self: Value, other: Value) -> bool | None:
    if not is_module(vm, other):
        raise Raise("TypeError", "compared with non class/module")
    return True if inherits(vm, self, other) else False if inherits(vm, other, self) else None


@builtin("Module#<")
def is_below(vm: Machine, self: Value, other: Value) -> bool | None:
    return self != other and is_at_most(vm, self, other)


@builtin("Module#>=")
def is_at_least(vm: Machine, self: Value, other: Value) -> bool | None:
    below = is_below(vm, self, other)
    return None if below is None else not below


@builtin("Module#>")
def is_above(vm: Machine, self: Value, other: Value) -> bool | None:
    return self != other and is_at_least(vm, self, other)


@builtin("Module#<=>")
def compare(vm: Machine, self: Value, other: Value) -> Value:
    below = is_at_most(vm, self, other) if is_module(vm, other) else None
    return Qnil if below is None else fixnum(0 if self == other else -1 if below else 1)


@builtin("Module#singleton_class?")
def is_singleton_class(vm: Machine, self: Value) -> bool:
    return is_singleton(vm, self)


@builtin("Class#superclass")
def superclass(vm: Machine, self: Value) -> Value:
    if not is_initialized(vm, self) and not vm.tampered:
        raise Raise("TypeError", "uninitialized class")
    return hierarchy.superclass(vm, self) or Qnil


@builtin("Class#subclasses")
def subclasses(vm: Machine, self: Value) -> list[Value]:
    load_lazy_subclasses(vm, self)
    return list(_classes_below(vm, self))


def load_lazy_subclasses(vm: Machine, ancestor: Value) -> None:
    """A program that draws the tree of numbers or of exceptions should find all of it."""
    for parent, names in LAZY_SUBCLASSES.items():
        if inherits(vm, vm.core_class(parent), ancestor):
            for name in names:
                vm.core_class(name)


def _classes_below(vm: Machine, link: Value) -> Iterator[Value]:
    for child in children(vm, link):
        if has_type(vm, child, T_ICLASS) and vm.RClass_super[child] == link:
            yield from _classes_below(vm, child)
        elif has_type(vm, child, T_CLASS) and not is_singleton(vm, child):
            yield child


@builtin("Class#attached_object")
def attached_object(vm: Machine, self: Value) -> Value:
    attached = classes.attached_object(vm, self) if is_singleton(vm, self) else Qundef
    if attached == Qundef:
        raise Raise("TypeError", f"'{module_name(vm, self)}' is not a singleton class")
    return attached


# Mixins


def _check_mixin(vm: Machine, module: Value) -> Value:
    if not has_type(vm, module, T_MODULE):
        raise Raise("TypeError", f"wrong argument type {describe(vm, module)} (expected Module)")
    return module


def _mix_in(vm: Machine, target: Value, mixins: tuple[Value, ...], action: str, hook: str) -> Value:
    if not mixins:
        raise arity_error(0, 1, None)
    for module in reversed([_check_mixin(vm, module) for module in mixins]):
        vm.call(module, action, target)
        vm.call(module, hook, target)
    return target


@builtin("Module#include")
def include(vm: Machine, self: Value, *mixins: Value) -> Value:
    return _mix_in(vm, self, mixins, "append_features", "included")


@builtin("Module#prepend")
def prepend(vm: Machine, self: Value, *mixins: Value) -> Value:
    return _mix_in(vm, self, mixins, "prepend_features", "prepended")


@builtin("Kernel#extend")
def extend(vm: Machine, self: Value, *mixins: Value) -> Value:
    return _mix_in(vm, self, mixins, "extend_object", "extended")


def _check_target(vm: Machine, target: Value) -> Value:
    if not is_module(vm, target):
        raise Raise("TypeError", f"wrong argument type {describe(vm, target)} (expected Class)")
    check_modifiable(vm, target)
    return target


@builtin("Module#append_features", private=True)
def append_features(vm: Machine, self: Value, target: Value) -> Value:
    include_module(vm, _check_target(vm, target), _check_mixin(vm, self))
    return self


@builtin("Module#prepend_features", private=True)
def prepend_features(vm: Machine, self: Value, target: Value) -> Value:
    prepend_module(vm, _check_target(vm, target), _check_mixin(vm, self))
    return self


@builtin("Module#extend_object", private=True)
def extend_object(vm: Machine, self: Value, target: Value) -> Value:
    singleton = singleton_class(vm, target)
    check_frozen(vm, target if is_singleton(vm, singleton) else singleton)
    include_module(vm, singleton, _check_mixin(vm, self))
    return target


@builtin(
    *("Module#included", "Module#prepended", "Module#extended", "Module#const_added", "Class#inherited"),
    *("Module#method_added", "Module#method_removed", "Module#method_undefined"),
    private=True,
)
def hook(vm: Machine, self: Value, subject: Value) -> None:
    """Does nothing until a program overrides it."""


@builtin("RubyVM.stat")
def vm_stat(vm: Machine, self: Value, key: Value = Qnil) -> Value:
    """The counters that outdate inline caches, under the names that Ruby 2.6 gives them."""
    columns = {"global_constant_state": vm.vm_global_constant_state, "class_serial": vm.vm_class_serial}
    counters = {vm.symbol(name): fixnum(column[STATE]) for name, column in columns.items()}
    if key != Qnil and key not in counters:
        raise Raise("ArgumentError", f"unknown key: {inspect(vm, key).removeprefix(':')}")
    return new_hash(vm, counters.items()) if key == Qnil else counters[key]
