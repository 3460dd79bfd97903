"""The options of every command that starts a VM or opens a heap, and the reading of a program."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

lazy from evilpy.heap.heap import SMALLEST_LIMIT
lazy from structs.evilvm import MAX_HEAP_BYTES

UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


class Program(NamedTuple):
    path: str
    source: bytes


class HeapLimit(click.ParamType):  # type: ignore[type-arg]  # generic only in later versions of click
    name = "size"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> int:
        match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?(?:([kmg])i?)?b?", str(value).lower(), re.ASCII)
        if not match:
            self.fail(f"{value!r} is not a size: write bytes, or a number with K, M or G, as in 64M", param, ctx)
        size = int(float(match[1]) * UNITS[match[2] or ""])
        if not SMALLEST_LIMIT <= size <= MAX_HEAP_BYTES:
            self.fail(f"{value} is not from {SMALLEST_LIMIT >> 20}M to {MAX_HEAP_BYTES >> 30}G", param, ctx)
        return size


class Settings(NamedTuple):
    include_dirs: Sequence[str] = ()
    no_jit: bool = False
    gc_stress: bool = False
    heap_limit: int | None = None
    eager: bool = False  # compile everything on its first call

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Settings:
        return cls(**{name: options.pop(name) for name in cls._fields if name in options})


MACHINE_OPTIONS = (
    click.Option(["-e", "code"], metavar="CODE", multiple=True, help="Run CODE, not a file. Each -e is a line."),
    click.Option(["-I", "include_dirs"], metavar="DIR", multiple=True, help="Add DIR to $LOAD_PATH."),
    click.Option(["--no-jit"], is_flag=True, help="Use the interpreter alone."),
    click.Option(["--gc-stress"], is_flag=True, help="Collect at every chance, and poison what is freed."),
    click.Option(["--heap-limit"], type=HeapLimit(), help="Raise NoMemoryError past SIZE, such as 64M."),
)
SOURCE_OPTIONS = (
    click.Option(["--write"], is_flag=True, help="Allow edits of a real process."),
    click.Option(["--libruby"], metavar="FILE", help="The libruby of a core that cannot find its own."),
)


def read_program(path: str) -> Program:
    try:
        return Program(path, sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes())
    except OSError as error:
        raise click.ClickException(f"cannot read {click.format_filename(path)!r}: {error.strerror}") from None


def take_program(code: Sequence[str], arguments: Sequence[str]) -> tuple[Program, Sequence[str]]:
    """The program that -e or the first argument gives, and the other arguments."""
    if code:
        return Program("-e", os.fsencode("\n".join(code))), arguments
    if not arguments:
        raise click.UsageError("give a Ruby file, - for standard input, or -e CODE")
    return read_program(arguments[0]), arguments[1:]
