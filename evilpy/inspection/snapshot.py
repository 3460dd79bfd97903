"""Snapshots: the bytes that the views read and no others, in a zip file whose checksums reveal any damage.

manifest.json  the format's number, the Ruby version, the anchors, the roots and the labels of code
segments       little-endian 64-bit triples: an address, a size and an offset in `memory`
memory         the bytes
"""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Iterator

import msgspec
import numpy as np

from evilpy.inspection import names
from evilpy.inspection.columns import Gatherer, blocks, column, joined, progression
from evilpy.inspection.cursor import Column
from evilpy.inspection.files import private_file
from evilpy.inspection.heap import Heap, Root, minor_version
from evilpy.inspection.memory import HIGHEST_ADDRESS, OS_PAGE, WORD, Memory, Segments
from evilpy.inspection.parts import TEXT, Part, plain_fields
from evilpy.inspection.results import InspectionError, Progress, no_progress
from evilpy.inspection.slots import SlotTable, rows_under
from evilpy.inspection.source import Source
from evilpy.inspection.sources.cruby import READABLE_VERSIONS, CRubyHeap
from evilpy.inspection.sources.vm import VMHeap
from structs import ruby26, versions

FORMAT = 1
MOST_BYTES = 1 << 38
MOST_INDEX_BYTES = 1 << 28
CHUNK = 1 << 24
LONG_RANGE = 256  # words; a longer range is marked with a slice, not word by word
RUNTIMES: dict[str, type[VMHeap | CRubyHeap]] = {"vm": VMHeap, "cruby": CRubyHeap}

_DAMAGE = (zipfile.BadZipFile, zlib.error, msgspec.DecodeError, KeyError, ValueError, EOFError, RuntimeError, OSError)

Ranges = tuple[Column, Column]  # starts and sizes


class Header(msgspec.Struct):
    evilpy_snapshot: int


class Manifest(Header):
    source: str
    runtime: str
    ruby: str
    has_strings: bool
    anchors: dict[str, int]
    roots: list[Root]
    labels: dict[str, str]


class Snapshot(Source):
    def __init__(self, heap: Heap, name: str, origin: str) -> None:
        super().__init__(name, heap.ruby)
        self._heap, self.origin = heap, origin

    def heap(self) -> Heap:
        return self._heap

    def facts(self) -> dict[str, str]:
        return {"taken from": self.origin, **super().facts()}


def _name_strings(table: SlotTable) -> Column:
    """The rows of the Strings that spell symbols, classes and code, without which nothing could be described."""
    heap, graph = table.heap, table.graph
    chunks = graph.targets[graph.edges_of(np.flatnonzero(table.address == heap.anchors["ids"]))]
    holders = np.append(chunks, np.flatnonzero(table.type == ruby26.T_SYMBOL))
    is_singleton = table.flags & heap.layout.FL_SINGLETON != 0
    classes = table.address[(table.type == ruby26.T_CLASS) & ~is_singleton | (table.type == ruby26.T_MODULE)].tolist()
    bodies = [part.inside for part in table.parts("finding names") if part.inside and part.inside.has("pathobj")]
    of_code = table.rows_of(joined([body.get(field) for body in bodies for field in ("label", "pathobj")]))
    holders = np.append(holders, of_code[(of_code >= 0) & (table.type[of_code] == ruby26.T_ARRAY)])
    paths = table.rows_of(column([names.class_path(heap, klass) for klass in classes]))
    return joined([graph.targets[graph.edges_of(holders)], paths, of_code])


def _kept(table: SlotTable, part: Part[Column], name_rows: Column | None) -> Iterator[Ranges]:
    if part.inside:
        for leaf in plain_fields(part.inside.declaration):
            # The words of an IMEMO whose layout is unknown may be left over from a String.
            for live in (
                part.inside.in_arms(leaf.arms) if name_rows is None or leaf.kind is not ruby26.st_data_t else ()
            ):
                yield live.at(leaf.path), live.each(leaf.size)
        if part.pointer:  # it may lie in an arm that the flags do not call live
            yield part.cursor.at(part.pointer), part.cursor.each(WORD)
        if part.inside.has("ar_hint") and name_rows is None:
            yield part.inside.at("ar_hint"), part.inside.each(WORD)
    elif not part.kind.certain:
        addresses, _ = table.elements(part)
        addresses = addresses[table.rows_of(table.gatherer.load(addresses)) >= 0]
        yield addresses, np.full(len(addresses), WORD)
    elif part.kind is TEXT:  # without safe_count, so that text which only a core's libraries have is fetched
        wanted = True if name_rows is None else np.isin(rows_under(part.cursor), name_rows)
        yield part.start, part.bounded(part.count) * wanted
    else:
        yield part.start, part.safe_count() * part.stride


def _merged(ranges: list[Ranges], unit: int) -> Ranges:
    """The fewest runs of whole units that cover the ranges."""
    starts, sizes = (joined([pair[at] for pair in ranges]) for at in range(2))
    real = (sizes > 0) & (starts > 0) & (starts < HIGHEST_ADDRESS)
    starts, ends = starts[real] & -unit, (starts + sizes + unit - 1)[real] & -unit
    order = np.argsort(starts)
    starts, ends = starts[order], np.maximum.accumulate(ends[order])
    gaps = np.flatnonzero(starts[1:] > ends[:-1])
    starts = np.append(starts[:1], starts[gaps + 1])
    return starts, np.append(ends[gaps], ends[-1:]) - starts


def _copied(memory: Memory, starts: Column, sizes: Column) -> Segments:
    buffer, spans = bytearray(), []
    for start, end in zip(starts.tolist(), (starts + sizes).tolist(), strict=True):
        whole = memory.read(start, end - start)
        pages = range(start, start if whole else min(end, start + CHUNK), OS_PAGE)
        for address, data in [(start, whole), *((page, memory.read(page, OS_PAGE)) for page in pages)]:
            spans.append((address, len(data), len(buffer)))
            buffer += data
    return Segments(memoryview(buffer), spans)


def distilled(table: SlotTable, strings: bool) -> Heap:
    """A copy in which all else is zero: freed memory, stale tails of buffers, and C data but for its references."""
    heap = table.heap
    strings = strings and heap.has_strings
    name_rows = None if strings else _name_strings(table)
    names.roots(heap)
    landmarks = column(table.survey()).reshape(-1, 2)
    pages = column([(page.start, page.slot_size * page.slots) for page in heap.pages()]).reshape(-1, 2)
    kept: list[Ranges] = [(landmarks[:, 0], landmarks[:, 1])]
    present: list[Ranges] = [kept[0], (pages[:, 0], pages[:, 1])]
    for part in table.parts("copying objects"):
        ranges = list(_kept(table, part, name_rows))
        kept += [_merged(ranges, 1)] if part.borrowed else ranges
        if part.kind.name != "slot" and (part.pointer or part.cursor.name):
            present.append((part.start, part.bounded(np.maximum(part.capacity, part.count)) * part.stride))
        if part.kind.points_to:
            pointers = table.gatherer.load(table.elements(part)[0] + part.stride - WORD)
            kept.append((pointers, np.full(len(pointers), part.kind.points_to.sizeof())))
            present.append(kept[-1])
    memory = _copied(heap.memory, *_merged(present, OS_PAGE))
    _erase_all_but(memory, kept)
    copy = heap.copy_onto(memory)
    copy.has_strings = strings
    return copy


def _erase_all_but(memory: Segments, kept: list[Ranges]) -> None:
    gatherer, data = Gatherer(memory), np.frombuffer(memory.buffer, np.uint8).reshape(-1, WORD)
    keep = np.zeros(len(data), np.uint8)  # for each word, a bit for each of its bytes
    for addresses, sizes in kept:
        starts = gatherer.locate(addresses, sizes)
        starts, ends = starts[(starts >= 0) & (sizes > 0)], (starts + sizes)[(starts >= 0) & (sizes > 0)]
        first = -(-starts // WORD)
        counts = ends // WORD - first
        is_long = counts > LONG_RANGE
        keep[progression(first, counts * ~is_long)] = 0xFF
        for start, count in zip(first[is_long].tolist(), counts[is_long].tolist(), strict=True):
            keep[start : start + count] = 0xFF
        starts, ends = starts[(starts | ends) % WORD != 0], ends[(starts | ends) % WORD != 0]
        for words in (starts // WORD, (ends - 1) // WORD):
            low, high = (starts - words * WORD).clip(0, WORD), (ends - words * WORD).clip(0, WORD)
            np.bitwise_or.at(keep, words, ((1 << high) - (1 << low)).astype(np.uint8))
    for some in blocks(len(data)):
        data[some] *= np.unpackbits(keep[some], bitorder="little").reshape(-1, WORD)


def save(heap: Heap, source: str, path: str, progress: Progress) -> None:
    assert isinstance(heap.memory, Segments)
    roots = [Root(root.name, root.value, int(root.tier)) for root in names.roots(heap)]
    manifest = Manifest(FORMAT, source, heap.runtime, heap.ruby, heap.has_strings, heap.anchors, roots, heap.labels)
    manifest.source = names.printable(source)
    buffer = heap.memory.buffer
    with private_file(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("manifest.json", msgspec.json.encode(manifest))
        archive.writestr("segments", np.array(heap.memory.spans(), "<i8").tobytes())
        with archive.open("memory", "w", force_zip64=True) as member:
            for done in range(0, len(buffer), CHUNK):
                progress("saving", done, len(buffer))
                member.write(buffer[done : done + CHUNK])
    progress("saving", len(buffer), len(buffer))


def _member(archive: zipfile.ZipFile, name: str, most: int, progress: Progress) -> memoryview:
    """Memory is taken only as it is filled, so a size that is a lie costs nothing."""
    info = archive.getinfo(name)
    if info.file_size > most or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"its {name} is larger than {most >> 20:,} MiB, or is packed in an unknown way")
    data, done = np.empty(info.file_size, np.uint8).data, 0
    with archive.open(info) as member:
        while piece := member.read(CHUNK):
            data[done : (done := done + len(piece))] = piece
            progress("loading", done, len(data))
    return data[:done]


def load(path: str, progress: Progress) -> Snapshot:
    try:
        with zipfile.ZipFile(path) as archive:
            text = _member(archive, "manifest.json", MOST_INDEX_BYTES, no_progress)
            if (version := msgspec.json.decode(text, type=Header).evilpy_snapshot) != FORMAT:
                raise InspectionError(f"{path} is a snapshot of format {version}; this evilpy reads format {FORMAT}")
            manifest = msgspec.json.decode(text, type=Manifest)
            spans = np.frombuffer(_member(archive, "segments", MOST_INDEX_BYTES, no_progress), "<i8").reshape(-1, 3)
            heap = _restored(manifest, spans, _member(archive, "memory", MOST_BYTES, progress))
    except MemoryError:
        raise InspectionError(f"{path} does not fit in this machine's memory") from None
    except _DAMAGE as error:
        reason = names.printable(str(error))
        raise InspectionError(f"{path} is a damaged snapshot, or not one at all: {reason}") from None
    return Snapshot(heap, path, names.printable(manifest.source))


def _restored(manifest: Manifest, spans: Column, data: memoryview) -> Heap:
    if (spans < 0).any() or (spans > HIGHEST_ADDRESS).any() or (spans[:, 1] + spans[:, 2] > len(data)).any():
        raise ValueError("its segments lie outside its memory")
    if minor_version(manifest.ruby) not in READABLE_VERSIONS or not manifest.ruby.isprintable():
        raise ValueError(f"it is of Ruby {manifest.ruby}")
    words = [*manifest.anchors.values(), *(root.value for root in manifest.roots)]
    needed = {"ids", "cObject", *(("vm", "objspace") if manifest.runtime == "cruby" else ())}
    needed |= {"shapes", "shape_count"} if hasattr(versions.load(minor_version(manifest.ruby)), "rb_shape_t") else set()
    if not needed <= manifest.anchors.keys() or any(abs(word) >> 63 for word in words if word != -1 << 63):
        raise ValueError("its anchors are missing or out of range")
    heap = RUNTIMES[manifest.runtime](Segments(data, spans.tolist()), manifest.ruby, manifest.anchors)
    heap.has_strings = manifest.has_strings
    heap.labels = {key: names.printable(text) for key, text in manifest.labels.items()}
    heap.saved_roots = [root._replace(name=names.printable(root.name)) for root in manifest.roots]
    return heap
