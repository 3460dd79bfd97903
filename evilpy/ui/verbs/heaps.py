"""Verbs about a whole heap."""

from __future__ import annotations

import os

import click

from evilpy.ui.errors import Failure
from evilpy.ui.results import Saved, Verdict
from evilpy.ui.session import Session
from evilpy.ui.verbs.table import number, verbs_of
lazy from evilpy.inspection import Inspector

verb = verbs_of("The whole heap", "source")
OUTPUT = click.Option(["-o", "--output"], metavar="FILE", help="Write FILE, readable by its owner alone.")
NO_STRINGS = click.Option(["--no-strings"], is_flag=True, help="Leave out the contents of strings.")


@verb(examples=["census", "evilpy census pid:1234", "evilpy census heap.json.gz --json"])
def census(session: Session) -> object:
    """Count objects and bytes, by type and by class."""
    return session.inspector.census()


@verb(examples=["map", "evilpy map pid:1234"])
def map_(session: Session) -> object:
    """Draw the heap's pages, by type and occupancy."""
    return session.inspector.map()


@verb(
    "CLASS",
    number("--limit", 20, "The most objects"),
    examples=["instances Module", "evilpy instances pid:1234 Session"],
)
def instances(session: Session, class_name: str, *, limit: int) -> object:
    """List a class's instances, largest first, with their addresses."""
    return session.inspector.instances(class_name, limit)


@verb("", number("--limit", 100, "The most problems"), examples=["check", "evilpy check app.rb"])
def check(session: Session, *, limit: int) -> object:
    """Verify the heap, and name each holder and field that is wrong.

    As a command, it exits with 1 if there is a problem.
    """
    return Verdict(session.inspector.name, session.inspector.check(limit=limit))


def _target(session: Session, output: str | None) -> str:
    if not output:
        raise click.UsageError("say where to write: -o FILE")
    path = os.path.expanduser(output)
    source = session.attached.name if session.attached else session.program.path if session.program else ""
    if os.path.exists(path) and os.path.exists(source) and os.path.samefile(path, source):
        raise Failure("-o names the file that is being read")
    return path


@verb("", OUTPUT, NO_STRINGS, examples=["snapshot", "evilpy snapshot pid:1234 -o monday.snapshot --no-strings"])
def snapshot(session: Session, *, output: str | None, no_strings: bool) -> object:
    """Save the heap as it is now.

    In the shell and in notebooks, a snapshot without -o is kept in memory, under a number that diff takes.
    """
    path = None if output is None and session.is_interactive else _target(session, output)
    copy = session.inspector.snapshot(path, strings=not no_strings)
    session.snapshots.append(copy)
    copy.source.name = path or f"snapshot {len(session.snapshots)}"
    return Saved(copy.name, copy.census().total.count, not no_strings)


def _heap(session: Session, name: str) -> Inspector:
    if session.is_interactive and name == "now":
        return session.inspector
    if session.is_interactive and name.isascii() and name.isdigit():
        if not 1 <= int(name[:9]) <= len(session.snapshots):
            raise Failure(f"there is no snapshot {name}: {len(session.snapshots)} have been taken")
        return session.snapshots[int(name) - 1]
    other = Session(session.settings, is_interactive=False, progress=session.progress)
    with other.working():
        other.open(os.path.expanduser(name))
    other.inspector.source.name = name
    return other.inspector


@verb(
    "A B [C]",
    number("--limit", 20, "The most objects shown field by field", least=0),
    examples=["diff", "diff 1 2 now", "evilpy diff monday.snapshot pid:1234", "evilpy diff 1.json 2.json 3.json"],
    takes="nothing",
)
def diff(session: Session, a: str | None = None, b: str | None = None, c: str | None = None, *, limit: int) -> object:
    """Compare two heaps, or find a leak with three.

    With three, list what was born between A and B and survives in C, by class and holder. Each is a SOURCE. In the
    shell and in notebooks it may be a snapshot's number or `now`; A defaults to the last snapshot, and B to now.
    """
    if b is None and not session.is_interactive:
        raise click.UsageError("diff takes A B [C]")
    if a is None and not session.snapshots:
        raise Failure("there is nothing to compare with: take a `snapshot` first")
    first = _heap(session, a) if a else session.snapshots[-1]
    return first.diff(_heap(session, b or "now"), _heap(session, c) if c else None, limit)


@verb("", OUTPUT, NO_STRINGS, examples=["export -o heap.json", "evilpy export pid:1234 -o heap.json.gz"])
def export(session: Session, *, output: str | None, no_strings: bool) -> object:
    """Write the heap as ObjectSpace.dump_all would.

    A name that ends in .gz is gzipped.
    """
    path = _target(session, output)
    return Saved(path, session.inspector.export(path, strings=not no_strings), not no_strings)
