"""The declarations: a struct's fields and bits, for one version or for several side by side."""

from __future__ import annotations

from evilpy.inspection.labels import counted
from evilpy.inspection.layouts import PADDING
from evilpy.inspection.results import BitField, Layouts, Member, StructLayout
from evilpy.ui.document import Cell, Document, Line, Section, Span, Table, dim, field_hue, strong
from evilpy.ui.views.common import compose, heading

STRIP_LENGTH = 20


def _strip(member: Member, size: int, hue: str) -> list[Span]:
    """Where the field lies in its struct. The arms of a union overlap."""
    first = member.offset * STRIP_LENGTH // size
    last = max((member.offset + member.size) * STRIP_LENGTH // size, first + 1)
    return [dim("·" * first), Span("█" * (last - first), hue), dim("·" * (STRIP_LENGTH - last))]


def _bit_range(bits: BitField) -> str:
    return str(bits.shift) if bits.width == 1 else f"{bits.shift}-{bits.shift + bits.width - 1}"


def _one_version(layout: StructLayout) -> Document:
    rows: list[list[Cell]] = []
    for index, member in enumerate(layout.members):
        hue = "dim" if member.name == PADDING else field_hue(index)
        name, strip = Span(member.name, hue), _strip(member, layout.size, hue)
        rows.append([str(member.offset), str(member.size), name, member.c_type, strip])
    document: Document = [
        heading(layout.c_type, counted(layout.size, "byte"), f"Ruby {layout.ruby}"),
        Section(strong("Fields"), [Table(">><<?", rows, ("offset", "size", "field", "type", ""))]),
    ]
    flags = {member.offset: member for member in reversed(layout.members) if member.bits}
    for member in flags.values():
        bit_rows: list[list[Cell]] = [
            [_bit_range(bits), dim(f"{(1 << bits.width) - 1 << bits.shift:#x}"), bits.name, dim(bits.meaning)]
            for bits in member.bits
        ]
        document.append(Section(strong(f"Bits of {member.name}"), [Table(">><<", bit_rows, ("bits", "mask", "", ""))]))
    return document


def _compared(name: str, places: list[str]) -> list[Cell]:
    """Marks what differs from the version before."""
    earlier = places[:1] + places
    cells = (Span(place, "yellow" if place != before else "") for place, before in zip(places, earlier, strict=False))
    return [name, *(cell if cell.text else dim("·") for cell in cells)]


@compose.register
def _layouts(result: Layouts) -> Document:
    if len(result.versions) == 1:
        return _one_version(result.versions[0])
    versions = [version.ruby for version in result.versions]
    shape = "<" + ">" * len(versions)
    fields = [
        _compared(name, [f"{each.offset}+{each.size}" if each else "" for each in members])
        for name, members in result.members.items()
    ]
    fields.append(_compared("sizeof", [str(version.size or "") for version in result.versions]))
    bits = [_compared(name, [_bit_range(each) if each else "" for each in row]) for name, row in result.bits.items()]
    return [
        Line(strong(next(version.c_type for version in result.versions if version.members))),
        Section(heading("Fields", "offset+size").content, [Table(shape, fields, ("", *versions))]),
        *([Section(strong("Bits"), [Table(shape, bits, ("", *versions))])] if bits else []),
    ]
