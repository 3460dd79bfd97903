"""What the verbs work on: a VM, made when first needed, or a heap from outside that is attached in its place."""

from __future__ import annotations

import os
import re
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
lazy import shutil
lazy import tempfile

import click

from evilpy.ui.commands.options import Program, Settings, read_program
from evilpy.ui.errors import Failure, Quit, explained, harmless
from evilpy.ui.progress import ProgressLine
lazy from evilpy.api.ref import Ref
lazy from evilpy.api.verbs import is_path
lazy from evilpy.api.vm import VM
lazy from evilpy.inspection import Inspector, is_source, open_source
lazy from evilpy.ui.evaluator import Evaluator

ADDRESS = re.compile(r"0[xX][0-9a-fA-F]+")
DATA_SUFFIXES = (".json", ".jsonl", ".gz", ".dump", ".core", ".snap", ".snapshot")


@dataclass
class Session:
    settings: Settings = field(default_factory=Settings)
    is_interactive: bool = True
    attached: Inspector | None = None
    program: Program | None = None  # what the command line gave
    subject: Ref | None = None  # the value of -e CODE, which stands in for a missing WHAT
    snapshots: list[Inspector] = field(default_factory=list)
    progress: ProgressLine = field(default_factory=ProgressLine)

    @cached_property
    def vm(self) -> VM:
        settings = self.settings
        return VM(
            heap_limit=settings.heap_limit,
            gc_stress=settings.gc_stress,
            jit="eager" if settings.eager else not settings.no_jit,
        )

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.vm)

    @property
    def evaluator(self) -> Evaluator:
        """For all that needs a running VM, as opposed to a heap's bytes."""
        if self.attached:
            raise Failure(f"that needs evilpy's own VM, and {self.attached.name} is a heap from outside")
        return self._evaluator

    @property
    def is_paused(self) -> bool:
        return "_evaluator" in vars(self) and self._evaluator.is_paused

    def finish(self) -> int:
        """Runs the at_exit handlers, if Ruby has run at all, and gives the status that they ask for."""
        return self._evaluator.finish() if "_evaluator" in vars(self) else 0

    @property
    def inspector(self) -> Inspector:
        inspector = self.attached or self.vm.inspector
        inspector.progress = self.progress
        return inspector

    @contextmanager
    def working(self) -> Iterator[None]:
        try:
            with explained(self):
                yield
        finally:
            self.progress.clear()

    def value(self, what: str | None) -> int:
        """The VALUE for a WHAT. On the VM only hex is an address, since 42 is Ruby for an Integer."""
        if what is None:
            if self.subject is None:
                raise click.UsageError("say WHAT: an address, a constant or, on the VM, any Ruby expression")
            return self.subject.address
        if self.attached or ADDRESS.fullmatch(what):
            return self.inspector.resolve(what)
        return self.inspector.resolve(what) if is_path(what) else self.evaluator.peek(what).address

    def open(self, source: str, write: bool = False, libruby: str | None = None) -> None:
        """Attaches a heap from outside, or runs a Ruby file on the VM."""
        path = self._spooled(source) if source == "-" or Path(source).is_fifo() else source
        if not (write or libruby or is_source(path)) and _may_be_ruby(path, source):
            self.attached = None
            self.run(Program(source, read_program(path).source))
            return
        self.attached = open_source(path, write, libruby, self.progress)
        self.attached.source.name = source
        self.progress.clear()
        for warning in self.attached.warnings:
            click.echo(f"warning: {harmless(warning.replace(path, source))}", err=True)

    def _spooled(self, pipe: str) -> str:
        """A pipe can be read only once, and its first bytes must tell what it is."""
        copy = tempfile.NamedTemporaryFile(prefix="evilpy-pipe-")  # noqa: SIM115
        weakref.finalize(self, copy.close)
        with click.open_file(pipe, "rb") as stream:
            shutil.copyfileobj(stream, copy)
        copy.flush()
        return copy.name

    def run(self, program: Program) -> Ref | None:
        """Gives the program's value, or None if it left through a successful `exit`."""
        self.program, value = program, None
        try:
            with explained(self):
                value = self.evaluator.run_main(program, self.settings.include_dirs)
        except Quit as quit_:
            if quit_.status:
                raise Failure(f"{harmless(program.path)} exited with status {quit_.status}") from None
        if not self.is_interactive and (status := self.finish()):
            raise Failure(f"an at_exit handler of {harmless(program.path)} ended with status {status}")
        return value


def _may_be_ruby(path: str, name: str) -> bool:
    """An empty or damaged heap must not be run as a program: the answer would be about a fresh VM."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)) or name.lower().endswith(DATA_SUFFIXES):
        return False
    with open(path, "rb") as file:
        start = file.read(64)
    return name.endswith(".rb") or (bool(start) and b"\0" not in start)
