"""Kernel#format and String#%: reading the directives, and taking their arguments."""

from __future__ import annotations

import re
from dataclasses import dataclass

from evilpy.core.numbers.parsing import strict_float, strict_integer
from evilpy.core.text.characters import (
    chars_of,
    check_size,
    decode,
    encode_codepoint,
    is_ascii,
    widened,
)
from evilpy.core.text.number_formats import format_float, format_integer, format_ratio
from evilpy.heap.arrays import ary_values
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import hash_lookup
from evilpy.heap.heap import Value
from evilpy.heap.numbers import float_value, integer_value, is_integer
from evilpy.heap.strings import incompatible_encodings, new_text, str_encoding
from evilpy.heap.values import is_immediate, type_of
from evilpy.vm.builtins import builtin
from evilpy.vm.conversions import as_string, check_c_int, to_int, to_long, to_str, try_convert
from evilpy.vm.machine import Machine
from structs.ruby26 import T_ARRAY, T_HASH, T_RATIONAL, T_STRING, Qnil, Qundef

LARGEST_WIDTH = (1 << 31) - 1
# A directive is any number of these, and then a letter. Ruby allows them in nearly any order.
_PART = (
    r"(?s)(?P<flag>[-+ #0])|(?P<position>[1-9][0-9]*)\$|(?P<width>[0-9]+|\*(?:[0-9]+\$)?)"
    r"|\.(?P<precision>\*(?:[0-9]+\$)?|[0-9]*)|(?P<name><[^>]*>|\{[^}]*\})|(?P<letter>.?)"
)


@dataclass
class Directive:
    letter: str = ""
    flags: str = ""
    width: int | None = None
    precision: int | None = None
    value: Value = Qundef
    name: str = ""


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
        """A width or a precision: digits, `*` or `*N$`."""
        if not text.startswith("*"):
            return _bounded(text, what)
        value = self.next() if text == "*" else self.numbered(_bounded(text[1:-1], "val"))
        return check_c_int(to_long(self.vm, value))


def _bounded(digits: str, what: str) -> int:
    digits = digits.lstrip("0") or "0"
    if len(digits) > 10 or int(digits) > LARGEST_WIDTH:
        raise _refuse(f"{what} too big")
    return int(digits)


def _read_directive(template: str, position: int, arguments: Arguments) -> tuple[Directive, int]:
    if position == len(template):
        raise _refuse("incomplete format specifier; use %% (double %) instead")
    directive, has_precision = Directive(), False
    for part in re.compile(_PART).finditer(template, position):
        kind, text = part.lastgroup, part[part.lastindex or 0]
        if kind in ("flag", "width") and has_precision:
            raise _refuse(f"{kind} after precision")
        if kind in ("flag", "width") and directive.width is not None:
            raise _refuse("flag after width" if kind == "flag" else "width given twice")
        if kind in ("width", "precision") and not text.endswith("$") and part.end() == len(template):
            _bounded(text.lstrip("*"), kind)
            raise _refuse("malformed format string - %*[0-9]")
        match kind:
            case "flag":
                directive.flags += text
            case "width":
                width = arguments.size(text, "width")
                directive.width, directive.flags = abs(width), directive.flags + "-" * (width < 0)
            case "precision" if has_precision:
                raise _refuse("precision given twice")
            case "precision":
                precision, has_precision = arguments.size(text, "precision"), True
                directive.precision = precision if precision >= 0 else None
            case "position" if directive.value != Qundef:
                raise _refuse(f"value given twice - {text}$")
            case "position":
                directive.value = arguments.numbered(_bounded(text, "width"))
            case "name" if directive.name:
                raise _refuse(f"named{text} after <{directive.name}>")
            case "name":
                directive.name, directive.value = text[1:-1], arguments.named(text)
        if kind == "letter" or text.startswith("{"):
            directive.letter = text if kind == "letter" else "s"
            break
    if directive.letter == "%" and (directive.flags or has_precision or directive.width is not None):
        raise _refuse("invalid format character - %")
    return directive, part.end()


def _check_letter(letter: str) -> None:
    if letter in ("<", "{"):
        raise _refuse("malformed name - unmatched parenthesis")
    if not letter or letter not in "%cspdiuxXobBfeEgGaA":
        raise _refuse("malformed format string" + f" - %{letter}" * (" " <= letter <= "~"))


class Formatter:
    def __init__(self, vm: Machine, template: Value, values: list[Value]) -> None:
        self.vm, self.arguments = vm, Arguments(vm, values)
        self.template = chars_of(vm, template)
        self.encoding = str_encoding(vm, template)
        self.is_ascii = self.template.isascii()

    def run(self) -> Value:
        pieces, position = [], 0
        while (start := self.template.find("%", position)) >= 0:
            pieces.append(self.template[position:start])
            directive, position = _read_directive(self.template, start + 1, self.arguments)
            _check_letter(directive.letter)
            pieces.append("%" if directive.letter == "%" else self._converted(directive))
        return new_text(self.vm, "".join(pieces) + self.template[position:], self.encoding)

    def _converted(self, directive: Directive) -> str:
        vm, letter, flags, width = self.vm, directive.letter, directive.flags, directive.width or 0
        value = self.arguments.next() if directive.value == Qundef else directive.value
        check_size(vm, width if letter in "csp" else max(width, directive.precision or 0))
        if letter == "c":
            text = self._character(value)
        elif letter in "sp":
            text = self._text(as_string(vm, vm.call(value, "inspect") if letter == "p" else value))
            text = text[: directive.precision]
        elif letter in "diuxXobB":
            text = format_integer(
                integer_value(vm, strict_integer(vm, value)), letter, flags, width, directive.precision
            )
        elif letter == "f" and (
            is_integer(vm, value) or (not is_immediate(value) and type_of(vm, value) == T_RATIONAL)
        ):
            top, bottom = (to_int(vm, vm.call(value, part)) for part in ("numerator", "denominator"))
            text = format_ratio(top, bottom, flags, width, directive.precision)
        else:
            text = format_float(float_value(vm, strict_float(vm, value)), letter, flags, width, directive.precision)
        return text.ljust(width) if "-" in flags else text.rjust(width)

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
def sprintf(vm: Machine, self: Value, *arguments: Value) -> Value:
    if not arguments:
        raise _refuse("too few arguments")
    return Formatter(vm, to_str(vm, arguments[0]), list(arguments[1:])).run()


@builtin("String#%")
def modulo(vm: Machine, self: Value, argument: Value) -> Value:
    array = try_convert(vm, argument, T_ARRAY, "to_ary")
    return Formatter(vm, self, [argument] if array == Qnil else list(map(vm.keep, ary_values(vm, array)))).run()
