"""tr, and the other methods that take sets of characters such as "a-z" and "^aeiou"."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from evilpy.core.text.characters import chars_of, common_encoding, is_ascii, like, updated, valid_chars
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import is_compiled, kernel
from evilpy.heap.strings import new_text, str_dup, str_len, str_ptr, str_reserve, str_set_len
from evilpy.heap.values import FIXNUM_MAX
from evilpy.vm.builtins import Int, Mutable, StringValue, builtin
from evilpy.vm.conversions import to_str
from evilpy.vm.machine import Machine

HYPHEN, CARET, BACKSLASH = b"-^\\"
SURROGATES = range(0xD800, 0xE000)


@lru_cache(maxsize=64)
def _expanded(selector: str) -> str:
    def spell(found: re.Match[str]) -> str:
        first, last = found[1][-1], found[2] or found[1][-1]
        if last < first:
            shown = f' "{first}-{last}"' if (first + last).isascii() else ""
            raise Raise("ArgumentError", f"invalid range{shown} in string transliteration")
        codes = range(ord(first), ord(last) + 1)
        if ord(last) in SURROGATES:  # in a binary string, where ASCII is followed by the stray bytes
            return "".join(chr(code) for code in codes if code < 0x80 or code >= 0xDC80)
        return "".join(chr(code) for code in codes if code not in SURROGATES)

    return re.sub(r"(?s)(\\.|.)(?:-(.))?", spell, selector)


def _members(vm: Machine, string: Value, selector: Value) -> tuple[str, bool]:
    """The characters that a selector lists, and whether it means all the others."""
    common_encoding(vm, string, selector)
    text = valid_chars(vm, selector)
    is_negated = len(text) > 1 and text[0] == "^"
    return _expanded(text[is_negated:]), is_negated


def selected(vm: Machine, string: Value, selectors: tuple[Value, ...]) -> set[str]:
    """Those of the string's characters that are in every one of the sets."""
    chars = set(chars_of(vm, string))
    for members, is_negated in (_members(vm, string, selector) for selector in selectors):
        chars = chars.difference(members) if is_negated else chars.intersection(members)
    return chars


def _without(text: str, chars: set[str]) -> str:
    return text.translate(dict.fromkeys(map(ord, chars)))


@kernel
def _is_plain(vm: Machine, string: Value, selector: Value) -> bool:
    """Whether machine code can go byte by byte: all is ASCII, with no escape and no range that runs backward."""
    if not (is_compiled() and is_ascii(vm, string) and is_ascii(vm, selector)):
        return False
    start, length = str_ptr(vm, selector), str_len(vm, selector)
    for at in range(start, start + length):
        is_range = vm.byte[at] == HYPHEN and start < at < start + length - 1
        if vm.byte[at] == BACKSLASH or (is_range and vm.byte[at - 1] > vm.byte[at + 1]):
            return False
    return True


@kernel
def _is_negated(vm: Machine, selector: Value) -> bool:
    return str_len(vm, selector) > 1 and vm.byte[str_ptr(vm, selector)] == CARET


@kernel
def _place_in(vm: Machine, selector: Value, byte: int) -> int:
    """A byte's last index in a plain selector as spelt out, or -1. All that a negated one takes come at the end."""
    is_negated = _is_negated(vm, selector)
    at, end = str_ptr(vm, selector) + (1 if is_negated else 0), str_ptr(vm, selector) + str_len(vm, selector)
    passed, place = 0, -1
    while at < end:
        step = 2 if at + 2 < end and vm.byte[at + 1] == HYPHEN else 0
        first, last = vm.byte[at], vm.byte[at + step]
        place = passed + byte - first if first <= byte <= last else place
        passed, at = passed + last - first + 1, at + step + 1
    return (FIXNUM_MAX if place < 0 else -1) if is_negated else place


@kernel
def _byte_at(vm: Machine, selector: Value, place: int) -> int:
    """The reverse, for tr's replacements: past their end it is the last, and -1 if there are none."""
    at, end, last = str_ptr(vm, selector), str_ptr(vm, selector) + str_len(vm, selector), -1
    while at < end:
        step = 2 if at + 2 < end and vm.byte[at + 1] == HYPHEN else 0
        first, last = vm.byte[at], vm.byte[at + step]
        if place <= last - first:
            return first + place
        place, at = place - (last - first + 1), at + step + 1
    return last


@kernel
def _translated_plainly(vm: Machine, string: Value, source: Value, target: Value) -> Value:
    """Without a target, this deletes."""
    result = str_dup(vm, string)
    start, length = str_reserve(vm, result, str_len(vm, result)), 0
    for address in range(start, start + str_len(vm, result)):
        place = _place_in(vm, source, vm.byte[address])
        byte = vm.byte[address] if place < 0 else _byte_at(vm, target, place) if target else -1
        if byte >= 0:
            vm.byte[start + length] = byte
            length += 1
    str_set_len(vm, result, length)
    return result


@builtin("String#count")
@kernel
def count(vm: Machine, self: Value, selector: StringValue, *others: Value) -> Int:
    one_byte_will_do = str_len(vm, selector) == 1  # no byte of a wider character is ASCII
    if others or not _is_plain(vm, selector if one_byte_will_do else self, selector):
        return _count_selected(vm, self, selector, others)
    total = 0
    for address in range(str_ptr(vm, self), str_ptr(vm, self) + str_len(vm, self)):
        total += 1 if _place_in(vm, selector, vm.byte[address]) >= 0 else 0
    return total


def _count_selected(vm: Machine, string: Value, selector: Value, others: tuple[Value, ...]) -> int:
    selectors = (selector, *(to_str(vm, other) for other in others))
    text = chars_of(vm, string)
    return len(text) - len(_without(text, selected(vm, string, selectors)))


@builtin("String#delete")
@kernel
def delete(vm: Machine, self: Value, selector: StringValue, *others: StringValue) -> Value:
    if not others and _is_plain(vm, self, selector):
        return _translated_plainly(vm, self, selector, 0)
    return like(vm, self, _without(valid_chars(vm, self), selected(vm, self, (selector, *others))))


@builtin("String#squeeze")
def squeeze(vm: Machine, self: Value, *selectors: StringValue) -> Value:
    chars = selected(vm, self, selectors)
    return like(vm, self, re.sub(r"(?s)(.)\1++", lambda run: run[run[1] in chars], valid_chars(vm, self)))


def _translated(
    vm: Machine, string: Value, source: Value, target: Value, apply: Callable[[str, dict[int, str]], str]
) -> Value:
    members, is_negated = _members(vm, string, source)
    encoding, replacements = common_encoding(vm, string, target), _expanded(valid_chars(vm, target))
    if is_negated:
        table = dict.fromkeys(map(ord, selected(vm, string, (source,))), replacements[-1:])
    else:
        table = {ord(char): replacements[index : index + 1] or replacements[-1:] for index, char in enumerate(members)}
    return new_text(vm, apply(valid_chars(vm, string), table), encoding)


@builtin("String#tr")
@kernel
def tr(vm: Machine, self: Value, source: StringValue, target: StringValue) -> Value:
    if _is_plain(vm, self, source) and _is_plain(vm, self, target):
        return _translated_plainly(vm, self, source, target)
    return _translated(vm, self, source, target, str.translate)


@builtin("String#tr_s")
def tr_s(vm: Machine, self: Value, source: StringValue, target: StringValue) -> Value:
    def squeezing(text: str, table: dict[int, str]) -> str:
        news = [table.get(ord(char)) for char in text]
        triples = zip(text, news, [None, *news], strict=False)
        return "".join(old if new is None else new * (new != previous) for old, new, previous in triples)

    return _translated(vm, self, source, target, squeezing)


@builtin("String#delete!")
def delete_in_place(vm: Machine, self: Mutable, selector: StringValue, *others: StringValue) -> Value:
    return updated(vm, self, delete(vm, self, selector, *others))


@builtin("String#squeeze!")
def squeeze_in_place(vm: Machine, self: Mutable, *selectors: StringValue) -> Value:
    return updated(vm, self, squeeze(vm, self, *selectors))


@builtin("String#tr!")
def tr_in_place(vm: Machine, self: Mutable, source: StringValue, target: StringValue) -> Value:
    return updated(vm, self, tr(vm, self, source, target))


@builtin("String#tr_s!")
def tr_s_in_place(vm: Machine, self: Mutable, source: StringValue, target: StringValue) -> Value:
    return updated(vm, self, tr_s(vm, self, source, target))
