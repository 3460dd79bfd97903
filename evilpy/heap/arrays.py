"""RArray: up to three elements in the slot, more in a buffer that slices and copies share until one is written.

A shared array points to a hidden, frozen root that owns the buffer. The root's `len` is the buffer's capacity, and its
`capa` counts its sharers. A frozen array is its own root. Words past an array's length are kept at zero, since the
collector reads whole buffers.
"""

from __future__ import annotations

from collections.abc import Sequence

from evilpy.heap.allocator import LARGEST_BLOCK, malloc, new_object
from evilpy.heap.errors import Raise
from evilpy.heap.heap import WORD, Heap, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.pages import fits, overrun, verify_type
from evilpy.heap.values import shift_of
from structs.layout import offsetof
from structs.ruby26 import (
    ELTS_SHARED,
    FL_FREEZE,
    RARRAY_EMBED_FLAG,
    RARRAY_EMBED_LEN_MASK,
    RARRAY_EMBED_LEN_MAX,
    RARRAY_SHARED_ROOT_FLAG,
    T_ARRAY,
    Qnil,
    RArray,
)

EMBEDDED = offsetof(RArray, "as.ary")
EMBED_LEN_SHIFT = shift_of(RARRAY_EMBED_LEN_MASK)
ARY_DEFAULT_SIZE = 16
ARY_MAX_SIZE = (1 << 63) // WORD - 1
FORM_FLAGS = RARRAY_EMBED_FLAG | RARRAY_EMBED_LEN_MASK | ELTS_SHARED | RARRAY_SHARED_ROOT_FLAG


@kernel
def verify_array(heap: Heap, array: Value) -> None:
    verify_type(heap, array, T_ARRAY)
    flags = heap.flags[array]
    if flags & RARRAY_EMBED_FLAG:
        return
    pointer = heap.RArray_ptr[array]
    if not fits(heap, pointer, heap.RArray_len[array], WORD):
        raise overrun(heap, array, ("as.heap.ptr", pointer), ("as.heap.len", heap.RArray_len[array]))
    if flags & ELTS_SHARED:
        verify_type(heap, heap.RArray_shared[array], T_ARRAY)
    elif not flags & RARRAY_SHARED_ROOT_FLAG and not fits(heap, pointer, heap.RArray_capa[array], WORD):
        raise overrun(heap, array, ("as.heap.ptr", pointer), ("as.heap.aux.capa", heap.RArray_capa[array]))


@kernel
def ary_len(heap: Heap, array: Value) -> int:
    if heap.tampered:
        verify_array(heap, array)
    flags = heap.flags[array]
    if flags & RARRAY_EMBED_FLAG:
        return (flags & RARRAY_EMBED_LEN_MASK) >> EMBED_LEN_SHIFT
    return heap.RArray_len[array]


@kernel
def ary_ptr(heap: Heap, array: Value) -> int:
    return array + EMBEDDED if heap.flags[array] & RARRAY_EMBED_FLAG else heap.RArray_ptr[array]


@kernel
def ary_is_shared(heap: Heap, array: Value) -> bool:
    return heap.flags[array] & (RARRAY_EMBED_FLAG | ELTS_SHARED) == ELTS_SHARED


@kernel
def ary_set_len(heap: Heap, array: Value, length: int) -> None:
    flags = heap.flags[array]
    if flags & RARRAY_EMBED_FLAG:
        heap.flags[array] = flags & ~RARRAY_EMBED_LEN_MASK | length << EMBED_LEN_SHIFT
    else:
        heap.RArray_len[array] = length


@kernel
def ary_entry(heap: Heap, array: Value, index: int) -> Value:
    """`array[index]`: counted from the end when negative, and nil when outside."""
    length = ary_len(heap, array)
    if index < 0:
        index += length
    return heap.word[ary_ptr(heap, array) + index * WORD] if 0 <= index < length else Qnil


@kernel
def ary_alloc(heap: Heap, klass: Value, capacity: int) -> Value:
    array = new_object(heap, T_ARRAY | RARRAY_EMBED_FLAG, klass)
    if capacity > RARRAY_EMBED_LEN_MAX:
        ary_reallocate(heap, array, capacity, 0)
    return array


@kernel
def _check_capacity(capacity: int) -> None:
    if capacity > LARGEST_BLOCK // WORD:
        if capacity > ARY_MAX_SIZE:
            raise Raise("ArgumentError", "array size too big")
        raise Raise("NoMemoryError", "failed to allocate memory")


@kernel
def ary_reallocate(heap: Heap, array: Value, capacity: int, headroom: int) -> None:
    """Moves the elements to a buffer of the array's own, `headroom` elements from its start."""
    _check_capacity(capacity)
    length = ary_len(heap, array)
    buffer = malloc(heap, capacity * WORD) + headroom * WORD
    heap.copy(buffer, ary_ptr(heap, array), length * WORD)
    _leave_root(heap, array)
    heap.RArray_len[array] = length
    heap.RArray_capa[array] = capacity
    heap.RArray_ptr[array] = buffer


@kernel
def _leave_root(heap: Heap, array: Value) -> None:
    if ary_is_shared(heap, array):
        root = heap.RArray_shared[array]
        if heap.flags[root] & RARRAY_SHARED_ROOT_FLAG:  # a root that was unfrozen and written is one no more
            heap.RArray_capa[root] -= 1
    heap.flags[array] &= ~FORM_FLAGS


@kernel
def _writable_room(heap: Heap, array: Value) -> int:
    """How many elements can be written in place: -1 while other arrays share the buffer."""
    flags = heap.flags[array]
    if flags & RARRAY_EMBED_FLAG:
        return RARRAY_EMBED_LEN_MAX
    if not flags & ELTS_SHARED:
        return -1 if flags & RARRAY_SHARED_ROOT_FLAG else heap.RArray_capa[array]
    root = heap.RArray_shared[array]
    if heap.RArray_capa[root] != 1 or heap.klass[root] or not heap.flags[root] & RARRAY_SHARED_ROOT_FLAG:
        return -1
    return heap.RArray_len[root] - (heap.RArray_ptr[array] - heap.RArray_ptr[root]) // WORD


@kernel
def ary_reserve(heap: Heap, array: Value, length: int) -> int:
    """Makes `length` elements writable, and returns their address. The caller has checked FL_FREEZE."""
    room = _writable_room(heap, array)
    if length > room:
        current = ary_len(heap, array)
        if length > current:
            length += max(max(room, current) // 2, ARY_DEFAULT_SIZE)
        ary_reallocate(heap, array, max(length, current, 1), 0)
    return ary_ptr(heap, array)


@kernel
def fill_words(heap: Heap, address: int, count: int, value: Value) -> None:
    """Doubles what is filled until it is enough, which takes Python a few steps where a loop would take many."""
    if count > 0:
        heap.word[address] = value
    filled = 1
    while filled < count:
        heap.copy(address + filled * WORD, address, min(filled, count - filled) * WORD)
        filled *= 2


@kernel
def ary_resize(heap: Heap, array: Value, length: int) -> None:
    """Cuts the array short, or pads it with nil."""
    current = ary_len(heap, array)
    if length > current:
        pointer = ary_reserve(heap, array, length)
        fill_words(heap, pointer + current * WORD, length - current, Qnil)
    elif _writable_room(heap, array) >= 0:
        heap.zero(ary_ptr(heap, array) + length * WORD, (current - length) * WORD)
    ary_set_len(heap, array, length)


@kernel
def ary_store(heap: Heap, array: Value, index: int, value: Value) -> None:
    length = ary_len(heap, array)
    if index < 0:
        if index < -length:
            raise Raise("IndexError", f"index {index} too small for array; minimum: {-length}")
        index += length
    elif index >= length:
        if index >= ARY_MAX_SIZE:
            raise Raise("IndexError", f"index {index} too big")
        ary_resize(heap, array, index + 1)
    heap.word[ary_reserve(heap, array, length) + index * WORD] = value


@kernel
def ary_push(heap: Heap, array: Value, value: Value) -> Value:
    length = ary_len(heap, array)
    heap.word[ary_reserve(heap, array, length + 1) + length * WORD] = value
    ary_set_len(heap, array, length + 1)
    return array


@kernel
def ary_concat(heap: Heap, array: Value, other: Value) -> Value:
    length, added = ary_len(heap, array), ary_len(heap, other)
    end = ary_reserve(heap, array, length + added) + length * WORD
    heap.copy(end, ary_ptr(heap, other), added * WORD)
    ary_set_len(heap, array, length + added)
    return array


@kernel
def ary_splice(heap: Heap, array: Value, start: int, length: int, other: Value) -> Value:
    """`array[start, length] = other`, for a start and a length that are not negative."""
    size, added = ary_len(heap, array), ary_len(heap, other)
    kept = size - start - length if length < size - start else 0
    if other == array:
        other = ary_dup(heap, other)
    ary_resize(heap, array, max(size, start + added + kept))
    pointer = ary_reserve(heap, array, ary_len(heap, array)) + start * WORD
    heap.copy(pointer + added * WORD, pointer + (size - kept - start) * WORD, kept * WORD)
    heap.copy(pointer, ary_ptr(heap, other), added * WORD)
    ary_resize(heap, array, start + added + kept)
    return array


@kernel
def ary_empty_with_room(heap: Heap, array: Value, capacity: int) -> Value:
    _check_capacity(capacity)
    ary_replace(heap, array, array, 0, 0)
    if capacity > RARRAY_EMBED_LEN_MAX:
        ary_reallocate(heap, array, capacity, 0)
    return array


@kernel
def ary_pop(heap: Heap, array: Value) -> Value:
    length = ary_len(heap, array)
    if length == 0:
        return Qnil
    last = ary_ptr(heap, array) + (length - 1) * WORD
    value = heap.word[last]
    if _writable_room(heap, array) >= 0:
        heap.word[last] = 0
    ary_set_len(heap, array, length - 1)
    return value


@kernel
def ary_shift(heap: Heap, array: Value) -> Value:
    """A long array becomes a slice of its own buffer, which makes a queue's every shift cost the same."""
    length = ary_len(heap, array)
    if length == 0:
        return Qnil
    value = heap.word[ary_ptr(heap, array)]
    if length < ARY_DEFAULT_SIZE and not ary_is_shared(heap, array):
        pointer = ary_reserve(heap, array, length)
        heap.copy(pointer, pointer + WORD, (length - 1) * WORD)
        heap.word[pointer + (length - 1) * WORD] = 0
    else:
        _make_shared(heap, array)
        if _writable_room(heap, array) >= 0:
            heap.word[heap.RArray_ptr[array]] = Qnil
        heap.RArray_ptr[array] += WORD
    ary_set_len(heap, array, length - 1)
    return value


@kernel
def ary_unshift(heap: Heap, array: Value, value: Value) -> Value:
    length = ary_len(heap, array)
    if length < 4 * ARY_DEFAULT_SIZE:
        pointer = ary_reserve(heap, array, length + 1)
        heap.copy(pointer + WORD, pointer, length * WORD)
    else:
        root = _make_shared(heap, array)
        if _writable_room(heap, array) < 0 or heap.RArray_ptr[array] == heap.RArray_ptr[root]:
            headroom = length // 2
            ary_reallocate(heap, array, length + 2 * headroom, headroom)
            heap.RArray_ptr[array] -= headroom * WORD
            _make_shared(heap, array)
            heap.RArray_ptr[array] += headroom * WORD
        pointer = heap.RArray_ptr[array] - WORD
        heap.RArray_ptr[array] = pointer
    heap.word[pointer] = value
    ary_set_len(heap, array, length + 1)
    return array


@kernel
def _make_shared(heap: Heap, array: Value) -> Value:
    """Hands a spilled array's buffer to a root, unless it has one."""
    flags = heap.flags[array]
    if flags & ELTS_SHARED:
        return heap.RArray_shared[array]
    if flags & FL_FREEZE:
        if not flags & RARRAY_SHARED_ROOT_FLAG:
            heap.flags[array] = flags | RARRAY_SHARED_ROOT_FLAG
            heap.RArray_capa[array] = 1
        return array
    ary_reserve(heap, array, 0)  # an unfrozen root leaves its buffer to those who share it
    root = new_object(heap, T_ARRAY | FL_FREEZE | RARRAY_SHARED_ROOT_FLAG, 0)
    heap.RArray_len[root] = heap.RArray_capa[array]
    heap.RArray_capa[root] = 1
    heap.RArray_ptr[root] = heap.RArray_ptr[array]
    heap.flags[array] |= ELTS_SHARED
    heap.RArray_shared[array] = root
    return root


@kernel
def ary_replace(heap: Heap, array: Value, source: Value, start: int, length: int) -> Value:
    """Makes `array` hold a range of another array, which the caller has checked, without copying a long one."""
    if heap.tampered:
        verify_array(heap, array)
    if length <= RARRAY_EMBED_LEN_MAX:
        pointer = ary_ptr(heap, source) + start * WORD
        _leave_root(heap, array)
        heap.flags[array] |= RARRAY_EMBED_FLAG | length << EMBED_LEN_SHIFT
        heap.copy(array + EMBEDDED, pointer, length * WORD)
        heap.zero(array + EMBEDDED + length * WORD, (RARRAY_EMBED_LEN_MAX - length) * WORD)
        return array
    root = _make_shared(heap, source)
    heap.RArray_capa[root] += 1
    pointer = heap.RArray_ptr[source] + start * WORD
    _leave_root(heap, array)
    heap.flags[array] |= ELTS_SHARED
    heap.RArray_len[array] = length
    heap.RArray_shared[array] = root
    heap.RArray_ptr[array] = pointer
    return array


@kernel
def ary_subseq(heap: Heap, array: Value, start: int, length: int) -> Value:
    """`array[start, length]` for a start that is not negative."""
    available = ary_len(heap, array) - start
    if start < 0 or length < 0 or available < 0:
        return Qnil
    return ary_replace(heap, ary_alloc(heap, heap.cArray, 0), array, start, min(length, available))


@kernel
def ary_copy(heap: Heap, array: Value, start: int, length: int) -> Value:
    """Elements that exist, in a buffer of their own, for when either array is about to be written."""
    copy = ary_alloc(heap, heap.cArray, length)
    heap.copy(ary_ptr(heap, copy), ary_ptr(heap, array) + start * WORD, length * WORD)
    ary_set_len(heap, copy, length)
    return copy


@kernel
def ary_dup(heap: Heap, array: Value) -> Value:
    return ary_copy(heap, array, 0, ary_len(heap, array))


@kernel
def ary_resurrect(heap: Heap, array: Value) -> Value:
    """A new array that shares all of this one."""
    return ary_subseq(heap, array, 0, ary_len(heap, array))


def ary_values(heap: Heap, array: Value) -> list[Value]:
    length = ary_len(heap, array)
    return heap.read_words(ary_ptr(heap, array), length)


def ary_assign(heap: Heap, array: Value, values: Sequence[Value]) -> Value:
    """Replaces all the elements."""
    ary_resize(heap, array, 0)
    heap.store_words(ary_reserve(heap, array, len(values)), values)
    ary_set_len(heap, array, len(values))
    return array


def new_array(heap: Heap, values: Sequence[Value] = ()) -> Value:
    array = ary_alloc(heap, heap.cArray, len(values))
    if values:
        heap.store_words(ary_ptr(heap, array), values)
        ary_set_len(heap, array, len(values))
    return array


def hidden_array(heap: Heap, values: Sequence[Value] = ()) -> Value:
    """An array with no class, which Ruby code never sees."""
    array = new_array(heap, values)
    heap.klass[array] = 0
    return array
