"""The verifier finds each kind of damage, names the holder and the field, and no view is upset by any of it."""

import contextlib
import random
import struct

import pytest

from evilpy.inspection import InspectionError
from structs import evilvm, ruby26
from structs.layout import offsetof

WORLD = """
  class Animal; end
  class Dog < Animal; LEGS = 4; def initialize = (@name = "Rex"; @toys = []); def speak = 1; end
  REX = Dog.new
  LIST = [1, "two", 3, 4, 5]
  TEXT = "x" * 50
  SMALL = { a: 1 }
  TABLE = {}
  TABLE[TABLE.size] = "value" while TABLE.size < 40
  def closure = (secret = "s"; -> { secret })
  CALLBACK = closure
"""
WILD = 0x7000_0000_0000


def poke(heap, address, word, code="q"):
    struct.pack_into(code, heap.buffer, address, word)


def locate(heap, what, row_name, block_name=None):
    blocks = (block for block in heap.dump(what).blocks if block_name in (None, block.name))
    row, block = next((row, block) for block in blocks for row in block.rows if row.name == row_name)
    return block.address + row.offset + len(row.raw) - min(len(row.raw), 8), {1: "B", 4: "i"}.get(len(row.raw), "q")


def free_slot(heap):
    page = next(page for page in heap.map().pages if 0 in page.slots)
    return page.address + 40 * page.slots.index(0)


@pytest.mark.parametrize(
    ("what", "block", "row", "word", "field", "message"),
    [
        ("REX", None, "basic.klass", WILD, "basic.klass", "nor the address of a slot"),
        ("REX", None, "basic.klass", "TEXT", "basic.klass", "is T_STRING where T_CLASS is needed"),
        ("REX", None, "basic.klass", 0, "basic.klass", "is null"),
        ("REX", None, "basic.flags", 0x19, "flags", "no slot can be"),
        ("REX", None, "@toys", free_slot, "@toys", "freed slot"),
        ("TEXT", None, "basic.klass", "Hash", "basic.klass", "descends from Hash"),
        ("TEXT", None, "basic.klass", "Dog", "basic.klass", "does not descend from String"),
        ("TEXT", None, "as.heap.len", 5000, "as.heap.len", "no room"),
        ("TEXT", None, "as.heap.len", -1, "as.heap.len", "no room"),
        ("TEXT", None, "as.heap.ptr", WILD, "as.heap.ptr", "points outside"),
        ("TEXT", None, "as.heap.ptr", "REX", "as.heap.ptr", "points outside"),
        ("LIST", None, "as.heap.aux.capa", 1 << 62, "as.heap.aux.capa", "more than the block"),
        ("LIST", None, "[3]", 0x1C, "[3]", "nor the address of a slot"),
        ("SMALL", None, "[:a]", WILD, "[:a]", "nor the address of a slot"),
        ("TABLE", None, "num_entries", 39, "as.st.num_entries", "not the 40 entries"),
        ("TABLE", None, "entries_bound", 900, "as.st.entries_bound", "no room"),
        ("Dog", None, "super", "Dog", "super", "cycle"),
        ("Dog", None, "super", 3, "super", "is T_FIXNUM where T_CLASS"),
        ("Dog", None, "ptr", WILD, "ptr", "points outside"),
        ("Dog", "m_tbl", "capa", 3, "m_tbl.capa", "power of two"),
        ("Dog", None, "speak", "TEXT", "<method speak>", "where T_IMEMO is needed"),
        ("Dog", None, "LEGS", WILD, "const_tbl[LEGS]", "not a rb_const_entry_t"),
    ],
)
def test_damage_is_named(live, what, block, row, word, field, message):
    heap = live(WORLD)
    address, (location, code) = heap.resolve(what), locate(heap, what, row, block)
    word = word(heap) if callable(word) else heap.resolve(word) if isinstance(word, str) else word
    poke(heap, location, word, code)
    found = heap.check([address])
    assert found == [problem for problem in heap.check() if problem.address == address]
    assert any((each.field, each.location) == (field, location) and message in each.message for each in found), found
    marked = [row.name for block in heap.dump(address).blocks for row in block.rows if row.problem]
    assert (field if field == "flags" else row) in marked  # a slot of no known type is shown as a bare RBasic


def test_a_sound_heap_has_no_problems_before_or_after_a_collection(live):
    heap = live(WORLD + "part = LIST.dup.push(*LIST * 9)[1, 30]; TABLE.delete(3); SMALL.delete(:a); tail = TEXT[9..]")
    assert heap.check() == []
    heap.machine.collector.collect()
    assert heap.check() == []


def test_an_argument_that_was_not_passed_is_no_problem(live):
    heap = live(WORLD + '[1].grep_v(String).product([[1]]) {}; "aa".gsub("a") { 1 }')
    poke(heap, locate(heap, "LIST", "[3]")[0], evilvm.UNDEFINED)
    assert heap.check() == heap.check([heap.resolve("LIST")]) == []


def test_a_longer_cycle_is_blamed_on_its_members_and_chain_ends(live):
    heap = live(WORLD)
    poke(heap, heap.resolve("Animal") + offsetof(ruby26.RClass, "super"), heap.resolve("Dog"))
    assert sorted(problem.holder for problem in heap.check()) == ["Animal", "Dog"]
    chain = heap.chain("REX", "fly")
    assert ([link.name for link in chain.links], len(chain.problems)) == (["Dog", "Animal"], 2)


def test_the_free_list_and_the_roots(live):
    heap = live(WORLD + "$kept = Object.new")
    head = evilvm.STATE_ADDRESS + offsetof(evilvm.vm_state, "free_slots")
    (first,) = struct.unpack_from("q", heap.buffer, head)
    for word, message in [(first, "cycle"), (heap.resolve("REX"), "in use"), (WILD, "not the address of a cell")]:
        poke(heap, first + 8, word)
        assert [(each.holder, each.location) for each in heap.check() if message in each.message] == [
            ("the free list", first + 8)
        ]
    poke(heap, head, 0)
    poke(heap, heap.resolve("$kept"), 0)
    assert [(each.field, each.message) for each in heap.check()] == [("$kept", "points to a freed slot")]


def test_no_damage_upsets_a_view_and_columns_agree_with_single_objects(live):
    heap, chance = live(WORLD), random.Random(11)
    sound = heap.snapshot()
    objects = [heap.resolve(name) for name in ("REX", "LIST", "TEXT", "SMALL", "TABLE", "CALLBACK", "Dog", "Object")]
    objects += [heap.chain("REX", "speak").resolution.method.entry, heap.dump("CALLBACK", 2).children[0].object.address]
    noticed = 0
    for trial in range(64):
        victim = chance.choice(objects)
        block = chance.choice([block for block in heap.dump(victim).blocks if len(block.raw) >= 8])
        location = block.address + 8 * chance.randrange(len(block.raw) // 8)
        (was,) = struct.unpack_from("Q", heap.buffer, location)
        words = [was ^ 1 << chance.randrange(24), chance.getrandbits(64), chance.choice(objects), chance.randrange(32)]
        poke(heap, location, chance.choice(words), "Q")
        problems = heap.check([victim])
        noticed += bool(problems)
        views = [lambda: heap.dump(victim, 2, 8), lambda: heap.chain(victim, "speak")]  # noqa: B023
        if trial % 4 == 0:
            assert (
                heap.summary(victim).type == "T_NONE"
                or problems == [each for each in heap.check(limit=10**6) if each.address == victim][:100]
            )
            views += [heap.census, heap.map, lambda: heap.why(victim), lambda: sound.diff(heap, limit=2)]  # noqa: B023
        for view in views:
            with contextlib.suppress(InspectionError):
                view()
        poke(heap, location, was, "Q")
    assert noticed > 20
