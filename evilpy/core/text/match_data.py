"""MatchData, and the globals that read the last one."""

from __future__ import annotations

from collections.abc import Callable

from evilpy.core.text.characters import char_index
from evilpy.core.text.matching import (
    Span,
    group_names,
    match_group,
    match_offset,
    match_piece,
    match_size,
    match_spans,
    named_group,
)
from evilpy.core.text.quoting import quoted
from evilpy.core.text.regexps import escape, new_regexp
from evilpy.heap.allocator import new_object
from evilpy.heap.arrays import new_array
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import str_len
from evilpy.heap.values import fixnum, has_type, type_of
from evilpy.model.classes import class_name
from evilpy.vm.builtins import Int, builtin, primitive
from evilpy.vm.conversions import describe, to_long, to_name
from evilpy.vm.machine import Machine
from evilpy.vm.variables import global_getter, global_setter, last_match, set_last_match
from structs.ruby26 import FIXNUM_FLAG, T_MATCH, T_STRING, T_SYMBOL, Qnil, Qundef


def is_name(vm: Machine, key: Value) -> bool:
    return type_of(vm, key) in (T_STRING, T_SYMBOL)


def group_number(vm: Machine, match: Value, key: Value) -> int:
    if is_name(vm, key):
        return named_group(vm, vm.RMatch_regexp[match], match_spans(vm, match), to_name(vm, key))
    return to_long(vm, key)


def _checked_span(vm: Machine, match: Value, key: Value) -> Span:
    number, spans = group_number(vm, match, key), match_spans(vm, match)
    if not 0 <= number < len(spans):
        raise Raise("IndexError", f"index {number} out of matches")
    return spans[number]


@builtin("MatchData#to_a")
def to_a(vm: Machine, self: Value) -> list[Value]:
    return [match_piece(vm, self, span) for span in match_spans(vm, self)]


@builtin("MatchData#captures", "MatchData#deconstruct")
def captures(vm: Machine, self: Value) -> list[Value]:
    return [match_piece(vm, self, span) for span in match_spans(vm, self)[1:]]


@builtin("MatchData#[]")
@kernel
def aref(vm: Machine, self: Value, key: Value, length: Value = Qnil) -> Value:
    if length != Qnil or not (key & FIXNUM_FLAG or is_name(vm, key)):
        return vm.call(new_array(vm, to_a(vm, self)), "[]", key, *[length] * (length != Qnil))
    number, size = key >> 1 if key & FIXNUM_FLAG else group_number(vm, self, key), match_size(vm, self)
    return match_group(vm, self, number % size) if -size <= number < size else Qnil


@builtin("MatchData#match")
def match_(vm: Machine, self: Value, key: Value) -> Value:
    return match_piece(vm, self, _checked_span(vm, self, key))


@primitive
@kernel
def match_begin(vm: Machine, match: Value) -> Int:
    return match_offset(vm, match, 0)


@primitive
@kernel
def match_end(vm: Machine, match: Value) -> Int:
    return match_offset(vm, match, 1)


@builtin("MatchData#to_s")
@primitive
@kernel
def match_text(vm: Machine, self: Value) -> Value:
    return match_group(vm, self, 0)


@builtin("MatchData#pre_match")
def pre_match(vm: Machine, self: Value) -> Value:
    return match_piece(vm, self, (0, match_begin(vm, self)))


@builtin("MatchData#post_match")
def post_match(vm: Machine, self: Value) -> Value:
    return match_piece(vm, self, (match_end(vm, self), str_len(vm, vm.RMatch_str[self])))


@builtin("MatchData#size", "MatchData#length")
def size_(vm: Machine, self: Value) -> Int:
    return match_size(vm, self)


@builtin("MatchData#string")
def string(vm: Machine, self: Value) -> Value:
    match_spans(vm, self)
    return vm.RMatch_str[self]


@builtin("MatchData#regexp")
def regexp(vm: Machine, self: Value) -> Value:
    """After a search for plain text, the Regexp is made only now."""
    match_spans(vm, self)
    if has_type(vm, vm.RMatch_regexp[self], T_STRING):
        vm.RMatch_regexp[self] = new_regexp(vm, escape(vm, Qnil, vm.RMatch_regexp[self]))
    return vm.RMatch_regexp[self]


@builtin("MatchData#byteoffset")
def byteoffset(vm: Machine, self: Value, key: Value) -> list[Value]:
    return [Qnil if offset < 0 else fixnum(offset) for offset in _checked_span(vm, self, key)]


@builtin("MatchData#offset")
def offset_(vm: Machine, self: Value, key: Value) -> list[Value]:
    span = _checked_span(vm, self, key)
    return [Qnil if offset < 0 else fixnum(char_index(vm, vm.RMatch_str[self], offset)) for offset in span]


@builtin("MatchData#inspect")
def inspect(vm: Machine, self: Value) -> str:
    whole, *groups = ("nil" if piece == Qnil else quoted(vm, piece) for piece in to_a(vm, self))
    names = {number: name for name, numbers in group_names(vm, vm.RMatch_regexp[self]).items() for number in numbers}
    listed = "".join(f" {names.get(number, number)}:{text}" for number, text in enumerate(groups, 1))
    return f"#<{class_name(vm, self)} {whole}{listed}>"


@builtin("MatchData#dup", "MatchData#clone")
def dup(vm: Machine, self: Value) -> Value:
    """Nothing ever writes to the offsets, so a copy shares them."""
    match_spans(vm, self)
    copy = new_object(vm, T_MATCH, vm.cMatchData)
    for column in (vm.RMatch_str, vm.RMatch_rmatch, vm.RMatch_regexp):
        column[copy] = column[self]
    return copy


# The last match


@builtin("Regexp.last_match")
def last_match_(vm: Machine, self: Value, key: Value = Qundef) -> Value:
    match = last_match(vm)
    return match if Qnil == match or key == Qundef else aref(vm, match, fixnum(group_number(vm, match, key)))


@primitive
def match_remember(vm: Machine, match: Value) -> Value:
    return set_last_match(vm, match)


@global_setter("$~")
def _assign_last_match(vm: Machine, name: str, match: Value) -> None:
    if match != Qnil and not has_type(vm, match, T_MATCH):
        raise Raise("TypeError", f"wrong argument type {describe(vm, match)} (expected MatchData)")
    set_last_match(vm, match)


def _last_group(vm: Machine, match: Value) -> Value:
    return match_piece(vm, match, next((span for span in match_spans(vm, match)[:0:-1] if span[0] >= 0), (-1, -1)))


def _part_of_last_match(part: Callable[[Machine, Value], Value]) -> Callable[[Machine], Value]:
    return lambda vm: Qnil if (match := last_match(vm)) == Qnil else part(vm, match)


global_getter("$~")(last_match)
global_getter("$&")(_part_of_last_match(match_text))
global_getter("$`")(_part_of_last_match(pre_match))
global_getter("$'")(_part_of_last_match(post_match))
global_getter("$+")(_part_of_last_match(_last_group))
