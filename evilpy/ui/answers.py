"""A value as the prompt shows it: what `inspect` says, cut short, or what the bytes say if `inspect` fails."""

from __future__ import annotations

from evilpy.api.errors import RubyError
from evilpy.api.ref import Ref
from evilpy.heap.arrays import ary_len
from evilpy.heap.hashes import hash_size
from evilpy.heap.values import has_type
from evilpy.ui.errors import harmless
from evilpy.ui.results import Answer
from structs.ruby26 import T_ARRAY, T_HASH

MOST_ELEMENTS = 100
MOST_CHARACTERS = 2000


def answer_for(value: Ref) -> Answer:
    try:
        shown, note = _abridged(value)
        text = shown.inspect()
    except RubyError as error:
        reason = f"inspect raised {error.class_name}: {error.message}".rstrip(": ")
        return Answer(value.vm.summary(value).label, harmless(f"({reason})"))
    if len(text) > MOST_CHARACTERS:
        text, note = f"{text[:MOST_CHARACTERS]}…", f"{len(text) - MOST_CHARACTERS:,} more characters in {note}"
    return Answer(harmless(text), note and f"({note.removesuffix(' in ')})")


def _abridged(value: Ref) -> tuple[Ref, str]:
    """Inspecting a million elements would take seconds, for text that nobody reads."""
    with value.vm.looking() as machine:
        is_array, is_hash = (has_type(machine, value.value, kind) for kind in (T_ARRAY, T_HASH))
        size = ary_len(machine, value.value) if is_array else hash_size(machine, value.value) if is_hash else 0
        if size <= MOST_ELEMENTS:
            return value, ""
        first = machine.call(value.value, "first", value.vm.value_of(MOST_ELEMENTS))
        note = f"the first {MOST_ELEMENTS} of {size:,} {'elements' if is_array else 'pairs'}"
        return value.vm.ref(first if is_array else machine.call(first, "to_h")), note
