"""A program's life: its main script, its at_exit handlers, the report of an uncaught exception and the exit status."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

from evilpy.compiler.source import data_section
from evilpy.core.system.loading import STARTED_IN
from evilpy.core.system.streams import StandardOutput
from evilpy.heap.arrays import ary_len, ary_pop, ary_push, ary_unshift, hidden_array
from evilpy.heap.errors import ImmediateExit, Raise, Unwind
from evilpy.heap.hashes import new_hash
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_string, new_text, str_text
from evilpy.heap.values import fixnum, has_type
from evilpy.model.classes import class_name
from evilpy.model.constants import const_store
from evilpy.model.ivars import ivar_get, ivar_set
from evilpy.vm.backtraces import locations
from evilpy.vm.builtins import Int, primitive
from evilpy.vm.conversions import to_long, to_str
from evilpy.vm.entry import entered, interruptible
from evilpy.vm.evaluation import BadSyntax, start_main_script
from evilpy.vm.exceptions import materialize
from evilpy.vm.machine import Machine
from evilpy.vm.variables import global_get, global_store
from structs.ruby26 import T_STRING, Qfalse, Qnil

KILLED_BY_SIGNAL = 128  # plus the signal's number, as a shell reports it
SIGPIPE = 13
LONGEST_NAP = 3600.0
BARE_TRACE_LENGTH = 20


def _exit_handlers(vm: Machine) -> Value:
    if ivar_get(vm, vm.mKernel, vm.intern("exit_handlers")) == Qnil:
        ivar_set(vm, vm.mKernel, vm.intern("exit_handlers"), hidden_array(vm))
    return ivar_get(vm, vm.mKernel, vm.intern("exit_handlers"))


@primitive
def exit_at_once(vm: Machine, exception: Value) -> NoReturn:
    ivar_set(vm, vm.mKernel, vm.intern("exit_handlers"), Qnil)
    raise ImmediateExit.of(exception)


@primitive
def set_postexe(vm: Machine, handler: Value, runs_last: bool = False) -> None:
    (ary_unshift if runs_last else ary_push)(vm, _exit_handlers(vm), handler)


@primitive
def sleep_for(vm: Machine, seconds: float) -> Int:
    sys.stdout.flush()
    start = time.monotonic()
    with interruptible(vm):
        while (remaining := start + seconds - time.monotonic()) > 0:
            time.sleep(min(remaining, LONGEST_NAP))
    return round(time.monotonic() - start)


def run_main_script(vm: Machine, source: bytes, path: str, argv: Sequence[str], include_dirs: Sequence[str]) -> Value:
    STARTED_IN[path] = os.getcwd()
    global_store(vm, "$PROGRAM_NAME", new_text(vm, path))
    for argument in argv:
        ary_push(vm, global_get(vm, "$*"), new_text(vm, argument))
    for folder in include_dirs:
        ary_push(vm, global_get(vm, "$LOAD_PATH"), new_text(vm, os.path.abspath(folder)))
    if b"__END__" in source and (start := data_section(source)) is not None:
        _define_data(vm, source, start)
    return vm.finish(start_main_script(vm, source, path))


def run_program(vm: Machine, source: bytes, path: str, argv: Sequence[str], include_dirs: Sequence[str]) -> int:
    """Runs a main script to the end, reports what went wrong on standard error, and gives the exit status."""
    error = _attempt(vm, lambda: run_main_script(vm, source, path, argv, include_dirs))
    status = run_exit_handlers(vm, error)
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        return _end_quietly()
    return status


def _define_data(vm: Machine, source: bytes, start: int) -> None:
    vm.call(vm.main, "require", new_text(vm, "stringio"))
    data = vm.call(vm.core_class("StringIO"), "new", new_string(vm, source))
    vm.call(data, "seek", fixnum(start))
    const_store(vm, vm.cObject, vm.intern("DATA"), data)


def _attempt(vm: Machine, action: Callable[[], object]) -> Raise | None:
    try:
        with entered(vm):
            action()
    except Unwind as unwind:
        error = unwind if isinstance(unwind, Raise) else Raise("LocalJumpError", "unexpected jump")
        with suppress(Unwind), entered(vm):
            ivar_set(vm, vm.mKernel, vm.intern("last_uncaught"), materialize(vm, error))  # keeps it alive
        return error
    return None


def run_exit_handlers(vm: Machine, error: Raise | None = None) -> int:
    """Runs the handlers, the last first, with the program's error as $!. Then reports it, and gives the status."""
    status, report = _outcome(vm, error)

    def run_next() -> None:
        if ary_len(vm, _exit_handlers(vm)):
            pending.append(True)
            handler = vm.keep(ary_pop(vm, _exit_handlers(vm)))
            exception = error.exception if error and error.exception else Qnil
            vm.call(vm.core_class("RubyVM::Program"), "run_handler", handler, exception)

    pending = [True]
    while pending:
        pending.clear()
        if (failure := _attempt(vm, run_next)) and pending:
            error = failure
            status, own_report = _outcome(vm, failure)
            _write_error(own_report)
    _write_error(report)
    return status


def _write_error(report: str) -> None:
    if report:
        with suppress(BrokenPipeError):
            StandardOutput(2).write(report.encode(errors="surrogateescape"))


def _outcome(vm: Machine, error: Raise | None) -> tuple[int, str]:
    """The exit status that an error asks for, and what to print."""
    if error is None:
        return 0, ""
    if (status := exit_status(vm, error)) is not None:
        return status, ""
    with suppress(Unwind), entered(vm):
        if error.class_name == "Errno::EPIPE" or class_name(vm, error.exception) == "Errno::EPIPE":
            return _end_quietly(), ""
        if vm.is_a(error, "Interrupt"):
            return KILLED_BY_SIGNAL + signal.SIGINT, error_report(vm, error)
    return 1, error_report(vm, error)


def _end_quietly() -> int:
    """Nobody reads the output any more. Python would try to flush it once more as it exits, and complain."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return KILLED_BY_SIGNAL + SIGPIPE


def exit_status(vm: Machine, error: Raise) -> int | None:
    """The status that `exit` or `abort` asked for, or None for any other error."""
    with suppress(Unwind), entered(vm):
        if vm.is_a(error, "SystemExit"):
            return to_long(vm, vm.call(error.exception, "status")) & 0xFF
    return None


def error_report(vm: Machine, error: Raise) -> str:
    """What Ruby prints for an uncaught exception, with its last newline."""
    if isinstance(error, BadSyntax) and not vm.frame.depth and not _trace(vm, error):
        return f"{error.message.rstrip()} (SyntaxError)\n"
    with suppress(Unwind), entered(vm):
        if exception := vm.keep(materialize(vm, error)):
            options = new_hash(vm, [(vm.symbol("highlight"), Qfalse)])
            return (
                str_text(vm, to_str(vm, vm.call(exception, "full_message", options, keywords=True))).rstrip("\n") + "\n"
            )
    return _bare_report(vm, error)


def _trace(vm: Machine, error: Raise) -> list[str]:
    with suppress(Unwind), entered(vm):
        record = ivar_get(vm, error.exception, vm.intern("bt_locations"))
        return [] if record == Qnil else list(map(str, locations(vm, record)))
    return []


def _bare_report(vm: Machine, error: Raise) -> str:
    """For a heap too broken or too full to run Ruby."""
    message, name = error.message, error.class_name or "Exception"
    with suppress(Unwind), entered(vm):
        if not error.class_name:
            name = class_name(vm, error.exception)
            text = ivar_get(vm, error.exception, vm.intern("mesg"))
            message = str_text(vm, text) if has_type(vm, text, T_STRING) else name
    first, *callers = _trace(vm, error) or ["evilpy"]
    return f"{first}: {message} ({name})\n" + "".join(f"\tfrom {caller}\n" for caller in callers[:BARE_TRACE_LENGTH])
