"""Reads another process's memory on Linux, and copies much of it at once."""

from __future__ import annotations

import ctypes
import mmap
import os
import re
import weakref
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import accumulate, chain

from evilpy.inspection.memory import OS_PAGE, WORD, Memory
from evilpy.inspection.sources.attach import Mapping
from evilpy.inspection.sources.pause import libc

IOV_MAX = 1024
MOST_COPIERS = 4
MAP_NORESERVE = 0x4000
LARGEST_READ = 1 << 30
libc.process_vm_readv.argtypes = (ctypes.c_long,) * 6
libc.process_vm_readv.restype = ctypes.c_ssize_t

Span = tuple[int, int, int]  # an address, a size and an offset in a buffer


def reserve(size: int, dense: bool = True) -> mmap.mmap:
    """Zeros that cost nothing until they are written."""
    buffer = mmap.mmap(-1, max(size, 1), mmap.MAP_PRIVATE | MAP_NORESERVE)
    advise(buffer, 0, len(buffer), dense)
    return buffer


def address_of(buffer: bytearray | mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


def advise(buffer: mmap.mmap, offset: int, size: int, dense: bool) -> None:
    """Huge pages make a long copy quicker, and would make a sparse one take all the memory that it spans."""
    with suppress(OSError):
        buffer.madvise(mmap.MADV_HUGEPAGE if dense else mmap.MADV_NOHUGEPAGE, offset, size)


class ProcessMemory(Memory):
    """The open file stays tied to this very process, even if another is given its number."""

    def __init__(self, pid: int, write: bool) -> None:
        self.pid = pid
        self.descriptor = os.open(f"/proc/{pid}/mem", os.O_RDWR if write else os.O_RDONLY)
        weakref.finalize(self, os.close, self.descriptor)

    def read(self, address: int, size: int) -> bytes:
        if not (0 < address < 1 << 62 and 0 < size <= LARGEST_READ) or (
            size > OS_PAGE and not self.readable(address, size)
        ):
            return b""
        try:
            data = os.pread(self.descriptor, size, address)
        except OSError:
            return b""
        return data if len(data) == size else b""

    def write_word(self, address: int, word: int) -> None:
        os.pwrite(self.descriptor, (word % (1 << 64)).to_bytes(WORD, "little"), address)

    def read_each(self, addresses: Sequence[int], size: int) -> memoryview:
        buffer = bytearray(len(addresses) * size + 1)
        self.copy([(address, size, index * size) for index, address in enumerate(addresses)], buffer)
        return memoryview(buffer)[:-1]

    def copy(self, spans: Sequence[Span], buffer: bytearray | mmap.mmap) -> None:
        """process_vm_readv is quicker, but stops at a page that compaction has protected, which /proc can read."""
        base, done = address_of(buffer), 0
        remote = array("q", chain.from_iterable((address, size) for address, size, _ in spans))
        local = array("q", chain.from_iterable((base + offset, size) for _, size, offset in spans))
        while done < len(spans):
            count, skip = min(len(spans) - done, IOV_MAX), done * 2 * WORD
            moved = libc.process_vm_readv(
                self.pid, local.buffer_info()[0] + skip, count, remote.buffer_info()[0] + skip, count, 0
            )
            for address, size, offset in spans[done : done + count]:
                done, moved = done + 1, moved - size
                if moved < 0:
                    data = self.read(address, size)
                    buffer[offset : offset + len(data)] = data
                    break

    def copy_in_parallel(self, spans: Sequence[Span], buffer: mmap.mmap) -> None:
        """While the process is paused, the cores that it would use are free."""
        workers = min(len(os.sched_getaffinity(0)), MOST_COPIERS)
        ends = list(accumulate(size for _, size, _ in spans))
        cuts = [0, *(bisect_right(ends, sum(ends[-1:]) * share // workers) for share in range(1, workers + 1))]
        with ThreadPoolExecutor(workers) as pool:  # each has a stretch of the buffer, so no two fault on one page
            list(pool.map(lambda first, end: self.copy(spans[first:end], buffer), cuts, cuts[1:]))

    def mappings(self) -> list[Mapping]:
        with open(f"/proc/{self.pid}/maps", "rb") as maps:
            rows = [os.fsdecode(line.rstrip(b"\n")).split(None, 5) for line in maps]
        return [
            Mapping(int(start, 16), int(end, 16), int(row[2], 16), "".join(row[5:]), row[1])
            for row in rows
            for start, end in [row[0].split("-")]
        ]

    def touched(self, start: int, size: int) -> Iterator[tuple[int, int]]:
        """The runs of a stretch that are in memory or in swap. Ruby reserves far more than it uses."""
        with open(f"/proc/{self.pid}/pagemap", "rb", buffering=0) as pagemap:
            entries = os.pread(pagemap.fileno(), size // OS_PAGE * WORD, start // OS_PAGE * WORD)
        for run in re.finditer(rb"[\x40-\xff]+", entries[WORD - 1 :: WORD]):  # the top two bits of each entry
            yield start + run.start() * OS_PAGE, (run.end() - run.start()) * OS_PAGE
