"""What a Ruby must do whose objects are not shaped as CRuby's are, as JRuby did: give C a copy, and keep it in step.

Nobody can know whether C has kept a pointer. So a string or array stays on the synchronisation list until it is
collected, and all of the list is copied down at each crossing into C and up at each crossing out of it.
"""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass, field

from evilpy.cext.boundary import Call
from evilpy.cext.link import read_bytes
from evilpy.cext.signatures import ApiFunction
from evilpy.cext.watchers import REPORTS, Watcher
from evilpy.heap.arrays import ary_len, ary_ptr
from evilpy.heap.heap import WORD, Value
from evilpy.heap.strings import str_capacity, str_len, str_ptr
from evilpy.heap.values import has_type
from evilpy.vm.machine import Machine
from structs.ruby26 import T_STRING


@dataclass
class Counts:
    crossings: int = 0
    bytes_down: int = 0
    bytes_up: int = 0


@dataclass
class Copy:
    # The last is the current one. Those that the object outgrew stay, in case C still points to them.
    buffers: list[ctypes.Array[ctypes.c_char]] = field(default_factory=list)
    as_given: bytes = b""


class Copier(Watcher):
    def __init__(self, vm: Machine) -> None:
        self.vm = vm
        self.counts = Counts()
        self.synchronised: dict[Value, Copy] = {}
        self._retired: list[Copy] = []
        vm.collector.weak_holders.append(self._drop_dead)

    def _extent(self, container: Value) -> tuple[int, int, int]:
        """Where the contents are, their size, and the room for them: C may fill a string's spare bytes."""
        vm = self.vm
        if has_type(vm, container, T_STRING):
            return str_ptr(vm, container), str_len(vm, container), str_capacity(vm, container) + 1
        return ary_ptr(vm, container), ary_len(vm, container) * WORD, ary_len(vm, container) * WORD

    def _copy_down(self, container: Value) -> None:
        (address, size, room), copy = self._extent(container), self.synchronised[container]
        if not copy.buffers or len(copy.buffers[-1]) < room:
            copy.buffers.append(ctypes.create_string_buffer(2 * room if copy.buffers else room))
        copy.as_given = self.vm.read(address, room)
        ctypes.memmove(copy.buffers[-1], copy.as_given, room)
        self.counts.bytes_down += size

    def _copy_up(self, container: Value) -> None:
        """Only what C changed is stored, since two objects on the list may share their bytes."""
        (address, size, room), copy = self._extent(container), self.synchronised[container]
        if (contents := read_bytes(ctypes.addressof(copy.buffers[-1]), room)) != copy.as_given:
            self.vm.store(address, contents)
        self.counts.bytes_up += size

    def _cross(self, into_c: bool) -> None:
        self.counts.crossings += 1
        for container in self.synchronised:
            if into_c:
                self._copy_down(container)
            else:
                self._copy_up(container)

    def c_called(self, call: Call, words: Sequence[int]) -> None:
        self._cross(into_c=True)

    def c_returned(self, call: Call, result: int, error: BaseException | None) -> None:
        self._cross(into_c=False)

    def api_called(self, call: Call, function: ApiFunction, words: int) -> None:
        if function.name not in REPORTS:
            self._cross(into_c=False)

    def api_returned(self, call: Call, function: ApiFunction, result: int, error: BaseException | None) -> None:
        if function.name not in REPORTS:
            self._cross(into_c=True)

    def lend(self, call: Call, container: Value, pointer: int) -> int:
        if container not in self.synchronised:
            self.synchronised[container] = Copy()
            self._copy_down(container)
        return ctypes.addressof(self.synchronised[container].buffers[-1])

    def retire(self) -> None:
        """Ends the copying. The buffers stay, since C may have kept pointers to them."""
        self._retired += self.synchronised.values()
        self.synchronised = {}

    def _drop_dead(self) -> None:
        is_live = self.vm.collector.is_live
        self.synchronised = {container: copy for container, copy in self.synchronised.items() if is_live(container)}
