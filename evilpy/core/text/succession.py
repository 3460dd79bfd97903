"""The string that comes next: String#succ, and the steps of String#upto."""

from __future__ import annotations

import re

from evilpy.core.text.characters import STRAY_BYTES, chars_of, codepoint, is_stray, like
from evilpy.core.text.strings import str_cmp, string_replace
from evilpy.heap.heap import Value
from evilpy.heap.strings import UTF_8, str_dup, str_encoding, str_equal, str_len
from evilpy.vm.builtins import Mutable, StringValue, builtin, primitive
from evilpy.vm.machine import Machine
from structs.ruby26 import Qnil

WRAPS = {"9": ("0", "1"), "z": ("a", "a"), "Z": ("A", "A")}  # what a character turns into, and what it carries
UTF_8_WRAPS = {0x7F: "\0", 0x7FF: "\x80", 0xFFFF: "\u0800", 0x10FFFF: "\U00010000"}  # each keeps its width
NUMERAL = r"0|[1-9][0-9]{0,600}"


def _kind(char: str) -> str:
    return "digit" if char.isdecimal() else "letter" if char.isalpha() else ""


def _next_alphanumeric(char: str) -> tuple[str, str]:
    """The next of the same kind, and a carry if the run of that kind has ended."""
    if char in WRAPS:
        return WRAPS[char]
    for step in (1, 2):
        if _kind(chr(ord(char) + step)) == _kind(char):
            return chr(ord(char) + step), ""
    first = ord(char)
    while _kind(chr(first - 1)) == _kind(char):
        first -= 1
    return chr(first), chr(first + (_kind(char) == "digit"))


def _next_character(char: str, encoding: int) -> tuple[str, str]:
    code = codepoint(char)
    if encoding == UTF_8 and not is_stray(char):
        return (UTF_8_WRAPS[code], "\1") if code in UTF_8_WRAPS else ("\ue000" if code == 0xD7FF else chr(code + 1), "")
    return ("\0", "\1") if code == 0xFF else (chr(code + 1 + STRAY_BYTES * (code >= 0x7F)), "")


def successor(text: str, encoding: int) -> str:
    chars, place, carry = list(text), -1, ""
    for index in reversed(range(len(chars))):
        if not _kind(text[index]):
            continue
        # A carry jumps punctuation only between two digits or two letters.
        if place > index + 1 and text[index].isascii() and _kind(text[index]) != _kind(text[place]):
            break
        place, (chars[index], carry) = index, _next_alphanumeric(text[index])
        if not carry:
            break
    if place < 0:
        for place in reversed(range(len(chars))):
            chars[place], carry = _next_character(text[place], encoding)
            if not carry:
                break
    chars.insert(place, carry)
    return "".join(chars)


@builtin("String#succ", "String#next")
def succ(vm: Machine, self: Value) -> Value:
    return like(vm, self, successor(chars_of(vm, self), str_encoding(vm, self)))


@builtin("String#succ!", "String#next!")
def succ_in_place(vm: Machine, self: Mutable) -> Value:
    return string_replace(vm, self, succ(vm, self))


@primitive
def string_upto_next(vm: Machine, first: Value, last: StringValue, exclusive: bool, current: Value) -> Value:
    """The string after `current` on the way from `first` to `last`, or nil. After nil comes the first."""
    start, end = chars_of(vm, first), chars_of(vm, last)
    if len(start) == len(end) == 1 and (start + end).isascii():
        code = ord(start) if current == Qnil else ord(chars_of(vm, current)) + 1
        return like(vm, first, chr(code)) if code <= ord(end) - exclusive else Qnil
    if re.fullmatch(NUMERAL, start) and re.fullmatch(NUMERAL, end):
        number = int(start) if current == Qnil else int(chars_of(vm, current)) + 1
        return like(vm, first, str(number)) if number <= int(end) - exclusive else Qnil
    if current == Qnil:
        order = str_cmp(vm, first, last)
        is_empty = order > 0 or (exclusive and order == 0) or str_equal(vm, first, succ(vm, last))
        return Qnil if is_empty else str_dup(vm, first)
    if str_equal(vm, current, last):
        return Qnil
    following = succ(vm, current)
    is_past = (exclusive and str_equal(vm, following, last)) or str_equal(vm, following, succ(vm, last))
    return following if 0 < str_len(vm, following) <= str_len(vm, last) and not is_past else Qnil
