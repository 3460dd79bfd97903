"""Method lookup: the klass and super chain, its tables, and where one call lands."""

from __future__ import annotations

from evilpy.inspection.results import Chain, Link, Method, Resolution
from evilpy.ui.document import Cell, Document, Figure, Line, Section, Span, Table, bad, dim, notes, strong
from evilpy.ui.figures.classes import KIND_HUES, class_diagram
from evilpy.ui.views.common import compose, heading, problems, whereabouts

VISIBILITY_HUES = {"public": "green", "protected": "yellow", "private": "red", "undefined": "grey"}
KIND_NAMES = {"singleton": "singleton class", "include": "include class", "origin": "origin class"}
MOST_NAMES = 400
# These end almost every chain, so past its start they show only a few of their methods.
FAMILIAR, MOST_FAMILIAR_NAMES = ("Class", "Module", "Object", "Kernel", "BasicObject"), 10


def _name(method: Method) -> Span:
    return dim(f"({method.name})") if method.shadowed else Span(method.name)


def _methods(link: Link, most: int) -> Table:
    rows: list[list[Cell]] = []
    for visibility, hue in VISIBILITY_HUES.items():
        methods = [method for method in link.methods if method.visibility == visibility]
        names = [piece for method in methods[:most] for piece in (_name(method), " ")]
        if len(methods) > most:
            names.append(dim(f"… and {len(methods) - most:,} more"))
        if methods:
            rows.append([Span(visibility.ljust(9), hue), names])
    return Table("<<", rows)


def _title(link: Link, edge: str) -> list[Span]:
    serial = "" if link.serial is None else f" · serial {link.serial}"
    details = f"  {KIND_NAMES.get(link.kind, link.kind)} at {link.address:#x}{serial}"
    return [dim(f"{edge} → "), Span(link.name, KIND_HUES[link.kind]), dim(details)]


def _tables(links: list[Link], first_edge: str, above: list[Link]) -> Document:
    document: Document = []
    for index, link in enumerate(links):
        most = MOST_FAMILIAR_NAMES if index and link.name in FAMILIAR else MOST_NAMES
        rows: list[list[Cell]] = [[" " * 6, *row] for row in _methods(link, most).rows]
        if rows and any(other.address == link.address for other in above):
            rows = [[" " * 6, dim("as above"), ""]]
        document += [Line(_title(link, "super" if index else first_edge)), Table("<<<", rows)]
    return document


def _describe(method: Method) -> str:
    alias = f"alias of {method.original_name}" if method.original_name != method.name else ""
    return ", ".join(
        filter(None, [method.visibility, method.type, alias, method.code.removeprefix(f"{method.name} at ")])
    )


def _lookup(links: list[Link], resolution: Resolution, first_edge: str) -> Document:
    rows: list[list[Cell]] = []
    for index, link in enumerate(links):
        found = next((method for method in link.methods if method.name == resolution.name), None)
        verdict: Cell = dim("no entry" if resolution.link is None or index < resolution.link else "")
        if found and index == resolution.link:
            verdict = [Span("◀ found", "good"), f"  {_describe(found)}"]
        elif found and index in resolution.supers:
            verdict = [Span("◁ super reaches", "yellow"), f"  {_describe(found)}"]
        elif found:
            verdict = bad("✗ undefined here") if found.visibility == "undefined" else dim("hidden by the undef")
        edge, name, _ = _title(link, "super" if index else first_edge)
        rows.append([[edge, name, dim(f" ({link.kind})" if link.kind in ("include", "origin") else "")], verdict])
    missing = [Line(bad(f"{resolution.name} is not found, so method_missing is called"))]
    return [Table("<<", rows), *(missing if resolution.link is None else [])]


def _path(title: str, links: list[Link], resolution: Resolution | None, first_edge: str, above: list[Link]) -> Document:
    if not links:
        return []
    if resolution:
        return [Section(strong(f"{title}: {resolution.name}"), _lookup(links, resolution, first_edge))]
    return [Section(strong(title), _tables(links, first_edge, above), folded=True)]


@compose.register
def _chain(result: Chain) -> Document:
    summary = result.object
    shadows = any(method.shadowed for link in result.links + result.instance_links for method in link.methods)
    legend = [Line(), Line(dim("(name) is hidden by an earlier table"))] if shadows and not result.resolution else []
    own_calls = _path("Calls on it", result.links, result.resolution, "klass", result.instance_links)
    instance_calls = _path("Calls on its instances", result.instance_links, result.instance_resolution, "start", [])
    own, instance = result.resolution, result.instance_resolution
    if own and instance and (own.link is None) != (instance.link is None):  # the one that is found is the one meant
        own_calls, instance_calls = ([], instance_calls) if own.link is None else (own_calls, [])
    return [
        heading(summary.label, whereabouts(summary)),
        Figure("The klass and super chain", lambda: class_diagram(result)),
        *instance_calls,
        *own_calls,
        *legend,
        *problems(result.problems),
        *notes(result.notes),
    ]
