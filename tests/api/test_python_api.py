"""The four edits from Python, and values on their way in and out."""

import ctypes
import struct

import pytest

from evilpy import VM, HeapFault, Ref, RubyError
from evilpy.evil.editing import METHODS
from structs import ruby26


@pytest.fixture(params=[False, "eager"], ids=["interpreted", "compiled"])
def vm(request):
    vm = VM(jit=request.param)
    vm.eval("""
        class Dog; def speak = "woof"; end
        class Cat; def speak = "meow"; end
        class Puppy < Dog; end
        def hear(pet) = pet.speak
        pet, pup = Dog.new, Puppy.new
        50.times { hear(pet); hear(pup) }
    """)
    return vm


def heard(vm):
    return vm.eval("[hear(pet), hear(pup)]").to_python()


def test_flipping_the_freeze_bit(vm):
    text = vm.eval('s = "foo".freeze')
    text.struct.basic.flags &= ~ruby26.FL_FREEZE
    assert vm.eval("s.upcase!").to_python() == "FOO"
    assert bytes(vm.heap.buffer[text.address + 16 : text.address + 19]) == bytes(text.struct.as_.ary)[:3] == b"FOO"


def test_rewriting_klass_and_swapping(vm):
    pet, pup = vm.eval("pet"), vm.eval("pup")
    pet.klass = vm.eval("Cat")
    assert heard(vm) == ["meow", "woof"]
    pet.swap(pup)
    assert (heard(vm), pup.klass) == (["woof", "meow"], vm.eval("Cat"))


def test_editing_a_method_table(vm):
    dog, cat = vm.eval("Dog"), vm.eval("Cat")
    dog.m_tbl["bark"] = dog.m_tbl["speak"]
    dog.m_tbl["speak"] = cat.m_tbl["speak"]
    assert (heard(vm), list(dog.m_tbl), dog.m_tbl.get("absent")) == (["meow", "meow"], ["bark", "speak"], None)
    del dog.m_tbl["speak"]
    with pytest.raises(RubyError, match="undefined method 'speak'"):
        heard(vm)
    dog.m_tbl = cat.m_tbl
    vm.eval("class Cat; def speak = 'purr'; end")
    assert (heard(vm), dog.struct.m_tbl) == (["purr", "purr"], cat.struct.m_tbl)
    assert vm.heap.check() == []


@pytest.mark.parametrize("undo_first", [False, True])
@pytest.mark.parametrize("word", ["klass", "super", "m_tbl", "entry"])
def test_a_warm_site_sees_a_plain_ctypes_write(vm, word, undo_first):
    pup, puppy, dog, cat = map(vm.eval, ["pup", "Puppy", "Dog", "Cat"])
    items = dog.struct.m_tbl.items
    index = next(index for index in range(dog.struct.m_tbl.capa) if items[index].val)
    address, content = {
        "klass": (pup.address + 8, cat.address),
        "super": (puppy.address + 16, cat.address),
        "m_tbl": (dog.address + 32, cat.struct.m_tbl),
        "entry": (items + 16 * index + 8, cat.m_tbl["speak"].address),
    }[word]
    base = ctypes.addressof(vm.heap.buffer)
    if undo_first:
        vm.undo()
    assert heard(vm)[1] == "woof"
    ctypes.memmove(base + address, struct.pack("Q", content), 8)
    assert heard(vm)[1] == "meow"
    vm.undo()
    assert vm.undo().label == "a write to the buffer"
    assert heard(vm)[1] == "woof"


def test_struct_views():
    vm = VM()
    numbers = vm.eval("numbers = [1, 2, 3, 4]")
    view = numbers.struct
    assert (view.as_.heap.len, view["as"].heap.ptr[1], view.len, view.klass) == (4, 5, 4, numbers.klass.address)
    view.ptr[0] = vm.eval(":first")
    view.len = 2
    assert numbers.inspect() == "[:first, 2]"
    with pytest.raises(AttributeError, match="struct RArray has no member 'size'"):
        view.size = 1
    with pytest.raises(AttributeError, match="not in use"):
        _ = view.ary
    with pytest.raises(RubyError, match="does not fit"):
        view.len = 1 << 64
    with pytest.raises(TypeError, match="holds a number"):
        view.len = "two"
    with pytest.raises(HeapFault):
        _ = view.ptr[1 << 40]
    with pytest.raises(RubyError, match="immediate"):
        _ = vm.eval("1").struct


def test_ref_has_each_evil_method():
    spelling = {"class=": "klass", "superclass=": "superclass", "self=": "self", "direct_value?": "direct_value"}
    VM()
    assert [name for name in METHODS if not hasattr(Ref, spelling.get(name, name))] == []


def test_values_go_in_and_come_out():
    vm = VM()
    data = {"text": "é", b"\xff": [None, True, 1 << 80, -0.5], (1, 2): {}}
    assert vm.wrap(data).to_python() == data
    assert vm.eval("->(a, by:) { a * by }").call("call", [1], by=2).to_python() == [1, 1]
    with pytest.raises(TypeError, match="another VM"):
        vm.eval("[]").call("push", VM().eval("[]"))


def test_a_ref_keeps_its_object_alive():
    vm = VM()
    held = vm.eval("['kept'] * 5")
    vm.eval("GC.start; Array.new(100) { 'other' }")
    assert held.to_python() == ["kept"] * 5


def test_a_ruby_error_has_its_class_message_and_backtrace():
    with pytest.raises(RubyError) as caught:
        VM().eval("def fail_now = raise(KeyError, 'no')\nfail_now", "app.rb")
    error = caught.value
    assert (error.class_name, error.message) == ("KeyError", "no")
    assert error.backtrace[0] == "app.rb:1:in 'Object#fail_now'"


def test_a_callback_s_exception_comes_out_as_it_is():
    vm = VM()
    with pytest.raises(ZeroDivisionError):
        vm.eval("Class.new").include_between(vm.eval("Comparable"), lambda before, after: 1 / 0)
    vm.watch("list = []", callback=lambda change: {}["stop"])
    with pytest.raises(KeyError, match="stop"):
        vm.eval("list << 1; list << 2")
    assert vm.eval("list").to_python() == [1]


def test_only_an_object_s_address_makes_a_ref():
    vm = VM()
    assert vm.ref(vm.eval("String").address).inspect() == "String"
    assert vm.eval("String").m_tbl["upcase"].inspect().startswith("#<method entry upcase")
    with pytest.raises(TypeError, match="neither an immediate nor the address"):
        vm.ref(1 << 50)


def test_views_take_refs_vms_and_files(tmp_path):
    vm = VM()
    job = vm.eval("class Job; end; $job = Job.new")
    first = vm.snapshot(tmp_path / "first")
    vm.eval("$more = [Job.new]")
    assert first.why(job).text == "$job"
    assert first.diff(vm).born["Job"].count == vm.snapshot().diff(tmp_path / "first").died["Job"].count == 1
    assert vm.instances(job.klass).count == vm.why_class(job.klass).total.count == 2
    assert [node.type for node in vm.graph("$more").nodes] == ["T_ARRAY", "T_OBJECT"]


def test_asking_for_a_singleton_class_makes_it_once():
    vm = VM()
    bare = vm.eval("BasicObject.new")
    assert bare.actual_class == bare.klass
    assert bare.singleton_class == bare.singleton_class == bare.actual_class != bare.klass
    with pytest.raises(TypeError):
        bare.klass.m_tbl["call"] = print
    vm.undo()
    assert bare.actual_class == bare.klass
    with pytest.raises(RubyError, match="can't define singleton"):
        _ = vm.eval("1").singleton_class


@pytest.mark.parametrize("setting", [{"jit": "fast"}, {"heap_limit": "64M"}, {"undo_budget": None}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises((TypeError, ValueError), match=next(iter(setting))):
        VM(**setting)
