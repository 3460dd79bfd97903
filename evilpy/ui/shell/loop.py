"""Read, run, print. Whatever goes wrong is printed like any other answer, and the heap stays as it is."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterable, Iterator

import click

from evilpy.ui.errors import Quit, RubyFailure, harmless
from evilpy.ui.output import print_result
from evilpy.ui.reader import is_incomplete, replies
from evilpy.ui.session import Session
lazy from evilpy.ui.document import Line, Span, lines
lazy from evilpy.ui.terminal import show

# Past this many lines, a statement is tried only where its indentation comes back, lest the time be quadratic.
LONG_STATEMENT = 50


def complain(text: str) -> None:
    if sys.stdout.isatty():
        first, _, rest = text.partition("\n")
        show([Line(Span(first, "red")), *(lines(rest) if rest else [])])
    else:
        click.echo(harmless(text))


def respond(session: Session, text: str) -> None:
    try:
        with session.working():
            for reply in replies(session, text):
                print_result(*reply)
    except click.ClickException as error:
        complain(error.message if isinstance(error, RubyFailure) else f"error: {error.format_message()}")
    except KeyboardInterrupt:
        complain("Interrupted.")


def converse(session: Session, entries: Iterable[str]) -> int:
    """Gives the exit status, which is 0 unless `exit` asks for another."""
    status = 0
    try:
        for text in entries:
            respond(session, text)
            gc.collect(1)  # a Ref in a cycle, as in a traceback, must not keep its object alive into the next entry
    except Quit as quit_:
        status = quit_.status
    return session.finish() or status


def piped_lines() -> Iterator[str]:
    """One at a time, since Ruby's `gets` reads from the same pipe."""
    for number, line in enumerate(iter(sys.stdin.buffer.readline, b"")):
        yield line.decode("utf-8" if number else "utf-8-sig", "surrogateescape").rstrip("\n").removesuffix("\r")


def statements(session: Session, lines: Iterable[str]) -> Iterator[str]:
    """Each as soon as it is whole. What is left at the end is given too, to get its syntax error."""
    pending: list[str] = []
    is_untried = False
    for line in lines:
        is_indented = line[:1] in ("", " ", "\t")
        if is_untried and not is_indented and not is_incomplete(session, "\n".join(pending)):
            yield "\n".join(pending)
            pending.clear()
        pending.append(line)
        is_untried = is_indented and len(pending) > LONG_STATEMENT
        if not is_untried and not is_incomplete(session, "\n".join(pending)):
            yield "\n".join(pending)
            pending.clear()
    yield "\n".join(pending)
