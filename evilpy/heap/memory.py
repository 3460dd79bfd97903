"""One mmap reservation, and typed views that read a struct's field by the struct's address."""

from __future__ import annotations

import ctypes
import mmap
import struct
import sys
from typing import Any, NamedTuple

from structs.c import Struct
from structs.layout import field

# `column[address]` is one field of the struct at that address, bounds-checked and in a single Python operation.
type Column = memoryview[int]

# Past the end, so that a field of a struct at the last address is still inside the reservation.
SLACK = 1 << 16
# Linux's. Without it neighbouring reservations merge into one that exceeds the memory, and fork refuses to copy that.
MAP_NORESERVE = 0x4000


class Access(NamedTuple):
    """What the native tier needs to know of a column."""

    memory: Memory
    offset: int
    code: str


class _PyBuffer(ctypes.Structure):
    """Py_buffer, from Python's stable ABI."""

    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("buf", "obj")),
        *((name, ctypes.c_ssize_t) for name in ("len", "itemsize")),
        *((name, ctypes.c_int) for name in ("readonly", "ndim")),
        ("format", ctypes.c_char_p),
        *((name, ctypes.POINTER(ctypes.c_ssize_t)) for name in ("shape", "strides", "suboffsets", "internal")),
    )


_view_of = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.POINTER(_PyBuffer))(("PyMemoryView_FromBuffer", ctypes.pythonapi))
# A view keeps the pointer to its format, so these must live as long as the process.
_FORMATS = {code: code.encode() for code in "BHhIiqd"}


class Memory:
    """`size` bytes, a power of two, that the system provides as they are touched."""

    def __init__(self, size: int) -> None:
        self.size = size
        if sys.platform == "linux":
            self.bytes = mmap.mmap(-1, size + SLACK, flags=mmap.MAP_PRIVATE | MAP_NORESERVE)
        else:
            self.bytes = mmap.mmap(-1, size + SLACK, access=mmap.ACCESS_COPY)
        self.buffer = (ctypes.c_ubyte * size).from_buffer(self.bytes)
        self.base = ctypes.addressof(self.buffer)
        self.accesses: dict[int, Access] = {}

    def view(self, code: str, offset: int = 0) -> memoryview[Any]:
        """A view whose items overlap, one at each byte, so that it is indexed by address. It dies with this object."""
        item_size = struct.calcsize(code)
        description = _PyBuffer(self.base + offset, None, self.size * item_size, item_size, 0, 1, _FORMATS[code])
        description.shape = ctypes.pointer(ctypes.c_ssize_t(self.size))
        description.strides = ctypes.pointer(ctypes.c_ssize_t(1))
        view: memoryview[Any] = _view_of(description)
        self.accesses[id(view)] = Access(self, offset, code)
        return view

    def column(self, declaration: Struct, path: str) -> memoryview[Any]:
        leaf = field(declaration, path)
        # Words are signed, so that a negative fixnum is a small Python integer and `>> 1` decodes it.
        return self.view(leaf.element.code.replace("Q", "q"), leaf.offset)
