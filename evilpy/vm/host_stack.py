"""Room for deep recursion through builtins, which nests Python calls and so would overflow the C stack.

A greenlet begins on the C stack where its starter stands, and whatever else lay above that place is moved aside while
it runs. So every stretch of a deep recursion can use the same addresses, if one greenlet that stays put starts each.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, NoReturn

from greenlet import greenlet

from evilpy.heap.heap import Value


def _start_each(stretch: greenlet) -> NoReturn:
    while True:
        stretch = stretch.switch()


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.starter = greenlet(_start_each)


_THREAD = _PerThread()


def start_on_fresh_stack(stretch: greenlet) -> Any:
    """Gives what the switch back to the caller carries."""
    return _THREAD.starter.switch(stretch)


def on_fresh_stack(action: Callable[[], Value]) -> Value:
    def attempt() -> Value | BaseException:
        try:
            return action()
        except BaseException as error:  # a greenlet would swallow the GreenletExit that ends an abandoned fiber
            return error

    outcome: Value | BaseException = start_on_fresh_stack(greenlet(attempt))
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome
