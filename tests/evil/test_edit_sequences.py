"""Any sequence of named edits leaves a heap that verifies, and caches that agree with the tables."""

import contextlib
import random

import pytest

from evilpy import VM, EditRefused, RubyError
from evilpy.heap.journal import end_of_use

WORLD = """
def traced(name) = proc { define_method(:who) { [name, *(defined?(super) ? super() : [])] }; const_set(:NAME, name) }
MODULES = %i[m n o].map { Module.new(&traced(it)) }
MODULES[0].include(MODULES[1])
base = Class.new(&traced(:base))
CLASSES = [base, Class.new(base, &traced(:heir)), *%i[a b c d].map { Class.new(&traced(it)) }]
CLASSES[2].include(MODULES[0]); CLASSES[3].prepend(MODULES[2])
CLASSES.each { |klass| klass.define_singleton_method(:who) { [klass.__id__] } }
OBJECTS = [*CLASSES.first(4).map(&:new), CLASSES[0].new.extend(MODULES[2]), +"text", [1, 2, 3, 4], { a: 1 }]
OBJECTS.each_with_index { |each, index| %i[@a @b @c @d].rotate(index).each { each.instance_variable_set(it, it) } }
def ask(each) = (each.who rescue :none)
def survey = [*OBJECTS, *CLASSES].map { ask(it) }
def names_hold? = OBJECTS.all? { |each| each.instance_variables.all? { each.instance_variable_get(it) == it } }
"""
EDITS = [
    "O.klass = C",
    "C.superclass = C",
    *(f"{kind}.swap({kind})" for kind in "OCM"),
    *(f"{kind}.swap_singleton_class({kind})" for kind in "OCM"),
    *(f"{kind}.push_singleton_class(C)" for kind in "OC"),
    *(f"{kind}.pop_singleton_class()" for kind in "OC"),
    "O.set_singleton_class(C)",
    "O.remove_singleton_classes()",
    "O.detach_singleton_class()",
    "O.dup_singleton_class()",
    "O.grab_singleton_methods(C)",
    "O.swap_instance_variables(O)",
    "O.share_instance_variables(O)",
    "O.unextend(M)",
    "C.uninclude(M)",
    "M.uninclude(M)",
    "C.inherit(C)",
    "C.swap_method_tables(M)",
    "C.m_tbl = C.m_tbl",
    "C.m_tbl.update(M.m_tbl)",
    "C.include_between(M, lambda *pair: next(choices))",
    "O.extend_between(M, lambda *pair: next(choices))",
    "C.call('include', M)",
    "C.call('prepend', M)",
]


@pytest.mark.parametrize("seed", range(4))
def test_random_edits(seed):
    chance, vm = random.Random(seed), VM()
    vm.eval(WORLD)
    world = {name[0]: vm.eval(name).to_python() for name in ("MODULES", "CLASSES")}
    world["O"] = [vm.eval(f"OBJECTS[{index}]") for index in range(8)]
    main, made = vm.eval("self"), []
    for _ in range(40):
        main.call("survey")
        template = chance.choice(EDITS)
        made.append("".join(f"{c}[{chance.randrange(len(world[c]))}]" if c in world else c for c in template))
        place = chance.randrange(3)

        def edit(place=place):
            with contextlib.suppress(EditRefused):
                exec(made[-1], {**world, "choices": iter([False] * place + [True])})

        if "call" in template:
            with contextlib.suppress(RubyError):
                edit()
            continue
        before = vm.machine.read(0, end_of_use(vm.machine))
        vm.dry_run(edit)
        if "singleton_class(C" not in template and "extend_between" not in template:  # which may collect, or make one
            assert vm.machine.read(0, end_of_use(vm.machine)) == before, made
        edit()
        warm = main.call("survey").to_python()
        vm.machine.reset_caches()
        assert warm == main.call("survey").to_python(), made
        assert main.call("names_hold?").to_python(), made
    vm.eval("GC.start; survey")
    assert vm.heap.check() == [], made
