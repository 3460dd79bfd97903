"""Parse a whole program, again and again until tree-sitter's reading of it is Ruby's."""

import re
from collections.abc import Sequence

from evilpy.compiler.errors import RubySyntaxError
from evilpy.compiler.iseq import LAST_MATCH, Iseq
from evilpy.compiler.parser import assignments, calls, control, definitions, literals, names, patterns, strings
from evilpy.compiler.parser.context import Misread, Parser, Syntax, parts
from evilpy.compiler.parser.grammar import check_heredoc_words, explain_failure, syntax_tree
from evilpy.compiler.parser.repairs import mask_embedded_documents, repair
from evilpy.compiler.parser.text import Text
from evilpy.compiler.tree import Scope, Statements

READER_MODULES = (assignments, calls, control, definitions, literals, names, patterns, strings)  # they register readers

_MAX_READINGS = 300  # each operator that looked like the start of a literal costs one


def parse(source: bytes, path: str, line: int, name: str, outer: Sequence[Iseq] | None, core: bool) -> Scope:
    text = Text(source, path, line)
    if b"<<" in source:
        check_heredoc_words(text)
    around = None
    for iseq in reversed(outer or ()):
        around = Scope.of(iseq, around)
    for _ in range(_MAX_READINGS):
        root = syntax_tree(text.shown)
        scope = Scope("top" if outer is None else "eval", name, line, around)
        try:
            _read_program(text, root, scope, core)
        except (Misread, RubySyntaxError):
            if not text.changed:
                repair(text, root, scope)
            if not text.changed and root.has_error:
                raise explain_failure(text) from None
            if not text.changed:
                raise
        if not text.changed:
            return scope
        text.apply_changes()
    raise text.error(0, f"more than {_MAX_READINGS} operators spaced like `a /b` or `a <<b` are not supported")


def _read_program(text: Text, root: Syntax, scope: Scope, core: bool) -> None:
    if b"=begin" in text.shown:
        mask_embedded_documents(text, root)
    if root.has_error or text.changed:
        raise Misread
    if scope.kind == "top":
        scope.declare(LAST_MATCH)
    parser = Parser(text, root, scope, core)
    first, rest = [], []
    for node in parts(root):
        if node.type == "begin_block":
            first.append(parser.statements(node))
        elif node.type == "uninterpreted":
            _check_end_marker(text, text.shown.rindex(b"__END__", 0, node.start_byte))
        elif node.type != "empty_statement":
            rest.append(parser.read(node))
    scope.body = Statements(first + rest)


def _check_end_marker(text: Text, start: int) -> None:
    """Unless __END__ is a whole line, it is just a name."""
    if text.shown[max(start - 1, 0) : start + 8] not in (b"\n__END__\n", b"__END__\n"):
        text.mask(start, b"x")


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
