"""What every object can do."""

from __future__ import annotations

from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.model.hierarchy import is_kind_of, obj_class
from evilpy.vm.builtins import ModuleValue, Name, builtin
from evilpy.vm.invocation import FRAME_PUSHED, start_call
from evilpy.vm.machine import Machine
from evilpy.vm.objects import allocate


@builtin("BasicObject#==", "BasicObject#equal?", "Kernel#eql?")
@kernel
def is_same(vm: Machine, self: Value, other: Value) -> bool:
    return self == other


@builtin("Kernel#class")
@kernel
def class_(vm: Machine, self: Value) -> Value:
    return obj_class(vm, self)


@builtin("Kernel#is_a?", "Kernel#kind_of?")
@kernel
def is_a(vm: Machine, self: Value, module: ModuleValue) -> bool:
    return is_kind_of(vm, self, module)


@builtin("BasicObject#__send__", "Kernel#send")
def send(vm: Machine, self: Value, name: Name, *arguments: Value, block: Value, keywords: bool) -> Value:
    return start_call(vm, self, vm.intern(name), list(arguments), block, keywords)


@builtin("Class#new")
def new(vm: Machine, self: Value, *arguments: Value, block: Value, keywords: bool) -> Value:
    instance = allocate(vm, self)
    if start_call(vm, instance, vm.intern("initialize"), list(arguments), block, keywords) != FRAME_PUSHED:
        return instance
    vm.frame.result = instance
    return FRAME_PUSHED
