"""What C holds: in its locals, in registered globals and behind T_DATA. And freeing what a dead T_DATA held."""

from __future__ import annotations

import atexit
import struct
from array import array
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, takewhile
from typing import NamedTuple

from evilpy.cext.boundary import RUNNING, Call, Extension, running_calls
from evilpy.cext.link import HOST, read_word, read_words
from evilpy.cext.watchers.describing import brief
from evilpy.heap.errors import Unwind
from evilpy.heap.heap import WORD, Edit, Value
from evilpy.heap.pages import cell_start, is_object
from evilpy.heap.values import has_type
from evilpy.vm.machine import C_CODE, Machine
from structs.evilvm import DATA_STRUCTS
from structs.ruby26 import T_DATA
lazy from evilpy.cext.runtime import Runtime

RUBY_DEFAULT_FREE = -1
REFERENCES_END = -1
RB_DATA_TYPE_T = struct.Struct("<3q40xq")
TYPED_FLAGS = {
    "FREE_IMMEDIATELY": 1,
    "EMBEDDABLE": 2,
    "WB_PROTECTED": 1 << 5,
    "FROZEN_SHAREABLE": 1 << 8,
    "DECL_MARKING": 1 << 14,
}


class DataType(NamedTuple):
    """What the collector needs of an rb_data_type_t."""

    name: int = 0
    dmark: int = 0
    dfree: int = 0
    flags: int = 0


def data_type(vm: Machine, wrapper: Value) -> DataType:
    """An untyped RData has its two functions in the slot, where an RTypedData has its type and a 1."""
    first, second = vm.RData_type[wrapper], vm.RData_typed_flag[wrapper]
    if not has_type(vm, wrapper, T_DATA) or first in DATA_STRUCTS:  # an edit has put something else in the slot
        return DataType()
    return DataType(*RB_DATA_TYPE_T.unpack_from(HOST, first)) if second == 1 else DataType(0, first, second)


class Holdings:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.vm = vm = runtime.vm
        self.registered: set[int] = set()  # the addresses of C variables
        self.wrappers: dict[Value, Extension] = {}
        self._kinds: dict[tuple[int, int], Extension] = {}
        self._unmarked: set[Value] | None = None  # in this collection
        self._unreached = array("q")
        self._garbage: deque[tuple[Extension, int, int]] = deque()
        vm.collector.root_sources.append(self._mark)
        vm.collector.weak_holders.append(self._drop_dead)
        vm.before_switch.append(self._keep_locals)
        vm.write_listeners.append(self._follow_edit)
        vm.held_by_c = self._named_roots
        atexit.register(self._free_all)

    def add(self, wrapper: Value, extension: Extension) -> None:
        self.wrappers[wrapper] = self._kinds[self._kind_of(wrapper)] = extension

    def _kind_of(self, wrapper: Value) -> tuple[int, int]:
        return self.vm.RData_type[wrapper], self.vm.RData_typed_flag[wrapper]

    def _follow_edit(self, edit: Edit) -> None:
        """A swap moves a wrapper to another slot."""
        slot = cell_start(self.vm, edit.address)
        if is_object(self.vm, slot) and has_type(self.vm, slot, T_DATA) and self._kind_of(slot) in self._kinds:
            self.wrappers[slot] = self._kinds[self._kind_of(slot)]

    def _named_roots(self) -> Iterator[tuple[str, Value]]:
        vm = self.vm
        named = [("<a registered variable of C>", read_word(address)) for address in self.registered]
        for wrapper in self.wrappers:
            named += ((f"<marked by {brief(vm, wrapper)} at {wrapper:#x}>", held) for held in self.held_by(wrapper))
        return (root for root in named if is_object(vm, root[1]))

    def collect_if_due(self) -> None:
        if self._unmarked is None:
            self.vm.collector.at_safepoint()
            self._free_garbage()

    def _locals(self) -> list[int]:
        """Any word of a C stack that looks like an object counts as one, as in CRuby."""
        return [word for call in running_calls() if call.vm is self.vm for word in call.stack_words()]

    def _keep_locals(self) -> None:
        """The stack of a paused fiber is moved aside, so it is read before that."""
        self.vm.handles += self._locals()

    def _mark(self) -> None:
        mark, runtime = self.vm.collector.mark, self.runtime
        if self._unmarked is None:
            self._unmarked, self._unreached = set(self.wrappers), array("q", self.wrappers)
            mark(self._locals())
            mark(map(read_word, self.registered))
            mark((runtime.error_info, *(getattr(runtime.caught, name, 0) for name in ("exception", "value"))))
        if self._unreached:
            left = runtime.extensions[0].partition(*self._unreached.buffer_info())
            reached = self._unreached[left:].tolist()
            del self._unreached[left:]
            # A wrapper that another one marks is followed at once, or a list of them would take a round for each.
            for wrapper in reached:
                if wrapper in self._unmarked:
                    self._unmarked.remove(wrapper)
                    held = self.held_by(wrapper)
                    mark(held)
                    reached += self._unmarked.intersection(held)

    def held_by(self, wrapper: Value) -> list[Value]:
        """What the wrapper's mark function marks."""
        (_, dmark, _, flags), data = data_type(self.vm, wrapper), self.vm.RData_data[wrapper]
        if not (dmark and data):
            return []
        if flags & TYPED_FLAGS["DECL_MARKING"]:
            offsets = takewhile(REFERENCES_END.__ne__, map(read_word, count(dmark, WORD)))
            return [read_word(data + offset) for offset in offsets]
        extension = self.wrappers[wrapper]
        link = extension.link
        # Marking changes nothing that an undo would miss, and no watcher sees it.
        before = link.has_run, link.watched
        link.watched = link.marked_count = 0
        token = RUNNING.set(Call(extension, role="a mark function"))
        extension.invoke(dmark, 0, data, 0, b"")
        RUNNING.reset(token)
        (link.has_run, link.watched), self.vm.pending_unwind = before, None
        return read_words(link.marked, link.marked_count)

    def _drop_dead(self) -> None:
        dead, self._unmarked = self._unmarked or (), None
        for wrapper in sorted(dead):
            self._discard(wrapper)
        if self._garbage:
            self.vm.postponed.append(self._free_garbage)

    def _discard(self, wrapper: Value) -> None:
        extension = self.wrappers.pop(wrapper)
        (_, _, dfree, flags), data = data_type(self.vm, wrapper), self.vm.RData_data[wrapper]
        self.vm.effects.add(C_CODE)
        if data and dfree:
            self._garbage.append((extension, dfree, data))
        # CRuby would have the struct in the slot, so its own free function leaves it alone.
        if data and dfree != RUBY_DEFAULT_FREE and flags & TYPED_FLAGS["EMBEDDABLE"]:
            self._garbage.append((extension, RUBY_DEFAULT_FREE, data))

    def _free_garbage(self) -> None:
        """After the sweep, so that a free function may use the API."""
        while self._garbage:
            extension, dfree, data = self._garbage.popleft()
            if dfree == RUBY_DEFAULT_FREE:
                dfree = extension.exports.default_free
            Call(extension, role="a free function").run(dfree, data)

    def _free_all(self) -> None:
        """As CRuby does when it exits, since a free function may have a file to flush."""
        self.runtime.watchers, self.vm.collector.stress, self.vm.collector.enabled = [], False, False
        for wrapper in list(self.wrappers):
            self._discard(wrapper)
        with suppress(Unwind):
            self._free_garbage()
