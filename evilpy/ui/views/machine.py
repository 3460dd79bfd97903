"""The VM: redefined operators, serials, inline caches, scopes, bytecode and paused frames."""

from __future__ import annotations

import re

from evilpy.inspection.results import Operators, Summary
from evilpy.ui.document import Cell, Document, Line, Section, Span, Table, bad, dim, more, strong
from evilpy.ui.highlighting import highlighted
from evilpy.ui.results import CallCache, CallCaches, Excerpt, Frames, Listing, Pause, Scope, Serials
from evilpy.ui.views.common import compose, heading, label

SHORT_NAMES = {"Integer": "Int", "Float": "Flo", "String": "Str", "Array": "Ary", "Symbol": "Sym", "Regexp": "Re"}
SHORT_NAMES |= {"NilClass": "nil", "TrueClass": "true", "FalseClass": "false"}
INSTRUCTION = re.compile(r"(\d{4,} )(\S+)(.*?)(\( *\d+\))?")
MOST_VARIABLES = 8


@compose.register
def _operators(result: Operators) -> Document:
    rows: list[list[Cell]] = [
        [strong(operator) if any(row) else operator, dim(flag), *(bad("■") if bit else dim("·") for bit in row)]
        for operator, flag, row in zip(result.operators, result.flags, result.matrix, strict=True)
    ]
    titles = ["", "BOP_", *(SHORT_NAMES.get(name, name) for name in result.classes)]
    setters: list[list[Cell]] = [[bad(f"{each.class_name}#{each.operator}"), each.set_by] for each in result.redefined]
    verdict = Section(strong("Who set them"), [Table("<<", setters)])
    return [
        heading("ruby_vm_redefined_flag", f"at {result.address:#x}", "a row is a word, and a class a bit"),
        Section(strong("Bits"), [Table("<?" + "<" * len(result.classes), rows, titles)], folded=not setters),
        *([verdict] if setters else [Line(), Line("No operator is redefined: every fast path is open.")]),
    ]


@compose.register
def _serials(result: Serials) -> Document:
    rows: list[list[Cell]] = [
        [str(each.serial), Span(each.name, "cyan"), dim(f"{each.address:#x}")] for each in result.classes
    ]
    title = heading("Class serials", f"last given {result.last_serial}", f"constant state {result.constant_state}")
    return [Section(title.content, [Table("><?", rows), *more(result.omitted, "classes")])]


def _cached(site: CallCache) -> Cell:
    if not site.class_name:
        return dim("nothing")
    state = Span(" ✓", "good") if site.serial == site.serial_now else bad(" ✗ outdated")
    now = f", now {site.serial_now}" if site.serial_now not in (None, site.serial) else ""
    return [Span(site.class_name, "cyan"), dim(f" {site.serial}{now}"), f" → {site.method or '?'}", state]


@compose.register
def _call_caches(result: CallCaches) -> Document:
    rows: list[list[Cell]] = [
        [dim(site.place), site.scope, strong(site.name), f"{site.hits:,}", f"{site.misses:,}", _cached(site)]
        for site in result.sites
    ]
    table = Table("<?<>><", rows, ("place", "in", "call", "hits", "misses", "class, serial → method"))
    return [Section(strong("Inline caches"), [table, *more(result.omitted)] if rows else [Line("No call has run.")])]


def _variables(variables: dict[str, Summary], most: int) -> list[list[Cell]]:
    shown = list(variables.items())
    rows: list[list[Cell]] = [[name, label(value)] for name, value in shown[:most]]
    return rows + ([[dim("…"), dim(f"{len(shown) - most:,} more")]] if len(shown) > most else [])


@compose.register
def _scope(scope: Scope) -> Document:
    contexts: list[list[Cell]] = [
        [dim("self"), label(scope.self)],
        [dim("default definee"), [Span(scope.definee, "cyan"), dim(f"  def makes a {scope.visibility} method here")]],
        [dim("lexical scope"), " → ".join([*scope.nesting, "the top level"])],
    ]
    variables = Section(strong("Variables"), [Table("<<", _variables(scope.variables, 100))])
    return [Section(strong(f"Scope of {scope.place}"), [Table("<<", contexts)]), *[variables] * bool(scope.variables)]


def _listed(line: str) -> Cell:
    """CRuby's columns are too far apart for 80, so the source line moves to the margin."""
    if not (match := INSTRUCTION.fullmatch(line)):
        return strong(line) if line.startswith("== disasm") else dim(line)
    pc, name, operand, source_line = match.groups("")
    hue = "green" if name.startswith("opt_") else "blue"
    margin = f"{source_line.strip('( )')}:" if source_line else ""
    return [dim(f"{margin:>4} {pc}"), Span(f"{name:<12} ", hue), operand.strip()]


@compose.register
def _listing(listing: Listing) -> Document:
    return [Line(_listed(line), verbatim=True) for line in listing.text.rstrip("\n").split("\n")]


def _excerpt(excerpt: Excerpt, lines: list[list[Span]], digits: str) -> Document:
    return [
        Line([Span("▶ " if number == excerpt.current else "  ", "good"), dim(f"{number:{digits}}  "), *line], True)
        for number, line in enumerate(lines, excerpt.first)
    ]


@compose.register
def _pause(pause: Pause) -> Document:
    source = highlighted("\n".join(pause.source.lines).expandtabs().replace("\r", "")) if pause.source.lines else []
    parted = (line.partition(" ") for line in pause.instructions.lines)
    instructions = [[Span(f"{name} ", "blue"), Span(operand.strip())] for name, _, operand in parted]
    stack: Cell = ", ".join(pause.stack[-MOST_VARIABLES:]) or dim("empty")
    return [
        heading(f"Paused at {pause.place}", pause.reason and f"breakpoint {pause.reason}"),
        *_excerpt(pause.source, source, "4"),
        Line(),
        *_excerpt(pause.instructions, instructions, "04"),
        Line(),
        Table("<<", [[dim("stack"), stack], *_variables(pause.variables, MOST_VARIABLES)]),
    ]


@compose.register
def _frames(result: Frames) -> Document:
    rows: list[list[Cell]] = [[place, [dim("self "), own]] for place, own in result.frames]
    return [Table("<<", rows), *more(result.omitted, "frames")]
