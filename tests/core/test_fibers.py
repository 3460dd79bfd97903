"""Fibers in numbers and at depth. What they mean is in cases/core/fibers.rb."""

import gc

import pytest
from greenlet import greenlet

from evilpy import VM, RubyError


@pytest.fixture(scope="module")
def vm():
    return VM()


def test_ten_thousand_can_be_paused_at_once(vm):
    source = "Array.new(10_000) { |i| Fiber.new { i + Fiber.yield } }.each(&:resume).sum { _1.resume(1) }"
    assert vm.eval(source).to_python() == sum(range(1, 10_001))


def test_they_nest_deeper_than_one_c_stack_would_allow(vm):
    vm.eval("def nest(depth) = depth == 0 ? (GC.start; 0) : Fiber.new { 1 + nest(depth - 1) }.resume")
    assert vm.eval("nest(3000)").to_python() == 3000


def test_one_can_pause_deep_in_a_recursion_through_builtins(vm):
    vm.eval("""
        Nested = Struct.new(:depth) do
          def to_s = depth == 0 ? Fiber.yield : String(Nested.new(depth - 1))
        end
        kept, dropped = Array.new(2) { Fiber.new { Nested.new(2500).to_s }.tap(&:resume) }
        dropped = nil
        GC.start
    """)
    assert vm.eval("kept.resume('from the bottom')").to_python() == "from the bottom"


def test_endless_recursion_in_one_is_an_error_for_its_resumer(vm):
    with pytest.raises(RubyError, match="stack level too deep"):
        vm.eval("def endless = endless; Fiber.new { endless }.resume")
    assert vm.eval("Fiber.new { Fiber.yield 1 }.resume").to_python() == 1


def test_abandoned_ones_are_collected_unasked_and_their_ensure_never_runs():
    vm = VM()
    vm.eval("ensured = 0; 3500.times { Fiber.new { begin; Fiber.yield; ensure; ensured += 1; end }.resume }")
    assert sum(isinstance(each, greenlet) and bool(each) for each in gc.get_objects()) < 1500
    assert vm.eval("GC.start; [ensured, ObjectSpace.each_object(Fiber).count < 5]").to_python() == [0, True]


def test_one_that_was_paused_before_an_undo_refuses_to_go_on(vm):
    vm.eval("counter = (1..).each; counter.next; paused = Fiber.new { loop { Fiber.yield } }.tap(&:resume)")
    vm.eval("paused.resume")
    vm.undo()
    with pytest.raises(RubyError, match="before an undo"):
        vm.eval("paused.resume")
    with pytest.raises(RubyError, match="before an undo"):
        vm.eval("counter.next")
    assert vm.eval("counter.rewind.next").to_python() == 1
