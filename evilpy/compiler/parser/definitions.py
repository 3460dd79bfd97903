"""Readers for what opens a scope (methods, blocks, lambdas, classes), and for alias and undef."""

from evilpy.compiler.iseq import Sym
from evilpy.compiler.parser.context import Parser, Syntax, field, parts, reads
from evilpy.compiler.parser.literals import NUMBERS
from evilpy.compiler.parser.names import NUMBERED, is_constant
from evilpy.compiler.parser.parameters import read_parameters
from evilpy.compiler.tree import (
    NIL,
    ClassDefinition,
    ConstantName,
    Literal,
    MethodDefinition,
    Node,
    Operation,
    Scope,
    Statements,
    builtin,
)

_DEFINEE = Operation("putspecialobject", "cbase")
_LITERALS = ("string", "subshell", "regex", "array", "lambda", "simple_symbol", "delimited_symbol", *NUMBERS)


def _body(parser: Parser, node: Syntax) -> None:
    """Read the body of the scope that was entered last, and leave it."""
    body = node.child_by_field_name("body")
    parser.scope.body = parser.read(body) if body else NIL
    parser.scope.last_line = node.end_point[0] + parser.text.first_line
    parser.leave()


@reads("method", "singleton_method")
def _method(parser: Parser, node: Syntax) -> Node:
    owner = node.child_by_field_name("object")
    singleton = parser.value(owner) if owner else None
    if owner and owner.type in _LITERALS:
        parser.fail(owner, "cannot define singleton method for literals")
    name_syntax, body = field(node, "name"), node.child_by_field_name("body")
    name = _method_name(parser, name_syntax)
    if name in NUMBERED:
        parser.fail(name_syntax, f"{name} is reserved for numbered parameters")
    if name_syntax.type.endswith(("symbol", "variable")):
        parser.unexpected(name_syntax)
    if body and body.type != "body_statement" and (name_syntax.type == "setter" or name == "[]="):
        parser.fail(
            name_syntax, "invalid method name; a setter method cannot be defined in an endless method definition"
        )
    scope = Scope("method", name, parser.line(node))
    parser.enter(scope, in_method=True)
    read_parameters(parser, node.child_by_field_name("parameters"))
    _body(parser, node)
    return MethodDefinition(singleton, scope, scope.line)


def _method_name(parser: Parser, node: Syntax) -> str:
    name = parser.spelling(node)
    return name[0] if name in ("!", "!@", "~@") else name


def block_scope(parser: Parser, node: Syntax, parameters: Syntax | None) -> Scope:
    scope = parser.enter_block(node)
    read_parameters(parser, parameters)
    _body(parser, node)
    return scope


@reads("lambda")
def _lambda(parser: Parser, node: Syntax) -> Node:
    body = field(node, "body")
    if (misplaced := body.child_by_field_name("parameters")) is not None:
        parser.unexpected(misplaced)
    scope = block_scope(parser, body, node.child_by_field_name("parameters"))
    scope.is_lambda, scope.line = True, parser.line(node)
    return Operation("newlambda", scope, (), scope.line)


@reads("class", "module")
def _class(parser: Parser, node: Syntax) -> Node:
    if parser.here.in_method:
        parser.fail(node, f"unexpected {node.type} definition in method body")
    name, parent = parser.read(field(node, "name")), node.child_by_field_name("superclass")
    if type(name) is not ConstantName or not is_constant(name.name):
        parser.fail(field(node, "name"), "class/module name must be CONSTANT")
    superclass = parser.value(parts(parent)[0]) if parent else None
    scope = Scope("class", f"<{node.type}:{name.name}>", parser.line(node))
    parser.enter(scope, in_method=False)
    _body(parser, node)
    return ClassDefinition(
        "class" if node.type == "class" else "module", name.name, name.base, superclass, scope, scope.line
    )


@reads("singleton_class")
def _singleton_class(parser: Parser, node: Syntax) -> Node:
    owner = parser.value(field(node, "value"))
    scope = Scope("class", "singleton class", parser.line(node))
    parser.enter(scope, in_method=False).is_singleton_class = True
    _body(parser, node)
    return ClassDefinition("singleton", "singletonclass", owner, None, scope, scope.line)


def _method_symbol(parser: Parser, node: Syntax) -> Node:
    if node.type.endswith("variable"):
        parser.unexpected(node)
    return parser.read(node) if node.type.endswith("symbol") else Literal(Sym(_method_name(parser, node)))


@reads("alias")
def _alias(parser: Parser, node: Syntax) -> Node:
    new, old = field(node, "name"), field(node, "alias")
    if new.type == old.type == "global_variable":
        if parser.spelling(old)[1] in "123456789":
            parser.fail(old, "can't make alias for the number variables")
        names = [Literal(Sym(parser.spelling(each))) for each in (new, old)]
        return builtin("set_variable_alias", *names, line=parser.line(node))
    symbols = [_method_symbol(parser, each) for each in (new, old)]
    return builtin("set_method_alias", _DEFINEE, *symbols, line=parser.line(node))


@reads("undef")
def _undef(parser: Parser, node: Syntax) -> Node:
    line = parser.line(node)
    return Statements(
        [builtin("undef_method", _DEFINEE, _method_symbol(parser, name), line=line) for name in parts(node)]
    )


@reads("begin_block")
def _misplaced_begin_block(parser: Parser, node: Syntax) -> Node:
    parser.fail(node, "BEGIN blocks allowed only at toplevel")


@reads("end_block")
def _end_block(parser: Parser, node: Syntax) -> Node:
    once = parser.enter_block(node, transparent=True)
    handler = parser.enter_block(node, transparent=True)
    handler.body = parser.statements(node)
    once.body = builtin("set_postexe", Operation("newlambda", handler))
    parser.leave()
    parser.leave()
    return Operation("once", once, (), once.line)
