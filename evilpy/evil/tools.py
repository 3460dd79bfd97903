"""RubyInternal's tools: the journal, dry runs, watchpoints, the verifier and the stale-cache mode."""

from __future__ import annotations

from functools import partial

from evilpy.core.system.output import write_to
from evilpy.evil.dry_run import listing
from evilpy.evil.reports import Reporter, WordChange
from evilpy.evil.staleness import leave_caches_stale, stale_methods
from evilpy.evil.watching import watchpoints
from evilpy.heap.heap import Value
from evilpy.heap.numbers import new_integer
from evilpy.heap.strings import new_text
from evilpy.vm.builtins import Int, Name, builtin
from evilpy.vm.machine import Machine
from evilpy.vm.variables import global_get
from structs.ruby26 import Qnil, Qundef


def _to_ruby(vm: Machine, change: WordChange) -> Value:
    words = (int.from_bytes(data, "little") for data in (change.before, change.after))
    texts = change.holder_label, change.field, change.action, change.location, str(change)
    values = *(new_integer(vm, number) for number in (change.address, *words)), *(new_text(vm, text) for text in texts)
    return vm.call(vm.core_class("RubyInternal::Change"), "new", *values)


@builtin("RubyInternal.journal")
def journal(vm: Machine, self: Value) -> list[Value]:
    return [_to_ruby(vm, change) for change in Reporter(vm).changes(vm.journal)]


@builtin("RubyInternal.dry_run")
def dry_run(vm: Machine, self: Value, *, block: Value) -> list[Value]:
    with listing(vm) as edits:
        vm.call_block(block)
    return [_to_ruby(vm, change) for change in Reporter(vm).changes(edits)]


@builtin("RubyInternal.check")
def check(vm: Machine, self: Value) -> list[Value]:
    return [new_text(vm, str(problem)) for problem in Reporter(vm).inspector.check()]


def _report(vm: Machine, block: Value, change: WordChange) -> None:
    if block == Qnil:
        text = f"{change.location}: {change.action} changed {change}\n"
        write_to(vm, global_get(vm, "$stderr"), new_text(vm, text))
    else:
        vm.call_block(block, _to_ruby(vm, change))


@builtin("RubyInternal.watch")
def watch(vm: Machine, self: Value, value: Value, field: Name | None = None, *, block: Value) -> Value:
    watchpoints(vm).add(value, field or "", partial(_report, vm, block), 0 if block == Qnil else block)
    return value


@builtin("RubyInternal.unwatch")
def unwatch(vm: Machine, self: Value, value: Value = Qundef) -> Int:
    return watchpoints(vm).remove(lambda watch: value in (Qundef, watch.value))


@builtin("RubyInternal.stale_caches=")
def set_stale_caches(vm: Machine, self: Value, is_on: bool) -> None:
    leave_caches_stale(vm, is_on)


@builtin("RubyInternal.stale_caches")
def stale_caches(vm: Machine, self: Value) -> bool:
    return vm.caches.missed is not None


@builtin("RubyInternal.stale")
def stale(vm: Machine, self: Value) -> list[Value]:
    return [new_text(vm, repr(method)) for method in stale_methods(vm)]
