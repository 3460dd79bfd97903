"""Prints a result on standard output: drawn for the terminal, as JSON, or as a picture."""

from __future__ import annotations

import sys
lazy import json

import click

from evilpy.ui.results import Answer
lazy from evilpy.inspection.results import plain
lazy from evilpy.ui.terminal import show, to_svg
lazy from evilpy.ui.views import compose


def as_json(result: object) -> str:
    return json.dumps(plain(result), indent=2)


def print_result(result: object, form: str | None = None) -> None:
    if form == "json":
        click.echo(as_json(result))
    elif isinstance(result, Answer) and not (form or sys.stdout.isatty()):
        click.echo(f"=> {result.text}" + (result.note and f"\n{result.note}"))  # a piped shell need not load rich
    else:
        if form == "svg":
            click.echo(to_svg(compose(result)))
        else:
            show(compose(result))
