"""C functions that the API calls back: as blocks, and under rb_protect, rb_rescue and rb_ensure.

To pass through Ruby, a function is a hidden Array of the fields below. The collector sees its VALUEs there.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import NoReturn

from evilpy.cext.api.calls import funcall, rb_eval_string, rb_frame_this_func, with_keywords
from evilpy.cext.boundary import Call, running_calls
from evilpy.cext.link import write
from evilpy.cext.signatures import Callback, IdName, Int, IntPointer, Values, Word, api
from evilpy.core.collections.enumerator import enumerator_new
from evilpy.core.objects.primitives import done_recursing, recursing
from evilpy.core.system.program import set_postexe
from evilpy.heap.arrays import ary_entry, ary_store, ary_values, hidden_array, new_array
from evilpy.heap.errors import Raise, Unwind, not_supported
from evilpy.heap.heap import Value
from evilpy.heap.numbers import integer_value, new_integer
from evilpy.heap.pages import is_object
from evilpy.heap.values import boolean, fixnum, is_truthy
from evilpy.vm.builtins import Name, primitive
from evilpy.vm.exceptions import materialize
from evilpy.vm.machine import Machine
from evilpy.vm.unwinding import BREAK, Jump, break_from
from structs.ruby26 import Qfalse, Qnil, Qtrue
lazy from evilpy.cext.runtime import runtime_of

# WORD is what C asked to be passed. HELD keeps it alive if it is an object, and later what the function returned.
EXTENSION, FUNCTION, WORD, HELD, ENTRY, RECEIVER, BLOCK, KEYWORDS, ON_STACK, HAS_BROKEN = range(10)
TAG_BREAK, TAG_RAISE, TAG_THROW = 2, 6, 7


class IterBreak(Unwind):
    """From rb_iter_break to the block that the C function is the body of. Only C lies between."""

    def __init__(self, value: Value) -> None:
        self.value = value


def _callback(call: Call, function: int, word: int) -> Value:
    vm = call.vm
    numbers = (call.runtime.extensions.index(call.extension), function, word)
    on_stack = any(outer.stack_start <= word < outer.stack_end for outer in running_calls())
    return hidden_array(
        vm,
        [
            *(new_integer(vm, number) for number in numbers),
            *(word if is_object(vm, word) else Qnil, call.entry, call.receiver, call.block),
            *(boolean(call.keywords), boolean(on_stack), Qfalse),
        ],
    )


def _opened(vm: Machine, callback: Value, role: str) -> tuple[Call, int, int]:
    fields = ary_values(vm, callback)
    extension, function, word = (integer_value(vm, fields[index]) for index in (EXTENSION, FUNCTION, WORD))
    if fields[ON_STACK] == Qtrue and not any(call.stack_start <= word < call.stack_end for call in running_calls()):
        raise not_supported("calling a C block that points to the C stack of another fiber or of a finished call")
    context = fields[ENTRY], fields[RECEIVER], fields[BLOCK], is_truthy(fields[KEYWORDS])
    return Call(runtime_of(vm).extensions[extension], *context, role), function, word


def _support(call: Call, name: str, *arguments: Value) -> Value:
    return call.vm.call(call.runtime.support, name, *arguments)


# Blocks


@api
def rb_block_call(
    call: Call, receiver: Value, name: IdName, arguments: Values, function: Callback, word: Word
) -> Value:
    return rb_block_call_kw(call, receiver, name, arguments, function, word, False)


@api
def rb_block_call_kw(
    call: Call, receiver: Value, name: IdName, arguments: Values, function: Callback, word: Word, keywords: bool
) -> Value:
    vm = call.vm
    if not function:
        return funcall(vm, receiver, name, arguments, call.block, keywords)
    operands = receiver, vm.symbol(name), new_array(vm, arguments), boolean(keywords)
    return _support(call, "block_call", *operands, _callback(call, function, word))


@primitive
def cext_send(vm: Machine, receiver: Value, name: Name, arguments: Value, keywords: bool, *, block: Value) -> Value:
    return funcall(vm, receiver, name, ary_values(vm, arguments), block, keywords)


@primitive
def cext_yield(vm: Machine, callback: Value, values: Value, block: Value) -> Value:
    call, function, word = _opened(vm, callback, "a block")
    yielded = ary_values(vm, values)
    argv = (ctypes.c_int64 * len(yielded))(*yielded)
    try:
        result = call.run(
            function, yielded[0] if yielded else Qnil, (word, len(yielded), ctypes.addressof(argv), block)
        )
    except IterBreak as stop:
        ary_store(vm, callback, HAS_BROKEN, Qtrue)
        return stop.value
    return call.value(result)


@primitive
def cext_has_broken(vm: Machine, callback: Value) -> Value:
    return ary_entry(vm, callback, HAS_BROKEN)


@api
def rb_iter_break_value(call: Call, value: Value) -> NoReturn:
    if call.role != "a block":
        raise break_from(call.vm, call.vm.caller(), value)
    raise IterBreak(value)


@api
def rb_iter_break(call: Call) -> NoReturn:
    rb_iter_break_value(call, Qnil)


@api
def rb_proc_new(call: Call, function: Callback, word: Word) -> Value:
    return _support(call, "new_proc", _callback(call, function, word))


@api
def rb_set_end_proc(call: Call, function: Callback, word: Word) -> None:
    set_postexe(call.vm, _support(call, "exit_handler", _callback(call, function, word)))


@api
def rb_exec_recursive(call: Call, function: Callback, value: Value, word: Word) -> Word:
    return rb_exec_recursive_paired(call, function, value, Qnil, word)


@api
def rb_exec_recursive_paired(call: Call, function: Callback, value: Value, other: Value, word: Word) -> Word:
    vm, name = call.vm, fixnum(rb_frame_this_func(call))
    if recursing(vm, name, value, other):
        return call.inner("a callback").run(function, value, (word, True))
    try:
        return call.inner("a callback").run(function, value, (word, False))
    finally:
        done_recursing(vm, name, value, other)


@api
def rb_catch_obj(call: Call, tag: Value, function: Callback, word: Word) -> Value:
    return rb_block_call(call, call.vm.mKernel, "catch", [tag], function, word)


@api
def rb_catch(call: Call, tag: str | None, function: Callback, word: Word) -> Value:
    vm = call.vm
    return rb_catch_obj(call, vm.symbol(tag) if tag else vm.call(vm.cObject, "new"), function, word)


@api
def rb_enumeratorize_with_size(call: Call, receiver: Value, name: Value, arguments: Values, size: Callback) -> Value:
    return rb_enumeratorize_with_size_kw(call, receiver, name, arguments, size, call.keywords)


@api
def rb_enumeratorize_with_size_kw(
    call: Call, receiver: Value, name: Value, arguments: Values, size: Callback, keywords: bool
) -> Value:
    vm = call.vm
    sizer = _support(call, "sizer", _callback(call, size, 0), receiver, new_array(vm, arguments)) if size else Qnil
    arguments, keywords = with_keywords(vm, arguments, keywords)
    enumerator = enumerator_new(vm, receiver, name, new_array(vm, arguments[:-1] if keywords else arguments), sizer)
    if keywords:
        vm.call_primitive("enumerator_set", enumerator, vm.symbol("keywords"), arguments[-1])
    return enumerator


@api
def rb_enumeratorize(call: Call, receiver: Value, name: Value, arguments: Values) -> Value:
    return rb_enumeratorize_with_size(call, receiver, name, arguments, 0)


@primitive
def cext_size(vm: Machine, callback: Value, receiver: Value, arguments: Value) -> Value:
    call, function, _ = _opened(vm, callback, "the size function")
    return call.value(call.run(function, receiver, (arguments, Qnil)))


# Exceptions. What a function returns here may be any word, so it crosses Ruby as an Integer.


@primitive
def cext_run(vm: Machine, callback: Value, *more: Value) -> Value:
    call, function, word = _opened(vm, callback, "a callback")
    result = call.run(function, word, more)
    ary_store(vm, callback, HELD, result if is_object(vm, result) else Qnil)
    return new_integer(vm, result)


@api
def evilpy_rescue(
    call: Call, body: Callback, word: Word, handler: Callback, handler_word: Word, classes: Value
) -> Word:
    rescuer = _callback(call, handler, handler_word) if handler else Qnil
    result = _support(call, "with_rescue", _callback(call, body, word), rescuer, classes)
    return Qnil if result == Qnil else integer_value(call.vm, result)


@api
def rb_rescue(call: Call, body: Callback, word: Word, handler: Callback, handler_word: Word) -> Word:
    classes = new_array(call.vm, [call.vm.core_class("StandardError")])
    return evilpy_rescue(call, body, word, handler, handler_word, classes)


@api
def rb_ensure(call: Call, body: Callback, word: Word, cleanup: Callback, cleanup_word: Word) -> Word:
    callbacks = _callback(call, body, word), _callback(call, cleanup, cleanup_word)
    return integer_value(call.vm, _support(call, "with_ensure", *callbacks))


def _protected(call: Call, action: Callable[[], int], state: int) -> int:
    try:
        result = action()
    except Unwind as unwind:
        call.runtime.caught = unwind
        if isinstance(unwind, Raise):
            call.runtime.error_info = materialize(call.vm, unwind)
        is_throw = isinstance(unwind, Jump) and unwind.state != BREAK
        write(state, TAG_RAISE if isinstance(unwind, Raise) else TAG_THROW if is_throw else TAG_BREAK, "i")
        return Qnil
    write(state, 0, "i")
    return result


@api
def rb_protect(call: Call, function: Callback, word: Word, state: IntPointer) -> Word:
    return _protected(call, lambda: call.inner("a callback").run(function, word), state)


@api
def rb_eval_string_protect(call: Call, source: bytes, state: IntPointer) -> Value:
    return _protected(call, lambda: rb_eval_string(call, source), state)


@api
def rb_jump_tag(call: Call, state: Int) -> NoReturn:
    caught, call.runtime.caught, call.runtime.error_info = call.runtime.caught, None, Qnil
    raise caught or Raise("LocalJumpError", "rb_jump_tag with nothing that rb_protect caught")
