"""Backslash escapes, and the indentation of <<~ heredocs. Plain functions over bytes."""

import re

_SIMPLE = dict(zip(b"abefnrstv", b"\a\b\x1b\f\n\r \t\v", strict=True))
_BYTE_ESCAPE = rb"\\(?:(?:[CM]-|c)\\)*(?:(?:[CM]-|c).|[0-7]{1,3}|x[0-9a-fA-F]{1,2}|.)"
_ESCAPE = rb"(?s)\\u(?:\{([^}]*)\}|([0-9a-fA-F]{4}))|" + _BYTE_ESCAPE
_REGEXP_SPECIALS = b"$*+.?^|)]}>([{<"


class BadEscape(ValueError):
    pass


def unescape(raw: bytes) -> bytes:
    """What the text between double quotes stands for."""
    return re.sub(_ESCAPE, _expand, raw) if b"\\" in raw else raw


def has_unicode_escape(raw: bytes) -> bool:
    """Whether a \\u escape beyond ASCII makes this text UTF-8 whatever the source's encoding is."""
    return any(found[0][1:2] == b"u" and not _expand(found).isascii() for found in re.finditer(_ESCAPE, raw))


def _expand(found: re.Match[bytes]) -> bytes:
    digits = found[1] if found[1] is not None else found[2]
    if digits is not None:
        return b"".join(map(_code_point, digits.split()))
    return b"" if found[0] == b"\\\n" else bytes([_byte(found[0])])


def _code_point(digits: bytes) -> bytes:
    if not re.fullmatch(rb"[0-9a-fA-F]{1,6}", digits):
        raise BadEscape("invalid Unicode escape sequence")
    number = int(digits, 16)
    if number > 0x10FFFF or 0xD800 <= number <= 0xDFFF:
        raise BadEscape("invalid Unicode codepoint")
    return chr(number).encode()


def _byte(escape: bytes) -> int:
    if len(escape) == 1:
        return escape[0]
    kind, rest = escape[1:2], escape[2:]
    if kind in b"01234567":
        return int(escape[1:], 8) & 0xFF
    if kind not in b"xucCM":
        return _SIMPLE.get(kind[0], kind[0])
    if not rest or len(escape) > 12 or not rest.isascii():
        raise BadEscape({b"x": "invalid hex escape", b"u": "invalid Unicode escape"}.get(kind, "invalid escape"))
    if kind == b"x":
        return int(rest, 16)
    if kind == b"M":
        return _byte(rest[1:]) | 0x80
    operand = rest if kind == b"c" else rest[1:]
    return 0x7F if operand == b"?" else _byte(operand) & 0x9F


def unescape_only(raw: bytes, characters: bytes) -> bytes:
    """Between single quotes, a backslash counts only before another one or a delimiter."""
    if b"\\" not in raw:
        return raw
    return re.sub(rb"(?s)\\(.)", lambda found: found[1] if found[1] in b"\\" + characters else found[0], raw)


def regexp_source(raw: bytes, delimiter: bytes) -> bytes:
    """A regexp keeps its escapes for the regexp engine, but for those of its own delimiter and of line ends."""

    def expand(found: re.Match[bytes]) -> bytes:
        escaped = found[0][1:]
        if len(escaped) > 1 and escaped[:1] in b"cCM":
            return b"\\x%02X" % _byte(found[0])
        if escaped == delimiter and delimiter not in _REGEXP_SPECIALS:
            return escaped
        return b"" if escaped == b"\n" else found[0]

    return re.sub(b"(?s)" + _BYTE_ESCAPE, expand, raw) if b"\\" in raw else raw


def dedent(pieces: list[bytes]) -> list[bytes]:
    """Take the common indentation off the pieces of text around a heredoc's interpolations.

    Each line starts after a newline, the first one too. Blank lines do not count.
    """
    line_start = rb"\n([ \t]*)"
    widths = [
        len(found[1].expandtabs())
        for index, piece in enumerate(pieces, 1)
        for found in re.finditer(line_start, piece)
        if piece[found.end() : found.end() + 1] != b"\n" and (found.end() < len(piece) or index < len(pieces))
    ]
    width = min(widths, default=0)

    def trim(found: re.Match[bytes]) -> bytes:
        count = min(width, len(found[1]))
        while len(found[1][:count].expandtabs()) > width:
            count -= 1
        return b"\n" + found[1][count:]

    return [re.sub(line_start, trim, piece) for piece in pieces]
