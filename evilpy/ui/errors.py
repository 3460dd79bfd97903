"""What goes wrong, as text for a person. The command line, the shell and the magics each print it in their own way."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

import click

lazy from evilpy.api.errors import ApiError, RubyError
lazy from evilpy.api.vm import VM
lazy from evilpy.compiler.errors import RubySyntaxError
lazy from evilpy.core.system.program import error_report, exit_status
lazy from evilpy.inspection.names import printable
lazy from evilpy.inspection.results import InspectionError
lazy from evilpy.ui.session import Session


class Failure(click.ClickException):
    """A question that has no answer, or a source that cannot be read."""


class RubyFailure(Failure):
    """An uncaught Ruby exception. The message is Ruby's own report."""

    def show(self, file: object = None) -> None:
        click.echo(self.message, err=True)


class Quit(Exception):
    def __init__(self, status: int = 0) -> None:
        self.status = status


def harmless(text: str) -> str:
    """Lines that no terminal will obey."""
    if text.replace("\n", "").isprintable():
        return text
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.split("\n"))


def ruby_failure(vm: VM, error: RubyError) -> RubyFailure | Quit:
    with vm.looking() as machine:
        if (status := exit_status(machine, error.raised)) is not None:
            return Quit(status)
        has_place = error.backtrace or error.class_name == "SyntaxError"
        return RubyFailure(harmless(error_report(machine, error.raised).rstrip() if has_place else str(error)))


@contextmanager
def explained(session: Session) -> Iterator[None]:
    """Turns each error of the layers below into a Failure. They are imported only if there is one to look at."""
    try:
        yield
    except click.ClickException, Quit, BrokenPipeError:
        raise
    except Exception as error:
        if isinstance(error, RubyError):
            raise ruby_failure(session.vm, error) from None
        if isinstance(error, RubySyntaxError):
            raise RubyFailure(harmless(f"{error} (SyntaxError)")) from None
        if isinstance(error, ApiError | InspectionError):
            raise Failure(harmless(str(error))) from None
        if isinstance(error, OSError):
            raise Failure(harmless(str(error))) from None
        if isinstance(error, MemoryError):
            raise Failure("there is not enough memory for that") from None
        if os.environ.get("EVILPY_DEBUG"):
            raise
        raise Failure(harmless(f"a bug in evilpy: {error!r} (EVILPY_DEBUG=1 shows where)")) from error
