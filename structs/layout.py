"""What follows from a declaration: offsets, sizes, live union arms and which words are references."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import construct

from structs.c import ByFlags, Reference, Union


class Field(NamedTuple):
    """One leaf of a declaration. The path is as in C: `as.heap.len`."""

    path: str
    offset: int
    size: int
    kind: construct.Construct  # a Scalar, or an Array of them
    arms: tuple[tuple[ByFlags, str], ...] = ()  # the union arms that it lies in

    def is_live(self, flags: int) -> bool:
        return all(rule.arm(flags) == arm for rule, arm in self.arms)

    @property
    def element(self) -> construct.Construct:
        return self.kind.subcon if isinstance(self.kind, construct.Array) else self.kind


def members(declaration: construct.Construct) -> Iterator[tuple[str, int, construct.Construct]]:
    """The name, offset and kind of each direct member of a struct or union. Padding is skipped."""
    offset = 0
    for member in declaration.subcons:
        if member.name:
            yield member.name, offset, member.subcon
        if not isinstance(declaration, Union):
            offset += member.sizeof()


@cache
def fields(declaration: construct.Construct) -> tuple[Field, ...]:
    leaves = []
    for name, offset, kind in members(declaration):
        arm = ((declaration.live, name),) if isinstance(declaration, Union) else ()
        if isinstance(kind, construct.Struct | Union):
            leaves += [Field(f"{name}.{f.path}", offset + f.offset, f.size, f.kind, arm + f.arms) for f in fields(kind)]
        else:
            leaves.append(Field(name, offset, kind.sizeof(), kind, arm))
    return tuple(leaves)


def field(declaration: construct.Construct, path: str) -> Field:
    for leaf in fields(declaration):
        if leaf.path == path:
            return leaf
    raise KeyError(f"{declaration.c_type} has no field {path}")


def offsetof(declaration: construct.Construct, path: str) -> int:
    return field(declaration, path).offset


def sizeof(declaration: construct.Construct) -> int:
    return int(declaration.sizeof())


def live_fields(declaration: construct.Construct, flags: int) -> list[Field]:
    return [leaf for leaf in fields(declaration) if leaf.is_live(flags)]


def offsets_of_kind(declaration: construct.Construct, flags: int, kind: type = Reference) -> list[int]:
    """Where an object with these flags keeps its references, or its words of another kind."""
    return [
        offset
        for leaf in live_fields(declaration, flags)
        if issubclass(type(leaf.element), kind)
        for offset in range(leaf.offset, leaf.offset + leaf.size, leaf.element.sizeof())
    ]
