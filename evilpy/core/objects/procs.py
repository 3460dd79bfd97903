"""Proc: a block as an object."""

from __future__ import annotations

from evilpy.core.objects.copying import copy_variables
from evilpy.core.objects.methods import block_signature, method_behind
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import new_text
from evilpy.model.classes import any_to_s
from evilpy.model.hierarchy import obj_class
from evilpy.model.ivars import ivar_set
from evilpy.vm.arguments import arity_error
from evilpy.vm.builtins import Int, builtin, primitive
from evilpy.vm.code import loaded_iseq
from evilpy.vm.conversions import inspect
from evilpy.vm.evaluation import new_binding
from evilpy.vm.frames import block_to_proc, is_proc, new_block, proc_to_block
from evilpy.vm.invocation import start_block, symbol_block
from evilpy.vm.machine import Machine
from structs.evilvm import BLOCK_IS_LAMBDA
from structs.ruby26 import Qnil


@kernel
def required_proc(vm: Machine, block: Value) -> Value:
    if block == Qnil:
        raise Raise("ArgumentError", "tried to create Proc object without a block")
    return block_to_proc(vm, block)


def _copy_as(vm: Machine, proc: Value, klass: Value) -> Value:
    """A block remembers its one Proc, so another Proc needs another block."""
    block = proc_to_block(vm, proc)
    twin = new_block(vm, vm.block_code[block], vm.block_ep[block], vm.block_self[block])
    vm.flags[twin] |= vm.flags[block] & BLOCK_IS_LAMBDA
    copy = block_to_proc(vm, twin)
    vm.klass[copy] = klass
    return copy_variables(vm, copy, proc)


@builtin("Proc.new")
def proc_new(vm: Machine, self: Value, *arguments: Value, block: Value, keywords: bool) -> Value:
    proc = required_proc(vm, block)
    if obj_class(vm, proc) != self:
        proc = _copy_as(vm, proc, self)
    vm.call(proc, "initialize", *arguments, block=block, keywords=keywords)
    return proc


@builtin("Kernel.#lambda")
@kernel
def lambda_(vm: Machine, self: Value, *, block: Value) -> Value:
    if block != Qnil and vm.block_proc[block] and not vm.flags[block] & BLOCK_IS_LAMBDA:
        raise Raise("ArgumentError", "the lambda method requires a literal block")
    proc = required_proc(vm, block)
    vm.flags[block] |= BLOCK_IS_LAMBDA
    return proc


@builtin("Symbol#to_proc")
def symbol_to_proc(vm: Machine, self: Value) -> Value:
    return block_to_proc(vm, symbol_block(vm, self))


@builtin("Proc#call", "Proc#[]", "Proc#===", "Proc#yield")
def proc_call(vm: Machine, self: Value, *arguments: Value, block: Value, keywords: bool) -> Value:
    return start_block(vm, proc_to_block(vm, self), list(arguments), block, keywords)


@builtin("Proc#lambda?")
@kernel
def is_lambda(vm: Machine, self: Value) -> bool:
    return vm.flags[proc_to_block(vm, self)] & BLOCK_IS_LAMBDA != 0


@builtin("Proc#arity")
def arity(vm: Machine, self: Value) -> Int:
    return block_signature(vm, proc_to_block(vm, self)).arity(is_lambda(vm, self))


@primitive
def proc_parameters(vm: Machine, proc: Value, is_strict: bool) -> list[Value]:
    return block_signature(vm, proc_to_block(vm, proc)).parameter_list(vm, is_strict)


@builtin("Proc#source_location")
def source_location(vm: Machine, self: Value) -> list[Value] | None:
    return block_signature(vm, proc_to_block(vm, self)).location(vm)


@builtin("Proc#binding")
def binding(vm: Machine, self: Value) -> Value:
    block = proc_to_block(vm, self)
    if (method := method_behind(vm, block)) != Qnil:
        return vm.call(vm.call(method, "receiver"), "instance_eval", new_text(vm, "::Kernel.binding"))
    if not vm.block_ep[block] or (iseq := loaded_iseq(vm, vm.block_code[block]).iseq).core:
        raise Raise("ArgumentError", "Can't create Binding from C level Proc")
    return new_binding(vm, vm.block_ep[block], iseq.path, iseq.line)


def _identity(vm: Machine, proc: Value) -> tuple[int, ...]:
    block = proc_to_block(vm, proc)
    return vm.block_code[block], vm.block_ep[block], vm.block_self[block], is_lambda(vm, proc), obj_class(vm, proc)


@builtin("Proc#==", "Proc#eql?")
def is_equal(vm: Machine, self: Value, other: Value) -> bool:
    return is_proc(vm, other) and _identity(vm, self) == _identity(vm, other)


@builtin("Proc#hash")
def proc_hash(vm: Machine, self: Value) -> Int:
    return hash(_identity(vm, self)) >> 2


@builtin("Proc#to_s", "Proc#inspect")
def to_s(vm: Machine, self: Value) -> str:
    block = proc_to_block(vm, self)
    _, path, line = block_signature(vm, block)
    place = f"(&{inspect(vm, vm.block_code[block])})" if not vm.block_ep[block] else f" {path}:{line}" if path else ""
    notes = " (lambda)" * is_lambda(vm, self)
    return f"{any_to_s(vm, self)[:-1]}{place}{notes}>"


@primitive
def copy_proc(vm: Machine, proc: Value) -> Value:
    return _copy_as(vm, proc, obj_class(vm, proc))


@primitive
def mark_proc(vm: Machine, proc: Value, method: Value) -> Value:
    """Makes a Proc answer for the Method that it calls."""
    ivar_set(vm, proc, vm.intern("method"), method)
    return proc


@primitive
def check_argument_count(vm: Machine, proc: Value, count: Int) -> None:
    least, most = block_signature(vm, proc_to_block(vm, proc)).bounds()
    if count < least or (most is not None and count > most):
        raise arity_error(count, least, most)
