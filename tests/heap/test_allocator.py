"""Slots and blocks are zeroed, never overlap, and come back when nothing points to them."""

import random
from itertools import pairwise

import pytest

from evilpy.heap.allocator import LARGEST_BLOCK, malloc, new_object
from evilpy.heap.errors import Raise
from evilpy.heap.heap import STATE
from evilpy.heap.pages import SLOT_SIZE, cell_start, is_object, room_at
from evilpy.heap.strings import BINARY, new_string, str_bytes
from structs.evilvm import BLOCK_SIZES, PAGE_SIZE
from structs.ruby26 import T_OBJECT

EDGES = [size + step for size in (*BLOCK_SIZES, PAGE_SIZE, 2 * PAGE_SIZE) for step in (-1, 0, 1)]


@pytest.mark.parametrize("seed", range(3))
def test_blocks_are_zeroed_and_apart_even_when_reused(vm, collect, seed):
    chance = random.Random(seed)
    for _ in range(3):
        sizes = EDGES + [chance.randint(1, 1 << chance.randint(1, 15)) for _ in range(300)]
        chance.shuffle(sizes)
        blocks = []
        for size in sizes:
            block = malloc(vm, size)
            assert vm.read(block, size) == bytes(size)
            assert block % 16 == 0
            assert room_at(vm, block) >= size
            assert cell_start(vm, block + chance.randrange(size)) == block
            vm.store(block, b"\xff" * size)
            blocks.append((block, size))
        assert all(block + size <= following for (block, size), (following, _) in pairwise(sorted(blocks)))
        collect([])


def test_slots_lie_at_multiples_of_forty_and_start_empty(vm, collect):
    for _ in range(2):
        slots = [new_object(vm, T_OBJECT, vm.cObject) for _ in range(2000)]
        assert len(set(slots)) == len(slots)
        for slot in slots:
            assert slot % SLOT_SIZE == 0
            assert is_object(vm, slot)
            assert not is_object(vm, slot + 8)
            assert vm.read_words(slot, 5) == [T_OBJECT, vm.cObject, 0, 0, 0]
            vm.store_words(slot + 16, [-1, -1, -1])
        collect([])


def test_pages_of_one_size_are_reused_for_another(vm, collect):
    """Ten times the heap's limit passes through it."""
    chance = random.Random(0)
    kept = new_string(vm, b"kept" * 5000, BINARY)
    for _ in range(40):
        size = chance.choice([2000, 5000, 40_000, 1 << 20])
        for _ in range((4 << 20) // size):
            malloc(vm, size)
        collect([kept])
    assert str_bytes(vm, kept) == b"kept" * 5000
    assert vm.vm_high_water[STATE] < 10 << 20


def test_allocation_only_asks_for_a_collection(vm):
    vm.handles.clear()
    malloc(vm, 5 << 20)
    assert (vm.vm_gc_count[STATE], vm.interrupt[0]) == (0, 1)
    vm.collector.at_safepoint()
    assert vm.vm_gc_count[STATE] == 1


@pytest.mark.parametrize("size", [17 << 20, LARGEST_BLOCK + 1, 1 << 62, -1])
def test_what_does_not_fit_is_refused_and_nothing_is_lost(vm, size):
    high_water = vm.vm_high_water[STATE]
    with pytest.raises(Raise) as refusal:
        malloc(vm, size)
    assert refusal.value.class_name == "NoMemoryError"
    assert vm.vm_high_water[STATE] == high_water
    assert room_at(vm, malloc(vm, 1 << 20)) == 1 << 20
