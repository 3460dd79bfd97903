"""ObjectSpace.dump_all files as people have them, and export in that format."""

import contextlib
import gzip
import json
import lzma
import random
from collections import Counter

import pytest

from evilpy.inspection import InspectionError, is_source, open_source

LINES = [
    b'{"type":"ROOT", "root":"global_tbl", "references":["0x7f0000000050"]}',
    b'{"address":"0x55aa00000000", "type":"SHAPE", "id":0, "depth":1, "shape_type":"ROOT", "edges":1, "memsize":64}',
    b'{"address":"0x7f0000000028", "type":"CLASS", "class":"0x7f00000000c8", "name":"Leak", "memsize":500}',
    b'{"address":"0x7f0000000050", "type":"ARRAY", "length":1, "references":["0x7f0000000078"], "memsize":40}',
    b'{"address":"0x7f0000000078", "type":"OBJECT", "class":"0x7f0000000028", "file":"a.rb", "line":3, "memsize":80}',
    b'{"address":"0x7f00000000a0", "type":"IMEMO", "class":"0x1a", "imemo_type":"ment", "memsize":40}',
]


def write(path, lines, ending=b"\n", start=b""):
    path.write_bytes(start + b"".join(line + ending for line in lines))
    return path


def dump_all(ruby, path):
    ruby.run(f"GC.start; GC.disable; File.open({json.dumps(str(path))}, 'w') {{ |f| ObjectSpace.dump_all(output: f) }}")
    return path


def test_a_real_dump_agrees_with_a_plain_json_parse(any_ruby, planted, tmp_path):
    any_ruby.run("ObjectSpace.trace_object_allocations_start").run(planted[0])
    path = dump_all(any_ruby, tmp_path / "heap.json")
    records = [json.loads(line) for line in path.read_text().splitlines()]
    objects = [record for record in records if record["type"] not in ("ROOT", "SHAPE")]
    heap = open_source(path)
    census = heap.census()
    assert {name: tally.count for name, tally in census.types.items()} == Counter(
        f"T_{each['type']}" for each in objects
    )
    assert census.total.bytes == sum(record.get("memsize", 0) for record in objects)
    assert census.classes["Leak"].count == 500
    assert heap.warnings == []
    (holder,) = heap.why_class("Leak").holders
    assert holder.pattern == "<root global_tbl>.<Array>.<Row>.<Leak>"
    site = heap.dump(holder.example.steps[-1].object.address).allocated_at
    assert census.sites[site].count >= 500
    assert heap.map().used == len(objects)
    assert heap.chain("Leak").instance_links[0].name == "Leak"


def test_the_lines_that_ruby_writes_badly_are_mended_and_reported(start_ruby, tmp_path):
    ruby = start_ruby("4.0").run("""
      class Odd; end
      ObjectSpace.trace_object_allocations { $odd = eval("Odd.new", nil, 'it"s.rb', 5) }
      $odd.instance_variable_set("@caf\\xE9".dup.force_encoding("ISO-8859-1"), 1)
    """)
    path = dump_all(ruby, tmp_path / "heap.json")
    lines = path.read_bytes().split(b"\n")
    bad = [number for number, line in enumerate(lines, 1) if b'"file":"it"s.rb"' in line or b"caf\xe9" in line]
    heap = open_source(path)
    assert heap.census().classes["Odd"].count == 1
    assert 'it"s.rb:5' in heap.census().sites
    assert len(bad) >= 2
    assert heap.warnings == [f"{path}: lines {', '.join(map(str, bad))}: not valid JSON or UTF-8; mended and used"]


@pytest.mark.parametrize(("ending", "start"), [(b"\n", b""), (b"\r\n", b"\xef\xbb\xbf"), (b"\n\n", b"")])
def test_line_ends_a_bom_and_gzip_make_no_difference(tmp_path, ending, start):
    plain = write(tmp_path / "héap 1.json", LINES, ending, start)
    packed = tmp_path / "no suffix"
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    for path in (plain, packed):
        heap = open_source(path)
        census = heap.census()
        assert (census.total.count, census.total.bytes, census.hidden.count, heap.warnings) == (4, 660, 2, [])
        assert heap.why(0x7F0000000078).text == "<root global_tbl>.<Leak>"
        assert heap.dump("0x7f0000000050", depth=2).children[0].allocated_at == "a.rb:3"


def test_what_is_cut_short_is_used_up_to_the_cut(tmp_path):
    many = [b'{"address":"0x%x", "type":"STRING", "memsize":40}' % (0x1000 + 40 * n) for n in range(30_000)]
    text = b"\n".join(many)
    (tmp_path / "cut.json").write_bytes(text[:-9])
    heap = open_source(tmp_path / "cut.json")
    assert heap.census().total.count == 29_999
    assert heap.warnings == [f"{tmp_path / 'cut.json'}: line 30000: could not be read; left out"]
    (tmp_path / "tail.json").write_bytes(text[9:])
    assert open_source(tmp_path / "tail.json").warnings == [
        f"{tmp_path / 'tail.json'}: line 1: could not be read; left out"
    ]
    packed = gzip.compress(text)
    (tmp_path / "cut.gz").write_bytes(packed[: len(packed) // 2])
    heap = open_source(tmp_path / "cut.gz")
    assert 10_000 < heap.census().total.count < 20_000
    assert "cut short" in heap.warnings[0]


def test_mutated_dumps_give_answers_or_clear_errors(tmp_path):
    chance, answered = random.Random(3), 0
    for _ in range(300):
        data = bytearray(b"\n".join(LINES))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data))
            data[at : at + chance.randint(0, 2)] = chance.choice(
                [b'"', b"\xff", b"-", b"9" * 20, b"f", b"[", b"\n", b"", b"e999"]
            )
        with contextlib.suppress(InspectionError):
            heap = open_source(write(tmp_path / "heap.json", [bytes(data)]))
            heap.census(), heap.map(), heap.check(), heap.diff(heap, heap), heap.export(tmp_path / "copy.json")
            for address in heap.objects()["address"].tolist():
                heap.dump(address, 2), heap.chain(address), heap.why(address), heap.retained(address)
            answered += 1
    assert answered > 200


def test_diff_and_check_of_dumps(tmp_path):
    before = open_source(write(tmp_path / "a.json", LINES))
    after = open_source(
        write(tmp_path / "b.json", [line.replace(b'"memsize":500', b'"memsize":600') for line in LINES[:4]])
    )
    diff = before.diff(after)
    assert diff.died["Leak"].count == 1
    assert [(field.name, field.after.text) for field in diff.changes[0].fields] == [("memsize", "600")]
    assert before.check() == []
    assert [problem.value for problem in after.check()] == [0x7F0000000078]


def test_an_export_reads_back_as_the_same_heap(start_ruby, planted, tmp_path):
    live = start_ruby("3.4").run(planted[0]).open().snapshot()
    assert live.export(tmp_path / "heap.json.gz") == live.census().total.count
    records = [json.loads(line) for line in gzip.decompress((tmp_path / "heap.json.gz").read_bytes()).splitlines()]
    assert any(record.get("value") == "leak 7 " * 9 for record in records)
    exported = open_source(tmp_path / "heap.json.gz")
    assert (exported.census().types, exported.census().classes) == (live.census().types, live.census().classes)
    assert exported.why_class("Leak").holders[0].pattern == "<root global_tbl>.<Array>.<Row>.<Leak>"
    assert exported.check() == []
    for source in (live.export, exported.snapshot):
        source(tmp_path / "bare.gz", strings=False)
        assert b"leak 7 " not in gzip.decompress((tmp_path / "bare.gz").read_bytes())


def test_other_files_are_not_sources(tmp_path):
    for name, text in [("script.rb", b'{"type" => "x"}.each { }'), ("empty", b""), ("other.json", b'{"a": 1}')]:
        assert not is_source(write(tmp_path / name, [text], b""))
        with pytest.raises(InspectionError, match="not a core file, a snapshot or"):
            open_source(tmp_path / name)
    for path, message in [(tmp_path / "absent", "no such file"), (tmp_path, "not a regular file")]:
        with pytest.raises(InspectionError, match=message):
            open_source(path)
    for data, tool in [(lzma.compress(LINES[0]), "xz -d"), (gzip.compress(b"\x7fELF and so on"), "gzip -d")]:
        with pytest.raises(InspectionError, match=tool):
            open_source(write(tmp_path / "packed", [data], b""))
    (tmp_path / "other.gz").write_bytes(gzip.compress(b"words\n"))
    with pytest.raises(InspectionError, match="no line that describes an object"):
        open_source(tmp_path / "other.gz")
