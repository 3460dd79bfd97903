"""Code for method calls, super and yield."""

from collections.abc import Sequence

from evilpy.compiler.codegen.assembly import Label
from evilpy.compiler.codegen.builder import Builder, branches_on, emits
from evilpy.compiler.codegen.values import plain_string, push_array, push_block
from evilpy.compiler.iseq import CallInfo, Local, Sym
from evilpy.compiler.opcodes import SPECIALIZED
from evilpy.compiler.tree import ArrayLiteral, Call, HashLiteral, Literal, Node, Operation, Scope, Splat, is_self

_INSTRUCTIONS = {"super": "invokesuper", "zsuper": "invokesuper", "yield": "invokeblock", "builtin": "invokebuiltin"}
_ON_STRING_LITERAL = {"freeze": "opt_str_freeze", "-@": "opt_str_uminus"}
_ON_ARRAY_LITERAL = {("max", 0), ("min", 0), ("hash", 0), ("pack", 1)}


@emits(Call)
def _chain(builder: Builder, node: Call, used: bool) -> None:
    """A loop and not recursion, because `a + b + c + ...` and `a.b.c...` nest as deep as they are long."""
    chain = [node]
    while type(receiver := chain[-1].receiver) is Call:
        chain.append(receiver)
    first = chain[-1]
    if _call_on_literal(builder, first):
        chain.pop()
    elif first.receiver is not None:
        builder.push(first.receiver)
    elif first.style not in ("yield", "builtin"):
        builder.emit("putself", None, first.line)
    for call in reversed(chain):
        _call(builder, call)
    builder.drop(not used)


@branches_on(Call)
def _branch_on_call(builder: Builder, node: Call, target: Label, when: bool) -> None:
    # A program may redefine `!`, but the core library must not notice.
    if builder.core and node.name == "!" and node.receiver is not None:
        builder.branch(node.receiver, target, not when)
    else:
        builder.branch_on_value(node, target, when)


def _call_on_literal(builder: Builder, node: Call) -> bool:
    """Emit a call whose receiver need not be made unless the method was redefined, if this is one."""
    receiver, argc = node.receiver, len(node.arguments)
    if node.block or node.keywords:
        return False
    if node.name in _ON_STRING_LITERAL and not argc and (text := plain_string(receiver)):
        builder.emit(_ON_STRING_LITERAL[node.name], (text, CallInfo(node.name)), node.line)
        return True
    if type(receiver) is not ArrayLiteral or (node.name, argc) not in _ON_ARRAY_LITERAL:
        return False
    values = [*receiver.items, *node.arguments]
    if len(values) > 256 or any(type(value) is Splat for value in values):
        return False
    if all(type(item) is Literal for item in receiver.items):
        return False  # as in CRuby, where a constant array is a duparray
    for value in values:
        builder.push(value)
    builder.emit("opt_newarray_send", (len(receiver.items), CallInfo(node.name, argc)), node.line)
    return True


def _call(builder: Builder, node: Call) -> None:
    """Emit a call whose receiver is on the stack already."""
    skip = None
    if node.style == "safe":
        skip = builder.label()
        builder.emit("dup")
        builder.emit("branchnil", skip)
    elif node.style == "zsuper":
        node = _with_own_parameters(builder.scope, node)
    argc, splat = push_positional(builder, node.arguments)
    keywords = _push_keywords(builder, node.keywords) if node.keywords else ()
    block = None
    if isinstance(node.block, Scope):
        block = builder.child(node.block)
    elif node.block is not None:
        push_block(builder, node.block)
    info = CallInfo(
        node.name,
        argc,
        splat,
        keywords,
        kw_splat=node.keywords is not None and not keywords,
        block_arg=node.block is not None and block is None,
        block=block,
        fcall=node.receiver is None or is_self(node.receiver),
        vcall=node.style == "variable",
        zsuper=node.style == "zsuper",
    )
    builder.emit(_INSTRUCTIONS.get(node.style) or send_instruction(info), info, node.line)
    if skip:
        builder.place(skip)


def send_instruction(info: CallInfo) -> str:
    if info.block or info.block_arg:
        return "send"
    if info.splat or info.keywords or info.kw_splat:
        return "opt_send_without_block"
    return SPECIALIZED.get((info.name, info.argc), "opt_send_without_block")


def push_positional(builder: Builder, arguments: Sequence[Node]) -> tuple[int, bool]:
    """Push arguments, all from the first splat on as one array. Return their count, and whether there is that array."""
    for index, argument in enumerate(arguments):
        if type(argument) is Splat or index == 256:
            push_array(builder, arguments[index:])
            return index + 1, True
        builder.push(argument)
    return len(arguments), False


def _push_keywords(builder: Builder, keywords: HashLiteral) -> tuple[str, ...]:
    """Push one value for each name and return the names, or else push a hash and return none."""
    names = tuple(key.value.name for key, _ in keywords.pairs if type(key) is Literal and type(key.value) is Sym)
    if len(set(names)) < len(keywords.pairs) or len(names) > 256:
        builder.push(keywords)
        return ()
    for _, value in keywords.pairs:
        builder.push(value)
    return names


def _with_own_parameters(scope: Scope, node: Call) -> Call:
    """A bare `super` passes on what the method's parameters hold now."""
    level = 0
    while scope.parent is not None:
        level, scope = level + 1, scope.parent
    shape = scope.parameters
    slots = (Operation("getlocal", Local(slot, level)) for slot in range(len(scope.parameter_names)))
    arguments: list[Node] = [next(slots) for _ in range(shape.lead + shape.optional)]
    arguments += [Splat(next(slots))] if shape.rest else []
    arguments += [next(slots) for _ in range(shape.post)]
    pairs: list[tuple[Node | None, Node]] = [(Literal(Sym(name)), next(slots)) for name, _ in shape.keywords]
    if shape.kwrest:
        pairs.insert(0, (None, next(slots)))
    return node._replace(arguments=arguments, keywords=HashLiteral(pairs) if pairs else None)
