"""require, as a chain of searchers, and load."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from evilpy import evil
from evilpy.core.loader import PACKAGE, load_features
from evilpy.core.startup import library_features
from evilpy.core.system.paths import PathName, to_path
from evilpy.heap.arrays import ary_push, ary_values
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_text, str_text
from evilpy.heap.values import has_type, is_truthy
from evilpy.model.classes import new_module
from evilpy.vm.builtins import builtin
from evilpy.vm.evaluation import start_script
from evilpy.vm.machine import Machine
from evilpy.vm.variables import global_get
from structs.ruby26 import T_MODULE, T_STRING, Qnil

DLEXT = "so"  # the suffix of a C extension
# Features that today's Ruby has built in, so that requiring them does nothing.
PROVIDED = ("enumerator", "fiber", "rational", "complex", "thread", "ruby2_keywords", "set", "rubygems", "monitor")
# In CRuby these are files at the end of $LOAD_PATH, so a program's own file of the same name comes first.
STANDS_IN_FOR_FILES = ("json", "strscan", "stringio", "objspace")
PREREQUISITES = evil.PREREQUISITES | {"objspace": "core/object_space"}
OWN_STANDARD_LIBRARY = PACKAGE / "core" / "stdlib"  # plain Ruby, searched after $LOAD_PATH
STANDARD_LIBRARY = (
    "abbrev base64 bigdecimal bundler cgi continuation coverage csv date did_you_mean digest drb erb error_highlight "
    "etc fcntl fiddle fileutils find getoptlong io ipaddr irb json logger matrix minitest mkmf mutex_m net nkf "
    "open-uri open3 openssl optparse pathname prettyprint prism pstore psych pty racc rake random rbconfig rbs "
    "rdoc readline reline resolv rexml rinda ripper rss shellwords socket strscan syslog tempfile test "
    "time timeout tmpdir tsort un unicode_normalize uri yaml zlib"
)


class Found(NamedTuple):
    """What a searcher found: the entry for $LOADED_FEATURES, and how to load it."""

    feature: str
    load: Callable[[], object]


def candidates(vm: Machine, name: str) -> Iterator[str]:
    """The absolute paths that a name may stand for."""
    name = os.path.expanduser(name)
    if os.path.isabs(name) or name.startswith(("./", "../")):
        yield os.path.abspath(name)
        return
    for folder in ary_values(vm, global_get(vm, "$LOAD_PATH")):
        yield os.path.normpath(os.path.join(os.path.realpath(os.path.expanduser(to_path(vm, folder))), name))
    yield str(OWN_STANDARD_LIBRARY / name)


def find_builtin_library(vm: Machine, name: str) -> Found | None:
    name = name.removesuffix(".rb").removesuffix(".so")
    features = library_features(name)
    if features is None:
        return None
    return Found(f"<internal:{name}>", partial(_load_library, vm, name, features))


def find_builtin_feature(vm: Machine, name: str) -> Found | None:
    return None if name.partition(".")[0] in STANDS_IN_FOR_FILES else find_builtin_library(vm, name)


def _load_library(vm: Machine, name: str, features: list[str]) -> None:
    if name in PREREQUISITES:
        require(vm, vm.main, PREREQUISITES[name])
    load_features(vm, *features)


def find_script(vm: Machine, name: str) -> Found | None:
    path = next(filter(os.path.isfile, candidates(vm, name.removesuffix(".rb") + ".rb")), None)
    return Found(path, partial(run_script, vm, path)) if path else None


def find_extension(vm: Machine, name: str) -> Found | None:
    """`x.so` stands for the platform's own suffix. Nothing of evilpy.cext is imported until a library is found."""
    if name == "evilpy/cext":
        return Found(f"<internal:{name}>", lambda: import_module("evilpy.cext.runtime").runtime_of(vm))
    path = next(filter(os.path.isfile, candidates(vm, f"{name.removesuffix('.so')}.{DLEXT}")), None)
    return Found(path, lambda: import_module("evilpy.cext.loading").load_extension(vm, path)) if path else None


SEARCHERS = (find_builtin_feature, find_script, find_extension, find_builtin_library)
_LOADING: set[tuple[int, str]] = set()  # by Machine


def cannot_load(vm: Machine, name: str) -> Raise:
    is_standard = name.partition("/")[0] in STANDARD_LIBRARY.split()
    note = " (this part of Ruby's standard library is not supported by evilpy)" if is_standard else ""
    return Raise("LoadError", f"cannot load such file -- {name}{note}", path=new_text(vm, name))


def run_script(vm: Machine, path: str, wrapper: Value = 0) -> None:
    try:
        source = Path(path).read_bytes()
    except OSError:
        raise cannot_load(vm, path) from None
    vm.finish(start_script(vm, source, path, wrapper=wrapper))


def _identity(feature: str) -> str:
    """A file reached by two routes is loaded once."""
    return os.path.realpath(feature) if os.path.isabs(feature) else feature


def _is_loaded(vm: Machine, feature: str) -> bool:
    entries = ary_values(vm, global_get(vm, "$LOADED_FEATURES"))
    loaded = [str_text(vm, entry) for entry in entries if has_type(vm, entry, T_STRING)]
    name, identity = os.path.basename(feature), _identity(feature)
    return feature in loaded or any(_identity(entry) == identity for entry in loaded if entry.endswith(name))


@builtin("Kernel.#require")
def require(vm: Machine, self: Value, name: PathName) -> bool:
    found = next(filter(None, (search(vm, name) for search in SEARCHERS)), None)
    if not found:
        if name in PROVIDED or _is_loaded(vm, name.removesuffix(".rb") + ".rb"):
            return False
        raise cannot_load(vm, name)
    key = id(vm), _identity(found.feature)
    if key in _LOADING or _is_loaded(vm, found.feature):
        return False
    _LOADING.add(key)
    try:
        found.load()
    finally:
        _LOADING.discard(key)
    ary_push(vm, global_get(vm, "$LOADED_FEATURES"), new_text(vm, found.feature))
    return True


def _source_folder(vm: Machine) -> str | None:
    path = vm.caller().code.iseq.path
    if path == "-e" or path.startswith("(eval"):
        return None
    return os.path.dirname(os.path.realpath(os.path.join(STARTED_IN.get(path, ""), path)))


STARTED_IN: dict[str, str] = {}  # for a main script named by a relative path, the working directory at its start


@builtin("Kernel.#require_relative")
def require_relative(vm: Machine, self: Value, name: PathName) -> bool:
    folder = _source_folder(vm)
    if folder is None:
        raise Raise("LoadError", "cannot infer basepath")
    return require(vm, self, os.path.abspath(os.path.join(folder, name)))


@builtin("Kernel.#__dir__")
def source_folder(vm: Machine, self: Value) -> str | None:
    return "." if vm.caller().code.iseq.path == "-e" else _source_folder(vm)


@builtin("Kernel.#load")
def load(vm: Machine, self: Value, name: PathName, wrap: Value = Qnil) -> bool:
    path = name if name.startswith(("./", "../")) else next(filter(os.path.isfile, candidates(vm, name)), name)
    run_script(vm, path, wrap if has_type(vm, wrap, T_MODULE) else new_module(vm) if is_truthy(wrap) else 0)
    return True
