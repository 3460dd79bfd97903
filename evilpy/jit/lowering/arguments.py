"""Reading a call's arguments off the stack. Splats are spread for the lengths and keys that the profile has seen."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from evilpy.heap.arrays import ary_entry, ary_len
from evilpy.heap.hashes import hash_entry_at, hash_size
from evilpy.jit.control import choose, unprofiled
from evilpy.jit.fallback import literal_block
from evilpy.jit.frames import Arguments
from evilpy.jit.ir import Node
from evilpy.jit.operands import real
from evilpy.jit.profile import Spread
from evilpy.jit.snapshots import Operand, Virtual
from evilpy.jit.translator import Generic, Translator
from evilpy.model.lookup import find_method
from evilpy.model.methods import CFUNC
from evilpy.vm.instructions.calls import CallSite
from evilpy.vm.invocation import to_block

MOST_SPREADS = 3  # that one site tests for
NOTHING = Spread(0, ())


def with_arguments(t: Translator, site: CallSite, call: Callable[[Arguments], object], receivers: int = 1) -> None:
    """Finishes the instruction with `call`, once for each way in which its splats are likely to spread."""
    info, operands = site.info, t.top(site.info.operands)
    array = operands[info.argc - 1] if info.splat and not isinstance(operands[info.argc - 1], Virtual) else None
    table = operands[info.argc] if info.kw_splat else None
    if not array and not table:
        call(gather(t, site, receivers))
        return
    if None in t.profile.spreads:
        raise Generic
    spreads = dict.fromkeys(Spread(each.length if array else 0, each.keys) for each in t.profile.spreads if each)
    if not spreads:
        unprofiled(t)
    if len(spreads) > MOST_SPREADS:
        raise Generic

    def arm(spread: Spread) -> None:
        call(gather(t, site, receivers, spread))

    choose(t, [(partial(_is_spread, t, array, table, each), partial(arm, each)) for each in spreads], "class")


def _is_spread(t: Translator, array: Node | None, table: Node | None, spread: Spread) -> Node:
    """A smaller Hash has no entry at some position, but then its size has failed the test already."""
    fits = t.op("eq", t.kernels.call(ary_len, array), spread.length) if array else t.true
    if table:
        fits = t.op("and", fits, t.op("eq", t.kernels.call(hash_size, table), len(spread.keys)))
        for key, entry in zip(spread.keys, _entries(t, table, len(spread.keys)), strict=True):
            fits = t.op("and", fits, t.op("eq", t.read(t.vm.entry_key, entry), key))
    return fits


def _entries(t: Translator, table: Node, count: int) -> list[Node]:
    """The Hash is fresh, so it has no gaps."""
    return [t.kernels.call(hash_entry_at, table, position) for position in range(count)]


def gather(t: Translator, site: CallSite, receivers: int = 1, spread: Spread = NOTHING) -> Arguments:
    """The arguments stay on the stack."""
    info = site.info
    block: Operand = t.nil
    if info.block_arg:
        block = _passed_block(t, t.row[-1])
    elif site.block:
        block = literal_block(t, site.block)
    operands = t.top(info.operands)
    positional, keys, values = operands[: info.argc], site.keys, operands[info.argc :]
    if info.splat and isinstance(rest := positional.pop(), Virtual):
        positional += rest.parts
    elif info.splat:
        positional += (t.kernels.call(ary_entry, rest, index) for index in range(spread.length))
    if info.kw_splat:
        keys = list(spread.keys)
        values = [t.read(t.vm.entry_record, entry) for entry in _entries(t, values[0], len(keys))]
    return Arguments(positional, dict(zip(keys, values, strict=False)), block, info.operands + receivers)


def _passed_block(t: Translator, value: Operand) -> Operand:
    vm = t.vm
    if isinstance(value, Virtual) and value.shape in ("block", "symbol", "proc"):
        return value.parts[0] if value.shape == "proc" else value
    word = real(t, value)
    if word is t.nil or word.origin:
        return word
    if word.op == "const" and t.kind(word) == vm.cSymbol:
        t.assert_version(vm.cSymbol)
        if (method := find_method(vm, vm.cSymbol, vm.intern("to_proc"))) and method.kind == CFUNC:
            return Virtual("symbol", (word,))
    block: Node = t.kernels.call(to_block, word)
    if word in t.samples:
        t.samples[block] = t.samples[word]
    return block
