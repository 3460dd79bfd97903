"""Instructions that define classes and methods, and the primitives that the compiler's output calls."""

from __future__ import annotations

from evilpy.compiler.iseq import ClassInfo, Iseq
from evilpy.heap.hashes import hash_entry_at, hash_next, hash_store
from evilpy.heap.heap import STATE, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.st import st_insert
from evilpy.model.classes import singleton_class
from evilpy.vm import definitions
from evilpy.vm.builtins import Name, primitive
from evilpy.vm.code import ENTERED, Code, instruction
from evilpy.vm.conversions import to_hash
from evilpy.vm.definitions import default_visibility, define_method, iseq_definition, open_class
from evilpy.vm.frames import Frame, new_cref, push_scope
from evilpy.vm.variables import cref_class, global_target
from structs.ruby26 import Qnil
lazy from evilpy.vm.machine import Machine


@instruction(lambda code, info: (info, code.child(info.body)))
def defineclass(vm: Machine, frame: Frame, operand: tuple[ClassInfo, Value]) -> int:
    """Opens a class or module and runs its body: namespace superclass -> result"""
    info, body = operand
    klass = open_class(vm, info, *frame.stack[-2:])
    del frame.stack[-2:]
    push_scope(vm, body, klass, new_cref(vm, klass, frame.cref))
    return ENTERED


def _link_method(code: Code, operand: tuple[str, Iseq]) -> tuple[int, Value]:
    return code.name(operand[0]), code.child(operand[1])


@instruction(_link_method)
def definemethod(vm: Machine, frame: Frame, operand: tuple[int, Value]) -> None:
    """Adds a method to the default definee, which is the lexical scope's class and need not be self."""
    name, body = operand
    klass = cref_class(vm, frame.cref)
    define_method(vm, klass, name, iseq_definition(vm, name, body, frame.cref), default_visibility(vm, frame))


@instruction(_link_method)
def definesmethod(vm: Machine, frame: Frame, operand: tuple[int, Value]) -> None:
    """Adds a method to an object's singleton class: object ->"""
    name, body = operand
    define_method(vm, singleton_class(vm, frame.stack[-1]), name, iseq_definition(vm, name, body, frame.cref))
    frame.stack.pop()


@primitive
def set_method_alias(vm: Machine, klass: Value, name: Name, original: Name) -> None:
    definitions.alias_method(vm, klass, vm.intern(name), vm.intern(original))


@primitive
def undef_method(vm: Machine, klass: Value, name: Name) -> None:
    definitions.undef_method(vm, klass, vm.intern(name))


@primitive
def set_variable_alias(vm: Machine, name: Name, original: Name) -> None:
    st_insert(vm, vm.vm_global_aliases[STATE], vm.intern(name), vm.symbol(global_target(vm, original)))


@primitive
@kernel
def hash_merge_kwd(vm: Machine, keywords: Value, other: Value) -> Value:
    """Running this again after giving up stores the same pairs again."""
    if other != Qnil:
        other = to_hash(vm, other)
        position = hash_next(vm, other, 0)
        while position >= 0:
            entry = hash_entry_at(vm, other, position)
            hash_store(vm, keywords, vm.entry_key[entry], vm.entry_record[entry])
            position = hash_next(vm, other, position + 1)
    return keywords
