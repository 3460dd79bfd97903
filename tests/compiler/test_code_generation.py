"""What the compiler emits. What that code does is tested by running tests/cases."""

import subprocess
import sys

import pytest
from stack_check import check_depths

from evilpy.compiler.disassembly import children, disassemble
from evilpy.compiler.iseq import LAST_MATCH, Local, Parameters, Str
from evilpy.compiler.source import compile_source, data_section


def compiled(source, **options):
    iseq = compile_source(source.encode(), "a.rb", **options)
    check_depths(iseq)
    return iseq


def inner(source, **options):
    return next(children(compiled(source, **options)))


def names(iseq):
    return " ".join(instruction.name for instruction in iseq.instructions)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a + 1", "getlocal putobject opt_plus leave"),
        ("1; 'a'; a; @b; self; b", "getlocal leave"),
        ("if true then a else b end", "getlocal leave"),
        ("a && b ? 1 : 2", "getlocal branchunless getlocal branchunless putobject leave putobject leave"),
        ("a, b = b, a; nil", "getlocal getlocal setlocal setlocal putnil leave"),
        ("while a; a = b; end", "jump getlocal setlocal getlocal branchif putnil leave"),
        ("while true; a = b; end", "getlocal setlocal jump"),
        ("[a, b].max", "getlocal getlocal opt_newarray_send leave"),
        ("[1, :a]", "duparray leave"),
        ("'a'.freeze", "opt_str_freeze leave"),
        ("a.b(&c) if c", "getblockparamproxy branchunless getlocal getblockparamproxy send leave putnil leave"),
        ("c", "getblockparam leave"),
    ],
)
def test_code_is_tight(body, expected):
    assert names(inner(f"def f(a, b, &c)\n{body}\nend")) == expected


def test_parameters_take_the_first_slots_even_when_a_default_declares_a_variable():
    method = inner("def f(a, b = (x = 1), *c, (d, e), f:, g: 2, **h, &i) end")
    assert method.parameters == Parameters(1, 1, True, 1, (("f", True), ("g", False)), True, True, spreads=True)
    assert method.locals == ("a", "b", "c", "%argument3", "f", "g", "h", "i", "x", "d", "e")


def test_an_inlined_ensure_clause_is_not_covered_by_its_own_entry():
    method = inner("def f(a)\n  return 1 if a\n  work\nensure\n  tidy\nend")
    covered = {pc for entry in method.catch_table for pc in range(entry.start, entry.end)}
    calls = [(each.operand.name, pc in covered) for pc, each in enumerate(method.instructions) if "send" in each.name]
    assert calls == [("tidy", False), ("work", True), ("tidy", False), ("tidy", False)]


def test_an_eval_sees_outer_variables_and_keeps_its_new_ones():
    top = compiled("a = 1")
    first = compiled("b = a", outer=[top])
    second = compiled("a -b", outer=[first, top])
    assert (first.kind, first.locals, second.locals) == ("eval", ("b",), ())
    assert [each.operand for each in second.instructions[:2]] == [Local(top.locals.index("a"), 2), Local(0, 1)]


def test_only_scopes_that_may_read_the_last_match_declare_it():
    assert LAST_MATCH in inner("def f; each { $1 } end").locals
    plain = inner("def f; a =~ b; end")
    assert LAST_MATCH not in plain.locals
    assert LAST_MATCH in compiled("$~", outer=[plain]).locals
    assert LAST_MATCH not in compiled("$~", outer=[compiled("")]).locals


def test_core_code_has_builtins_and_hidden_instance_variables():
    method = inner("def f = block_given? ? Primitive.g(@a) : 0", core=True)
    assert method.core
    assert names(method) == "putnil defined branchunless getinstancevariable invokebuiltin leave putobject leave"
    assert method.instructions[3].operand == "a"


@pytest.mark.parametrize(
    ("header", "name", "encoding"),
    [
        ("", "putstring", "UTF-8"),
        ("#!/usr/bin/env ruby\n# encoding: binary\n# frozen_string_literal: true\n", "putobject", "BINARY"),
        ("# -*- coding: us-ascii; frozen-string-literal: true -*-\n", "putobject", "US-ASCII"),
        ("1\n# frozen_string_literal: true\n", "putstring", "UTF-8"),
    ],
)
def test_magic_comments(header, name, encoding):
    assert compiled(header + "'a'").instructions[0][:2] == (name, Str(b"a", encoding))


def test_crlf_and_a_byte_order_mark_change_nothing():
    source = "# frozen_string_literal: true\n=begin\n=end\np 'é\nb', <<~A\n  c\nA\n"
    assert compiled("\ufeff" + source.replace("\n", "\r\n")) == compiled(source)


@pytest.mark.parametrize(
    ("source", "data"),
    [(b"1\n", None), (b"1\r\n__END__\r\na", b"a"), (b"<<A\n__END__\nA\n__END__\nb", b"b"), (b"'\n__END__\n'", None)],
)
def test_data_section(source, data):
    offset = data_section(source)
    assert (offset and source[offset:]) == data


@pytest.mark.parametrize(
    ("start", "link", "end"),
    [("1", " + 1", ""), ("a", ".b(1)", ""), ("a", " && b", ""), ("if a\n", "elsif b\n", "end"), ("[", "a, ", "]")],
)
def test_long_flat_chains_compile(start, link, end):
    assert len(compiled(start + link * 5000 + end).instructions) >= 10_000


@pytest.mark.parametrize(("line", "name"), [("a /2", "opt_div"), ("a <<B", "opt_ltlt"), ("a<<a", "opt_ltlt")])
def test_any_number_of_operators_may_look_like_the_start_of_a_literal(line, name):
    iseq = compiled("a = 1\n" + f"{line}\np '{line}'\n" * 400)
    assert names(iseq).count(name) == 400
    assert {each.operand.data for each in iseq.instructions if each.name == "putstring"} == {line.encode()}


def test_disassembly_lists_children_with_their_variables():
    listing = disassemble(compiled("def f(a)\n  g { a }\nend"))
    assert listing.split("\n\n")[2].splitlines() == [
        "== disasm: #<ISeq:block in f@a.rb:2>",
        "0000 getlocal                               a@0, 1                    (   2)",
        "0001 leave",
    ]
    assert "<calldata!mid:g, argc:0, FCALL>, block in f" in listing


def test_the_bytecode_format_imports_without_the_parser():
    check = "import sys, evilpy.compiler.iseq, evilpy.compiler.disassembly; print('tree_sitter' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "False\n"
