"""One object: its bytes beside their fields and bits, and what an edit changed in them."""

from __future__ import annotations

from collections.abc import Iterator

from evilpy.inspection.labels import counted
from evilpy.inspection.results import BitField, Block, Change, Dump, FieldChange, Row
from evilpy.ui.document import Cell, Document, Line, Section, Span, Table, bad, dim, field_hue, more, strong
from evilpy.ui.views.common import compose, heading, problems

WORD = 8
HALF_WORD_BITS = 32
MOST_LINES_OF_BYTES = 6
# Blocks that hold what Ruby code sees, as opposed to a table's own bookkeeping.
CONTENTS = ("[", "@")


def _shown_bytes(row: Row) -> tuple[int, bytes]:
    """Of a table's entry only the last word shows, which is its value: the name says what the key is."""
    if row.value is not None and len(row.raw) > WORD:
        return row.offset + len(row.raw) - WORD, row.raw[-WORD:]
    return row.offset, row.raw


def _byte_lines(offset: int, raw: bytes, hue: str, description: list[Cell]) -> Iterator[list[Cell]]:
    for start in range(0, min(len(raw), MOST_LINES_OF_BYTES * WORD) or 1, WORD):
        cells = description if start == 0 else ["", "", ""]
        yield [
            dim(f"+{offset + start}" if raw else ""),
            Span(raw[start : start + WORD].hex(" "), hue, boxed=True),
            *cells,
        ]
    if len(raw) > MOST_LINES_OF_BYTES * WORD:
        yield ["", dim("…"), "", "", ""]


def _meaning(row: Row) -> Cell:
    text = f"{row.value:#x}" if row.bits and row.name != "VALUE" else row.text
    if row.problem:
        return [text, bad(f"  ✗ {row.problem}")]
    shows_address = row.target is None or f"{row.target:#x}" in text
    return text if shows_address else [text, dim(f" at {row.target:#x}")]


def _unused(block: Block, start: int, end: int) -> Iterator[list[Cell]]:
    """Split at a word's edge, so that the lines after it start on one."""
    name = "(cut short)" if block.omitted and end == len(block.raw) else "(unused)"
    edge = min(-(-start // WORD) * WORD, end)
    pieces = [(first, last) for first, last in ((start, edge), (edge, end)) if last > first]
    for index, (first, last) in enumerate(pieces):
        yield from _byte_lines(first, block.raw[first:last], "dim", [dim("" if index else name), "", ""])


def _field_lines(block: Block, is_slot: bool) -> Iterator[list[Cell]]:
    end = 0
    for index, row in enumerate(block.rows):
        if is_slot:
            yield from _unused(block, end, row.offset)
        hue = "bad" if row.problem else field_hue(index)
        yield from _byte_lines(*_shown_bytes(row), hue, [Span(row.name, hue), dim(row.c_type), _meaning(row)])
        end = max(end, row.offset + len(row.raw))
    if is_slot:
        yield from _unused(block, end, len(block.raw))


def _bit_pattern(word: int, mask: int, low: int, width: int, hue: str) -> list[Span]:
    """Part of a word from its highest bit down, with a dot for each bit outside the mask."""
    pattern: list[Span] = []
    for bit in reversed(range(low, low + width)):
        role = hue if mask >> bit & 1 else "dim"
        text = (str(word >> bit & 1) if mask >> bit & 1 else "·") + (" " if bit % 8 == 0 and bit > low else "")
        merges = pattern and pattern[-1].role == role
        pattern.append(Span(pattern.pop().text + text if merges else text, role))
    return pattern


def _mask(bits: BitField) -> int:
    return (1 << bits.width) - 1 << bits.shift


def _bit_range(low: int, width: int) -> str:
    return str(low) if width == 1 else f"{low + width - 1}-{low}"


def _bits(row: Row) -> Section:
    word, size = row.value or 0, 8 * len(row.raw)
    telling = [bits for bits in row.bits if bits.value or bits.meaning]
    named = [(_mask(bits), bits) for bits in telling]
    unnamed = word & ~sum({_mask(bits) for bits in telling}) & (1 << size) - 1
    rows: list[list[Cell]] = []
    for low in range(0, size, HALF_WORD_BITS):
        width = min(size, HALF_WORD_BITS)
        half = (1 << width) - 1 << low
        for index, (mask, bits) in enumerate(named):
            if mask & half:
                hue, meaning = field_hue(index), bits.meaning or (str(bits.value) if bits.width > 1 else "")
                name: Cell = [Span(bits.name, hue), f" = {meaning}" if meaning else ""]
                where = _bit_range(max(bits.shift, low), (mask & half).bit_count())
                rows.append([dim(where), _bit_pattern(word, mask, low, width, hue), name])
        if unnamed & half:
            rows.append([dim(_bit_range(low, width)), _bit_pattern(word, unnamed, low, width, "strong"), "(no name)"])
    clear = " ".join(bits.name for bits in row.bits if bits not in telling)
    parts: Document = [Table("><<", rows), *([Line(dim(f"clear: {clear}"))] if clear else [])]
    return Section([strong(f"bits of {row.name}")], parts)


def _block(block: Block, is_slot: bool) -> Document:
    place = f" at {block.address:#x}" if block.address else ""
    arms = [f"live arm {union}.{arm}" for union, arm in list(block.arms.items())[-1:]]  # the innermost names the rest
    details = [f"{block.c_type}{place}", counted(block.size, "byte") if block.size else "", *arms]
    if block.pointer and block.pointer != block.name:
        details.append(f"from {block.pointer}")
    table = Table("><<?<", list(_field_lines(block, is_slot)))
    is_bookkeeping = not is_slot and len({row.c_type for row in block.rows}) > 1
    folded = is_bookkeeping and not any(row.problem or row.name.startswith(CONTENTS) for row in block.rows)
    flags = [_bits(row) for row in block.rows if row.bits]
    title = heading(block.name, *details).content
    if is_slot:
        return [Section(title, [table, *more(block.omitted, "bytes")]), *flags]
    return [Section(title, [table, *more(block.omitted), *flags], folded)]


@compose.register
def dump(result: Dump) -> Document:
    summary = result.object
    place = "immediate" if result.immediate else f"at {summary.address:#x}" if summary.address else ""
    title = f"{result.edge} → {summary.label}" if result.edge else summary.label
    class_name = summary.class_name and f"class {summary.class_name}"
    site = result.allocated_at and f"allocated at {result.allocated_at}"
    document: Document = [heading(title, f"{summary.type} {place}".strip(), class_name, f"Ruby {result.ruby}", site)]
    for index, block in enumerate(result.blocks):
        document += _block(block, is_slot=index == 0)
    document += problems(result.problems)
    for child in result.children:
        first, *rest = dump(child)
        document.append(Section(first.content if isinstance(first, Line) else "", rest, folded=True))
    return document + more(result.omitted_children, "objects")


def marked_bytes(raw: bytes, other: bytes, hue: str = "") -> list[Span]:
    """Bytes, with those that differ from the other side's marked."""
    marked: list[Span] = []
    for index, byte in enumerate(raw):
        role = hue if raw[index : index + 1] == other[index : index + 1] else "changed"
        marked += [Span(" "), Span(f"{byte:02x}", role, boxed=True)]
    return marked[1:]


def _side(sign: str, row: Row | None, other: Row | None) -> list[Cell]:
    mark = Span(sign, "red" if sign == "-" else "green")
    if row is None:
        return [mark, "", dim("(none)")]
    raw, other_raw = _shown_bytes(row)[1], _shown_bytes(other)[1] if other else b""
    differing = (index for index in range(len(raw)) if raw[index : index + 1] != other_raw[index : index + 1])
    start = next(differing, 0) // WORD * WORD
    window = slice(start, start + WORD)
    return [mark, marked_bytes(raw[window], other_raw[window]), f"{row.value:#x}" if row.bits else row.text]


def _field_change(change: FieldChange) -> Iterator[list[Cell]]:
    name = change.name if change.block == "slot" or change.name == change.block else f"{change.block} {change.name}"
    sides = [("-", change.before, change.after), ("+", change.after, change.before)]
    for index, side in enumerate(side for side in sides if side[1]):
        yield [Span("" if index else name, "blue"), *_side(*side)]
    for bits in change.bits:
        yield ["", "", "", [strong(bits.name), f" {bits.before} → {bits.after}"]]


@compose.register
def change(result: Change) -> Document:
    summary = result.object
    rows = [row for each in result.fields for row in _field_change(each)]
    body: Document = [Table("<<<<", rows), *more(result.omitted, "fields")] if rows else [Line(dim("nothing changed"))]
    return [Section(heading(summary.label, f"{summary.type} at {summary.address:#x}").content, body)]
