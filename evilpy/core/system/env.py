"""The environment's variables."""

from __future__ import annotations

import errno
import os
import sys
import time

from evilpy.core.system.errors import system_error
from evilpy.heap.hashes import new_hash
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_text
from evilpy.heap.values import freeze
from evilpy.vm.builtins import primitive
from evilpy.vm.machine import Machine


@primitive
def environment(vm: Machine) -> Value:
    pairs = [(new_text(vm, name), freeze(vm, new_text(vm, text))) for name, text in os.environ.items()]
    return new_hash(vm, pairs)


@primitive
def environment_get(vm: Machine, name: str) -> str | None:
    return os.environ.get(name)


@primitive
def environment_set(vm: Machine, name: str, text: str | None) -> None:
    vm.effects.add("changes to ENV")
    try:
        if text is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = text
    except OSError, ValueError:
        raise system_error(vm, errno.EINVAL, f"- setenv({name})") from None
    if name == "TZ" and sys.platform != "win32":
        time.tzset()
