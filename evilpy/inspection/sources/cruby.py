"""The heap of a real CRuby: its collector's pages, its closures and threads, and the roots that can be found."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from functools import cached_property, partial

from evilpy.inspection import names, parts
from evilpy.inspection.cursor import Cursor, T, extract, member, one_of, where_true
from evilpy.inspection.entries import element
from evilpy.inspection.heap import Heap, Root, SlotPage, remembered
from evilpy.inspection.memory import HIGHEST_ADDRESS, WORD
from evilpy.inspection.operators import NO_FLAGS
from evilpy.inspection.parts import Kind, Part, buffer, follow, record, sizeof_cached
from evilpy.inspection.results import InspectionError
from evilpy.inspection.sources import cruby_roots
from structs import ruby26
from structs.c import VALUE, Pointer, Struct, long

READABLE_VERSIONS = ("2.6", "2.7", "3.1", "3.2", "3.3", "3.4", "4.0")
MOST_PAGES = 1 << 24
MOST_GUESSED_WORDS, UNSIZED_WORDS, LARGEST_CHUNK = 128, 8, 1 << 24
MOST_FRAMES = 100_000

# An environment and a stack mix VALUEs with tagged pointers, so a word that is no object is no problem there.
ENV_WORDS = parts.LOCALS._replace(strict=False)
STACK = Kind("stack", VALUE, (0,), strict=False)
FRAMES = Kind("frames", VALUE, (0,), strict=False)
BLOCK = Kind("block", VALUE, (0,))
BYTECODE = Kind("bytecode", VALUE, (0,), strict=False, certain=False)
C_DATA = Kind("C data", VALUE, (0,), strict=False, certain=False)
CHUNK = Kind("chunk", long, strict=False)  # the word in which glibc's malloc keeps a block's size

OPAQUE, CLOSURE, THREAD, FIBER, SET, WEAK = range(6)
_DATA_KINDS = {
    "proc": CLOSURE,
    "binding": CLOSURE,
    "VM/thread": THREAD,
    "fiber": FIBER,
    "set": SET,
    "weakmap": WEAK,
    "weakkeymap": WEAK,
}
# These IMEMOs mix objects with C's own words: $~ and $_, a throw's value, and the state of a block written in C.
_CARRIERS = tuple(code for code, name in ruby26.IMEMO_TYPES.items() if name in ("svar", "throw_data", "ifunc", "memo"))
_TABLE_POINTER = Struct("struct", "table" / Pointer("void *"))


class CRubyHeap(Heap):
    runtime = "cruby"
    blind_spots = ", or is held where evilpy cannot see: on a machine stack, or deep in C data"

    # Pages

    @cached_property
    def _page_format(self) -> struct.Struct:
        """Unpacks slot_size, total_slots, flags and start. Where all slots are of one size, a page does not say it."""
        text, end = "<" if self.view(0, self.layout.heap_page).has("slot_size") else "<0s", 0
        for leaf in parts.plain_fields(self.layout.heap_page):
            text, end = f"{text}{leaf.offset - end}x{leaf.kind.code}", leaf.offset + leaf.size
        return struct.Struct(f"{text}{sizeof_cached(self.layout.heap_page) - end}x")

    def page_list(self) -> tuple[int, int]:
        """Where the collector's sorted array of pointers to pages is, and its length."""
        objspace = self.view(self.anchors.get("objspace", 0), self.layout.rb_objspace_t)
        if objspace.has("allocated_pages"):
            return objspace.get("sorted"), objspace.get("allocated_pages")
        darray = self.view(objspace.get("sorted"), self.layout.rb_darray)
        return darray.at("data"), darray.get("size")

    def page_pointers(self) -> list[int]:
        array, count = self.page_list()
        return self.memory.words(array, count) if 0 < count < MOST_PAGES else []

    @cached_property
    def _page_structs(self) -> memoryview:
        return self.memory.read_each(self.page_pointers(), self._page_format.size)

    def page_bodies(self) -> list[int]:
        """Their addresses, in order. This is all that a paused process has to wait for."""
        first, step = member(self.layout.heap_page, "start").offset // WORD, self._page_format.size // WORD
        alignment = -self.layout.HEAP_PAGE_ALIGN
        return sorted({start & alignment for start in self._page_structs.cast("q")[first::step] if start})

    def pages(self) -> list[SlotPage]:
        return self._pages

    @cached_property
    def _pages(self) -> list[SlotPage]:
        data, size, found = self._page_structs, self._page_format.size, {}
        marks, before_sweep = member(self.layout.heap_page, "mark_bits").offset, self.layout.PAGE_BEFORE_SWEEP
        for index, (slot_size, slots, flags, start) in enumerate(self._page_format.iter_unpack(data)):
            unswept = bytes(data[index * size + marks : (index + 1) * size]) if flags & before_sweep else b""
            if slots and start:
                found[start] = SlotPage(start, slot_size or self.layout.SLOT_SIZES[0], slots, unswept)
        if not found or not all(map(self.is_sound, found.values())):
            raise InspectionError(f"the collector's list of pages is damaged, or is not as Ruby {self.ruby} has it")
        return sorted(found.values())

    def is_sound(self, page: SlotPage) -> bool:
        end = page.start % self.layout.HEAP_PAGE_ALIGN + page.slots * page.slot_size
        fits = end <= self.layout.HEAP_PAGE_ALIGN and page.start < HIGHEST_ADDRESS
        return fits and page.slot_size in self.layout.SLOT_SIZES

    def slot_size_at(self, address: int) -> int:
        page = None if address % WORD else _page_at(self, address & -self.layout.HEAP_PAGE_ALIGN)
        is_slot = page and (address - page.start) in range(0, page.slots * page.slot_size, page.slot_size)
        return page.slot_size if page and is_slot else 0

    # Closures, code and C data

    def runtime_parts(self, slot: Cursor[T], type_code: int) -> Iterator[Part[T]]:
        if slot.has("env_size"):
            yield buffer(ENV_WORDS, slot, "env", "env_size")
            yield from () if slot.measuring else _outer_environment(slot)
        elif slot.has("body"):
            yield from follow(slot, "body", self.layout.rb_iseq_constant_body, None if slot.measuring else _code)
        elif slot.has("v0"):
            for carrier in slot.where(one_of(extract(slot.flags, ruby26.IMEMO_MASK), _CARRIERS)):
                yield Part(C_DATA, carrier, carrier.at("v0"), carrier.each(4), carrier.each(4))
        elif type_code == ruby26.T_DATA:
            payloads = slot.moved(_payload_address(slot), _TABLE_POINTER, "data")
            kinds = slot.map(partial(_data_kind, self), _data_type(slot)) + (payloads.address == 0) * WEAK
            if slot.measuring:
                kinds = kinds + (kinds != SET) * (WEAK - kinds)
            for fiber in payloads.where(kinds == FIBER):
                saved = fiber.moved(fiber.address, self.layout.rb_fiber_t, "fiber").at("saved_ec")
                yield (part := record(fiber, saved, self.layout.rb_execution_context_t, "saved_ec", "", False))
                yield from _context(part.inside or fiber)
            for opaque in payloads.where(one_of(kinds, (OPAQUE, FIBER))):
                yield from _opaque(opaque)
            for closure in payloads.where(kinds == CLOSURE):
                yield from _closure(closure)
            for thread in payloads.where(kinds == THREAD):
                yield (part := record(thread, thread.address, self.layout.rb_thread_t, "thread", "", False))
                yield from follow(part.inside or thread, "ec", self.layout.rb_execution_context_t, _context, False)
            for members in payloads.where(kinds == SET) if hasattr(self.layout, "set_table") else ():
                yield (part := record(members, members.address, self.layout.set_table, "set_table", "", False))
                yield from parts.st_entries(
                    Kind("elements", self.layout.set_table_entry, (8,), "st"), part.inside or members
                )

    def data_name(self, slot: Cursor[int]) -> str:
        return _type_name(self, _data_type(slot))

    def running_threads(self, data: Cursor[T]) -> Iterator[Cursor[T]]:
        for thread in data.where(data.map(partial(_data_kind, self), _data_type(data)) == THREAD):
            context = thread.moved(_payload_address(thread), self.layout.rb_thread_t, "thread").get("ec")
            yield from thread.where(thread.moved(context, self.layout.rb_execution_context_t, "ec").get("vm_stack"))

    def _body(self, iseq: int) -> Cursor[int]:
        is_iseq = self.is_slot(iseq, ruby26.T_IMEMO) and self.cursor(iseq).has("body")
        return self.view(self.cursor(iseq).get("body") if is_iseq else 0, self.layout.rb_iseq_constant_body)

    def _code_strings(self, iseq: int) -> tuple[int, int]:
        path = self._body(iseq).get("pathobj")
        return self._body(iseq).get("label"), element(self, path, 0, parts.ELEMENTS) or path

    def code_label(self, iseq: int) -> str:
        label, path = (names.name_text(self, string) for string in self._code_strings(iseq))
        line = self._body(iseq).get("first_lineno") >> self.layout.LINE_IS_FIXNUM
        return f"{label} at {path}:{line}" if path else ""

    def function_label(self, function: int) -> str:
        return f"C function {function:#x}"

    def _local(self, iseq: int, index: int) -> str:
        body = self._body(iseq)
        if not 0 <= index < body.get("local_table_size"):
            return ""
        name = names.id_name(self, self.memory.word(body.get("local_table") + index * WORD))
        return "" if name.startswith("<") else name

    def local_name(self, part: Part[int], index: int) -> str:
        if part.kind is ENV_WORDS:
            return self._local(part.cursor.get("iseq"), index)
        declaration, context = self.layout.rb_control_frame_t, part.cursor
        end = context.get("vm_stack") + context.get("vm_stack_size") * WORD
        for address in range(context.get("cfp"), end, sizeof_cached(declaration))[:MOST_FRAMES]:
            frame = self.view(address, declaration)
            below_ep = (frame.get("ep") - part.start) // WORD - index - self.layout.VM_ENV_DATA_SIZE
            size = self._body(frame.get("iseq")).get("local_table_size") if 0 <= below_ep < 1 << 16 else 0
            if 0 <= below_ep < size and (name := self._local(frame.get("iseq"), size - 1 - below_ep)):
                return f"{name} in {names.name_text(self, self._code_strings(frame.get('iseq'))[0])}"
        return ""

    # What only a search of libruby's own variables finds, since they are not exported

    @cached_property
    def library_words(self) -> list[int]:
        start, end = self.anchors.get("data_start", 0), self.anchors.get("data_end", 0)
        return self.memory.words(start, (end - start) // WORD)

    @cached_property
    def library_pointers(self) -> dict[int, list[int]]:
        """The first words of everything outside libruby that its variables point to."""
        return cruby_roots.candidates(self, self.library_words)

    @cached_property
    def _generic_table(self) -> int:
        return cruby_roots.generic_table(self)

    def generic_ivars(self) -> int:
        """The table is known by its keys, so it cannot be found while it is empty; and then it is not needed."""
        if "generic_ivars" not in self.anchors and self._generic_table:
            self.anchors["generic_ivars"] = self._generic_table
        return super().generic_ivars()

    def runtime_roots(self) -> Iterator[Root]:
        return cruby_roots.runtime_roots(self)

    def unavailable(self) -> list[str]:
        unseen = "Holders on machine stacks and deep in C data; the size of C data and bytecode."
        return [*super().unavailable(), unseen, *([] if self.redefined_flags() else [NO_FLAGS])]

    def survey(self, data: Iterable[int], imemos: Iterable[int]) -> list[tuple[int, int]]:
        layout, (array, count) = self.layout, self.page_list()
        objspace = self.view(self.anchors["objspace"], layout.rb_objspace_t)
        ranges = [(objspace.at("sorted"), 2 * WORD), (objspace.get("sorted"), WORD), (array, count * WORD)]
        ranges.append((self.redefined_flags(), 2 * len(self.basic_operators)))
        ranges += [(pointer, self._page_format.size) for pointer in self.page_pointers()]
        ranges += [(page.start & -layout.HEAP_PAGE_ALIGN, WORD) for page in self.pages()]
        if "shapes" in self.anchors:
            ranges += [(self.anchors["shapes"], self.shape_count() * sizeof_cached(layout.rb_shape_t))]
            ranges += [(self.anchors["shape_count"], WORD)]
        shared = self.view(self.generic_ivars(), ruby26.st_table)
        ranges += [(shared.address, sizeof_cached(ruby26.st_table))]
        ranges += [(part.start, part.safe_count() * part.stride) for part in parts.st_entries(parts.ST_IVARS, shared)]
        for kind in (_data_type(self.cursor(address)) for address in data):
            ranges += [(kind, WORD), (self.memory.word(kind), len(_type_name(self, kind)) + 1)]
        return [pair for pair in set(ranges) if pair[0] > 0]

    def shape_count(self) -> int:
        return min(self.memory.word(self.anchors.get("shape_count", 0)) & 0xFFFFFFFF, 1 << 20)


@remembered
def _page_at(heap: CRubyHeap, body: int) -> SlotPage | None:
    """The first word of a page's body points to its heap_page, which must point back."""
    header = heap.view(heap.memory.word(body), heap.layout.heap_page)
    if header.get("start") & -heap.layout.HEAP_PAGE_ALIGN != body or body <= 0:
        return None
    slot_size = header.get("slot_size") if header.has("slot_size") else heap.layout.SLOT_SIZES[0]
    page = SlotPage(header.get("start"), slot_size, header.get("total_slots"))
    return page if heap.is_sound(page) else None


def _data_type(slot: Cursor[T]) -> T:
    """The address of a T_DATA's rb_data_type_t, or 0 when it is of the old untyped kind."""
    if slot.has("typed_flag"):
        return where_true(slot.get("type"), slot.get("typed_flag") | 2 == 3)
    return where_true(slot.get("type") & -2, slot.flags & slot.heap.layout.RUBY_TYPED_FL_IS_TYPED_DATA != 0)


def _payload_address(slot: Cursor[T]) -> T:
    tag = slot.get("typed_flag" if slot.has("typed_flag") else "type")
    is_embedded = (tag & getattr(slot.heap.layout, "TYPED_DATA_EMBEDDED", 0) != 0) & (_data_type(slot) != 0)
    return slot.get("data") + where_true(slot.at("data") - slot.get("data"), is_embedded)


@remembered
def _type_name(heap: Heap, data_type: int) -> str:
    name = heap.memory.word(data_type)
    text = heap.memory.read(name, 64) or heap.memory.read(name, -name % 4096)
    return names.printable(text.partition(b"\0")[0].decode(errors="replace"))


def _data_kind(heap: Heap, data_type: int) -> int:
    return _DATA_KINDS.get(_type_name(heap, data_type), OPAQUE)


def _opaque(payload: Cursor[T]) -> Iterator[Part[T]]:
    """Only the C code knows which words are references, so every word of the block is a candidate."""
    is_inline = (payload.address > payload.slot) & (payload.address < payload.slot + payload.slot_size)
    for inline in payload.where(is_inline):
        count = (inline.slot + inline.slot_size - inline.address) // WORD
        yield Part(C_DATA, inline, inline.address, count, count)
    for apart in payload.where(is_inline == 0):
        words = (apart.load(apart.address - WORD) & -16) // WORD - 1
        is_size = apart.each(1) * (words > 2) & (words < LARGEST_CHUNK)  # other allocators keep no size there
        count = where_true(words - where_true(words - MOST_GUESSED_WORDS, words > MOST_GUESSED_WORDS), is_size)
        yield Part(CHUNK, apart, apart.address - WORD, is_size, is_size, "table")
        count = count + (is_size ^ 1) * UNSIZED_WORDS
        yield Part(C_DATA, apart, apart.address, count, count, "table")


def _closure(payload: Cursor[T]) -> Iterator[Part[T]]:
    """A Proc and a Binding both begin with an rb_block: captured code, or else a Symbol or another Proc."""
    layout = payload.heap.layout
    header = record(payload, payload.address, layout.rb_block, "rb_block", "", False)
    yield header
    block = header.inside or payload
    for wrapper in block.where(block.get("type") > 1):
        yield Part(BLOCK, wrapper, wrapper.address, wrapper.each(1), wrapper.each(1))
    for code in block.where(block.get("type") <= 1):
        yield (captured := record(code, code.address, layout.rb_captured_block, "captured", "", False))
        inside = captured.inside or code
        yield from _environment_of(inside.moved(inside.get("ep"), layout.vm_env_data, "ep"))


def _environment_of(ep: Cursor[T]) -> Iterator[Part[T]]:
    """An environment that has left the stack names its own object in the word after `ep`."""
    layout = ep.heap.layout
    for escaped in ep.where(ep.load(ep.address) & layout.VM_ENV_FLAG_ESCAPED != 0):
        start = escaped.address - member(layout.vm_env_data, "flags").offset
        yield record(escaped, start, layout.vm_env_data, "ep", "", False)


def _outer_environment(env: Cursor[T]) -> Iterator[Part[T]]:
    layout = env.heap.layout
    for nested in env.where(env.load(env.get("ep")) & layout.VM_ENV_FLAG_LOCAL == 0):
        yield from _environment_of(nested.moved(nested.load(nested.get("ep") - WORD) & -4, layout.vm_env_data, "ep"))


def _code(body: Cursor[T]) -> Iterator[Part[T]]:
    yield buffer(BYTECODE, body, "iseq_encoded", "iseq_size", owned=False)
    yield buffer(parts.LOCAL_NAMES, body, "local_table", "local_table_size", owned=False)


def _context(context: Cursor[T]) -> Iterator[Part[T]]:
    by_id_table = member(context.declaration, "local_storage").kind is ruby26.ID_TABLE_PTR
    kind = parts.ID_IVARS if by_id_table else parts.ST_IVARS
    yield from parts.table(kind._replace(name="fiber locals"), context, "local_storage", owned=False)
    for running in context.where((context.get("vm_stack") != 0) & (context.get("cfp") != 0)):
        bottom, frame = running.get("vm_stack"), running.get("cfp")
        values = (running.moved(frame, running.heap.layout.rb_control_frame_t, "cfp").get("sp") - bottom) // WORD
        yield Part(STACK, running, bottom, values, values, "vm_stack")
        frames = running.get("vm_stack_size") - (frame - bottom) // WORD
        yield Part(FRAMES, running, frame, frames, frames, "cfp")
