"""What the optimiser has done, as plain data."""

from __future__ import annotations

from collections import Counter, deque
from dataclasses import dataclass, field

MOST_KEPT = 500

REASONS = {
    "version": "a version guard failed",
    "class": "a value had a class that the profile had not seen",
    "cold": "a branch or a call ran for the first time",
    "overflow": "an integer outgrew a fixnum",
    "form": "an object kept its instance variables in another form",
    "kernel": "a builtin needed its slow path",
    "unwind": "an exception or a jump left machine code",
    "stack": "the native stack was full",
    "unsupported": "an instruction has no native form",
}


@dataclass
class Compilation:
    name: str
    guards_before: int  # ASSERT_VERSIONs, as translated
    guards_after: int = 0
    seconds: float = 0
    stages: dict[str, str] = field(default_factory=dict)  # the IR after each, if listings are kept
    machine_code: str = ""


@dataclass
class Deoptimisation:
    name: str  # of the unit
    place: str  # the file and line at which the interpreter took over, or "" if the unit was not running
    reason: str
    cause: str = ""  # the definition or the edit, and where it was made
    count: int = 1


@dataclass
class Report:
    keeps_listings: bool = False
    compilations: deque[Compilation] = field(default_factory=lambda: deque(maxlen=MOST_KEPT))  # the latest
    deoptimisations: dict[tuple[str, ...], Deoptimisation] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)

    def add_compilation(self, compilation: Compilation) -> None:
        self.compilations.append(compilation)
        self.counts["units compiled"] += 1
        self.counts["milliseconds compiling"] += round(compilation.seconds * 1000)
        self.counts["version guards made"] += compilation.guards_before
        self.counts["version guards kept"] += compilation.guards_after

    def add_deoptimisation(self, name: str, place: str, reason: str, cause: str = "") -> None:
        self.counts["deoptimisations"] += 1
        if known := self.deoptimisations.get((name, place, reason, cause)):
            known.count += 1
        elif len(self.deoptimisations) < MOST_KEPT:
            self.deoptimisations[name, place, reason, cause] = Deoptimisation(name, place, reason, cause)
