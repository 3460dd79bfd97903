"""Holds every thread of a process still for a moment, in a way that cannot leave it stopped.

A SIGSTOP would outlast an evilpy that is killed. A ptrace stop does not: the kernel lets a tracee go when its tracer
ends. The tracer is a thread of its own, so that its end also releases a thread that was too slow to stop.
"""

from __future__ import annotations

import ctypes
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207
WAIT_FOR_THREADS = 0x40000000  # __WALL
PATIENCE = 5.0

libc = ctypes.CDLL(None, use_errno=True)
libc.ptrace.argtypes = (ctypes.c_long,) * 4
libc.ptrace.restype = ctypes.c_long


def _ptrace(request: int, thread: int, data: int = 0) -> None:
    if libc.ptrace(request, thread, 0, data) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _is_zombie(pid: int, thread: int) -> bool:
    with suppress(FileNotFoundError, ProcessLookupError), open(f"/proc/{pid}/task/{thread}/stat", "rb") as stat:
        return stat.read().rpartition(b")")[2].split()[0] in (b"Z", b"X")
    return True


def _stop_all(pid: int, stopped: dict[int, int]) -> None:
    """Fills in the signal that each thread must get when it is let go. Threads may be born until all are stopped."""
    seen: set[int] = set()
    deadline = time.monotonic() + PATIENCE
    while waiting := {int(name) for name in os.listdir(f"/proc/{pid}/task")} - seen:
        seen |= waiting
        for thread in sorted(waiting):
            try:
                _ptrace(PTRACE_SEIZE, thread)
                _ptrace(PTRACE_INTERRUPT, thread)
            except OSError:
                if not _is_zombie(pid, thread):
                    raise
                waiting.remove(thread)
        while waiting := {thread for thread in waiting if not _has_stopped(pid, thread, stopped)}:
            if time.monotonic() > deadline:
                raise TimeoutError(0, f"thread {min(waiting)} did not stop within {PATIENCE:.0f} seconds")
            time.sleep(0.0001)
    if not stopped:
        raise ProcessLookupError


def _has_stopped(pid: int, thread: int, stopped: dict[int, int]) -> bool:
    if _is_zombie(pid, thread):  # its exit status is its parent's to collect
        return True
    try:
        found, status = os.waitpid(thread, WAIT_FOR_THREADS | os.WNOHANG)
    except ChildProcessError:
        return True
    if found and os.WIFSTOPPED(status):
        stopped[thread] = 0 if status >> 16 else os.WSTOPSIG(status)
    return bool(found)


def while_paused[Result](pid: int, work: Callable[[], Result]) -> tuple[Result, float]:
    """What `work` returns, and for how many seconds the process was held."""

    def trace() -> tuple[Result, float]:
        stopped: dict[int, int] = {}
        began = time.perf_counter()
        try:
            _stop_all(pid, stopped)
            result = work()
        finally:
            for thread, signal in stopped.items():
                with suppress(ProcessLookupError):
                    _ptrace(PTRACE_DETACH, thread, signal)
        return result, time.perf_counter() - began

    with ThreadPoolExecutor(1) as tracer:
        return tracer.submit(trace).result()
