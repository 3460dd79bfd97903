"""The collector's reference tables, derived from the declarations.

A shape says what each word of a slot or a block is. Its tail repeats to the end of the block, which covers arrays of
values, of table entries and of an environment's locals alike.
"""

from __future__ import annotations

import construct

from evilpy.heap.heap import WORD
from structs import evilvm, ruby26
from structs.c import Pointer, Reference, Struct
from structs.layout import Field, fields, live_fields, sizeof

# Kinds of word. From POINTER on, the kind is POINTER plus the shape of the block that it points to.
PLAIN, REFERENCE, MAYBE_REFERENCE, WEAK_LIST, PAYLOAD, POINTER = range(6)
LEAF = 0  # the shape of a block with nothing to follow

# A slot's shape depends on its type and on the four flag bits that pick a union's arm or a kind of IMEMO.
ARM_BITS = 4
TYPE_BITS = ruby26.T_MASK.bit_length()

_REPEATED = (ruby26.st_table_entry, ruby26.rb_id_item, ruby26.rb_const_item)
_shapes: dict[tuple[tuple[int, ...], int], int] = {((), 0): LEAF}
_block_shapes: dict[construct.Construct, int] = {}


def _number(kinds: list[int], tail: int) -> int:
    while not tail and kinds and kinds[-1] == PLAIN:
        kinds.pop()
    return _shapes.setdefault((tuple(kinds), tail), len(_shapes))


def _kind(leaf: Field, sure_of_arm: bool) -> int:
    element = leaf.element
    if element is ruby26.SUBCLASS_PTR:
        return WEAK_LIST
    if isinstance(element, Reference):
        return REFERENCE if sure_of_arm or not leaf.arms else MAYBE_REFERENCE
    if element is ruby26.st_data_t:
        return MAYBE_REFERENCE
    if element is evilvm.ENV_PTR:
        return POINTER + ENV_SHAPE
    if isinstance(element, Pointer):
        return PAYLOAD if leaf.path == "data" else POINTER + (block_shape(element.to()) if element.to else LEAF)
    return PLAIN


def _kinds(declaration: Struct, leaves: list[Field], sure_of_arm: bool) -> list[int]:
    kinds = [PLAIN] * -(-sizeof(declaration) // WORD)
    for leaf in leaves:
        if kind := _kind(leaf, sure_of_arm):
            for word in range(leaf.offset // WORD, (leaf.offset + leaf.size) // WORD):
                kinds[word] = kind
    return kinds


def block_shape(declaration: construct.Construct) -> int:
    if declaration is ruby26.ar_table:
        declaration = ruby26.st_table_entry
    if not isinstance(declaration, Struct):
        return _number([REFERENCE], 1) if isinstance(declaration, Reference) else LEAF
    if declaration not in _block_shapes:
        leaves = list(fields(declaration))
        kinds = _kinds(declaration, leaves, sure_of_arm=False)
        tail = len(kinds) if declaration in _REPEATED else 0
        if leaves[-1].size == 0:
            kinds, tail = [*kinds, REFERENCE], 1
        _block_shapes[declaration] = _number(kinds, tail)
    return _block_shapes[declaration]


def _slot_shapes() -> tuple[int, ...]:
    shapes = []
    known: dict[tuple[Struct, int], int] = {}
    for arms in range(1 << ARM_BITS):
        for kind in range(1 << TYPE_BITS):
            flags = arms << ruby26.FL_USHIFT | kind
            declaration = evilvm.slot_struct(flags)
            key = declaration, flags & _arm_mask(declaration)
            if key not in known:
                known[key] = _number(_kinds(declaration, live_fields(declaration, flags), sure_of_arm=True), 0)
            shapes.append(known[key])
    return tuple(shapes)


def _arm_mask(declaration: Struct) -> int:
    return sum({rule.mask for leaf in fields(declaration) for rule, _ in leaf.arms})


# An environment points to another, so its shape needs a number before it is worked out: it is the first after LEAF.
ENV_SHAPE = LEAF + 1
block_shape(evilvm.rb_env_t)
GEN_IVTBL_SHAPE = block_shape(evilvm.gen_ivtbl)
ST_TABLE_SHAPE = block_shape(ruby26.st_table)
PAYLOAD_SHAPES = (LEAF, *(block_shape(evilvm.DATA_STRUCTS[kind]) for kind in sorted(evilvm.DATA_STRUCTS)))
SLOT_SHAPES = _slot_shapes()

# All shapes, flattened for the marking kernel: where each starts and ends in KINDS, and how long its tail is.
KINDS = tuple(kind for kinds, _ in _shapes for kind in kinds)
SHAPE_STARTS = tuple(sum(len(kinds) for kinds, _ in list(_shapes)[:shape]) for shape in range(len(_shapes) + 1))
SHAPE_TAILS = tuple(tail for _, tail in _shapes)


def word_kind(shape: int, offset: int) -> int:
    position, end, tail = SHAPE_STARTS[shape] + offset // WORD, SHAPE_STARTS[shape + 1], SHAPE_TAILS[shape]
    if position < end:
        return KINDS[position]
    return KINDS[end - tail + (position - end) % tail] if tail else PLAIN
