"""The verbs of inspection, on a VM. What they ask about is a Ref, an address, or Ruby source to evaluate."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod

lazy import numpy as np
lazy from numpy.typing import NDArray

from evilpy.api.ref import Ref
lazy from evilpy.inspection import Inspector, results
lazy from evilpy.inspection.drawing import Graph

type What = Ref | int | str


def is_path(text: str) -> bool:
    """Whether this has a step that `why` prints and Ruby cannot say, such as `.@name` or `.<local x>`."""
    unquoted = re.sub(r"""(["'])(?:\\.|(?!\1)[^\\])*\1""", "", text)
    return bool(re.fullmatch(r"([\w$]\S*\.(@|<[a-zA-Z_][^>]*>)|<[a-z]).*", unquoted))


class InspectionVerbs(ABC):
    @property
    @abstractmethod
    def inspector(self) -> Inspector: ...

    @abstractmethod
    def address_of(self, what: What) -> int: ...

    def summary(self, what: What) -> results.Summary:
        return self.inspector.summary(self.address_of(what))

    def dump(self, what: What, depth: int = 1, limit: int = 32) -> results.Dump:
        return self.inspector.dump(self.address_of(what), depth, limit)

    def chain(self, what: What, method: str | None = None) -> results.Chain:
        return self.inspector.chain(self.address_of(what), method)

    def why(self, what: What) -> results.Path:
        return self.inspector.why(self.address_of(what))

    def why_class(self, klass: What, limit: int = 10) -> results.Holders:
        return self.inspector.why_class(klass, limit)

    def referrers(self, what: What, limit: int = 50) -> results.Referrers:
        return self.inspector.referrers(self.address_of(what), limit)

    def retained(self, what: What) -> results.Retained:
        return self.inspector.retained(self.address_of(what))

    def graph(self, what: What, depth: int = 3) -> Graph:
        return self.inspector.graph(self.address_of(what), depth)

    def instances(self, klass: What, limit: int = 20) -> results.Instances:
        return self.inspector.instances(klass, limit)

    def export(self, path: str | os.PathLike[str], strings: bool = True) -> int:
        return self.inspector.export(path, strings)

    def census(self) -> results.Census:
        return self.inspector.census()

    def objects(self) -> dict[str, NDArray[np.generic]]:
        return self.inspector.objects()

    def map(self) -> results.PageMap:
        return self.inspector.map()

    def operators(self) -> results.Operators:
        return self.inspector.operators()

    def overview(self) -> results.Overview:
        return self.inspector.overview()

    def check(self, limit: int = 100) -> list[results.Problem]:
        return self.inspector.check(limit=limit)

    def snapshot(self, path: str | os.PathLike[str] | None = None, strings: bool = True) -> Inspector:
        return self.inspector.snapshot(path, strings)
