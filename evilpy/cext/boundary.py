"""Calls from Ruby to C, and from C back to the API. shim/boundary.c is the other half."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Iterator, Sequence
from contextvars import ContextVar

from evilpy.cext.link import HOST, REQUEST_HEAD, REQUEST_OUTCOME, REQUEST_WORDS, Exports, Link, Method, read_words
from evilpy.cext.signatures import ApiFunction, alive
from evilpy.heap.arrays import new_array
from evilpy.heap.errors import Raise
from evilpy.heap.heap import WORD, Value
from evilpy.vm.arguments import arity_error
from evilpy.vm.backtraces import qualified_name
from evilpy.vm.builtins import Builtin
from evilpy.vm.exceptions import materialize
from evilpy.vm.machine import Machine
from structs.ruby26 import Qnil, Qundef
lazy from evilpy.cext.runtime import Runtime

# Each level takes a few kilobytes of the C stack, which nothing may move aside while C points into it.
MAX_CALL_DEPTH = 1_000
AS_LIST, AS_ARRAY = -1, -2  # the arities that are not a count

_WORD = ctypes.c_int64
_ANSWER = ctypes.CFUNCTYPE(None, _WORD)

# The innermost stretch of C. A fiber is a greenlet, and each greenlet has its own value of this.
RUNNING: ContextVar[Call | None] = ContextVar("RUNNING", default=None)


class Call:
    """One stretch of C, from a setjmp to its return, and the method call that it is part of."""

    __slots__ = (
        *("block", "depth", "entry", "extension", "keywords", "nesting", "outer"),
        *("receiver", "role", "runtime", "stack_end", "stack_start", "vm"),
    )

    def __init__(
        self,
        extension: Extension,
        entry: Value = 0,
        receiver: Value = Qnil,
        block: Value = Qnil,
        keywords: bool = False,
        role: str = "",
    ) -> None:
        self.extension = extension
        self.runtime = extension.runtime
        self.vm = vm = extension.runtime.vm
        self.entry = entry
        self.receiver = receiver
        self.block = block
        self.keywords = keywords
        self.role = role  # what the C function is, if not the method itself
        self.outer = outer = RUNNING.get()
        self.depth: int = outer.depth + 1 if outer else 1
        self.nesting: int = outer.nesting if outer else vm.nesting  # of the outermost stretch
        self.stack_start = self.stack_end = 0  # while it waits for an API function

    @property
    def label(self) -> str:
        vm = self.vm
        method = qualified_name(vm, self.entry, vm.id_name(vm.me_called_id[self.entry])) if self.entry else ""
        return " of ".join(filter(None, (self.role, method)))

    def stack_words(self) -> list[int]:
        return read_words(self.stack_start, (self.stack_end - self.stack_start) // WORD)

    def inner(self, role: str) -> Call:
        """For a function that C gave to the API to call back. It sees the same method, receiver and block."""
        return Call(self.extension, self.entry, self.receiver, self.block, self.keywords, role)

    def run(self, function: int, first: int, rest: Sequence[int] = (), arity: int | None = None) -> int:
        """Calls a C function with these words, and raises whatever an API function raised inside it."""
        if self.depth > MAX_CALL_DEPTH:
            raise Raise("SystemStackError", "stack level too deep")
        vm, count = self.vm, len(rest)
        watchers = self.runtime.current_watchers()
        for watcher in watchers:
            watcher.c_called(self, (first, *rest))
        token = RUNNING.set(self)
        try:
            packed = struct.pack(f"<{count}q", *rest)
            result: int = self.extension.invoke(function, count if arity is None else arity, first, count, packed)
        finally:
            RUNNING.reset(token)
        error, vm.pending_unwind = vm.pending_unwind, None
        for watcher in watchers:
            watcher.c_returned(self, result, error)
        if error:
            raise error
        return result

    def lend(self, container: Value, contents: int) -> int:
        """The pointer that C gets to a String's bytes or an Array's elements, while something is watching."""
        pointer = self.vm.memory.base + contents
        for watcher in self.runtime.watchers:
            pointer = watcher.lend(self, container, pointer)
        return pointer

    def value(self, result: int) -> Value:
        """Checks what a C function returned, where that must be an object."""
        if result == Qundef:
            raise self.runtime.mistakes.not_an_object(self, result)
        return self.vm.keep(alive(self, result))


def running_calls() -> Iterator[Call]:
    call = RUNNING.get()
    while call:
        yield call
        call = call.outer


class Extension:
    """A loaded library, with its own copy of the shim."""

    def __init__(self, runtime: Runtime, name: str, library: ctypes.CDLL, functions: list[ApiFunction]) -> None:
        self.runtime = runtime
        self.name = name
        self.library = library
        self.functions = functions
        self.invoke = ctypes.CFUNCTYPE(_WORD, _WORD, _WORD, _WORD, _WORD, ctypes.c_char_p)(("evilpy_invoke", library))
        self.partition = ctypes.CFUNCTYPE(_WORD, _WORD, _WORD)(("evilpy_partition", library))
        self._answer = _ANSWER(self.answer)
        vm = runtime.vm
        self.exports = Exports.in_dll(library, "evilpy_exports")
        self.link = link = Link.from_address(self.exports.link)
        link.base, link.size = vm.memory.base, vm.memory.size
        link.answer = ctypes.cast(self._answer, ctypes.c_void_p).value
        link.interrupt = vm.scratch.base + vm.scratch.accesses[id(vm.interrupt)].offset
        link.marks = vm.scratch.base + vm.marks_start
        library.evilpy_catch_faults()

    def address_of(self, symbol: str) -> int:
        return ctypes.addressof(ctypes.c_char.in_dll(self.library, symbol))

    def globals(self) -> list[int]:
        """The words of the library's own variables."""
        return read_words(self.exports.globals_start, (self.exports.globals_end - self.exports.globals_start) // WORD)

    def answer(self, request: int) -> None:
        """Serves one call of an API function. ctypes would swallow an exception, so none may get out."""
        vm = self.runtime.vm
        try:
            index, stack_end, method, receiver = REQUEST_HEAD.unpack_from(HOST, request)
            if method:
                self._answer_native_call(request, stack_end, index, Method.from_address(method).handle, receiver)
            elif call := RUNNING.get():
                self._serve(call, request, stack_end, self.functions[index])
        except BaseException as error:
            vm.pending_unwind = error

    def _answer_native_call(self, request: int, stack_end: int, index: int, handle: int, receiver: Value) -> None:
        """Machine code called the method, so what Python would have set up is set up now."""
        vm, method = self.runtime.vm, self.runtime.methods[handle]
        call, active = Call(self, method.entry, receiver), vm.active_builtins
        token = RUNNING.set(call)
        active.append((vm.frame.depth, method.entry, receiver, Qnil, []))
        try:
            self._serve(call, request, stack_end, self.functions[index])
        except Raise as error:
            materialize(vm, error)
            raise
        finally:
            active.pop()
            RUNNING.reset(token)

    def _serve(self, call: Call, request: int, stack_end: int, function: ApiFunction) -> None:
        vm, runtime = call.vm, call.runtime
        call.stack_start, call.stack_end = request, stack_end
        floor = len(vm.handles)
        watchers = runtime.current_watchers()
        for watcher in watchers:
            watcher.api_called(call, function, request + REQUEST_WORDS)
        try:
            arguments = function.convert(call, function.words.unpack_from(HOST, request + REQUEST_WORDS))
            if function.collects and vm.interrupt[0]:
                runtime.holdings.collect_if_due()
            result = function.function(call if function.takes_call else vm, *arguments)
            if convert := function.result.result:
                result = convert(call, result)
        except BaseException as error:
            for watcher in watchers:
                watcher.api_returned(call, function, 0, error)
            raise
        for watcher in watchers:
            watcher.api_returned(call, function, result, None)
        # From here on, only what C keeps in its locals or tells the collector about stays alive.
        del vm.handles[floor:]
        function.outcome.pack_into(HOST, request + REQUEST_OUTCOME, True, result)


class CFunction(Builtin):
    """A C function as a method's body.

    `native_entry` lets machine code call it with no block and no keywords: the address of the shim's
    `VALUE enter(void *method, VALUE self, long argc, const VALUE *argv)`, and its first argument. That gives Qundef,
    with the exception in `vm.pending_unwind`, if the call unwinds.
    """

    entry = 0  # the first method entry to have this body

    def __init__(self, extension: Extension, address: int, arity: int, handle: int) -> None:
        super().__init__(CFunction.call, has_receiver=True)
        self.extension = extension
        self.address = address
        self.arity = arity
        self.argc = max(arity, AS_LIST)
        self._method = Method(address, arity, handle)
        self.native_entry = extension.address_of("evilpy_enter"), ctypes.addressof(self._method)

    @property
    def label(self) -> str:
        return f"a C function of {self.extension.name}"

    def call(self, vm: Machine, receiver: Value, arguments: list[Value], block: Value, keywords: bool) -> Value:
        call = Call(self.extension, vm.active_builtins[-1][1], receiver, block, keywords)
        if self.arity == AS_ARRAY:
            return call.value(call.run(self.address, receiver, [new_array(vm, arguments)]))
        if self.arity not in (AS_LIST, len(arguments)):
            raise arity_error(len(arguments), self.arity, self.arity)
        return call.value(call.run(self.address, receiver, arguments, self.arity))
