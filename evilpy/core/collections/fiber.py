"""Fibers. Each is a greenlet, for Python's stack, and has VM frames, handles and running builtins of its own.

A switch exchanges those with the Machine's. A paused fiber's are roots only while its Fiber object is alive.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

from greenlet import GreenletExit, getcurrent, greenlet

from evilpy.heap.arrays import ary_values, new_array
from evilpy.heap.errors import Raise, Unwind
from evilpy.heap.heap import Value
from evilpy.model.ivars import ivar_get, ivar_set
from evilpy.vm.builtins import Name, builtin, primitive
from evilpy.vm.exceptions import as_unwind
from evilpy.vm.frames import Frame, bottom_frame, proc_to_block
from evilpy.vm.machine import ActiveBuiltin, Machine
from evilpy.vm.objects import allocate
from evilpy.vm.unwinding import RETURN, Jump
from structs.ruby26 import Qnil


@dataclass
class Context:
    """What Python keeps of a fiber that has started."""

    fiber: Value
    thread: greenlet
    nesting: int = 0  # it starts on top of its resumer's C stack, so it counts on from there
    paused_in: greenlet | None = None  # a deep recursion goes on in further greenlets; see vm/host_stack.py
    frame: Frame = field(default_factory=bottom_frame)
    builtins: list[ActiveBuiltin] = field(default_factory=list)
    handles: list[Value] = field(default_factory=list)

    def exchange(self, vm: Machine) -> None:
        """Swaps stacks with the Machine. So while a fiber runs, its Context holds the stacks of its resumer."""
        vm.frame, self.frame = self.frame, vm.frame
        vm.active_builtins, self.builtins = self.builtins, vm.active_builtins
        vm.handles, self.handles = self.handles, vm.handles
        vm.nesting, self.nesting = self.nesting, vm.nesting


@dataclass
class Fibers:
    contexts: dict[Value, Context] = field(default_factory=dict)
    running: list[Context] = field(default_factory=list)  # each was resumed by the one before it
    marked: set[Value] = field(default_factory=set)  # in this collection


_FIBERS: WeakKeyDictionary[Machine, Fibers] = WeakKeyDictionary()


def _fibers(vm: Machine) -> Fibers:
    if vm not in _FIBERS:
        _FIBERS[vm] = Fibers()
        vm.collector.root_sources.append(partial(_mark, vm))
        vm.collector.weak_holders.append(partial(_drop_dead, vm))
        vm.on_reset.append(partial(_drop_all, vm))
    return _FIBERS[vm]


def _mark(vm: Machine) -> None:
    fibers = _fibers(vm)
    vm.collector.mark(context.fiber for context in fibers.running)
    for fiber, context in fibers.contexts.items():
        if fiber not in fibers.marked and vm.collector.is_live(fiber):
            fibers.marked.add(fiber)
            vm.mark_frames(context.frame, context.builtins)
            vm.collector.mark(context.handles)


def _drop_dead(vm: Machine) -> None:
    fibers = _fibers(vm)
    for fiber in fibers.contexts.keys() - fibers.marked:
        _abandon(vm, fibers.contexts.pop(fiber))
    fibers.marked.clear()


def _drop_all(vm: Machine) -> None:
    fibers = _fibers(vm)
    for fiber in fibers.contexts.keys() - {context.fiber for context in fibers.running}:
        _abandon(vm, fibers.contexts.pop(fiber))


def _abandon(vm: Machine, context: Context) -> None:
    """Unwinds the Python stack alone. As in CRuby, the fiber's ensure clauses never run."""
    context.thread.parent = getcurrent()
    context.exchange(vm)
    try:
        (context.paused_in or context.thread).throw(GreenletExit)
    finally:
        context.exchange(vm)


def _body(vm: Machine, fiber: Value, arguments: Value) -> Value | Unwind:
    try:
        block = proc_to_block(vm, ivar_get(vm, fiber, vm.intern("block")))
        return vm.call_block(block, *ary_values(vm, arguments))
    except (Exception, KeyboardInterrupt) as error:
        return as_unwind(vm, error)


def _state(vm: Machine, fiber: Value) -> str:
    """The heap only knows whether a fiber has started and ended. Python knows the rest, unless an undo made it forget."""
    state = ivar_get(vm, fiber, vm.intern("state"))
    if state == Qnil:
        raise Raise("FiberError", "uninitialized Fiber")
    fibers = _fibers(vm)
    if fiber == fiber_current(vm):
        return "resumed"
    if (name := vm.symbol_name(state)) != "started":
        return name
    if context := fibers.contexts.get(fiber):
        return "resuming" if any(context is running for running in fibers.running) else "suspended"
    return "forgotten"


REFUSALS = {
    "terminated": "attempt to resume a terminated fiber",
    "resumed": "attempt to resume the current fiber",
    "resuming": "attempt to resume a resuming fiber",
    "forgotten": "this fiber was paused before an undo or a redo, so its stack is gone and it cannot go on",
}


def _switch_to(vm: Machine, fiber: Value, message: Value | Unwind) -> Value:
    """Runs a fiber until it yields or ends. It gets `message` as the result of its Fiber.yield, or as an error."""
    fibers = _fibers(vm)
    if refusal := REFUSALS.get(_state(vm, fiber)):
        raise Raise("FiberError", refusal)
    if fiber not in fibers.contexts:
        ivar_set(vm, fiber, vm.intern("state"), vm.symbol("started"))
        fibers.contexts[fiber] = Context(fiber, greenlet(partial(_body, vm, fiber)), vm.nesting)
    context = fibers.contexts[fiber]
    context.thread.parent = getcurrent()
    fibers.running.append(context)
    context.exchange(vm)
    try:
        reply: Value | Unwind = (context.paused_in or context.thread).switch(message)
    finally:
        context.exchange(vm)
        fibers.running.pop()
    if context.thread.dead:
        del fibers.contexts[fiber]
        ivar_set(vm, fiber, vm.intern("state"), vm.symbol("terminated"))
    return _received(vm, reply)


def _received(vm: Machine, message: Value | Unwind) -> Value:
    if isinstance(message, Unwind):
        vm.keep(getattr(message, "exception", 0))
        raise message
    return vm.keep(message)


def _packed(vm: Machine, values: tuple[Value, ...]) -> Value:
    return new_array(vm, values) if len(values) > 1 else values[0] if values else Qnil


@builtin("Fiber#resume")
def resume(vm: Machine, self: Value, *values: Value) -> Value:
    return _switch_to(vm, self, _packed(vm, values) if self in _fibers(vm).contexts else new_array(vm, values))


@builtin("Fiber.yield")
def yield_(vm: Machine, self: Value, *values: Value) -> Value:
    running = _fibers(vm).running
    if not running:
        raise Raise("FiberError", "attempt to yield on a not resumed fiber")
    resumer = running[-1].thread.parent
    assert resumer is not None
    running[-1].paused_in = getcurrent()
    return _received(vm, resumer.switch(_packed(vm, values)))


@primitive
def fiber_current(vm: Machine) -> Value:
    if running := _fibers(vm).running:
        return running[-1].fiber
    klass, name = vm.core_class("Fiber"), vm.intern("__root__")
    if ivar_get(vm, klass, name) == Qnil:
        ivar_set(vm, klass, name, root := allocate(vm, klass))
        ivar_set(vm, root, vm.intern("state"), vm.symbol("resuming"))
    return ivar_get(vm, klass, name)


@primitive
def fiber_state(vm: Machine, fiber: Value) -> Name:
    return _state(vm, fiber)


@primitive
def fiber_raise(vm: Machine, fiber: Value, exception: Value) -> Value:
    return _switch_to(vm, fiber, Raise.of(exception))


@primitive
def fiber_kill(vm: Machine, fiber: Value) -> None:
    """Returns from the fiber's first frame, which runs its ensure clauses."""
    stop = Jump(RETURN, 1, Qnil)
    if fiber == fiber_current(vm):
        raise stop
    _switch_to(vm, fiber, stop)
