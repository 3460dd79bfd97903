"""What would crash CRuby is named: the extension, the holder and the freed object."""

import re
import signal

import pytest

from evilpy import HeapFault, RubyError


def under_stress(vm, code):
    """Stress is on only around the mistake, since each collection takes a while."""
    with pytest.raises(HeapFault) as caught:
        vm.eval(f"node = Node.new; begin; GC.stress = true; {code}; ensure; GC.stress = false; end")
    return re.sub(r"0x[0-9a-f]+", "0x", caught.value.message)


def test_a_forgotten_mark_names_the_holder(vm_with):
    vm = vm_with("careless")
    vm.eval("held = Node.new")
    assert under_stress(vm, 'held.put("kept".dup); GC.start; held.get') == (
        'forgotten mark: Node#get (C extension careless) used the String "kept" at 0x after it was freed. '
        'It was held only by #<Node> at 0x, at byte 8 of its C struct "node", in careless. '
        "It has no mark function, and needs one to call rb_gc_mark on this value."
    )
    for code, expected in {
        'held.put("kept".dup); GC.start; held.length': "Node#length (C extension careless) used the String",
        "held.put([1, 2]); GC.start; held.describe": "used #<Array of 2> at 0x after it was freed",
        "held.put_first_of([Object.new]); GC.start; held.get": "used #<Object> at 0x after",
        "held.put_next({}); GC.start; held.get_next": 'in memory that its C struct "node" points to',
        "held.put_in_plain_memory({}); GC.start; held.get_next": "Node#put_in_plain_memory, called on #<Node>",
        "held.remember({}); GC.start; held.recall": "held only by a global or static variable of C, in careless",
    }.items():
        assert expected in under_stress(vm, code)
    assert vm.eval('held.put(text = "fine".dup); GC.start; held.get').to_python() == "fine"
    assert vm.heap.check() == []


@pytest.mark.parametrize("method", ["read_unguarded", "pass_unguarded"])
def test_a_forgotten_guard_names_the_string(vm_with, method):
    message = under_stress(vm_with("careless"), f"node.{method}")
    assert message.startswith(
        f'forgotten guard: Node#{method} (C extension careless) read the bytes of the String "bytes'
    )
    assert "RB_GC_GUARD" in message


def test_a_stale_word_that_is_never_used_is_no_mistake(vm_with):
    vm = vm_with("careless")
    code = "node = Node.new; GC.stress = true; node.put([]); GC.start; node.leave_unused"
    assert vm.eval(code).to_python() == ord("b")


def test_words_that_are_no_objects_are_refused(vm_with):
    vm = vm_with("careless")
    for code, expected in {
        "return_word(0x34)": "Node#return_word (C extension careless) used Qundef, which is not an object",
        "return_word(2**50)": "used 0x4000000000000, which is not an object",
        "length_of(nil)": "Node#length_of (C extension careless) used nil, which is not an object",
        "length_of(2**40)": "used 1099511627776, which is not an object",
        "put(Object.new).tap { GC.start }.get": "--gc-stress finds why",
        'push_to("text")': "wrong argument type String (expected Array)",
    }.items():
        with pytest.raises(RubyError, match=re.escape(expected)):
            vm.eval(f"Node.new.{code}")


def test_a_crash_names_the_extension(evilpy, built):
    run = evilpy("run", "-I", built, "-e", 'require "careless"; require "shout"; Node.new.read_wild')
    assert run.returncode == -signal.SIGSEGV
    assert run.stderr.startswith("evilpy: segmentation fault at 0x10 while the C extension careless was running.")
    assert "shout" not in run.stderr
