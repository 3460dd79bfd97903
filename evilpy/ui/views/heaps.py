"""Whole heaps: the overview, the census, the page map and the difference between two."""

from __future__ import annotations

from collections import defaultdict

from evilpy.inspection.labels import counted
from evilpy.inspection.results import Census, Diff, Overview, Page, PageMap, Summary, Tally
from evilpy.ui.document import Cell, Document, Figure, Line, Section, Span, Table, byte_size, dim, more, notes, strong
from evilpy.ui.figures.hues import legend, type_mark
from evilpy.ui.figures.pages import Patch, page_map, patches
from evilpy.ui.views.common import MOST_TALLIES, amount, compose, heading, label, tallies
from evilpy.ui.views.objects import change
from evilpy.ui.views.paths import holder_table

MAP_COLUMNS = 52
MAP_LINES = 24
LETTERS_FOR_A_PAGE = (25, 12, 5, 3)
MOST_EXAMPLES = 8


def _counts(census: Census) -> Document:
    return [
        Line(f"{amount(census.total)}; {counted(census.free_slots, 'free slot')}"),
        *tallies("By type", census.types, "type"),
        *tallies("By class", census.classes),
        *tallies("By allocation site", census.sites, "site"),
        Line(),
        Line(dim(f"Internal or hidden, and so in no class: {amount(census.hidden)}")),
        *notes(census.notes),
    ]


@compose.register
def _census(census: Census) -> Document:
    return [heading(f"Census of {census.source}", f"Ruby {census.ruby}"), *_counts(census)]


@compose.register
def _overview(overview: Overview) -> Document:
    facts = Table("<<", [[dim(name), fact] for name, fact in overview.facts.items()])
    title = heading(f"Heap of {overview.source}", f"Ruby {overview.ruby}")
    return [title, facts, Line(), *_counts(overview.census), *notes(overview.notes)]


def _mark(patch: Patch) -> Span:
    letter, hue = type_mark(patch.type)
    return Span(letter.upper() if patch.fullness >= 0.5 else letter, hue)


def _page_marks(page: Page, type_names: dict[int, str], most: int) -> list[Span]:
    """Types take turns in proportion to their numbers. The commonest of each run would hide all the others."""
    step = -(-len(page.slots) // most) or 1
    marks, owed = [], defaultdict[int, float](float)
    for start in range(0, len(page.slots), step):
        group = page.slots[start : start + step]
        used = group.replace(b"\0", b"")
        for code in set(used):
            owed[code] += used.count(code) / len(used)
        chosen = max(sorted(set(used)), key=owed.__getitem__, default=0)
        owed[chosen] -= 1
        marks.append(
            _mark(Patch(page.address, type_names.get(chosen, "") if used else "T_NONE", len(used) / len(group)))
        )
    return marks


def _letter_rows(result: PageMap) -> tuple[list[list[Cell]], str]:
    """The map at the largest scale that fits a screen, and what that scale is."""
    pages, names = result.pages, result.type_names
    if len(pages) <= MAP_LINES:
        return [
            [dim(f"{page.address:#x}"), _page_marks(page, names, MAP_COLUMNS), f"{page.used}/{len(page.slots)}"]
            for page in pages
        ], "A line is a page, a letter a run of slots"
    for letters in LETTERS_FOR_A_PAGE:
        if len(pages) <= (across := MAP_COLUMNS // (letters + 1)) * MAP_LINES:
            words = [[*_page_marks(page, names, letters), Span(" ")] for page in pages]
            return [
                [dim(f"{pages[start].address:#x}"), [mark for word in words[start : start + across] for mark in word]]
                for start in range(0, len(pages), across)
            ], "A word is a page, a letter a run of slots"
    found, step = patches(result, MAP_COLUMNS * MAP_LINES)
    runs = [found[start : start + MAP_COLUMNS] for start in range(0, len(found), MAP_COLUMNS)]
    rows: list[list[Cell]] = [[dim(f"{run[0].address:#x}"), [_mark(patch) for patch in run]] for run in runs]
    return rows, f"A letter is the commonest type of {counted(step, 'page')}"


def _letters(result: PageMap) -> Document:
    rows, scale = _letter_rows(result)
    table = Table("<<>"[: len(rows[0])] if rows else "", rows)
    key = [(Span(letter, hue), f" {meaning}  ") for letter, hue, meaning in legend(result.type_names)]
    return [
        Line(),
        table,
        Line(),
        Line([piece for entry in key for piece in entry] + [dim("· free")]),
        Line(dim(f"{scale}. Capitals are half full or more.")),
    ]


@compose.register
def _page_map(result: PageMap) -> Document:
    pages = f"{counted(len(result.pages), 'page')} of {byte_size(result.page_size)}"
    slots = f"{result.used:,} of {result.capacity:,} slots in use ({result.used / (result.capacity or 1):.0%})"
    figure = Figure("The heap's pages, coloured by type", lambda: page_map(result), _letters(result))
    return [heading(f"Map of {result.source}", pages, slots), figure, *notes(result.notes)]


def _turnover(diff: Diff) -> Document:
    nothing = Tally(0, 0)
    growth = {
        name: diff.born.get(name, nothing).bytes - diff.died.get(name, nothing).bytes + diff.resized.get(name, 0)
        for name in diff.born | diff.died | diff.changed
    }
    rows: list[list[Cell]] = []
    for name in sorted(growth, key=lambda name: -abs(growth[name]))[:MOST_TALLIES]:
        born, died, changed = (table.get(name, nothing).count for table in (diff.born, diff.died, diff.changed))
        counts = Span(f"+{born:,}", "green"), Span(f"-{died:,}", "red"), Span(f"{changed:,}", "yellow")
        shown = [count if number else dim("·") for count, number in zip(counts, (born, died, changed), strict=True)]
        rows.append([name, *shown, f"{growth[name]:+,}"])
    table = Table("<>>>>", rows, ("class", "born", "died", "changed", "net bytes"))
    return [Section(strong("By class"), [table, *more(len(growth) - len(rows))])] if rows else [Line("No difference.")]


def _examples(title: str, examples: list[Summary], total: dict[str, Tally]) -> Document:
    listed: Document = [Line(label(example)) for example in examples if example.class_name]
    del listed[MOST_EXAMPLES:]
    others = more(sum(tally.count for tally in total.values()) - len(listed))
    return [Section(strong(title), listed + others, folded=True)] if listed else []


@compose.register
def _diff(diff: Diff) -> Document:
    document: Document = [heading(f"From {diff.before} to {diff.after}"), *_turnover(diff)]
    if diff.survivors is not None:
        document += tallies("Born, and still held in the third", diff.survivors) or [Line("None of the born survive.")]
        document += [Section(strong("Who holds the survivors"), [holder_table(diff.holders)])] if diff.holders else []
        growth = heading("Old objects that grew", "the bytes are the growth").content
        document += [Section(growth, [holder_table(diff.growing)])] if diff.growing else []
        document += tallies("Born, with no visible holder: garbage, or held by C", diff.unheld, folded=True)
        return document + notes(diff.notes)
    changes = [part for each in diff.changes if each.object.class_name for part in change(each)]
    unlisted = more(sum(tally.count for tally in diff.changed.values()) - len(changes), "(internal, or past the limit)")
    document += [Section(strong("Changed"), changes + unlisted)] if changes else []
    document += _examples("Born", diff.born_examples, diff.born) + _examples("Died", diff.died_examples, diff.died)
    return document + notes(diff.notes)
