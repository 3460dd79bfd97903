"""The guided lesson. Every line of it runs on the heap, as if it had been typed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from evilpy.ui.document import Line, Span, dim, strong
from evilpy.ui.errors import Quit
from evilpy.ui.terminal import show


class Stop(NamedTuple):
    title: str
    text: str
    entries: tuple[str, ...]


STOPS = (
    Stop(
        "An object is 40 bytes",
        "Every object has a slot of five words. The first holds its type and flags, and the second its class. "
        "A short string fits in the other three.",
        ('word = "Hello".downcase.freeze', "dump word"),
    ),
    Stop(
        "Frozen is one bit",
        "Ruby has no way to thaw an object. But FL_FREEZE is only bit 11 of the first word, and here you can clear it.",
        ('word << "!"', "word.unfreeze", 'word << "!"'),
    ),
    Stop(
        "A class is one word",
        "A call starts at the receiver's klass word and follows super until a table has the name. "
        "Rewrite that word, and a dog is a cat.",
        (
            'class Dog; def speak = "Woof"; end; class Cat; def speak = "Meow"; end',
            "pet = Dog.new",
            "pet.class = Cat",
            "chain pet --method speak",
            "pet.speak",
        ),
    ),
    Stop(
        "Mistakes are explained, and undone",
        "A raw write always goes through. This one would make CRuby segfault. "
        "Here the fault names the object, the field and the line that wrote it.",
        ("pet.internal.klass = 0xdead0; pet.speak", "check", "undo", "pet.speak"),
    ),
    Stop(
        "Monkey patches set a bit",
        "1 + 2 makes no call: opt_plus tests one bit, and adds. Redefining Integer#+ sets that bit for good.",
        ("disasm 1 + 2", "class Integer; def +(other) = 42; end", "1 + 2", "operators", "undo 2"),
    ),
    Stop(
        "Who holds this?",
        "An object lives while a path leads to it from a root. The same verbs open a real Ruby: evilpy shell pid:1234.",
        ("$kennel = {row: [Dog.new]}", "why --class Dog", "map"),
    ),
)
FAREWELL = "That is the tour. `help` lists every verb, and the notebooks go deeper."


def _introduced() -> Iterator[str]:
    for number, stop in enumerate(STOPS, 1):
        title = Line([Span(f"{number}/{len(STOPS)}  ", "yellow"), strong(stop.title)])
        show([Line(), title, Line(stop.text), Line()])
        yield from stop.entries
    show([Line(), Line(FAREWELL)])


def guided(ask: Callable[[str], str]) -> Iterator[str]:
    """A line that the reader changes is run as changed, and then the tour's own is offered again."""
    show([Line(dim("Enter runs each line. Change it to try something else. Ctrl-D leaves."))])
    try:
        for entry in _introduced():
            while (typed := ask(entry)).strip() != entry:
                yield typed
            yield entry
    except EOFError:
        raise Quit from None


def recited() -> Iterator[str]:
    for entry in _introduced():
        show([Line([strong("evilpy> "), entry], verbatim=True)])
        yield entry
