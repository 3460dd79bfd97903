"""The command line. Commands load on use, so that each pays only for what it needs."""

from __future__ import annotations

import importlib
import io
import sys

import click

# Each of these is `command` in the module of its name in evilpy.ui.commands. The rest come from the table of verbs.
COMMANDS = ("shell", "tour", "run", "cext")


class LazyGroup(click.Group):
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
