"""Installs a feature of the core library in a Machine: its classes, its builtins, and its methods written in Ruby."""

from __future__ import annotations

import importlib
import re
from functools import cache
from pathlib import Path

import evilpy
from evilpy.compiler.source import compile_source
from evilpy.core.outline import Body, Statement, bodies, signature
from evilpy.heap.heap import Value
from evilpy.model.boot import pin
from evilpy.model.classes import NO_ALLOCATOR, module_name, new_class, new_module, set_allocator, singleton_class
from evilpy.model.constants import const_entry, const_store
from evilpy.model.lookup import search_entry
from evilpy.model.methods import CFUNC, PRIVATE, PROTECTED, PUBLIC, UNDEF, add_method, entry_visibility, new_definition
from evilpy.model.mixins import include_module
from evilpy.vm.builtins import DECLARATIONS, Builtin, CoreMethod
from evilpy.vm.code import load_iseq
from evilpy.vm.definitions import ALWAYS_PRIVATE, MODULE_FUNCTION
from evilpy.vm.frames import new_cref, push_scope
from evilpy.vm.invocation import FRAME_PUSHED
from evilpy.vm.machine import Machine
from structs import ruby26
from structs.ruby26 import Qundef

PACKAGE = Path(evilpy.__file__).parent
VISIBILITIES = {"public": PUBLIC, "private": PRIVATE, "protected": PROTECTED, "module_function": MODULE_FUNCTION}
_NAME = re.compile(r"(.+?)(\.#|#|\.)(.+)")
_DIRECTIVE = re.compile(r"(alias|undef|unsupported|include|allocator) ([^\n]+)")


@cache
def _outline(feature: str) -> list[Body]:
    file = PACKAGE / f"{feature}.rb"
    return list(bodies(file.read_text(encoding="utf-8"))) if file.exists() else []


def load_features(vm: Machine, *features: str) -> None:
    """A feature is a path in the package without a suffix, such as `core/array/sorting`.

    Classes come first, then methods, then aliases and the other statements, so the order of features rarely matters.
    """
    outlines = [(feature, body, open_module(vm, body)) for feature in features for body in _outline(feature)]
    for feature in features:
        if (PACKAGE / f"{feature}.py").exists():
            _install_builtins(vm, f"evilpy.{feature.replace('/', '.')}")
    later = [
        (module, f"<internal:{feature}>", statement)
        for feature, body, module in outlines
        for statement in _install_methods(vm, module, f"<internal:{feature}>", body)
    ]
    for module, path, statement in sorted(later, key=lambda item: not _DIRECTIVE.match(item[2].text)):
        _run_statement(vm, module, path, statement)


def open_module(vm: Machine, body: Body) -> Value:
    outer, _, name = body.path.rpartition("::")
    namespace = vm.core_class(outer) if outer else vm.cObject
    entry = const_entry(vm, namespace, vm.intern(name))
    if entry and vm.const_value[entry] != Qundef:
        return vm.const_value[entry]
    module = new_module(vm) if body.kind == "module" else new_class(vm, vm.core_class(body.superclass or "Object"))
    const_store(vm, namespace, vm.intern(name), pin(vm, module))
    return module


def _function_definition(vm: Machine, name: str, handle: int, argc: int) -> int:
    definition = new_definition(vm, CFUNC, vm.intern(name), handle)
    vm.def_argc[definition] = argc
    return definition


def _synonym(vm: Machine, name: str, definition: int) -> int:
    """As in CRuby, `size` is the same function as `length` but no alias of it, unless `super` needs the first name."""
    handle = vm.def_body[definition]
    body = vm.functions[handle] if vm.def_type[definition] == CFUNC else None
    if body is None or (isinstance(body, CoreMethod) and "super" in body.source):
        return definition
    return _function_definition(vm, name, handle, vm.def_argc[definition])


def define_function(
    vm: Machine, klass: Value, names: list[str], body: Builtin | CoreMethod, argc: int, visibility: int
) -> None:
    vm.functions.append(body)
    for name in names:
        definition = _function_definition(vm, name, len(vm.functions) - 1, argc)
        is_private = visibility == MODULE_FUNCTION or name in ALWAYS_PRIVATE
        add_method(vm, klass, vm.intern(name), definition, PRIVATE if is_private else visibility)
        if visibility == MODULE_FUNCTION:
            add_method(vm, singleton_class(vm, klass), vm.intern(name), definition, PUBLIC)


def _install_builtins(vm: Machine, module_name: str) -> None:
    """A module may also have `install(vm)`, for constants and globals."""
    module = importlib.import_module(module_name)
    for full_names, body, private in DECLARATIONS[module_name]:
        places: dict[tuple[str, str], list[str]] = {}
        for match in filter(None, map(_NAME.fullmatch, full_names)):
            places.setdefault((match[1], match[2]), []).append(match[3])
        for (path, separator), names in places.items():
            klass = singleton_class(vm, vm.core_class(path)) if separator == "." else vm.core_class(path)
            visibility = MODULE_FUNCTION if separator == ".#" else PRIVATE if private else PUBLIC
            define_function(vm, klass, names, body, body.argc, visibility)
    if hasattr(module, "install"):
        module.install(vm)


def _install_methods(vm: Machine, module: Value, path: str, body: Body) -> list[Statement]:
    """Gives back the statements that define no method."""
    visibility, others = PUBLIC, []
    for statement in body.statements:
        if method := signature(statement):
            function = CoreMethod(statement.text, path, statement.line, module)
            klass = singleton_class(vm, module) if method.is_singleton else module
            define_function(
                vm, klass, [method.name], function, method.argc, PUBLIC if method.is_singleton else visibility
            )
        elif statement.text in VISIBILITIES:
            visibility = VISIBILITIES[statement.text]
        else:
            others.append(statement)
    return others


def _define_unsupported(vm: Machine, module: Value, name: str, path: str, line: int) -> None:
    short = name.removeprefix("self.")
    label = f"{module_name(vm, module)}{'#' if short == name else '.'}{short}"
    body = CoreMethod(f'def refuse(*) = Primitive.unsupported("{label}")', path, line, module)
    klass = module if short == name else singleton_class(vm, module)
    define_function(vm, klass, [short], body, -1, MODULE_FUNCTION if klass == vm.mKernel else PUBLIC)


def _run_statement(vm: Machine, module: Value, path: str, statement: Statement) -> None:
    """`alias a b`, `undef a, self.b`, `unsupported a, self.b`, `include M` and `allocator T_DATA` (or `nil`).

    Those are done without compiling.
    """
    directive = _DIRECTIVE.fullmatch(statement.text)
    match (directive[1], *directive[2].replace(",", "").split()) if directive else ():
        case "alias", name, original:
            entry, _ = search_entry(vm, module, module, vm.intern(original))
            if not entry:
                raise ValueError(f"{path}:{statement.line}: there is no {original} to alias")
            add_method(vm, module, vm.intern(name), _synonym(vm, name, vm.me_def[entry]), entry_visibility(vm, entry))
        case "undef", *names:
            for name in names:
                klass = singleton_class(vm, module) if name.startswith("self.") else module
                undefined = vm.intern(name.removeprefix("self."))
                add_method(vm, klass, undefined, new_definition(vm, UNDEF, undefined), PUBLIC)
        case "unsupported", *names:
            for name in names:
                _define_unsupported(vm, module, name, path, statement.line)
        case "include", name:
            include_module(vm, module, vm.core_class(name))
        case "allocator", kind:
            set_allocator(vm, module, NO_ALLOCATOR if kind == "nil" else getattr(ruby26, kind))
        case _:
            iseq = compile_source(statement.text.encode(), path, line=statement.line, core=True)
            push_scope(vm, load_iseq(vm, iseq), module, new_cref(vm, module, new_cref(vm, vm.cObject, 0)))
            vm.finish(FRAME_PUSHED)
