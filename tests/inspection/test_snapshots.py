"""Snapshots: what they keep, what they leave out, how they compare, and what becomes of damaged ones."""

import contextlib
import json
import random
import sys
import zipfile
from pathlib import Path

import numpy
import pytest

from evilpy.inspection import InspectionError, is_source, open_source

FORMAT_1 = Path(__file__).with_name("format1.snapshot")
SECRETS = """
  class Vault; def initialize(text) @text = text end; end
  $vaults = { "key" + "PASSWORD" => Vault.new("short" + "PASSWORD"), long: Vault.new("PASSWORD" * 500) }
  def forget() "freed" + "PASSWORD" * 9; nil end
  forget
"""


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, **changes):
    contents = members(FORMAT_1)
    contents["manifest.json"] = json.dumps(json.loads(contents["manifest.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return path


def test_a_saved_snapshot_answers_as_the_heap_did(live, tmp_path):
    heap = live(SECRETS + "class Vault; def open = 1; end; mine = [1]; $callback = -> { mine }")
    heap.snapshot(tmp_path / "a snapshot é")
    expected = [
        heap.dump("$vaults", 3),
        heap.dump("$callback", 2),
        heap.chain("Vault"),
        heap.why_class("Vault"),
        heap.operators(),
    ]
    heap.run("$vaults = $callback = nil")
    saved = open_source(tmp_path / "a snapshot é")
    assert [
        saved.dump("$vaults", 3),
        saved.dump("$callback", 2),
        saved.chain("Vault"),
        saved.why_class("Vault"),
        saved.operators(),
    ] == expected
    assert saved.check() == []
    assert is_source(tmp_path / "a snapshot é")
    assert sys.platform == "win32" or (tmp_path / "a snapshot é").stat().st_mode & 0o777 == 0o600


def assert_no_secrets(heap, tmp_path):
    heap.snapshot(tmp_path / "whole")
    heap.snapshot(tmp_path / "bare", strings=False)
    assert b"PASSWORD" in members(tmp_path / "whole")["memory"]
    assert not [name for name, data in members(tmp_path / "bare").items() if b"PASSW" in data or b"SWORD" in data]
    whole, bare = open_source(tmp_path / "whole"), open_source(tmp_path / "bare")
    assert (bare.census().classes, bare.check()) == (whole.census().classes, [])
    assert bare.why_class("Vault").holders[0].pattern == "$vaults[*]"
    assert bare.chain("Vault") == whole.chain("Vault")
    assert whole.diff(bare).changed == {}


def test_the_form_without_strings_on_the_vm(live, tmp_path):
    assert_no_secrets(live(SECRETS), tmp_path)


@pytest.mark.parametrize("version", ["2.6", "debian", "3.2", "3.4", "4.0"])
def test_the_form_without_strings_on_real_rubies(start_ruby, version, tmp_path):
    ruby = (
        start_ruby(version, "--disable-gems")
        .run(SECRETS)
        .run("""
      3.times { Array.new(3000) { |n| "PASSWORD" * (n % 40) }; GC.start }
      $in_the_same_slots = Array.new(9000) { |n| [[n], {n => n}, Object.new] }
    """)
    )
    assert_no_secrets(ruby.open().snapshot(), tmp_path)


def test_diff_down_to_fields_and_bits(live):
    heap = live("""
      class Box; attr_writer :item; end
      $box = Box.new; $box.item = 1; $text = "abc".dup; $list = [0] * 5000; $gone = Box.new
    """)
    before = heap.snapshot()
    assert (before.diff(heap).born, before.diff(heap).changed) == ({}, {})
    heap.run("$box.item = :two; $text.freeze; $list[4321] = 7; $gone = nil; $new = Comparable..Comparable")
    heap.machine.collector.collect()
    diff = before.diff(heap, limit=200)
    changes = {change.object.address: change.fields for change in diff.changes}
    (item,), (flags,), (element,) = (changes[heap.resolve(name)] for name in ("$box", "$text", "$list"))
    assert (item.name, item.before.text, item.after.text) == ("@item", "1", ":two")
    assert [(bit.name, bit.before, bit.after) for bit in flags.bits] == [("FL_FREEZE", "0", "1")]
    assert (element.name, element.after.text) == ("[4321]", "7")
    assert (diff.died["Box"].count, diff.born["Range"].count) == (1, 1)


def test_heaps_of_different_rubies_are_not_compared(live, start_ruby):
    with pytest.raises(InspectionError, match="cannot be compared"):
        live("").diff(start_ruby("3.1").open())


def test_heaps_of_different_processes_are_compared_with_a_warning(start_ruby):
    one, other = (start_ruby("3.1", "--disable-gems").open() for _ in range(2))
    assert "different processes" in one.diff(other, limit=1).notes[0]
    assert "different processes" not in one.diff(one, limit=1).notes[0]


def test_a_failed_save_leaves_the_old_file_and_no_litter(live, tmp_path):
    def interrupt(stage, done, total):
        if stage == "saving":
            raise KeyboardInterrupt

    heap = live("")
    (tmp_path / "old").write_text("precious")
    heap.progress = interrupt
    with pytest.raises(KeyboardInterrupt):
        heap.snapshot(tmp_path / "old")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
    for path, message in [(tmp_path / "absent" / "file", "cannot write"), (tmp_path, "not a regular file")]:
        with pytest.raises(InspectionError, match=message):
            heap.snapshot(path)


def test_format_1_still_opens():
    heap = open_source(FORMAT_1)
    assert heap.why_class("Dog").holders[0].pattern == "$kennel[:dogs][*]"
    assert heap.dump("$kennel", 4).children[0].children[0].children[0].object.label == '"Rex"'
    assert heap.check() == heap.operators().redefined == []
    assert [link.name for link in heap.chain("Dog").instance_links] == ["Dog", "Object", "Kernel", "BasicObject"]
    assert heap.why("$kennel").rooted


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"evilpy_snapshot": 2}, "format 2; this evilpy reads format 1"),
        ({"ruby": "1.8"}, "damaged"),
        ({"runtime": "other"}, "damaged"),
        ({"anchors": {}}, "damaged"),
        ({"roots": [["$a", 1 << 70, 0]]}, "damaged"),
        ({"labels": 3}, "damaged"),
    ],
)
def test_a_wrong_manifest_is_refused(tmp_path, changes, message):
    with pytest.raises(InspectionError, match=message):
        open_source(rewritten(tmp_path / "wrong", **changes))


def test_a_damaged_file_is_refused_or_reads_the_same(tmp_path):
    whole, chance, refused = FORMAT_1.read_bytes(), random.Random(5), 0
    expected = open_source(FORMAT_1).census().types
    for trial in range(120):
        data = bytearray(whole[: chance.randrange(4, len(whole))] if trial % 3 == 0 else whole)
        data[chance.randrange(-min(200, len(data)), 0) if trial % 3 == 1 else chance.randrange(len(data))] ^= (
            1 << trial % 8
        )
        (tmp_path / "damaged").write_bytes(data)
        refused += 1
        with contextlib.suppress(InspectionError):
            assert open_source(tmp_path / "damaged").census().types == expected
            refused -= 1
    assert refused > 80


def test_damage_under_correct_checksums_gives_answers_or_clear_errors(start_ruby, planted, tmp_path):
    sound = start_ruby("3.4", "--disable-gems").run(planted[0]).open().snapshot(tmp_path / "sound")
    contents, chance, noticed = members(tmp_path / "sound"), random.Random(2), 0
    whole = numpy.frombuffer(contents["memory"], "<u8")
    in_use = numpy.flatnonzero(whole).tolist()
    for _ in range(6):
        words = whole.copy()
        for at in chance.sample(in_use, 100):
            flipped, borrowed = int(words[at]) ^ 1 << chance.randrange(64), whole[chance.choice(in_use)]
            words[at] = chance.choice([flipped, borrowed, 0, (1 << 63) - 1, chance.getrandbits(64)])
        with zipfile.ZipFile(tmp_path / "damaged", "w") as archive:
            for name, data in (contents | {"memory": words.tobytes()}).items():
                archive.writestr(name, data)
        with contextlib.suppress(InspectionError):
            heap = open_source(tmp_path / "damaged")
            noticed += len([heap.dump(problem.address, 2, 4) for problem in heap.check(limit=5) if problem.address])
            heap.overview(), sound.diff(heap, heap, 2), heap.snapshot(strings=False), heap.why_class("Leak")
    assert noticed > 15


def test_garbage_is_no_survivor(live):
    heap = live("class Kept; end; class Junk; end; $kept = []; GC.disable")
    first = heap.snapshot()
    heap.run("50.times { $kept << Kept.new; Junk.new }")
    diff = first.diff(heap.snapshot(), heap.snapshot())
    assert (diff.survivors["Kept"].count, diff.unheld["Junk"].count) == (50, 50)
    assert "Junk" not in diff.survivors


def test_a_slot_that_is_reused_after_the_second_heap_is_no_survivor(live):
    heap = live("class Job; end; $kept = []; GC.start")
    first = heap.snapshot()
    second = heap.run("20.times { $kept << Job.new }; 500.times { Job.new }").snapshot()
    third = heap.run("GC.start; 5000.times { $kept << Job.new }").snapshot()
    assert first.diff(second, third).survivors["Job"].count == 20
