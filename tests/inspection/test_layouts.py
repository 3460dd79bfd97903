"""Structs side by side, and pasted hex."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evilpy.inspection import InspectionError, plain
from evilpy.inspection.layouts import VERSIONS, decode, layout, struct_names


def rows(dump):
    return {row.name: row.text for row in dump.blocks[0].rows}


def test_versions_side_by_side():
    basic = layout("RBasic", ["1.8", "2.6.6", "4.0"])
    assert [bit.shift for bit in basic.bits["FL_FREEZE"]] == [10, 11, 11]
    assert [bit and bit.shift for bit in basic.bits["FL_TAINT"]] == [8, 8, None]
    assert [member.offset for member in basic.members["klass"]] == [4, 8, 8]
    assert [bool(version.members) for version in layout("rb_shape_t", ["3.1", "3.2"]).versions] == [False, True]
    assert [version.ruby for version in layout("rb_shape_t").versions] == ["3.2", "3.3", "3.4", "4.0"]


def test_padding_unions_and_conditional_bits():
    members = layout("struct RObject").versions[0].members
    assert [(each.name, each.offset, each.size, each.arms) for each in members[2:]] == [
        ("as.heap.numiv", 16, 4, ["heap"]),
        ("(padding)", 20, 4, ["heap"]),
        ("as.heap.ivptr", 24, 8, ["heap"]),
        ("as.heap.iv_index_tbl", 32, 8, ["heap"]),
        ("as.ary", 16, 24, ["ary"]),
    ]
    assert layout("RString").bits["RSTRING_EMBED_LEN_MASK"][0].meaning == "when RSTRING_NOEMBED is clear"


def test_every_struct_can_be_shown_in_every_version():
    names = struct_names()
    assert {"RString", "RVALUE", "st_table", "heap_page"} <= set(names)
    for name in names:
        assert len(plain(layout(name, VERSIONS))["versions"]) == len(VERSIONS)


@pytest.mark.parametrize(
    "text",
    [
        "05c8500000000000 2800010000000000 666f6f00" + "00" * 20,
        "0x7f00 <heap+8>:\t0x000000000050c805\t0x0000000000010028\n0x7f10:\t0x00000000006f6f66" + " 0x00" * 16,
        r"\x05\xc8\x50\x00\x00\x00\x00\x00, 28 00 01 00 00 00 00 00 66 6F 6F" + " 00" * 21,
    ],
)
def test_pasted_hex_in_its_usual_forms(text):
    found = rows(decode(text))
    assert found["basic.flags"] == "T_STRING | FL_FREEZE | RSTRING_EMBED_LEN_MASK=3 | 7BIT | UTF-8"
    assert (found["basic.klass"], found["as.ary"]) == ("an object at 0x10028", "'foo'")


def test_the_same_bytes_mean_different_things_in_different_versions():
    assert rows(decode("0x00000409 0x08001000 0x00000003 0x00000010 0x08002000", "1.8")) == {
        "basic.flags": "T_ARRAY | FL_FREEZE",
        "basic.klass": "an object at 0x8001000",
        "len": "3",
        "aux.capa": "16",
        "ptr": "0x8002000",
    }
    array = "0x0000000000012007 0x0000000000010028 0x0000000000000004 0xffffffffffffffff"
    assert rows(decode(array, "3.3"))["as.ary"] == "nil; -1"
    assert rows(decode("08000000 03000000 03000000", struct="rb_id_table")) == {"capa": "8", "num": "3", "used": "3"}


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (lambda: layout("RStrng"), "Did you mean RString"),
        (lambda: layout("RString", ["3.0"]), "3.0 is not declared"),
        (lambda: layout("RString", ["3"]), "3 is not declared"),
        (lambda: decode("05 0"), "'0' is not hex"),
        (lambda: decode("05"), "too few"),
        (lambda: decode("00" * 40, "1.8", "rb_shape_t"), "for Ruby 1.8"),
    ],
)
def test_mistakes_are_explained(question, message):
    with pytest.raises(InspectionError, match=message):
        question()


@given(st.binary(max_size=200), st.sampled_from(VERSIONS))
def test_any_bytes_decode_or_are_refused(data, version):
    with contextlib.suppress(InspectionError):
        block = decode(data.hex(), version).blocks[0]
        assert all(data[row.offset :].startswith(row.raw) for row in block.rows)
