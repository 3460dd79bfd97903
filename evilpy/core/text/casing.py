"""Upper and lower case. ASCII is done in place, and the rest by Python's Unicode tables."""

from __future__ import annotations

from collections.abc import Callable

from evilpy.core.text.characters import chars_of, is_ascii, like, updated
from evilpy.core.text.encodings import compatible
from evilpy.core.text.strings import str_cmp
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import (
    CODERANGE_BROKEN,
    UTF_8,
    is_long,
    new_string,
    str_bytes,
    str_coderange,
    str_dup,
    str_encoding,
    str_len,
    str_reserve,
)
from evilpy.heap.values import type_of
from evilpy.model.classes import class_name
from evilpy.vm.builtins import Int, Mutable, builtin
from evilpy.vm.conversions import try_convert
from evilpy.vm.machine import Machine
from structs.ruby26 import T_STRING, T_SYMBOL, Qnil

UPCASE, DOWNCASE, SWAPCASE, CAPITALIZE = range(4)
ON_BYTES = (bytes.upper, bytes.lower, bytes.swapcase, bytes.capitalize)
CASE_BIT = 0x20
LOWER_A, LOWER_Z = b"az"
TURKIC = {"I": "\u0131", "i": "\u0130", "\u0130": "i"}


@kernel
def _recased(vm: Machine, string: Value, mode: int) -> Value:
    if is_long(str_len(vm, string)) or not is_ascii(vm, string):
        return _recased_with(vm, string, mode, ())
    copy = str_dup(vm, string)
    start = str_reserve(vm, copy, str_len(vm, copy))
    for address in range(start, start + str_len(vm, copy)):
        byte = vm.byte[address]
        if LOWER_A <= byte | CASE_BIT <= LOWER_Z:
            goes_up = mode == UPCASE or (mode == CAPITALIZE and address == start)
            if mode == SWAPCASE or goes_up == (byte >= LOWER_A):
                vm.byte[address] = byte ^ CASE_BIT
    return copy


def _option_names(vm: Machine, mode: int, options: tuple[Value, ...]) -> list[str]:
    if len(options) > 2:
        raise Raise("ArgumentError", "too many options")
    for option in options:
        if type_of(vm, option) != T_SYMBOL:
            raise Raise("TypeError", f"wrong argument type {class_name(vm, option)} (expected Symbol)")
    names = [vm.symbol_name(option) for option in options]
    if len(names) == 2 and sorted(names) != ["lithuanian", "turkic"]:
        raise Raise("ArgumentError", f"no option after :{names[0]} expected")
    if names == ["fold"] and mode != DOWNCASE:
        raise Raise("ArgumentError", "option :fold only allowed for downcasing")
    if names and names[0] not in ("ascii", "fold", "lithuanian", "turkic"):
        raise Raise("ArgumentError", f"invalid option: {names[0]}")
    return names


def _recased_with(vm: Machine, string: Value, mode: int, options: tuple[Value, ...]) -> Value:
    names, encoding = _option_names(vm, mode, options), str_encoding(vm, string)
    if "ascii" in names or encoding != UTF_8 or (is_ascii(vm, string) and "turkic" not in names):
        return new_string(vm, ON_BYTES[mode](str_bytes(vm, string)), encoding)
    if str_coderange(vm, string) == CODERANGE_BROKEN:
        raise Raise("ArgumentError", "input string invalid")
    special = TURKIC if "turkic" in names else {}

    # One character at a time, since Python gives a final sigma its own form and Ruby does not.
    def mapped(text: str, change: Callable[[str], str]) -> str:
        changed = {char: change(char) for char in set(text)}
        return text.translate({ord(old): new if new == old else special.get(old, new) for old, new in changed.items()})

    text, lower = chars_of(vm, string), str.casefold if "fold" in names else str.lower
    if mode == CAPITALIZE:
        return like(vm, string, mapped(text[:1], str.title) + mapped(text[1:], lower))
    return like(vm, string, mapped(text, (str.upper, lower, str.swapcase)[mode]))


@builtin("String#upcase")
@kernel
def upcase(vm: Machine, self: Value, *options: Value) -> Value:
    return _recased_with(vm, self, UPCASE, options) if options else _recased(vm, self, UPCASE)


@builtin("String#downcase")
@kernel
def downcase(vm: Machine, self: Value, *options: Value) -> Value:
    return _recased_with(vm, self, DOWNCASE, options) if options else _recased(vm, self, DOWNCASE)


@builtin("String#swapcase")
@kernel
def swapcase(vm: Machine, self: Value, *options: Value) -> Value:
    return _recased_with(vm, self, SWAPCASE, options) if options else _recased(vm, self, SWAPCASE)


@builtin("String#capitalize")
@kernel
def capitalize(vm: Machine, self: Value, *options: Value) -> Value:
    return _recased_with(vm, self, CAPITALIZE, options) if options else _recased(vm, self, CAPITALIZE)


@builtin("String#upcase!")
def upcase_in_place(vm: Machine, self: Mutable, *options: Value) -> Value:
    return updated(vm, self, upcase(vm, self, *options))


@builtin("String#downcase!")
def downcase_in_place(vm: Machine, self: Mutable, *options: Value) -> Value:
    return updated(vm, self, downcase(vm, self, *options))


@builtin("String#swapcase!")
def swapcase_in_place(vm: Machine, self: Mutable, *options: Value) -> Value:
    return updated(vm, self, swapcase(vm, self, *options))


@builtin("String#capitalize!")
def capitalize_in_place(vm: Machine, self: Mutable, *options: Value) -> Value:
    return updated(vm, self, capitalize(vm, self, *options))


def _compare_in(vm: Machine, string: Value, other: Value, option: str) -> int | None:
    other = try_convert(vm, other, T_STRING, "to_str")
    if other == Qnil or compatible(vm, Qnil, string, other) is None:
        return None
    return str_cmp(vm, downcase(vm, string, vm.symbol(option)), downcase(vm, other, vm.symbol(option)))


@builtin("String#casecmp")
def casecmp(vm: Machine, self: Value, other: Value) -> Int | None:
    return _compare_in(vm, self, other, "ascii")


@builtin("String#casecmp?")
def is_same_folded(vm: Machine, self: Value, other: Value) -> bool | None:
    order = _compare_in(vm, self, other, "fold")
    return None if order is None else order == 0
