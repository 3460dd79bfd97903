"""Readers for numbers, ranges, arrays, hashes and lists of arguments."""

import re

from evilpy.compiler.iseq import IntegerRange, Sym
from evilpy.compiler.parser.context import Parser, Syntax, field, parts, reads
from evilpy.compiler.parser.names import bare_name
from evilpy.compiler.parser.strings import quoted, symbol
from evilpy.compiler.tree import (
    NIL,
    ArrayLiteral,
    Assign,
    HashLiteral,
    If,
    Literal,
    Node,
    Operation,
    Scope,
    Splat,
    implied,
    top_constant,
)

NUMBERS = ("integer", "float", "rational", "complex")
_BASES = {"0x": 16, "0b": 2, "0o": 8, "0d": 10}
# A range is endless at the end of a line only if the next line cannot start its end.
_RANGE_GOES_ON = rb"(?:[ \t]*(?:#.*)?\n)++[ \t]*+(?![])},;]|(?:end|else|elsif|when|in|then|rescue|ensure|__END__)\b|\Z)"
_ANONYMOUS = {"*": "rest", "**": "keyword rest", "&": "block", "...": "..."}


@reads(*NUMBERS)
def number(parser: Parser, node: Syntax, sign: int = 1) -> Node:
    text, line = parser.spelling(node).replace("_", "").lower(), parser.line(node)
    digits = text.rstrip("ri")
    value: Node
    if text.rstrip("i").endswith("r"):
        whole, _, fraction = digits.partition(".")
        numerator = _integer(parser, node, "0d" + whole + fraction if fraction else whole)
        value = _converted("Rational", Literal(sign * numerator), Literal(10 ** len(fraction)))
    elif digits[:2] != "0x" and ("." in digits or "e" in digits):
        value = Literal(sign * float(digits), line)
    else:
        value = Literal(sign * _integer(parser, node, digits), line)
    if text.endswith("i"):
        value = _converted("Complex", Literal(0), value)
    if type(value) is Literal:
        return value
    once = Scope("block", parser.scope.name, line, parser.scope)
    once.body = value
    return Operation("once", once, (), line)


def _converted(name: str, *arguments: Node) -> Node:
    return implied(top_constant("Kernel"), name, *arguments)


def _integer(parser: Parser, node: Syntax, digits: str) -> int:
    base = _BASES.get(digits[:2]) or (8 if digits[0] == "0" else 10)
    digits = digits[2:] if digits[:2] in _BASES else digits
    value = 0
    try:
        for start in range(0, len(digits), 4000):  # Python converts only so many digits at once
            piece = digits[start : start + 4000]
            value = value * base ** len(piece) + int(piece, base)
    except ValueError:
        parser.fail(node, "invalid digit in numeric literal")
    return value


@reads("range")
def _range(parser: Parser, node: Syntax) -> Node:
    ends = [node.child_by_field_name("begin"), node.child_by_field_name("end")]
    for end in ends:
        if end is not None and end.type == "range":
            parser.fail(end, "unexpected range operator; .. and ... are non-associative")
    if ends[1] is None and (gap := re.compile(_RANGE_GOES_ON).match(parser.source, node.end_byte)):
        parser.text.join_lines(*gap.span())
    first, last = (NIL if end is None else parser.value(end) for end in ends)
    exclusive = field(node, "operator").type == "..."
    match first, last:
        case Literal(int() | None as low), Literal(int() | None as high) if bool not in (type(low), type(high)):
            return Literal(IntegerRange(low, high, exclusive), parser.line(node))
    return Operation("newrange", exclusive, [first, last], parser.line(node))


@reads("array", "right_assignment_list")
def _array(parser: Parser, node: Syntax) -> Node:
    for item in parts(node):
        reject_command(parser, item)
    return ArrayLiteral(value_list(parser, parts(node)), parser.line(node) if node.type == "array" else 0)


@reads("hash")
def _hash(parser: Parser, node: Syntax) -> Node:
    return HashLiteral([_pair(parser, pair) for pair in parts(node)], parser.line(node))


def value_list(parser: Parser, nodes: list[Syntax]) -> list[Node]:
    """Values as in an array literal, where trailing pairs make a hash."""
    items, pairs, block = argument_list(parser, nodes)
    if block is not None:
        parser.fail(nodes[-1], "block argument should not be given")
    if pairs is not None and all(key is None for key, _ in pairs.pairs):  # [**{}] is empty
        extra = parser.scope.temporary()
        is_empty = implied(Assign(extra, pairs), "empty?")
        return [*items, Splat(If(is_empty, NIL, ArrayLiteral([extra])))]
    return items if pairs is None else [*items, pairs]


def argument_list(parser: Parser, nodes: list[Syntax]) -> tuple[list[Node], HashLiteral | None, Node | None]:
    """Positional arguments, keywords and the block argument."""
    positional: list[Node] = []
    pairs: list[tuple[Node | None, Node]] = []
    block, line = None, 0
    for node in nodes:
        kind = node.type
        if block is not None:
            parser.fail(node, "unexpected argument after a block argument")
        if len(nodes) > 1:
            reject_command(parser, node)
        if kind.endswith("_pattern") or (kind == "binary" and field(node, "operator").type in ("and", "or")):
            parser.unexpected(node.children[1])
        if kind in ("pair", "hash_splat_argument"):
            line = line or parser.line(node)
            pairs.append(_pair(parser, node))
        elif kind == "block_argument":
            block = _operand(parser, node, "&")
        elif pairs:
            parser.fail(node, "unexpected argument after keywords")
        elif kind == "forward_argument":
            positional.append(Splat(_anonymous(parser, node, "*", forwarding=True)))
            pairs.append((None, _anonymous(parser, node, "**", forwarding=True)))
            block = _anonymous(parser, node, "&", forwarding=True)
        else:
            positional.append(element(parser, node))
    return positional, HashLiteral(pairs, line) if pairs else None, block


def is_command(node: Syntax) -> bool:
    """Whether this is a call with arguments that no parentheses enclose."""
    arguments = node.child_by_field_name("arguments")
    return arguments is not None and arguments.children[0].type != "("


def reject_command(parser: Parser, node: Syntax) -> None:
    """In a list, `a b` is most likely a missing comma. If it is really `a -b`, the first reading changes the text."""
    if is_command(node):
        parser.read(node)
        parser.unexpected(field(node, "arguments"))


def element(parser: Parser, node: Syntax) -> Node:
    """A value in a list, which may be a splat."""
    return Splat(_operand(parser, node, "*")) if node.type == "splat_argument" else parser.value(node)


def _operand(parser: Parser, node: Syntax, sigil: str) -> Node:
    operands = parts(node)
    return parser.value(operands[0]) if operands else _anonymous(parser, node, sigil)


def _anonymous(parser: Parser, node: Syntax, sigil: str, forwarding: bool = False) -> Node:
    """The method's parameter that a bare *, **, & or ... passes on."""
    variable, here = parser.variable(sigil), parser.here
    while here.scope.kind == "block" and here.outer is not None:
        here = here.outer
    wrong_form = here.scope.kind == "method" and here.forwards_all != forwarding
    if variable is None or wrong_form or variable.scope.kind != "method":
        if variable is not None and variable.scope.kind == "block" and variable.scope.outermost().owner_of(sigil):
            parser.fail(node, f"anonymous {_ANONYMOUS[sigil]} parameter is also used within block")
        parser.fail(node, f"no anonymous {_ANONYMOUS['...' if forwarding else sigil]} parameter")
    return variable


def _pair(parser: Parser, node: Syntax) -> tuple[Node | None, Node]:
    if node.type == "hash_splat_argument":
        return None, _operand(parser, node, "**")
    key, value = field(node, "key"), node.child_by_field_name("value")
    if key.type == "hash_key_symbol":
        name = parser.spelling(key)
        if value is None and name[-1] in "?!":
            parser.fail(key, f"identifier {name} is not valid to get")
        return Literal(Sym(name)), bare_name(parser, key, name) if value is None else parser.value(value)
    is_label = key.type == "string" and parser.source[key.end_byte] == ord(":")
    return symbol(parser, key, quoted(parser, key)) if is_label else parser.value(key), parser.value(
        field(node, "value")
    )
