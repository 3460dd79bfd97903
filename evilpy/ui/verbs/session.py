"""Verbs about the shell or the notebook itself."""

from __future__ import annotations

import os
import re
lazy from difflib import get_close_matches

import click

from evilpy.ui.commands.options import SOURCE_OPTIONS
from evilpy.ui.results import Help, Message
from evilpy.ui.session import Session
from evilpy.ui.verbs.ruby_methods import RUBY_METHODS
from evilpy.ui.verbs.table import FORMS, VERBS, Verb, verbs_of

verb = verbs_of("The session", None)
INTRODUCTION = (
    "Type Ruby, or one of these verbs. WHAT is any Ruby expression, or an address in hex. `_` is the last value. "
    "A variable or a method of yours hides the verb of its name; %VERB always means the verb. "
    "`help edits` lists the Ruby methods that edit the heap."
)


@verb("SOURCE", *SOURCE_OPTIONS, examples=["attach pid:1234", "attach monday.snapshot"])
def attach(session: Session, source: str, *, write: bool, libruby: str | None) -> object:
    """Turn the verbs to a process, a core, a snapshot or a dump file."""
    session.open(os.path.expanduser(source), write, libruby)
    return Message(f"Looking at {session.inspector.name}, Ruby {session.inspector.ruby}.")


@verb()
def detach(session: Session) -> object:
    """Turn the verbs back to the VM."""
    session.attached = None
    return Message("Looking at the VM.")


def help_on(known: Verb) -> Help:
    options = {
        " ".join([*option.opts, option.metavar or ""]).strip(): option.help or ""
        for option in (*known.options, *(FORMS if known.takes else ()))
    }
    examples = [example for example in known.examples if not example.startswith("evilpy ")]
    return Help(f"{known.name} {known.operands}".strip(), known.help, {"Options": options}, examples)


@verb("[VERB]", examples=["help", "help dump", "help edits", "help swap"])
def help_(session: Session, name: str | None = None) -> object:
    """List the verbs, or explain one, with examples."""
    if name is None:
        groups: dict[str, dict[str, str]] = {}
        for known in VERBS.values():
            groups.setdefault(known.group, {})[f"{known.name} {known.operands}".strip()] = known.summary
        return Help("", INTRODUCTION, groups)
    if name in VERBS:
        return help_on(VERBS[name])
    if name == "edits":
        return Help("", "Ruby methods that read and change the heap's bytes. `undo` takes any edit back.", RUBY_METHODS)
    call = re.compile(rf"\.{re.escape(name.removesuffix('='))}\??(?![\w?])")
    if found := {use: text for group in RUBY_METHODS.values() for use, text in group.items() if call.search(use)}:
        return Help("", f"{name} is a Ruby method. `help edits` lists the others.", {"Use": found})
    hints = [f". Did you mean {close}?" for close in get_close_matches(name, VERBS, 1)]
    raise click.UsageError(f"there is no verb {name!r}{''.join(hints)}")
