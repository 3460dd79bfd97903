"""Runs the Ruby that is typed at a prompt or in a cell: at the top level, or in the frame that is paused."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from evilpy.api.errors import RubyError
from evilpy.api.ref import Ref
from evilpy.api.vm import VM
from evilpy.compiler.errors import RubySyntaxError
from evilpy.compiler.iseq import Iseq
from evilpy.compiler.source import compile_source
from evilpy.core.system.program import run_exit_handlers, run_main_script
from evilpy.heap.errors import Raise, Unwind
from evilpy.heap.heap import STATE
from evilpy.model.hierarchy import class_of
from evilpy.model.lookup import search_method
from evilpy.model.methods import CFUNC
from evilpy.ui.answers import answer_for
from evilpy.ui.commands.options import Program
from evilpy.ui.effects import Effects
from evilpy.ui.errors import Failure
from evilpy.ui.probes import variables_of
from evilpy.ui.results import Answer
from evilpy.ui.stepper import UNSEEN, Goal, Stepper
from evilpy.vm.evaluation import binding_data, start_eval, top_binding
from evilpy.vm.frames import env_chain, find_variable
from evilpy.vm.machine import Machine
from structs.ruby26 import Qnil

LAST_VALUE = re.compile(r"(?<![\w@$])_(?!\w)")
LOWER_CASE_CLASS = re.compile(r"\b(class|module) +[a-z_]\w* *\Z")
LONGEST_LABEL = 60


def encoded(code: str) -> bytes:
    return code.encode(errors="surrogateescape")


class Evaluator:
    def __init__(self, vm: VM) -> None:
        self.vm = vm
        self.path = "(shell)"  # what backtraces call the code that is typed
        self.sources: dict[str, list[str]] = {}
        self.last: Ref | None = None
        self.effects = Effects(vm)
        self.stepper = Stepper(vm, self.source_lines)

    @property
    def is_paused(self) -> bool:
        return self.stepper.frame is not None

    @property
    def next_line(self) -> int:
        return len(self.sources.get(self.path, ())) + 1

    def source_lines(self, path: str) -> list[str]:
        if path in self.sources or not Path(path).is_file():
            return self.sources.get(path, [])
        return Path(path).read_text("utf-8-sig", "surrogateescape").split("\n")

    # The scope that the prompt is in

    @property
    def binding(self) -> Ref:
        return self.stepper.binding if self.is_paused else self.vm.ref(top_binding(self.vm.machine))

    def _environment(self, machine: Machine) -> int:
        return machine.binding_ep[binding_data(machine, self.binding.value)]

    def scopes(self) -> list[Iseq]:
        with self.vm.looking() as machine:
            return [iseq for _, iseq in env_chain(machine, self._environment(machine))]

    def variables(self) -> dict[str, int]:
        with self.vm.looking() as machine:
            return variables_of(machine, self._environment(machine))

    def defines(self, name: str) -> bool:
        """Whether the program has a variable or a method of this name. The core library's methods do not count."""
        try:
            with self.vm.looking() as machine:
                ep = self._environment(machine)
                klass = class_of(machine, machine.env_self[ep])
                known = machine.known_id(name)
                method = search_method(machine, klass, klass, known) if known else None
                return bool(find_variable(machine, ep, name) or (method and method.kind != CFUNC))
        except RubyError:
            return False  # the verbs are what can explain and mend such a heap

    def is_incomplete(self, code: str) -> bool:
        error = self._syntax_error(code)
        if error and error.incomplete and LOWER_CASE_CLASS.search(code):  # as in irb, nobody means `class a` `.b::C`
            error = self._syntax_error(f"{code}; end")
            return error is None or error.incomplete
        return bool(error and error.incomplete)

    def _syntax_error(self, code: str) -> RubySyntaxError | None:
        try:
            compile_source(encoded(code + "\n"), self.path, outer=self.scopes())
        except RubySyntaxError as error:
            return error
        except RubyError:
            pass
        return None

    # Running

    def run_main(self, program: Program, include_dirs: Sequence[str]) -> Ref:
        self.sources[program.path] = program.source.decode("utf-8-sig", "surrogateescape").split("\n")
        with self.vm.step(f"the run of {program.path}") as machine:
            return self.vm.ref(run_main_script(machine, program.source, program.path, (), include_dirs))

    def finish(self) -> int:
        """Runs the at_exit handlers, and gives the status that they ask for."""
        if self.is_paused:
            self.stepper.stop()
        with self.vm.looking() as machine:
            return run_exit_handlers(machine)

    def peek(self, code: str) -> Ref:
        """The value of a verb's operand. It is no step for undo, and meets no breakpoint."""
        with self.vm.looking() as machine:
            return self._evaluate(machine, code, self.path, self.next_line)

    def run(self, code: str) -> object:
        """An Answer, or a Pause at a breakpoint."""
        if self.stepper.breakpoints and not self.is_paused:
            return self.advance("breakpoint", code)
        return self.answer(self.step(code))

    def advance(self, goal: Goal, code: str | None = None) -> object:
        outcome = self.stepper.resume(goal) if code is None else self.stepper.start(goal, lambda: self.step(code))
        return self.answer(outcome) if isinstance(outcome, Ref) else outcome

    def step(self, code: str) -> Ref:
        line = self.next_line
        words = "; ".join(filter(None, map(str.strip, code[: 4 * LONGEST_LABEL].split("\n"))))
        self.sources.setdefault(self.path, []).extend(code.split("\n"))
        with self.vm.step(f"`{words[:LONGEST_LABEL]}{'...' * (len(words) > LONGEST_LABEL)}`") as machine:
            if self.last is None or self.last.undone_in or LAST_VALUE.search(code):
                return self._evaluate(machine, code, self.path, line)
            # The last value must not outlive a collection that this code makes, or lessons on garbage would lie.
            word, collections, self.last = self.last.word, machine.vm_gc_count[STATE], None
            try:
                return self._evaluate(machine, code, self.path, line)
            finally:
                if self.last is None and machine.vm_gc_count[STATE] == collections:
                    self.last = self.vm.ref(word)

    def _evaluate(self, machine: Machine, code: str, path: str, line: int) -> Ref:
        binding, was_paused = self.binding, self.is_paused
        try:
            with self._last_value(machine, binding, code):
                return self.vm.ref(machine.finish(start_eval(machine, encoded(code), binding.value, path, line)))
        except Unwind as jump:
            if was_paused and not isinstance(jump, Raise):
                raise Failure("code at the prompt cannot jump out of the paused frame") from None
            raise

    @contextmanager
    def _last_value(self, machine: Machine, binding: Ref, code: str) -> Iterator[None]:
        """`_` holds its object only while code that names it runs, so that `why` never blames the shell."""
        if not LAST_VALUE.search(code):
            yield
            return
        machine.finish(start_eval(machine, b"_ = _", binding.value, UNSEEN))
        address = find_variable(machine, machine.binding_ep[binding_data(machine, binding.value)], "_")
        former = machine.keep(machine.word[address])
        machine.word[address] = self.last.value if self.last and not self.last.undone_in else Qnil
        try:
            yield
        finally:
            machine.word[address] = former

    def answer(self, value: Ref) -> Answer:
        self.last = value
        return answer_for(value)
