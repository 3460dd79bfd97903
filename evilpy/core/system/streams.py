"""The bytes behind an IO: a standard stream of Python's, an open file, or a String on the heap.

An IO is a T_DATA whose hidden `handle` names its Stream. The handle is nil once the IO is closed.
"""

from __future__ import annotations

import errno
import io
import os
import sys
from typing import TextIO
from weakref import WeakKeyDictionary

from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.values import fixnum
from evilpy.model.ivars import ivar_get, ivar_lookup, ivar_set
from evilpy.vm.machine import Machine
from structs.ruby26 import Qundef


class Stream:
    """A subclass gives the few operations that differ, and reading is built on `peek` and `skip`."""

    sync = False
    effect = ""  # what writing to it does that no undo can take back

    def __init__(self, flags: int) -> None:
        self.readable = not flags & os.O_WRONLY
        self.writable = bool(flags & (os.O_WRONLY | os.O_RDWR))

    def peek(self) -> bytes:
        """Some of the bytes to come; none only at the end."""
        raise NotImplementedError

    def skip(self, count: int) -> None:
        raise NotImplementedError

    def write(self, data: bytes) -> None:
        raise NotImplementedError

    def unread(self, data: bytes) -> None:
        raise NotImplementedError

    def seek(self, offset: int, whence: int) -> int:
        raise OSError(errno.ESPIPE, "")

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass

    def isatty(self) -> bool:
        return False

    def fileno(self) -> int | None:
        return None

    def read(self, limit: int | None = None, separator: bytes | None = None) -> bytes:
        """Up to the end, the limit or the end of a separator, whichever comes first."""
        data = bytearray()
        while len(data) != limit and (chunk := self.peek()):
            start = len(data)
            data += chunk if limit is None else chunk[: limit - start]
            if separator and (found := data.find(separator, max(0, start - len(separator) + 1))) >= 0:
                self.skip(found + len(separator) - start)
                return bytes(data[: found + len(separator)])
            self.skip(len(data) - start)
        return bytes(data)


class StandardOutput(Stream):
    """Whatever sys.stdout or sys.stderr is at the time of the write, so that notebooks and tests see the output."""

    effect = "output"

    def __init__(self, number: int) -> None:
        super().__init__(os.O_WRONLY)
        self.number = number
        self.sync = number == 2

    @property
    def text(self) -> TextIO:
        return sys.stdout if self.number == 1 else sys.stderr

    def write(self, data: bytes) -> None:
        text = self.text
        if self.number == 2:
            sys.stdout.flush()  # keeps the two in order where they share a file
        if data.isascii() or not hasattr(text, "buffer"):
            text.write(data.decode(errors="replace"))
        else:
            text.flush()
            text.buffer.write(data)
        if self.sync or getattr(text, "line_buffering", False):
            text.flush()

    def flush(self) -> None:
        self.text.flush()

    def isatty(self) -> bool:
        return self.text.isatty()

    def fileno(self) -> int:
        return self.number


class BufferedStream(Stream):
    """Reads ahead by whatever `fetch` gives."""

    def __init__(self, flags: int) -> None:
        super().__init__(flags)
        self.pending = bytearray()

    def fetch(self) -> bytes:
        raise NotImplementedError

    def peek(self) -> bytes:
        if not self.pending:
            self.pending += self.fetch()
        return bytes(self.pending[: io.DEFAULT_BUFFER_SIZE])

    def skip(self, count: int) -> None:
        del self.pending[:count]

    def unread(self, data: bytes) -> None:
        self.pending[:0] = data


class StandardInput(BufferedStream):
    """Takes a line at a time from sys.stdin, and leaves the rest to whoever else reads it."""

    def fetch(self) -> bytes:
        sys.stdout.flush()
        line: str | bytes = getattr(sys.stdin, "buffer", sys.stdin).readline()
        return line.encode() if isinstance(line, str) else line

    def isatty(self) -> bool:
        return sys.stdin.isatty()

    def fileno(self) -> int:
        return 0


class FileStream(BufferedStream):
    """Writes go straight to the file, so nothing is lost however the program ends."""

    def __init__(self, descriptor: int, flags: int, path: str) -> None:
        super().__init__(flags)
        self.file = io.FileIO(descriptor, "r+" if flags & os.O_RDWR else "w" if self.writable else "r")
        self.effect = f"changes to {path}"

    def fetch(self) -> bytes:
        return self.file.read(io.DEFAULT_BUFFER_SIZE)

    def write(self, data: bytes) -> None:
        if self.pending:
            self.seek(0, os.SEEK_CUR)
        while data:
            data = data[self.file.write(data) :]

    def seek(self, offset: int, whence: int) -> int:
        position = self.file.seek(offset - len(self.pending) if whence == os.SEEK_CUR else offset, whence)
        self.pending.clear()
        return position

    def close(self) -> None:
        self.file.close()

    def isatty(self) -> bool:
        return self.file.isatty()

    def fileno(self) -> int:
        return self.file.fileno()


class OpenStreams:
    """One Machine's streams. A handle is never reused, so an IO that an undo brings back is simply closed."""

    def __init__(self) -> None:
        self.by_handle: dict[Value, tuple[Value, Stream]] = {}
        self.count = 0


_OPEN: WeakKeyDictionary[Machine, OpenStreams] = WeakKeyDictionary()


def start_streams(vm: Machine) -> None:
    streams = _OPEN[vm] = OpenStreams()

    def close_dead() -> None:
        for handle, (owner, stream) in list(streams.by_handle.items()):
            if not vm.collector.is_live(owner):
                del streams.by_handle[handle]
                stream.close()

    vm.collector.weak_holders.append(close_dead)


def attach(vm: Machine, owner: Value, stream: Stream) -> Value:
    detach(vm, owner)
    streams = _OPEN[vm]
    streams.count += 1
    streams.by_handle[fixnum(streams.count)] = owner, stream
    ivar_set(vm, owner, vm.intern("handle"), fixnum(streams.count))
    return owner


def detach(vm: Machine, owner: Value) -> None:
    if found := _OPEN[vm].by_handle.pop(ivar_get(vm, owner, vm.intern("handle")), None):
        found[1].close()


def find_stream(vm: Machine, owner: Value) -> Stream | None:
    found = _OPEN[vm].by_handle.get(ivar_lookup(vm, owner, vm.intern("handle")))
    return found[1] if found else None


def stream_of(vm: Machine, owner: Value) -> Stream:
    if stream := find_stream(vm, owner):
        return stream
    was_opened = ivar_lookup(vm, owner, vm.intern("handle")) != Qundef
    raise Raise("IOError", "closed stream" if was_opened else "uninitialized stream")
