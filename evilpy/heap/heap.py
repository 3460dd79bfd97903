"""The Heap: the buffer, its columns, and the little Python state that goes with them."""

from __future__ import annotations

import struct
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from evilpy.heap.columns import Columns
from evilpy.heap.memory import Column, Memory
from structs.evilvm import FIRST_PAGE_ADDRESS, MAX_HEAP_BYTES, PAGE_SIZE, STATE_ADDRESS, scratch_state

# A tagged 64-bit word, read as signed: an immediate, or the address of a slot.
type Value = int

STATE = STATE_ADDRESS
WORD = 8
DEFAULT_LIMIT = 1 << 31
SMALLEST_LIMIT = 4 << 20
SMALLEST_GC_BUDGET = 8 << 20
JOURNAL_LENGTH = 10_000


class Edit(NamedTuple):
    """One write through the door."""

    address: int
    before: bytes
    after: bytes
    action: str
    location: str
    kind: str = "raw"  # or, for a write that was checked, "named" or "by hand"


class Heap(Columns):
    # The classes that new objects of the basic types get. The object model makes them.
    cString = cArray = cHash = cFloat = cInteger = 0

    def __init__(self, limit: int = DEFAULT_LIMIT) -> None:
        if not SMALLEST_LIMIT <= limit <= MAX_HEAP_BYTES:
            raise ValueError(f"the heap limit must be from {SMALLEST_LIMIT >> 20} MiB to {MAX_HEAP_BYTES >> 30} GiB")
        self.limit = limit - limit % PAGE_SIZE
        self.memory = Memory(1 << (limit - 1).bit_length())
        self.bytes = self.memory.bytes
        super().__init__(self.memory)
        self.vm_high_water[STATE] = self.vm_first_unused_page[STATE] = FIRST_PAGE_ADDRESS
        self.vm_bytes_until_gc[STATE] = min(SMALLEST_GC_BUDGET, limit // 4)

        # The scratch reservation has its state, then a mark for each page and each 16 bytes, then the mark stack.
        self.scratch = Memory(self.memory.size)
        self.interrupt: Column = self.scratch.column(scratch_state, "interrupt")
        self.mark_stack_top: Column = self.scratch.column(scratch_state, "stack_top")
        self.weak_lists: Column = self.scratch.column(scratch_state, "weak_lists")
        self.bad_holder: Column = self.scratch.column(scratch_state, "bad_holder")
        self.bad_word: Column = self.scratch.column(scratch_state, "bad_word")
        self.recent_symbols: Column = self.scratch.column(scratch_state, "recent_symbols")
        self.scratch_byte: Column = self.scratch.view("B")
        self.scratch_word: Column = self.scratch.view("q")
        self.marks_start = self.memory.size // 16
        self.mark_stack_start = self.memory.size // 8
        self.mark_stack_end = self.memory.size

        # Objects that only Python variables may hold yet. Each new object starts here; see vm/interpreter.py.
        self.handles: list[Value] = []
        # An untouched heap is sound, so accessors verify what they read only once somebody could have edited it.
        self.tampered = False
        self.journal: deque[Edit] = deque(maxlen=JOURNAL_LENGTH)
        self.write_listeners: list[Callable[[Edit], None]] = []
        self.touched: dict[int, int] = {}  # by address: the words that the running named edit may change, as they were
        self.dry_run: list[Edit] | None = None  # during one, edits are listed here instead of being made
        self.host_location = "Python"  # who is running the VM

    def keep(self, value: Value) -> Value:
        """Protects a value from the collector until the running builtin returns."""
        self.handles.append(value)
        return value

    def read(self, address: int, size: int) -> bytes:
        return self.bytes[address : address + size]

    def store(self, address: int, data: bytes) -> None:
        """The VM's own write. People's writes go through journal.write."""
        self.bytes[address : address + len(data)] = data

    def read_words(self, address: int, count: int) -> list[Value]:
        return self.word[address : address + count * WORD : WORD].tolist()

    def store_words(self, address: int, words: Sequence[Value]) -> None:
        struct.pack_into(f"<{len(words)}q", self.bytes, address, *words)

    def copy(self, destination: int, source: int, size: int) -> None:
        self.bytes.move(destination, source, size)

    def zero(self, address: int, size: int) -> None:
        self.bytes[address : address + size] = bytes(size)

    def same_bytes(self, first: int, second: int, size: int) -> bool:
        return self.bytes[first : first + size] == self.bytes[second : second + size]

    # A bare heap knows only identity. The VM answers these by running Ruby.

    def call_hash(self, key: Value) -> int:
        return key

    def call_eql(self, key: Value, other: Value) -> bool:
        return key == other

    def location(self) -> str:
        return self.host_location
