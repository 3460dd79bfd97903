"""Running a pattern over a string, and recording what it found in an RMatch.

An RRegexp holds its source and, behind `ptr`, its options. An RMatch holds a frozen snapshot of the string and, behind
`rmatch`, a count of groups and then each group's two byte offsets. Compiled patterns and decoded text are only caches.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Annotated, NamedTuple, cast
from weakref import WeakKeyDictionary

lazy import regex
lazy from regex import Pattern

from evilpy.core.text.characters import (
    chars_of,
    check_valid,
    common_encoding,
    decode,
    encode,
)
from evilpy.core.text.regexp_characters import RegexpSyntaxError
from evilpy.core.text.regexp_syntax import Translation, translate
from evilpy.heap.allocator import malloc, new_object
from evilpy.heap.errors import Corruption, Raise, not_supported
from evilpy.heap.heap import WORD, Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import float_value
from evilpy.heap.pages import fits, verify_type
from evilpy.heap.strings import (
    BINARY,
    ENCODING_LABELS,
    US_ASCII,
    str_bytes,
    str_encoding,
    str_len,
    str_new_frozen,
    str_ptr,
    str_subseq,
)
from evilpy.heap.values import has_type, type_of
from evilpy.model.ivars import ivar_get
from evilpy.vm.builtins import Conversion
from evilpy.vm.conversions import describe, to_str, try_convert
from evilpy.vm.machine import Machine
from evilpy.vm.variables import set_last_match
from structs.ruby26 import FL_EXIVAR, T_MATCH, T_REGEXP, T_STRING, T_SYMBOL, Qnil

IGNORECASE, EXTENDED, MULTILINE, FIXEDENCODING, NOENCODING = 1, 2, 4, 16, 32
OPTION_LETTERS = {"m": MULTILINE, "i": IGNORECASE, "x": EXTENDED}
WORTH_REMEMBERING = 512  # bytes of a subject
MOST_SUBJECTS = 4

type Span = tuple[int, int]  # (-1, -1) for a group that took no part


def option_letters(options: int) -> str:
    return "".join(letter for letter, bit in OPTION_LETTERS.items() if options & bit)


def is_initialized(vm: Machine, regexp: Value) -> bool:
    if vm.tampered:
        verify_type(vm, regexp, T_REGEXP)
    return vm.RRegexp_ptr[regexp] != 0


def regexp_encoding(vm: Machine, regexp: Value) -> int:
    return min(str_encoding(vm, regexp), US_ASCII) if is_initialized(vm, regexp) else BINARY


def regexp_options(vm: Machine, regexp: Value) -> int:
    if not is_initialized(vm, regexp):
        raise Raise("TypeError", "uninitialized Regexp")
    pointer = vm.RRegexp_ptr[regexp]
    if vm.tampered and not fits(vm, pointer, 1, WORD):
        raise Corruption(regexp, "ptr", pointer, "which is not in the malloc region")
    return vm.word[pointer]


def regexp_source(vm: Machine, regexp: Value) -> Value:
    regexp_options(vm, regexp)
    return vm.RRegexp_src[regexp]


@lru_cache(maxsize=512)
def translated(source: str, options: int, binary: bool, scanning: bool) -> Translation:
    try:
        return translate(source, option_letters(options), binary, scanning)
    except RegexpSyntaxError as error:
        raise Raise("RegexpError", f"{error}: /{source}/{option_letters(options)}") from None


def translation_of(vm: Machine, regexp: Value, scanning: bool = False) -> Translation:
    options = regexp_options(vm, regexp)
    return translated(chars_of(vm, vm.RRegexp_src[regexp]), options, str_encoding(vm, regexp) == BINARY, scanning)


@lru_cache(maxsize=512)
def compiled(pattern: str) -> Pattern[str]:
    try:
        return regex.compile(pattern, regex.VERSION1 | regex.MULTILINE, cache_pattern=False)
    except regex.error as error:
        raise not_supported(f"this regexp ({error.msg})") from None


class Subject:
    """A string as the library wants it, with a cursor that makes moving between its two kinds of offset cheap."""

    def __init__(self, data: bytes, encoding: int) -> None:
        self.data = data
        self.encoding = encoding
        self.text = decode(data, encoding)
        self.is_narrow = len(self.text) == len(data)
        self._index = self._offset = 0

    def offset(self, index: int) -> int:
        if self.is_narrow or index <= 0:
            return index
        distance = len(encode(self.text[min(index, self._index) : max(index, self._index)]))
        self._index, self._offset = index, self._offset + (distance if index > self._index else -distance)
        return self._offset

    def index(self, offset: int) -> int:
        """Of the first character that starts at or after a byte offset."""
        if self.is_narrow or offset == 0:
            return offset
        while offset < len(self.data) and self.data[offset] & 0xC0 == 0x80:
            offset += 1
        distance = len(decode(self.data[min(offset, self._offset) : max(offset, self._offset)], self.encoding))
        self._index, self._offset = self._index + (distance if offset > self._offset else -distance), offset
        return self._index


class Program(NamedTuple):
    """What a search needs to know of its pattern."""

    engine: Pattern[str]
    limits: dict[str, float]
    has_calls: bool = False
    has_names: bool = False
    fixed_encoding: int | None = None


class Caches(NamedTuple):
    """By address, so they last until the next collection."""

    programs: dict[tuple[Value, bool], Program]
    subjects: dict[tuple[int, int, int], Subject]

    def clear(self) -> None:
        self.programs.clear()
        self.subjects.clear()


CACHES: WeakKeyDictionary[Machine, Caches] = WeakKeyDictionary()


def install(vm: Machine) -> None:
    caches = CACHES[vm] = Caches({}, {})
    vm.collector.weak_holders.append(caches.clear)
    vm.on_reset.append(caches.clear)


def _program_of(vm: Machine, regexp: Value, scanning: bool) -> Program:
    programs = CACHES[vm].programs
    if vm.tampered or (program := programs.get((regexp, scanning))) is None:
        translation, seconds = translation_of(vm, regexp, scanning), _timeout(vm, regexp)
        program = programs[regexp, scanning] = Program(
            compiled(translation.pattern),
            {"timeout": seconds} if seconds else {},
            translation.has_calls,
            bool(translation.names),
            regexp_encoding(vm, regexp) if regexp_options(vm, regexp) & FIXEDENCODING else None,
        )
    return program


def subject_of(vm: Machine, string: Value) -> Subject:
    """Matching again and again along a long string must not decode it each time.

    A snapshot's bytes stay as they are until the collector frees them, unless someone has been editing the heap.
    """
    size, encoding = str_len(vm, string), str_encoding(vm, string)
    if size < WORTH_REMEMBERING:
        return Subject(str_bytes(vm, string), encoding)
    known, key = CACHES[vm].subjects, (str_ptr(vm, str_new_frozen(vm, string)), size, encoding)
    subject = known.pop(key, None)
    if subject is None or (vm.tampered and subject.data != str_bytes(vm, string)):
        subject = Subject(str_bytes(vm, string), encoding)
    if len(known) == MOST_SUBJECTS:
        del known[next(iter(known))]
    known[key] = subject
    return subject


def _check_compatible(vm: Machine, program: Program, string: Value) -> None:
    check_valid(vm, string)
    own, other = program.fixed_encoding, str_encoding(vm, string)
    if own is not None and own != other:
        problem = f"{ENCODING_LABELS[own]} regexp with {ENCODING_LABELS[other]} string"
        raise Raise("Encoding::CompatibilityError", f"incompatible encoding regexp match ({problem})")


def _timeout(vm: Machine, regexp: Value) -> float | None:
    name = vm.intern("timeout")
    seconds = ivar_get(vm, regexp, name) if vm.flags[regexp] & FL_EXIVAR else Qnil
    seconds = ivar_get(vm, vm.cRegexp, name) if seconds == Qnil else seconds
    return None if seconds == Qnil else min(float_value(vm, seconds), 1e9)


class Search:
    """One pattern, a Regexp or a String, at work on one string. Its spans count characters."""

    def __init__(self, vm: Machine, pattern: Value, string: Value, scanning: bool = False) -> None:
        self.vm, self.pattern, self.string = vm, pattern, string
        self.subject = subject_of(vm, string)
        if has_type(vm, pattern, T_STRING):
            common_encoding(vm, string, pattern)
            # The standard library's patterns work alike, and this way plain text never imports the other.
            self.program = Program(cast("Pattern[str]", re.compile(re.escape(chars_of(vm, pattern)))), {})
        else:
            self.program = _program_of(vm, pattern, scanning)
            if not self.subject.text.isascii():
                _check_compatible(vm, self.program, string)

    def first(self, index: int = 0, anchored: bool = False) -> list[Span] | None:
        engine, limits, has_calls, _, _ = self.program
        self.vm.may_interrupt = True  # `interruptible`, which costs more than a short match does
        try:
            found = (engine.match if anchored else engine.search)(self.subject.text, index, **limits)
        except TimeoutError:
            raise Raise("Regexp::TimeoutError", "regexp match timeout") from None
        finally:
            self.vm.may_interrupt = False
        if found and has_calls:  # in Onigmo, a called group captures too
            return [found.span(), *((found.spans(group) or [(-1, -1)])[-1] for group in range(1, len(found)))]
        return list(found.regs) if found else None

    def last(self, index: int) -> list[Span] | None:
        return next(filter(None, (self.first(start, anchored=True) for start in range(index, -1, -1))), None)

    def each(self, most: int = -1) -> Iterator[list[Span]]:
        """The matches from left to right. After an empty one, the search goes on a character later."""
        index = 0
        while most and index <= len(self.subject.text) and (spans := self.first(index)):
            yield spans
            start, end = spans[0]
            index, most = max(end + (start == end), index + 1), most - 1

    def piece(self, span: Span) -> Value:
        start, end = map(self.subject.offset, span)
        return Qnil if start < 0 else str_subseq(self.vm, self.string, start, max(end - start, 0))

    def record(self, spans: list[Span] | None) -> Value:
        """A MatchData, or nil."""
        if spans is None:
            return Qnil
        vm = self.vm
        self.string = str_new_frozen(vm, self.string)
        match = new_object(vm, T_MATCH, vm.cMatchData)
        vm.RMatch_str[match] = self.string
        is_text = has_type(vm, self.pattern, T_STRING)
        vm.RMatch_regexp[match] = str_new_frozen(vm, self.pattern) if is_text else self.pattern
        vm.RMatch_rmatch[match] = block = malloc(vm, (1 + 2 * len(spans)) * WORD)
        indexes = chain.from_iterable(spans)
        vm.store_words(block, [len(spans), *(indexes if self.subject.is_narrow else map(self.subject.offset, indexes))])
        return match

    def remember(self, spans: list[Span] | None) -> Value:
        """Also sets $~."""
        return set_last_match(self.vm, self.record(spans))


def search(vm: Machine, pattern: Value, string: Value, offset: int = 0, backward: bool = False) -> Value:
    """Looks from a byte offset, or nowhere if that is negative, and sets $~ to the result."""
    if offset < 0:
        return set_last_match(vm, Qnil)
    work = Search(vm, pattern, string)
    index = work.subject.index(offset)
    return work.remember(work.last(index) if backward else work.first(index))


def _verify_match(vm: Machine, match: Value) -> None:
    verify_type(vm, match, T_MATCH)
    block = vm.RMatch_rmatch[match]
    if not (fits(vm, block, 1, WORD) and vm.word[block] > 0 and fits(vm, block, 1 + 2 * vm.word[block], WORD)):
        raise Corruption(match, "rmatch", block, "which holds no table of groups")
    offsets = vm.read_words(block + WORD, 2 * vm.word[block])
    if min(offsets[:2]) < 0 or not -1 <= min(offsets) <= max(offsets) <= str_len(vm, vm.RMatch_str[match]):
        raise Corruption(match, "str", vm.RMatch_str[match], "which the groups' offsets do not fit")


@kernel
def match_size(vm: Machine, match: Value) -> int:
    """How many groups there are, counting the whole match."""
    if vm.tampered:
        _verify_match(vm, match)
    return vm.word[vm.RMatch_rmatch[match]]


@kernel
def match_offset(vm: Machine, match: Value, index: int) -> int:
    """In bytes: a group's start at twice its number, and its end at the next index."""
    return vm.word[vm.RMatch_rmatch[match] + (1 + index) * WORD] if index < 2 * match_size(vm, match) else -1


@kernel
def match_group(vm: Machine, match: Value, number: int) -> Value:
    start, end = match_offset(vm, match, 2 * number), match_offset(vm, match, 2 * number + 1)
    return Qnil if start < 0 else str_subseq(vm, vm.RMatch_str[match], start, max(end - start, 0))


def match_spans(vm: Machine, match: Value) -> list[Span]:
    """In bytes."""
    size = match_size(vm, match)
    offsets = vm.read_words(vm.RMatch_rmatch[match] + WORD, 2 * size)
    return list(zip(offsets[::2], offsets[1::2], strict=True))


def match_piece(vm: Machine, match: Value, span: Span) -> Value:
    start, end = span
    return Qnil if start < 0 else str_subseq(vm, vm.RMatch_str[match], start, max(end - start, 0))


def group_names(vm: Machine, pattern: Value) -> dict[str, list[int]]:
    return {} if has_type(vm, pattern, T_STRING) else translation_of(vm, pattern).names


def named_group(vm: Machine, pattern: Value, spans: list[Span], name: str) -> int:
    """Of the groups with this name, the last that matched."""
    numbers = [number for number in group_names(vm, pattern).get(name, ()) if number < len(spans)]
    if not numbers:
        raise Raise("IndexError", f"undefined group name reference: {name}")
    return next((number for number in reversed(numbers) if spans[number][0] >= 0), numbers[-1])


def to_pattern(vm: Machine, value: Value) -> Value:
    pattern = value if has_type(vm, value, T_REGEXP) else try_convert(vm, value, T_STRING, "to_str")
    if pattern == Qnil:
        raise Raise("TypeError", f"wrong argument type {describe(vm, value)} (expected Regexp)")
    return pattern


def to_text(vm: Machine, value: Value) -> Value:
    return vm.symbol_string(value) if type_of(vm, value) == T_SYMBOL else to_str(vm, value)


type PatternValue = Annotated[Value, Conversion(to_pattern)]  # a Regexp or a String
type TextValue = Annotated[Value, Conversion(to_text)]  # a String, or a Symbol's name
