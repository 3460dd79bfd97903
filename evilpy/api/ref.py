"""Ref: a Ruby object, held from Python. Its evil methods are Ruby's own, reached without a lookup."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

from evilpy.api.conversion import ToPython
from evilpy.api.errors import Misuse, StaleRef
from evilpy.api.views import MethodTable, StructView
from evilpy.evil import chains, internals
from evilpy.evil.editing import METHODS, is_internal, need_class, need_class_or_module, need_slot
from evilpy.evil.lvalues import slot_lvalue
from evilpy.evil.methods import share_table
from evilpy.evil.objects import debug_lines
from evilpy.heap.heap import STATE, Value
from evilpy.heap.id_table import id_serial
from evilpy.heap.pages import is_object
from evilpy.heap.values import WORD_MASK, has_type, is_frozen, is_immediate, type_of
from evilpy.model.classes import singleton_class
from evilpy.model.hierarchy import chain, class_of, obj_class, origin_of, super_of, superclass
from evilpy.vm.conversions import inspect
from evilpy.vm.machine import Machine
from structs.ruby26 import SPECIAL_SHIFT, SYMBOL_FLAG, T_ICLASS, Qnil
lazy from evilpy.api.vm import VM

Chooser = Callable[["Ref", "Ref | None"], object]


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

    def _repr_html_(self) -> str | None:
        return None if self.undone_in else self.vm.dump(self)._repr_html_()

    def to_python(self) -> object:
        with self.vm.looking() as machine:
            return ToPython(machine, self.vm.ref)(self.value)

    def inspect(self) -> str:
        """What Ruby's `inspect` says."""
        with self.vm.looking() as machine:
            if is_internal(machine, self.value):
                return self.vm.summary(self).label
            return inspect(machine, self.value)

    def call(self, name: str, *arguments: object, **keywords: object) -> Ref:
        """Calls a method, as one step."""
        receiver = self.value
        with self.vm.step(f"the call of {name}") as machine:
            values = [self.vm.value_of(argument) for argument in arguments]
            if keywords:
                named = {self.vm.ref(machine.symbol(key)): item for key, item in keywords.items()}
                values.append(self.vm.value_of(named))
            machine.tampered |= any(is_internal(machine, value) for value in (receiver, *values))
            return self.vm.ref(machine.call(receiver, name, *values, keywords=bool(keywords)))

    def _evil(self, name: str, *arguments: object, is_step: bool = True) -> Ref:
        receiver = self.value
        with self.vm.looking(name * is_step) as machine:
            values = [self.vm.value_of(argument) for argument in arguments]
            return self.vm.ref(METHODS[name].call(machine, receiver, values, Qnil, False))

    def _read(self, reader: Callable[[Machine, Value], Value]) -> Ref:
        with self.vm.reading() as machine:
            return self.vm.ref(reader(machine, self.value) or Qnil)

    def _or_none(self) -> Ref | None:
        return None if self.word == Qnil else self

    # The slot

    @property
    def struct(self) -> StructView:
        """A live view of the slot, as the struct that its flags name."""
        with self.vm.reading() as machine:
            if is_immediate(self.value):
                need_slot(machine, self.value, "get the struct of")
            return StructView(self, slot_lvalue(machine, self.value))

    internal = struct

    @property
    def internal_ptr(self) -> int:
        return self.struct._lvalue.address

    @property
    def internal_type(self) -> int:
        with self.vm.reading() as machine:
            return type_of(machine, self.value)

    @property
    def direct_value(self) -> bool:
        return is_immediate(self.value)

    @property
    def flags(self) -> int:
        return int(self.struct.flags)

    @flags.setter
    def flags(self, flags: int) -> None:
        self.struct.flags = flags

    @property
    def frozen(self) -> bool:
        with self.vm.reading() as machine:
            return is_frozen(machine, self.value)

    def unfreeze(self) -> Ref:
        return self._evil("unfreeze")

    def swap(self, other: Ref) -> Ref:
        return self._evil("swap", other)

    def become(self, other: object) -> Ref:
        """Redirects the references that Ruby holds. This Ref keeps the old object."""
        return self._evil("become", other)

    def swap_instance_variables(self, other: Ref) -> Ref:
        return self._evil("swap_instance_variables", other)

    def share_instance_variables(self, source: Ref) -> Ref:
        return self._evil("share_instance_variables", source)

    def segfault(self) -> None:
        self._evil("segfault", is_step=False)

    def evilr_debug_print(self) -> None:
        with self.vm.reading() as machine:
            print(*debug_lines(machine, self.value), sep="\n")

    # Classes

    @property
    def klass(self) -> Ref:
        """What Ruby's `class` says. Assigning is `class=`, with its checks."""
        return self._read(obj_class)

    @klass.setter
    def klass(self, klass: Ref) -> None:
        self._evil("class=", klass)

    @property
    def superclass(self) -> Ref | None:
        return self._read(lambda machine, klass: superclass(machine, need_class(machine, klass)))._or_none()

    @superclass.setter
    def superclass(self, parent: Ref) -> None:
        self._evil("superclass=", parent)

    @property
    def actual_class(self) -> Ref:
        """The klass word, which may be a singleton class."""
        return self._read(class_of)

    @property
    def actual_superclass(self) -> Ref | None:
        """The super word, which may be an include class."""
        return self._read(lambda machine, link: super_of(machine, _need_link(machine, link), 0))._or_none()

    @property
    def actual_ancestors(self) -> list[Ref]:
        with self.vm.reading() as machine:
            return [self.vm.ref(link) for link in chain(machine, _need_link(machine, self.value))]

    @property
    def classification(self) -> list[Ref]:
        with self.vm.reading() as machine:
            return [self.vm.ref(value) for value in internals.classification(machine, self.value)]

    def to_internal_type(self) -> int | None:
        return cast("int | None", self._evil("to_internal_type", is_step=False).to_python())

    def to_module(self) -> Ref:
        return self._evil("to_module")

    as_module = to_module

    def to_class(self, superclass: Ref | None = None) -> Ref:
        return self._evil("to_class", *filter(None, [superclass]))

    def inherit(self, *classes: Ref) -> Ref:
        return self._evil("inherit", *classes)

    def uninclude(self, module: Ref) -> Ref | None:
        return self._evil("uninclude", module)._or_none()

    def unextend(self, module: Ref) -> Ref | None:
        return self._evil("unextend", module)._or_none()

    def include_between(self, module: Ref, choose: Chooser) -> Ref | None:
        """`choose` gets each two neighbours of the chain, and returns True for the place of the module."""
        return self._between(chains.include_between, module, choose)

    def extend_between(self, module: Ref, choose: Chooser) -> Ref | None:
        return self._between(chains.extend_between, module, choose)

    def _between(self, insert: Callable[..., Value], module: Ref, choose: Chooser) -> Ref | None:
        vm, chooses = self.vm, self.vm.guarded(choose)
        with vm.step(insert.__name__) as machine:
            inserted = insert(
                machine,
                self.value,
                vm.value_of(module),
                lambda before, after: bool(chooses(vm.ref(before), vm.ref(after)._or_none())),
            )
            return vm.ref(inserted)._or_none()

    # Singleton classes

    @property
    def singleton_class(self) -> Ref:
        """Made if need be, as in Ruby. `actual_class` only looks."""
        receiver = self.value
        with self.vm.step("singleton_class") as machine:
            found = self.vm.ref(singleton_class(machine, receiver))
        self.vm.history.withdraw_if_empty()
        return found

    @property
    def singleton_class_instance(self) -> Ref | None:
        return self._evil("singleton_class_instance", is_step=False)._or_none()

    def swap_singleton_class(self, other: Ref) -> Ref:
        return self._evil("swap_singleton_class", other)

    def push_singleton_class(self, klass: Ref) -> Ref:
        return self._evil("push_singleton_class", klass)

    def pop_singleton_class(self) -> Ref | None:
        return self._evil("pop_singleton_class")._or_none()

    def set_singleton_class(self, klass: Ref) -> Ref:
        return self._evil("set_singleton_class", klass)

    def dup_singleton_class(self, superclass: Ref | None = None) -> Ref | None:
        return self._evil("dup_singleton_class", *filter(None, [superclass]))._or_none()

    def detach_singleton(self) -> Ref:
        return self._evil("detach_singleton")

    def detach_singleton_class(self) -> Ref:
        return self._evil("detach_singleton_class")

    def remove_singleton_class(self) -> Ref | None:
        return self._evil("remove_singleton_class")._or_none()

    def remove_singleton_classes(self) -> None:
        self._evil("remove_singleton_classes")

    def grab_singleton_methods(self, source: Ref) -> Ref:
        return self._evil("grab_singleton_methods", source)

    # Methods and procs

    @property
    def m_tbl(self) -> MethodTable:
        """The table of a class's own methods. Assigning another class's makes the two share it."""
        return MethodTable(self._read(lambda machine, link: origin_of(machine, _need_link(machine, link))))

    @m_tbl.setter
    def m_tbl(self, table: MethodTable) -> None:
        if not isinstance(table, MethodTable) or table._link.vm is not self.vm:
            raise Misuse("m_tbl takes the m_tbl of another class of this VM")
        with self.vm.step("m_tbl=") as machine:
            share_table(machine, need_class_or_module(machine, self.value), table.address)

    def swap_method_tables(self, other: Ref) -> Ref:
        return self._evil("swap_method_tables", other)

    def force_bind(self, receiver: object) -> Ref:
        return self._evil("force_bind", receiver)

    @property
    def self(self) -> Ref:
        """A Proc's self."""
        return self._evil("self", is_step=False)

    @self.setter
    def self(self, receiver: object) -> None:
        self._evil("self=", receiver)


def _need_link(machine: Machine, value: Value) -> Value:
    return value if has_type(machine, value, T_ICLASS) else need_class_or_module(machine, value)
