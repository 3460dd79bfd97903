"""The declared versions of CRuby, and how a later one says only what changed."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from types import ModuleType
from typing import Any

import construct

from structs.c import VALUE, Bits, Flags, Struct, Union
from structs.layout import fields

MODULES = {
    "1.8": "ruby18",
    "1.9.3": "ruby193",
    "2.6": "ruby26_runtime",
    "2.7": "ruby27",
    "3.1": "ruby31",
    "3.2": "ruby32",
    "3.3": "ruby33",
    "3.4": "ruby34",
    "4.0": "ruby40",
}
VERSIONS = tuple(MODULES)

SLOT_STRUCTS = {
    "T_NONE": "RFree",
    "T_MODULE": "RClass",
    "T_ICLASS": "RClass",
    "T_DATA": "RTypedData",
    "T_IMEMO": "RIMemo",
}


def load(version: str) -> ModuleType:
    return importlib.import_module(f"structs.{MODULES[version]}")


def slot_struct(layout: ModuleType, flags: int) -> Struct:
    """The declaration that describes a slot with these flags in one version."""
    type_name = layout.TYPE_NAMES.get(flags & layout.T_MASK, "T_BASIC")
    name = SLOT_STRUCTS.get(type_name, "R" + type_name[2:].capitalize())
    if name == "RTypedData" and not hasattr(layout, name):
        name = "RData"
    declaration: Struct = getattr(layout, name, layout.RBasic)
    if name == "RIMemo":
        declaration = layout.IMEMO_STRUCTS.get((flags & layout.IMEMO_MASK) >> layout.FL_USHIFT, declaration)
    return declaration


def object_flags(*bits: Bits) -> Flags:
    return Flags("VALUE", "Q", *bits)


def header(*bits: Bits) -> Struct:
    return Struct("struct RBasic", "flags" / object_flags(*bits), "klass" / VALUE)


def own_bits(slot: Struct, **moved: int) -> list[Bits]:
    """The flag bits that one type adds to the common ones, with some given a new mask, or 0 to drop them."""
    own = [bits for bits in fields(slot)[0].kind.bits if 12 <= bits.shift < 32]
    return [bits._replace(mask=mask) for bits in own if (mask := moved.get(bits.name, bits.mask))]


def known_part(c_type: str, members: Mapping[int, construct.Construct]) -> Struct:
    """A large private struct, of which only the members at these offsets are declared."""
    declared, end = [], 0
    for offset, member in sorted(members.items()):
        declared += [construct.Padding(offset - end)] * (offset > end) + [member]
        end = offset + member.sizeof()
    return Struct(c_type, *declared)


def inherit(previous: ModuleType, changed: Mapping[str, object], without: Iterable[str] = ()) -> Callable[[str], Any]:
    """A module's `__getattr__`: what it does not declare is as in the previous version.

    An inherited struct is rebuilt around what did change: the flag bits of all objects, and the structs inside it.
    """
    removed = set(without)

    @cache
    def rebuilt(old: object) -> object:
        common = previous.COMMON_BITS
        if isinstance(old, Flags) and isinstance(now := changed.get("COMMON_BITS"), tuple):
            shared = old.bits[: len(common)] == common
            return Flags(old.c_type, old.code, *now, *old.bits[len(common) :]) if shared else old
        if not isinstance(old, Struct | Union):
            return old
        name = old.c_type.removeprefix("struct ")
        if name in changed and getattr(previous, name, None) is old:
            return changed[name]
        members = [member.name / rebuilt(member.subcon) if member.name else member for member in old.subcons]
        return Union(old.live, *members, c_type=old.c_type) if isinstance(old, Union) else Struct(old.c_type, *members)

    @cache
    def lookup(name: str) -> object:
        if name in removed or name.startswith("_") or name in ("slot_struct", "basic", "imemo_flags"):
            raise AttributeError(f"{changed['__name__']} has no {name}")
        old = getattr(previous, name)
        if name.endswith("_STRUCTS"):
            return {key: rebuilt(value) for key, value in old.items()}
        return rebuilt(old) if isinstance(old, construct.Construct) else old

    return lookup
