"""Edits of a real process: each is shown to work, and to survive warm caches and the collector, on every version."""

import sys

import pytest

from evilpy.inspection import InspectionError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reading processes needs Linux")

PETS = """
  class Dog; attr_accessor :name; def initialize; @name = "Rex" end; def speak; "woof" end; def age!; @age = 1 end; end
  class Cat; attr_accessor :name; def initialize; @name = "Tom" end; def speak; "meow" end; end
  class Fish; def initialize; @fins = 2; @name = "Bob" end; end
  def rename(pet) pet.name = "Max" end
  def hear(pet) pet.speak end
  Cat.new; Fish.new; Dog.new.freeze; Hash.new.freeze
"""
CHURN = "4.times { Array.new(5000) { |n| n.to_s }; GC.start }; GC.verify_internal_consistency"
CHANGES = {
    "TEXT": "TEXT << '!' * 900; TEXT.size",
    "LIST": "LIST.push(1).size",
    "TABLE": "TABLE[1] = 2",
    "PET": "rename(PET)",
}


def test_unfreeze_and_freeze(any_ruby):
    any_ruby.run(
        f"{PETS}; TEXT = ('a' * 50).freeze; LIST = Array.new(9).freeze; TABLE = Hash.new.freeze; PET = Dog.new.freeze"
    )
    any_ruby.run("100.times { rename(Dog.new) }")
    heap = any_ruby.open(write=True)
    for (name, change), result in zip(CHANGES.items(), [950, 10, 2, "Max"], strict=True):
        assert any_ruby.ask(change) == "FrozenError"
        (flags,) = heap.unfreeze(name).fields
        assert ("FL_FREEZE", "1", "0") in [(bit.name, bit.before, bit.after) for bit in flags.bits]
        assert any_ruby.ask(change) == result
        heap.freeze(name)
        assert any_ruby.ask(change) == "FrozenError"
        assert any_ruby.ask(f"{name}.instance_variable_set(:@new, 1)") == "FrozenError"
        heap.unfreeze(name)
        assert any_ruby.ask(f"{name}.instance_variable_set(:@new, 1); {name}.freeze.instance_variable_get(:@new)") == 1
    any_ruby.run(CHURN)
    assert heap.check() == []


def test_a_change_of_class_is_seen_by_a_warm_call_site(any_ruby):
    any_ruby.run(f"{PETS}; PET = Dog.new; 100.times {{ hear(PET); rename(PET) }}; {CHURN}")
    any_ruby.open(write=True).set_class("PET", "Cat")
    any_ruby.run(CHURN)
    assert any_ruby.ask("[PET.class.name, hear(PET), PET.name, rename(PET)]") == ["Cat", "meow", "Max", "Max"]


def test_edits_are_seen_by_code_that_yjit_compiled(start_ruby):
    ruby = start_ruby("4.0", "--yjit", "--yjit-call-threshold=1")
    heap = ruby.run(f"{PETS}; PET = Dog.new; 100.times {{ hear(PET); rename(PET) }}").open(write=True)
    heap.set_class("PET", "Cat")
    heap.freeze("PET")
    assert (ruby.ask("hear(PET)"), ruby.ask("rename(PET)")) == ("meow", "FrozenError")
    heap.unfreeze("PET")
    assert ruby.run(CHURN).ask("rename(PET)") == "Max"


@pytest.mark.parametrize("version", ["2.6", "4.0"])
def test_unsound_edits_are_refused_with_the_reason(start_ruby, version):
    ruby = start_ruby(version).run(f"""{PETS}
      PET = Dog.new; INTERNED = -"interned"; KEY = [1].freeze; TABLE = {{ KEY => 1 }}
      ROOT = ("r" * 2000).freeze; COPY = ROOT.dup; NAMELESS = [Class.new]; EMPTY = [].freeze
    """)
    heap = ruby.open(write=True)
    refusals = [
        (lambda: ruby.open().unfreeze("KEY"), "--write"),
        (lambda: heap.unfreeze("INTERNED"), "interned"),
        (lambda: heap.unfreeze("KEY"), "is a key of"),
        (lambda: heap.unfreeze("ROOT"), "shares its buffer"),
        (lambda: heap.unfreeze(3), "only for a plain object"),
        (lambda: heap.freeze("Dog"), "only for a plain object"),
        (lambda: heap.set_class("KEY", "Dog"), "only for a plain object"),
        (lambda: heap.set_class(0x1230, "Dog"), "only for a plain object"),
        (lambda: heap.set_class("PET", "String"), "not plain objects"),
        (lambda: heap.set_class("PET", "Kernel"), "not an ordinary class"),
        (lambda: heap.set_class("PET", ruby.ask("address(NAMELESS[0])")), "no constant holds"),
        *[(lambda: heap.set_class("PET", "Fish"), "@name would become @fins")] * (version == "2.6"),
        *[(lambda: heap.unfreeze("EMPTY"), "may hand it to any code")] * (version == "4.0"),
    ]
    for edit, reason in refusals:
        with pytest.raises(InspectionError, match=reason):
            edit()
    assert ruby.ask("[INTERNED, KEY, ROOT].all?(&:frozen?) && PET.instance_of?(Dog)")
