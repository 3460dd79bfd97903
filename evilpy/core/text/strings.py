"""String's basics: making, measuring, comparing, joining and changing single bytes."""

from __future__ import annotations

from evilpy.core.objects.primitives import done_recursing, recursing
from evilpy.core.text.characters import (
    char_count,
    char_width,
    check_size,
    encode_codepoint,
    invalid_bytes,
    is_ascii,
    widened,
)
from evilpy.core.text.encodings import EncodingIndex
from evilpy.heap.errors import Raise
from evilpy.heap.hashing import str_hash
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import integer_value, is_integer
from evilpy.heap.strings import (
    BINARY,
    CODERANGE_7BIT,
    CODERANGE_BROKEN,
    CODERANGE_UNKNOWN,
    is_long,
    new_string,
    str_alloc,
    str_append,
    str_assign,
    str_bytes,
    str_cat,
    str_coderange,
    str_dup,
    str_encoding,
    str_equal,
    str_known_coderange,
    str_len,
    str_new_frozen,
    str_plus,
    str_ptr,
    str_replace,
    str_reserve,
    str_set_encoding,
    str_set_len,
    str_subseq,
    verified,
)
from evilpy.heap.values import fixnum, freeze, has_type, is_frozen, is_immediate, is_truthy
from evilpy.model.classes import class_name
from evilpy.model.hierarchy import obj_class
from evilpy.model.ivars import ivar_items
from evilpy.model.lookup import CallableMethod, find_method
from evilpy.vm.builtins import BigInt, Int, Mutable, StringValue, builtin, primitive
from evilpy.vm.conversions import check_call, check_frozen, comparison_sign, responds_to, to_int, to_str, try_convert
from evilpy.vm.invocation import start_method
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG, FL_EXIVAR, T_STRING, Qnil, Qundef

LONGEST_STRING = (1 << 31) - 1


@builtin("String#initialize")
def initialize(
    vm: Machine, self: Value, source: StringValue = Qundef, *, encoding: EncodingIndex | None = None, capacity: Int = 0
) -> Value:
    if source != Qundef:
        string_replace(vm, check_frozen(vm, self), source)
    if capacity > str_len(vm, self):
        check_size(vm, capacity)
        str_reserve(vm, check_frozen(vm, self), capacity)
    if encoding is not None:
        str_set_encoding(vm, check_frozen(vm, self), encoding, CODERANGE_UNKNOWN)
    return self


@builtin("String#replace", "String#initialize_copy")
@primitive
@kernel
def string_replace(vm: Machine, self: Mutable, source: StringValue) -> Value:
    return self if self == source else str_replace(vm, verified(vm, self), source, 0, str_len(vm, source))


@primitive
@kernel
def string_copy(vm: Machine, string: Value) -> Value:
    return str_dup(vm, string)


@builtin("String#clear")
@kernel
def clear(vm: Machine, self: Mutable) -> Value:
    return str_replace(vm, self, self, 0, 0)


@builtin("String.try_convert")
def try_convert_(vm: Machine, self: Value, value: Value) -> Value:
    return try_convert(vm, value, T_STRING, "to_str")


@builtin("Kernel.#String")
def string_of(vm: Machine, self: Value, value: Value) -> Value:
    string = try_convert(vm, value, T_STRING, "to_str")
    if string == Qnil and (string := check_call(vm, value, "to_s")) == Qundef:
        raise Raise("TypeError", f"can't convert {class_name(vm, value)} into String")
    if not has_type(vm, string, T_STRING):
        name = class_name(vm, value)
        raise Raise("TypeError", f"can't convert {name} to String ({name}#to_s gives {class_name(vm, string)})")
    return string


@builtin("String#to_s", "String#to_str")
@kernel
def to_s(vm: Machine, self: Value) -> Value:
    return self if obj_class(vm, self) == vm.cString else str_dup(vm, self)


@kernel
def _is_bare(vm: Machine, string: Value) -> bool:
    return vm.klass[verified(vm, string)] == vm.cString and not vm.flags[string] & FL_EXIVAR


@builtin("String#dup")
@kernel
def dup(vm: Machine, self: Value) -> Value:
    if _is_bare(vm, self):
        return str_dup(vm, self)
    return vm.finish(start_method(vm, kernel_dup(vm), self, [], Qnil, False))


def kernel_dup(vm: Machine) -> CallableMethod:
    method = find_method(vm, vm.cObject, vm.intern("dup"))
    if method is None:
        raise Raise("NoMethodError", "super: no superclass method 'dup' for an instance of String")
    return method


@builtin("String#+@")
@kernel
def thawed(vm: Machine, self: Value) -> Value:
    if not is_frozen(vm, verified(vm, self)):
        return self
    copy = str_dup(vm, self)
    vm.klass[copy] = obj_class(vm, self)
    return copy


@builtin("String#-@", "String#dedup")
def deduplicated(vm: Machine, self: Value) -> Value:
    if vm.klass[verified(vm, self)] == vm.cString and not (is_frozen(vm, self) and ivar_items(vm, self)):
        return vm.fstring(str_bytes(vm, self), str_encoding(vm, self))
    return self if is_frozen(vm, self) else freeze(vm, dup(vm, self))


@builtin("String#freeze")
@kernel
def freeze_(vm: Machine, self: Value) -> Value:
    return freeze(vm, self)


# Measuring and comparing


@builtin("String#length", "String#size")
@kernel
def length(vm: Machine, self: Value) -> Int:
    return char_count(vm, self)


@builtin("String#bytesize")
@primitive
@kernel
def string_bytesize(vm: Machine, self: Value) -> Int:
    return str_len(vm, self)


@builtin("String#empty?")
@kernel
def is_empty(vm: Machine, self: Value) -> bool:
    return str_len(vm, self) == 0


@builtin("String#==", "String#===")
@kernel
def equal(vm: Machine, self: Value, other: Value) -> bool:
    if has_type(vm, other, T_STRING):
        return str_equal(vm, self, other)
    if is_immediate(other):
        return False
    return responds_to(vm, other, "to_str") and is_truthy(vm.call(other, "==", self))


@builtin("String#eql?")
@kernel
def eql(vm: Machine, self: Value, other: Value) -> bool:
    return has_type(vm, other, T_STRING) and str_equal(vm, self, other)


@builtin("String#hash")
@kernel
def hash_(vm: Machine, self: Value) -> Int:
    return str_hash(vm, self)


@kernel
def str_cmp(vm: Machine, string: Value, other: Value) -> int:
    size, other_size = str_len(vm, string), str_len(vm, other)
    left, right, common = str_ptr(vm, string), str_ptr(vm, other), min(size, other_size)
    if is_long(common) and not vm.same_bytes(left, right, common):
        return 1 if vm.read(left, common) > vm.read(right, common) else -1
    for offset in range(0 if is_long(common) else common):
        if vm.byte[left + offset] != vm.byte[right + offset]:
            return 1 if vm.byte[left + offset] > vm.byte[right + offset] else -1
    difference = size - other_size
    if difference == 0 and not is_ascii(vm, string):
        difference = str_encoding(vm, string) - str_encoding(vm, other)
    return max(min(difference, 1), -1)


@builtin("String#<=>")
@kernel
def compare(vm: Machine, self: Value, other: Value) -> Value:
    if has_type(vm, other, T_STRING):
        return fixnum(str_cmp(vm, self, other))
    return _compare_with_object(vm, self, other)


def _compare_with_object(vm: Machine, string: Value, other: Value) -> Value:
    if (converted := try_convert(vm, other, T_STRING, "to_str")) != Qnil:
        return fixnum(str_cmp(vm, string, converted))
    name = vm.symbol("<=>")
    if recursing(vm, name, string, other):
        return Qnil
    try:
        inverse = check_call(vm, other, "<=>", string)
    finally:
        done_recursing(vm, name, string, other)
    return Qnil if inverse in (Qnil, Qundef) else fixnum(-comparison_sign(vm, inverse, string, other))


# Joining


@builtin("String#+")
@kernel
def plus(vm: Machine, self: Value, other: StringValue) -> Value:
    return str_plus(vm, self, other)


@builtin("String#*")
@kernel
def times(vm: Machine, self: Value, count: Int) -> Value:
    size = str_len(vm, self)
    if count < 0:
        raise Raise("ArgumentError", "negative argument")
    if size and count > LONGEST_STRING // size:
        check_size(vm, size * count)
    total = size * count
    result = str_alloc(vm, vm.cString, total)
    str_cat(vm, result, str_ptr(vm, self), min(size, total))
    while size < total:
        str_cat(vm, result, str_ptr(vm, result), min(size, total - size))
        size *= 2
    coderange = str_coderange(vm, self) if total else CODERANGE_7BIT
    str_set_encoding(vm, result, str_encoding(vm, self), 0 if coderange == CODERANGE_BROKEN else coderange)
    return result


@builtin("String#<<")
@primitive
@kernel
def string_append(vm: Machine, self: Mutable, other: Value) -> Value:
    if has_type(vm, other, T_STRING):
        return str_append(vm, self, other)
    if other & FIXNUM_FLAG and 0 <= other >> 1 < (0x100 if str_encoding(vm, self) == BINARY else 0x80):
        size = str_len(vm, self)
        str_reserve(vm, self, size + 1)
        str_set_len(vm, self, size + 1)
        _put_byte(vm, self, size, other >> 1)
        return self
    if not is_integer(vm, other):
        return str_append(vm, self, to_str(vm, other))
    data = encode_codepoint(integer_value(vm, other), str_encoding(vm, self))
    return str_append(vm, self, new_string(vm, data, widened(str_encoding(vm, self), data)))


@builtin("String#concat")
def concat(vm: Machine, self: Mutable, *others: Value) -> Value:
    for other in [str_dup(vm, self) if other == self else other for other in others]:
        string_append(vm, self, other)
    return self


@builtin("String#prepend")
def prepend(vm: Machine, self: Mutable, *others: StringValue) -> Value:
    whole = new_string(vm, b"", str_encoding(vm, self))
    for piece in (*others, self):
        str_append(vm, whole, piece)
    return str_assign(vm, self, str_bytes(vm, whole), str_encoding(vm, whole))


@builtin("String#append_as_bytes")
def append_as_bytes(vm: Machine, self: Mutable, *others: Value) -> Value:
    pieces = []
    for other in others:
        if not is_integer(vm, other) and not has_type(vm, other, T_STRING):
            raise Raise("TypeError", f"wrong argument type {class_name(vm, other)} (expected String or Integer)")
        pieces.append(bytes([integer_value(vm, other) & 0xFF]) if is_integer(vm, other) else str_bytes(vm, other))
    added = new_string(vm, b"".join(pieces), BINARY)
    str_cat(vm, self, str_ptr(vm, added), str_len(vm, added))
    str_set_encoding(vm, self, str_encoding(vm, self), CODERANGE_UNKNOWN)
    return self


# Single bytes and characters


@builtin("String#getbyte")
@primitive
@kernel
def string_getbyte(vm: Machine, self: Value, index: Int) -> Value:
    size = str_len(vm, self)
    if not -size <= index < size:
        return Qnil
    return fixnum(vm.byte[str_ptr(vm, self) + (index + size if index < 0 else index)])


@builtin("String#setbyte")
@kernel
def setbyte(vm: Machine, self: Value, index: Int, byte: Value) -> Value:
    low_bits = (byte >> 1 if byte & FIXNUM_FLAG else to_int(vm, byte)) & 0xFF
    size = str_len(vm, self)
    if not -size <= index < size:
        raise Raise("IndexError", f"index {index} out of string")
    str_reserve(vm, check_frozen(vm, self), size)
    _put_byte(vm, self, index + size if index < 0 else index, low_bits)
    return byte


@kernel
def _put_byte(vm: Machine, string: Value, offset: int, byte: int) -> None:
    vm.byte[str_ptr(vm, string) + offset] = byte
    if byte >= 0x80 or str_known_coderange(vm, string) != CODERANGE_7BIT:
        str_set_encoding(vm, string, str_encoding(vm, string), CODERANGE_UNKNOWN)


@builtin("String#ord")
@primitive
@kernel
def string_ord(vm: Machine, self: Value) -> Int:
    if str_len(vm, self) == 0:
        raise Raise("ArgumentError", "empty string")
    lead = vm.byte[str_ptr(vm, self)]
    if lead < 0x80 or str_encoding(vm, self) == BINARY:
        return lead
    width = char_width(vm, self, 0)
    if width == 1:
        raise invalid_bytes(vm, self)
    code = lead & 0x7F >> width
    for offset in range(1, width):
        code = code << 6 | vm.byte[str_ptr(vm, self) + offset] & 0x3F
    return code


@builtin("String#chr")
@kernel
def first_char(vm: Machine, self: Value) -> Value:
    return str_subseq(vm, self, 0, char_width(vm, self, 0) if str_len(vm, self) else 0)


@primitive
@kernel
def string_char_at(vm: Machine, string: Value, offset: Int) -> Value:
    """The character at a byte offset, or nil at the end."""
    if offset >= str_len(vm, string):
        return Qnil
    return str_subseq(vm, string, offset, char_width(vm, string, offset))


@primitive
@kernel
def string_snapshot(vm: Machine, string: Value) -> Value:
    return str_new_frozen(vm, string)


@builtin("String#sum")
def checksum(vm: Machine, self: Value, bits: Int = 16) -> BigInt:
    total = sum(str_bytes(vm, self))
    return total & (1 << bits) - 1 if 0 < bits < 64 else total
