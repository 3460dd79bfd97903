"""Readers for everything in quotes: strings, heredocs, symbols, regexps, word lists and backticks.

tree-sitter only says where a literal and its interpolations are. The text between them is decoded here.
"""

import re
from collections.abc import Callable, Iterable
from itertools import groupby

from evilpy.compiler.iseq import Str, Sym
from evilpy.compiler.parser import escapes
from evilpy.compiler.parser.context import Parser, Syntax, parts, reads
from evilpy.compiler.parser.names import note_name, string_literal
from evilpy.compiler.tree import ArrayLiteral, Call, Interpolation, Literal, Node, Operation

Piece = Str | Node  # decoded text, or an interpolated expression
_SYMBOL = r"@{0,2}[^\0-@\[-^`{-~][^\0-/:-@\[-^`{-~]*[?!=]?|\$.+|\W+"


def _split(parser: Parser, start: int, end: int, children: Iterable[Syntax]) -> tuple[list[bytes], list[Syntax]]:
    """The interpolations between two offsets, and the raw text before, between and after them."""
    texts, holes = [], [child for child in children if child.type == "interpolation"]
    for hole in holes:
        first = hole.start_byte if parser.source[hole.start_byte] == ord("#") else hole.start_byte - 1
        texts.append(parser.text.untouched(start, first))
        start = hole.end_byte
    return [*texts, parser.text.untouched(start, end)], holes


def _delimiters(parser: Parser, node: Syntax) -> tuple[bytes, int, int]:
    """A literal's opening, and the offsets of what lies between that and its closing."""
    children = node.children
    start, end = children[0].end_byte, children[-1].start_byte if node.type == "regex" else node.end_byte - 1
    if parser.source[start - 1 : start].isspace():
        parser.fail(node, "a % literal with white space for its delimiters is not supported")
    return parser.source[node.start_byte : start], start, end


def _decode(parser: Parser, node: Syntax, raw: bytes, decoder: Callable[[bytes], bytes]) -> Str:
    if parser.encoding != "BINARY" and not raw.isascii():
        try:
            raw.decode(parser.encoding)
        except UnicodeDecodeError:
            parser.fail(node, f"invalid multibyte char ({parser.encoding})")
    try:
        data = decoder(raw)
    except escapes.BadEscape as error:
        parser.fail(node, str(error))
    if parser.encoding == "UTF-8" or data.isascii():
        return Str(data, parser.encoding)
    return Str(data, "UTF-8" if decoder is escapes.unescape and escapes.has_unicode_escape(raw) else "BINARY")


def _decoder(parser: Parser, node: Syntax, opening: bytes) -> Callable[[bytes], bytes]:
    closing = parser.source[node.end_byte - 1 : node.end_byte]
    if opening in (b"'", b":'") or opening[:2] in (b"%q", b"%s"):
        return lambda raw: escapes.unescape_only(raw, opening[-1:] + closing)
    if opening[:2] in (b"%w", b"%i"):
        return lambda raw: escapes.unescape_only(raw, opening[-1:] + closing + b" \t\n\r\f\v")
    return escapes.unescape


def _weave(
    parser: Parser, node: Syntax, texts: list[bytes], holes: list[Syntax], decoder: Callable[[bytes], bytes]
) -> list[Piece]:
    pieces: list[Piece] = [_decode(parser, node, texts[0], decoder)]
    for hole, text in zip(holes, texts[1:], strict=True):
        pieces += [parser.statements(hole), _decode(parser, node, text, decoder)]
    return pieces


def quoted(parser: Parser, node: Syntax) -> list[Piece]:
    if node.type == "character":
        return [_decode(parser, node, parser.bytes_of(node)[1:], escapes.unescape)]
    opening, start, end = _delimiters(parser, node)
    return _weave(parser, node, *_split(parser, start, end, node.named_children), _decoder(parser, node, opening))


def _join(pieces: list[Piece], line: int) -> Str | Interpolation:
    """The text, if all of it is known."""
    joined: list[Node] = []
    for is_text, run in groupby(pieces, lambda piece: type(piece) is Str):
        if is_text:
            texts = [piece for piece in run if isinstance(piece, Str)]
            encoding = next((text.encoding for text in texts if not text.data.isascii()), texts[0].encoding)
            text = Str(b"".join(text.data for text in texts), encoding)
            if len(texts) == len(pieces):
                return text
            if text.data or not joined:  # even an empty start gives the result its encoding
                joined.append(Literal(text))
        else:
            joined += [piece for piece in run if not isinstance(piece, Str)]
    return Interpolation(joined, line)


def _string(parser: Parser, node: Syntax, pieces: list[Piece]) -> Node:
    text = _join(pieces, parser.line(node))
    return string_literal(parser, text, parser.line(node)) if isinstance(text, Str) else text


def symbol(parser: Parser, node: Syntax, pieces: list[Piece]) -> Node:
    text = _join(pieces, parser.line(node))
    if not isinstance(text, Str):
        return Operation("intern", None, [text])
    if text.encoding == "BINARY" and not text.data.isascii():
        return Operation("intern", None, [Literal(text)])
    try:
        return Literal(Sym(text.data.decode()), parser.line(node))
    except UnicodeDecodeError:
        parser.fail(node, "invalid symbol in encoding UTF-8")


def _backticks(parser: Parser, node: Syntax, pieces: list[Piece]) -> Node:
    text = _join(pieces, parser.line(node))
    return Call(None, "`", [Literal(text) if isinstance(text, Str) else text], parser.line(node), "implied")


@reads("string", "character")
def _plain_string(parser: Parser, node: Syntax) -> Node:
    return _string(parser, node, quoted(parser, node))


@reads("chained_string")
def _chained_string(parser: Parser, node: Syntax) -> Node:
    for each in parts(node)[1:]:
        if parser.source[each.start_byte] == ord("%"):  # "format" %[a, b]
            parser.text.insert(each.start_byte + 1, b" ")
            parser.unexpected(each)
    return _string(parser, node, [piece for each in parts(node) for piece in quoted(parser, each)])


@reads("subshell")
def _subshell(parser: Parser, node: Syntax) -> Node:
    return _backticks(parser, node, quoted(parser, node))


@reads("delimited_symbol")
def _delimited_symbol(parser: Parser, node: Syntax) -> Node:
    return symbol(parser, node, quoted(parser, node))


@reads("simple_symbol")
def _simple_symbol(parser: Parser, node: Syntax) -> Node:
    name = parser.spelling(node)[1:]
    if not re.fullmatch(_SYMBOL, name):
        parser.fail(node, "invalid symbol")
    if (
        name[-1] == "="
        and name[0].isalpha()
        and re.match(rb"=(?!>)|~", parser.source[node.end_byte : node.end_byte + 2])
    ):
        parser.text.insert(node.end_byte - 1, b" ")  # :a===b
    if name[-1] in "?!" and name[0].isalpha() and parser.source[node.end_byte : node.end_byte + 2] == b"=>":
        parser.fail(node, "a space is needed between this symbol and =>")
    note_name(parser, name)
    return Literal(Sym(name.removesuffix("@") if name in ("!@", "~@") else name), parser.line(node))


@reads("string_array", "symbol_array")
def _words(parser: Parser, node: Syntax) -> Node:
    opening, start, end = _delimiters(parser, node)
    texts, holes = _split(parser, start, end, [child for word in node.named_children for child in word.named_children])
    decoder = _decoder(parser, node, opening)
    words: list[list[Piece]] = [[]]
    for index, text in enumerate(texts):
        if index:
            words[-1] += [Str(b"", parser.encoding), parser.statements(holes[index - 1])]
        for space, word in re.findall(rb"(?s)(\s+)|((?:\\u\{[^}]*\}|\\.|\S)+)", text):
            if space:
                words.append([])
            else:
                raw = word.replace(b"\\\n", b"\n") if decoder is escapes.unescape else word
                words[-1].append(_decode(parser, node, raw, decoder))
    make = _string if node.type == "string_array" else symbol
    return ArrayLiteral([make(parser, node, word) for word in words if word], parser.line(node))


@reads("regex")
def _regexp(parser: Parser, node: Syntax) -> Node:
    _, start, end = _delimiters(parser, node)
    delimiter, options = parser.source[end : end + 1], parser.source[end + 1 : node.end_byte].decode(errors="replace")
    if unknown := "".join(letter for letter in options if letter not in "imxounes"):
        parser.fail(node, f"unknown regexp option - {unknown}")
    texts, holes = _split(parser, start, end, node.named_children)
    once = parser.enter_block(node, transparent=True) if "o" in options or not holes else None
    source = _join(_weave(parser, node, texts, holes, lambda raw: escapes.regexp_source(raw, delimiter)), 0)
    inputs = [Literal(source) if isinstance(source, Str) else source]
    regexp = Operation("toregexp", options.replace("o", ""), inputs, parser.line(node))
    if once is None:
        return regexp
    once.body = regexp
    parser.leave()
    return Operation("once", once, (), parser.line(node))


@reads("heredoc_beginning")
def _heredoc(parser: Parser, node: Syntax) -> Node:
    opening = parser.bytes_of(node)[2:]
    word = opening[1:] if opening[:1] in b"-~" else opening
    quote = word[:1] if word[:1] in b"'\"`" else b""
    word = word[1:-1] if quote else word
    start = max(parser.source.find(b"\n", node.end_byte), parser.heredoc_end)  # the newline before the body
    end, parser.heredoc_end = _find_terminator(parser, node, start, word, indented=opening[:1] in b"-~")
    body = _heredoc_body(parser, node, start, end, word)
    texts, holes = _split(parser, start, end, body.named_children)
    if opening.startswith(b"~"):
        texts = escapes.dedent(texts)
    texts[0] = texts[0][1:]
    after, parser.heredoc_end = parser.heredoc_end, 0
    pieces = _weave(parser, node, texts, holes, bytes if quote == b"'" else escapes.unescape)
    parser.heredoc_end = after
    return (_backticks if quote == b"`" else _string)(parser, node, pieces)


def _find_terminator(parser: Parser, node: Syntax, start: int, word: bytes, indented: bool) -> tuple[int, int]:
    """Where the line that ends a heredoc starts and ends."""
    source, position = parser.source, start
    while (position := source.find(word + b"\n", position + 1)) >= 0:
        line_start = source.rfind(b"\n", 0, position) + 1
        if line_start > start and not (
            source[line_start:position].strip(b" \t") if indented else position - line_start
        ):
            return line_start, position + len(word)
    message = f'unterminated heredoc; can\'t find string "{word.decode(errors="replace")}" anywhere before EOF'
    raise parser.text.error(node.start_byte, message, incomplete=True)


def _heredoc_body(parser: Parser, node: Syntax, start: int, end: int, word: bytes) -> Syntax:
    body = parser.root.descendant_for_byte_range(start, start + 1)
    if body is not None and body.type == "heredoc_content":
        body = body.parent
    if body is None or body.type != "heredoc_body" or body.start_byte != start:
        parser.fail(node, "a heredoc that starts inside another literal is not supported")
    for comment in (child for child in body.children if child.type == "comment"):  # it sees one in #{a}##{b}
        parser.text.mask(comment.start_byte, b"x")
    if body.end_byte < end:  # tree-sitter also stops at the word after an interpolation, or before spaces
        parser.text.mask(body.children[-1].start_byte, b"_" if word[:1] != b"_" else b"x")
        parser.fail(node, "this form of heredoc is not supported")
    return body
