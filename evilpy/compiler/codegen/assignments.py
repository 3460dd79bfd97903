"""Code for assignment: plain, with an operator, and multiple.

Ruby evaluates what a target depends on (`a` and `i` in `a[i] = v`) before the value, and only once. So each target is
first prepared, which leaves those operands on the stack, and later read or written from there.
"""

from evilpy.compiler.codegen.assembly import Label
from evilpy.compiler.codegen.builder import Builder, emits
from evilpy.compiler.codegen.calls import push_positional, send_instruction
from evilpy.compiler.iseq import CallInfo
from evilpy.compiler.tree import (
    ArrayLiteral,
    Assign,
    Call,
    ConstantName,
    LocalVariable,
    Node,
    Splat,
    Targets,
    Variable,
    is_self,
)


class _Place:
    """A prepared target: `count` operands lie on the stack from position `base` up."""

    def __init__(self, builder: Builder, target: Node) -> None:
        self.target = target = target.value if type(target) is Splat else target
        self.base = builder.depth
        self.splat = False
        self.parts = [_Place(builder, item) for item in target.items] if type(target) is Targets else []
        if type(target) is ConstantName and target.base is not None:
            builder.push(target.base)
        elif type(target) is Call and target.receiver is not None:
            builder.push(target.receiver)
            _, self.splat = push_positional(builder, target.arguments)
        self.count = builder.depth - self.base

    def call(self, builder: Builder, target: Call, name: str, argc: int) -> None:
        info = CallInfo(name, argc, self.splat, fcall=is_self(target.receiver))
        builder.emit(send_instruction(info), info, target.line)


def _has_operands(target: Node) -> bool:
    return type(target) is Call or (type(target) is ConstantName and target.base is not None)


def _is_safe(target: Node) -> bool:
    return type(target) is Call and target.style == "safe"


def _read(builder: Builder, place: _Place) -> None:
    """operands -> operands, value"""
    target = place.target
    if not place.count:
        builder.push(target)
        return
    builder.emit(*(("dup", None) if place.count == 1 else ("dupn", place.count)))
    if type(target) is Call:
        place.call(builder, target, target.name, place.count - 1)
    elif type(target) is ConstantName:
        builder.emit("getconstant", target.name)


def _write(builder: Builder, place: _Place) -> None:
    """operands, value ->"""
    match target := place.target:
        case LocalVariable():
            builder.emit("setlocal", builder.locate(target), target.line)
        case Variable():
            builder.emit("set" + target.kind, target.name, target.line)
        case ConstantName():
            builder.emit(*(("swap", None) if place.count else ("putspecialobject", "const_base")))
            builder.emit("setconstant", target.name, target.line)
        case Call():
            if place.splat:
                builder.emit("pushtoarray", 1)
            place.call(builder, target, target.name + "=", place.count - place.splat)
            builder.emit("pop")
        case _:  # a bare *
            builder.emit("pop")


@emits(Assign)
def _assign(builder: Builder, node: Assign, used: bool) -> None:
    if type(node.target) is Targets:
        _multiple(builder, node.target, node.value, used)
        return
    done = builder.label(used)
    if used and _has_operands(node.target):
        builder.emit("putnil")  # room for the result, under the operands
    place = _Place(builder, node.target)
    skip = builder.label() if place.count else done  # the way out when nothing is to be written
    if _is_safe(node.target):
        builder.emit("dup")
        builder.emit("branchnil", skip)
    if node.operator in ("&&", "||"):
        _skip_if_settled(builder, place, node.operator, skip, used)
        builder.push(node.value)
    elif node.operator:
        _read(builder, place)
        builder.push(node.value)
        info = CallInfo(node.operator, 1)
        builder.emit(send_instruction(info), info, node.line)
    else:
        builder.push(node.value)
    if used:
        builder.emit(*(("setn", place.count + 1) if place.count else ("dup", None)))
    _write(builder, place)
    if place.count and (_is_safe(node.target) or node.operator in ("&&", "||")):
        builder.emit("jump", done)
        builder.place(skip)
        builder.drop(place.count)
    builder.place(done)


def _skip_if_settled(builder: Builder, place: _Place, operator: str, skip: Label, used: bool) -> None:
    """The test of ||= and &&=. When it skips, the old value is the result."""
    target, unset = place.target, builder.label()
    if operator == "||" and (kind := _may_be_unset(target)) and isinstance(target, ConstantName | Variable):
        builder.emit("dup" if place.count else "putnil")
        builder.emit("defined", (kind, target.name))
        builder.emit("branchunless", unset)
    _read(builder, place)
    if used:
        builder.emit(*(("setn", place.count + 1) if place.count else ("dup", None)))
    builder.emit("branchif" if operator == "||" else "branchunless", skip)
    builder.drop(used and not place.count)
    builder.place(unset)


def _may_be_unset(target: Node) -> str | None:
    """How to ask whether a target exists, if reading it would raise when it does not."""
    if type(target) is ConstantName:
        return "const" if target.base is None else "const_from"
    return "cvar" if type(target) is Variable and target.kind == "classvariable" else None


def assign_top(builder: Builder, target: Node) -> None:
    """Assign the value on top of the stack, and leave it there."""
    position = builder.depth - 1
    place = _Place(builder, target)
    builder.copy(position)
    _distribute(builder, place)
    builder.drop(place.count)


def _multiple(builder: Builder, targets: Targets, value: Node, used: bool) -> None:
    place = _Place(builder, targets)
    if not used and type(value) is ArrayLiteral and _pair_up(targets, value):
        for item in value.items:  # a, b = b, a needs no array
            builder.push(item)
        parts = place.parts
        if _order_is_unseen(targets):
            parts = parts[::-1]
        else:
            builder.emit("opt_reverse", len(parts))
        for part in parts:
            _distribute(builder, part)
    else:
        builder.push(value)
        if used:
            builder.emit("dup")
        _distribute(builder, place)
    if used:
        builder.drop_under_top(place.count)
    else:
        builder.drop(place.count)


def _pair_up(targets: Targets, values: ArrayLiteral) -> bool:
    nodes = (*targets.items, *values.items)
    return len(targets.items) == len(values.items) and not any(type(node) is Splat for node in nodes)


def _order_is_unseen(targets: Targets) -> bool:
    return len({item.name for item in targets.items if type(item) is LocalVariable}) == len(targets.items)


def _distribute(builder: Builder, place: _Place) -> None:
    """Pop a value into a target whose operands lie somewhere below it."""
    target = place.target
    if type(target) is Targets:
        splats = [index for index, item in enumerate(target.items) if type(item) is Splat]
        before = splats[0] if splats else len(target.items)
        builder.emit("expandarray", (before, bool(splats), len(target.items) - before - len(splats)))
        for part in place.parts:
            _distribute(builder, part)
    elif place.count:
        position, skip = builder.depth - 1, builder.label()
        if _is_safe(target):
            builder.copy(place.base)
            builder.emit("branchnil", skip)
        for offset in range(place.count):
            builder.copy(place.base + offset)
        builder.copy(position)
        _write(builder, place)
        builder.place(skip)
        builder.emit("pop")
    else:
        _write(builder, place)
