"""Failures of the operating system, as Ruby's Errno exceptions."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from evilpy.heap.errors import Raise
from evilpy.heap.values import fixnum
from evilpy.vm.machine import Machine


def system_error(vm: Machine, number: int | None, detail: str = "") -> Raise:
    number = number if number and number in errno.errorcode else errno.EIO
    name = f"Errno::{errno.errorcode[number]}"
    vm.core_class(name)  # Errno is autoloaded, and no Ruby may run later, while the exception is made
    return Raise(name, f"{os.strerror(number)} {detail}".rstrip(), errno=fixnum(number))


@contextmanager
def system_call(vm: Machine, function: str, path: str) -> Iterator[None]:
    """`function` is the C function that CRuby's message names."""
    try:
        yield
    except OSError as error:
        raise system_error(vm, error.errno, f"@ {function} - {path}") from None
