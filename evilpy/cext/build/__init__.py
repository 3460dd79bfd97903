"""`evilpy cext build`: from a folder of C sources to a library that `require` loads."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from evilpy.cext.build.compiler import BuildError, Compiler, Plan, sources_in
from evilpy.cext.build.extconf import run_extconf
from evilpy.cext.headers import write_headers
from evilpy.core.system.loading import DLEXT

__all__ = ["BuildError", "build"]

LEVELS_AROUND = 3  # how far up an extconf.rb or an #include can reach with ../
INIT_FUNCTION = re.compile(rb"\bInit_(\w+)\s*\([^;{]*\{")


def build(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    options: tuple[str, ...] = (),
    report: Callable[[str], object] = lambda warnings: None,
) -> Path:
    """Gives the library's path. `options` are extconf.rb's, and `report` gets the compiler's warnings."""
    source = Path(folder).resolve()
    try:
        _check_folder(source, Path(folder))
        if output is not None and os.path.lexists(output) and not os.path.isdir(output):
            raise BuildError(f"{output} is not a folder, so the library cannot go under it")
        with tempfile.TemporaryDirectory(prefix="evilpy-cext-") as name:
            scratch = Path(name).resolve()
            copy = _copy_with_surroundings(source, scratch / "tree")
            write_headers(scratch / "include")
            compiler = Compiler(scratch, copy, source)
            plan = run_extconf(compiler, options) if (copy / "extconf.rb").exists() else _plan_without_extconf(copy)
            library = compiler.build(plan, report)
            return _install(library, Path(folder if output is None else output, f"{plan.target}.{DLEXT}"))
    except OSError as error:
        raise BuildError(f"{error.filename or folder}: {error.strerror or error}") from None


def _check_folder(source: Path, given: Path) -> None:
    if not source.is_dir():
        raise BuildError(f"{given} is not a folder")
    if not (source / "extconf.rb").exists() and not sources_in(source):
        inner = sorted(str(given / path.parent.relative_to(source)) for path in source.glob("ext/**/extconf.rb"))
        hint = f". Build the extension's own folder: {', '.join(inner)}" if inner else ""
        raise BuildError(f"{given} has no extconf.rb and no C source{hint}")


def _copy_with_surroundings(source: Path, place: Path) -> Path:
    """An extconf.rb may write beside itself, so it runs in a copy. Links stand in for the folders around that."""
    for step in reversed([source, *source.parents][: min(LEVELS_AROUND, len(source.parents))]):
        place.mkdir()
        for sibling in step.parent.iterdir() if os.access(step.parent, os.R_OK) else ():
            if sibling != step:
                (place / sibling.name).symlink_to(sibling)
        place /= step.name

    def skipped(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if name == ".git" or Path(parent, name) in place.parents]

    shutil.copytree(source, place, copy_function=shutil.copyfile, ignore=skipped, ignore_dangling_symlinks=True)
    for path in (place, *place.rglob("*")):
        path.chmod(0o700)  # the original may be read-only
    return place


def _plan_without_extconf(copy: Path) -> Plan:
    sources = sources_in(copy)
    names = {name.decode() for source in sources for name in INIT_FUNCTION.findall((copy / source).read_bytes())}
    if len(names) > 1 and copy.name not in names:
        raise BuildError("there are several Init_ functions, so an extconf.rb must name one with create_makefile")
    return Plan(names.pop() if len(names) == 1 else copy.name, sources)


def _install(library: Path, destination: Path) -> Path:
    """A process that has the former file mapped must keep it, so the new one replaces it whole."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    draft = destination.with_name(f".{destination.name}.{os.getpid()}")
    shutil.copy(library, draft)
    return draft.replace(destination)
