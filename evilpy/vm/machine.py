"""The Machine: an object model with frames to run. Builtins get it as `vm`."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator

import evilpy.vm.instructions  # noqa: F401 (defines them)
from evilpy.heap.errors import Corruption, Raise, Unwind
from evilpy.heap.heap import DEFAULT_LIMIT, STATE, Value
from evilpy.heap.strings import new_text
from evilpy.heap.values import is_truthy
from evilpy.model.boot import boot
from evilpy.model.constants import const_entry
from evilpy.model.hierarchy import is_kind_of, is_module
from evilpy.model.model import Model
from evilpy.model.operators import OperatorWatch
from evilpy.vm.builtins import PRIMITIVES, Builtin, CoreMethod
from evilpy.vm.code import Code, Codes, LoadedIseq
from evilpy.vm.conversions import to_int
from evilpy.vm.exceptions import materialize
from evilpy.vm.frames import Frame, NativeFrames, bottom_frame
from evilpy.vm.interpreter import run
from evilpy.vm.invocation import FRAME_PUSHED, run_builtin, start_block, start_call
from evilpy.vm.objects import ALLOCATORS
from evilpy.vm.tracing import Tracer
from evilpy.vm.variables import const_value, global_get
from structs.ruby26 import Qnil

# The caller's depth, the method entry (0 for a primitive), the receiver, the block and the arguments.
type ActiveBuiltin = tuple[int, Value, Value, Value, list[Value]]
NEVER = 1 << 62
C_CODE = "C code"  # the effect that undo stops at, since C's memory would point into a heap that is gone


class Machine(Model):
    operators: OperatorWatch  # set once the core library has defined them
    no_memory_error = 0  # made ahead, since there will be no room to make it

    def __init__(self, limit: int = DEFAULT_LIMIT) -> None:
        super().__init__(limit)
        # The running fiber. A fiber switch exchanges these and `handles`.
        self.frame = bottom_frame()
        self.active_builtins: list[ActiveBuiltin] = []
        self.nesting = 0

        # Immutable things, behind the handles that the heap holds.
        self.functions: list[Builtin | CoreMethod | None] = [None]
        self.allocators = dict(ALLOCATORS)
        self.iseqs: dict[int, LoadedIseq] = {}
        self.last_iseq_handle = 0
        self.iseqs_kept = 0  # handles up to this one outlive their slots, which an undo may bring back

        self.codes = Codes(self)
        self.core_classes: dict[str, Value] = {}
        self.missing_reason = (Qnil, "undefined")  # the name last given to method_missing, and why
        self.last_raise: Unwind | None = None
        self.being_described: set[Value] = set()
        self.visits: set[tuple[int, ...]] = set()  # guards inspect, == and hash against objects that hold themselves
        self.postponed: deque[Callable[[], object]] = deque()  # runs at the next safepoint
        self.effects: set[str] = set()  # what has been done outside the heap, which no undo can take back
        self.is_entered = False
        self.is_exposed = False  # whether somebody has the buffer, and may write behind the VM's back
        self.may_interrupt = False  # whether Ctrl-C may stop Python on the spot; see entry.py

        # What the layers above plug in.
        self.jit: object = None  # see jit/tiers.py
        self.hot_threshold = NEVER
        self.run_optimized: Callable[[Frame], int | None] = lambda frame: None
        self.watch_code: Callable[[Code], None] = lambda code: None
        # Runs a kernel as machine code, for one call with much to do. It gives 0 to leave that to Python.
        self.run_in_bulk: Callable[[Callable[..., Value], tuple[int, int, int]], Value] = lambda kernel, words: 0
        self.explain_fault: Callable[[Corruption], str] = lambda fault: fault.message
        self.tracers: list[Tracer] = []
        self.is_in_tracer = False
        self.watchpoints: object = None  # see evil/watching.py
        self.on_entry: list[Callable[[], None]] = []
        self.on_exit: list[Callable[[], None]] = []
        self.before_switch: list[Callable[[], None]] = []  # to another greenlet, which moves the C stack aside
        self.may_leave_stack: Callable[[], bool] = lambda: True  # for a fresh one; see host_stack.py
        self.held_by_c: Callable[[], Iterable[tuple[str, Value]]] = tuple  # each with a name for its holder
        self.pending_unwind: BaseException | None = None  # on its way through C or machine code
        self.on_reset: list[Callable[[], None]] = []
        self.stack_visitors: list[Callable[[Frame], None]] = []  # a collection shows them each live fiber's top frame

        self.collector.root_sources.append(lambda: self.mark_frames(self.frame, self.active_builtins))
        self.collector.weak_holders.append(self._prune_code)
        boot(self)

    # Calling Ruby from Python

    def call(self, receiver: Value, name: str, *arguments: Value, block: Value = Qnil, keywords: bool = False) -> Value:
        """rb_funcall: private methods answer too. The result is safe from the collector until the builtin returns."""
        return self.finish(start_call(self, receiver, self.intern(name), list(arguments), block, keywords))

    def call_block(self, block: Value, *arguments: Value) -> Value:
        return self.finish(start_block(self, block, list(arguments)))

    def call_primitive(self, name: str, *arguments: Value) -> Value:
        return self.finish(run_builtin(self, PRIMITIVES[name], 0, Qnil, list(arguments), Qnil, False))

    def finish(self, started: Value) -> Value:
        """The result of whatever a `start_` function has just started."""
        return run(self, self.frame.caller) if started == FRAME_PUSHED else self.keep(started)

    def call_hash(self, key: Value) -> int:
        return to_int(self, self.call(key, "hash"))

    def call_eql(self, key: Value, other: Value) -> bool:
        return is_truthy(self.call(key, "eql?", other))

    def warn(self, message: str) -> None:
        if global_get(self, "$VERBOSE") != Qnil:
            text = new_text(self, f"{self.location()}: warning: {message}\n")
            self.call(self.core_class("Warning"), "warn", text)

    def warn_deprecated(self, message: str) -> None:
        if is_truthy(self.call(self.core_class("Warning"), "[]", self.symbol("deprecated"))):
            self.warn(message)

    # Looking around

    @property
    def main(self) -> Value:
        return self.vm_top_self[STATE]

    def frames(self, peek: bool = False) -> Iterator[Frame]:
        """The running fiber's frames, innermost first. Machine code gives way to them, unless copies will do."""
        frame = self.frame
        while frame.depth:
            if not isinstance(frame, NativeFrames):
                yield frame
            elif peek:
                yield from frame.peek()
            else:
                frame.thaw()
            frame = frame.caller

    def program_frame(self, peek: bool = True) -> Frame | None:
        """The innermost frame of the program's own, past the core library's."""
        return next((frame for frame in self.frames(peek) if not frame.code.iseq.core), None)

    def caller(self) -> Frame:
        if frame := self.program_frame(peek=False):
            return frame
        raise Raise("RuntimeError", "this method needs a Ruby caller")

    def location(self) -> str:
        frame = self.program_frame()
        return f"{frame.code.iseq.path}:{frame.line}" if frame else super().location()

    def core_class(self, path: str) -> Value:
        """A class of the core library by its full name, whatever has happened to the constant since."""
        if path in self.core_classes:
            return self.core_classes[path]
        module = self.cObject
        for name in map(self.intern, path.split("::")):
            module = const_value(self, module, name, const_entry(self, module, name))
            if not is_module(self, module):
                raise Raise("NameError", f"uninitialized constant {path}")
        return module

    def is_a(self, error: Raise, class_name: str) -> bool:
        """For a builtin that rescues."""
        exception = materialize(self, error)
        return exception != 0 and is_kind_of(self, exception, self.core_class(class_name))

    # The collector and the caches

    def mark_frames(self, top: Frame, builtins: list[ActiveBuiltin]) -> None:
        mark, mark_env = self.collector.mark, self.collector.mark_env
        for visit in self.stack_visitors:
            visit(top)
        while top.depth:
            if isinstance(top, NativeFrames):
                top.mark()
            else:
                mark((top.code.slot, top.self, top.block, top.entry, top.defined_class, top.cref, top.result))
                mark(top.stack if top.env else (*top.locals, *top.stack))
                mark_env(top.env or top.outer)
            top = top.caller
        for _, entry, receiver, block, arguments in builtins:
            mark((entry, receiver, block, *arguments))

    def _prune_code(self) -> None:
        is_live = self.collector.is_live
        for slot in [slot for slot in self.codes if not is_live(slot)]:
            del self.codes[slot]
        for handle in [key for key, loaded in self.iseqs.items() if key > self.iseqs_kept and not is_live(loaded.slot)]:
            del self.iseqs[handle]

    def reset_caches(self) -> None:
        """Forgets all that Python remembers of the heap, after its bytes were replaced. It writes nothing."""
        self.handles.clear()
        self.codes.clear()
        self.caches.clear()
        self.operators.accept_current()
        for forget in self.on_reset:
            forget()
