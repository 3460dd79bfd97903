"""Dry runs, the journal, watchpoints and the stale-cache mode."""

import pytest

from evilpy import EditRefused, RubyError


def test_dry_run_lists_the_words_that_the_edit_then_changes(vm):
    pet, cat = vm.eval("pet"), vm.eval("Cat")
    listed = vm.dry_run(lambda: setattr(pet, "klass", cat))
    assert [(each.field, each.before_text, each.after_text) for each in listed] == [
        ("basic.klass", "Dog", "Cat"),
        ("as.ary[0]", '"Rex"', "3"),
        ("as.ary[1]", "3", '"Rex"'),
    ]
    assert (vm.eval("hear(pet)").to_python(), vm.journal) == ("Rex barks", [])
    pet.klass = cat
    assert [(each.address, each.after) for each in vm.last_changes()] == [(each.address, each.after) for each in listed]


def test_dry_run_in_ruby(expect):
    expect("""
        def add(a, b) = a + b
        table = Integer.internal.m_tbl; words = RubyInternal.dry_run { table[:+] = table[:-]; pet.internal.flags = 0 }
        words.map(&:field).sort # => ["basic.flags", "m_tbl[:+].val", "ptr.class_serial", "redefined_flag[0]"]
        [add(5, 3), hear(pet), RubyInternal.journal] # => [8, "Rex barks", []]
        old = [1]; RubyInternal.dry_run { old.become(pet); Dog.swap(Cat) }; [old, hear(pet)] # => [[1], "Rex barks"]
        failure { RubyInternal.dry_run { pet.class = Hash } }.class # => TypeError
        pet.freeze.unfreeze
        RubyInternal.journal.map { [it.action, it.to_s[/\\(.*/]] } # => [["unfreeze", "(FL_FREEZE 1 -> 0)"]]
        RubyInternal.check # => []
    """)


def test_watch_says_who_changed_a_variable(vm):
    vm.eval("class Dog\n  def rename(name)\n    @name = name\n  end\nend", "dog.rb")
    watch = vm.watch("pet", "@name")
    vm.eval("pet.instance_variable_set(:@age, 4); Dog.new.rename('Other'); pet.rename('Max')")
    assert [(each.field, each.before_text, each.after_text, each.action, each.location) for each in watch.changes] == [
        ("@name", '"Rex"', '"Max"', "@name= in Dog#rename", "dog.rb:3")
    ]
    assert vm.unwatch(watch) == 1
    assert not vm.machine.tracers


def test_watch_sees_builtins_edits_and_plain_writes(vm):
    numbers, seen = vm.eval("numbers = [0] * 9"), []
    vm.watch(numbers, callback=seen.append)
    vm.eval("\nnumbers[4] = 7", "app.rb")
    numbers.struct.basic.flags |= 1 << 11
    vm.heap.buffer[numbers.address + 16] = 2
    vm.eval("1")
    assert [(each.field, each.action.split(" in ")[0]) for each in seen] == [
        ("as.heap.ptr[4]", "[]="),
        ("basic.flags", "basic.flags="),
        ("as.heap.len", "a write to the buffer"),
    ]
    assert seen[0].location == "app.rb:2"


def test_watch_sees_the_first_entry_of_a_table(vm):
    watch = vm.watch("class Fresh; self; end")
    vm.eval("class Fresh; def first = 1; end")
    assert "m_tbl[:first].val" in [each.field for each in watch.changes]


def test_watch_survives_an_undo_unless_its_object_goes(vm):
    kept = vm.watch("pet", "klass")
    vm.watch(vm.eval("pet.class = Cat; Object.new"))
    vm.undo()
    vm.eval("GC.start")
    assert (vm.watches, len(kept.changes)) == ([kept], 1)


def test_watch_in_ruby(expect, capfd):
    expect("""
        seen = []; text = +"abc"; RubyInternal.watch(text) { seen << it.action }; RubyInternal.watch(pet, :@age)
        text.upcase!; pet.instance_variable_set(:@age, 4); RubyInternal.unwatch # => 2
        seen.uniq # => ["upcase! in <main>"]
    """)
    assert "instance_variable_set in <main> changed @age of #<Dog" in capfd.readouterr().err


def test_watch_refuses_what_it_cannot_see(vm):
    with pytest.raises(EditRefused, match="immediate"):
        vm.watch("1")
    with pytest.raises(RubyError, match="has no member 'length'"):
        vm.watch("pet", "length")


@pytest.mark.parametrize(
    "edit", ["Dog.internal.m_tbl[:speak] = Cat.internal.m_tbl[:speak]", "Puppy.internal.super = Cat"]
)
def test_stale_mode_keeps_the_old_method_and_shows_the_true_one(vm, edit):
    vm.stale_caches = True
    vm.eval(edit)
    assert vm.eval("GC.start; hear(pup)").to_python() == "Bit barks"
    stale = next(each for each in vm.stale() if (each.class_name, each.name) == ("Puppy", "speak"))
    assert (stale.cached, stale.actual, stale.sites) == ("Dog#speak ((eval):5)", "Cat#speak ((eval):10)", ["(eval):13"])
    vm.stale_caches = False
    assert (vm.eval("hear(pup)").to_python(), vm.stale()) == ("Bit mews", [])
