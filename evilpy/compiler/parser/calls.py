"""Readers for calls and operators. This is where `a -1` is settled: arithmetic if `a` is a variable, else a call."""

import re
from itertools import groupby

from evilpy.compiler.iseq import LAST_MATCH, Str, Sym
from evilpy.compiler.parser.context import MAX_NESTING, Misread, Parser, Syntax, field, parts, reads
from evilpy.compiler.parser.control import condition
from evilpy.compiler.parser.definitions import block_scope
from evilpy.compiler.parser.literals import NUMBERS, argument_list, is_command, number
from evilpy.compiler.parser.names import KEYWORDS, NUMBERED, is_constant, is_name, note_name
from evilpy.compiler.tree import (
    NIL,
    Assign,
    Call,
    CallStyle,
    ConstantName,
    Defined,
    If,
    Literal,
    Logical,
    Node,
    Operation,
    Scope,
    Statements,
    Variable,
    implied,
)

# Nodes that continue an expression to their left, and the field that holds it.
_LINKS = {"call": "receiver", "element_reference": "object", "binary": "left"}
_LOGICAL = {"&&": "&&", "and": "&&", "||": "||", "or": "||"}
_EQUALITY = ("==", "!=", "===", "<=>", "=~", "!~")
_UNARY = {"-": "-@", "+": "+@", "~": "~"}
_AWAIT_OPERAND = ("return", "break", "next", "range")
_VALUES = ("instance_variable", "class_variable", "global_variable", "self")
_VALUE_NAMES = NUMBERED | {"__LINE__", "__FILE__"}


@reads(*_LINKS)
def _chain(parser: Parser, node: Syntax) -> Node:
    """A loop and not recursion, because `a + b + c + ...` and `a.b.c...` nest as deep as they are long."""
    links = []
    while node.type in _LINKS and (inner := node.child_by_field_name(_LINKS[node.type])) is not None:
        links.append(node)
        node = inner
    if len(links) > MAX_NESTING:
        _check_chain(parser, links)
    if node.type in _AWAIT_OPERAND:
        _settle_operand(parser, node, links[-1])
    result = _call(parser, node, None) if node.type == "call" else parser.value(node)
    for link in reversed(links):
        if link.type == "binary":
            result = _binary(parser, link, result)
        elif link.type == "call":
            result = _call(parser, link, result)
        else:
            result = _index(parser, link, result)
    return result


def _check_chain(parser: Parser, links: list[Syntax]) -> None:
    """Later steps do recurse along a chain under `defined?`, and wherever it turns from && to || or back."""
    operators = [_LOGICAL.get(field(link, "operator").type) if link.type == "binary" else None for link in links]
    if parser.only_asking or sum(1 for _ in groupby(operators)) > MAX_NESTING:
        parser.too_deep(links[0])


def _call(parser: Parser, node: Syntax, receiver: Node | None) -> Node:
    method, arguments = node.child_by_field_name("method"), node.child_by_field_name("arguments")
    name = "call" if method is None else parser.spelling(method)
    style: CallStyle = "plain"
    if method is not None and arguments is not None and parser.source[arguments.start_byte] in b"-+*&[/%<?:":
        _settle_command(parser, method, arguments, receiver is None)
    block = node.child_by_field_name("block")
    if arguments is not None and parser.source[arguments.start_byte] != ord("("):
        _check_command(parser, node, arguments, block)
    if receiver is not None:
        if not (arguments or block) and field(node, "operator").type == "::" and is_constant(name):  # A::Ñ
            return ConstantName(receiver, name, parser.line(method or node))
        style = "safe" if field(node, "operator").type == "&." else "plain"
        name = name[0] if name in ("!@", "~@") else name
    elif method is not None and method.type == "super":
        style = "zsuper" if arguments is None else "super"
    elif method is not None and (name in KEYWORDS or method.type in _VALUES):
        parser.unexpected(method if method.type not in _VALUES else arguments or node)
    if parser.core:
        if name == "block_given?" and receiver is None:
            return Operation("defined", ("yield", ""), [NIL], parser.line(node))
        if type(receiver) is ConstantName and receiver[:2] == (None, "Primitive"):
            receiver, style = None, "builtin"
    note_name(parser, name)
    call = Call(receiver, name, (), parser.line(method or node), style)
    return _with_arguments(parser, call, parts(arguments) if arguments else [], block)


def _with_arguments(parser: Parser, call: Call, arguments: list[Syntax], literal_block: Syntax | None) -> Call:
    if not arguments and literal_block is None:
        return call
    block: Scope | Node | None
    positional, keywords, block = argument_list(parser, arguments)
    if literal_block is not None:
        if block is not None:
            parser.fail(literal_block, "both block arg and actual block given")
        block = block_scope(parser, literal_block, literal_block.child_by_field_name("parameters"))
    return Call(call.receiver, call.name, positional, call.line, call.style, keywords, block)


def _settle_command(parser: Parser, method: Syntax, arguments: Syntax, is_bare: bool) -> None:
    """tree-sitter saw a command whose first argument starts like an operator. Make it one, if Ruby would."""
    start, name = arguments.start_byte, parser.spelling(method)
    is_value = is_bare and (method.type in _VALUES or name in _VALUE_NAMES or parser.variable(name) is not None)
    operator = re.match(rb"->|\*\*|<<|::|.", parser.source[start : start + 2])
    assert operator is not None
    if operator[0] == b":" and is_bare and start == method.end_byte and name[-1] in "?!":  # f(valid?:yes) has a label
        parser.text.insert(start + 1, b" ")
    elif operator[0] == b":" and is_value:
        parser.unexpected(arguments)
    if operator[0] in (b"->", b":") or not (is_value or (start == method.end_byte and operator[0] != b"?")):
        return
    if operator[0] in (b"[", b"::"):
        parser.text.mask(method.end_byte, operator[0] + parser.source[method.end_byte : start])
    else:
        parser.text.insert(start + len(operator[0]), b" ")
    if parser.text.changed and operator[0] in (b"/", b"%", b"<<", b"?"):
        raise Misread


def _check_command(parser: Parser, node: Syntax, arguments: Syntax, block: Syntax | None) -> None:
    receiver = node.child_by_field_name("receiver")
    if parser.source[arguments.start_byte] == ord("{"):  # `a { b => c }` has a block, and no hash
        parser.text.insert(arguments.start_byte + 1, b";")
    elif receiver is not None and is_command(receiver):  # or the next do block would go to an argument
        parser.text.parenthesize(receiver.start_byte, receiver.end_byte)
    elif block is not None and block.type == "block":
        parser.unexpected(block)


def _settle_operand(parser: Parser, node: Syntax, link: Syntax) -> None:
    """In `return +1`, `return[1]` and `a../b/`, what tree-sitter took for an operator starts an operand."""
    token = link.children[1]
    if node.children[-1].is_named:
        return
    if token.type == "+":
        parser.text.mask(token.start_byte, b"~")
    elif token.type in ("[", "-", "*", "/", "%", "::"):
        parser.text.insert(token.start_byte, b" ")


def _index(parser: Parser, node: Syntax, receiver: Node) -> Node:
    block = node.child_by_field_name("block")
    arguments = parts(node)[1 : -1 if block else None]
    return _with_arguments(parser, Call(receiver, "[]", (), parser.line(node.children[1])), arguments, block)


def _binary(parser: Parser, node: Syntax, left: Node) -> Node:
    token, right = field(node, "operator"), field(node, "right")
    operator = token.type
    if operator in _LOGICAL:
        if type(left) is Logical and left.operator == _LOGICAL[operator] and isinstance(left.operands, list):
            left.operands.append(parser.read(right))  # a long chain stays flat
            return left
        return Logical(_LOGICAL[operator], [left, parser.read(right)], parser.line(node))
    if operator in _EQUALITY and right.type == "binary" and field(right, "operator").type in _EQUALITY:
        parser.unexpected(field(right, "operator"))
    if operator == "+" and _starts_argument(parser, field(node, "left"), left, token):
        parser.text.mask(token.start_byte, b"~")  # an operator that can only be unary
    call = Call(left, operator, [parser.value(right)], parser.line(token))
    return _with_named_captures(parser, call) if operator == "=~" else call


def _starts_argument(parser: Parser, node: Syntax, left: Node, sign: Syntax) -> bool:
    """Whether this is `command +1`."""
    if parser.source[sign.start_byte - 1] not in b" \t\n" or parser.source[sign.end_byte] in b" \t\n":
        return False
    if node.type == "call":
        return node.children[-1] == node.child_by_field_name("method")
    if node.type in ("yield", "super"):
        return not parts(node)
    return node.type in ("identifier", "constant") and type(left) in (Call, ConstantName)


def _with_named_captures(parser: Parser, call: Call) -> Node:
    """`/(?<name>.)/ =~ text` also assigns the variable `name`."""
    match call.receiver:
        case Operation("once", Scope(body=Operation("toregexp", str(options), [Literal(Str(source, _))]))):
            comments = rb"|#.*" if "x" in options else b""
            found = re.findall(rb"\\.|\[(?:\\.|[^]\\])*\]|\(\?#[^)]*\)|\(\?[<']([^=!>'][^>']*)[>']" + comments, source)
        case _:
            return call
    names = [name for name in dict.fromkeys(each.decode(errors="replace") for each in found) if is_name(name)]
    names = [name for name in names if not is_constant(name) and (name not in KEYWORDS or parser.variable(name))]
    if not names:
        return call
    parser.need_last_match()
    result, match = parser.scope.temporary(), Variable("global", LAST_MATCH)
    captures = [
        Assign(parser.declare(name), If(match, implied(match, "[]", Literal(Sym(name))), NIL)) for name in names
    ]
    return Statements([Assign(result, call), *captures, result])


@reads("unary")
def _unary(parser: Parser, node: Syntax) -> Node:
    token, operand = field(node, "operator"), field(node, "operand")
    operator, line = parser.spelling(token), parser.line(node)
    if operator != "not" and operand.type.endswith("_pattern"):  # `!a in b` matches the value of `!a`
        parser.text.parenthesize(node.start_byte, field(operand, "value").end_byte)
    if operator == " ":
        return parser.read(operand)
    if operator in ("not", "defined?") and operand.type == "parenthesized_statements":
        _extend_operand(parser, token, operand)
    if operator == "defined?":
        return _defined(parser, operand)
    if operator in ("!", "not"):
        return Call(condition(parser, operand), "!", (), line)
    if operator in "+-" and operand.type in NUMBERS and operand.start_byte == token.end_byte:
        return number(parser, operand, -1 if operator == "-" else 1)
    if token.type == "+" and operand.type == "binary":  # +a ** b is (+a) ** b, as with ~
        parser.text.mask(token.start_byte, b"~")
    return Call(parser.value(operand), _UNARY[operator], (), line)


def _extend_operand(parser: Parser, keyword: Syntax, operand: Syntax) -> None:
    """In `not (a) > b` the operand goes on after the parentheses. It does for tree-sitter if the space looks like ~."""
    goes_on = re.compile(rb"[ \t]*[-+*/%&|^<>=!?.:\[]").match(parser.source, operand.end_byte)
    if goes_on and parser.source[keyword.end_byte : operand.start_byte].endswith(b" "):
        parser.text.mask(operand.start_byte - 1, b"~")


def _defined(parser: Parser, operand: Syntax) -> Node:
    parser.only_asking += 1
    subject = parser.read(operand)
    parser.only_asking -= 1
    return Defined(subject, parser.line(operand))


@reads("super")
def _super(parser: Parser, node: Syntax) -> Node:
    return Call(None, "super", (), parser.line(node), "zsuper")


@reads("yield")
def _yield(parser: Parser, node: Syntax) -> Node:
    if parser.scope.outermost().kind != "method" and not parser.only_asking:
        parser.fail(node, "Invalid yield")
    arguments = [argument for each in parts(node) for argument in parts(each)]
    call = _with_arguments(parser, Call(None, "yield", (), parser.line(node), "yield"), arguments, None)
    if call.block is not None:
        parser.fail(arguments[-1], "block argument should not be given")
    return call
