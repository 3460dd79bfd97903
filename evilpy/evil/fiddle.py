"""What Fiddle needs of the VM. Its addresses are the heap's, and it reaches no other memory."""

from __future__ import annotations

from evilpy.evil.editing import is_internal
from evilpy.heap import journal
from evilpy.heap.errors import Corruption, Raise
from evilpy.heap.heap import Value
from evilpy.heap.pages import is_object
from evilpy.heap.strings import str_alloc, str_len, str_ptr
from evilpy.heap.values import WORD_MASK, is_immediate, signed
from evilpy.model.hierarchy import class_of
from evilpy.vm.builtins import BigInt, Bytes, Int, StringValue, builtin, primitive
from evilpy.vm.machine import Machine
from structs.ruby26 import RSTRING_EMBED_LEN_MAX, SYMBOL_FLAG


@builtin("Fiddle.#dlwrap")
def dlwrap(vm: Machine, self: Value, value: Value) -> BigInt:
    return value


@builtin("Fiddle.#dlunwrap")
def dlunwrap(vm: Machine, self: Value, word: BigInt) -> Value:
    value = signed(word)
    if not -(1 << 63) <= word <= WORD_MASK:
        raise Raise("RangeError", f"{word} does not fit in a word")
    if not (is_immediate(value) or is_object(vm, value)):
        raise Corruption(0, "the address", value, "which is not a live object")
    if is_internal(vm, value):
        vm.tampered = True
    else:
        class_of(vm, value)  # which faults on a tag that means nothing
    if value & 0xFF == SYMBOL_FLAG:
        vm.symbol_name(value)
    return value


@primitive
def peek(vm: Machine, address: BigInt, size: Int) -> Bytes:
    if size < 0:
        raise Raise("ArgumentError", "negative string size (or size too big)")
    return journal.read(vm, address, size)


@primitive
def peek_to_nul(vm: Machine, address: BigInt) -> Bytes:
    journal.check_range(vm, address, 1)
    return journal.read(vm, address, vm.bytes.find(b"\0", address) - address)


@primitive
def poke(vm: Machine, address: BigInt, data: Bytes, action: str) -> None:
    journal.write(vm, address, data, action)


@primitive
def bytes_address(vm: Machine, string: StringValue) -> Int:
    str_len(vm, string)
    return str_ptr(vm, string)


@primitive
def zeroed_buffer(vm: Machine, size: Int) -> Value:
    """A String that owns so many bytes of the malloc region."""
    if size < 0:
        raise Raise("ArgumentError", f"invalid size: {size}")
    return str_alloc(vm, vm.cString, max(size, RSTRING_EMBED_LEN_MAX + 1))
