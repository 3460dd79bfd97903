"""Reading from an IO: by count, by line and by character."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from evilpy.core.system.errors import system_error
from evilpy.core.system.streams import StandardInput, Stream, stream_of
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.strings import BINARY, UTF_8, new_string
from evilpy.heap.values import is_truthy
from evilpy.model.ivars import ivar_get
from evilpy.vm.builtins import Bytes, Int, builtin, primitive
from evilpy.vm.entry import interruptible
from evilpy.vm.machine import Machine
from structs.ruby26 import Qnil

CONTINUATION_BYTES = range(0x80, 0xC0)


@contextmanager
def _reading(vm: Machine, owner: Value) -> Iterator[Stream]:
    stream = stream_of(vm, owner)
    if not stream.readable:
        raise Raise("IOError", "not opened for reading")
    if isinstance(stream, StandardInput):
        vm.effects.add("input")
    try:
        with interruptible(vm):
            yield stream
    except OSError as error:
        raise system_error(vm, error.errno) from None


def _encoding(vm: Machine, owner: Value) -> int:
    return BINARY if is_truthy(ivar_get(vm, owner, vm.intern("binary"))) else UTF_8


def _rest_of_character(stream: Stream, data: bytes) -> bytes:
    rest = b""
    while data[-1:] >= b"\x80" and len(rest) < 3 and (coming := stream.peek()) and coming[0] in CONTINUATION_BYTES:
        rest += stream.read(1)
    return rest


@primitive
def stream_read(vm: Machine, owner: Value, length: Int | None) -> Value:
    if length is not None and length < 0:
        raise Raise("ArgumentError", f"negative length {length} given")
    with _reading(vm, owner) as stream:
        data = stream.read(vm.limit if length is None else min(length, vm.limit))
    if length is None:
        return new_string(vm, data, _encoding(vm, owner))
    return new_string(vm, data, BINARY) if data or not length else Qnil


@primitive
def stream_line(vm: Machine, owner: Value, separator: Bytes | None, limit: Int, chomp: bool) -> Value:
    """A negative limit is none, and an empty separator reads a paragraph."""
    ending, encoding = b"\n\n" if separator == b"" else separator, _encoding(vm, owner)
    with _reading(vm, owner) as stream:
        while separator == b"" and stream.peek().startswith(b"\n"):
            stream.skip(1)
        line = stream.read(vm.limit if limit < 0 else limit, ending)
        if len(line) == limit and encoding == UTF_8:
            line += _rest_of_character(stream, line)
    if not line and limit:
        return Qnil
    if chomp and ending and line.endswith(ending):
        line = line.removesuffix(ending).removesuffix(b"\r" if ending == b"\n" else b"")
    return new_string(vm, line, encoding)


@primitive
def stream_unread(vm: Machine, owner: Value, data: Bytes) -> None:
    with _reading(vm, owner) as stream:
        stream.unread(data)


@builtin("IO#eof?", "IO#eof")
def is_at_end(vm: Machine, self: Value) -> bool:
    with _reading(vm, self) as stream:
        return not stream.peek()
