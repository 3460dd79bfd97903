"""What the views return: plain data, which terminals, notebooks and JSON render without touching the heap again.

Text that came from a heap has its control characters and invalid bytes escaped already. Markup is left to the renderer.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass

from evilpy.shown import Shown

# Long work calls this with what it is doing, how much is done and how much there is.
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    """The callback of someone who is not watching."""


class InspectionError(Exception):
    """A source cannot be read, or a question has no answer. The message is meant for the user."""


def plain(result: object) -> object:
    """A result as dicts, lists, numbers and strings, ready for `json.dumps`. Bytes become hex."""
    if is_dataclass(result):
        return {member.name: plain(getattr(result, member.name)) for member in fields(result)}
    if isinstance(result, dict):
        return {key: plain(value) for key, value in result.items()}
    if isinstance(result, list | tuple):
        return [plain(item) for item in result]
    return result.hex() if isinstance(result, bytes) else result


@dataclass
class Summary:
    """An object in one line."""

    address: int  # its VALUE, so for an immediate the tagged word
    type: str  # "T_STRING"
    class_name: str  # past singleton and include classes; empty for an internal or hidden object
    label: str  # `"foo"`, `Dog`, `#<Dog 0x1a2b8>`, `#<Array 0x1a2e0, 3 elements>`


@dataclass
class Problem:
    """Something that a sound heap never holds."""

    address: int  # of the holder; 0 when a root or the allocator is at fault
    holder: str
    field: str  # "basic.klass", "[3]", "@name"
    value: int  # the bad word
    location: int  # where that word lies, so that a journal can say who wrote it
    message: str  # "points to a freed slot"

    def __str__(self) -> str:
        return f"{self.holder}: {self.field} ({self.value:#x}) {self.message}"


# dump


@dataclass
class BitField:
    """A named flag, or a small number, inside a word."""

    name: str
    shift: int
    width: int
    value: int
    meaning: str = ""  # "T_STRING", "UTF-8"


@dataclass
class Row:
    """A field of a struct, an element of a buffer or an entry of a table."""

    name: str  # "as.heap.len", "[0]", "@name", "speak"
    offset: int  # from the start of its block
    c_type: str
    raw: bytes
    value: int | None  # the bytes as a number, when they are one
    text: str  # what they mean
    bits: list[BitField] = field(default_factory=list)  # every named bit, set or not
    target: int | None = None  # the object that it refers to
    problem: str = ""


@dataclass
class Block:
    """Bytes that lie together: the slot, or a struct, buffer or table that hangs off it."""

    name: str  # "slot", "elements", "ivars", "m_tbl"
    c_type: str
    address: int
    size: int
    raw: bytes  # the first bytes only, when the block is long; rows may leave gaps in them
    rows: list[Row]
    omitted: int = 0  # elements, entries or bytes past the limit
    arms: dict[str, str] = field(default_factory=dict)  # each union's live arm: {"as": "heap", "as.heap.aux": "capa"}
    pointer: str = ""  # the field that leads here


@dataclass(repr=False)
class Dump(Shown):
    """One object. The first block is its slot, or the tagged word of an immediate."""

    object: Summary
    ruby: str
    immediate: bool
    blocks: list[Block]
    problems: list[Problem] = field(default_factory=list)
    children: list[Dump] = field(default_factory=list)  # from depth 2 on; each object appears once in the tree
    omitted_children: int = 0
    edge: str = ""  # how the parent reaches this child: "[0]", ".@owner"
    allocated_at: str = ""  # "app.rb:12", where a dump file recorded it


# chain


@dataclass
class Method:
    name: str
    visibility: str  # "public", "protected", "private", or "undefined" after undef_method
    type: str  # "ISEQ", "CFUNC", "IVAR", "BMETHOD"
    entry: int  # the address of the method entry
    original_name: str  # differs from name in an alias
    owner: str
    code: str  # where the body is, when that is known
    shadowed: bool = False  # an earlier link has the same name


@dataclass
class Link:
    """One class on the path that method lookup takes."""

    address: int
    name: str  # "Dog", "#<Class:Dog>"; an include class has its module's name
    kind: str  # "class", "module", "singleton", "include" or "origin"
    klass: Summary  # its metaclass, or the module of an include class
    m_tbl: int
    serial: int | None
    methods: list[Method]  # sorted by name


@dataclass
class Resolution:
    name: str
    link: int | None  # the index of the link where lookup stops; None means method_missing
    method: Method | None
    supers: list[int]  # the later links that `super` would reach


@dataclass(repr=False)
class Chain(Shown):
    object: Summary
    links: list[Link]  # from the object's klass up through super
    instance_links: list[Link]  # for a class or module: from itself up, the path that its instances take
    resolution: Resolution | None = None  # in links
    instance_resolution: Resolution | None = None  # in instance_links
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


# census and map


@dataclass
class Tally:
    count: int
    bytes: int  # slots, and the buffers and tables that they own


@dataclass(repr=False)
class Instances(Shown):
    class_name: str
    count: int
    examples: list[Summary]  # the largest


@dataclass(repr=False)
class Census(Shown):
    """Allocated objects, largest entry first. Garbage that no collection has noticed yet is among them."""

    source: str
    ruby: str
    total: Tally
    free_slots: int
    types: dict[str, Tally]
    classes: dict[str, Tally]
    hidden: Tally  # internal objects and those without a class: in types, not in classes
    sites: dict[str, Tally] = field(default_factory=dict)  # by "file:line", where a dump file recorded it
    notes: list[str] = field(default_factory=list)


@dataclass
class Page:
    address: int  # of its first slot
    slot_size: int
    used: int
    slots: bytes  # the type code of each slot; 0 is a free one
    main_type: str  # the commonest among those in use, or "T_NONE"


@dataclass(repr=False)
class PageMap(Shown):
    source: str
    page_size: int
    type_names: dict[int, str]  # for the codes that occur
    pages: list[Page]
    used: int
    capacity: int
    notes: list[str] = field(default_factory=list)


# why, referrers and retained


@dataclass
class Step:
    edge: str  # "[:rows]", ".@owner", "::NAME"; for the first step, the root's name
    object: Summary
    certain: bool = True  # False for a word that merely looks like a reference, in data whose layout is unknown


@dataclass(repr=False)
class Path(Shown):
    """How an object is reached. With `rooted` false it starts at the furthest holder that can be seen."""

    text: str  # "$cache[:rows][0].@owner"
    steps: list[Step]
    rooted: bool
    omitted: int = 0  # steps left out of a very long path, before steps[len(steps) // 2]
    notes: list[str] = field(default_factory=list)


@dataclass
class Holder:
    """Objects of one class that are held in the same way."""

    pattern: str  # "$cache[*][*].@owner"
    class_name: str
    count: int
    bytes: int
    example: Path


@dataclass(repr=False)
class Holders(Shown):
    class_name: str
    total: Tally
    holders: list[Holder]  # most bytes first, and last those that nothing is seen to hold
    omitted: int = 0  # objects in the groups past the limit
    notes: list[str] = field(default_factory=list)


@dataclass(repr=False)
class Referrers(Shown):
    object: Summary
    roots: list[str]
    referrers: list[Step]  # each holder, with the edge from it to the object
    omitted: int = 0


@dataclass(repr=False)
class Retained(Shown):
    """What would be freed with an object, itself included."""

    object: Summary
    total: Tally
    classes: dict[str, Tally]  # internal objects are under their type's name
    reachable: Tally  # all that it leads to, shared or not
    notes: list[str] = field(default_factory=list)


# diff


@dataclass
class BitChange:
    name: str
    before: str
    after: str


@dataclass
class FieldChange:
    block: str
    name: str
    offset: int
    before: Row | None  # None when the row is new
    after: Row | None  # None when it is gone
    bits: list[BitChange]


@dataclass(repr=False)
class Change(Shown):
    object: Summary
    fields: list[FieldChange]
    omitted: int = 0


@dataclass(repr=False)
class Diff(Shown):
    """From one heap to a later one. An object is the same while its address and type are."""

    before: str
    after: str
    born: dict[str, Tally]  # by class; internal objects are under their type's name
    died: dict[str, Tally]
    changed: dict[str, Tally]
    born_examples: list[Summary]
    died_examples: list[Summary]
    changes: list[Change]  # the first few of the changed objects
    survivors: dict[str, Tally] | None = None  # with a third heap: those of the born that are still held in it
    holders: list[Holder] = field(default_factory=list)  # and who holds them there
    notes: list[str] = field(default_factory=list)
    resized: dict[str, int] = field(default_factory=dict)  # by class: the bytes that changed objects gained, or lost
    # With a third heap: objects that are in all three and have grown. Their `bytes` are the growth from first to third.
    growing: list[Holder] = field(default_factory=list)
    unheld: dict[str, Tally] = field(default_factory=dict)  # born and still there, but no root is seen to lead to them


# layout


@dataclass
class Member:
    name: str  # "as.heap.len"; "(padding)" for a gap
    offset: int
    size: int
    c_type: str
    arms: list[str]  # the union arms that it lies in, outermost first
    bits: list[BitField]  # values are 0; `meaning` says when a bit applies


@dataclass
class StructLayout:
    ruby: str
    c_type: str
    size: int
    members: list[Member]  # empty when this version has no such struct


@dataclass(repr=False)
class Layouts(Shown):
    """One struct in several versions. The two tables have a cell for each version, None where it lacks the name."""

    name: str
    versions: list[StructLayout]
    members: dict[str, list[Member | None]]
    bits: dict[str, list[BitField | None]]


# redefined operators


@dataclass
class Redefinition:
    operator: str  # "+"
    flag: str  # "PLUS"
    class_name: str
    set_by: str  # the method that now stands there, when there is one


@dataclass(repr=False)
class Operators(Shown):
    """ruby_vm_redefined_flag: a row for each basic operator, a column for each class."""

    address: int
    flags: list[str]
    operators: list[str]
    classes: list[str]
    matrix: list[list[bool]]
    redefined: list[Redefinition]


@dataclass(repr=False)
class Overview(Shown):
    """A source at a glance."""

    source: str
    ruby: str
    facts: dict[str, str]
    census: Census
    notes: list[str] = field(default_factory=list)  # what this source or build makes unavailable
