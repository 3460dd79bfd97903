"""JSON between text and the heap. Python's library reads and quotes; the errors have the wording of Ruby's."""

from __future__ import annotations

import json
import math
import re
from decimal import Decimal
from typing import NoReturn

from evilpy.core.numbers.digits import float_text, integer_text, parse_digits
from evilpy.core.text.characters import is_stray
from evilpy.heap.arrays import ary_values, new_array
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import hash_items, new_hash
from evilpy.heap.heap import Value
from evilpy.heap.numbers import float_value, integer_value, is_float, is_integer, new_float, new_integer
from evilpy.heap.strings import new_text, str_text
from evilpy.heap.values import fixnum, freeze, has_type, is_truthy
from evilpy.model.ivars import ivar_get, ivar_set
from evilpy.vm.builtins import Int, primitive
from evilpy.vm.conversions import as_string, to_long, to_str
from evilpy.vm.machine import Machine
from structs.ruby26 import T_ARRAY, T_HASH, T_STRING, Qfalse, Qnil, Qtrue

DEEPEST = 1000  # even with `max_nesting: false`
LITERALS = {Qnil: "null", Qtrue: "true", Qfalse: "false"}
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_STRING_OR_COMMENT = re.compile(rf"(?s){_STRING}|(//[^\n]*|/\*(?:.*?\*/|.*()))")
_STRING_OR_BRACKET = re.compile(rf"(?s){_STRING}|([\[{{])|([\]}}])")
# By how Python's message starts.
COMPLAINTS = {
    "Expecting property name": "expected object key, got {}",
    "Expecting ':'": "expected ':' after object key",
    "Expecting ','": "expected ',' or the end of the array or object, got: {}",
    "Extra data": "unexpected token at end of stream {}",
    "Unterminated string": 'unexpected end of input, expected closing "',
    "Invalid control": "invalid ASCII control character in string",
    "Invalid": "invalid escape character in string: {}",
}


def _check_depth(depth: int, most: int) -> None:
    if depth > min(most or DEEPEST, DEEPEST):
        raise Raise("JSON::NestingError", f"nesting of {depth} is too deep")


def _parser_error(error: json.JSONDecodeError) -> Raise:
    if error.msg.startswith("Illegal trailing comma"):  # Ruby complains of the bracket that follows it
        closing = len(error.doc) - len(error.doc[error.pos + 1 :].lstrip())
        error = json.JSONDecodeError("Expecting property name" * (error.doc[closing] == "}"), error.doc, closing)
    token = re.split(r"\s", error.doc[error.pos : error.pos + 32])[0]
    usual = "unexpected token {}" if token[:1] in "ntf" else "unexpected character: {}"
    complaint = next((text for start, text in COMPLAINTS.items() if error.msg.startswith(start)), "")
    message = (complaint or (usual if token else "unexpected end of input")).format(f"'{token}'" if token else "EOF")
    return Raise("JSON::ParserError", f"{message} at line {error.lineno} column {error.colno}")


def _read(text: str, most_nesting: int, allow_nan: bool) -> object:
    def refuse(token: str) -> NoReturn:
        raise Raise("JSON::ParserError", f"unexpected token '{token}'")

    def integer(digits: str) -> int:
        return parse_digits(digits.lstrip("-").encode(), 10) * (-1 if digits.startswith("-") else 1)

    text = _STRING_OR_COMMENT.sub(lambda found: " " if found.lastindex == 1 and found[2] is None else found[0], text)
    depth = 0
    for found in _STRING_OR_BRACKET.finditer(text):
        depth += bool(found[1]) - bool(found[2])
        _check_depth(depth, most_nesting)
    try:
        return json.JSONDecoder(parse_int=integer, parse_constant=float if allow_nan else refuse).decode(text)
    except json.JSONDecodeError as error:
        raise _parser_error(error) from None


@primitive
def json_parse(vm: Machine, text: str, most_nesting: Int, allow_nan: bool, symbolize: bool, frozen: bool) -> Value:
    def key_of(name: str) -> Value:
        return vm.dynamic_symbol(name) if symbolize else vm.fstring(name.encode(errors="surrogateescape"))

    def value_of(item: object) -> Value:
        match item:
            case str():
                value = new_text(vm, item)
            case dict():
                value = new_hash(vm, [(key_of(name), value_of(member)) for name, member in item.items()])
            case list():
                value = new_array(vm, [value_of(member) for member in item])
            case bool():
                value = Qtrue if item else Qfalse
            case int():
                value = new_integer(vm, item)
            case float():
                value = new_float(vm, item)
            case _:
                value = Qnil
        return freeze(vm, value) if frozen else value

    try:
        return value_of(_read(text, most_nesting, allow_nan))
    except UnicodeEncodeError:
        raise Raise("JSON::ParserError", "incomplete surrogate pair") from None


def _float_text(number: float) -> str:
    """The shortest digits, with an exponent where Ruby's generator uses one."""
    decimal = Decimal(repr(number)).normalize()
    if number.is_integer():
        return f"{decimal:f}.0" if decimal.adjusted() < 15 else f"{decimal:e}"
    is_plain = int(decimal.as_tuple().exponent) > -7 or abs(decimal.adjusted()) < 10
    return f"{decimal:f}" if is_plain else f"{decimal:e}"


class _Generator:
    def __init__(self, vm: Machine, state: Value) -> None:
        self.vm, self.state = vm, state
        self.indent, self.space, self.space_before, self.object_nl, self.array_nl = (
            str_text(vm, to_str(vm, self._setting(name)))
            for name in ("indent", "space", "space_before", "object_nl", "array_nl")
        )
        self.depth, self.most_nesting = (to_long(vm, self._setting(name)) for name in ("depth", "max_nesting"))
        self.allow_nan, self.ascii_only = (is_truthy(self._setting(name)) for name in ("allow_nan", "ascii_only"))

    def _setting(self, name: str) -> Value:
        return ivar_get(self.vm, self.state, self.vm.intern(name))

    def member(self, value: Value) -> str:
        """Like Ruby's generator, this asks only an instance of another class for its to_json."""
        vm = self.vm
        if value in LITERALS or is_integer(vm, value) or is_float(vm, value):
            return self.own_text(value)
        if any(has_type(vm, value, kind) and vm.klass[value] == klass for kind, klass in self._plain_classes()):
            return self.own_text(value)
        former = self._setting("depth")
        ivar_set(vm, self.state, vm.intern("depth"), fixnum(self.depth))
        try:
            return str_text(vm, to_str(vm, vm.call(self.state, "ask", value)))
        finally:
            ivar_set(vm, self.state, vm.intern("depth"), former)

    def _plain_classes(self) -> tuple[tuple[int, Value], ...]:
        return (T_STRING, self.vm.cString), (T_HASH, self.vm.cHash), (T_ARRAY, self.vm.cArray)

    def own_text(self, value: Value) -> str:
        vm = self.vm
        if has_type(vm, value, T_HASH) or has_type(vm, value, T_ARRAY):
            return self._container(value)
        if is_integer(vm, value):
            return integer_text(integer_value(vm, value))
        if not is_float(vm, value):
            return LITERALS.get(value) or self._quoted(value)
        if math.isfinite(number := float_value(vm, value)):
            return _float_text(number)
        if not self.allow_nan:
            raise Raise("JSON::GeneratorError", f"{float_text(number)} not allowed in JSON")
        return float_text(number)

    def _quoted(self, value: Value) -> str:
        text = str_text(self.vm, as_string(self.vm, value))
        if not text.isascii() and any(map(is_stray, text)):
            raise Raise("JSON::GeneratorError", "source sequence is illegal/malformed utf-8")
        return json.dumps(text, ensure_ascii=self.ascii_only)

    def _container(self, value: Value) -> str:
        vm = self.vm
        self.depth += 1
        _check_depth(self.depth, self.most_nesting)
        if has_type(vm, value, T_ARRAY):
            brackets, newline = "[]", self.array_nl
            items = [self.member(member) for member in list(map(vm.keep, ary_values(vm, value)))]
        else:
            brackets, newline, colon = "{}", self.object_nl, f"{self.space_before}:{self.space}"
            pairs = [(vm.keep(key), vm.keep(member)) for key, member in hash_items(vm, value)]
            items = [self._quoted(key) + colon + self.member(member) for key, member in pairs]
        inner = newline + self.indent * self.depth
        self.depth -= 1
        outer = newline and newline + self.indent * self.depth
        return f"{brackets[0]}{inner}{f',{inner}'.join(items)}{outer}{brackets[1]}" if items else brackets


@primitive
def json_generate(vm: Machine, value: Value, state: Value) -> str:
    return _Generator(vm, state).member(value)


@primitive
def json_own_text(vm: Machine, value: Value, state: Value) -> str:
    return _Generator(vm, state).own_text(value)
