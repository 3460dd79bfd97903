"""File's methods on names, which need no file to exist."""

from __future__ import annotations

import os
import re
from typing import Annotated

from evilpy.heap.arrays import ary_values
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_text, str_text
from evilpy.heap.values import has_type
from evilpy.vm.builtins import Conversion, Int, builtin
from evilpy.vm.conversions import check_call, to_str
from evilpy.vm.machine import Machine
from structs.ruby26 import T_ARRAY, T_STRING, Qundef


def to_path(vm: Machine, value: Value) -> str:
    """rb_get_path: a String, or anything with to_path or to_str."""
    converted = Qundef if has_type(vm, value, T_STRING) else check_call(vm, value, "to_path")
    path = str_text(vm, to_str(vm, value if converted == Qundef else converted))
    if "\0" in path:
        raise Raise("ArgumentError", "path name contains null byte")
    return path


type PathName = Annotated[str, Conversion(to_path, new_text)]


@builtin("File.path")
def path_of(vm: Machine, self: Value, path: PathName) -> str:
    return path


@builtin("File.join")
def join(vm: Machine, self: Value, *parts: Value) -> str:
    return _joined(vm, list(parts), ())


def _joined(vm: Machine, parts: list[Value], enclosing: tuple[Value, ...]) -> str:
    path = ""
    for index, part in enumerate(parts):
        if part in enclosing:
            raise Raise("ArgumentError", "recursive array join")
        is_array = has_type(vm, part, T_ARRAY)
        name = _joined(vm, ary_values(vm, part), (*enclosing, part)) if is_array else to_path(vm, part)
        if index and name.startswith("/"):
            path = path.rstrip("/")
        elif index and not path.endswith("/"):
            path += "/"
        path += name
    return path


@builtin("File.dirname")
def dirname(vm: Machine, self: Value, path: PathName, level: Int = 1) -> str:
    if level < 0:
        raise Raise("ArgumentError", f"negative level: {level}")
    for _ in range(min(level, len(path) + 1)):
        root = "/" if path.startswith("/") else ""
        path = root + os.path.dirname(path.strip("/")) or "."
    return path


@builtin("File.basename")
def basename(vm: Machine, self: Value, path: PathName, suffix: str = "") -> str:
    name = os.path.basename(path.rstrip("/")) or path[:1]
    return os.path.splitext(name)[0] if suffix == ".*" else name.removesuffix(suffix) or name


@builtin("File.extname")
def extname(vm: Machine, self: Value, path: PathName) -> str:
    return os.path.splitext(path.rstrip("/"))[1]


@builtin("File.absolute_path")
def absolute_path(vm: Machine, self: Value, path: PathName, folder: PathName | None = None) -> str:
    return re.sub("^//", "/", os.path.abspath(os.path.join(folder or "", path)))


@builtin("File.expand_path")
def expand_path(vm: Machine, self: Value, path: PathName, folder: PathName | None = None) -> str:
    return absolute_path(vm, self, os.path.expanduser(path), folder and os.path.expanduser(folder))


@builtin("File.absolute_path?")
def is_absolute(vm: Machine, self: Value, path: PathName) -> bool:
    return os.path.isabs(path)
