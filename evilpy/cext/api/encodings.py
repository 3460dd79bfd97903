"""Encodings. Reading code points is in the shim."""

from __future__ import annotations

from evilpy.cext.core_methods import call_core
from evilpy.cext.signatures import Encoding, Int, Mutable, String, ToString, Unsigned, api, declare
from evilpy.core.text.characters import encode_codepoint
from evilpy.core.text.encodings import compatible, encoding_object, to_encoding
from evilpy.core.text.regexps import new_regexp
from evilpy.heap import strings
from evilpy.heap.errors import Raise, not_supported
from evilpy.heap.heap import Value
from evilpy.heap.strings import BINARY, CODERANGE_UNKNOWN, ENCODING_LABELS, new_string, new_text, str_encoding
from evilpy.heap.values import has_type, is_truthy, type_of
from evilpy.model.hierarchy import is_kind_of
from evilpy.vm.machine import Machine
from structs.ruby26 import T_REGEXP, T_STRING, T_SYMBOL, Qnil

NONE = -1


@api
def evilpy_encoding_index(vm: Machine, value: Value) -> Int:
    if type_of(vm, value) in (T_STRING, T_SYMBOL, T_REGEXP):
        return str_encoding(vm, vm.symbol_string(value) if type_of(vm, value) == T_SYMBOL else value)
    return to_encoding(vm, value) if is_kind_of(vm, value, vm.core_class("Encoding")) else NONE


@api
def evilpy_scan_coderange(vm: Machine, string: String) -> None:
    strings.str_coderange(vm, string)


@api
def evilpy_is_ctype(vm: Machine, code: Unsigned, kind: str) -> bool:
    if code > 0x10FFFF or 0xD800 <= code < 0xE000:
        return False
    pattern = new_regexp(vm, new_text(vm, f"[[:{kind}:]]"))
    return is_truthy(call_core(vm, "Regexp", "match?", pattern, new_text(vm, chr(code))))


@api
def rb_obj_encoding(vm: Machine, value: Value) -> Value:
    if (index := evilpy_encoding_index(vm, value)) == NONE:
        raise Raise("TypeError", "unknown encoding")
    return encoding_object(vm, index)


@api
def rb_enc_from_encoding(vm: Machine, encoding: Encoding) -> Value:
    return encoding_object(vm, encoding)


@api
def rb_to_encoding(vm: Machine, value: Value) -> Encoding:
    return to_encoding(vm, value)


@api
def rb_to_encoding_index(vm: Machine, value: Value) -> Int:
    """An encoding that Ruby has and evilpy lacks is an error: any index would be a wrong answer."""
    try:
        return to_encoding(vm, value)
    except Raise as error:
        if error.class_name in ("ArgumentError", "TypeError"):
            return NONE
        raise


@api
def rb_enc_find_index(vm: Machine, name: str) -> Int:
    return rb_to_encoding_index(vm, new_text(vm, name))


@api
def rb_enc_find(vm: Machine, name: str) -> Encoding:
    return max(rb_enc_find_index(vm, name), BINARY)


@api
def rb_enc_associate_index(vm: Machine, value: Mutable, index: Int) -> Value:
    if not has_type(vm, value, T_STRING):
        raise Raise("ArgumentError", "cannot set encoding on non-encoding capable object")
    if not 0 <= index < len(ENCODING_LABELS):
        raise Raise("EncodingError", f"encoding index out of bound: {index}")
    strings.str_set_encoding(vm, value, index, CODERANGE_UNKNOWN)
    return value


@api
def rb_enc_associate(vm: Machine, value: Mutable, encoding: Encoding) -> Value:
    return rb_enc_associate_index(vm, value, encoding)


@api
def rb_enc_copy(vm: Machine, value: Mutable, original: Value) -> None:
    rb_enc_associate_index(vm, value, evilpy_encoding_index(vm, original))


@api
def rb_enc_compatible(vm: Machine, first: Value, second: Value) -> Encoding:
    index = compatible(vm, Qnil, first, second)
    return NONE if index is None else index


@api
def rb_enc_check(vm: Machine, first: Value, second: Value) -> Encoding:
    if (index := rb_enc_compatible(vm, first, second)) == NONE:
        raise strings.incompatible_encodings(evilpy_encoding_index(vm, first), evilpy_encoding_index(vm, second))
    return index


@api
def rb_enc_uint_chr(vm: Machine, code: Unsigned, encoding: Encoding) -> Value:
    return new_string(vm, encode_codepoint(code, encoding), encoding)


@api
def rb_str_encode(vm: Machine, string: Value, target: Value, flags: Int, options: Value) -> Value:
    if flags:
        raise not_supported("rb_str_encode with flags")
    return call_core(vm, "String", "encode", string, target, *[options] * (options != Qnil), keywords=options != Qnil)


@api
def rb_str_export_to_enc(vm: Machine, string: ToString, target: Encoding) -> Value:
    """No two of the three encodings share more than ASCII, and what cannot be converted stays as it is."""
    if strings.str_coderange(vm, string) != strings.CODERANGE_7BIT and target != BINARY:
        return string
    if str_encoding(vm, string) == target:
        return string
    return rb_enc_associate_index(vm, strings.str_dup(vm, string), target)


@api
def rb_str_conv_enc(vm: Machine, string: ToString, source: Encoding, target: Encoding) -> Value:
    return string if source == target else rb_str_export_to_enc(vm, string, target)


@declare("rb_str_export_locale")
def rb_str_export(vm: Machine, string: ToString) -> Value:
    return rb_str_export_to_enc(vm, string, strings.UTF_8)
