"""Array's leaves: reading, writing and moving elements, none of which calls a block."""

from __future__ import annotations

from evilpy.core.collections.spans import is_range, range_checked_start, range_length, range_start
from evilpy.heap.arrays import (
    ARY_MAX_SIZE,
    EMBEDDED,
    FORM_FLAGS,
    ary_alloc,
    ary_concat,
    ary_copy,
    ary_dup,
    ary_empty_with_room,
    ary_entry,
    ary_len,
    ary_pop,
    ary_ptr,
    ary_push,
    ary_replace,
    ary_reserve,
    ary_resize,
    ary_shift,
    ary_splice,
    ary_store,
    ary_subseq,
    ary_unshift,
    fill_words,
    new_array,
)
from evilpy.heap.errors import Raise
from evilpy.heap.hashing import is_plain_string
from evilpy.heap.heap import WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import str_alloc, str_len, str_replace
from evilpy.heap.values import has_type, is_immediate
from evilpy.model.hierarchy import obj_class
from evilpy.vm.builtins import ArrayValue, Int, Mutable, StringValue, builtin, primitive
from evilpy.vm.conversions import check_frozen, to_ary, to_long, try_convert
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG, FL_EXIVAR, RARRAY_EMBED_LEN_MAX, T_ARRAY, T_DATA, Qnil, Qundef


@builtin("Array#length", "Array#size")
@primitive
@kernel
def array_size(vm: Machine, self: Value) -> Int:
    return ary_len(vm, self)


@builtin("Array#empty?")
@kernel
def is_empty(vm: Machine, self: Value) -> bool:
    return ary_len(vm, self) == 0


@builtin("Array#at")
@primitive
@kernel
def array_at(vm: Machine, self: Value, index: Int) -> Value:
    return ary_entry(vm, self, index)


@primitive
@kernel
def array_put(vm: Machine, array: Mutable, index: Int, value: Value) -> Value:
    ary_store(vm, array, index, value)
    return value


@builtin("Array#[]", "Array#slice")
@primitive
@kernel
def array_slice(vm: Machine, self: Value, index: Value, length: Value = Qundef) -> Value:
    if length != Qundef:
        start, count = to_long(vm, index), to_long(vm, length)
        return ary_subseq(vm, self, start + ary_len(vm, self) if start < 0 else start, count)
    if index & FIXNUM_FLAG:
        return ary_entry(vm, self, index >> 1)
    if is_range(vm, index):
        start = range_start(vm, index, ary_len(vm, self))
        return ary_subseq(vm, self, start, range_length(vm, index, start, ary_len(vm, self)))
    if has_type(vm, index, T_DATA) and obj_class(vm, index) == vm.core_class("Enumerator::ArithmeticSequence"):
        return vm.call(vm.core_class("RubyVM::Steps"), "slice", self, index)
    return ary_entry(vm, self, to_long(vm, index))


@builtin("Array#[]=")
@kernel
def store(vm: Machine, self: Mutable, index: Value, second: Value, third: Value = Qundef) -> Value:
    if third != Qundef:
        array_splice(vm, self, to_long(vm, index), to_long(vm, second), _as_elements(vm, third))
        return third
    if is_range(vm, index):
        start = range_checked_start(vm, index, ary_len(vm, self))
        array_splice(vm, self, start, range_length(vm, index, start, ary_len(vm, self)), _as_elements(vm, second))
    else:
        ary_store(vm, self, to_long(vm, index), second)
    return second


@kernel
def _as_elements(vm: Machine, value: Value) -> Value:
    if has_type(vm, value, T_ARRAY):
        return value
    array = try_convert(vm, value, T_ARRAY, "to_ary")
    return new_array(vm, [value]) if array == Qnil else array


@primitive
@kernel
def array_splice(vm: Machine, array: Mutable, start: Int, length: Int, elements: Value) -> Value:
    size = ary_len(vm, array)
    if length < 0:
        raise Raise("IndexError", f"negative length ({length})")
    if start < -size:
        raise Raise("IndexError", f"index {start} too small for array; minimum: {-size}")
    if start > ARY_MAX_SIZE - ary_len(vm, elements):
        raise Raise("IndexError", f"index {start + ary_len(vm, elements)} too big")
    return ary_splice(vm, array, start + size if start < 0 else start, length, elements)


@kernel
def _count(vm: Machine, array: Value, count: Value) -> int:
    """The argument of first, last, pop and shift, cut down to what the array has."""
    wanted = to_long(vm, count)
    if wanted < 0:
        raise Raise("ArgumentError", "negative array size")
    return min(wanted, ary_len(vm, array))


@builtin("Array#first")
@kernel
def first(vm: Machine, self: Value, count: Value = Qundef) -> Value:
    return ary_entry(vm, self, 0) if count == Qundef else ary_subseq(vm, self, 0, _count(vm, self, count))


@builtin("Array#last")
@kernel
def last(vm: Machine, self: Value, count: Value = Qundef) -> Value:
    if count == Qundef:
        return ary_entry(vm, self, -1)
    length = _count(vm, self, count)
    return ary_subseq(vm, self, ary_len(vm, self) - length, length)


@builtin("Array#<<")
@kernel
def array_push(vm: Machine, self: Mutable, value: Value) -> Value:
    return ary_push(vm, self, value)


@builtin("Array#push", "Array#append")
@kernel
def push(vm: Machine, self: Mutable, *values: Value) -> Value:
    ary_reserve(vm, self, ary_len(vm, self) + len(values))  # so that nothing can fail halfway
    for value in values:
        ary_push(vm, self, value)
    return self


@builtin("Array#unshift", "Array#prepend")
@kernel
def unshift(vm: Machine, self: Mutable, *values: Value) -> Value:
    if len(values) == 1:
        return ary_unshift(vm, self, values[0])
    for value in reversed(values):
        ary_unshift(vm, self, value)
    return self


@builtin("Array#pop")
@kernel
def pop(vm: Machine, self: Mutable, count: Value = Qundef) -> Value:
    if count == Qundef:
        return ary_pop(vm, self)
    length = _count(vm, self, count)
    removed = ary_subseq(vm, self, ary_len(vm, self) - length, length)
    ary_resize(vm, self, ary_len(vm, self) - length)
    return removed


@builtin("Array#shift")
@kernel
def shift(vm: Machine, self: Mutable, count: Value = Qundef) -> Value:
    if count == Qundef:
        return ary_shift(vm, self)
    length = _count(vm, self, count)
    removed = ary_subseq(vm, self, 0, length)
    for _ in range(length):
        ary_shift(vm, self)
    return removed


@primitive
@kernel
def array_cut(vm: Machine, array: Mutable, start: Int, length: Int) -> Value:
    """Removes a stretch and gives it, or nil if it is outside."""
    size = ary_len(vm, array)
    if start < 0:
        start += size
    if length < 0 or not 0 <= start <= size:
        return Qnil
    removed = ary_copy(vm, array, start, min(length, size - start))
    ary_splice(vm, array, start, length, ary_alloc(vm, vm.cArray, 0))
    return removed


@builtin("Array#delete_at")
@primitive
@kernel
def array_delete_at(vm: Machine, self: Value, index: Int) -> Value:
    size = ary_len(vm, self)
    if index < 0:
        index += size
    if not 0 <= index < size:
        return Qnil
    address = ary_reserve(vm, check_frozen(vm, self), size) + index * WORD
    value = vm.word[address]
    vm.copy(address, address + WORD, (size - index - 1) * WORD)
    ary_resize(vm, self, size - 1)
    return value


@primitive
@kernel
def array_append(vm: Machine, array: Mutable, other: ArrayValue) -> Value:
    return ary_concat(vm, array, other)


@builtin("Array#+")
@kernel
def plus(vm: Machine, self: Value, other: ArrayValue) -> Value:
    total = ary_alloc(vm, vm.cArray, ary_len(vm, self) + ary_len(vm, other))
    return ary_concat(vm, ary_concat(vm, total, self), other)


@primitive
@kernel
def array_repeat(vm: Machine, array: Value, times: Int) -> Value:
    size = ary_len(vm, array)
    if times < 0:
        raise Raise("ArgumentError", "argument must be non-negative")
    if size and times > ARY_MAX_SIZE // size:
        raise Raise("ArgumentError", "argument too big")
    repeated = ary_alloc(vm, vm.cArray, size * times)
    while ary_len(vm, repeated) < size * times:
        ary_concat(vm, repeated, array)
    return repeated


@builtin("Array#clear")
@kernel
def clear(vm: Machine, self: Mutable) -> Value:
    return ary_replace(vm, self, self, 0, 0)


@builtin("Array#replace", "Array#initialize_copy")
@primitive
@kernel
def array_replace(vm: Machine, self: Mutable, other: Value) -> Value:
    source = to_ary(vm, other)
    return self if source == self else ary_replace(vm, self, source, 0, ary_len(vm, source))


@primitive
@kernel
def array_dup(vm: Machine, array: Value) -> Value:
    return ary_dup(vm, array)


@primitive
@kernel
def array_adopt(vm: Machine, array: Mutable, finished: Value) -> Value:
    """Takes over the buffer of a new array that nobody else has seen, so that the two do not end up sharing it."""
    ary_replace(vm, array, array, 0, 0)
    vm.copy(array + EMBEDDED, finished + EMBEDDED, RARRAY_EMBED_LEN_MAX * WORD)
    vm.flags[array] = vm.flags[array] & ~FORM_FLAGS | vm.flags[finished] & FORM_FLAGS
    return array


@primitive
@kernel
def array_is_bare(vm: Machine, value: Value) -> bool:
    """An Array with no class, methods or variables of its own."""
    return not is_immediate(value) and vm.klass[value] == vm.cArray and vm.flags[value] & FL_EXIVAR == 0


@primitive
@kernel
def array_is_leaf(vm: Machine, value: Value) -> bool:
    """A number, symbol or string, which flatten need not ask for to_ary."""
    return is_immediate(value) or is_plain_string(vm, value)


@primitive
@kernel
def array_with_room(vm: Machine, capacity: Int) -> Value:
    return ary_alloc(vm, vm.cArray, capacity)


@primitive
@kernel
def array_reset(vm: Machine, array: Mutable, capacity: Int) -> Value:
    """Empties an array and gives it room for exactly what Array.new was asked for."""
    if capacity < 0:
        raise Raise("ArgumentError", "negative array size")
    return ary_empty_with_room(vm, array, capacity)


@primitive
@kernel
def array_truncate(vm: Machine, array: Mutable, length: Int) -> Value:
    ary_resize(vm, array, min(length, ary_len(vm, array)))
    return array


@primitive
@kernel
def array_fill(vm: Machine, array: Mutable, value: Value, start: Int, end: Int) -> Value:
    ary_resize(vm, array, max(end, ary_len(vm, array)))
    fill_words(vm, ary_reserve(vm, array, ary_len(vm, array)) + start * WORD, end - start, value)
    return array


@primitive
@kernel
def array_rotated(vm: Machine, array: Value, count: Int) -> Value:
    size = ary_len(vm, array)
    rotated = ary_dup(vm, array)
    if size:
        moved = count % size * WORD
        source, target = ary_ptr(vm, array), ary_ptr(vm, rotated)
        vm.copy(target, source + moved, size * WORD - moved)
        vm.copy(target + size * WORD - moved, source, moved)
    return rotated


@builtin("Array#reverse!")
@kernel
def reverse_in_place(vm: Machine, self: Mutable) -> Value:
    size = ary_len(vm, self)
    low = ary_reserve(vm, self, size)
    high = low + (size - 1) * WORD
    while low < high:
        value = vm.word[low]
        vm.word[low] = vm.word[high]
        vm.word[high] = value
        low += WORD
        high -= WORD
    return self


@builtin("Array#reverse")
@kernel
def reverse(vm: Machine, self: Value) -> Value:
    return reverse_in_place(vm, ary_dup(vm, self))


@primitive
@kernel
def array_join_start(vm: Machine, piece: StringValue) -> Value:
    """A plain copy, since the first piece of a join decides its encoding."""
    return str_replace(vm, str_alloc(vm, vm.cString, 0), piece, 0, str_len(vm, piece))


@primitive
@kernel
def values_pack(vm: Machine, values: Value) -> Value:
    """What was yielded, as one element: nil, the single value, or the Array of them all."""
    return values if ary_len(vm, values) > 1 else ary_entry(vm, values, 0)
