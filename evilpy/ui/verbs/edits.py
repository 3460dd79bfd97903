"""Verbs that change a heap, watch it change, and take changes back."""

from __future__ import annotations

import re

import click

from evilpy.ui.errors import Failure
from evilpy.ui.results import Changes, Message, Staleness
from evilpy.ui.session import Session
from evilpy.ui.verbs.table import number, verbs_of
lazy from evilpy.inspection.changes import compare

verb = verbs_of("Edits", None)


def _on_vm(session: Session, what: str | None, method: str, *arguments: str) -> object:
    vm = session.vm
    target, *others = (vm.ref(session.value(each)) for each in (what, *arguments))
    before = vm.dump(target)
    with vm.step(f"{method} of {before.object.label}") as machine:
        machine.host_location = "a verb"
        target.call(method, *others)
    session.evaluator.effects.edits.take()  # this result is their report
    return compare(before, vm.dump(target))


@verb("WHAT", examples=["freeze pet", "evilpy freeze pid:1234 CONFIG --write"], takes="source")
def freeze(session: Session, what: str | None = None) -> object:
    """Set FL_FREEZE, in a real process too."""
    return session.attached.freeze(session.value(what)) if session.attached else _on_vm(session, what, "freeze")


@verb("WHAT", examples=["unfreeze s", "evilpy unfreeze pid:1234 CONFIG --write"], takes="source")
def unfreeze(session: Session, what: str | None = None) -> object:
    """Clear FL_FREEZE, in a real process too."""
    return session.attached.unfreeze(session.value(what)) if session.attached else _on_vm(session, what, "unfreeze")


@verb("WHAT CLASS", examples=["set-class pet Cat", "evilpy set-class pid:1234 '$pet' Cat --write"], takes="source")
def set_class(session: Session, what: str, klass: str) -> object:
    """Rewrite klass, in a real process too."""
    if session.attached:
        return session.attached.set_class(session.value(what), session.value(klass))
    return _on_vm(session, what, "class=", klass)


@verb("[N]", examples=["undo"])
def undo(session: Session, count: str = "1") -> object:
    """Take back the last entry, or the last N."""
    return _travel(session, count, -1)


@verb("[N]")
def redo(session: Session, count: str = "1") -> object:
    """Make again what was undone."""
    return _travel(session, count, 1)


def _travel(session: Session, count: str, direction: int) -> Changes:
    if session.is_paused:
        raise Failure("the heap cannot go back or forward while code is paused: `continue` it, or `stop` it")
    if not re.fullmatch(r"[1-9][0-9]{0,8}", count):
        raise click.UsageError(f"{count!r} is not a number of entries")
    return session.evaluator.effects.travel(direction * int(count))


@verb("", number("--limit", 20, "The most edits"), examples=["journal", "evilpy journal app.rb"], takes="source")
def journal(session: Session, *, limit: int) -> object:
    """List the edits that stand, and who made each."""
    vm = session.evaluator.vm
    edits = vm.journal
    title = "Journal" if edits else "No edit stands."
    return Changes(title, vm.describe(edits[-limit:]), omitted=len(edits[:-limit]))


@verb("CODE", examples=["dry-run pet.class = Cat"])
def dry_run(session: Session, code: str) -> object:
    """List the words that an edit would change."""
    evaluator = session.evaluator
    words = evaluator.vm.dry_run(lambda: evaluator.peek(code))
    return Changes.first_of("Would change" if words else "It would make no edit.", words)


@verb(
    "[WHAT]",
    click.Option(["--field"], metavar="NAME", help="Watch one field, such as flags, klass or @name."),
    examples=["watch pet", "watch s --field flags", "watch"],
)
def watch(session: Session, what: str | None = None, *, field: str | None) -> object:
    """Report who changes an object, or list what is watched."""
    evaluator = session.evaluator
    if what is not None:
        evaluator.vm.watch(session.value(what), field, evaluator.effects.watched.append)
    return _watches(session)


@verb("[WHAT]", examples=["unwatch"])
def unwatch(session: Session, what: str | None = None) -> object:
    """Stop watching an object, or all of them."""
    session.evaluator.vm.unwatch(None if what is None else session.value(what))
    return _watches(session)


def _watches(session: Session) -> Message:
    watched = [f"{each.field} of {each.label}" if each.field else each.label for each in session.vm.watches]
    return Message(f"Watching {', '.join(watched)}" if watched else "Nothing is watched.")


@verb("[on|off]", examples=["stale on", "stale", "stale off"])
def stale(session: Session, switch: str | None = None) -> object:
    """Let raw edits leave caches stale, as CRuby's do.

    Without on or off, show each cached method beside the true one.
    """
    vm = session.evaluator.vm
    if switch is not None:
        vm.stale_caches = click.Choice(["on", "off"]).convert(switch, None, None) == "on"
    return Staleness(vm.stale_caches, vm.stale())
