"""What an entry did to the heap's bytes: its edits, what watchpoints saw, and what an undo took back."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from evilpy.api.errors import UndoError
from evilpy.api.vm import VM
from evilpy.heap.heap import Edit
from evilpy.ui.results import MOST_WORDS, Changes
lazy from evilpy.evil.reports import WordChange


class Tail[Item]:
    """The last few of any number of items."""

    def __init__(self) -> None:
        self.items: deque[Item] = deque(maxlen=MOST_WORDS)
        self.count = 0

    def append(self, item: Item) -> None:
        self.items.append(item)
        self.count += 1

    def take(self) -> tuple[list[Item], int]:
        """The items that were kept, and how many came before them."""
        taken = list(self.items), self.count - len(self.items)
        self.items.clear()
        self.count = 0
        return taken


class Effects:
    def __init__(self, vm: VM) -> None:
        self.vm = vm
        self.edits: Tail[Edit] = Tail()
        self.watched: Tail[WordChange] = Tail()
        vm.machine.write_listeners.append(self.edits.append)

    def unreported(self) -> Iterator[Changes]:
        """The bytes that edits have changed since the last call, and what the watchpoints have seen."""
        (edits, earlier), (watched, unlisted) = self.edits.take(), self.watched.take()
        seen = {(word.address, word.after) for word in watched}
        words = self.vm.describe(edits) if edits else []
        if words := [word for word in words if (word.address, word.after) not in seen]:
            yield Changes("", words[-MOST_WORDS:], earlier + len(words[:-MOST_WORDS]))
        if watched:
            yield Changes("Watchpoint", watched, unlisted)

    def travel(self, steps: int) -> Changes:
        """Undoes or, if `steps` is positive, redoes. It goes as far as it can."""
        vm, before = self.vm, self.vm.journal
        move, word = (vm.redo, "Redid") if steps > 0 else (vm.undo, "Undid")
        crossed = [move()]
        with suppress(UndoError):
            crossed += (move() for _ in range(abs(steps) - 1))
        after = vm.journal
        reverted = [edit._replace(before=edit.after, after=edit.before) for edit in reversed(before[len(after) :])]
        edits = after[len(before) :] + reverted
        title = "\n".join(f"{word} {step}" for step in crossed)
        return Changes(title, vm.describe(edits[:MOST_WORDS])[:MOST_WORDS], len(edits[MOST_WORDS:]))
