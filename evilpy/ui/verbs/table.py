"""How a verb is declared, and how a line of the shell or of a notebook is read into its operands and options."""

from __future__ import annotations

import inspect
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import click

lazy from evilpy.ui.session import Session

# What the command line gives a verb first: a SOURCE, a Ruby file that has not run, or nothing. None: it is no command.
Takes = Literal["source", "program", "nothing"] | None

FORMS = [
    click.Option(["--json", "form"], flag_value="json", help="Print JSON."),
    click.Option(["--svg", "form"], flag_value="svg", help="Print an SVG picture."),
]


class Call(NamedTuple):
    operands: Sequence[str]
    options: dict[str, Any]
    form: str | None = None


@dataclass(frozen=True)
class Verb:
    name: str
    function: Callable[..., object]
    group: str
    operands: str
    options: Sequence[click.Option]
    examples: Sequence[str]  # those that start with `evilpy` are the command line's
    takes: Takes

    @property
    def help(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def summary(self) -> str:
        return self.help.partition("\n")[0]

    @property
    def takes_ruby(self) -> bool:
        return self.operands.strip("[]") in ("WHAT", "CODE")

    @property
    def takes_rest(self) -> bool:
        """Whether the rest of a line is one operand, whatever spaces and quotes it has."""
        return self.takes_ruby or self.operands == "HEX..."

    def check(self, call: Call) -> None:
        try:
            inspect.signature(self.function).bind(None, *call.operands, **call.options)
        except TypeError:
            raise click.UsageError(f"{self.name} takes {self.operands or 'no operand'}") from None

    def run(self, session: Session, call: Call) -> object:
        self.check(call)
        with session.working():
            return self.function(session, *call.operands, **call.options)

    def read(self, text: str) -> Call:
        words = self._words(text.strip())
        command = click.Command(
            self.name, params=[*self.options, *FORMS, click.Argument(["operands"], nargs=-1)], add_help_option=False
        )
        options = command.make_context(self.name, words).params
        return Call(options.pop("operands"), options, options.pop("form"))

    def _words(self, text: str) -> list[str]:
        try:
            if not self.takes_rest:
                return shlex.split(re.sub(r"(^|\s)#.*", "", text))
            options, rest = self.peel(text)
            return [*shlex.split(options), "--", *([rest] if rest and not rest.startswith("#") else [])]
        except ValueError as error:
            raise click.UsageError(str(error).lower()) from None

    def peel(self, text: str) -> tuple[str, str]:
        """The options at either end of a line, and what lies between them."""
        valued = [rf"{name}[= ] *[^ \n]+" for option in self.options if not option.is_flag for name in option.opts]
        option = f"(?:{'|'.join([*valued, '--[a-z][a-z-]+'])})"
        before = re.match(rf"(?:{option}(?:\s+|$))*", text)
        start = before.end() if before else 0
        after = re.search(rf"(?<! )(?: +{option})+$", text[start:])
        end = start + after.start() if after else len(text)
        return text[:start] + text[end:], text[start:end]


VERBS: dict[str, Verb] = {}


def verbs_of[Function: Callable[..., object]](
    group: str, default: Takes
) -> Callable[..., Callable[[Function], Function]]:
    """The decorator that declares a group's verbs. A function takes the session, the operands, then the options."""

    def verb(
        operands: str = "", *options: click.Option, examples: Sequence[str] = (), takes: Takes = default
    ) -> Callable[[Function], Function]:
        def declare(function: Function) -> Function:
            name = function.__name__.rstrip("_").replace("_", "-")
            VERBS[name] = Verb(name, function, group, operands, options, examples, takes)
            return function

        return declare

    return verb


def number(name: str, default: int, meaning: str, least: int = 1, most: int = 1_000_000) -> click.Option:
    return click.Option(
        [name], type=click.IntRange(least, most), default=default, metavar="N", help=f"{meaning} (default {default})."
    )
