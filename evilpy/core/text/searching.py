"""Finding a substring or a regexp in a string."""

from __future__ import annotations

from evilpy.core.text.characters import (
    char_index,
    char_offset,
    check_boundary,
    common_encoding,
    find_bytes,
    is_char_boundary,
    like,
)
from evilpy.core.text.matching import Search, match_offset, match_spans, search
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import (
    CODERANGE_BROKEN,
    str_bytes,
    str_coderange,
    str_dup,
    str_len,
    str_ptr,
    str_subseq,
)
from evilpy.heap.values import fixnum, has_type
from evilpy.model.classes import class_name
from evilpy.vm.builtins import Int, StringValue, builtin
from evilpy.vm.conversions import to_str, try_convert
from evilpy.vm.machine import Machine
from structs.ruby26 import T_REGEXP, T_STRING, Qnil, Qundef

THE_END = 1 << 40


@builtin("String#include?")
@kernel
def includes(vm: Machine, self: Value, needle: StringValue) -> bool:
    return find_bytes(vm, self, needle, 0) >= 0


@kernel
def _find(vm: Machine, string: Value, pattern: Value, offset: int) -> int:
    """The byte offset of the first match from a byte offset on. Either is -1 for nowhere."""
    if has_type(vm, pattern, T_REGEXP):
        return _match_start(vm, search(vm, pattern, string, offset))
    needle = to_str(vm, pattern)
    return -1 if offset < 0 else find_bytes(vm, string, needle, offset)


def _find_last(vm: Machine, string: Value, pattern: Value, offset: int) -> int:
    if has_type(vm, pattern, T_REGEXP):
        return _match_start(vm, search(vm, pattern, string, offset, backward=True))
    needle = to_str(vm, pattern)
    common_encoding(vm, string, needle)
    if offset < 0 or str_coderange(vm, needle) == CODERANGE_BROKEN:
        return -1
    end = min(offset + str_len(vm, needle), str_len(vm, string))
    pointer = str_ptr(vm, string)
    return max(vm.bytes.rfind(str_bytes(vm, needle), pointer, pointer + end) - pointer, -1)


def _match_start(vm: Machine, match: Value) -> int:
    return -1 if match == Qnil else match_offset(vm, match, 0)


@builtin("String#index")
@kernel
def index(vm: Machine, self: Value, pattern: Value, position: Int = 0) -> Value:
    found = _find(vm, self, pattern, char_offset(vm, self, position))
    return Qnil if found < 0 else fixnum(char_index(vm, self, found))


@builtin("String#rindex")
def rindex(vm: Machine, self: Value, pattern: Value, position: Int = THE_END) -> Int | None:
    offset = char_offset(vm, self, position)
    found = _find_last(vm, self, pattern, str_len(vm, self) if offset < 0 < position else offset)
    return None if found < 0 else char_index(vm, self, found)


@kernel
def _byte_position(vm: Machine, string: Value, position: int) -> int:
    length = str_len(vm, string)
    if not -length <= position <= length:
        return -1
    return check_boundary(vm, string, position + length if position < 0 else position)


@builtin("String#byteindex")
@kernel
def byteindex(vm: Machine, self: Value, pattern: Value, position: Int = 0) -> Value:
    found = _find(vm, self, pattern, _byte_position(vm, self, position))
    return Qnil if found < 0 else fixnum(found)


@builtin("String#byterindex")
def byterindex(vm: Machine, self: Value, pattern: Value, position: Int = THE_END) -> Int | None:
    found = _find_last(vm, self, pattern, _byte_position(vm, self, min(position, str_len(vm, self))))
    return None if found < 0 else found


# At either end


@kernel
def _has_at(vm: Machine, string: Value, piece: Value, start: int) -> bool:
    size = str_len(vm, piece)
    common_encoding(vm, string, piece)
    if start < 0 or start + size > str_len(vm, string):
        return False
    if not vm.same_bytes(str_ptr(vm, string) + start, str_ptr(vm, piece), size):
        return False
    return is_char_boundary(vm, string, start) and is_char_boundary(vm, string, start + size)


@kernel
def has_prefix(vm: Machine, string: Value, prefix: Value) -> bool:
    return _has_at(vm, string, prefix, 0)


@kernel
def has_suffix(vm: Machine, string: Value, suffix: Value) -> bool:
    return _has_at(vm, string, suffix, str_len(vm, string) - str_len(vm, suffix))


@builtin("String#start_with?")
@kernel
def starts_with(vm: Machine, self: Value, prefix: Value = Qundef, *others: Value) -> bool:
    if others:
        return any(starts_with(vm, self, each) for each in (prefix, *others))
    if prefix != Qundef and has_type(vm, prefix, T_REGEXP):
        return _starts_with_match(vm, self, prefix)
    return prefix != Qundef and has_prefix(vm, self, to_str(vm, prefix))


def _starts_with_match(vm: Machine, string: Value, regexp: Value) -> bool:
    work = Search(vm, regexp, string)
    return work.remember(work.first(anchored=True)) != Qnil


@builtin("String#end_with?")
@kernel
def ends_with(vm: Machine, self: Value, suffix: Value = Qundef, *others: Value) -> bool:
    if others:
        return any(ends_with(vm, self, each) for each in (suffix, *others))
    return suffix != Qundef and has_suffix(vm, self, to_str(vm, suffix))


# In three


def _partition(vm: Machine, string: Value, pattern: Value, backward: bool) -> list[Value]:
    if has_type(vm, pattern, T_REGEXP):
        match = search(vm, pattern, string, str_len(vm, string) * backward, backward)
        start, end = (-1, -1) if match == Qnil else match_spans(vm, match)[0]
        middle = str_subseq(vm, string, max(start, 0), end - start)
    elif (needle := try_convert(vm, pattern, T_STRING, "to_str")) != Qnil:
        start = _find_last(vm, string, needle, str_len(vm, string)) if backward else find_bytes(vm, string, needle, 0)
        end, middle = start + str_len(vm, needle), str_dup(vm, needle)
    else:
        raise Raise("TypeError", f"type mismatch: {class_name(vm, pattern)} given")
    if start < 0:
        return [str_dup(vm, string), like(vm, string, ""), like(vm, string, "")][:: -1 if backward else 1]
    return [str_subseq(vm, string, 0, start), middle, str_subseq(vm, string, end, str_len(vm, string) - end)]


@builtin("String#partition")
def partition(vm: Machine, self: Value, pattern: Value) -> list[Value]:
    return _partition(vm, self, pattern, backward=False)


@builtin("String#rpartition")
def rpartition(vm: Machine, self: Value, pattern: Value) -> list[Value]:
    return _partition(vm, self, pattern, backward=True)
