"""Kernels: Python functions that the native tier also turns into machine code, so that hot logic is written once.

A kernel takes the heap and then integers or floats. It may use arithmetic and comparisons, `if`, `while`, `for` over a
`range`, the heap's columns, `heap.copy`, `heap.zero`, `heap.same_bytes`, `min`, `max`, `abs`, module constants, tuples
of integer constants and other kernels. Integers must stay within 64 signed bits, or only their low 64 bits may matter.

Any other statement is allowed too, `raise` above all. Machine code that reaches one gives up, and Python runs the
outermost kernel again from its start. So a kernel does such things before it changes anything.
"""

from __future__ import annotations

from collections.abc import Callable

KERNELS: set[Callable[..., object]] = set()


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    KERNELS.add(function)
    return function


@kernel
def is_compiled() -> bool:
    """True in machine code, where a kernel's own loop is faster than giving up for a call to Python's library."""
    return False
