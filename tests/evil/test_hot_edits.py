"""An edit in the middle of a loop is seen by the very next instruction, in machine code too."""

import pytest

from evilpy import VM

# What the loop adds up, the edit in its last round but one, and what the rounds before and after it give.
EDITS = [
    ("pet.size", "pet.class = Cat", 1, 2),
    ("pet.size", "Dog.internal.m_tbl[:size] = Cat.internal.m_tbl[:size]", 1, 2),
    ("pet.size", "pet.swap(list)", 1, 3),
    ("pet.size", "pet.become(list)", 1, 3),
    ("list.size", "list.internal.flags -= 1 << 15", 3, 2),
    ("literal.size", "'four'.freeze.unfreeze << '!'", 4, 4),
]


@pytest.mark.parametrize(("term", "edit", "before", "after"), EDITS)
def test_edit_in_a_hot_loop(term, edit, before, after):
    total = VM(jit="eager").eval(f"""
        class Dog; def size = 1; end
        class Cat; def size = 2; end
        def literal = "four"
        def run(pet, list)
          total = round = 0
          while round < 50
            {edit} if round == 48
            total += {term}
            round += 1
          end
          total
        end
        run(Dog.new, [7, 8, 9])
    """)
    assert total.to_python() == 48 * before + 2 * after


def test_a_compiled_method_gets_the_twin_of_its_literal():
    vm = VM(jit="eager")
    vm.eval("def literal = 'four'; 5.times { literal }")
    vm.eval("'four'.freeze").unfreeze().call("<<", "!")
    assert vm.eval("literal").to_python() == "four"
