"""The events behind TracePoint, worked out by a tracer from each instruction that the program runs.

The core library stands for C: a call into it is one c_call, and what it does inside is not reported.
"""

from __future__ import annotations

from typing import NamedTuple

from evilpy.compiler.iseq import CallInfo, Iseq
from evilpy.core.objects.signatures import iseq_signature
from evilpy.heap.errors import Raise, Unwind
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_text
from evilpy.heap.values import fixnum
from evilpy.model.hierarchy import class_of
from evilpy.model.lookup import find_method
from evilpy.model.methods import BMETHOD, ISEQ, entry_kind
from evilpy.vm.builtins import Name, primitive
from evilpy.vm.evaluation import binding_of
from evilpy.vm.frames import Frame
from evilpy.vm.machine import Machine
from evilpy.vm.tracing import UnwindTracer, add_tracer
from evilpy.vm.unwinding import Jump
from structs.ruby26 import Qnil

BEGINNINGS = {"method": "call", "block": "b_call", "class": "class"}
ENDINGS = {"method": "return", "block": "b_return", "class": "end"}
NO_PLAIN_CALL = ("invokeblock", "invokebuiltin", "invokesuper", "objtostring")
UNREPORTED = ("send", "__send__", "call", "enable", "disable")  # CRuby runs no C function for these


class Callee(NamedTuple):
    """The builtin that a frame is calling."""

    receiver: Value
    entry: Value
    line: int


def _body_start(iseq: Iseq) -> int:
    """The first instruction after those that work out the defaults of parameters."""
    tests = [pc for pc, instruction in enumerate(iseq.instructions) if instruction.name == "checkkeyword"]
    if not tests:
        return 0
    name, target, _ = iseq.instructions[tests[-1] + 1]
    return int(target) if name == "branchif" else tests[-1] + 1


class Reporter(UnwindTracer):
    def __init__(self, vm: Machine) -> None:
        self.vm = vm
        self.wanted: tuple[str, ...] = ()
        self.begun = set(vm.frames())
        self.callees: dict[Frame, Callee] = {}
        self.last_raised = 0
        self.subject = vm.frame  # of the event that is being reported

    def __call__(self, frame: Frame) -> None:
        iseq, pc = frame.code.iseq, frame.pc - 1
        if iseq.core:
            return
        name, operand, line = iseq.instructions[pc]
        self._end_callee(frame, frame.stack[-1] if frame.stack else Qnil)
        if frame not in self.begun and pc >= _body_start(iseq):
            self.begun.add(frame)
            for event in self._events(frame, BEGINNINGS):
                self._report(event, frame, iseq.line)
        if "line" in self.wanted and (statement := dict(iseq.statements).get(pc)):
            self._report("line", frame, statement)
        if name == "leave":
            self._end(frame, iseq.last_line if pc == len(iseq.instructions) - 1 else line, frame.stack[-1])
        elif type(operand) is CallInfo and name not in NO_PLAIN_CALL and operand.name not in UNREPORTED:
            self._begin_callee(frame, frame.stack[-1 - operand.operands], operand.name)

    def arrive(self, frame: Frame, error: Unwind) -> None:
        self._end_callee(frame, Qnil)
        if isinstance(error, Raise) and not frame.code.iseq.core and error.exception != self.last_raised:
            self.last_raised = error.exception
            self._report("raise", frame, frame.line, error.exception)

    def depart(self, frame: Frame, error: Unwind) -> None:
        if not frame.code.iseq.core:
            self._end(frame, frame.line, error.value if isinstance(error, Jump) else Qnil)

    def _events(self, frame: Frame, by_kind: dict[str, str]) -> list[str]:
        """The block behind define_method counts as a method too."""
        vm, kind = self.vm, frame.code.iseq.kind
        is_method = frame.is_lambda and frame.entry != vm.env_me[frame.outer] and entry_kind(vm, frame.entry) == BMETHOD
        return [by_kind[each] for each in (["method", kind] if is_method else [kind]) if each in by_kind]

    def _end(self, frame: Frame, line: int, value: Value) -> None:
        self.begun.discard(frame)
        for event in reversed(self._events(frame, ENDINGS)):
            self._report(event, frame, line, value)

    def _begin_callee(self, frame: Frame, receiver: Value, name: str) -> None:
        vm = self.vm
        method = find_method(vm, class_of(vm, receiver), vm.intern(name))
        if method and method.kind not in (ISEQ, BMETHOD):
            callee = self.callees[frame] = Callee(receiver, method.entry, frame.line)
            self._report("c_call", frame, callee.line, Qnil, callee)

    def _end_callee(self, frame: Frame, value: Value) -> None:
        if callee := self.callees.pop(frame, None):
            self._report("c_return", frame, callee.line, value, callee)

    def _report(self, event: str, frame: Frame, line: int, value: Value = Qnil, callee: Callee | None = None) -> None:
        if event not in self.wanted:
            return
        vm, self.subject = self.vm, frame
        receiver, entry = (callee.receiver, callee.entry) if callee else (frame.self, frame.entry)
        method = [Qnil] * 3
        if entry:
            names = vm.def_original_id[vm.me_def[entry]], vm.me_called_id[entry]
            method = [*map(vm.id_symbol, names), vm.me_owner[entry]]
        place = new_text(vm, frame.code.iseq.path), fixnum(line)
        vm.call(vm.core_class("RubyVM::Tracing"), "dispatch", vm.symbol(event), *place, receiver, value, *method)


def _reporter(vm: Machine) -> Reporter | None:
    return next((tracer for tracer in vm.tracers if isinstance(tracer, Reporter)), None)


def install(vm: Machine) -> None:
    def mark_callees() -> None:
        if reporter := _reporter(vm):
            vm.collector.mark(
                [reporter.last_raised, *(each for call in reporter.callees.values() for each in call[:2])]
            )

    vm.collector.root_sources.append(mark_callees)
    vm.on_reset.append(lambda: trace_events(vm))


@primitive
def trace_events(vm: Machine, *events: Name) -> None:
    """Says which events some TracePoint wants. With none, the program runs at full speed again."""
    reporter = _reporter(vm)
    if reporter is None:
        add_tracer(vm, reporter := Reporter(vm))
    reporter.wanted = events
    if not events:
        vm.tracers.remove(reporter)


@primitive
def traced_binding(vm: Machine) -> Value:
    return binding_of(vm, reporter.subject) if (reporter := _reporter(vm)) else Qnil


@primitive
def traced_parameters(vm: Machine) -> list[Value]:
    frame = reporter.subject if (reporter := _reporter(vm)) else vm.caller()
    return iseq_signature(frame.code.iseq).parameter_list(vm, frame.is_lambda or frame.code.iseq.kind == "method")
