"""Who holds what: paths from roots, referrers, retained sizes and the object graph."""

from __future__ import annotations

from collections.abc import Iterator

from evilpy.inspection.drawing import Graph, Node
from evilpy.inspection.results import Holder, Holders, Path, Referrers, Retained, Step
from evilpy.ui.document import Cell, Document, Figure, Line, Section, Span, Table, dim, more, notes, shortened, strong
from evilpy.ui.figures.graph import object_graph
from evilpy.ui.figures.hues import type_hue
from evilpy.ui.views.common import amount, compose, heading, label, tallies

LONGEST_LEAF = 44


def _edge(step: Step) -> Cell:
    return step.edge if step.certain else [step.edge, Span(" (perhaps)", "yellow")]


@compose.register
def _path(path: Path) -> Document:
    rows: list[list[Cell]] = [[_edge(step), dim("→"), label(step.object)] for step in path.steps]
    if path.omitted:
        rows.insert(len(rows) // 2, [dim("…"), "", dim(f"{path.omitted:,} more steps")])
    title = [strong(path.text), dim("" if path.rooted else "  no root was found")]
    return [Section(title, [Table("<<<", rows)]), *notes(path.notes)]


def holder_table(holders: list[Holder]) -> Table:
    rows: list[list[Cell]] = [
        [f"{holder.count:,}", f"{holder.bytes:,}", holder.class_name, strong(holder.pattern)] for holder in holders
    ]
    return Table(">><<", rows, ("count", "bytes", "class", "held as"))


@compose.register
def _holders(result: Holders) -> Document:
    table = [holder_table(result.holders), *more(result.omitted, "objects")]
    document: Document = [Section(heading(f"Who holds {result.class_name}", amount(result.total)).content, table)]
    if result.holders:
        document.append(Section(strong("One of the largest group"), _path(result.holders[0].example)))
    return document + notes(result.notes)


@compose.register
def _referrers(result: Referrers) -> Document:
    rows: list[list[Cell]] = [[dim("root"), root] for root in result.roots]
    rows += [[label(step.object), _edge(step)] for step in result.referrers]
    body: Document = [Table("<<", rows), *more(result.omitted)] if rows else [Line("Nothing: it is garbage.")]
    return [Section(strong(f"What refers to {result.object.label}"), body)]


@compose.register
def _retained(result: Retained) -> Document:
    totals = Table("<<", [[dim("freed with it"), amount(result.total)], [dim("reachable"), amount(result.reachable)]])
    title = heading(f"What {result.object.label} retains")
    return [title, totals, *tallies("Freed with it", result.classes), *notes(result.notes)]


def _branches(graph: Graph, node: Node, stem: str, seen: set[int]) -> Iterator[Line]:
    for index, slot in enumerate(node.slots):
        is_last = index == len(node.slots) - 1 and not node.omitted
        start: list[str | Span] = [dim(stem + ("└─ " if is_last else "├─ ")), f"{slot.name} "]
        child = graph.nodes[slot.node] if slot.node is not None else None
        if slot.node is None or child is None:
            yield Line([*start, dim("= "), shortened(slot.text, LONGEST_LEAF)])
            continue
        again = dim("  (shown already)" if slot.node in seen else "")
        yield Line([*start, dim("→ "), Span(shortened(child.label, LONGEST_LEAF), type_hue(child.type)), again])
        if slot.node not in seen:
            seen.add(slot.node)
            yield from _branches(graph, child, stem + ("   " if is_last else "│  "), seen)
    if node.omitted:
        yield Line(dim(f"{stem}└─ … and {node.omitted:,} more"))


@compose.register
def _graph(graph: Graph) -> Document:
    tree: Document = [heading(graph.nodes[0].label), *_branches(graph, graph.nodes[0], "", {0})]
    return [Figure("Objects as boxes, and references as arrows", lambda: object_graph(graph), tree)]
