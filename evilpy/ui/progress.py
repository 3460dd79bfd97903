"""One line on standard error that says how far long work has come. Short work, and work in a pipe, show nothing."""

from __future__ import annotations

import sys
import time

import click

PATIENCE = 0.4
BAR_LENGTH = 24
ERASE = "\r\x1b[K"


class ProgressLine:
    def __init__(self) -> None:
        self.quiet_until: float | None = None
        self.is_showing = False

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if self.quiet_until is None:
            self.quiet_until = now + PATIENCE
        if now >= self.quiet_until and sys.stderr.isatty():
            share = min(done / (total or 1), 1)
            bar = ("█" * round(share * BAR_LENGTH)).ljust(BAR_LENGTH, "·")
            click.echo(f"{ERASE}{bar} {share:4.0%} {stage[:45]}", err=True, nl=False)
            self.quiet_until, self.is_showing = now + PATIENCE / 4, True

    def clear(self) -> None:
        if self.is_showing:
            click.echo(ERASE, err=True, nl=False)
        self.quiet_until, self.is_showing = None, False
