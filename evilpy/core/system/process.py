"""Clocks and signals."""

from __future__ import annotations

import os
import signal
import time

from evilpy.heap.hashes import new_hash
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_text
from evilpy.heap.values import fixnum
from evilpy.vm.builtins import BigInt, Int, primitive
from evilpy.vm.machine import Machine

# By Linux's numbers. The last three stand in for the raw and the coarse clocks.
CLOCKS = (
    *(time.time_ns, time.monotonic_ns, time.process_time_ns, time.thread_time_ns),
    *(time.monotonic_ns, time.time_ns, time.monotonic_ns),
)


@primitive
def clock_nanoseconds(vm: Machine, clock: Int) -> BigInt | None:
    return CLOCKS[clock]() if 0 <= clock < len(CLOCKS) else None


@primitive
def system_seconds(vm: Machine) -> float:
    return os.times().system


@primitive
def signal_numbers(vm: Machine) -> Value:
    return new_hash(vm, [(new_text(vm, known.name.removeprefix("SIG")), fixnum(known)) for known in signal.Signals])
