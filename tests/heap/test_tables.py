"""Arrays, hashes, st_tables and rb_id_tables do what Python's lists and dicts do, with collections in between."""

import random

import pytest

from evilpy.heap import arrays, hashes, id_table, st
from evilpy.heap.numbers import new_float
from evilpy.heap.strings import new_text, str_text
from evilpy.heap.values import fixnum, is_frozen
from evilpy.model.classes import iv_table, new_class
from evilpy.model.methods import method_table
from structs.ruby26 import ELTS_SHARED, FL_FREEZE, RHASH_ST_TABLE_FLAG, Qnil, Qundef

SEEDS = range(6)
STEPS = 1500


def texts(vm, array):
    return [None if value == Qnil else str_text(vm, value) for value in arrays.ary_values(vm, array)]


def change_array(vm, chance, pairs, text):
    """Does one random thing to an array and to the list that models it."""
    (array, model), (other, other_model) = chance.choice(pairs), chance.choice(pairs)
    start, length = chance.randint(0, len(model) + 2), chance.randint(0, 90)
    match chance.choice("push push unshift unshift pop shift store concat splice slice replace resize freeze".split()):
        case "push":
            arrays.ary_push(vm, array, new_text(vm, text))
            model.append(text)
        case "unshift":
            arrays.ary_unshift(vm, array, new_text(vm, text))
            model.insert(0, text)
        case "pop":
            assert texts(vm, arrays.new_array(vm, [arrays.ary_pop(vm, array)])) == [model.pop() if model else None]
        case "shift":
            assert texts(vm, arrays.new_array(vm, [arrays.ary_shift(vm, array)])) == [model.pop(0) if model else None]
        case "store":
            arrays.ary_store(vm, array, start, new_text(vm, text))
            model += [None] * (start - len(model))
            model[start : start + 1] = [text]
        case "concat" if len(model) < 100:
            arrays.ary_concat(vm, array, other)
            model += other_model
        case "splice" if len(model) < 100:
            arrays.ary_splice(vm, array, start, length, other)
            added = other_model.copy()
            model += [None] * (start - len(model))
            model[start : start + length] = added
        case "slice" if start <= len(model):
            pairs[chance.randrange(len(pairs))] = arrays.ary_subseq(vm, array, start, length), model[start:][:length]
        case "replace":
            arrays.ary_replace(vm, array, other, 0, len(other_model))
            model[:] = other_model
        case "freeze":  # a frozen array is its own root, and an edit can thaw it again
            vm.flags[array] |= FL_FREEZE
            pairs[chance.randrange(len(pairs))] = arrays.ary_resurrect(vm, array), model.copy()
            vm.flags[array] &= ~FL_FREEZE
        case "resize":
            arrays.ary_resize(vm, array, length)
            model[:] = (model + [None] * length)[:length]


@pytest.mark.parametrize("seed", SEEDS)
def test_arrays_that_share_buffers_behave_as_separate_lists(vm, collect, seed):
    chance = random.Random(seed)
    pairs = [(arrays.new_array(vm), []) for _ in range(4)]
    times_shared = 0
    for step in range(STEPS):
        change_array(vm, chance, pairs, f"element {step}")
        if step % 100 == 0:
            collect([array for array, _ in pairs])
        assert [texts(vm, array) for array, _ in pairs] == [model for _, model in pairs]
        times_shared += any(vm.flags[array] & ELTS_SHARED for array, _ in pairs)
    assert times_shared > STEPS // 10


def test_a_queue_reuses_its_buffer_at_either_end(vm):
    for add, take in ((arrays.ary_push, arrays.ary_shift), (arrays.ary_unshift, arrays.ary_pop)):
        queue = arrays.new_array(vm, [fixnum(0)] * 1000)
        moves = 0
        for number in range(5000):
            before = arrays.ary_ptr(vm, queue)
            add(vm, queue, fixnum(number))
            assert take(vm, queue) == fixnum(max(number - 1000, 0))
            moves += abs(arrays.ary_ptr(vm, queue) - before) > 8
        assert moves < 15


def make_key(vm, number):
    """A fresh object each time, where the kind of key is one that has objects."""
    match number % 4:
        case 0:
            return fixnum(number << 32)
        case 1:
            return new_text(vm, f"key {number}" * (number % 7 + 1))
        case 2:
            return new_float(vm, number + 0.5)
    return arrays.new_array(vm, [fixnum(number), new_text(vm, "in an array")])


def walk(vm, table):
    position = -1
    while (position := hashes.hash_next(vm, table, position + 1)) >= 0:
        yield str_text(vm, vm.entry_record[hashes.hash_entry_at(vm, table, position)])


@pytest.mark.parametrize("key_count", [7, 12, 400])
@pytest.mark.parametrize("seed", SEEDS[:3])
def test_a_hash_behaves_as_a_dict(vm, collect, seed, key_count):
    chance = random.Random(seed)
    table, model = hashes.new_hash(vm), {}
    for step in range(STEPS):
        number, action = chance.randrange(key_count), chance.random()
        key = make_key(vm, number)
        found = hashes.hash_lookup(vm, table, key)
        assert (None if found == Qundef else str_text(vm, found)) == model.get(number)
        if action < 0.65:
            model[number] = f"value {step}"
            hashes.hash_store(vm, table, key, new_text(vm, model[number]))
        elif action < 0.98:
            assert hashes.hash_delete(vm, table, key) == found
            model.pop(number, None)
        else:
            table = hashes.hash_dup(vm, table)
            collect([table])
            assert list(walk(vm, table)) == list(model.values())
        assert hashes.hash_size(vm, table) == len(model)
    assert bool(vm.flags[table] & RHASH_ST_TABLE_FLAG) == (key_count > 8)


def test_a_string_key_is_copied_and_frozen(vm):
    key = new_text(vm, "key")
    [(kept, _)] = hashes.hash_items(vm, hashes.new_hash(vm, [(key, Qnil)]))
    assert kept != key
    assert (is_frozen(vm, kept), is_frozen(vm, key)) == (True, False)


@pytest.mark.parametrize("key_count", [10, 100, 1000])
def test_an_st_table_behaves_as_a_dict(vm, collect, key_count):
    chance = random.Random(key_count)
    holder = new_class(vm, vm.cObject)
    table, model = iv_table(vm, holder), {}
    for step in range(4 * STEPS):
        key = vm.intern(f"@name{chance.randrange(key_count)}")
        assert st.st_lookup(vm, table, key) == model.get(key, Qundef)
        if chance.random() < 0.6:
            st.st_insert(vm, table, key, fixnum(step))
            model[key] = fixnum(step)
        else:
            assert st.st_delete(vm, table, key) == model.pop(key, Qundef)
        if step % 1000 == 999:
            collect([holder])
            assert st.st_items(vm, table) == list(model.items())


@pytest.mark.parametrize("key_count", [3, 30, 600])
def test_an_id_table_behaves_as_a_dict(vm, collect, key_count):
    chance = random.Random(key_count)
    holder = new_class(vm, vm.cObject)
    table, model = method_table(vm, holder), {}
    for step in range(4 * STEPS):
        name = vm.intern(f"name{chance.randrange(key_count)}")
        serial = id_table.id_serial(name)
        assert id_table.id_table_lookup(vm, table, name) == model.get(serial, 0)
        if chance.random() < 0.6:
            id_table.id_table_insert(vm, table, name, fixnum(step))
            model[serial] = fixnum(step)
        else:
            assert id_table.id_table_delete(vm, table, name) == model.pop(serial, 0)
        if step % 1000 == 999:
            collect([holder])
            assert dict(id_table.id_table_items(vm, table)) == model
