"""A line for each crossing of the boundary."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from evilpy.cext.boundary import Call
from evilpy.cext.link import HOST, read_bytes, read_words
from evilpy.cext.signatures import ENCODING, ApiFunction
from evilpy.cext.watchers import REPORTS, Watcher
from evilpy.cext.watchers.describing import LONGEST_TEXT, brief, quoted
from evilpy.heap.errors import Corruption, Raise
from evilpy.heap.heap import Value
from evilpy.heap.strings import ENCODING_LABELS
from evilpy.heap.values import has_type
from evilpy.model.classes import class_name
from evilpy.vm.machine import Machine
from structs.ruby26 import T_STRING

MOST_VALUES = 8
# What the author of the extension wrote, for the functions that only macros and the shim call.
# The rest have `rb_` in place of `evilpy_`.
SPELLINGS = {
    "evilpy_encoding_index": "rb_enc_get_index",
    "evilpy_freeze_deeply": "rb_ractor_make_shareable",
    "evilpy_frozen_error": "rb_frozen_error_raise",
    "evilpy_is_ctype": "rb_enc_isctype",
    "evilpy_rescue": "rb_rescue2",
    "evilpy_scan_coderange": "rb_enc_str_coderange",
    "evilpy_split_time": "rb_time_timespec",
    "evilpy_warn_deprecated": "rb_category_warn",
    "evilpy_wrong_type": "rb_check_typeddata",
}


def _word(vm: Machine, c_type: str, word: int) -> str:
    with suppress(Corruption):
        if c_type == "VALUE":
            return brief(vm, word)
        if c_type == "ID" and word:
            return brief(vm, vm.id_symbol(word))
    if c_type == ENCODING and word >= 0:
        return ENCODING_LABELS[word]
    if c_type == "const char *" and word:
        return quoted(text := ctypes.string_at(word), len(text))
    if c_type.endswith(("*", "function")):
        return "..." if word > 0 else "NULL"  # an address would differ from run to run
    return str(word if c_type == "double" else int(word))


def _arguments(vm: Machine, function: ApiFunction, address: int) -> Iterator[str]:
    words = iter(function.words.unpack_from(HOST, address))
    for c_types, *_ in function.parameters:
        first = next(words)
        if len(c_types) == 1:
            yield _word(vm, c_types[0], first)
        elif c_types[0] == "const char *":
            size = next(words)
            yield quoted(read_bytes(first, max(min(size, LONGEST_TEXT), 0)), size) if first else f"NULL, {size}"
        else:
            values = [brief(vm, value) for value in read_words(next(words), min(first, MOST_VALUES))]
            yield f"[{', '.join(values + ['...'] * (first > MOST_VALUES))}]"


def _failure(vm: Machine, error: BaseException) -> str:
    if isinstance(error, Raise):
        return f"raises {error.class_name or class_name(vm, error.exception)}"
    return "is left by a break, return or throw"


class Tracer(Watcher):
    """A call that crosses no further takes one line, so each line waits to see whether its result comes next."""

    def __init__(self, write: Callable[[str], object]) -> None:
        self.write = write
        self._open: list[str] = []
        self._waiting = ""

    def _begin(self, name: str, line: str) -> None:
        self.flush()
        self._waiting = "  " * len(self._open) + line
        self._open.append(name)

    def _end(self, outcome: str) -> None:
        name = self._open.pop()
        self._waiting = f"{self._waiting or '  ' * len(self._open) + name} {outcome}".rstrip()
        self.flush()

    def flush(self) -> None:
        if self._waiting:
            line, self._waiting = self._waiting, ""
            self.write(line)

    def c_called(self, call: Call, words: Sequence[int]) -> None:
        values = "" if call.role else f"({', '.join(brief(call.vm, word) for word in words)})"
        self._begin(f"<- {call.label}", f"-> {call.label}{values}")
        self.flush()  # C may crash before it crosses again

    def c_returned(self, call: Call, result: int, error: BaseException | None) -> None:
        self._end(_failure(call.vm, error) if error else "" if call.role else f"= {brief(call.vm, result)}")

    def api_called(self, call: Call, function: ApiFunction, words: int) -> None:
        if function.name not in REPORTS:
            name = SPELLINGS.get(function.name, function.name.replace("evilpy_", "rb_"))
            self._begin(name, f"{name}({', '.join(_arguments(call.vm, function, words))})")

    def api_returned(self, call: Call, function: ApiFunction, result: int, error: BaseException | None) -> None:
        if function.name not in REPORTS:
            (c_type,) = function.result.c_types
            shown = "" if error or c_type == "void" else f"= {_word(call.vm, c_type, result)}"
            self._end(_failure(call.vm, error) if error else shown)

    def lend(self, call: Call, container: Value, pointer: int) -> int:
        macro = "RSTRING_PTR" if has_type(call.vm, container, T_STRING) else "RARRAY_PTR"
        self.flush()
        self.write(f"{'  ' * len(self._open)}{macro}({brief(call.vm, container)})")
        return pointer
