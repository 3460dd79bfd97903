"""What the inspection layer cannot read from the buffer: the frames, and the names behind handles."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from evilpy.heap.heap import Value
from evilpy.inspection import Host, Inspector, open_vm
from evilpy.vm.builtins import CoreMethod
from evilpy.vm.machine import Machine


def inspector_of(vm: Machine, held: Callable[[], Iterable[Value]] = tuple) -> Inspector:
    """`held` gives the objects that Python holds."""

    def roots() -> Iterator[tuple[str, Value]]:
        yield from vm.held_by_c()
        for frame in vm.frames():
            iseq = frame.code.iseq
            yield from (
                (f"<{iseq.name}'s {name}>", value) for name, value in zip(iseq.locals, frame.locals, strict=False)
            )
            yield f"<{iseq.name}'s self>", frame.self

    def pins() -> Iterator[tuple[str, Value]]:
        yield from (("<a Ref in Python>", value) for value in held())
        yield from (("<the operand stack>", value) for frame in vm.frames() for value in frame.stack)

    def iseq_label(handle: int) -> str:
        iseq = vm.iseqs[handle].iseq
        return f"{iseq.name} at {iseq.path}:{iseq.line}"

    def cfunc_label(handle: int) -> str:
        body = vm.functions[handle]
        if isinstance(body, CoreMethod):
            return f"{body.path}:{body.line}"
        return body.label if body else ""

    host = Host(roots, pins, iseq_label, cfunc_label, lambda handle: vm.iseqs[handle].iseq.locals)
    return open_vm(vm.memory.buffer, host)
