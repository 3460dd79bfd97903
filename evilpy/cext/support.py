"""The primitives behind RubyVM::CExtension."""

from __future__ import annotations

from dataclasses import asdict

import evilpy.cext.api  # noqa: F401 (has the primitives that call back to C)
from evilpy.cext.runtime import runtime_of
from evilpy.cext.watchers.copying import Counts
from evilpy.cext.watchers.trace import Tracer
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import new_hash
from evilpy.heap.heap import Value
from evilpy.heap.numbers import new_integer
from evilpy.vm.builtins import primitive
from evilpy.vm.machine import Machine


def start_copying(vm: Machine) -> None:
    runtime = runtime_of(vm)
    if runtime.copier in runtime.watchers:
        raise Raise("RuntimeError", "the copying mode is already on")
    runtime.copier.counts = Counts()
    runtime.watch(runtime.copier, True)


def copy_counts(vm: Machine) -> dict[str, int]:
    copier = runtime_of(vm).copier
    return asdict(copier.counts) | {"synchronised": len(copier.synchronised)}


@primitive
def cext_copy(vm: Machine, is_on: bool) -> None:
    runtime = runtime_of(vm)
    if is_on:
        start_copying(vm)
    else:
        runtime.watch(runtime.copier, False)
        runtime.copier.retire()


@primitive
def cext_copy_counts(vm: Machine) -> Value:
    return new_hash(vm, [(vm.symbol(name), new_integer(vm, count)) for name, count in copy_counts(vm).items()])


@primitive
def cext_synchronised(vm: Machine) -> list[Value]:
    return [container for container in runtime_of(vm).copier.synchronised if vm.klass[container]]


@primitive
def cext_start_trace(vm: Machine) -> None:
    runtime, lines = runtime_of(vm), list[str]()
    runtime.traces.append((tracer := Tracer(lines.append), lines))
    runtime.watch(tracer, True)


@primitive
def cext_end_trace(vm: Machine) -> str:
    runtime = runtime_of(vm)
    tracer, lines = runtime.traces.pop()
    runtime.watch(tracer, False)
    return "".join(f"{line}\n" for line in lines)
