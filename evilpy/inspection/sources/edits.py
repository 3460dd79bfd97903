"""The original trick, on a real process: freeze, unfreeze and a change of class, refused wherever they are unsound."""

from __future__ import annotations

from evilpy.inspection import dump, labels, names, parts
from evilpy.inspection.changes import compare
from evilpy.inspection.cursor import One
from evilpy.inspection.entries import entries, find_held, is_key, main_part, object_parts
from evilpy.inspection.heap import Heap, Tier
from evilpy.inspection.memory import WORD
from evilpy.inspection.results import Change, InspectionError, no_progress
from evilpy.inspection.retention import Paths
from evilpy.inspection.sources.cruby import BYTECODE, CRubyHeap
from structs import ruby26
from structs.ruby26 import FL_FREEZE, T_ARRAY, T_CLASS, T_HASH, T_OBJECT, T_STRING
lazy from evilpy.inspection.sources.process import ProcessSource

SHAPE_FROZEN = 2  # a shape's type, from 3.2 to 3.4
LOW_HALF = 0xFFFFFFFF


def _refusal(heap: Heap, verb: str, address: int, reason: str) -> InspectionError:
    return InspectionError(f"cannot {verb} {labels.label(heap, address)}: {reason}")


def _rewrite(process: ProcessSource, slot: One, offset: int, word: int) -> Change:
    """Writes one word, unless the object is no longer what was checked."""
    ageless = ~slot.heap.layout.FL_PROMOTED
    checked = slot.flags & ageless, slot.get("klass")

    def write() -> Change:
        heap = process.heap()
        now = heap.cursor(slot.slot)
        if (now.flags & ageless, now.get("klass")) != checked:
            raise InspectionError(
                f"the object at {slot.slot:#x} changed while it was being checked; nothing was written"
            )
        before = dump.dump_one(heap, slot.slot, True, 1)
        process.memory.write_word(slot.slot + offset, word if offset else word & ageless | now.flags & ~ageless)
        return compare(before, dump.dump_one(process.heap(), slot.slot, True, 1))

    return process.paused(write)


def _with_frozen_shape(heap: CRubyHeap, slot: One, frozen: bool) -> int | None:
    """From 3.2 the inline caches trust the shape, not the bit, so the two must change together."""
    layout = heap.layout
    if hasattr(layout, "SHAPE_ID_FL_FROZEN"):
        return slot.flags ^ int(layout.SHAPE_ID_FL_FROZEN) << 32
    if "shapes" not in heap.anchors:
        return slot.flags
    shape = parts.shape(slot)
    if not frozen:
        return slot.flags & LOW_HALF | shape.get("parent_id") << 32 if shape.get("type") == SHAPE_FROZEN else None
    for shape_id in range(heap.shape_count()):
        child = heap.view(heap.anchors["shapes"] + shape_id * layout.rb_shape_t.sizeof(), layout.rb_shape_t)
        if child.get("parent_id") == slot.flags >> 32 and child.get("type") == SHAPE_FROZEN:
            return slot.flags & LOW_HALF | shape_id << 32
    return None


def _reliance(heap: Heap, holder: int, address: int) -> str:
    """How a holder relies on an object staying as it is, if it does."""
    for part in object_parts(heap, holder):
        if word := find_held(part, address):
            if word.field.endswith(".shared"):
                return f"{labels.label(heap, holder)} shares its buffer"
            if part.kind is BYTECODE:
                return f"it is a literal of {labels.label(heap, holder)}, which yields this very object each time"
            if part.kind.table and part.kind.name == parts.ELEMENTS.name:
                return f"it is a member of {labels.label(heap, holder)}"
            if part.kind.name == parts.PAIRS.name and is_key(part, word):
                return f"it is a key of {labels.label(heap, holder)}"
            if part.inside and heap.is_slot(holder, ruby26.T_SYMBOL, ruby26.T_REGEXP, ruby26.T_MATCH):
                return f"it is the text of {labels.label(heap, holder)}"
    return ""


def _reason_to_stay_frozen(process: ProcessSource, slot: One) -> str:
    layout = slot.heap.layout
    if slot.heap.is_slot(slot.slot, T_STRING) and slot.flags & ruby26.RSTRING_FSTR:
        return "it is interned, so every equal literal in the process is this very object"
    lent = slot.flags & (layout.RARRAY_SHARED_ROOT_FLAG | ruby26.RARRAY_EMBED_FLAG) == layout.RARRAY_SHARED_ROOT_FLAG
    if slot.heap.is_slot(slot.slot, T_ARRAY) and lent:
        return "it has lent its buffer to other arrays, and counts them where its capacity was"
    table = process.slot_table(no_progress, slots_only=False)  # only a search of the whole heap can tell the rest
    ractors = table.tally(table.classes).get("Ractor")
    if slot.flags & getattr(layout, "FL_SHAREABLE", 0) and ractors and ractors.count > 1:
        return "other Ractors may be sharing it"
    if any(root.value == slot.slot and root.tier != Tier.NAMED for root in table.all_roots):
        return "the interpreter keeps it in a variable of its own, and may hand it to any code, as for `[].freeze`"
    rows = table.graph.holders_of(table.row_of(slot.slot))
    # Ruby's own walks, as in `inspect`, leave behind dead hashes that have the object as a key.
    is_garbage_hash = (table.type[rows] == T_HASH) & ~Paths(table, rows).search.reached[rows]
    holders = table.address[rows[~is_garbage_hash]].tolist()
    return next(filter(None, (_reliance(table.heap, holder, slot.slot) for holder in holders)), "")


def set_frozen(process: ProcessSource, address: int, frozen: bool) -> Change:
    heap, verb = process.heap(), "freeze" if frozen else "unfreeze"
    if not heap.is_slot(address, T_OBJECT, T_STRING, T_ARRAY, T_HASH) or not heap.is_slot(
        names.klass_of(heap, address)
    ):
        raise _refusal(
            heap, verb, address, "that is known to be sound only for a plain object, a String, an Array or a Hash"
        )
    slot = heap.cursor(address)
    if bool(slot.flags & FL_FREEZE) == frozen:
        return Change(labels.summary(heap, address), [])
    if names.is_singleton(heap, slot.get("klass")):
        raise _refusal(heap, verb, address, "its singleton class would have to change with it")
    if not frozen and (reason := _reason_to_stay_frozen(process, slot)):
        raise _refusal(heap, verb, address, reason)
    flags = _with_frozen_shape(heap, slot, frozen)
    if flags is None:
        raise _refusal(
            heap, verb, address, f"Ruby {heap.ruby} keeps that in an object's shape, and has no shape that fits"
        )
    shareable = 0 if frozen else getattr(heap.layout, "FL_SHAREABLE", 0)  # merely reading a constant sets it
    return _rewrite(process, slot, 0, (flags ^ FL_FREEZE) & ~shareable)


def _ivar_mismatch(heap: Heap, slot: One, klass: int) -> str:
    """Up to 3.1 it is the class that says which variable is where."""
    part = main_part(heap, slot.slot, parts.IVARS)
    if "shapes" in heap.anchors or part is None:
        return ""
    if part.pointer and part.start:
        return (
            f"its variables lie outside its slot, and in Ruby {heap.ruby} it then points to its class's index of them"
        )
    theirs = names.indexed_names(heap, klass)
    for entry in entries(part):
        name = names.ivar_name(part, entry.position, entry.words)
        if entry.words[0] != heap.layout.Qundef and theirs.get(entry.position) != name:
            becomes = theirs.get(entry.position, "nameless")
            return f"its {name} would become {becomes}, since the classes order their variables differently"
    return ""


def _allocator(heap: Heap, klass: int) -> int:
    classes = (link for link in names.ancestry(heap, klass) if heap.is_slot(link, T_CLASS))
    return next(filter(None, (names.class_field(heap, link, "allocator") for link in classes)), 0)


def _reason_to_keep_class(heap: Heap, slot: One, klass: int) -> str:
    if not heap.is_slot(slot.slot, T_OBJECT):
        return "that is known to be sound only for a plain object"
    if not heap.is_slot(klass, T_CLASS) or names.is_singleton(heap, klass):
        return f"{labels.label(heap, klass)} is not an ordinary class"
    if names.is_singleton(heap, slot.get("klass")):
        return "it has a singleton class, which would be left behind"
    name = names.class_name(heap, klass)
    if name.startswith("#") or names.lookup(heap, name) != klass:
        return f"no constant holds {name}, so the collector, which is not told of the edit, could free it"
    if _allocator(heap, klass) != _allocator(heap, heap.anchors["cObject"]):
        return f"the instances of {name} are not plain objects"
    return _ivar_mismatch(heap, slot, klass)


def set_class(process: ProcessSource, address: int, klass: int) -> Change:
    heap = process.heap()
    slot = heap.cursor(address)
    if reason := _reason_to_keep_class(heap, slot, klass):
        raise _refusal(heap, "change the class of", address, reason)
    return _rewrite(process, slot, WORD, klass)
