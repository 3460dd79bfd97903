"""The output of ObjectSpace.dump_all as a source. It has objects and references, but no bytes or field names."""

from __future__ import annotations

import builtins
import json
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np
from msgspec.json import encode

from evilpy.inspection.changes import compare
from evilpy.inspection.columns import EMPTY, column, sums
from evilpy.inspection.cursor import Column
from evilpy.inspection.dump import MOST_CHILDREN
from evilpy.inspection.export import export
from evilpy.inspection.graph import Edges
from evilpy.inspection.heap import INTERNAL_TYPES, Heap, Root, Tier, signed
from evilpy.inspection.labels import LONGEST_STRING, counted, quoted
from evilpy.inspection.names import LONGEST_CHAIN, printable
from evilpy.inspection.results import Block, Chain, Change, Dump, InspectionError, Link, Problem, Progress, Row, Summary
from evilpy.inspection.slots import mixed
from evilpy.inspection.source import Source
from evilpy.inspection.sources.dump_reader import ROOT, DumpReader, usable_lines
from evilpy.inspection.table import Labels, ObjectTable, PageTypes, Rows
from structs import ruby26, ruby27, ruby32

RUBY = "of unknown version"
NO_BYTES = "A dump file has no bytes, methods or names of references: open the process or a core of it for those."
_SIZES = {"length": "element", "size": "pair", "bytesize": "byte"}


class DumpTable(ObjectTable):
    def __init__(self, reader: DumpReader, progress: Progress) -> None:
        super().__init__(reader.path, RUBY, progress)
        self.reader, columns = reader, reader.columns
        self.type_names = ruby27.TYPE_NAMES
        types, addresses = columns.get("type", EMPTY), columns.get("address", EMPTY)
        lines = np.flatnonzero((types > 0) & (types < ROOT) & (addresses > 0))
        if not len(lines):
            raise InspectionError(f"{reader.path} has no line that describes an object of ObjectSpace.dump_all")
        lines = lines[np.argsort(columns["address"][lines], kind="stable")]
        self._lines = lines[np.append(np.diff(columns["address"][lines]) != 0, True)]  # of two for one slot, the later
        self.free_slots = int(np.count_nonzero(columns["type"] == 0))
        self.address, self.type = columns.pop("address")[self._lines], columns["type"][self._lines].astype(np.uint8)
        self.klass = columns.pop("klass")[self._lines] * ~np.isin(self.type, INTERNAL_TYPES)
        self.slot_size = columns.pop("slot_size")[self._lines].astype(np.int16)
        self.bytes = columns.pop("bytes")[self._lines]
        self.frozen = np.not_equal(columns["frozen"][self._lines], 0)
        self.page_size = ruby32.HEAP_PAGE_ALIGN if (self.slot_size > 40).any() else ruby26.HEAP_PAGE_ALIGN
        if len(reader.sites) > 1:
            sites = [f"{printable(file)}:{line}" if file else "" for file, line in reader.sites]
            self.sites = Labels(sites, column(columns["site"][self._lines])).merged()
        self.record = lru_cache(1024)(self._find_record)

    def _find_record(self, address: int) -> dict[str, object]:
        """All that an object's line says; nothing, if the dump has no such object."""
        row = int(self.rows_of(column([signed(address)]))[0])
        if row < 0:
            return {}
        text = self.reader.text_of(bisect_right(self.reader.record_counts, self._lines[row]) - 1)
        likely = b"\n".join(line for line in text.split(b"\n") if f"{address:x}".encode() in line.lower())
        return next(
            (each for each in reversed(list(usable_lines(likely))) if _address(each.get("address")) == address), {}
        )

    def klass_of(self, rows: Rows) -> Column:
        return column(self.klass[rows])

    def class_name(self, klass: int) -> str:
        """Before 3.0 a dump does not say which class a singleton class stands for, but a class's is always Class."""
        known = self.reader.class_names.get(klass) or self.reader.real_class_names.get(klass)
        if known or not klass:
            return known or ""
        return self._metaclasses.get(klass) or f"#<Class:{klass:#018x}>"

    @cached_property
    def _metaclasses(self) -> dict[int, str]:
        kinds = ((ruby26.T_CLASS, "Class"), (ruby26.T_MODULE, "Module"))
        return {klass: name for code, name in kinds for klass in self.klass[self.type == code].tolist()}

    def summary(self, address: int) -> Summary:
        record = self.record(address)
        if not record:
            return Summary(address, "not a slot", "", f"#<not in the dump {address:#x}>")
        row = self.row_of(address)
        type_name, class_name = self.type_name(int(self.type[row])), self.class_name(int(self.klass[row]))
        value, kind = record.get("value"), class_name or printable(str(record.get("imemo_type", f"hidden {type_name}")))
        size = "".join(
            f", {counted(count, noun)}" for key, noun in _SIZES.items() if isinstance(count := record.get(key), int)
        )
        label = self.reader.class_names.get(address, f"#<{kind} {address:#x}{size}>")
        if isinstance(value, str):
            text = quoted(value[:LONGEST_STRING]) + "..." * (len(value) > LONGEST_STRING)
            label = {"T_STRING": text, "T_SYMBOL": f":{text}"}.get(type_name, text.strip('"'))
        return Summary(address, type_name, class_name, label)

    def pages(self) -> Iterator[PageTypes]:
        """A dump does not say where pages start, so their first free slots are placed by alignment."""
        bodies = self.address & -self.page_size
        firsts = np.flatnonzero(np.diff(bodies, prepend=-1)).tolist()
        for first, end in zip(firsts, [*firsts[1:], len(self)], strict=True):
            size, body = int(self.slot_size[first]), int(bodies[first])
            start = min(body + 8 + (int(self.address[first]) - body - 8) % size, int(self.address[first]))
            places = (self.address[first:end] - start) // size
            types = np.zeros(max((body + self.page_size - start) // size, int(places[-1]) + 1), np.uint8)
            types[places] = self.type[first:end]
            yield PageTypes(start, size, types)

    def _references(self) -> tuple[Column, Column]:
        """The row that holds each, and its value."""
        counts = self.reader.columns["reference_counts"]
        rows = np.full(len(counts), -1)
        rows[self._lines] = np.arange(len(self))
        holders = np.repeat(rows, counts)
        return holders[holders >= 0], self.reader.columns["references"][holders >= 0]

    def edges(self) -> Iterator[Edges]:
        for holders, values in (self._references(), (np.arange(len(self)), self.klass)):
            targets = self.rows_of(values)
            yield Edges(holders[targets >= 0], targets[targets >= 0], targets[targets >= 0] * 0, True)

    def roots(self) -> list[Root]:
        tiers = {"global_tbl": Tier.NAMED, "machine_context": Tier.PINNED}
        named = [Root(name, address) for address, name in self.reader.class_names.items()]
        listed = [Root(f"<root {kind}>", value, tiers.get(kind, Tier.INTERNAL)) for kind, value in self.reader.roots]
        return sorted(named + listed, key=lambda root: root.tier)

    def edge_name(self, holder: int, target: int) -> str:
        return f".<{self.kinds.names[self.kinds.codes[self.row_of(target)]]}>"

    def blind_spots(self) -> str:
        return ", or its holder's line is missing from the dump"

    def fingerprints(self, strings: bool) -> Column:
        columns = self.reader.columns
        held = sums(mixed(columns["references"]), column(columns["reference_counts"]))[self._lines]
        return column(mixed(mixed(mixed(self.klass) + self.bytes) + self.frozen) + held)

    def change_since(self, earlier: ObjectTable, address: int) -> Change:
        assert isinstance(earlier, DumpTable)
        return compare(earlier.dump(address, 256), self.dump(address, 256))

    def problems(self, limit: int) -> list[Problem]:
        holders, values = self._references()
        dangling = np.flatnonzero(self.rows_of(values) < 0)[:limit].tolist()
        summaries = (self.summary_of(int(holders[at])) for at in dangling)
        return [
            Problem(holder.address, holder.label, "references", int(values[at]), 0, "is not an object in the dump")
            for at, holder in zip(dangling, summaries, strict=True)
        ]

    def json_lines(self, strings: bool) -> Iterator[builtins.bytes]:
        for chunk in range(len(self.reader.chunks)):
            self.progress("writing objects", chunk, len(self.reader.chunks))
            for record in usable_lines(self.reader.text_of(chunk)):
                if not strings and record["type"] == "STRING":
                    record.pop("value", None)
                yield encode(record)

    def dump(self, address: int, limit: int) -> Dump:
        record = self.record(address)
        if not record:
            raise InspectionError(f"{self.source} has no object at {address:#x}")
        references = record.get("references")
        held = [_address(each) for each in references] if isinstance(references, list) else []
        rows = [self._row(printable(key), value) for key, value in record.items() if key != "references"]
        blocks = [Block("record", "JSON", address, int(self.slot_size[self.row_of(address)]), b"", rows)]
        if held:
            rows = [self._row(f"[{index}]", hex(value)) for index, value in enumerate(held[:limit])]
            blocks.append(Block("references", "JSON", 0, 0, b"", rows, len(held[limit:])))
        site = printable(f"{record['file']}:{record.get('line')}") if "file" in record else ""
        return Dump(self.summary(address), RUBY, False, blocks, allocated_at=site)

    def _row(self, name: str, value: object) -> Row:
        text = json.dumps(value)
        if (name in ("class", "superclass") or name.startswith("[")) and self.record(target := _address(value)):
            return Row(name, 0, "", b"", target, self.summary(target).label, target=target)
        return Row(name, 0, "", b"", value if isinstance(value, int) else zlib.crc32(text.encode()), text[:200])


def _address(text: object) -> int:
    try:
        return int(str(text), 16)
    except ValueError:
        return 0


class DumpSource(Source):
    def __init__(self, path: str, progress: Progress) -> None:
        super().__init__(path, RUBY)
        try:
            reader = DumpReader(path, progress)
        except OSError as error:
            raise InspectionError(f"cannot read {path}: {error.strerror}") from None
        self.warnings, self._table = reader.warnings, DumpTable(reader, progress)

    def heap(self) -> Heap:
        raise InspectionError(NO_BYTES)

    def table(self, progress: Progress, slots_only: bool) -> DumpTable:
        self._table.progress = progress
        return self._table

    def lookup(self, name: str) -> int:
        for address, known in self._table.reader.class_names.items():
            if known == name.removeprefix("::"):
                return address
        raise InspectionError(f"{self.name} has no class or module {printable(name)}, and a dump names nothing else")

    def summary(self, value: int) -> Summary:
        return self._table.summary(value)

    def dump(self, value: int, depth: int, limit: int) -> Dump:
        top = self._table.dump(value, limit)
        seen, level = {value}, [top]
        for _ in range(depth - 1):
            for parent in level:
                rows = (row for block in parent.blocks[1:] for row in block.rows)
                for row in rows:
                    if row.target and row.target not in seen and len(seen) <= MOST_CHILDREN:
                        seen.add(row.target)
                        parent.children.append(self._table.dump(row.target, limit))
                        parent.children[-1].edge = row.name
            if not (level := [child for parent in level for child in parent.children]):
                break
        return top

    def _links(self, klass: int) -> Iterator[Link]:
        seen: set[int] = set()
        while klass not in seen and (record := self._table.record(klass)):
            seen.add(klass)
            kind = (
                "singleton"
                if record.get("singleton")
                else {"ICLASS": "include", "MODULE": "module"}.get(str(record["type"]), "class")
            )
            its_klass = self.summary(_address(record.get("class")))
            yield Link(
                klass, its_klass.label if kind == "include" else self.summary(klass).label, kind, its_klass, 0, None, []
            )
            klass = _address(record.get("superclass"))

    def chain(self, value: int, method: str | None) -> Chain:
        record = self._table.record(self._table.dump(value, 1).object.address)
        if method is not None:
            raise InspectionError(NO_BYTES)
        starts = (_address(record.get("class")), value if record["type"] in ("CLASS", "MODULE") else 0)
        links, instance_links = (list(islice(self._links(start), LONGEST_CHAIN)) for start in starts)
        return Chain(
            self.summary(value), links, instance_links, notes=[NO_BYTES, "Dumps list superclasses from 3.2 on."]
        )

    def facts(self) -> dict[str, str]:
        return {"allocation sites": "recorded" if self._table.sites else "not recorded"}

    def unavailable(self) -> list[str]:
        return [NO_BYTES]

    def snapshot(self, path: str | None, strings: bool, progress: Progress) -> Source:
        """A dump is a saved heap already. Its snapshot is a clean copy, gzipped."""
        if path is None:
            if not strings:
                raise InspectionError("a copy of a dump file without its strings needs a file to be written to")
            return self
        export(self.table(progress, slots_only=False), path, strings, packed=True)
        return DumpSource(path, progress)
