"""Text at the edges: sizes that are refused, matches that are stopped, and methods lent to the wrong object."""

import signal
import subprocess
import sys

import pytest

from evilpy import VM, RubyError

REFUSALS = {
    'Regexp.new("(" * 5000 + ")" * 5000)': "nested more than 100 deep is not supported",
    "/(?:a{1000}){2000}/": "repetitions multiply to more than 1,000,000",
    r"Regexp.new('(?<a>\g<a>x|y)')": "never ending recursion",
    "/(?~ab)/": "absence operator",
    'Regexp.new("^(a|aa)+$", timeout: 0.05).match?("a" * 80 + "x")': "regexp match timeout",
    'format("%9999999999d", 1)': "width too big",
    '"ab" * (1 << 40)': "failed to allocate memory",
    '"".ljust(1 << 40)': "failed to allocate memory",
    '[].pack("x9999999999")': "failed to allocate memory",
    '"".unpack("C9999999999")': "failed to allocate memory",
    '"a".encode("Shift_JIS")': "the encoding Shift_JIS is not supported",
    'require "json"; JSON.parse("[" * 100_000, max_nesting: false)': "nesting of 1001 is too deep",
    'require "json"; a = []; JSON.dump(a << a)': "nesting of 1001 is too deep",
}


@pytest.fixture(scope="module")
def vm():
    return VM()


@pytest.mark.parametrize("source", REFUSALS)
def test_a_refusal_names_its_cause(vm, source):
    with pytest.raises(RubyError, match=REFUSALS[source]):
        vm.eval(source)


def test_ctrl_c_stops_a_catastrophic_match():
    source = """
        pattern = /^(a|aa)+$/
        pattern.match?("a")
        begin
          puts "matching"
          $stdout.flush
          pattern.match?("a" * 80 + "x")
        rescue Interrupt
          puts "stopped"
        end
    """
    with subprocess.Popen([sys.executable, "-m", "evilpy", "run", "-e", source], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"matching\n"
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == b"stopped\n"
        finally:
            process.kill()


def test_a_match_sees_bytes_written_behind_the_back_of_a_long_string():
    vm = VM()
    text = vm.eval('text = ("a" * 1000).freeze; text.match?(/b/); text')
    vm.heap.buffer[int(text.struct["as"].heap.ptr) + 700] = ord("b")
    assert vm.eval("text =~ /b/").to_python() == 700


LEND_EVERY_METHOD = """
lender, trouble = %s, []
list = [1, 2, 3, 4, 5]
flags = list.internal.flags
(lender.instance_methods(false) - [:freeze]).each do |name|
  Kernel.internal.m_tbl[:lent] = lender.internal.m_tbl[name]
  [-1, list].product([[], [0], ["utf-8"], [/a/, "b"]]) do |receiver, arguments|
    receiver.lent(*arguments)
  rescue Exception => error
    trouble << "#{name}: #{error.message}" if error.message.include?("bug in evilpy")
  end
end
trouble << "a receiver was changed" unless list == [1, 2, 3, 4, 5] && list.internal.flags == flags
trouble.uniq
"""


@pytest.mark.parametrize("lender", ["String", "Symbol", "Regexp", "MatchData"])
def test_a_method_lent_to_another_type_harms_nothing(lender):
    assert VM().eval(LEND_EVERY_METHOD % lender).to_python() == []
