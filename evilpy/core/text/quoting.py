"""Text as Ruby source: String#inspect, dump and undump, and Symbol#inspect."""

from __future__ import annotations

import re
import unicodedata

from evilpy.core.text.characters import chars_of, codepoint, encode, is_stray, like
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.strings import US_ASCII, UTF_8, new_string, new_text, str_encoding
from evilpy.vm.builtins import builtin
from evilpy.vm.machine import Machine

ESCAPES = dict(zip('\n\r\t\f\v\b\a\x1b"\\#', 'nrtfvbae"\\#', strict=True))
_UNPRINTABLE = ("Cc", "Cn", "Cs", "Zl", "Zp")

# These stay uncompiled until used, for the sake of start-up.
_NEEDS_CARE = r'["\\]|#(?=[{$@])|[^ -~]'
_IDENTIFIER = r"(?![0-9])[^\0-/:-@\[-^`{-\x7f]+"
_BARE_SYMBOL = (
    rf"{_IDENTIFIER}[?!=]?|(?:@@?|\$){_IDENTIFIER}|\$(?:[~*$?!@/\\;,.=:<>\"&`'+0]|[1-9][0-9]*|-\w)"
    r"|[-+]@?|\*\*?|[/%^&|~`]|![=~]?|===?|=~|<=>|<[<=]?|>[>=]?|\[\]=?"
)


def is_printable(char: str) -> bool:
    return unicodedata.category(char) not in _UNPRINTABLE


def escaped(char: str, as_unicode: bool) -> str:
    if char in ESCAPES:
        return f"\\{ESCAPES[char]}"
    code = codepoint(char)
    if not as_unicode or is_stray(char):
        return f"\\x{code:02X}"
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\u{{{code:X}}}"


def quoted(vm: Machine, string: Value) -> str:
    as_unicode = str_encoding(vm, string) == UTF_8

    def shown(found: re.Match[str]) -> str:
        return found[0] if found[0] > "~" and is_printable(found[0]) else escaped(found[0], as_unicode)

    return f'"{re.sub(_NEEDS_CARE, shown, chars_of(vm, string))}"'


@builtin("String#inspect")
def inspect(vm: Machine, self: Value) -> str:
    return quoted(vm, self)


@builtin("Symbol#inspect")
def inspect_symbol(vm: Machine, self: Value) -> Value:
    name = chars_of(vm, vm.symbol_string(self))
    if re.fullmatch(_BARE_SYMBOL, name) and (name.isascii() or all(map(is_printable, name))):
        return like(vm, vm.symbol_string(self), f":{name}")
    return new_text(vm, f":{quoted(vm, vm.symbol_string(self))}", US_ASCII if name.isascii() else UTF_8)


@builtin("String#dump")
def dump(vm: Machine, self: Value) -> Value:
    body = re.sub(_NEEDS_CARE, lambda found: escaped(found[0], not found[0].isascii()), chars_of(vm, self))
    return like(vm, self, f'"{body}"')


@builtin("String#undump")
def undump(vm: Machine, self: Value) -> Value:
    text = chars_of(vm, self)
    if not text.isascii():
        raise Raise("RuntimeError", "non-ASCII character detected")
    if "\0" in text:
        raise Raise("RuntimeError", "string contains null byte")
    if not re.fullmatch(r'(?s)"(?:[^"\\]|\\.)*+"', text):
        if re.fullmatch(r'(?s)"(?:[^"\\]|\\.)++\\?', text):
            raise Raise("RuntimeError", "unterminated dumped string")
        raise Raise(
            "RuntimeError", 'invalid dumped string; not wrapped with \'"\' nor \'"...".force_encoding("...")\' form'
        )
    body = re.sub(r"(?s)\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F ]*)\}|(.))", _unescaped, text[1:-1])
    return new_string(vm, encode(body), UTF_8 if "\\u" in text else str_encoding(vm, self))


def _unescaped(found: re.Match[str]) -> str:
    if found[1]:
        return bytes.fromhex(found[1]).decode("ascii", "surrogateescape")
    if found[4] in ("x", "u"):
        raise Raise("RuntimeError", "invalid hex escape" if found[4] == "x" else "invalid Unicode escape")
    if found[4]:
        return next((char for char, letter in ESCAPES.items() if letter == found[4]), found[0])
    codes = [int(digits, 16) for digits in (found[2] or found[3]).split()]
    if any(code > 0x10FFFF or 0xD800 <= code <= 0xDFFF for code in codes):
        raise Raise("RuntimeError", "invalid Unicode codepoint")
    return "".join(map(chr, codes))
