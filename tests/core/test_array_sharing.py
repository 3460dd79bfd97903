"""An array shares its buffer after the same operations as in CRuby 2.6."""

import subprocess

from evilpy import VM
from structs.ruby26 import ELTS_SHARED, RARRAY_EMBED_FLAG, RARRAY_SHARED_ROOT_FLAG

OPERATIONS = [
    *("a.dup", "a.clone", "Array.new(a)", "[].replace(a)", "a[1, 10]", "a[1, 3]", "a[1..-1]", "a.first(5)"),
    *("a.last(5)", "a.take(5)", "a.drop(5)", "a.pop(5)", "a.shift(5)", "a.shift(2)", "a.shift; a", "a.pop; a"),
    *("a.unshift(1)", "a.take_while { |x| x < 9 }", "a.drop_while { |x| x < 9 }", "a.slice!(2, 8)", "[*a]", "a + []"),
    *("a * 1", "a.sort", "a.sort!", "a.compact", "a.uniq", "a.flatten", "a.reverse", "a.rotate", "a.rotate!"),
    *("a.shuffle", "a.freeze.dup", "a.freeze[1, 9]", "[1, 2, 3, 4, 5]", "a.dup << 1", "a.max(5)"),
    *("b = a.dup; a[0] = 1; b", "a.sort_by { |x| x }", "a.sort_by! { |x| -x }", "a.each_slice(5).first"),
    *("x, *b = a; b", "a.dup.clear", "a.first(10).tap(&:shift)", "b = a.dup; a.pop; b", "a.values_at(1..9)"),
    *("(a * 100)[5, 10]", "a.concat(a * 4).unshift(1)", "a.delete_if(&:odd?)", "Array[*a]"),
]
SOURCES = [f"a = Array.new(20) {{ |i| i }}; [a, ({operation})]" for operation in OPERATIONS]
FLAGS_OF_EACH = """
require "fiddle"
def flags(array) Fiddle::Pointer.new(Fiddle.dlwrap(array))[0, 8].unpack1("Q") end
ARGV.each { |source| puts eval(source).map { |array| flags(array) }.join(" ") }
"""


def form(flags):
    forms = {RARRAY_EMBED_FLAG: "embedded", ELTS_SHARED: "shared", RARRAY_SHARED_ROOT_FLAG: "root"}
    return next((name for bit, name in forms.items() if flags & bit), "own buffer")


def test_operand_and_result_have_the_forms_that_cruby_gives_them(real_ruby):
    lines = subprocess.check_output([real_ruby("2.6"), "-e", FLAGS_OF_EACH, *SOURCES], text=True).splitlines()
    real = {source: [form(int(flags)) for flags in line.split()] for source, line in zip(SOURCES, lines, strict=True)}
    vm = VM()
    ours = {}
    for source in SOURCES:
        vm.eval(f"pair = ({source})")
        ours[source] = [form(vm.eval(f"pair[{index}]").struct.basic.flags) for index in (0, 1)]
    assert ours == real
