"""StringIO's stream: a String and a position, both on the heap. Its reading and writing methods are IO's own."""

from __future__ import annotations

import errno
import os
from weakref import proxy

from evilpy.core.system.streams import Stream, attach
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.strings import (
    CODERANGE_UNKNOWN,
    str_encoding,
    str_len,
    str_ptr,
    str_reserve,
    str_set_encoding,
    str_set_len,
)
from evilpy.heap.values import fixnum, is_frozen
from evilpy.model.ivars import ivar_get, ivar_set
from evilpy.vm.builtins import Int, primitive
from evilpy.vm.machine import Machine

PEEK_SIZE = 1024


class StringStream(Stream):
    sync = True

    def __init__(self, vm: Machine, owner: Value, flags: int) -> None:
        super().__init__(flags)
        self.vm, self.owner, self.appends = proxy(vm), owner, flags & os.O_APPEND

    @property
    def string(self) -> Value:
        return ivar_get(self.vm, self.owner, self.vm.intern("string"))

    @property
    def position(self) -> int:
        return max(ivar_get(self.vm, self.owner, self.vm.intern("position")) >> 1, 0)

    def peek(self) -> bytes:
        string, position = self.string, self.position
        size = min(PEEK_SIZE, str_len(self.vm, string) - position)
        data: bytes = self.vm.read(str_ptr(self.vm, string) + position, max(size, 0))
        return data

    def skip(self, count: int) -> None:
        self.seek(count, os.SEEK_CUR)

    def unread(self, data: bytes) -> None:
        start = self.seek(-min(len(data), self.position), os.SEEK_CUR)
        self.write(data)
        self.seek(start, os.SEEK_SET)

    def write(self, data: bytes) -> None:
        vm, string = self.vm, self.string
        if is_frozen(vm, string):
            raise Raise("IOError", "not modifiable string")
        length = str_len(vm, string)
        start = length if self.appends else self.position
        end = start + len(data)
        pointer = str_reserve(vm, string, max(length, end))
        vm.store(pointer + min(start, length), bytes(max(start - length, 0)) + data)
        str_set_len(vm, string, max(length, end))
        str_set_encoding(vm, string, str_encoding(vm, string), CODERANGE_UNKNOWN)
        self.seek(end, os.SEEK_SET)

    def seek(self, offset: int, whence: int) -> int:
        offset += self.position if whence == os.SEEK_CUR else str_len(self.vm, self.string) * (whence == os.SEEK_END)
        if not 0 <= offset <= self.vm.limit:
            raise OSError(errno.EINVAL, "")
        ivar_set(self.vm, self.owner, self.vm.intern("position"), fixnum(offset))
        return offset


@primitive
def open_string(vm: Machine, owner: Value, flags: Int) -> Value:
    return attach(vm, owner, StringStream(vm, owner, flags))
