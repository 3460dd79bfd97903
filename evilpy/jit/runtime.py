"""Running machine code, and what Python does when machine code calls on it.

While machine code runs, one Segment stands in the chain of frames for all of its frames. When a guard fails, the unit's
frames are rebuilt and the interpreter finishes them, while its callers wait. When something must see or change all
frames, or unwind through them, the Segment thaws: all are rebuilt, and each unit just returns when its turn comes.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from typing import Any

from evilpy.heap.errors import Raise
from evilpy.heap.heap import WORD, Value
from evilpy.jit.shadow_stack import CALLBACK, FIRST_FRAME, HANDED_OVER, IS_DISTURBED, RESULT, TOP, Buffer
from evilpy.jit.snapshots import Exit, Rebuilder, Snapshot
from evilpy.jit.ticker import keep_ticking
from evilpy.jit.units import CALLED, Call, Key, Pause, Request, Unit
from evilpy.vm.code import ENTERED, SWITCHED
from evilpy.vm.exceptions import as_unwind
from evilpy.vm.frames import Frame, NativeFrames
from evilpy.vm.interpreter import run, safepoint
from evilpy.vm.unwinding import leave_frame
from structs.ruby26 import Qnil
lazy from evilpy.jit.compiler import Compiler

# Machine code that calls the interpreter nests it. Past this depth the machine code gives way instead.
DEEPEST_NESTING = 100
POINT_MASK = (1 << 32) - 1


class Segment(NativeFrames):
    __slots__ = ("buffer", "error", "floor", "is_thawed", "root_result", "runtime", "signal", "words")

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.buffer = Buffer()
        self.words = self.buffer.words

    def start(self, frame: Frame, values: list[Value]) -> None:
        self.caller, self.root_result, self.stack = frame.caller, frame.result, []
        self.is_thawed, self.signal, self.floor = False, SWITCHED, len(self.runtime.vm.handles)
        self.error: BaseException | None = None
        words = self.words
        words[IS_DISTURBED], words[FIRST_FRAME - 1] = 0, frame.caller.depth << 32
        for index, value in enumerate(values, FIRST_FRAME):
            words[index] = value

    @property
    def top(self) -> int:
        return (self.words[TOP] - self.buffer.base) // WORD

    @property
    def depth(self) -> int:  # type: ignore[override]
        return self.words[(self.words[TOP] - self.buffer.base) // WORD - 1] >> 32

    def __getattr__(self, name: str) -> Any:
        """A handler takes the Segment for the frame that runs its instruction."""
        return getattr(next(self.peek() if not self.is_thawed else iter([self.caller])), name)

    def _waiting(self) -> Iterator[tuple[Unit, Any, int]]:
        """Each unit, the point at which it waits and the end of its frame, innermost first."""
        end = FIRST_FRAME if self.is_thawed else self.top
        while end > FIRST_FRAME:
            unit, point = self.runtime.points[self.words[end - 1] & POINT_MASK]
            yield unit, point, end
            end -= unit.size

    def _word(self, unit: Unit, end: int, place: int) -> int:
        return self.words[end - unit.size + place if place >= 0 else end - 1 - place]

    def rebuild(self, unit: Unit, snapshot: Snapshot, end: int, caller: Frame) -> list[Frame]:
        depth = self.words[end - unit.size - 1] >> 32
        return Rebuilder(self.runtime.vm, snapshot, lambda place: self._word(unit, end, place)).build(caller, depth)

    def peek(self) -> Iterator[Frame]:
        for unit, point, end in self._waiting():
            yield from reversed(self.rebuild(unit, point.snapshot, end, self))

    def program_env(self) -> int | None:
        for unit, point, end in self._waiting():
            own = (each for each in reversed(point.snapshot.activation.chain) if not each.code.iseq.core)
            if scope := next(own, None):
                while scope.home and not scope.env:
                    scope = scope.home
                if not (env := scope.env or scope.outer):
                    return 0
                return env.data if env.op == "const" else self._word(unit, end, point.snapshot.places[env])
        return None

    def thaw(self) -> None:
        top, result = self.caller, self.root_result
        for unit, point, end in reversed(list(self._waiting())):
            frames = self.rebuild(unit, point.snapshot, end, top)
            frames[0].result, top = result, frames[-1]
            result = self.result_after(unit, point, end)
        self.caller, self.root_result, self.is_thawed, self.words[IS_DISTURBED] = top, result, True, 1

    def result_after(self, unit: Unit, point: Any, end: int) -> Value:
        """What the call at a point gives in place of its callee's result, or 0."""
        node = getattr(point, "result", None)
        return self._word(unit, end, point.snapshot.places[node]) if node else 0

    def mark(self) -> None:
        collector, units = self.runtime.vm.collector, set()
        collector.mark((self.root_result, *self.stack))
        for unit, point, end in self._waiting():
            snapshot = point.snapshot
            collector.mark([self._word(unit, end, place) for place in snapshot.references])
            for env in snapshot.envs:
                collector.mark_env(env.data if env.op == "const" else self._word(unit, end, snapshot.places[env]))
            units.add(unit)
        for unit in units:
            collector.mark(unit.constants)


class Runtime:
    def __init__(self, compiler: Compiler, enter_address: int) -> None:
        self.compiler = compiler
        self.vm = compiler.vm
        self.points: dict[int, tuple[Unit, Any]] = {}
        self.running: set[Segment] = set()  # in any fiber
        self._spare: list[Segment] = []
        self._enter = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p)(enter_address)
        self._callback = ctypes.CFUNCTYPE(None)(self._serve)
        compiler.cell_words[CALLBACK] = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        keep_ticking(self)
        self._servers = {Exit: self._exit, Call: self._call, Request: self._request, Pause: self._pause}

    def disturb(self) -> None:
        """Machine code that is waiting must not go on: a klass word or raw bytes have changed under it."""
        for segment in self.running:
            segment.words[IS_DISTURBED] = 1

    def enter(self, unit: Unit, frame: Frame) -> int:
        """Runs the top frame as machine code. The result tells the interpreter what to do next, as a handler's does."""
        vm, segment = self.vm, self._spare.pop() if self._spare else Segment(self)
        segment.start(frame, _passed(unit.target.key, frame))
        vm.frame = segment
        self.running.add(segment)
        try:
            value = self._enter(unit.address, segment.buffer.base + FIRST_FRAME * WORD)
            if value != HANDED_OVER:
                leave_frame(vm, frame, value)
                return SWITCHED
            if vm.frame is segment:  # an exception ended the callback before it had begun
                self._hand_over(segment, Raise("Interrupt", ""))
            if segment.error:
                raise segment.error
            return segment.signal
        finally:
            if vm.frame is segment:
                vm.frame = frame.caller
            self.running.remove(segment)
            self._spare.append(segment)

    def _serve(self) -> None:
        vm = self.vm
        segment: Segment = vm.frame  # type: ignore[assignment]
        try:
            end, was_tampered = segment.top, vm.tampered
            unit, point = self.points[segment.words[end - 1] & POINT_MASK]
            self._servers[type(point)](segment, unit, point, end)  # type: ignore[operator]
            if vm.frame is segment and vm.interrupt[0] and not vm.postponed:
                del vm.handles[segment.floor :]
                safepoint(vm)
            if (
                vm.frame is not segment
                or segment.words[IS_DISTURBED]
                or vm.postponed
                or vm.tracers
                or vm.tampered != was_tampered
            ):
                self._hand_over(segment, None)
            else:
                for index, value in enumerate(segment.stack, end):
                    segment.words[index] = value
                segment.words[RESULT] = segment.stack[0] if segment.stack else Qnil
                segment.stack.clear()
                del vm.handles[segment.floor :]
        except (Exception, KeyboardInterrupt) as error:
            vm.frame = segment
            self._hand_over(segment, as_unwind(vm, error))
        except BaseException as error:  # a fiber is being abandoned, perhaps in the middle of a collection
            segment.error, vm.frame = error, segment.caller

    def _hand_over(self, segment: Segment, error: Any) -> None:
        """Thaws a Segment and takes it out of the chain. Frames that were pushed on it stay on top."""
        vm = self.vm
        segment.error = error
        try:
            segment.thaw()
        except Raise as failure:  # the heap is too broken to hold the frames' variables
            segment.error = failure
        if vm.frame is segment:
            vm.frame = segment.caller
            vm.frame.stack += [] if error else [segment.root_result or value for value in segment.stack]
            return
        lowest = vm.frame
        while lowest.caller is not segment:
            lowest = lowest.caller
        lowest.caller, lowest.result = segment.caller, lowest.result or segment.root_result

    def _finish(self, segment: Segment) -> None:
        """Runs the frames that were pushed on a Segment, unless it is better that the Segment gives way to them."""
        if self.vm.frame is not segment:
            if self.vm.nesting < DEEPEST_NESTING:
                segment.stack.append(run(self.vm, segment))
            else:
                segment.signal = ENTERED

    def _exit(self, segment: Segment, unit: Unit, point: Exit, end: int) -> None:
        vm = self.vm
        frames = segment.rebuild(unit, point.snapshot, end, segment)
        segment.words[TOP] -= unit.size * WORD
        vm.frame = frames[-1]
        self.compiler.note_exit(unit, point)
        if segment.top > FIRST_FRAME and point.reason != "stack" and vm.nesting < DEEPEST_NESTING:
            segment.stack.append(run(vm, segment, SWITCHED))

    def _call(self, segment: Segment, unit: Unit, point: Call, end: int) -> None:
        """The callee has no machine code yet."""
        vm = self.vm
        assert point.target
        key, code = point.target.key, vm.codes[point.target.key.iseq]
        count = code.iseq.parameters.size
        receiver, second, *variables = segment.words[end : end + 2 + count].tolist()
        variables += [Qnil] * (len(code.iseq.locals) - count)
        if code.iseq.kind == "method":
            scope = 0, second, key.entry, key.defined_class, point.target.cref
        else:
            method = (key.entry, key.defined_class) if key.entry else (vm.env_me[second], vm.env_defined_class[second])
            scope = second, vm.env_block[second], *method, vm.env_cref[second]
        vm.frame = Frame(code, segment, receiver, variables, *scope)
        vm.frame.is_lambda = key.is_lambda
        self.compiler.jit.warm(point.target, vm.frame, 1)
        self._finish(segment)

    def _request(self, segment: Segment, unit: Unit, point: Request, end: int) -> None:
        segment.stack = segment.words[end : end + point.operands].tolist()
        for note in point.notes:
            note(segment)
        point.handler(self.vm, segment, point.operand)
        self._finish(segment)

    def _pause(self, segment: Segment, unit: Unit, point: Pause, end: int) -> None:
        if not point.way:  # a C function has returned
            if segment.words[end] == HANDED_OVER:
                error, self.vm.pending_unwind = self.vm.pending_unwind, None
                raise error or Raise("TypeError", f"{point.name} returned Qundef")
            segment.stack.append(segment.words[end])


def _passed(key: Key, frame: Frame) -> list[Value]:
    """The words that a unit starts from; roots.py reads them."""
    if key.pc == CALLED:
        second = frame.block if frame.code.iseq.kind == "method" else frame.outer
        return [frame.self, second, *frame.locals[: frame.code.iseq.parameters.size]]
    variables = () if frame.env else frame.locals
    return [frame.outer, frame.env, frame.cref, frame.self, frame.block, *variables, *frame.stack]
