"""Names, read from the heap's own tables: of symbols, classes, constants and instance variables."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from evilpy.inspection import parts
from evilpy.inspection.cursor import One, extract
from evilpy.inspection.entries import element, entries, main_part, table_pairs
from evilpy.inspection.heap import CLASS_TYPES, INTERNAL_TYPES, Heap, Root, remembered
from evilpy.inspection.results import InspectionError
from structs import ruby26
from structs.ruby26 import T_CLASS, T_ICLASS, T_MODULE, T_STRING

LONGEST_NAME = 1000
LONGEST_CHAIN = 100_000
MOST_IVARS = 1 << 16
_ESCAPES = {"\n": r"\n", "\t": r"\t", "\r": r"\r", "\x1b": r"\e"}
IMMEDIATE_CLASSES = {
    ruby26.T_FIXNUM: "Integer",
    ruby26.T_FLOAT: "Float",
    ruby26.T_SYMBOL: "Symbol",
    ruby26.T_NIL: "NilClass",
    ruby26.T_TRUE: "TrueClass",
    ruby26.T_FALSE: "FalseClass",
}


def printable(text: str) -> str:
    """Text that no terminal will obey. Bytes that were not valid arrive as surrogates, and show as they do in Ruby."""
    return text if text.isprintable() else "".join(map(_escaped, text))


def _escaped(character: str) -> str:
    code = ord(character)
    if character.isprintable() or character in _ESCAPES:
        return _ESCAPES.get(character, character)
    return f"\\x{code & 0xFF:02X}" if code < 0x80 or 0xDC80 <= code <= 0xDCFF else f"\\u{{{code:X}}}"


def string_bytes(heap: Heap, string: int, limit: int) -> tuple[bytes, int]:
    """The first bytes of a String, and its whole length."""
    part = main_part(heap, string, parts.TEXT) if heap.is_slot(string, T_STRING) else None
    return (heap.memory.read(part.start, min(part.safe_count(), limit)), part.count) if part else (b"", 0)


def decoded(heap: Heap, string: int, data: bytes) -> str:
    is_utf8 = ruby26.ENCODINGS.get(extract(heap.memory.word(string), ruby26.ENCODING_MASK)) == "UTF-8"
    return data.decode("utf-8" if is_utf8 else "ascii", "surrogateescape")


def name_text(heap: Heap, string: int) -> str:
    return printable(decoded(heap, string, string_bytes(heap, string, LONGEST_NAME)[0]))


def serial_string(heap: Heap, serial: int) -> int:
    """The String that spells an ID's serial number, or 0."""
    unit = ruby26.ID_ENTRY_UNIT
    chunk = element(heap, heap.anchors["ids"], serial // unit, parts.ELEMENTS)
    return element(heap, chunk, 2 * (serial % unit), parts.ELEMENTS)


@remembered
def serial_name(heap: Heap, serial: int) -> str:
    string = serial_string(heap, serial)
    return name_text(heap, string) if heap.is_slot(string, T_STRING) else f"<internal ID {serial}>"


def id_name(heap: Heap, identifier: int) -> str:
    return serial_name(
        heap, identifier >> ruby26.ID_SCOPE_SHIFT if identifier > heap.layout.tLAST_OP_ID else identifier
    )


def key_name(heap: Heap, kind: parts.Kind, key: int) -> str:
    return serial_name(heap, key) if kind.table == "id" else id_name(heap, key)


def symbol_name(heap: Heap, symbol: int) -> str:
    if symbol & 0xFF == ruby26.SYMBOL_FLAG:
        return id_name(heap, symbol >> ruby26.SPECIAL_SHIFT)
    return name_text(heap, heap.cursor(symbol).get("fstr")) if heap.is_slot(symbol, ruby26.T_SYMBOL) else ""


# Classes


def class_holder(heap: Heap, klass: int, name: str) -> One | None:
    """The cursor on whichever struct has this field in this version: the slot, or its extension."""
    slot = heap.view(klass, heap.layout.RClass)
    if slot.has(name):
        return slot
    extension = heap.view(slot.get("ptr"), heap.layout.rb_classext_t) if slot.has("ptr") else slot
    return extension if extension.has(name) else None


def class_field(heap: Heap, klass: int, name: str) -> int:
    holder = class_holder(heap, klass, name)
    return holder.get(name) if holder else 0


def class_table(heap: Heap, klass: int, name: str, kind: parts.Kind) -> Iterator[tuple[str, int]]:
    holder = class_holder(heap, klass, name)
    for key, value in table_pairs(heap, holder.address, holder.declaration, name, kind) if holder else ():
        yield key_name(heap, kind, key), value


def ancestry(heap: Heap, klass: int) -> Iterator[int]:
    """A class and its supers. It ends at the first word that is not a class, or that it has seen before."""
    seen: set[int] = set()
    while klass not in seen and len(seen) < LONGEST_CHAIN and heap.is_slot(klass, *CLASS_TYPES):
        yield klass
        seen.add(klass)
        klass = class_field(heap, klass, "super")


def is_singleton(heap: Heap, klass: int) -> bool:
    return bool(heap.is_slot(klass, T_CLASS) and heap.memory.word(klass) & heap.layout.FL_SINGLETON)


@remembered
def real_class(heap: Heap, klass: int) -> int:
    """Past singleton and include classes; 0 when there is none."""
    real = (link for link in ancestry(heap, klass) if not heap.is_slot(link, T_ICLASS) and not is_singleton(heap, link))
    return next(real, 0)


def klass_of(heap: Heap, value: int) -> int:
    """Where method lookup starts."""
    if heap.is_slot(value):
        return 0 if heap.type_of(value) in INTERNAL_TYPES else heap.memory.word(value + 8)
    name = IMMEDIATE_CLASSES.get(heap.type_of(value))
    return constants(heap, heap.anchors["cObject"]).get(name, 0) if name else 0


@remembered
def class_ivars(heap: Heap, klass: int) -> dict[str, int]:
    if class_holder(heap, klass, "iv_tbl"):
        return dict(islice(class_table(heap, klass, "iv_tbl", parts.ST_IVARS), MOST_IVARS))
    holder = class_field(heap, klass, "fields_obj") or klass
    part = main_part(heap, holder, parts.IVARS) if heap.is_slot(holder) else None
    return {ivar_name(part, entry.position, entry.words): entry.words[-1] for entry in entries(part)} if part else {}


def attached_object(heap: Heap, singleton: int) -> int:
    return class_field(heap, singleton, "attached_object") or class_ivars(heap, singleton).get("__attached__", 0)


def class_path(heap: Heap, klass: int) -> int:
    """The String or Symbol that names a class, or 0."""
    if class_holder(heap, klass, "classpath"):
        return class_field(heap, klass, "classpath")
    ivars = class_ivars(heap, klass)
    return ivars.get("__classpath__") or ivars.get("__tmp_classpath__") or ivars.get("__classid__", 0)


@remembered
def class_name(heap: Heap, klass: int) -> str:
    """As Module#inspect would have it."""
    depth, seen = 0, {klass}
    while is_singleton(heap, klass):
        depth += 1
        owner = attached_object(heap, klass)
        if owner in seen or depth > 8 or not heap.is_slot(owner, T_CLASS, T_MODULE):
            owner_class = _own_name(heap, real_class(heap, klass)) if real_class(heap, klass) else "Object"
            return "#<Class:" * depth + f"#<{owner_class} {owner:#x}>" + ">" * depth
        seen.add(klass := owner)
    return "#<Class:" * depth + _own_name(heap, klass) + ">" * depth


def _own_name(heap: Heap, klass: int) -> str:
    path = class_path(heap, klass)
    name = name_text(heap, path) if heap.is_slot(path, T_STRING) else symbol_name(heap, path)
    return name or f"#<{'Module' if heap.is_slot(klass, T_MODULE) else 'Class'}:{klass:#018x}>"


def real_class_name(heap: Heap, klass: int) -> str:
    real = real_class(heap, klass)
    return class_name(heap, real) if real else ""


# Constants and globals


@remembered
def constants(heap: Heap, klass: int) -> dict[str, int]:
    table = class_table(heap, klass, "const_tbl", parts.CONSTANTS) if heap.is_slot(klass, *CLASS_TYPES) else ()
    return {name: heap.view(entry, ruby26.rb_const_entry_t).get("value") for name, entry in table}


def roots(heap: Heap) -> list[Root]:
    if heap.saved_roots is None:
        top_level = [Root(name, value) for name, value in constants(heap, heap.anchors["cObject"]).items()]
        found = [*heap.runtime_roots(), *top_level, Root("Object", heap.anchors["cObject"])]
        heap.saved_roots = sorted(found, key=lambda root: root.tier)
    return heap.saved_roots


def lookup(heap: Heap, name: str) -> int:
    """The value of a global, or of a constant given by its whole path."""
    if name.startswith("$"):
        for root in heap.saved_roots or heap.runtime_roots():
            if root.name == name:
                return root.value
        raise InspectionError(
            f"there is no global variable {printable(name)}, or its value is computed when it is read"
        )
    if not re.fullmatch(r"(::)?[^\W\d_a-z]\w*(::[^\W\d_a-z]\w*)*", name):
        raise InspectionError(f"{name!r} is not an address, a constant or a global")
    value = heap.anchors["cObject"]
    for segment in name.removeprefix("::").split("::"):
        scopes = (
            class_field(heap, link, "klass") if heap.is_slot(link, T_ICLASS) else link for link in ancestry(heap, value)
        )
        tables = (constants(heap, scope) for scope in scopes)
        value = next((table[segment] for table in tables if segment in table), heap.layout.Qundef)
        if value == heap.layout.Qundef:
            raise InspectionError(f"there is no constant {name}, or it has not been loaded yet")
    return value


# Instance variables


def ivar_name(part: parts.Part[int], position: int, words: list[int]) -> str:
    heap, slot = part.cursor.heap, part.cursor.slot
    if part.kind.table:
        return key_name(heap, part.kind, words[0] & 0xFFFFFFFF if part.kind.table == "id" else words[1])
    if "shapes" in heap.anchors:
        known = _shape_names(heap, part.cursor.flags >> heap.layout.SHAPE_FLAG_SHIFT & heap.layout.SHAPE_INDEX_MASK)
    else:
        known = indexed_names(heap, real_class(heap, heap.memory.word(slot + 8)))
    return known.get(position, f"<ivar {position}>")


@remembered
def indexed_names(heap: Heap, klass: int) -> dict[int, str]:
    pairs = islice(class_table(heap, klass, "iv_index_tbl", parts.IVAR_INDEX), MOST_IVARS) if klass else ()
    if entry := getattr(heap.layout, "rb_iv_index_tbl_entry", None):
        return {heap.view(address, entry).get("index"): name for name, address in pairs}
    return {position: name for name, position in pairs}


@remembered
def _shape_names(heap: Heap, shape_id: int) -> dict[int, str]:
    """Each shape adds one variable to its parent's, and a parent is always older than its child."""
    declaration, known = heap.layout.rb_shape_t, {}
    for _ in range(2 * MOST_IVARS):
        shape = heap.view(heap.anchors["shapes"] + shape_id * parts.sizeof_cached(declaration), declaration)
        if shape.get("type") == heap.layout.SHAPE_IVAR:
            known[shape.get("next_iv_index") - 1] = id_name(heap, shape.get("edge_name"))
        if shape.get("parent_id") >= shape_id:
            break
        shape_id = shape.get("parent_id")
    return known


@remembered
def member_names(heap: Heap, klass: int) -> list[str]:
    """The members of a Struct's or a Data's class."""
    for link in ancestry(heap, klass):
        members = class_ivars(heap, link).get("__members__", 0) if heap.is_slot(link, T_CLASS) else 0
        if heap.is_slot(members, ruby26.T_ARRAY) and (part := main_part(heap, members, parts.ELEMENTS)):
            return [symbol_name(heap, entry.words[0]) for entry in islice(entries(part), MOST_IVARS)]
        if link == constants(heap, heap.anchors["cObject"]).get("Range"):
            return ["begin", "end", "exclude_end?"]
    return []
