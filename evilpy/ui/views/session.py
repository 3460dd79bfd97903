"""What the shell says: values, help, and the outcome of a verb that has little to show."""

from __future__ import annotations

from evilpy.inspection.labels import counted
from evilpy.inspection.results import Instances
from evilpy.ui.document import Cell, Document, Line, Section, Span, Table, dim, lines, more, strong
from evilpy.ui.highlighting import highlighted
from evilpy.ui.results import Answer, Help, Message, Saved, Verdict
from evilpy.ui.views.common import compose, heading, label, problems


@compose.register
def _message(message: Message) -> Document:
    return [Line(line) for line in message.text.split("\n")]


@compose.register
def _answer(answer: Answer) -> Document:
    text = answer.text.expandtabs()
    # The lexer would take the rest of #<Dog:0x...> for a comment.
    first, *rest = [[Span(line)] for line in text.split("\n")] if "#<" in text else highlighted(text)
    shown: Document = [Line(line, verbatim=True) for line in ([dim("=> "), *first], *rest)]
    return shown + (lines(answer.note, "dim") if answer.note else [])


@compose.register
def _verdict(verdict: Verdict) -> Document:
    return problems(verdict.problems) or [Line([Span("✓ ", "good"), f"No problem in {verdict.source}."])]


@compose.register
def _saved(saved: Saved) -> Document:
    contents = "with" if saved.strings else "without"
    return [Line([strong(saved.name), f": {counted(saved.objects, 'object')}, {contents} the contents of strings"])]


@compose.register
def _instances(result: Instances) -> Document:
    table = Table("<<", [[dim(f"{each.address:#x}"), label(each)] for each in result.examples])
    title = heading(result.class_name, counted(result.count, "instance")).content
    return [Section(title, [table, *more(result.count - len(result.examples))])]


@compose.register
def _help(result: Help) -> Document:
    document: Document = [Line(strong(result.usage))] if result.usage else []
    document += [Line(paragraph.replace("\n", " ")) for paragraph in result.text.split("\n\n") if paragraph]
    width = max((len(name) for table in result.tables.values() for name in table), default=0)
    for title, table in result.tables.items():
        rows: list[list[Cell]] = [[Span(name.ljust(width), "blue"), meaning] for name, meaning in table.items()]
        document += [Section(strong(title), [Table("<<", rows)])] if rows else []
    if result.examples:
        document.append(Section(strong("Examples"), lines("\n".join(result.examples))))
    return document
