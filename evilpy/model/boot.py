"""Ties the knot: Class is a Module, Module is an Object, and each of them is a Class."""

from __future__ import annotations

from evilpy.heap.allocator import new_object
from evilpy.heap.arrays import ary_push, hidden_array
from evilpy.heap.heap import STATE, Value
from evilpy.heap.st import BY_IDENTITY, st_init
from evilpy.model.classes import NO_ALLOCATOR, class_alloc, make_metaclass, new_module, set_allocator
from evilpy.model.constants import const_store
from evilpy.model.hierarchy import set_super
from evilpy.model.mixins import include_module
from evilpy.model.model import Model
from structs.ruby26 import T_ARRAY, T_CLASS, T_HASH, T_MODULE, T_OBJECT, T_REGEXP, T_STRING, T_STRUCT

INHERITED = 0
# Each class's superclass, and the type of its instances' slots.
BASIC_CLASSES = {
    "BasicObject": ("", T_OBJECT),
    "Object": ("BasicObject", INHERITED),
    "Module": ("Object", T_MODULE),
    "Class": ("Module", T_CLASS),
    "String": ("Object", T_STRING),
    "Symbol": ("Object", NO_ALLOCATOR),
    "Array": ("Object", T_ARRAY),
    "Hash": ("Object", T_HASH),
    "NilClass": ("Object", NO_ALLOCATOR),
    "TrueClass": ("Object", NO_ALLOCATOR),
    "FalseClass": ("Object", NO_ALLOCATOR),
    "Numeric": ("Object", INHERITED),
    "Integer": ("Numeric", NO_ALLOCATOR),
    "Float": ("Numeric", NO_ALLOCATOR),
    "Range": ("Object", T_STRUCT),
    "Struct": ("Object", NO_ALLOCATOR),
    "Proc": ("Object", NO_ALLOCATOR),
    "Binding": ("Object", NO_ALLOCATOR),
    "Regexp": ("Object", T_REGEXP),
    "MatchData": ("Object", NO_ALLOCATOR),
    "Exception": ("Object", INHERITED),
}
BASIC_MODULES = ("Kernel", "Comparable", "Enumerable")


def boot(model: Model) -> None:
    # Nothing can have a class before Class exists, nor a name before String does, so the slots come first.
    classes = {name: class_alloc(model, T_CLASS, 0) for name in BASIC_CLASSES}
    for name, (parent, allocator) in BASIC_CLASSES.items():
        setattr(model, f"c{name}", classes[name])
        model.klass[classes[name]] = classes["Class"]
        set_super(model, classes[name], classes.get(parent, 0))
        set_allocator(model, classes[name], allocator)

    model.start_symbols()
    model.vm_cObject[STATE] = model.cObject
    model.vm_mark_object_ary[STATE] = hidden_array(model)
    model.vm_core_iseqs[STATE] = hidden_array(model)
    for table in (model.vm_global_tbl, model.vm_global_aliases, model.vm_generic_iv_tbl):
        table[STATE] = st_init(model, BY_IDENTITY, 0)

    make_metaclass(model, model.cClass)
    for name, klass in classes.items():
        make_metaclass(model, klass)
        const_store(model, model.cObject, model.intern(name), pin(model, klass))
    for name in BASIC_MODULES:
        setattr(model, f"m{name}", module := pin(model, new_module(model)))
        const_store(model, model.cObject, model.intern(name), module)
    const_store(model, model.cBasicObject, model.intern("BasicObject"), model.cBasicObject)
    include_module(model, model.cObject, model.mKernel)
    model.vm_top_self[STATE] = new_object(model, T_OBJECT, model.cObject)


def pin(model: Model, value: Value) -> Value:
    """Keeps an object for the life of the heap."""
    ary_push(model, model.vm_mark_object_ary[STATE], value)
    return value
