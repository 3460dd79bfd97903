"""Edits of a chain of superclasses, and copies that turn classes into modules and back."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import takewhile

from evilpy.core.objects.copying import copy_tables
from evilpy.evil.editing import (
    edit,
    need_class,
    need_class_or_module,
    need_module,
    need_slot,
    perform,
    refuse,
    touch,
)
from evilpy.evil.layouts import PLAIN, lend_methods, need_layout, need_same_layout
from evilpy.heap.heap import Value
from evilpy.heap.values import has_type
from evilpy.model.classes import (
    can_have_singleton,
    has_singleton,
    make_metaclass,
    module_name,
    new_class,
    new_module,
    singleton_class,
)
from evilpy.model.hierarchy import chain, inherits, is_singleton, module_of, obj_class, origin_of, set_super
from evilpy.model.methods import table_entries
from evilpy.model.mixins import include_module, splice
from evilpy.vm.builtins import builtin
from evilpy.vm.machine import Machine
from structs.ruby26 import T_ICLASS, Qnil, Qtrue

Chooser = Callable[[Value, Value], bool]


def own_links(vm: Machine, klass: Value) -> list[Value]:
    """A class and its include classes, up to the next class."""
    return list(takewhile(lambda link: link == klass or has_type(vm, link, T_ICLASS), chain(vm, klass)))


def relink(vm: Machine, link: Value, parent: Value) -> None:
    touch(vm, link)
    set_super(vm, link, parent)


def reparent(vm: Machine, klass: Value, parent: Value) -> None:
    """A class keeps its modules, and its metaclasses follow it, so that class methods are inherited too."""
    relink(vm, own_links(vm, klass)[-1], parent)
    if has_singleton(vm, klass):
        reparent(vm, vm.klass[klass], make_metaclass(vm, parent))


def need_superclass(vm: Machine, parent: Value) -> Value:
    if is_singleton(vm, need_class(vm, parent)) or parent == vm.cClass:
        raise refuse(f"can't make a subclass of {module_name(vm, parent)}")
    return parent


@edit("Class#superclass=")
def set_superclass(vm: Machine, self: Value, parent: Value) -> Value:
    if is_singleton(vm, need_class(vm, self)):
        raise refuse(f"can't change the superclass of {module_name(vm, self)}: it is a singleton class")
    if inherits(vm, need_superclass(vm, parent), self):
        reason = (
            f"{module_name(vm, self)} would be its own ancestor: superclass {module_name(vm, parent)} makes a cycle"
        )
        raise refuse(reason, "ArgumentError")
    need_same_layout(vm, self, parent)
    reparent(vm, self, parent)
    return parent


def copy_into(vm: Machine, copy: Value, original: Value) -> Value:
    lend_methods(vm, table_entries(vm, origin_of(vm, original)).values(), copy)
    copy_tables(vm, copy, original)
    return copy


@edit("Class#to_module", "Class#as_module")
def to_module(vm: Machine, self: Value) -> Value:
    return copy_into(vm, new_module(vm), need_class(vm, self))


@edit("Module#to_class")
def to_class(vm: Machine, self: Value, parent: Value = 0) -> Value:
    parent = need_layout(vm, need_superclass(vm, parent or vm.cObject), PLAIN, "a copy's instances are")
    original = need_class_or_module(vm, self)
    return copy_into(vm, new_class(vm, parent), original)


def include_copy(vm: Machine, klass: Value, original: Value) -> None:
    touch(vm, origin_of(vm, klass))
    include_module(vm, klass, to_module(vm, original))


@edit("Class#inherit")
def inherit(vm: Machine, self: Value, *classes: Value) -> Value:
    for klass in classes:
        need_same_layout(vm, need_class(vm, self), need_class(vm, klass))
    for klass in classes:
        include_copy(vm, self, klass)
    return self


def _remove(vm: Machine, links: list[Value], module: Value) -> Value:
    """Takes out a module's first include class, and the copy of its origin if it has one."""
    found = [link for link in links[1:] if module_of(vm, link) == module != links[0]]
    if not found:
        return Qnil
    for link in {found[0], origin_of(vm, found[0])} & set(found):
        relink(
            vm, next(other for other in chain(vm, links[0]) if vm.RClass_super[other] == link), vm.RClass_super[link]
        )
    return module


@edit("Module#uninclude")
def uninclude(vm: Machine, self: Value, module: Value) -> Value:
    return _remove(vm, list(chain(vm, need_class_or_module(vm, self))), need_module(vm, module))


@edit("Kernel#unextend")
def unextend(vm: Machine, self: Value, module: Value) -> Value:
    need_slot(vm, self, "unextend")
    need_module(vm, module)
    return _remove(vm, own_links(vm, vm.klass[self]), module) if has_singleton(vm, self) else Qnil


def need_singleton(vm: Machine, value: Value, action: str) -> Value:
    """An object that has a singleton class, or could."""
    if not can_have_singleton(vm, need_slot(vm, value, action)):
        raise refuse(f"can't {action} a number, a Symbol or an interned String: it can have no singleton class")
    return value


def _insert(vm: Machine, action: str, links: list[Value], end: Value, module: Value, choose: Chooser) -> Value:
    """Offers each gap of a chain, as it would be without the module. Nothing changes until one is chosen."""
    start = links[0]
    others = [link for link in links if module_of(vm, link) != module]
    vm.handles += others
    names = [*(module_of(vm, link) for link in others), end]
    position = next((link for index, link in enumerate(others) if choose(*names[index : index + 2])), 0)

    def insert() -> Value:
        present = list(chain(vm, start)) if end == Qnil else own_links(vm, start)
        if position not in present or inherits(vm, module, start):
            raise refuse("the block changed the chain of ancestors", "ArgumentError")
        _remove(vm, present, module)
        touch(vm, position)
        splice(vm, start, position, module, search_superclasses=True)
        return module

    return perform(vm, action, insert) if position else Qnil


def include_between(vm: Machine, klass: Value, module: Value, choose: Chooser) -> Value:
    if inherits(vm, need_module(vm, module), need_class_or_module(vm, klass)):
        raise refuse("cyclic include detected", "ArgumentError")
    return _insert(vm, "include_between", list(chain(vm, klass)), Qnil, module, choose)


def extend_between(vm: Machine, value: Value, module: Value, choose: Chooser) -> Value:
    klass = obj_class(vm, need_singleton(vm, value, "extend"))
    if inherits(vm, klass, need_module(vm, module)):
        raise refuse(f"{module_name(vm, module)} is already included in the object's class", "ArgumentError")
    links = own_links(vm, singleton_class(vm, value))
    return _insert(vm, "extend_between", links, vm.RClass_super[links[-1]], module, choose)


def _block_chooses(vm: Machine, block: Value, before: Value, after: Value) -> bool:
    return vm.call_block(block, before, after) == Qtrue


@builtin("Module#include_between")
def include_between_(vm: Machine, self: Value, module: Value, *, block: Value) -> Value:
    return include_between(vm, self, module, partial(_block_chooses, vm, block))


@builtin("Kernel#extend_between")
def extend_between_(vm: Machine, self: Value, module: Value, *, block: Value) -> Value:
    return extend_between(vm, self, module, partial(_block_chooses, vm, block))
