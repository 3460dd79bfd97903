"""Fibers. Each is a greenlet, for Python's stack, and has VM frames, handles and running builtins of its own.

A switch exchanges those with the Machine's. A paused fiber's are roots only while its Fiber object is alive.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

from greenlet import GreenletExit, getcurrent, greenlet

from evilpy.heap.arrays import new_array
from evilpy.heap.errors import Raise, Unwind
from evilpy.heap.heap import Value
from evilpy.model.ivars import ivar_get, ivar_set
from evilpy.vm.builtins import Name, builtin, primitive
from evilpy.vm.exceptions import as_unwind
from evilpy.vm.frames import Frame, bottom_frame, proc_to_block
from evilpy.vm.host_stack import start_on_fresh_stack
from evilpy.vm.machine import ActiveBuiltin, Machine
from evilpy.vm.objects import allocate
from evilpy.vm.unwinding import RETURN, Jump
from structs.ruby26 import Qnil

# What a switch carries: the values passed, or an error to raise on the other side.
type Message = tuple[Value, ...] | Unwind

# The heap's budget does not see Python's stacks, so their number starts a collection too.
FEWEST_BEFORE_GC = 1000
MAX_RESUME_DEPTH = 10_000


@dataclass(eq=False)
class Context:
    """What Python keeps of a fiber that has started. While it runs, the Machine has the stacks."""

    fiber: Value  # 0 for the root, whose Fiber is made on demand
    thread: greenlet
    paused_in: greenlet  # a deep recursion goes on in further greenlets; see vm/host_stack.py
    resumer: Context | None = None
    resumed: Context | None = None
    depth: int = 0  # how many resumers are waiting for it
    is_yielding: bool = False
    nesting: int = 0
    frame: Frame = field(default_factory=bottom_frame)
    builtins: list[ActiveBuiltin] = field(default_factory=list)
    handles: list[Value] = field(default_factory=list)

    def innermost(self) -> Context:
        """The end of the chain of fibers that this one is waiting for."""
        context = self
        while context.resumed:
            context = context.resumed
        return context


class Fibers:
    def __init__(self) -> None:
        self.root = self.current = Context(0, getcurrent(), getcurrent())
        self.contexts: dict[Value, Context] = {}
        self.marked: set[Context] = set()  # in this collection
        self.most_before_gc = FEWEST_BEFORE_GC

    def make_current(self, vm: Machine, context: Context) -> None:
        for prepare in vm.before_switch:
            prepare()
        left, self.current = self.current, context
        left.frame, left.builtins, left.handles, left.nesting = vm.frame, vm.active_builtins, vm.handles, vm.nesting
        left.paused_in = getcurrent()
        vm.frame, vm.active_builtins = context.frame, context.builtins
        vm.handles, vm.nesting = context.handles, context.nesting


_FIBERS: WeakKeyDictionary[Machine, Fibers] = WeakKeyDictionary()


def _fibers(vm: Machine) -> Fibers:
    if vm not in _FIBERS:
        _FIBERS[vm] = Fibers()
        vm.collector.root_sources.append(partial(_mark, vm))
        vm.collector.weak_holders.append(partial(_drop_dead, vm))
        vm.on_reset.append(partial(_drop_all, vm))
    return _FIBERS[vm]


# Collection


def _reachable(vm: Machine) -> Iterator[Context]:
    """Goes both ways, tracing in between, so that a long pipeline of fibers takes one round in either order."""
    fibers = _fibers(vm)
    yield fibers.root
    yield fibers.current
    for context in (*fibers.contexts.values(), *reversed(fibers.contexts.values())):
        if context not in fibers.marked and vm.collector.is_live(context.fiber):
            yield context
            vm.collector.trace()


def _mark(vm: Machine) -> None:
    fibers = _fibers(vm)
    for context in _reachable(vm):
        if context not in fibers.marked:
            fibers.marked.add(context)
            vm.collector.mark(each.fiber for each in (context, context.resumer, context.resumed) if each)
            if context is not fibers.current:
                vm.mark_frames(context.frame, context.builtins)
                vm.collector.mark(context.handles)


def _drop_dead(vm: Machine) -> None:
    fibers = _fibers(vm)
    for context in [context for context in fibers.contexts.values() if context not in fibers.marked]:
        _abandon(vm, context)
    fibers.marked.clear()
    fibers.most_before_gc = max(2 * len(fibers.contexts), FEWEST_BEFORE_GC)


def _drop_all(vm: Machine) -> None:
    fibers = _fibers(vm)
    if fibers.current is fibers.root:
        for context in list(fibers.contexts.values()):
            vm.effects.add("suspended fibers, which cannot be resumed")
            _abandon(vm, context)


def _abandon(vm: Machine, context: Context) -> None:
    """Unwinds the Python stack alone. As in CRuby, the fiber's ensure clauses never run."""
    fibers = _fibers(vm)
    running = fibers.current
    del fibers.contexts[context.fiber]
    context.thread.parent = getcurrent()
    fibers.make_current(vm, context)
    try:
        context.paused_in.throw(GreenletExit)
    finally:
        fibers.make_current(vm, running)


# Switching


def _set_state(vm: Machine, fiber: Value, state: str) -> None:
    ivar_set(vm, fiber, vm.intern("state"), vm.symbol(state))


def _context(vm: Machine, fiber: Value) -> Context | None:
    fibers = _fibers(vm)
    return fibers.root if fiber == _root_fiber(vm) else fibers.contexts.get(fiber)


def _root_fiber(vm: Machine) -> Value:
    return ivar_get(vm, vm.core_class("Fiber"), vm.intern("__root__"))


@primitive
def fiber_state(vm: Machine, fiber: Value) -> Name:
    """The heap knows whether a fiber has started and ended. Python knows the rest, unless an undo made it forget."""
    context = _context(vm, fiber)
    if context is _fibers(vm).current:
        return "resumed"
    if context:
        return "resuming" if context.resumed else "yielding" if context.is_yielding else "transferring"
    state = ivar_get(vm, fiber, vm.intern("state"))
    if state == Qnil:
        raise Raise("FiberError", "uninitialized Fiber")
    return "forgotten" if state == vm.symbol("started") else vm.symbol_name(state)


FORGOTTEN = "this fiber was paused before an undo or a redo, so its stack is gone and it cannot go on"
CANNOT_RESUME = {
    "terminated": "attempt to resume a terminated fiber",
    "resumed": "attempt to resume the current fiber",
    "resuming": "attempt to resume a resuming fiber",
    "transferring": "attempt to resume a transferring fiber",
    "forgotten": FORGOTTEN,
}
CANNOT_TRANSFER = {
    "terminated": "dead fiber called",
    "resuming": "attempt to transfer to a resuming fiber",
    "yielding": "attempt to transfer to a yielding fiber",
    "forgotten": FORGOTTEN,
}


def _ready(vm: Machine, fiber: Value, refusals: dict[str, str]) -> Context:
    if refusal := refusals.get(fiber_state(vm, fiber)):
        raise Raise("FiberError", refusal)
    if context := _context(vm, fiber):
        return context
    fibers = _fibers(vm)
    _set_state(vm, fiber, "started")
    # A greenlet may not be its own ancestor, so the root is every fiber's parent until the fiber ends.
    thread = greenlet(parent=getcurrent() if fibers.current is fibers.root else fibers.root.paused_in)
    context = fibers.contexts[fiber] = Context(fiber, thread, thread)
    if len(fibers.contexts) > fibers.most_before_gc and vm.collector.enabled:
        vm.collector.request()
    return context


def _switch(vm: Machine, context: Context, message: Message) -> Value:
    """Runs another fiber until this one is switched back to, and gives what that switch carried."""
    _fibers(vm).make_current(vm, context)
    reply: Message
    if context.paused_in:  # a greenlet is false until it starts
        reply = context.paused_in.switch([message])[0]
    else:
        context.thread.run = partial(_run, vm, context, message)
        reply = start_on_fresh_stack(context.thread)[0]
    vm.interrupt[0] = 1  # only a safepoint of its own drops this fiber's handles, and other fibers may take them all
    if isinstance(reply, Unwind):
        vm.keep(getattr(reply, "exception", 0))
        raise reply
    return new_array(vm, reply) if len(reply) > 1 else vm.keep(reply[0]) if reply else Qnil


def _run(vm: Machine, context: Context, message: Message) -> list[Message]:
    """A fiber's whole life. What a greenlet returns goes to its parent."""
    try:
        if not isinstance(message, Unwind):
            block = proc_to_block(vm, ivar_get(vm, context.fiber, vm.intern("block")))
            message = (vm.call_block(block, *message),)
    except (Exception, KeyboardInterrupt) as error:
        message = as_unwind(vm, error)
    fibers = _fibers(vm)
    following = _leave_resumer(context) or fibers.root.innermost()
    del fibers.contexts[context.fiber]
    _set_state(vm, context.fiber, "terminated")
    fibers.make_current(vm, following)
    context.thread.parent = following.paused_in
    return [message]


def _leave_resumer(context: Context) -> Context | None:
    resumer, context.resumer = context.resumer, None
    if resumer:
        resumer.resumed = None
    return resumer


def _resume(vm: Machine, fiber: Value, message: Message) -> Value:
    current = _fibers(vm).current
    if current.depth == MAX_RESUME_DEPTH:
        raise Raise("SystemStackError", "stack level too deep")
    context = _ready(vm, fiber, CANNOT_RESUME)
    context.depth = current.depth + 1
    context.resumer, current.resumed, context.is_yielding = current, context, False
    return _switch(vm, context, message)


@builtin("Fiber#resume")
def resume(vm: Machine, self: Value, *values: Value) -> Value:
    return _resume(vm, self, values)


@builtin("Fiber#transfer")
def transfer(vm: Machine, self: Value, *values: Value) -> Value:
    return _switch(vm, _ready(vm, self, CANNOT_TRANSFER), values)


@builtin("Fiber.yield")
def yield_(vm: Machine, self: Value, *values: Value) -> Value:
    current = _fibers(vm).current
    resumer = _leave_resumer(current)
    if not resumer:
        raise Raise("FiberError", "attempt to yield on a not resumed fiber")
    current.is_yielding = True
    return _switch(vm, resumer, values)


@primitive
def fiber_current(vm: Machine) -> Value:
    if fiber := _fibers(vm).current.fiber:
        return fiber
    if _root_fiber(vm) == Qnil:
        klass = vm.core_class("Fiber")
        ivar_set(vm, klass, vm.intern("__root__"), allocate(vm, klass))
    return _root_fiber(vm)


def _interrupt(vm: Machine, fiber: Value, unwind: Unwind) -> Value:
    """Unwinds a fiber that has started, or the one that it is waiting for."""
    context = _context(vm, fiber)
    if context and not context.innermost().is_yielding:
        return _switch(vm, context.innermost(), unwind)
    return _resume(vm, fiber, unwind)


@primitive
def fiber_raise(vm: Machine, fiber: Value, exception: Value) -> Value:
    return _interrupt(vm, fiber, Raise.of(exception))


@primitive
def fiber_kill(vm: Machine, fiber: Value) -> None:
    """Returns from the fiber's first frame, which runs its ensure clauses."""
    _interrupt(vm, fiber, Jump(RETURN, 1, Qnil))
