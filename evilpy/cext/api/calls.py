"""Calling Ruby from C: methods, blocks, procs and source text."""

from __future__ import annotations

from evilpy.cext.boundary import Call
from evilpy.cext.core_methods import call_core
from evilpy.cext.signatures import Id, IdName, Int, Truth, Values, api, declare, forward
from evilpy.core.objects.procs import required_proc
from evilpy.heap.arrays import ary_values
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import hash_dup, hash_size
from evilpy.heap.heap import Value
from evilpy.model.hierarchy import class_of, is_kind_of
from evilpy.model.lookup import find_super_method, link_of
from evilpy.vm import conversions
from evilpy.vm.evaluation import binding_of, start_eval, top_binding
from evilpy.vm.frames import is_proc
from evilpy.vm.invocation import start_block, start_call, start_method, start_missing, to_block
from evilpy.vm.machine import Machine
from structs.ruby26 import T_ARRAY, Qnil, Qundef


def with_keywords(vm: Machine, arguments: list[Value], keywords: bool) -> tuple[list[Value], bool]:
    """The VM wants a Hash of keywords to be fresh and not empty."""
    if not (keywords and arguments):
        return arguments, False
    table = conversions.to_hash(vm, arguments[-1])
    return ([*arguments[:-1], hash_dup(vm, table)], True) if hash_size(vm, table) else (arguments[:-1], False)


def funcall(
    vm: Machine,
    receiver: Value,
    name: str,
    arguments: list[Value],
    block: Value = Qnil,
    keywords: bool = False,
    public_only: bool = False,
) -> Value:
    arguments, keywords = with_keywords(vm, arguments, keywords)
    return vm.finish(start_call(vm, receiver, vm.intern(name), arguments, block, keywords, public_only))


# Methods


@declare("rb_funcall2")
def rb_funcallv(vm: Machine, receiver: Value, name: Id, arguments: Values) -> Value:
    return vm.finish(start_call(vm, receiver, name, arguments))


@api
def rb_funcallv_kw(vm: Machine, receiver: Value, name: IdName, arguments: Values, keywords: bool) -> Value:
    return funcall(vm, receiver, name, arguments, keywords=keywords)


@declare("rb_funcall3")
def rb_funcallv_public(vm: Machine, receiver: Value, name: IdName, arguments: Values) -> Value:
    return funcall(vm, receiver, name, arguments, public_only=True)


@api
def rb_funcallv_public_kw(vm: Machine, receiver: Value, name: IdName, arguments: Values, keywords: bool) -> Value:
    return funcall(vm, receiver, name, arguments, keywords=keywords, public_only=True)


@api
def rb_funcall_with_block(vm: Machine, receiver: Value, name: IdName, arguments: Values, block: Value) -> Value:
    return rb_funcall_with_block_kw(vm, receiver, name, arguments, block, False)


@api
def rb_funcall_with_block_kw(
    vm: Machine, receiver: Value, name: IdName, arguments: Values, block: Value, keywords: bool
) -> Value:
    return funcall(vm, receiver, name, arguments, to_block(vm, block), keywords, public_only=True)


@api
def rb_funcall_passing_block(call: Call, receiver: Value, name: IdName, arguments: Values) -> Value:
    return rb_funcall_passing_block_kw(call, receiver, name, arguments, False)


@api
def rb_funcall_passing_block_kw(call: Call, receiver: Value, name: IdName, arguments: Values, keywords: bool) -> Value:
    return funcall(call.vm, receiver, name, arguments, call.block, keywords, public_only=True)


@api
def rb_apply(vm: Machine, receiver: Value, name: IdName, arguments: Value) -> Value:
    return funcall(vm, receiver, name, ary_values(vm, conversions.to_ary(vm, arguments)))


@api
def rb_check_funcall(vm: Machine, receiver: Value, name: IdName, arguments: Values) -> Value:
    return conversions.check_call(vm, receiver, name, *arguments)


@api
def rb_obj_call_init(call: Call, instance: Value, arguments: Values) -> None:
    rb_obj_call_init_kw(call, instance, arguments, False)


@api
def rb_obj_call_init_kw(call: Call, instance: Value, arguments: Values, keywords: bool) -> None:
    funcall(call.vm, instance, "initialize", arguments, call.block, keywords)


@api
def rb_call_super(call: Call, arguments: Values) -> Value:
    return rb_call_super_kw(call, arguments, False)


@api
def rb_call_super_kw(call: Call, arguments: Values, keywords: bool) -> Value:
    vm, receiver = call.vm, call.receiver
    if not call.entry:
        raise Raise("RuntimeError", "super called outside of method")
    klass, name = class_of(vm, receiver), rb_frame_this_func(call)
    arguments, keywords = with_keywords(vm, arguments, keywords)
    if method := find_super_method(vm, klass, link_of(vm, klass, vm.me_owner[call.entry]), name):
        return vm.finish(start_method(vm, method, receiver, arguments, call.block, keywords))
    return vm.finish(start_missing(vm, receiver, name, arguments, call.block, keywords, "super"))


@api
def rb_frame_this_func(call: Call) -> Id:
    return call.entry and call.vm.def_original_id[call.vm.me_def[call.entry]]


@api
def rb_frame_callee(call: Call) -> Id:
    return call.entry and call.vm.me_called_id[call.entry]


@api
def rb_current_receiver(call: Call) -> Value:
    return call.receiver


@api
def rb_respond_to(vm: Machine, value: Value, name: IdName) -> bool:
    return conversions.responds_to(vm, value, name)


@api
def rb_obj_respond_to(vm: Machine, value: Value, name: IdName, private_too: bool) -> bool:
    return conversions.responds_to(vm, value, name, private_too)


@api
def evilpy_keyword_given_p(call: Call) -> bool:
    return call.keywords


@api
def evilpy_call_through_python(call: Call, arguments: Values) -> Value:
    """For the calls from machine code that the shim does not make itself."""
    vm = call.vm
    return call.runtime.methods[vm.def_body[vm.me_def[call.entry]]].call(vm, call.receiver, arguments, Qnil, False)


# Blocks and procs


@api
def evilpy_block_given_p(call: Call) -> bool:
    return call.block != Qnil


@api
def rb_need_block(call: Call) -> None:
    if call.block == Qnil:
        raise Raise("LocalJumpError", "no block given", reason=call.vm.symbol("noreason"))


@api
def rb_yield(call: Call, value: Value) -> Value:
    return rb_yield_values2(call, [] if value == Qundef else [value])


@api
def rb_yield_values2(call: Call, values: Values) -> Value:
    return rb_yield_values_kw(call, values, False)


@api
def rb_yield_values_kw(call: Call, values: Values, keywords: bool) -> Value:
    rb_need_block(call)
    values, keywords = with_keywords(call.vm, values, keywords)
    return call.vm.finish(start_block(call.vm, call.block, values, keywords=keywords))


@api
def rb_yield_splat(call: Call, values: Value) -> Value:
    array = conversions.try_convert(call.vm, values, T_ARRAY, "to_ary")
    if array == Qnil:
        raise Raise("ArgumentError", "not an array")
    return rb_yield_values2(call, ary_values(call.vm, array))


@api
def rb_block_proc(call: Call) -> Value:
    return required_proc(call.vm, call.block)


@api
def rb_obj_is_proc(vm: Machine, value: Value) -> Truth:
    return is_proc(vm, value)


@api
def rb_proc_call_with_block(vm: Machine, proc: Value, arguments: Values, block: Value) -> Value:
    return rb_proc_call_with_block_kw(vm, proc, arguments, block, False)


@api
def rb_proc_call_with_block_kw(vm: Machine, proc: Value, arguments: Values, block: Value, keywords: bool) -> Value:
    arguments, keywords = with_keywords(vm, arguments, keywords)
    return call_core(vm, "Proc", "call", proc, *arguments, block=to_block(vm, block), keywords=keywords)


@api
def rb_proc_call_kw(vm: Machine, proc: Value, arguments: Value, keywords: bool) -> Value:
    return rb_proc_call_with_block_kw(vm, proc, ary_values(vm, conversions.to_ary(vm, arguments)), Qnil, keywords)


@api
def rb_proc_call(vm: Machine, proc: Value, arguments: Value) -> Value:
    return rb_proc_call_kw(vm, proc, arguments, False)


@api
def rb_proc_arity(vm: Machine, proc: Value) -> Int:
    return call_core(vm, "Proc", "arity", proc) >> 1


@api
def rb_each(call: Call, collection: Value) -> Value:
    return call.vm.call(collection, "each", block=call.block)


@api
def rb_obj_instance_eval(call: Call, arguments: Values, receiver: Value) -> Value:
    return call_core(call.vm, "Kernel", "instance_eval", receiver, *arguments, block=call.block)


@api
def rb_obj_instance_exec(call: Call, arguments: Values, receiver: Value) -> Value:
    return call_core(call.vm, "Kernel", "instance_exec", receiver, *arguments, block=call.block)


@api
def rb_mod_module_eval(call: Call, arguments: Values, module: Value) -> Value:
    return call_core(call.vm, "Module", "module_eval", module, *arguments, block=call.block)


@api
def rb_mod_module_exec(call: Call, arguments: Values, module: Value) -> Value:
    return call_core(call.vm, "Module", "module_exec", module, *arguments, block=call.block)


@api
def rb_method_call(call: Call, arguments: Values, method: Value) -> Value:
    return call_core(call.vm, "Method", "call", method, *arguments, block=call.block)


@api
def rb_obj_is_method(vm: Machine, value: Value) -> Truth:
    return any(is_kind_of(vm, value, vm.core_class(name)) for name in ("Method", "UnboundMethod"))


forward("Proc", 0, rb_proc_lambda_p="lambda?")

# Source text


@api
def rb_binding_new(vm: Machine) -> Value:
    frame = vm.program_frame()
    return binding_of(vm, frame) if frame else top_binding(vm)


@api
def rb_eval_string(call: Call, source: bytes) -> Value:
    """In the scope of the Ruby code that called C, but with the C method's receiver as self."""
    vm = call.vm
    return vm.finish(start_eval(vm, source, rb_binding_new(vm), "eval", self=call.receiver if call.entry else vm.main))
