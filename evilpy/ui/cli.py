"""The command line. Commands load on use, so that each pays only for what it needs."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import sys
from typing import Any
lazy from difflib import get_close_matches

import click

lazy from evilpy.ui.commands.verbs import command_of
lazy from evilpy.ui.verbs import VERBS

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
        return [*COMMANDS, *(name for name, verb in VERBS.items() if verb.takes)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = importlib.import_module(f"evilpy.ui.commands.{cmd_name}").command
            return command
        return command_of(VERBS[cmd_name]) if cmd_name in VERBS and VERBS[cmd_name].takes else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] == "help":
            if not args[1:]:
                click.echo(ctx.get_help())
                ctx.exit()
            args = [*args[1:], "--help"]
        if not (ctx.resilient_parsing or self.get_command(ctx, args[0])):
            ctx.fail(f"No such command {args[0]!r}.{self._hint(ctx, args[0])}")
        return super().resolve_command(ctx, args)

    def _hint(self, ctx: click.Context, name: str) -> str:
        if name in VERBS:
            return " It is a verb of `evilpy shell`."
        if name.endswith(".rb"):
            return " To run a program, use `evilpy run FILE`."
        return "".join(f" Did you mean {close}?" for close in get_close_matches(name, self.list_commands(ctx), 1))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="evilpy", prog_name="evilpy")
def main() -> None:
    """See and edit Ruby's memory."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")
