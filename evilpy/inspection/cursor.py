"""A cursor stands on one struct of one object, or on the same struct of a million objects.

The rules of what an object holds and of what makes it sound are written once, against this interface. They use only
arithmetic that means the same for an int and for a numpy column, and `where` in place of `if`.
"""

from __future__ import annotations

import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Generic, Self, TypeVar, cast

lazy import numpy as np
lazy from numpy.typing import NDArray

from evilpy.inspection.memory import WORD
from structs.c import ByFlags, Struct
from structs.layout import Field, fields, sizeof
lazy from evilpy.inspection.heap import Heap

type Column = NDArray[np.int64]
type Truth = bool | int | NDArray[np.bool_] | NDArray[np.int64]
T = TypeVar("T", int, Column)


@cache
def find_field(declaration: Struct, name: str) -> Field | None:
    """A field by its path, or by the end of its path, since versions nest the same field differently."""
    leaves = sorted(fields(declaration), key=lambda leaf: leaf.path != name)
    return next((leaf for leaf in leaves if f".{leaf.path}".endswith(f".{name}")), None)


def member(declaration: Struct, name: str) -> Field:
    leaf = find_field(declaration, name)
    if leaf is None:
        raise KeyError(f"{declaration.c_type} has no field {name}")
    return leaf


@cache
def _access(declaration: Struct, name: str) -> tuple[int, str]:
    leaf = member(declaration, name)
    return leaf.offset, leaf.element.code.replace("Q", "q")


def extract(word: T, mask: int) -> T:
    return (word & mask) >> (mask & -mask).bit_length() - 1


def where_true(value: T, condition: Truth) -> T:
    """The value where the condition holds, and 0 elsewhere."""
    kept: Any = value * condition
    return cast(T, kept)


def one_of(value: T, choices: tuple[int, ...]) -> T:
    found = value & 0
    for choice in choices:
        found = found | (value == choice)
    return found


class Cursor(ABC, Generic[T]):
    """Words are signed. Whatever cannot be read is 0, so that no rule needs to guard against wild pointers."""

    heap: Heap
    declaration: Struct
    name: str  # of the struct, as seen from the slot; empty for the slot itself
    address: T
    slot: T
    flags: T
    slot_size: T
    measuring = False  # only sizes are wanted, so what an object does not own need not be read

    @abstractmethod
    def where(self, condition: Truth) -> Iterator[Self]:
        """The cursor on those objects for which the condition holds, unless there are none."""

    @abstractmethod
    def moved(self, address: T, declaration: Struct, name: str) -> Self:
        """The cursor on another struct of the same objects."""

    @abstractmethod
    def load(self, address: T, code: str = "q") -> T: ...

    @abstractmethod
    def each(self, number: int) -> T:
        """The same number for each object."""

    @abstractmethod
    def map(self, function: Callable[[int], int], values: T) -> T:
        """Asks a plain function, once for each distinct value."""

    @abstractmethod
    def type_of(self, values: T) -> T: ...

    @abstractmethod
    def readable(self, start: T, size: T) -> T: ...

    @abstractmethod
    def find_entry(self, entries: int, count: int) -> T:
        """The address of the entry, in an st_table's array, whose key is this object; or 0."""

    def head_start(self, classes: T, past_real_ones: bool = False) -> T:
        """For each class, itself or a later link of its chain, short of a real class unless those are passed too."""
        return classes

    def has(self, name: str) -> bool:
        return find_field(self.declaration, name) is not None

    def at(self, name: str) -> T:
        return self.address + member(self.declaration, name).offset

    def get(self, name: str) -> T:
        offset, code = _access(self.declaration, name)
        return self.load(self.address + offset, code)

    def having(self, mask: int) -> Iterator[Self]:
        return self.where(self.flags & mask != 0)

    def lacking(self, mask: int) -> Iterator[Self]:
        return self.where(self.flags & mask == 0)

    def in_arms(self, arms: tuple[tuple[ByFlags, str], ...]) -> Iterator[Self]:
        """The cursor on the objects in which these arms of their unions are the live ones."""
        if not arms:
            return iter([self])
        first_word, live = self.get(fields(self.declaration)[0].path), self.each(1)
        for rule, arm in arms:
            bits = first_word & rule.mask
            chosen = one_of(bits, tuple(key for key, name in rule.arms.items() if name == arm))
            live = live & (chosen | (one_of(bits, tuple(rule.arms)) ^ 1) if arm == rule.otherwise else chosen)
        return self.where(live)

    def live(self, name: str) -> Iterator[Self]:
        """The cursor on the objects in which this field is in use."""
        return self.in_arms(member(self.declaration, name).arms)


class One(Cursor[int]):
    """The cursor on a single object. It needs no numpy."""

    def __init__(self, heap: Heap, slot: int, flags: int, slot_size: int, declaration: Struct) -> None:
        self.heap, self.declaration, self.name = heap, declaration, ""
        self.address = self.slot = slot
        self.flags, self.slot_size = flags, slot_size

    def where(self, condition: Truth) -> Iterator[Self]:
        return iter([self] if condition else [])

    def moved(self, address: int, declaration: Struct, name: str) -> Self:
        other = type(self)(self.heap, self.slot, self.flags, self.slot_size, declaration)
        other.address, other.name = address, name
        return other

    def load(self, address: int, code: str = "q") -> int:
        data = self.heap.memory.read(address, struct.calcsize(code))
        return int.from_bytes(data, "little", signed=code.islower())

    def each(self, number: int) -> int:
        return number

    def map(self, function: Callable[[int], int], values: int) -> int:
        return function(values)

    def type_of(self, values: int) -> int:
        return self.heap.type_of(values)

    def readable(self, start: int, size: int) -> int:
        return self.heap.memory.readable(start, size)

    def find_entry(self, entries: int, count: int) -> int:
        entry = self.heap.layout.st_table_entry
        size, key = sizeof(entry), member(entry, "key").offset
        data, wanted = self.heap.memory.read(entries, count * size), self.slot.to_bytes(WORD, "little")
        found = data.rfind(wanted)
        while found >= 0 and (found % size != key or self.load(entries + found - key) == DELETED_HASH):
            found = data.rfind(wanted, 0, found + WORD - 1)
        return entries + found - key if found >= 0 else 0


DELETED_HASH = -1
