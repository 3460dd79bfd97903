"""What the interpreter sees at each call and branch, kept for the optimiser.

The kind of a value is its class. An Integer, Float or Symbol that needs a slot has the class plus BOXED, and
whatever is no sound object has UNKNOWN.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from evilpy.compiler.iseq import CallInfo, Iseq
from evilpy.compiler.opcodes import BRANCHES
from evilpy.heap.arrays import ary_len
from evilpy.heap.hashes import hash_items, hash_size
from evilpy.heap.heap import Value
from evilpy.heap.pages import is_object
from evilpy.vm.code import Code, Handler
from evilpy.vm.frames import Frame, is_proc, proc_to_block
from structs.evilvm import BLOCK_IS_LAMBDA
from structs.ruby26 import FLONUM_FLAG, FLONUM_MASK, SYMBOL_FLAG, Qfalse, Qnil, Qtrue
lazy from evilpy.vm.machine import Machine

UNKNOWN, BOXED = 0, 1
MOST_SEEN = 48  # combinations at one site
WATCHED_OPERANDS = 3
MOST_SPREAD = 8  # values from one splat
BY_NAME = ("send", "__send__", "public_send", "instance_variable_get", "instance_variable_set")
OBJECTS_FOR_ONE_HEAT = 4  # a builtin that makes many objects takes as long as many calls
PROC_CALLS = ("call", "[]", "===", "yield")

BlockKind = tuple[Value, bool]  # an iseq or a Symbol, and whether it is a lambda


def kind_of(vm: Machine, value: Value) -> int:
    if value & 1:
        return vm.cInteger
    if value & FLONUM_MASK == FLONUM_FLAG:
        return vm.cFloat
    if value & 7 or value <= Qnil:
        specials = {Qnil: vm.cNilClass, Qfalse: vm.cFalseClass, Qtrue: vm.cTrueClass}
        return vm.cSymbol if value & 0xFF == SYMBOL_FLAG else specials.get(value, UNKNOWN)
    if vm.tampered and not is_object(vm, value):
        return UNKNOWN
    klass = vm.klass[value]
    return klass | BOXED if klass in (vm.cInteger, vm.cFloat, vm.cSymbol) else klass


def block_kind(vm: Machine, block: Value) -> BlockKind:
    if block == Qnil or (vm.tampered and not is_object(vm, block)):
        return 0, False
    return vm.block_code[block], vm.flags[block] & BLOCK_IS_LAMBDA != 0


class Spread(NamedTuple):
    """What a call's `*array` and `**hash` held."""

    length: int
    keys: tuple[Value, ...]


class Site:
    __slots__ = ("blocks", "count", "names", "seen", "spreads", "taken")

    def __init__(self) -> None:
        self.count = self.taken = 0
        self.seen: dict[tuple[int, ...], None] = {}  # the kinds of the receiver and the first arguments
        self.blocks: dict[BlockKind, None] = {}  # what a yield or a Proc#call ran
        self.spreads: dict[Spread | None, None] = {}  # None stands for any that the optimiser has no form for
        self.names: dict[Value, dict[int, None]] = {}  # the Symbols of a `send`, or 0, and their receivers' kinds


class Profile:
    def __init__(self, iseq: Iseq) -> None:
        self.sites: dict[int, Site] = {}
        self.has_unit = False
        self.extra_heat = 0
        self.flow: Any = None  # made when the code is first translated
        # Whether a frame at instruction 0 has just begun.
        self.starts_once = not any(name in BRANCHES and operand == 0 for name, operand, _ in iseq.instructions)


class Profiler:
    def __init__(self, vm: Machine) -> None:
        self.vm = vm
        self.symbol_receivers: defaultdict[Value, dict[int, None]] = defaultdict(dict)  # of each `&:name`

    def watch(self, code: Code) -> None:
        """Wraps the handlers of the instructions that have something to tell."""
        code.profile = Profile(code.iseq)
        for pc, (name, operand, _) in enumerate(code.iseq.instructions):
            wrap: Wrapper | None = self._call if isinstance(operand, CallInfo) else _WRAPPERS.get(name)
            if wrap:
                handler, linked = code.instructions[pc]
                code.profile.sites[pc] = site = Site()
                code.instructions[pc] = wrap(handler, site, name, operand), linked

    def _call(self, handler: Handler, site: Site, name: str, info: CallInfo) -> Handler:
        has_receiver = name not in ("invokeblock", "invokebuiltin")
        start = -info.operands - has_receiver
        end = start + min(info.argc + has_receiver, WATCHED_OPERANDS) or None
        is_yield, may_call_proc, seen = name == "invokeblock", info.name in PROC_CALLS, site.seen
        has_splat, is_by_name = info.splat or info.kw_splat, info.name in BY_NAME and has_receiver and info.argc > 0

        def watched(vm: Machine, frame: Frame, operand: Any) -> int | None:
            site.count += 1
            operands = frame.stack[start:end] if start else []
            if len(seen) < MOST_SEEN:
                seen[tuple([vm.cInteger if value & 1 else kind_of(vm, value) for value in operands])] = None
            if is_yield:
                self._saw_block(site, frame.block, operands)
            elif may_call_proc and has_receiver and not vm.tampered and is_proc(vm, operands[0]):
                self._saw_block(site, proc_to_block(vm, operands[0]), operands[1:])
            if has_splat and len(site.spreads) < MOST_SEEN:
                site.spreads[_spread(vm, info, frame.stack[-info.operands :])] = None
            if is_by_name and len(site.names) < MOST_SEEN:
                symbol = operands[1] if kind_of(vm, operands[1]) == vm.cSymbol else 0
                site.names.setdefault(symbol, {})[kind_of(vm, operands[0])] = None
            before = len(vm.handles)
            signal = handler(vm, frame, operand)
            if len(vm.handles) - before > 4 * OBJECTS_FOR_ONE_HEAT:
                _add_heat(frame.code, (len(vm.handles) - before) // OBJECTS_FOR_ONE_HEAT)
            return signal

        return watched

    def _saw_block(self, site: Site, block: Value, arguments: Any) -> None:
        kind = block_kind(self.vm, block)
        if len(site.blocks) < MOST_SEEN:
            site.blocks[kind] = None
        if kind[0] & 0xFF == SYMBOL_FLAG and arguments and len(self.symbol_receivers[kind[0]]) < MOST_SEEN:
            self.symbol_receivers[kind[0]][kind_of(self.vm, arguments[0])] = None


def _add_heat(code: Code, heat: int) -> None:
    code.heat += heat
    code.profile.extra_heat += heat


def _spread(vm: Machine, info: CallInfo, operands: list[Value]) -> Spread | None:
    length = ary_len(vm, operands[info.argc - 1]) if info.splat else 0
    if length > MOST_SPREAD or (info.kw_splat and hash_size(vm, operands[info.argc]) > MOST_SPREAD):
        return None
    keys = tuple(key for key, _ in hash_items(vm, operands[info.argc])) if info.kw_splat else ()
    return Spread(length, keys) if all(key & 0xFF == SYMBOL_FLAG for key in keys) else None


def _elements(handler: Handler, site: Site, name: str, operand: tuple[int, CallInfo]) -> Handler:
    count = operand[0]

    def watched(vm: Machine, frame: Frame, operand: Any) -> int | None:
        site.count += 1
        if count and len(site.seen) < MOST_SEEN:
            site.seen[tuple([kind_of(vm, value) for value in frame.stack[-count:]])] = None
        return handler(vm, frame, operand)

    return watched


def _branch(handler: Handler, site: Site, name: str, target: int) -> Handler:
    def watched(vm: Machine, frame: Frame, operand: Any) -> int | None:
        signal = handler(vm, frame, operand)
        site.count += 1
        site.taken += frame.pc == target
        return signal

    return watched


def _variable(handler: Handler, site: Site, name: str, variable: str) -> Handler:
    def watched(vm: Machine, frame: Frame, operand: Any) -> int | None:
        site.count += 1
        if len(site.seen) < MOST_SEEN:
            site.seen[kind_of(vm, frame.self),] = None
        return handler(vm, frame, operand)

    return watched


Wrapper = Callable[[Handler, Site, str, Any], Handler]
_WRAPPERS: dict[str, Wrapper] = {
    "opt_newarray_send": _elements,
    **dict.fromkeys(("branchif", "branchunless", "branchnil"), _branch),
    **dict.fromkeys(("getinstancevariable", "setinstancevariable"), _variable),
}
