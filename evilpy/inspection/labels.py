"""One line for any word and any reference, from the bytes alone: no Ruby code runs to describe an object."""

from __future__ import annotations

import re
import struct

from evilpy.inspection import names, parts
from evilpy.inspection.cursor import One, extract
from evilpy.inspection.entries import Entry, Held, entry_key, find_held, is_key, main_part, object_parts
from evilpy.inspection.heap import NOT_A_SLOT, Heap, signed
from evilpy.inspection.memory import WORD_MASK
from evilpy.inspection.results import Summary
from structs import ruby26

LONGEST_STRING = 60
LONGEST_BIGNUM = 32
# These lead to objects that Ruby code never sees, so the text of a path passes over them.
TRANSPARENT = (".<fields_obj>", ".<env>", ".<block>")
_SPECIALS = {ruby26.T_NIL: "nil", ruby26.T_TRUE: "true", ruby26.T_FALSE: "false", ruby26.T_UNDEF: "undef"}
_PLAIN_SYMBOL = re.compile(r"(@@?|\$)?[^\W\d]\w*[?!=]?|\[\]=?|[-+!~]@?|\*\*?|[/%&|^`]|<<|>>|<=>|[<>]=?|={2,3}|[=!]~|!=")


def summary(heap: Heap, value: int) -> Summary:
    type_code = heap.type_of(value)
    class_name = names.real_class_name(heap, names.klass_of(heap, value))
    type_name = "not a slot" if type_code == NOT_A_SLOT else heap.type_name(type_code)
    return Summary(value & WORD_MASK, type_name, class_name, label(heap, value))


def quoted(text: str) -> str:
    return '"' + names.printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def label(heap: Heap, value: int) -> str:
    value &= WORD_MASK
    match type_code := heap.type_of(value):
        case ruby26.T_SYMBOL:
            name = names.symbol_name(heap, value)
            return f":{name}" if _PLAIN_SYMBOL.fullmatch(name) else f':"{name}"'
        case _ if heap.slot_size_at(value):
            return _slot_label(heap.cursor(value), type_code)
        case ruby26.T_FIXNUM:
            return str(signed(value) >> 1)
        case ruby26.T_FLOAT:
            return float_label(ruby26.flonum_to_bits(value))
    return _SPECIALS.get(type_code, f"#<not an object {value:#x}>")


def float_label(bits: int) -> str:
    number = struct.unpack("<d", (bits & WORD_MASK).to_bytes(8, "little"))[0]
    return repr(number).replace("inf", "Infinity").replace("nan", "NaN")


def _slot_label(slot: One, type_code: int) -> str:
    heap, address = slot.heap, slot.slot
    match type_code:
        case ruby26.T_NONE:
            return f"#<free slot {address:#x}>"
        case ruby26.T_CLASS | ruby26.T_MODULE:
            return names.class_name(heap, address)
        case ruby26.T_OBJECT if address == heap.main_object():
            return "main"
        case ruby26.T_ICLASS:
            return f"#<include class of {included_name(heap, address)} {address:#x}>"
        case ruby26.T_STRING if heap.has_strings:
            return _string_label(heap, address)
        case ruby26.T_REGEXP if heap.has_strings:
            return f"/{_string_label(heap, slot.get('src'))[1:-1]}/".replace("\\\\", "\\")
        case ruby26.T_FLOAT:
            return float_label(slot.load(slot.at("float_value")))
        case ruby26.T_BIGNUM if (number := _bignum(slot)) is not None:
            return str(number)
        case ruby26.T_IMEMO:
            return f"#<{_imemo_label(slot)} {address:#x}>"
    name = names.real_class_name(heap, names.klass_of(heap, address)) or f"hidden {heap.type_name(type_code)}"
    return f"#<{name} {address:#x}{_size(slot, type_code)}>"


def included_name(heap: Heap, include_class: int) -> str:
    module = heap.memory.word(include_class + 8)
    if heap.is_slot(module, ruby26.T_ICLASS):  # the origin of a module that has prepended another
        module = heap.memory.word(module + 8)
    return names.class_name(heap, module) if heap.is_slot(module, ruby26.T_CLASS, ruby26.T_MODULE) else "nothing"


def _string_label(heap: Heap, string: int) -> str:
    data, length = names.string_bytes(heap, string, 4 * LONGEST_STRING)
    text = names.decoded(heap, string, data)
    whole = len(data) == length and len(text) <= LONGEST_STRING
    return quoted(text) if whole else f"{quoted(text[:LONGEST_STRING])}... ({counted(length, 'byte')})"


def _bignum(slot: One) -> int | None:
    part = main_part(slot.heap, slot.slot, parts.DIGITS)
    if part is None or not 0 < part.safe_count() * part.stride <= LONGEST_BIGNUM:
        return None
    magnitude = int.from_bytes(slot.heap.memory.read(part.start, part.count * part.stride), "little")
    return magnitude if slot.flags & ruby26.BIGNUM_SIGN_BIT else -magnitude


def imemo_name(heap: Heap, flags: int) -> str:
    return str(heap.layout.IMEMO_TYPES.get(extract(flags, ruby26.IMEMO_MASK), "imemo"))


def _imemo_label(slot: One) -> str:
    kind = imemo_name(slot.heap, slot.flags)
    if slot.has("called_id"):
        return f"method entry {names.id_name(slot.heap, slot.get('called_id'))}"
    if slot.has("code"):
        return "block"
    return f"iseq {slot.heap.code_label(slot.slot)}".strip() if kind == "iseq" else kind


def size_of(slot: One, type_code: int) -> int | None:
    """A String's bytes, an Array's elements or a Hash's pairs."""
    kind = {ruby26.T_STRING: parts.TEXT, ruby26.T_ARRAY: parts.ELEMENTS, ruby26.T_HASH: parts.PAIRS}.get(type_code)
    if kind is None:
        return None
    if kind is parts.PAIRS and not slot.flags & ruby26.RHASH_ST_TABLE_FLAG:
        return extract(slot.flags, ruby26.RHASH_AR_TABLE_SIZE_MASK)
    part = main_part(slot.heap, slot.slot, kind)
    return 0 if part is None else part.cursor.get("num_entries") if part.kind.table else part.count


def _size(slot: One, type_code: int) -> str:
    size = size_of(slot, type_code)
    noun = {ruby26.T_STRING: "byte", ruby26.T_ARRAY: "element"}.get(type_code, "pair")
    return "" if size is None else f", {counted(size, noun)}"


def entry_name(part: parts.Part[int], entry: Entry) -> str:
    """What Ruby code would call an element: `[0]`, `@name`, `[:key]`, `speak`."""
    heap, kind = part.cursor.heap, part.kind
    if kind.name == parts.IVARS.name:
        return names.ivar_name(part, entry.position, entry.words)
    if kind.name == parts.PAIRS.name:
        return f"[{label(heap, entry_key(kind, entry))}]"
    if kind.name in (parts.LOCALS.name, "stack"):
        return heap.local_name(part, entry.position) or f"<{kind.name} {entry.position}>"
    if kind is parts.MEMBERS:
        members = names.member_names(heap, names.klass_of(heap, part.cursor.slot))
        return members[entry.position] if entry.position < len(members) else f"[{entry.position}]"
    if kind.table and kind.name != parts.ELEMENTS.name:
        return names.key_name(heap, kind, entry_key(kind, entry))
    return f"[{entry.position}]"


def edge_name(part: parts.Part[int], word: Held) -> str:
    """A step of a path. What Ruby code cannot write is in angle brackets."""
    if word.entry is None:
        return f".<{word.field.rpartition('.')[2]}>"
    name = entry_name(part, word.entry)
    match part.kind.name:
        case "pairs" if is_key(part, word):
            return f".<key {word.entry.position}>"
        case "pairs" | "elements":
            return name
        case "ivars" | "members":
            return name if name.startswith("[") else f".{name}"
        case "constants":
            return f"::{name}" + (f".<{word.field}>" if word.field != "value" else "")
        case "methods":
            return f".<method {name}>"
        case "fiber locals":
            return f"[:{name}]"
        case "locals" | "stack":
            return f".{name}" if name.startswith("<") else f".<local {name}>"
    return f".<{part.kind.name}>" if part.kind.certain else f".<{part.kind.name} +{word.location - part.start}>"


def edge_between(heap: Heap, holder: int, target: int) -> str:
    """The name of a reference from one object to another. Of several, one that Ruby code can write is chosen."""
    found = [(part, word) for part in object_parts(heap, holder) if (word := find_held(part, target))]
    if not found:
        return ".<reference>"
    part, word = min(found, key=lambda pair: (not pair[0].kind.certain, pair[1].entry is None))
    return edge_name(part, word)
