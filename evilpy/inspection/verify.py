"""The verifier's rules. Run on columns they pick out suspects; run on one object they say what is wrong with it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Generic, NamedTuple

from evilpy.inspection import labels, names
from evilpy.inspection.cursor import Cursor, T, extract, find_field, member, one_of
from evilpy.inspection.entries import Held, entries, held
from evilpy.inspection.heap import CLASS_TYPES, INTERNAL_TYPES, NOT_A_SLOT, Heap, remembered
from evilpy.inspection.memory import WORD_MASK
from evilpy.inspection.parts import ELEMENTS, METHODS, MOST_ELEMENTS, TEXT, Part, parts, sizeof_cached
from evilpy.inspection.results import Problem
from structs import ruby26
from structs.ruby26 import T_CLASS, T_FALSE, T_ICLASS, T_IMEMO, T_MODULE, T_NIL, T_NONE, T_STRING

# The instances of these classes have a struct of their own, and nothing else has it unless it is listed as shared.
BUILTIN_TYPES = {
    "String": (T_STRING,),
    "Array": (ruby26.T_ARRAY,),
    "Hash": (ruby26.T_HASH,),
    "Float": (ruby26.T_FLOAT,),
    "Integer": (ruby26.T_BIGNUM,),
    "Symbol": (ruby26.T_SYMBOL,),
    "Regexp": (ruby26.T_REGEXP,),
    "Module": (T_CLASS, T_MODULE),
    "Struct": (ruby26.T_STRUCT,),
    "Range": (ruby26.T_STRUCT,),
    "Proc": (ruby26.T_DATA,),
}
_BASES = tuple(BUILTIN_TYPES)
_SHARED_TYPES = (ruby26.T_STRUCT, ruby26.T_DATA)
_NO_BASE, _CYCLE = -1, -2

_EXPECTED: dict[str, tuple[int, ...]] = {
    "super": CLASS_TYPES,
    "origin_": CLASS_TYPES,
    "defined_class": (*CLASS_TYPES, T_NIL),
    "owner": (*CLASS_TYPES, T_NIL),  # the entry that stands for a missing method has neither
    "fstr": (T_STRING,),
    "src": (T_STRING,),
    "iseqptr": (T_IMEMO,),
    "cref": (T_IMEMO,),
    "original_me": (T_IMEMO,),
}


class Violation(NamedTuple, Generic[T]):
    cursor: Cursor[T]
    field: str
    message: str


def expected_types(type_code: int, part: Part[T], field: str) -> tuple[int, ...]:
    """The types that a reference may have, if it matters. A null in a struct always may."""
    if part.kind is METHODS:
        return (T_IMEMO,)
    name = field.rpartition(".")[2]
    if field == "basic.klass":
        return CLASS_TYPES if type_code == T_ICLASS else (T_CLASS, T_FALSE)
    allowed: tuple[int, ...] = (type_code,) if name == "shared" else _EXPECTED.get(name, ())
    return (*allowed, T_FALSE) if allowed and part.inside else ()


def is_bad_reference(types: T, expected: tuple[int, ...]) -> T:
    if expected:
        return one_of(types, expected) ^ 1
    return one_of(types, (NOT_A_SLOT, T_NONE))


def _flag(cursor: Cursor[T], broken: T, field: str, message: str) -> Iterator[Violation[T]]:
    return (Violation(some, field, message) for some in cursor.where(broken))


def slot_violations(slot: Cursor[T], type_code: int) -> Iterator[Violation[T]]:
    heap = slot.heap
    if type_code not in heap.layout.TYPE_NAMES or (
        ruby26.T_NIL <= type_code < T_IMEMO and type_code != ruby26.T_SYMBOL
    ):
        yield Violation(slot, "flags", f"says {heap.type_name(type_code)}, which no slot can be")
        return
    if type_code in CLASS_TYPES:
        too_small = slot.each(1) * (slot.slot_size < sizeof_cached(slot.declaration))
        yield from _flag(slot, too_small, "flags", "says class, in a slot too small for one")
        for cyclic in slot.where(slot.map(partial(_builtin_base, heap), slot.head_start(slot.slot, True)) == _CYCLE):
            for culprit in cyclic.where(cyclic.map(partial(_is_own_ancestor, heap), cyclic.slot)):
                yield Violation(culprit, "super", "leads back to this class: the super chain is a cycle")
    if type_code not in INTERNAL_TYPES:
        yield from _type_against_class(slot, type_code)
    if type_code == ruby26.T_HASH:
        for small in slot.lacking(ruby26.RHASH_ST_TABLE_FLAG):
            size = extract(small.flags, ruby26.RHASH_AR_TABLE_SIZE_MASK)
            surplus = small.each(1) * (size > extract(small.flags, ruby26.RHASH_AR_TABLE_BOUND_MASK))
            yield from _flag(small, surplus, "flags", "counts more pairs than its table has entries")
    yield from heap.runtime_violations(slot, type_code)


def _type_against_class(slot: Cursor[T], type_code: int) -> Iterator[Violation[T]]:
    heap, type_name = slot.heap, slot.heap.type_name(type_code)
    for visible in slot.where(slot.type_of(slot.get("klass")) == T_CLASS):
        base = visible.map(partial(_builtin_base, heap), visible.head_start(visible.get("klass")))
        for number, (name, types) in enumerate(BUILTIN_TYPES.items()):
            if type_code not in types:
                message = (
                    f"descends from {name}, whose instances are {heap.type_name(types[0])}, but this is {type_name}"
                )
                yield from (Violation(some, "klass", message) for some in visible.where(base == number))
            elif type_code not in _SHARED_TYPES and name in names.constants(heap, heap.anchors["cObject"]):
                message = f"does not descend from {name}, but this is {type_name}"
                yield from (Violation(some, "klass", message) for some in visible.where(base == _NO_BASE))


def _builtin_base(heap: Heap, klass: int) -> int:
    """Which of BUILTIN_TYPES a class descends from. The answer is kept for each link, so each is walked once."""
    builtins = _builtin_classes(heap, heap.anchors["cObject"])
    walked: list[int] = []
    for link in names.ancestry(heap, klass):
        if (_builtin_base, link) in heap.memo:
            break
        walked.append(link)
    above = names.class_field(heap, walked[-1], "super") if walked else klass
    known = heap.memo.get((_builtin_base, above), _CYCLE if above in walked else _NO_BASE)
    base = known if isinstance(known, int) else _NO_BASE
    for link in reversed(walked):
        heap.memo[_builtin_base, link] = base = base if base == _CYCLE else builtins.get(link, base)
    return base


@remembered
def _builtin_classes(heap: Heap, object_class: int) -> dict[int, int]:
    found = {name: names.constants(heap, object_class).get(name, 0) for name in _BASES}
    return {klass: _BASES.index(name) for name, klass in found.items() if labels.label(heap, klass) == name}


def _is_own_ancestor(heap: Heap, klass: int) -> int:
    return names.class_field(heap, list(names.ancestry(heap, klass))[-1], "super") == klass


def part_violations(part: Part[T]) -> Iterator[Violation[T]]:
    cursor, heap = part.cursor, part.cursor.heap
    one = cursor.each(1)
    room = part.capacity - (part.kind is TEXT and (part.owned or not part.pointer))
    sane = one * (part.count >= 0) & (part.count < MOST_ELEMENTS)
    wild = one * 0
    if part.pointer:
        wanted = part.bounded(part.capacity) * part.stride
        is_there = heap.fits(cursor, part.start, one * (part.stride if part.inside else 1))
        wild = (is_there ^ 1) & ((part.count > 0) | (wanted > 0) & (part.start != 0))
        yield from _flag(cursor, wild, part.pointer, "points outside the memory that buffers and tables live in")
        short = (heap.fits(cursor, part.start, wanted) ^ 1 | (part.capacity != part.bounded(part.capacity))) & sane
        capacity = next((name for name in ("capa", "entry_power") if part.owned and cursor.has(name)), part.length)
        if capacity:
            short = short & (wild ^ 1) & (part.start != 0)
            yield from _flag(cursor, short, capacity, f"is more than the block at {part.pointer} has room for")
    if part.length:
        overrun = ((sane ^ 1) | (part.count > room)) & (wild ^ 1)
        yield from _flag(cursor, overrun, part.length, f"gives a length that the {part.kind.name} have no room for")
    if part.kind.table == "st":
        start, count = cursor.get("entries_start"), cursor.get("num_entries")
        yield from _flag(cursor, one * (start < 0) | (start > part.count), "entries_start", "is past entries_bound")
        yield from _flag(cursor, one * (count < 0) | (count > part.count), "num_entries", "is past entries_bound")
    elif part.kind.table == "id":
        yield from _flag(cursor, one * (part.count & part.count - 1 != 0), "capa", "is not a power of two")
        used = cursor.get("used")
        yield from _flag(
            cursor, one * (used < cursor.get("num")) | (used > part.count), "used", "disagrees with num or capa"
        )


def counter_field(part: Part[T]) -> str:
    """The field in which a table's header counts its entries."""
    return "num_entries" if part.kind.table == "st" else "num"


# One object


def verify_objects(heap: Heap, addresses: Iterable[int], limit: int) -> list[Problem]:
    return list(islice((problem for address in addresses for problem in object_problems(heap, address)), limit))


def object_problems(heap: Heap, address: int, most_elements: int | None = None) -> Iterator[Problem]:
    """With `most_elements`, only the start of each buffer is looked at."""
    type_code = heap.type_of(address)
    if type_code in (NOT_A_SLOT, T_NONE):
        message = "is a freed slot" if type_code == T_NONE else "is not the address of a slot"
        yield Problem(
            address & WORD_MASK, labels.label(heap, address), "the reference", address & WORD_MASK, 0, message
        )
    elif heap.is_slot(address):
        slot, seen = heap.cursor(address), set()
        for problem in _problems(slot, type_code, most_elements):
            if problem.location not in seen:
                seen.add(problem.location)
                yield problem


def _problems(slot: Cursor[int], type_code: int, most_elements: int | None) -> Iterator[Problem]:
    yield from map(_explained, slot_violations(slot, type_code))
    for part in parts(slot, type_code):
        if not part.kind.strict or (part.cursor.name and not _is_there(part.cursor)):
            continue
        violations = list(part_violations(part))
        yield from map(_explained, violations)
        for word in islice(held(part), None if part.inside else most_elements):
            yield from _reference_problem(part, word, expected_types(type_code, part, word.field))
        if part.kind.table and not violations and (most_elements is None or part.count <= most_elements):
            yield from _table_problems(part)


def _is_there(struct: Cursor[int]) -> bool:
    """Behind a wild pointer there is nothing more to blame."""
    inline = struct.slot <= struct.address < struct.slot + struct.slot_size
    return inline or bool(struct.heap.fits(struct, struct.address, sizeof_cached(struct.declaration)))


def _table_problems(part: Part[int]) -> Iterator[Problem]:
    found = 0
    for entry in entries(part):
        found += 1
        pointer, points_to = entry.words[-1], part.kind.points_to
        if points_to and not part.cursor.heap.fits(part.cursor, pointer, sizeof_cached(points_to)):
            name, location = labels.entry_name(part, entry), entry.address + part.stride - 8
            yield _problem(
                part.cursor, f"{part.cursor.name}[{name}]", pointer, location, f"is not a {points_to.c_type}"
            )
    if found != part.cursor.get(counter_field(part)):
        yield _explained(Violation(part.cursor, counter_field(part), f"is not the {found} entries that the table has"))


def _problem(cursor: Cursor[int], field: str, value: int, location: int, message: str) -> Problem:
    return Problem(cursor.slot, labels.label(cursor.heap, cursor.slot), field, value & WORD_MASK, location, message)


def _explained(violation: Violation[int]) -> Problem:
    cursor, field, message = violation
    if not find_field(cursor.declaration, field):
        cursor = cursor.heap.cursor(cursor.slot)
        field = field if cursor.has(field) else "flags"
    path = ".".join(filter(None, [cursor.name, member(cursor.declaration, field).path]))
    return _problem(cursor, path, cursor.get(field), cursor.at(field), message)


def reference_fault(heap: Heap, value: int, expected: tuple[int, ...] = ()) -> str:
    """What is wrong with a reference, or nothing."""
    found = heap.type_of(value)
    if not is_bad_reference(found, expected):
        return ""
    if found in (NOT_A_SLOT, T_NONE):
        return "points to a freed slot" if found == T_NONE else "is neither an immediate nor the address of a slot"
    return f"is {heap.type_name(found)} where {heap.type_name(expected[0])} is needed"


def _reference_problem(part: Part[int], word: Held, expected: tuple[int, ...]) -> Iterator[Problem]:
    heap = part.cursor.heap
    fault = reference_fault(heap, word.value, expected)
    if part.kind is ELEMENTS and word.value == heap.layout.Qundef and names.klass_of(heap, part.cursor.slot):
        fault = "is undef, a word that Ruby code must never see"
    if fault:
        if word.entry is None:
            field = ".".join(filter(None, [part.inside.name if part.inside else "", word.field]))
        else:
            field = labels.edge_name(part, word).removeprefix(".").removeprefix("::")
        yield _problem(part.cursor, field, word.value, word.location, fault)


def root_problems(heap: Heap) -> Iterator[Problem]:
    """Constants are left to the class that holds them."""
    constants = names.constants(heap, heap.anchors["cObject"])
    for root in names.roots(heap):
        if root.name not in constants and (fault := reference_fault(heap, root.value)):
            yield Problem(0, "the roots", root.name, root.value & WORD_MASK, 0, fault)
