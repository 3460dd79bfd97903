"""Keeps what evilpy derives from its own sources from one run to the next, as Python keeps .pyc files.

Nothing of a user's program is kept. Any change to a source makes a new file, and without a folder to write to, all is
derived again each time. EVILPY_CACHE names another folder, or none if it is empty.
"""

from __future__ import annotations

import marshal
import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from typing import Any

lazy from platformdirs import user_cache_dir

PACKAGE = os.path.dirname(__file__)
MOST_FILES = 24


@cache
def _folder() -> str:
    if "EVILPY_CACHE" in os.environ:
        return os.environ["EVILPY_CACHE"]
    return user_cache_dir("evilpy", appauthor=False)


@cache
def _sources() -> bytes:
    stamps: list[object] = [sys.version]
    folders = [PACKAGE, os.path.join(os.path.dirname(PACKAGE), "structs")]
    while folders:
        for entry in sorted(os.scandir(folders.pop()), key=lambda entry: entry.name):
            if entry.name.endswith((".py", ".rb")):
                stamps += (entry.name, entry.stat().st_mtime_ns, entry.stat().st_size)
            elif entry.is_dir() and entry.name != "__pycache__":
                folders.append(entry.path)
    return repr(stamps).encode()


def _file(name: str, variant: object) -> tuple[str, bytes]:
    key = _sources() + repr(variant).encode()
    return os.path.join(_folder(), f"{name}-{zlib.crc32(key):08x}"), key


def load(name: str, variant: object) -> Any:
    """What was stored under this name for these sources and this variant, or None."""
    path, key = _file(name, variant)
    if _folder():
        with suppress(OSError, ValueError, EOFError, zlib.error), open(path, "rb") as file:
            stored_key, content = marshal.loads(zlib.decompress(file.read()))  # which checks for damage
            return content if stored_key == key else None
    return None


def store(name: str, variant: object, content: Any) -> None:
    """`content` is anything that marshal takes."""
    path, key = _file(name, variant)
    if _folder():
        with suppress(OSError):
            os.makedirs(_folder(), mode=0o700, exist_ok=True)
            with open(f"{path}.{os.getpid()}", "wb") as file:
                file.write(zlib.compress(marshal.dumps((key, content)), 1))
            os.replace(file.name, path)
            ours = [entry for entry in os.scandir(_folder()) if _is_ours(entry.name, name)]
            for entry in sorted(ours, key=lambda entry: entry.stat().st_mtime)[:-MOST_FILES]:
                os.remove(entry.path)


def _is_ours(file_name: str, name: str) -> bool:
    prefix, _, digits = file_name.partition(".")[0].rpartition("-")
    return prefix == name and len(digits) == 8 and set(digits) <= set("0123456789abcdef")
