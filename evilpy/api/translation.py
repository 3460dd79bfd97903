"""Ruby's exceptions as Python's."""

from __future__ import annotations

from contextlib import suppress

from evilpy.api.errors import EditRefused, HeapFault, RubyError, RubyInterrupt
from evilpy.heap.arrays import ary_values
from evilpy.heap.errors import Corruption, Raise, Refusal
from evilpy.heap.heap import Value
from evilpy.heap.strings import str_text
from evilpy.heap.values import WORD_MASK, has_type
from evilpy.model.classes import class_name
from evilpy.model.ivars import ivar_get
from evilpy.vm.backtraces import locations
from evilpy.vm.exceptions import materialize
from evilpy.vm.machine import Machine
from structs.ruby26 import T_ARRAY, T_STRING
lazy from evilpy.api.vm import VM

_BY_NAME = {"HeapFault": HeapFault, "Interrupt": RubyInterrupt}


def python_error(vm: VM, raised: Raise) -> RubyError:
    """The heap may be in any state, so each thing that is read from it has the Raise's own to fall back on."""
    machine = vm.machine
    if isinstance(raised, Refusal) and not raised.exception:  # Ruby never saw it, and the heap is left as it was
        return EditRefused(raised, raised.class_name, raised.message, [], None)
    name, message, backtrace = raised.class_name or "HeapFault", "", []
    exception = vm.ref(value) if (value := materialize(machine, raised)) else None
    if exception:
        with suppress(Exception):
            name = raised.class_name or class_name(machine, value)
            backtrace = _backtrace(machine, value)
        with suppress(Exception):
            message = "" if isinstance(raised, Corruption) else _message(machine, value)
    kind = EditRefused if isinstance(raised, Refusal) else _BY_NAME.get(name, RubyError)
    error = kind(raised, name, message or raised.message, backtrace, exception)
    if isinstance(error, HeapFault) and isinstance(raised, Corruption):
        error.address, error.field, error.value = raised.address, raised.field, raised.value & WORD_MASK
        error.edit = raised.edit
    return error


def _message(vm: Machine, exception: Value) -> str:
    message = ivar_get(vm, exception, vm.intern("mesg"))
    with suppress(Raise):
        message = vm.call(exception, "message")
    return str_text(vm, message) if has_type(vm, message, T_STRING) else ""


def _backtrace(vm: Machine, exception: Value) -> list[str]:
    lines, record = (ivar_get(vm, exception, vm.intern(name)) for name in ("bt", "bt_locations"))
    if has_type(vm, lines, T_ARRAY):
        return [str_text(vm, line) for line in ary_values(vm, lines) if has_type(vm, line, T_STRING)]
    return [str(location) for location in locations(vm, record)] if has_type(vm, record, T_ARRAY) else []
