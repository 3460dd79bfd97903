"""What an object is made of: its slot, and the structs, buffers and tables that hang off it.

This is the one description that dumps, sizes, references, the verifier, diffs and snapshots are all drawn from.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Generic, NamedTuple

import construct

from evilpy.inspection.cursor import DELETED_HASH, Cursor, T, extract, member, one_of
from evilpy.inspection.memory import WORD
from structs import ruby26
from structs.c import ID, VALUE, Reference, Struct, char
from structs.layout import Field, fields, sizeof

MOST_ELEMENTS = 1 << 36  # a length above this is corrupt, and must not overflow a column


class Kind(NamedTuple):
    """What the elements of a part are."""

    name: str
    element: construct.Construct
    holds: tuple[int, ...] = ()  # the offsets of the references in an element
    table: str = ""  # "st" or "id": which header leads to it, and how an unused entry looks
    points_to: Struct | None = None  # the last word of an element points to this
    strict: bool = True  # every such word must be a VALUE
    certain: bool = True  # and a word that is one is meant as one


TEXT = Kind("bytes", char)
DIGITS = Kind("digits", ruby26.BDIGIT)
BINS = Kind("bins", char)
ELEMENTS = Kind("elements", VALUE, (0,))
MEMBERS = Kind("members", VALUE, (0,))
IVARS = Kind("ivars", VALUE, (0,))
FIELDS_OBJECT = Kind("fields_obj", VALUE, (0,))
LOCALS = Kind("locals", VALUE, (0,))
LOCAL_NAMES = Kind("local_table", ID)
PAIRS = Kind("pairs", ruby26.st_table_entry, (8, 16), "st")
ST_IVARS = Kind("ivars", ruby26.st_table_entry, (16,), "st")
ID_IVARS = Kind("ivars", ruby26.rb_id_item, (8,), "id")
IVAR_INDEX = Kind("ivar index", ruby26.st_table_entry, (), "st")
METHODS = Kind("methods", ruby26.rb_id_item, (8,), "id")
CONSTANTS = Kind("constants", ruby26.rb_id_item, (), "id", ruby26.rb_const_entry_t)


@dataclass(slots=True)
class Part(Generic[T]):
    """`count` elements in use at `start`, with room for `capacity`. A struct is a part with one element."""

    kind: Kind
    cursor: Cursor[T]  # on the struct that leads here
    start: T
    count: T
    capacity: T
    pointer: str = ""  # the cursor's field that holds `start`; empty when the part lies inside the cursor's struct
    length: str = ""  # the field that `count` came from
    owned: bool = False  # its bytes count towards the object's size
    inside: Cursor[T] | None = None  # on the struct, when the part is one

    @property
    def stride(self) -> int:
        return sizeof_cached(self.kind.element)

    @property
    def borrowed(self) -> bool:
        """Whether these are another object's elements, as a slice's are, and an include class's methods."""
        return bool(self.pointer) and not self.owned and self.kind in (TEXT, ELEMENTS, METHODS)

    def bounded(self, count: T) -> T:
        return count * ((count >= 0) & (count < MOST_ELEMENTS))

    def safe_count(self) -> T:
        """How many elements can be read: none, when a corrupt length or pointer puts them out of bounds."""
        count = self.bounded(self.count)
        if self.pointer:
            return count * self.cursor.heap.fits(self.cursor, self.start, count * self.stride)
        return count * (count <= self.capacity)


sizeof_cached = cache(sizeof)


@cache
def plain_fields(declaration: Struct) -> tuple[Field, ...]:
    """A struct's fields but for its arrays, which are parts of their own."""
    return tuple(leaf for leaf in fields(declaration) if not isinstance(leaf.kind, construct.Array))


@cache
def reference_fields(declaration: Struct) -> tuple[Field, ...]:
    return tuple(leaf for leaf in plain_fields(declaration) if isinstance(leaf.kind, Reference))


def is_unused(kind: Kind, first_word: T) -> T:
    """Whether a table's entry is empty or deleted."""
    if kind.table == "st":
        return one_of(first_word, (DELETED_HASH,))
    return one_of(first_word & 0xFFFFFFFF, (0,) if kind.table else ())


def record(origin: Cursor[T], address: T, declaration: Struct, name: str, pointer: str, owned: bool) -> Part[T]:
    inside = origin.moved(address, declaration, name)
    one = origin.each(1)
    return Part(Kind(name, declaration), origin, address, one, one, pointer, owned=owned, inside=inside)


def follow(
    origin: Cursor[T],
    pointer: str,
    declaration: Struct,
    then: Callable[[Cursor[T]], Iterator[Part[T]]] | None = None,
    owned: bool = True,
    name: str = "",
) -> Iterator[Part[T]]:
    """The struct that a field points to, unless it is null, and then what hangs off that."""
    for some in origin.where(origin.get(pointer) != 0):
        part = record(some, some.get(pointer), declaration, name or pointer, pointer, owned)
        yield part
        if then and part.inside:
            yield from then(part.inside)


def buffer(
    kind: Kind, origin: Cursor[T], pointer: str, length: str, capacity: T | None = None, owned: bool = True
) -> Part[T]:
    count = origin.get(length)
    return Part(
        kind, origin, origin.get(pointer), count, count if capacity is None else capacity, pointer, length, owned
    )


def embedded(kind: Kind, slot: Cursor[T], array: str, count: T, length: str = "flags") -> Part[T]:
    room = (slot.slot_size - member(slot.declaration, array).offset) // sizeof_cached(kind.element)
    return Part(kind, slot, slot.at(array), count, room, length=length)


def st_entries(kind: Kind, table: Cursor[T], owned: bool = True) -> Iterator[Part[T]]:
    yield buffer(kind, table, "entries", "entries_bound", table.each(1) << (table.get("entry_power") & 31), owned)
    for binned in table.where(table.get("bins") != 0) if table.has("bins") else ():
        size = binned.each(1) << (binned.get("bin_power") & 31) + (binned.get("size_ind") & 3)
        yield Part(BINS, binned, binned.get("bins"), size, size, "bins", "bin_power", owned)


def table(kind: Kind, origin: Cursor[T], pointer: str, owned: bool = True) -> Iterator[Part[T]]:
    """An st_table or an rb_id_table, and its entries."""
    if kind.table == "st":
        return follow(origin, pointer, ruby26.st_table, lambda header: st_entries(kind, header, owned), owned)
    return follow(
        origin,
        pointer,
        ruby26.rb_id_table,
        lambda header: iter([buffer(kind, header, "items", "capa", None, owned)]),
        owned,
    )


def _in_slot(slot: Cursor[T], chosen: Iterable[Cursor[T]]) -> Iterable[Cursor[T]]:
    """What lies inside a slot adds nothing to its size, so a census does not look."""
    return () if slot.measuring else chosen


def parts(slot: Cursor[T], type_code: int) -> Iterator[Part[T]]:
    """Everything of objects that have one type and one declaration, the slot first."""
    for whole in _in_slot(slot, [slot]):
        one = whole.each(1)
        yield Part(Kind("slot", whole.declaration), whole, whole.address, one, one, inside=whole)
    yield from contents(slot, type_code)
    if type_code not in _WITHOUT_GENERIC_IVARS:
        yield from _generic_ivars(slot, type_code)


def contents(slot: Cursor[T], type_code: int) -> Iterator[Part[T]]:
    match type_code:
        case ruby26.T_STRING:
            yield from _string(slot)
        case ruby26.T_ARRAY:
            yield from _array(slot)
        case ruby26.T_OBJECT:
            yield from object_ivars(slot)
        case ruby26.T_HASH:
            yield from _hash(slot)
        case ruby26.T_STRUCT:
            yield from _struct(slot)
        case ruby26.T_BIGNUM:
            yield from _bignum(slot)
        case ruby26.T_CLASS | ruby26.T_MODULE | ruby26.T_ICLASS:
            yield from _class(slot, type_code != ruby26.T_ICLASS)
        case ruby26.T_IMEMO if slot.has("def"):
            yield from follow(slot, "def", slot.heap.layout.rb_method_definition_t)
        case ruby26.T_IMEMO if slot.has("fields"):
            yield from object_ivars(slot)
        case ruby26.T_IMEMO | ruby26.T_DATA:
            yield from slot.heap.runtime_parts(slot, type_code)


def _string(slot: Cursor[T]) -> Iterator[Part[T]]:
    """A string's capacity includes its closing NUL."""
    for short in _in_slot(slot, slot.lacking(ruby26.RSTRING_NOEMBED)):
        if mask := getattr(slot.heap.layout, "RSTRING_EMBED_LEN_MASK", 0):
            yield embedded(TEXT, short, "ary", extract(short.flags, mask))
        else:
            yield embedded(TEXT, short, "ary", short.get("len"), "len")
    for spilled in slot.having(ruby26.RSTRING_NOEMBED):
        not_its_own = slot.heap.layout.ELTS_SHARED | ruby26.STR_NOFREE
        for borrower in spilled.having(not_its_own):
            yield buffer(TEXT, borrower, "ptr", "len", owned=False)
        for owner in spilled.lacking(not_its_own):
            yield buffer(TEXT, owner, "ptr", "len", owner.get("capa") + 1)


def _array(slot: Cursor[T]) -> Iterator[Part[T]]:
    layout = slot.heap.layout
    for short in _in_slot(slot, slot.having(ruby26.RARRAY_EMBED_FLAG)):
        yield embedded(ELEMENTS, short, "ary", extract(short.flags, layout.RARRAY_EMBED_LEN_MASK))
    for spilled in slot.lacking(ruby26.RARRAY_EMBED_FLAG):
        for borrower in spilled.having(layout.ELTS_SHARED):
            yield buffer(ELEMENTS, borrower, "ptr", "len", owned=False)
        for owner in spilled.lacking(layout.ELTS_SHARED):
            for root in owner.having(layout.RARRAY_SHARED_ROOT_FLAG):  # its `capa` counts its sharers
                yield buffer(ELEMENTS, root, "ptr", "len")
            for alone in owner.lacking(layout.RARRAY_SHARED_ROOT_FLAG):
                yield buffer(ELEMENTS, alone, "ptr", "len", alone.get("capa"))


def _hash(slot: Cursor[T]) -> Iterator[Part[T]]:
    inline = slot.has("ar.entries")
    for large in slot.having(ruby26.RHASH_ST_TABLE_FLAG):
        if inline:
            yield from st_entries(PAIRS, large.moved(large.at("entry_power"), ruby26.st_table, "as.st"))
        else:
            yield from table(PAIRS, large, "as.st")
    entry = slot.heap.layout.ar_table_entry
    pairs = Kind(PAIRS.name, entry, (member(entry, "key").offset, member(entry, "record").offset))
    for small in slot.lacking(ruby26.RHASH_ST_TABLE_FLAG):
        bound = extract(small.flags, ruby26.RHASH_AR_TABLE_BOUND_MASK)
        if inline:
            yield embedded(pairs, small, "ar.entries", bound)
        else:
            room = (small.get("as.ar") != 0) * small.each(ruby26.RHASH_AR_TABLE_MAX_SIZE)
            yield Part(pairs, small, small.get("as.ar"), bound, room, "as.ar", "flags", owned=True)


def _struct(slot: Cursor[T]) -> Iterator[Part[T]]:
    mask = slot.heap.layout.RSTRUCT_EMBED_LEN_MASK
    for short in slot.having(mask):
        yield embedded(MEMBERS, short, "ary", extract(short.flags, mask))
    for spilled in slot.lacking(mask):
        yield buffer(MEMBERS, spilled, "ptr", "len")


def _bignum(slot: Cursor[T]) -> Iterator[Part[T]]:
    for short in slot.having(ruby26.BIGNUM_EMBED_FLAG):
        yield embedded(DIGITS, short, "ary", extract(short.flags, slot.heap.layout.BIGNUM_EMBED_LEN_MASK))
    for spilled in slot.lacking(ruby26.BIGNUM_EMBED_FLAG):
        yield buffer(DIGITS, spilled, "digits", "len")


def _class(slot: Cursor[T], has_own_tables: bool) -> Iterator[Part[T]]:
    """An include class borrows its module's tables, and only the methods are looked up through it."""
    layout = slot.heap.layout

    def tables(holder: Cursor[T]) -> Iterator[Part[T]]:
        index = IVAR_INDEX._replace(points_to=getattr(layout, "rb_iv_index_tbl_entry", None))
        own = {"const_tbl": CONSTANTS, "iv_tbl": ST_IVARS, "iv_index_tbl": index}
        for name, kind in {"m_tbl": METHODS, **(own if has_own_tables else {})}.items():
            if holder.has(name):
                yield from table(kind, holder, name, has_own_tables)

    yield from tables(slot)
    if slot.has("ptr"):
        yield from follow(slot, "ptr", layout.rb_classext_t, tables, name="classext")
    elif has_own_tables and slot.has("iv_ptr"):
        yield from _shaped_ivars(slot, "iv_ptr")


def shape(cursor: Cursor[T]) -> Cursor[T]:
    layout = cursor.heap.layout
    index = cursor.flags >> layout.SHAPE_FLAG_SHIFT & layout.SHAPE_INDEX_MASK
    address = cursor.heap.anchors["shapes"] + index * sizeof_cached(layout.rb_shape_t)
    return cursor.moved(address, layout.rb_shape_t, "shape")


def _too_complex(cursor: Cursor[T]) -> T:
    mask, value = map(int, cursor.heap.layout.TOO_COMPLEX_SHAPE)
    return one_of(cursor.flags >> 32 & mask, (value,))


def _complex_ivars(origin: Cursor[T], pointer: str) -> Iterator[Part[T]]:
    by_id_table = origin.heap.layout.TOO_COMPLEX_TABLE is ruby26.ID_TABLE_PTR
    for some in origin.where(_too_complex(origin)):
        yield from table(ID_IVARS if by_id_table else ST_IVARS, some, pointer)


def _shaped_ivars(origin: Cursor[T], pointer: str) -> Iterator[Part[T]]:
    yield from _complex_ivars(origin, pointer)
    for shaped in origin.where((_too_complex(origin) == 0) & (origin.get(pointer) != 0)):
        its_shape = shape(shaped)
        count, capacity = its_shape.get("next_iv_index"), its_shape.get("capacity")
        # A class's buffer grows by a rule of its own, so only what is in use is known to be there.
        room = count if pointer == "iv_ptr" else capacity
        yield Part(IVARS, shaped, shaped.get(pointer), count, room, pointer, "flags", owned=True)


def object_ivars(slot: Cursor[T]) -> Iterator[Part[T]]:
    if "shapes" not in slot.heap.anchors:
        for short in _in_slot(slot, slot.live("ary")):
            yield embedded(IVARS, short, "ary", short.each(ruby26.ROBJECT_EMBED_LEN_MAX))
        for spilled in slot.live("ivptr"):
            yield buffer(IVARS, spilled, "ivptr", "numiv")
        return
    pointer = "ivptr" if slot.has("ivptr") else "fields"
    for short in slot.live("ary"):
        yield from _complex_ivars(short, pointer)  # up to 3.4 such an object may still say that it is embedded
        for shaped in _in_slot(slot, short.where(_too_complex(short) == 0)):
            yield embedded(IVARS, shaped, "ary", shape(shaped).get("next_iv_index"))
    for spilled in slot.live(pointer):
        yield from _shaped_ivars(spilled, pointer)


_WITHOUT_GENERIC_IVARS = (*range(ruby26.T_NONE, ruby26.T_FLOAT), *range(ruby26.T_IMEMO, ruby26.T_MASK + 1))


def counted_values(kind: Kind, header: Cursor[T]) -> Iterator[Part[T]]:
    """The values that follow a gen_ivtbl's count."""
    count = header.get("numiv")
    yield Part(kind, header, header.at("ivptr"), count, count, "ivptr", "numiv", owned=True)


def _generic_ivars(slot: Cursor[T], type_code: int) -> Iterator[Part[T]]:
    """Objects with no room for instance variables keep them in one table that the runtime shares."""
    heap, layout = slot.heap, slot.heap.layout
    has_fields_objects = not hasattr(layout, "FL_EXIVAR")
    shape_bits = (layout.SHAPE_INDEX_MASK | layout.TOO_COMPLEX_SHAPE[0]) << 32 if has_fields_objects else 0
    for owner in slot.having(shape_bits or ruby26.FL_EXIVAR):
        if has_fields_objects and type_code == ruby26.T_STRUCT:
            for roomy in owner.lacking(layout.RSTRUCT_GEN_FIELDS):
                for short in roomy.having(layout.RSTRUCT_EMBED_LEN_MASK):
                    after = short.at("ary") + extract(short.flags, layout.RSTRUCT_EMBED_LEN_MASK) * WORD
                    yield Part(FIELDS_OBJECT, short, after, short.each(1), short.each(1))
        shared = heap.view(heap.generic_ivars(), ruby26.st_table)
        entries, bound = shared.get("entries"), shared.get("entries_bound")
        if not 0 < bound < MOST_ELEMENTS:
            return
        found = owner.moved(owner.find_entry(entries, bound), ruby26.st_table_entry, "generic_iv_tbl")
        for entry in found.where(found.address != 0):
            if has_fields_objects:
                yield Part(FIELDS_OBJECT, entry, entry.at("record"), entry.each(1), entry.each(1))
            else:
                yield from follow(entry, "record", heap.gen_ivtbl, _generic_values, name="gen_ivtbl")


def _generic_values(header: Cursor[T]) -> Iterator[Part[T]]:
    if "shapes" not in header.heap.anchors:
        yield from counted_values(IVARS, header)
        return
    yield from _complex_ivars(header.moved(header.address, _COMPLEX_IVTBL, header.name), "table")
    for shaped in header.where(_too_complex(header) == 0):
        count = shape(shaped).get("next_iv_index")
        yield Part(IVARS, shaped, shaped.at("ivptr"), count, count, "ivptr", "numiv", owned=True)


_COMPLEX_IVTBL = Struct("gen_ivtbl", "table" / ruby26.ST_TABLE_PTR)
