"""When code moves between the tiers: what is hot, and what has been outdated. Nothing here loads LLVM until it must."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

from evilpy.heap.errors import Corruption, Raise
from evilpy.heap.heap import STATE, Edit, Heap, Value
from evilpy.jit.profile import BOXED, BlockKind, Profiler, block_kind, kind_of
from evilpy.jit.report import REASONS, Report
from evilpy.jit.units import CALLED, MOST_PARAMETERS, Key, Target, Unit
from evilpy.model.caches import CONSTANTS
from evilpy.model.methods import BMETHOD, entry_kind
from evilpy.vm.backtraces import qualified_name
from evilpy.vm.frames import MAX_DEPTH, Frame, NativeFrames
from structs.evilvm import BASIC_OPERATORS
from structs.ruby26 import Qnil, Qundef
lazy from evilpy.jit.compiler import Compiler
lazy from evilpy.jit.roots import Unsettled
lazy from evilpy.jit.snapshots import Exit
lazy from evilpy.vm.machine import Machine

# Heat is a call or a turn of a loop, in the interpreter.
WARM = 40  # below this, code is not even looked at
STRIDE = 7  # code that has no unit yet is looked at this seldom
HOT = 300
WORTH_LOADING_LLVM = 5_000  # in all
PATIENCE = 40  # exits before a unit is made again
LONGEST_ISEQ = 5_000
MOST_VERSIONS = 8  # of one method, for different classes of self
COLLECTOR_WORTH_LLVM = 12 << 20  # bytes that Python has swept


class Jit:
    def __init__(self, vm: Machine, is_eager: bool) -> None:
        self.vm = vm
        self.is_eager = is_eager
        self.profiler = Profiler(vm)
        self.report = Report()
        self.targets: dict[Key, Target] = {}
        self.compiler: Compiler | None = None
        self.can_load = True
        self._heat = self._swept = 0
        self._kinds: dict[Value, set[int]] = {}
        self._causes: dict[Value, str] = {}
        self._assumed = self._assumptions()
        vm.hot_threshold, vm.run_optimized = 0 if is_eager else WARM, self.run_optimized
        vm.watch_code, vm.run_in_bulk = self.profiler.watch, self._run_in_bulk
        for code in vm.codes.values():
            self.profiler.watch(code)
        vm.collector.run_kernel = self._run_collector_kernel
        vm.collector.weak_holders.append(self._forget_dead)
        vm.caches.listeners.append(self._on_outdated)
        vm.write_listeners.append(self._on_write)
        vm.klass_listeners.append(self._disturb)
        vm.on_entry.append(self._on_entry)
        vm.on_reset.append(self._on_reset)

    # Getting hot

    def run_optimized(self, frame: Frame) -> int | None:
        vm = self.vm
        if vm.tampered != self._assumed[0]:
            self._on_entry()
        if vm.caches.missed is not None or vm.tracers or frame.depth >= MAX_DEPTH:  # only the interpreter counts
            return None
        key = self._key(frame)
        target = self.targets.get(key) or self.target(key)
        unit, code = target.unit, frame.code
        if not unit:
            stride = 1 if code.profile.has_unit or self.is_eager else STRIDE
            code.heat = vm.hot_threshold + 1 - stride
            extra, code.profile.extra_heat = code.profile.extra_heat, 0
            unit = self.warm(target, frame, self._urgency(target, frame) * stride + extra, stride + extra)
        return self.compiler.runtime.enter(unit, frame) if unit and self.compiler else None

    def _key(self, frame: Frame) -> Key:
        vm, code = self.vm, frame.code
        is_method = code.iseq.kind == "method"
        has_own_entry = is_method or (frame.is_lambda and frame.entry and entry_kind(vm, frame.entry) == BMETHOD)
        takes_few = code.iseq.parameters.size <= MOST_PARAMETERS
        if (
            frame.pc == 0
            and code.profile.starts_once
            and takes_few
            and not frame.env
            and (is_method or _is_in_own_scope(vm, frame))
        ):
            if has_own_entry:
                kind = self.specialisation(code.slot, kind_of(vm, frame.self))
                return Key(code.slot, CALLED, kind, frame.entry, frame.defined_class, frame.is_lambda)
            if frame.entry == vm.env_me[frame.outer]:
                return Key(code.slot, CALLED, is_lambda=frame.is_lambda)
        kind = self.specialisation(code.slot, kind_of(vm, frame.self))
        return Key(
            code.slot,
            frame.pc,
            kind,
            frame.entry,
            frame.defined_class,
            frame.is_lambda,
            frame.env != 0,
            self._blocks(frame.block),
        )

    def _blocks(self, block: Value) -> tuple[BlockKind, ...]:
        """Down to the first that is the program's own."""
        vm, kinds = self.vm, list[BlockKind]()
        while block != Qnil and len(kinds) < 4:
            kinds.append(block_kind(vm, block))
            code = vm.codes.get(kinds[-1][0])
            block = vm.env_block[vm.block_ep[block]] if code and code.iseq.core and not vm.tampered else Qnil
        return tuple(kinds)

    def specialisation(self, iseq: Value, kind: int) -> int:
        """The kind of self that a unit is made for, or none once there have been too many."""
        kinds = self._kinds.setdefault(iseq, set())
        kind |= BOXED * (kind == self.vm.cFloat)
        if len(kinds) < MOST_VERSIONS:
            kinds.add(kind)
        return kind if kind in kinds else 0

    def target(self, key: Key) -> Target:
        if key not in self.targets:
            vm, iseq = self.vm, self.vm.codes[key.iseq].iseq
            name = qualified_name(vm, key.entry, iseq.name) if key.entry and iseq.kind == "method" else iseq.name
            name = f"block in {name}" if iseq.kind == "block" else name
            name += "" if iseq.core else f" ({iseq.path}:{iseq.line})"
            name += "" if key.pc <= 0 else f" from instruction {key.pc}"
            self.targets[key] = Target(key, name, threshold=0 if self.is_eager else HOT)
        return self.targets[key]

    def warm(self, target: Target, frame: Frame, heat: float, count: int = 1) -> Unit | None:
        self._heat += count
        target.heat += heat
        if target.heat < target.threshold or not (
            self._heat > WORTH_LOADING_LLVM or self.is_eager or self.compiler or self.report.keeps_listings
        ):
            return None
        compiler = self._load()
        if compiler and len(frame.code.instructions) <= LONGEST_ISEQ:
            try:
                frame.code.profile.has_unit, frame.code.heat = True, WARM
                return compiler.compile(target, frame)
            except Exception as error:  # the interpreter can always go on, and meets a broken heap in its own place
                is_expected = self.vm.tampered or isinstance(error, Raise | Unsettled | MemoryError)
                if not is_expected and (self.is_eager or os.environ.get("EVILPY_DEBUG")):
                    raise
                self.report.counts["units refused"] += 1
        self.back_off(target)
        target.threshold = max(target.threshold, HOT << target.compilations)
        return None

    def _urgency(self, target: Target, frame: Frame) -> float:
        """What its caller would inline is better compiled as a part of that caller, which is about to be hot too."""
        if target.key.pc != CALLED or isinstance(frame.caller, NativeFrames):
            return 1
        caller = frame.caller
        for _ in range(6):
            if not caller.depth or isinstance(caller, NativeFrames):
                break
            if caller.code is frame.code and not frame.code.iseq.core:
                return 1
            caller = caller.caller
        return 1 if len(frame.code.instructions) > 70 else 0.15

    def _load(self) -> Compiler | None:
        if self.can_load and not self.compiler:
            try:
                self.compiler = Compiler(self)
            except (ImportError, OSError, RuntimeError) as error:
                self.can_load = False
                self.vm.hot_threshold = sys.maxsize
                print(f"evilpy: LLVM cannot be loaded, so Ruby is only interpreted: {error}", file=sys.stderr)
        return self.compiler

    def _run_collector_kernel(self, kernel: Callable[[Heap], Any]) -> None:
        self._swept += self.vm.vm_high_water[STATE] // 4
        compiler = self._load() if self._swept > COLLECTOR_WORTH_LLVM else self.compiler
        if not compiler:
            kernel(self.vm)
        elif compiler.run_kernel(kernel) == Qundef:
            table = self.vm.vm_generic_iv_tbl[STATE]
            raise Corruption(STATE, "generic_iv_tbl", table, "which the collector cannot read")

    def _run_in_bulk(self, kernel: Callable[..., Value], words: tuple[int, int, int]) -> Value:
        compiler = self._load()
        result = compiler.run_kernel(kernel, words) if compiler else Qundef
        return 0 if result == Qundef else self.vm.keep(result)

    def patience(self, target: Target) -> int:
        return (2 if self.is_eager else PATIENCE) << min(target.compilations, 20)

    def back_off(self, target: Target) -> None:
        """Each time that a target loses its unit, it must get twice as hot again for the next."""
        target.compilations += 1
        target.heat, target.threshold = 0, (1 if self.is_eager else HOT / 10) * 2 ** min(target.compilations, 20)

    # Getting outdated

    def _units(self) -> list[Unit]:
        return [target.unit for target in self.targets.values() if target.unit] if self.compiler else []

    def _drop(self, unit: Unit, reason: str, cause: str) -> None:
        assert self.compiler
        self.compiler.drop(unit)
        self.report.add_deoptimisation(unit.target.name, "", reason, cause)

    def _on_outdated(self, classes: set[Value]) -> None:
        for unit in self._units():
            if version := next((version for version in unit.versions if version.klass in classes), None):
                subject = "a constant" if version.klass == CONSTANTS else version.name
                self._causes[version.klass] = f"{subject} was changed {self._how()}"
                self._drop(unit, "it was outdated", self._causes[version.klass])

    def _how(self) -> str:
        place, journal = self.vm.location(), self.vm.journal
        return f"by {journal[-1].action} at {place}" if journal and journal[-1].location == place else f"at {place}"

    def note_exit(self, unit: Unit, exit_: Exit, reason: str) -> None:
        cause = self._causes.get(exit_.version.klass, "") if exit_.version else ""
        self.report.add_deoptimisation(unit.target.name, exit_.place, REASONS[reason], cause)

    def _assumptions(self) -> tuple[bool, bytes]:
        vm = self.vm
        return vm.tampered, vm.vm_redefined_flag[STATE : STATE + 2 * len(BASIC_OPERATORS) : 2].tobytes()

    def _disturb(self) -> None:
        if self.compiler:
            self.compiler.runtime.disturb()

    def _on_write(self, edit: Edit) -> None:
        self._disturb()
        self._check_assumptions(f"{edit.action} at {edit.location}")

    def _on_entry(self) -> None:
        self._disturb()
        self._check_assumptions("a write to the heap's bytes")
        if self.compiler:
            self.compiler.reset_stack_limit()

    def _check_assumptions(self, cause: str) -> None:
        if self._assumed != (now := self._assumptions()):
            reason = "the heap now needs checking" if now[0] != self._assumed[0] else "an operator's flag changed"
            self._assumed = now
            for unit in self._units():
                self._drop(unit, reason, cause)

    def _on_reset(self) -> None:
        self._disturb()
        for unit in self._units():
            self._drop(unit, "the heap was restored", "an undo")
        self.targets.clear()
        self._kinds.clear()
        self._assumed = self._assumptions()

    def _forget_dead(self) -> None:
        """Machine code does not keep objects alive unless it is running."""
        is_live = self.vm.collector.is_live
        for unit in self._units():
            if not all(map(is_live, unit.constants)) and self.compiler:
                self.compiler.drop(unit)
        for key in [
            key for key in self.targets if not all(map(is_live, filter(None, (key.iseq, key.entry, key.kind & ~1))))
        ]:
            if (dead := self.targets.pop(key).unit) and self.compiler:
                self.compiler.drop(dead)
        self._kinds = {iseq: kinds for iseq, kinds in self._kinds.items() if is_live(iseq)}


def _is_in_own_scope(vm: Machine, frame: Frame) -> bool:
    """Whether a frame is of a block that runs where it was written, unlike one under instance_eval."""
    return frame.code.iseq.kind == "block" and frame.cref == vm.env_cref[frame.outer]
