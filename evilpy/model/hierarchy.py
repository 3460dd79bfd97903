"""Reading the class graph: klass words, super chains and subclass lists. Every walk is bounded."""

from __future__ import annotations

from collections.abc import Iterator

from evilpy.heap.allocator import malloc
from evilpy.heap.errors import Corruption
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.pages import fits, is_object
from evilpy.heap.values import has_type, is_immediate
from evilpy.model.caches import EXT_SIZE
from evilpy.model.model import Model
from structs.layout import sizeof
from structs.ruby26 import (
    FIXNUM_FLAG,
    FL_SINGLETON,
    FLONUM_FLAG,
    FLONUM_MASK,
    IMMEDIATE_MASK,
    SYMBOL_FLAG,
    T_CLASS,
    T_ICLASS,
    T_MASK,
    T_MODULE,
    Qnil,
    Qtrue,
    rb_subclass_entry_t,
)

LONGEST_CHAIN = 50_000
SUBCLASS_ENTRY_SIZE = sizeof(rb_subclass_entry_t)


@kernel
def class_of(model: Model, value: Value) -> Value:
    """CLASS_OF: where method lookup starts, which may be a singleton class."""
    if value & IMMEDIATE_MASK == 0:
        if value & ~Qnil:
            if model.tampered:
                verify_instance(model, value)
            return model.klass[value]
        return model.cNilClass if value else model.cFalseClass
    if value & FIXNUM_FLAG:
        return model.cInteger
    if value & FLONUM_MASK == FLONUM_FLAG:
        return model.cFloat
    if value & 0xFF == SYMBOL_FLAG:
        return model.cSymbol
    if value != Qtrue:
        raise Corruption(value, "a value", value, "which is neither an immediate nor an address")
    return model.cTrueClass


@kernel
def _is_class_slot(model: Model, word: int) -> bool:
    return is_object(model, word) and model.flags[word] & T_MASK in (T_CLASS, T_MODULE, T_ICLASS)


@kernel
def verify_instance(model: Model, value: Value) -> None:
    if not is_object(model, value):
        raise Corruption(value, "a reference", value, "which is not a live object")
    verify_link(model, value, model.klass[value], False)


@kernel
def verify_link(model: Model, holder: Value, klass: Value, is_super: bool) -> None:
    if not _is_class_slot(model, klass):
        raise Corruption(holder, "super" if is_super else "basic.klass", klass, "which is not a class")
    if not fits(model, model.RClass_ptr[klass], 1, EXT_SIZE):
        raise Corruption(klass, "ptr", model.RClass_ptr[klass], "which is not a class extension")


@kernel
def ext_of(model: Model, klass: Value) -> int:
    if model.tampered:
        if is_object(model, klass) and not _is_class_slot(model, klass):
            raise Corruption(klass, "basic.flags", model.flags[klass], "which is not the type of a class")
        verify_link(model, klass, klass, False)
    return model.RClass_ptr[klass]


@kernel
def super_of(model: Model, link: Value, steps: int) -> Value:
    """The next link of a chain that has been followed for `steps` links."""
    parent = model.RClass_super[link]
    if model.tampered and parent:
        verify_link(model, link, parent, True)
        if steps > LONGEST_CHAIN:
            raise Corruption(link, "super", parent, "which makes the chain of superclasses a cycle")
    return parent


def chain(model: Model, klass: Value) -> Iterator[Value]:
    """A class and all that follow it through `super`, singletons and include classes too."""
    seen = set()
    if klass:
        ext_of(model, klass)
    while klass:
        yield klass
        seen.add(klass)
        link, klass = klass, super_of(model, klass, 0)
        if klass in seen:
            raise Corruption(link, "super", klass, "which makes the chain of superclasses a cycle")


@kernel
def is_module(model: Model, value: Value) -> bool:
    """A class is a module too."""
    return has_type(model, value, T_CLASS) or has_type(model, value, T_MODULE)


@kernel
def is_singleton(model: Model, klass: Value) -> bool:
    return model.flags[klass] & (T_MASK | FL_SINGLETON) == T_CLASS | FL_SINGLETON


@kernel
def module_of(model: Model, link: Value) -> Value:
    """What a link of a chain stands for: an include class stands for its module."""
    return model.klass[link] if model.flags[link] & T_MASK == T_ICLASS else link


@kernel
def origin_of(model: Model, klass: Value) -> Value:
    """The link that holds a class's own methods: itself, until something is prepended."""
    origin = model.ext_origin[ext_of(model, klass)]
    if model.tampered and not _is_class_slot(model, origin):
        raise Corruption(klass, "ptr.origin_", origin, "which is not a class")
    return origin


@kernel
def real_class(model: Model, klass: Value) -> Value:
    steps = 0
    while klass and (model.flags[klass] & FL_SINGLETON or model.flags[klass] & T_MASK == T_ICLASS):
        steps += 1
        klass = super_of(model, klass, steps)
    return klass


@kernel
def obj_class(model: Model, value: Value) -> Value:
    """What `value.class` answers."""
    klass = real_class(model, class_of(model, value))
    if klass == 0:
        raise Corruption(value, "basic.klass", model.klass[value], "whose chain holds no real class")
    return klass


@kernel
def inherits(model: Model, klass: Value, ancestor: Value) -> bool:
    steps = 0
    while klass and module_of(model, klass) != ancestor:
        steps += 1
        klass = super_of(model, klass, steps)
    return klass != 0


@kernel
def is_kind_of(model: Model, value: Value, ancestor: Value) -> bool:
    return inherits(model, class_of(model, value), ancestor)


def superclass(model: Model, klass: Value) -> Value:
    """The next class up, past include classes, or 0."""
    return next((link for link in chain(model, klass) if link != klass and has_type(model, link, T_CLASS)), 0)


def ancestors(model: Model, klass: Value) -> list[Value]:
    return [module_of(model, link) for link in chain(model, klass) if origin_of(model, link) == link]


def set_super(model: Model, klass: Value, parent: Value) -> None:
    former = model.RClass_super[klass]
    if not is_immediate(former) and _is_class_slot(model, former):
        _remove_subclass(model, former, klass)
    model.RClass_super[klass] = parent
    if parent:
        add_subclass(model, parent, klass)
    model.caches.cell_changed(klass)


def add_subclass(model: Model, parent: Value, child: Value) -> None:
    """A class lists the links whose super it is, and a module its include classes. The lists are weak."""
    entry, ext = malloc(model, SUBCLASS_ENTRY_SIZE), ext_of(model, parent)
    model.subclass_klass[entry] = child
    model.subclass_next[entry] = model.ext_subclasses[ext]
    model.ext_subclasses[ext] = entry


def _subclass_entries(model: Model, parent: Value) -> Iterator[int]:
    seen = set()
    entry = model.ext_subclasses[ext_of(model, parent)]
    while entry:
        if entry in seen or not fits(model, entry, 1, SUBCLASS_ENTRY_SIZE):
            raise Corruption(parent, "a link of ptr.subclasses", entry, "which is not another entry")
        seen.add(entry)
        yield entry
        entry = model.subclass_next[entry]


def _remove_subclass(model: Model, parent: Value, child: Value) -> None:
    previous = 0
    for entry in _subclass_entries(model, parent):
        if model.subclass_klass[entry] == child:
            if previous:
                model.subclass_next[previous] = model.subclass_next[entry]
            else:
                model.ext_subclasses[ext_of(model, parent)] = model.subclass_next[entry]
            return
        previous = entry


def children(model: Model, parent: Value) -> list[Value]:
    """The links that still point to `parent`, newest first. A raw write to a super word does not update the list."""
    listed = (model.subclass_klass[entry] for entry in _subclass_entries(model, parent))
    return [
        child
        for child in listed
        if _is_class_slot(model, child) and parent in (model.RClass_super[child], module_of(model, child))
    ]
