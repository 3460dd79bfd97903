"""GC: asking the collector to run, and what it has counted."""

from __future__ import annotations

from collections.abc import Callable

from evilpy.heap.arrays import new_array
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import hash_store, new_hash
from evilpy.heap.heap import STATE, Value
from evilpy.heap.pages import SLOT_SIZE, slot_pages
from evilpy.heap.values import fixnum, freeze, has_type, type_of
from evilpy.model.constants import const_store
from evilpy.vm.builtins import Int, builtin, primitive
from evilpy.vm.conversions import check_frozen
from evilpy.vm.machine import Machine
from structs.ruby26 import HEAP_PAGE_SIZE, T_HASH, T_IMEMO, T_MASK, T_NONE, T_SYMBOL, Qnil

TYPE_OF_BYTE = bytes(byte & T_MASK for byte in range(256))


def type_counts(vm: Machine) -> dict[int, int]:
    """How many slots there are of each type. The type is in a slot's first byte."""
    firsts = (vm.byte[slots.start : slots.stop : SLOT_SIZE].tobytes() for slots in slot_pages(vm))
    kinds = b"".join(firsts).translate(TYPE_OF_BYTE)
    return {kind: kinds.count(kind) for kind in range(T_MASK + 1)}


def _all_slots(vm: Machine) -> int:
    return sum(map(len, slot_pages(vm)))


def _slots_without(vm: Machine, *kinds: int) -> int:
    return sum(number for kind, number in type_counts(vm).items() if kind not in kinds)


def _freed_objects(vm: Machine) -> int:
    return max(0, vm.vm_total_allocated_objects[STATE] - _slots_without(vm, T_NONE, T_IMEMO))


STATISTICS: dict[str, Callable[[Machine], int]] = {
    "count": lambda vm: vm.vm_gc_count[STATE],
    "time": lambda vm: vm.collector.nanoseconds // 1_000_000,
    **dict.fromkeys(("heap_allocated_pages", "heap_eden_pages"), lambda vm: len(list(slot_pages(vm)))),
    "heap_available_slots": _all_slots,
    "heap_live_slots": lambda vm: _slots_without(vm, T_NONE),
    "heap_free_slots": lambda vm: type_counts(vm)[T_NONE],
    "heap_marked_slots": lambda vm: vm.vm_live_slots[STATE],
    "total_allocated_objects": lambda vm: vm.vm_total_allocated_objects[STATE],
    "total_freed_objects": _freed_objects,
    "major_gc_count": lambda vm: vm.vm_gc_count[STATE],
    # There are no generations, so every collection is a major one, and nothing moves.
    **dict.fromkeys(("minor_gc_count", "old_objects", "compact_count", "total_moved_objects"), lambda vm: 0),
}


def install(vm: Machine) -> None:
    sizes = {"RVALUE_SIZE": SLOT_SIZE, "BASE_SLOT_SIZE": SLOT_SIZE, "HEAP_PAGE_SIZE": HEAP_PAGE_SIZE}
    table = fill_counts(vm, Qnil, {**sizes, "HEAP_PAGE_OBJ_LIMIT": len(next(slot_pages(vm)))})
    const_store(vm, vm.core_class("GC"), vm.intern("INTERNAL_CONSTANTS"), freeze(vm, table))


@builtin("GC.start", "GC#garbage_collect", "ObjectSpace.#garbage_collect")
def start(
    vm: Machine, self: Value, *, full_mark: bool = True, immediate_mark: bool = True, immediate_sweep: bool = True
) -> None:
    vm.collector.request()


@builtin("GC.count")
def count(vm: Machine, self: Value) -> Int:
    return vm.vm_gc_count[STATE]


@builtin("GC.total_time")
def total_time(vm: Machine, self: Value) -> Int:
    return vm.collector.nanoseconds


@primitive
def gc_was_requested(vm: Machine) -> bool:
    return vm.collector.was_requested


@builtin("GC::Profiler.enable")
def enable_profiler(vm: Machine, self: Value) -> None:
    vm.collector.is_profiled = True


@builtin("GC::Profiler.disable")
def disable_profiler(vm: Machine, self: Value) -> None:
    vm.collector.is_profiled = False


@builtin("GC::Profiler.enabled?")
def is_profiled(vm: Machine, self: Value) -> bool:
    return vm.collector.is_profiled


@builtin("GC::Profiler.clear")
def clear_profile(vm: Machine, self: Value) -> None:
    vm.collector.profile.clear()


@primitive
def gc_profile(vm: Machine) -> list[Value]:
    return [new_array(vm, list(map(fixnum, run))) for run in vm.collector.profile]


@builtin("GC.enable")
def enable(vm: Machine, self: Value) -> bool:
    was_enabled, vm.collector.enabled = vm.collector.enabled, True
    return not was_enabled


@builtin("GC.disable")
def disable(vm: Machine, self: Value) -> bool:
    was_enabled, vm.collector.enabled = vm.collector.enabled, False
    return not was_enabled


@builtin("GC.stress")
def stress(vm: Machine, self: Value) -> bool:
    return vm.collector.stress


@builtin("GC.stress=")
def set_stress(vm: Machine, self: Value, enabled: bool) -> bool:
    vm.collector.stress = enabled
    vm.interrupt[0] = 1
    return enabled


@builtin("GC.stat")
def stat(vm: Machine, self: Value, wanted: Value = Qnil) -> Value:
    if type_of(vm, wanted) == T_SYMBOL:
        if (name := vm.symbol_name(wanted)) not in STATISTICS:
            raise Raise("ArgumentError", f"unknown key: {name}")
        return fixnum(STATISTICS[name](vm))
    if wanted != Qnil and not has_type(vm, wanted, T_HASH):
        raise Raise("TypeError", "non-hash or symbol given")
    return fill_counts(vm, wanted, {name: measure(vm) for name, measure in STATISTICS.items()})


def fill_counts(vm: Machine, table: Value, counts: dict[str, int]) -> Value:
    """Into a Hash that the caller made ahead, so as not to count it, or a new one for nil."""
    table = new_hash(vm) if table == Qnil else check_frozen(vm, table)
    for name, number in counts.items():
        hash_store(vm, table, vm.symbol(name), fixnum(number))
    return table
