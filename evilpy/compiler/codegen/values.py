"""Code for literals, variables and definitions."""

from collections.abc import Sequence
from itertools import groupby

from evilpy.compiler.codegen.assembly import Label
from evilpy.compiler.codegen.builder import Builder, branches_on, emits
from evilpy.compiler.iseq import ArrayOf, CallInfo, ClassInfo, IntegerRange, Str, Sym
from evilpy.compiler.tree import (
    NIL,
    ArrayLiteral,
    ClassDefinition,
    ConstantName,
    HashLiteral,
    Interpolation,
    Literal,
    LocalVariable,
    MethodDefinition,
    Node,
    Operation,
    Scope,
    Splat,
    Variable,
)

_BATCH = 256  # a long literal is built this many values at a time, so that the stack stays shallow
_MERGE = CallInfo("hash_merge_kwd", 2)
_TO_S = CallInfo("to_s", fcall=True)
_WITHOUT_EFFECT = frozenset({"putself", "putstring", "getspecial", "newlambda"})


@emits(Literal)
def _literal(builder: Builder, node: Literal, used: bool) -> None:
    if used:
        builder.emit("putnil" if node.value is None else "putobject", node.value)


@branches_on(Literal)
def _branch_on_literal(builder: Builder, node: Literal, target: Label, when: bool) -> None:
    if (node.value is not None and node.value is not False) == when:
        builder.emit("jump", target)


@emits(Operation)
def _operation(builder: Builder, node: Operation, used: bool) -> None:
    if used or node.instruction not in _WITHOUT_EFFECT:
        for each in node.inputs:
            builder.push(each)
        operand = builder.child(node.operand) if isinstance(node.operand, Scope) else node.operand
        builder.emit(node.instruction, operand, node.line)
        builder.drop(not used)


@emits(LocalVariable)
def _local(builder: Builder, node: LocalVariable, used: bool) -> None:
    if used:
        builder.emit("getblockparam" if _is_block_parameter(node) else "getlocal", builder.locate(node))


@branches_on(LocalVariable)
def _branch_on_local(builder: Builder, node: LocalVariable, target: Label, when: bool) -> None:
    push_block(builder, node)
    builder.emit("branchif" if when else "branchunless", target)


def push_block(builder: Builder, node: Node) -> None:
    """Push a value that is only tested or passed on as a block, so that a &block parameter need not become a Proc."""
    if type(node) is LocalVariable and _is_block_parameter(node):
        builder.emit("getblockparamproxy", builder.locate(node))
    else:
        builder.push(node)


def _is_block_parameter(node: LocalVariable) -> bool:
    shape = node.scope.parameters
    return shape.block and node.scope.slot(node.name) == (
        shape.lead + shape.optional + shape.rest + shape.post + len(shape.keywords) + shape.kwrest
    )


@emits(Variable)
def _variable(builder: Builder, node: Variable, used: bool) -> None:
    if used or node.kind == "classvariable":  # which raises when it is not set
        builder.emit("get" + node.kind, node.name)
        builder.drop(not used)


@emits(ConstantName)
def _constant(builder: Builder, node: ConstantName, used: bool) -> None:
    if node.base is None:
        builder.emit("opt_getconstant_path", node.name)
    else:
        builder.push(node.base)
        builder.emit("getconstant", node.name, node.line)
    builder.drop(not used)


@emits(Interpolation)
def _interpolation(builder: Builder, node: Interpolation, used: bool) -> None:
    base = builder.depth
    for part in node.parts:
        if builder.depth - base == _BATCH:
            builder.emit("concatstrings", _BATCH)
        builder.push(part)
        if not (type(part) is Literal and type(part.value) is Str):
            builder.emit("dup")
            builder.emit("objtostring", _TO_S)
            builder.emit("anytostring")
    builder.emit("concatstrings", builder.depth - base)
    match node.parts[0]:
        case Literal(Str(_, "US-ASCII" | "BINARY")) as first:
            builder.push(first)
            builder.emit("invokebuiltin", CallInfo("in_source_encoding", 2))
    builder.drop(not used)


@emits(ArrayLiteral)
def _array(builder: Builder, node: ArrayLiteral, used: bool) -> None:
    constants = [each.value for each in node.items if type(each) is Literal and type(each.value) is not IntegerRange]
    if constants and len(constants) == len(node.items):
        builder.emit("duparray", ArrayOf(tuple(constants)))
    else:
        push_array(builder, node.items)
    builder.drop(not used)


def push_array(builder: Builder, items: Sequence[Node]) -> None:
    """Push a fresh array of `items`, with their splats spread."""
    started, waiting = False, 0
    for item in items:
        if waiting == _BATCH or (waiting and type(item) is Splat):
            builder.emit("pushtoarray" if started else "newarray", waiting)
            started, waiting = True, 0
        if type(item) is Splat:
            builder.push(item.value)
            builder.emit("concattoarray" if started else "splatarray")
            started = True
        else:
            builder.push(item)
            waiting += 1
    if waiting or not started:
        builder.emit("pushtoarray" if started else "newarray", waiting)


@emits(HashLiteral)
def _hash(builder: Builder, node: HashLiteral, used: bool) -> None:
    base = builder.depth
    if not node.pairs or node.pairs[0][0] is None:
        builder.emit("newhash", 0)
    for is_splat, run in groupby(node.pairs, lambda pair: pair[0] is None):
        pairs = list(run)
        step = 1 if is_splat else _BATCH // 2
        for first in range(0, len(pairs), step):
            batch = pairs[first : first + step]
            for key, value in batch:
                if key is not None:
                    builder.push(frozen(key))  # a hash would freeze a copy of a string key anyway
                builder.push(value)
            if not is_splat:
                builder.emit("newhash", 2 * len(batch))
            if builder.depth == base + 2:
                builder.emit("invokebuiltin", _MERGE)
    builder.drop(not used)


def plain_string(node: Node | None) -> Str | None:
    """The text of a string literal that would make a fresh string."""
    return node.operand if type(node) is Operation and isinstance(node.operand, Str) else None


def frozen(node: Node) -> Node:
    text = plain_string(node)
    return node if text is None else Literal(text, node.line)


@emits(MethodDefinition)
def _method(builder: Builder, node: MethodDefinition, used: bool) -> None:
    if node.singleton is not None:
        builder.push(node.singleton)
    instruction = "definemethod" if node.singleton is None else "definesmethod"
    builder.emit(instruction, (node.scope.name, builder.child(node.scope)), node.line)
    builder.compute(Literal(Sym(node.scope.name)), used)


@emits(ClassDefinition)
def _class(builder: Builder, node: ClassDefinition, used: bool) -> None:
    builder.push(node.base or Operation("putspecialobject", "const_base"))
    builder.push(node.superclass or NIL)
    scoped = node.base is not None and node.kind != "singleton"
    info = ClassInfo(node.kind, node.name, builder.child(node.scope), scoped, node.superclass is not None)
    builder.emit("defineclass", info, node.line)
    builder.drop(not used)
