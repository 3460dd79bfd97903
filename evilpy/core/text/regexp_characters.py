"""The part of Onigmo's syntax that stands for characters: escapes, bracketed classes and Unicode properties."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

lazy import regex

from evilpy.core.text.characters import decode, is_stray
from evilpy.heap.errors import not_supported
from evilpy.heap.strings import BINARY, UTF_8

CONTROLS = dict(zip("tnrfvaeb", b"\t\n\r\f\v\a\x1b\b", strict=True))
POSIX_CLASSES = {
    "alnum": r"\p{Alphabetic}\p{Nd}",
    "alpha": r"\p{Alphabetic}",
    "ascii": r"\x00-\x7f",
    "blank": r"\p{Zs}\t",
    "cntrl": r"\p{Cc}",
    "digit": r"\p{Nd}",
    "graph": r"\p{Graph}",
    "lower": r"\p{Lowercase}",
    "print": r"\p{Print}",
    "punct": r"\p{P}\$\+<=>\^`\|\~",
    "space": r"\p{White_Space}",
    "upper": r"\p{Uppercase}",
    "word": r"\w",
    "xdigit": "0-9a-fA-F",
}
PROPERTIES = POSIX_CLASSES | {"punct": r"\p{P}", "xposixpunct": POSIX_CLASSES["punct"]}
# Each shorthand means ASCII only, unless the option u is on.
SHORTHANDS = {
    "d": ("0-9", "digit"),
    "w": ("a-zA-Z0-9_", "word"),
    "s": (r" \t-\r", "space"),
    "h": ("0-9a-fA-F", "xdigit"),
}

_POSIX = re.compile(r"\[:(\^?)([a-z]+):\]")
_PROPERTY = re.compile(r"([pP])\{(\^?)([^}]*)(\}?)")
_UNICODE = re.compile(r"u(?:([0-9a-fA-F]{4})|\{\s*([0-9a-fA-F][0-9a-fA-F\s]*)\})")
_HEX = re.compile(r"x([0-9a-fA-F]{1,2})")
_OCTAL = re.compile(r"[0-7]{1,3}")
_MODIFIER = re.compile(r"c|C-|M-")


class RegexpSyntaxError(Exception):
    """With Onigmo's wording."""


def literal(char: str) -> str:
    return char if char.isalnum() else f"\\U{ord(char):08x}"


def _negated(members: str, negate: bool) -> str:
    return f"[^{members}]" if negate else members


class CharacterReader:
    """A position in a regexp's source. Sets come back as the text that goes between the library's brackets."""

    DEEPEST = 100

    def __init__(self, source: str, options: str, binary: bool) -> None:
        self.source = source
        self.options = options
        self.binary = binary
        self.position = self.depth = 0
        self.beyond_ascii = not source.isascii()

    def peek(self, ahead: int = 0) -> str:
        return self.source[self.position + ahead : self.position + ahead + 1]

    def take(self) -> str:
        self.position += 1
        return self.peek(-1)

    def accept(self, text: str) -> bool:
        found = self.source.startswith(text, self.position)
        self.position += len(text) * found
        return found

    def scan(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.source, self.position):
            self.position = found.end()
        return found

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > self.DEEPEST:
            raise not_supported(f"a regexp nested more than {self.DEEPEST} deep")
        yield
        self.depth -= 1

    def escaped_set(self) -> str:
        """After a backslash: the members of a shorthand or a property, or "" if it is neither."""
        if self.peek().isascii() and self.peek().lower() in SHORTHANDS:
            letter = self.take()
            members, name = SHORTHANDS[letter.lower()]
            return _negated(POSIX_CLASSES[name] if "u" in self.options else members, letter.isupper())
        found = self.scan(_PROPERTY)
        if not found:
            return ""
        self.beyond_ascii |= not self.binary
        name = re.sub(r"[-_ ]", "", found[3]).lower()
        if name.startswith("age="):
            raise not_supported(r"the regexp property \p{Age}")
        if not found[4] or not (name in PROPERTIES or _is_property(name)):
            raise RegexpSyntaxError(f"invalid character property name {{{found[3]}}}")
        return _negated(PROPERTIES.get(name, rf"\p{{{name}}}"), (found[1] == "P") != bool(found[2]))

    def escaped_characters(self) -> str:
        """After a backslash: the characters that it spells."""
        if found := self.scan(_UNICODE):
            codes = [int(digits, 16) for digits in (found[1] or found[2]).split()]
            if any(code > 0x10FFFF or 0xD800 <= code <= 0xDFFF for code in codes):
                raise RegexpSyntaxError("invalid Unicode range")
            self.beyond_ascii |= max(codes) > 0x7F
            return "".join(map(chr, codes))
        if self.peek() == "u":
            raise RegexpSyntaxError("invalid Unicode list" if self.peek(1) == "{" else "invalid Unicode escape")
        if not self.peek().isascii():
            return self.take()
        data = bytes([self._escaped_byte()])
        self.beyond_ascii |= not data.isascii()
        while not self.binary and is_stray(decode(data, UTF_8)[0]):
            if not 0xC2 <= data[0] <= 0xF4 or len(data) == 4:
                raise RegexpSyntaxError("invalid multibyte escape")
            if not self.accept("\\"):
                raise RegexpSyntaxError("too short escaped multibyte character")
            data += bytes([self._escaped_byte()])
        return decode(data, BINARY if self.binary else UTF_8)

    def _escaped_byte(self) -> int:
        if found := self.scan(_HEX):
            return int(found[1], 16)
        if found := self.scan(_OCTAL):
            if int(found[0], 8) > 0xFF:
                raise RegexpSyntaxError("invalid escape code")
            return int(found[0], 8)
        if modifier := self.scan(_MODIFIER):
            with self.nested():
                byte = self._escaped_byte() if self.accept("\\") else self._plain_byte()
            return byte | 0x80 if modifier[0] == "M-" else byte & 0x9F
        if self.peek() == "x":
            raise RegexpSyntaxError("invalid hex escape")
        return CONTROLS[self.take()] if self.peek() in CONTROLS else self._plain_byte()

    def _plain_byte(self) -> int:
        if not self.peek() or not self.peek().isascii():
            raise RegexpSyntaxError("too short escape sequence")
        return ord(self.take())

    def character_class(self) -> str:
        """After a [."""
        opening = "[^" if self.accept("^") else "["
        operands = [""]
        if self.accept("]"):
            if "]" not in self.source[self.position :]:
                raise RegexpSyntaxError("empty char-class")
            operands = [literal("]")]
        with self.nested():
            while not self.accept("]"):
                if self.accept("&&"):
                    operands.append("")
                else:
                    operands[-1] += self._class_item()
        return opening + "&&".join(operand or r"[^\x00-\U0010ffff]" for operand in operands) + "]"

    def _class_item(self) -> str:
        members, firsts = self._class_member()
        if self.peek() != "-" or self.peek(1) == "]" or self.source.startswith("-&&", self.position):
            return members
        if not firsts:
            return members + literal(self.take())
        self.take()
        is_nested_class = self.peek() == "[" and not _POSIX.match(self.source, self.position)
        others, lasts = self._class_member()
        if not lasts:
            if not is_nested_class:
                raise RegexpSyntaxError("char-class value at end of range")
            return members + literal("-") + others
        if lasts[0] < firsts[-1]:
            raise RegexpSyntaxError("empty range in char class")
        return f"{members}-{others}"

    def _class_member(self) -> tuple[str, str]:
        """Its members, and its characters if it is not a set."""
        if not self.peek():
            raise RegexpSyntaxError("premature end of char-class")
        posix = _POSIX.match(self.source, self.position)
        if posix and posix[2] in POSIX_CLASSES:
            self.position = posix.end()
            members = POSIX_CLASSES[posix[2]]
            return _negated(rf"[{members}&&\x00-\x7f]" if "a" in self.options else members, bool(posix[1])), ""
        if self.accept("["):
            return self.character_class(), ""
        is_escape = self.accept("\\")
        if is_escape and (members := self.escaped_set()):
            return members, ""
        characters = self.escaped_characters() if is_escape else self.take()
        return "".join(map(literal, characters)), characters


def folded_class(bracketed: str) -> str:
    """Onigmo works a class out and then adds the other case. The library ignores case in each part, which differs
    once a part is negated or intersected."""
    opening = "[^" if bracketed.startswith("[^") else "["
    members = "[" + bracketed.removeprefix(opening)
    if "[^" not in members and "&&" not in members:
        return bracketed
    inside = set(regex.findall(members, _cased_characters(), regex.VERSION1))
    twins = {twin for char in inside for twin in (char.lower(), char.upper()) if twin.isascii() == char.isascii()}
    added = "".join(literal(twin) for twin in sorted(twins - inside) if len(twin) == 1)
    return f"(?-i:{opening}{members}{added}])"


@cache
def _cased_characters() -> str:
    return "".join(char for char in map(chr, range(0x1F000)) if char.swapcase() != char)


def _is_property(name: str) -> bool:
    try:
        return bool(re.fullmatch(r"[a-z0-9=]+", name) and regex.compile(rf"\p{{{name}}}"))
    except regex.error:
        return False
