"""An instruction that stays in Python: machine code calls the interpreter's handler for it, and carries on."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

from evilpy.compiler.opcodes import BRANCHES, TERMINATORS, stack_effect
from evilpy.jit.ir import INT
from evilpy.jit.operands import block_of, real
from evilpy.jit.snapshots import SELF, Virtual
from evilpy.jit.translator import Translator
from evilpy.jit.units import Request
from evilpy.vm.code import INSTRUCTIONS, Handler
from evilpy.vm.frames import Frame
from evilpy.vm.instructions.calls import CallSite
from evilpy.vm.machine import Machine

# These change the frame itself, or are too rare in hot code to be worth a stand-in for it.
NEEDS_FRAME = BRANCHES | TERMINATORS | {"once", "newlambda", "defineclass", "definemethod", "definesmethod"}
MOST_NOTED = 12  # combinations of kinds, past which another will hardly change the code
READS_FRAME = ("invokesuper", "invokeblock", "defined", "getinstancevariable", "setinstancevariable")


def literal_block(t: Translator, iseq: int) -> Virtual:
    return Virtual("block", (t.value(iseq),), t.activation)


def _taking_block(handler: Handler, site: CallSite) -> Handler:
    """Machine code has made the call's block already, and passes it as if by `&`."""
    twin = copy(site)
    twin.info, twin.block = site.info._replace(block=None, block_arg=True), 0

    def handle(vm: Machine, frame: Frame, _: CallSite) -> int | None:
        signal = handler(vm, frame, twin)
        if twin.klass and not site.klass:
            site.method = twin.method  # for backtraces
        return signal

    return handle


def run_in_python(t: Translator, *notes: Callable[[Frame], None]) -> None:
    code, t.fallback = t.activation.code, None
    instruction = code.iseq.instructions[t.pc]
    if instruction.name in NEEDS_FRAME:
        t.leave("unsupported")
    operand: Any = code.instructions[t.pc][1]
    pops, pushes = stack_effect(instruction)
    if instruction.name in READS_FRAME:
        real(t, t.row[SELF])
        if instruction.name.startswith("invoke"):
            real(t, block_of(t, t.activation))
    operands = [real(t, t.top(pops)[index]) for index in range(pops)]
    handler = INSTRUCTIONS[instruction.name][0]
    if isinstance(operand, CallSite) and operand.block:
        operands.append(real(t, literal_block(t, operand.block)))
        handler = _taking_block(handler, operand)
    if isinstance(operand, CallSite) and not notes and len(t.profile.seen) < MOST_NOTED:
        notes = (partial(t.compiler.note_operands, t.unit, t.profile, len(t.profile.seen), instruction),)
    name = f"{instruction.name} {getattr(instruction.operand, 'name', '')}".rstrip()
    request = Request(name, t.spill(pops), handler, operand, len(operands), list(notes))
    t.emit("python", INT, *operands, data=request)
    t.after_call([t.emit("received", INT, data=index) for index in range(pushes)])
