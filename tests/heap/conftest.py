import pytest

from evilpy.heap.arrays import new_array
from evilpy.heap.strings import new_text
from evilpy.heap.values import fixnum
from evilpy.vm.machine import Machine


@pytest.fixture
def vm():
    """A heap with the object model and no core library."""
    return Machine(16 << 20)


@pytest.fixture
def collect(vm):
    """Frees all but the roots, and then reuses the memory, so that anything wrongly freed reads as rubbish."""

    def keep_only(roots):
        vm.handles[:] = roots
        vm.collector.collect()
        for length in (2, 5, 20, 60):
            new_array(vm, [fixnum(-1)] * length)
            new_text(vm, "?" * 8 * length)

    return keep_only
