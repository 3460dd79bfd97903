"""What a real CRuby keeps in variables that it does not export. Each is known by what it looks like."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from evilpy.inspection import names, parts
from evilpy.inspection.entries import entries, entry_key
from evilpy.inspection.heap import NOT_A_SLOT, Root, Tier
from evilpy.inspection.memory import WORD
from structs import ruby26
lazy from evilpy.inspection.sources.cruby import CRubyHeap

VM_WORDS = 160
OBJSPACE_WORDS = 200
LONGEST_LIST = 1 << 20
MOST_ENTRIES = 1 << 26

# A pointer, and the three words that it points to.
Candidates = dict[int, list[int]]


def candidates(heap: CRubyHeap, words: list[int]) -> Candidates:
    """Those of some words that may point to a struct outside libruby."""
    own = range(heap.anchors.get("base", 0), heap.anchors.get("data_end", 0))
    pointers = sorted({word for word in words if 1 << 16 < word < 1 << 47 and not word % WORD and word not in own})
    found = heap.memory.read_each(pointers, 3 * WORD).cast("q").tolist()
    return {pointer: found[3 * index : 3 * index + 3] for index, pointer in enumerate(pointers)}


def _pairs(heap: CRubyHeap, table: int, kind: parts.Kind) -> Iterator[tuple[int, int]]:
    header = heap.view(table, ruby26.st_table if kind.table == "st" else ruby26.rb_id_table)
    pointer, length = ("entries", "entries_bound") if kind.table == "st" else ("items", "capa")
    for entry in entries(parts.buffer(kind, header, pointer, length)) if header.get(length) < MOST_ENTRIES else ():
        yield entry_key(kind, entry), entry.words[-1]


def _tables_by_object(heap: CRubyHeap, among: Candidates) -> Iterator[tuple[int, int, int]]:
    """Each st_table whose first key is an object, with that key and its record."""
    for table, (powers, _type, count) in among.items():
        if 0 < count <= 1 << (powers & 31) and 2 <= powers & 0xFF < 32:
            key, record = next(_pairs(heap, table, parts.ST_IVARS), (0, 0))
            if heap.is_slot(key):
                yield table, key, record


def _linked(heap: CRubyHeap, node: int, words: int) -> Iterator[list[int]]:
    """The nodes of a list whose last word is the link."""
    seen: set[int] = set()
    while node not in seen and len(seen) < LONGEST_LIST and (found := heap.memory.words(node, words)):
        seen.add(node)
        yield found
        node = found[-1]


def generic_table(heap: CRubyHeap) -> int:
    """The table of the variables of objects that have no room for any."""
    for table, owner, row in _tables_by_object(heap, heap.library_pointers):
        if heap.is_slot(owner, ruby26.T_OBJECT):
            continue
        if hasattr(heap.layout, "FL_EXIVAR"):
            is_block = heap.type_of(row) == NOT_A_SLOT and heap.memory.readable(row, WORD)
            if is_block and heap.memory.word(owner) & ruby26.FL_EXIVAR:
                return table
        elif heap.is_slot(row, ruby26.T_IMEMO) and heap.memory.word(row + WORD) == owner:
            return table
    return 0


def _global_table(heap: CRubyHeap) -> int:
    for table, (first_word, _, _) in heap.library_pointers.items():
        capacity = first_word & 0xFFFFFFFF
        if capacity.bit_count() == 1 and 32 <= first_word >> 32 <= capacity:
            serial, entry = next(_pairs(heap, table, parts.METHODS), (0, 0))
            name = names.id_name(heap, heap.view(entry, heap.layout.rb_global_entry).get("id"))
            if name.startswith("$") and name == names.serial_name(heap, serial):
                return table
    return 0


def _globals(heap: CRubyHeap) -> Iterator[Root]:
    for serial, entry in _pairs(heap, _global_table(heap), parts.METHODS):
        variable = heap.view(entry, heap.layout.rb_global_entry).get("var")
        data, name = heap.view(variable, heap.layout.rb_global_variable).get("data"), names.serial_name(heap, serial)
        if data and heap.type_of(data) not in (NOT_A_SLOT, ruby26.T_NONE):
            yield Root(name, data)
        elif data != heap.anchors["vm"] and heap.is_slot(behind := heap.memory.word(data)):
            yield Root(f"<the C variable behind {name}>", behind, Tier.INTERNAL)  # only its getter knows the value


def _finalizers(heap: CRubyHeap, among: Candidates) -> Iterator[Root]:
    """A finalizer is held until its object dies, so one that refers to its object holds it for ever."""
    for table, owner, record in _tables_by_object(heap, among):
        if heap.memory.word(owner) & ruby26.FL_FINALIZE and heap.is_slot(record, ruby26.T_ARRAY):
            yield from (Root("<finalizers>", held, Tier.INTERNAL) for _, held in _pairs(heap, table, parts.ST_IVARS))


def _exit_handlers(heap: CRubyHeap) -> Iterator[Root]:
    """An end_proc_data is a function, its argument and a link."""
    code = range(heap.anchors["base"], heap.anchors["data_start"])
    for first, (function, block, _) in heap.library_pointers.items():
        if function in code and heap.is_slot(block, ruby26.T_DATA) and heap.data_name(heap.cursor(block)) == "proc":
            held = (node[1] for node in _linked(heap, first, 3))
            yield from (Root("<at_exit>", value, Tier.INTERNAL) for value in held if heap.is_slot(value))


def _registered(heap: CRubyHeap, among: Candidates) -> Iterator[Root]:
    """rb_gc_register_address lists the addresses of C variables. The oldest, at its end, are libruby's own."""
    own = range(heap.anchors["data_start"], heap.anchors["data_end"])
    for first in among:
        nodes = list(takewhile(lambda node: heap.memory.readable(node[0], WORD), _linked(heap, first, 2)))
        if len(nodes) > 2 and nodes[-1][1] == 0 and sum(variable in own for variable, _ in nodes[-8:]) > 2:
            held = (heap.memory.word(variable) for variable, _ in nodes)
            yield from (Root("<a registered C variable>", each, Tier.INTERNAL) for each in held if heap.is_slot(each))


def runtime_roots(heap: CRubyHeap) -> Iterator[Root]:
    of_vm = heap.memory.words(heap.anchors["vm"], VM_WORDS)
    nearby = candidates(heap, of_vm + heap.memory.words(heap.anchors["objspace"], OBJSPACE_WORDS))
    yield from _globals(heap)
    yield Root("<the symbol table>", heap.anchors["ids"], Tier.INTERNAL)
    yield from _finalizers(heap, nearby)
    yield from _exit_handlers(heap)
    yield from _registered(heap, nearby)
    for name, words in (("<the VM's struct>", of_vm), ("<a C variable of libruby>", list(heap.library_pointers))):
        yield from (Root(name, word, Tier.GUESSED) for word in words if heap.is_slot(word))
