"""Parse a whole program, again and again until tree-sitter's reading of it is Ruby's."""

from collections.abc import Sequence

from evilpy.compiler.errors import RubySyntaxError
from evilpy.compiler.iseq import LAST_MATCH, Iseq
from evilpy.compiler.parser import assignments, calls, control, definitions, literals, names, patterns, strings
from evilpy.compiler.parser.context import Misread, Parser, Syntax, parts, room_to_recurse
from evilpy.compiler.parser.grammar import check_heredoc_words, explain_failure, whole_tree
from evilpy.compiler.parser.repairs import mask_embedded_documents, repair, separate_all_operators
from evilpy.compiler.parser.text import Text
from evilpy.compiler.tree import Scope, Statements

READER_MODULES = (assignments, calls, control, definitions, literals, names, patterns, strings)  # they register readers

# Each operator that looked like the start of a literal costs a reading. After this many, all are respaced at once.
_CAREFUL_READINGS = 12
_MAX_READINGS = 100


def parse(source: bytes, path: str, line: int, name: str, outer: Sequence[Iseq] | None, core: bool) -> Scope:
    around = None
    for iseq in reversed(outer or ()):
        around = Scope.of(iseq, around)
    return _settle(Text(source, path, line), name, around, core)[0]


def _settle(text: Text, name: str, around: Scope | None, core: bool) -> tuple[Scope, Syntax]:
    if b"<<" in text.original:
        check_heredoc_words(text)
    for reading in range(1, _MAX_READINGS):
        root = whole_tree(text)
        scope = Scope("eval" if around else "top", name, text.first_line, around)
        try:
            _read_program(text, root, scope, core)
        except Misread, RubySyntaxError:
            if not text.changed:
                repair(text, root, scope)
            if not text.changed and root.has_error:
                raise explain_failure(text) from None
            if not text.changed:
                raise
        if not text.changed:
            return scope, root
        text.apply_changes()
        if reading % _CAREFUL_READINGS == 0:
            separate_all_operators(text, scope)
            text.apply_changes()
    raise text.error(0, "so many operators spaced like `a /b` or `a <<b` are not supported")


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
            rest.append(parser.statement(node))
    scope.body = Statements(first + rest)


def _check_end_marker(text: Text, start: int) -> None:
    """Unless __END__ is a whole line, it is just a name."""
    if text.shown[max(start - 1, 0) : start + 8] not in (b"\n__END__\n", b"__END__\n"):
        text.mask(start, b"x")


def data_section(source: bytes) -> int | None:
    """The offset of what follows the line `__END__`, if there is one outside all strings."""
    text = Text(source, "", 1)
    try:
        with room_to_recurse():
            rest = _settle(text, "", None, False)[1].children[-1:]
    except RubySyntaxError, RecursionError:
        return None
    if not rest or rest[0].type != "uninterpreted":
        return None
    lines = text.shown.count(b"\n", 0, text.shown.rindex(b"__END__", 0, rest[0].start_byte)) + 1
    return len(source) - len(b"".join(source.split(b"\n", lines)[lines:]))
