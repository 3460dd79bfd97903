"""Finds the object at the end of a path as `why` prints it, such as `Shop::Bus.@@subs[0].<local r>.@body`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from evilpy.inspection import labels, names
from evilpy.inspection.entries import entries, held, held_by_entry, object_parts
from evilpy.inspection.heap import Heap
from evilpy.inspection.memory import WORD_MASK
from evilpy.inspection.results import InspectionError

MOST_HIDDEN_STEPS = 64
_START = re.compile(r"<thread (0x[0-9a-f]+)>|(0x[0-9a-fA-F]+)|<[^>]*>|\$\W|[$:\w]+")
_INDEX = re.compile(r"\[(\d{1,15})\]")


def follow(heap: Heap, path: str) -> int:
    start = _START.match(path)
    if not start:
        raise InspectionError(f"{path!r} is not an address, a constant, a global or a path from one of those")
    value = int(start[1] or start[2], 16) if start[1] or start[2] else _root(heap, start[0])
    done = start.end()
    while rest := path[done:]:
        step = _step(heap, value, rest)
        if step is None:
            hint = ": put one index or key in place of the star" if re.match(r"\[\*|\.<\w+ \*", rest) else ""
            holder = f"{path[:done]} is {labels.label(heap, value)}"
            raise InspectionError(names.printable(f"{holder}, which has no {rest}{hint}"))
        value, done = step[1], done + len(step[0])
    return value & WORD_MASK


def _root(heap: Heap, name: str) -> int:
    """What is no constant or global may be one of the runtime's roots, or a local variable of the VM."""
    if name[0] == "<" or name[0] == "_" or name[0].islower():
        for root in names.roots(heap):
            if root.name == name:
                return root.value
    return names.lookup(heap, name)


def _step(heap: Heap, holder: int, rest: str) -> tuple[str, int] | None:
    """The reference whose name `rest` starts with. It may lie behind objects that paths pass over in silence."""
    holders = [holder]
    for each in islice(holders, MOST_HIDDEN_STEPS):
        for name, value in _references(heap, each, rest) if heap.is_slot(each) else ():
            if rest.startswith(name) and rest[len(name) : len(name) + 1] in ("", ".", "[", ":"):
                return name, value
            if name in labels.TRANSPARENT:
                holders.append(value)
    return None


def _references(heap: Heap, holder: int, rest: str) -> Iterator[tuple[str, int]]:
    """Of an Array's elements, only the one that is asked for is read."""
    for part in object_parts(heap, holder):
        words = held(part)
        if part.kind.name == "elements" and not part.kind.table:
            chosen = islice(entries(part, int(index[1])), 1) if (index := _INDEX.match(rest)) else ()
            words = (word for entry in chosen for word in held_by_entry(part, entry))
        yield from ((labels.edge_name(part, word), word.value) for word in words)
