"""Ref: a Ruby object, held from Python."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evilpy.api.conversion import ToPython
from evilpy.api.errors import StaleRef
from evilpy.heap.heap import STATE, Value
from evilpy.heap.id_table import id_serial
from evilpy.heap.pages import is_object
from evilpy.heap.values import WORD_MASK, is_immediate
from evilpy.vm.conversions import inspect
from evilpy.vm.machine import Machine
from structs.ruby26 import SPECIAL_SHIFT, SYMBOL_FLAG

if TYPE_CHECKING:
    from evilpy.api.vm import VM


class Ref:
    """Keeps its object alive. Two Refs are equal when they hold the same object."""

    __slots__ = ("__weakref__", "since", "undone_in", "vm", "word")

    def __init__(self, vm: VM, word: Value, since: int) -> None:
        self.vm = vm
        self.word = word
        self.since = since  # the step that it was made in
        self.undone_in = ""

    @property
    def value(self) -> Value:
        """The VALUE, as the machine's functions take it."""
        if self.undone_in:
            raise StaleRef(f"this Ref's object no longer exists: it was made by {self.undone_in}, which was undone")
        return self.word

    @property
    def address(self) -> int:
        """The slot's offset in the buffer. For an immediate, the tagged word itself."""
        return self.value & WORD_MASK

    def exists_in(self, machine: Machine) -> bool:
        if self.word & 0xFF == SYMBOL_FLAG:
            return id_serial(self.word >> SPECIAL_SHIFT) <= machine.vm_last_id[STATE]
        return is_immediate(self.word) or is_object(machine, self.word)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ref):
            return NotImplemented
        return (self.vm, self.word, self.undone_in) == (other.vm, other.word, other.undone_in)

    def __hash__(self) -> int:
        return hash(self.word)

    def __repr__(self) -> str:
        """Read from the bytes. No Ruby runs, so any heap can be shown."""
        if self.undone_in:
            return f"<Ref undone with {self.undone_in}>"
        return f"<Ref {self.vm.inspector.summary(self.address).label}>"

    def to_python(self) -> object:
        with self.vm.looking() as machine:
            return ToPython(machine, self.vm.ref)(self.value)

    def inspect(self) -> str:
        """What Ruby's `inspect` says."""
        with self.vm.looking() as machine:
            return inspect(machine, self.value)

    def call(self, name: str, *arguments: object, **keywords: object) -> Ref:
        """Calls a method, as one step."""
        receiver = self.value
        with self.vm.step(f"call of {name}") as machine:
            values = [self.vm.value_of(argument) for argument in arguments]
            if keywords:
                values.append(self.vm.value_of({self.vm.ref(machine.symbol(key)): item for key, item in keywords.items()}))
            return self.vm.ref(machine.call(receiver, name, *values, keywords=bool(keywords)))
