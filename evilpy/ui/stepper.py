"""Pauses Ruby between two instructions.

The code runs in a greenlet, and a pause is a switch out of it. So the prompt, or the next cell of a notebook, carries
on as usual while the frames wait.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

from greenlet import getcurrent, greenlet

from evilpy.api.errors import RubyError
from evilpy.api.ref import Ref
from evilpy.api.vm import VM
from evilpy.heap.errors import Raise
from evilpy.ui import probes
from evilpy.ui.errors import Failure
from evilpy.ui.results import Pause
from evilpy.vm.backtraces import qualified_name
from evilpy.vm.evaluation import binding_of
from evilpy.vm.frames import Frame
from evilpy.vm.tracing import add_tracer

type Goal = Literal["instruction", "line", "over", "out", "breakpoint", "stop"]
UNSEEN = "<internal:shell>"  # the path of code that the stepper passes over, as it does the core library
PLACE = re.compile(r".+:[1-9]\d{0,8}|(?:[A-Z][\w:]*[#.])?(?:[^\W\d]\w*[?!=]?|[-+*/%<>=!~^&|\[\]@]+)")


class Stepper:
    binding: Ref  # of the paused frame

    def __init__(self, vm: VM, source_lines: Callable[[str], list[str]]) -> None:
        self.vm = vm
        self.source_lines = source_lines
        self.breakpoints: list[str] = []
        self.frame: Frame | None = None
        self._goal: Goal = "breakpoint"
        self._depth = 0  # where the last pause was
        self._seen: dict[int, tuple[Frame, int, int]] = {}  # by depth: the frame, and its last line and pc
        self._prompt = self._paused = getcurrent()

    def _spelled_out(self, place: str, path: str) -> str:
        return f"{self.frame.code.iseq.path if self.frame else path}:{place}" if place.isdigit() else place

    def add_breakpoint(self, place: str, path: str) -> None:
        if not PLACE.fullmatch(place := self._spelled_out(place, path)):
            raise Failure(f"{place!r} is no place: give a method, as in Dog#speak, or a line, as in app.rb:12")
        if place not in self.breakpoints:
            self.breakpoints.append(place)

    def remove_breakpoint(self, place: str | None, path: str) -> None:
        if place is None:
            self.breakpoints.clear()
        elif (place := self._spelled_out(place, path)) in self.breakpoints:
            self.breakpoints.remove(place)
        else:
            raise Failure(f"there is no breakpoint at {place!r}")

    def paused_frame(self) -> Frame:
        if self.frame is None:
            raise Failure("nothing is paused: start with `step CODE`, or set a breakpoint with `break`")
        return self.frame

    def start(self, goal: Goal, action: Callable[[], Ref]) -> Ref | Pause:
        if self.frame:
            raise Failure("some code is paused already: `continue` it, or `stop` it")
        self._goal, self._paused = goal, greenlet(partial(self._trace_through, action))
        return self._switch()

    def resume(self, goal: Goal) -> Ref | Pause:
        self._goal, self._depth = goal, self.paused_frame().depth
        if goal in ("breakpoint", "stop") and not self.breakpoints:
            self.vm.machine.tracers.remove(self._trace)  # nothing can pause it again, so let it run at full speed
        return self._switch()

    def stop(self) -> None:
        with suppress(RubyError):
            self.resume("stop")

    def _switch(self) -> Ref | Pause:
        self._prompt, self.frame = getcurrent(), None
        outcome: Ref | str | Exception = self._paused.switch()
        if isinstance(outcome, BaseException):
            raise outcome
        if isinstance(outcome, Ref):
            return outcome
        frame = self.paused_frame()
        return probes.pause(self.vm, frame, self.binding, outcome, self.source_lines(frame.code.iseq.path))

    def _trace_through(self, action: Callable[[], Ref]) -> Ref | BaseException:
        add_tracer(self.vm.machine, self._trace)
        try:
            return action()
        except (Exception, KeyboardInterrupt) as error:
            return error
        finally:
            with suppress(ValueError):
                self.vm.machine.tracers.remove(self._trace)
            self._seen.clear()
            getcurrent().parent = self._prompt

    def _trace(self, frame: Frame) -> None:
        iseq = frame.code.iseq
        if iseq.core or iseq.path == UNSEEN or self._goal == "stop":
            return
        former, line, pc = self._seen.get(frame.depth, (None, 0, 0))
        self._seen[frame.depth] = frame, frame.line, frame.pc
        is_new_frame = former is not frame
        is_new_line = is_new_frame or line != frame.line or frame.pc <= pc
        reason = self._breakpoint_at(frame, is_new_frame) if is_new_line else ""
        if reason or self._has_arrived(frame, is_new_line, is_new_frame):
            self._pause(frame, reason)

    def _pause(self, frame: Frame, reason: str) -> None:
        self.binding = self.vm.ref(binding_of(self.vm.machine, frame))
        self.frame, self._paused = frame, getcurrent()
        for prepare in self.vm.machine.before_switch:
            prepare()
        self._prompt.switch(reason)
        if self._goal == "stop":
            raise Raise("Interrupt", "stopped")

    def _has_arrived(self, frame: Frame, is_new_line: bool, is_new_frame: bool) -> bool:
        match self._goal:
            case "instruction":
                return True
            case "line":
                return is_new_line
            case "over":
                return is_new_line and frame.depth <= self._depth
            case "out":
                return frame.depth < self._depth or (frame.depth == self._depth and is_new_frame)
        return False

    def _breakpoint_at(self, frame: Frame, is_new_frame: bool) -> str:
        iseq = frame.code.iseq
        here, methods = f"/{iseq.path}:{frame.line}", set()
        if is_new_frame and iseq.kind == "method" and frame.entry:
            methods = {iseq.name, qualified_name(self.vm.machine, frame.entry, iseq.name)}
        hits = (
            place for place in self.breakpoints if place in methods or here.endswith(f"/{place.removeprefix('./')}")
        )
        return next(hits, "")
