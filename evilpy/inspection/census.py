"""What a heap holds: by type and class, page by page, and object by object."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from evilpy.inspection.results import Census, Instances, Page, PageMap, Tally
from evilpy.inspection.table import ObjectTable


def census(table: ObjectTable) -> Census:
    classes = table.tally(table.classes)
    hidden = classes.pop("", Tally(0, 0))
    sites = table.tally(table.sites) if table.sites else {}
    sites.pop("", None)
    types = table.tally(table.types)
    return Census(table.source, table.ruby, table.total(), table.free_slots, types, classes, hidden, sites, table.notes)


def page_map(table: ObjectTable) -> PageMap:
    pages, seen = [], np.zeros(32, np.int64)
    for start, slot_size, types in table.pages():
        counts = np.bincount(types, minlength=32)
        seen += counts
        used = len(types) - int(counts[0])
        main_type = table.type_name(int(counts[1:].argmax()) + 1 if used else 0)
        pages.append(Page(start, slot_size, used, types.tobytes(), main_type))
    type_names = {code: table.type_name(code) for code in np.flatnonzero(seen).tolist()}
    return PageMap(table.source, table.page_size, type_names, pages, len(table), int(seen.sum()), table.notes)


def instances(table: ObjectTable, name: str, limit: int) -> Instances:
    rows = table.instances_of(name)
    largest = rows[np.argsort(-table.bytes[rows], kind="stable")[:limit]]
    return Instances(name, len(rows), [table.summary_of(row) for row in largest.tolist()])


def object_columns(table: ObjectTable) -> dict[str, NDArray[np.generic]]:
    return {
        "address": table.address,
        "type": table.types.texts(),
        "class": table.classes.texts(),
        "slot_size": table.slot_size,
        "bytes": table.bytes,
        "frozen": table.frozen,
        **({"site": table.sites.texts()} if table.sites else {}),
    }
