"""One object's bytes and fields, and what hangs off it."""

from __future__ import annotations

import struct
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

import construct

from evilpy.inspection import labels, names, parts
from evilpy.inspection.entries import Entry, entries, held, object_parts
from evilpy.inspection.heap import CLASS_TYPES, NOT_A_SLOT, Heap
from evilpy.inspection.memory import WORD, WORD_MASK
from evilpy.inspection.results import BitField, Block, Dump, InspectionError, Row
from evilpy.inspection.verify import object_problems
from structs import ruby26
from structs.c import Bits, Flags, Pointer, Reference, Struct
from structs.layout import Field, fields, live_fields

MOST_CHILDREN = 200  # in the whole tree
BYTES_PER_ELEMENT = 8  # a limit of n elements shows this many bytes of text for each

# Says what a field's number means, where the declaration alone cannot: its text, and the object that it refers to.
Explain = Callable[[Field, int], tuple[str, int | None] | None]
# How many elements to pass over in each long part, so that a diff can show a change that lies far in.
Skips = dict[tuple[str, str], int]


def part_name(part: parts.Part[int]) -> tuple[str, str]:
    return part.cursor.name, part.kind.name


def bit_field(bits: Bits, word: int) -> BitField:
    value = bits.extract(word)
    return BitField(bits.name, bits.shift, bits.mask.bit_count(), value, (bits.values or {}).get(value, ""))


def flags_text(bits: list[BitField]) -> str:
    """The bits that say something, as C would combine them."""
    shown = (bit for bit in bits if bit.value or bit.meaning)
    return " | ".join(bit.meaning or (bit.name if bit.width == 1 else f"{bit.name}={bit.value}") for bit in shown)


def c_type(kind: construct.Construct) -> str:
    return f"{kind.subcon.c_type}[{kind.count}]" if isinstance(kind, construct.Array) else str(kind.c_type)


def field_row(leaf: Field, data: bytes, explain: Explain) -> Row:
    raw = data[leaf.offset : leaf.offset + leaf.size]
    if isinstance(leaf.kind, construct.Array):
        return Row(leaf.path, leaf.offset, c_type(leaf.kind), raw, None, raw.hex(" "))
    if leaf.kind.code == "d":
        value = int.from_bytes(raw, "little")
        return Row(leaf.path, leaf.offset, leaf.kind.c_type, raw, value, labels.float_label(value))
    (value,) = struct.unpack("<" + leaf.kind.code, raw)
    row = Row(leaf.path, leaf.offset, leaf.kind.c_type, raw, value, str(value))
    if isinstance(leaf.kind, Flags):
        row.bits = [bit_field(bits, value) for bits in leaf.kind.bits if bits.applies(value)]
        row.text = flags_text(row.bits) or "0"
    elif explained := explain(leaf, value):
        row.text, row.target = explained
    elif isinstance(leaf.kind, Pointer | Reference) or leaf.kind.c_type.endswith(("*", ")", "data_t", "func_t")):
        row.text = f"{value:#x}" if value else "NULL"
    return row


def struct_block(name: str, address: int, declaration: Struct, data: bytes, explain: Explain, arrays: bool) -> Block:
    """The live fields of a struct whose bytes are at hand."""
    first_word = int.from_bytes(data[: fields(declaration)[0].size], "little")
    live = [leaf for leaf in live_fields(declaration, first_word) if leaf.offset + leaf.size <= len(data)]
    shown = (leaf for leaf in live if arrays or not isinstance(leaf.kind, construct.Array) or "hint" in leaf.path)
    arms = {leaf.path.partition(f".{arm}")[0]: arm for leaf in live for _, arm in leaf.arms}
    rows = [field_row(leaf, data, explain) for leaf in shown]
    return Block(name, declaration.c_type, address, len(data), data, rows, arms=arms)


def _reference(heap: Heap, value: int) -> tuple[str, int | None]:
    return labels.label(heap, value), value if heap.is_slot(value) else None


def _explainer(heap: Heap, slot: int) -> Explain:
    def explain(leaf: Field, value: int) -> tuple[str, int | None] | None:
        name = leaf.path.rpartition(".")[2]
        if isinstance(leaf.kind, Reference):
            is_null = value == 0 and (leaf.kind.c_type != "VALUE" or name in ("klass", "super"))
            return ("NULL", None) if is_null else _reference(heap, value)
        if leaf.kind.c_type == "ID" and value:
            return f":{names.id_name(heap, value)}", None
        if name == "type" and heap.is_slot(slot, ruby26.T_DATA) and (kind := heap.data_name(heap.cursor(slot))):
            return kind, None
        if name == "func":
            return heap.function_label(value), None
        return (heap.code_label(slot), None) if name == "handle" else None

    return explain


def _record_block(part: parts.Part[int]) -> Block:
    heap, is_slot = part.cursor.heap, part.kind.name == "slot"
    data = heap.memory.read(part.start, part.cursor.slot_size if is_slot else part.stride * part.safe_count())
    block = struct_block(part.kind.name, part.start, part.kind.element, data, _explainer(heap, part.cursor.slot), False)
    block.pointer = part.pointer
    return block


def _entry_row(part: parts.Part[int], entry: Entry) -> Row:
    heap, kind, value = part.cursor.heap, part.kind, entry.words[-1]
    raw = heap.memory.read(entry.address, part.stride)
    row = Row(labels.entry_name(part, entry), entry.address - part.start, c_type(kind.element), raw, None, str(value))
    if kind is parts.CONSTANTS:
        value = heap.view(value, ruby26.rb_const_entry_t).get("value")
    if kind is parts.LOCAL_NAMES:
        row.text = names.id_name(heap, value)
    elif kind.holds or kind is parts.CONSTANTS:
        row.text, row.target = _reference(heap, value)
        if (not kind.strict and heap.type_of(value) == NOT_A_SLOT) or (not kind.certain and row.target is None):
            row.text = f"{value & WORD_MASK:#x}"
    elif kind.points_to:
        row.text = str(heap.view(value, kind.points_to).get("index"))
    row.value = value & WORD_MASK
    return row


def _run_block(part: parts.Part[int], limit: int, skip: int) -> Block:
    heap, kind, count = part.cursor.heap, part.kind, part.safe_count()
    size = part.bounded(part.capacity) * part.stride
    block = Block(kind.name, c_type(kind.element), part.start, size, b"", [], pointer=part.pointer)
    if part.stride < WORD:
        size = min((count - skip) * part.stride, limit * BYTES_PER_ELEMENT)
        data = heap.memory.read(part.start + skip * part.stride, size)
        block.raw, block.omitted = b"" if skip else data, count - len(data) // part.stride
        text = data.hex(" ")
        if kind is parts.TEXT:
            text = labels.quoted(names.decoded(heap, part.cursor.slot, data)) if heap.has_strings else "(left out)"
        block.rows = [Row(kind.name, skip * part.stride, f"{block.c_type}[{count}]", data, None, text)]
        return block
    in_use = (entry for entry in entries(part, skip) if kind.name != "pairs" or entry.words[-2] != heap.layout.Qundef)
    shown = list(islice(in_use, limit))
    block.rows = [_entry_row(part, entry) for entry in shown]
    block.raw = heap.memory.read(part.start, min(count, limit) * part.stride)
    if len(shown) == limit:
        total = part.cursor.get("num_entries" if kind.table == "st" else "num") if kind.table else count
        block.omitted = max(total - limit, 0)
    return block


def _blocks(heap: Heap, address: int, slot_only: bool, limit: int, skips: Skips) -> list[Block]:
    blocks: list[Block] = []
    for part in object_parts(heap, address):
        in_slot = address <= part.start < address + part.cursor.slot_size and not part.pointer
        if part.kind.name == "chunk" or (slot_only and not in_slot) or not (part.start or part.count):
            continue
        if part.inside:
            blocks.append(_record_block(part))
            continue
        block = (
            _run_block(part, part.capacity, 0) if in_slot else _run_block(part, limit, skips.get(part_name(part), 0))
        )
        if not in_slot:
            blocks.append(block)
            continue
        taken = {row.offset for row in block.rows}
        blocks[0].rows = [row for row in blocks[0].rows if row.offset - (part.start - address) not in taken]
        array = next((leaf.path for leaf in fields(part.cursor.declaration) if leaf.path.endswith("ary")), "")
        for row in block.rows:
            row.offset += part.start - address
            row.name = array if part.stride < WORD else row.name
        blocks[0].rows = sorted(blocks[0].rows + block.rows, key=lambda row: row.offset)
    return blocks


def _immediate_block(heap: Heap, value: int) -> Block:
    match heap.type_of(value):
        case ruby26.T_FIXNUM:
            tag, payload = Bits("FIXNUM_FLAG", ruby26.FIXNUM_FLAG), "integer"
        case ruby26.T_FLOAT:
            tag, payload = Bits("FLONUM_FLAG", ruby26.FLONUM_MASK), "rotated double"
        case ruby26.T_SYMBOL:
            tag, payload = Bits("SYMBOL_FLAG", 0xFF), "ID"
        case _:
            tag, payload = Bits("special constant", 0xFF), ""
    text, raw = labels.label(heap, value), value.to_bytes(WORD, "little")
    bits = [bit_field(tag, value)]
    if payload:
        bits.append(bit_field(Bits(payload, WORD_MASK & ~tag.mask), value))
    bits[-1].meaning = text
    return Block("word", "VALUE", 0, WORD, raw, [Row("VALUE", 0, "VALUE", raw, value, text, bits)])


def dump_one(heap: Heap, value: int, slot_only: bool, limit: int, skips: Skips | None = None) -> Dump:
    if not heap.slot_size_at(value):
        return Dump(labels.summary(heap, value), heap.ruby, True, [_immediate_block(heap, value)])
    blocks = _blocks(heap, value, slot_only, limit, skips or {})
    problems = list(islice(object_problems(heap, value, 2 * limit), limit + 8)) if heap.is_slot(value) else []
    for problem in problems:
        for block in blocks:
            for row in block.rows:
                if 0 <= problem.location - block.address - row.offset < len(row.raw):
                    row.problem = problem.message
    return Dump(labels.summary(heap, value), heap.ruby, False, blocks, problems)


def _references(heap: Heap, address: int, limit: int) -> Iterator[tuple[str, int]]:
    """An object's class is no child of it, or every dump would end in all of Kernel."""
    for part in object_parts(heap, address):
        for word in islice(held(part), None if part.inside else limit * max(len(part.kind.holds), 1)):
            if heap.is_slot(word.value) and not (word.entry is None and heap.is_slot(word.value, *CLASS_TYPES)):
                yield labels.edge_name(part, word), word.value


def dump(heap: Heap, value: int, depth: int, limit: int) -> Dump:
    if depth < 0 or limit < 1:
        raise InspectionError("a dump's depth cannot be negative, and its limit must be at least 1")
    if heap.type_of(value) == NOT_A_SLOT:
        raise InspectionError(f"{value:#x} is neither an immediate nor the address of a slot")
    top = dump_one(heap, value, depth == 0, limit)
    seen, waiting = {value}, deque([(top, 1)])
    while waiting:
        parent, level = waiting.popleft()
        for edge, child in (
            _references(heap, parent.object.address, limit) if level < depth and not top.immediate else ()
        ):
            if child not in seen and len(seen) > MOST_CHILDREN:
                parent.omitted_children += 1
            elif child not in seen:
                seen.add(child)
                parent.children.append(dump_one(heap, child, False, limit))
                parent.children[-1].edge = edge
                waiting.append((parent.children[-1], level + 1))
    return top
