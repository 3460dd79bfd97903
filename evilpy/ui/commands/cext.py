"""`evilpy cext`: building C extensions, and watching them run."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from evilpy.ui.commands.options import MACHINE_OPTIONS, Settings, take_program
lazy from evilpy.cext import build as builder
lazy from evilpy.cext.headers import write_headers
lazy from evilpy.cext.runtime import runtime_of
lazy from evilpy.cext.support import copy_counts, start_copying
lazy from evilpy.cext.watchers.trace import Tracer
lazy from evilpy.core.system.program import run_program
lazy from evilpy.ui.commands.run import start_machine


@click.group()
def command() -> None:
    """Build C extensions, and watch them run."""


@command.command(epilog="What follows -- goes to extconf.rb, as in: -- --with-foo-dir=/opt/foo")
@click.argument("folder", metavar="DIR")
@click.argument("options", metavar="[-- OPTION...]", nargs=-1)
@click.option("-o", "--output", metavar="DIR", help="Put the library under DIR, and leave the source untouched.")
def build(folder: str, options: tuple[str, ...], output: str | None) -> None:
    """Compile the extension in DIR with the system's C compiler."""
    try:
        library = builder.build(folder, output, options, lambda warnings: click.echo(warnings, err=True, nl=False))
    except builder.BuildError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"built {click.format_filename(library)}")


@command.command()
@click.argument("folder", metavar="DIR")
def headers(folder: str) -> None:
    """Write ruby.h and its kin to DIR, to read or for an editor."""
    try:
        write_headers(Path(folder))
    except OSError as error:
        raise click.ClickException(
            f"cannot write to {click.format_filename(folder)!r}: {error.strerror or error}"
        ) from None


@command.command(params=[*MACHINE_OPTIONS], context_settings={"allow_interspersed_args": False})
@click.option("--trace", is_flag=True, help="Print each call of C and of the C API on standard error.")
@click.option("--copy", is_flag=True, help="Give C copies of strings and arrays, as JRuby did, and count the bytes.")
@click.argument("arguments", metavar="FILE [ARG]...", nargs=-1)
def run(code: Sequence[str], trace: bool, copy: bool, arguments: Sequence[str], **options: Any) -> None:
    """Run a Ruby program, and trace its C calls or count their copies."""

    def write(line: str) -> None:
        sys.stdout.flush()  # keeps the two in order where they share a file
        click.echo(line, err=True)

    (program, argv), settings = take_program(code, arguments), Settings.taken_from(options)
    machine = start_machine(settings.no_jit, settings.gc_stress, settings.heap_limit)
    if copy:
        start_copying(machine)
    runtime_of(machine).watch(Tracer(write), trace)
    status = run_program(machine, program.source, program.path, argv, settings.include_dirs)
    for name, figure in copy_counts(machine).items() if copy else ():
        write(f"{name.replace('_', ' '):<24}{figure:>14,}")
    sys.exit(status)
