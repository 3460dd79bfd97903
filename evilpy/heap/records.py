"""RStruct, the fixed row of values behind Struct, Data and Range, and RTypedData, which wraps a block."""

from __future__ import annotations

from evilpy.heap.allocator import malloc, new_object
from evilpy.heap.errors import Corruption
from evilpy.heap.heap import WORD, Heap, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.pages import fits, overrun, verify_type
from evilpy.heap.values import has_type, shift_of
from structs.layout import offsetof
from structs.ruby26 import RSTRUCT_EMBED_LEN_MASK, RSTRUCT_EMBED_LEN_MAX, T_DATA, T_STRUCT, Qnil, RStruct

EMBEDDED = offsetof(RStruct, "as.ary")
EMBED_LEN_SHIFT = shift_of(RSTRUCT_EMBED_LEN_MASK)


@kernel
def struct_alloc(heap: Heap, klass: Value, length: int) -> Value:
    if 0 < length <= RSTRUCT_EMBED_LEN_MAX:
        record = new_object(heap, T_STRUCT | length << EMBED_LEN_SHIFT, klass)
        members = record + EMBEDDED
    else:
        members = malloc(heap, length * WORD)
        record = new_object(heap, T_STRUCT, klass)
        heap.RStruct_len[record] = length
        heap.RStruct_ptr[record] = members
    for index in range(length):
        heap.word[members + index * WORD] = Qnil
    return record


@kernel
def struct_len(heap: Heap, record: Value) -> int:
    if heap.tampered:
        verify_type(heap, record, T_STRUCT)
    embedded = (heap.flags[record] & RSTRUCT_EMBED_LEN_MASK) >> EMBED_LEN_SHIFT
    if embedded:
        return embedded
    length, members = heap.RStruct_len[record], heap.RStruct_ptr[record]
    if heap.tampered and not fits(heap, members, length, WORD):
        raise overrun(heap, record, ("as.heap.ptr", members), ("as.heap.len", length))
    return length


@kernel
def struct_member(heap: Heap, record: Value, index: int) -> int:
    """The address of a member that the struct's class says it has."""
    if heap.tampered and index >= struct_len(heap, record):
        raise Corruption(record, "basic.klass", heap.klass[record], "a class with more members than this struct holds")
    members = record + EMBEDDED if heap.flags[record] & RSTRUCT_EMBED_LEN_MASK else heap.RStruct_ptr[record]
    return members + index * WORD


@kernel
def struct_get(heap: Heap, record: Value, index: int) -> Value:
    return heap.word[struct_member(heap, record, index)]


@kernel
def struct_set(heap: Heap, record: Value, index: int, value: Value) -> Value:
    heap.word[struct_member(heap, record, index)] = value
    return value


@kernel
def data_alloc(heap: Heap, klass: Value, kind: int, size: int) -> Value:
    block = malloc(heap, size)
    wrapper = new_object(heap, T_DATA, klass)
    heap.RData_type[wrapper] = kind
    heap.RData_typed_flag[wrapper] = 1
    heap.RData_data[wrapper] = block
    return wrapper


@kernel
def is_data(heap: Heap, value: Value, kind: int) -> bool:
    return has_type(heap, value, T_DATA) and heap.RData_type[value] == kind


@kernel
def data_of(heap: Heap, wrapper: Value, kind: int) -> int:
    if heap.tampered:
        verify_type(heap, wrapper, T_DATA)
        if heap.RData_type[wrapper] != kind:
            raise Corruption(wrapper, "type", heap.RData_type[wrapper], "which is another kind of data")
        if not fits(heap, heap.RData_data[wrapper], 1, WORD):
            raise Corruption(wrapper, "data", heap.RData_data[wrapper], "which is not in the malloc region")
    return heap.RData_data[wrapper]
