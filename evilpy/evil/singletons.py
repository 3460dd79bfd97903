"""Edits of singleton classes. Only FL_SINGLETON and `__attached__` tell one from any other class."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from evilpy.evil.chains import include_copy, need_singleton, own_links, relink, reparent, to_class
from evilpy.evil.editing import edit, need_class, need_slot, perform, query, refuse, touch
from evilpy.evil.layouts import PLAIN, layout_of, lend_methods, need_layout
from evilpy.evil.search import occurrences, slot_field
from evilpy.heap.heap import Value
from evilpy.heap.st import st_delete
from evilpy.heap.values import has_type
from evilpy.model.classes import (
    attached_object,
    has_singleton,
    iv_table,
    make_metaclass,
    module_name,
    set_class_note,
    singleton_class,
)
from evilpy.model.hierarchy import (
    chain,
    children,
    ext_of,
    inherits,
    is_module,
    is_singleton,
    obj_class,
    origin_of,
    superclass,
)
from evilpy.model.ivars import index_table
from evilpy.model.methods import table_entries
from evilpy.vm.machine import Machine
from structs.ruby26 import FL_FREEZE, FL_SINGLETON, T_CLASS, T_ICLASS, Qnil, Qundef


def singletons_of(vm: Machine, value: Value, owner: Value = 0) -> list[Value]:
    """An object's stack of singleton classes, top first. They may still be attached to a former `owner`."""
    classes = (link for link in chain(vm, vm.klass[value]) if not has_type(vm, link, T_ICLASS))
    return list(takewhile(lambda link: singleton_class_instance(vm, link) == (owner or value), classes))


def _removable(vm: Machine, value: Value, action: str) -> list[Value]:
    stack = singletons_of(vm, need_slot(vm, value, action))
    return stack[:-1] if has_type(vm, value, T_CLASS) else stack


def _need_no_metaclass(vm: Machine, value: Value, action: str) -> Value:
    if has_type(vm, need_slot(vm, value, action), T_CLASS):
        raise refuse(f"can't {action} {module_name(vm, value)}: a class must keep its metaclass")
    return value


def attach(vm: Machine, singleton: Value, value: Value) -> None:
    touch(vm, singleton)
    touch(vm, value)
    vm.flags[singleton] |= FL_SINGLETON
    set_class_note(vm, singleton, "__attached__", value)
    vm.klass[value] = singleton
    lend_methods(vm, table_entries(vm, origin_of(vm, singleton)).values(), singleton)


def _make_ordinary(vm: Machine, singleton: Value, parent: Value) -> None:
    touch(vm, singleton)
    vm.flags[singleton] &= ~(FL_SINGLETON | FL_FREEZE)
    st_delete(vm, iv_table(vm, singleton), vm.intern("__attached__"))
    make_metaclass(vm, singleton)
    reparent(vm, singleton, parent)


def _pop(vm: Machine, value: Value) -> Value:
    singleton, real = vm.klass[value], obj_class(vm, value)
    touch(vm, value)
    vm.klass[value] = superclass(vm, singleton)
    _make_ordinary(vm, singleton, vm.cObject if has_type(vm, value, T_CLASS) else real)
    return singleton


@query("Class#singleton_class_instance")
def singleton_class_instance(vm: Machine, self: Value) -> Value:
    attached = attached_object(vm, self) if is_singleton(vm, need_class(vm, self)) else Qundef
    return Qnil if attached == Qundef else attached


@edit("Kernel#pop_singleton_class")
def pop_singleton_class(vm: Machine, self: Value) -> Value:
    if _removable(vm, self, "remove the singleton class of"):
        return _pop(vm, self)
    _need_no_metaclass(vm, self, "remove the singleton class of")
    return Qnil


@edit("Kernel#remove_singleton_class")
def remove_singleton_class(vm: Machine, self: Value) -> Value:
    return pop_singleton_class(vm, self)


@edit("Kernel#remove_singleton_classes")
def remove_singleton_classes(vm: Machine, self: Value) -> None:
    for _ in _removable(vm, self, "remove the singleton classes of"):
        _pop(vm, self)


def _dependants(vm: Machine, klass: Value) -> Iterator[Value]:
    """All that have this class for their class or superclass, garbage too."""
    for slot, field in (slot_field(vm, address) for address in occurrences(vm, klass)):
        is_link = has_type(vm, slot, T_ICLASS) or has_type(vm, slot, T_CLASS)
        if field and field.path == ("super" if is_link else "basic.klass"):
            yield slot


def _any_is_reachable(vm: Machine, values: list[Value]) -> bool:
    """Collects. Handles linger until a safepoint, so they are marked only after the answer is in."""
    lingering, answers = vm.handles[:], []

    def mark_last() -> None:
        if vm.mark_stack_top[0] == vm.mark_stack_start:
            answers.append(any(map(vm.collector.is_live, values)))
            vm.collector.mark(lingering)

    vm.handles.clear()
    vm.collector.root_sources.append(mark_last)
    try:
        vm.collector.collect()
    finally:
        vm.collector.root_sources.remove(mark_last)
        vm.handles += lingering
    return answers[0]


def _need_spare_class(vm: Machine, value: Value, klass: Value) -> None:
    name = module_name(vm, need_class(vm, klass))
    if is_singleton(vm, klass):
        raise refuse(f"{name} is a singleton class already")
    if inherits(vm, vm.klass[value], klass) or (is_module(vm, value) and inherits(vm, value, klass)):
        raise refuse(f"the object descends from {name}, so that would make a cycle", "ArgumentError")
    if layout_of(vm, klass) != PLAIN:
        need_layout(vm, klass, layout_of(vm, obj_class(vm, value)), "the object is")
    dependants = list(_dependants(vm, klass))
    if klass in vm.core_classes.values() or (dependants and _any_is_reachable(vm, dependants)):
        raise refuse(f"{name} is in use: it has instances or subclasses, which a singleton class cannot have")


def _push(vm: Machine, value: Value, klass: Value, replaces: bool) -> Value:
    if replaces:
        remove_singleton_classes(vm, value)
    reparent(vm, klass, vm.klass[value])
    attach(vm, klass, value)
    return klass


@query("Kernel#push_singleton_class")
def push_singleton_class(vm: Machine, self: Value, klass: Value) -> Value:
    _need_spare_class(vm, need_singleton(vm, self, "push a singleton class onto"), klass)
    return perform(vm, "push_singleton_class", partial(_push, vm, self, klass, False))


@query("Kernel#set_singleton_class")
def set_singleton_class(vm: Machine, self: Value, klass: Value) -> Value:
    action = "set the singleton class of"
    _need_spare_class(vm, need_singleton(vm, _need_no_metaclass(vm, self, action), action), klass)
    return perform(vm, "set_singleton_class", partial(_push, vm, self, klass, True))


@edit("Kernel#swap_singleton_class")
def swap_singleton_class(vm: Machine, self: Value, other: Value) -> Value:
    pair = [need_singleton(vm, value, "swap the singleton class of") for value in (self, other)]
    if has_type(vm, self, T_CLASS) != has_type(vm, other, T_CLASS):
        raise refuse("incompatible internal types: a class can swap its metaclass only with another class")
    singletons = [singleton_class(vm, value) for value in pair]
    parents = [superclass(vm, singleton) for singleton in singletons]
    if self != other:
        # Each metaclass of a subclass stays under the metaclass of its own superclass, even if that is the other.
        exchanged = dict(zip(singletons, reversed(singletons), strict=True))
        for singleton in singletons:
            relink(vm, own_links(vm, singleton)[-1], vm.cClass)
        heirs = [children(vm, singleton) for singleton in singletons]
        for value, singleton, parent, links in zip(pair, reversed(singletons), parents, heirs, strict=True):
            attach(vm, singleton, value)
            relink(vm, own_links(vm, singleton)[-1], exchanged.get(parent, parent))
            for link in links:
                relink(vm, link, singleton)
    return self


@edit("Class#detach_singleton")
def detach_singleton(vm: Machine, self: Value) -> Value:
    """It becomes its object's class. So do the singleton classes that it was pushed onto become ordinary."""
    value = singleton_class_instance(vm, self)
    if value != Qnil:
        stack = singletons_of(vm, _need_no_metaclass(vm, value, "detach the singleton class of"))
        indexes = index_table(vm, value)
        for singleton in reversed(stack[stack.index(self) :] if self in stack else [self]):
            vm.ext_iv_index_tbl[ext_of(vm, singleton)] = indexes
            _make_ordinary(vm, singleton, superclass(vm, singleton))
    return self


@edit("Kernel#detach_singleton_class")
def detach_singleton_class(vm: Machine, self: Value) -> Value:
    return detach_singleton(vm, vm.klass[need_slot(vm, self, "detach the singleton class of")])


@edit("Kernel#dup_singleton_class")
def dup_singleton_class(vm: Machine, self: Value, parent: Value = 0) -> Value:
    if not has_singleton(vm, need_slot(vm, self, "copy the singleton class of")):
        return Qnil
    return to_class(vm, vm.klass[self], parent)


@edit("Kernel#grab_singleton_methods")
def grab_singleton_methods(vm: Machine, self: Value, source: Value) -> Value:
    need_singleton(vm, self, "add singleton methods to")
    if has_singleton(vm, need_slot(vm, source, "grab the singleton methods of")):
        touch(vm, self)
        include_copy(vm, singleton_class(vm, self), vm.klass[source])
    return self
