"""The object graph as plain data: what some values hold, a few references deep. It is read from their dumps."""

from __future__ import annotations

from dataclasses import dataclass, field

from evilpy.inspection.inspector import Inspector
from evilpy.inspection.results import InspectionError, Row, Summary
from evilpy.shown import Shown

MOST_NODES = 40
MOST_SLOTS = 8
# These lead to all of the core library, so they are named and not entered.
NOT_ENTERED = ("T_CLASS", "T_MODULE", "T_ICLASS", "T_SYMBOL", "T_NONE")
MACHINERY = ("#<iseq", "#<cref", "#<method entry")
CONTENT_BLOCKS = ("elements", "ivars", "pairs", "members", "locals", "references")


@dataclass
class Slot:
    name: str
    text: str
    node: int | None = None  # where it leads, as an index of Graph.nodes


@dataclass
class Node:
    label: str
    type: str
    address: int
    depth: int
    slots: list[Slot] = field(default_factory=list)
    omitted: int = 0


@dataclass(repr=False)
class Graph(Shown):
    nodes: list[Node]  # the first is where it starts


def _contents(inspector: Inspector, address: int) -> tuple[list[Row], int]:
    """The rows that Ruby code would call an object's contents, and how many more there are."""
    rows, omitted = [], 0
    for block in inspector.dump(address, limit=MOST_SLOTS).blocks:
        if block.name in CONTENT_BLOCKS:
            rows += [row for row in block.rows if row.text != "undef" and not row.name.startswith("%")]
            omitted += block.omitted
        elif block.name in ("slot", "data"):
            held = (row for row in block.rows if row.target is not None or row.name.startswith(("[", "@")))
            rows += [row for row in held if not row.name.endswith("klass") and row.text != "undef"]
    rows = [row for row in rows if not row.text.startswith(MACHINERY)]
    return rows[:MOST_SLOTS], omitted + len(rows[MOST_SLOTS:])


class _Walk:
    def __init__(self, inspector: Inspector, start: Node, depth: int) -> None:
        self.inspector, self.depth = inspector, depth
        self.nodes = [start]
        self.indices = {start.address: 0}

    def slot(self, name: str, summary: Summary, depth: int) -> Slot:
        if summary.address not in self.indices:
            if summary.type in NOT_ENTERED or depth > self.depth or len(self.nodes) >= MOST_NODES:
                return Slot(name, summary.label)
            self.indices[summary.address] = len(self.nodes)
            self.nodes.append(Node(summary.label, summary.type, summary.address, depth))
        return Slot(name, summary.label, self.indices[summary.address])

    def finish(self) -> Graph:
        for node in self.nodes:  # which grows meanwhile
            if not node.address or node.type in NOT_ENTERED:
                continue
            try:
                rows, node.omitted = _contents(self.inspector, node.address)
            except InspectionError:
                continue
            for row in rows:
                if row.target is None or row.problem:
                    node.slots.append(Slot(row.name, row.text))
                else:
                    node.slots.append(self.slot(row.name, self.inspector.summary(row.target), node.depth + 1))
        return Graph(self.nodes)


def graph_of(inspector: Inspector, value: int, depth: int = 3) -> Graph:
    summary = inspector.summary(value)
    return _Walk(inspector, Node(summary.label, summary.type, summary.address, 0), depth).finish()


def graph_of_variables(inspector: Inspector, variables: dict[str, int], depth: int = 3) -> Graph:
    walk = _Walk(inspector, Node("variables", "", 0, 0), depth)
    for name, value in variables.items():
        summary = inspector.summary(value)
        is_immediate = summary.type == "not a slot" or inspector.dump(value, depth=0).immediate
        walk.nodes[0].slots.append(Slot(name, summary.label) if is_immediate else walk.slot(name, summary, 1))
    return walk.finish()
