"""`evilpy tour`."""

from __future__ import annotations

import sys
from itertools import chain

import click

from evilpy.ui.commands.shell import in_terminal
from evilpy.ui.session import Session
from evilpy.ui.shell.loop import converse
from evilpy.ui.shell.tour import guided, recited
lazy from evilpy.ui.shell.prompt import Prompt


@click.command()
def command() -> None:
    """Take a short guided lesson, on a live heap.

    Each line is typed for you: press Enter to run it, or change it first. In a pipe the whole tour runs by itself.
    """
    session = Session()
    if in_terminal():
        prompt = Prompt(session)
        sys.exit(converse(session, chain(guided(prompt.ask), prompt.entries())))
    sys.exit(converse(session, recited()))
