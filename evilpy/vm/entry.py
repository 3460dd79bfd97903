"""The way in from Python: what must happen around any stretch of Ruby."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from evilpy.heap.errors import Raise
from evilpy.vm.exceptions import as_unwind
from evilpy.vm.interpreter import NESTING_PER_STACK
from evilpy.vm.machine import Machine

PYTHON_FRAMES_PER_NESTING = 20


def _interrupt() -> NoReturn:
    raise Raise("Interrupt", "")


@contextmanager
def entered(vm: Machine) -> Iterator[None]:
    """Notices writes made behind the VM's back, takes over Ctrl-C, and lets nothing but an Unwind out."""
    if vm.is_entered:
        yield
        return

    def on_ctrl_c(number: int, frame: object) -> None:
        # Stopping Python anywhere could leave a table half changed, so the first press waits for a safepoint.
        if vm.may_interrupt or _interrupt in vm.postponed:
            vm.postponed.clear()
            raise KeyboardInterrupt
        vm.postponed.append(_interrupt)
        vm.interrupt[0] = 1

    owns_signals = threading.current_thread() is threading.main_thread()
    former_handler = signal.signal(signal.SIGINT, on_ctrl_c) if owns_signals else None
    former_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(former_limit + 2 * NESTING_PER_STACK * PYTHON_FRAMES_PER_NESTING)
    vm.is_entered = True
    try:
        vm.caches.unseal()
        for prepare in vm.on_entry:
            prepare()
        yield
    except (Exception, KeyboardInterrupt) as error:
        raise as_unwind(vm, error) from None
    finally:
        vm.is_entered = False
        for finish in vm.on_exit:
            finish()
        vm.handles.clear()
        if _interrupt in vm.postponed:
            vm.postponed.remove(_interrupt)
        if vm.is_exposed:
            vm.caches.seal()
        sys.setrecursionlimit(former_limit)
        if owns_signals:
            signal.signal(signal.SIGINT, former_handler or signal.SIG_DFL)


@contextmanager
def interruptible(vm: Machine) -> Iterator[None]:
    """For a builtin that waits or computes at length without touching the heap."""
    vm.may_interrupt = True
    try:
        yield
    finally:
        vm.may_interrupt = False


def expose(vm: Machine) -> None:
    """Call this before handing out the buffer: from now on any byte may change between two entries."""
    if not vm.is_exposed:
        vm.is_exposed = vm.tampered = True
        if not vm.is_entered:
            vm.caches.seal()
