"""Reads the lines of ObjectSpace.dump_all into columns, a chunk at a time, and mends those that Ruby wrote badly."""

from __future__ import annotations

import gzip
import os
import re
import tempfile
import weakref
import zlib
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from operator import attrgetter
from typing import IO, NamedTuple

import msgspec
import numpy as np

from evilpy.inspection.cursor import Column
from evilpy.inspection.names import printable
from evilpy.inspection.results import Progress
from structs.ruby27 import TYPE_NAMES

CHUNK = 1 << 19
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
    memsize: int = 0
    slot_size: int = 40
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
    text = "".join(texts)
    if len(text) == len(NULL) * len(texts) and text[1 :: len(NULL)].count("x") == len(texts):
        return np.frombuffer(bytes.fromhex(text.replace("0x", "0000")), ">i8").astype(np.int64)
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
    def numeric(name: str, convert: Callable[[str], int] | None = None) -> Column:
        values = map(attrgetter(name), records)
        return np.fromiter(map(convert, values) if convert else values, np.int64, len(records))

    references = list(map(attrgetter("references"), records))
    return {
        "type": numeric("type", TYPE_CODES.__getitem__).astype(np.int8),
        "address": numbers(list(map(attrgetter("address"), records))),
        "klass": numbers(list(map(attrgetter("klass"), records))),
        "bytes": numeric("memsize"),
        "slot_size": numeric("slot_size").astype(np.int16),
        "frozen": numeric("frozen").astype(np.int8),
        "reference_counts": np.fromiter(map(len, references), np.int32, len(records)),
        "references": numbers(list(chain.from_iterable(references))),
    }


class DumpReader:
    """Keeps the text on disk: the line of one object is found again through the chunk that it was in."""

    def __init__(self, path: str, progress: Progress) -> None:
        self.path = path
        self.warnings: list[str] = []
        self.chunks: list[Chunk] = []
        self.class_names: dict[int, str] = {}
        self.real_class_names: dict[int, str] = {}
        self.roots: list[tuple[str, int]] = []
        self.sites: dict[tuple[str, int], int] = {("", 0): 0}
        self._faulty: dict[str, list[int]] = defaultdict(list)
        self.file = self._opened(progress)
        weakref.finalize(self, self.file.close)
        pieces: dict[str, list[Column]] = defaultdict(list)
        for data, first_line in self._read_chunks(progress):
            records, columns = self._parse(data, first_line)
            self._note_names(records, columns)
            columns["chunk"] = np.full(len(records), len(self.chunks) - 1, np.int32)
            for name, values in columns.items():
                pieces[name].append(values)
        self.columns = {name: np.concatenate(pieces.pop(name)) for name in list(pieces)}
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
                self.roots += [(printable(record.root), int(value, 16)) for value in record.references]
            elif record.name:
                self.class_names[address] = printable(record.name)
            elif record.real_class_name:
                self.real_class_names[address] = printable(record.real_class_name)
        columns["site"] = np.zeros(len(records), np.int32)
        if any(map(attrgetter("file"), records)):
            sites = map(attrgetter("file", "line"), records)
            columns["site"][:] = [self.sites.setdefault(site, len(self.sites)) for site in sites]


def _checked(line: bytes) -> Record | None:
    try:
        record = _decoder.decode(line.decode())
        addresses = [int(text, 16) for text in (record.address, record.klass, *record.references)]
    except _UNREADABLE:
        return None
    return (
        record
        if record.type in TYPE_CODES and max(map(abs, [*addresses, record.memsize, record.slot_size])) < 1 << 63
        else None
    )


def usable_lines(text: bytes) -> Iterator[dict[str, object]]:
    """Each line of a chunk that can be read, with all its members."""
    for line in text.split(b"\n"):
        if _checked(line) or _checked(line := mended(line)):
            yield msgspec.json.decode(line)
