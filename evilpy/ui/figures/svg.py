"""A small canvas of boxes, text and arrows.

A figure cannot know the page's theme. So each box has its own paper and ink, and all else is in middle tones.
"""

from __future__ import annotations

from html import escape
from typing import NamedTuple

from rich.cells import cell_len

from evilpy.inspection.names import printable

# Each of these can be read on white and on near black.
COLOURS: dict[str, str] = {
    "blue": "#3d7fe0",
    "green": "#23944f",
    "magenta": "#b657d1",
    "yellow": "#b57b00",
    "cyan": "#0f929e",
    "red": "#e0493e",
    "grey": "#808791",
}
PAPER, INK, FAINT_INK = "#fbfbfd", "#1d2129", "#646b76"
CHARACTER_WIDTH = 7.3
ROW_HEIGHT = 20
PADDING = 8
MARGIN = 6


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    def row_middle(self, row: int) -> float:
        """Row 0 is the title."""
        return self.y + (row + 0.5) * ROW_HEIGHT


def text_width(text: str) -> float:
    return cell_len(printable(text)) * CHARACTER_WIDTH + 2 * PADDING


class Canvas:
    def __init__(self) -> None:
        self.shapes: list[str] = []
        self.width = self.height = 0.0

    def _cover(self, x: float, y: float) -> None:
        self.width, self.height = max(self.width, x), max(self.height, y)

    def rectangle(self, box: Box, fill: str, stroke: str = "none", radius: int = 0, opacity: float = 1) -> None:
        self._cover(box.right, box.bottom)
        self.shapes.append(
            f'<rect x="{box.x:g}" y="{box.y:g}" width="{box.width:g}" height="{box.height:g}" rx="{radius}" '
            f'fill="{fill}" fill-opacity="{opacity:g}" stroke="{stroke}"/>'
        )

    def text(self, x: float, middle: float, text: str, colour: str = INK, bold: bool = False) -> None:
        self._cover(x + text_width(text) - 2 * PADDING, middle + ROW_HEIGHT / 2)
        weight = ' font-weight="bold"' if bold else ""
        self.shapes.append(
            f'<text x="{x:g}" y="{middle + 4:g}" fill="{colour}"{weight}>{escape(printable(text))}</text>'
        )

    def card(self, box: Box, title: str, hue: str) -> None:
        """A box with a coloured title row."""
        colour = COLOURS[hue]
        self.rectangle(box, PAPER, colour, radius=4)
        self.rectangle(box._replace(height=ROW_HEIGHT), colour, radius=4, opacity=0.25)
        self.text(box.x + PADDING, box.row_middle(0), title, bold=True)

    def arrow(self, points: list[tuple[float, float]], hue: str = "grey", dashed: bool = False) -> None:
        """A straight line through two points, or a curve with one more for each handle and bend."""
        for point in points:
            self._cover(*point)
        first, *rest = (f"{x:g},{y:g}" for x, y in points)
        dashes = ' stroke-dasharray="5 3"' if dashed else ""
        self.shapes.append(
            f'<path d="M{first}{"L" if len(rest) == 1 else "C"}{" ".join(rest)}" fill="none" stroke="{COLOURS[hue]}" '
            f'stroke-width="1.5"{dashes} marker-end="url(#{hue})"/>'
        )

    def dot(self, x: float, y: float, hue: str) -> None:
        self.shapes.append(f'<circle cx="{x:g}" cy="{y:g}" r="3" fill="{COLOURS[hue]}"/>')

    def fill(self, outline: str, hue: str) -> None:
        self.shapes.append(f'<path d="{outline}" fill="{COLOURS[hue]}"/>')

    def svg(self) -> str:
        drawn = "".join(self.shapes)
        heads = "".join(
            f'<marker id="{hue}" markerWidth="6" markerHeight="6" refX="5.5" refY="3" orient="auto">'
            f'<path d="M0,0L6,3L0,6z" fill="{colour}"/></marker>'
            for hue, colour in COLOURS.items()
            if f"url(#{hue})" in drawn
        )
        width, height = round(self.width) + 2 * MARGIN, round(self.height) + 2 * MARGIN
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="{-MARGIN} {-MARGIN} {width} {height}" font-family="Menlo,DejaVu Sans Mono,monospace" '
            f'font-size="12"><defs>{heads}</defs>{drawn}</svg>'
        )
