"""Defining methods, classes and modules the way the language does it: with checks, visibility and hooks."""

from __future__ import annotations

from evilpy.compiler.iseq import ClassInfo
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.strings import str_text
from evilpy.heap.values import has_type, is_frozen
from evilpy.model import methods
from evilpy.model.classes import attached_object, class_name, module_name, new_class, new_module, singleton_class
from evilpy.model.constants import const_entry, search_const
from evilpy.model.hierarchy import is_module, is_singleton, origin_of, superclass
from evilpy.model.lookup import CallableMethod, search_method
from evilpy.model.methods import ALIAS, ISEQ, PRIVATE, PUBLIC, UNDEF, add_method, new_definition
from evilpy.vm.conversions import frozen_error, inspect, is_overridden
from evilpy.vm.exceptions import name_error
from evilpy.vm.frames import Frame, home_entry
from evilpy.vm.variables import const_set, const_value
from structs.evilvm import CREF_PUSHED_BY_EVAL
from structs.ruby26 import CONST_PRIVATE, T_CLASS, T_MODULE, Qnil, Qundef
lazy from evilpy.vm.machine import Machine

MODULE_FUNCTION = 0x8  # in a cref's scope_visi, beside the visibility
ALWAYS_PRIVATE = ("initialize", "initialize_copy", "initialize_clone", "initialize_dup", "respond_to_missing?")


def check_modifiable(vm: Machine, klass: Value) -> None:
    owner = attached_object(vm, klass) if is_singleton(vm, klass) else klass
    if is_frozen(vm, klass) or (owner != Qundef and is_frozen(vm, owner)):
        raise frozen_error(vm, klass if owner == Qundef else owner)


def run_method_hook(vm: Machine, klass: Value, event: str, name: int) -> None:
    """method_added, method_removed or method_undefined, or their singleton forms."""
    receiver, hook = klass, f"method_{event}"
    if is_singleton(vm, klass) and attached_object(vm, klass) != Qundef:
        receiver, hook = attached_object(vm, klass), f"singleton_{hook}"
    vm.call(receiver, hook, vm.id_symbol(name))


def define_method(vm: Machine, klass: Value, name: int, definition: int, visibility: int = PUBLIC) -> None:
    """`visibility` may carry MODULE_FUNCTION, which also gives the module itself a public copy."""
    is_module_function = visibility & MODULE_FUNCTION
    if is_module_function or (vm.id_name(name) in ALWAYS_PRIVATE and not is_singleton(vm, klass)):
        visibility = PRIVATE
    check_modifiable(vm, klass)
    vm.keep(add_method(vm, klass, name, definition, visibility))
    run_method_hook(vm, klass, "added", name)
    if is_module_function:
        define_method(vm, singleton_class(vm, klass), name, definition)


def iseq_definition(vm: Machine, name: int, iseq: Value, cref: Value) -> int:
    definition = new_definition(vm, ISEQ, name, iseq)
    vm.def_cref[definition] = cref
    return definition


def has_own_scope(vm: Machine, frame: Frame) -> bool:
    """Whether a bare `private` applies here: in a class body or an eval block, but not in the body of a method."""
    entry = home_entry(vm, frame)
    if not entry:
        return True
    if methods.entry_kind(vm, entry) == ISEQ:
        return vm.def_cref[vm.me_def[entry]] != frame.cref
    return vm.flags[frame.cref] & CREF_PUSHED_BY_EVAL != 0


def default_visibility(vm: Machine, frame: Frame) -> int:
    return vm.cref_scope_visi[frame.cref] if has_own_scope(vm, frame) else PUBLIC


def instance_method(vm: Machine, klass: Value, name: int, or_object: bool = False) -> CallableMethod:
    """The method that instances would run, or a NameError. Some edits of a module also reach Object's methods."""
    method = search_method(vm, klass, klass, name)
    if method is None and or_object and has_type(vm, klass, T_MODULE):
        method = search_method(vm, vm.cObject, vm.cObject, name)
    if method is None:
        kind, text = "module" if has_type(vm, klass, T_MODULE) else "class", vm.id_name(name)
        raise name_error(vm, f"undefined method '{text}' for {kind} '{module_name(vm, klass)}'", text, klass)
    return method


def alias_method(vm: Machine, klass: Value, name: int, original: int) -> None:
    """Within one class the two names share a definition. Across classes an ALIAS remembers where `super` goes on."""
    check_modifiable(vm, klass)
    method = instance_method(vm, klass, original, or_object=True)
    definition = method.definition
    if method.defined_class != origin_of(vm, klass):
        definition = new_definition(vm, ALIAS, vm.def_original_id[definition], method.entry)
    define_method(vm, klass, name, definition, method.visibility)


def warn_if_vital(vm: Machine, action: str, name: str) -> None:
    if name in ("object_id", "__id__", "__send__", "initialize"):
        vm.warn(f"{action} '{name}' may cause serious problems")


def undef_method(vm: Machine, klass: Value, name: int) -> None:
    check_modifiable(vm, klass)
    warn_if_vital(vm, "undefining", vm.id_name(name))
    instance_method(vm, klass, name)
    add_method(vm, klass, name, new_definition(vm, UNDEF, name), PUBLIC)
    run_method_hook(vm, klass, "undefined", name)


def check_superclass(vm: Machine, parent: Value) -> Value:
    if not has_type(vm, parent, T_CLASS):
        given = class_name(vm, parent)
        raise Raise("TypeError", f"superclass must be an instance of Class (given an instance of {given})")
    if is_singleton(vm, parent):
        raise Raise("TypeError", "can't make subclass of singleton class")
    if parent == vm.cClass:
        raise Raise("TypeError", "can't make subclass of Class")
    return parent


def open_class(vm: Machine, info: ClassInfo, namespace: Value, parent: Value) -> Value:
    """The class or module that a `class` or `module` statement reopens, or else makes."""
    if info.kind == "singleton":
        return singleton_class(vm, namespace)
    if not is_module(vm, namespace):
        raise Raise("TypeError", f"{inspect(vm, namespace)} is not a class/module")
    name = vm.intern(info.name)
    if info.has_superclass and not has_type(vm, parent, T_CLASS):
        check_superclass(vm, parent)
    existing = _existing(vm, info, namespace, name)
    if existing == Qundef and info.kind == "module":
        return const_set(vm, namespace, name, new_module(vm))
    if existing == Qundef:
        parent = check_superclass(vm, parent) if info.has_superclass else vm.cObject
        klass = const_set(vm, namespace, name, new_class(vm, parent))
        if is_overridden(vm, parent, "inherited"):
            vm.call(parent, "inherited", klass)
        return klass
    if info.has_superclass and superclass(vm, existing) != parent:
        raise Raise("TypeError", f"superclass mismatch for class {info.name}")
    return existing


def _existing(vm: Machine, info: ClassInfo, namespace: Value, name: int) -> Value:
    owner, entry = namespace, const_entry(vm, namespace, name)
    if namespace == vm.cObject and info.kind == "class":
        owner, entry = search_const(vm, namespace, name)
    if entry and info.scoped and vm.const_flag[entry] & CONST_PRIVATE:
        raise name_error(vm, f"private constant {module_name(vm, owner)}::{info.name} referenced", info.name, owner)
    existing = const_value(vm, owner, name, entry)
    if existing != Qundef and not has_type(vm, existing, T_CLASS if info.kind == "class" else T_MODULE):
        file, note = vm.const_file[entry], ""
        if file != Qnil:
            note = f"\n{str_text(vm, file)}:{vm.const_line[entry]}: previous definition of {info.name} was here"
        raise Raise("TypeError", f"{info.name} is not a {info.kind}{note}")
    return existing
