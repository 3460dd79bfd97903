"""Instructions that read and write variables and constants."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from evilpy.compiler.iseq import Local
from evilpy.heap.heap import STATE, WORD, Value
from evilpy.heap.values import boolean, fixnum, has_type
from evilpy.model.hierarchy import class_of, ext_of, is_module, obj_class
from evilpy.model.ivars import (
    NO_INDEX,
    cacheable_index,
    ivar_get,
    ivar_lookup,
    ivar_set,
    object_ivar_get,
    object_ivar_set,
)
from evilpy.model.lookup import find_method, find_super_method
from evilpy.vm import variables
from evilpy.vm.code import Code, instruction
from evilpy.vm.conversions import basic_responds_to, check_frozen
from evilpy.vm.frames import Frame, block_to_proc
from evilpy.vm.invocation import refusal_for
from structs.ruby26 import FL_FREEZE, T_OBJECT, Qfalse, Qnil, Qtrue, Qundef
lazy from evilpy.vm.machine import Machine


@instruction()
def getlocal_WC_0(vm: Machine, frame: Frame, slot: int) -> None:
    """A variable of this frame: -> value"""
    frame.stack.append(frame.locals[slot])


@instruction()
def setlocal_WC_0(vm: Machine, frame: Frame, slot: int) -> None:
    """value ->"""
    frame.locals[slot] = frame.stack.pop()


def _outer_variable(vm: Machine, frame: Frame, local: Local) -> int:
    slot, level = local
    ep = frame.outer
    while level > 1:
        ep = vm.env_parent[ep]
        level -= 1
    return ep + slot * WORD


@instruction()
def getlocal(vm: Machine, frame: Frame, local: Local) -> None:
    """A variable of a scope around this block: -> value"""
    frame.stack.append(vm.env_locals[_outer_variable(vm, frame, local)])


@instruction()
def setlocal(vm: Machine, frame: Frame, local: Local) -> None:
    """value ->"""
    vm.env_locals[_outer_variable(vm, frame, local)] = frame.stack.pop()


@instruction()
def getblockparamproxy(vm: Machine, frame: Frame, local: Local) -> None:
    """A &block parameter that is only passed on or tested, which needs no Proc: -> block"""
    frame.stack.append(vm.env_locals[_outer_variable(vm, frame, local)] if local.level else frame.locals[local.slot])


@instruction()
def getblockparam(vm: Machine, frame: Frame, local: Local) -> None:
    """-> proc"""
    getblockparamproxy(vm, frame, local)
    frame.stack[-1] = block_to_proc(vm, frame.stack[-1])


@instruction()
def checkkeyword(vm: Machine, frame: Frame, slot: int) -> None:
    """Whether an optional parameter was passed. If not, it is nil until its default is worked out: -> boolean"""
    passed = frame.locals[slot] != Qundef
    if not passed:
        frame.locals[slot] = Qnil
    frame.stack.append(Qtrue if passed else Qfalse)


class IvarSite:
    """The inline cache of an instance variable: its index, for one class at one serial."""

    __slots__ = ("index", "klass", "name", "serial", "table")

    def __init__(self, code: Code, name: str) -> None:
        self.name = code.name(name)
        self.klass = self.serial = self.table = 0
        self.index = NO_INDEX

    def index_in(self, vm: Machine, owner: Value) -> int:
        if not has_type(vm, owner, T_OBJECT):
            return NO_INDEX
        klass = vm.klass[owner]
        if klass != self.klass or vm.ext_class_serial[vm.RClass_ptr[klass]] != self.serial:
            self.table, self.index = cacheable_index(vm, klass, obj_class(vm, owner), self.name)
            self.klass, self.serial = klass, vm.ext_class_serial[ext_of(vm, klass)]
        return self.index


@instruction(IvarSite)
def getinstancevariable(vm: Machine, frame: Frame, site: IvarSite) -> None:
    """-> value"""
    owner = frame.self
    index = site.index_in(vm, owner)
    frame.stack.append(ivar_get(vm, owner, site.name) if index == NO_INDEX else object_ivar_get(vm, owner, index))


@instruction(IvarSite)
def setinstancevariable(vm: Machine, frame: Frame, site: IvarSite) -> None:
    """value ->"""
    owner = frame.self
    index = site.index_in(vm, owner)
    if index != NO_INDEX and not vm.flags[owner] & FL_FREEZE:
        object_ivar_set(vm, owner, index, frame.stack.pop(), site.table)
    else:
        ivar_set(vm, check_frozen(vm, owner), site.name, frame.stack.pop())


@instruction(Code.name)
def getclassvariable(vm: Machine, frame: Frame, name: int) -> None:
    """-> value"""
    frame.stack.append(variables.cvar_get(vm, variables.cvar_base(vm, frame.cref), name))


@instruction(Code.name)
def setclassvariable(vm: Machine, frame: Frame, name: int) -> None:
    """value ->"""
    variables.cvar_set(vm, variables.cvar_base(vm, frame.cref), name, frame.stack.pop())


@instruction()
def getglobal(vm: Machine, frame: Frame, name: str) -> None:
    """-> value"""
    frame.stack.append(variables.global_get(vm, name))


@instruction()
def setglobal(vm: Machine, frame: Frame, name: str) -> None:
    """value ->"""
    variables.global_set(vm, name, frame.stack[-1])
    frame.stack.pop()


def _nth_match(vm: Machine, number: int) -> Value:
    match = variables.last_match(vm)
    return Qnil if match == Qnil else vm.call(match, "[]", fixnum(number))


@instruction()
def getspecial(vm: Machine, frame: Frame, number: int) -> None:
    """$1 and its kin: -> string"""
    frame.stack.append(_nth_match(vm, number))


class ConstantSite:
    """The inline cache of a constant: its value, for one lexical scope until any constant changes."""

    __slots__ = ("name", "scope", "state", "value")

    def __init__(self, code: Code, name: str) -> None:
        self.name = code.name(name)
        self.scope = self.state = self.value = 0

    def fill(self, vm: Machine, scope: int, value: Value, namespace: Value) -> Value:
        if value == Qundef:
            return vm.call(namespace, "const_missing", vm.id_symbol(self.name))
        self.scope, self.state, self.value = scope, vm.vm_global_constant_state[STATE], value
        return value


@instruction(ConstantSite)
def opt_getconstant_path(vm: Machine, frame: Frame, site: ConstantSite) -> None:
    """A bare constant: -> value"""
    scope, value = vm.cref_serial[frame.cref], site.value
    if scope != site.scope or site.state != vm.vm_global_constant_state[STATE]:
        found = variables.lexical_const(vm, frame.cref, site.name)
        value = site.fill(vm, scope, found, variables.lexical_modules(vm, frame.cref)[0])
    frame.stack.append(value)


@instruction(ConstantSite)
def getconstant(vm: Machine, frame: Frame, site: ConstantSite) -> None:
    """module -> module::Name"""
    module, value = frame.stack[-1], site.value
    scope = vm.ext_class_serial[vm.RClass_ptr[module]] if is_module(vm, module) else -1
    if scope != site.scope or site.state != vm.vm_global_constant_state[STATE]:
        value = site.fill(vm, scope, variables.scoped_const(vm, module, site.name), module)
    frame.stack[-1] = value


@instruction(Code.name)
def setconstant(vm: Machine, frame: Frame, name: int) -> None:
    """value module ->"""
    variables.const_set(vm, frame.stack[-1], name, frame.stack[-2])
    del frame.stack[-2:]


def _is_callable(vm: Machine, frame: Frame, receiver: Value, name: str) -> bool:
    method = find_method(vm, class_of(vm, receiver), vm.intern(name))
    return not refusal_for(vm, method, frame.self) if method else basic_responds_to(vm, receiver, name, False)


def _has_super(vm: Machine, frame: Frame) -> bool:
    name = vm.def_original_id[vm.me_def[frame.entry]]
    return bool(frame.entry and find_super_method(vm, class_of(vm, frame.self), frame.defined_class, name))


DEFINED_TESTS: dict[str, Callable[[Machine, Frame, Value, Any], object]] = {
    "ivar": lambda vm, frame, _, name: ivar_lookup(vm, frame.self, vm.intern(name)) != Qundef,
    "gvar": lambda vm, frame, _, name: variables.global_lookup(vm, name) != Qundef,
    "cvar": lambda vm, frame, _, name: variables.cvar_owners(
        vm, variables.cvar_base(vm, frame.cref, True), vm.intern(name)
    ),
    "const": lambda vm, frame, _, name: variables.has_lexical_const(vm, frame.cref, vm.intern(name)),
    "const_from": lambda vm, frame, module, name: variables.has_scoped_const(vm, module, vm.intern(name)),
    "func": lambda vm, frame, receiver, name: basic_responds_to(vm, receiver, name, True),
    "method": _is_callable,
    "yield": lambda vm, frame, _, name: frame.block != Qnil,
    "super": lambda vm, frame, _, name: _has_super(vm, frame),
    "ref": lambda vm, frame, _, number: _nth_match(vm, int(number)) != Qnil,
}


@instruction()
def defined(vm: Machine, frame: Frame, question: tuple[str, object]) -> None:
    """The part of `defined?` that only the running program can answer: value -> boolean"""
    kind, name = question
    frame.stack[-1] = boolean(bool(DEFINED_TESTS[kind](vm, frame, frame.stack[-1], name)))
