"""Python runs a signal's handler only between its own instructions, so machine code is made to call in now and then."""

from __future__ import annotations

import threading
import time
import weakref
from functools import cache

lazy from evilpy.jit.runtime import Runtime

TICK = 0.05
_runtimes: list[weakref.ref[Runtime]] = []


def keep_ticking(runtime: Runtime) -> None:
    _runtimes.append(weakref.ref(runtime, _runtimes.remove))
    _start_thread()


@cache
def _start_thread() -> None:
    threading.Thread(target=_tick_forever, name="evilpy ticker", daemon=True).start()


def _tick_forever() -> None:
    while True:
        time.sleep(TICK)
        _tick()


def _tick() -> None:
    for reference in _runtimes.copy():
        if (runtime := reference()) and runtime.running:
            runtime.vm.interrupt[0] = 1
