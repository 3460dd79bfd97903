"""Undo, redo and the block that rolls back."""

import random

import pytest

from evilpy import VM, EditRefused, HeapFault, StaleRef, UndoError

STEPS = [
    "list << 'x' * rand(100)",
    'table["name#{rand(9)}".to_sym] = list.dup',
    "def fresh_NAME = :NAME; list << fresh_NAME",
    "class Pet; def speak = :NAME; end",
    "list.clear; table.clear; GC.start",
    "list.swap([:NAME])",
    "pet.class = Class.new(Pet) { def speak = [super, :NAME] }",
    "list << ('NAME'.freeze.unfreeze << '!')",
    "Array.new(5000) { [it] * 9 }.size",
]


def image(vm):
    return vm.machine.read(0, 8 << 20)


@pytest.mark.parametrize("seed", range(3))
def test_undo_and_redo_restore_bytes_and_meaning(seed):
    chance, vm = random.Random(seed), VM()
    vm.eval("class Pet; def speak = 0; end; list, table, pet = [], {}, Pet.new; srand(1)")
    show = vm.eval("-> { [list, table, pet.speak, :name1.equal?('name1'.to_sym)].inspect }")

    def shown():
        with vm.looking() as machine:
            return vm.ref(machine.call(show.value, "call")).to_python()

    states = [shown()]
    images = []
    for number in range(12):
        images.append(image(vm))
        vm.eval(chance.choice(STEPS).replace("NAME", f"n{number}"))
        states.append(shown())
    last = image(vm)
    for number in reversed(range(12)):
        vm.undo()
        assert image(vm) == images[number]
        assert shown() == states[number]
    for number in range(12):
        vm.redo()
        assert number < 11 or image(vm) == last
        assert shown() == states[number + 1]
    assert vm.heap.check() == []


def test_refs_from_an_undone_step_are_stale_until_a_redo():
    vm = VM()
    old, new = vm.eval("old = [1]"), vm.eval("old << 2; [3]")
    vm.undo()
    assert old.to_python() == [1]
    with pytest.raises(StaleRef, match="old << 2"):
        new.to_python()
    vm.redo()
    assert (old.to_python(), new.to_python()) == ([1, 2], [3])


def test_undo_says_what_it_cannot_take_back(capfd):
    vm = VM()
    vm.eval("puts 1")
    assert "not taken back: " in str(vm.undo())
    vm.eval("[1, 2].each.next")
    assert vm.undo().irreversible == ("suspended fibers, which cannot be resumed",)
    with pytest.raises(UndoError, match="nothing to undo"):
        vm.undo()


def test_a_new_step_ends_the_redo():
    vm = VM()
    vm.eval("1")
    vm.undo()
    vm.eval("2")
    with pytest.raises(UndoError, match="nothing to redo"):
        vm.redo()


def test_old_steps_give_way_to_the_budget():
    vm = VM(undo_budget=1 << 20)
    vm.eval("text = 'a' * 300_000")
    for letter in "bcdefghij":
        vm.eval(f"text.bytesplice(0, 300_000, '{letter}' * 300_000); GC.start")
    with pytest.raises(UndoError, match="did not fit the undo budget"):
        for _ in range(10):
            vm.undo()
    assert vm.eval("text.squeeze").to_python() in "bcdefghi"


def test_sandbox_rolls_back_however_it_ends():
    vm = VM(undo_budget=0)
    pet = vm.eval("pet = Object.new")
    before = image(vm)
    with pytest.raises(HeapFault), vm.sandbox():
        for _ in range(3):
            vm.eval("class Added; end")
        pet.struct.klass = 8
        vm.eval("pet.inspect")
    assert image(vm) == before
    assert (vm.journal, vm.machine.tampered) == ([], False)
    assert vm.eval("defined?(Added)").to_python() is None


def test_an_interned_literal_is_itself_again_after_an_undo():
    vm = VM()
    vm.eval("text = 'once'.freeze").unfreeze()
    vm.undo()
    assert vm.eval("text.equal?('once'.freeze)").to_python()


def test_a_refusal_or_a_dry_run_is_no_step():
    vm = VM()
    one, two = vm.eval("[1]"), vm.eval("[2]")
    one.swap(two)
    vm.undo()
    with pytest.raises(EditRefused):
        one.swap(None)
    assert vm.dry_run(lambda: one.swap(two))
    assert vm.redo().label == "swap"
    assert one.to_python() == [2]
