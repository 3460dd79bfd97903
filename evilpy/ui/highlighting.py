"""Ruby source as spans, for the prompt, for values and for listings."""

from __future__ import annotations

from functools import cache
from typing import Any

lazy from pygments.lexers.ruby import RubyLexer

from evilpy.ui.document import Span

# By the start of Pygments's name for a token. The first that fits counts.
HUES = {
    "Token.Comment": "grey",
    "Token.Keyword": "magenta",
    "Token.Literal.String.Symbol": "yellow",
    "Token.Literal.String": "green",
    "Token.Literal.Number": "blue",
    "Token.Name.Constant": "cyan",
    "Token.Name.Class": "cyan",
    "Token.Name.Namespace": "cyan",
    "Token.Name.Function": "blue",
    "Token.Name.Variable": "yellow",
}


@cache
def ruby_lexer() -> Any:
    return RubyLexer()


def highlighted(code: str) -> list[list[Span]]:
    """The spans of each line. Text that the lexer loses or reorders, as it may in half a heredoc, stays plain."""
    tokens = [(str(kind), text) for _, kind, text in ruby_lexer().get_tokens_unprocessed(code + "\n")]
    if "".join(text for _, text in tokens) != code + "\n":
        tokens = [("", code + "\n")]
    lines: list[list[Span]] = [[]]
    for kind, text in tokens:
        hue = next((hue for start, hue in HUES.items() if kind.startswith(start)), "")
        first, *rest = text.split("\n")
        lines[-1].append(Span(first, hue))
        lines += [[Span(piece, hue)] for piece in rest]
    return lines[:-1]
