"""The kernels of one VM as machine code: their syntax, what each does to memory, and which are worth inlining."""

from __future__ import annotations

import ast
import linecache
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from evilpy.heap.memory import Column, Memory
from evilpy.jit.builder import FORM, Builder
from evilpy.jit.ir import BOOL, DOUBLE, INT, VOID, Field, Function
from evilpy.jit.passes import remove_dead_code

if TYPE_CHECKING:
    from evilpy.vm.machine import Machine

Kernel = Callable[..., Any]

TYPES = {"float": DOUBLE, "bool": BOOL, "None": VOID}
HEAPS = ("Heap", "Model", "Machine", "SymbolTable")  # annotations of the parameter that machine code does without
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
    types: list[str | None]  # None for the heap
    result: str
    function: Function | None = None
    size: int = 1 << 30
    can_fail: bool = True
    stored: set[object] = field(default_factory=lambda: {FORM})


class KernelLibrary:
    def __init__(self, vm: Machine, cells: Memory, suffix: str) -> None:
        self.suffix = suffix
        self.vm = vm
        self.mask = vm.memory.size - 1
        self.routines: dict[Kernel, Routine] = {}
        self._regions = {vm.memory: "heap", vm.scratch: "scratch", cells: "cells"}
        self._names = {id(column): name for name, column in vars(vm).items() if isinstance(column, memoryview)}
        self._taken: set[str] = set()
        self._fields: dict[int, Field] = {}

    def field(self, column: Column) -> Field:
        if id(column) not in self._fields:
            _, offset, code = access = next(m.accesses[id(column)] for m in self._regions if id(column) in m.accesses)
            region, name = self._regions[access.memory], self._names.get(id(column), "cell")
            self._fields[id(column)] = Field(region, offset, code, name, _family(region, name))
        return self._fields[id(column)]

    def routine(self, kernel: Kernel, inline_limit: int) -> Routine:
        from evilpy.jit.kernels import translate_alone

        if kernel not in self.routines:
            annotations = [str(kernel.__annotations__.get(each.arg)) for each in syntax_of(kernel).args.args]
            types = [None if name in HEAPS else TYPES.get(name, INT) for name in annotations]
            name = f"{kernel.__module__.rpartition('.')[2]}.{kernel.__name__}{self.suffix}"
            while name in self._taken:
                name += "'"
            self._taken.add(name)
            routine = self.routines[kernel] = Routine(name, types, TYPES.get(kernel.__annotations__["return"], INT))
            builder = Builder(Function(name), self.mask)
            function = builder.function
            function.is_kernel, function.result = True, routine.result
            facts = translate_alone(builder, self, kernel, types, inline_limit)
            remove_dead_code(function)
            function.can_fail |= facts.is_recursive
            routine.function, routine.can_fail, routine.stored = function, function.can_fail, builder.stored
            if not facts.has_loop and not facts.is_recursive:
                routine.size = sum(node.op != "jump" for node in function.nodes())
        return self.routines[kernel]


def _family(region: str, name: str) -> str:
    if region != "heap":
        return region
    if name.startswith("vm_") or name == "page_table":
        return "state"
    return FORM if name.startswith("RObject_") else name if name in ("flags", "klass") else DATA
