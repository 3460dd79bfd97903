"""The source text, and the disguises under which tree-sitter reads it as Ruby would.

tree-sitter does not know which names are locals, and has gaps of its own. Where it goes wrong we change what it sees
and parse again. A mask replaces bytes for tree-sitter alone, and we still read the real ones. An insertion adds a
space, a parenthesis or the like for both. Neither adds a line, so line numbers hold.
"""

import re
from bisect import bisect_right
from typing import Literal

from evilpy.compiler.errors import RubySyntaxError

Encoding = Literal["UTF-8", "US-ASCII", "BINARY"]

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_WIDE_START = re.compile(rb"\xff\xfe|\0{0,2}\xfe\xff|(?:[^\0]\0){2}|(?:\0[^\0]){2}")
_ENCODINGS: dict[bytes, Encoding] = {
    b"utf-8": "UTF-8",
    b"us-ascii": "US-ASCII",
    b"ascii": "US-ASCII",
    b"binary": "BINARY",
    b"ascii-8bit": "BINARY",
}


class Text:
    def __init__(self, source: bytes, path: str, first_line: int) -> None:
        self.path = path
        self.first_line = first_line
        self.original = source.removeprefix(BYTE_ORDER_MARK).replace(b"\r\n", b"\n")
        if not self.original.endswith(b"\n"):
            self.original += b"\n"
        self.assumed_locals: dict[int, bool] = {}  # by a name's original end: False once the guess proved wrong
        self.seconds_left = 2 + len(source) / 50_000  # of CPU for tree-sitter, which reads 5 MB of sound text a second
        self.start_over()
        if _WIDE_START.match(source):
            raise self.error(0, "a file in UTF-16 or UTF-32 is not supported; save it as UTF-8")

    def start_over(self) -> None:
        self.shown = self.original  # what tree-sitter reads
        self.real = self.original  # the same without the masks
        self.changed = False
        self._masks: dict[int, int] = {}  # both by original offset
        self._insertions: dict[int, bytes] = {}
        self._insertion_ends = [0]
        self._inserted_so_far = [0]

    def cut(self, offset: int) -> None:
        """Drop all from `offset` on."""
        self.original = self.original[: self.original_offset(offset)] + b"\n"
        self.start_over()
        self.changed = True

    def mask(self, offset: int, replacement: bytes) -> None:
        for index, byte in enumerate(replacement):
            position = self.original_offset(offset + index)
            if position not in self._masks and byte != self.shown[offset + index]:
                self._masks[position] = byte
                self.changed = True

    def insert(self, offset: int, addition: bytes) -> None:
        position = self.original_offset(offset)
        if position not in self._insertions:  # one change for each place, so that repairs come to an end
            self._insertions[position] = addition
            self.changed = True

    def parenthesize(self, start: int, end: int) -> None:
        self.insert(start, b"(")
        self.insert(end, b")")

    def join_lines(self, start: int, end: int) -> None:
        """Make the white space and comments between two offsets part of one logical line."""
        for found in re.compile(rb"(#.*)?(?<!\\)\n").finditer(self.shown, start, end):
            self.mask(found.start(), b" " * len(found[1] or b""))
            self.insert(found.end() - 1, b"\\")

    def apply_changes(self) -> None:
        masked = bytearray(self.original)
        for position, byte in self._masks.items():
            masked[position] = byte
        self._insertion_ends, self._inserted_so_far = [0], [0]
        shown, real, done = [], [], 0
        for position, addition in sorted(self._insertions.items()):
            shown += [bytes(masked[done:position]), addition]
            real += [self.original[done:position], addition]
            done = position
            self._inserted_so_far.append(self._inserted_so_far[-1] + len(addition))
            self._insertion_ends.append(position + self._inserted_so_far[-1])
        self.shown = b"".join(shown) + masked[done:]
        self.real = b"".join(real) + self.original[done:]
        self.changed = False

    def original_offset(self, offset: int) -> int:
        return offset - self._inserted_so_far[bisect_right(self._insertion_ends, offset) - 1]

    def untouched(self, start: int, end: int) -> bytes:
        """The original bytes between two offsets. Literals are read so, in case a repair took one for code."""
        return self.original[self.original_offset(start) : self.original_offset(end)]

    def error(self, offset: int, message: str, incomplete: bool = False) -> RubySyntaxError:
        position = min(self.original_offset(offset), len(self.original) - 1)
        start = self.original.rfind(b"\n", 0, position) + 1
        source_line = self.original[start : self.original.find(b"\n", position)].decode(errors="replace")
        column = len(self.original[start:position].decode(errors="replace")) + 1
        line = self.first_line + self.original.count(b"\n", 0, position)
        return RubySyntaxError(message, self.path, line, column, source_line, incomplete)

    def encoding(self) -> Encoding:
        """What a magic comment on the first line, or after a shebang, says."""
        if b"oding" not in self.original[:1000].lower():
            return "UTF-8"
        found = re.match(rb"(?i)(?:#!.*\n)?[ \t]*#.*?coding[ \t]*[=:][ \t]*([\w.-]+)", self.original)
        if found is None:
            return "UTF-8"
        name = re.sub(rb"-(unix|dos|mac)$", b"", found[1].lower())
        if name not in _ENCODINGS:
            raise self.error(found.start(1), f"the source encoding {found[1].decode()} is not supported")
        return _ENCODINGS[name]

    def freezes_strings(self) -> bool:
        """What the magic comment frozen_string_literal says, which counts only before any code."""
        if b"#" not in self.original[:1000]:
            return False
        header = re.match(rb"(?:[ \t]*(?:#.*)?\n|=begin\b(?s:.*?)\n=end.*\n)*+", self.original)
        comment = rb"(?im)^[ \t]*#(?:.*-\*-.*?|[ \t]*)frozen[_-]string[_-]literal[ \t]*:[ \t]*(true|false)\b"
        settings = re.findall(comment, header[0]) if header else []
        return bool(settings) and settings[-1].lower() == b"true"
