"""Running extconf.rb on a VM of its own, with the mkmf in lib/. Its create_makefile gives a Plan."""

from __future__ import annotations

import contextlib
import shlex
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from evilpy.cext.build.compiler import SUFFIXES, BuildError, Compiler, Plan, sources_in
from evilpy.core.loader import define_function, open_module
from evilpy.core.outline import Body
from evilpy.core.startup import new_machine
from evilpy.core.system.program import run_program
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_string
from evilpy.heap.values import fixnum
from evilpy.model.classes import singleton_class
from evilpy.model.methods import PUBLIC
from evilpy.vm.builtins import Builtin
from evilpy.vm.machine import Machine

LIBRARY = Path(__file__).with_name("lib")
SOURCE_SUFFIXES = (*SUFFIXES, ".S", ".s")


def _words(flags: str) -> list[str]:
    """Flags are written for a shell."""
    try:
        return shlex.split(flags)
    except ValueError as error:
        raise Raise("ArgumentError", f"{str(error).lower()} in the flags: {flags.strip()}") from None


def _source_of(folder: Path, name: str, search_path: list[str]) -> str:
    """The file that make would find for an entry of $srcs or $objs."""
    names = [name.removesuffix(".o") + suffix for suffix in SOURCE_SUFFIXES] if name.endswith(".o") else [name]
    for path in (Path(place, each) for place in (".", *search_path) for each in names):
        if (folder / path).is_file():
            return str(path)
    raise Raise("RuntimeError", f"there is no source file for {name}")


def run_extconf(compiler: Compiler, options: Sequence[str]) -> Plan:
    plans: list[Plan] = []

    def accepts(vm: Machine, self: Value, source: str, flags: str, link_flags: str | None) -> bool:
        return compiler.accepts(source, _words(flags), None if link_flags is None else _words(link_flags))

    def output_of_test(vm: Machine, self: Value) -> str | None:
        return compiler.output_of_test()

    def which(vm: Machine, self: Value, program: str, path: str | None) -> str | None:
        return shutil.which(program, path=path)

    def run(vm: Machine, self: Value, *command: str) -> list[Value]:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
        return [fixnum(done.returncode), new_string(vm, done.stdout)]

    def plan(vm: Machine, self: Value, target: str, names: str | None, search_path: str, *flags: str) -> None:
        folder, places = compiler.folder, search_path.splitlines()
        sources = (
            sources_in(folder) if names is None else [_source_of(folder, each, places) for each in names.splitlines()]
        )
        plans.append(Plan(target, sources, *map(_words, flags)))

    vm = new_machine()
    host = singleton_class(vm, open_module(vm, Body("module", "RubyVM::Toolchain", None, [])))
    functions: tuple[Callable[..., object], ...] = (accepts, output_of_test, which, run, plan)
    for function in functions:
        body = Builtin(function, has_receiver=True)
        define_function(vm, host, [function.__name__], body, body.argc, PUBLIC)
    with contextlib.chdir(compiler.folder):
        status = run_program(vm, Path("extconf.rb").read_bytes(), "extconf.rb", options, [str(LIBRARY)])
    if status:
        raise BuildError(f"extconf.rb failed with status {status}")
    if not plans:
        raise BuildError("extconf.rb ended without calling create_makefile")
    return plans[-1]
