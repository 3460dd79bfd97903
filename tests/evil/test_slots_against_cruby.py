"""The slots of some forty kinds of value are those of a real CRuby 2.6, pointers and GC age aside."""

import subprocess
import sys
from pathlib import Path

from structs import ruby26
from structs.c import Pointer, Reference
from structs.layout import live_fields

PROGRAM = Path(__file__).with_name("slots.rb")


def comparable(slot):
    """The members in use, by name. Of an address, all that counts is that it is one."""
    if len(slot) == 8:
        return slot
    flags, members = int.from_bytes(slot[:8], "little"), {}
    for leaf in live_fields(ruby26.slot_struct(flags), flags):
        size = leaf.element.sizeof()
        for offset in range(leaf.offset, leaf.offset + leaf.size, size):
            number = int.from_bytes(slot[offset : offset + size], "little")
            is_object = isinstance(leaf.element, Reference) and number % 8 == 0
            is_address = number > 8 and (is_object or isinstance(leaf.element, Pointer))
            members[leaf.path, offset] = "an address" if is_address else hex(number)
    members["basic.flags", 0] = hex(flags & ~ruby26.FL_PROMOTED)
    return members


def slots(*command):
    output = subprocess.run([*command, PROGRAM], capture_output=True, text=True, timeout=120, check=True).stdout
    rows = (line.split() for line in output.splitlines())
    return {name: (comparable(bytes.fromhex(slot)), buffer) for name, slot, *buffer in rows}


def test_slots_equal_those_of_ruby_26(real_ruby):
    theirs, ours = slots(real_ruby("2.6")), slots(sys.executable, "-m", "evilpy", "run")
    assert len(theirs) > 40
    assert ours == theirs
