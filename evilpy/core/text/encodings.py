"""Encoding, and the String methods that ask about encodings or change them. There are three; see characters.py."""

from __future__ import annotations

import codecs
import re
import unicodedata
from typing import Annotated, Literal, cast

from evilpy.core.text.characters import ENCODING_NAMES, chars_of, codepoint, is_ascii, like, valid_chars
from evilpy.core.text.quoting import quoted
from evilpy.heap.arrays import ary_entry, ary_values, hidden_array
from evilpy.heap.errors import Raise, not_supported
from evilpy.heap.heap import WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.records import data_alloc
from evilpy.heap.strings import (
    BINARY,
    CODERANGE_BROKEN,
    CODERANGE_UNKNOWN,
    ENCODING_LABELS,
    US_ASCII,
    UTF_8,
    new_string,
    str_bytes,
    str_coderange,
    str_dup,
    str_encoding,
    str_len,
    str_set_encoding,
    str_text,
    verified,
)
from evilpy.heap.values import freeze, has_type, type_of
from evilpy.model.constants import const_store
from evilpy.model.ivars import ivar_get, ivar_set
from evilpy.vm.builtins import Conversion, Mutable, Name, builtin, primitive
from evilpy.vm.conversions import to_str
from evilpy.vm.machine import Machine
from structs.evilvm import DATA_FIELDS
from structs.ruby26 import T_REGEXP, T_STRING, T_SYMBOL

ALIASES = (
    ("ASCII-8BIT", "BINARY"),
    ("UTF-8", "CP65001", "locale", "external", "filesystem"),
    ("US-ASCII", "ASCII", "ANSI_X3.4-1968", "646"),
)
CONSTANTS = (("ASCII_8BIT", "BINARY"), ("UTF_8", "CP65001"), ("US_ASCII", "ASCII", "ANSI_X3_4_1968"))


def install(vm: Machine) -> None:
    klass = vm.core_class("Encoding")
    objects = [data_alloc(vm, klass, DATA_FIELDS, WORD) for _ in ENCODING_NAMES]
    ivar_set(vm, klass, vm.intern("list"), hidden_array(vm, objects))
    for encoding, constants in zip(objects, CONSTANTS, strict=True):
        for constant in constants:
            const_store(vm, klass, vm.intern(constant), freeze(vm, encoding))


def _all_encodings(vm: Machine) -> Value:
    return ivar_get(vm, vm.core_class("Encoding"), vm.intern("list"))


def encoding_object(vm: Machine, index: int) -> Value:
    return ary_entry(vm, _all_encodings(vm), index)


def refuse_other_encoding(name: str) -> None:
    """Tells an encoding that exists, but not here, from a name that means nothing."""
    try:
        codecs.lookup(re.sub(r"(?i)windows.31j", "cp932", name))
    except LookupError, ValueError:
        return
    raise not_supported(f"the encoding {name}")


def to_encoding(vm: Machine, value: Value) -> int:
    """The index of an Encoding, or of its name."""
    objects = ary_values(vm, _all_encodings(vm))
    if value in objects:
        return objects.index(value)
    name = str_text(vm, to_str(vm, value))
    for index, aliases in enumerate(ALIASES):
        if name.lower() in map(str.lower, aliases):
            return index
    if name.lower() != "utf8":
        refuse_other_encoding(name)
    raise Raise("ArgumentError", f"unknown encoding name - {name}")


type EncodingIndex = Annotated[int, Conversion(to_encoding, encoding_object)]


@builtin("Encoding.find")
def find(vm: Machine, self: Value, encoding: EncodingIndex) -> EncodingIndex:
    return encoding


@builtin("Encoding.list")
def list_(vm: Machine, self: Value) -> list[Value]:
    return ary_values(vm, _all_encodings(vm))


@builtin("Encoding.const_missing")
def const_missing(vm: Machine, self: Value, name: Name) -> Value:
    if name == "Converter":
        raise not_supported("Encoding::Converter")
    refuse_other_encoding(name)
    raise Raise("NameError", f"uninitialized constant Encoding::{name}", name=vm.symbol(name), recv=self)


@builtin("Encoding#name", "Encoding#to_s")
def name_(vm: Machine, self: EncodingIndex) -> Value:
    return vm.fstring(ENCODING_NAMES[self].encode(), US_ASCII)


@builtin("Encoding#names")
def names(vm: Machine, self: EncodingIndex) -> list[Value]:
    return [vm.fstring(name.encode(), US_ASCII) for name in ALIASES[self]]


@builtin("Encoding.compatible?")
def compatible(vm: Machine, self: Value, first: Value, second: Value) -> EncodingIndex | None:
    texts = [vm.symbol_string(each) if type_of(vm, each) == T_SYMBOL else each for each in (first, second)]
    objects = ary_values(vm, _all_encodings(vm))
    if not all(each in objects or type_of(vm, each) in (T_STRING, T_REGEXP) for each in texts):
        return None
    one, other = (objects.index(each) if each in objects else str_encoding(vm, each) for each in texts)
    if one == other or (has_type(vm, second, T_STRING) and not str_len(vm, second)):
        return one
    fits = [
        is_ascii(vm, each) if has_type(vm, each, T_STRING) else index == US_ASCII
        for each, index in zip(texts, (one, other), strict=True)
    ]
    return one if fits[1] else other if fits[0] else None


@builtin("String#encoding")
def encoding_of(vm: Machine, self: Value) -> EncodingIndex:
    return str_encoding(vm, verified(vm, self))


@builtin("String#force_encoding")
def force_encoding(vm: Machine, self: Mutable, encoding: EncodingIndex) -> Value:
    str_set_encoding(vm, verified(vm, self), encoding, CODERANGE_UNKNOWN)
    return self


@builtin("String#b")
@kernel
def binary(vm: Machine, self: Value) -> Value:
    copy = str_dup(vm, self)
    str_set_encoding(vm, copy, BINARY, CODERANGE_UNKNOWN)
    return copy


@builtin("String#valid_encoding?")
@kernel
def is_valid(vm: Machine, self: Value) -> bool:
    return str_coderange(vm, verified(vm, self)) != CODERANGE_BROKEN


@builtin("String#ascii_only?")
@kernel
def is_ascii_only(vm: Machine, self: Value) -> bool:
    return is_ascii(vm, verified(vm, self))


@primitive
def string_valid_runs(vm: Machine, string: Value) -> list[Value]:
    """The text between invalid sequences at even indexes, and each such sequence at the odd ones."""
    # The start of a character that breaks off counts as one sequence.
    cut_short = r"\udce0[\udca0-\udcbf]|\udced[\udc80-\udc9f]|[\udce1-\udcec\udcee\udcef][\udc80-\udcbf]|"
    cut_short += r"(?:\udcf0[\udc90-\udcbf]|[\udcf1-\udcf3][\udc80-\udcbf]|\udcf4[\udc80-\udc8f])[\udc80-\udcbf]?|"
    if is_valid(vm, string):
        return [str_dup(vm, string)]
    pattern = rf"({cut_short if str_encoding(vm, string) == UTF_8 else ''}[\udc80-\udcff])"
    return [like(vm, string, run) for run in re.split(pattern, chars_of(vm, string))]


@primitive
def encoding_error(vm: Machine, char: Value, target: EncodingIndex) -> Value:
    """Raises what converting a character that `target` lacks, or an invalid sequence, does."""
    source, shown = str_encoding(vm, char), quoted(vm, new_string(vm, str_bytes(vm, char), BINARY))
    fields = {"source_encoding": encoding_object(vm, source), "destination_encoding": encoding_object(vm, target)}
    if not is_valid(vm, char):
        raise Raise(
            "Encoding::InvalidByteSequenceError", f"{shown} on {ENCODING_LABELS[source]}", error_bytes=char, **fields
        )
    if source == UTF_8:
        shown = f"U+{codepoint(chars_of(vm, char)[0]):04X}"
    route = f"from {ENCODING_LABELS[source]} to {ENCODING_LABELS[target]}"
    if UTF_8 not in (source, target):
        route = f"to UTF-8 in conversion from {ENCODING_NAMES[source]} to UTF-8 to {ENCODING_NAMES[target]}"
    raise Raise("Encoding::UndefinedConversionError", f"{shown} {route}", error_char=char, **fields)


@primitive
def string_normalized(vm: Machine, string: Value, form: Name) -> Value:
    if form not in ("nfc", "nfd", "nfkc", "nfkd"):
        raise Raise("ArgumentError", f"Invalid normalization form {form}.")
    if str_encoding(vm, string) == BINARY:
        raise Raise("Encoding::CompatibilityError", "Unicode Normalization not appropriate for ASCII-8BIT")
    return like(vm, string, unicodedata.normalize(cast("Literal['NFC']", form.upper()), valid_chars(vm, string)))
