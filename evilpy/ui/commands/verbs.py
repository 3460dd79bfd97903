"""Makes a command of a verb, by putting a SOURCE or a program before its operands."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import click

from evilpy.ui.commands.options import MACHINE_OPTIONS, SOURCE_OPTIONS, Settings, take_program
from evilpy.ui.output import print_result
from evilpy.ui.results import Verdict
from evilpy.ui.session import Session
from evilpy.ui.verbs.table import FORMS, Call, Verb

SOURCE_HELP = "SOURCE is a Ruby file or -e CODE, which is run first; pid:N; a core; a snapshot; or a dump_all file."
WHAT_HELP = "WHAT is an address, a constant, a global, a path as `why` prints it or, on the VM, any Ruby expression."
LEADING = {"source": "SOURCE", "program": "FILE"}


def open_source(session: Session, code: Sequence[str], source: str | None, write: bool, libruby: str | None) -> None:
    if code and (write or libruby):
        raise click.UsageError("--write and --libruby are for a process or a core, not for -e CODE")
    if source and source.startswith("pid:"):  # numpy's threads for linear algebra would spin while memory is copied
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with session.working():
        if code:
            session.subject = session.run(take_program(code, ())[0])
        elif source is not None:
            session.open(source, write, libruby)


def _run(verb: Verb, arguments: Sequence[str], form: str | None, **options: Any) -> None:
    session = Session(Settings.taken_from(options), is_interactive=False)
    code, write, libruby = options.pop("code", ()), options.pop("write", False), options.pop("libruby", None)
    source = None
    if verb.takes == "program":
        session.program, arguments = take_program(code, arguments)
        if arguments:
            raise click.UsageError(f"{verb.name} takes one program")
    elif verb.takes == "source" and not code:
        if not arguments:
            raise click.UsageError("give a SOURCE: a Ruby file, -e CODE, pid:N, a core, a snapshot or a dump file")
        source, *arguments = arguments
    call = Call(arguments, options, form)
    verb.check(call)
    # What the program prints must not spoil a document that another program will read.
    with redirect_stdout(sys.stderr if form else sys.stdout):
        if verb.takes == "source":
            open_source(session, code, source, write, libruby)
            session.inspector.source.name = source or "-e"
        result = verb.run(session, call)
    print_result(result, form)
    if isinstance(result, Verdict) and result.problems:
        sys.exit(1)


def command_of(verb: Verb) -> click.Command:
    operands = "" if verb.takes == "program" else verb.operands
    usage = f"{LEADING.get(verb.takes or '', '')} {operands}".strip()
    leading = {"source": [*MACHINE_OPTIONS, *SOURCE_OPTIONS], "program": MACHINE_OPTIONS}.get(verb.takes or "", [])
    examples = "".join(f"\n  {example}" for example in verb.examples if example.startswith("evilpy "))
    terms = [SOURCE_HELP] * ("SOURCE" in usage + verb.help) + [WHAT_HELP] * ("WHAT" in usage)
    return click.Command(
        verb.name,
        params=[*verb.options, *FORMS, *leading, click.Argument(["arguments"], nargs=-1, metavar=usage)],
        callback=lambda **given: _run(verb, **given),
        help=verb.help,
        short_help=verb.summary,
        epilog="\n\n".join([*terms, f"\b\nExamples:{examples}"]),
    )
