"""Bytes as characters: what every String method needs to know about the three encodings.

Python sees a string as a `str` with one item for each of Ruby's characters. A byte that is not part of a UTF-8
character (every high byte, in a binary string) becomes a lone surrogate, so one call turns any text back into bytes.
"""

from __future__ import annotations

from evilpy.heap.errors import Raise
from evilpy.heap.heap import WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import (
    BINARY,
    CODERANGE_7BIT,
    CODERANGE_BROKEN,
    US_ASCII,
    UTF_8,
    incompatible_encodings,
    is_long,
    new_text,
    str_bytes,
    str_coderange,
    str_encoding,
    str_equal,
    str_len,
    str_ptr,
    str_replace,
    utf_8_width,
)
from evilpy.vm.machine import Machine
from structs.ruby26 import Qnil

ENCODING_NAMES = ("ASCII-8BIT", "UTF-8", "US-ASCII")
STRAY_BYTES = 0xDC00  # plus a byte, the surrogate that stands for it
LONGEST_CHARACTER = 4
EACH_BYTE = 0x0101010101010101


def decode(data: bytes, encoding: int) -> str:
    return data.decode("utf-8" if encoding == UTF_8 else "ascii", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def chars_of(vm: Machine, string: Value) -> str:
    return decode(str_bytes(vm, string), str_encoding(vm, string))


def chars_between(vm: Machine, string: Value, start: int, end: int) -> str:
    """The characters between two byte offsets, at a cost that does not depend on the rest."""
    end = min(end, str_len(vm, string))
    return decode(vm.read(str_ptr(vm, string) + start, max(end - start, 0)), str_encoding(vm, string))


def valid_chars(vm: Machine, string: Value) -> str:
    check_valid(vm, string)
    return chars_of(vm, string)


@kernel
def check_valid(vm: Machine, string: Value) -> None:
    if str_coderange(vm, string) == CODERANGE_BROKEN:
        raise invalid_bytes(vm, string)


def invalid_bytes(vm: Machine, string: Value, error: str = "ArgumentError") -> Raise:
    return Raise(error, f"invalid byte sequence in {ENCODING_NAMES[str_encoding(vm, string)]}")


def like(vm: Machine, string: Value, text: str) -> Value:
    """A new String in the encoding of another."""
    return new_text(vm, text, str_encoding(vm, string))


def updated(vm: Machine, string: Value, result: Value) -> Value:
    """What a method with a bang does with its plain twin's result: nil if nothing has changed."""
    return Qnil if str_equal(vm, string, result) else str_replace(vm, string, result, 0, str_len(vm, result))


def is_stray(char: str) -> bool:
    return "\udc80" <= char <= "\udcff"


def codepoint(char: str) -> int:
    return ord(char) - STRAY_BYTES if is_stray(char) else ord(char)


def encode_codepoint(code: int, encoding: int) -> bytes:
    if not 0 <= code <= (0xFFFFFFFF if encoding == UTF_8 else 0xFF):
        raise Raise("RangeError", f"{code if abs(code) < 1 << 62 else 'bignum'} out of char range")
    if encoding != UTF_8:
        return bytes([code])
    if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        raise Raise("RangeError", f"invalid codepoint 0x{code:X} in UTF-8")
    return chr(code).encode()


def check_size(vm: Machine, size: int) -> None:
    """Refuses a result that the heap could not hold, before Python builds it."""
    if size >= 1 << 63:
        raise Raise("ArgumentError", "argument too big")
    if size > vm.limit:
        raise Raise("NoMemoryError", "failed to allocate memory")


@kernel
def is_ascii(vm: Machine, string: Value) -> bool:
    return str_coderange(vm, string) == CODERANGE_7BIT


@kernel
def is_single_byte(vm: Machine, string: Value) -> bool:
    """single_byte_optimizable: character offsets are byte offsets."""
    return str_encoding(vm, string) != UTF_8 or is_ascii(vm, string)


@kernel
def common_encoding(vm: Machine, string: Value, other: Value) -> int:
    """rb_enc_check: the encoding that can hold the characters of both."""
    encoding, others = str_encoding(vm, string), str_encoding(vm, other)
    if encoding == others or is_ascii(vm, other):
        return encoding
    if not is_ascii(vm, string):
        raise incompatible_encodings(encoding, others)
    return others


@kernel
def char_count(vm: Machine, string: Value) -> int:
    return char_index(vm, string, str_len(vm, string))


@kernel
def char_width(vm: Machine, string: Value, offset: int) -> int:
    """How many bytes the character at a byte offset has."""
    pointer = str_ptr(vm, string)
    if vm.byte[pointer + offset] < 0x80 or str_encoding(vm, string) != UTF_8:
        return 1
    return max(utf_8_width(vm, pointer + offset, pointer + str_len(vm, string)), 1)


@kernel
def is_char_boundary(vm: Machine, string: Value, offset: int) -> bool:
    if offset >= str_len(vm, string) or _is_lead(vm.byte[str_ptr(vm, string) + offset]):
        return True
    for back in range(1, min(offset + 1, LONGEST_CHARACTER)):  # noqa: SIM110 (a kernel has no generators)
        if char_width(vm, string, offset - back) > back:
            return False
    return True


@kernel
def check_boundary(vm: Machine, string: Value, offset: int) -> int:
    if not is_char_boundary(vm, string, offset):
        raise Raise("IndexError", f"offset {offset} does not land on character boundary")
    return offset


@kernel
def _is_lead(byte: int) -> bool:
    return byte & 0xC0 != 0x80


@kernel
def _leads_in(word: int) -> int:
    """How many of eight bytes begin a character. The multiplication sums one bit of each into the top byte."""
    return ((~word >> 7 | word >> 6) & EACH_BYTE) * EACH_BYTE >> 56 & 0xFF


@kernel
def skip_chars(vm: Machine, string: Value, start: int, count: int) -> int:
    """The byte offset `count` characters after the byte offset `start`, or -1 if that is past the end."""
    if count > str_len(vm, string) - start:
        return -1
    if is_single_byte(vm, string):
        return start + count
    if is_long(count) or str_coderange(vm, string) == CODERANGE_BROKEN:
        text = chars_between(vm, string, start, start + count * LONGEST_CHARACTER)
        return start + len(encode(text[:count])) if count <= len(text) else -1
    pointer, length, offset, left = str_ptr(vm, string), str_len(vm, string), start, count
    while left >= WORD and offset + WORD <= length:
        left -= _leads_in(vm.word[pointer + offset])
        offset += WORD
    while offset < length and (left > 0 or not _is_lead(vm.byte[pointer + offset])):
        left -= 1 if _is_lead(vm.byte[pointer + offset]) else 0
        offset += 1
    return offset if left == 0 else -1


@kernel
def char_offset(vm: Machine, string: Value, index: int) -> int:
    """The byte offset of a character, counted from the end when negative. -1 if it is outside."""
    if index < 0:
        index += char_count(vm, string)
    return skip_chars(vm, string, 0, index) if index >= 0 else -1


@kernel
def char_index(vm: Machine, string: Value, offset: int) -> int:
    """How many characters come before a byte offset."""
    if is_single_byte(vm, string):
        return offset
    if is_long(offset) or str_coderange(vm, string) == CODERANGE_BROKEN:
        return len(chars_between(vm, string, 0, offset))
    pointer, whole_words, count = str_ptr(vm, string), offset - offset % WORD, 0
    for address in range(pointer, pointer + whole_words, WORD):
        count += _leads_in(vm.word[address])
    for address in range(pointer + whole_words, pointer + offset):
        count += 1 if _is_lead(vm.byte[address]) else 0
    return count


@kernel
def find_bytes(vm: Machine, string: Value, needle: Value, start: int) -> int:
    """The byte offset of the first `needle` from `start` on, or -1."""
    size = str_len(vm, needle)
    last = str_len(vm, string) - size
    common_encoding(vm, string, needle)
    if start > last or str_coderange(vm, needle) == CODERANGE_BROKEN:
        return -1
    pointer, wanted = str_ptr(vm, string), str_ptr(vm, needle)
    if size == 0:
        return start
    if is_long(last - start):
        return max(vm.bytes.find(str_bytes(vm, needle), pointer + start, pointer + last + size) - pointer, -1)
    first = vm.byte[wanted]
    for address in range(pointer + start, pointer + last + 1):
        if vm.byte[address] == first and vm.same_bytes(address, wanted, size):
            return address - pointer
    return -1


def widened(encoding: int, data: bytes) -> int:
    """US-ASCII gives way to binary when a high byte is added."""
    return BINARY if encoding == US_ASCII and not data.isascii() else encoding
