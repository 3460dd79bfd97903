"""Directories."""

from __future__ import annotations

import glob
import os
import re

from evilpy.core.system.errors import system_call
from evilpy.core.system.files import note_change
from evilpy.core.system.paths import PathName
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_text
from evilpy.vm.builtins import Int, builtin, primitive
from evilpy.vm.machine import Machine


@builtin("Dir.pwd", "Dir.getwd")
def working_directory(vm: Machine, self: Value) -> str:
    with system_call(vm, "getcwd", "."):
        return os.getcwd()


@primitive
def change_directory(vm: Machine, path: PathName) -> Int:
    vm.effects.add("the change of directory")
    with system_call(vm, "dir_chdir0", path):
        os.chdir(path)
    return 0


@builtin("Dir.mkdir")
def make_directory(vm: Machine, self: Value, path: PathName, permissions: Int = 0o777) -> Int:
    with system_call(vm, "dir_s_mkdir", path):
        os.mkdir(note_change(vm, path), permissions)
    return 0


@builtin("Dir.rmdir", "Dir.delete", "Dir.unlink")
def remove_directory(vm: Machine, self: Value, path: PathName) -> Int:
    with system_call(vm, "dir_s_rmdir", path):
        os.rmdir(note_change(vm, path))
    return 0


@builtin("Dir.children")
def children(vm: Machine, self: Value, path: PathName) -> list[Value]:
    with system_call(vm, "dir_initialize", path):
        return [new_text(vm, name) for name in os.listdir(path)]


def _alternatives(pattern: str) -> list[str]:
    """Python's glob knows no braces."""
    braces = re.search(r"\{([^{}]*)\}", pattern)
    if not braces:
        return [pattern]
    choices = (pattern[: braces.start()] + choice + pattern[braces.end() :] for choice in braces[1].split(","))
    return [alternative for choice in choices for alternative in _alternatives(choice)]


@primitive
def matching_paths(vm: Machine, pattern: PathName, base: PathName | None) -> list[Value]:
    paths: list[str] = []
    for alternative in dict.fromkeys(_alternatives(pattern)):
        # In Ruby a last ** is only a *, [^a] negates, and a backslash quotes.
        alternative = re.sub(r"\\(.)", lambda quoted: glob.escape(quoted[1]), alternative.replace("[^", "[!"))
        found = glob.glob(re.sub(r"\*\*$", "*", alternative), root_dir=base, recursive=True)
        paths += sorted(found, key=lambda path: path.split(os.sep))
    return [new_text(vm, path) for path in paths]
