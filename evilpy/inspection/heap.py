"""A heap at one moment: some memory, the layout to read it with, and what kind of runtime it belongs to."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from functools import cache, wraps
from types import ModuleType
from typing import NamedTuple, cast

from evilpy.inspection.cursor import Cursor, One, T
from evilpy.inspection.memory import WORD_MASK, Memory
from evilpy.inspection.results import Problem
from structs import ruby26, versions
from structs.c import Struct
lazy from evilpy.inspection.parts import Part
lazy from evilpy.inspection.verify import Violation

NOT_A_SLOT = -1
CLASS_TYPES: tuple[int, ...] = (ruby26.T_CLASS, ruby26.T_MODULE, ruby26.T_ICLASS)
# The second word of these is not a class, or not one that Ruby code would see.
INTERNAL_TYPES = (ruby26.T_NONE, ruby26.T_IMEMO, ruby26.T_NODE, ruby26.T_ICLASS, ruby26.T_ZOMBIE, 0x1E)


class Tier(IntEnum):
    """Paths are sought from each tier in turn, so that an answer is as tellable as it can be."""

    NAMED = 0  # constants, globals and locals
    INTERNAL = 1  # what the runtime itself keeps
    GUESSED = 2  # words of the runtime's memory that look like references
    PINNED = 3  # held by the person who is asking


class Root(NamedTuple):
    name: str
    value: int
    tier: int = Tier.NAMED


class SlotPage(NamedTuple):
    start: int
    slot_size: int
    slots: int
    unswept_marks: bytes = b""  # on a page that awaits sweeping, a slot whose bit is clear is garbage


class Heap(ABC):
    """The runtime's own parts are left to two subclasses: the VM's heap and a real CRuby's."""

    runtime: str  # names the subclass in a snapshot
    blind_spots = ""
    own_undefs: tuple[int, ...] = ()  # words besides Qundef that stand for no value

    def __init__(self, memory: Memory, ruby: str, anchors: dict[str, int]) -> None:
        """`anchors` are the addresses that everything else is found from."""
        self.memory = memory
        self.ruby = ruby
        self.layout: ModuleType = versions.load(minor_version(ruby))
        self.specials = {ruby26.Qfalse: ruby26.T_FALSE, ruby26.Qtrue: ruby26.T_TRUE, self.layout.Qnil: ruby26.T_NIL}
        self.specials |= dict.fromkeys((self.layout.Qundef, *self.own_undefs), ruby26.T_UNDEF)
        self.anchors = anchors
        self.has_strings = True
        self.saved_roots: list[Root] | None = None
        self.labels: dict[str, str] = {}  # what the runtime said about its code, since memory does not
        self.memo: dict[tuple[object, int], object] = {}

    @abstractmethod
    def slot_size_at(self, address: int) -> int:
        """The size of the slot that starts here, or 0."""

    @abstractmethod
    def pages(self) -> list[SlotPage]:
        """In address order."""

    @abstractmethod
    def runtime_roots(self) -> Iterator[Root]:
        """Every root but the constants."""

    @abstractmethod
    def runtime_parts(self, slot: Cursor[T], type_code: int) -> Iterator[Part[T]]:
        """What hangs off a T_DATA or a T_IMEMO."""

    @abstractmethod
    def code_label(self, iseq: int) -> str: ...

    @abstractmethod
    def function_label(self, function: int) -> str: ...

    @abstractmethod
    def local_name(self, part: Part[int], index: int) -> str:
        """The name of a word in an environment or on a stack."""

    @abstractmethod
    def data_name(self, slot: Cursor[int]) -> str:
        """What kind of C data a T_DATA wraps."""

    @abstractmethod
    def survey(self, data: Iterable[int], imemos: Iterable[int]) -> list[tuple[int, int]]:
        """Completes `labels`, and lists the ranges that a snapshot needs beside the objects.

        It is given a T_DATA of each type, and each T_IMEMO whose layout is declared.
        """

    def copy_onto(self, memory: Memory) -> Heap:
        """The same heap over a copy of its memory. What lies outside memory must have been asked for already."""
        copy = type(self)(memory, self.ruby, dict(self.anchors))
        copy.saved_roots, copy.labels, copy.has_strings = self.saved_roots, self.labels, self.has_strings
        return copy

    def slot_struct(self, flags: int) -> Struct:
        return _slot_struct(self.layout, flags & (ruby26.T_MASK | ruby26.IMEMO_MASK))

    @property
    def gen_ivtbl(self) -> Struct:
        declaration: Struct = self.layout.gen_ivtbl
        return declaration

    @property
    def basic_operators(self) -> tuple[str, ...]:
        return tuple(self.layout.BASIC_OPERATORS)

    def redefined_flags(self) -> int:
        """The address of ruby_vm_redefined_flag, or 0."""
        return self.anchors.get("redefined_flags", 0)

    def generic_ivars(self) -> int:
        """The address of the st_table that holds the variables of objects with no room for any, or 0."""
        return self.anchors.get("generic_ivars", 0)

    def fits(self, cursor: Cursor[T], start: T, size: T) -> T:
        """Whether these bytes lie where a buffer can."""
        return cursor.readable(start, size)

    def runtime_violations(self, slot: Cursor[T], type_code: int) -> Iterator[Violation[T]]:
        return iter(())

    def allocator_problems(self) -> Iterator[Problem]:
        return iter(())

    def main_object(self) -> int:
        """The top level's self, where that is known."""
        return 0

    def running_threads(self, data: Cursor[T]) -> Iterator[Cursor[T]]:
        """Those of some T_DATA objects that are roots in themselves."""
        return iter(())

    def unavailable(self) -> list[str]:
        return [] if self.has_strings else ["The contents of strings were left out of this snapshot."]

    def type_of(self, value: int) -> int:
        """The type code of any word: T_NONE for a free slot, NOT_A_SLOT for a wild one."""
        if immediate := immediate_type(self, value):
            return immediate
        return self.memory.word(value) & ruby26.T_MASK if self.slot_size_at(value) else NOT_A_SLOT

    def type_name(self, type_code: int) -> str:
        return str(self.layout.TYPE_NAMES.get(type_code, f"T_{type_code:#04x}"))

    def is_slot(self, value: int, *types: int) -> bool:
        """Whether a word is the address of an object in use, and of one of these types if any are given."""
        found = self.memory.word(value) & ruby26.T_MASK if self.slot_size_at(value) else ruby26.T_NONE
        return found in types if types else found != ruby26.T_NONE

    def cursor(self, address: int) -> One:
        flags = self.memory.word(address)
        return One(self, address, flags, self.slot_size_at(address), self.slot_struct(flags))

    def view(self, address: int, declaration: Struct) -> One:
        """A cursor on a struct that belongs to no object."""
        return One(self, address, 0, 0, declaration)


_slot_struct = cache(versions.slot_struct)


def minor_version(ruby: str) -> str:
    return ruby if ruby in versions.VERSIONS else ".".join(ruby.split(".")[:2])


def immediate_type(heap: Heap, value: T) -> T:
    """The type code of a value that lives in its word, or 0."""
    code: T = (value & ruby26.FIXNUM_FLAG) * ruby26.T_FIXNUM
    code += (value & ruby26.FLONUM_MASK == ruby26.FLONUM_FLAG) * ruby26.T_FLOAT
    code += (value & 0xFF == ruby26.SYMBOL_FLAG) * ruby26.T_SYMBOL
    for special, type_code in heap.specials.items():
        code += (value == special) * type_code
    return code


def signed(word: int) -> int:
    return (word + (1 << 63) & WORD_MASK) - (1 << 63)


def remembered[SomeHeap: Heap, Answer](
    function: Callable[[SomeHeap, int], Answer],
) -> Callable[[SomeHeap, int], Answer]:
    """Keeps an answer for as long as the Heap, which stands for one moment."""

    @wraps(function)
    def recall(heap: SomeHeap, argument: int) -> Answer:
        if (key := (function, argument)) not in heap.memo:
            heap.memo[key] = function(heap, argument)
        return cast(Answer, heap.memo[key])

    return recall
