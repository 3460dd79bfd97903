"""The optimiser: hot bytecode to IR with version guards, and then to machine code on the same heap."""

from __future__ import annotations

import os
from typing import Literal

from evilpy.jit.report import Report
from evilpy.jit.tiers import Jit
from evilpy.vm.machine import Machine

__all__ = ["Mode", "Report", "attach", "report_of"]

Mode = bool | Literal["eager"]


def attach(vm: Machine, mode: Mode) -> None:
    """In eager mode everything is compiled on its first call. That is slow, and is for comparing the tiers."""
    if mode:
        vm.jit = Jit(vm, is_eager="eager" in (mode, os.environ.get("EVILPY_JIT")))


def report_of(vm: Machine) -> Report:
    """What the optimiser has done so far, which is nothing if it is off."""
    return vm.jit.report if isinstance(vm.jit, Jit) else Report()
