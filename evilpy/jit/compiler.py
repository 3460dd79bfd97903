"""Makes, keeps and drops the machine code of one VM. Importing this loads LLVM."""

from __future__ import annotations

import ctypes
import itertools
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from evilpy.compiler.iseq import Instruction
from evilpy.heap.heap import WORD, Value
from evilpy.heap.memory import Memory
from evilpy.jit import backend
from evilpy.jit.drafts import DraftText, fuel_for, is_worth_drafting
from evilpy.jit.fallback import MOST_NOTED
from evilpy.jit.flow import Flow
from evilpy.jit.ir import Function, listing
from evilpy.jit.kernel_library import KernelLibrary, Routine
from evilpy.jit.llvm_text import FunctionText, ModuleText
from evilpy.jit.passes import place_version_guards, remove_dead_code
from evilpy.jit.profile import Site, kind_of
from evilpy.jit.report import Compilation
from evilpy.jit.roots import translate
from evilpy.jit.runtime import Runtime
from evilpy.jit.shadow_stack import C_STACK_LIMIT, FIRST_CELL, HEAP_BASE, SCRATCH_BASE, TRAMPOLINES
from evilpy.jit.snapshots import Exit
from evilpy.jit.units import Key, Target, Unit
from evilpy.vm.code import Code
from evilpy.vm.frames import Frame
lazy from evilpy.jit.tiers import Jit

CELLS_SIZE = 1 << 26
ENTRY_POINTS = ["enter", "interpret", "run_kernel", "to_python", "to_c"]
PASSES = {"placing version guards": place_version_guards, "removing dead code": remove_dead_code}
TOLERANT = 2  # the blame at which an instruction gets a slow path in place of its exits


class Compiler:
    def __init__(self, jit: Jit) -> None:
        self.jit = jit
        self.vm = vm = jit.vm
        self.profiler = jit.profiler
        self.is_eager = jit.is_eager
        self.cells = Memory(CELLS_SIZE)
        self.cell_words = self.cells.view("q")
        self.cell_words[HEAP_BASE], self.cell_words[SCRATCH_BASE] = vm.memory.base, vm.scratch.base
        self._next_cell = FIRST_CELL
        self._tables: dict[Unit, list[tuple[int, int]]] = {}
        self._spare_tables: list[int] = []
        base = self.cells.base
        self._symbols = {"cells": base, "heap_base": base + HEAP_BASE, "scratch_base": base + SCRATCH_BASE}
        self._libraries: dict[bool, KernelLibrary] = {}
        self.kernels.load([Routine("trampolines", code=TRAMPOLINES)], ENTRY_POINTS)
        self._symbols = dict(self.kernels.symbols)
        self.runtime = Runtime(self, self._symbols["enter"])
        self._run_kernel = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(self._symbols["run_kernel"])
        self._point_numbers = itertools.count(1)
        self._dropped: list[Unit] = []
        self.blame: Counter[tuple[object, ...]] = Counter()
        self.irregular_tables: set[int] = set()  # of classes whose objects keep their variables in different forms

    @property
    def kernels(self) -> KernelLibrary:
        """Once the heap may be unsound, kernels verify what they read."""
        if self.vm.tampered not in self._libraries:
            self._libraries[self.vm.tampered] = KernelLibrary(self.vm, self.cells, self._symbols)
        return self._libraries[self.vm.tampered]

    # What the translator asks

    def flow(self, code: Code) -> Flow:
        if code.profile.flow is None:
            code.profile.flow = Flow(code.iseq)
        flow: Flow = code.profile.flow
        return flow

    def has_failed(self, site: tuple[object, ...]) -> bool:
        return self.blame[site] >= TOLERANT

    def is_heavy(self, code: Code) -> bool:
        """Whether a call costs little beside the callee's own work."""
        return self.flow(code).has_loop or self.flow(code).has_block

    def called_target(self, key: Key, cref: int = 0) -> Target:
        target = self.jit.target(key._replace(kind=self.jit.specialisation(key.iseq, key.kind)))
        target.cref = cref or target.cref
        if not target.cell:
            target.cell = self._allocate(WORD)
            self.cell_words[target.cell] = target.unit.address if target.unit else self._symbols["interpret"]
        return target

    def new_table(self, unit: Unit, size: int) -> int:
        table = self._spare_tables.pop() if self._spare_tables else self._allocate(size)
        self._tables.setdefault(unit, []).append((table, size))
        return table

    def _allocate(self, size: int) -> int:
        if self._next_cell + size > CELLS_SIZE:
            raise MemoryError
        self._next_cell += size
        return self._next_cell - size

    def reset_stack_limit(self) -> None:
        """The next entry sets it, since that may be on another thread."""
        self.cell_words[C_STACK_LIMIT] = 0

    # Making code

    def compile(self, target: Target, frame: Frame) -> Unit:
        began = time.process_time()
        self._free_dropped()
        t = translate(self, target, frame)
        unit, function = t.unit, t.function
        unit.size = len(t.frame_places) + 1
        record = Compilation(target.name, _count_guards(function))
        self._show(record, "translation", function)
        for name, run_pass in PASSES.items():
            run_pass(function)
            self._show(record, name, function)
        self.kernels.link([node.data.name for node in function.nodes() if node.op == "kernel"])
        if is_worth_drafting(function) and not self.jit.report.keeps_listings:
            unit.draft, unit.tank = function, self._allocate(WORD)
            self.cell_words[unit.tank] = unit.fuel = fuel_for(function)
        text = self._install(unit, function)
        record.guards_after, record.seconds = _count_guards(function), time.process_time() - began
        record.machine_code = backend.assembly(text) if self.jit.report.keeps_listings else ""
        self.jit.report.add_compilation(record)
        return unit

    def _install(self, unit: Unit, function: Function) -> str:
        def register(point: Any) -> int:
            unit.points.append(next(self._point_numbers))
            self.runtime.points[unit.points[-1]] = unit, point
            return unit.points[-1]

        module, symbols = ModuleText(), self.kernels.symbols
        if unit.draft:
            DraftText(module, function, unit, register)
        else:
            FunctionText(module, function, "unit", unit.size, register)
        code = (backend.draft_code if unit.draft else backend.object_code)(text := str(module))
        library = backend.load([code], {name: symbols[name] for name in module.declarations.keys() & symbols}, ["unit"])
        unit.libraries.append(library)
        unit.address, unit.target.unit = library["unit"], unit
        if unit.target.cell:
            self.cell_words[unit.target.cell] = unit.address
        return text

    def _finish_draft(self, unit: Unit) -> None:
        """Frames that are still in the draft go on there, with more fuel."""
        if unit.tank:
            self.cell_words[unit.tank] = unit.fuel
        if unit.draft and unit.target.unit is unit:
            began, function, unit.draft = time.process_time(), unit.draft, None
            self._install(unit, function)
            self._clear_tables()
            self.jit.report.counts["drafts finished"] += 1
            self.jit.report.counts["milliseconds compiling"] += round((time.process_time() - began) * 1000)

    def _clear_tables(self) -> None:
        for table, size in itertools.chain.from_iterable(self._tables.values()):
            self.cells.bytes[table : table + size] = bytes(size)

    def _show(self, record: Compilation, stage: str, function: Function) -> None:
        if self.jit.report.keeps_listings:
            record.stages[stage] = listing(function)

    def run_kernel(self, kernel: Callable[..., Any], words: tuple[int, int, int] = (0, 0, 0)) -> Value:
        """Runs one that can give up, from Python. Gives its result, or Qundef if it does."""
        name = self.kernels.routine(kernel).name
        self.kernels.link([name])
        result: Value = self._run_kernel(self.kernels.symbols[name], *words)
        return result

    # Dropping code

    def drop(self, unit: Unit) -> None:
        """Nothing enters the unit again. Frames that are in it go on, under its own guards."""
        target = unit.target
        if target.unit is unit:
            target.unit = None
            if target.cell:
                self.cell_words[target.cell] = self._symbols["interpret"]
            self._clear_tables()
            self._dropped.append(unit)
            self.jit.back_off(target)

    def _free_dropped(self) -> None:
        while self._dropped and not self.runtime.running:
            unit = self._dropped.pop()
            self._spare_tables += (table for table, _ in self._tables.pop(unit, ()))
            for number in unit.points:
                del self.runtime.points[number]
            unit.libraries.clear()

    def note_exit(self, unit: Unit, exit_: Exit) -> None:
        reason, _, detail = exit_.reason.partition(" ")
        if reason in ("hot", "stack"):  # a draft's frames are large
            self._finish_draft(unit)
        if reason == "hot":
            return
        self.jit.note_exit(unit, exit_, reason)
        if reason == "version":
            self.drop(unit)
        elif reason not in ("stack", "unwind", "unsupported"):
            if reason == "form":
                self.irregular_tables.add(int(detail))
            elif exit_.site not in unit.blamed:
                # A new class or an untaken branch reaches the profile, so the next version will know of it anyway.
                self.blame[exit_.site] += 1 if reason in ("class", "cold") else TOLERANT
                unit.blamed.add(exit_.site)
            self._miss(unit)

    def note_operands(self, unit: Unit, site: Site, seen: int, instruction: Instruction, frame: Frame) -> None:
        """Keeps the profile of a call that machine code leaves to Python, in case that teaches something."""
        if len(site.seen) < MOST_NOTED:
            count = instruction.operand.argc + (instruction.name not in ("invokeblock", "invokebuiltin"))
            site.seen[tuple([kind_of(self.vm, value) for value in frame.stack[: min(count, 3)]])] = None
        if len(site.seen) != seen:
            self._miss(unit)

    def _miss(self, unit: Unit) -> None:
        unit.misses += 1
        if unit.misses == self.jit.patience(unit.target):
            self.drop(unit)


def _count_guards(function: Function) -> int:
    return sum(node.op == "assert_version" for node in function.nodes())
