"""Where heaps come from: the VM, a process, a core file, a snapshot or a dump file. This tells them apart."""

from __future__ import annotations

import os
import re
import sys
import zlib
from contextlib import suppress

from evilpy.inspection.inspector import FilePath, Inspector
from evilpy.inspection.results import InspectionError, Progress, no_progress
from evilpy.inspection.source import Source
lazy from evilpy.inspection.snapshot import load
lazy from evilpy.inspection.sources.core import CoreSource
lazy from evilpy.inspection.sources.dump_file import DumpSource
lazy from evilpy.inspection.sources.process import ProcessSource

# A dump that `head` or `grep` has been at may begin with any record, and one that an editor saved with a BOM.
_DUMP = re.compile(rb'\x1f\x8b|(\xef\xbb\xbf)?\s*\{\s*"(address|type)"\s*:\s*"(0x|[A-Z]+")')
_CUT_DUMP = re.compile(rb'.*\n\{"address":"0x[0-9a-f]+", ?"type":"[A-Z]+"')  # as `tail -c` and `split` leave it
_PACKERS = {"zstd": b"\x28\xb5\x2f\xfd", "xz": b"\xfd7zXZ", "bzip2": b"BZh9", "lz4": b"\x04\x22\x4d\x18"}


def _kind(text: str) -> str:
    if text.startswith("pid:"):
        return "process"
    if not os.path.isfile(text):
        hint = f". For a process, write pid:{text}" if text.isdigit() else ""
        raise InspectionError(f"{text}: " + ("not a regular file" if os.path.exists(text) else f"no such file{hint}"))
    try:
        with open(text, "rb") as file:
            start = file.read(1 << 16)
    except OSError as error:
        raise InspectionError(f"cannot read {text}: {error.strerror}") from None
    if start.startswith(b"\x7fELF"):
        return "core"
    if start.startswith(b"PK\x03\x04"):
        return "snapshot"
    if start.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            if zlib.decompressobj(wbits=31).decompress(start, 4) == b"\x7fELF":
                return "gzip"
    if _DUMP.match(start) or (_CUT_DUMP.match(start) and not text.endswith(".rb")):
        return "dump"
    return next((packer for packer, magic in _PACKERS.items() if start.startswith(magic)), "")


def is_source(text: FilePath) -> bool:
    """Whether this names a heap to open, as opposed to a Ruby program to run."""
    try:
        return bool(_kind(os.fspath(text)))
    except InspectionError:
        return False


def _open(text: str, write: bool, libruby: str | None, progress: Progress) -> Source:
    kind = _kind(text)
    if write and kind != "process":
        raise InspectionError(f"only a running process can be edited, and {text} is a file")
    if kind == "process":
        if not re.fullmatch(r"pid:[1-9][0-9]{0,8}", text):
            raise InspectionError(f"{text} does not name a process: write pid: and its number, as in pid:1234")
        if sys.platform != "linux":
            raise InspectionError("reading a process is not supported on this system: it needs Linux")
        return ProcessSource(int(text[4:]), write, libruby)
    if kind == "core":
        return CoreSource(text, libruby)
    if kind == "snapshot":
        return load(text, progress)
    if kind == "dump":
        return DumpSource(text, progress)
    if kind:
        raise InspectionError(f"{text} is compressed: unpack it first, with {kind} -d")
    raise InspectionError(f"{text} is not a core file, a snapshot or the output of ObjectSpace.dump_all")


def open_source(
    text: FilePath, write: bool = False, libruby: FilePath | None = None, progress: Progress = no_progress
) -> Inspector:
    """Opens `pid:N`, an ELF core, a snapshot or a dump_all file. `libruby` stands in for a core's missing library."""
    if isinstance(text, int):
        raise TypeError(f'a process is named as "pid:{text}"')
    return Inspector(_open(os.fspath(text), write, os.fspath(libruby) if libruby else None, progress), progress)
