"""Draws a document as HTML for notebooks, with no script.

A notebook that is not yet trusted loses its style sheets and inline SVG, so styles are inline and figures are images.
Text keeps the page's own colour or takes a middle tone, and backgrounds are translucent, to suit light and dark themes.
"""

from __future__ import annotations

from base64 import b64encode
from html import escape

from evilpy.ui.document import Cell, Document, Figure, Line, Section, Span, Table, dim, spans
from evilpy.ui.figures.svg import COLOURS

STYLES = {
    **{hue: f"color:{colour}" for hue, colour in COLOURS.items()},
    "strong": "font-weight:bold",
    "dim": f"color:{COLOURS['grey']}",
    "bad": f"color:{COLOURS['red']};font-weight:bold",
    "good": f"color:{COLOURS['green']};font-weight:bold",
    "changed": "font-weight:bold;background-color:rgba(255,160,0,0.5)",
}
BOX_HUES = {"dim": "grey", "bad": "red", "good": "green", "": "grey"}
RULE = "1px solid rgba(128,128,128,0.4)"


def to_html(document: Document) -> str:
    # Without these classes, what lies between two globals' dollar signs is typeset as mathematics.
    return (
        '<div class="evilpy tex2jax_ignore mathjax_ignore" '
        f'style="font-family:monospace;font-size:13px;line-height:1.5">{_parts(document)}</div>'
    )


def _tint(role: str) -> str:
    red, green, blue = bytes.fromhex(COLOURS[BOX_HUES.get(role, role)][1:])
    return f"background-color:rgba({red},{green},{blue},{0.12 if role == 'dim' else 0.3})"


def _span(span: Span) -> str:
    if span.boxed:
        style = STYLES["changed"] if span.role == "changed" else _tint(span.role)
        return " ".join(f'<span style="{style};padding:2px 3px">{escape(pair)}</span>' for pair in span.text.split())
    return f'<span style="{STYLES[span.role]}">{escape(span.text)}</span>' if span.role else escape(span.text)


def _cell(cell: Cell) -> str:
    return "".join(map(_span, spans(cell)))


def _row(shape: str, cells: list[Cell], extra: str = "") -> str:
    drawn = []
    for index, (letter, cell) in enumerate(zip(shape, cells, strict=True)):
        is_grid = any(span.boxed for span in spans(cell))
        wrapping = "pre-wrap" if index == len(shape) - 1 and not is_grid else "pre"
        style = f"text-align:{'right' if letter == '>' else 'left'};vertical-align:top;padding:1px 14px 1px 0"
        style += ";word-spacing:-6px" * is_grid
        drawn.append(f'<td style="{style};white-space:{wrapping}{extra}">{_cell(cell)}</td>')
    return f'<tr style="background:none">{"".join(drawn)}</tr>'


def _table(table: Table) -> str:
    head = _row(table.shape, [dim(title) for title in table.titles], f";border-bottom:{RULE}") if table.titles else ""
    body = "".join(_row(table.shape, row) for row in table.rows)
    return f'<table style="margin:2px 0;font-size:13px;table-layout:auto">{head}{body}</table>' if body else ""


def _part(part: Line | Table | Section | Figure) -> str:
    match part:
        case Line(content):
            return f'<div style="white-space:pre-wrap">{_cell(content) or " "}</div>'
        case Table():
            return _table(part)
        case Figure(description, svg):
            source = f"data:image/svg+xml;base64,{b64encode(svg().encode()).decode()}"
            return f'<div><img alt="{escape(description)}" src="{source}" style="margin:6px 0"></div>'
        case Section(title, parts, folded):
            return (
                f'<details{"" if folded else " open"} style="margin:6px 0 0"><summary>{_cell(title)}</summary>'
                f'<div style="margin:0 0 0 4px;padding:0 0 0 12px;border-left:{RULE}">{_parts(parts)}</div></details>'
            )


def _parts(document: Document) -> str:
    return "".join(map(_part, document))
