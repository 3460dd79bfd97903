"""Starting a method or a block. Each function gives the result, or FRAME_PUSHED when the interpreter must go on.

`arguments` is the callee's to keep. `keywords` says that its last item is a Hash of keywords, fresh and not empty.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from evilpy.compiler.iseq import Iseq
from evilpy.compiler.source import compile_source
from evilpy.heap.arrays import ary_entry, ary_store
from evilpy.heap.errors import Corruption, Raise
from evilpy.heap.heap import STATE, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.values import is_truthy, type_of
from evilpy.model.classes import class_name
from evilpy.model.hierarchy import class_of, is_kind_of, module_of
from evilpy.model.ivars import ivar_get, ivar_set
from evilpy.model.lookup import CallableMethod, find_method
from evilpy.model.methods import ATTRSET, BMETHOD, CFUNC, ISEQ, IVAR, PRIVATE, PROTECTED
from evilpy.vm.arguments import arity_error, bind
from evilpy.vm.builtins import Builtin, CoreMethod
from evilpy.vm.code import Code, load_iseq
from evilpy.vm.conversions import check_call, check_frozen, no_conversion
from evilpy.vm.exceptions import materialize, no_method_error
from evilpy.vm.frames import Frame, is_proc, new_block, new_cref, proc_to_block
from structs.evilvm import BLOCK_IS_LAMBDA
from structs.ruby26 import T_IMEMO, T_SYMBOL, Qnil, Qundef
lazy from evilpy.vm.machine import Machine

FRAME_PUSHED = Qundef

type Invoker = Callable[[Machine, CallableMethod, Value, list[Value], Value, bool], Value]


def start_call(
    vm: Machine,
    receiver: Value,
    name: int,
    arguments: list[Value],
    block: Value = Qnil,
    keywords: bool = False,
    public_only: bool = False,
) -> Value:
    method = find_method(vm, class_of(vm, receiver), name)
    refusal = "undefined" if method is None else refusal_for(vm, method, Qundef) if public_only else ""
    if method is None or refusal:
        return start_missing(vm, receiver, name, arguments, block, keywords, refusal)
    return start_method(vm, method, receiver, arguments, block, keywords)


def start_method(
    vm: Machine, method: CallableMethod, receiver: Value, arguments: list[Value], block: Value, keywords: bool
) -> Value:
    invoke: Invoker = method.invoke or prepare(vm, method)
    return invoke(vm, method, receiver, arguments, block, keywords)


def refusal_for(vm: Machine, method: CallableMethod, caller_self: Value) -> str:
    """Why a call with an explicit receiver may not reach this method, if it may not."""
    if method.visibility == PROTECTED:
        owner = module_of(vm, method.defined_class)
        return "" if caller_self != Qundef and is_kind_of(vm, caller_self, owner) else "protected"
    return "private" if method.visibility == PRIVATE else ""


def start_missing(
    vm: Machine, receiver: Value, name: int, arguments: list[Value], block: Value, keywords: bool, reason: str
) -> Value:
    handler = find_method(vm, class_of(vm, receiver), vm.intern("method_missing"))
    if handler is None or (handler.kind == CFUNC and vm.me_owner[handler.entry] == vm.cBasicObject):
        raise no_method_error(vm, receiver, vm.id_symbol(name), arguments, reason)
    vm.missing_reason = vm.id_symbol(name), reason
    return start_method(vm, handler, receiver, [vm.id_symbol(name), *arguments], block, keywords)


def prepare(vm: Machine, method: CallableMethod) -> Invoker:
    """Decodes a definition into the function that runs it and the body that this function needs."""
    body = method.body = vm.def_body[method.definition]
    invoke = INVOKERS.get(method.kind)
    if method.kind == ISEQ:
        method.body, method.cref = vm.codes[body], vm.def_cref[method.definition]
    elif method.kind == CFUNC:
        if not 0 < body < len(vm.functions):
            raise Corruption(method.entry, "def.body.cfunc.func", body, "which names no function")
        function = method.body = vm.functions[body]
        if isinstance(function, CoreMethod):
            method.body, method.cref = _core_code(vm, body, function)
            invoke = invoke_iseq
    if invoke is None:
        raise Corruption(method.entry, "def.type", method.kind, "which is no kind of method that can be called")
    method.invoke = invoke
    return invoke


@cache
def compile_core_method(source: str, path: str, line: int) -> Iseq:
    script = compile_source(source.encode(), path, line=line, core=True)
    body: Iseq = next(operand[1] for name, operand, _ in script.instructions if name.startswith("define"))
    return body


def _core_code(vm: Machine, handle: int, function: CoreMethod) -> tuple[Code, Value]:
    compiled = vm.vm_core_iseqs[STATE]
    if not is_truthy(ary_entry(vm, compiled, 2 * handle)):
        ary_store(vm, compiled, 2 * handle + 1, new_cref(vm, function.scope, new_cref(vm, vm.cObject, 0)))
        iseq = compile_core_method(function.source, function.path, function.line)
        ary_store(vm, compiled, 2 * handle, load_iseq(vm, iseq))
    return vm.codes[ary_entry(vm, compiled, 2 * handle)], ary_entry(vm, compiled, 2 * handle + 1)


def invoke_iseq(
    vm: Machine, method: CallableMethod, receiver: Value, arguments: list[Value], block: Value, keywords: bool
) -> Value:
    code = method.body
    frame = Frame(code, vm.frame, receiver, arguments, 0, block, method.entry, method.defined_class, method.cref)
    vm.frame = frame
    if len(arguments) == code.plain_argc:
        arguments += code.padding
    else:
        _bind_in(vm, frame, arguments, block, keywords, strict=True)
    return FRAME_PUSHED


def _bind_in(vm: Machine, frame: Frame, arguments: list[Value], block: Value, keywords: bool, strict: bool) -> None:
    """The frame is already on top, so it holds the arguments for the collector, and an error's backtrace shows it."""
    try:
        frame.locals = bind(vm, frame.code, arguments, block, keywords, strict)
    except BaseException as error:
        if isinstance(error, Raise):
            materialize(vm, error)
        vm.frame = frame.caller
        raise


def invoke_builtin(
    vm: Machine, method: CallableMethod, receiver: Value, arguments: list[Value], block: Value, keywords: bool
) -> Value:
    return run_builtin(vm, method.body, method.entry, receiver, arguments, block, keywords)


def run_builtin(
    vm: Machine, body: Builtin, entry: Value, receiver: Value, arguments: list[Value], block: Value, keywords: bool
) -> Value:
    """A builtin has no frame. This record stands in for one, for the collector and for backtraces."""
    active = vm.active_builtins
    active.append((vm.frame.depth, entry, receiver, block, arguments))
    try:
        return body.call(vm, receiver, arguments, block, keywords)
    except Raise as error:
        materialize(vm, error)
        raise
    finally:
        active.pop()


def invoke_reader(
    vm: Machine, method: CallableMethod, receiver: Value, arguments: list[Value], block: Value, keywords: bool
) -> Value:
    if arguments:
        raise arity_error(len(arguments), 0, 0)
    return ivar_get(vm, receiver, method.body)


def invoke_writer(
    vm: Machine, method: CallableMethod, receiver: Value, arguments: list[Value], block: Value, keywords: bool
) -> Value:
    if len(arguments) != 1:
        raise arity_error(len(arguments), 1, 1)
    ivar_set(vm, check_frozen(vm, receiver), method.body, arguments[0])
    return arguments[0]


def invoke_bmethod(
    vm: Machine, method: CallableMethod, receiver: Value, arguments: list[Value], block: Value, keywords: bool
) -> Value:
    """A method made by define_method: a block that runs as a lambda, with the receiver as self."""
    return start_block(vm, proc_to_block(vm, method.body), arguments, block, keywords, receiver, method=method)


INVOKERS: dict[int, Invoker] = {
    ISEQ: invoke_iseq,
    CFUNC: invoke_builtin,
    IVAR: invoke_reader,
    ATTRSET: invoke_writer,
    BMETHOD: invoke_bmethod,
}


def start_block(
    vm: Machine,
    block: Value,
    arguments: list[Value],
    block_argument: Value = Qnil,
    keywords: bool = False,
    self: Value = Qundef,
    cref: Value = 0,
    method: CallableMethod | None = None,
) -> Value:
    """Runs a block in the scope that it captured, unless `self`, `cref` or `method` replaces a part of that."""
    if block == Qnil:
        raise Raise("LocalJumpError", "no block given (yield)", reason=vm.symbol("noreason"))
    ep = vm.block_ep[block]
    if not ep:
        if not arguments:
            raise Raise("ArgumentError", "no receiver given")
        name = vm.symbol_id(vm.block_code[block])
        return start_call(vm, arguments[0], name, arguments[1:], block_argument, keywords, public_only=True)
    code = vm.codes[vm.block_code[block]]
    frame = vm.frame = Frame(
        code,
        vm.frame,
        vm.block_self[block] if self == Qundef else self,
        arguments,
        ep,
        vm.env_block[ep],
        method.entry if method else vm.env_me[ep],
        method.defined_class if method else vm.env_defined_class[ep],
        cref or vm.env_cref[ep],
    )
    strict = frame.is_lambda = method is not None or vm.flags[block] & BLOCK_IS_LAMBDA != 0
    if len(arguments) == code.plain_argc and (strict or len(arguments) != 1 or not code.iseq.parameters.spreads):
        arguments += code.padding
    else:
        _bind_in(vm, frame, arguments, block_argument, keywords, strict)
    return FRAME_PUSHED


@kernel
def symbol_block(vm: Machine, symbol: Value) -> Value:
    """`&:name` has no code and no environment."""
    block = new_block(vm, symbol, 0, Qnil)
    vm.flags[block] |= BLOCK_IS_LAMBDA
    return block


@kernel
def to_block(vm: Machine, value: Value) -> Value:
    """What `&value` passes."""
    kind = type_of(vm, value)
    if value == Qnil or kind == T_IMEMO:
        return value
    if kind == T_SYMBOL and (method := find_method(vm, vm.cSymbol, vm.intern("to_proc"))) and method.kind == CFUNC:
        return symbol_block(vm, value)
    proc = value if is_proc(vm, value) else check_call(vm, value, "to_proc")
    if is_proc(vm, proc):
        return proc_to_block(vm, proc)
    name = class_name(vm, value)
    if proc == Qundef:
        raise no_conversion(vm, value, "Proc")
    raise Raise("TypeError", f"can't convert {name} to Proc ({name}#to_proc gives {class_name(vm, proc)})")
