"""The declarations against the C compiler: every offset and flag that a real Ruby's headers give."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from structs import ruby26, versions
from structs.layout import field, fields, sizeof

REAL = ["2.6", "2.7", "3.1", "3.2", "3.3", "3.4", "4.0"]
PUBLIC = ["RBasic", "RObject", "RString", "RArray", "RData", "RTypedData"]
# Up to 3.2 an installation has the header that MJIT compiles against, and with it the private structs.
PRIVATE = {
    **{name: f"struct {name}" for name in ("RClass", "RHash", "RFloat", "RBignum", "RStruct")},
    **{name: name for name in ("rb_classext_t", "rb_method_entry_t", "rb_cref_t", "rb_env_t", "rb_iseq_t", "st_table")},
    **{name: name for name in ("rb_const_entry_t", "rb_thread_t", "rb_execution_context_t", "rb_control_frame_t")},
    **{name: f"struct {name}" for name in ("rb_iseq_constant_body", "rb_captured_block", "rb_block")},
}
IN_LOCATION = ("pathobj", "base_label", "label", "first_lineno")
FLAGS = ["FL_FREEZE", "FL_SINGLETON", "FL_FINALIZE", "ELTS_SHARED", "RSTRING_NOEMBED", "RARRAY_EMBED_LEN_MASK", "Qnil"]


def c_path(layout, name, path):
    """A field that C has merely renamed keeps its older name here, so that versions line up."""
    if (name, path) == ("RArray", "as.heap.aux.shared") and hasattr(layout, "T_MOVED"):
        return "as.heap.aux.shared_root"
    if (name, path) == ("RString", "as.ary") and layout is versions.load("3.1"):
        return "as.embed.ary"
    if (name, path) == ("rb_cref_t", "klass") and hasattr(layout, "FL_SHAREABLE"):
        return "klass_or_self"
    if path.startswith("classext.") or path in ("as.fields_obj", "as.dmark"):
        return None
    return f"location.{path}" if name == "rb_iseq_constant_body" and path in IN_LOCATION else path


def assertions(layout, structs):
    for name, c_type in structs.items():
        for leaf in fields(getattr(layout, name)):
            if path := c_path(layout, name, leaf.path):
                yield f'_Static_assert(__builtin_offsetof({c_type}, {path}) == {leaf.offset}, "{name}.{path}");'


def compile_c(source, *options):
    command = ["cc", "-w", "-fsyntax-only", *options, "-x", "c", "-"]
    done = subprocess.run(command, input="\n".join(source), text=True, capture_output=True)
    return [line for line in done.stderr.splitlines() if "error" in line]


@pytest.mark.skipif(not shutil.which("cc") and not os.environ.get("CI"), reason="needs a C compiler")
@pytest.mark.parametrize("version", REAL)
def test_offsets_and_flags_agree_with_the_headers(real_ruby, version):
    layout = versions.load(version)
    (include,) = Path(real_ruby(version)).parent.parent.glob("include/ruby-*")
    (platform,) = include.glob("*-linux*")
    source = ["#include <ruby.h>", *assertions(layout, {name: f"struct {name}" for name in PUBLIC})]
    source += [f'_Static_assert({name} == {getattr(layout, name)}, "{name}");' for name in FLAGS]
    assert compile_c(source, f"-I{include}", f"-I{platform}") == []
    for header in platform.glob("rb_mjit_min_header*"):
        assert compile_c([f'#include "{header}"', *assertions(layout, PRIVATE)]) == []


@pytest.mark.parametrize("version", versions.VERSIONS)
def test_each_struct_fits_a_slot_and_no_two_flags_collide(version):
    layout = versions.load(version)
    for type_code in layout.TYPE_NAMES:
        declaration = versions.slot_struct(layout, type_code)
        assert sizeof(declaration) <= max(layout.SLOT_SIZES)
        always = [bits.mask for bits in fields(declaration)[0].kind.bits if bits.when == (0, 0)]
        assert sum(mask.bit_count() for mask in always) == sum(always).bit_count()


def test_a_version_inherits_what_it_does_not_state():
    def flag_names(version):
        return {bits.name for bits in field(versions.load(version).RRational, "basic.flags").kind.bits}

    assert flag_names("2.7") - flag_names("2.6") == {"FL_SEEN_OBJ_ID"}
    assert flag_names("3.1") ^ flag_names("2.7") == {"FL_TAINT", "FL_SHAREABLE"}
    assert not hasattr(versions.load("3.4"), "FL_TAINT")
    assert field(versions.load("3.3").RVALUE, "string.len").offset == 16


def test_the_versions_of_the_background_reading():
    old, later = versions.load("1.8"), versions.load("1.9.3")
    assert (old.FL_FREEZE, sizeof(old.RArray), field(old.RObject, "iv_tbl").offset) == (1 << 10, 20, 8)
    assert [leaf.path for leaf in fields(later.RClass)][2:] == ["ptr", "m_tbl", "iv_index_tbl"]
    assert field(later.rb_classext_t, "super").offset == 0


@given(st.binary(min_size=40, max_size=40))
def test_construct_parses_what_the_offsets_say(data):
    parsed = ruby26.RArray.parse(data)
    leaf = field(ruby26.RArray, "as.heap.ptr")
    assert parsed["as"].heap.ptr == int.from_bytes(data[leaf.offset : leaf.offset + leaf.size], "little")
    assert ruby26.RArray.build(parsed) == data
