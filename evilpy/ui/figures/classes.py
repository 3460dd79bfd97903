"""The class and metaclass diagram: `super` leads down, and `klass` to the right."""

from __future__ import annotations

from itertools import pairwise

from evilpy.inspection.results import Chain, Link, Resolution
from evilpy.ui.document import shortened
from evilpy.ui.figures.hues import type_hue
from evilpy.ui.figures.svg import COLOURS, FAINT_INK, PADDING, ROW_HEIGHT, Box, Canvas, text_width

KIND_HUES = {"class": "cyan", "module": "yellow", "include": "yellow", "singleton": "magenta", "origin": "blue"}
LONGEST_LINE = 36
MOST_LINKS = 40
WIDTH = text_width("x" * LONGEST_LINE)
HEIGHT = 2 * ROW_HEIGHT
STEP = HEIGHT + 22
COLUMN_GAP = 76


def _method_names(link: Link) -> str:
    names = [method.name for method in link.methods if method.visibility != "undefined"]
    if len(text := " ".join(names)) <= LONGEST_LINE:
        return text or "no methods"
    return f"{text[: LONGEST_LINE - 8].rpartition(' ')[0]} … ({len(names)})"


def _draw_column(canvas: Canvas, links: list[Link], boxes: list[Box], resolution: Resolution | None) -> None:
    for index, (link, box) in enumerate(zip(links, boxes, strict=True)):
        suffix = f" ({link.kind})" if link.kind in ("include", "origin") else ""
        canvas.card(box, shortened(link.name, LONGEST_LINE - len(suffix)) + suffix, KIND_HUES[link.kind])
        text, colour, is_found = _method_names(link), FAINT_INK, False
        if resolution and index == resolution.link:
            text, colour, is_found = f"{resolution.name}: found here", COLOURS["green"], True
            canvas.rectangle(Box(box.x - 3, box.y - 3, box.width + 6, box.height + 6), "none", colour, radius=6)
        elif resolution and index in resolution.supers:
            text, colour = f"{resolution.name}: reached by super", COLOURS["yellow"]
        canvas.text(box.x + PADDING, box.row_middle(1), shortened(text, LONGEST_LINE), colour, bold=is_found)
    for upper, lower in pairwise(boxes):
        canvas.arrow([(upper.x + 24, upper.bottom), (upper.x + 24, lower.y)])
        canvas.text(upper.x + 32, upper.bottom + 10, "super", COLOURS["grey"])


def _klass_arrow(canvas: Canvas, source: Box, target: Box) -> None:
    start, end = (source.right, source.row_middle(0)), (target.x, target.row_middle(0))
    middle = (start[0] + end[0]) / 2
    canvas.arrow([start, (middle, start[1]), (middle, end[1]), end], "blue")
    canvas.text(source.right + 14, start[1] - 9, "klass", COLOURS["blue"])


def _levels(own: list[Link], metaclasses: list[Link]) -> tuple[list[int], list[int]]:
    """Puts each class level with its metaclass, leaving gaps where the other chain has an include class."""
    positions = {link.address: index for index, link in enumerate(metaclasses)}
    left: list[int] = []
    right: list[int] = []
    for link in own:
        level = left[-1] + 1 if left else 0
        if (position := positions.get(link.klass.address, -1)) >= len(right):
            while len(right) < position:
                right.append(right[-1] + 1 if right else 0)
            level = max(level, right[-1] + 1 if right else 0)
            right.append(level)
        left.append(level)
    while len(right) < len(metaclasses):
        right.append(right[-1] + 1 if right else 0)
    return left, right


def class_diagram(chain: Chain) -> str:
    canvas, own, links = Canvas(), chain.instance_links[:MOST_LINKS], chain.links[:MOST_LINKS]
    left_levels, right_levels = _levels(own, links)
    title = shortened(chain.object.label, LONGEST_LINE)
    left_width, top = WIDTH if own else text_width(title), 8
    left = [Box(0, top + level * STEP, WIDTH, HEIGHT) for level in left_levels]
    right = [Box(left_width + COLUMN_GAP, top + level * STEP, WIDTH, HEIGHT) for level in right_levels]
    _draw_column(canvas, own, left, chain.instance_resolution)
    _draw_column(canvas, links, right, chain.resolution)
    boxes = {link.address: box for link, box in zip(links, right, strict=True)}
    for link, box in zip(own, left, strict=True):
        if link.klass.address in boxes:
            _klass_arrow(canvas, box, boxes[link.klass.address])
    if not own:
        box = Box(0, top, left_width, ROW_HEIGHT)
        canvas.card(box, title, type_hue(chain.object.type))
        if right:
            _klass_arrow(canvas, box, right[0])
    return canvas.svg()
