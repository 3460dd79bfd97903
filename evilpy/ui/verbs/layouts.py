"""Verbs about the declarations, which need no heap."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import click

from evilpy.ui.results import Help
from evilpy.ui.session import Session
from evilpy.ui.verbs.table import verbs_of
lazy from evilpy.inspection import layouts

verb = verbs_of("Layouts", "nothing")


@verb(
    "[STRUCT]",
    click.Option(["--ruby"], metavar="VERSION", multiple=True, help="A version to show, or all. Repeat it to compare."),
    examples=["layout RString", "layout RBasic --ruby 1.8 --ruby 2.6", "evilpy layout RArray --ruby all"],
)
def layout(session: Session, struct: str | None = None, *, ruby: Sequence[str]) -> object:
    """Show a struct's offsets, sizes and bits, versions side by side.

    Without STRUCT, list the structs and the versions.
    """
    versions = layouts.VERSIONS if "all" in ruby else ruby
    if struct is None:
        names = layouts.struct_names(versions[0] if len(versions) == 1 else None)
        known = {"structs": " ".join(names), "versions": " ".join(layouts.VERSIONS)}
        return Help("layout STRUCT [--ruby VERSION]...", "", {"Declared": known})
    return layouts.layout(struct, versions)


@verb(
    "HEX...",
    click.Option(["--ruby"], metavar="VERSION", default="2.6", help="Whose layout to use (default 2.6)."),
    click.Option(["--struct"], metavar="NAME", help="Read this struct, not the one that the flags name."),
    examples=[
        "decode 0x000000000050c805 0x0000000000001230 0x00000000006f6f66",
        "evilpy decode --ruby 1.8 07040000 10203000 03000000 a0b0c000 03000000",
    ],
)
def decode(session: Session, *words: str, ruby: str, struct: str | None) -> object:
    """Read pasted hex as a slot or a struct.

    Bare digits are bytes in memory's order, and words with 0x are little-endian, as gdb prints them. As a command,
    without HEX, it reads standard input.
    """
    if not words and (session.is_interactive or sys.stdin.isatty()):
        raise click.UsageError("decode takes HEX...")
    text = " ".join(words) or sys.stdin.buffer.read(8 * layouts.MOST_BYTES).decode("utf-8-sig", "replace")
    return layouts.decode(text, ruby, struct)
