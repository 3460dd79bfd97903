"""A mode for teaching, in which the caches miss raw writes as CRuby's do, and what they then get wrong."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from evilpy.heap.errors import Corruption
from evilpy.heap.heap import Value
from evilpy.model.classes import module_name
from evilpy.model.lookup import CallableMethod, search_method
from evilpy.model.methods import ISEQ
from evilpy.vm.code import loaded_iseq
from evilpy.vm.instructions.calls import CallSite
from evilpy.vm.machine import Machine


@dataclass(repr=False)
class StaleMethod:
    class_name: str
    name: str
    cached: str  # "Dog#speak (pets.rb:2)"
    actual: str
    sites: list[str]  # the calls whose inline caches hold it: "pets.rb:9"

    def __repr__(self) -> str:
        sites = f", called at {', '.join(self.sites)}" if self.sites else ""
        return f"{self.class_name}#{self.name}{sites}: the caches say {self.cached}, the tables say {self.actual}"


def leave_caches_stale(vm: Machine, is_on: bool) -> None:
    """Turning it off lets the caches catch up."""
    missed = vm.caches.missed
    vm.caches.missed = (missed or set()) if is_on else None
    if missed and not is_on:
        vm.caches.outdate(klass for cell in missed for klass in vm.caches.readers.get(cell, ()))


def _text(vm: Machine, method: CallableMethod | None) -> str:
    if method is None:
        return "there is no such method"
    name = f"{module_name(vm, vm.me_owner[method.entry])}#{vm.id_name(vm.me_called_id[method.entry])}"
    if method.kind != ISEQ:
        return name
    iseq = method.body.iseq if method.body else loaded_iseq(vm, vm.def_body[method.definition]).iseq
    return f"{name} ({iseq.path}:{iseq.line})"


def _sites(vm: Machine, klass: Value, method: CallableMethod | None) -> list[str]:
    return sorted(
        {
            f"{code.iseq.path}:{instruction.line}"
            for code in vm.codes.values()
            if not code.iseq.core
            for instruction, (_, site) in zip(code.iseq.instructions, code.instructions, strict=True)
            if isinstance(site, CallSite) and site.klass == klass and site.method is method
        }
    )


def stale_methods(vm: Machine) -> list[StaleMethod]:
    found = []
    for klass, known in list(vm.caches.methods.items()):
        for name, cached in list(known.items()):
            with suppress(Corruption):  # a broken table has no true answer to show
                actual = search_method(vm, klass, klass, name)
                texts = _text(vm, cached), _text(vm, actual)
                if (cached and cached.entry) != (actual and actual.entry) or texts[0] != texts[1]:
                    where = _sites(vm, klass, cached)
                    found.append(StaleMethod(module_name(vm, klass), vm.id_name(name), texts[0], texts[1], where))
    return found
