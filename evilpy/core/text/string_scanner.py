"""The one step of StringScanner that is not written in Ruby."""

from __future__ import annotations

from evilpy.core.text.matching import Search
from evilpy.heap.heap import Value
from evilpy.heap.strings import str_len
from evilpy.heap.values import has_type
from evilpy.vm.builtins import Int, StringValue, primitive
from evilpy.vm.conversions import to_str
from evilpy.vm.machine import Machine
from structs.ruby26 import T_REGEXP, Qnil


@primitive
def scanner_match(vm: Machine, string: StringValue, pattern: Value, offset: Int, anchored: bool, fixed: bool) -> Value:
    """A MatchData or nil, with $~ left alone. Unless the anchor is `fixed`, the string seems to begin at `offset`."""
    pattern = pattern if has_type(vm, pattern, T_REGEXP) else to_str(vm, pattern)
    if offset > str_len(vm, string):
        return Qnil
    work = Search(vm, pattern, string, scanning=not fixed)
    return work.record(work.first(work.subject.index(offset), anchored))
