"""Tells verbs from Ruby in what is typed, and runs each in turn. The shell and `%%ruby` both read this way."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import click

from evilpy.ui.errors import Quit
from evilpy.ui.results import Changes
from evilpy.ui.session import Session
from evilpy.ui.verbs import VERBS, Verb
from evilpy.ui.verbs.session import help_on

# A name and then a space or a bracket, unless the name is being assigned to.
VERB_LINE = re.compile(
    r"\s*(%?)([a-z]+(?:-[a-z]+)?)(?=$|[\s(])(?!\s*(?:\|\||&&|<<|[-+*/%|&])?=(?![=~]))(.*)", re.DOTALL
)
NAME_OR_ADDRESS = re.compile(r"0x[0-9a-fA-F]+|\$\S+|(::)?[A-Z][\w:]*")


class Reply(NamedTuple):
    result: object
    form: str | None = None


def find_verb(session: Session, text: str) -> tuple[Verb, str] | None:
    """The verb that some text starts with, and the rest."""
    match = VERB_LINE.fullmatch(text)
    if not match or match[2] not in VERBS:
        return None
    is_hidden = not (match[1] or session.attached) and session.evaluator.defines(match[2])
    return None if is_hidden else (VERBS[match[2]], match[3])


def is_incomplete(session: Session, text: str) -> bool:
    if session.attached:
        return False
    if found := find_verb(session, text):
        verb, rest = found
        return verb.takes_ruby and session.evaluator.is_incomplete(verb.peel(rest.strip())[1])
    return session.evaluator.is_incomplete(text)


def run_verb(session: Session, verb: Verb, text: str) -> Iterator[Reply]:
    if text.strip() == "--help":
        yield Reply(help_on(verb))
        return
    call = verb.read(text)
    yield from _with_effects(session, lambda: Reply(verb.run(session, call), call.form))


def run_ruby(session: Session, code: str) -> Iterator[Reply]:
    def run() -> Reply:
        with session.working():
            if code.strip() in ("exit", "quit") and (session.attached or not session.evaluator.defines(code.strip())):
                raise Quit  # even from a heap too broken to make a call
            return Reply(_look_up(session, code.strip()) if session.attached else session.evaluator.run(code))

    if any(line.strip() and not line.lstrip().startswith("#") for line in code.split("\n")):
        yield from _with_effects(session, run)


def _with_effects(session: Session, action: Callable[[], Reply]) -> Iterator[Reply]:
    """The bytes that changed come before the reply, and also before an error."""
    if session.attached:
        yield action()
        return
    evaluator = session.evaluator
    evaluator.effects.edits.take()  # those of a Python cell or a program, which need no report here
    try:
        reply = action()
    except click.ClickException:
        yield from _effects(session)
        raise
    yield from () if reply.form or isinstance(reply.result, Changes) else _effects(session)
    yield reply


def _effects(session: Session) -> list[Reply]:
    with session.working():
        return [Reply(changes) for changes in session.evaluator.effects.unreported()] if not session.attached else []


def _look_up(session: Session, text: str) -> object:
    if not NAME_OR_ADDRESS.fullmatch(text):
        raise click.UsageError(f"Ruby cannot run in {session.inspector.name}: type a verb, a constant, or help")
    return session.inspector.summary(text)


def replies(session: Session, text: str) -> Iterator[Reply]:
    """The Ruby between two verbs runs as one piece, and so is one step for undo."""
    lines = iter(text.rstrip("\n").split("\n"))
    ruby: list[str] = []
    for line in lines:
        may_be_verb = (match := VERB_LINE.fullmatch(line)) and match[2] in VERBS
        if not may_be_verb or (ruby and is_incomplete(session, "\n".join(ruby))):
            ruby.append(line)
            continue
        yield from run_ruby(session, "\n".join(ruby))
        ruby.clear()
        if not (found := find_verb(session, line)):
            ruby.append(line)
            continue
        verb, rest = found
        while verb.takes_rest and (not verb.takes_ruby or is_incomplete(session, f"%{verb.name}{rest}")):
            if (following := next(lines, None)) is None:
                break
            rest += f"\n{following}"
        yield from run_verb(session, verb, rest)
    yield from run_ruby(session, "\n".join(ruby))
