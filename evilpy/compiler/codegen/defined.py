"""Code for `defined?`, which is first rewritten as a condition."""

from evilpy.compiler.codegen.builder import Builder, emits
from evilpy.compiler.iseq import Str
from evilpy.compiler.tree import (
    NIL,
    SELF,
    ArrayLiteral,
    Assign,
    Call,
    ConstantName,
    Defined,
    HashLiteral,
    If,
    Literal,
    LocalVariable,
    Node,
    Operation,
    Rescue,
    Scope,
    Splat,
    Variable,
    all_of,
    doing,
    is_self,
    top_constant,
)

_VARIABLES = {
    "instancevariable": ("ivar", "instance-variable"),
    "classvariable": ("cvar", "class variable"),
    "global": ("gvar", "global-variable"),
}


@emits(Defined)
def _defined(builder: Builder, node: Defined, used: bool) -> None:
    if not used:
        return
    tests: list[Node] = []
    description = _examine(builder.scope, node.subject, tests)
    answer: Node = If(all_of(*tests), Literal(Str(description.encode(), "US-ASCII")), NIL)
    if any(type(test) is not Operation for test in tests):  # a receiver is evaluated, and what it raises means no
        answer = Rescue(answer, [([top_constant("Exception")], None, NIL)])
    builder.compute(answer, used)


def _test(kind: str, name: object = "", where: Node = NIL) -> Node:
    return Operation("defined", (kind, name), [where])


def _examine(scope: Scope, node: Node, tests: list[Node]) -> str:
    """Add the tests that must hold for `node` to be defined, and return what it is then."""
    match node:
        case Literal(None | True | False as value):
            return "nil" if value is None else str(value).lower()
        case Operation("putself"):
            return "self"
        case Operation("getspecial", number):
            tests.append(_test("ref", number))
            return "global-variable"
        case LocalVariable():
            return "local-variable"
        case Assign(Call() as target, value, operator=""):
            _examine_member(scope, target._replace(name=target.name + "=", arguments=[*target.arguments, value]), tests)
            return "method"
        case Assign():
            return "assignment"
        case Variable("global", "$&" | "$`" | "$'" | "$+"):
            tests.append(node)
            return "global-variable"
        case Variable(kind, name):
            tests.append(_test(_VARIABLES[kind][0], name))
            return _VARIABLES[kind][1]
        case Call(style="yield"):
            tests.append(_test("yield"))
            return "yield"
        case Call(block=Scope()) | Call(style="implied" | "builtin"):
            pass
        case Call(style="super" | "zsuper"):
            tests.append(_test("super"))
            return "super"
        case Call() | ConstantName():
            _examine_member(scope, node, tests)
            return "method" if type(node) is Call else "constant"
        case Splat(value):
            _examine(scope, value, tests)
        case ArrayLiteral(items):
            for item in items:
                _examine(scope, item, tests)
        case HashLiteral(pairs):
            _examine(scope, ArrayLiteral([each for pair in pairs for each in pair if each is not None]), tests)
    return "expression"


def _examine_member(scope: Scope, node: Call | ConstantName, tests: list[Node]) -> Node:
    """Add the tests for a method or a constant. Return it with its owner evaluated, since that must happen once."""
    if isinstance(node, ConstantName):
        if node.base is None:
            tests.append(_test("const", node.name))
            return node
        base = _evaluated(scope, node.base, tests)
        tests.append(_test("const_from", node.name, base))
        return node._replace(base=base)
    _examine(scope, ArrayLiteral([*node.arguments, node.keywords or NIL]), tests)
    if node.receiver is None or is_self(node.receiver):
        tests.append(_test("func", node.name, SELF))
        return node
    receiver = _evaluated(scope, node.receiver, tests)
    tests.append(_test("method", node.name, receiver))
    return node._replace(receiver=receiver)


def _evaluated(scope: Scope, node: Node, tests: list[Node]) -> Node:
    match node:
        case LocalVariable() | Literal() | Operation("putspecialobject"):
            return node
        case ConstantName() | Call(style="plain" | "safe" | "variable", block=None):
            node = _examine_member(scope, node, tests)
        case _:
            _examine(scope, node, tests)
    value = scope.temporary()
    tests.append(doing(Assign(value, node)))
    return value
