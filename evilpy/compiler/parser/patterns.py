"""Readers for pattern matching. A pattern becomes a condition that makes ordinary calls and assigns variables."""

import re

from evilpy.compiler.iseq import Str, Sym
from evilpy.compiler.parser.context import Parser, Syntax, field, parts, reads
from evilpy.compiler.parser.control import condition
from evilpy.compiler.parser.names import NUMBERED, is_constant, is_name, new_variable_name
from evilpy.compiler.parser.strings import quoted, symbol
from evilpy.compiler.tree import (
    FALSE,
    NIL,
    TRUE,
    ArrayLiteral,
    Assign,
    Call,
    HashLiteral,
    If,
    Interpolation,
    Literal,
    LocalVariable,
    Node,
    Statements,
    While,
    all_of,
    any_of,
    builtin,
    doing,
    implied,
    top_constant,
)

_COMMA_ENDS_LINE = rb",(?:[ \t]*(?:#.*)?\n)++(?![ \t]*(?:then|in|else|end)\b)"  # so the pattern goes on


@reads("test_pattern")
def _test_pattern(parser: Parser, node: Syntax) -> Node:
    matcher = _Matcher(parser, field(node, "value"), explains=False)
    return matcher.around(If(matcher.whole(field(node, "pattern")), TRUE, FALSE), node)


@reads("match_pattern")
def _match_pattern(parser: Parser, node: Syntax) -> Node:
    matcher = _Matcher(parser, field(node, "value"), explains=True)
    return matcher.around(If(matcher.whole(field(node, "pattern")), NIL, matcher.failure(parser.line(node))), node)


@reads("case_match")
def _case_in(parser: Parser, node: Syntax) -> Node:
    clauses, otherwise = node.children_by_field_name("clauses"), node.child_by_field_name("else")
    matcher = _Matcher(parser, field(node, "value"), explains=len(clauses) == 1 and otherwise is None)
    branches = []
    for clause in clauses:
        test, guard = matcher.whole(field(clause, "pattern")), clause.child_by_field_name("guard")
        if guard is not None:
            holds = condition(parser, field(guard, "condition"))
            holds = holds if guard.type == "if_guard" else If(holds, FALSE, TRUE)
            test = all_of(test, matcher.require(holds, "guard clause does not return true"))
        branches.append((test, parser.statements(clause.child_by_field_name("body")), parser.line(clause)))
    result = parser.statements(otherwise) if otherwise else matcher.failure(parser.line(node))
    for test, body, line in reversed(branches):
        result = If(test, body, result, line)
    return matcher.around(result, node)


def _message(*pieces: str | Node) -> Interpolation:
    """Text, with expressions in it as `inspect` shows them."""
    return Interpolation(
        [Literal(Str(piece.encode())) if isinstance(piece, str) else implied(piece, "inspect") for piece in pieces]
    )


class _Matcher:
    """Makes conditions for one subject. If it `explains`, a test that fails notes why, for the error's message."""

    def __init__(self, parser: Parser, subject: Syntax, explains: bool) -> None:
        self.parser = parser
        self.explains = explains
        value = parser.value(subject)
        self.subject = parser.scope.temporary()
        self.setup: list[Node] = [Assign(self.subject, value)]
        self.reason = self.missing_key = self.searched_hash = self.subject
        if explains:
            self.reason, self.missing_key, self.searched_hash = (parser.scope.temporary() for _ in range(3))
        self.deconstructed: LocalVariable | None = None  # the subject as an array, shared by all clauses
        self.bound: list[str] = []

    def around(self, result: Node, node: Syntax) -> Node:
        return Statements([*self.setup, result], self.parser.line(node))

    def whole(self, node: Syntax) -> Node:
        self.bound = []
        if gap := re.compile(_COMMA_ENDS_LINE).match(self.parser.source, node.end_byte - 1):
            self.parser.text.join_lines(*gap.span())
        return self.test(node, self.subject)

    def require(self, test: Node, *reason: str | Node, key: Node = NIL, within: Node = NIL) -> Node:
        if not self.explains:
            return test
        notes = [Assign(self.reason, _message(*reason)), Assign(self.missing_key, key)]
        return any_of(test, Statements([*notes, Assign(self.searched_hash, within), FALSE]))

    def failure(self, line: int) -> Node:
        if not self.explains:
            return builtin("raise", top_constant("NoMatchingPatternError"), _message(self.subject), line=line)
        message = Interpolation([*_message(self.subject, ": ").parts, self.reason], line)
        details = HashLiteral([(Literal(Sym("key")), self.missing_key), (Literal(Sym("matchee")), self.searched_hash)])
        key_error = Call(top_constant("NoMatchingPatternKeyError"), "new", [message], line, "implied", details)
        return If(
            self.missing_key,
            implied(top_constant("Kernel"), "raise", key_error),
            builtin("raise", top_constant("NoMatchingPatternError"), message, line=line),
        )

    def test(self, node: Syntax, value: Node) -> Node:
        """The condition that `value` matches the pattern `node`. It evaluates `value` once."""
        if node.type == "identifier" and not is_constant(self.parser.spelling(node)):
            return self.bind(node, new_variable_name(self.parser, node), value)
        if type(value) is not LocalVariable:
            held = self.parser.scope.temporary()
            return all_of(doing(Assign(held, value)), self.test(node, held))
        self.parser.descend(node)
        result = self._compound(node, value)
        self.parser.ascend()
        return result

    def _compound(self, node: Syntax, value: LocalVariable) -> Node:
        match node.type:
            case "parenthesized_pattern":
                return self.test(parts(node)[0], value)
            case "as_pattern":
                return all_of(self.test(field(node, "value"), value), self.test(field(node, "name"), value))
            case "alternative_pattern":
                before = len(self.bound)
                alternatives = [self.test(each, value) for each in parts(node)]
                if captured := self.bound[before:]:
                    self.parser.fail(node, f"illegal variable in alternative pattern ({captured[0]})")
                return any_of(*alternatives)
            case "array_pattern" | "find_pattern" | "hash_pattern":
                constant = node.child_by_field_name("class")
                tests = [self.test(constant, value)] if constant else []
                shape = self._hash if node.type == "hash_pattern" else self._array
                return all_of(*tests, *shape(parts(node)[len(tests) :], value))
        return self._case_equal(self._expected(node), value)

    def _expected(self, node: Syntax) -> Node:
        if node.type == "expression_reference_pattern":
            return self.parser.value(field(node, "value"))
        if node.type != "variable_reference_pattern":
            return self.parser.value(node)
        name = field(node, "name")
        pinned = self.parser.read(name)
        if name.type == "identifier" and type(pinned) is not LocalVariable:
            self.parser.fail(name, f"{self.parser.spelling(name)}: no such local variable")
        return pinned

    def _case_equal(self, expected: Node, value: Node) -> Node:
        if not self.explains:
            return implied(expected, "===", value)
        held = self.parser.scope.temporary()
        return self.require(
            implied(Assign(held, expected), "===", value), held, " === ", value, " does not return true"
        )

    def bind(self, node: Syntax, name: str, value: Node) -> Node:
        if name in self.bound:
            self.parser.fail(node, "duplicated variable name")
        if not name.startswith("_"):
            self.bound.append(name)
        return doing(Assign(self.parser.declare(name), value))

    def _bind_rest(self, node: Syntax, value: Node) -> list[Node]:
        name = node.child_by_field_name("name")
        return [self.test(name, value)] if name else []

    def _deconstruct(self, value: Node, into: Node, method: str, result_class: str, *arguments: Node) -> Node:
        responds = implied(value, "respond_to?", Literal(Sym(method)))
        wrong_class = builtin("raise", top_constant("TypeError"), _message(f"{method} must return {result_class}"))
        return all_of(
            self.require(responds, value, f" does not respond to #{method}"),
            any_of(
                implied(top_constant(result_class), "===", Assign(into, implied(value, method, *arguments))),
                wrong_class,
            ),
        )

    def _as_array(self, value: LocalVariable) -> tuple[Node, Node]:
        """A variable for `value.deconstruct`, and the condition that fills it."""
        if value is not self.subject:
            array = self.parser.scope.temporary()
            return array, self._deconstruct(value, array, "deconstruct", "Array")
        if self.deconstructed is None:
            self.deconstructed = self.parser.scope.temporary()
            self.setup.append(Assign(self.deconstructed, NIL))
        array = self.deconstructed
        return array, any_of(array, self._deconstruct(value, array, "deconstruct", "Array"))

    def _array(self, items: list[Syntax], value: LocalVariable) -> list[Node]:
        array, is_array = self._as_array(value)
        splats = [index for index, item in enumerate(items) if item.type == "splat_parameter"]
        length, needed = implied(array, "length"), len(items) - len(splats)
        fits = implied(length, ">=" if splats else "==", Literal(needed))
        expected = f", expected {needed}{'+' if splats else ''})"
        tests = [is_array, self.require(fits, array, " length mismatch (given ", length, expected)]
        if len(splats) == 2 and splats == [0, len(items) - 1] and needed:
            return [*tests, *self._find(items, array)]
        if len(splats) > 1:
            self.parser.unexpected(items[splats[1]])
        for index, item in enumerate(items):
            if index in splats:
                tests += self._bind_rest(
                    item, implied(array, "[]", Literal(index), implied(length, "-", Literal(needed)))
                )
            else:
                position = index - len(items) if splats and index > splats[0] else index
                tests.append(self.test(item, implied(array, "[]", Literal(position))))
        return tests

    def _find(self, items: list[Syntax], array: Node) -> list[Node]:
        """[*before, a, b, *after]: try each position in turn."""
        before, *wanted, after = items
        index, length = self.parser.scope.temporary(), implied(array, "length")
        end = implied(index, "+", Literal(len(wanted)))
        sides = self._bind_rest(before, implied(array, "[]", Literal(0), index))
        here = [
            self.test(item, implied(array, "[]", implied(index, "+", Literal(offset))))
            for offset, item in enumerate(wanted)
        ]
        sides += self._bind_rest(after, implied(array, "[]", end, length))
        search = While(any_of(implied(end, ">", length), all_of(*here)), Assign(index, Literal(1), 0, "+"), until=True)
        found = self.require(implied(end, "<=", length), array, " does not match to find pattern")
        return [doing(Assign(index, Literal(0)), search), found, *sides]

    def _hash(self, items: list[Syntax], value: LocalVariable) -> list[Node]:
        rest = items.pop() if items and items[-1].type != "keyword_pattern" else None
        keys = [self._key(field(item, "key")) for item in items]
        if len(set(keys)) < len(keys):
            self.parser.fail(items[-1], "duplicated key name")
        symbols = [Literal(Sym(key)) for key in keys]
        takes_rest = rest is not None and rest.child_by_field_name("name") is not None
        table = self.parser.scope.temporary()
        wanted = NIL if takes_rest or not (keys or rest) else ArrayLiteral(symbols)
        tests = [self._deconstruct(value, table, "deconstruct_keys", "Hash", wanted)]
        if rest is not None:
            tests.append(doing(Assign(table, implied(table, "dup"))))
        for item, name, key in zip(items, keys, symbols, strict=True):
            tests.append(self.require(implied(table, "key?", key), "key not found: ", key, key=key, within=table))
            member, pattern = implied(table, "delete" if rest else "[]", key), item.child_by_field_name("value")
            if pattern is None and (not is_name(name) or is_constant(name) or name in NUMBERED):
                self.parser.fail(item, "key must be valid as local variables")
            tests.append(self.test(pattern, member) if pattern else self.bind(item, name, member))
        if rest is not None and rest.type == "hash_splat_parameter":
            tests += self._bind_rest(rest, table)
        elif rest is not None or not keys:
            tests.append(self.require(implied(table, "empty?"), "rest of " if keys else "", table, " is not empty"))
        return tests

    def _key(self, node: Syntax) -> str:
        if node.type == "hash_key_symbol":
            return self.parser.spelling(node)
        key = symbol(self.parser, node, quoted(self.parser, node))
        if type(key) is not Literal or type(key.value) is not Sym:
            self.parser.fail(node, "symbol literal with interpolation is not allowed")
        return key.value.name
