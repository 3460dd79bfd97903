"""Each method of Ref does what the Ruby method of its name does."""

import pytest

SETTING = """
module Loud; def speak = "LOUD"; end
class Extra; def extra = 1; end
def pet.sit = 1
def tom.purr = 2
Puppy.include(Loud); tom.extend(Loud)
speak = Cat.instance_method(:speak)
"""
STATE = """
[pet, tom, pup].map do |one|
  extras = %i[sit purr extra].select { one.respond_to?(it) }
  [one.speak, one.instance_variables, extras, one.singleton_class.ancestors.map(&:name), one.class.name]
end
"""
CALLS = """
pet become tom, pet swap_instance_variables tom, pet share_instance_variables tom, Puppy uninclude Loud,
tom unextend Loud, Dog uninclude Loud, pet swap_singleton_class tom, pet push_singleton_class Extra,
pet set_singleton_class Extra, pet dup_singleton_class, pet dup_singleton_class Extra, pup dup_singleton_class,
pet detach_singleton_class, pet remove_singleton_class, pet grab_singleton_methods tom, Dog swap_method_tables Cat,
speak force_bind pet, Dog as_module, Loud to_class Dog, Dog inherit Extra Cat
"""


@pytest.mark.parametrize("call", [each.strip() for each in CALLS.split(",")])
def test_python_and_ruby_agree(vm, call):
    receiver, name, *arguments = call.split()
    vm.eval(SETTING)
    with vm.sandbox():
        kind = vm.eval(f"{receiver}.{name}({', '.join(arguments)}).then {{ it && it.internal_type }}").to_python()
        expected = vm.eval(STATE).to_python()
    result = getattr(vm.eval(receiver), name)(*map(vm.eval, arguments))
    assert (result and result.internal_type, vm.eval(STATE).to_python()) == (kind, expected)
    assert vm.heap.check() == []


def test_properties(vm):
    puppy = vm.eval(f"{SETTING}; Puppy")
    assert puppy.actual_superclass.address == vm.eval("Puppy.actual_superclass.to_i").to_python()
    assert puppy.actual_ancestors[2] == puppy.superclass == vm.eval("Dog")
    assert puppy.internal_ptr == vm.eval("Puppy.internal_ptr.to_i").to_python()
    assert puppy.to_internal_type() == vm.eval("pup").internal_type
    assert (puppy.direct_value, vm.eval(":a").direct_value) == (False, True)
