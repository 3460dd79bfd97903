"""The original trick, on a real process: freeze, unfreeze and a change of class, refused wherever they are not sound."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evilpy.inspection import dump, labels, names, parts
from evilpy.inspection.changes import compare
from evilpy.inspection.cursor import One
from evilpy.inspection.entries import entries, find_held, is_key, main_part, object_parts
from evilpy.inspection.heap import Heap
from evilpy.inspection.memory import WORD
from evilpy.inspection.results import Change, InspectionError, no_progress
from evilpy.inspection.sources.cruby import CRubyHeap
from structs import ruby26
from structs.ruby26 import FL_FREEZE, T_ARRAY, T_CLASS, T_HASH, T_OBJECT, T_STRING

if TYPE_CHECKING:
    from evilpy.inspection.sources.process import ProcessSource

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


def _bystander(process: ProcessSource, address: int) -> str:
    """Who relies on this object staying as it is. Only a search of the whole heap can tell."""
    table = process.slot_table(no_progress, slots_only=False)
    for holder in table.address[table.graph.holders_of(table.row_of(address))].tolist():
        for part in object_parts(table.heap, holder):
            word = find_held(part, address)
            if word and word.field.endswith(".shared"):
                return f"{labels.label(table.heap, holder)} shares its buffer"
            if word and part.kind.name == parts.PAIRS.name and is_key(part, word):
                return f"it is a key of {labels.label(table.heap, holder)}"
            if (
                word
                and table.heap.is_slot(holder, ruby26.T_SYMBOL, ruby26.T_REGEXP, ruby26.T_MATCH, ruby26.T_IMEMO)
                and part.inside
            ):
                return f"it is part of {labels.label(table.heap, holder)}"
    return ""


def _reason_to_stay_frozen(process: ProcessSource, slot: One) -> str:
    heap = slot.heap
    if heap.is_slot(slot.slot, T_STRING) and slot.flags & ruby26.RSTRING_FSTR:
        return "it is interned, so every equal literal in the process is this very object"
    if slot.flags & getattr(heap.layout, "FL_SHAREABLE", 0):
        return "it is marked as safe to share between Ractors"
    if (
        heap.is_slot(slot.slot, T_ARRAY)
        and slot.flags & heap.layout.RARRAY_SHARED_ROOT_FLAG
        and slot.flags & ruby26.RARRAY_EMBED_FLAG == 0
    ):
        return "it has lent its buffer to other arrays, and counts them where its capacity was"
    return _bystander(process, slot.slot)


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
    if frozen and heap.is_slot(address, T_ARRAY) and (part := main_part(heap, address, parts.ELEMENTS)):
        if hasattr(heap.layout, "rb_darray") and part.owned and part.capacity != part.count:
            raise _refusal(heap, verb, address, "from 3.4 a frozen Array must first give back its spare capacity")
    flags = _with_frozen_shape(heap, slot, frozen)
    if flags is None:
        raise _refusal(
            heap, verb, address, f"Ruby {heap.ruby} keeps that in an object's shape, and has no shape that fits"
        )
    return _rewrite(process, slot, 0, flags ^ FL_FREEZE)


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
            return f"its {name} would become {theirs.get(entry.position, 'nameless')}, since the classes order their variables differently"
    return ""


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
    allocators = [
        next(
            filter(
                None,
                (
                    names.class_field(heap, link, "allocator")
                    for link in names.ancestry(heap, each)
                    if heap.is_slot(link, T_CLASS)
                ),
            ),
            0,
        )
        for each in (klass, heap.anchors["cObject"])
    ]
    if allocators[0] != allocators[1]:
        return f"the instances of {name} are not plain objects"
    return _ivar_mismatch(heap, slot, klass)


def set_class(process: ProcessSource, address: int, klass: int) -> Change:
    heap = process.heap()
    slot = heap.cursor(address)
    if reason := _reason_to_keep_class(heap, slot, klass):
        raise _refusal(heap, "change the class of", address, reason)
    return _rewrite(process, slot, WORD, klass)
