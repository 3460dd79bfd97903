"""Starting a frame from machine code: binding its arguments, and then inlining it or calling its unit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from evilpy.compiler.iseq import LAST_MATCH
from evilpy.heap.arrays import ary_entry
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import hash_alloc, hash_store
from evilpy.heap.heap import Value
from evilpy.heap.values import has_type
from evilpy.jit.builder import Unreachable
from evilpy.jit.control import meet, walk
from evilpy.jit.ir import BOOL, INT, Node
from evilpy.jit.operands import block_of, context, env_of, family, real
from evilpy.jit.profile import BOXED
from evilpy.jit.snapshots import CONTEXT, LOCALS, SELF, Activation, Operand, Virtual
from evilpy.jit.translator import Generic, Translator
from evilpy.jit.units import MOST_PARAMETERS, Call, Key, Target
from evilpy.model.lookup import find_method
from evilpy.vm.arguments import bind_positional, check_count
from evilpy.vm.code import Code
from evilpy.vm.frames import new_env
from structs.ruby26 import T_ARRAY, Qundef

# Sizes are in instructions.
TINY, SMALL, BUDGET, HARD_BUDGET = 14, 70, 450, 2500
DEEPEST_INLINING = 14


class Arguments(NamedTuple):
    positional: Sequence[Operand]
    keywords: dict[Value, Operand]
    block: Operand
    consumed: int  # how many values the instruction takes from the stack
    result: Node | None = None  # what the call gives in place of its own result, as under `new`


def bind(t: Translator, code: Code, arguments: Arguments, strict: bool) -> list[Operand]:
    """The values of the parameters. Whatever would raise is left to the interpreter."""
    parameters, positional, given = code.iseq.parameters, list(arguments.positional), dict(arguments.keywords)
    if given and not parameters.keywords and not parameters.kwrest:
        if parameters.no_keywords:
            raise Generic
        positional.append(new_hash(t, [(t.value(key), value) for key, value in given.items()]))
        given = {}
    elif not strict and parameters.spreads and len(positional) == 1 and not given:
        is_fixed = not (parameters.optional or parameters.rest or parameters.post)
        positional = spread(t, positional[0], parameters.lead if is_fixed else None)
    try:
        if strict:
            check_count(parameters, len(positional), bool(given))
    except Raise:
        raise Generic from None
    undefined = t.const(Qundef)
    values = bind_positional(parameters, positional, t.nil, undefined, lambda rest: Virtual("array", tuple(rest)))
    for key, (_, is_required) in zip(code.keyword_symbols, parameters.keywords, strict=True):
        if is_required and key not in given:
            raise Generic
        values.append(given.pop(key, undefined))
    if parameters.kwrest:
        values.append(new_hash(t, [(t.value(key), value) for key, value in given.items()]))
    elif given:
        raise Generic
    return values + [arguments.block] * parameters.block


def new_hash(t: Translator, pairs: Sequence[tuple[Operand, Operand]]) -> Node:
    words = [(real(t, key), real(t, value)) for key, value in pairs]
    table: Node = t.kernels.call(hash_alloc, t.vm.cHash)
    for key, value in words:
        t.kernels.call(hash_store, table, key, value)
    return t.know(table, t.vm.cHash)


def spread(t: Translator, value: Operand, count: int | None) -> list[Operand]:
    """The elements of what stands for several values: all of them, or at least the first `count`."""
    vm, kind = t.vm, t.kind(value) & ~BOXED
    if isinstance(value, Virtual) and value.shape == "array":
        return list(value.parts)
    if kind in t.tags and not find_method(vm, kind, vm.intern("to_ary")) and has_no_ghosts(t, kind):
        return [value]
    if count is None:
        raise Generic
    array = real(t, value)
    t.guard(t.kernels.call(has_type, array, T_ARRAY), "kernel")
    return [t.kernels.call(ary_entry, array, index) for index in range(count)]


def has_no_ghosts(t: Translator, klass: Value) -> bool:
    """Whether a class leaves method_missing and respond_to? as the core library has them."""
    vm = t.vm
    t.assert_version(klass)
    names = ("method_missing", "respond_to?", "respond_to_missing?")
    methods = (find_method(vm, klass, vm.intern(name)) for name in names)
    return all(not method or vm.me_owner[method.entry] in (vm.cBasicObject, vm.mKernel) for method in methods)


def is_worth_inlining(t: Translator, code: Code, arguments: Arguments, is_own_block: bool = False) -> bool:
    size, activation = len(code.iseq.instructions), t.activation
    copies = sum(each.code is code for each in activation.chain)
    if activation.level >= DEEPEST_INLINING or t.instruction_count + size > HARD_BUDGET:
        return False
    # Either of these would otherwise move variables to the heap, and keep a loop apart from its body.
    if is_own_block or (isinstance(arguments.block, Virtual) and (code.iseq.core or not copies)):
        return True
    if copies:
        return False
    if size <= TINY or (code.iseq.core and size <= SMALL):
        return t.instruction_count < 2 * BUDGET
    return size <= SMALL and t.instruction_count + size <= BUDGET and not t.compiler.is_heavy(code)


def new_activation(t: Translator, code: Code, arguments: Arguments, **fields: object) -> Activation:
    parent = t.activation
    owner = (parent.owner if parent.code.iseq.core else t.site) if code.iseq.core else None
    key, flow = (*parent.key, t.pc, code.slot), t.compiler.flow(code)
    t.value(code.slot)
    return Activation(code, flow, parent, t.pc, key, owner, result=arguments.result, **fields)  # type: ignore[arg-type]


def push_row(t: Translator, activation: Activation, row: list[Operand | None], consumed: int) -> None:
    """Gives a frame its self, block, variables and stack. Up to its last step, the call can still be run again."""
    iseq = activation.code.iseq
    end = LOCALS + len(iseq.locals)
    row += [t.nil] * (end - len(row))
    if LAST_MATCH in iseq.locals:  # builtins set $~ in their caller's frame
        t.plan.needs_env.add(activation.key)
    if activation.key in t.plan.needs_env and not activation.env:
        activation.env = _capture(t, activation, row)
    if activation.env:
        row[LOCALS:end] = [None] * len(iseq.locals)
    # What was made real since the operands were read is real in the new frame too.
    t.path.slots.append(row)
    for value in row.copy():
        _catch_up(t, value)
    if activation.parent:
        t.replace(consumed)
        t.without_dead(t.row, t.pc + 1)


def _catch_up(t: Translator, value: Operand | None) -> None:
    if isinstance(value, Virtual):
        for part in value.parts:
            _catch_up(t, part)
        if value.identity in t.path.known:
            real(t, value)


def _capture(t: Translator, activation: Activation, row: list[Operand | None]) -> Node:
    vm, code, home = t.vm, activation.code, activation.home
    self, block, *variables = (real(t, value) if value else None for value in row[: LOCALS + len(code.iseq.locals)])
    outer = env_of(t, home) if home else activation.outer or t.const(0)
    block = block or (real(t, block_of(t, home)) if home else t.read(vm.env_block, outer))
    scope = {column: context(t, activation, name) for name, column in CONTEXT.items()}
    env: Node = t.kernels.call(new_env, len(variables), outer, code.slot, self)
    for column, value in {"env_block": block, **scope}.items():
        t.store(t.field(getattr(vm, column)), env, value)
    for slot, variable in enumerate(variables):
        t.store(family(t, vm.env_locals, "local", slot), t.offset(env, slot), variable or t.nil)
    return env


def inline(t: Translator, activation: Activation, row: list[Operand | None], consumed: int) -> None:
    push_row(t, activation, row, consumed)
    walk(t, activation, 0)
    meet(t, activation.returns, t.pc + 1)


def finish_frame(t: Translator, activation: Activation, value: Operand) -> None:
    """Returns from a frame, which need not be the innermost."""
    if not activation.parent:
        t.emit("return", "void", real(t, value))
    else:
        value = outliving(t, activation.result or value, activation.level)
        del t.path.slots[activation.level :]
        t.path.slots[-1].append(value)
        activation.returns.append(t.path)
    raise Unreachable


def outliving(t: Translator, value: Operand, level: int) -> Operand:
    """A value that is to outlast the frames from `level` up."""
    return real(t, value) if _holds_block(value, level) else value


def _holds_block(value: Operand, level: int) -> bool:
    if not isinstance(value, Virtual):
        return False
    return value.home.level >= level if value.home else any(_holds_block(part, level) for part in value.parts)


def call_unit(t: Translator, key: Key, passed: Sequence[Operand], arguments: Arguments, cref: Value = 0) -> None:
    """`passed` is self, then a method's block or a block's environment, and then the parameters."""
    if len(passed) > 2 + MOST_PARAMETERS:
        raise Generic
    target = t.compiler.called_target(key, cref)
    t.unit.constants.update(filter(None, (key.iseq, key.entry, key.defined_class, cref)))
    words = [real(t, value) for value in passed]
    call_address(t, t.read(t.compiler.cell_words, target.cell), words, arguments, target)


def call_address(t: Translator, address: Node, words: list[Node], arguments: Arguments, target: Target | None) -> None:
    fallback, t.fallback = t.fallback, None
    t.guard(t.pure("has_room", BOOL), "stack")
    t.fallback = fallback
    result = arguments.result
    snapshot = t.spill(arguments.consumed, *[result] if result else [])
    name = target.name if target else "indirect"
    returned = t.emit("call", INT, address, *words, data=Call(name, snapshot, target, result))
    t.after_call([result or returned])


def self_of(t: Translator, activation: Activation) -> Operand:
    value: Operand = t.path.slots[activation.level][SELF]
    return value
