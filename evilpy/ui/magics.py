"""`%load_ext evilpy`: `%%ruby`, `%ruby` and a magic for each verb, on a VM that Python cells know as `vm`."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from IPython.core.magic import no_var_expand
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
        return [f"\x1b[1m{first}\x1b[0m", *rest]


def _shown(reply: Reply) -> object:
    if reply.form == "json":
        return json.loads(as_json(reply.result))
    return SVG(to_svg(compose(reply.result))) if reply.form == "svg" else reply.result  # type: ignore[no-untyped-call]


def _display(found: Iterable[Reply]) -> None:
    """Like Python's None, nil is not worth showing."""
    for reply in found:
        if reply.result != Answer("nil"):
            display(_shown(reply))  # type: ignore[no-untyped-call]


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
            self.session.evaluator.path = f"In[{len(self.ipython.history_manager.input_hist_raw) - 1}]"
        try:
            yield self.session
        except click.ClickException as error:
            raise Error(error.format_message()) from None
        except Quit as quit_:
            raise Error(f"Ruby exited with status {quit_.status}. The heap is still there.") from None

    @no_var_expand
    def ruby(self, line: str, cell: str | None = None) -> object:
        """`%%ruby` runs a cell of Ruby, with any verbs among its lines. `%ruby CODE` gives Python a Ref."""
        with self._cell() as session:
            if cell is None:
                with session.working():
                    return session.evaluator.step(line)
            _display(replies(session, f"{line}\n{cell}" if line.strip() else cell))
            return None

    def magic_of(self, verb: Verb) -> Callable[[str], object]:
        def magic(line: str) -> object:
            with self._cell() as session:
                *effects, reply = run_verb(session, verb, line)
            _display(effects)
            return _shown(reply)

        magic.__doc__ = repr(help_on(verb))
        # In Ruby, $name and {...} mean something already. Other operands may use Python's variables.
        return no_var_expand(magic) if verb.takes_ruby or "WHAT" in verb.operands else magic


def load(ipython: Any) -> None:
    notebook = Notebook(ipython)
    ipython.register_magic_function(notebook.ruby, "line_cell", "ruby")
    for name, verb in VERBS.items():
        ipython.register_magic_function(notebook.magic_of(verb), "line", name)
