"""Writes any heap as ObjectSpace.dump_all does: one JSON object a line."""

from __future__ import annotations

import gzip
import json
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import groupby

import numpy as np

from evilpy.inspection import labels, names
from evilpy.inspection.cursor import extract
from evilpy.inspection.files import private_file
from evilpy.inspection.heap import CLASS_TYPES, Root, Tier
from evilpy.inspection.parts import ELEMENTS, PAIRS, TEXT
from evilpy.inspection.slots import SlotTable, rows_under
from evilpy.inspection.table import ALL, ObjectTable
from structs import ruby26

BATCH = 20_000
LONGEST_REPEATED = 4096


def export(table: ObjectTable, path: str, strings: bool, packed: bool) -> int:
    with private_file(path) as file, gzip.open(file, "wb", 1) if packed else nullcontext(file) as output:
        for line in table.json_lines(strings):
            output.write(line.encode() + b"\n")
    return len(table)


def _root_kind(root: Root) -> str:
    return "global_tbl" if root.name.startswith("$") else "machine_context" if root.tier >= Tier.GUESSED else "vm"


def _own_fields(table: SlotTable, address: int, type_code: int) -> dict[str, object]:
    """The members that only the rarer types have."""
    heap = table.heap
    if type_code == ruby26.T_IMEMO:
        return {"imemo_type": labels.imemo_name(heap, heap.memory.word(address))}
    if type_code == ruby26.T_DATA:
        return {"struct": heap.data_name(heap.cursor(address))}
    if type_code == ruby26.T_FLOAT:
        return {"value": labels.label(heap, address)}
    if type_code == ruby26.T_SYMBOL:
        return {"value": names.symbol_name(heap, address)}
    found: dict[str, object] = {}
    if parent := names.class_field(heap, address, "super"):
        found["superclass"] = f"{parent:#x}"
    if names.is_singleton(heap, address):
        found |= {"real_class_name": names.real_class_name(heap, address), "singleton": True}
    elif type_code != ruby26.T_ICLASS and not (name := names.class_name(heap, address)).startswith("#<"):
        found["name"] = name
    return found


def slot_lines(table: SlotTable, strings: bool) -> Iterator[str]:
    roots = sorted((root for root in table.all_roots if table.heap.is_slot(root.value)), key=_root_kind)
    for kind, group in groupby(roots, _root_kind):
        yield json.dumps({"type": "ROOT", "root": kind, "references": [f"{root.value:#x}" for root in group]})
    starts, lengths = np.zeros((2, len(table)), np.int64)
    for part in table.parts("measuring objects"):
        if part.kind.name in (TEXT.name, ELEMENTS.name, PAIRS.name):
            rows = rows_under(part.cursor)
            starts[rows], lengths[rows] = part.start, part.safe_count()
            if part.borrowed:  # as in dump_all, long shared text is given once, by its owner
                starts[rows] *= (lengths[rows] <= LONGEST_REPEATED) | (
                    part.cursor.flags & table.heap.layout.ELTS_SHARED == 0
                )
            if part.kind.name == PAIRS.name:
                small_size = extract(part.cursor.flags, ruby26.RHASH_AR_TABLE_SIZE_MASK)
                lengths[rows] = part.cursor.get("num_entries") if part.kind.table else small_size
    graph, length_keys = table.graph, {ruby26.T_STRING: "bytesize", ruby26.T_ARRAY: "length", ruby26.T_HASH: "size"}
    rare = (*CLASS_TYPES, ruby26.T_IMEMO, ruby26.T_DATA, ruby26.T_FLOAT, ruby26.T_SYMBOL)
    columns = (
        table.address,
        table.type,
        table.klass_of(ALL),
        table.slot_size,
        table.bytes,
        table.frozen,
        starts,
        lengths,
    )
    targets, first = table.address[graph.targets].data, graph.first.data
    for batch in range(0, len(table), BATCH):
        table.progress("writing objects", batch, len(table))
        values = zip(*(each[batch : batch + BATCH].tolist() for each in columns), strict=True)
        for row, (address, type_code, klass, slot_size, size, frozen, start, length) in enumerate(values, batch):
            record: dict[str, object] = {"address": f"{address:#x}", "type": table.type_name(type_code)[2:]}
            record["slot_size"] = slot_size
            if klass:
                record["class"] = f"{klass:#x}"
            if frozen:
                record["frozen"] = True
            if type_code in length_keys:
                record[length_keys[type_code]] = length
            # As in dump_all, only text that is plain ASCII is given.
            is_text = strings and start and type_code == ruby26.T_STRING
            if is_text and (text := table.heap.memory.read(start, length)).isascii():
                record["value"] = text.decode()
            if type_code in rare:
                record |= _own_fields(table, address, type_code)
            held = [f"{target:#x}" for target in targets[first[row] : first[row + 1]]]
            if klass and record["class"] in held:
                held.remove(f"{klass:#x}")
            yield json.dumps(record | ({"references": held} if held else {}) | {"memsize": size}, separators=(",", ":"))
    table.progress("writing objects", len(table), len(table))
