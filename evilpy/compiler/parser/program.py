"""Parse a whole program, again and again until tree-sitter's reading of it is Ruby's."""

import re
from collections.abc import Sequence

from evilpy.compiler.errors import RubySyntaxError
from evilpy.compiler.iseq import LAST_MATCH, Iseq
from evilpy.compiler.parser import assignments, calls, control, definitions, literals, names, patterns, strings
from evilpy.compiler.parser.context import Misread, Parser, Syntax, parts
from evilpy.compiler.parser.grammar import explain_failure, syntax_tree
from evilpy.compiler.parser.repairs import repair
from evilpy.compiler.parser.text import Text
from evilpy.compiler.tree import Scope, Statements

READER_MODULES = (assignments, calls, control, definitions, literals, names, patterns, strings)  # they register readers


def parse(source: bytes, path: str, line: int, name: str, outer: Sequence[Iseq] | None, core: bool) -> Scope:
    text = Text(source, path, line)
    around = None
    for iseq in reversed(outer or ()):
        around = Scope.of(iseq, around)
    while True:
        root = syntax_tree(text.shown)
        scope = Scope("top" if outer is None else "eval", name, line, around)
        if root.has_error:
            repair(text, root, scope)
            if not text.changed:
                raise explain_failure(text)
        else:
            try:
                _read_program(Parser(text, root, scope, core), root)
            except (Misread, RubySyntaxError):
                if not text.changed:
                    raise
            if not text.changed:
                return scope
        text.apply_changes()


def _read_program(parser: Parser, root: Syntax) -> None:
    if parser.scope.kind == "top":
        parser.scope.declare(LAST_MATCH)
    first, rest = [], []
    for node in parts(root):
        if node.type == "begin_block":
            first.append(parser.statements(node))
        elif node.type not in ("empty_statement", "uninterpreted"):
            rest.append(parser.read(node))
    parser.scope.body = Statements(first + rest)


def data_section(source: bytes) -> int | None:
    """The offset of what follows the line `__END__`, if there is one outside all strings."""
    for marker in re.finditer(rb"(?m)(?:^|\A\xef\xbb\xbf)__END__(?:\r?\n|\Z)", source):
        try:
            parse(source[: marker.start()], "", 1, "", None, False)
        except RubySyntaxError as error:
            if error.incomplete:
                continue
        return marker.end()
    return None
