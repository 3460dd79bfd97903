"""Readers of bytes. Everything above them is the same for a VM, a process, a core and a snapshot."""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Sequence

WORD = 8
WORD_MASK = (1 << 64) - 1
OS_PAGE = 4096
HIGHEST_ADDRESS = 1 << 56  # so that sums of addresses and sizes fit a signed word


class Memory(ABC):
    @abstractmethod
    def read(self, address: int, size: int) -> bytes:
        """All of these bytes, or none when some of them are not there."""

    def readable(self, address: int, size: int) -> bool:
        return size == 0 or bool(self.read(address, 1) and self.read(address + size - 1, 1))

    def read_each(self, addresses: Sequence[int], size: int) -> memoryview:
        """`size` bytes from each address, one after another. What is not there reads as zeros."""
        return memoryview(b"".join(self.read(address, size) or bytes(size) for address in addresses))

    def word(self, address: int) -> int:
        """A signed word, or 0 when it is not there."""
        return int.from_bytes(self.read(address, WORD), "little", signed=True)

    def words(self, address: int, count: int) -> list[int]:
        return memoryview(self.read(address, count * WORD)).cast("q").tolist()


class Segments(Memory):
    """Stretches of an address space that lie in one buffer. What they lack may be asked of a slower `fallback`."""

    def __init__(self, buffer: memoryview, spans: Iterable[Sequence[int]], fallback: Memory | None = None) -> None:
        """Each span is an address, a size and an offset in the buffer."""
        self.buffer = buffer
        self.fallback = fallback
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.offsets: list[int] = []
        for start, size, offset in sorted(map(tuple, spans)):
            if self.ends and (start, offset) == (self.ends[-1], self.offsets[-1] + start - self.starts[-1]):
                self.ends[-1] += size
            elif size:
                self.starts.append(start)
                self.ends.append(start + size)
                self.offsets.append(offset)

    def spans(self) -> list[tuple[int, int, int]]:
        return [(start, end - start, at) for start, end, at in zip(self.starts, self.ends, self.offsets, strict=True)]

    def _offset(self, address: int, size: int) -> int:
        index = bisect_right(self.starts, address) - 1
        if index < 0 or not address <= address + size <= self.ends[index]:
            return -1
        return self.offsets[index] + address - self.starts[index]

    def read(self, address: int, size: int) -> bytes:
        offset = self._offset(address, size)
        if offset >= 0:
            return bytes(self.buffer[offset : offset + size])
        if self.fallback and (data := self.fallback.read(address, size)):
            return data
        # It may span neighbours that lie apart in the buffer.
        pieces, index = [], bisect_right(self.starts, address) - 1
        while size > 0 and 0 <= index < len(self.starts) and self.starts[index] <= address < self.ends[index]:
            pieces.append(self.read(address, min(size, self.ends[index] - address)))
            address, size, index = address + len(pieces[-1]), size - len(pieces[-1]), index + 1
        return b"" if size else b"".join(pieces)

    def readable(self, address: int, size: int) -> bool:
        if size == 0 or self._offset(address, size) >= 0:
            return True
        return size > 0 and self.fallback is not None and self.fallback.readable(address, size)
