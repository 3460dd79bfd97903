"""Read the parameters of a method or block into its scope."""

import re

from evilpy.compiler.iseq import Parameters
from evilpy.compiler.parser.assignments import target_list
from evilpy.compiler.parser.context import Parser, Syntax, field, parts
from evilpy.compiler.parser.names import new_variable_name
from evilpy.compiler.tree import NIL, Assign, If, LocalVariable, Node, Operation, Splat

# Parameters come in this order, and so do their slots.
_LEAD, _OPTIONAL, _REST, _POST, _KEYWORD, _KWREST, _BLOCK = range(7)
_ROLES = {
    "identifier": _LEAD,
    "destructured_parameter": _LEAD,
    "optional_parameter": _OPTIONAL,
    "splat_parameter": _REST,
    "forward_parameter": _REST,
    "keyword_parameter": _KEYWORD,
    "hash_splat_parameter": _KWREST,
    "hash_splat_nil": _KWREST,
    "block_parameter": _BLOCK,
}
_SIGILS = {_REST: "*", _KWREST: "**", _BLOCK: "&"}
_MAY_SEE_VARIABLES = rb"binding|eval|super|\bdo\b|\{(?!\})"


def read_parameters(parser: Parser, node: Syntax | None) -> None:
    if node is None:
        return
    parser.here.has_parameter_list = True
    declared, own_variables, trailing_comma = _split(parser, node)
    counts = [0] * 7
    keywords: list[tuple[str, bool]] = []
    unpacking: list[Node] = []
    defaults: list[tuple[Node, Node]] = []
    previous = _LEAD
    for parameter in declared:
        kind = parameter.type
        role = _POST if _ROLES[kind] == _LEAD and previous > _LEAD else _ROLES[kind]
        if role < previous or (role == previous and role in _SIGILS) or parser.here.forwards_all:
            parser.fail(parameter, "unexpected parameter order")
        previous = role
        counts[role] += kind != "hash_splat_nil"
        if kind == "forward_parameter":
            _forward_all(parser, parameter)
            counts[_KWREST] = counts[_BLOCK] = 1
        elif kind == "destructured_parameter":
            whole = _add(parser, parameter, f"%argument{len(parser.scope.parameter_names)}")
            unpacking.append(Assign(_destructured(parser, parameter), whole))
        elif kind != "hash_splat_nil":
            variable = _add(parser, parameter, _name(parser, parameter, role))
            default = parameter.child_by_field_name("value")
            if default is not None:
                was_passed = Operation("checkkeyword", len(parser.scope.parameter_names) - 1)
                defaults.append((was_passed, Assign(variable, parser.value(default))))
            if role == _KEYWORD:
                keywords.append((variable.name, default is None))
    for variable_syntax in own_variables:
        _own_variable(parser, variable_syntax)
    lead, optional, rest, post, _, kwrest, block = counts
    no_keywords = any(parameter.type == "hash_splat_nil" for parameter in declared)
    spreads = lead + optional + rest + post > 1 or trailing_comma
    parser.scope.prologue += _prologue(parser, node, defaults) + unpacking
    parser.scope.parameters = Parameters(
        lead, optional, bool(rest), post, tuple(keywords), bool(kwrest), bool(block), no_keywords, spreads
    )


def _prologue(parser: Parser, node: Syntax, defaults: list[tuple[Node, Node]]) -> list[Node]:
    """The test of whether a parameter was passed also makes it nil if not. So if a default could look at the parameters
    after it, all the tests come first.
    """
    if len(defaults) < 2 or not re.search(_MAY_SEE_VARIABLES, parser.bytes_of(node)):
        return [If(was_passed, NIL, default) for was_passed, default in defaults]
    tests = [Assign(parser.scope.temporary(), was_passed) for was_passed, _ in defaults]
    return [*tests, *(If(test.target, NIL, default) for test, (_, default) in zip(tests, defaults, strict=True))]


def _split(parser: Parser, node: Syntax) -> tuple[list[Syntax], list[Syntax], bool]:
    """The parameters, the block's own variables after a semicolon, and whether a comma ends the parameters."""
    declared, position = parts(node), node.start_byte
    own_variables: list[Syntax] = []
    for index, parameter in enumerate(declared):
        if b";" in parser.source[position : parameter.start_byte].split(b"#")[0]:
            declared, own_variables = declared[:index], declared[index:]
            break
        position = parameter.end_byte
    trailing_comma = bool(declared) and parser.source[position : node.end_byte].lstrip().startswith(b",")
    if trailing_comma and _ROLES[declared[-1].type] != _LEAD:
        parser.fail(declared[-1], "unexpected `,` in parameters")
    return declared, own_variables, trailing_comma


def _name(parser: Parser, parameter: Syntax, role: int) -> str:
    if role == _KEYWORD:
        name = parser.spelling(field(parameter, "name"))
        if name.isalpha() and name.islower():  # even a reserved word will do
            return name
    syntax = parameter if parameter.type == "identifier" else parameter.child_by_field_name("name")
    return _SIGILS[role] if syntax is None else new_variable_name(parser, syntax)


def _check_unique(parser: Parser, node: Syntax, name: str) -> bool:
    """Whether the name is new in this scope. Only names that start with an underscore may come again."""
    is_new = name not in parser.scope.parameter_names and name not in parser.scope.variables
    if not is_new and not name.startswith("_"):
        parser.fail(node, "duplicated argument name")
    return is_new


def _add(parser: Parser, node: Syntax, name: str) -> LocalVariable:
    _check_unique(parser, node, name)
    parser.scope.parameter_names.append(name)
    return LocalVariable(name, parser.scope, parser.line(node))


def _own_variable(parser: Parser, node: Syntax) -> Node:
    if node.type != "identifier":
        parser.unexpected(node)
    name = new_variable_name(parser, node)
    return parser.scope.declare(name) if _check_unique(parser, node, name) else NIL


def _forward_all(parser: Parser, node: Syntax) -> None:
    if parser.scope.kind != "method":
        parser.fail(node, "unexpected ... when the parent method is not forwarding")
    parser.here.forwards_all = True
    parser.scope.parameter_names += _SIGILS.values()


def _destructured(parser: Parser, node: Syntax) -> Node:
    if node.type == "splat_parameter":
        name = node.child_by_field_name("name")
        return Splat(_own_variable(parser, name) if name else NIL)
    if node.type != "destructured_parameter" or not parts(node):
        return _own_variable(parser, node)
    parser.descend(node)
    targets = target_list(parser, node, [_destructured(parser, item) for item in parts(node)])
    parser.ascend()
    return targets
