"""Readers for variables, constants and the keywords that stand for a value."""

from evilpy.compiler.iseq import IT, Parameters, Str
from evilpy.compiler.parser.context import Misread, Parser, Surroundings, Syntax, field, reads
from evilpy.compiler.tree import (
    OBJECT,
    Call,
    ConstantName,
    Literal,
    LocalVariable,
    Node,
    Operation,
    Variable,
    top_constant,
)

# tree-sitter takes a keyword for a name wherever the keyword itself could not stand.
KEYWORDS = frozenset(
    "BEGIN END alias and begin break case class def defined? do else elsif end ensure false for if in module next nil "
    "not or redo rescue retry return self super then true undef unless until when while yield "
    "__FILE__ __LINE__ __ENCODING__".split()
)
NUMBERED = frozenset(f"_{number}" for number in range(1, 10))

# Calls and globals through which code may see $~.
_SEES_LAST_MATCH = frozenset(
    ("last_match", "binding", "eval", "instance_eval", "class_eval", "module_eval", "$~", "$&", "$`", "$'", "$+")
) | {"$LAST_MATCH_INFO", "$MATCH", "$PREMATCH", "$POSTMATCH", "$LAST_PAREN_MATCH"}


def note_name(parser: Parser, name: str) -> None:
    if name in _SEES_LAST_MATCH:
        parser.need_last_match()


def is_name(text: str) -> bool:
    """Ruby takes every character beyond ASCII for a letter."""
    return "".join(each if each.isascii() else "x" for each in text).isidentifier()


def is_constant(name: str) -> bool:
    return name[0].istitle() and name[-1] not in "?!"


@reads("identifier", "constant", "line", "file", "encoding")
def _name(parser: Parser, node: Syntax) -> Node:
    name = parser.spelling(node)
    if name in KEYWORDS:
        return _keyword(parser, node, name)
    return bare_name(parser, node, name)


def bare_name(parser: Parser, node: Syntax, name: str) -> Node:
    line = parser.line(node)
    if is_constant(name):
        return ConstantName(None, name, line)
    variable = _numbered_parameter(parser, node, name) if name in NUMBERED else parser.variable(name, line)
    if variable is None and name == "it":
        variable = _it(parser, node)
    if variable is not None:
        return variable
    _check_guess(parser, node)
    note_name(parser, name)
    return Call(None, name, (), line, "variable")


def _check_guess(parser: Parser, node: Syntax) -> None:
    """If a repair took this name for a variable, it was wrong."""
    text = parser.text
    if text.assumed_locals and text.assumed_locals.get(end := text.original_offset(node.end_byte)):
        text.assumed_locals = {place: False for place, held in text.assumed_locals.items() if not held or place == end}
        text.start_over()
        text.changed = True
        raise Misread


def _keyword(parser: Parser, node: Syntax, name: str) -> Node:
    if name == "__LINE__":
        return Literal(parser.line(node))
    if name == "__FILE__":
        return string_literal(parser, Str(parser.text.path.encode(errors="surrogateescape")), parser.line(node))
    if name == "__ENCODING__":
        constant = parser.encoding.replace("-", "_")
        return Operation("getconstant", constant, [top_constant("Encoding")], parser.line(node))
    if name not in ("nil", "true", "false", "self"):
        parser.unexpected(node)
    return _special_value(parser, node)


def string_literal(parser: Parser, text: Str, line: int) -> Node:
    return Literal(text, line) if parser.freezes_strings else Operation("putstring", text, (), line)


@reads("nil", "true", "false", "self")
def _special_value(parser: Parser, node: Syntax) -> Node:
    name = parser.spelling(node)
    if name == "self":
        return Operation("putself", None, (), parser.line(node))
    return Literal(None if name == "nil" else name == "true", parser.line(node))


def _enclosing_block(parser: Parser) -> Surroundings | None:
    here = parser.here
    while here.scope.is_transparent and here.outer is not None:
        here = here.outer
    return here if here.scope.kind == "block" else None


def _it(parser: Parser, node: Syntax) -> LocalVariable | None:
    block = _enclosing_block(parser)
    if block is None:
        return None
    if block.has_parameter_list:
        parser.fail(node, "'it' is not allowed when an ordinary parameter is defined")
    if block.implicit_parameters == "_1":
        parser.fail(node, "'it' is not allowed when a numbered parameter is already used")
    block.implicit_parameters = "it"
    block.scope.parameter_names, block.scope.parameters = [IT], Parameters(lead=1)
    return LocalVariable(IT, block.scope, parser.line(node))


def _numbered_parameter(parser: Parser, node: Syntax, name: str) -> LocalVariable | None:
    block = _enclosing_block(parser)
    if block is None:
        return None
    if block.has_parameter_list:
        parser.fail(node, "numbered parameters are not allowed when an ordinary parameter is defined")
    if block.implicit_parameters == "it":
        parser.fail(node, "numbered parameters are not allowed when 'it' is already used")
    if block.numbered_inside:
        parser.fail(node, "numbered parameter is already used in inner block")
    outer = block.outer
    while outer is not None and outer.scope.kind == "block":
        if outer.implicit_parameters == "_1":
            parser.fail(node, "numbered parameter is already used in outer block")
        outer.numbered_inside = True
        outer = outer.outer
    block.implicit_parameters = "_1"
    count = max(int(name[1]), block.scope.parameters.lead)
    block.scope.parameter_names = [f"_{number}" for number in range(1, count + 1)]
    block.scope.parameters = Parameters(lead=count, spreads=count > 1)
    return LocalVariable(name, block.scope, parser.line(node))


def new_variable_name(parser: Parser, node: Syntax) -> str:
    """The name of a variable or parameter that is about to be declared."""
    name = parser.spelling(node)
    if name in NUMBERED:
        parser.fail(node, f"{name} is reserved for numbered parameters")
    if name in KEYWORDS or is_constant(name):
        parser.unexpected(node)
    return name


@reads("instance_variable")
def _instance_variable(parser: Parser, node: Syntax) -> Node:
    name = parser.spelling(node)
    return Variable("instancevariable", name[1:] if parser.core else name, parser.line(node))


@reads("class_variable")
def _class_variable(parser: Parser, node: Syntax) -> Node:
    return Variable("classvariable", parser.spelling(node), parser.line(node))


@reads("global_variable")
def _global_variable(parser: Parser, node: Syntax) -> Node:
    name = parser.spelling(node)
    if name[1] in "123456789":
        parser.need_last_match()
        return Operation("getspecial", int(name[1:11]), (), parser.line(node))
    if name[1] == "0" and name != "$0":
        parser.fail(node, f"'{name}' is not allowed as a global variable name")
    note_name(parser, name)
    return Variable("global", name, parser.line(node))


@reads("scope_resolution")
def _scoped_constant(parser: Parser, node: Syntax) -> Node:
    base, name = node.child_by_field_name("scope"), field(node, "name")
    return ConstantName(OBJECT if base is None else parser.value(base), parser.spelling(name), parser.line(name))
