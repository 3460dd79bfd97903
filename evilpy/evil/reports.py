"""Edits in words: one record for each member that a write changed."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from evilpy.evil.host import inspector_of
from evilpy.evil.lvalues import Lvalue
from evilpy.evil.places import Places
from evilpy.heap.heap import WORD, Edit, Value
from evilpy.heap.values import WORD_MASK
from evilpy.vm.machine import Machine
from structs import ruby26
from structs.c import Flags, Reference
from structs.layout import sizeof


@dataclass(repr=False)
class WordChange:
    address: int
    before: bytes
    after: bytes
    holder: int  # the object that the word belongs to, or 0
    holder_label: str
    field: str  # "basic.klass", "m_tbl[:speak].val"; empty for a word that nothing owns
    before_text: str
    after_text: str
    bits: list[str]  # "FL_FREEZE 1 -> 0"
    action: str  # "class=", "basic.flags="
    location: str  # "app.rb:12"

    def __str__(self) -> str:
        where = f"{self.field} of {self.holder_label}" if self.field else f"the word at {self.address:#x}"
        bits = f" ({', '.join(self.bits)})" if self.bits else ""
        return f"{where}: {self.before_text} -> {self.after_text}{bits}"

    def __repr__(self) -> str:
        return f"<{self}, by {self.action} at {self.location}>"


class Reporter:
    """Describes the heap as it stands. No Ruby runs for it."""

    def __init__(self, vm: Machine) -> None:
        self.vm = vm
        self.places = Places(vm)
        self.inspector = inspector_of(vm)

    def label(self, value: Value) -> str:
        return self.inspector.summary(value & WORD_MASK).label

    def holder_label(self, holder: Value) -> str:
        return self.label(holder) if holder else "the VM's state"

    def changes(self, edits: Iterable[Edit]) -> list[WordChange]:
        return [change for edit in edits for change in self._split(edit)]

    def _split(self, edit: Edit) -> Iterator[WordChange]:
        start, end = edit.address, edit.address + len(edit.after)
        position = start
        while position < end:
            place = self.places.of(position)
            # Text is shown a word at a time.
            leaf = place.lvalue if place and sizeof(place.lvalue.kind) > 1 else None
            address = leaf.address if leaf else position
            stop = address + sizeof(leaf.kind) if leaf else min(position // WORD * WORD + WORD, end)
            head, tail = self.vm.read(address, max(start - address, 0)), self.vm.read(end, max(stop - end, 0))
            part = slice(max(address - start, 0), stop - start)
            before, after = (head + data[part] + tail for data in (edit.before, edit.after))
            if before != after:
                owner = (place.holder, self.holder_label(place.holder), place.lvalue.path) if place else (0, "", "")
                texts = (self._text(leaf, data, place is not None) for data in (before, after))
                bits = _bit_changes(leaf, before, after)
                yield WordChange(address, before, after, *owner, next(texts), next(texts), bits, *edit[3:5])
            position = stop

    def _text(self, leaf: Lvalue | None, data: bytes, is_owned: bool) -> str:
        word = int.from_bytes(data, "little")
        if leaf is None:
            return repr(data)[1:] if is_owned else f"{word:#x}"
        if isinstance(leaf.kind, Reference) or leaf.kind is ruby26.st_data_t:
            return "0" if not word and leaf.path.endswith(("super", "klass", "val")) else self.label(word)
        return f"{word:#x}" if leaf.kind.code == "Q" else str(struct.unpack(f"<{leaf.kind.code}", data)[0])


def _bit_changes(leaf: Lvalue | None, before: bytes, after: bytes) -> list[str]:
    if leaf is None or not isinstance(leaf.kind, Flags):
        return []
    words = [int.from_bytes(data, "little") for data in (before, after)]
    changed = [bits for bits in leaf.kind.bits if all(map(bits.applies, words)) and (words[0] ^ words[1]) & bits.mask]
    return [
        f"{bits.name} " + " -> ".join((bits.values or {}).get(n, str(n)) for n in map(bits.extract, words))
        for bits in changed
    ]
