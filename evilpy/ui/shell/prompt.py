"""The prompt in a real terminal. It shows at once, and the VM boots behind it while the first line is typed."""

from __future__ import annotations

import importlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_completions, has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import Lexer

from evilpy.ui.reader import VERB_LINE, is_incomplete
from evilpy.ui.session import Session
from evilpy.ui.verbs import VERBS
lazy from evilpy.ui.highlighting import highlighted
lazy from evilpy.ui.shell.completion import completions

INDENT = "  "
OPENS_BLOCK = re.compile(
    r"(?!\s*def +[^\s(]+(?: *\(.*?\))? += +\S)"  # an endless method is whole
    r"\s*(class|module|def|if|unless|while|until|for|case|begin|else|elsif|when|in|rescue|ensure)\b(?!.*\bend\s*$)"
    r"|.*(\bdo|[{\[(])\s*(\|[^|]*\|)?\s*$"
)
CLOSES_BLOCK = re.compile(r"\s+((end|else|elsif|rescue|ensure|when)\b|[}\])])")


class Highlighter(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        if not document.text:
            return lambda number: []
        match = VERB_LINE.fullmatch(document.text)
        start = match.start(3) if match and match[2] in VERBS and "\n" not in document.text[: match.start(3)] else 0
        lines: list[StyleAndTextTuples] = [
            [(span.role and f"ansi{span.role.replace('grey', 'brightblack')}", span.text) for span in line]
            for line in highlighted(document.text[start:])
        ]
        lines[0].insert(0, ("bold", document.text[:start]))
        return lambda number: lines[number] if number < len(lines) else []


def open_history() -> History:
    """What was typed may hold secrets, so the file is its owner's alone. A read-only home just means no file."""
    path = Path(click.get_app_dir("evilpy"), "history")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)


class Prompt(Completer):
    def __init__(self, session: Session) -> None:
        self.session = session
        self.background = ThreadPoolExecutor(max_workers=1)
        self.is_warming = False
        self.offered = ""  # what the tour has typed for the reader
        self.terminal: PromptSession[str] = PromptSession(
            history=open_history(),
            lexer=Highlighter(),
            completer=self,
            complete_while_typing=False,
            reserve_space_for_menu=4,
            auto_suggest=None if os.environ.get("NO_COLOR") else AutoSuggestFromHistory(),
            multiline=True,
            key_bindings=self._keys(),
            prompt_continuation=lambda width, line, wraps: [("ansibrightblack", "" if wraps else "· ".rjust(width))],
        )
        self.terminal.app.after_render += self._warm_up

    def _warm_up(self, app: object) -> None:
        if not self.is_warming:
            self.is_warming = True
            self.background.submit(lambda: self.session.attached or self.session.evaluator)
            for module in ("evilpy.ui.views", "evilpy.ui.terminal", "numpy"):
                self.background.submit(importlib.import_module, module)

    def _ready(self) -> Session:
        """The session is for one thread at a time. What the other has not begun is done when it is needed."""
        self.is_warming = True
        self.background.shutdown(cancel_futures=True)
        return self.session

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        start, words = completions(self._ready(), document.current_line_before_cursor)
        return [Completion(word, -len(start)) for word in words]

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()

        @keys.add("enter", filter=has_focus("DEFAULT_BUFFER"))
        def run_or_go_on(event: KeyPressEvent) -> None:
            buffer = event.current_buffer
            if buffer.complete_state and buffer.complete_state.current_completion:
                buffer.complete_state = None
                return
            if buffer.document.on_last_line and buffer.document.is_cursor_at_the_end:
                buffer.document = Document(_outdented(buffer.text))
            if is_incomplete(self._ready(), buffer.text):
                buffer.insert_text("\n" + _indentation(buffer.document.text_before_cursor))
            else:
                buffer.validate_and_handle()

        @keys.add("c-d", filter=Condition(lambda: self.terminal.default_buffer.text == self.offered))
        def leave(event: KeyPressEvent) -> None:
            event.app.exit(exception=EOFError)

        @keys.add("escape", "enter")
        def go_on(event: KeyPressEvent) -> None:
            event.current_buffer.newline()

        @keys.add("tab", filter=~has_completions)
        def indent_or_complete(event: KeyPressEvent) -> None:
            buffer = event.current_buffer
            if buffer.text and not buffer.document.current_line_before_cursor.strip():
                buffer.insert_text(INDENT)
            else:
                buffer.start_completion(insert_common_part=True)

        return keys

    def message(self) -> StyleAndTextTuples:
        session = self.session
        place = session.attached.name if session.attached else "paused" if session.is_paused else ""
        return [("ansired bold", "evilpy"), ("ansiyellow", place and f"({Path(place).name[:30]})"), ("", "> ")]

    def ask(self, default: str = "") -> str:
        """Ctrl-C drops the line, and Ctrl-D raises EOFError."""
        self.offered = default
        try:
            return self.terminal.prompt(self.message(), default=default)
        except KeyboardInterrupt:
            return ""
        finally:
            self._ready()

    def entries(self) -> Iterator[str]:
        try:
            while True:
                yield self.ask()
        except EOFError:
            return


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _indentation(text: str) -> str:
    """For the line after `text`. Spaces would become part of a string or a heredoc, so those get none."""
    if re.search(r"<<[-~]?['\"A-Z]", text) or any(span.role == "green" for span in highlighted(text + "\nx")[-1]):
        return ""
    line = text.rpartition("\n")[2]
    return _margin(line) + INDENT * bool(OPENS_BLOCK.match(line))


def _outdented(text: str) -> str:
    """Moves an `end` back, if it stands where the automatic indentation put it."""
    before, _, line = text.rpartition("\n")
    is_automatic = before and _margin(line) and _margin(line) == _indentation(before)
    return f"{before}\n{line.removeprefix(INDENT)}" if is_automatic and CLOSES_BLOCK.match(line) else text
