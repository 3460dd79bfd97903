"""Taking from the two ends of a string, and padding them."""

from __future__ import annotations

from collections.abc import Callable

from evilpy.core.text.characters import (
    char_count,
    chars_of,
    check_size,
    common_encoding,
    encode,
    invalid_bytes,
    is_ascii,
    is_char_boundary,
)
from evilpy.core.text.searching import has_prefix, has_suffix
from evilpy.core.text.translating import selected
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import (
    CODERANGE_BROKEN,
    is_long,
    new_text,
    str_coderange,
    str_dup,
    str_encoding,
    str_len,
    str_ptr,
    str_remove,
    str_reserve,
    str_set_len,
    str_subseq,
)
from evilpy.heap.values import has_type
from evilpy.vm.builtins import Int, Mutable, StringValue, builtin, primitive
from evilpy.vm.conversions import to_str
from evilpy.vm.machine import Machine
from structs.ruby26 import T_STRING, Qnil, Qundef

TAB, NEWLINE, RETURN, SPACE = b"\t\n\r "
WIDEST_COLUMN = 4096


@kernel
def is_space(byte: int) -> bool:
    return byte == SPACE or TAB <= byte <= RETURN


@kernel
def _is_blank(byte: int) -> bool:
    return byte == 0 or is_space(byte)


@kernel
def _keep(vm: Machine, string: Value, start: int, end: int) -> Value:
    """What a method with a bang does: nil if there is nothing to drop."""
    length = str_len(vm, string)
    if start == 0 and end == length:
        return Qnil
    return str_remove(vm, str_remove(vm, string, end, length - end), 0, start)


def _selected_margin(vm: Machine, string: Value, selectors: tuple[Value, ...], trim: Callable[[str, str], str]) -> int:
    """In bytes."""
    return str_len(vm, string) - len(encode(trim(chars_of(vm, string), "".join(selected(vm, string, selectors)))))


@kernel
def _text_start(vm: Machine, string: Value, selectors: tuple[Value, ...]) -> int:
    if selectors:
        return _selected_margin(vm, string, selectors, str.lstrip)
    length, start = str_len(vm, string), 0
    while start < length and _is_blank(vm.byte[str_ptr(vm, string) + start]):
        start += 1
    return start


@kernel
def _text_end(vm: Machine, string: Value, start: int, selectors: tuple[Value, ...]) -> int:
    end = str_len(vm, string)
    if selectors:
        return max(end - _selected_margin(vm, string, selectors, str.rstrip), start)
    if str_coderange(vm, string) == CODERANGE_BROKEN:
        raise invalid_bytes(vm, string, "Encoding::CompatibilityError")
    while end > start and _is_blank(vm.byte[str_ptr(vm, string) + end - 1]):
        end -= 1
    return end


@builtin("String#strip")
@kernel
def strip(vm: Machine, self: Value, *selectors: StringValue) -> Value:
    start = _text_start(vm, self, selectors)
    return str_subseq(vm, self, start, _text_end(vm, self, start, selectors) - start)


@builtin("String#strip!")
@kernel
def strip_in_place(vm: Machine, self: Mutable, *selectors: StringValue) -> Value:
    start = _text_start(vm, self, selectors)
    return _keep(vm, self, start, _text_end(vm, self, start, selectors))


@builtin("String#lstrip")
@kernel
def lstrip(vm: Machine, self: Value, *selectors: StringValue) -> Value:
    start = _text_start(vm, self, selectors)
    return str_subseq(vm, self, start, str_len(vm, self) - start)


@builtin("String#lstrip!")
@kernel
def lstrip_in_place(vm: Machine, self: Mutable, *selectors: StringValue) -> Value:
    return _keep(vm, self, _text_start(vm, self, selectors), str_len(vm, self))


@builtin("String#rstrip")
@kernel
def rstrip(vm: Machine, self: Value, *selectors: StringValue) -> Value:
    return str_subseq(vm, self, 0, _text_end(vm, self, 0, selectors))


@builtin("String#rstrip!")
@kernel
def rstrip_in_place(vm: Machine, self: Mutable, *selectors: StringValue) -> Value:
    return _keep(vm, self, 0, _text_end(vm, self, 0, selectors))


@kernel
def _without(vm: Machine, string: Value, end: int, byte: int) -> int:
    """One before `end`, if that byte is this one."""
    return end - 1 if end > 0 and vm.byte[str_ptr(vm, string) + end - 1] == byte else end


@kernel
def without_newline(vm: Machine, string: Value, end: int) -> int:
    if _without(vm, string, end, NEWLINE) == end:
        return end
    return _without(vm, string, end - 1, RETURN)


@kernel
def is_only(vm: Machine, string: Value, byte: int) -> bool:
    return has_type(vm, string, T_STRING) and str_len(vm, string) == 1 and vm.byte[str_ptr(vm, string)] == byte


@kernel
def _chomped_length(vm: Machine, string: Value, separator: Value) -> int:
    if separator == Qnil:
        return str_len(vm, string)
    ending = to_str(vm, separator)
    end = str_len(vm, string)
    if is_only(vm, ending, NEWLINE):
        return _without(vm, string, _without(vm, string, end, NEWLINE), RETURN)
    if str_len(vm, ending) > 0:
        return end - str_len(vm, ending) if has_suffix(vm, string, ending) else end
    while without_newline(vm, string, end) < end:
        end = without_newline(vm, string, end)
    return end


@primitive
@kernel
def string_chomp(vm: Machine, self: Value, separator: Value) -> Value:
    return str_subseq(vm, self, 0, _chomped_length(vm, self, separator))


@primitive
@kernel
def string_chomp_in_place(vm: Machine, self: Mutable, separator: Value) -> Value:
    return _keep(vm, self, 0, _chomped_length(vm, self, separator))


@kernel
def _chopped_length(vm: Machine, string: Value) -> int:
    length = str_len(vm, string)
    end = max(min(without_newline(vm, string, length), length - 1), 0)
    while not is_char_boundary(vm, string, end):
        end -= 1
    return end


@builtin("String#chop")
@kernel
def chop(vm: Machine, self: Value) -> Value:
    return str_subseq(vm, self, 0, _chopped_length(vm, self))


@builtin("String#chop!")
@kernel
def chop_in_place(vm: Machine, self: Mutable) -> Value:
    return _keep(vm, self, 0, _chopped_length(vm, self))


@builtin("String#delete_prefix")
@kernel
def delete_prefix(vm: Machine, self: Value, prefix: StringValue) -> Value:
    start = str_len(vm, prefix) if has_prefix(vm, self, prefix) else 0
    return str_subseq(vm, self, start, str_len(vm, self) - start)


@builtin("String#delete_prefix!")
@kernel
def delete_prefix_in_place(vm: Machine, self: Mutable, prefix: StringValue) -> Value:
    return _keep(vm, self, str_len(vm, prefix), str_len(vm, self)) if has_prefix(vm, self, prefix) else Qnil


@builtin("String#delete_suffix")
@kernel
def delete_suffix(vm: Machine, self: Value, suffix: StringValue) -> Value:
    return str_subseq(vm, self, 0, str_len(vm, self) - (str_len(vm, suffix) if has_suffix(vm, self, suffix) else 0))


@builtin("String#delete_suffix!")
@kernel
def delete_suffix_in_place(vm: Machine, self: Mutable, suffix: StringValue) -> Value:
    return _keep(vm, self, 0, str_len(vm, self) - str_len(vm, suffix)) if has_suffix(vm, self, suffix) else Qnil


# Padding


@kernel
def _justify(vm: Machine, string: Value, width: int, padding: Value, halves_before: int) -> Value:
    is_one_byte = padding == Qundef or (str_len(vm, padding) == 1 and is_ascii(vm, padding))
    if not is_one_byte or not is_ascii(vm, string) or is_long(width) or width > WIDEST_COLUMN:
        return _justify_characters(vm, string, width, padding, halves_before)
    length, filler = str_len(vm, string), SPACE if padding == Qundef else vm.byte[str_ptr(vm, padding)]
    if width <= length:
        return str_dup(vm, string)
    result = str_subseq(vm, string, 0, 0)
    start = str_reserve(vm, result, width)
    for address in range(start, start + width):
        vm.byte[address] = filler
    vm.copy(start + (width - length) * halves_before // 2, str_ptr(vm, string), length)
    str_set_len(vm, result, width)
    return result


def _justify_characters(vm: Machine, string: Value, width: int, padding: Value, halves_before: int) -> Value:
    pattern = " " if padding == Qundef else chars_of(vm, padding)
    if not pattern:
        raise Raise("ArgumentError", "zero width padding")
    encoding = str_encoding(vm, string) if padding == Qundef else common_encoding(vm, string, padding)
    missing = width - char_count(vm, string)
    if missing <= 0:
        return str_dup(vm, string)
    check_size(vm, missing)
    before, filler = missing * halves_before // 2, pattern * (missing // len(pattern) + 1)
    return new_text(vm, filler[:before] + chars_of(vm, string) + filler[: missing - before], encoding)


@builtin("String#ljust")
@kernel
def ljust(vm: Machine, self: Value, width: Int, padding: StringValue = Qundef) -> Value:
    return _justify(vm, self, width, padding, 0)


@builtin("String#center")
@kernel
def center(vm: Machine, self: Value, width: Int, padding: StringValue = Qundef) -> Value:
    return _justify(vm, self, width, padding, 1)


@builtin("String#rjust")
@kernel
def rjust(vm: Machine, self: Value, width: Int, padding: StringValue = Qundef) -> Value:
    return _justify(vm, self, width, padding, 2)
