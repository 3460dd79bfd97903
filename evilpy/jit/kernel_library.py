"""The kernels of one VM as machine code: their syntax, what each does to memory, and which are worth inlining."""

from __future__ import annotations

import ast
import linecache
import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from evilpy import disk_cache
from evilpy.heap import marking
from evilpy.heap.memory import Column, Memory
from evilpy.jit import backend
from evilpy.jit.builder import FORM, Builder
from evilpy.jit.ir import BOOL, DOUBLE, INT, VOID, Field, Function
from evilpy.jit.llvm_text import FunctionText, ModuleText
from evilpy.jit.passes import remove_dead_code
lazy from evilpy.jit.kernels import translate_alone
lazy from evilpy.vm.machine import Machine

Kernel = Callable[..., Any]

TYPES = {"float": DOUBLE, "bool": BOOL, "None": VOID}
HEAPS = ("Heap", "Model", "Machine", "SymbolTable")  # annotations of the parameter that machine code does without
# What a kernel may read of the heap besides its columns. Only `tampered` changes, and it has two libraries.
CONSTANT_ATTRIBUTE = re.compile(r"[cm][A-Z]\w+|tampered|limit|marks_start|mark_stack_start|mark_stack_end")
RESERVE = 1 << 18  # machine code stops this far short of the limit, so that Python has room to take over its frames
INLINE_LIMIT, COLLECTOR_INLINE_LIMIT = 36, 250  # the sizes up to which a kernel is inlined
DATA = "data"  # the family of all that `heap.word` may reach


@cache
def syntax_of(kernel: Kernel) -> ast.FunctionDef:
    """inspect.getsource would do, at several times the cost."""
    first, *rest = linecache.getlines(kernel.__code__.co_filename)[kernel.__code__.co_firstlineno - 1 :]
    margin, lines, in_body = len(first) - len(first.lstrip()), [first], not first.lstrip().startswith("@")
    for line in rest:
        if line[: margin + 1].strip() not in ("", ")", "#"):
            if in_body:
                break
            in_body = line.lstrip().startswith("def ")
        lines.append(line)
    definition = ast.parse(textwrap.dedent("".join(lines))).body[0]
    assert isinstance(definition, ast.FunctionDef)
    return definition


@dataclass(eq=False)
class Routine:
    """A kernel translated by itself. Until that is done, which only recursion can notice, these are the worst cases."""

    name: str
    size: int = 1 << 30  # of its IR, if it may be inlined
    can_fail: bool = True
    stored: set[object] = field(default_factory=lambda: {FORM})  # families
    callees: list[str] = field(default_factory=list)
    code: str | bytes = ""  # LLVM's text, and object code once something has called it


@cache
def signature_of(kernel: Kernel) -> tuple[list[str | None], str]:
    """The types of the parameters, with None for the heap, and of the result."""
    names = kernel.__code__.co_varnames[: kernel.__code__.co_argcount]
    annotations = [kernel.__annotations__[name] for name in names]
    types = [None if name in HEAPS else TYPES.get(name, INT) for name in annotations]
    return types, TYPES.get(kernel.__annotations__["return"], INT)


class KernelLibrary:
    """Kernels are the VM's own, so their machine code is kept on disk for the next run."""

    def __init__(self, vm: Machine, cells: Memory, symbols: dict[str, int]) -> None:
        self.vm = vm
        self.mask = vm.memory.size - 1
        self.symbols = dict(symbols)
        self.constants = {name: getattr(vm, name) for name in dir(vm) if CONSTANT_ATTRIBUTE.fullmatch(name)}
        self.constants["limit"] -= RESERVE
        self._regions = {vm.memory: "heap", vm.scratch: "scratch", cells: "cells"}
        self._names = {id(column): name for name, column in vars(vm).items() if isinstance(column, memoryview)}
        self._fields: dict[int, Field] = {}
        self._variant = self.constants, backend.host()
        self._routines = {row[0]: Routine(*row) for row in disk_cache.load("kernels", self._variant) or ()}
        self._has_news = False
        self._libraries: list[object] = []

    def field(self, column: Column) -> Field:
        if id(column) not in self._fields:
            _, offset, code = access = next(m.accesses[id(column)] for m in self._regions if id(column) in m.accesses)
            region, name = self._regions[access.memory], self._names.get(id(column), "cell")
            self._fields[id(column)] = Field(region, offset, code, name, _family(region, name))
        return self._fields[id(column)]

    def routine(self, kernel: Kernel) -> Routine:
        name = _name_of(kernel)
        if name not in self._routines:
            self._routines[name] = Routine(name)
            try:
                self._translate(kernel, self._routines[name])
            except BaseException:
                del self._routines[name]
                raise
        return self._routines[name]

    def _translate(self, kernel: Kernel, routine: Routine) -> None:
        builder = Builder(Function(routine.name), self.mask)
        function, is_collector = builder.function, kernel.__module__ == marking.__name__
        function.is_kernel, function.result = True, signature_of(kernel)[1]
        facts = translate_alone(builder, self, kernel, COLLECTOR_INLINE_LIMIT if is_collector else INLINE_LIMIT)
        remove_dead_code(function)
        function.can_fail |= facts.is_recursive or not function.parameters  # as the trampoline from Python expects
        routine.can_fail, routine.stored = function.can_fail, builder.stored
        routine.callees = [node.data.name for node in function.nodes() if node.op == "kernel"]
        if not facts.has_loop and not facts.is_recursive:
            routine.size = sum(node.op != "jump" for node in function.nodes())
        module = ModuleText()
        FunctionText(module, function, routine.name)
        routine.code, self._has_news = str(module), True

    def link(self, names: Iterable[str]) -> None:
        """Puts these routines, and all that they call, among the symbols."""
        wanted, work = {}, list(names)
        while work:
            if (name := work.pop()) not in self.symbols and name not in wanted:
                wanted[name] = self._routines[name]
                work += wanted[name].callees
        self.load(wanted.values(), list(wanted))

    def load(self, routines: Iterable[Routine], exports: list[str]) -> None:
        objects = []
        for routine in routines:
            routine = self._routines.setdefault(routine.name, routine)
            if isinstance(routine.code, str):
                routine.code, self._has_news = backend.object_code(routine.code), True
            objects.append(routine.code)
        if objects:
            library = backend.load(objects, self.symbols, exports)
            self._libraries.append(library)
            self.symbols |= {name: library[name] for name in exports}
        if self._has_news:
            self._has_news = False
            disk_cache.store("kernels", self._variant, [(*vars(each).values(),) for each in self._routines.values()])


@cache
def _name_of(kernel: Kernel) -> str:
    captured = [getattr(cell.cell_contents, "__name__", cell.cell_contents) for cell in kernel.__closure__ or ()]
    return ".".join(map(str, (kernel.__module__.removeprefix("evilpy."), kernel.__qualname__, *captured)))


def _family(region: str, name: str) -> str:
    if region != "heap":
        return region
    if name.startswith("vm_") or name == "page_table":
        return "state"
    return FORM if name.startswith("RObject_") else name if name in ("flags", "klass") else DATA
