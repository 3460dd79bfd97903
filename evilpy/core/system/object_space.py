"""ObjectSpace: walking the slots, and references that keep nothing alive.

A weak reference is the VALUE's word as an Integer, which the collector does not follow. Between marking and sweeping,
`_prune` takes those to dead objects out of the weak tables, and flags the finalizers that are now due.
"""

from __future__ import annotations

from evilpy.core.objects.modules import load_lazy_subclasses
from evilpy.core.system.gc import fill_counts, type_counts
from evilpy.heap.arrays import ary_entry, ary_store, ary_values, new_array
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import (
    hash_entry_at,
    hash_items,
    hash_lookup,
    hash_next,
    hash_remove_entry,
    hash_store,
    new_hash,
)
from evilpy.heap.heap import Value
from evilpy.heap.pages import each_slot, is_object
from evilpy.heap.values import fixnum, has_type, is_immediate
from evilpy.model.classes import attached_object, has_singleton
from evilpy.model.hierarchy import is_kind_of, is_singleton
from evilpy.model.ivars import ivar_get, ivar_set
from evilpy.vm.builtins import BigInt, HashValue, Int, ModuleValue, builtin, primitive
from evilpy.vm.conversions import to_long
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG, T_CLASS, T_ICLASS, T_IMEMO, T_MASK, T_NONE, TYPE_NAMES, Qnil, Qundef


def is_visible(vm: Machine, slot: Value) -> bool:
    """Whether Ruby code may hold this object."""
    if vm.flags[slot] & T_MASK in (T_NONE, T_IMEMO, T_ICLASS) or not vm.klass[slot]:
        return False
    is_metaclass = has_type(vm, slot, T_CLASS) and is_singleton(vm, slot)
    return not (is_metaclass and has_type(vm, attached_object(vm, slot), T_CLASS) and not has_singleton(vm, slot))


@primitive
def live_objects(vm: Machine, module: ModuleValue) -> list[Value]:
    if module in (vm.cClass, vm.cModule):
        load_lazy_subclasses(vm, vm.cObject)
    verdicts: dict[Value, bool] = {}  # by klass

    def is_wanted(slot: Value) -> bool:
        if (klass := vm.klass[slot]) not in verdicts:
            verdicts[klass] = is_kind_of(vm, slot, module)
        return verdicts[klass]

    return [slot for slot, flags in each_slot(vm) if flags and is_visible(vm, slot) and is_wanted(slot)]


@builtin("ObjectSpace.#count_objects")
def count_objects(vm: Machine, self: Value, table: HashValue | None = None) -> Value:
    kinds = type_counts(vm)
    counts = {vm.symbol_name(name): 0 for name, _ in hash_items(vm, table)} if table else {}
    counts |= {"TOTAL": sum(kinds.values()), "FREE": kinds.pop(T_NONE)}
    counts |= {TYPE_NAMES.get(kind, str(kind)): number for kind, number in kinds.items() if number}
    return fill_counts(vm, table or Qnil, counts)


@primitive
def weak_reference(vm: Machine, value: Value) -> BigInt:
    return value


@primitive
def dereference(vm: Machine, word: Int) -> Value:
    if is_immediate(word) or (is_object(vm, word) and is_visible(vm, word)):
        return word
    raise Raise("RangeError", f"{word // 2:#018x} is recycled object")


@primitive
def new_weak_table(vm: Machine) -> Value:
    """A Hash whose keys and values are all weak references."""
    table = new_hash(vm)
    hash_store(vm, _registry(vm, "weak_tables"), fixnum(table), fixnum(0))
    return table


@primitive
def finalizers(vm: Machine) -> Value:
    """An Array of [weak reference, callable]. The reference is negated when its object dies."""
    return _registry(vm, "finalizers")


def _registry(vm: Machine, name: str) -> Value:
    return ivar_get(vm, vm.mKernel, vm.intern(name))


def install(vm: Machine) -> None:
    ivar_set(vm, vm.mKernel, vm.intern("weak_tables"), new_hash(vm))
    ivar_set(vm, vm.mKernel, vm.intern("finalizers"), new_array(vm))
    vm.collector.weak_holders.append(lambda: _prune(vm))


def _is_dead(vm: Machine, reference: Value) -> bool:
    return bool(reference & FIXNUM_FLAG) and is_object(vm, reference >> 1) and not vm.collector.is_live(reference >> 1)


def _prune_table(vm: Machine, table: Value) -> None:
    position = -1
    while (position := hash_next(vm, table, position + 1)) >= 0:
        entry = hash_entry_at(vm, table, position)
        if _is_dead(vm, vm.entry_key[entry]) or _is_dead(vm, vm.entry_record[entry]):
            hash_remove_entry(vm, table, entry)


def _prune(vm: Machine) -> None:
    tables = _registry(vm, "weak_tables")
    if tables == Qnil:  # an undo took ObjectSpace away again
        return
    _prune_table(vm, tables)
    for reference, _ in hash_items(vm, tables):
        _prune_table(vm, reference >> 1)
    due = [pair for pair in ary_values(vm, finalizers(vm)) if _is_dead(vm, ary_entry(vm, pair, 0))]
    for pair in due:
        ary_store(vm, pair, 0, fixnum(-(ary_entry(vm, pair, 0) >> 1)))
    if due:
        vm.postponed.append(lambda: vm.call(vm.core_class("RubyVM::Finalizers"), "run"))


@primitive
def weak_pairs(vm: Machine, table: HashValue) -> list[Value]:
    """All at once, since a collection between two dereferences could free the second."""
    return [new_array(vm, [dereference(vm, to_long(vm, word)) for word in pair]) for pair in hash_items(vm, table)]


@primitive
def weak_key(vm: Machine, table: HashValue, reference: Value) -> Value:
    """The object, if its reference is still in the table."""
    return Qnil if hash_lookup(vm, table, reference) == Qundef else dereference(vm, reference >> 1)
