"""Translates Onigmo's Ruby syntax into that of the `regex` library (version 1, with MULTILINE on).

Nothing is passed through unread: every literal is escaped, every group is numbered, and a construct that has no
equivalent is refused by name. The source is read twice, since one named group anywhere stops plain groups capturing.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from evilpy.core.text.regexp_characters import CharacterReader, RegexpSyntaxError, folded_class, literal
from evilpy.heap.errors import not_supported

MOST_REPEATS = 100_000  # Onigmo's own limit
MOST_UNROLLED = 1_000_000  # the library writes out the required part of each repetition

ANCHORS = {"A": r"\A", "z": r"\Z", "Z": r"(?=\n?\Z)", "G": r"\G", "K": r"\K", "X": r"\X"}
LINE_BREAK = r"(?>\r\n|[\n-\r\x85\u2028\u2029])"
LINE_START = r"(?:^(?!\Z)|\A)"  # in Ruby, no line starts after a final newline
AT_SCAN_START = {"<=": r"(?:(?!\G){})", "<!": r"(?:\G|{})"}  # a scanner sees nothing behind its position
_INTERVAL = re.compile(r"\{(?=,?[0-9])([0-9]*)(,?)([0-9]*)\}")
_OPTIONS = re.compile(r"([imxadu]*)(?:-([imx-]*))?([:)])")
_PLAIN_GROUP = re.compile(r"[:=!>]|<[=!]")
_NAME = re.compile(r"<([^>]*)>|'([^']*)'")
_CONDITION = re.compile(r"\((?:([0-9]+)|<([^>]*)>|'([^']*)')\)")
_BLANKS = re.compile(r"(?:[ \t-\r]|#[^\n]*)+")
_COMMENT = re.compile(r"(?s)\(\?#(?:\\.|[^\\)])*\)")
_NUMBER = re.compile(r"[1-9][0-9]{0,5}")


class Translation(NamedTuple):
    pattern: str
    groups: int
    names: dict[str, list[int]]  # several groups may share a name
    beyond_ascii: bool
    has_calls: bool


def translate(source: str, options: str, binary: bool = False, scanning: bool = False) -> Translation:
    """`options` has any of the letters i, m and x. With `scanning`, the text begins where the match does."""
    survey = _Translator(source, options, binary, scanning, None).run()
    return _Translator(source, options, binary, scanning, survey).run()


class _Translator(CharacterReader):
    def __init__(self, source: str, options: str, binary: bool, scanning: bool, survey: Translation | None) -> None:
        super().__init__(source, options, binary)
        self.scanning = scanning
        self.survey = survey
        self.groups = self.unrolled = 0
        self.names: dict[str, list[int]] = {}
        self.has_calls = False
        self.just_opened: tuple[int, ...] = (0,)  # the groups in which nothing has been matched yet

    def run(self) -> Translation:
        ignores_case = "i" in self.options
        pattern = "|".join(self.alternatives())
        if self.peek():
            raise RegexpSyntaxError("unmatched close parenthesis")
        groups = sum(map(len, self.names.values())) or self.groups
        pattern = f"(?i-f:{pattern})" if ignores_case else pattern
        return Translation(pattern, groups, self.names, self.beyond_ascii, self.has_calls)

    def alternatives(self) -> list[str]:
        with self.nested():
            just_opened = self.just_opened
            branches = [self.sequence()]
            while self.accept("|"):
                self.just_opened = just_opened
                branches.append(self.sequence())
        return branches

    def sequence(self) -> str:
        items = []
        while self.skip_comments() not in ("", "|", ")"):
            before = self.unrolled
            self.unrolled += 1
            items.append(self.repeated(self.atom(), before))
            self.just_opened = ()
        return "".join(items)

    def skip_comments(self) -> str:
        while self.scan(_COMMENT) or ("x" in self.options and self.scan(_BLANKS)):
            pass
        return self.peek()

    def repeated(self, atom: str, unrolled_before: int) -> str:
        template = "{}"
        for _ in range(self.DEEPEST):
            self.skip_comments()
            quantifier, least = self.quantifier()
            if not quantifier:
                return atom
            atom, template = template.format(atom) + quantifier, "(?:{})"
            self.unrolled += (self.unrolled - unrolled_before) * least
            if self.unrolled > MOST_UNROLLED:
                raise not_supported(f"a regexp whose repetitions multiply to more than {MOST_UNROLLED:,} items")
        raise RegexpSyntaxError("parse depth limit over")

    def quantifier(self) -> tuple[str, int]:
        if self.peek() in ("*", "+", "?"):
            mark = self.take()
            return mark + (self.take() if self.peek() in ("?", "+") else ""), mark == "+"
        interval = self.scan(_INTERVAL)
        if not interval:
            return "", 0
        if any(len(digits) > 9 or int(digits or 0) > MOST_REPEATS for digits in (interval[1], interval[3])):
            raise RegexpSyntaxError("too big number for repeat range")
        least = int(interval[1] or 0)
        if not interval[2]:  # so a ? after it is another quantifier, not laziness
            return f"{{{least}}}", least
        if interval[3] and int(interval[3]) < least:
            return f"{{{int(interval[3])},{least}}}+", least
        return f"{{{least},{interval[3]}}}{'?' * self.accept('?')}", least

    def atom(self) -> str:
        if self.peek() in "*+?" or _INTERVAL.match(self.source, self.position):
            raise RegexpSyntaxError("target of repeat operator is not specified")
        match char := self.take():
            case "(":
                return self.group()
            case "[":
                return folded_class(self.character_class()) if "i" in self.options else self.character_class()
            case "\\":
                return self.escape()
            case ".":
                return "(?s:.)" if "m" in self.options else "."
            case "^":
                return rf"(?:\G|{LINE_START})" if self.scanning else LINE_START
            case "$":
                return "(?:$)"
        return literal(char)

    def escape(self) -> str:
        letter = self.peek()
        if letter in ANCHORS:
            return f"(?:{ANCHORS['G' if self.take() == 'A' and self.scanning else letter]})"
        if letter in ("b", "B"):
            boundary = f"\\{self.take()}"
            if self.scanning:
                boundary = rf"\G(?{'=' if letter == 'b' else '!'}\w)|(?!\G){boundary}"
            return f"(?{'a' * ('a' in self.options)}:{boundary})"
        if self.accept("R"):
            return LINE_BREAK
        if letter in ("k", "g") and self.peek(1) in ("<", "'"):
            self.take()
            return self.call(self.name()) if letter == "g" else self.backreference(self.name())
        number = _NUMBER.match(self.source, self.position)
        if number and int(number[0]) <= max(9, self.groups):
            self.position = number.end()
            return self.backreference(number[0])
        if members := self.escaped_set():
            return f"[{members}]"
        return "(?:{})".format("".join(map(literal, self.escaped_characters())))

    def name(self) -> str:
        found = self.scan(_NAME)
        if not found:
            raise RegexpSyntaxError(f"invalid group name <{self.source[self.position + 1 :]}>")
        if not found[1] and not found[2]:
            raise RegexpSyntaxError("group name is empty")
        return found[1] or found[2]

    def numbers_of(self, name: str, for_call: bool = False) -> list[int]:
        """The groups that a name, a number or a relative number stands for."""
        if self.survey is None:
            return [0]
        if not re.fullmatch(r"[-+]?[0-9]{1,9}", name):
            if name not in self.survey.names and re.search(r"[-+][0-9]+$", name):
                raise not_supported("a regexp backreference with a nesting level")
            if name not in self.survey.names:
                raise RegexpSyntaxError(f"undefined name <{name}> reference")
            return self.survey.names[name]
        if self.survey.names and not (for_call and name == "0"):
            raise RegexpSyntaxError("numbered backref/call is not allowed. (use name)")
        number = int(name) + {"-": self.groups + 1, "+": self.groups}.get(name[0], 0)
        if not 0 < number <= self.survey.groups and not (for_call and name == "0"):
            raise RegexpSyntaxError(
                f"undefined group <{name}> reference" if for_call else "invalid backref number/name"
            )
        return [number]

    def backreference(self, name: str) -> str:
        return "(?:{})".format("|".join(rf"\g<{number}>" for number in reversed(self.numbers_of(name))))

    def call(self, name: str) -> str:
        self.has_calls = True
        number, *others = self.numbers_of(name, for_call=True)
        if others:
            raise RegexpSyntaxError(f"multiplex definition name <{name}> call")
        if self.survey and number in self.just_opened:
            raise RegexpSyntaxError("never ending recursion")
        return f"(?{number})"

    def group(self) -> str:
        if not self.accept("?"):
            captures = not (self.survey and self.survey.names)
            self.groups += captures
            return self.enclose("(" if captures else "(?:")
        if opening := self.scan(_PLAIN_GROUP):
            group = self.enclose(f"(?{opening[0]}")
            return AT_SCAN_START.get(opening[0], "{}").format(group) if self.scanning else group
        if self.peek() in ("<", "'"):
            name = self.name()
            if name[0] in "-0123456789":
                raise RegexpSyntaxError(f"invalid group name <{name}>")
            self.groups += 1
            self.names.setdefault(name, []).append(self.groups)
            return self.enclose("(")
        if condition := self.scan(_CONDITION):
            return self.enclose(f"(?({self.numbers_of(condition[1] or condition[2] or condition[3] or '')[0]})", 2)
        if self.peek() == "~":
            raise not_supported("the regexp absence operator (?~...)")
        return self.option_group()

    def option_group(self) -> str:
        found = self.scan(_OPTIONS)
        if not found or found[0] == ")":
            at_end = re.fullmatch(r"[imxadu-]*|#.*", self.source[self.position :], re.DOTALL)
            raise RegexpSyntaxError("end pattern in group" if at_end else "undefined group option")
        outer = self.options
        dropped = (found[2] or "") + ("adu" if set(found[1]) & set("adu") else "")
        self.options = "".join(set(outer) - set(dropped) | set(found[1]) - set(found[2] or ""))
        opening = "(?i-f:" if "i" in self.options else "(?-i:"
        # Without a colon, the options hold to the end of the enclosing group, across any later |.
        text = self.enclose(opening) if found[3] == ":" else f"{opening}{'|'.join(self.alternatives())})"
        self.options = outer
        return text

    def enclose(self, opening: str, most_branches: int = 0) -> str:
        self.just_opened += (self.groups,) * (opening == "(")
        branches = self.alternatives()
        if not self.accept(")"):
            raise RegexpSyntaxError("end pattern with unmatched parenthesis")
        if 0 < most_branches < len(branches):
            raise RegexpSyntaxError("invalid condition pattern")
        return f"{opening}{'|'.join(branches)})"
