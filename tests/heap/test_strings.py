"""Strings that share bytes behave as separate ones, and their flags tell the truth."""

import random

import pytest

from evilpy.heap import strings
from evilpy.heap.hashing import str_hash
from structs.ruby26 import ELTS_SHARED, FL_FREEZE, RSTRING_NOEMBED

PIECES = [b"", b"a", b"seven..", "é".encode(), "日本語".encode(), b"\xe6", b"\x97\xa5", b"\0", b"x" * 23, b"y" * 24]


def change_string(vm, chance, pairs):
    """Does one random thing to a string and to the bytes that model it."""
    place, (other, other_model) = chance.randrange(len(pairs)), chance.choice(pairs)
    string, model = pairs[place]
    piece, start = chance.choice(PIECES), chance.randint(0, len(other_model))
    match chance.choice("append append concat plus assign dup tail middle thaw".split()):
        case "append":
            pairs[place] = strings.str_append(vm, string, strings.new_string(vm, piece)), model + piece
        case "concat" if len(model) < 200:
            pairs[place] = strings.str_append(vm, string, other), model + other_model
        case "plus" if len(model) < 200:
            pairs[place] = strings.str_plus(vm, string, other), model + other_model
        case "assign":
            pairs[place] = strings.str_assign(vm, string, piece, strings.UTF_8), piece
        case "dup":
            pairs[place] = strings.str_dup(vm, other), other_model
        case "tail":
            pairs[place] = strings.str_subseq(vm, other, start, len(other_model) - start), other_model[start:]
        case "middle":
            middle = other_model[start:][: chance.randrange(40)]
            pairs[place] = strings.str_subseq(vm, other, start, len(middle)), middle
        case "thaw":  # a frozen string is its own root, and an edit can thaw it again
            vm.flags[other] |= FL_FREEZE
            pairs[place] = strings.str_dup(vm, other), other_model
            vm.flags[other] &= ~FL_FREEZE


@pytest.mark.parametrize("seed", range(6))
def test_strings_behave_as_separate_bytes(vm, collect, seed):
    chance = random.Random(seed)
    pairs = [(strings.new_string(vm, b""), b"") for _ in range(4)]
    times_shared = 0
    for step in range(1000):
        change_string(vm, chance, pairs)
        if step % 100 == 0:
            collect([string for string, _ in pairs])
        for string, model in pairs:
            assert vm.read(strings.str_ptr(vm, string), strings.str_len(vm, string) + 1) == model + b"\0"
            truth = strings.scan_coderange(model, strings.UTF_8)
            assert strings.str_known_coderange(vm, string) in (strings.CODERANGE_UNKNOWN, truth)
            times_shared += vm.flags[string] & (RSTRING_NOEMBED | ELTS_SHARED) == RSTRING_NOEMBED | ELTS_SHARED
        string, model = chance.choice(pairs)
        fresh = strings.new_string(vm, model)
        assert strings.str_equal(vm, string, fresh)
        assert str_hash(vm, string) == str_hash(vm, fresh)
    assert times_shared > 100


def test_a_string_leaves_its_slot_at_the_24th_byte_and_then_doubles(vm):
    string, letter = strings.new_string(vm, b""), strings.new_string(vm, b"a")
    moves = []
    for length in range(1, 800):
        before = strings.str_ptr(vm, string)
        strings.str_append(vm, string, letter)
        if strings.str_ptr(vm, string) != before:
            moves.append(length)
    assert moves == [24, 48, 96, 192, 384, 768]
