"""Running the system's C compiler, and saying why it failed."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from evilpy.cext.api import CLASSES
from evilpy.cext.headers import classes_source, shim_source

CXX_SUFFIXES = (".cc", ".cpp", ".cxx")
SUFFIXES = (".c", *CXX_SUFFIXES)
OPTIMISED = ("-O3", "-fno-fast-math")  # as CRuby builds its extensions
# With no undefined symbol allowed, a missing function is named now and not in the middle of a program.
SHARED = ("-shared", "-Wl,-z,defs", "-Wl,-Bsymbolic")
SHIM_CLASSES = ("rb_eArgError", "rb_eFatal", "rb_eLoadError")
UNDEFINED = re.compile(r"undefined (?:reference to [`']|(?:hidden )?symbol: )([^'\n]+)")
API_NAME = re.compile(
    r"(rb|ruby|st|onig\w*|RB|RUBY|RBIMPL|OBJ|FL|ONIG\w*)_\w+|NUM2\w+|\w+2NUM|ruby/[\w/]+\.h"
    r"|R(STRING|ARRAY|HASH|STRUCT|FILE|MATCH|REGEXP|OBJECT|CLASS|BASIC|BIGNUM)(_\w+)?|GetOpenFile"
)
# How gcc and clang report a name or a header that they do not know. Newer ones stop even at a function.
UNKNOWN = re.compile(
    r"(?:error: '?(?=\S+(?: undeclared| was not declared| file not found|: No such file))"
    r"|(?:implicit declaration of function|unknown type name|undeclared (?:function|identifier)) ')([\w/.]+)"
)


class BuildError(Exception):
    pass


class Plan(NamedTuple):
    """What create_makefile was told. `target` is the name to require."""

    target: str
    sources: Sequence[str]
    cppflags: Sequence[str] = ()
    cflags: Sequence[str] = ()
    cxxflags: Sequence[str] = ()
    ldflags: Sequence[str] = ()


def sources_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir() if path.suffix in SUFFIXES and not path.name.startswith("."))


def _command(variable: str, default: str, language: str) -> list[str]:
    try:
        command = shlex.split(os.environ.get(variable, "")) or [default]
    except ValueError as error:
        raise BuildError(f"{variable} is not a command: {str(error).lower()}") from None
    if not shutil.which(command[0]):
        raise BuildError(
            f"there is no {language} compiler: {command[0]} was not found. "
            f"Install gcc or clang, or set {variable} to a compiler's command"
        )
    return command


class Compiler:
    def __init__(self, scratch: Path, folder: Path, original: Path) -> None:
        self.scratch = scratch
        self.folder = folder
        self.original = original
        self.cc = _command("CC", "cc", "C")
        self.common = ["-fPIC", f"-I{scratch / 'include'}", "-I.", f"-ffile-prefix-map={folder}={original}"]

    def _run(self, *command: str | Path) -> tuple[bool, str]:
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | {"LC_ALL": "C"},  # the linker's messages are read below
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        return done.returncode == 0, done.stdout.decode(errors="replace").replace(str(self.folder), str(self.original))

    def _compile(self, command: list[str], source: str | Path, output: Path, flags: Sequence[str]) -> str:
        is_built, messages = self._run(*command, *self.common, *flags, "-c", source, "-o", output)
        if not is_built:
            reasons = [messages.rstrip() or f"{command[0]} gave no reason", *_unsupported(UNKNOWN.findall(messages))]
            raise BuildError("\n".join((f"{Path(source).name} does not compile:", *reasons)))
        return messages

    def _generated(self, name: str, text: str) -> Path:
        source = self.scratch / f"{name}.c"
        source.write_text(text, errors="surrogateescape")
        self._compile(self.cc, source, source.with_suffix(".o"), ["-O2", "-w"])
        return source.with_suffix(".o")

    @cached_property
    def _shim(self) -> Path:
        return self._generated("evilpy_shim", shim_source())

    @cached_property
    def _all_classes(self) -> Path:
        return self._generated("evilpy_all_classes", classes_source(CLASSES))

    def accepts(self, text: str, flags: Sequence[str], link_flags: Sequence[str] | None) -> bool:
        """One of extconf.rb's questions. The program is linked, as `conftest`, unless `link_flags` is None."""
        source = self.scratch / "conftest.c"
        source.write_text(text, errors="surrogateescape")
        ending = ["-fsyntax-only"] if link_flags is None else [self._shim, self._all_classes, *link_flags, "-lm"]
        return self._run(*self.cc, *self.common, *flags, source, *ending, "-o", self.scratch / "conftest")[0]

    def output_of_test(self) -> str | None:
        succeeded, output = self._run(self.scratch / "conftest")
        return output if succeeded else None

    def build(self, plan: Plan, report: Callable[[str], object]) -> Path:
        name = plan.target.rpartition("/")[2]
        if not plan.sources:
            raise BuildError(f"there is no C source in {self.original}")
        if not (name.isascii() and f"Init_{name}".isidentifier()):
            raise BuildError(f"{name!r} cannot be an extension's name, since Init_{name} cannot be a C function's")
        has_cxx = any(source.endswith(CXX_SUFFIXES) for source in plan.sources)
        linker = _command("CXX", "c++", "C++") if has_cxx else self.cc
        objects = [self.scratch / f"{index}-{Path(source).stem}.o" for index, source in enumerate(plan.sources)]

        def compile_one(source: str, output: Path) -> str:
            command, flags = (linker, plan.cxxflags) if source.endswith(CXX_SUFFIXES) else (self.cc, plan.cflags)
            return self._compile(command, source, output, [*OPTIMISED, "-g", *plan.cppflags, *flags])

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            shim = pool.submit(lambda: self._shim)
            if warnings := "".join(pool.map(compile_one, plan.sources, objects)):
                report(warnings)
        # Only the classes that the extension names are looked up, so that it sets off no autoload that it can spare.
        compiled = b"".join(path.read_bytes() for path in objects)
        used = [variable for variable in CLASSES if variable in SHIM_CLASSES or f"{variable}\0".encode() in compiled]
        ending = self._generated("evilpy_classes", classes_source(used, f"Init_{name}"))
        library = self.scratch / "extension.so"
        is_linked, messages = self._run(
            *linker, *SHARED, "-o", library, *objects, shim.result(), ending, *plan.ldflags, "-lm"
        )
        if not is_linked:
            raise BuildError(_link_failure(messages, f"Init_{name}", has_cxx))
        return library


def _unsupported(missing: Sequence[str]) -> list[str]:
    names = ", ".join(sorted(set(filter(API_NAME.fullmatch, missing))))
    return [f"the extension uses parts of the C API that are not supported by evilpy: {names}"] if names else []


def _link_failure(messages: str, init: str, has_cxx: bool) -> str:
    missing = sorted(set(UNDEFINED.findall(messages)))
    others = [name for name in missing if not API_NAME.fullmatch(name) and name != init]
    reasons = []
    if init in missing:
        linkage = ' In C++ it must be extern "C".' * has_cxx
        reasons.append(f"the extension defines no function {init}, which is what `require` calls.{linkage}")
    reasons += _unsupported(missing)
    if others:
        reasons.append(f"neither the extension nor a library that it links defines: {', '.join(others)}")
    return "\n".join(reasons) or f"the extension does not link:\n{messages.rstrip()}"
