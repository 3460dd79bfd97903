"""swap exchanges two slots, so every reference to either object sees the other. become rewrites the references."""

from __future__ import annotations

from functools import partial

from evilpy.evil.bystanders import disown, hashes_by_content, rehash, tables_keyed_at
from evilpy.evil.chains import relink
from evilpy.evil.editing import describe, edit, need_slot, perform, put, query, refuse, touch
from evilpy.evil.layouts import layout_of, need_same_layout
from evilpy.evil.search import STATE_END, occurrences, slot_field
from evilpy.evil.singletons import singletons_of
from evilpy.heap.hashing import mix
from evilpy.heap.heap import STATE, WORD, Value
from evilpy.heap.marking import marked_kind
from evilpy.heap.pages import SLOT_SIZE
from evilpy.heap.shapes import MAYBE_REFERENCE, REFERENCE
from evilpy.heap.st import st_delete, st_insert
from evilpy.heap.values import has_type, is_immediate, type_of
from evilpy.model.caches import CONSTANTS, EXT_SIZE
from evilpy.model.classes import has_singleton, iv_table, make_metaclass, module_name, set_class_note, singleton_class
from evilpy.model.constants import const_table
from evilpy.model.hierarchy import children, ext_of, inherits, is_module, is_singleton, obj_class, origin_of
from evilpy.vm.frames import Frame
from evilpy.vm.machine import Machine
from structs import ruby26 as c
from structs.layout import offsetof

BODY = offsetof(c.RClass, "super")
KEPT_IN_EXT = [offsetof(c.rb_classext_t, name) for name in ("iv_index_tbl", "subclasses")]
OWNER_FIELDS = ("owner", "defined_class", "klass")  # of a method entry and of a lexical scope


def _exchange(vm: Machine, first: int, second: int, size: int) -> None:
    touch(vm, first, size)
    touch(vm, second, size)
    saved = vm.read(first, size)
    vm.copy(first, second, size)
    vm.store(second, saved)


def _need_movable(vm: Machine, value: Value, action: str) -> Value:
    if has_type(vm, need_slot(vm, value, action), c.T_SYMBOL):
        raise refuse(f"can't {action} a Symbol: it stands for its name")
    return value


def _note_change_of_type(vm: Machine, value: Value, other: Value) -> None:
    """A running builtin, or a bound Method, has already checked its receiver's type."""
    is_alike = not is_immediate(other) and layout_of(vm, obj_class(vm, value)) == layout_of(vm, obj_class(vm, other))
    vm.tampered |= not is_alike or has_type(vm, value, c.T_DATA)


@edit("Kernel#swap")
def swap(vm: Machine, self: Value, other: Value) -> Value:
    pair = [_need_movable(vm, value, "swap") for value in (self, other)]
    if type_of(vm, self) != type_of(vm, other):
        if is_module(vm, self) or is_module(vm, other):
            kinds = [f"{describe(vm, value)} is {c.TYPE_NAMES[type_of(vm, value)]}" for value in pair]
            raise refuse(f"incompatible internal types: {' and '.join(kinds)}")
        if any(has_type(vm, value, c.T_HASH) and vm.RHash_iter_lev[value] for value in pair):
            raise refuse("can't swap a hash with anything but a hash during its iteration")
    if self != other:
        (_swap_modules if is_module(vm, self) else _swap_objects)(vm, self, other)
    return self


def _swap_objects(vm: Machine, first: Value, second: Value) -> None:
    pair = first, second
    if any(layout_of(vm, obj_class(vm, value)).detail == "laid out by Fiber" for value in pair):
        raise refuse("can't swap a Fiber: its stack is not in the heap")
    _note_change_of_type(vm, first, second)
    for value in pair:
        disown(vm, value)
    may_be_keys = vm.klass[first] != vm.klass[second] and c.T_STRING in (type_of(vm, first), type_of(vm, second))
    if may_be_keys or any(hashes_by_content(vm, value) for value in pair):
        tables = tables_keyed_at(vm, [address for value in pair for address in occurrences(vm, value)])
    else:
        tables = []
    _exchange(vm, first, second, SLOT_SIZE)

    # What belongs to an address stays there, and what belongs to the contents follows them.
    finalizers = (vm.flags[first] ^ vm.flags[second]) & c.FL_FINALIZE
    rows = [st_delete(vm, vm.vm_generic_iv_tbl[STATE], value) for value in pair]
    for value, former, row in zip(pair, reversed(pair), reversed(rows), strict=True):
        vm.flags[value] ^= finalizers
        if row != c.Qundef:
            st_insert(vm, vm.vm_generic_iv_tbl[STATE], value, row)
        for singleton in singletons_of(vm, value, former):
            set_class_note(vm, singleton, "__attached__", value)
    if type_of(vm, first) == type_of(vm, second) == c.T_HASH:
        vm.RHash_iter_lev[first], vm.RHash_iter_lev[second] = vm.RHash_iter_lev[second], vm.RHash_iter_lev[first]
    rehash(vm, [{first: second, second: first}.get(table, table) for table in tables])


def _swap_modules(vm: Machine, first: Value, second: Value) -> None:
    pair = first, second
    if is_singleton(vm, first) or is_singleton(vm, second):
        raise refuse("can't swap a singleton class, which belongs to its object: use swap_singleton_class")
    if inherits(vm, first, second) or inherits(vm, second, first):
        names = f"{module_name(vm, first)} and {module_name(vm, second)}"
        raise refuse(f"can't swap {names}: one descends from the other, so that would make a cycle", "ArgumentError")
    if has_type(vm, first, c.T_CLASS):
        need_same_layout(vm, first, second)
    elif any(origin_of(vm, module) != module for module in pair):
        raise refuse("can't swap a module that has prepended another")
    if has_type(vm, first, c.T_MODULE):
        _swap_bodies(vm, singleton_class(vm, first), singleton_class(vm, second))
    _swap_bodies(vm, first, second)
    # The builtins of a core class still go by its address.
    vm.tampered |= any(module in vm.core_classes.values() for module in pair)
    vm.caches.outdate([CONSTANTS])


def _swap_bodies(vm: Machine, first: Value, second: Value) -> None:
    """Exchanges what two classes define. Instances, subclasses, includers and the metaclass's slot stay in place."""
    if has_type(vm, first, c.T_CLASS) and (has_singleton(vm, first) or has_singleton(vm, second)):
        _swap_bodies(vm, make_metaclass(vm, first), make_metaclass(vm, second))
    pair, other = (first, second), {first: second, second: first}
    parents = [vm.RClass_super[module] for module in pair]
    attached = [st_delete(vm, iv_table(vm, module), vm.intern("__attached__")) for module in pair]
    for address in [address for module in pair for address in occurrences(vm, module)]:
        slot, field = slot_field(vm, address)
        is_origin = has_type(vm, slot, c.T_ICLASS) and has_type(vm, vm.klass[slot], c.T_CLASS)
        if field and (field.path in OWNER_FIELDS or (is_origin and field.path == "basic.klass")):
            put(vm, address, other[vm.word[address]])
    for module in pair:
        touch(vm, ext_of(vm, module), EXT_SIZE)
        relink(vm, module, 0)
    _exchange(vm, first + BODY, second + BODY, SLOT_SIZE - BODY)
    for offset in KEPT_IN_EXT:
        _exchange(vm, ext_of(vm, first) + offset, ext_of(vm, second) + offset, WORD)
    frozen = (vm.flags[first] ^ vm.flags[second]) & c.FL_FREEZE
    for module, owner in zip(pair, attached, strict=True):
        vm.flags[module] ^= frozen
        vm.ext_origin[ext_of(vm, module)] = other.get(origin := vm.ext_origin[ext_of(vm, module)], origin)
        if owner != c.Qundef:
            set_class_note(vm, module, "__attached__", owner)
    for module, parent in zip(pair, reversed(parents), strict=True):
        relink(vm, module, parent)
        for iclass in children(vm, module) if has_type(vm, module, c.T_MODULE) else ():
            if vm.klass[iclass] == module:
                touch(vm, iclass)
                vm.RClass_m_tbl[iclass] = vm.RClass_m_tbl[module]
                vm.ext_iv_tbl[ext_of(vm, iclass)] = iv_table(vm, module)
                vm.ext_const_tbl[ext_of(vm, iclass)] = const_table(vm, module)


@query("Kernel#become")
def become(vm: Machine, self: Value, other: Value) -> Value:
    """Only the collector knows which words are references, so it runs first."""
    if is_module(vm, _need_movable(vm, self, "redirect the references to")):
        raise refuse(f"can't redirect the references to {module_name(vm, self)}: its instances and methods need it")
    if self == vm.main:
        raise refuse("can't redirect the references to main")
    if not is_immediate(other):
        need_slot(vm, other, "become")
    stacks: list[Frame] = []
    list(vm.frames())  # so that no variable is in a register of machine code
    vm.stack_visitors.append(stacks.append)
    try:
        vm.collector.collect()
    finally:
        vm.stack_visitors.pop()
    return perform(vm, "become", partial(_become, vm, self, other, [] if vm.dry_run is not None else stacks))


def _become(vm: Machine, value: Value, other: Value, stacks: list[Frame]) -> Value:
    if value == other:
        return other
    _note_change_of_type(vm, value, other)
    disown(vm, value)
    attached = [mix(vm.intern("__attached__")), vm.intern("__attached__")]
    references = [
        address
        for address in occurrences(vm, value)
        if address >= STATE_END
        and marked_kind(vm, address) in (REFERENCE, MAYBE_REFERENCE)
        and vm.read_words(address - 2 * WORD, 2) != attached
    ]
    tables = tables_keyed_at(vm, references)
    for address in references:
        put(vm, address, other)
    for frame in stacks:
        while frame.depth:
            for variables in (frame.stack, frame.locals):
                for index in [index for index, held in enumerate(variables) if held == value]:
                    variables[index] = other
            frame.self, frame.result = (other if held == value else held for held in (frame.self, frame.result))
            frame = frame.caller
    vm.caches.outdate([CONSTANTS])
    rehash(vm, tables)
    return other
