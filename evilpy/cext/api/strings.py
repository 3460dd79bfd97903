"""Strings. C may write their bytes at any time, so nothing here lets the flags remember what the bytes are like."""

from __future__ import annotations

from evilpy.cext.boundary import Call
from evilpy.cext.core_methods import call_core, call_kernel
from evilpy.cext.signatures import (
    Buffer,
    CharPointer,
    Encoding,
    Int,
    Long,
    MutableString,
    String,
    ToString,
    Unsigned,
    Values,
    api,
    constructor,
    declare,
    forward,
)
from evilpy.core.text.characters import char_index, char_offset
from evilpy.core.text.regexps import new_regexp
from evilpy.heap import strings
from evilpy.heap.errors import Raise
from evilpy.heap.hashing import str_hash
from evilpy.heap.heap import Value
from evilpy.heap.numbers import new_integer
from evilpy.heap.strings import BINARY, CODERANGE_UNKNOWN, US_ASCII, UTF_8, new_string, new_text, str_bytes, str_len
from evilpy.heap.values import is_frozen
from evilpy.model.hierarchy import obj_class
from evilpy.vm.conversions import to_str
from evilpy.vm.machine import Machine
from evilpy.vm.variables import last_match, set_last_match
from structs.ruby26 import Qnil


def _unscanned(vm: Machine, string: Value, encoding: int | None = None) -> Value:
    encoding = strings.str_encoding(vm, string) if encoding is None else encoding
    strings.str_set_encoding(vm, string, encoding, CODERANGE_UNKNOWN)
    return string


def _size(size: int) -> int:
    if size < 0:
        raise Raise("ArgumentError", "negative string size (or size too big)")
    return size


# Making


@declare("rb_enc_str_new_static", collects=True)
def rb_enc_str_new(vm: Machine, data: Buffer, encoding: Encoding) -> Value:
    return _unscanned(vm, new_string(vm, data, BINARY), encoding)


@declare("rb_str_new_static", collects=True)
def rb_str_new(vm: Machine, data: Buffer) -> Value:
    return rb_enc_str_new(vm, data, BINARY)


@declare("rb_utf8_str_new_static", "rb_external_str_new", "rb_locale_str_new", "rb_filesystem_str_new", collects=True)
def rb_utf8_str_new(vm: Machine, data: Buffer) -> Value:
    return rb_enc_str_new(vm, data, UTF_8)


@declare("rb_usascii_str_new_static", collects=True)
def rb_usascii_str_new(vm: Machine, data: Buffer) -> Value:
    return rb_enc_str_new(vm, data, US_ASCII)


@constructor
def rb_external_str_new_with_enc(vm: Machine, data: Buffer, encoding: Encoding) -> Value:
    return rb_enc_str_new(vm, data, BINARY if encoding == US_ASCII and not data.isascii() else encoding)


@constructor
def rb_enc_str_new_cstr(vm: Machine, data: bytes, encoding: Encoding) -> Value:
    return rb_enc_str_new(vm, data, encoding)


@declare("rb_str_new2", "rb_str_buf_new_cstr", "rb_str_buf_new2", collects=True)
def rb_str_new_cstr(vm: Machine, data: bytes) -> Value:
    return rb_enc_str_new(vm, data, BINARY)


@declare("rb_external_str_new_cstr", "rb_locale_str_new_cstr", "rb_filesystem_str_new_cstr", collects=True)
def rb_utf8_str_new_cstr(vm: Machine, data: bytes) -> Value:
    return rb_enc_str_new(vm, data, UTF_8)


@declare("rb_usascii_str_new2", collects=True)
def rb_usascii_str_new_cstr(vm: Machine, data: bytes) -> Value:
    return rb_enc_str_new(vm, data, US_ASCII)


@declare("rb_str_new5", collects=True)
def rb_str_new_with_class(vm: Machine, model: String, data: Buffer) -> Value:
    string = rb_str_new(vm, data)
    vm.klass[string] = obj_class(vm, model)
    return string


@constructor
def rb_str_buf_new(vm: Machine, capacity: Long) -> Value:
    return strings.str_alloc(vm, vm.cString, capacity)


@constructor
def rb_str_tmp_new(vm: Machine, size: Long) -> Value:
    return rb_str_resize(vm, strings.str_alloc(vm, 0, size), size)


@declare("rb_str_new_shared", "rb_str_new3", "rb_str_resurrect", collects=True)
def rb_str_dup(vm: Machine, string: String) -> Value:
    copy = strings.str_dup(vm, string)
    vm.klass[copy] = obj_class(vm, string) if vm.klass[string] else vm.cString
    return _unscanned(vm, copy)


@declare("rb_str_new4", "rb_str_dup_frozen", collects=True)
def rb_str_new_frozen(vm: Machine, string: Value) -> Value:
    """Whatever is frozen already, nil too, is its own copy."""
    return string if is_frozen(vm, string) else strings.str_new_frozen(vm, to_str(vm, string))


@api
def rb_enc_interned_str(vm: Machine, data: Buffer, encoding: Encoding) -> Value:
    return vm.fstring(data, encoding)


@api
def rb_enc_interned_str_cstr(vm: Machine, data: bytes, encoding: Encoding) -> Value:
    return vm.fstring(data, encoding)


@api
def rb_interned_str(vm: Machine, data: Buffer) -> Value:
    return vm.fstring(data, US_ASCII if data.isascii() else BINARY)


@api
def rb_interned_str_cstr(vm: Machine, data: bytes) -> Value:
    return rb_interned_str(vm, data)


@api
def rb_str_to_str(vm: Machine, string: ToString) -> Value:
    return string


@api
def evilpy_string_ptr(call: Call, string: String) -> CharPointer:
    return call.lend(string, strings.str_ptr(call.vm, string))


# Changing


@api
def rb_str_modify(vm: Machine, string: MutableString) -> None:
    rb_str_modify_expand(vm, string, 0)


@api
def rb_str_modify_expand(vm: Machine, string: MutableString, extra: Long) -> None:
    if extra < 0:
        raise Raise("ArgumentError", "negative expanding string size")
    strings.str_reserve(vm, string, str_len(vm, string) + extra)
    _unscanned(vm, string)


@api
def rb_str_resize(vm: Machine, string: MutableString, size: Long) -> Value:
    strings.str_reserve(vm, string, _size(size))
    strings.str_set_len(vm, string, size)
    return _unscanned(vm, string)


@api
def rb_str_set_len(vm: Machine, string: MutableString, size: Long) -> None:
    if not 0 <= size <= (capacity := strings.str_capacity(vm, string)):
        raise Raise("RubyVM::CExtension::Fatal", f"[BUG] probable buffer overflow: {size} for {capacity}")
    rb_str_resize(vm, string, size)


@api
def rb_str_capacity(vm: Machine, string: String) -> Unsigned:
    return strings.str_capacity(vm, string)


@declare("rb_str_buf_cat")
def rb_str_cat(vm: Machine, string: MutableString, data: Buffer) -> Value:
    size = str_len(vm, string)
    vm.store(strings.str_reserve(vm, string, size + len(data)) + size, data)
    strings.str_set_len(vm, string, size + len(data))
    return _unscanned(vm, string)


@declare("rb_str_cat2", "rb_str_buf_cat2", "rb_str_buf_cat_ascii")
def rb_str_cat_cstr(vm: Machine, string: MutableString, data: bytes) -> Value:
    return rb_str_cat(vm, string, data)


@api
def rb_enc_str_buf_cat(vm: Machine, string: MutableString, data: Buffer, encoding: Encoding) -> Value:
    return rb_str_append(vm, string, new_string(vm, data, encoding))


@declare("rb_str_buf_append")
def rb_str_append(vm: Machine, string: MutableString, other: ToString) -> Value:
    return strings.str_append(vm, string, other)


@api
def rb_str_update(vm: Machine, string: Value, start: Long, length: Long, other: Value) -> None:
    call_core(vm, "String", "[]=", string, new_integer(vm, start), new_integer(vm, length), other)


@api
def rb_str_drop_bytes(vm: Machine, string: MutableString, count: Long) -> Value:
    return strings.str_assign(vm, string, str_bytes(vm, string)[count:], strings.str_encoding(vm, string))


# Reading


@api
def rb_str_cmp(vm: Machine, string: Value, other: Value) -> Int:
    return call_core(vm, "String", "<=>", string, other) >> 1


@api
def rb_str_hash(vm: Machine, string: String) -> Unsigned:
    return str_hash(vm, string)


@api
def rb_str_hash_cmp(vm: Machine, string: String, other: String) -> bool:
    return not strings.str_equal(vm, string, other)


@api
def rb_str_strlen(vm: Machine, string: Value) -> Long:
    return call_core(vm, "String", "length", string) >> 1


@api
def rb_str_sublen(vm: Machine, string: String, offset: Long) -> Long:
    return char_index(vm, string, offset)


@api
def rb_str_offset(vm: Machine, string: String, index: Long) -> Long:
    return char_offset(vm, string, index)


@api
def rb_str_substr(vm: Machine, string: Value, start: Long, length: Long) -> Value:
    return call_core(vm, "String", "[]", string, new_integer(vm, start), new_integer(vm, length))


@api
def rb_str_subseq(vm: Machine, string: Value, start: Long, size: Long) -> Value:
    return call_core(vm, "String", "byteslice", string, new_integer(vm, start), new_integer(vm, size))


@api
def rb_str_split(vm: Machine, string: Value, separator: str) -> Value:
    return call_core(vm, "String", "split", string, new_text(vm, separator))


@api
def rb_str_format(vm: Machine, arguments: Values, template: Value) -> Value:
    return call_kernel(vm, "format", template, *arguments)


@api
def rb_f_sprintf(vm: Machine, arguments: Values) -> Value:
    return call_kernel(vm, "format", *arguments)


forward("String", 0, rb_str_length="length", rb_str_inspect="inspect", rb_str_dump="dump", rb_str_succ="succ")
forward("String", 0, rb_str_freeze="freeze", rb_str_intern="to_sym", rb_str_to_interned_str="-@")
forward("String", 1, rb_str_plus="+", rb_str_times="*", rb_str_concat="<<", rb_str_equal="==")
forward("String", 1, rb_str_replace="replace", rb_str_scrub="scrub")

# Regular expressions


@api
def rb_reg_new_str(vm: Machine, source: ToString, options: Int) -> Value:
    return new_regexp(vm, source, options)


@api
def rb_reg_regcomp(vm: Machine, source: ToString) -> Value:
    return new_regexp(vm, source)


@api
def rb_enc_reg_new(vm: Machine, source: Buffer, encoding: Encoding, options: Int) -> Value:
    return new_regexp(vm, new_string(vm, source, encoding), options)


@api
def rb_reg_new(vm: Machine, source: Buffer, options: Int) -> Value:
    return rb_enc_reg_new(vm, source, BINARY, options)


@api
def rb_reg_options(vm: Machine, regexp: Value) -> Int:
    return call_core(vm, "Regexp", "options", regexp) >> 1


@api
def rb_reg_quote(vm: Machine, text: Value) -> Value:
    return vm.call(vm.cRegexp, "quote", text)


@api
def rb_reg_nth_match(vm: Machine, number: Int, match: Value) -> Value:
    return Qnil if match == Qnil else call_core(vm, "MatchData", "[]", match, new_integer(vm, number))


@api
def rb_reg_last_match(vm: Machine, match: Value) -> Value:
    return rb_reg_nth_match(vm, 0, match)


@api
def rb_reg_match_pre(vm: Machine, match: Value) -> Value:
    return Qnil if match == Qnil else call_core(vm, "MatchData", "pre_match", match)


@api
def rb_reg_match_post(vm: Machine, match: Value) -> Value:
    return Qnil if match == Qnil else call_core(vm, "MatchData", "post_match", match)


@api
def rb_backref_get(vm: Machine) -> Value:
    return last_match(vm)


@api
def rb_backref_set(vm: Machine, match: Value) -> None:
    set_last_match(vm, match)


forward("Regexp", 1, rb_reg_match="=~")
