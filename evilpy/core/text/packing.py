"""Array#pack."""

from __future__ import annotations

import binascii
import math
import struct
from collections.abc import Callable
from functools import partial

from evilpy.core.text.characters import check_size
from evilpy.core.text.pack_directives import BASE64, FLOAT_CODES, POINTEES, Directive, directives
from evilpy.heap.arrays import ary_entry, ary_len, hidden_array
from evilpy.heap.errors import Raise
from evilpy.heap.heap import WORD, Value
from evilpy.heap.numbers import new_integer
from evilpy.heap.strings import (
    BINARY,
    US_ASCII,
    UTF_8,
    new_string,
    str_assign,
    str_bytes,
    str_encoding,
    str_len,
    str_ptr,
)
from evilpy.heap.values import has_type
from evilpy.model.classes import class_name
from evilpy.model.ivars import ivar_set
from evilpy.vm.builtins import Bytes, builtin, primitive
from evilpy.vm.conversions import as_string, check_frozen, to_int, to_long, to_real, to_str
from evilpy.vm.machine import Machine
from structs.ruby26 import T_STRING, Qnil

LARGEST_FLOAT = 3.4028234663852886e38
USUAL_LINE = 45
BASE64_TO_UU = bytes.maketrans(BASE64 + b"=", b"`" + bytes(range(33, 96)) + b"`")


@builtin("Array#pack")
def pack(vm: Machine, self: Value, template: Bytes, *, buffer: Value = Qnil) -> Value:
    if buffer != Qnil and not has_type(vm, buffer, T_STRING):
        raise Raise("TypeError", f"buffer must be String, not {class_name(vm, buffer)}")
    return _pack(vm, partial(ary_len, vm, self), partial(ary_entry, vm, self), template, buffer)


def _pack(vm: Machine, size: Callable[[], int], entry: Callable[[int], Value], template: bytes, buffer: Value) -> Value:
    output = bytearray(b"" if buffer == Qnil else str_bytes(vm, buffer))
    encoding, index = US_ASCII, 0
    pointees: list[Value] = []
    for directive in directives(template.decode("latin-1"), "pack"):
        letter = directive.letter
        if letter not in "mMu":
            encoding = UTF_8 if letter == "U" and encoding != BINARY else BINARY
        if letter in "xX@":
            _move(vm, output, letter, 0 if directive.is_starred else directive.repeats)
            continue
        takes_text = letter in "aAZbBhHmMuP"
        for _ in range(1 if takes_text else size() - index if directive.is_starred else directive.repeats):
            if index >= size():
                raise Raise("ArgumentError", "too few arguments")
            value, index = vm.keep(entry(index)), index + 1
            if letter in "pP":
                output += _pack_pointer(vm, directive, value, pointees).to_bytes(WORD, "little")
            else:
                output += _pack_text(vm, directive, value) if takes_text else _pack_number(vm, directive, value)
    result = new_string(vm, b"", encoding) if buffer == Qnil else check_frozen(vm, buffer)
    if pointees:
        ivar_set(vm, result, vm.intern(POINTEES), hidden_array(vm, pointees))
    return str_assign(vm, result, bytes(output), UTF_8 if encoding == UTF_8 else str_encoding(vm, result))


@primitive
def pack_values(vm: Machine, template: Bytes, *values: Value) -> Value:
    """For `[a, b].pack(template)`, whose array the compiler has left out."""
    return _pack(vm, values.__len__, values.__getitem__, template, Qnil)


def _move(vm: Machine, output: bytearray, letter: str, count: int) -> None:
    length = count if letter == "@" else len(output) + (count if letter == "x" else -count)
    if length < 0:
        raise Raise("ArgumentError", "X outside of string")
    check_size(vm, length)
    output[length:] = bytes(max(length - len(output), 0))


def _pack_pointer(vm: Machine, directive: Directive, value: Value, pointees: list[Value]) -> int:
    if value == Qnil:
        return 0
    pointees.append(string := to_str(vm, value))
    if directive.letter == "P" and not directive.is_starred and (size := str_len(vm, string)) < directive.repeats:
        raise Raise("ArgumentError", f"too short buffer for P({size} for {directive.repeats})")
    return str_ptr(vm, string)


def _pack_number(vm: Machine, directive: Directive, value: Value) -> bytes:
    if directive.size:
        return (to_int(vm, value) & (1 << 8 * directive.size) - 1).to_bytes(directive.size, directive.order)
    if directive.letter == "U":
        return _utf_8(to_long(vm, new_integer(vm, to_int(vm, value))))
    if directive.letter == "w":
        return _compressed(to_int(vm, value))
    number, code = to_real(vm, value), FLOAT_CODES[directive.letter]
    return struct.pack(code, number * math.inf if "f" in code and abs(number) > LARGEST_FLOAT else number)


def _utf_8(code: int) -> bytes:
    """The original scheme, of up to six bytes and with no gaps."""
    if not 0 <= code < 1 << 31:
        raise Raise("RangeError", "pack(U): value out of range")
    if code < 0x80:
        return bytes([code])
    following = (code.bit_length() - 2) // 5
    lead = 0xFF80 >> following & 0xFF | code >> 6 * following
    return bytes([lead, *(0x80 | code >> 6 * place & 0x3F for place in reversed(range(following)))])


def _compressed(number: int) -> bytes:
    if number < 0:
        raise Raise("ArgumentError", "can't compress negative numbers")
    bits = f"{number:b}"
    bits = "0" * (-len(bits) % 7) + bits
    return bytes(int(bits[at : at + 7], 2) | 0x80 * (at + 7 < len(bits)) for at in range(0, len(bits), 7))


def _pack_text(vm: Machine, directive: Directive, value: Value) -> bytes:
    letter, count = directive.letter, directive.repeats
    if letter == "M":
        return _quoted_printable(str_bytes(vm, as_string(vm, value)), count if count > 1 else 72)
    data = b"" if value == Qnil and letter not in "mu" else str_bytes(vm, to_str(vm, value))
    if letter in "mu":
        return _encoded_lines(data, letter, count)
    count = len(data) + (letter == "Z") if directive.is_starred else count
    check_size(vm, count)
    if letter in "aAZ":
        return data[:count].ljust(count, b" " if letter == "A" else b"\0")
    bits = 1 if letter in "bB" else 4
    per_byte, missing = 8 // bits, max(count - len(data), 0)
    digits = [
        byte & 1 if bits == 1 else (byte & 15) + 9 & 15 if bytes([byte]).isalpha() else byte & 15
        for byte in data[:count]
    ]
    shifts = range(0, 8, bits)[:: 1 if letter.islower() else -1]
    groups = (digits[start : start + per_byte] for start in range(0, len(digits), per_byte))
    packed = bytes(sum(digit << shift for digit, shift in zip(group, shifts, strict=False)) for group in groups)
    # CRuby pads missing bits as if they were nibbles.
    return packed + bytes((missing + 1) // 2 if bits == 1 else max((count + 1) // 2 - len(packed), 0))


def _encoded_lines(data: bytes, letter: str, count: int) -> bytes:
    if letter == "m" and count == 0:
        return binascii.b2a_base64(data, newline=False)
    width = USUAL_LINE if count <= 2 else min(count, 63) // 3 * 3 if letter == "u" else count // 3 * 3
    lines = [data[start : start + width] for start in range(0, len(data), width)]
    if letter == "m":
        return b"".join(map(binascii.b2a_base64, lines))
    return b"".join(bytes([32 + len(line)]) + binascii.b2a_base64(line).translate(BASE64_TO_UU) for line in lines)


def _quoted_printable(data: bytes, width: int) -> bytes:
    output, column, previous = bytearray(), 0, b""
    for byte in data:
        if byte == ord("\n"):
            piece, column = b"=\n\n" if previous in (b" ", b"\t") else b"\n", 0
        else:
            piece = bytes([byte]) if byte == ord("\t") or (32 <= byte <= 126 and byte != ord("=")) else b"=%02X" % byte
            column += len(piece)
        if column > width:
            piece, column = piece + b"=\n", 0
        output += piece
        previous = piece
    return bytes(output) + b"=\n" * (column > 0)
