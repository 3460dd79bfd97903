"""What inner loops ask of strings is done by Ruby and kernels alone, so machine code never needs Python."""

import pytest
from test_collections_stay_native import python_needed

from evilpy.core.startup import new_machine
from evilpy.core.system.program import run_program
from evilpy.core.text import formatting, splitting, translating
from evilpy.heap import strings

SET_UP = """
ASCII = ["two words", "many words, in all " * 9]
TEXTS = [*ASCII, "déjà vu, 😀 " * 9]
M = /(b)/.match("abc")
"""
LOOPS = [
    "TEXTS.each { |s| s[3]; s[-1]; s[40]; s[2, 50]; s[1..-2]; s.length; s.bytesize; s.empty?; s.ord; s[1].ord }",
    "TEXTS.each { |s| s + s; s * 2; s.dup << s << 33; s == s.dup; s.eql?(s); s.hash; s <=> s.dup; s.to_s }",
    "TEXTS.each { |s| s.getbyte(1); s.dup.setbyte(0, 65); s.byteslice(1, 4); s.byteslice(1..); s.bytes }",
    "TEXTS.each { |s| t = s.dup; t[1] = 'x'; t.insert(2, 'yz'); t.chop!; t.strip!; t.chomp!; t.replace(s); t.clear }",
    "TEXTS.each { |s| s.start_with?('two'); s.end_with?('s'); s.include?('none'); s.index('o', 3); s.count('a') }",
    "TEXTS.each { |s| s.strip; s.chomp; s.chop; s.delete_prefix('t'); s.split; s.split(', '); s.split(''); s.lines }",
    "TEXTS.each { |s| s.chars; s.each_char { _1 }; s.each_byte { _1 } }",
    "ASCII.each { |s| s.upcase; s.downcase; s.capitalize; s.swapcase; s.reverse }",
    "ASCII.each { |s| s.ljust(30); s.rjust(200, '0'); s.center(3) }; '-12'.to_i",
    "ASCII.each { |s| s.tr('a-y', 'b-z'); s.delete('^a-z'); s.count('aeiou') }",
    "format('%-8s|%05d|%.2f%%|%x', 'a', -3, 2.5, 255); '%s=%b' % ['a', 5]",
    "'size'.to_sym; :size.to_s; :size <=> :length; '123'.to_i; M[1]; M.to_s",
]


@pytest.fixture(scope="module")
def run():
    vm = new_machine()

    def run_source(source):
        assert run_program(vm, source.encode(), "loop.rb", [], []) == 0

    run_source(SET_UP)
    return run_source


@pytest.mark.parametrize("body", LOOPS)
def test_needs_no_python(run, body, monkeypatch):
    for module in (strings, splitting, translating, formatting):
        monkeypatch.setattr(module, "is_compiled", True.__bool__)
    assert python_needed(run, body) - python_needed(run, "nil") == set()
