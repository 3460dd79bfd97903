"""The VM counts on frozen objects to stay as they are: literals in code, the names of symbols and classes, hash keys.

Before an edit changes such an object, those who counted on it get a twin instead.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from evilpy.evil.editing import put, touch
from evilpy.evil.search import occurrences, slot_field
from evilpy.heap.allocator import new_object
from evilpy.heap.arrays import ary_len, ary_ptr
from evilpy.heap.hashes import hash_clear, hash_entry_at, hash_is_by_identity, hash_items, hash_replace, hash_store
from evilpy.heap.hashing import mix, str_hash
from evilpy.heap.heap import STATE, WORD, Value
from evilpy.heap.pages import SLOT_SIZE, cell_start, each_slot, is_object
from evilpy.heap.st import ENTRY_SIZE
from evilpy.heap.strings import EMBEDDED, SHARED
from evilpy.heap.values import has_type, is_frozen, is_imemo, type_of
from evilpy.model.caches import CONSTANTS
from evilpy.model.hierarchy import class_of, obj_class
from evilpy.model.lookup import find_method
from evilpy.vm.machine import Machine
from structs import ruby26 as c
from structs.evilvm import IMEMO_ISEQ

LITERAL_TYPES = (c.T_STRING, c.T_STRUCT, c.T_REGEXP, c.T_BIGNUM, c.T_FLOAT)
TRUSTING_FIELDS = ("as.heap.aux.shared", "fstr", "src", "str", "regexp")
CLASS_PATHS = ("__classpath__", "__tmp_classpath__")


def disown(vm: Machine, value: Value) -> None:
    if not is_frozen(vm, value) or type_of(vm, value) not in LITERAL_TYPES:
        return
    found = list(occurrences(vm, value))
    pools = _literal_pools(vm)
    literals = {address: pools[cell] for address in found if (cell := cell_start(vm, address)) in pools}
    trusting = [*literals, *_trusting(vm, value, found)]
    is_interned = has_type(vm, value, c.T_STRING) and vm.flags[value] & c.RSTRING_FSTR
    if not trusting and not is_interned:
        return
    twin = _twin(vm, value)
    if is_interned:
        vm.replace_fstring(value, twin)
    for address in trusting:
        put(vm, address, twin)
    for iseq in vm.codes.keys() & literals.values():
        vm.codes[iseq].link()
    if literals:
        vm.caches.outdate([CONSTANTS])  # machine code has literals built in, as it has constants


def _twin(vm: Machine, value: Value) -> Value:
    twin = new_object(vm, vm.flags[value] & ~(c.FL_EXIVAR | c.FL_FINALIZE), obj_class(vm, value))
    vm.copy(twin + EMBEDDED, value + EMBEDDED, SLOT_SIZE - EMBEDDED)
    if has_type(vm, value, c.T_STRING):
        touch(vm, value)
        vm.flags[value] &= ~c.RSTRING_FSTR
        if vm.flags[value] & SHARED == c.RSTRING_NOEMBED:
            vm.flags[twin] |= c.STR_IS_SHARED_M
            vm.flags[value] = vm.flags[value] & ~c.STR_IS_SHARED_M | SHARED
            vm.RString_shared[value] = twin
    return twin


def _elements_cell(vm: Machine, array: Value) -> int:
    return cell_start(vm, ary_ptr(vm, array)) if has_type(vm, array, c.T_ARRAY) else 0


def _literal_pools(vm: Machine) -> dict[int, Value]:
    """The iseq of each cell that holds literals."""
    slots = (loaded.slot for loaded in vm.iseqs.values())
    iseqs = (slot for slot in slots if is_object(vm, slot) and is_imemo(vm, slot, IMEMO_ISEQ))
    return {_elements_cell(vm, pool): iseq for iseq in iseqs if is_object(vm, pool := vm.iseq_literals[iseq])}


def _trusting(vm: Machine, value: Value, found: list[int]) -> Iterator[int]:
    is_string = has_type(vm, value, c.T_STRING)
    ids = vm.vm_ids[STATE]
    names = {_elements_cell(vm, chunk) for chunk in vm.read_words(ary_ptr(vm, ids), ary_len(vm, ids))}
    paths = [[mix(name), name] for name in map(vm.known_id, CLASS_PATHS)]
    code = str_hash(vm, value) if is_string else None
    for address in found:
        slot, field = slot_field(vm, address)
        if slot:
            if field and field.path in TRUSTING_FIELDS:
                yield address
        # In a table's entry a key comes after its hash code, and a record after both.
        elif is_string and (
            vm.word[address - WORD] == code
            or vm.read_words(address - 2 * WORD, 2) in paths
            or cell_start(vm, address) in names
        ):
            yield address


def hashes_by_content(vm: Machine, value: Value) -> bool:
    """Whether a table may hold it under a hash code that comes from more than its address."""
    if has_type(vm, value, c.T_STRING) and vm.klass[value] == vm.cString:
        return False  # a key is frozen, so it has just been disowned
    method = find_method(vm, class_of(vm, value), vm.intern("hash"))
    return method is not None and vm.me_owner[method.entry] != vm.mKernel


def tables_keyed_at(vm: Machine, addresses: Collection[int]) -> list[Value]:
    """The hashes that have a key in one of these words."""
    cells = {cell for address in addresses if (address - (cell := cell_start(vm, address))) % ENTRY_SIZE == WORD}
    cells = {cell for cell in cells if not is_object(vm, cell)}
    hashes = (slot for slot, flags in each_slot(vm) if flags & c.T_MASK == c.T_HASH) if cells else ()
    return [table for table in hashes if hash_entry_at(vm, table, 0) in cells]


def rehash(vm: Machine, tables: list[Value]) -> None:
    """Even one that is frozen, or being iterated."""
    vm.handles += tables
    for table in tables:
        pairs = hash_items(vm, table)
        vm.handles += (value for pair in pairs for value in pair)
        rebuilt = hash_clear(vm, new_object(vm, c.T_HASH, 0), hash_is_by_identity(vm, table))
        for key, record in pairs:
            hash_store(vm, rebuilt, key, record)
        touch(vm, table)
        hash_replace(vm, table, rebuilt)
