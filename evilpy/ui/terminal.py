"""Draws a document in a terminal, through rich, which knows about widths, pipes and NO_COLOR."""

from __future__ import annotations

import io
import shutil
from collections.abc import Iterator
from itertools import zip_longest

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from evilpy.ui.document import Cell, Document, Figure, Line, Section, Table, dim, spans

STYLES = {"strong": "bold", "bad": "bold red", "good": "bold green", "changed": "bold reverse", "grey": "bright_black"}
GAP = 2
NARROWEST_COLUMN = 12
COMFORTABLE_COLUMN = 32

PICTURE_WIDTH = 100
# Black, red, green, yellow, blue, magenta, cyan and white, then the bright black.
_TONES = [
    (red, green, blue)
    for red, green, blue in map(bytes.fromhex, "1d2129 ff7b72 7ee787 e3b341 79c0ff d2a8ff 56d4dd e6edf3 8b949e".split())
]
PICTURE_THEME = TerminalTheme(_TONES[0], _TONES[7], _TONES[:8], [_TONES[8], *_TONES[1:8]])
# rich's own template fetches a font from the web.
PICTURE = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"><style>{styles}</style>'
    '<defs>{lines}</defs>{chrome}<g transform="translate({terminal_x},{terminal_y})" font-size="{char_height}" '
    'font-family="Menlo,DejaVu Sans Mono,monospace">{backgrounds}{matrix}</g></svg>'
)


def show(document: Document, console: Console | None = None) -> None:
    console = console or Console(highlight=False)
    if drawn := list(_lines(console, document, 0)):
        console.print(Text("\n").join(drawn), soft_wrap=True)


def to_text(document: Document) -> str:
    console = Console(file=io.StringIO(), width=shutil.get_terminal_size().columns, force_jupyter=False)
    return "\n".join(line.plain for line in _lines(console, document, 0))


def to_svg(document: Document) -> str:
    """The document's figure, or else a picture of what a terminal shows."""
    if figure := next((part for part in document if isinstance(part, Figure)), None):
        return figure.svg()
    drawn = list(_lines(Console(file=io.StringIO(), width=PICTURE_WIDTH, force_jupyter=False), document, 1))
    width = max((line.cell_len for line in drawn), default=0) + 1
    console = Console(file=io.StringIO(), width=width, record=True, force_jupyter=False)
    console.print(Text("\n").join(drawn), soft_wrap=True)
    return console.export_svg(title="", theme=PICTURE_THEME, code_format=PICTURE, unique_id="evilpy")


def _text(cell: Cell) -> Text:
    return Text.assemble(*((span.text, STYLES.get(span.role, span.role)) for span in spans(cell)))


def _wrapped(console: Console, text: Text, width: int) -> list[Text]:
    return [text] if text.cell_len <= width else list(text.wrap(console, width, overflow="fold"))


def _indented(text: Text, indent: int) -> Text:
    text.pad_left(indent)
    text.rstrip()
    return text


def _lines(console: Console, document: Document, indent: int) -> Iterator[Text]:
    width = max(console.width - indent, NARROWEST_COLUMN)
    for position, part in enumerate(document):
        match part:
            case Line(content, verbatim=True):
                yield _indented(_text(content), indent)
            case Line(content):
                yield from (_indented(line, indent) for line in _wrapped(console, _text(content), width))
            case Table():
                yield from (_indented(line, indent) for line in _table_lines(console, part, width))
            case Figure():
                yield from _lines(console, part.instead, indent)
            case Section(title, parts):
                yield from _lines(console, [Line(), Line(title)] if position else [Line(title)], indent)
                yield from _lines(console, parts, indent + GAP)


def _column_widths(shape: str, rows: list[list[Text]], room: int) -> dict[int, int]:
    """Optional columns go first. Then the last column wraps, and if that is not enough, the widest do."""
    widths = {index: max(row[index].cell_len for row in rows) for index in range(len(shape))}
    widths = {index: width for index, width in widths.items() if width}

    def excess() -> int:
        return sum(widths.values()) + GAP * (len(widths) - 1) - room

    if excess() > 0:
        widths = {index: width for index, width in widths.items() if shape[index] != "?"}
    if excess() > 0 and widths[last := max(widths)] > COMFORTABLE_COLUMN:
        widths[last] = max(widths[last] - excess(), COMFORTABLE_COLUMN)
    while excess() > 0 and widths[widest := max(reversed(widths), key=widths.__getitem__)] > NARROWEST_COLUMN:
        widths[widest] -= 1
    return widths


def _table_lines(console: Console, table: Table, room: int) -> Iterator[Text]:
    """rich's own Table pads every line to its full width and takes several times as long over a large dump."""
    rows = [[_text(dim(title)) for title in table.titles]] if table.titles and table.rows else []
    rows += [[_text(cell) for cell in row] for row in table.rows]
    widths = _column_widths(table.shape, rows, room) if rows else {}
    for row in rows:
        cells = [_wrapped(console, row[index], width) for index, width in widths.items()]
        for pieces in zip_longest(*cells, fillvalue=Text()):
            line = Text()
            for piece, (index, width) in zip(pieces, widths.items(), strict=True):
                spare = width - piece.cell_len
                before = spare if table.shape[index] == ">" else 0
                line.append(" " * before).append_text(piece).append(" " * (spare - before + GAP))
            yield line
