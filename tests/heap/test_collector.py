"""The collector keeps exactly what a root reaches, through every kind of container."""

import random

import pytest

from evilpy.heap.allocator import new_object
from evilpy.heap.arrays import ary_pop, ary_push, ary_store, ary_values, new_array
from evilpy.heap.errors import Corruption
from evilpy.heap.hashes import hash_delete, hash_items, hash_store, new_hash
from evilpy.heap.heap import STATE
from evilpy.heap.pages import is_object
from evilpy.heap.records import struct_alloc, struct_get, struct_set
from evilpy.heap.st import st_items
from evilpy.heap.strings import new_text
from evilpy.heap.values import fixnum
from evilpy.model.ivars import ivar_get, ivar_set
from structs.ruby26 import T_OBJECT, Qnil


def ivar_edges(vm, make):
    def name(index):
        return vm.intern(f"@edge{index}")

    return (
        lambda width: make(),
        lambda node, index, target: ivar_set(vm, node, name(index), target),
        lambda node, index: ivar_get(vm, node, name(index)),
    )


def kinds_of_node(vm):
    """How to make each kind with room for some edges, and how to set and get an edge."""
    return [
        (
            lambda width: new_array(vm, [Qnil] * width),
            lambda node, index, target: ary_store(vm, node, index, target),
            lambda node, index: ary_values(vm, node)[index],
        ),
        (
            lambda width: new_hash(vm),
            lambda node, index, target: hash_store(vm, node, fixnum(index), target),
            lambda node, index: dict(hash_items(vm, node))[fixnum(index)],
        ),
        (
            lambda width: struct_alloc(vm, vm.cStruct, width),
            lambda node, index, target: struct_set(vm, node, index, target),
            lambda node, index: struct_get(vm, node, index),
        ),
        ivar_edges(vm, lambda: new_object(vm, T_OBJECT, vm.cObject)),
        ivar_edges(vm, lambda: new_text(vm, "a string with instance variables")),
    ]


def reachable(edges, roots):
    found, waiting = set(), list(roots)
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting += edges[node].values()
    return found


@pytest.mark.parametrize("seed", range(6))
def test_a_random_graph_keeps_what_is_reachable_and_nothing_else(vm, seed):
    chance = random.Random(seed)
    kinds, nodes, edges = kinds_of_node(vm), {}, {}
    for _ in range(5):
        for _ in range(150):
            make, put, get = chance.choice(kinds)
            width = chance.choice([1, 2, 3, 4, 12])
            node = make(width)
            nodes[node], edges[node] = (width, put, get), {}
        everything = list(nodes)
        for node in chance.choices(everything, k=len(everything)):
            width, put, _ = nodes[node]
            index, target = chance.randrange(width), chance.choice(everything)
            put(node, index, target)
            edges[node][index] = target
        vm.handles[:] = roots = chance.sample(everything, 30)
        vm.collector.collect()
        alive = reachable(edges, roots)
        assert len(roots) < len(alive) < len(everything)
        assert {node for node in everything if is_object(vm, node)} == alive
        nodes = {node: nodes[node] for node in everything if node in alive}
        for node, (_, _, get) in nodes.items():
            assert {index: get(node, index) for index in edges[node]} == edges[node]


def test_a_long_list_needs_no_recursion(vm):
    last = head = new_array(vm)
    for _ in range(20_000):
        head = new_array(vm, [head])
    vm.handles[:] = [head]
    vm.collector.collect()
    assert is_object(vm, last)


@pytest.mark.parametrize("length", [1, 30])
def test_what_was_removed_from_a_container_is_freed(vm, length):
    array = new_array(vm, [Qnil] * length)
    table = new_hash(vm, [(fixnum(key), Qnil) for key in range(length)])
    removed = new_text(vm, "removed")
    ary_pop(vm, ary_push(vm, array, removed))
    hash_store(vm, table, Qnil, removed)
    hash_delete(vm, table, Qnil)
    vm.handles[:] = [array, table]
    vm.collector.collect()
    assert not is_object(vm, removed)


def test_a_dead_object_leaves_the_table_of_generic_ivars(vm):
    kept, dropped = new_text(vm, "kept"), new_text(vm, "dropped")
    for string in (kept, dropped):
        ivar_set(vm, string, vm.intern("@note"), fixnum(1))
    vm.handles[:] = [kept]
    vm.collector.collect()
    assert {kept, dropped} & dict(st_items(vm, vm.vm_generic_iv_tbl[STATE])).keys() == {kept}


def test_a_wild_reference_is_reported_once_the_collection_is_done(vm):
    kept = new_text(vm, "kept")
    holder = new_array(vm, [1 << 40, kept])
    vm.handles[:] = [holder]
    with pytest.raises(Corruption, match="nothing alive"):
        vm.collector.collect()
    assert is_object(vm, kept)
    assert vm.vm_gc_count[STATE] == 1
