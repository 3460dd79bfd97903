"""Making an Enumerator, whose hidden fields say what to call on what, and how to tell its size."""

from __future__ import annotations

from evilpy.heap.arrays import ary_alloc, ary_push
from evilpy.heap.heap import WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.records import data_alloc
from evilpy.heap.strings import new_text
from evilpy.heap.values import has_type
from evilpy.model.constants import const_entry, const_store
from evilpy.model.hierarchy import is_kind_of
from evilpy.model.ivars import ROW, ivar_get, ivar_items, ivar_set
from evilpy.vm.builtins import Int, Mutable, Name, primitive
from evilpy.vm.machine import Machine
from evilpy.vm.objects import allocate
from structs.evilvm import DATA_FIELDS
from structs.ruby26 import T_DATA, Qnil, Qtrue, Qundef

AUTOLOADS = {
    "Lazy": "enumerator/lazy",
    "Chain": "enumerator/chain",
    "Product": "enumerator/chain",
    "ArithmeticSequence": "enumerator/arithmetic_sequence",
}


# The fields of every Enumerator, at the indexes that they have in a plain one.
CALL_FIELDS = ("receiver", "method", "arguments", "size", "keywords")
CALL_FIELD_COUNT = len(CALL_FIELDS)
RECEIVER, METHOD, ARGUMENTS, SIZE, KEYWORDS = range(CALL_FIELD_COUNT)


def install(vm: Machine) -> None:
    vm.cEnumerator = vm.core_class("Enumerator")
    _with_fields(vm, vm.cEnumerator, **dict.fromkeys(CALL_FIELDS, Qnil))  # gives the names their indexes
    for name, library in AUTOLOADS.items():
        const_store(vm, vm.cEnumerator, vm.intern(name), Qundef, new_text(vm, library))


def _with_fields(vm: Machine, klass: Value, **fields: Value) -> Value:
    enumerator = allocate(vm, klass)
    for name, value in fields.items():
        ivar_set(vm, enumerator, vm.intern(name), value)
    return enumerator


@primitive
@kernel
def enumerator_new(vm: Machine, receiver: Value, method: Value, arguments: Value, size: Value) -> Value:
    """`size` is a number, nil, something to call, or true for the receiver's own. Enumerating a Lazy gives a Lazy."""
    if has_type(vm, receiver, T_DATA) and vm.klass[receiver] != vm.cEnumerator and (lazy := _lazy_class(vm, receiver)):
        return _with_fields(vm, lazy, receiver=receiver, method=method, arguments=arguments, size=size)
    enumerator = data_alloc(vm, vm.cEnumerator, DATA_FIELDS, ROW + CALL_FIELD_COUNT * WORD)
    vm.gen_ivtbl_numiv[vm.RData_data[enumerator]] = CALL_FIELD_COUNT
    fields = vm.RData_data[enumerator] + ROW
    vm.word[fields + RECEIVER * WORD] = receiver
    vm.word[fields + METHOD * WORD] = method
    vm.word[fields + ARGUMENTS * WORD] = arguments
    vm.word[fields + SIZE * WORD] = size
    vm.word[fields + KEYWORDS * WORD] = Qnil
    return enumerator


def _lazy_class(vm: Machine, value: Value) -> Value:
    """Enumerator::Lazy if the value is one, or 0. It does not set off the autoload."""
    entry = const_entry(vm, vm.cEnumerator, vm.intern("Lazy"))
    is_loaded = entry and vm.const_value[entry] != Qundef
    return vm.const_value[entry] if is_loaded and is_kind_of(vm, value, vm.const_value[entry]) else 0


@kernel
def _at_most_one(vm: Machine, argument: Value) -> Value:
    arguments = ary_alloc(vm, vm.cArray, 0)
    return arguments if argument == Qundef else ary_push(vm, arguments, argument)


@primitive
@kernel
def enumerator_sized(vm: Machine, receiver: Value, method: Value, argument: Value = Qundef) -> Value:
    """An Enumerator with as many elements as its receiver."""
    return enumerator_new(vm, receiver, method, _at_most_one(vm, argument), Qtrue)


@primitive
@kernel
def enumerator_unsized(vm: Machine, receiver: Value, method: Value, argument: Value = Qundef) -> Value:
    return enumerator_new(vm, receiver, method, _at_most_one(vm, argument), Qnil)


@primitive
@kernel
def enumerator_call(vm: Machine, enumerator: Value, index: Int) -> Value:
    """One of CALL_FIELDS, read without a search for its name."""
    if not vm.tampered and vm.klass[enumerator] == vm.cEnumerator:
        row = vm.RData_data[enumerator]
        if index < vm.gen_ivtbl_numiv[row] and vm.word[row + ROW + index * WORD] != Qundef:
            return vm.word[row + ROW + index * WORD]
    return ivar_get(vm, enumerator, vm.intern(CALL_FIELDS[index]))


@primitive
def enumerator_sequence(
    vm: Machine, receiver: Value, method: Value, arguments: Value, first: Value, last: Value, step: Value, open: Value
) -> Value:
    klass = vm.core_class("Enumerator::ArithmeticSequence")
    return _with_fields(
        vm, klass, receiver=receiver, method=method, arguments=arguments, begin=first, end=last, step=step, open=open
    )


@primitive
def enumerator_field(vm: Machine, enumerator: Value, name: Name) -> Value:
    return ivar_get(vm, enumerator, vm.intern(name))


@primitive
def enumerator_set(vm: Machine, enumerator: Value, name: Name, value: Value) -> Value:
    ivar_set(vm, enumerator, vm.intern(name), value)
    return enumerator


@primitive
def enumerator_copy(vm: Machine, enumerator: Mutable, source: Value) -> Value:
    for name, value in ivar_items(vm, source):
        ivar_set(vm, enumerator, name, value)
    return enumerator
