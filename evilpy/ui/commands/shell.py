"""`evilpy shell`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import click

from evilpy.ui.commands.options import MACHINE_OPTIONS, SOURCE_OPTIONS, Settings
from evilpy.ui.commands.verbs import SOURCE_HELP, open_source
from evilpy.ui.errors import RubyFailure
from evilpy.ui.session import Session
from evilpy.ui.shell.loop import complain, converse, piped_lines, statements
lazy from evilpy.ui.shell.prompt import Prompt

GREETING = 'Ruby on a heap that you can see. Try `dump "hi"`, or `help`. Ctrl-D leaves.'


def in_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


@click.command(params=[*MACHINE_OPTIONS, *SOURCE_OPTIONS], epilog=SOURCE_HELP)
@click.argument("source", required=False)
def command(source: str | None, code: Sequence[str], write: bool, libruby: str | None, **options: Any) -> None:
    """Open a Ruby prompt on a fresh heap, or on SOURCE.

    It reads a pipe too. Type `help` for its verbs.
    """
    if source is not None and code:
        raise click.UsageError("give SOURCE or -e CODE, not both")
    session = Session(Settings.taken_from(options))
    try:
        open_source(session, code, source, write, libruby)
    except RubyFailure as failure:
        complain(failure.message)  # the heap that it leaves is worth a look
    session.subject = None
    if in_terminal():
        attached = session.attached
        click.echo(f"Ruby {attached.ruby}'s heap. Try `census`, or `help`. Ctrl-D leaves." if attached else GREETING)
        sys.exit(converse(session, Prompt(session).entries()))
    sys.exit(converse(session, statements(session, piped_lines())))
