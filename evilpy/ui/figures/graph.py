"""Boxes and arrows: a column for each distance from the start, and an arrow from each slot that holds a reference."""

from __future__ import annotations

from evilpy.inspection.drawing import Graph, Node
from evilpy.ui.document import shortened
from evilpy.ui.figures.hues import type_hue
from evilpy.ui.figures.svg import FAINT_INK, PADDING, ROW_HEIGHT, Box, Canvas, text_width

LONGEST_TITLE = 34
LONGEST_CELL = 22
COLUMN_GAP = 56
BOX_GAP = 12
BEND = 30


def _hue(node: Node) -> str:
    return type_hue(node.type) if node.type else "grey"


def _title(node: Node) -> str:
    return shortened(node.label[2:-1].partition(",")[0] if node.label.startswith("#<") else node.label, LONGEST_TITLE)


def _rows(node: Node) -> list[tuple[str, str]]:
    rows = [(slot.name, slot.text if slot.node is None else "") for slot in node.slots]
    rows += [("…", f"{node.omitted:,} more")] if node.omitted else []
    return [(shortened(name, LONGEST_CELL), shortened(text, LONGEST_CELL)) for name, text in rows]


def _name_width(node: Node) -> float:
    return max((text_width(name) for name, _ in _rows(node)), default=0)


def _width(node: Node) -> float:
    values = max((text_width(text or " ") for _, text in _rows(node)), default=0)
    return max(text_width(_title(node)), _name_width(node) + values)


def _place(graph: Graph) -> list[Box]:
    """Each box lies level with the slot that first leads to it, or as near below that as there is room."""
    columns = range(max(node.depth for node in graph.nodes) + 1)
    widths = [max(_width(node) for node in graph.nodes if node.depth == depth) for depth in columns]
    floors, wishes, boxes = [0.0 for _ in columns], {0: 0.0}, []
    for index, node in enumerate(graph.nodes):
        left, top = sum(widths[: node.depth]) + COLUMN_GAP * node.depth, max(wishes[index], floors[node.depth])
        box = Box(left, top, widths[node.depth], (len(_rows(node)) + 1) * ROW_HEIGHT)
        boxes.append(box)
        floors[node.depth] = box.bottom + BOX_GAP
        for row, slot in enumerate(node.slots):
            if slot.node is not None:
                wishes.setdefault(slot.node, box.y + row * ROW_HEIGHT)
    return boxes


def _reference(canvas: Canvas, source: Box, row: int, target: Box, hue: str) -> None:
    start, title = (source.right - 12, source.row_middle(row)), target.row_middle(0)
    canvas.dot(*start, hue)
    if target.x > source.x:
        canvas.arrow([start, (source.right + BEND, start[1]), (target.x - BEND, title), (target.x, title)], hue)
    elif target.x == source.x:
        swing = source.right + 1.4 * BEND
        canvas.arrow([start, (swing, start[1]), (swing, title), (target.right, title)], hue)
    else:  # back along the gap above its own box, so that it crosses no text there
        lane, out = source.y - BOX_GAP / 2, source.right + BEND / 2
        leave = [start, (out, start[1]), (out + 8, lane), (source.right - 8, lane)]
        along = [(source.x, lane), (source.x, lane), (source.x, lane)]
        arrive = [(source.x - BEND, lane), (target.right + BEND, title), (target.right, title)]
        canvas.arrow(leave + along + arrive, hue, dashed=True)


def object_graph(graph: Graph) -> str:
    canvas, boxes = Canvas(), _place(graph)
    for node, box in zip(graph.nodes, boxes, strict=True):
        canvas.card(box, _title(node), _hue(node))
        for row, (name, text) in enumerate(_rows(node), 1):
            canvas.text(box.x + PADDING, box.row_middle(row), name, FAINT_INK)
            canvas.text(box.x + _name_width(node) + PADDING, box.row_middle(row), text)
    for node, box in zip(graph.nodes, boxes, strict=True):
        for row, slot in enumerate(node.slots, 1):
            if slot.node is not None:
                _reference(canvas, box, row, boxes[slot.node], _hue(graph.nodes[slot.node]))
    return canvas.svg()
