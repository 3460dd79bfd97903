"""The page map: every slot of a small heap, or a square for each page or run of pages of a large one."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import groupby
from typing import NamedTuple

from evilpy.inspection.labels import counted
from evilpy.inspection.results import PageMap
from evilpy.ui.figures.hues import legend, type_hue
from evilpy.ui.figures.svg import COLOURS, ROW_HEIGHT, Box, Canvas, text_width

FEW_SLOTS, MOST_SLOTS = 17_000, 80_000  # drawn large and labelled, and drawn at all
WIDTH = 780
SLOTS_ACROSS = 17
SQUARES_ACROSS, SQUARE, MOST_SQUARES = 64, 11, 2048
GAP = 10


class Patch(NamedTuple):
    """Neighbouring slots or pages, taken together."""

    address: int
    type: str
    fullness: float


def patches(result: PageMap, most: int) -> tuple[list[Patch], int]:
    """No more than `most` patches, and how many pages each stands for."""
    step, found = -(-len(result.pages) // most), []
    for start in range(0, len(result.pages), step):
        pages, used = result.pages[start : start + step], Counter[str]()
        for page in pages:
            used[page.main_type] += page.used
        capacity = sum(len(page.slots) for page in pages) or 1
        found.append(Patch(pages[0].address, used.most_common(1)[0][0], used.total() / capacity))
    return found, step


def _outline(x: float, y: float, width: float, height: float) -> str:
    return f"M{x:g} {y:g}h{width:g}v{height:g}h{-width:g}z"


def _every_slot(canvas: Canvas, result: PageMap, outlines: dict[str, list[str]]) -> str:
    longest = max((len(page.slots) for page in result.pages), default=0)
    across = SLOTS_ACROSS * (2 if longest > 600 else 1)  # later Rubies have pages of 64 KiB
    slot, gap, label = (5, GAP, ROW_HEIGHT) if result.capacity <= FEW_SLOTS else (2, GAP // 2, 0)
    width, height = across * slot, -(-longest // across) * slot
    per_line = WIDTH // (width + gap)
    for index, page in enumerate(result.pages):
        left, top = index % per_line * (width + gap), index // per_line * (height + label + gap) + label
        if label:
            name = f"{page.address:#x}" if page.address < 1 << 32 else f"…{page.address & 0xFFFFFFFF:08x}"
            canvas.text(left, top - label / 2, name, COLOURS["grey"])
        canvas.rectangle(Box(left, top, width, -(-len(page.slots) // across) * slot), COLOURS["grey"], opacity=0.15)
        for line, start in enumerate(range(0, len(page.slots), across)):
            x = left
            for code, run in groupby(page.slots[start : start + across]):
                length = len(list(run)) * slot
                if code:
                    hue = type_hue(result.type_names.get(code, ""))
                    outlines[hue].append(_outline(x, top + line * slot, length, slot - bool(label)))
                x += length
    return "A block is a page, filled in slot by slot."


def _every_page(canvas: Canvas, result: PageMap, outlines: dict[str, list[str]]) -> str:
    found, step = patches(result, MOST_SQUARES)
    for index, patch in enumerate(found):
        left, top = index % SQUARES_ACROSS * (SQUARE + 1), index // SQUARES_ACROSS * (SQUARE + 1)
        filled = round(SQUARE * patch.fullness, 1)
        outlines[type_hue(patch.type)].append(_outline(left, top + SQUARE - filled, SQUARE, filled))
    size = min(len(found), SQUARES_ACROSS) * (SQUARE + 1), -(-len(found) // SQUARES_ACROSS) * (SQUARE + 1)
    canvas.rectangle(Box(-1, -1, size[0] + 1, size[1] + 1), COLOURS["grey"], opacity=0.15)
    return f"A square is {counted(step, 'page')}: its commonest type, filled as far as it is in use."


def page_map(result: PageMap) -> str:
    canvas, outlines = Canvas(), defaultdict[str, list[str]](list)
    scale = (_every_slot if result.capacity <= MOST_SLOTS else _every_page)(canvas, result, outlines)
    for hue, pieces in outlines.items():
        canvas.fill("".join(pieces), hue)
    x, middle = 0.0, canvas.height + ROW_HEIGHT
    for _, hue, meaning in legend(result.type_names):
        canvas.rectangle(Box(x, middle - 5, 10, 10), COLOURS[hue])
        canvas.text(x + 15, middle, meaning, COLOURS[hue])
        x += text_width(meaning) + 15
    canvas.text(0, middle + ROW_HEIGHT, scale, COLOURS["grey"])
    return canvas.svg()
