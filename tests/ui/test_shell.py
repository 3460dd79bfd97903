import json
import re
from pathlib import Path

import pytest

from evilpy.evil.editing import METHODS
from evilpy.ui.verbs import VERBS

DOG = ("class Dog", "  def speak(times)", "    sound = 'Woof'", "    sound * times", "  end", "end")


def values(output):
    return re.findall(r"^=> (.*)", output, re.MULTILINE)


def test_variables_last_and_statements_may_span_lines(shell):
    output = shell("x = [1,", "2]", "", "# a comment", "<<~TEXT", "  dump x", "TEXT", "x.sum +", "1", "_ * 2")
    assert values(output) == ["[1, 2]", '"dump x\\n"', "4", "8"]


def test_a_script_as_an_editor_saves_it(evilpy):
    result = evilpy("shell", input=b'\xef\xbb\xbfx = "\xc3\xa9"\r\ndump x --depth 0\r\nx.size')
    assert values(result.stdout) == ['"é"', "1"]
    assert "T_STRING" in result.stdout


def test_a_long_statement_ends_where_it_ends(shell):
    assert values(shell("def long", *["  x = 1"] * 80, "  end", "serials", "long")) == [":long", "1"]


def test_gets_reads_the_next_line_of_the_pipe(shell):
    assert values(shell("gets", "not Ruby )", "1")) == ['"not Ruby )\\n"', "1"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("1 + )", "(shell):2: syntax error: unexpected ')'"),
        ("raise 'boom'", "(shell):2:in '<main>': boom (RuntimeError)"),
        ("def endless = endless; endless", "SystemStackError"),
        ("'x' * 100_000_000", "NoMemoryError"),
        ("throw :away", "UncaughtThrowError"),
        ("BasicObject.new", "inspect raised NoMethodError"),
        ("dump Missing", "uninitialized constant Missing"),
        ("dump kept --deep", "No such option"),
        ("layout 'RString", "no closing quotation"),
        ("diff 7", "there is no snapshot 7"),
        ("attach missing", "no such file"),
        ("serials 0x28", "error: 0x28 is not the address of a slot"),
        ("scope 2", "takes a Binding or a Proc"),
        ("set-class kept String", "\nincompatible internal types"),
        ("continue", "nothing is paused"),
        ("help dunp", "Did you mean dump?"),
    ],
)
def test_the_heap_survives(shell, mistake, message):
    output = shell("kept = [:kept]", mistake, "kept", arguments=["--heap-limit", "16M"])
    assert message in output
    assert values(output)[-1] == "[:kept]"


def test_input_that_ends_early_is_a_syntax_error(shell):
    assert "unexpected end-of-input" in shell("def unfinished")


def test_exit_gives_its_status_after_the_handlers(evilpy):
    result = evilpy("shell", input="at_exit { puts :bye }\nexit 3\nputs :unreached\n")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (3, "bye")


def test_a_variable_or_a_method_hides_a_verb_and_a_percent_sign_finds_it(shell):
    assert values(shell("map = 1", "map += 1", "map", "def check(x) = x", "check 5")) == ["1", "2", "2", ":check", "5"]
    assert "slots in use" in shell("map = 1", "%map")


@pytest.mark.parametrize("line", ["dump --json --depth 0 [1, '--x y']", "dump [1, '--x y'] --depth=0 --json"])
def test_options_stand_at_either_end_of_the_ruby(shell, line):
    dump = json.loads(shell(line))
    assert (dump["object"]["type"], len(dump["blocks"])) == ("T_ARRAY", 1)


def test_an_operand_may_be_negative_or_span_lines(shell):
    assert shell("dump -1").startswith("-1  T_FIXNUM")
    assert "2 elements" in shell("dump [1,", "2]")


def test_the_last_value_is_not_blamed_for_holding_an_object(shell):
    assert "$rows[0][0]\n" in shell("$rows = [[Object.new]]", "$rows[0][0]", "_.class", "$rows[0][0]", "why _")


def test_a_huge_or_cyclic_value_is_cut_short(shell):
    output = shell("a = Array.new(1_000_000, 7)", "dump a", "graph a", "'x' * 100_000", "c = []; c << c", "graph c")
    for count in "100 of 1,000,000 elements", "999,968 more", "999,992 more", "98,002 more characters", "shown already":
        assert count in output
    assert len(output) < 12_000


def test_it_goes_on_from_a_program_even_one_that_failed(shell):
    Path("app.rb").write_text("pet = :rex\nraise 'late'")
    output = shell("pet", arguments=["app.rb"])
    assert "app.rb:2:in '<main>': late" in output
    assert values(output) == [":rex"]


def test_diff_shows_the_bits_that_changed_since_a_snapshot(shell):
    assert "FL_FREEZE 0 → 1" in shell("s = +'text'", "snapshot", "s.freeze", "diff")


def test_three_snapshots_find_a_leak(shell):
    lines = "class Leak; end; $all = []", "snapshot", "3.times { $all << Leak.new }", "snapshot", "diff 1 2 now"
    assert re.search(r"3 +120 +Leak +\$all\[\*\]", shell(*lines))


def test_the_shell_opens_a_real_process(shell, child):
    output = shell("WORD", "1 + 1", "serials", "why --class Session", "exit", arguments=[f"pid:{child.pid}"])
    for part in '"kept"', "Ruby cannot run in pid:", "needs evilpy's own VM", "$sessions[:open][*]":
        assert part in output


def test_the_examples_in_help_work(shell):
    needs_more = re.compile(r"pid:|\.rb|\.snapshot|0x1a2b8|^unbreak |^(step|stepi)$")
    for verb in VERBS.values():
        examples = [each for each in verb.examples if not each.startswith("evilpy ") and not needs_more.search(each)]
        assert all(example in shell(f"help {verb.name}") for example in examples[:1])
        if examples:
            setting = "class Cat; end; a = b = 1; s = 'foo'.freeze; pet = Dog.new"
            output = shell(*DOG, setting, *["snapshot"] * 2 * (verb.name == "diff"), *examples)
            assert not re.search(r"^error:|Error\)", output, re.MULTILINE), output


def test_help_knows_every_ruby_method_that_edits(shell):
    listed = shell("help edits")
    assert [name for name in METHODS if f".{name.removesuffix('=')}" not in listed] == []
    assert "a.swap(b)" in shell("help swap")
    assert "swap_method_tables" not in shell("help swap")
    assert "a.class = Cat" in shell("help class=")


def test_a_class_with_a_small_name_is_an_error_at_once(shell):
    output = shell("class foo", "1 + 1", "x = Object", "class x::Named", "end", 's = "', "class foo", '"')
    assert output.count("syntax error") == 1
    assert values(output) == ["2", "Object", "nil", '"\\nclass foo\\n"']


def test_a_path_that_why_prints_names_its_object(shell):
    setting = 'class Box; def initialize = @all = {"a.@b" => [:x, proc { 1 }]}; end; box = Box.new'
    output = shell(setting, 'why box.@all["a.@b"][1]', 'dump "a.@b" --depth 0', "dump box.@none")
    assert '\nbox.@all["a.@b"][1]\n' in output
    assert '"a.@b"  T_STRING' in output
    assert "which has no .@none" in output


def test_instances_of_a_misspelt_class(shell):
    output = shell(
        "module Zoo; class Cat; end; class Hen; end; end; $c = Zoo::Cat.new", "instances Cat", "instances Zoo::Hen"
    )
    assert "Did you mean Zoo::Cat?" in output
    assert "Zoo::Hen  0 instances" in output


# The VM's views


def test_operators_say_who_set_each_bit(shell):
    assert "No operator is redefined" in shell("operators")
    assert re.search(r"Array#max +set at \(shell\):2", shell("1", "class Array; def max = 0; end", "operators"))


def test_a_cache_counts_hits_and_misses_and_is_outdated_by_a_new_serial(shell):
    warm = *DOG, "5.times { Dog.new.speak(1) }"
    assert re.search(r"speak +4 +1 +Dog \d+ → Dog#speak ✓", shell(*warm, "caches speak"))
    *_, listing = shell(*warm, "class Dog; def speak(_) = 1; end", "caches speak --json").split("=> :speak\n")
    site = next(site for site in json.loads(listing)["sites"] if site["name"] == "speak")
    assert site["serial_now"] > site["serial"]


def test_serials_list_the_class_that_changed_last_first(shell):
    assert re.search(r"serials.*\n +\d+ +Dog ", shell(*DOG, "serials"))


@pytest.mark.parametrize(
    ("binding", "own", "definee", "nesting"),
    [
        ("class Dog; binding; end", "Dog", "Dog", ["Dog"]),
        ("Dog.instance_eval { binding }", "Dog", "#<Class:Dog>", []),
        ("Dog.class_eval { proc {} }", "Dog", "Dog", []),
        ("class Dog; class << self; binding; end; end", "#<Class:Dog>", "#<Class:Dog>", ["#<Class:Dog>", "Dog"]),
    ],
)
def test_scope_tells_self_from_the_definee_and_the_nesting(shell, binding, own, definee, nesting):
    scope = json.loads(shell(*DOG, f"scope {binding} --json").partition("\n")[2])
    assert (scope["self"]["label"], scope["definee"], scope["nesting"]) == (own, definee, nesting)


def test_disasm_takes_code_or_a_method(shell):
    assert "opt_mult" in shell(*DOG, "disasm Dog#speak")
    assert "opt_newarray_send" in shell("a = b = 1", "disasm [a, b].max")
    assert "there is no Dog#bark" in shell(*DOG, "disasm Dog#bark")


# Stepping


def pauses(output):
    return re.findall(r"^Paused at \(shell\):(\d+) in (.*?)(?:  |$)", output, re.MULTILINE)


def test_step_enters_calls_and_next_passes_over_them(shell):
    twice = "def twice", "  Dog.new.speak(1)", "  Dog.new.speak(2)", "end"
    output = shell(*DOG, *twice, "step twice", "step", "next", "step", "step", "finish", "continue")
    assert [int(line) for line, _ in pauses(output)] == [11, 8, 9, 3, 4, 9]
    assert values(output)[-1] == '"WoofWoof"'


def test_stepi_shows_the_operand_stack(shell):
    assert re.findall(r"^stack +(.*)", shell("stepi 1 + 2", *["stepi"] * 3), re.MULTILINE) == [
        "empty",
        "1",
        "1, 2",
        "3",
    ]


def test_the_paused_frame_can_be_read_and_changed(shell):
    lines = (
        "break 4",
        "Dog.new.speak(1)",
        "sound << '!'",
        "times = 2",
        "nope",
        "return",
        "GC.start",
        "where",
        "continue",
    )
    output = shell(*DOG, *lines)
    assert pauses(output) == [("4", "Dog#speak")]
    assert "(shell):7 in <main>" in output
    assert values(output)[-1] == '"Woof!Woof!"'


def test_a_patch_made_while_paused_is_seen_by_the_next_instruction(shell):
    output = shell("stepi 1 + 2", "stepi", "stepi", "Integer.define_method(:+) { |_| :patched }", "continue")
    assert values(output)[-1] == ":patched"


def test_a_breakpoint_stops_each_call_until_it_is_removed(shell):
    Path("app.rb").write_text("3.times do |n|\n  Dog.new.speak(n)\nend\n")
    lines = "break Dog#speak", "break app.rb:2", "load 'app.rb'", "continue", "continue", "unbreak", "continue"
    output = shell(*DOG, *lines)
    assert re.findall(r"breakpoint (\S+)", output) == ["app.rb:2", "Dog#speak", "app.rb:2"]
    assert values(output)[-1] == "true"


def test_stop_runs_ensure_clauses_and_frees_the_prompt(shell):
    output = shell(*DOG, "break speak", "begin Dog.new.speak(1); ensure $left = 1; end", "stop", "$left", "where")
    assert values(output)[-1] == "1"
    assert "nothing is paused" in output


def test_code_can_pause_inside_a_fiber(shell):
    output = shell(*DOG, "break speak", "Fiber.new { Fiber.yield Dog.new.speak(2) }.resume", "times", "continue")
    assert values(output)[-2:] == ["2", '"WoofWoof"']
