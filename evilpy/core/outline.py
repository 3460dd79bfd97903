"""Reads the outline of a Ruby file of the core library without parsing it, so that a method costs nothing until called.

That asks one thing of these files: `class` and `module` statements are not nested (write `class A::B`), and each
statement of a body starts at two spaces.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_BODY = re.compile(r"^(class|module) (\S+?)(?: < (\S+?))?(?:; end|\n(.*?)^end)$", re.MULTILINE | re.DOTALL)
_STATEMENT = re.compile(r"^  [^\s#].*(?:\n+(?:   |  (?:end|rescue|else|ensure)\b|  [\]})]).*)*", re.MULTILINE)
_DEFINITION = re.compile(r"def (self\.)?([^\s(;]+)(?:\((.*?)\))?")


class Statement(NamedTuple):
    text: str
    line: int


class Body(NamedTuple):
    kind: str
    path: str
    superclass: str | None
    statements: list[Statement]


class Signature(NamedTuple):
    is_singleton: bool
    name: str
    argc: int  # as for a C function: -1 unless the count is fixed


def bodies(source: str) -> Iterator[Body]:
    line, position = 1, 0
    for body in _BODY.finditer(source):
        statements = []
        for statement in _STATEMENT.finditer(source, *body.span(4)) if body[4] else ():
            line, position = line + source.count("\n", position, statement.start()), statement.start()
            statements.append(Statement(statement[0].lstrip(), line))
        yield Body(body[1], body[2], body[3], statements)


def signature(statement: Statement) -> Signature | None:
    match = _DEFINITION.match(statement.text)
    if not match:
        return None
    parameters = [name for name in (match[3] or "").split(", ") if name and not name.startswith("&")]
    return Signature(bool(match[1]), match[2], len(parameters) if all(map(str.isidentifier, parameters)) else -1)
