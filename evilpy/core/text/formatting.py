"""Kernel#format and String#%: reading the directives, and taking their arguments."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from evilpy.core.numbers.parsing import strict_float, strict_integer
from evilpy.core.objects.primitives import check_ary
from evilpy.core.text import plain_formats
from evilpy.core.text.characters import (
    chars_of,
    check_size,
    decode,
    encode_codepoint,
    is_ascii,
    widened,
)
from evilpy.core.text.number_formats import format_float, format_integer, format_ratio
from evilpy.heap.arrays import ary_entry, ary_len, ary_values
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import hash_lookup
from evilpy.heap.heap import Value
from evilpy.heap.kernel import is_compiled, kernel
from evilpy.heap.numbers import float_value, integer_value, is_integer
from evilpy.heap.strings import incompatible_encodings, new_text, str_encoding
from evilpy.heap.values import has_type
from evilpy.vm.builtins import builtin
from evilpy.vm.conversions import as_string, check_c_int, to_int, to_long, to_str, try_convert
from evilpy.vm.machine import Machine
from structs.ruby26 import T_HASH, T_RATIONAL, T_STRING, Qnil, Qundef

LARGEST_WIDTH = (1 << 31) - 1
# A directive is any number of these, and then a letter. Ruby allows them in nearly any order.
_PART = (
    r"(?s)(?P<flags>[-+ #0])|(?P<position>[1-9][0-9]*)\$|(?P<width>[0-9]+|\*(?:[0-9]+\$)?)"
    r"|\.(?P<precision>\*(?:[0-9]+\$)?|[0-9]*)|(?P<name><[^>]*>|\{[^}]*\})|(?P<letter>.?)"
)


class Directive(NamedTuple):
    """Its parts as they are written. A width or a precision is digits, `*` or `*N$`."""

    letter: str
    flags: str = ""
    width: str | None = None
    precision: str | None = None
    position: str | None = None
    name: str | None = None


def _refuse(message: str) -> Raise:
    return Raise("ArgumentError", message)


class Arguments:
    """They may be taken in order, by number or by name, but in only one of these ways."""

    def __init__(self, vm: Machine, values: list[Value]) -> None:
        self.vm, self.values = vm, values
        self.taken = 0
        self.way = ""

    def _at(self, index: int) -> Value:
        if index >= len(self.values):
            raise _refuse("too few arguments")
        return self.values[index]

    def _choose(self, way: str, shown: str) -> None:
        if self.taken or self.way not in ("", way):
            raise _refuse(f"{way}{shown} after {self.way or f'unnumbered({self.taken})'}")
        self.way = way

    def next(self) -> Value:
        if self.way:
            raise _refuse(f"unnumbered({self.taken + 1}) mixed with {self.way}")
        self.taken += 1
        return self._at(self.taken - 1)

    def numbered(self, number: int) -> Value:
        self._choose("numbered", f"({number})")
        if number == 0:
            raise _refuse("invalid index - 0$")
        return self._at(number - 1)

    def named(self, bracketed: str) -> Value:
        vm = self.vm
        self._choose("named", bracketed)
        table = vm.keep(try_convert(vm, self.values[0], T_HASH, "to_hash")) if len(self.values) == 1 else Qnil
        if table == Qnil:
            raise _refuse("one hash required")
        key = vm.dynamic_symbol(bracketed[1:-1])
        if (value := hash_lookup(vm, table, key)) != Qundef:
            return vm.keep(value)
        if (value := vm.call(table, "default", key)) == Qnil:
            raise Raise("KeyError", f"key{bracketed} not found", key=key, recv=table)
        return value

    def size(self, text: str, what: str) -> int:
        if not text.startswith("*"):
            return _bounded(text, what)
        value = self.next() if text == "*" else self.numbered(_bounded(text[1:-1], "val"))
        return check_c_int(to_long(self.vm, value))


def _bounded(digits: str, what: str) -> int:
    digits = digits.lstrip("0") or "0"
    if len(digits) > 10 or int(digits) > LARGEST_WIDTH:
        raise _refuse(f"{what} too big")
    return int(digits)


def _read_directive(template: str, position: int) -> tuple[Directive, int]:
    if position == len(template):
        raise _refuse("incomplete format specifier; use %% (double %) instead")
    parts: dict[str, str] = {}
    for part in re.compile(_PART).finditer(template, position):
        kind, text = part.lastgroup or "", part[part.lastindex or 0]
        _check_order(kind, text, parts)
        if kind in ("width", "precision") and not text.endswith("$") and part.end() == len(template):
            _bounded(text.lstrip("*"), kind)
            raise _refuse("malformed format string - %*[0-9]")
        parts[kind] = parts.get(kind, "") + text
        if kind == "letter" or text.startswith("{"):
            break
    _check_letter(parts.setdefault("letter", "s"))
    if parts["letter"] == "%" and parts.keys() & {"flags", "width", "precision"}:
        raise _refuse("invalid format character - %")
    return Directive(**parts), part.end()


def _check_order(kind: str, text: str, earlier: dict[str, str]) -> None:
    if kind in ("flags", "width") and "precision" in earlier:
        raise _refuse(f"{kind.removesuffix('s')} after precision")
    if kind == "flags" and "width" in earlier:
        raise _refuse("flag after width")
    if kind == "name" and kind in earlier:
        raise _refuse(f"named{text} after {earlier[kind]}")
    if kind in earlier and kind != "flags":
        raise _refuse(f"value given twice - {text}$" if kind == "position" else f"{kind} given twice")


def _check_letter(letter: str) -> None:
    if letter in ("<", "{"):
        raise _refuse("malformed name - unmatched parenthesis")
    if not letter or letter not in "%cspdiuxXobBfeEgGaA":
        raise _refuse("malformed format string" + f" - %{letter}" * (" " <= letter <= "~"))


@lru_cache(maxsize=256)
def _parsed(template: str) -> list[str | Directive]:
    pieces: list[str | Directive] = []
    position = 0
    while (start := template.find("%", position)) >= 0:
        pieces.append(template[position:start])
        directive, position = _read_directive(template, start + 1)
        pieces.append("%" if directive.letter == "%" else directive)
    return [*pieces, template[position:]]


class Formatter:
    def __init__(self, vm: Machine, template: Value, values: list[Value]) -> None:
        self.vm, self.arguments = vm, Arguments(vm, values)
        self.template = chars_of(vm, template)
        self.encoding = str_encoding(vm, template)
        self.is_ascii = self.template.isascii()

    def run(self) -> Value:
        pieces = [piece if isinstance(piece, str) else self._filled(piece) for piece in _parsed(self.template)]
        return new_text(self.vm, "".join(pieces), self.encoding)

    def _filled(self, directive: Directive) -> str:
        arguments, value = self.arguments, Qundef
        if directive.position:
            value = arguments.numbered(_bounded(directive.position, "width"))
        if directive.name:
            value = arguments.named(directive.name)
        width = arguments.size(directive.width, "width") if directive.width else 0
        precision = -1 if directive.precision is None else arguments.size(directive.precision, "precision")
        flags, width = directive.flags + "-" * (width < 0), abs(width)
        check_size(self.vm, width if directive.letter in "csp" else max(width, precision))
        value = arguments.next() if value == Qundef else value
        text = self._converted(value, directive.letter, flags, width, None if precision < 0 else precision)
        return text.ljust(width) if "-" in flags else text.rjust(width)

    def _converted(self, value: Value, letter: str, flags: str, width: int, precision: int | None) -> str:
        vm = self.vm
        if letter == "c":
            return self._character(value)
        if letter in "sp":
            return self._text(as_string(vm, vm.call(value, "inspect") if letter == "p" else value))[:precision]
        if letter in "diuxXobB":
            return format_integer(integer_value(vm, strict_integer(vm, value)), letter, flags, width, precision)
        if letter == "f" and (is_integer(vm, value) or has_type(vm, value, T_RATIONAL)):
            top, bottom = (to_int(vm, vm.call(value, part)) for part in ("numerator", "denominator"))
            return format_ratio(top, bottom, flags, width, precision)
        return format_float(float_value(vm, strict_float(vm, value)), letter, flags, width, precision)

    def _text(self, string: Value) -> str:
        if not is_ascii(self.vm, string):
            if not self.is_ascii and str_encoding(self.vm, string) != self.encoding:
                raise incompatible_encodings(self.encoding, str_encoding(self.vm, string))
            self.encoding, self.is_ascii = str_encoding(self.vm, string), False
        return chars_of(self.vm, string)

    def _character(self, value: Value) -> str:
        if (string := try_convert(self.vm, value, T_STRING, "to_str")) != Qnil:
            return self._text(string)[:1]
        if (code := check_c_int(to_long(self.vm, value))) < 0 or code > 0x10FFFF:
            raise _refuse("invalid character")
        data = encode_codepoint(code, self.encoding)
        self.encoding, self.is_ascii = widened(self.encoding, data), self.is_ascii and data.isascii()
        return decode(data, self.encoding)


@builtin("Kernel.#sprintf", "Kernel.#format")
@kernel
def sprintf(vm: Machine, self: Value, template: Value = Qundef, *arguments: Value) -> Value:
    if is_compiled():
        result, offset = plain_formats.new_result(vm), plain_formats.begin(vm, template)
        for argument in arguments:
            offset = plain_formats.append_directive(vm, result, template, offset, argument)
        if plain_formats.finish(vm, result, template, offset):
            return result
    if template == Qundef:
        raise _refuse("too few arguments")
    return Formatter(vm, to_str(vm, template), list(arguments)).run()


@builtin("String#%")
@kernel
def modulo(vm: Machine, self: Value, argument: Value) -> Value:
    array = check_ary(vm, argument)
    if is_compiled():
        result, offset = plain_formats.new_result(vm), plain_formats.begin(vm, self)
        for index in range(1 if array == Qnil else ary_len(vm, array)):
            value = argument if array == Qnil else ary_entry(vm, array, index)
            offset = plain_formats.append_directive(vm, result, self, offset, value)
        if plain_formats.finish(vm, result, self, offset):
            return result
    return Formatter(vm, self, [argument] if array == Qnil else list(map(vm.keep, ary_values(vm, array)))).run()
