"""The Model: a heap with the classes that the rest of the VM needs to know by address."""

from __future__ import annotations

from collections.abc import Callable

from evilpy.heap.collector import Collector
from evilpy.model.caches import Caches
from evilpy.model.symbols import SymbolTable


class Model(SymbolTable):
    """boot.py fills these in. They never change afterwards, whatever happens to the constants that name them."""

    cBasicObject = cObject = cModule = cClass = mKernel = mComparable = mEnumerable = 0
    cNilClass = cTrueClass = cFalseClass = cNumeric = cRange = cProc = cBinding = cRegexp = cMatchData = cStruct = 0
    cEnumerator = 0  # made by the core library
    cException = 0

    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self.caches = Caches(self)
        self.klass_listeners: list[Callable[[], None]] = []  # they hear that an object got a singleton class
        self.collector = Collector(self)
        self.collector.weak_holders.append(self._prune)

    def _prune(self) -> None:
        self.caches.prune(self.collector.is_live)
        self.prune_names(self.collector.is_live)
