"""The text of an uncaught error, which is also Exception#full_message."""

from __future__ import annotations

from evilpy.heap.arrays import ary_values
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import hash_dup, hash_lookup
from evilpy.heap.heap import Value
from evilpy.heap.strings import str_text
from evilpy.heap.values import has_type
from evilpy.model.classes import class_name, name_string
from evilpy.model.hierarchy import is_kind_of, obj_class
from evilpy.vm.builtins import primitive
from evilpy.vm.conversions import as_string, inspect, try_convert
from evilpy.vm.exceptions import causes
from evilpy.vm.machine import Machine
from structs.ruby26 import T_ARRAY, T_STRING, Qfalse, Qnil, Qtrue

BOLD, UNDERLINED, RESET = "\x1b[1m", "\x1b[1;4m", "\x1b[m"
# How much of a SystemStackError's backtrace shows, when it has more than LONGEST_WHOLE lines.
HEAD_LINES, TAIL_LINES, LONGEST_WHOLE = 8, 4, 18


def _check_highlight(vm: Machine, highlight: Value) -> bool:
    if highlight not in (Qtrue, Qfalse, Qnil):
        raise Raise("ArgumentError", f"expected true or false as highlight: {inspect(vm, highlight)}")
    return highlight == Qtrue


@primitive
def decorated_message(vm: Machine, exception: Value, message: str | None, highlight: Value) -> str:
    """The message with the name of the class after its first line."""
    klass, is_bold = obj_class(vm, exception), _check_highlight(vm, highlight)
    name = class_name(vm, exception)
    if not message:
        name = "unhandled exception" if klass == vm.core_class("RuntimeError") else name
        return f"{UNDERLINED}{name}{RESET}" if is_bold else name
    first, *rest = message.split("\n")
    if name_string(vm, klass) != Qnil and not name.startswith("#"):
        first += f" ({UNDERLINED}{name}{RESET}{BOLD})" if is_bold else f" ({name})"
    return "\n".join(f"{BOLD}{line}{RESET}" if is_bold and line else line for line in (first, *rest))


def _message(vm: Machine, exception: Value, options: Value, is_bold: bool) -> str:
    try:
        message = vm.call(exception, "detailed_message", hash_dup(vm, options), keywords=True)
        message = try_convert(vm, message, T_STRING, "to_str")
    except Raise:
        message = Qnil
    if message != Qnil:
        return str_text(vm, message)
    return f"{UNDERLINED}{class_name(vm, exception)}{RESET}" if is_bold else class_name(vm, exception)


def _backtrace(vm: Machine, exception: Value) -> list[str]:
    try:
        lines = vm.call(exception, "backtrace")
    except Raise:
        return []
    return [str_text(vm, as_string(vm, line)) for line in ary_values(vm, lines)] if has_type(vm, lines, T_ARRAY) else []


def _describe(vm: Machine, exception: Value, options: Value, is_bold: bool, is_reversed: bool) -> str:
    place, *callers = _backtrace(vm, exception) or [f"{vm.location()}:in 'full_message'"]
    heading = f"{place}: {_message(vm, exception, options, is_bold)}"
    heading += "" if heading.endswith("\n") and not is_bold else "\n"
    width = len(str(len(callers) + 1))
    lines = [
        f"\t{f'{level:{width}}: ' if is_reversed else ''}from {caller}\n" for level, caller in enumerate(callers, 1)
    ]
    lines = lines[::-1] if is_reversed else lines
    if len(lines) >= LONGEST_WHOLE and is_kind_of(vm, exception, vm.core_class("SystemStackError")):
        lines[HEAD_LINES:-TAIL_LINES] = [f"\t ... {len(lines) - HEAD_LINES - TAIL_LINES} levels...\n"]
    return "".join([*lines, heading] if is_reversed else [heading, *lines])


@primitive
def full_message(vm: Machine, exception: Value, order: Value, options: Value) -> str:
    is_bold = _check_highlight(vm, hash_lookup(vm, options, vm.symbol("highlight")))
    if order not in (Qnil, vm.symbol("top"), vm.symbol("bottom")):
        raise Raise("ArgumentError", f"expected :top or :bottom as order: {inspect(vm, order)}")
    is_reversed = order == vm.symbol("bottom")
    parts = [_describe(vm, link, options, is_bold, is_reversed) for link in causes(vm, exception)]
    if not is_reversed:
        return "".join(parts)
    title = f"{BOLD}Traceback{RESET}" if is_bold else "Traceback"
    return f"{title} (most recent call last):\n{''.join(reversed(parts))}"
