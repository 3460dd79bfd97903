"""Making classes, modules and singleton classes, and naming them."""

from __future__ import annotations

from evilpy.heap.allocator import malloc, new_object
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.id_table import id_table_create
from evilpy.heap.kernel import kernel
from evilpy.heap.st import BY_IDENTITY, st_init, st_insert, st_lookup
from evilpy.heap.strings import str_text
from evilpy.heap.values import has_type, is_immediate, type_of
from evilpy.model.caches import EXT_SIZE, next_class_serial
from evilpy.model.hierarchy import chain, class_of, ext_of, is_module, is_singleton, obj_class, set_super, superclass
from evilpy.model.model import Model
from evilpy.model.symbols import PRESERVED_IDS
from structs.ruby26 import (
    FL_FREEZE,
    FL_SINGLETON,
    RSTRING_FSTR,
    T_BIGNUM,
    T_CLASS,
    T_FLOAT,
    T_MODULE,
    T_STRING,
    T_SYMBOL,
    Qfalse,
    Qnil,
    Qtrue,
    Qundef,
)

# ext.allocator holds the type of slot that instances get, in place of CRuby's function pointer. 0 inherits it.
NO_ALLOCATOR = -1

CLASSPATH = PRESERVED_IDS["__classpath__"]


def class_alloc(model: Model, kind: int, klass: Value) -> Value:
    ext, table = malloc(model, EXT_SIZE), id_table_create(model)
    made = new_object(model, kind, klass)
    model.RClass_ptr[made] = ext
    model.RClass_m_tbl[made] = table
    model.ext_origin[ext] = made
    model.ext_refined_class[ext] = Qnil
    model.ext_class_serial[ext] = next_class_serial(model)
    return made


def new_module(model: Model) -> Value:
    return class_alloc(model, T_MODULE, model.cModule)


def new_class(model: Model, parent: Value) -> Value:
    klass = class_alloc(model, T_CLASS, model.cClass)
    set_super(model, klass, parent)
    make_metaclass(model, klass)
    return klass


def allocator_of(model: Model, klass: Value) -> int:
    known = model.caches.allocators
    if klass not in known:
        allocator = 0
        for link in chain(model, klass):
            model.caches.rely_on(klass, link, model.RClass_ptr[link])
            if allocator := model.ext_allocator[model.RClass_ptr[link]]:
                break
        known[klass] = allocator or NO_ALLOCATOR
    return known[klass]


def set_allocator(model: Model, klass: Value, allocator: int) -> None:
    model.ext_allocator[ext_of(model, klass)] = allocator
    model.caches.cell_changed(ext_of(model, klass))


def iv_table(model: Model, klass: Value) -> int:
    """The table of a class's own instance variables, class variables and hidden notes, made on first use."""
    ext = ext_of(model, klass)
    if not model.ext_iv_tbl[ext]:
        model.ext_iv_tbl[ext] = st_init(model, BY_IDENTITY, 0)
    return model.ext_iv_tbl[ext]


def class_note(model: Model, klass: Value, name: str) -> Value:
    """A hidden entry such as __attached__, or Qundef."""
    return st_lookup(model, model.ext_iv_tbl[ext_of(model, klass)], model.intern(name))


def set_class_note(model: Model, klass: Value, name: str, value: Value) -> None:
    st_insert(model, iv_table(model, klass), model.intern(name), value)


def attached_object(model: Model, singleton: Value) -> Value:
    return class_note(model, singleton, "__attached__")


def has_singleton(model: Model, value: Value) -> bool:
    klass = class_of(model, value)
    return is_singleton(model, klass) and attached_object(model, klass) == value


def _attach_singleton(model: Model, value: Value) -> Value:
    singleton = class_alloc(model, T_CLASS | FL_SINGLETON | model.flags[value] & FL_FREEZE, model.cClass)
    set_class_note(model, singleton, "__attached__", value)
    model.klass[value] = singleton
    for listener in model.klass_listeners:
        listener()
    return singleton


def make_metaclass(model: Model, klass: Value) -> Value:
    """A metaclass inherits from the superclass's metaclass, which is why class methods are inherited."""
    if has_singleton(model, klass):
        return model.klass[klass]
    former = model.klass[klass]
    metaclass = _attach_singleton(model, klass)
    # The top of the tower is its own class, as Class is until it gets a metaclass.
    model.klass[metaclass] = metaclass if former == klass else make_metaclass(model, former)
    parent = superclass(model, klass)
    set_super(model, metaclass, make_metaclass(model, parent) if parent else model.cClass)
    return metaclass


def singleton_class(model: Model, value: Value) -> Value:
    if value in (Qnil, Qtrue, Qfalse):
        return class_of(model, value)
    if not can_have_singleton(model, value):
        raise Raise("TypeError", "can't define singleton")
    if has_type(model, value, T_CLASS):
        metaclass = make_metaclass(model, value)
        make_metaclass(model, metaclass)
        return metaclass
    if not has_singleton(model, value):
        former, real = model.klass[value], obj_class(model, value)
        singleton = _attach_singleton(model, value)
        model.klass[singleton] = model.klass[real]
        set_super(model, singleton, former)
    return model.klass[value]


def can_have_singleton(model: Model, value: Value) -> bool:
    """Not an object that stands for all that equal it: a number, a Symbol or an interned String."""
    if is_immediate(value) or type_of(model, value) in (T_BIGNUM, T_FLOAT, T_SYMBOL):
        return False
    return not (has_type(model, value, T_STRING) and model.flags[value] & RSTRING_FSTR)


@kernel
def name_string(model: Model, module: Value) -> Value:
    """Module#name. A module inside an anonymous one has only a temporary path."""
    path = st_lookup(model, model.ext_iv_tbl[ext_of(model, module)], CLASSPATH)
    if path == Qundef:
        path = class_note(model, module, "__tmp_classpath__")
    return Qnil if path == Qundef else path


def module_name(model: Model, module: Value, depth: int = 0) -> str:
    """Module#to_s, without running any Ruby."""
    if is_singleton(model, module) and depth < 100 and (attached := attached_object(model, module)) != Qundef:
        inside = module_name(model, attached, depth + 1) if is_module(model, attached) else any_to_s(model, attached)
        return f"#<Class:{inside}>"
    path = name_string(model, module)
    if path != Qnil:
        return str_text(model, path)
    kind = obj_class(model, module)
    return f"#<{module_name(model, kind, depth + 1) if depth < 100 else 'Class'}:{module:#018x}>"


def class_name(model: Model, value: Value) -> str:
    """The name of an object's class."""
    return module_name(model, obj_class(model, value))


def any_to_s(model: Model, value: Value) -> str:
    return f"#<{class_name(model, value)}:{value % (1 << 64):#018x}>"
