"""What the verbs give besides the results of inspection. Like those, it is plain data."""

from __future__ import annotations

from dataclasses import dataclass, field

from evilpy.shown import Shown
lazy from evilpy.evil.reports import WordChange
lazy from evilpy.evil.staleness import StaleMethod
lazy from evilpy.inspection.results import Problem, Summary
lazy from evilpy.jit.report import Compilation, Deoptimisation

MOST_WORDS = 12


@dataclass(repr=False)
class Message(Shown):
    text: str


@dataclass(repr=False)
class Answer(Shown):
    """The value of some Ruby, as `inspect` has it."""

    text: str
    note: str = ""  # what was left out, or why `inspect` gave nothing


@dataclass(repr=False)
class Verdict(Shown):
    source: str
    problems: list[Problem]


@dataclass(repr=False)
class Changes(Shown):
    title: str
    words: list[WordChange]
    omitted: int = 0

    @classmethod
    def first_of(cls, title: str, words: list[WordChange]) -> Changes:
        return cls(title, words[:MOST_WORDS], len(words[MOST_WORDS:]))


@dataclass(repr=False)
class Staleness(Shown):
    is_on: bool
    methods: list[StaleMethod]


@dataclass(repr=False)
class Saved(Shown):
    name: str  # the path, or the number that `diff` knows it by
    objects: int
    strings: bool


@dataclass(repr=False)
class Listing(Shown):
    path: str
    text: str


@dataclass(repr=False)
class Optimized(Shown):
    """What the optimiser did during one run. Each unit has just the listings that were asked for."""

    units: list[Compilation]
    deoptimisations: list[Deoptimisation]
    omitted: int = 0  # earlier units
    value: Answer | None = None  # of code that was typed
    notes: list[str] = field(default_factory=list)


@dataclass(repr=False)
class Help(Shown):
    usage: str
    text: str
    tables: dict[str, dict[str, str]]
    examples: list[str] = field(default_factory=list)


@dataclass
class Serial:
    address: int
    name: str
    serial: int


@dataclass(repr=False)
class Serials(Shown):
    last_serial: int
    constant_state: int
    classes: list[Serial]
    omitted: int = 0


@dataclass
class CallCache:
    place: str  # "app.rb:12"
    scope: str  # the method or block that the call is in
    name: str
    hits: int
    misses: int
    class_name: str = ""  # empty while nothing is cached
    serial: int = 0
    serial_now: int | None = None  # None once the class is gone
    method: str = ""


@dataclass(repr=False)
class CallCaches(Shown):
    sites: list[CallCache]
    omitted: int = 0


@dataclass(repr=False)
class Scope(Shown):
    """The three contexts that Ruby code has at every point, and its variables."""

    place: str
    self: Summary
    definee: str
    visibility: str
    nesting: list[str]
    variables: dict[str, Summary]


@dataclass
class Excerpt:
    """Numbered lines, around the one that is current."""

    first: int
    current: int
    lines: list[str]


@dataclass(repr=False)
class Pause(Shown):
    reason: str
    place: str
    source: Excerpt
    instructions: Excerpt
    stack: list[str]  # the top is last
    variables: dict[str, Summary]


@dataclass(repr=False)
class Frames(Shown):
    frames: list[tuple[str, str]]  # the place and the self of each, innermost first
    omitted: int = 0
