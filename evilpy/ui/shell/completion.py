"""What Tab offers. None of the program's own code runs for it: names are read from the heap's tables."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable

import click

from evilpy.evil import lvalues
from evilpy.inspection import layouts, names, parts
from evilpy.ui.reader import find_verb
from evilpy.ui.session import Session
from evilpy.ui.verbs import VERBS
from evilpy.ui.verbs.table import FORMS
from structs import ruby26
from structs.c import Pointer
from structs.layout import members

KEYWORDS = "alias begin case class def defined? else elsif end ensure false module nil rescue return self super true"
KEYWORDS += " unless until when while yield"
LITERALS = {'"': "String", "'": "String", "]": "Array", "}": "Hash"}
RECEIVER = re.compile(r"""(?<![\w.@$:])([@$]?\w+(?:::\w+)*)((?:\.\w+)*)(\.|::)$|(["'\]}])\.$""")
# Calls that only look, and so may be made to see what comes after them.
HARMLESS = re.compile(r"(\.(class|actual_class|superclass|actual_superclass))*")


def completions(session: Session, line: str) -> tuple[str, list[str]]:
    """The word that is being typed, and what it could become."""
    try:
        with session.working():
            start, words = _operands(session, line) or _ruby(session, line)
            return start, sorted({word for word in words if word.startswith(start)}, key=lambda w: (w[0] == "_", w))
    except click.ClickException:
        return "", []


def _operands(session: Session, line: str) -> tuple[str, Iterable[str]] | None:
    if " " not in line.lstrip() or not (found := find_verb(session, line)):
        return None
    verb, (*_, previous, start) = found[0], line.split(" ")
    if start.startswith("--"):
        return start, [name for option in (*verb.options, *FORMS) for name in option.opts]
    if previous == "--ruby":
        return start, [*layouts.VERSIONS, "all"]
    if previous in ("-o", "--output", "--libruby") or verb.name in ("attach", "diff"):
        return start, [path + "/" * os.path.isdir(path) for path in glob.glob(glob.escape(start) + "*")]
    if verb.name == "layout" or previous == "--struct":
        return start, layouts.struct_names()
    return (start, VERBS) if verb.name == "help" else None


def _ruby(session: Session, line: str) -> tuple[str, Iterable[str]]:
    start = re.findall(r"[@$]?\w*[?!]?$", line)[0]
    before = line.removesuffix(start)
    if before.endswith((".", "::")):
        return start, _members(session, before)
    inspector = session.inspector
    heap = inspector.source.heap()
    if start.startswith("$"):
        return start, [root.name for root in heap.runtime_roots()]
    words = [*names.constants(heap, heap.anchors["cObject"])] if start else []
    words += VERBS if before.strip() in ("", "%") else ()
    if not session.attached and start:
        own = session.evaluator.peek("self").address
        words += [*KEYWORDS.split(), *session.evaluator.variables(), *_methods(session, own, private=True)]
        words += [
            row.name for block in inspector.dump(own, limit=200).blocks for row in block.rows if row.name[0] == "@"
        ]
    return start, words


def _members(session: Session, before: str) -> Iterable[str]:
    if not (match := RECEIVER.search(before)):
        return ()
    name, calls, separator, literal = match.groups("")
    if literal:
        links = session.inspector.chain(LITERALS[literal]).instance_links
        return [method.name for link in links for method in link.methods if method.visibility == "public"]
    calls, internal, path = calls.partition(".internal")
    is_call = name[0].islower() and name != "self" and (session.attached or name not in session.evaluator.variables())
    if is_call or not HARMLESS.fullmatch(calls):
        return ()
    value = session.value(name + calls)
    if internal:
        return _fields(session, value, path.split(".")[1:])
    if separator == "::":
        return [
            key for key, _ in names.class_table(session.inspector.source.heap(), value, "const_tbl", parts.CONSTANTS)
        ]
    return _methods(session, value, private=False)


def _fields(session: Session, value: int, path: list[str]) -> list[str]:
    """The members that `internal` leads to along a path."""
    with session.evaluator.vm.looking() as machine:
        place = lvalues.slot_lvalue(machine, value)
        for name in path:
            place = lvalues.member(machine, place, name)
            if name in ("klass", "super"):
                place = lvalues.Lvalue(ruby26.RClass, int(lvalues.load(machine, place)))
            elif isinstance(place.kind, Pointer):
                place = lvalues.target(machine, place)
        if not place.is_aggregate:
            return []
        live = [leaf.path.rpartition(".")[2] for leaf in lvalues.live_members(machine, place)]
        return [name for name, _, _ in members(place.kind)] + live


def _methods(session: Session, value: int, private: bool) -> list[str]:
    shown = ("public", "private", "protected") if private else ("public",)
    methods = (method for link in session.inspector.chain(value).links for method in link.methods)
    return [each.name for each in methods if each.visibility in shown and not each.shadowed]
