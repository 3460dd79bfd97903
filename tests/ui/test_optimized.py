"""`disasm --optimized`."""

import json
import re
from pathlib import Path

COUNT = "def count(pet) = 20_000.times.sum { pet.legs }"


def test_a_short_program_is_compiled_all_the_same_and_prints_once(evilpy):
    output = evilpy("disasm", "--optimized", "-e", "a = 3 + 5; b = a + 1").stdout
    assert output.count("ASSERT_VERSION(Integer") == 1
    assert "2 version guards made, 1 kept" in output
    assert evilpy("disasm", "--optimized", "--limit", "0", "-e", "puts 6 * 7111").stdout.count("42666") == 1


def test_a_program_that_writes_a_file_is_not_run_again(evilpy):
    output = evilpy("disasm", "--optimized", "-e", "File.open('log', 'a') { _1 << 'ran' }").stdout
    assert (Path("log").read_text(), "Nothing was compiled" in output) == ("ran", True)


def test_passes_show_the_guards_that_went_and_machine_code_comes_on_request(evilpy):
    arguments = "disasm", "-e", "a = 3 + 5; b = a + 1"
    assert re.search(r"^ +- +ASSERT_VERSION", evilpy(*arguments, "--passes").stdout, re.MULTILINE)
    for option, has_code in ("--optimized", False), ("--machine-code", True):
        (unit,) = json.loads(evilpy(*arguments, option, "--json").stdout)["units"]
        assert ("ret" in unit["machine_code"]) == has_code


def test_the_shell_names_the_change_that_outdated_some_code(shell):
    change = "disasm --optimized class Dog; def legs = 3; end; count(Dog.new)"
    output = shell("class Dog; def legs = 4; end", COUNT, "count(Dog.new)", change)
    assert "Dog was changed at (shell):4" in output
    assert output.endswith("=> 60000\n")


def test_it_is_refused_without_the_optimiser(evilpy):
    assert evilpy("disasm", "--optimized", "--no-jit", "-e", "1").exit_code == 2
