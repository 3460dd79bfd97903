"""What `require` does with a library: check it without running it, tie it to the VM, and call its Init function."""

from __future__ import annotations

import ctypes
import os
import struct
from itertools import count
from pathlib import Path

from evilpy.cext.api import FUNCTIONS
from evilpy.cext.boundary import Call, Extension
from evilpy.cext.headers import MARKER, abi_marker
from evilpy.cext.link import read_word, read_words, write
from evilpy.cext.runtime import runtime_of
from evilpy.heap.errors import Raise
from evilpy.heap.heap import WORD
from evilpy.heap.strings import new_text
from evilpy.model.boot import pin
from evilpy.vm.machine import Machine

ELF_HEADER = struct.Struct("<4s36xQ10xHH")  # e_ident, e_shoff, e_shentsize and e_shnum
REBUILD = "Rebuild it from its source with: evilpy cext build DIR"

# The system loads a file once, and knows it again by its name or by its inode.
_LOADED: dict[str | tuple[int, int], Extension] = {}


def load_extension(vm: Machine, path: str) -> None:
    def refusal(reason: str) -> Raise:
        return Raise("LoadError", f"{path} {reason}", path=new_text(vm, path))

    file = Path(os.path.realpath(path))
    name = Path(path).name.partition(".")[0]
    try:
        status = file.stat()
        keys = (str(file), (status.st_dev, status.st_ino))
        extension = _LOADED.get(keys[0]) or _LOADED.get(keys[1])
        if not extension:
            if problem := _problem_with(file.read_bytes()):
                raise refusal(problem)
            extension = Extension(runtime_of(vm), name, ctypes.CDLL(str(file)), FUNCTIONS)
            extension.runtime.add(extension)
            _LOADED.update(dict.fromkeys(keys, extension))
    except OSError as error:
        raise refusal(f"cannot be loaded: {error.strerror or str(error).removeprefix(f'{file}: ')}") from None
    if extension.runtime.vm is not vm:
        raise refusal(
            "is already loaded in another VM of this process. Its C globals point into that VM's heap, "
            "so it cannot be shared. Use a copy of the file, or another process."
        )
    # The pointer is exported even when -fvisibility=hidden hides the function.
    init, defined = (
        read_word(extension.address_of("evilpy_init")),
        ctypes.string_at(extension.address_of("evilpy_name")),
    )
    if defined.decode() != f"Init_{name}":
        raise refusal(f"has no function Init_{name}, but {defined.decode()}. Keep the name that it was built with.")
    _give_classes(extension)
    Call(extension, role=f"Init_{name}").run(init, 0)


def _problem_with(contents: bytes) -> str:
    """Loading runs a library's constructors, so this looks only at its bytes."""
    if abi_marker() in contents:
        return f"is cut short. {REBUILD}" if _is_cut_short(contents) else ""
    if MARKER in contents:
        return f"was built by another version of evilpy. {REBUILD}"
    if b"rb_" in contents:
        return f"was built for CRuby, whose objects are at host addresses, and evilpy cannot run it. {REBUILD}"
    return "is not a C extension built by evilpy. Build one with: evilpy cext build DIR"


def _is_cut_short(contents: bytes) -> bool:
    """The system would map the missing part, and die of touching it. An ELF file ends with its table of sections."""
    magic, start, entry_size, entries = ELF_HEADER.unpack_from(contents.ljust(ELF_HEADER.size))
    return bool(magic == b"\x7fELF" and start + entry_size * entries > len(contents))


def _give_classes(extension: Extension) -> None:
    vm = extension.runtime.vm
    for row in count(extension.address_of("evilpy_classes"), 2 * WORD):
        path, variable = read_words(row, 2)
        if not path:
            return
        name = ctypes.string_at(path).decode()
        write(variable, pin(vm, vm.core_class(name)))
