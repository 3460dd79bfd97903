"""Reads the lines of ObjectSpace.dump_all into columns, a chunk at a time, and mends those that Ruby wrote badly."""

from __future__ import annotations

import binascii
import gzip
import os
import re
import tempfile
import weakref
import zlib
from array import array
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, repeat
from operator import attrgetter
from typing import IO, Annotated, NamedTuple

import msgspec
import numpy as np

from evilpy.inspection.cursor import Column
from evilpy.inspection.names import printable
from evilpy.inspection.results import Progress
from structs.ruby27 import TYPE_NAMES

CHUNK = 1 << 18
LONGEST_LINE = 1 << 30
LINES_NAMED = 10
NULL = "0x000000000000"  # as wide as the addresses that Linux gives out
ROOT, NOT_AN_OBJECT = 32, 33
TYPE_CODES = {name[2:]: code for code, name in TYPE_NAMES.items()} | {"ROOT": ROOT, "SHAPE": NOT_AN_OBJECT}
_UNESCAPED = re.compile(r'("(?:file|method|name|edge_name|real_class_name)":")(.*?)("(?:, "[a-z_]+":|\}\s*$))')


class Record(msgspec.Struct, gc=False):
    type: str
    address: str = NULL
    klass: str = msgspec.field(name="class", default=NULL)
    references: tuple[str, ...] = ()
    memsize: Annotated[int, msgspec.Meta(ge=0, le=1 << 48)] = 0
    slot_size: Annotated[int, msgspec.Meta(ge=8, le=1 << 14)] = 40
    frozen: bool = False
    file: str = ""
    line: int = 0
    name: str = ""
    real_class_name: str = ""
    root: str = ""


class Chunk(NamedTuple):
    offset: int
    size: int


_decoder = msgspec.json.Decoder(Record)
_UNREADABLE = (msgspec.DecodeError, ValueError, OverflowError, KeyError, RecursionError)


def numbers(texts: Sequence[str]) -> Column:
    """Hex addresses. They nearly always have twelve digits, and then one call converts them all."""
    text = bytearray("".join(texts), "ascii")
    width, zeros = len(NULL), b"0" * len(texts)
    if len(text) == width * len(texts) and text[::width] == zeros and text[1::width] == b"x" * len(texts):
        text[1::width] = zeros
        packed = b"\0" + binascii.unhexlify(text)  # seven bytes each, read as eight that overlap the last
        return np.ndarray((len(texts),), ">i8", packed, strides=(7,)).astype(np.int64) & (1 << 48) - 1
    return np.fromiter(map(int, texts, repeat(16)), np.int64, len(texts))


def mended(line: bytes) -> bytes:
    """Ruby writes paths and names as they are, whatever quotes, backslashes and encodings they have."""

    def escape(match: re.Match[str]) -> str:
        return match[1] + msgspec.json.encode(match[2]).decode()[1:-1] + match[3]

    text = line.decode(errors="replace")
    try:
        msgspec.json.decode(text)
    except _UNREADABLE:
        text = _UNESCAPED.sub(escape, text)
    return text.encode()


def _columns(records: list[Record]) -> dict[str, Column]:
    references = [record.references for record in records]
    return {
        "type": np.frombuffer(bytes([TYPE_CODES[record.type] for record in records]), np.int8),
        "address": numbers([record.address for record in records]),
        "klass": numbers([record.klass for record in records]),
        "bytes": np.frombuffer(array("q", [record.memsize for record in records]), np.int64),
        "slot_size": np.frombuffer(array("h", [record.slot_size for record in records]), np.int16),
        "frozen": np.frombuffer(bytes([record.frozen for record in records]), np.int8),
        "reference_counts": np.frombuffer(array("i", list(map(len, references))), np.int32),
        "references": numbers(list(chain.from_iterable(references))),
    }


class DumpReader:
    """Keeps the text on disk: the line of one object is found again through the chunk that it was in."""

    def __init__(self, path: str, progress: Progress) -> None:
        self.path = path
        self.warnings: list[str] = []
        self.chunks: list[Chunk] = []
        self.record_counts = [0]  # before each chunk
        self.class_names: dict[int, str] = {}
        self.real_class_names: dict[int, str] = {}
        self.roots: list[tuple[str, int]] = []
        self.sites: dict[tuple[str, int], int] = {("", 0): 0}
        self._faulty: dict[str, list[int]] = defaultdict(list)
        self.file = self._opened(progress)
        weakref.finalize(self, self.file.close)
        gathered: dict[str, bytearray] = defaultdict(bytearray)  # it grows in place, where joining pieces would copy
        columns: dict[str, Column] = {}
        for data, first_line in self._read_chunks(progress):
            records, columns = self._parse(data, first_line)
            self._note_names(records, columns)
            self.record_counts.append(self.record_counts[-1] + len(records))
            for name, values in columns.items():
                gathered[name] += values.data
        self.columns = {name: np.frombuffer(gathered[name], values.dtype) for name, values in columns.items()}
        for fault, lines in self._faulty.items():
            more = f" and {len(lines) - LINES_NAMED:,} more" if len(lines) > LINES_NAMED else ""
            listed = ", ".join(map(str, lines[:LINES_NAMED]))
            self.warnings.append(f"{path}: line{'s' * (len(lines) > 1)} {listed}{more}: {fault}")

    def _opened(self, progress: Progress) -> IO[bytes]:
        """A gzipped dump is unpacked into a file with no name, so that it too can be read at any place."""
        file = open(self.path, "rb")  # noqa: SIM115
        if file.peek(2)[:2] != b"\x1f\x8b":
            return file
        spool = tempfile.TemporaryFile()  # noqa: SIM115
        with file, gzip.open(file) as packed:
            try:
                while data := packed.read1(CHUNK):
                    spool.write(data)
                    progress("unpacking", file.tell(), os.fstat(file.fileno()).st_size)
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                self.warnings.append(f"{self.path}: the gzip data is cut short or damaged ({error}); read up to there")
        spool.seek(0)
        return spool

    def _read_chunks(self, progress: Progress) -> Iterator[tuple[bytes, Callable[[], int]]]:
        """Whole lines, and a way to learn the number of the first, which is seldom needed and slow to count."""
        total, counted, lines = os.fstat(self.file.fileno()).st_size, 0, 0

        def first_line() -> int:
            nonlocal counted, lines
            lines += sum(self.text_of(chunk).count(b"\n") for chunk in range(counted, len(self.chunks) - 1))
            counted = len(self.chunks) - 1
            return lines + 1

        offset = len(BOM_UTF8) if self.file.read(len(BOM_UTF8)) == BOM_UTF8 else 0
        while self.file.seek(offset) < total and (data := self.file.read(CHUNK) + self.file.readline(LONGEST_LINE)):
            progress("reading the dump", offset, total)
            self.chunks.append(Chunk(offset, len(data)))
            offset += len(data)
            yield data, first_line
        progress("reading the dump", total, total)

    def text_of(self, chunk: int) -> bytes:
        self.file.seek(self.chunks[chunk].offset)
        return self.file.read(self.chunks[chunk].size)

    def _parse(self, data: bytes, first_line: Callable[[], int]) -> tuple[list[Record], dict[str, Column]]:
        try:
            records = _decoder.decode_lines(data if data.isascii() else data.decode())
            return records, _columns(records)
        except _UNREADABLE:
            numbered = enumerate(data.split(b"\n"), first_line())
            records = [record for number, line in numbered if line.strip() and (record := self._salvage(line, number))]
            return records, _columns(records)

    def _salvage(self, line: bytes, number: int) -> Record | None:
        if record := _checked(line):
            return record
        record = _checked(mended(line))
        self._faulty["not valid JSON or UTF-8; mended and used" if record else "could not be read; left out"].append(
            number
        )
        return record

    def _note_names(self, records: list[Record], columns: dict[str, Column]) -> None:
        types = columns["type"]
        for index in np.flatnonzero((types == TYPE_CODES["CLASS"]) | (types == TYPE_CODES["MODULE"]) | (types == ROOT)):
            record, address = records[index], int(columns["address"][index])
            if record.type == "ROOT":
                self.roots += [(printable(record.root), value) for value in numbers(record.references).tolist()]
            elif record.name:
                self.class_names[address] = printable(record.name)
            elif record.real_class_name:
                self.real_class_names[address] = printable(record.real_class_name)
        columns["site"] = np.zeros(len(records), np.int32)
        if [record for record in records if record.file]:
            sites = map(attrgetter("file", "line"), records)
            columns["site"][:] = [self.sites.setdefault(site, len(self.sites)) for site in sites]


def _checked(line: bytes) -> Record | None:
    try:
        record = _decoder.decode(line.decode())
        _columns([record])
    except _UNREADABLE:
        return None
    return record


def usable_lines(text: bytes) -> Iterator[dict[str, object]]:
    """Each line of a chunk that can be read, with all its members."""
    for line in text.split(b"\n"):
        if _checked(line) or _checked(line := mended(line)):
            with suppress(*_UNREADABLE):  # a member that no column needs may still be absurd
                yield msgspec.json.decode(line)
