"""Regexp: making one, showing it and matching with it."""

from __future__ import annotations

import re

from evilpy.core.text.characters import char_index, char_offset, chars_of, is_ascii, like
from evilpy.core.text.encodings import EncodingIndex
from evilpy.core.text.matching import (
    CACHES,
    EXTENDED,
    FIXEDENCODING,
    IGNORECASE,
    MULTILINE,
    NOENCODING,
    OPTION_LETTERS,
    PatternValue,
    Search,
    TextValue,
    group_names,
    is_initialized,
    match_offset,
    option_letters,
    regexp_encoding,
    regexp_options,
    regexp_source,
    search,
    to_text,
    translated,
)
from evilpy.core.text.quoting import escaped, is_printable
from evilpy.heap.allocator import malloc, new_object
from evilpy.heap.arrays import new_array
from evilpy.heap.errors import Raise, not_supported
from evilpy.heap.hashes import new_hash
from evilpy.heap.hashing import mix, str_hash
from evilpy.heap.heap import WORD, Value
from evilpy.heap.numbers import new_float
from evilpy.heap.strings import (
    BINARY,
    CODERANGE_BROKEN,
    US_ASCII,
    UTF_8,
    new_text,
    str_bytes,
    str_coderange,
    str_encoding,
    str_equal,
    str_len,
    str_set_encoding,
    str_text,
)
from evilpy.heap.values import fixnum, freeze, has_type, is_truthy, type_of
from evilpy.model.classes import any_to_s, class_name
from evilpy.model.constants import const_store
from evilpy.model.ivars import ivar_get, ivar_set
from evilpy.vm.builtins import Int, Mutable, StringValue, builtin, primitive
from evilpy.vm.conversions import check_call, inspect, to_real, to_str, try_convert
from evilpy.vm.machine import Machine
from evilpy.vm.variables import set_last_match
from structs.ruby26 import FIXNUM_FLAG, T_REGEXP, T_STRING, T_SYMBOL, Qnil, Qundef, fl_user

KCODE_FIXED, REG_LITERAL = fl_user(4), fl_user(5)
CONSTANTS = {
    "IGNORECASE": IGNORECASE,
    "EXTENDED": EXTENDED,
    "MULTILINE": MULTILINE,
    "FIXEDENCODING": FIXEDENCODING,
    "NOENCODING": NOENCODING,
}
_ESCAPES = {ord(char): f"\\{char}" for char in "[]{}()|-*.\\?+^$# "} | {
    ord(char): escaped(char, False) for char in "\t\n\r\f\v"
}


def install(vm: Machine) -> None:
    for name, bit in CONSTANTS.items():
        const_store(vm, vm.cRegexp, vm.intern(name), fixnum(bit))


def _fill(vm: Machine, regexp: Value, source: Value, options: int) -> Value:
    """A regexp is US-ASCII, and so fit for any string, unless something in it goes beyond ASCII."""
    text, encoding = chars_of(vm, source), str_encoding(vm, source)
    if str_coderange(vm, source) == CODERANGE_BROKEN:
        raise Raise("RegexpError", f"invalid multibyte character: /{_shown(text)}/")
    if options & NOENCODING and encoding != BINARY and not text.isascii():
        raise Raise("RegexpError", f"/.../n has a non escaped non ASCII character in non ASCII-8BIT script: /{text}/")
    binary = (options & NOENCODING != 0 or encoding == BINARY) and not re.search(r"(?<!\\)(?:\\\\)*\\u", text)
    if translated(text, options, binary, False).beyond_ascii:
        options, encoding = options | FIXEDENCODING, BINARY if binary else UTF_8
    elif not options & FIXEDENCODING:
        encoding = US_ASCII
    vm.RRegexp_src[regexp] = vm.fstring(str_bytes(vm, source), encoding)
    vm.RRegexp_ptr[regexp] = malloc(vm, WORD)
    vm.word[vm.RRegexp_ptr[regexp]] = options
    vm.flags[regexp] |= KCODE_FIXED if options & FIXEDENCODING else 0
    str_set_encoding(vm, regexp, encoding, 0)
    return regexp


def new_regexp(vm: Machine, source: Value, options: int = 0) -> Value:
    return _fill(vm, new_object(vm, T_REGEXP, vm.cRegexp), source, options)


@primitive
def regexp_literal(vm: Machine, source: StringValue, letters: str) -> Value:
    encoding = next((letter for letter in reversed(letters) if letter in "nesu"), "")
    if encoding in ("e", "s"):
        raise not_supported(f"the regexp option /{encoding} ({'EUC-JP' if encoding == 'e' else 'Windows-31J'})")
    options = sum(bit for letter, bit in OPTION_LETTERS.items() if letter in letters)
    if encoding == "u":
        source = new_text(vm, str_text(vm, source))
    regexp = new_regexp(vm, source, options | {"n": NOENCODING, "u": FIXEDENCODING, "": 0}[encoding])
    vm.flags[regexp] |= REG_LITERAL
    return freeze(vm, regexp)


def _options_from(vm: Machine, value: Value) -> int:
    if value & FIXNUM_FLAG:
        return value >> 1 & sum(CONSTANTS.values())
    if not has_type(vm, value, T_STRING):
        return IGNORECASE if is_truthy(value) else 0
    letters = str_text(vm, value)
    if not set(letters) <= OPTION_LETTERS.keys():
        raise Raise("ArgumentError", f"unknown regexp option: {letters}")
    return sum(OPTION_LETTERS[letter] for letter in set(letters))


@builtin("Regexp#initialize", "Regexp#initialize_copy")
def initialize(vm: Machine, self: Mutable, source: Value, options: Value = Qnil, *, timeout: Value = Qnil) -> Value:
    if is_initialized(vm, self):
        raise Raise("TypeError", "already initialized regexp")
    if timeout != Qnil:
        set_timeout(vm, self, timeout)
    if not has_type(vm, source, T_REGEXP):
        return _fill(vm, self, to_str(vm, source), _options_from(vm, options))
    if options != Qnil:
        vm.warn("flags ignored")
    return _fill(vm, self, regexp_source(vm, source), regexp_options(vm, source))


@builtin("Regexp.timeout=")
def set_timeout(vm: Machine, self: Value, seconds: Value) -> Value:
    if seconds != Qnil and not to_real(vm, seconds) > 0:
        raise Raise("ArgumentError", f"invalid timeout: {inspect(vm, seconds)}")
    ivar_set(vm, self, vm.intern("timeout"), Qnil if seconds == Qnil else new_float(vm, to_real(vm, seconds)))
    CACHES[vm].clear()
    return seconds


@builtin("Regexp.timeout", "Regexp#timeout")
def timeout_(vm: Machine, self: Value) -> Value:
    return ivar_get(vm, self, vm.intern("timeout"))


@builtin("Regexp.escape", "Regexp.quote")
def escape(vm: Machine, self: Value, text: TextValue) -> Value:
    encoding = US_ASCII if is_ascii(vm, text) else str_encoding(vm, text)
    return new_text(vm, chars_of(vm, text).translate(_ESCAPES), encoding)


@builtin("Regexp.try_convert")
def try_convert_(vm: Machine, self: Value, value: Value) -> Value:
    regexp = value if has_type(vm, value, T_REGEXP) else check_call(vm, value, "to_regexp")
    if regexp not in (Qnil, Qundef) and not has_type(vm, regexp, T_REGEXP):
        name = class_name(vm, value)
        raise Raise("TypeError", f"can't convert {name} to Regexp ({name}#to_regexp gives {class_name(vm, regexp)})")
    return Qnil if regexp == Qundef else regexp


@builtin("Regexp#source")
def source_(vm: Machine, self: Value) -> Value:
    return regexp_source(vm, self)


@builtin("Regexp#encoding")
def encoding_(vm: Machine, self: Value) -> EncodingIndex:
    return regexp_encoding(vm, self)


@builtin("Regexp#options")
def options_(vm: Machine, self: Value) -> Int:
    return regexp_options(vm, self)


@builtin("Regexp#named_captures")
def named_captures(vm: Machine, self: Value) -> Value:
    names = group_names(vm, self).items()
    return new_hash(vm, [(new_text(vm, name), new_array(vm, list(map(fixnum, numbers)))) for name, numbers in names])


@builtin("Regexp#==", "Regexp#eql?")
def equal(vm: Machine, self: Value, other: Value) -> bool:
    if not has_type(vm, other, T_REGEXP) or (regexp_options(vm, self) ^ regexp_options(vm, other)) & ~NOENCODING:
        return False
    return str_equal(vm, regexp_source(vm, self), regexp_source(vm, other))


@builtin("Regexp#hash")
def hash_(vm: Machine, self: Value) -> Int:
    return mix(str_hash(vm, regexp_source(vm, self)) ^ regexp_options(vm, self) & ~NOENCODING)


def _shown(source: str) -> str:
    def spell(found: re.Match[str]) -> str:
        char = found[0]
        if char == "/":
            return "\\/"
        return char if len(char) > 1 or char.isspace() or is_printable(char) else escaped(char, char > "\xff")

    return re.sub(r"(?s)\\.|/|[^ -~]", spell, source)


@builtin("Regexp#inspect")
def inspect_(vm: Machine, self: Value) -> str:
    if not is_initialized(vm, self):
        return any_to_s(vm, self)
    options = regexp_options(vm, self)
    letters = option_letters(options) + ("n" if options & NOENCODING else "")
    return f"/{_shown(chars_of(vm, regexp_source(vm, self)))}/{letters}"


@builtin("Regexp#to_s")
def to_s(vm: Machine, self: Value) -> Value:
    """A source that is one group of options lends those to the result, in place of nesting."""
    source, letters = chars_of(vm, regexp_source(vm, self)), set(option_letters(regexp_options(vm, self)))
    whole = re.fullmatch(r"(?s)\(\?([mix]*)(?:-([mix]*))?(?:\)(.*)|:(.*)\))", source)
    if whole and _is_sound(inner := whole[3] or whole[4] or "", regexp_options(vm, self)):
        source, letters = inner, (letters | set(whole[1])) - set(whole[2] or "")
    on, off = ("".join(letter for letter in "mix" if (letter in letters) == wanted) for wanted in (True, False))
    # A comment on the last line would swallow the closing parenthesis.
    ending = "\n" if "x" in letters and not _is_sound(f"({source})", EXTENDED) else ""
    return like(vm, regexp_source(vm, self), f"(?{on}{'-' if off else ''}{off}:{_shown(source)}{ending})")


def _is_sound(source: str, options: int) -> bool:
    try:
        translated(source, options, True, False)
    except Raise:
        return False
    return True


# Matching


def _start(vm: Machine, string: Value, position: int) -> int:
    offset = char_offset(vm, string, position)
    return str_len(vm, string) if offset < 0 < position else offset


@primitive
def regexp_match(vm: Machine, regexp: Value, text: TextValue | None, position: Int) -> Value:
    regexp_options(vm, regexp)
    return set_last_match(vm, Qnil) if text is None else search(vm, regexp, text, _start(vm, text, position))


@builtin("Regexp#=~")
def match_index(vm: Machine, self: Value, text: TextValue | None) -> Int | None:
    match = regexp_match(vm, self, text, 0)
    return None if text is None or match == Qnil else char_index(vm, text, match_offset(vm, match, 0))


@builtin("Regexp#===")
def case_equal(vm: Machine, self: Value, value: Value) -> bool:
    text = to_text(vm, value) if type_of(vm, value) == T_SYMBOL else try_convert(vm, value, T_STRING, "to_str")
    return regexp_match(vm, self, None if text == Qnil else text, 0) != Qnil


@builtin("Regexp#match?")
def matches(vm: Machine, self: Value, text: TextValue | None, position: Int = 0) -> bool:
    if text is None or (offset := char_offset(vm, text, position)) < 0:
        return False
    work = Search(vm, self, text)
    return work.first(work.subject.index(offset)) is not None


@primitive
def regexp_of(vm: Machine, pattern: PatternValue) -> Value:
    return new_regexp(vm, pattern) if has_type(vm, pattern, T_STRING) else pattern


@builtin("String#match?")
def is_matched_by(vm: Machine, self: Value, pattern: PatternValue, position: Int = 0) -> bool:
    return matches(vm, regexp_of(vm, pattern), self, position)


@builtin("String#=~")
def string_match_index(vm: Machine, self: Value, pattern: Value) -> Value:
    if has_type(vm, pattern, T_STRING):
        raise Raise("TypeError", "wrong argument type String (expected Regexp)")
    if not has_type(vm, pattern, T_REGEXP):
        return vm.call(pattern, "=~", self)
    index = match_index(vm, pattern, self)
    return Qnil if index is None else fixnum(index)
