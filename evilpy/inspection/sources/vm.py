"""The heap of evilpy's own VM: CRuby 2.6's slots in one buffer, with the page table and closures of structs.evilvm."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
lazy import ctypes

from evilpy.inspection import names, parts
from evilpy.inspection.cursor import Cursor, T, extract, one_of, where_true
from evilpy.inspection.entries import held, table_pairs
from evilpy.inspection.heap import Heap, Root, SlotPage, Tier, signed
from evilpy.inspection.inspector import Inspector
from evilpy.inspection.memory import WORD, WORD_MASK, Memory, Segments
from evilpy.inspection.parts import Part, follow, reference_fields
from evilpy.inspection.results import Problem, Progress, no_progress
from evilpy.inspection.source import Source
from evilpy.inspection.verify import Violation
from structs import evilvm, ruby26
from structs.c import Struct
from structs.evilvm import BLOCK_SIZES, FIRST_PAGE_ADDRESS, PAGE_SIZE, PAGE_TABLE_ADDRESS, STATE_ADDRESS
from structs.layout import sizeof

RUBY = "2.6"
SLOT_SIZE = sizeof(ruby26.RVALUE)
ENTRY_SIZE = sizeof(evilvm.page_entry)
DEEPEST_BLOCK = 256
_DATA_NAMES = {evilvm.DATA_FIELDS: "fields", evilvm.DATA_PROC: "proc", evilvm.DATA_BINDING: "binding"}


@dataclass
class Host:
    """What only the running VM knows. Each part is optional."""

    roots: Callable[[], Iterable[tuple[str, int]]] = tuple  # the locals and selves of frames
    pins: Callable[[], Iterable[tuple[str, int]]] = tuple  # Python's Refs and temporaries: holders of last resort
    iseq_label: Callable[[int], str] = "handle {}".format
    cfunc_label: Callable[[int], str] = "handle {}".format
    local_names: Callable[[int], Sequence[str]] = lambda handle: ()


def first_slot(page: int) -> int:
    """As in CRuby, slots come after a header word, at multiples of their size."""
    return (page + WORD + SLOT_SIZE - 1) // SLOT_SIZE * SLOT_SIZE


class VMHeap(Heap):
    runtime = "vm"
    own_undefs = (evilvm.UNDEFINED,)
    host = Host()

    def slot_struct(self, flags: int) -> Struct:
        return evilvm.slot_struct(flags)

    @property
    def gen_ivtbl(self) -> Struct:
        return evilvm.gen_ivtbl

    @property
    def basic_operators(self) -> tuple[str, ...]:
        return evilvm.BASIC_OPERATORS

    @property
    def state(self) -> Cursor[int]:
        return self.view(STATE_ADDRESS, evilvm.vm_state)

    @property
    def high_water(self) -> int:
        return min(self.anchors.get("high_water", 0), evilvm.MAX_HEAP_BYTES)

    def _cell_size(self, address: int) -> int:
        if not FIRST_PAGE_ADDRESS <= address < self.high_water:
            return 0
        entry = self.memory.read(PAGE_TABLE_ADDRESS + address // PAGE_SIZE * ENTRY_SIZE, ENTRY_SIZE)
        return int.from_bytes(entry, "little", signed=True)

    def slot_size_at(self, address: int) -> int:
        inside = WORD <= address % PAGE_SIZE <= ruby26.HEAP_PAGE_SIZE - SLOT_SIZE
        return SLOT_SIZE if address % SLOT_SIZE == 0 and inside and self._cell_size(address) == SLOT_SIZE else 0

    def pages(self) -> list[SlotPage]:
        pages = (
            page for page in range(FIRST_PAGE_ADDRESS, self.high_water, PAGE_SIZE) if self._cell_size(page) == SLOT_SIZE
        )
        return [
            SlotPage(first_slot(page), SLOT_SIZE, (page + ruby26.HEAP_PAGE_SIZE - first_slot(page)) // SLOT_SIZE)
            for page in pages
        ]

    def fits(self, cursor: Cursor[T], start: T, size: T) -> T:
        """A buffer lies within one block of the malloc region."""
        in_heap = cursor.each(1) * (start >= FIRST_PAGE_ADDRESS) & (start < self.high_water)
        page = start * in_heap // PAGE_SIZE
        entry = cursor.load(PAGE_TABLE_ADDRESS + page * ENTRY_SIZE, "i")
        page = page + entry * (entry < 0)  # back to where a large block starts
        cell = cursor.load(PAGE_TABLE_ADDRESS + page * ENTRY_SIZE, "i") * in_heap
        is_block = in_heap & (cell > 0) & (cell != SLOT_SIZE)
        room = cell - (start - page * PAGE_SIZE) % (cell * is_block + (is_block ^ 1))
        return where_true(cursor.each(1), is_block & (size <= room) & (start + size <= self.high_water) | (size == 0))

    def runtime_parts(self, slot: Cursor[T], type_code: int) -> Iterator[Part[T]]:
        if slot.has("ep"):
            yield from _environments(slot, "ep")
        for kind, declaration in evilvm.DATA_STRUCTS.items() if type_code == ruby26.T_DATA else ():
            for some in slot.where(slot.get("type") == kind):
                yield from follow(some, "data", declaration, _payload)

    def runtime_violations(self, slot: Cursor[T], type_code: int) -> Iterator[Violation[T]]:
        if type_code == ruby26.T_STRING:
            for foreign in slot.where(extract(slot.flags, ruby26.ENCODING_MASK) >= len(ruby26.ENCODINGS)):
                yield Violation(foreign, "flags", "has an ENCODING_MASK that names no encoding")
        elif type_code in (ruby26.T_OBJECT, ruby26.T_MODULE):
            yield from (Violation(some, "klass", "is null") for some in slot.where(slot.get("klass") == 0))
        elif type_code == ruby26.T_DATA:
            is_empty = one_of(slot.get("type"), (evilvm.DATA_PROC, evilvm.DATA_BINDING)) & (slot.get("data") == 0)
            yield from (Violation(some, "data", "is null") for some in slot.where(is_empty))

    def main_object(self) -> int:
        return self.state.get("top_self")

    def runtime_roots(self) -> Iterator[Root]:
        state = self.state
        for key, value in table_pairs(self, STATE_ADDRESS, evilvm.vm_state, "global_tbl", parts.ST_IVARS):
            yield Root(names.id_name(self, key), value)
        yield from (Root(names.printable(name), signed(value)) for name, value in self.host.roots())
        if self.is_slot(binding := state.get("top_binding"), ruby26.T_DATA):
            for part in self.runtime_parts(self.cursor(binding), ruby26.T_DATA):
                for word in held(part) if part.kind is parts.LOCALS else ():
                    if word.entry and (name := self.local_name(part, word.entry.position)):
                        yield Root(name, word.value)
        yield Root("self", state.get("top_self"))
        for leaf in reference_fields(evilvm.vm_state):
            yield Root(f"<the VM's {leaf.path}>", state.get(leaf.path), Tier.INTERNAL)
        yield from (Root(names.printable(name), signed(value), Tier.PINNED) for name, value in self.host.pins())

    def _ask(self, question: str, handle: int, answer: Callable[[int], str]) -> str:
        if (key := f"{question} {handle}") not in self.labels:
            try:
                self.labels[key] = names.printable(answer(handle))
            except LookupError:
                self.labels[key] = ""
        return self.labels[key]

    def _handle(self, iseq: int) -> int | None:
        return self.cursor(iseq).get("handle") if self.is_slot(iseq) and self.cursor(iseq).has("handle") else None

    def code_label(self, iseq: int) -> str:
        return "" if (handle := self._handle(iseq)) is None else self._ask("iseq", handle, self.host.iseq_label)

    def function_label(self, function: int) -> str:
        return self._ask("cfunc", function, self.host.cfunc_label)

    def _local_names(self, iseq: int) -> list[str]:
        if (handle := self._handle(iseq)) is None:
            return []
        return self._ask("locals", handle, lambda known: ",".join(self.host.local_names(known))).split(",")

    def local_name(self, part: Part[int], index: int) -> str:
        return "".join(self._local_names(part.cursor.get("iseq"))[index : index + 1])

    def data_name(self, slot: Cursor[int]) -> str:
        return _DATA_NAMES.get(slot.get("type"), "")

    def _free_lists(self) -> Iterator[tuple[str, int, int]]:
        yield "free_slots", self.state.at("free_slots"), SLOT_SIZE
        for index, size in enumerate(BLOCK_SIZES):
            yield f"free_blocks[{index}]", self.state.at("free_blocks") + index * WORD, size

    def _walk_free_list(self, link: int, size: int) -> tuple[set[int], int, str]:
        """The cells of a list; and if it is broken, where and how."""
        cells: set[int] = set()
        sound_page = 0
        while cell := self.memory.word(link):
            if cell in cells:
                return cells, link, "leads back into the list: it is a cycle"
            aligned = self.slot_size_at(cell) if size == SLOT_SIZE else cell % PAGE_SIZE % size == 0
            if not aligned or (cell & -PAGE_SIZE != sound_page and self._cell_size(cell) != size):
                return cells, link, f"is not the address of a cell of {size} bytes"
            if self.memory.word(cell):
                return cells, link, "leads to a cell that is in use"
            cells.add(cell)
            sound_page, link = cell & -PAGE_SIZE, cell + WORD
        return cells, 0, ""

    def allocator_problems(self) -> Iterator[Problem]:
        state = self.state
        if state.get("high_water") != self.high_water:
            value = state.get("high_water") & WORD_MASK
            yield Problem(0, "the allocator", "high_water", value, state.at("high_water"), "is not the end of a page")
        for name, head, size in self._free_lists():
            _, link, fault = self._walk_free_list(head, size)
            if fault:
                field = name if link == head else f"{name}, the link at {link:#x}"
                yield Problem(0, "the free list", field, self.memory.word(link) & WORD_MASK, link, fault)

    def survey(self, data: Iterable[int], imemos: Iterable[int]) -> list[tuple[int, int]]:
        for address in imemos:
            slot = self.cursor(address)
            self.code_label(address)
            self._local_names(address)
            definition = self.view(slot.get("def") if slot.has("def") else 0, ruby26.rb_method_definition_t)
            for cfunc in definition.live("func"):
                self.function_label(cfunc.get("func"))
        ranges = [(STATE_ADDRESS, FIRST_PAGE_ADDRESS - STATE_ADDRESS), (self.high_water - 1, 1)]
        for part in parts.table(parts.ST_IVARS, self.state, "generic_iv_tbl"):
            ranges.append((part.start, part.safe_count() * part.stride))
        for _, head, size in self._free_lists():
            ranges += [(cell, 2 * WORD) for cell in self._walk_free_list(head, size)[0]]
        return ranges


def _payload(payload: Cursor[T]) -> Iterator[Part[T]]:
    if payload.has("numiv"):
        yield from parts.counted_values(parts.IVARS, payload)
    elif payload.has("ep"):
        yield from _environments(payload, "ep")


def _environments(holder: Cursor[T], pointer: str) -> Iterator[Part[T]]:
    """An environment is a block that closures share, so it is a part of each of them and is owned by none."""
    for depth in range(DEEPEST_BLOCK):
        found = list(follow(holder, pointer, evilvm.rb_env_t, owned=False, name=f"env {depth}" if depth else "env"))
        if not found or found[0].inside is None:
            return
        holder, pointer = found[0].inside, "parent"
        yield found[0]
        yield Part(parts.LOCALS, holder, holder.at("locals"), holder.get("size"), holder.get("size"), "locals", "size")


class VMSource(Source):
    def __init__(self, buffer: memoryview, host: Host) -> None:
        super().__init__("the VM", RUBY)
        self.buffer, self.host = buffer, host

    def _memory(self, end: int) -> Memory:
        return Segments(self.buffer, [(STATE_ADDRESS, end - STATE_ADDRESS, STATE_ADDRESS)])

    def heap(self) -> VMHeap:
        state = VMHeap(self._memory(FIRST_PAGE_ADDRESS), RUBY, {}).state
        high_water = min(max(state.get("high_water"), FIRST_PAGE_ADDRESS), len(self.buffer)) & -PAGE_SIZE
        anchors = {"ids": state.get("ids"), "cObject": state.get("cObject"), "high_water": high_water}
        anchors |= {"generic_ivars": state.get("generic_iv_tbl"), "redefined_flags": state.at("redefined_flag")}
        heap = VMHeap(self._memory(high_water), RUBY, anchors)
        heap.host = self.host
        return heap

    def facts(self) -> dict[str, str]:
        state = self.heap().state
        counters = {name: f"{state.get(name):,}" for name in ("gc_count", "total_allocated_objects", "class_serial")}
        return {**super().facts(), "high-water mark": f"{state.get('high_water'):#x}", **counters}

    def copy(self, strings: bool, progress: Progress) -> Heap:
        """All of the buffer, so that even what is corrupt stays as it is."""
        if not strings:
            return super().copy(strings, progress)
        table = self.slot_table(progress, slots_only=False)
        names.roots(table.heap)
        table.survey()
        return table.heap.copy_onto(
            VMSource(memoryview(bytes(self.buffer[: self.heap().high_water])), Host()).heap().memory
        )


def open_vm(
    buffer: ctypes.Array[ctypes.c_ubyte] | memoryview, host: Host | None = None, progress: Progress = no_progress
) -> Inspector:
    """An Inspector of a VM's buffer, which sees each change to it."""
    return Inspector(VMSource(memoryview(buffer).cast("B"), host or Host()), progress)
