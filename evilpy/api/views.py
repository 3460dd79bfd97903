"""Live views of the heap's structs and method tables. Each write is a step that can be undone."""

from __future__ import annotations

import operator
from collections.abc import Iterator, MutableMapping
from typing import Any

import construct

from evilpy.api.errors import Misuse
from evilpy.evil import lvalues
from evilpy.evil.lvalues import Lvalue
from evilpy.evil.methods import entries_of, entry_of, need_entry, set_entry
from evilpy.heap.errors import Corruption, Raise
from structs.c import Pointer, Reference
from structs.layout import members
lazy from evilpy.api.ref import Ref


class StructView:
    """A struct, union or array. Members have their C names; `as` is also `as_`, and any of them is `view["name"]`."""

    _ref: Ref
    _lvalue: Lvalue

    def __init__(self, ref: Ref, lvalue: Lvalue) -> None:
        vars(self).update(_ref=ref, _lvalue=lvalue)

    def _part(self, key: str | int) -> Lvalue:
        self._ref.value  # noqa: B018 (raises if the object was undone)
        try:
            if not isinstance(key, str):
                return lvalues.element(self._lvalue, operator.index(key))
            if not self._lvalue.is_aggregate:
                raise AttributeError(f"{self._lvalue.path} has elements, not members")
            return lvalues.member(
                self._ref.vm.machine, self._lvalue, key if key == "origin_" else key.removesuffix("_")
            )
        except Corruption as fault:
            with self._ref.vm.looking():
                raise fault from None
        except Raise as error:
            raise (AttributeError if isinstance(key, str) else IndexError)(error.message) from None

    def __getitem__(self, key: str | int) -> Any:
        part, ref = self._part(key), self._ref
        if not part.is_number:
            return StructView(ref, part)
        with ref.vm.reading() as machine:
            if isinstance(part.kind, Pointer):
                return Address(ref, lvalues.target(machine, part))
            return lvalues.load(machine, part)

    def __setitem__(self, key: str | int, content: object) -> None:
        """A raw write of a number or, to a VALUE, of a Ref."""
        part, vm = self._part(key), self._ref.vm
        if isinstance(content, MethodTable):
            content = content.address
        elif isinstance(part.kind, Reference | Pointer) and isinstance(content, type(self._ref)):
            content = vm.address_of(content)
        if not isinstance(content, int | float):
            raise Misuse(f"{part.path} holds a number, not a {type(content).__name__}")
        with vm.step(f"the write to {part.path}") as machine:
            lvalues.store(machine, part, content)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, content: object) -> None:
        self[name] = content

    def __iter__(self) -> Iterator[Any]:
        if not isinstance(self._lvalue.kind, construct.Array):
            raise Misuse(f"{self._lvalue.path or 'a struct'} is not an array, so it has no length to go by")
        return (self[index] for index in range(self._lvalue.kind.count))

    def __dir__(self) -> list[str]:
        names = [name for name, _, _ in members(self._lvalue.kind)] if self._lvalue.is_aggregate else []
        return [f"{name}_" if name in ("as", "def") else name for name in names]

    def __repr__(self) -> str:
        with self._ref.vm.reading() as machine:
            return f"<{lvalues.summary(machine, self._lvalue)}>"


class Address(int, StructView):
    """A pointer: a number that also has the members and the elements of what it points to."""

    def __new__(cls, ref: Ref, lvalue: Lvalue) -> Address:
        return super().__new__(cls, lvalue.address)

    def __repr__(self) -> str:
        return hex(self)


class MethodTable(MutableMapping[str, "Ref"]):
    """A class's method entries by name, over the bytes of its rb_id_table."""

    def __init__(self, link: Ref) -> None:
        self._link = link

    @property
    def address(self) -> int:
        return self._link.vm.machine.RClass_m_tbl[self._link.value]

    def _entries(self) -> dict[str, int]:
        with self._link.vm.reading() as machine:
            return entries_of(machine, self.address)

    def __getitem__(self, name: str) -> Ref:
        with self._link.vm.reading() as machine:
            entry = entry_of(machine, self.address, name)
        if not entry:
            raise KeyError(name)
        return self._link.vm.ref(entry)

    def __setitem__(self, name: str, method: Ref) -> None:
        """Takes an entry of any table, a Method or an UnboundMethod."""
        if not isinstance(name, str):
            raise Misuse(f"a method's name is a str, not a {type(name).__name__}")
        vm = self._link.vm
        with vm.step(f"m_tbl[:{name}]=") as machine:
            set_entry(machine, self._link.value, name, need_entry(machine, vm.value_of(method)))

    def __delitem__(self, name: str) -> None:
        if name not in self:
            raise KeyError(name)
        with self._link.vm.step(f"m_tbl.delete(:{name})") as machine:
            set_entry(machine, self._link.value, name, 0)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries())

    def __len__(self) -> int:
        return len(self._entries())

    def __repr__(self) -> str:
        return f"<m_tbl at {self.address:#x}: {', '.join(self)}>"
