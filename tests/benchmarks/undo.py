"""What an edit, its undo and a check cost, on a fresh heap and on one with a million objects. Times are CPU time."""

import statistics
import sys
import time

from evilpy import VM
from structs.ruby26 import FL_FREEZE

OBJECTS = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
ROUNDS = 9
PETS = """
class Dog; def initialize = @name = "Rex"; def speak = "woof"; end
class Cat; def speak = "meow"; end
pet, other, text = Dog.new, Cat.new, "foo".freeze
pet.speak
"""
# A third each of plain objects, strings and arrays.
CROWD = "$crowd = Array.new({count} / 3) {{ [Dog.new, it] }}"


def milliseconds(work):
    began = time.process_time()
    work()
    return (time.process_time() - began) * 1000


def measure(vm):
    pet, other, text, dog, cat = map(vm.eval, ["pet", "other", "text", "Dog", "Cat"])
    edits = {
        "flags &= ~FL_FREEZE": lambda: setattr(text.struct, "flags", text.flags & ~FL_FREEZE),
        "unfreeze of a literal": text.unfreeze,
        "klass =": lambda: setattr(pet, "klass", cat),
        "swap": lambda: pet.swap(other),
        "m_tbl[name] =": lambda: dog.m_tbl.update(speak=cat.m_tbl["speak"]),
        "superclass =": lambda: setattr(dog, "superclass", cat),
    }
    figures = {}
    for name, edit in edits.items():
        rounds = [(milliseconds(edit), milliseconds(vm.undo)) for _ in range(ROUNDS)]
        figures[name] = [statistics.median(column) for column in zip(*rounds, strict=True)]
    figures["check"] = [statistics.median(milliseconds(vm.heap.check) for _ in range(3))]
    return figures


def main():
    vm = VM()
    vm.eval(PETS)
    fresh = measure(vm)
    vm.eval(CROWD.format(count=OBJECTS))
    crowded = measure(vm)
    count = vm.census().total.count
    print(f"{'median ms':<24}{'fresh heap':>20}{f'{count:,} objects':>24}")
    print(f"{'':<24}{'edit':>10}{'undo':>10}{'edit':>14}{'undo':>10}")
    for name in fresh:
        small, large = ("".join(f"{figure:>10.1f}" for figure in figures[name]) for figures in (fresh, crowded))
        print(f"{name:<24}{small:<24}{large}")
    vm.eval("$crowd = nil; GC.start")
    print(f"{'undo of their collection':<58}{milliseconds(vm.undo):>10.1f}")


if __name__ == "__main__":
    main()
