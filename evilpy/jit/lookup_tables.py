"""Calls that reach too many classes or blocks to test for each: machine code looks its callee up in a small table.

A send's key is the class's serial, so its entries need no version guard. On a miss the interpreter makes the call, and
the entry is filled in if the callee has machine code that takes these arguments as they are.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from evilpy.heap.heap import WORD, Value
from evilpy.jit.control import choose
from evilpy.jit.fallback import run_in_python
from evilpy.jit.frames import Arguments, call_address
from evilpy.jit.ir import Node
from evilpy.jit.operands import env_field, real
from evilpy.jit.profile import BOXED, block_kind, kind_of
from evilpy.jit.snapshots import Operand
from evilpy.jit.translator import Generic, Translator
from evilpy.jit.units import CALLED, MOST_PARAMETERS, Key
from evilpy.model.hierarchy import class_of, ext_of
from evilpy.model.lookup import find_method
from evilpy.model.methods import PUBLIC
from evilpy.vm.code import Code
from evilpy.vm.frames import Frame, is_proc, proc_to_block
from evilpy.vm.instructions.calls import CallSite
from structs.evilvm import BLOCK_IS_LAMBDA

ENTRIES = 128
ENTRY_SIZE = 2 * WORD  # a key and an address

# Gives the key and the callee for the operands of a miss, if the table can hold them.
Resolver = Callable[[Frame], tuple[int, Key] | None]


def send_through_table(t: Translator, site: CallSite, receiver: Operand, arguments: Arguments) -> None:
    vm, count = t.vm, len(arguments.positional)

    def resolve(frame: Frame) -> tuple[int, Key] | None:
        kind = kind_of(vm, frame.stack[0])
        has_two_forms = kind & ~BOXED in (vm.cInteger, vm.cFloat, vm.cSymbol)  # with one serial
        method = find_method(vm, kind, site.name) if kind and not has_two_forms else None
        if not method or not isinstance(method.body, Code) or method.body.plain_argc != count:
            return None
        if method.visibility != PUBLIC and not site.info.fcall:
            return None
        key = Key(method.body.slot, CALLED, kind, method.entry, method.defined_class)
        return vm.ext_class_serial[ext_of(vm, kind)], key

    word = real(t, receiver)
    serial = t.read(vm.ext_class_serial, t.kernels.call(ext_of, t.kernels.call(class_of, word)))
    _through_table(t, serial, [word, arguments.block], arguments, resolve)


def yield_through_table(t: Translator, block: Node, arguments: Arguments) -> None:
    vm, count = t.vm, len(arguments.positional)
    is_yield = t.activation.code.iseq.instructions[t.pc].name == "invokeblock"

    def resolve(frame: Frame) -> tuple[int, Key] | None:
        called: Value = frame.block if is_yield else frame.stack[0]
        iseq, is_lambda = block_kind(vm, proc_to_block(vm, called) if is_proc(vm, called) else called)
        code = vm.codes.get(iseq)
        if not code or code.plain_argc != count or (count == 1 and code.iseq.parameters.spreads):
            return None
        return iseq + BLOCK_IS_LAMBDA * is_lambda * ENTRIES**4, Key(iseq, CALLED, is_lambda=is_lambda)

    lambda_bit = t.op("mul", t.op("and", env_field(t, "flags", block), BLOCK_IS_LAMBDA), ENTRIES**4)
    word = t.op("add", env_field(t, "block_code", block), lambda_bit)
    _through_table(t, word, [env_field(t, name, block) for name in ("block_self", "block_ep")], arguments, resolve)


def _position(word: int) -> int:
    return ((word ^ word >> 7) & ENTRIES - 1) * ENTRY_SIZE


def _through_table(
    t: Translator, word: Node, first: Sequence[Operand], arguments: Arguments, resolve: Resolver
) -> None:
    if arguments.keywords or arguments.result or len(arguments.positional) > MOST_PARAMETERS:
        raise Generic
    compiler = t.compiler
    table = compiler.new_table(t.unit, ENTRIES * ENTRY_SIZE)
    words = [real(t, value) for value in (*first, *arguments.positional)]
    position = t.op("and", t.op("xor", word, t.op("ashr", word, 7)), ENTRIES - 1)
    entry = t.op("add", t.op("mul", position, ENTRY_SIZE), t.const(table))
    address = t.read(compiler.cell_words, t.offset(entry, 1))
    is_hit = t.op("and", t.op("eq", t.read(compiler.cell_words, entry), word), t.negate(t.op("eq", address, 0)))

    def fill(frame: Frame) -> None:
        found = resolve(frame)
        if found and (unit := compiler.called_target(found[1]).unit):
            place = table + _position(found[0])
            compiler.cell_words[place], compiler.cell_words[place + WORD] = found[0], unit.address

    hit = partial(call_address, t, address, words, arguments, None)
    choose(t, [(lambda: is_hit, hit), (lambda: t.true, partial(run_in_python, t, fill))], "")
