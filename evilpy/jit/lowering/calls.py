"""Calls. Each is resolved for the classes that its profile has seen, under those classes' versions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from evilpy.heap.heap import Value
from evilpy.heap.values import has_type
from evilpy.jit.control import MOST_KINDS, by_kind, lowers
from evilpy.jit.frames import TINY, Arguments, bind, call_unit, inline, is_worth_inlining, new_activation
from evilpy.jit.ir import INT, Node
from evilpy.jit.ivars import get_ivar, set_ivar
from evilpy.jit.lookup_tables import send_through_table
from evilpy.jit.lowering.arguments import gather, with_arguments
from evilpy.jit.operands import block_of, context, likely_kinds, real
from evilpy.jit.profile import BOXED
from evilpy.jit.snapshots import SELF, Operand, Virtual
from evilpy.jit.translator import Generic, Translator
from evilpy.jit.units import CALLED, Key
from evilpy.model.hierarchy import inherits, module_of
from evilpy.model.lookup import CallableMethod, find_method, find_super_method
from evilpy.model.methods import ATTRSET, BMETHOD, CFUNC, IVAR, PROTECTED, PUBLIC, entry_kind
from evilpy.vm.code import Code
from evilpy.vm.instructions.calls import CallSite
from evilpy.vm.invocation import prepare
from structs.ruby26 import T_CLASS, T_STRING

# How to start each kind of method that is not plain bytecode: by the method's kind.
Starter = Callable[[Translator, CallableMethod, int, Operand, Arguments], None]
STARTERS: dict[int, Starter] = {}
MOST_INLINED_KINDS = 3


def receiver_kinds(t: Translator, receiver: Operand) -> list[int]:
    return likely_kinds(t, receiver, (seen[0] for seen in t.profile.seen))


@lowers("send", "opt_send_without_block")
def send(t: Translator, site: CallSite) -> None:
    with_arguments(t, site, partial(_send, t, site))


def _send(t: Translator, site: CallSite, arguments: Arguments) -> None:
    receiver = t.top(arguments.consumed)[0]
    kinds = receiver_kinds(t, receiver)
    if len(kinds) > MOST_KINDS:
        send_through_table(t, site, receiver, arguments)
    else:
        by_kind(t, receiver, kinds, partial(send_to, t, site, arguments))


def send_to(t: Translator, site: CallSite, arguments: Arguments, kind: int) -> None:
    if site.info.vcall and not find_method(t.vm, kind & ~BOXED, site.name):  # its error is another, under `super`
        raise Generic
    call_by_name(t, site.name, site.info.fcall, kind, t.top(arguments.consumed)[0], arguments)


def call_by_name(t: Translator, name: int, is_fcall: bool, kind: int, receiver: Operand, arguments: Arguments) -> None:
    vm, klass = t.vm, kind & ~BOXED
    method = find_method(vm, klass, name)
    if method and not is_fcall and method.visibility != PUBLIC:
        own = t.kind(t.row[SELF]) & ~BOXED
        if method.visibility != PROTECTED or not own or not inherits(vm, own, module_of(vm, method.defined_class)):
            raise Generic
        t.assert_version(own)
    if not method:
        method = find_method(vm, klass, vm.intern("method_missing"))
        if not method or method.kind == CFUNC:
            raise Generic
        arguments = arguments._replace(positional=[t.value(vm.id_symbol(name)), *arguments.positional])
    t.assert_version(klass)
    invoke(t, method, kind, receiver, arguments)


def invoke(t: Translator, method: CallableMethod, kind: int, receiver: Operand, arguments: Arguments) -> None:
    if not method.invoke:
        prepare(t.vm, method)
    code = method.body
    if not isinstance(code, Code):
        if method.kind not in STARTERS:
            raise Generic
        return STARTERS[method.kind](t, method, kind, receiver, arguments)
    parameters = bind(t, code, arguments, strict=True)
    is_too_varied = (
        isinstance(receiver, Node)
        and not receiver.kind
        and len({seen[:1] for seen in t.profile.seen}) > MOST_INLINED_KINDS
    )
    if is_worth_inlining(t, code, arguments) and (
        code.iseq.core or not is_too_varied or len(code.iseq.instructions) <= TINY
    ):
        scope = {"entry": method.entry, "defined_class": method.defined_class, "cref": method.cref}
        activation = new_activation(t, code, arguments, context={name: t.value(scope[name]) for name in scope})
        return inline(t, activation, [receiver, arguments.block, *parameters], arguments.consumed)
    key = Key(code.slot, CALLED, kind, method.entry, method.defined_class)
    return call_unit(t, key, [receiver, arguments.block, *parameters], arguments, method.cref)


def _read_attribute(t: Translator, method: CallableMethod, kind: int, receiver: Operand, arguments: Arguments) -> None:
    if arguments.positional or arguments.keywords:
        raise Generic
    t.replace(arguments.consumed, arguments.result or get_ivar(t, receiver, kind, method.body))


def _write_attribute(t: Translator, method: CallableMethod, kind: int, receiver: Operand, arguments: Arguments) -> None:
    if len(arguments.positional) != 1 or arguments.keywords:
        raise Generic
    value = arguments.positional[0]
    set_ivar(t, receiver, kind, method.body, value)
    t.replace(arguments.consumed, arguments.result or (real(t, value) if isinstance(value, Virtual) else value))


STARTERS.update({IVAR: _read_attribute, ATTRSET: _write_attribute})


@lowers()
def objtostring(t: Translator, site: CallSite) -> None:
    def arm(kind: int) -> None:
        if kind != t.vm.cString:
            if inherits(t.vm, kind & ~BOXED, t.vm.cString):
                t.guard(t.kernels.call(has_type, real(t, t.row[-1]), T_STRING), "kernel")
            else:
                send_to(t, site, gather(t, site), kind)

    by_kind(t, t.row[-1], receiver_kinds(t, t.row[-1]), arm)


@lowers()
def invokesuper(t: Translator, site: CallSite) -> None:
    with_arguments(t, site, partial(_call_super, t, site))


def _call_super(t: Translator, site: CallSite, arguments: Arguments) -> None:
    vm = t.vm
    if not (site.info.block_arg or site.block):
        arguments = arguments._replace(block=block_of(t, t.activation))
    entry, link = (_constant(context(t, t.activation, name)) for name in ("entry", "defined_class"))
    if not entry or entry_kind(vm, entry) == BMETHOD:
        raise Generic

    def arm(kind: int) -> None:
        klass, owner = kind & ~BOXED, module_of(vm, link)
        method = find_super_method(vm, klass, link, vm.def_original_id[vm.me_def[entry]])
        if not method or (has_type(vm, owner, T_CLASS) and not inherits(vm, klass, owner)):
            raise Generic
        t.assert_version(klass)
        invoke(t, method, kind, t.top(arguments.consumed)[0], arguments)

    receiver = t.top(arguments.consumed)[0]
    by_kind(t, receiver, receiver_kinds(t, receiver), arm)


def _constant(node: Node) -> Value:
    return node.data if node.op == "const" and node.type == INT else 0
