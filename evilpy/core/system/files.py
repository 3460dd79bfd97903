"""Opening files, and asking about and changing them by name."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Callable

from evilpy.core.system.errors import system_call, system_error
from evilpy.core.system.paths import PathName
from evilpy.core.system.streams import FileStream, attach
from evilpy.heap.heap import Value
from evilpy.heap.values import fixnum
from evilpy.model.constants import const_store
from evilpy.vm.builtins import BigInt, Int, builtin, primitive
from evilpy.vm.machine import Machine
from structs.ruby26 import Qnil

FLAGS = ("RDONLY", "WRONLY", "RDWR", "APPEND", "CREAT", "EXCL", "TRUNC")
UNTRANSLATED = getattr(os, "O_BINARY", 0)
QUESTIONS: dict[str, Callable[[str], bool]] = {
    "exist?": os.path.exists,
    "file?": os.path.isfile,
    "directory?": os.path.isdir,
    "symlink?": os.path.islink,
    "readable?": lambda path: os.access(path, os.R_OK),
    "writable?": lambda path: os.access(path, os.W_OK),
    "executable?": lambda path: os.access(path, os.X_OK),
}


def install(vm: Machine) -> None:
    constants = {name: fixnum(getattr(os, f"O_{name}")) for name in FLAGS}
    constants |= dict.fromkeys(("SEPARATOR", "Separator"), vm.fstring(b"/"))
    constants |= {"PATH_SEPARATOR": vm.fstring(os.pathsep.encode())}
    for name, value in {**constants, "NULL": vm.fstring(os.devnull.encode()), "ALT_SEPARATOR": Qnil}.items():
        const_store(vm, vm.core_class("File"), vm.intern(name), value)


def _define_question(name: str, answer: Callable[[str], bool]) -> None:
    @builtin(f"File.{name}")
    def question(vm: Machine, self: Value, path: PathName) -> bool:
        return answer(path)


for _name, _answer in QUESTIONS.items():
    _define_question(_name, _answer)


def note_change(vm: Machine, path: str) -> str:
    vm.effects.add(f"changes to {path}")
    return path


@primitive
def open_file(vm: Machine, owner: Value, path: PathName, flags: Int, permissions: Int) -> Value:
    with system_call(vm, "rb_sysopen", path):
        descriptor = os.open(path, flags | UNTRANSLATED, permissions)
    if stat.S_ISDIR(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise system_error(vm, errno.EISDIR, f"@ io_fread - {path}")
    return attach(vm, owner, FileStream(descriptor, flags, path))


@builtin("File.size")
def file_size(vm: Machine, self: Value, path: PathName) -> Int:
    with system_call(vm, "rb_file_s_size", path):
        return os.path.getsize(path)


@primitive
def modified_at(vm: Machine, path: PathName) -> BigInt:
    with system_call(vm, "rb_file_s_mtime", path):
        return os.stat(path).st_mtime_ns


@builtin("File.realpath")
def realpath(vm: Machine, self: Value, path: PathName, folder: PathName | None = None) -> str:
    with system_call(vm, "rb_realpath_internal", path):
        return os.path.realpath(os.path.join(folder or "", path), strict=True)


@builtin("File.delete", "File.unlink")
def delete(vm: Machine, self: Value, *paths: PathName) -> Int:
    for path in paths:
        with system_call(vm, "apply2files", path):
            os.unlink(note_change(vm, path))
    return len(paths)


@builtin("File.rename")
def rename(vm: Machine, self: Value, source: PathName, target: PathName) -> Int:
    with system_call(vm, "rb_file_s_rename", f"({source}, {target})"):
        os.replace(note_change(vm, source), note_change(vm, target))
    return 0
