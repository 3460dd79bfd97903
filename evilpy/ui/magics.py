"""`%load_ext evilpy`: `%%ruby`, `%ruby` and a magic for each verb, on a VM that Python cells know as `vm`."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from IPython.core.magic import no_var_expand, output_can_be_silenced
from IPython.display import SVG, display

from evilpy.api.vm import VM
from evilpy.ui.errors import Quit
from evilpy.ui.output import as_json
from evilpy.ui.reader import Reply, replies, run_verb
from evilpy.ui.results import Answer
from evilpy.ui.session import Session
from evilpy.ui.terminal import to_svg
from evilpy.ui.verbs import VERBS, Verb
from evilpy.ui.verbs.session import help_on
from evilpy.ui.views import compose


class Error(Exception):
    """Fails a cell with the message alone. The Python frames of evilpy are of no use to the reader."""

    def _render_traceback_(self) -> list[str]:
        first, *rest = str(self).split("\n")
        return [f"\x1b[31m{first}\x1b[0m", *rest]


def _shown(reply: Reply) -> object:
    if reply.form == "json":
        return json.loads(as_json(reply.result))
    return SVG(to_svg(compose(reply.result))) if reply.form == "svg" else reply.result


class Notebook:
    def __init__(self, ipython: Any) -> None:
        self.ipython = ipython
        self.session = Session()
        ipython.user_ns.setdefault("vm", self.session.vm)

    @contextmanager
    def _cell(self) -> Iterator[Session]:
        """`vm = VM()` in a Python cell gives the magics that VM too."""
        if isinstance(vm := self.ipython.user_ns.get("vm"), VM) and vm is not self.session.vm:
            self.session = Session()
            self.session.vm = vm
        if not self.session.attached:
            self.session.evaluator.path = "(cell)"
        try:
            yield self.session
        except click.ClickException as error:
            raise Error(error.format_message()) from None
        except Quit as quit_:
            raise Error(f"Ruby exited with status {quit_.status}. The heap is still there.") from None

    def _last_of(self, found: Iterator[Reply]) -> object:
        """The last reply is the cell's value. Those before it are displayed, even if an error follows them."""
        held = None
        try:
            for reply in found:
                if held is not None:
                    display(held)
                held = None if reply.result == Answer("nil") else _shown(reply)
        except click.ClickException:
            if held is not None:
                display(held)
            raise
        return held

    @no_var_expand
    @output_can_be_silenced
    def ruby(self, line: str, cell: str | None = None) -> object:
        """`%%ruby` runs a cell of Ruby, with any verbs among its lines. `%ruby CODE` gives Python a Ref."""
        with self._cell() as session:
            if cell is not None:
                return self._last_of(replies(session, f"{line}\n{cell}" if line.strip() else cell))
            evaluator = session.evaluator
            with session.working():
                return evaluator.step(line)

    def magic_of(self, verb: Verb) -> Callable[[str], object]:
        def magic(line: str) -> object:
            with self._cell() as session:
                return self._last_of(run_verb(session, verb, line))

        magic.__doc__ = repr(help_on(verb))
        # In Ruby, $name and {...} mean something already. Other operands may use Python's variables.
        return no_var_expand(magic) if verb.takes_ruby or "WHAT" in verb.operands else magic


def load(ipython: Any) -> None:
    notebook = Notebook(ipython)
    ipython.register_magic_function(notebook.ruby, "line_cell", "ruby")
    for name, verb in VERBS.items():
        ipython.register_magic_function(notebook.magic_of(verb), "line", name)
