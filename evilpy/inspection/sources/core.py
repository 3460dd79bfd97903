"""An ELF core file, from the kernel or from gcore. What it leaves out is read from the files that were mapped."""

from __future__ import annotations

import mmap
import os
import struct
from contextlib import suppress

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.elffile import ELFFile

from evilpy.inspection.memory import HIGHEST_ADDRESS, OS_PAGE, Memory, Segments
from evilpy.inspection.names import printable
from evilpy.inspection.results import InspectionError
from evilpy.inspection.source import Source
from evilpy.inspection.sources.attach import Library, Mapping, attach, library_mapping
from evilpy.inspection.sources.cruby import CRubyHeap

NT_FILE = 0x46494C45
_NOTE = struct.Struct("<III")


class MappedFiles(Memory):
    def __init__(self, mappings: list[Mapping]) -> None:
        self.mappings = mappings

    def read(self, address: int, size: int) -> bytes:
        for mapping in self.mappings:
            if mapping.start <= address <= address + size <= mapping.end and os.path.isfile(mapping.path):
                with suppress(OSError, OverflowError, ValueError), open(mapping.path, "rb") as file:
                    file.seek(mapping.offset + address - mapping.start)
                    return file.read(size).ljust(size, b"\0")
        return b""


def _file_mappings(notes: bytes) -> list[Mapping]:
    """NT_FILE has a count and a page size, then each mapping's start, end and page number, then their paths."""
    position = 0
    while position < len(notes):
        name_size, size, kind = _NOTE.unpack_from(notes, position)
        position += _NOTE.size + (name_size + 3 & -4)
        if kind == NT_FILE:
            count, page_size = struct.unpack_from("<QQ", notes, position)
            ranges = notes[position + 16 : position + 16 + 24 * count]
            paths = notes[position + 16 + 24 * count : position + size].split(b"\0")
            rows = zip(struct.iter_unpack("<QQQ", ranges), paths, strict=False)
            return [Mapping(start, end, page * page_size, os.fsdecode(path)) for (start, end, page), path in rows]
        position += size + 3 & -4
    return []


def _read_core(path: str) -> tuple[Segments, list[Mapping]]:
    with open(path, "rb") as file:
        elf = ELFFile(file)
        if (elf["e_type"], elf["e_machine"]) != ("ET_CORE", "EM_X86_64"):
            raise InspectionError(f"{path} is an ELF file, but not the core of an x86-64 process")
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        layout = elf.structs.Elf_Phdr
        offsets = range(elf["e_phoff"], elf["e_phoff"] + elf.num_segments() * layout.sizeof(), layout.sizeof())
        headers = [layout.parse(bytes(data[offset : offset + layout.sizeof()])) for offset in offsets]
    needed = max((header.p_offset + header.p_filesz for header in headers if header.p_filesz), default=0)
    if needed > len(data):
        raise InspectionError(f"{path} is cut short: it has {len(data):,} of its {needed:,} bytes")
    notes = (bytes(data[each.p_offset : each.p_offset + each.p_filesz]) for each in headers if each.p_type == "PT_NOTE")
    loads = (each for each in headers if each.p_type == "PT_LOAD" and each.p_vaddr < HIGHEST_ADDRESS)
    memory = Segments(data, [(each.p_vaddr, each.p_filesz, each.p_offset) for each in loads])
    return memory, [mapping for note in notes for mapping in _file_mappings(note) if mapping.end < HIGHEST_ADDRESS]


class CoreSource(Source):
    def __init__(self, path: str, libruby: str | None) -> None:
        try:
            self.memory, mappings = _read_core(path)
        except (ELFError, ConstructError, struct.error, OverflowError, ValueError, OSError) as error:
            raise InspectionError(f"{path} is a damaged core file, or is cut short: {printable(str(error))}") from None
        mapping = library_mapping(mappings, mappings[0].path if mappings else "")
        if mapping is None:
            raise InspectionError(
                f"{path} does not say which files were mapped: its NT_FILE note is missing or damaged"
            )
        self.library_path = libruby or mapping.path
        self._check_library(path, mapping)
        self.memory.fallback = MappedFiles(
            [each._replace(path=self.library_path) if each.path == mapping.path else each for each in mappings]
        )
        self.runtime = attach(self.memory, Library(self.library_path, mapping.start), path)
        super().__init__(path, self.runtime.ruby)

    def _check_library(self, path: str, mapping: Mapping) -> None:
        """A core keeps the first page of each library, and the build's id is in it."""
        remedy = f"Copy {printable(mapping.path)} from the machine that made the core, and supply it with --libruby"
        found = MappedFiles([mapping._replace(path=self.library_path)]).read(mapping.start, OS_PAGE)
        if not found:
            raise InspectionError(
                f"{path} needs its libruby, and {printable(self.library_path)} cannot be read. {remedy}"
            )
        if self.memory.read(mapping.start, OS_PAGE) not in (b"", found):
            raise InspectionError(
                f"{printable(self.library_path)} is not the build that {path} was made with. {remedy}"
            )

    def heap(self) -> CRubyHeap:
        return self.runtime.heap(self.memory)

    def facts(self) -> dict[str, str]:
        return {"library": printable(self.library_path), **super().facts()}
