"""Readers for assignments and their targets."""

from evilpy.compiler.parser.context import Parser, Syntax, field, parts, reads
from evilpy.compiler.parser.literals import element
from evilpy.compiler.parser.names import KEYWORDS, is_constant, is_name, new_variable_name
from evilpy.compiler.tree import (
    NIL,
    ArrayLiteral,
    Assign,
    Call,
    ConstantName,
    Node,
    Operation,
    Splat,
    Targets,
    Variable,
)

_LISTS = ("left_assignment_list", "destructured_left_assignment")


@reads("assignment", "operator_assignment")
def _assignment(parser: Parser, node: Syntax) -> Node:
    left, right = field(node, "left"), field(node, "right")
    if right.type in ("test_pattern", "match_pattern"):  # `a = b in c` matches the assignment's value
        parser.text.parenthesize(node.start_byte, field(right, "value").end_byte)
    operator = field(node, "operator").type[:-1] if node.type == "operator_assignment" else ""
    in_method = parser.here.in_method
    parser.here.in_method = in_method and not operator  # Ruby lets `A ||= b` pass in a method
    destination = target(parser, left)
    parser.here.in_method = in_method
    value = element(parser, right)
    return Assign(destination, ArrayLiteral([value]) if type(value) is Splat else value, parser.line(node), operator)


def target(parser: Parser, node: Syntax) -> Node:
    kind, line = node.type, parser.line(node)
    if kind in _LISTS:
        parser.descend(node)
        targets = target_list(parser, node, [target(parser, item) for item in parts(node)])
        parser.ascend()
        only = targets.items[0] if len(targets.items) == 1 and node.children[-1].is_named else None
        return only if type(only) is Targets else targets  # (a, b) = c
    if kind == "rest_assignment":
        return Splat(target(parser, parts(node)[0]) if parts(node) else NIL)
    if kind not in ("call", "element_reference", "scope_resolution"):
        name = parser.spelling(node)
        if name in KEYWORDS:
            parser.fail(node, "Can't change the value of self" if name == "self" else f"Can't assign to {name}")
        if kind == "identifier" and not is_constant(name):
            return parser.declare(new_variable_name(parser, node), line)
    result = parser.read(node)
    match result:
        case ConstantName() if parser.here.in_method:
            parser.fail(node, "dynamic constant assignment")
        case Operation("getspecial") | Variable("global", "$&" | "$`" | "$'" | "$+"):
            parser.fail(node, f"Can't set variable {parser.spelling(node)}")
        case Call(name="[]") if result.keywords or result.block:
            parser.fail(node, f"unexpected {'block' if result.block else 'keyword'} arg given in index assignment")
        case Call(receiver=None):
            parser.unexpected(node)
        case Call(name=name) if kind == "call" and not is_name(name):
            parser.fail(node, "unexpected write target")
    return result


def target_list(parser: Parser, node: Syntax, items: list[Node]) -> Targets:
    if sum(type(item) is Splat for item in items) > 1:
        parser.fail(node, "multiple splats in multiple assignment")
    if any(type(item) is Call and item.style == "safe" for item in items):
        parser.fail(node, "&. inside multiple assignment destination")
    return Targets(items, parser.line(node))
