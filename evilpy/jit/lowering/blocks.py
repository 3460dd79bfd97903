"""Running a block: one written in an inlined frame, or one on the heap whose code a guard has checked."""

from __future__ import annotations

from functools import partial

from evilpy.heap.heap import Value
from evilpy.heap.values import type_of
from evilpy.jit.control import by_kind, choose, lowers, unprofiled
from evilpy.jit.frames import Arguments, bind, call_unit, inline, is_worth_inlining, new_activation, self_of
from evilpy.jit.ir import Node
from evilpy.jit.lookup_tables import yield_through_table
from evilpy.jit.lowering.arguments import with_arguments
from evilpy.jit.lowering.calls import STARTERS, call_by_name
from evilpy.jit.operands import block_of, env_field, env_of, likely_kinds, real
from evilpy.jit.profile import BlockKind, block_kind
from evilpy.jit.snapshots import Operand, Virtual
from evilpy.jit.translator import Generic, Translator
from evilpy.jit.units import CALLED, Key
from evilpy.model.lookup import CallableMethod
from evilpy.model.methods import BMETHOD
from evilpy.vm.frames import proc_to_block
from evilpy.vm.instructions.calls import CallSite
from structs.evilvm import BLOCK_IS_LAMBDA
from structs.ruby26 import T_IMEMO, T_SYMBOL

MOST_BLOCKS = 3  # that one site tests for


@lowers()
def invokeblock(t: Translator, site: CallSite) -> None:
    with_arguments(t, site, lambda arguments: call_block(t, block_of(t, t.activation), arguments), receivers=0)


def call_block(t: Translator, block: Operand, arguments: Arguments) -> None:
    vm = t.vm
    written = block if isinstance(block, Virtual) else block.origin
    if written and written.shape == "symbol":
        return _call_symbol(t, real(t, written.parts[0]).data, arguments)
    if written and written.home in t.activation.chain:
        return _call_written(t, written, arguments)
    word = real(t, block)
    if word is t.nil:
        raise Generic
    kinds = list(t.profile.blocks)
    if word in t.samples and type_of(vm, t.samples[word]) == T_IMEMO and not t.fallback:
        kinds = [block_kind(vm, t.samples[word])]
    kinds = [kind for kind in kinds if kind[0] in vm.codes or kind[0] & 7]
    if not kinds:
        unprofiled(t)
    if len(kinds) > MOST_BLOCKS:
        return yield_through_table(t, word, arguments)
    cases = [(partial(_is_kind, t, word, kind), partial(_call_known, t, word, kind, arguments)) for kind in kinds]
    return choose(t, cases, "class")


def _call_written(t: Translator, block: Virtual, arguments: Arguments) -> None:
    home, iseq = block.home, block.parts[0]
    assert home and isinstance(iseq, Node)
    code = t.vm.codes[iseq.data]
    parameters = bind(t, code, arguments, strict=False)
    if is_worth_inlining(t, code, arguments, is_own_block=True):
        activation = new_activation(t, code, arguments, home=home)
        inline(t, activation, [self_of(t, home), None, *parameters], arguments.consumed)
    else:
        call_unit(t, Key(code.slot, CALLED), [self_of(t, home), env_of(t, home), *parameters], arguments)


def _is_kind(t: Translator, block: Node, kind: BlockKind) -> Node:
    """Nil has zeros where a block has its code."""
    lambda_bit = t.op("and", env_field(t, "flags", block), BLOCK_IS_LAMBDA)
    is_same_code = t.op("eq", env_field(t, "block_code", block), t.value(kind[0]))
    return t.op("and", is_same_code, t.op("eq", lambda_bit, BLOCK_IS_LAMBDA * kind[1]))


def _call_known(t: Translator, block: Node, kind: BlockKind, arguments: Arguments) -> None:
    iseq, is_lambda = kind
    if type_of(t.vm, iseq) == T_SYMBOL:
        _call_symbol(t, iseq, arguments)
    else:
        key = Key(iseq, CALLED, is_lambda=is_lambda)
        _call_on_heap(t, key, env_field(t, "block_self", block), env_field(t, "block_ep", block), arguments)


def _call_on_heap(t: Translator, key: Key, self: Operand, env: Node, arguments: Arguments) -> None:
    code = t.vm.codes[key.iseq]
    parameters = bind(t, code, arguments, strict=key.is_lambda)
    if is_worth_inlining(t, code, arguments, is_own_block=env in t.samples):
        scope = {"entry": t.value(key.entry), "defined_class": t.value(key.defined_class)} if key.entry else {}
        activation = new_activation(t, code, arguments, outer=env, is_lambda=key.is_lambda, context=scope)
        inline(t, activation, [self, None, *parameters], arguments.consumed)
    else:
        call_unit(t, key, [self, env, *parameters], arguments)


def _call_symbol(t: Translator, symbol: Value, arguments: Arguments) -> None:
    if not arguments.positional:
        raise Generic
    receiver, *others = arguments.positional
    kinds = likely_kinds(t, receiver, t.compiler.profiler.symbol_receivers[symbol])
    name, rest = t.vm.symbol_id(symbol), arguments._replace(positional=others)
    by_kind(t, receiver, kinds, lambda kind: call_by_name(t, name, False, kind, receiver, rest))


def _call_bmethod(t: Translator, method: CallableMethod, kind: int, receiver: Operand, arguments: Arguments) -> None:
    vm = t.vm
    block = proc_to_block(vm, method.body)
    if not vm.block_ep[block]:
        raise Generic
    key = Key(vm.block_code[block], CALLED, kind, method.entry, method.defined_class, is_lambda=True)
    _call_on_heap(t, key, receiver, t.read(vm.block_ep, t.value(block)), arguments)


STARTERS[BMETHOD] = _call_bmethod
