"""Cutting a string into fields, lines or grapheme clusters."""

from __future__ import annotations

import re
from collections.abc import Callable

from evilpy.core.text.characters import char_width, chars_of, check_valid, find_bytes, like
from evilpy.core.text.margins import NEWLINE, SPACE, is_only, is_space, without_newline
from evilpy.core.text.matching import Search, compiled, to_pattern
from evilpy.heap.arrays import ary_alloc, ary_entry, ary_len, ary_pop, ary_push
from evilpy.heap.heap import Value
from evilpy.heap.kernel import is_compiled, kernel
from evilpy.heap.strings import str_bytes, str_dup, str_len, str_ptr, str_subseq
from evilpy.heap.values import has_type
from evilpy.vm.builtins import Int, StringValue, primitive
from evilpy.vm.conversions import check_c_int
from evilpy.vm.machine import Machine
from structs.ruby26 import T_STRING, Qnil

BULK = 1 << 17  # bytes whose pieces take Python longer to make than LLVM takes to load


def _in_bulk(vm: Machine, splitter: Callable[..., Value], string: Value, separator: Value, option: int) -> Value:
    return vm.run_in_bulk(splitter, (string, separator, option)) if str_len(vm, string) > BULK else 0


@primitive
@kernel
def string_split(vm: Machine, string: Value, pattern: Value, limit: Int) -> Value:
    check_c_int(limit)
    is_text = pattern == Qnil or has_type(vm, pattern, T_STRING)
    if is_text and not is_compiled() and (done := _in_bulk(vm, string_split, string, pattern, limit)):
        return done
    separator = pattern if is_text else to_pattern(vm, pattern)
    fields = ary_alloc(vm, vm.cArray, 0)
    if str_len(vm, string) == 0 or limit == 1:
        return ary_push(vm, fields, str_dup(vm, string)) if str_len(vm, string) else fields
    check_valid(vm, string)
    if separator == Qnil or is_only(vm, separator, SPACE):
        rest = _split_at_blanks(vm, string, fields, limit)
    elif has_type(vm, separator, T_STRING):
        rest = _split_at_text(vm, string, separator, fields, limit)
    else:
        rest = _split_at_matches(vm, string, separator, fields, limit)
    if limit != 0 or rest < str_len(vm, string):
        ary_push(vm, fields, str_subseq(vm, string, rest, str_len(vm, string) - rest))
    while limit == 0 and ary_len(vm, fields) > 0 and str_len(vm, ary_entry(vm, fields, ary_len(vm, fields) - 1)) == 0:
        ary_pop(vm, fields)
    return fields


# Each of these adds every field but the last, and gives the byte offset of that one.


@kernel
def _split_at_blanks(vm: Machine, string: Value, fields: Value, limit: int) -> int:
    pointer, start = str_ptr(vm, string), 0
    for offset in range(str_len(vm, string)):
        byte = vm.byte[pointer + offset]
        if byte <= SPACE and is_space(byte):
            if offset > start:
                if ary_len(vm, fields) == limit - 1:
                    break
                ary_push(vm, fields, str_subseq(vm, string, start, offset - start))
            start = offset + 1
    return start


@kernel
def _split_at_text(vm: Machine, string: Value, separator: Value, fields: Value, limit: int) -> int:
    check_valid(vm, separator)
    size, start = str_len(vm, separator), 0
    while start < str_len(vm, string) and ary_len(vm, fields) != limit - 1:
        end = find_bytes(vm, string, separator, start) if size else start + char_width(vm, string, start)
        if end < 0:
            break
        ary_push(vm, fields, str_subseq(vm, string, start, end - start))
        start = end + size
    return start


def _split_at_matches(vm: Machine, string: Value, regexp: Value, fields: Value, limit: int) -> int:
    work = Search(vm, regexp, string)
    start = count = 0
    for (first, last), *groups in work.each():
        if first == last == start:
            continue
        for span in ((start, first), *(group for group in groups if group[0] >= 0)):
            ary_push(vm, fields, work.piece(span))
        start, count = last, count + 1
        if count == limit - 1:
            break
    return work.subject.offset(start)


@primitive
@kernel
def string_lines(vm: Machine, string: Value, separator: StringValue | None, chomp: bool) -> Value:
    lines = ary_alloc(vm, vm.cArray, 0)
    if separator is None:
        return ary_push(vm, lines, str_dup(vm, string))
    if str_len(vm, separator) == 0:
        return _paragraphs(vm, string, lines, chomp)
    if not is_compiled() and (done := _in_bulk(vm, string_lines, string, separator, chomp)):
        return done
    start = 0
    while start < str_len(vm, string):
        found = find_bytes(vm, string, separator, start)
        end = following = str_len(vm, string) if found < 0 else found + str_len(vm, separator)
        if chomp and found >= 0:
            end = max(without_newline(vm, string, end), start) if is_only(vm, separator, NEWLINE) else found
        ary_push(vm, lines, str_subseq(vm, string, start, end - start))
        start = following
    return lines


def _paragraphs(vm: Machine, string: Value, lines: Value, chomp: bool) -> Value:
    for found in re.finditer(rb"(?s)(?=.)(.*?)(?:((?:\r?\n){2})(?:\r?\n)*|\Z)", str_bytes(vm, string)):
        end = found.end(1) if chomp or not found[2] else found.end(2)
        ary_push(vm, lines, str_subseq(vm, string, found.start(), end - found.start()))
    return lines


@primitive
def string_graphemes(vm: Machine, string: Value) -> list[Value]:
    return [like(vm, string, cluster) for cluster in compiled(r"\X").findall(chars_of(vm, string))]
