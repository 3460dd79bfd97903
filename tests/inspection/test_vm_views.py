"""Every view on the VM's own heap."""

import json
import subprocess
import sys

import pandas
import pytest

from evilpy.inspection import InspectionError, plain
from evilpy.inspection.changes import compare
from structs import ruby26

PETS = """
  module Loud; def speak = super; end
  class Dog
    LEGS = 4
    prepend Loud
    def initialize(name) = @name = name
    def speak = "woof"
    private def nap = nil
    undef_method :frozen?
  end
  REX = Dog.new("Rex")
  def REX.fetch = 1
"""


def rows(dump):
    return {row.name: row.text for block in dump.blocks for row in block.rows}


def test_a_dump_has_offsets_bytes_bits_and_the_live_arm(live):
    heap = live('$short = "foo".freeze; $long = "x" * 40')
    (slot,) = heap.dump("$short").blocks
    assert [(row.name, row.offset, row.text) for row in slot.rows][1:] == [
        ("basic.klass", 8, "String"),
        ("as.ary", 16, '"foo"'),
    ]
    assert {bit.name: bit.value for bit in slot.rows[0].bits}.items() >= {
        "FL_FREEZE": 1,
        "RSTRING_EMBED_LEN_MASK": 3,
    }.items()
    assert (slot.raw, slot.arms) == (bytes(heap.buffer[slot.address : slot.address + 40]), {"as": "ary"})
    slot, text = heap.dump("$long").blocks
    assert (slot.arms, text.raw, text.address) == ({"as": "heap", "as.heap.aux": "capa"}, b"x" * 40, slot.rows[3].value)
    assert len(heap.dump("$long", depth=0).blocks) == 1


@pytest.mark.parametrize(
    ("code", "label", "tag"),
    [
        ("-3", "-3", "FIXNUM_FLAG"),
        ("2.5", "2.5", "FLONUM_FLAG"),
        (":+", ":+", "SYMBOL_FLAG"),
        ("nil", "nil", "special constant"),
    ],
)
def test_an_immediate_shows_its_tag(live, code, label, tag):
    dump = live(f"$value = {code}").dump("$value")
    assert (dump.immediate, dump.object.label, dump.blocks[0].rows[0].bits[0].name) == (True, label, tag)


def test_tables_and_variables_are_named(live):
    heap = live(PETS).run("""
      $point = Struct.new(:x, :y).new(1, 2**70)
      $table = { a: 1e100, "b" => (1..2) }
      $table.instance_variable_set(:@t, 1)
    """)
    assert rows(heap.dump("REX"))["@name"] == '"Rex"'
    assert rows(heap.dump("Dog")).items() >= {"LEGS": "4", "@name": "0", "__classpath__": '"Dog"'}.items()
    assert rows(heap.dump("$point")).items() >= {"x": "1", "y": str(2**70)}.items()
    assert rows(heap.dump("$table")).items() >= {"[:a]": "1e+100", "@t": "1"}.items()
    assert heap.resolve("::Dog::LEGS") == heap.resolve("9") == heap.resolve("0x9") == 9


def test_every_object_of_a_fresh_heap_dumps_cleanly_as_json(live):
    heap = live(PETS + "$kept = [proc { 1 }, binding, /a/.match('a'), 'dyn'.+('amic').to_sym, REX.method(:speak)]")
    seen = {}
    table = heap.objects()
    for address, kind in zip(table["address"].tolist(), zip(table["type"], table["class"], strict=True), strict=True):
        if len(seen.setdefault(kind, [])) < 8:
            seen[kind].append(dump := heap.dump(address, depth=2, limit=4))
            assert json.loads(json.dumps(plain(dump)))["problems"] == []
    assert {"T_ICLASS", "T_IMEMO", "T_DATA", "T_SYMBOL"} <= {type_name for type_name, _ in seen}


def test_cyclic_and_huge_objects_are_cut_short(live):
    heap = live('$cycle = [1]; $cycle << [$cycle]; $huge = [0] * 1_000_000; $text = "é" * 100_000')
    cycle = heap.dump("$cycle", depth=50)
    assert [(child.edge, child.children) for child in cycle.children] == [("[1]", [])]
    elements = heap.dump("$huge", limit=5).blocks[1]
    assert (len(elements.rows), elements.omitted) == (5, 999_995)
    assert heap.summary("$text").label.endswith('éé"... (200,000 bytes)')


def test_text_from_the_heap_stays_text(live):
    heap = live(r'$text = "\e[31m\xFF\u202e\"<b>"; $symbol = :"a\nb"')
    assert heap.summary("$text").label == r'"\e[31m\xFF\u{202E}\"<b>"'
    assert heap.summary("$symbol").label == r':"a\nb"'


def test_chain_and_where_a_call_resolves(live):
    heap = live(PETS)
    chain = heap.chain("REX", "speak")
    assert [(link.kind, link.name) for link in chain.links[1:5]] == [
        *[("class", "Dog"), ("include", "Loud"), ("origin", "Dog"), ("class", "Object")]
    ]
    assert [method.name for method in chain.links[0].methods] == ["fetch"]
    assert {method.name: (method.visibility, method.shadowed) for method in chain.links[3].methods} == {
        "frozen?": ("undefined", False),
        "initialize": ("private", False),
        "nap": ("private", False),
        "speak": ("public", True),
    }
    assert (chain.resolution.link, chain.resolution.supers) == (2, [3])
    assert heap.chain("REX", "frozen?").resolution.link is heap.chain("REX", "fly").resolution.link is None
    of_class = heap.chain("Dog", "speak")
    assert (of_class.links[0].name, of_class.resolution.link, of_class.instance_resolution.link) == (
        "#<Class:Dog>",
        None,
        1,
    )
    assert heap.chain(3).links[0].name == "Integer"


def test_census_map_and_the_object_table_agree(live):
    stages = []
    heap = live(PETS + "$dogs = []; $dogs << Dog.new(1) while $dogs.size < 700")
    heap.progress = lambda stage, done, total: stages.append(done / total)
    census, page_map, frame = heap.census(), heap.map(), pandas.DataFrame(heap.objects())
    assert (census.classes["Dog"].count, census.classes["Dog"].bytes) == (701, 701 * 40)
    assert (
        sum(each.count for each in census.classes.values()) + census.hidden.count == census.total.count == page_map.used
    )
    assert page_map.capacity - page_map.used == census.free_slots
    assert sum(page.slots.count(ruby26.T_OBJECT) for page in page_map.pages) == census.types["T_OBJECT"].count
    assert frame.groupby("type")["bytes"].sum().to_dict() == {name: each.bytes for name, each in census.types.items()}
    assert (stages[0], stages[-1]) == (0, 1)


def test_why_referrers_and_retained(live):
    heap = live("""
      class Leak; def initialize(shared) = (@own = "x" * 100; @shared = shared); end
      class Row; def initialize(owner) = @owner = owner; end
      class Closed; end
      class Local; end
      def closure = (secret = Closed.new; -> { -> { secret } }.call)
      SHARED = [1]
      $cache = { rows: [Row.new(Leak.new(SHARED)), Row.new(Leak.new(SHARED))], spare: Leak.new(nil) }
      $callback = closure
      mine = [Local.new]
    """)
    holders = heap.why_class("Leak").holders
    assert [(each.pattern, each.count) for each in holders] == [("$cache[:rows][*].@owner", 2), ("$cache[:spare]", 1)]
    assert heap.why(holders[0].example.steps[-1].object.address).text == "$cache[:rows][0].@owner"
    assert heap.why_class("Closed").holders[0].pattern == "$callback.<local secret>"
    assert heap.why_class("Local").holders[0].pattern == "mine[0]"
    referrers = heap.referrers("SHARED")
    assert (referrers.roots, sorted(step.edge for step in referrers.referrers)) == (
        ["SHARED"],
        [".@shared", ".@shared", "::SHARED"],
    )
    counts = {name: each.count for name, each in heap.retained("$cache").classes.items()}
    assert counts == {"Hash": 1, "Array": 1, "Row": 2, "Leak": 3, "String": 3}


def test_a_long_list_gives_a_short_path(live):
    heap = live("""
      class Node; def initialize(rest) = @rest = rest; end
      $list = $last = Object.new
      3000.times { $list = Node.new($list) }
    """)
    assert [(each.pattern, each.count) for each in heap.why_class("Node").holders] == [("$list", 3000)]
    assert heap.why("$last").text == "$last"
    last = heap.resolve("$last")
    assert heap.run("$last = nil").why(last).text == "$list.@rest (x11) ...2,977 more steps... .@rest (x12)"
    assert heap.retained("$list").classes["Node"].count == 3000


def test_garbage_and_what_python_alone_holds(live):
    heap = live("class Lost; end; def lose = ([Lost.new]; nil); lose")
    path = heap.why_class("Lost").holders[0].example
    assert (path.rooted, [step.edge for step in path.steps][1:]) == (False, ["[0]"])
    heap.pins.append(("a Ref", path.steps[0].object.address))
    assert heap.why_class("Lost").holders[0].pattern == "a Ref[0]"


def test_the_redefined_operators(live):
    assert live("").operators().redefined == []
    operators = live("class Integer; def *(other) = 42; end").operators()
    assert [(each.operator, each.flag, each.class_name) for each in operators.redefined] == [("*", "MULT", "Integer")]
    assert operators.redefined[0].set_by.startswith("Integer#*")
    assert sum(map(sum, operators.matrix)) == 1


def test_an_edit_is_seen_at_once_down_to_its_bit(live):
    heap = live('$text = "a".dup.freeze')
    before = heap.dump("$text")
    heap.buffer[before.object.address + 1] ^= ruby26.FL_FREEZE >> 8
    (change,) = compare(before, heap.dump("$text")).fields
    assert [(bit.name, bit.before, bit.after) for bit in change.bits] == [("FL_FREEZE", "1", "0")]


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (lambda heap: heap.dump("Nope"), "no constant Nope"),
        (lambda heap: heap.dump("RUBY_VERSION::X"), "no constant"),
        (lambda heap: heap.dump("$nope"), "no global"),
        (lambda heap: heap.dump("1 + 1"), "not an address"),
        (lambda heap: heap.dump(-1), "does not fit"),
        (lambda heap: heap.dump(0x1230), "neither an immediate nor"),
        (lambda heap: heap.chain(1 << 63), "not the address of a slot"),
        (lambda heap: heap.why(3), "nothing can hold it"),
        (lambda heap: heap.why_class("Strng"), "Did you mean String"),
        (lambda heap: heap.unfreeze("Object"), "read-only"),
    ],
)
def test_mistakes_are_explained(live, question, message):
    with pytest.raises(InspectionError, match=message):
        question(live(""))


def test_one_object_needs_no_numpy():
    script = """if True:
        import sys
        from evilpy.core.startup import new_machine
        from evilpy.inspection import open_vm
        heap = open_vm(new_machine().memory.buffer)
        heap.dump("Object", depth=2), heap.chain("Object"), heap.operators(), heap.check([heap.resolve("Object")])
        print("numpy" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
