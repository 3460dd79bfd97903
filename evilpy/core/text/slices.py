"""Reading and replacing part of a string, named by an index, a range, a substring or a regexp."""

from __future__ import annotations

from evilpy.core.collections.spans import is_range, range_checked_start, range_length, range_start
from evilpy.core.text.characters import (
    char_count,
    char_offset,
    char_width,
    chars_of,
    check_boundary,
    common_encoding,
    find_bytes,
    is_single_byte,
    like,
    skip_chars,
)
from evilpy.core.text.match_data import group_number
from evilpy.core.text.matching import Span, match_spans, search
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import (
    is_long,
    str_dup,
    str_len,
    str_ptr,
    str_remove,
    str_replace,
    str_reserve,
    str_splice,
    str_subseq,
)
from evilpy.heap.values import has_type
from evilpy.vm.builtins import Int, Mutable, StringValue, builtin, primitive
from evilpy.vm.conversions import check_frozen, describe, inspect, to_long, to_str
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG, T_REGEXP, T_STRING, Qnil, Qundef


@kernel
def _size_of_chars(vm: Machine, string: Value, start: int, count: int) -> int:
    """The bytes in `count` characters from a byte offset, or in as many as there are."""
    end = skip_chars(vm, string, start, count)
    return (str_len(vm, string) if end < 0 else end) - start


@kernel
def _substring(vm: Machine, string: Value, index: int, count: int) -> Value:
    start = char_offset(vm, string, index)
    return Qnil if start < 0 or count < 0 else str_subseq(vm, string, start, _size_of_chars(vm, string, start, count))


@builtin("String#[]", "String#slice")
@kernel
def aref(vm: Machine, self: Value, key: Value, length: Value = Qundef) -> Value:
    if key & FIXNUM_FLAG and length == Qundef:
        start = char_offset(vm, self, key >> 1)
        return str_subseq(vm, self, start, char_width(vm, self, start)) if 0 <= start < str_len(vm, self) else Qnil
    if key & FIXNUM_FLAG:
        return _substring(vm, self, key >> 1, to_long(vm, length))
    if length == Qundef and is_range(vm, key):
        count = char_count(vm, self)
        index = range_start(vm, key, count)
        return Qnil if index < 0 else _substring(vm, self, index, range_length(vm, key, index, count))
    return _any_slice(vm, self, key, length)


def _any_slice(vm: Machine, string: Value, key: Value, length: Value) -> Value:
    span = _find_span(vm, string, key, length)
    if span is None:
        return Qnil
    if length == Qundef and has_type(vm, key, T_STRING):
        return str_subseq(vm, key, 0, str_len(vm, key))
    return str_subseq(vm, string, span[0], span[1] - span[0])


def _find_span(vm: Machine, string: Value, key: Value, length: Value, to_write: bool = False) -> Span | None:
    """The byte offsets that a key names. For a write, a key that names nothing is an error."""
    try:
        return _span(vm, string, key, length, to_write)
    except LookupError as missing:
        if to_write:
            raise Raise("IndexError", missing.args[0]) from None
        return None


def _span(vm: Machine, string: Value, key: Value, length: Value, to_write: bool) -> Span:
    if has_type(vm, key, T_REGEXP):
        return _group_span(vm, search(vm, key, string), length)
    if length == Qundef and has_type(vm, key, T_STRING):
        if (start := find_bytes(vm, string, key, 0)) < 0:
            raise LookupError("string not matched")
        return start, start + str_len(vm, key)
    if length == Qundef and is_range(vm, key):
        size = char_count(vm, string)
        index = range_start(vm, key, size)
        count = range_length(vm, key, index, size)
        if not 0 <= index <= size:
            raise Raise("RangeError", f"{inspect(vm, key)} out of range") if to_write else LookupError
    else:
        index, count = to_long(vm, key), 1 if length == Qundef else to_long(vm, length)
        if length == Qundef and not to_write and index == char_count(vm, string):
            raise LookupError
    if count < 0:
        raise LookupError(f"negative length {count}")
    if (start := char_offset(vm, string, index)) < 0:
        raise LookupError(f"index {index} out of string")
    return start, start + _size_of_chars(vm, string, start, count)


def _group_span(vm: Machine, match: Value, group: Value) -> Span:
    if match == Qnil:
        raise LookupError("regexp not matched")
    number, spans = 0 if group == Qundef else group_number(vm, match, group), match_spans(vm, match)
    if not -len(spans) < number < len(spans):
        raise LookupError(f"index {number} out of regexp")
    if spans[number][0] < 0:
        raise LookupError(f"regexp group {number % len(spans)} not matched")
    return spans[number]


@kernel
def replace_bytes(vm: Machine, string: Value, start: int, size: int, other: Value) -> Value:
    # A conversion may have run Ruby since the span was measured.
    start = min(start, str_len(vm, string))
    size = min(size, str_len(vm, string) - start)
    return str_splice(vm, check_frozen(vm, string), start, size, other, common_encoding(vm, string, other))


@builtin("String#[]=")
@kernel
def aset(vm: Machine, self: Value, key: Value, second: Value, third: Value = Qundef) -> Value:
    if key & FIXNUM_FLAG and third == Qundef and has_type(vm, second, T_STRING):
        start = char_offset(vm, self, key >> 1)
        if start >= 0:
            replace_bytes(vm, self, start, _size_of_chars(vm, self, start, 1), second)
            return second
    return _any_aset(vm, self, key, Qundef if third == Qundef else second, second if third == Qundef else third)


def _any_aset(vm: Machine, string: Value, key: Value, length: Value, replacement: Value) -> Value:
    if span := _find_span(vm, string, key, length, to_write=True):
        replace_bytes(vm, string, span[0], span[1] - span[0], to_str(vm, replacement))
    return replacement


@builtin("String#slice!")
def cut(vm: Machine, self: Mutable, key: Value, length: Value = Qundef) -> Value:
    span = _find_span(vm, self, key, length)
    if span is None:
        return Qnil
    piece = str_subseq(vm, self, span[0], span[1] - span[0])
    str_remove(vm, self, span[0], span[1] - span[0])
    return piece


@builtin("String#insert")
@kernel
def insert(vm: Machine, self: Value, index: Int, other: StringValue) -> Value:
    start = str_len(vm, self) if index == -1 else char_offset(vm, self, index + 1 if index < 0 else index)
    if start < 0:
        raise Raise("IndexError", f"index {index + (index < 0)} out of string")
    return replace_bytes(vm, self, start, 0, other)


@builtin("String#reverse")
@kernel
def reverse(vm: Machine, self: Value) -> Value:
    length = str_len(vm, self)
    if is_long(length) or not is_single_byte(vm, self):
        return like(vm, self, chars_of(vm, self)[::-1])
    copy = str_dup(vm, self)
    target, last = str_reserve(vm, copy, length), str_ptr(vm, self) + length - 1
    for offset in range(length):
        vm.byte[target + offset] = vm.byte[last - offset]
    return copy


@builtin("String#reverse!")
@kernel
def reverse_in_place(vm: Machine, self: Mutable) -> Value:
    return str_replace(vm, self, reverse(vm, self), 0, str_len(vm, self))


# By bytes


@primitive
@kernel
def string_bytes_at(vm: Machine, string: Value, start: Int, size: Int) -> Value:
    length = str_len(vm, string)
    if size < 0 or not -length <= start <= length:
        return Qnil
    start = start + length if start < 0 else start
    return str_subseq(vm, string, start, min(size, length - start))


@builtin("String#byteslice")
@kernel
def byteslice(vm: Machine, self: Value, key: Value, size: Value = Qundef) -> Value:
    if size != Qundef:
        return string_bytes_at(vm, self, to_long(vm, key), to_long(vm, size))
    if is_range(vm, key):
        start = range_start(vm, key, str_len(vm, self))
        return Qnil if start < 0 else string_bytes_at(vm, self, start, range_length(vm, key, start, str_len(vm, self)))
    start = to_long(vm, key)
    return Qnil if start == str_len(vm, self) else string_bytes_at(vm, self, start, 1)


@builtin("String#bytesplice")
def bytesplice(vm: Machine, self: Value, *arguments: Value) -> Value:
    if len(arguments) not in (2, 3, 5):
        raise Raise("ArgumentError", f"wrong number of arguments (given {len(arguments)}, expected 2, 3, or 5)")
    width = 1 if len(arguments) == 2 or (len(arguments) == 3 and not arguments[0] & FIXNUM_FLAG) else 2
    other = to_str(vm, arguments[width])
    start, end = _byte_span(vm, self, *arguments[:width])
    if part := arguments[width + 1 :]:
        first, last = _byte_span(vm, other, *part)
        other = str_subseq(vm, other, first, last - first)
    return replace_bytes(vm, self, start, end - start, other)


def _byte_span(vm: Machine, string: Value, key: Value, length: Value = Qundef) -> Span:
    if length != Qundef:
        start, size = to_long(vm, key), to_long(vm, length)
    elif is_range(vm, key):
        start = range_checked_start(vm, key, str_len(vm, string))
        size = range_length(vm, key, start, str_len(vm, string))
        if start > str_len(vm, string):
            raise Raise("RangeError", f"{inspect(vm, key)} out of range")
    else:
        raise Raise("TypeError", f"wrong argument type {describe(vm, key)} (expected Range)")
    total = str_len(vm, string)
    if size < 0 or not -total <= start <= total:
        raise Raise("IndexError", f"negative length {size}" if size < 0 else f"index {start} out of string")
    start += total * (start < 0)
    return check_boundary(vm, string, start), check_boundary(vm, string, min(start + size, total))
