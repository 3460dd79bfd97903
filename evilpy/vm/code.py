"""Linking: an Iseq belongs to no heap, and a Code is that Iseq made ready for one, with IDs, objects and caches.

A Code can be dropped at any moment. What must last is in the iseq's slot: its handle and the pool of its literals.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from evilpy.compiler.iseq import ArrayOf, Constant, IntegerRange, Iseq, Str, Sym
from evilpy.heap.allocator import new_slot
from evilpy.heap.arrays import ary_entry, ary_len, ary_push, hidden_array
from evilpy.heap.errors import Corruption
from evilpy.heap.heap import Value
from evilpy.heap.numbers import new_float, new_integer
from evilpy.heap.pages import is_object
from evilpy.heap.strings import BINARY, US_ASCII, UTF_8
from evilpy.heap.values import boolean, freeze, imemo_flags, is_imemo, is_immediate
from evilpy.vm.objects import range_of
from structs.evilvm import IMEMO_ISEQ
from structs.ruby26 import Qnil
lazy from evilpy.vm.frames import Frame
lazy from evilpy.vm.machine import Machine

# A handler returns nothing to go on to the next instruction, or one of these to make the interpreter look around.
SWITCHED = 1  # the top frame may have changed
ENTERED = 2  # a frame began or a loop came round, which is what makes code hot

type Handler = Callable[[Machine, Frame, Any], int | None]
type Link = Callable[[Code, Any], object]

INSTRUCTIONS: dict[str, tuple[Handler, Link]] = {}
ENCODINGS = {"UTF-8": UTF_8, "US-ASCII": US_ASCII, "BINARY": BINARY}


def instruction(link: Link = lambda code, operand: operand, name: str = "") -> Callable[[Handler], Handler]:
    """Defines an instruction. `link` turns the compiler's operand into what the handler gets."""

    def define(handler: Handler) -> Handler:
        INSTRUCTIONS[name or handler.__name__] = handler, link
        return handler

    return define


class LoadedIseq(NamedTuple):
    iseq: Iseq
    slot: Value
    block_levels: int


class Code:
    def __init__(self, vm: Machine, slot: Value) -> None:
        self.vm = vm
        self.slot = slot
        self.iseq, _, self.block_levels = loaded_iseq(vm, slot)
        parameters = self.iseq.parameters
        # Most calls pass just the required arguments of a method that takes nothing else.
        is_plain = not any(parameters._replace(lead=0, spreads=False))
        self.plain_argc = parameters.lead if is_plain else -1
        self.padding = [Qnil] * (len(self.iseq.locals) - parameters.lead)
        self.keyword_symbols = [self.vm.symbol(name) for name, _ in parameters.keywords]
        self.heat = 0
        self.profile: Any = None  # the optimiser's
        self.instructions: list[tuple[Handler, Any]] = []
        self.link()

    def link(self) -> None:
        """In place, so that after a change to the pool even a running frame goes on with the new literals."""
        self._literals = 0
        self.instructions[:] = [self._link(name, operand) for name, operand, _ in self.iseq.instructions]
        self.vm.watch_code(self)

    def _link(self, name: str, operand: Any) -> tuple[Handler, Any]:
        if name in ("getlocal", "setlocal") and operand.level == 0:
            name, operand = f"{name}_WC_0", operand.slot
        handler, link = INSTRUCTIONS[name]
        return handler, link(self, operand)

    def reserve_literal(self, make: Callable[[], Value]) -> int:
        """The pool's next index. What it holds is made only the first time that this iseq is linked."""
        vm = self.vm
        if not vm.iseq_literals[self.slot]:
            vm.iseq_literals[self.slot] = hidden_array(vm)
        if self._literals == ary_len(vm, self.pool):
            ary_push(vm, self.pool, make())
        self._literals += 1
        return self._literals - 1

    @property
    def pool(self) -> Value:
        return self.vm.iseq_literals[self.slot]

    def literal(self, constant: Constant) -> Value:
        if constant is None or isinstance(constant, bool) or (isinstance(constant, int) and abs(constant) < 1 << 62):
            return constant_value(self.vm, constant)
        index = self.reserve_literal(lambda: constant_value(self.vm, constant))
        return ary_entry(self.vm, self.pool, index)

    def child(self, iseq: Iseq | None) -> Value:
        """The slot of a method, block or class body inside this code, or 0 for none."""
        if iseq is None:
            return 0
        levels = self.block_levels + 1 if iseq.kind == "block" else 0
        index = self.reserve_literal(lambda: load_iseq(self.vm, iseq, levels))
        return ary_entry(self.vm, self.pool, index)

    def name(self, name: str) -> int:
        return self.vm.intern(name)


def constant_value(vm: Machine, constant: Constant) -> Value:
    match constant:
        case None:
            return Qnil
        case bool():
            return boolean(constant)
        case int():
            return new_integer(vm, constant)
        case float():
            return new_float(vm, constant)
        case Sym(name):
            return vm.symbol(name)
        case Str(data, encoding):
            return vm.fstring(data, ENCODINGS[encoding])
        case IntegerRange(first, last, exclusive):
            return range_of(vm, constant_value(vm, first), constant_value(vm, last), exclusive)
        case ArrayOf(items):
            return freeze(vm, hidden_array(vm, [constant_value(vm, item) for item in items]))


def load_iseq(vm: Machine, iseq: Iseq, block_levels: int = 0) -> Value:
    """Gives an Iseq a slot, through which the heap can refer to it."""
    slot = new_slot(vm, imemo_flags(IMEMO_ISEQ), 0)
    vm.last_iseq_handle += 1
    vm.iseq_handle[slot] = vm.last_iseq_handle
    vm.iseqs[vm.last_iseq_handle] = LoadedIseq(iseq, slot, block_levels)
    return slot


def loaded_iseq(vm: Machine, slot: Value) -> LoadedIseq:
    if is_immediate(slot) or not is_object(vm, slot) or not is_imemo(vm, slot, IMEMO_ISEQ):
        raise Corruption(slot, "the pointer to an iseq", slot, "which is not an instruction sequence")
    loaded = vm.iseqs.get(vm.iseq_handle[slot])
    if loaded is None:
        raise Corruption(slot, "handle", vm.iseq_handle[slot], "which names no bytecode")
    return loaded


class Codes(dict[Value, Code]):
    """The linked code for each iseq's slot, made on first use."""

    def __init__(self, vm: Machine) -> None:
        self.vm = vm

    def __missing__(self, slot: Value) -> Code:
        self[slot] = code = Code(self.vm, slot)
        return code
