"""Readers for conditions, loops, rescue and ensure, and jumps."""

import re

from evilpy.compiler.iseq import IntegerRange, Parameters
from evilpy.compiler.parser.assignments import target
from evilpy.compiler.parser.context import Parser, Syntax, field, parts, reads
from evilpy.compiler.parser.literals import element, value_list
from evilpy.compiler.tree import (
    FALSE,
    NIL,
    TRUE,
    ArrayLiteral,
    Assign,
    Call,
    Case,
    Ensure,
    If,
    Jump,
    Literal,
    LocalVariable,
    Logical,
    Node,
    Operation,
    Rescue,
    Scope,
    Splat,
    Targets,
    Variable,
    While,
    all_of,
    any_of,
    doing,
    implied,
)

# An ensure clause is compiled once for each way out, so its nested clauses multiply.
_MAX_NESTED_CLEANUPS = 6


def condition(parser: Parser, node: Syntax) -> Node:
    """An expression that is only tested, where a range is a flip-flop and a regexp matches $_."""
    return _as_condition(parser, parser.value(node))


def _as_condition(parser: Parser, node: Node) -> Node:
    match node:
        case Logical(operator, operands):
            return Logical(operator, [_as_condition(parser, operand) for operand in operands], node.line)
        case Operation("newrange", exclusive, [first, last]):
            return _flip_flop(parser, first, last, bool(exclusive))
        case Literal(IntegerRange(first, last, exclusive)):
            return _flip_flop(parser, Literal(first), Literal(last), exclusive)
        case Operation("toregexp") | Operation("once", Scope(body=Operation("toregexp"))):
            return implied(node, "=~", Variable("global", "$_"))
    return node


def _flip_flop(parser: Parser, first: Node, last: Node, exclusive: bool) -> Node:
    first, last = (
        implied(end, "==", Variable("global", "$."))
        if type(end) is Literal and type(end.value) is int
        else _as_condition(parser, end)
        for end in (first, last)
    )
    is_on = parser.home().temporary()
    turn_on = all_of(first, Assign(is_on, TRUE))
    turn_off = doing(If(last, Assign(is_on, FALSE), NIL))
    return If(is_on, turn_off, If(turn_on, TRUE, FALSE)) if exclusive else If(any_of(is_on, turn_on), turn_off, FALSE)


@reads("parenthesized_statements", "then", "else", "do", "block_body")
def _group(parser: Parser, node: Syntax) -> Node:
    return parser.statements(node)


@reads("if", "unless", "conditional")
def _if(parser: Parser, first: Syntax) -> Node:
    """A loop, because a chain of elsif nests as deep as it is long."""
    branches = []
    node: Syntax | None = first
    while node is not None and (node is first or node.type in ("elsif", "conditional")):
        if first.type == "unless" and node is not first:
            parser.unexpected(node)
        test, then = condition(parser, field(node, "condition")), node.child_by_field_name("consequence")
        branches.append((test, parser.read(then) if then else NIL, parser.line(node)))
        node = node.child_by_field_name("alternative")
    result = parser.read(node) if node else NIL
    for test, body, line in reversed(branches):
        result = If(test, result, body, line) if first.type == "unless" else If(test, body, result, line)
    return result


@reads("if_modifier", "unless_modifier")
def _if_modifier(parser: Parser, node: Syntax) -> Node:
    body, test = parser.read(field(node, "body")), condition(parser, field(node, "condition"))
    return If(test, body, NIL) if node.type == "if_modifier" else If(test, NIL, body)


@reads("while", "until", "while_modifier", "until_modifier")
def _while(parser: Parser, node: Syntax) -> Node:
    parser.here.loops += 1
    body_syntax = field(node, "body")
    if node.type.endswith("modifier"):  # variables are declared in the order of the text
        body, test = parser.read(body_syntax), condition(parser, field(node, "condition"))
    else:
        test, body = condition(parser, field(node, "condition")), parser.read(body_syntax)
    parser.here.loops -= 1
    return While(test, body, node.type.startswith("until"), body_syntax.type == "begin", parser.line(node))


_MAY_BE_COMMAND = re.compile(rb"[\w?!] +[-+*&\[(/%<]\S")


@reads("for")
def _for(parser: Parser, node: Syntax) -> Node:
    """`for a, b in c` is `c.each { |x, y| a, b = x, y; ... }`, with no scope of its own for variables."""
    source = parts(field(node, "value"))[0]
    if source.type != "parenthesized_statements" and _MAY_BE_COMMAND.search(parser.bytes_of(source)):
        parser.text.parenthesize(source.start_byte, source.end_byte)  # tree-sitter expects no command here
    block = parser.enter_block(node, transparent=True)
    inside, targets = parser.here, target(parser, field(node, "pattern"))
    parser.leave()
    collection = parser.value(source)
    parser.here = inside
    items = targets.items if type(targets) is Targets else [targets]
    lead = next((index for index, item in enumerate(items) if type(item) is Splat), len(items))
    post = max(len(items) - lead - 1, 0)
    block.parameters = Parameters(lead, 0, lead < len(items), post, spreads=type(targets) is Targets)
    block.parameter_names = [f"%for{index}" for index in range(len(items))]
    for item, name in zip(items, block.parameter_names, strict=True):
        block.prologue.append(Assign(item.value if type(item) is Splat else item, LocalVariable(name, block)))
    block.body = parser.read(field(node, "body"))
    parser.leave()
    return Call(collection, "each", (), parser.line(node), "implied", None, block)


@reads("case")
def _case(parser: Parser, node: Syntax) -> Node:
    value = node.child_by_field_name("value")
    subject = parser.value(value) if value else None
    clauses: list[tuple[list[Node], Node]] = []
    otherwise: Node = NIL
    for clause in parts(node)[bool(value) :]:
        if clause.type == "else":
            otherwise = parser.statements(clause)
        else:
            patterns = [element(parser, parts(each)[0]) for each in clause.children_by_field_name("pattern")]
            clauses.append((patterns, parser.statements(clause.child_by_field_name("body"))))
    if not clauses:
        parser.fail(node, "expected a `when` or `in` clause after `case`")
    return Case(subject, clauses, otherwise, parser.line(node))


@reads("begin", "body_statement")
def _body_with_clauses(parser: Parser, node: Syntax) -> Node:
    children = parts(node)
    ensure = children.pop() if children and children[-1].type == "ensure" else None
    otherwise = children.pop() if children and children[-1].type == "else" else None
    rescues = []
    while children and children[-1].type == "rescue":
        rescues.append(children.pop())
    if children and children[-1].type in ("else", "ensure"):
        parser.unexpected(rescues[-1] if rescues else otherwise or ensure or node)
    body = parser.sequence(children)
    if rescues:
        clauses = [_rescue_clause(parser, clause) for clause in reversed(rescues)]
        body = Rescue(body, clauses, parser.statements(otherwise) if otherwise else None)
    elif otherwise:
        parser.fail(otherwise, "else without rescue is useless")
    return Ensure(body, _cleanup(parser, ensure)) if ensure else body


def _rescue_clause(parser: Parser, node: Syntax) -> tuple[list[Node], Node | None, Node]:
    exceptions, variable = node.child_by_field_name("exceptions"), node.child_by_field_name("variable")
    classes = [element(parser, each) for each in parts(exceptions)] if exceptions else []
    destination = target(parser, parts(variable)[0]) if variable else None
    return classes, destination, _handler(parser, node.child_by_field_name("body"))


def _handler(parser: Parser, node: Syntax | None) -> Node:
    parser.here.rescues += 1
    body = parser.read(node) if node else NIL
    parser.here.rescues -= 1
    return body


def _cleanup(parser: Parser, node: Syntax) -> Node:
    if parser.cleanups == _MAX_NESTED_CLEANUPS:
        parser.fail(node, f"more than {_MAX_NESTED_CLEANUPS} ensure clauses within one another are not supported")
    rescues, parser.here.rescues = parser.here.rescues, 0
    parser.cleanups += 1
    body = parser.statements(node)
    parser.cleanups -= 1
    parser.here.rescues = rescues
    return body


@reads("rescue_modifier")
def _rescue_modifier(parser: Parser, node: Syntax) -> Node:
    body = parser.read(field(node, "body"))
    clauses: list[tuple[list[Node], Node | None, Node]] = [([], None, _handler(parser, field(node, "handler")))]
    if field(node, "body").type == "assignment" and type(body) is Assign and type(body.target) is Targets:
        return body._replace(value=Rescue(body.value, clauses))
    return Rescue(body, clauses)


@reads("break", "next", "redo", "retry", "return")
def _jump(parser: Parser, node: Syntax) -> Node:
    keyword, lists = node.type, parts(node)
    if lists and keyword in ("redo", "retry"):
        parser.unexpected(lists[0])
    if lists and lists[0].children[0].type == "(":  # in `return(a) + b` the parentheses are not the list's
        parser.text.insert(lists[0].start_byte, b" ")
    if not parser.only_asking and (problem := _misplaced(parser, keyword)):
        parser.fail(node, problem)
    values = value_list(parser, parts(lists[0])) if lists else []
    if len(values) > 1 or (values and type(values[0]) is Splat):
        return Jump(keyword, ArrayLiteral(values), parser.line(node))
    return Jump(keyword, values[0] if values else NIL, parser.line(node))


def _misplaced(parser: Parser, keyword: str) -> str | None:
    here = parser.here
    if keyword == "retry":
        return None if here.rescues else "Invalid retry without rescue"
    if keyword == "return":
        allowed = here.scope.kind != "class" or (here.is_singleton_class and _within_method(parser))
        return None if allowed else "Invalid return in class/module body"
    if here.loops or here.scope.kind == "block":
        return None
    return f"Can't escape from eval with {keyword}" if here.scope.kind == "eval" else f"Invalid {keyword}"


def _within_method(parser: Parser) -> bool:
    here = parser.here
    while here.outer is not None and (here.is_singleton_class or here.scope.kind == "block"):
        here = here.outer
    return here.scope.outermost().kind == "method"
