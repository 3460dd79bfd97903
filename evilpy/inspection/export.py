"""Writes any heap as ObjectSpace.dump_all does: one JSON object a line."""

from __future__ import annotations

import gzip
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import groupby, islice

import numpy as np
from msgspec.json import encode

from evilpy.inspection import labels, names
from evilpy.inspection.columns import Many
from evilpy.inspection.cursor import Column, extract
from evilpy.inspection.files import private_file
from evilpy.inspection.heap import CLASS_TYPES, Root, Tier
from evilpy.inspection.parts import ELEMENTS, PAIRS, TEXT
from evilpy.inspection.slots import SlotTable, rows_under
from evilpy.inspection.table import ALL, ObjectTable
from structs import ruby26

BATCH = 20_000
LINES_AT_ONCE = 256
LONGEST_REPEATED = 4096
_LENGTHS = {ruby26.T_STRING: "bytesize", ruby26.T_ARRAY: "length", ruby26.T_HASH: "size"}
_RARE_TYPES = (*CLASS_TYPES, ruby26.T_IMEMO, ruby26.T_DATA, ruby26.T_FLOAT, ruby26.T_SYMBOL)

Members = dict[str, object]


def export(table: ObjectTable, path: str, strings: bool, packed: bool) -> int:
    with private_file(path) as file, gzip.open(file, "wb", 1) if packed else nullcontext(file) as output:
        lines = table.json_lines(strings)
        while batch := list(islice(lines, LINES_AT_ONCE)):
            output.write(b"\n".join([*batch, b""]))
    return len(table)


def _root_kind(root: Root) -> str:
    return "global_tbl" if root.name.startswith("$") else "machine_context" if root.tier >= Tier.GUESSED else "vm"


def _class_members(table: SlotTable, rows: Column) -> Iterator[Members]:
    heap, slots = table.heap, Many(table, rows, table.heap.layout.RClass)
    is_singleton = (table.type[rows] == ruby26.T_CLASS) & (slots.flags & heap.layout.FL_SINGLETON != 0)
    columns = (slots.slot, table.type[rows], slots.get("super"), is_singleton, table.real_classes(slots.slot))
    for address, type_code, parent, singleton, real in zip(*(each.tolist() for each in columns), strict=True):
        found: Members = {"superclass": hex(parent)} if parent else {}
        if singleton:
            found |= {"real_class_name": names.real_class_name(heap, real), "singleton": True}
        elif type_code != ruby26.T_ICLASS and not (name := names.class_name(heap, address)).startswith("#<"):
            found["name"] = name
        yield found


def _own_members(table: SlotTable, rows: Column, type_code: int) -> Iterator[Members]:
    """The members that only the rarer types have, for some rows of one type."""
    heap = table.heap
    if type_code in CLASS_TYPES:
        return _class_members(table, rows)
    if type_code == ruby26.T_IMEMO:
        return ({"imemo_type": labels.imemo_name(heap, flags)} for flags in table.flags[rows].tolist())
    if type_code == ruby26.T_DATA:
        types = Many(table, rows, heap.slot_struct(type_code)).get("type")
        _, firsts, places = np.unique(types, return_index=True, return_inverse=True)
        known = [heap.data_name(heap.cursor(address)) for address in table.address[rows[firsts]].tolist()]
        return ({"struct": known[place]} for place in places.tolist())
    describe = labels.label if type_code == ruby26.T_FLOAT else names.symbol_name
    return ({"value": describe(heap, address)} for address in table.address[rows].tolist())


def _contents(table: SlotTable) -> tuple[Column, Column]:
    """Where each String's text starts, or 0 to leave it out; and the length of each String, Array and Hash."""
    starts, lengths = np.zeros(len(table), np.int64), np.zeros(len(table), np.int64)
    for part in table.parts("measuring objects"):
        rows = rows_under(part.cursor)
        if part.kind in (TEXT, ELEMENTS):
            lengths[rows] = part.safe_count()
            # As in dump_all, shared text is given once, by its owner.
            is_shared = part.borrowed & (part.cursor.flags & table.heap.layout.ELTS_SHARED != 0)
            starts[rows] = part.start * (part.kind is TEXT) * ~(is_shared & (lengths[rows] > LONGEST_REPEATED))
        elif part.kind.name == PAIRS.name:
            small_size = extract(part.cursor.flags, ruby26.RHASH_AR_TABLE_SIZE_MASK)
            lengths[rows] = part.cursor.get("num_entries") if part.kind.table else small_size
    return starts, lengths


def slot_lines(table: SlotTable, strings: bool) -> Iterator[bytes]:
    roots = sorted((root for root in table.all_roots if table.heap.is_slot(root.value)), key=_root_kind)
    for kind, group in groupby(roots, _root_kind):
        yield encode({"type": "ROOT", "root": kind, "references": [hex(root.value) for root in group]})
    graph, type_names = table.graph, [name.removeprefix("T_") for name in table.types.names]
    own = {code: _own_members(table, np.flatnonzero(table.type == code), code) for code in _RARE_TYPES}
    columns = (table.address, table.type, table.klass_of(ALL), table.slot_size, table.bytes, table.frozen)
    columns_and_contents = (*columns, *_contents(table))
    targets, first = table.address[graph.targets].data, graph.first.data
    for batch in range(0, len(table), BATCH):
        table.progress("writing objects", batch, len(table))
        values = zip(*(each[batch : batch + BATCH].tolist() for each in columns_and_contents), strict=True)
        for row, (address, type_code, klass, slot_size, size, frozen, start, length) in enumerate(values, batch):
            record: Members = {"address": hex(address), "type": type_names[type_code], "slot_size": slot_size}
            held = targets[first[row] : first[row + 1]].tolist()
            if klass:
                record["class"] = hex(klass)
                held = held[1:] if held[:1] == [klass] else held
            if frozen:
                record["frozen"] = True
            if type_code in _LENGTHS:
                record[_LENGTHS[type_code]] = length
            # As in dump_all, only text that is plain ASCII is given.
            if strings and start and (text := table.heap.memory.read(start, length)).isascii():
                record["value"] = text.decode()
            if type_code in own:
                record |= next(own[type_code])
            if held:
                record["references"] = list(map(hex, held))
            record["memsize"] = size
            yield encode(record)
    table.progress("writing objects", len(table), len(table))
