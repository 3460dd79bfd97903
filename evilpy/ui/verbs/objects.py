"""Verbs about one object."""

from __future__ import annotations

import re

import click

from evilpy.ui.session import Session
from evilpy.ui.verbs.table import number, verbs_of
lazy from evilpy.inspection.drawing import graph_of_variables

verb = verbs_of("One object", "source")


@verb(
    "[WHAT]",
    number("--depth", 1, "0 is the slot, 1 adds its tables, more adds what they hold", least=0, most=16),
    number("--limit", 32, "The most elements or entries of one table"),
    examples=[
        'dump "foo".freeze',
        "dump [[1], :a, 2.5] --depth 2",
        "dump 0x1a2b8",
        "evilpy dump -e '\"foo\".freeze'",
        "evilpy dump pid:1234 Rails",
    ],
)
def dump(session: Session, what: str | None = None, *, depth: int, limit: int) -> object:
    """Show an object's bytes, fields and flag bits.

    Without WHAT, show the value of -e CODE, or else an overview of the heap.
    """
    if what is None and session.subject is None:
        return session.inspector.overview()
    return session.inspector.dump(session.value(what), depth, limit)


@verb(
    "WHAT",
    click.Option(["--method"], metavar="NAME", help="Show where a call of NAME resolves."),
    examples=["chain Integer", "chain [] --method first", "chain Array#sum", "evilpy chain app.rb Dog --method speak"],
)
def chain(session: Session, what: str | None = None, *, method: str | None) -> object:
    """Show the true klass and super chain, with method tables."""
    if named := re.fullmatch(r"([A-Z][\w:]*)#(\S+)", what or ""):  # which Ruby would take for a comment
        what, method = named[1], method or named[2]
    return session.inspector.chain(session.value(what), method and method.removeprefix(":"))


@verb(
    "[WHAT]",
    number("--depth", 3, "How many references to follow", most=16),
    examples=["graph", 'graph({name: "Rex", toys: ["ball"]})', "evilpy graph app.rb '$cache' --svg > cache.svg"],
)
def graph(session: Session, what: str | None = None, *, depth: int) -> object:
    """Draw what an object holds, as boxes and arrows.

    Without WHAT, start from the local variables.
    """
    if what is None and session.subject is None and not session.attached:
        return graph_of_variables(session.inspector, session.evaluator.variables(), depth)
    return session.inspector.graph(session.value(what), depth)


@verb(
    "[WHAT]",
    click.Option(["--class", "class_name"], metavar="NAME", help="Group the instances of a class by holder."),
    number("--limit", 10, "The most groups"),
    examples=["why Comparable", "why --class String", "evilpy why pid:1234 --class Session"],
)
def why(session: Session, what: str | None = None, *, class_name: str | None, limit: int) -> object:
    """Find the shortest path from a root, with named edges."""
    if class_name is None:
        return session.inspector.why(session.value(what))
    if what is not None:
        raise click.UsageError("give WHAT or --class, not both")
    return session.inspector.why_class(class_name, limit)


@verb(
    "WHAT",
    number("--limit", 50, "The most referrers"),
    examples=["referrers Comparable", "evilpy referrers app.core 0x7f3a5c0012a8"],
)
def referrers(session: Session, what: str | None = None, *, limit: int) -> object:
    """List what refers to an object."""
    return session.inspector.referrers(session.value(what), limit)


@verb("WHAT", examples=['retained ["a", "b"]', "evilpy retained pid:1234 '$cache'"])
def retained(session: Session, what: str | None = None) -> object:
    """Count what would be freed with an object."""
    return session.inspector.retained(session.value(what))
