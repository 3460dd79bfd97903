"""Bad source gets a RubySyntaxError that says where and why, and nothing else ever comes out."""

import contextlib
import re
from pathlib import Path

import fuzzer
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prism_comparison import awkward_sources
from stack_check import check_depths

from evilpy.compiler.errors import RubySyntaxError
from evilpy.compiler.source import compile_source

SOURCES = awkward_sources()
TOKENS = sorted({token for source in SOURCES for token in re.findall(rb"\w+|\W{1,2}", source)})


def error_of(source, **options):
    with pytest.raises(RubySyntaxError) as caught:
        compile_source(source.encode(), "bad.rb", **options)
    return caught.value


def test_an_error_shows_file_line_source_and_caret():
    assert str(error_of('x = 1\nputs("é" 2)\n', line=9)).splitlines() == [
        "bad.rb:10: syntax error: unexpected '2'",
        '  10 | puts("é" 2)',
        "     |          ^",
    ]


def test_the_caret_ignores_spaces_that_the_parser_put_in():
    error = error_of("n = 1; n -1; n&1; break")
    assert (error.column, error.source_line) == (19, "n = 1; n -1; n&1; break")


def test_the_place_is_where_parsing_failed_and_not_where_the_construct_began():
    assert error_of("class A\n  def b\n    c(1,\n      2]\n  end\nend\n").line == 4


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("end", "unexpected 'end'"),
        ("break", "Invalid break"),
        ("def f; retry; end", "Invalid retry"),
        ("class A; yield; end", "Invalid yield"),
        ("class A; return; end", "Invalid return"),
        ("def f; A = 1; end", "dynamic constant assignment"),
        ("def f(a, a) end", "duplicated argument name"),
        ("def f; x = return; end", "void value"),
        ("1 in a | b", "illegal variable in alternative pattern (a)"),
        ('"\\u{110000}"', "invalid Unicode codepoint"),
        ("[a b]", "unexpected 'b'"),
        ("# encoding: euc-jp\n1", "the source encoding euc-jp is not supported"),
        ("<<A\n#{<<B}\nB\nA\n", "not supported"),
        ("def f\n  <<A\n#{<<B}\nB\nA\nend\n", "a heredoc that starts inside another literal is not supported"),
        ("<<" + "A" * 1019 + "\n", "not supported"),
        ("p <<ABCD," + "<<A," * 300 + "1", "not supported"),
        ("(" * 20_000 + ")" * 20_000, "nesting deeper than 400 levels is not supported"),
        ("a" + " and a or b" * 1000, "nesting deeper than 400 levels is not supported"),
        ("def f\n" + "return if a\n" * 600 + "ensure\n" + "b\n" * 600 + "end", "so long an ensure clause"),
        ("def f" + " = a inI\n" * 3000, "unexpected 'inI'"),  # tree-sitter would take minutes to recover
        ("1 +* 2", "unexpected end-of-input"),
        ("begin; ensure; " * 30 + "end; " * 30, "ensure clauses within one another are not supported"),
    ],
    ids=lambda text: text[:30],
)
def test_the_message_names_the_cause(source, message):
    error = error_of(source)
    assert message in error.message
    assert not error.incomplete


@pytest.mark.parametrize(
    "source",
    [
        *("def f", "class A\n  def b\n  end", "if a", "a.each do |b|", "a { |b|", "case a", "case a\nwhen 1", "begin"),
        *("1 +", "a &&", "a.", "a =", "f(1,", "[1,\n2", "{a: 1", "(", "a ?", "p 1,", "->(a) {", "1 + \\"),
        *('"a', "'a", '"a#{', '"a#{1}', '"a\\n', "%w[a", "/a", ':"a', "<<A", "<<~A\n  a", "f(<<A)\na", "=begin\na"),
        *("n = 4\nif n /2", "def f(a)\n  a&1"),
    ],
)
def test_unfinished_input_is_incomplete(source):
    assert error_of(source + "\n").incomplete


@pytest.mark.parametrize("source", ["1 + )", "def f\n  1 2", "}", "if a\nend end", "a b c d)", '"\\xg', "[1 2"])
def test_input_that_no_more_lines_can_save_is_not_incomplete(source):
    assert not error_of(source + "\n").incomplete


@settings(max_examples=1500)
@given(
    st.sampled_from(SOURCES),
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 3), st.sampled_from(TOKENS) | st.binary(max_size=2)), max_size=3
    ),
)
def test_a_mutated_source_compiles_or_is_a_syntax_error(source, edits):
    for where, removed, added in edits:
        position = int(where * len(source))
        source = source[:position] + added + source[position + removed :]
    with contextlib.suppress(RubySyntaxError):
        check_depths(compile_source(source, "mutant.rb"))


def test_mutants_of_real_code_compile_or_are_refused():
    outcomes = [fuzzer.survives(source) for source in fuzzer.mutants(Path(__file__).parent.parent / "cases", 1, 600)]
    assert 50 < sum(outcomes) < 550
