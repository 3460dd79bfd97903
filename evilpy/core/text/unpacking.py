"""String#unpack. The form that yields is in unpacking.rb."""

from __future__ import annotations

import binascii
import re
import struct
from collections.abc import Iterator
from itertools import islice, repeat

from evilpy.core.text.characters import check_size
from evilpy.core.text.pack_directives import BASE64, FLOAT_CODES, POINTEES, Directive, directives
from evilpy.heap.arrays import ary_values
from evilpy.heap.errors import Raise, not_supported
from evilpy.heap.heap import WORD, Value
from evilpy.heap.numbers import new_float, new_integer
from evilpy.heap.strings import BINARY, US_ASCII, new_string, str_bytes, str_len, str_ptr
from evilpy.model.ivars import ivar_get
from evilpy.vm.builtins import Bytes, Int, builtin, primitive
from evilpy.vm.machine import Machine
from structs.ruby26 import Qnil

UU_TO_BASE64 = bytes(BASE64[byte - 32 & 63] for byte in range(256))


class Unpacker:
    """Reads straight from the heap, so that a few bytes of a long string cost no more than of a short one."""

    def __init__(self, vm: Machine, string: Value, offset: int, pads: bool) -> None:
        self.vm, self.length, self.start = vm, str_len(vm, string), str_ptr(vm, string)
        if not 0 <= offset <= self.length:
            raise Raise("ArgumentError", "offset can't be negative" if offset < 0 else "offset outside of string")
        self.string, self.position, self.pads = string, offset, pads

    @property
    def left(self) -> int:
        return self.length - self.position

    def take(self, size: int) -> bytes:
        data = self.vm.read(self.start + self.position, min(size, self.left))
        self.position += len(data)
        return data

    def values(self, template: bytes) -> Iterator[Value]:
        for directive in directives(template.decode("latin-1"), "unpack"):
            count = self.left if directive.is_starred else directive.repeats
            if directive.letter in "xX@":
                self._move(
                    directive.letter, count * (directive.letter != "@" or directive.is_counted or directive.is_starred)
                )
            elif directive.letter in "Uw":
                numbers = self._codepoints() if directive.letter == "U" else self._compressed()
                yield from (new_integer(self.vm, number) for number in islice(numbers, count))
            elif directive.letter in "pP":
                most = min(1 if directive.letter == "P" else count, self.left // WORD)
                yield from (self._pointee(count if directive.letter == "P" else None) for _ in range(most))
            elif directive.size or directive.letter in FLOAT_CODES:
                yield from self._numbers(directive, count)
            else:
                data = self._text(directive, count)
                is_ascii = directive.letter in "bBhH" or (directive.letter == "M" and data.isascii())
                yield new_string(self.vm, data, US_ASCII if is_ascii else BINARY)

    def _move(self, letter: str, count: int) -> None:
        self.position = count if letter == "@" else self.position + (count if letter == "x" else -count)
        if not 0 <= self.position <= self.length:
            raise Raise("ArgumentError", f"{letter} outside of string")

    def _numbers(self, directive: Directive, count: int) -> Iterator[Value]:
        code = FLOAT_CODES.get(directive.letter, "")
        size = directive.size or struct.calcsize(code)
        present = min(count, self.left // size)
        for _ in range(present):
            if code:
                yield new_float(self.vm, struct.unpack(code, self.take(size))[0])
            else:
                number = int.from_bytes(self.take(size), directive.order, signed=directive.letter.islower())
                yield new_integer(self.vm, number)
        if self.pads and not directive.is_starred:
            check_size(self.vm, (count - present) * WORD)
            yield from repeat(Qnil, count - present)

    def _pointee(self, size: int | None) -> Value:
        """As in CRuby, only a pointer that pack put into this string is followed."""
        vm = self.vm
        if not (pointer := int.from_bytes(self.take(WORD), "little")):
            return Qnil
        pointees = ivar_get(vm, self.string, vm.intern(POINTEES))
        for pointee in () if pointees == Qnil else ary_values(vm, pointees):
            if str_ptr(vm, pointee) == pointer:
                data = str_bytes(vm, pointee)
                return new_string(vm, data.partition(b"\0")[0] if size is None else data[:size], BINARY)
        raise Raise("ArgumentError", f"{'no' if pointees == Qnil else 'non'} associated pointer")

    def _codepoints(self) -> Iterator[int]:
        while lead := self.take(1):
            width = 8 - (lead[0] ^ 0xFF).bit_length()
            if width == 1 or width > 6:
                raise Raise("ArgumentError", "malformed UTF-8 character")
            if width - 1 > self.left:
                problem = f"expected {width} bytes, given {self.left + 1} bytes"
                raise Raise("ArgumentError", f"malformed UTF-8 character ({problem})")
            code = lead[0] & 0x7F >> width
            for byte in self.take(max(width - 1, 0)):
                if byte & 0xC0 != 0x80:
                    raise Raise("ArgumentError", "malformed UTF-8 character")
                code = code << 6 | byte & 0x3F
            if width and code < max(1 << 5 * width - 4, 0x80):
                raise Raise("ArgumentError", "redundant UTF-8 sequence")
            yield code

    def _compressed(self) -> Iterator[int]:
        bits = []
        while byte := self.take(1):
            bits.append(f"{byte[0] & 0x7F:07b}")
            if byte.isascii():
                yield int("".join(bits), 2)
                bits.clear()

    def _text(self, directive: Directive, count: int) -> bytes:
        match letter := directive.letter:
            case "a":
                return self.take(count)
            case "A":
                return self.take(count).rstrip(b" \0")
            case "Z":
                text, _, rest = self.take(count).partition(b"\0")
                self.position -= len(rest) * directive.is_starred
                return text
            case "m":
                return _from_base64(self.take(self.left), strictly=directive.repeats == 0)
            case "M":
                return _from_quoted_printable(self.take(self.left))
            case "u":
                return _from_uu(self.take(self.left))
        per_byte, form = (8, "08b") if letter in "bB" else (2, "02x")
        count = self.left * per_byte if directive.is_starred else count
        digits = (format(byte, form)[:: -1 if letter.islower() else 1] for byte in self.take(-(-count // per_byte)))
        return "".join(digits)[:count].encode()


def _from_base64(data: bytes, strictly: bool = False) -> bytes:
    digits = b""
    for run in re.sub(rb"[^A-Za-z0-9+/=]", b"", data).split(b"="):
        digits += run
        if len(digits) % 4 > 1:  # only there is an = padding
            break
    decoded = binascii.a2b_base64(digits[: len(digits) - (len(digits) % 4 == 1)] + b"==")
    if strictly and binascii.b2a_base64(decoded, newline=False) != data:
        raise Raise("ArgumentError", "invalid base64")
    return decoded


def _from_quoted_printable(data: bytes) -> bytes:
    """From the first bad escape on, the text stays as it is."""
    escape = rb"(?s)=(?:\r?\n|([0-9a-fA-F]{2}))|(=.*)"
    return re.sub(escape, lambda found: found[2] or binascii.a2b_hex(found[1] or b""), data)


def _from_uu(data: bytes) -> bytes:
    decoded = bytearray()
    for line in data.rstrip().splitlines():
        if line == b"`":
            break
        if not re.fullmatch(rb"[!-_][ -`]*", line):
            raise not_supported("unpacking malformed uuencoded text")
        size = line[0] - 32
        decoded += _from_base64(line[1:].translate(UU_TO_BASE64))[:size].ljust(size, b"\0")
    return bytes(decoded)


@primitive
def string_unpack(vm: Machine, string: Value, template: Bytes, offset: Int, pads: bool) -> list[Value]:
    return list(Unpacker(vm, string, offset, pads).values(template))


@builtin("String#unpack1")
def unpack1(vm: Machine, self: Value, template: Bytes, *, offset: Int = 0) -> Value:
    return next(Unpacker(vm, self, offset, pads=False).values(template), Qnil)
