"""The one thread, its locks and its fibers."""

from __future__ import annotations

from evilpy.cext.api.callbacks import rb_proc_new
from evilpy.cext.boundary import Call
from evilpy.cext.core_methods import call_core
from evilpy.cext.signatures import Callback, Id, Values, Word, api, declare, forward, forward_module
from evilpy.heap.heap import Value
from evilpy.vm.interpreter import safepoint
from evilpy.vm.invocation import to_block
from evilpy.vm.machine import Machine

forward_module("Thread", 0, rb_thread_current="current", rb_thread_main="main")


@api
def rb_thread_local_aref(vm: Machine, thread: Value, name: Id) -> Value:
    return call_core(vm, "Thread", "[]", thread, vm.id_symbol(name))


@api
def rb_thread_local_aset(vm: Machine, thread: Value, name: Id, value: Value) -> Value:
    call_core(vm, "Thread", "[]=", thread, vm.id_symbol(name), value)
    return value


@declare("rb_thread_schedule")
def rb_thread_check_ints(vm: Machine) -> None:
    """Lets Ctrl-C stop a long loop in C."""
    if vm.interrupt[0]:
        safepoint(vm)


forward_module("Thread::Mutex", 0, rb_mutex_new="new")
forward("Thread::Mutex", 0, rb_mutex_lock="lock", rb_mutex_unlock="unlock")
forward("Thread::Mutex", 0, rb_mutex_trylock="try_lock", rb_mutex_locked_p="locked?")


@api
def rb_mutex_synchronize(call: Call, mutex: Value, function: Callback, word: Word) -> Word:
    call_core(call.vm, "Thread::Mutex", "lock", mutex)
    try:
        return call.inner("a callback").run(function, word)
    finally:
        call_core(call.vm, "Thread::Mutex", "unlock", mutex)


forward_module("Fiber", 0, rb_fiber_current="current")
forward("Fiber", 0, rb_fiber_alive_p="alive?")


@api
def rb_fiber_new(call: Call, function: Callback, word: Word) -> Value:
    vm = call.vm
    return vm.call(vm.core_class("Fiber"), "new", block=to_block(vm, rb_proc_new(call, function, word)))


@api
def rb_fiber_resume(vm: Machine, fiber: Value, arguments: Values) -> Value:
    return call_core(vm, "Fiber", "resume", fiber, *arguments)


@api
def rb_fiber_yield(vm: Machine, arguments: Values) -> Value:
    return vm.call(vm.core_class("Fiber"), "yield", *arguments)


@api
def evilpy_freeze_deeply(call: Call, value: Value) -> Value:
    return call.vm.call(call.runtime.support, "freeze_deeply", value)
