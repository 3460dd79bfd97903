"""Struct members at addresses, as C names them. Ruby's `internal` and Python's `struct` are two faces of these."""

from __future__ import annotations

import struct
from typing import NamedTuple

import construct

from evilpy.heap import journal
from evilpy.heap.errors import Raise
from evilpy.heap.heap import WORD, Heap, Value
from structs import evilvm, ruby26
from structs.c import Pointer, Scalar, Struct, Union, char
from structs.layout import fields, members, sizeof

# What evil.rb calls the members that 2.6 calls otherwise.
OLDER_NAMES = {"value": "float_value", "ext": "ptr", "origin": "origin_"}


class Lvalue(NamedTuple):
    kind: construct.Construct
    address: int
    path: str = ""
    base: int = 0  # where the outermost struct starts, whose first word picks each union's live arm

    @property
    def is_number(self) -> bool:
        return isinstance(self.kind, Scalar)

    @property
    def is_aggregate(self) -> bool:
        return isinstance(self.kind, Struct | Union)

    def at(self, kind: construct.Construct, offset: int, step: str) -> Lvalue:
        return Lvalue(kind, self.address + offset, f"{self.path}{step}".lstrip("."), self.base or self.address)


def slot_lvalue(heap: Heap, slot: Value) -> Lvalue:
    return Lvalue(evilvm.slot_struct(int.from_bytes(journal.read(heap, slot, WORD), "little")), slot)


def live_members(heap: Heap, holder: Lvalue) -> list[Lvalue]:
    """The leaves that are in use."""
    flags = int.from_bytes(journal.read(heap, holder.base or holder.address, WORD), "little")
    return [holder.at(leaf.kind, leaf.offset, f".{leaf.path}") for leaf in fields(holder.kind) if leaf.is_live(flags)]


def member(heap: Heap, holder: Lvalue, name: str) -> Lvalue:
    """A direct member or, for short, a live one further in: `flags` for `basic.flags`, `len` for `as.heap.len`."""
    for known, offset, kind in members(holder.kind):
        if known == name:
            return holder.at(kind, offset, f".{name}")
    for leaf in live_members(heap, holder):
        if leaf.path.rpartition(".")[2] in (name, OLDER_NAMES.get(name)):
            return leaf
    if holder.kind is ruby26.RClass and any(leaf.path in (name, f"{name}_") for leaf in fields(ruby26.rb_classext_t)):
        return member(heap, target(heap, member(heap, holder, "ptr")), name)
    unused = [leaf.path for leaf in fields(holder.kind) if leaf.path.endswith(f".{name}")]
    if unused:
        live = ", ".join(leaf.path for leaf in live_members(heap, holder) if not leaf.path.startswith("basic."))
        raise Raise("NameError", f"{unused[0]} is in a union's arm that the flags say is not in use: it has {live}")
    names = ", ".join(known for known, _, _ in members(holder.kind))
    raise Raise("NameError", f"{holder.kind.c_type} has no member '{name}': it has {names}")


def target(heap: Heap, pointer: Lvalue) -> Lvalue:
    """What a pointer points to."""
    kind = pointer.kind.to() if isinstance(pointer.kind, Pointer) and pointer.kind.to else char
    if pointer.path == "data" and heap.RData_type[pointer.base] in evilvm.DATA_STRUCTS:
        kind = evilvm.DATA_STRUCTS[heap.RData_type[pointer.base]]
    return Lvalue(kind, int(load(heap, pointer)), pointer.path)


def element(holder: Lvalue, index: int) -> Lvalue:
    """`holder[index]`, for an array or for what a pointer points to. As in C, only an array knows its length."""
    kind = holder.kind
    if isinstance(kind, construct.Array):
        if kind.count and not 0 <= index < kind.count:
            raise Raise("IndexError", f"index {index} is outside {holder.path}[{kind.count}]")
        kind = kind.subcon
    return Lvalue(kind, holder.address + index * sizeof(kind), f"{holder.path}[{index}]")


def load(heap: Heap, number: Lvalue) -> int | float:
    loaded: int | float = struct.unpack(
        f"<{number.kind.code}", journal.read(heap, number.address, sizeof(number.kind))
    )[0]
    return loaded


def store(heap: Heap, number: Lvalue, content: int | float) -> None:
    """A raw write. An integer may be signed or unsigned, as long as it fits."""
    if not number.is_number:
        raise Raise("TypeError", f"{number.path} is not a single number: assign to its parts")
    size = sizeof(number.kind)
    if number.kind.code == "d":
        data = struct.pack("<d", content)
    elif not isinstance(content, int):
        raise Raise("TypeError", f"{number.path} holds an integer, not {content}")
    elif -(1 << size * 8 - 1) <= content < 1 << size * 8:
        data = (content % (1 << size * 8)).to_bytes(size, "little")
    else:
        raise Raise("RangeError", f"{content} does not fit in the {size} bytes of {number.path}")
    journal.write(heap, number.address, data, f"{number.path}=")


def summary(heap: Heap, holder: Lvalue) -> str:
    def text(leaf: Lvalue) -> str:
        if not leaf.is_number:
            return f"[{', '.join(text(element(leaf, index)) for index in range(leaf.kind.count))}]"
        number = load(heap, leaf)
        return f"{number:#x}" if leaf.kind.code == "Q" else str(number)

    if not holder.is_aggregate:
        return f"{holder.path} at {holder.address:#x}: {text(holder)}"
    shown = (f"{leaf.path.removeprefix(holder.path).lstrip('.')}={text(leaf)}" for leaf in live_members(heap, holder))
    return f"{holder.kind.c_type} at {holder.address:#x}: {' '.join(shown)}"
