"""RString: up to 23 bytes in the slot, more in a buffer that copies and tails share until one is written.

The bytes always end in a NUL, which is why only a tail can share. A shared string points to a frozen root.
"""

from __future__ import annotations

from evilpy.heap.allocator import malloc, new_object
from evilpy.heap.errors import Corruption, Raise
from evilpy.heap.heap import Heap, Value
from evilpy.heap.kernel import is_compiled, kernel
from evilpy.heap.pages import fits, overrun, verify_type
from evilpy.heap.values import freeze, shift_of
from structs.layout import offsetof
from structs.ruby26 import (
    ELTS_SHARED,
    ENC_CODERANGE_MASK,
    ENCODING_MASK,
    FL_FREEZE,
    RSTRING_EMBED_LEN_MASK,
    RSTRING_EMBED_LEN_MAX,
    RSTRING_FSTR,
    RSTRING_NOEMBED,
    STR_IS_SHARED_M,
    T_STRING,
    RString,
)

EMBEDDED = offsetof(RString, "as.ary")
EMBED_LEN_SHIFT = shift_of(RSTRING_EMBED_LEN_MASK)
ENCODING_SHIFT = shift_of(ENCODING_MASK)
CODERANGE_SHIFT = shift_of(ENC_CODERANGE_MASK)
FORM_FLAGS = RSTRING_NOEMBED | RSTRING_EMBED_LEN_MASK
SHARED = RSTRING_NOEMBED | ELTS_SHARED
ROOT = RSTRING_NOEMBED | STR_IS_SHARED_M
TEXT_FLAGS = ENCODING_MASK | ENC_CODERANGE_MASK

BINARY, UTF_8, US_ASCII = range(3)
ENCODING_LABELS = ("BINARY (ASCII-8BIT)", "UTF-8", "US-ASCII")
CODERANGE_UNKNOWN, CODERANGE_7BIT, CODERANGE_VALID, CODERANGE_BROKEN = range(4)


@kernel
def verify_string(heap: Heap, string: Value) -> None:
    verify_type(heap, string, T_STRING)
    flags = heap.flags[string]
    if (flags & ENCODING_MASK) >> ENCODING_SHIFT > US_ASCII:
        raise Corruption(string, "basic.flags", flags, "whose ENCODING_MASK names no encoding")
    if not flags & RSTRING_NOEMBED:
        if (flags & RSTRING_EMBED_LEN_MASK) >> EMBED_LEN_SHIFT > RSTRING_EMBED_LEN_MAX:
            raise Corruption(string, "basic.flags", flags, "whose RSTRING_EMBED_LEN_MASK is more than the slot holds")
        return
    pointer = heap.RString_ptr[string]
    if not fits(heap, pointer, heap.RString_len[string], 1):
        raise overrun(heap, string, ("as.heap.ptr", pointer), ("as.heap.len", heap.RString_len[string]))
    if not flags & ELTS_SHARED and not fits(heap, pointer, heap.RString_capa[string], 1):
        raise overrun(heap, string, ("as.heap.ptr", pointer), ("as.heap.aux.capa", heap.RString_capa[string]))


@kernel
def verified(heap: Heap, string: Value) -> Value:
    """For code that reads or writes a string's slot without first asking its length, which checks too."""
    if heap.tampered:
        verify_string(heap, string)
    return string


@kernel
def str_len(heap: Heap, string: Value) -> int:
    """The length in bytes."""
    if heap.tampered:
        verify_string(heap, string)
    flags = heap.flags[string]
    if flags & RSTRING_NOEMBED:
        return heap.RString_len[string]
    return (flags & RSTRING_EMBED_LEN_MASK) >> EMBED_LEN_SHIFT


@kernel
def str_ptr(heap: Heap, string: Value) -> int:
    return heap.RString_ptr[string] if heap.flags[string] & RSTRING_NOEMBED else string + EMBEDDED


@kernel
def str_set_len(heap: Heap, string: Value, length: int) -> None:
    flags = heap.flags[string]
    if flags & RSTRING_NOEMBED:
        heap.RString_len[string] = length
    else:
        heap.flags[string] = flags & ~RSTRING_EMBED_LEN_MASK | length << EMBED_LEN_SHIFT
    heap.byte[str_ptr(heap, string) + length] = 0


@kernel
def str_encoding(heap: Heap, string: Value) -> int:
    return (heap.flags[string] & ENCODING_MASK) >> ENCODING_SHIFT


@kernel
def str_set_encoding(heap: Heap, string: Value, encoding: int, coderange: int) -> None:
    heap.flags[string] = heap.flags[string] & ~TEXT_FLAGS | encoding << ENCODING_SHIFT | coderange << CODERANGE_SHIFT


@kernel
def str_known_coderange(heap: Heap, string: Value) -> int:
    return (heap.flags[string] & ENC_CODERANGE_MASK) >> CODERANGE_SHIFT


@kernel
def str_coderange(heap: Heap, string: Value) -> int:
    """Whether the bytes are ASCII, valid or broken. The flags remember the answer."""
    coderange = (heap.flags[string] & ENC_CODERANGE_MASK) >> CODERANGE_SHIFT
    if coderange == CODERANGE_UNKNOWN:
        coderange = _walk_coderange(heap, string)
        heap.flags[string] |= coderange << CODERANGE_SHIFT
    return coderange


@kernel
def is_long(size: int) -> bool:
    """Whether a call to Python's library beats a kernel's own loop over this many bytes."""
    return size > RSTRING_EMBED_LEN_MAX and not is_compiled()


@kernel
def utf_8_width(heap: Heap, address: int, end: int) -> int:
    """How many bytes the character at an address has, or 0 if no valid one starts there."""
    lead = heap.byte[address]
    if lead < 0x80:
        return 1
    width = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    if not 0xC2 <= lead <= 0xF4 or address + width > end:
        return 0
    # These bounds rule out overlong forms, surrogates and what lies past U+10FFFF.
    lowest = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
    highest = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
    for following in range(address + 2, address + width):
        if heap.byte[following] & 0xC0 != 0x80:
            return 0
    return width if lowest <= heap.byte[address + 1] <= highest else 0


@kernel
def _walk_coderange(heap: Heap, string: Value) -> int:
    length, encoding = str_len(heap, string), str_encoding(heap, string)
    if is_long(length):
        return scan_coderange(str_bytes(heap, string), encoding)
    address, coderange = str_ptr(heap, string), CODERANGE_7BIT
    end = address + length
    while address < end:
        if heap.byte[address] < 0x80:
            address += 1
        elif encoding != UTF_8:
            return CODERANGE_VALID if encoding == BINARY else CODERANGE_BROKEN
        elif utf_8_width(heap, address, end) == 0:
            return CODERANGE_BROKEN
        else:
            address, coderange = address + utf_8_width(heap, address, end), CODERANGE_VALID
    return coderange


def scan_coderange(data: bytes, encoding: int) -> int:
    if data.isascii():
        return CODERANGE_7BIT
    valid = encoding == BINARY or (encoding == UTF_8 and data.decode(errors="ignore").encode() == data)
    return CODERANGE_VALID if valid else CODERANGE_BROKEN


@kernel
def str_alloc(heap: Heap, klass: Value, capacity: int) -> Value:
    """An empty binary string."""
    string = new_object(heap, T_STRING, klass)
    if capacity > RSTRING_EMBED_LEN_MAX:
        _reallocate(heap, string, capacity)
    return string


@kernel
def _reallocate(heap: Heap, string: Value, capacity: int) -> None:
    length = str_len(heap, string)
    buffer = malloc(heap, capacity + 1)
    heap.copy(buffer, str_ptr(heap, string), length)
    heap.flags[string] = heap.flags[string] & ~FORM_FLAGS | RSTRING_NOEMBED
    heap.RString_len[string] = length
    heap.RString_ptr[string] = buffer
    heap.RString_capa[string] = capacity


@kernel
def _is_shared(heap: Heap, string: Value) -> bool:
    """An unfrozen root counts too, so that the strings that share its bytes keep them."""
    return heap.flags[string] & SHARED == SHARED or heap.flags[string] & ROOT == ROOT


@kernel
def str_capacity(heap: Heap, string: Value) -> int:
    if not heap.flags[string] & RSTRING_NOEMBED:
        return RSTRING_EMBED_LEN_MAX
    return heap.RString_len[string] if _is_shared(heap, string) else heap.RString_capa[string]


@kernel
def str_reserve(heap: Heap, string: Value, length: int) -> int:
    """Makes `length` bytes writable, and returns their address. The caller has checked FL_FREEZE."""
    if heap.tampered:
        verify_string(heap, string)
    capacity = str_capacity(heap, string)
    if length > capacity:
        _reallocate(heap, string, max(length, capacity * 2 + 1))
    elif _is_shared(heap, string):
        _reallocate(heap, string, capacity)
    return str_ptr(heap, string)


@kernel
def str_cat(heap: Heap, string: Value, source: int, size: int) -> None:
    """Appends `size` bytes of the heap. The caller keeps the coderange true."""
    length = str_len(heap, string)
    # Spilling overwrites the embedded bytes, and they may be the source.
    from_itself = source == string + EMBEDDED
    pointer = str_reserve(heap, string, length + size)
    heap.copy(pointer + length, pointer if from_itself else source, size)
    str_set_len(heap, string, length + size)


@kernel
def str_replace(heap: Heap, string: Value, source: Value, start: int, size: int) -> Value:
    """Makes a fresh or different string hold checked bytes of `source`, in its encoding, sharing a long tail."""
    flags, length = heap.flags[source], str_len(heap, source)
    pointer = str_ptr(heap, source) + start
    if size > RSTRING_EMBED_LEN_MAX and start + size == length:
        root = _shared_root(heap, source)
        heap.flags[string] = heap.flags[string] & ~FORM_FLAGS | SHARED
        heap.RString_len[string] = size
        heap.RString_ptr[string] = pointer
        heap.RString_shared[string] = root
    else:
        heap.flags[string] &= ~FORM_FLAGS
        heap.zero(string + EMBEDDED, RSTRING_EMBED_LEN_MAX + 1)
        if size > RSTRING_EMBED_LEN_MAX:
            _reallocate(heap, string, size)
        heap.copy(str_ptr(heap, string), pointer, size)
        str_set_len(heap, string, size)
    known = size == length or (flags & ENC_CODERANGE_MASK) >> CODERANGE_SHIFT == CODERANGE_7BIT
    heap.flags[string] = heap.flags[string] & ~TEXT_FLAGS | flags & (TEXT_FLAGS if known else ENCODING_MASK)
    return string


@kernel
def _shared_root(heap: Heap, string: Value) -> Value:
    flags = heap.flags[string]
    if flags & ELTS_SHARED:
        return heap.RString_shared[string]
    if flags & FL_FREEZE:
        heap.flags[string] = flags | STR_IS_SHARED_M
        return string
    root = new_object(heap, T_STRING | FL_FREEZE | ROOT | flags & TEXT_FLAGS, heap.cString)
    heap.copy(root + EMBEDDED, string + EMBEDDED, RSTRING_EMBED_LEN_MAX + 1)
    heap.flags[string] = flags & ~STR_IS_SHARED_M | ELTS_SHARED
    heap.RString_shared[string] = root
    return root


@kernel
def str_subseq(heap: Heap, string: Value, start: int, size: int) -> Value:
    return str_replace(heap, new_object(heap, T_STRING, heap.cString), string, start, size)


@kernel
def str_dup(heap: Heap, string: Value) -> Value:
    length = str_len(heap, string)
    if heap.flags[string] & RSTRING_NOEMBED:
        return str_subseq(heap, string, 0, length)
    copy = new_object(heap, T_STRING | heap.flags[string] & (TEXT_FLAGS | RSTRING_EMBED_LEN_MASK), heap.cString)
    heap.copy(copy + EMBEDDED, string + EMBEDDED, RSTRING_EMBED_LEN_MAX + 1)
    return copy


@kernel
def str_new_frozen(heap: Heap, string: Value) -> Value:
    """The bytes as they are now, safe from later writes. A long string's buffer is shared, not copied."""
    length = str_len(heap, string)
    if heap.flags[string] & FL_FREEZE:
        return string
    if length > RSTRING_EMBED_LEN_MAX:
        root = _shared_root(heap, string)
        if str_len(heap, root) == length and str_encoding(heap, root) == str_encoding(heap, string):
            return root
    return freeze(heap, str_dup(heap, string))


@kernel
def str_equal(heap: Heap, string: Value, other: Value) -> bool:
    length = str_len(heap, string)
    if length != str_len(heap, other) or not heap.same_bytes(str_ptr(heap, string), str_ptr(heap, other), length):
        return False
    return str_encoding(heap, string) == str_encoding(heap, other) or str_coderange(heap, string) == CODERANGE_7BIT


@kernel
def str_append(heap: Heap, string: Value, other: Value) -> Value:
    """Appends a string, and settles which encoding the result has."""
    encoding, coderange = str_encoding(heap, string), str_coderange(heap, string)
    added = str_coderange(heap, other)
    if added != CODERANGE_7BIT and encoding != str_encoding(heap, other):
        if coderange != CODERANGE_7BIT:
            raise incompatible_encodings(encoding, str_encoding(heap, other))
        encoding = str_encoding(heap, other)
    size = str_len(heap, other)
    str_cat(heap, string, str_ptr(heap, other), size)
    # Two broken halves can make a whole character.
    coderange = max(coderange, added)
    str_set_encoding(heap, string, encoding, CODERANGE_UNKNOWN if coderange == CODERANGE_BROKEN else coderange)
    return string


@kernel
def str_splice(heap: Heap, string: Value, start: int, size: int, other: Value, encoding: int) -> Value:
    """Puts all of `other` in the place of `size` checked bytes."""
    is_ascii = str_coderange(heap, other) == CODERANGE_7BIT and str_known_coderange(heap, string) == CODERANGE_7BIT
    source = str_dup(heap, other) if other == string else other
    length, added = str_len(heap, string), str_len(heap, source)
    pointer = str_reserve(heap, string, length - size + added)
    if added != size:
        heap.copy(pointer + start + added, pointer + start + size, length - start - size)
    heap.copy(pointer + start, str_ptr(heap, source), added)
    str_set_len(heap, string, length - size + added)
    str_set_encoding(heap, string, encoding, CODERANGE_7BIT if is_ascii else CODERANGE_UNKNOWN)
    return string


@kernel
def str_remove(heap: Heap, string: Value, start: int, size: int) -> Value:
    """Drops checked bytes. A long string loses its front without moving the rest."""
    length = str_len(heap, string)
    if size == 0:
        return string
    if start == 0 and length - size > RSTRING_EMBED_LEN_MAX:
        return str_replace(heap, string, string, size, length - size)
    pointer = str_reserve(heap, string, length)
    heap.copy(pointer + start, pointer + start + size, length - start - size)
    str_set_len(heap, string, length - size)
    if str_known_coderange(heap, string) != CODERANGE_7BIT:
        str_set_encoding(heap, string, str_encoding(heap, string), CODERANGE_UNKNOWN)
    return string


@kernel
def str_plus(heap: Heap, string: Value, other: Value) -> Value:
    total = str_alloc(heap, heap.cString, str_len(heap, string) + str_len(heap, other))
    str_set_encoding(heap, total, str_encoding(heap, string), CODERANGE_7BIT)
    return str_append(heap, str_append(heap, total, string), other)


def incompatible_encodings(first: int, second: int) -> Raise:
    both = f"{ENCODING_LABELS[first]} and {ENCODING_LABELS[second]}"
    return Raise("Encoding::CompatibilityError", f"incompatible character encodings: {both}")


def str_bytes(heap: Heap, string: Value) -> bytes:
    length = str_len(heap, string)
    pointer = str_ptr(heap, string)
    return heap.bytes[pointer : pointer + length]


def str_text(heap: Heap, string: Value) -> str:
    """The bytes as UTF-8. Invalid ones survive the trip back through `new_text`."""
    return str_bytes(heap, string).decode(errors="surrogateescape")


def str_assign(heap: Heap, string: Value, data: bytes, encoding: int) -> Value:
    """Replaces all the bytes."""
    heap.store(str_reserve(heap, string, len(data)), data)
    str_set_len(heap, string, len(data))
    str_set_encoding(
        heap, string, encoding, CODERANGE_UNKNOWN if encoding == BINARY else scan_coderange(data, encoding)
    )
    return string


def new_string(heap: Heap, data: bytes, encoding: int = UTF_8) -> Value:
    if len(data) > RSTRING_EMBED_LEN_MAX or encoding == BINARY:
        return str_assign(heap, str_alloc(heap, heap.cString, len(data)), data, encoding)
    text_flags = encoding << ENCODING_SHIFT | scan_coderange(data, encoding) << CODERANGE_SHIFT
    string = new_object(heap, T_STRING | text_flags | len(data) << EMBED_LEN_SHIFT, heap.cString)
    heap.store(string + EMBEDDED, data)
    return string


def new_text(heap: Heap, text: str, encoding: int = UTF_8) -> Value:
    return new_string(heap, text.encode(errors="surrogateescape"), encoding)


def mark_interned(heap: Heap, string: Value) -> Value:
    flags = heap.flags[string]
    heap.flags[string] = flags | FL_FREEZE | RSTRING_FSTR | (STR_IS_SHARED_M if flags & RSTRING_NOEMBED else 0)
    return string
