"""Finds a CRuby's heap in an address space from exported symbols alone, and validates the layout before trusting it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from evilpy.inspection import names, parts
from evilpy.inspection.heap import minor_version
from evilpy.inspection.memory import OS_PAGE, WORD, Memory
from evilpy.inspection.results import InspectionError
from evilpy.inspection.sources.cruby import MOST_PAGES, READABLE_VERSIONS, CRubyHeap
from evilpy.inspection.verify import object_problems
from structs import ruby26

SYMBOL_SIZE = 24  # Elf64_Sym: a 4-byte offset of its name, then its value at 8
# A patch release may add a member to rb_vm_t or rb_objspace_t. The declared offsets are tried first, then the nearest.
DRIFTS = sorted(product(range(-128, 129, WORD), repeat=2), key=lambda pair: abs(pair[0]) + abs(pair[1]))
PAGES_SAMPLED = 64


class Mapping(NamedTuple):
    start: int
    end: int
    offset: int
    path: str
    permissions: str = ""


def library_mapping(mappings: Iterable[Mapping], executable: str) -> Mapping | None:
    """The start of libruby or, in a build that has it linked in, of the executable."""
    starts = [mapping for mapping in mappings if mapping.offset == 0]
    shared = (mapping for mapping in starts if os.path.basename(mapping.path).startswith("libruby"))
    return next(shared, next((mapping for mapping in starts if mapping.path == executable), None))


class Library:
    """The symbols and the writable segment of an ELF file that is mapped at `start`."""

    def __init__(self, path: str, start: int) -> None:
        try:
            with open(path, "rb") as file:
                elf = ELFFile(file)
                if elf["e_machine"] != "EM_X86_64":
                    raise InspectionError(f"{path} is for {elf['e_machine']}; only x86-64 is supported")
                segments = list(elf.iter_segments("PT_LOAD"))
                tables = [section for section in elf.iter_sections() if section.name in (".dynsym", ".symtab")]
                self._tables = [(table.data(), elf.get_section(table["sh_link"]).data()) for table in tables]
                self.base = start - (segments[0]["p_vaddr"] & -OS_PAGE)
        except (ELFError, IndexError) as error:
            raise InspectionError(f"{path} is not a library that can be read: {error}") from None
        self.data_start = self.base + segments[-1]["p_vaddr"] & -WORD
        self.data_end = self.base + segments[-1]["p_vaddr"] + segments[-1]["p_memsz"]

    def symbol(self, name: str) -> int:
        """An address, or 0. pyelftools would parse every symbol to find one, which takes longer than a census."""
        for table, strings in self._tables:
            name_offset = strings.find(b"\0" + name.encode() + b"\0") + 1 or strings.find(name.encode() + b"\0")
            offsets = memoryview(table).cast("I")[:: SYMBOL_SIZE // 4].tolist()
            if name_offset in offsets and (value := memoryview(table).cast("Q")[offsets.index(name_offset) * 3 + 1]):
                return int(self.base + value)
        return 0


class Runtime(NamedTuple):
    """All that is fixed for the life of a process."""

    ruby: str
    anchors: dict[str, int]

    def heap(self, memory: Memory) -> CRubyHeap:
        self.anchors["ids"] = memory.word(self.anchors["ids_variable"])  # compaction can move the Array
        return CRubyHeap(memory, self.ruby, self.anchors)


def attach(memory: Memory, library: Library, name: str) -> Runtime:
    if not library.symbol("rb_cObject") or not library.symbol("ruby_version"):
        raise InspectionError(f"{name} is not CRuby: it has no libruby, and its executable does not export rb_cObject")
    version = memory.read(library.symbol("ruby_version"), 16).partition(b"\0")[0]
    ruby = names.printable(version.decode(errors="replace"))
    if minor_version(ruby) not in READABLE_VERSIONS:
        raise InspectionError(
            f"{name} is Ruby {ruby}, which is not supported. These are: {', '.join(READABLE_VERSIONS)}"
        )
    anchors = {"base": library.base, "data_start": library.data_start, "data_end": library.data_end}
    anchors["cObject"] = memory.word(library.symbol("rb_cObject"))
    if not anchors["cObject"]:
        raise InspectionError(f"{name} has no Object class: Ruby has not started yet, or its memory is missing")
    heap = CRubyHeap(memory, ruby, anchors)
    for find in (_check_slots, _find_vm, _find_symbols, _find_shapes, _check_classes):
        if fault := find(heap):
            raise InspectionError(
                f"{name} is damaged, or a build of Ruby {ruby} with a layout that is not known: {fault}"
            )
    vm = heap.view(anchors["vm"], heap.layout.rb_vm_t)
    is_in_vm = not anchors.pop("vm_drift") and vm.has("redefined_flag")  # nothing could validate them at another offset
    anchors["redefined_flags"] = vm.at("redefined_flag") if is_in_vm else library.symbol("ruby_vm_redefined_flag")
    return Runtime(ruby, anchors)


def _check_slots(heap: CRubyHeap) -> str:
    return "" if heap.is_slot(heap.anchors["cObject"], ruby26.T_CLASS) else "Object is not in a heap page"


def _find_vm(heap: CRubyHeap) -> str:
    """The VM's struct begins with the object that wraps it, and leads to a list of pages that has Object's."""
    wrapped = [
        pointer
        for pointer, (wrapper, _, _) in heap.library_pointers.items()
        if wrapper and heap.is_slot(wrapper, ruby26.T_DATA) and heap.cursor(wrapper).get("data") == pointer
    ]
    for (in_vm, in_objspace), vm in product(DRIFTS, wrapped):
        objspace = heap.view(vm + in_vm, heap.layout.rb_vm_t).get("objspace") + in_objspace
        heap.anchors |= {"vm": vm, "vm_drift": in_vm, "objspace": objspace}
        if _lists_the_pages(heap):
            return ""
    return "the collector's list of pages is not where it is expected"


def _lists_the_pages(heap: CRubyHeap) -> bool:
    """The list must have Object's page, and all through it pages that their bodies point back to, if they have one."""
    (array, count), align = heap.page_list(), -heap.layout.HEAP_PAGE_ALIGN
    if not 0 < count < MOST_PAGES:
        return False
    for index in (count - 1, *range(0, count, -(-count // PAGES_SAMPLED))):
        page = heap.memory.word(array + index * WORD)
        start = heap.view(page, heap.layout.heap_page).get("start")
        if not heap.memory.readable(page, WORD) or (start and heap.memory.word(start & align) != page):
            return False
    return heap.memory.word(heap.anchors["cObject"] & align) in heap.page_pointers()


def _find_symbols(heap: CRubyHeap) -> str:
    """The table follows a count of IDs, and an operator's ID is its character's code."""
    words, distance = heap.library_words, heap.view(0, heap.layout.rb_symbols_t).at("ids") // WORD
    for index, (count, ids) in enumerate(zip(words, words[distance:], strict=False), distance):
        if (
            ids in heap.library_pointers
            and count & 0xFFFFFFFF > ruby26.tLAST_OP_ID
            and heap.is_slot(ids, ruby26.T_ARRAY)
        ):
            heap.anchors |= {"ids": ids, "ids_variable": heap.anchors["data_start"] + index * WORD}
            if all(names.name_text(heap, names.serial_string(heap, ord(mark))) == mark for mark in "*+"):
                return ""
    return "the symbol table was not found"


def _find_shapes(heap: CRubyHeap) -> str:
    """From 3.3 they are listed by a struct, in libruby or outside it, that begins with one pointer twice."""
    layout = heap.layout
    if not hasattr(layout, "rb_shape_t"):
        return ""
    trees = [heap.view(heap.anchors["vm"], layout.rb_vm_t)]
    if hasattr(layout, "rb_shape_tree_t"):
        words, start = heap.library_words, heap.anchors["data_start"]
        inside = [
            start + at * WORD
            for at, word in enumerate(words[:-1])
            if word == words[at + 1] and word in heap.library_pointers
        ]
        outside = [pointer for pointer, (first, second, _) in heap.library_pointers.items() if first == second != 0]
        trees = [heap.view(address, layout.rb_shape_tree_t) for address in inside + outside]
    for tree in trees:
        root = heap.view(tree.get("shape_list"), layout.rb_shape_t)
        if (root.get("type"), root.get("next_iv_index"), root.get("parent_id")) == (0, 0, 0xFFFFFFFF):
            heap.anchors |= {"shapes": root.address, "shape_count": tree.at("next_shape_id")}
            return ""
    return "the list of shapes was not found"


def _check_classes(heap: CRubyHeap) -> str:
    object_class = heap.anchors["cObject"]
    lineage = list(names.ancestry(heap, object_class))
    if [names.class_name(heap, klass) for klass in (lineage[0], lineage[-1])] != ["Object", "BasicObject"]:
        return "Object and BasicObject do not have their names"
    if names.real_class_name(heap, heap.memory.word(heap.memory.word(heap.anchors["vm"]) + WORD)) != "RubyVM":
        return "the VM's object is not a RubyVM"
    methods = (dict(names.class_table(heap, klass, "m_tbl", parts.METHODS)) for klass in reversed(lineage))
    entry = next((table["__send__"] for table in methods if "__send__" in table), 0)
    problem = next(object_problems(heap, entry, 0), None) if entry else "BasicObject has no __send__"
    return str(problem or "")
