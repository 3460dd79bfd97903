"""The declarations themselves: a struct in several versions side by side, and pasted bytes read with any of them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator
from types import ModuleType

from evilpy.inspection.dump import c_type, struct_block
from evilpy.inspection.labels import float_label
from evilpy.inspection.results import BitField, Dump, InspectionError, Layouts, Member, StructLayout, Summary
from structs import ruby26, versions
from structs.c import Bits, Flags, Reference, Struct, Union
from structs.layout import Field, fields, sizeof
from structs.versions import VERSIONS

__all__ = ["VERSIONS", "decode", "layout", "struct_names"]

PADDING = "(padding)"
MOST_BYTES = 1 << 16


def _load(version: str) -> ModuleType:
    for known in VERSIONS:
        if f"{version}.".startswith(f"{known}.") or (known.startswith(f"{version}.") and "." in version):
            return versions.load(known)
    raise InspectionError(f"Ruby {version} is not declared. These are: {', '.join(VERSIONS)}")


def _declaration(module: ModuleType, name: str) -> Struct | Union | None:
    found = getattr(module, name, None) if name.isidentifier() else None
    return found if isinstance(found, Struct | Union) else None


def struct_names(version: str | None = None) -> list[str]:
    """The structs of one version, or of any."""
    every = [versions.load(known) for known in VERSIONS]
    names = {name for module in (ruby26, *every) for name in vars(module) if name.isidentifier() and name[0] != "_"}
    modules = [_load(version)] if version else every
    return sorted(name for name in names if any(_declaration(module, name) for module in modules))


def _unknown(name: str, version: str | None) -> InspectionError:
    known = struct_names(version)
    close = difflib.get_close_matches(name, known, 1) or [each for each in known if each.lower() == name.lower()]
    hint = f"Did you mean {close[0]}?" if close else f"These are: {', '.join(known)}"
    return InspectionError(f"no struct {name} is declared{f' for Ruby {version}' if version else ''}. {hint}")


def _declared_bits(bits: Bits, siblings: Iterable[Bits]) -> BitField:
    mask, wanted = bits.when
    rule = next((other for other in siblings if other.mask == mask), None)
    meaning = ""
    if rule:
        meaning = f"in {rule.values[wanted]}" if rule.values else f"when {rule.name} is {'set' if wanted else 'clear'}"
    return BitField(bits.name, bits.shift, bits.mask.bit_count(), 0, meaning)


def _members(declaration: Struct | Union) -> Iterator[Member]:
    """A gap is padding when the next field is in the same arm of each union as the last."""
    end, last_arms = 0, None
    for leaf in fields(declaration):
        arms = [arm for _, arm in leaf.arms]
        if leaf.offset > end and (arms == last_arms or not leaf.arms or not last_arms):
            yield Member(PADDING, end, leaf.offset - end, "", arms if arms == last_arms else [], [])
        bits = leaf.kind.bits if isinstance(leaf.kind, Flags) else ()
        yield Member(
            leaf.path, leaf.offset, leaf.size, c_type(leaf.kind), arms, [_declared_bits(each, bits) for each in bits]
        )
        end, last_arms = leaf.offset + leaf.size if arms == last_arms else max(end, leaf.offset + leaf.size), arms
    end = max(leaf.offset + leaf.size for leaf in fields(declaration))
    if end < sizeof(declaration):
        yield Member(PADDING, end, sizeof(declaration) - end, "", [], [])


def layout(name: str, versions: Iterable[str] = ()) -> Layouts:
    """With no versions, that of the live heap; or if it has no such struct, every version that has."""
    name, chosen = name.removeprefix("struct ").strip(), list(dict.fromkeys(versions))
    if not chosen:
        chosen = (
            ["2.6"]
            if _declaration(_load("2.6"), name)
            else [each for each in VERSIONS if _declaration(_load(each), name)]
        )
    declarations = [_declaration(_load(version), name) for version in chosen]
    if not any(declarations):
        raise _unknown(name, chosen[0] if len(chosen) == 1 else None)
    columns = [
        StructLayout(version, found.c_type, sizeof(found), list(_members(found)))
        if found
        else StructLayout(version, name, 0, [])
        for version, found in zip(chosen, declarations, strict=True)
    ]
    members = [{each.name: each for each in column.members if each.name != PADDING} for column in columns]
    bits = [{bit.name: bit for each in column.members for bit in each.bits} for column in columns]
    bit_names = dict.fromkeys(
        bit.name for bit in sorted((bit for known in bits for bit in known.values()), key=lambda bit: bit.shift)
    )
    return Layouts(
        name,
        columns,
        {path: [known.get(path) for known in members] for column in members for path in column},
        {bit: [known.get(bit) for known in bits] for bit in bit_names},
    )


def _pasted_bytes(text: str) -> bytes:
    """Bare digits are bytes in memory's order. With 0x they are little-endian words, as gdb prints them."""
    data = bytearray()
    for line in text.splitlines():
        for token in re.split(r"[\s,]+|\\x", re.sub(r"^\s*(0x)?[0-9a-fA-F]+( <[^>]*>)?:", "", line)):
            if not re.fullmatch(r"(0[xX])?([0-9a-fA-F]{2})*", token):
                raise InspectionError(
                    f"{token[:40]!r} is not hex: give pairs of digits, or whole words such as 0x00000805"
                )
            data += bytes.fromhex(token[2:])[::-1] if token[:2].lower() == "0x" else bytes.fromhex(token)
    return bytes(data[:MOST_BYTES])


def _value_text(module: ModuleType, word: int, size: int) -> str:
    specials = {module.Qfalse: "false, or NULL", module.Qtrue: "true", module.Qnil: "nil", module.Qundef: "undef"}
    if word in specials:
        return specials[word]
    if word & ruby26.FIXNUM_FLAG:
        return str(int.from_bytes(word.to_bytes(size, "little"), "little", signed=True) >> 1)
    if word & 0xFF == module.SYMBOL_FLAG:
        return f"the Symbol of ID {word >> ruby26.SPECIAL_SHIFT}"
    if hasattr(module, "FLONUM_FLAG") and word & ruby26.FLONUM_MASK == ruby26.FLONUM_FLAG:
        return float_label(ruby26.flonum_to_bits(word))
    return f"an object at {word:#x}"


def decode(hex_text: str, version: str = "2.6", struct: str | None = None) -> Dump:
    """Reads pasted bytes as a slot, whose flags say which struct it is, or as the struct that is named."""
    module, data = _load(version), _pasted_bytes(hex_text)
    word_size = fields(module.RBasic)[0].size
    if len(data) < word_size:
        raise InspectionError(f"{len(data)} bytes are too few to decode: a word of Ruby {version} has {word_size}")
    flags = int.from_bytes(data[:word_size], "little")
    declaration = (
        versions.slot_struct(module, flags) if struct in (None, "RVALUE") else _declaration(module, str(struct))
    )
    if not isinstance(declaration, Struct):
        raise _unknown(str(struct), version)

    def explain(leaf: Field, value: int) -> tuple[str, None] | None:
        return (_value_text(module, value, leaf.size), None) if isinstance(leaf.kind, Reference) else None

    block = struct_block("slot", 0, declaration, data, explain, arrays=True)
    block.omitted = max(sizeof(declaration) - len(data), 0)
    for row in block.rows:
        if row.c_type.startswith(("char[", "VALUE[")):  # declared with one element when it runs to the end of its slot
            row.raw = data[row.offset :] if row.c_type.endswith("[1]") else row.raw
            words = (row.raw[at : at + word_size] for at in range(0, len(row.raw) - word_size + 1, word_size))
            values = (_value_text(module, int.from_bytes(word, "little"), word_size) for word in words)
            row.text = repr(row.raw.partition(b"\0")[0])[1:] if row.c_type.startswith("char") else "; ".join(values)
    type_name = (
        module.TYPE_NAMES.get(flags & module.T_MASK, "") if declaration.subcons[0].name in ("basic", "flags") else ""
    )
    return Dump(Summary(0, type_name, "", declaration.c_type), version, False, [block])
