"""Instructions that call, and their inline caches."""

from __future__ import annotations

from evilpy.compiler.iseq import CallInfo
from evilpy.heap.arrays import ary_values
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import hash_size, new_hash
from evilpy.heap.heap import Value
from evilpy.heap.values import has_type
from evilpy.model.classes import class_name, module_name
from evilpy.model.hierarchy import class_of, is_kind_of, module_of
from evilpy.model.lookup import CallableMethod, find_method, find_super_method
from evilpy.model.methods import BMETHOD, PROTECTED, entry_kind
from evilpy.vm.builtins import PRIMITIVES
from evilpy.vm.code import ENTERED, Code, instruction
from evilpy.vm.frames import Frame, capture, new_block
from evilpy.vm.invocation import (
    FRAME_PUSHED,
    prepare,
    refusal_for,
    run_builtin,
    start_block,
    start_method,
    start_missing,
    to_block,
)
from structs.ruby26 import T_CLASS, T_STRING, Qnil
lazy from evilpy.vm.machine import Machine


class CallSite:
    """One call in the source. It remembers the method that it last found, for one class at one serial.

    Changing a class's methods or ancestors gives it a new serial, and rewriting an object's klass word changes which
    serial is read, so a stale entry never matches.
    """

    __slots__ = ("argc", "block", "hits", "info", "is_plain", "keys", "klass", "method", "misses", "name", "serial")
    method: CallableMethod

    def __init__(self, code: Code, info: CallInfo) -> None:
        self.info = info
        self.name = code.name(info.name)
        self.argc = info.argc
        self.is_plain = info.operands == info.argc and not info.splat and info.block is None
        self.block = code.child(info.block)
        self.keys = [code.vm.symbol(keyword) for keyword in info.keywords]
        self.klass = self.serial = self.hits = self.misses = 0

    def remember(self, vm: Machine, klass: Value, method: CallableMethod) -> None:
        if not method.invoke:
            prepare(vm, method)
        self.klass, self.serial, self.method = klass, vm.ext_class_serial[vm.RClass_ptr[klass]], method


def pop_operands(vm: Machine, frame: Frame, site: CallSite) -> tuple[list[Value], Value, bool]:
    """Takes a call's arguments off the stack, and gives them with its block and whether keywords end them."""
    info, stack = site.info, frame.stack
    block = Qnil
    if info.block_arg:
        block = to_block(vm, stack[-1])
        stack.pop()
    elif site.block:
        block = new_block(vm, site.block, capture(vm, frame), frame.self)
    keywords = 0
    if info.kw_splat:
        keywords = stack.pop()
        keywords = keywords if hash_size(vm, keywords) else 0
    elif site.keys:
        keywords = new_hash(vm, zip(site.keys, stack[-len(site.keys) :], strict=True))
        del stack[-len(site.keys) :]
    start = len(stack) - info.argc
    arguments = stack[start:]
    del stack[start:]
    if info.splat:
        arguments += ary_values(vm, arguments.pop())
    if keywords:
        arguments.append(keywords)
    return arguments, block, keywords != 0


def deliver(vm: Machine, frame: Frame, result: Value) -> int:
    if result == FRAME_PUSHED:
        return ENTERED
    frame.stack.append(result)
    return vm.interrupt[0]


@instruction(CallSite, "opt_send_without_block")
@instruction(CallSite)
def send(vm: Machine, frame: Frame, site: CallSite) -> int:
    """receiver arguments... -> result"""
    stack = frame.stack
    if site.is_plain:
        start = len(stack) - site.argc
        arguments, block, keywords = stack[start:], Qnil, False
        del stack[start:]
    else:
        arguments, block, keywords = pop_operands(vm, frame, site)
    receiver = stack.pop()
    klass = class_of(vm, receiver)
    if klass == site.klass and vm.ext_class_serial[vm.RClass_ptr[klass]] == site.serial:
        site.hits += 1
        method = site.method
        return deliver(vm, frame, method.invoke(vm, method, receiver, arguments, block, keywords))
    return deliver(vm, frame, _send_uncached(vm, frame, site, receiver, arguments, block, keywords))


def _send_uncached(
    vm: Machine, frame: Frame, site: CallSite, receiver: Value, arguments: list[Value], block: Value, keywords: bool
) -> Value:
    site.misses += 1
    klass = class_of(vm, receiver)
    method = find_method(vm, klass, site.name)
    if method is None:
        reason = "vcall" if site.info.vcall else "undefined"
        return start_missing(vm, receiver, site.name, arguments, block, keywords, reason)
    if not site.info.fcall and (refusal := refusal_for(vm, method, frame.self)):
        return start_missing(vm, receiver, site.name, arguments, block, keywords, refusal)
    if site.info.fcall or method.visibility != PROTECTED:  # which depends on the caller too
        site.remember(vm, klass, method)
    return start_method(vm, method, receiver, arguments, block, keywords)


@instruction(CallSite)
def objtostring(vm: Machine, frame: Frame, site: CallSite) -> int | None:
    """value -> value.to_s"""
    return None if has_type(vm, frame.stack[-1], T_STRING) else send(vm, frame, site)


class SuperSite(CallSite):
    """Where `super` leads also depends on where the running method was found."""

    __slots__ = ("origin",)
    origin: tuple[Value, Value]


@instruction(SuperSite)
def invokesuper(vm: Machine, frame: Frame, site: SuperSite) -> int:
    """Goes on with the search from the class that the running method was found in: self arguments... -> result"""
    arguments, block, keywords = pop_operands(vm, frame, site)
    if not (site.info.block_arg or site.block):
        block = frame.block
    receiver = frame.stack.pop()
    klass, origin = class_of(vm, receiver), (frame.entry, frame.defined_class)
    if klass != site.klass or vm.ext_class_serial[vm.RClass_ptr[klass]] != site.serial or origin != site.origin:
        site.misses += 1
        _check_super(vm, frame, site.info, receiver)
        name = vm.def_original_id[vm.me_def[frame.entry]]
        method = find_super_method(vm, klass, frame.defined_class, name)
        if method is None:
            return deliver(vm, frame, start_missing(vm, receiver, name, arguments, block, keywords, "super"))
        site.remember(vm, klass, method)
        site.origin = origin
    else:
        site.hits += 1
    return deliver(vm, frame, start_method(vm, site.method, receiver, arguments, block, keywords))


def _check_super(vm: Machine, frame: Frame, info: CallInfo, receiver: Value) -> None:
    if not frame.entry:
        raise Raise("NoMethodError", "super called outside of method")
    if info.zsuper and entry_kind(vm, frame.entry) == BMETHOD:
        raise Raise(
            "RuntimeError",
            "implicit argument passing of super from method defined by define_method() is not supported. "
            "Specify all arguments explicitly.",
        )
    owner = module_of(vm, frame.defined_class)
    if has_type(vm, owner, T_CLASS) and not is_kind_of(vm, receiver, owner) and not vm.tampered:
        found, expected = class_name(vm, receiver), module_name(vm, owner)
        raise Raise("TypeError", f"self has wrong type to call super in this context: {found} (expected {expected})")


@instruction(CallSite)
def invokeblock(vm: Machine, frame: Frame, site: CallSite) -> int:
    """yield: arguments... -> result"""
    arguments, _, keywords = pop_operands(vm, frame, site)
    return deliver(vm, frame, start_block(vm, frame.block, arguments, Qnil, keywords))


@instruction(CallSite)
def invokebuiltin(vm: Machine, frame: Frame, site: CallSite) -> int:
    """Calls a primitive, which no method table can change: arguments... -> result"""
    arguments, block, keywords = pop_operands(vm, frame, site)
    return deliver(vm, frame, run_builtin(vm, PRIMITIVES[site.info.name], 0, Qnil, arguments, block, keywords))
