"""The slow halves of NUM2INT and its kin, and numbers that do not fit in a word."""

from __future__ import annotations

import math

from evilpy.cext.core_methods import call_core, call_kernel
from evilpy.cext.link import HOST, read_bytes, write
from evilpy.cext.signatures import (
    IdName,
    Int,
    IntPointer,
    Long,
    Pointer,
    ToString,
    Unsigned,
    api,
    constructor,
    declare,
    forward,
)
from evilpy.core.numbers import coercion
from evilpy.heap.errors import Raise, not_supported
from evilpy.heap.heap import WORD, Value
from evilpy.heap.numbers import float_value, is_float, is_integer, new_float, new_integer
from evilpy.heap.strings import new_string
from evilpy.heap.values import fixnum, has_type
from evilpy.model.hierarchy import is_kind_of
from evilpy.vm import conversions
from evilpy.vm.machine import Machine
from structs.ruby26 import T_STRING, Qfalse, Qnil, Qtrue, Qundef

INTEGER_PACK = {
    "MSWORD_FIRST": 0x1,
    "LSWORD_FIRST": 0x2,
    "MSBYTE_FIRST": 0x10,
    "LSBYTE_FIRST": 0x20,
    "BIG_ENDIAN": 0x11,
    "LITTLE_ENDIAN": 0x22,
    "NATIVE_BYTE_ORDER": 0x40,
    "2COMP": 0x80,
    "FORCE_BIGNUM": 0x100,
    "NEGATIVE": 0x200,
}


def _fitted(number: int, bits: int, c_type: str) -> int:
    """An unsigned type also takes the negative numbers that its signed twin does."""
    limit = 1 << bits if c_type.startswith("unsigned") else 1 << bits - 1
    if not -(1 << bits - 1) <= number < limit:
        raise Raise("RangeError", f"integer {number} too {'small' if number < 0 else 'big'} to convert to '{c_type}'")
    return number


def _whole_word(vm: Machine, value: Value, c_type: str) -> int:
    limit = 1 << 64 if c_type.startswith("unsigned") else 1 << 63
    if is_float(vm, value) and not -(1 << 63) <= (real := float_value(vm, value)) < limit:
        shown = f"{real:.10g}" if math.isfinite(real) else "NaN" if math.isnan(real) else f"{'-' * (real < 0)}Inf"
        raise Raise("RangeError", f"float {shown} out of range of {c_type if 'long long' in c_type else 'integer'}")
    number = conversions.to_int(vm, value)
    if limit == 1 << 64 and -limit < number < -(1 << 63):
        raise Raise("RangeError", f"bignum out of range of {c_type}")
    if not -(1 << 63) <= number < limit:
        raise Raise("RangeError", f"bignum too big to convert into '{c_type}'")
    return number


def _long_long(vm: Machine, value: Value, c_type: str) -> int:
    source = (
        "string" if has_type(vm, value, T_STRING) else {Qnil: "nil", Qtrue: "boolean", Qfalse: "boolean"}.get(value)
    )
    if source and c_type == "long long":
        raise Raise("TypeError", f"no implicit conversion from {source}")
    return _whole_word(vm, value, c_type)


@declare("rb_big2long")
def rb_num2long(vm: Machine, value: Value) -> Long:
    return _whole_word(vm, value, "long") if is_float(vm, value) else conversions.to_long(vm, value)


@declare("rb_big2ulong")
def rb_num2ulong(vm: Machine, value: Value) -> Unsigned:
    return _whole_word(vm, value, "unsigned long")


@declare("rb_big2ll")
def rb_num2ll(vm: Machine, value: Value) -> Long:
    return _long_long(vm, value, "long long")


@declare("rb_big2ull")
def rb_num2ull(vm: Machine, value: Value) -> Unsigned:
    return _long_long(vm, value, "unsigned long long")


@declare("rb_fix2int")
def rb_num2int(vm: Machine, value: Value) -> Long:
    return _fitted(rb_num2long(vm, value), 32, "int")


@declare("rb_fix2uint")
def rb_num2uint(vm: Machine, value: Value) -> Unsigned:
    return _fitted(rb_num2ulong(vm, value), 32, "unsigned int")


@api
def rb_num2short(vm: Machine, value: Value) -> Long:
    return _fitted(rb_num2long(vm, value), 16, "short")


@api
def rb_num2ushort(vm: Machine, value: Value) -> Unsigned:
    return _fitted(rb_num2ulong(vm, value), 16, "unsigned short")


@declare("rb_big2dbl")
def rb_num2dbl(vm: Machine, value: Value) -> float:
    if source := "string" if has_type(vm, value, T_STRING) else conversions.SPECIAL_NAMES.get(value):
        raise Raise("TypeError", f"no implicit conversion to float from {source}")
    real = value if is_float(vm, value) or is_integer(vm, value) else conversions.check_call(vm, value, "to_f")
    return conversions.to_real(vm, value if real == Qundef else real)


@constructor
def rb_int2big(vm: Machine, number: Long) -> Value:
    return new_integer(vm, number)


@constructor
def rb_uint2big(vm: Machine, number: Unsigned) -> Value:
    return new_integer(vm, number)


@constructor
def rb_float_new_in_heap(vm: Machine, number: float) -> Value:
    return new_float(vm, number)


@declare("rb_dbl2ival")
def rb_dbl2big(vm: Machine, number: float) -> Value:
    return call_core(vm, "Float", "to_i", new_float(vm, number))


@api
def rb_to_int(vm: Machine, value: Value) -> Value:
    return new_integer(vm, conversions.to_int(vm, value))


@api
def rb_to_float(vm: Machine, value: Value) -> Value:
    return new_float(vm, conversions.to_real(vm, value))


@api
def rb_check_to_integer(vm: Machine, value: Value, method: str) -> Value:
    result = value if is_integer(vm, value) else conversions.check_call(vm, value, method)
    return result if is_integer(vm, result) else Qnil


@api
def rb_check_to_int(vm: Machine, value: Value) -> Value:
    return rb_check_to_integer(vm, value, "to_int")


@api
def rb_check_to_float(vm: Machine, value: Value) -> Value:
    return rb_to_float(vm, value) if is_kind_of(vm, value, vm.core_class("Numeric")) else Qnil


@declare("rb_fix2str")
def rb_big2str(vm: Machine, integer: Value, base: Int) -> Value:
    return call_core(vm, "Integer", "to_s", integer, fixnum(base))


@api
def rb_str_to_inum(vm: Machine, text: ToString, base: Int, is_strict: bool) -> Value:
    if is_strict:
        return call_kernel(vm, "Integer", text, fixnum(base))
    return call_core(vm, "String", "to_i", text, fixnum(base))


@api
def rb_cstr_to_inum(vm: Machine, text: bytes, base: Int, is_strict: bool) -> Value:
    return rb_str_to_inum(vm, new_string(vm, text), base, is_strict)


@api
def rb_str2inum(vm: Machine, text: ToString, base: Int) -> Value:
    return rb_str_to_inum(vm, text, base, base == 0)


@api
def rb_cstr2inum(vm: Machine, text: bytes, base: Int) -> Value:
    return rb_cstr_to_inum(vm, text, base, base == 0)


@api
def rb_str_to_dbl(vm: Machine, text: ToString, is_strict: bool) -> float:
    return float_value(vm, call_kernel(vm, "Float", text) if is_strict else call_core(vm, "String", "to_f", text))


@api
def rb_cstr_to_dbl(vm: Machine, text: bytes, is_strict: bool) -> float:
    return rb_str_to_dbl(vm, new_string(vm, text), is_strict)


@api
def rb_absint_size(vm: Machine, value: Value, leading_zeros: IntPointer) -> Unsigned:
    bits = abs(conversions.to_int(vm, value)).bit_length()
    write(leading_zeros, -bits % 8, "i")
    return (bits + 7) // 8


@api
def rb_absint_numwords(vm: Machine, value: Value, word_bits: Unsigned, leading_zeros: Pointer) -> Unsigned:
    bits = abs(conversions.to_int(vm, value)).bit_length()
    write(leading_zeros, -bits % word_bits)
    return -(-bits // word_bits)


@api
def rb_absint_singlebit_p(vm: Machine, value: Value) -> bool:
    return conversions.to_int(vm, value).bit_count() == 1


def _reordered(data: bytes, word_size: int, nails: int, flags: int) -> bytes:
    """Between the order that the flags ask for and little-endian, either way."""
    if nails or not word_size:
        raise not_supported("rb_integer_pack or rb_integer_unpack with nails")
    words = [data[start : start + word_size] for start in range(0, len(data), word_size)]
    words = [word[::-1] for word in words] if flags & INTEGER_PACK["MSBYTE_FIRST"] else words
    return b"".join(words[::-1] if flags & INTEGER_PACK["MSWORD_FIRST"] else words)


@api
def rb_integer_pack(
    vm: Machine, value: Value, words: Pointer, count: Unsigned, word_size: Unsigned, nails: Unsigned, flags: Int
) -> Int:
    """Gives the sign, doubled if the number did not fit."""
    number, size = conversions.to_int(vm, value), count * word_size
    limit, is_complement = 1 << 8 * size, flags & INTEGER_PACK["2COMP"]
    data = ((number if is_complement else abs(number)) % limit).to_bytes(size, "little")
    HOST[words : words + size] = _reordered(data, word_size, nails, flags)
    fits = -limit + (not is_complement) <= number < limit
    return ((number > 0) - (number < 0)) * (1 if fits else 2)


@api
def rb_integer_unpack(
    vm: Machine, words: Pointer, count: Unsigned, word_size: Unsigned, nails: Unsigned, flags: Int
) -> Value:
    data = _reordered(read_bytes(words, count * word_size), word_size, nails, flags)
    is_complement, is_negative = flags & INTEGER_PACK["2COMP"], flags & INTEGER_PACK["NEGATIVE"]
    number = int.from_bytes(data, "little", signed=bool(is_complement and not is_negative))
    if is_negative:
        number = number - (1 << 8 * len(data)) if is_complement else -number
    return new_integer(vm, number)


@api
def rb_big_pack(vm: Machine, value: Value, words: Pointer, count: Long) -> None:
    rb_integer_pack(vm, value, words, count, WORD, 0, INTEGER_PACK["2COMP"])


@api
def rb_big_unpack(vm: Machine, words: Pointer, count: Long) -> Value:
    return rb_integer_unpack(vm, words, count, WORD, 0, INTEGER_PACK["2COMP"])


@api
def rb_int_positive_pow(vm: Machine, base: Long, exponent: Unsigned) -> Value:
    return call_core(vm, "Integer", "**", new_integer(vm, base), new_integer(vm, exponent))


@declare("rb_num_coerce_bit")
def rb_num_coerce_bin(vm: Machine, number: Value, other: Value, operator: IdName) -> Value:
    return vm.finish(coercion.coerce_binary(vm, number, operator, other))


@api
def rb_num_coerce_cmp(vm: Machine, number: Value, other: Value, operator: IdName) -> Value:
    return coercion.coerce_compare(vm, number, operator, other)


@api
def rb_num_coerce_relop(vm: Machine, number: Value, other: Value, operator: IdName) -> Value:
    return coercion.coerce_relation(vm, number, operator, other)


@declare("rb_rational_new", "rb_rational_raw")
def rb_Rational(vm: Machine, numerator: Value, denominator: Value) -> Value:
    return call_kernel(vm, "Rational", numerator, denominator)


@declare("rb_complex_new", "rb_complex_raw")
def rb_Complex(vm: Machine, real: Value, imaginary: Value) -> Value:
    return call_kernel(vm, "Complex", real, imaginary)


forward("Rational", 0, rb_rational_num="numerator", rb_rational_den="denominator")
forward("Integer", 1, rb_big_plus="+", rb_big_minus="-", rb_big_mul="*", rb_big_div="/", rb_big_modulo="%")
forward("Integer", 1, rb_big_pow="**", rb_big_and="&", rb_big_or="|", rb_big_xor="^", rb_big_divmod="divmod")
forward("Integer", 1, rb_big_lshift="<<", rb_big_rshift=">>", rb_big_cmp="<=>", rb_big_eq="==")
forward("Integer", 1, rb_big_idiv="div", rb_big_eql="eql?")
forward("Complex", 0, rb_complex_real="real", rb_complex_imag="imaginary", rb_complex_abs="abs", rb_complex_arg="arg")
