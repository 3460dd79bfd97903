"""The optimiser's work: each unit's IR, what each pass changed in it, its machine code, and the deoptimisations."""

from __future__ import annotations

import re
from difflib import unified_diff
from itertools import pairwise

from evilpy.inspection.labels import counted
from evilpy.ui.document import Document, Line, Section, Span, dim, more, notes, strong
from evilpy.ui.results import Optimized
from evilpy.ui.views.common import compose, heading
lazy from evilpy.jit.report import Compilation, Deoptimisation

MOST_LINES = 400
MOST_DEOPTIMISATIONS = 20
# The first pattern that is found in a line gives it its role.
ROLES = {r"^-": "red", r"^\+": "green", "ASSERT_VERSION": "magenta", r"\bguard\b": "yellow", r"^\S+:$": "blue"}
ROLES |= {r"\bcall": "cyan", "…": "dim"}
DIRECTIVE = re.compile(r"\s+\.[a-z]|\.Lfunc_end|\s*$")


def _code(lines: list[str]) -> Document:
    def role(line: str) -> str:
        return next((role for pattern, role in ROLES.items() if re.search(pattern, line)), "")

    shown: Document = [Line(Span(line.expandtabs(), role(line)), verbatim=True) for line in lines[:MOST_LINES]]
    return shown + more(len(lines) - MOST_LINES, "lines (--json has all)")


def _changed(before: list[str], after: list[str]) -> Document:
    lines = ["  …" if line.startswith("@@") else line for line in unified_diff(before, after, n=1, lineterm="")]
    return _code(lines[3:]) or [Line(dim("nothing changed"))]


def _unit(unit: Compilation) -> Section:
    stages = [(name, text.splitlines()[1:]) for name, text in unit.stages.items()]  # the first line is the unit's name
    parts: Document = []
    if len(stages) > 1:
        parts.append(Section(strong("As translated"), _code(stages[0][1])))
        parts += [Section(strong(f"After {name}"), _changed(old, new)) for (_, old), (name, new) in pairwise(stages)]
        parts.append(Section(strong("In the end"), _code(stages[-1][1]), folded=True))
    elif stages:
        parts += _code(stages[0][1])
    if unit.machine_code:
        instructions = [line for line in unit.machine_code.splitlines() if not DIRECTIVE.match(line)]
        parts.append(Section(strong("Machine code"), _code(instructions)))
    guards = f"{counted(unit.guards_before, 'version guard')} made, {unit.guards_after:,} kept"
    return Section(heading(unit.name, guards).content, parts)


def _deoptimisation(each: Deoptimisation) -> Document:
    what = f"left at {each.place}: {each.reason}" if each.place else f"dropped: {each.reason}"
    cause = [Line(strong(each.cause))] if each.cause else []
    return [Section([each.name, dim(f"  {counted(each.count, 'time')}")], [Line(what), *cause])]


@compose.register
def _optimized(result: Optimized) -> Document:
    document: Document = [Line(dim(f"{counted(result.omitted, 'unit')} compiled, not shown"))] if result.omitted else []
    document += map(_unit, result.units)
    if result.deoptimisations:
        listed = [part for each in result.deoptimisations[:MOST_DEOPTIMISATIONS] for part in _deoptimisation(each)]
        document.append(Section(strong("Deoptimisations"), listed + more(len(result.deoptimisations) - len(listed))))
    ending = notes(result.notes) + (compose(result.value) if result.value else [])
    return [*document, Line(), *ending] if document and ending else document + ending
