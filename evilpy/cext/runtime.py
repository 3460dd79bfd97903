"""All that one VM knows about C."""

from __future__ import annotations

from evilpy.cext.boundary import RUNNING, CFunction, Extension
from evilpy.cext.collecting import Holdings
from evilpy.cext.watchers import Watcher
from evilpy.cext.watchers.copying import Copier
from evilpy.cext.watchers.mistakes import Mistakes
from evilpy.core.loader import load_features
from evilpy.heap.errors import Raise, Unwind
from evilpy.heap.heap import Value
from evilpy.model.boot import pin
from evilpy.vm.interpreter import NESTING_PER_STACK
from evilpy.vm.machine import C_CODE, Machine
from structs.ruby26 import Qnil


class Runtime:
    def __init__(self, vm: Machine) -> None:
        self.vm = vm
        self.extensions: list[Extension] = []
        self.methods: dict[int, CFunction] = {}  # by handle
        self.caught: Unwind | None = None  # by rb_protect, for rb_jump_tag
        self.error_info = Qnil
        self.holdings = Holdings(self)
        self.mistakes = Mistakes(self)
        self.copier = Copier(vm)
        self.watchers: list[Watcher] = []
        self.traces: list[tuple[Watcher, list[str]]] = []  # those that Ruby asked for, with their lines so far
        self._is_stressed = False
        vm.on_exit.append(self._note_effect)
        vm.may_leave_stack = self._may_leave_stack
        load_features(vm, "cext/support")
        self.support: Value = pin(vm, vm.core_class("RubyVM::CExtension::Support"))
        vm.effects.add(C_CODE)

    def add(self, extension: Extension) -> None:
        self.extensions.append(extension)
        self._tell_extensions()

    def watch(self, watcher: Watcher, is_on: bool) -> None:
        """The list is replaced, so that a call under way ends with the watchers that saw it start."""
        self.watchers = [other for other in self.watchers if other is not watcher] + [watcher] * is_on
        if not self.watchers:
            self.mistakes.blocks.clear()  # the shim stops saying which are freed
        self._tell_extensions()

    def current_watchers(self) -> list[Watcher]:
        if self.vm.collector.stress != self._is_stressed:
            self._is_stressed = self.vm.collector.stress
            self.watch(self.mistakes, self._is_stressed)
        return self.watchers

    def _tell_extensions(self) -> None:
        for extension in self.extensions:
            extension.link.watched = bool(self.watchers)

    def _note_effect(self) -> None:
        """The shim keeps the flag, since machine code calls C without Python."""
        for extension in self.extensions:
            if extension.link.has_run:
                extension.link.has_run = False
                self.vm.effects.add(C_CODE)

    def _may_leave_stack(self) -> bool:
        """C hands pointers to its locals to its own callbacks, so its stack must stay where it is."""
        call = RUNNING.get()
        if call and self.vm.nesting - call.nesting > NESTING_PER_STACK // 2:
            raise Raise("SystemStackError", "stack level too deep")
        return call is None


# A library cannot be unloaded, and points into its VM's heap, so such a VM lasts as long as the process.
_RUNTIMES: dict[Machine, Runtime] = {}


def runtime_of(vm: Machine) -> Runtime:
    if vm not in _RUNTIMES:
        _RUNTIMES[vm] = Runtime(vm)
    return _RUNTIMES[vm]
