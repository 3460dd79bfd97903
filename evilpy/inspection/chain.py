"""The klass and super chain as method lookup sees it, singleton and include classes and all."""

from __future__ import annotations

from evilpy.inspection import labels, names, parts
from evilpy.inspection.cursor import extract
from evilpy.inspection.heap import CLASS_TYPES, Heap, remembered
from evilpy.inspection.results import Chain, InspectionError, Link, Method, Problem, Resolution
from evilpy.inspection.verify import object_problems
from structs import ruby26


def method(heap: Heap, name: str, entry: int) -> Method:
    if not heap.is_slot(entry, ruby26.T_IMEMO) or not heap.cursor(entry).has("def"):
        return Method(name, "undefined", "corrupt", entry, name, "", "")
    slot = heap.cursor(entry)
    definition = heap.view(slot.get("def"), heap.layout.rb_method_definition_t)
    kind = ruby26.METHOD_TYPES.get(definition.get("type") & 0xF, "corrupt")
    visibility = ruby26.VISIBILITIES[extract(slot.flags, ruby26.METHOD_ENTRY_VISI_MASK)]
    code = ""
    if kind == "ISEQ":
        code = heap.code_label(definition.get("iseqptr"))
    elif kind == "CFUNC":
        code = heap.function_label(definition.get("func"))
    elif kind in ("IVAR", "ATTRSET"):
        code = names.id_name(heap, definition.get("attr.id"))
    original = names.id_name(heap, definition.get("original_id")) if definition.get("original_id") else name
    visibility = "undefined" if kind == "UNDEF" or visibility == "undef" else visibility
    return Method(name, visibility, kind, entry, original, _owner_name(heap, slot.get("owner")), code)


@remembered
def _owner_name(heap: Heap, owner: int) -> str:
    return labels.label(heap, owner)


def _link(heap: Heap, klass: int, earlier: set[str]) -> Link:
    its_klass = heap.memory.word(klass + 8)
    if heap.is_slot(klass, ruby26.T_ICLASS):
        is_origin = heap.is_slot(its_klass, *CLASS_TYPES) and names.class_field(heap, its_klass, "origin_") == klass
        kind, name = "origin" if is_origin else "include", labels.included_name(heap, klass)
    else:
        kind = "module" if heap.is_slot(klass, ruby26.T_MODULE) else "class"
        kind, name = "singleton" if names.is_singleton(heap, klass) else kind, names.class_name(heap, klass)
    methods = [method(heap, *pair) for pair in sorted(names.class_table(heap, klass, "m_tbl", parts.METHODS))]
    for found in methods:
        found.shadowed = found.name in earlier
    earlier.update(found.name for found in methods)
    holder = names.class_holder(heap, klass, "class_serial")
    serial = holder.get("class_serial") if holder else None
    return Link(
        klass, name, kind, labels.summary(heap, its_klass), names.class_field(heap, klass, "m_tbl"), serial, methods
    )


def _links(heap: Heap, first: int, problems: list[Problem]) -> list[Link]:
    earlier: set[str] = set()
    links = [_link(heap, klass, earlier) for klass in names.ancestry(heap, first)]
    for link in links:
        corrupt = any(found.type == "corrupt" for found in link.methods)
        problems += (
            each for each in object_problems(heap, link.address, None if corrupt else 0) if each not in problems
        )
    return links


def _resolve(links: list[Link], name: str) -> Resolution:
    having = [(index, found) for index, link in enumerate(links) for found in link.methods if found.name == name]
    reached = next((place for place, (_, found) in enumerate(having) if found.visibility == "undefined"), len(having))
    if reached == 0:
        return Resolution(name, None, having[0][1] if having else None, [])
    return Resolution(name, *having[0], [index for index, _ in having[1:reached]])


def chain(heap: Heap, value: int, method_name: str | None) -> Chain:
    problems = list(object_problems(heap, value, 0))
    if not heap.is_slot(value) and problems:
        raise InspectionError(f"{value:#x} {problems[0].message}")
    links = _links(heap, names.klass_of(heap, value), problems)
    instance_links = _links(heap, value, problems) if heap.is_slot(value, *CLASS_TYPES) else []
    result = Chain(labels.summary(heap, value), links, instance_links, problems=problems)
    if not links and not problems:
        result.notes.append("This object is internal or hidden: it has no class, and Ruby code cannot call it.")
    if method_name is not None:
        result.resolution = _resolve(links, method_name)
        result.instance_resolution = _resolve(instance_links, method_name) if instance_links else None
    return result
