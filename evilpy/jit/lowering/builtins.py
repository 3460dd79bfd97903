"""Builtins. A kernel becomes machine code with its conversions around it, and a few others are known by heart."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from evilpy.core.collections.array import array_at, array_size, values_pack
from evilpy.core.collections.struct import struct_at
from evilpy.core.objects import kernel as kernel_methods
from evilpy.core.objects.procs import proc_call
from evilpy.core.objects.scopes import is_block_given
from evilpy.heap.heap import Value
from evilpy.heap.kernel import KERNELS
from evilpy.jit.control import by_kind, choose, lowers
from evilpy.jit.frames import Arguments
from evilpy.jit.intrinsics import Unboxed
from evilpy.jit.ir import BOOL, DOUBLE, INT, Node
from evilpy.jit.ivars import get_ivar, note_new_object, set_ivar
from evilpy.jit.kernels import NONE
from evilpy.jit.lowering.arguments import with_arguments
from evilpy.jit.lowering.blocks import call_block
from evilpy.jit.lowering.calls import STARTERS, call_by_name, receiver_kinds
from evilpy.jit.operands import block_of, is_nil, likely_kinds, real, truth
from evilpy.jit.profile import BOXED
from evilpy.jit.snapshots import Operand, Virtual
from evilpy.jit.translator import Generic, Translator
from evilpy.jit.units import Pause
from evilpy.model.classes import allocator_of, attached_object
from evilpy.model.hierarchy import is_singleton
from evilpy.model.lookup import CallableMethod
from evilpy.model.methods import CFUNC
from evilpy.model.symbols import scope_of
from evilpy.vm.builtins import OR_NIL, PRIMITIVES, Builtin, conversion_named
from evilpy.vm.frames import proc_to_block
from evilpy.vm.instructions.calls import CallSite
from evilpy.vm.objects import ALLOCATIONS, is_initialized
from structs.ruby26 import ID_INSTANCE, T_OBJECT

LARGEST_INLINED = 90  # a larger builtin is called, unless what is known of its arguments may shrink it
MOST_NAMES = 12  # pairs of a name and a kind of receiver, that one `send` tests for

Special = Callable[[Translator, Operand, Arguments], None]
SPECIALS: dict[object, Special] = {}


def special(function: object) -> Callable[[Special], Special]:
    return lambda lowering: SPECIALS.setdefault(function, lowering)


@lowers()
def invokebuiltin(t: Translator, site: CallSite) -> None:
    with_arguments(t, site, partial(_call_builtin, t, PRIMITIVES[site.info.name], t.nil), receivers=0)


def _start_cfunc(t: Translator, method: CallableMethod, kind: int, receiver: Operand, arguments: Arguments) -> None:
    if kind == t.vm.cInteger | BOXED:
        raise Generic
    if getattr(method.body, "native_entry", None):
        _call_c(t, method, receiver, arguments)
    else:
        _call_builtin(t, method.body, receiver, arguments)


STARTERS[CFUNC] = _start_cfunc


def _call_builtin(t: Translator, body: Builtin, receiver: Operand, arguments: Arguments) -> None:
    function = getattr(body, "function", None)
    if function in SPECIALS:
        return SPECIALS[function](t, receiver, arguments)
    count = len(arguments.positional)
    if function not in KERNELS or arguments.keywords or count < body.least or (count > body.most and not body.rest):
        raise Generic
    operands = [receiver] * body.has_receiver + list(arguments.positional)
    result = _on_virtual(t, function, operands) or _run_kernel(t, body, operands, arguments.block)
    return t.replace(arguments.consumed, arguments.result or result)


def _on_virtual(t: Translator, function: object, operands: list[Operand]) -> Operand | None:
    match operands:
        case [Virtual("array", parts) as array] if function is values_pack:
            return array if len(parts) > 1 else parts[0] if parts else t.nil
        case [Virtual("array", parts)] if function is array_size:
            return t.value(len(parts) << 1 | 1)
        case [Virtual(shape, parts), Node(op="const") as index] if t.kind(index) == t.vm.cInteger:
            if (shape, function) in (("array", array_at), ("range", struct_at)) and 0 <= index.data >> 1 < len(parts):
                return parts[int(index.data) >> 1]
    return None


def _run_kernel(t: Translator, body: Builtin, operands: list[Operand], block: Operand) -> Operand:
    function, inliner = body.function, t.kernels
    if "caller" in body.keyword_only:
        raise Generic
    words = [
        Unboxed(value) if isinstance(value, Node) and value.type == DOUBLE else real(t, value) for value in operands
    ]
    named = {"block": real(t, block)} if "block" in body.keyword_only else {}
    named |= {"keywords": t.false} if "keywords" in body.keyword_only else {}
    t.way()
    t.expect_profiled()
    names = [*body.positional, *[body.rest] * len(words)]
    values = [t.vm, *(_argument(t, function, name, word) for name, word in zip(names, words, strict=False))]
    finish = partial(_result, t, function)
    if _is_better_called(t, body, words):
        defaults = function.__defaults__ or ()
        values += map(inliner.lift, defaults[len(defaults) - (len(body.positional) - len(words)) :])
        result = finish(inliner.apply(function, values))
    else:
        result = inliner.inline(function, values, named, finish)
    t.expected = {}
    return result.number if isinstance(result, Unboxed) else inliner.node(result)


def _is_better_called(t: Translator, body: Builtin, words: list[Any]) -> bool:
    if body.rest or body.keyword_only or any(OR_NIL in each for each in body.function.__annotations__.values()):
        return False
    if words and (isinstance(words[0], Unboxed) or t.kind(words[0]) & ~BOXED in (t.vm.cInteger, t.vm.cFloat)):
        return False
    return t.compiler.kernels.routine(body.function).size > LARGEST_INLINED


def _argument(t: Translator, function: Any, name: str, word: Any) -> Any:
    annotation = function.__annotations__[name]
    if annotation.endswith(OR_NIL) and isinstance(word, Node):
        if word is t.nil:
            return NONE
        t.guard(t.negate(is_nil(t, word)), "kernel")
    if annotation.removesuffix(OR_NIL) == "bool":
        return truth(t, word.number if isinstance(word, Unboxed) else word)
    converter = conversion_named(function, annotation.removesuffix(OR_NIL)).argument
    if converter and converter in KERNELS:
        return t.kernels.inline(converter, [t.vm, word])
    return t.kernels.apply(converter, [t.vm, word]) if converter else word


def _result(t: Translator, function: Any, result: Any) -> Any:
    annotation = function.__annotations__["return"]
    if annotation == "None" or (result is NONE and annotation.endswith(OR_NIL)):
        return t.nil
    if annotation.removesuffix(OR_NIL) == "bool":
        condition = t.kernels.convert(result, BOOL)
        return real(t, condition) if annotation.endswith(OR_NIL) else condition
    converter = conversion_named(function, annotation.removesuffix(OR_NIL)).result
    return t.kernels.apply(converter, [t.vm, result]) if converter else result


def _call_c(t: Translator, method: CallableMethod, receiver: Operand, arguments: Arguments) -> None:
    """A method of a C extension, with no Python in between."""
    if arguments.keywords or arguments.block is not t.nil:
        raise Generic
    words = [real(t, value) for value in (receiver, *arguments.positional)]
    kept = [word for word in (*words, arguments.result) if word and word.op != "const"]
    entry, function = map(t.const, method.body.native_entry)
    name = t.vm.id_name(t.vm.me_called_id[method.entry])
    snapshot = t.spill(arguments.consumed, *kept)
    returned = t.emit("c", INT, entry, function, *words, data=Pause(name, snapshot, None, arguments.result))
    t.after_call([arguments.result or returned])


@special(is_block_given)
def _block_given(t: Translator, receiver: Operand, arguments: Arguments) -> None:
    if arguments.positional or arguments.keywords or t.activation.code.iseq.core:
        raise Generic
    t.replace(arguments.consumed, t.negate(is_nil(t, block_of(t, t.activation))))


@special(proc_call)
def _proc_call(t: Translator, receiver: Operand, arguments: Arguments) -> None:
    if isinstance(receiver, Virtual):
        call_block(t, receiver.parts[0], arguments)
    else:
        call_block(t, t.kernels.call(proc_to_block, receiver), arguments)


@special(kernel_methods.send)
def _send(t: Translator, receiver: Operand, arguments: Arguments) -> None:
    _send_by_name(t, receiver, arguments, is_fcall=True)


@special(kernel_methods.public_send)
def _public_send(t: Translator, receiver: Operand, arguments: Arguments) -> None:
    _send_by_name(t, receiver, arguments, is_fcall=False)


def _send_by_name(t: Translator, receiver: Operand, arguments: Arguments, is_fcall: bool) -> None:
    rest = arguments._replace(positional=arguments.positional[1:])

    def arm(symbol: Value, kinds: list[int]) -> None:
        name = t.vm.symbol_id(symbol)
        by_kind(t, receiver, kinds, lambda kind: call_by_name(t, name, is_fcall, kind, receiver, rest))

    _by_name(t, receiver, arguments, arm)


def _by_name(t: Translator, receiver: Operand, arguments: Arguments, arm: Callable[[Value, list[int]], object]) -> None:
    """Finishes the instruction for each Symbol that the first argument is likely to be, with the receiver's kinds."""
    word = arguments.positional[0] if arguments.positional else t.nil
    if not isinstance(word, Node) or word.type != INT:
        raise Generic
    if word.op == "const":
        if t.kind(word) != t.vm.cSymbol:
            raise Generic
        arm(word.data, receiver_kinds(t, receiver))
        return
    names = t.profile.names
    if not 0 < sum(map(len, names.values())) <= MOST_NAMES or 0 in names:
        raise Generic
    cases = [
        (partial(t.op, "eq", word, symbol), partial(arm, symbol, likely_kinds(t, receiver, kinds)))
        for symbol, kinds in names.items()
    ]
    choose(t, cases, "class")


def _by_ivar(t: Translator, receiver: Operand, arguments: Arguments, count: int, arm: Callable[..., Operand]) -> None:
    if len(arguments.positional) != count or arguments.keywords or arguments.result:
        raise Generic

    def named(symbol: Value, kinds: list[int]) -> None:
        if scope_of(t.vm.symbol_name(symbol)) != ID_INSTANCE:
            raise Generic
        by_kind(t, receiver, kinds, lambda kind: t.replace(arguments.consumed, arm(kind, t.vm.symbol_id(symbol))))

    _by_name(t, receiver, arguments, named)


@special(kernel_methods.instance_variable_get)
def _instance_variable_get(t: Translator, receiver: Operand, arguments: Arguments) -> None:
    _by_ivar(t, receiver, arguments, 1, partial(get_ivar, t, receiver))


@special(kernel_methods.instance_variable_set)
def _instance_variable_set(t: Translator, receiver: Operand, arguments: Arguments) -> None:
    def assign(kind: int, name: int) -> Operand:
        set_ivar(t, receiver, kind, name, value := real(t, arguments.positional[1]))
        return value

    _by_ivar(t, receiver, arguments, 2, assign)


@special(kernel_methods.new)
def _new(t: Translator, receiver: Operand, arguments: Arguments) -> None:
    """A class's metaclass has one instance, so the guard on the receiver has said which class this is."""
    vm, (metaclass, *_) = t.vm, likely_kinds(t, receiver, ()) or [0]
    if not metaclass or arguments.result or not is_singleton(vm, metaclass):
        raise Generic
    klass = attached_object(vm, metaclass)
    allocator = allocator_of(vm, klass)
    if is_singleton(vm, klass) or not is_initialized(vm, klass) or allocator not in ALLOCATIONS:
        raise Generic
    t.guard(t.op("eq", real(t, receiver), t.value(klass)), "class")
    t.assert_version(klass)
    t.way()
    kernel, *details = ALLOCATIONS[allocator](vm, klass)
    if kernel not in KERNELS:
        raise Generic
    instance = t.know(t.kernels.inline(kernel, [vm, *map(t.const, details)]), klass)
    if allocator == T_OBJECT:
        note_new_object(t, instance)
    call_by_name(t, vm.intern("initialize"), True, klass, instance, arguments._replace(result=instance))
