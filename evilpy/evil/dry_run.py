"""A dry run makes each edit, notes the words that changed, and puts them back."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evilpy.evil.places import Places
from evilpy.heap import journal
from evilpy.heap.heap import Edit
from evilpy.heap.pages import SLOT_SIZE, page_kind
from evilpy.model.caches import Caches
from evilpy.model.operators import OperatorWatch
from evilpy.vm.code import Codes
from evilpy.vm.machine import Machine
from evilpy.vm.tracing import tracing
from structs.evilvm import PAGE_SIZE

SET_ASIDE = ("caches", "codes", "operators", "write_listeners", "journal", "tampered", "dry_run", "tracers")


@contextmanager
def listing(vm: Machine) -> Iterator[list[Edit]]:
    """Edits in the block are listed instead of made. All else runs as usual."""
    outer = vm.dry_run
    edits: list[Edit] = []
    vm.dry_run = edits
    try:
        yield edits
    finally:
        vm.dry_run = outer


@contextmanager
def _with_spare_caches(vm: Machine) -> Iterator[None]:
    """What Python learns of the edited heap must go when the edit does, and what it knew before must stay."""
    saved = {name: getattr(vm, name) for name in SET_ASIDE}
    was_enabled, floor = vm.collector.enabled, len(vm.handles)
    vm.write_listeners, vm.journal, vm.dry_run, vm.collector.enabled = [], type(vm.journal)(), None, False
    vm.caches, vm.codes, vm.tracers = Caches(vm), Codes(vm), []
    vm.caches.readers.update({cell: set(classes) for cell, classes in saved["caches"].readers.items()})
    vm.operators = OperatorWatch(vm)
    try:
        with tracing(vm, lambda frame: None):  # which keeps any Ruby that the edit calls out of machine code
            yield
    finally:
        vars(vm).update(saved)
        vm.collector.enabled = was_enabled
        del vm.handles[floor:]


def rehearse(vm: Machine, edits: list[Edit], action: str, change: Callable[[], object]) -> None:
    """Adds the words of existing objects and tables. New cells and the allocator's counts are left out."""
    former, names, location = vm.read(0, journal.end_of_use(vm)), vm.save_names(), vm.location()
    changed: list[Edit] = []
    try:
        with _with_spare_caches(vm):
            change()
    finally:
        end = max(journal.end_of_use(vm), len(former))
        for page in range(0, end, PAGE_SIZE):
            before = former[page : page + PAGE_SIZE].ljust(PAGE_SIZE, b"\0")
            if vm.read(page, PAGE_SIZE) != before:
                changed += journal.changes(vm, page, before, action, location)
                vm.store(page, before)
        vm.exchange_names(names)
    places = Places(vm)
    for edit in sorted(changed, key=lambda edit: page_kind(vm, edit.address) != SLOT_SIZE):  # slots first
        if (place := places.of(edit.address)) and (place.holder or place.lvalue.path.startswith("redefined_flag")):
            edits.append(edit._replace(kind="named"))
