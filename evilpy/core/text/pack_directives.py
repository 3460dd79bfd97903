"""Reading the template of Array#pack and String#unpack."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from typing import Literal, NamedTuple

from evilpy.heap.errors import Raise

INTEGER_SIZES = {"c": 1, "s": 2, "i": 4, "l": 4, "q": 8, "j": 8}  # the capitals are unsigned
FIXED_ORDER = {"n": ("S", ">"), "N": ("L", ">"), "v": ("S", "<"), "V": ("L", "<")}
FLOAT_CODES = {"D": "<d", "d": "<d", "E": "<d", "G": ">d", "F": "<f", "f": "<f", "e": "<f", "g": ">f"}
OTHER_LETTERS = "aAZbBhHUwmMuxX@pP"
POINTEES = "__pack_associated__"  # the hidden variable in which a packed string keeps the strings that it points to
MODIFIABLE = "sSiIlLqQjJ"
BASE64 = f"{string.ascii_uppercase}{string.ascii_lowercase}{string.digits}+/".encode()


class Directive(NamedTuple):
    letter: str
    repeats: int  # 1 unless it is written
    is_counted: bool
    is_starred: bool
    size: int = 0  # only an integer has one
    order: Literal["little", "big"] = "little"


def directives(template: str, verb: str) -> Iterator[Directive]:
    for found in re.finditer(r"(?sa)\s+|#[^\n]*|(.)([_!<>]*)(\*|[0-9]*)", template):
        if not found[1]:
            continue
        letter, modifiers, count = found.groups()
        if modifiers and letter not in MODIFIABLE:
            raise Raise("ArgumentError", f"'{modifiers[0]}' allowed only after types {MODIFIABLE}")
        if modifiers.count("<") + modifiers.count(">") > 1:
            raise Raise("RangeError", "Can't use both '<' and '>'")
        digits = count.lstrip("0*")
        if len(digits) > 19 or int(digits or 0) >= 1 << 63:
            raise Raise("RangeError", "pack length too big")
        letter, modifiers = FIXED_ORDER.get(letter) or (letter, modifiers)
        size = 8 if letter in "lL" and set(modifiers) & set("_!") else INTEGER_SIZES.get(letter.lower(), 0)
        if not size and letter not in FLOAT_CODES and letter not in OTHER_LETTERS:
            raise _unknown(letter, template, verb)
        repeats = int(digits or 0) if count.isdigit() else 1
        yield Directive(letter, repeats, count.isdigit(), count == "*", size, "big" if ">" in modifiers else "little")


def _unknown(letter: str, template: str, verb: str) -> Raise:
    if letter == "%":
        return Raise("ArgumentError", "% is not supported")
    letter, template = (re.sub(r"[^ -~]", lambda char: f"\\x{ord(char[0]):02X}", text) for text in (letter, template))
    return Raise("ArgumentError", f"unknown {verb} directive '{letter}' in '{template}'")
