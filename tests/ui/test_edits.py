"""Edits in the shell and on the command line: the bytes that they changed, and the ways back."""

import json
import re

from evilpy.ui.shell.tour import STOPS

PETS = "class Dog; def speak = :woof; end; class Cat; def speak = :meow; end; pet = Dog.new"


def values(output):
    return re.findall(r"^=> (.*)", output, re.MULTILINE)


def test_an_edit_shows_its_bytes_before_and_after(shell):
    output = shell("s = 'foo'.dup.freeze", "s.unfreeze")
    before, after = (bytes.fromhex(re.search(rf"\{sign}  ((?:\w\w ){{8}})", output)[1]) for sign in "-+")
    assert int.from_bytes(before, "little") ^ int.from_bytes(after, "little") == 1 << 11
    assert "unfreeze at (shell):2" in output
    assert "FL_FREEZE 1 → 0" in output


def test_a_flood_of_edits_is_cut_short(shell):
    output = shell(PETS, "500.times { pet.class = Cat; pet.class = Dog }")
    assert "988 other changes" in output


def test_undo_and_redo_go_by_entry_and_verbs_are_no_entries(shell):
    output = shell(
        PETS, "pet.class = Cat", "puts 1", "dump pet", "undo 2", "dump pet", "redo", "pet.speak", "undo 99", "undo"
    )
    assert values(output)[-1] == ":meow"
    assert "not taken back: output" in output
    assert output.endswith("error: there is nothing to undo\n")


def test_the_last_value_is_nil_once_its_object_is_undone(shell):
    assert values(shell("Object.new", "undo", "_"))[-1] == "nil"


def test_the_last_value_outlasts_an_error_but_not_a_collection(shell):
    assert values(shell("[1]", "raise", "_"))[-1] == "[1]"
    assert "Dog  0 instances" in shell(PETS, "pet = nil; GC.start", "instances Dog")


def test_a_fault_is_explained_shown_and_undone(shell):
    output = shell(
        PETS, "pet.internal.klass = 0xdead0", "pet.speak", "dump pet", "check", "undo 2", "check", "pet.speak"
    )
    for part in "(HeapFault)", "at (shell):2", "✗", "1 problem", "No problem":
        assert part in output
    assert values(output)[-1] == ":woof"


def test_the_verbs_work_when_ruby_no_longer_can(shell):
    output = shell("internal.klass = 8", "to_s", "check", "journal", "undo 2", "to_s")
    assert "1 problem" in output
    assert values(output)[-1] == '"main"'


def test_check_exits_with_1_on_a_broken_heap(evilpy):
    result = evilpy("check", "-e", f"{PETS}; pet.internal.klass = 0xdead0", "--json")
    assert (result.exit_code, json.loads(result.stdout)["problems"][0]["field"]) == (1, "basic.klass")


def test_a_dry_run_changes_nothing(shell):
    output = shell(PETS, "dry-run pet.class = Cat", "journal", "pet.speak")
    assert re.search(r"Would change.*basic.klass.*Cat.*No edit stands", output, re.DOTALL)
    assert values(output)[-1] == ":woof"


def test_the_journal_of_a_program(evilpy):
    (word,) = json.loads(evilpy("journal", "-e", PETS, "-e", "pet.class = Cat", "--json").stdout)["words"]
    assert (word["field"], word["after_text"], word["location"]) == ("basic.klass", "Cat", "-e:2")


def test_a_watchpoint_names_ordinary_code_that_changes_an_object(shell):
    output = shell(
        PETS, "def chill(it) = it.freeze", "watch pet --field flags", "chill(pet)", "unwatch", "pet.unfreeze"
    )
    assert re.search(r"Watchpoint\n.*chill at \(shell\):2", output)
    assert output.count("Watchpoint") == 1


def test_stale_mode_shows_the_cached_method_beside_the_true_one(shell):
    edit = "Dog.internal.m_tbl[:speak] = Cat.internal.m_tbl[:speak]"
    output = shell(PETS, "pet.speak", "stale on", edit, "pet.speak", "stale", "stale off", "pet.speak")
    assert values(output)[-2:] == [":woof", ":meow"]
    assert re.search(r"Dog#speak +Dog#speak .* Cat#speak", output)


def test_the_heap_can_be_edited_while_paused_but_not_rewound(shell):
    output = shell(PETS, "stepi pet.speak", "stepi", "pet.class = Cat", "undo", "continue")
    assert "while code is paused" in output
    assert values(output)[-1] == ":meow"


def test_a_real_process_is_edited_only_with_write(evilpy, child):
    def is_frozen():
        print(file=child.stdin)
        return child.stdout.readline() == "true\n"

    refused = evilpy("unfreeze", f"pid:{child.pid}", "WORD")
    assert (refused.exit_code, "--write" in refused.stderr, is_frozen()) == (1, True, True)
    assert "FL_FREEZE 1 → 0" in evilpy("unfreeze", f"pid:{child.pid}", "WORD", "--write").stdout
    assert not is_frozen()


def test_the_tour_meets_only_the_errors_that_it_means_to(evilpy):
    output = evilpy("tour").output
    assert re.findall(r"\((\w+Error|HeapFault)\)|^error", output, re.MULTILINE) == ["FrozenError", "HeapFault"]
    assert output.count("evilpy> ") == sum(len(stop.entries) for stop in STOPS)
    assert {'"hello!"', '"Meow"', "42"} <= set(values(output))
