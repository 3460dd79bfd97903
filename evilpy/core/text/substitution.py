"""The parts of sub, gsub and scan that need no block. The loops that yield are in substitution.rb."""

from __future__ import annotations

import re

from evilpy.core.text.characters import chars_of, common_encoding
from evilpy.core.text.match_data import captures, match_begin, match_end, match_text
from evilpy.core.text.matching import PatternValue, Search, Span, named_group
from evilpy.heap.arrays import new_array
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.strings import new_text, str_append, str_plus, str_subseq
from evilpy.vm.builtins import Int, StringValue, primitive
from evilpy.vm.machine import Machine
from structs.ruby26 import Qnil

_REFERENCE = r"\\(k<[^>]*>?|[0-9&`'+\\])"


@primitive
def string_substitute(vm: Machine, string: Value, pattern: PatternValue, template: StringValue, most: Int) -> Value:
    """A copy with the first `most` matches replaced, or all of them if that is negative. nil if none is found."""
    work = Search(vm, pattern, string)
    parts = re.split(_REFERENCE, chars_of(vm, template))
    text, position, spans = work.subject.text, 0, None
    pieces: list[str] = []
    for spans in work.each(most):
        pieces += text[position : spans[0][0]], parts[0]
        for index in range(1, len(parts), 2):
            pieces += _referred_to(work, spans, parts[index]), parts[index + 1]
        position = spans[0][1]
    if work.remember(spans) == Qnil:
        return Qnil
    return new_text(vm, "".join(pieces) + text[position:], common_encoding(vm, string, template))


def _referred_to(work: Search, spans: list[Span], reference: str) -> str:
    text = work.subject.text
    match reference:
        case "\\":
            return reference
        case "`":
            return text[: spans[0][0]]
        case "'":
            return text[spans[0][1] :]
        case "&" | "0":
            number = 0
        case "+":
            number = max((number for number, span in enumerate(spans) if number and span[0] >= 0), default=len(spans))
        case _ if reference.isdigit():
            number = len(spans) if work.program.has_names else int(reference)
        case _ if reference.endswith(">"):
            number = named_group(work.vm, work.pattern, spans, reference[2:-1])
        case _:
            raise Raise("RuntimeError", "invalid group name reference format")
    return text[spans[number][0] : spans[number][1]] if number < len(spans) else ""


@primitive
def string_matches(vm: Machine, string: Value, pattern: PatternValue, most: Int) -> list[Value]:
    work = Search(vm, pattern, string)
    return [work.record(spans) for spans in work.each(most)]


@primitive
def string_scan(vm: Machine, string: Value, pattern: PatternValue) -> list[Value]:
    work, found, spans = Search(vm, pattern, string), [], None
    for spans in work.each():
        found.append(new_array(vm, list(map(work.piece, spans[1:]))) if len(spans) > 1 else work.piece(spans[0]))
    work.remember(spans)
    return found


@primitive
def match_scanned(vm: Machine, match: Value) -> Value:
    groups = captures(vm, match)
    return new_array(vm, groups) if groups else match_text(vm, match)


@primitive
@kernel
def match_substitute(vm: Machine, match: Value, result: Value, offset: Int, replacement: Value) -> Int:
    """Appends the text from a byte offset up to the match, and then the replacement. Gives the match's end."""
    start, end = match_begin(vm, match), match_end(vm, match)
    skipped = str_subseq(vm, vm.RMatch_str[match], offset, max(start - offset, 0))
    str_append(vm, result, str_plus(vm, skipped, replacement))
    return end
