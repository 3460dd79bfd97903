"""Run tree-sitter, and say where and why it gave up."""

import re
from collections.abc import Callable
from time import thread_time

import tree_sitter
import tree_sitter_ruby

from evilpy.compiler.errors import RubySyntaxError
from evilpy.compiler.parser.text import Text

_RUBY = tree_sitter.Language(tree_sitter_ruby.language())
_HEREDOC_WORDS = 700  # bytes on one line
# tree-sitter hopes that `1 + *a` may yet become an assignment. In Ruby, one of these must be able to come next.
_SEQUELS = [token + b" \\" for token in (b";", b"a", b")", b"]", b"}", b": ", b"|", b"{", b"when")]
_PIECE = 512  # bytes
_PARSER = tree_sitter.Parser(_RUBY)


def syntax_tree(source: bytes) -> tree_sitter.Node:
    return _PARSER.parse(source).root_node


def whole_tree(text: Text) -> tree_sitter.Node:
    """Recovery from errors can take tree-sitter quadratic time, so it gets only so much for all readings of a text."""
    if len(text.shown) <= _PIECE:
        return syntax_tree(text.shown)
    deadline = thread_time() + text.seconds_left
    root = _parse_until(_PARSER, text.shown, lambda: thread_time() > deadline)
    text.seconds_left = deadline - thread_time()
    if text.seconds_left < 0:
        if _first_failure(text.shown)[1] < len(text.shown):
            raise explain_failure(text)
        raise text.error(0, "source that takes so long to parse is not supported")
    return root


def _parse_until(parser: tree_sitter.Parser, source: bytes, is_enough: Callable[[], bool]) -> tree_sitter.Node:
    """tree-sitter cannot be stopped, but it can be told that the text has ended."""

    def read(offset: int, _: object) -> bytes:
        piece = source[offset : offset + _PIECE]
        if not is_enough():
            return piece
        return b"" if piece[:1].isascii() else piece[:4]  # it crashes if a character that it has seen begin is gone

    return parser.parse(read).root_node


def check_heredoc_words(text: Text) -> None:
    """tree-sitter keeps the words of open heredocs in a buffer of 1 KiB, and crashes on overflowing it."""
    line_end = room = -1
    for found in re.finditer(rb"""<<[-~]?(?:(["'`])(?:(?!\1).)*+\1|[\w\x80-\xff]+)""", text.shown):
        if found.start() > line_end:
            line_end, room = text.shown.find(b"\n", found.start()), _HEREDOC_WORDS
        elif text.shown[found.start() - 1 : found.start()].isalnum() and len(found[0]) <= 250:  # a<<b<<c
            continue
        room -= len(found[0]) + 2
        if room < 0 or len(found[0]) > 250:
            raise text.error(found.start(), "so many heredocs on one line, or so long a word for one, is not supported")


def explain_failure(text: Text) -> RubySyntaxError:
    state, offset = _first_failure(text.shown)
    rest = text.real[offset:]
    expected = _RUBY.lookahead_iterator(state)
    if expected is not None and {"string_content", "heredoc_content"} & set(expected.names()):
        if rest.startswith(b"\\"):
            return text.error(offset, "invalid escape sequence")
        return text.error(max(offset - 1, 0), "unterminated string meets end of file", incomplete=True)
    token = re.match(rb"(?:\s|\\\n|#.*)*+(=begin\b|[\w@$\x80-\xff]+[?!]?|[-+*/%&|^<>=!~.:]+|.|)", rest)
    assert token is not None
    if not token[1]:
        can_go_on = any(_first_failure(text.shown + sequel)[1] > len(text.shown) for sequel in _SEQUELS)
        return text.error(len(text.real.rstrip()), "unexpected end-of-input", incomplete=can_go_on)
    if token[1] == b"=begin":
        return text.error(offset + token.start(1), "embedded document meets end of file", incomplete=True)
    return text.error(offset + token.start(1), f"unexpected '{token[1][:40].decode(errors='replace')}'")


def _first_failure(source: bytes) -> tuple[int, int]:
    """The parser's state and offset when it first had no way on.

    The tree does not tell, since recovery may blame code far before that place. The parser's log does.
    """
    last_step, failed = "", False

    def note(_: tree_sitter.LogType, message: str) -> None:
        nonlocal last_step, failed
        if message.startswith("process") and not failed:
            last_step = message
        elif message.startswith("resume"):
            failed = True

    _parse_until(tree_sitter.Parser(_RUBY, logger=note), source, lambda: failed)
    *_, state, row, column = map(int, re.findall(r"\d+", last_step))
    return state, sum(len(line) + 1 for line in source.split(b"\n", row)[:row]) + column
