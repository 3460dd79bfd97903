"""What all named edits share: how they are declared, how they refuse, and how their words reach the journal.

An edit checks first and then calls `touch` on the bytes that it may change. It leaves the heap sound. Where it cannot
be sure of that, it sets `tampered`, so that from then on the VM verifies what it reads.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from evilpy.heap import journal
from evilpy.heap.errors import Refusal
from evilpy.heap.heap import WORD, Edit, Value
from evilpy.heap.pages import SLOT_SIZE, is_object
from evilpy.heap.values import WORD_MASK, has_type, is_immediate, type_of
from evilpy.model.classes import class_name, module_name
from evilpy.model.hierarchy import class_of, is_module
from evilpy.vm.builtins import DECLARATIONS, Builtin, Declaration
from evilpy.vm.machine import Machine
from structs.ruby26 import T_CLASS, T_ICLASS, T_IMEMO, T_MODULE, Qnil
lazy from evilpy.evil.dry_run import rehearse

# Both Ruby's methods and Ref's are these, by their names in Ruby.
METHODS: dict[str, Builtin] = {}


class NamedEdit(Builtin):
    def __init__(self, function: Callable[..., object], name: str) -> None:
        super().__init__(function, has_receiver=True)
        self.name = name

    def call(self, vm: Machine, receiver: Value, arguments: list[Value], block: Value, keywords: bool) -> Value:
        return perform(vm, self.name, partial(super().call, vm, receiver, arguments, block, keywords))


def _declare[Function: Callable[..., object]](names: tuple[str, ...], is_edit: bool, function: Function) -> Function:
    name = names[0].rpartition("#")[2]
    METHODS[name] = body = NamedEdit(function, name) if is_edit else Builtin(function, has_receiver=True)
    DECLARATIONS[function.__module__].append(Declaration(names, body, private=False))
    return function


def edit[Function: Callable[..., object]](*names: str) -> Callable[[Function], Function]:
    """A builtin whose whole body is one edit."""
    return partial(_declare, names, True)


def query[Function: Callable[..., object]](*names: str) -> Callable[[Function], Function]:
    """A builtin that only reads, or that calls `perform` itself."""
    return partial(_declare, names, False)


def perform(vm: Machine, action: str, change: Callable[[], Value], by_hand: bool = False) -> Value:
    """An edit `by_hand` is sound, but like a raw write it is one that CRuby's caches would not hear of."""
    if vm.dry_run is not None:
        rehearse(vm, vm.dry_run, action, partial(perform, vm, action, change, by_hand))
        return Qnil
    outer, vm.touched = vm.touched, {}
    try:
        return change()
    finally:
        touched, vm.touched, location = vm.touched, outer, vm.location()
        kind = "by hand" if by_hand else "named"
        for address, word in touched.items():
            if vm.word[address] != word:
                before = (word & WORD_MASK).to_bytes(WORD, "little")
                journal.record(vm, Edit(address, before, vm.read(address, WORD), action, location, kind))


def touch(vm: Machine, address: int, size: int = SLOT_SIZE) -> None:
    """Whichever of these words the edit changes are journalled, and outdate the caches that were read from them."""
    for word in range(address, address + size, WORD):
        vm.touched.setdefault(word, vm.word[word])


def put(vm: Machine, address: int, word: int) -> None:
    touch(vm, address, WORD)
    vm.word[address] = word


# Refusals


def refuse(reason: str, class_name: str = "TypeError") -> Refusal:
    return Refusal(class_name, reason)


def describe(vm: Machine, value: Value) -> str:
    if value == Qnil:
        return "nil"
    return module_name(vm, value) if is_module(vm, value) else f"an instance of {class_name(vm, value)}"


def is_internal(vm: Machine, value: Value) -> bool:
    """Something that has a slot but that Ruby code must never hold."""
    return is_object(vm, value) and (type_of(vm, value) in (T_ICLASS, T_IMEMO) or not vm.klass[value])


def need_slot(vm: Machine, value: Value, action: str) -> Value:
    if is_immediate(value):
        raise refuse(f"can't {action} {describe(vm, value)}: it is an immediate value, which has no slot")
    if is_internal(vm, value):
        raise refuse(f"can't {action} one of the VM's internal objects")
    class_of(vm, value)  # which faults on a broken header
    return value


def need_class(vm: Machine, value: Value) -> Value:
    if not has_type(vm, value, T_CLASS):
        raise refuse(f"expected a class, not {describe(vm, value)}")
    return value


def need_module(vm: Machine, value: Value) -> Value:
    if not has_type(vm, value, T_MODULE):
        raise refuse(f"expected a module, not {describe(vm, value)}")
    return value


def need_class_or_module(vm: Machine, value: Value) -> Value:
    if not is_module(vm, value):
        raise refuse(f"expected a class or module, not {describe(vm, value)}")
    return value
