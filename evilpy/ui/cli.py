"""The command line. Commands load on use, so that each pays only for what it needs."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import sys
from typing import Any

import click

# Each of these is `command` in the module of its name in evilpy.ui.commands. The rest come from the table of verbs.
COMMANDS = ("shell", "tour", "run", "cext")
OBJECTS_BETWEEN_COLLECTIONS = 200_000


class LazyGroup(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """As a program of its own. Python's collector would search for garbage all through the imports, and at exit."""
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        from evilpy.ui.verbs import VERBS

        return [*COMMANDS, *(name for name, verb in VERBS.items() if verb.takes)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = importlib.import_module(f"evilpy.ui.commands.{cmd_name}").command
            return command
        from evilpy.ui.commands.verbs import command_of
        from evilpy.ui.verbs import VERBS

        return command_of(VERBS[cmd_name]) if cmd_name in VERBS and VERBS[cmd_name].takes else None


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="evilpy", prog_name="evilpy")
def main() -> None:
    """See and edit Ruby's memory."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")
