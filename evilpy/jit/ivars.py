"""Instance variables, at the index that the class's version vouches for.

Where an object keeps them, its form, is guessed from how many names its class has, and guarded. An object that was
just made has a known form, which is followed as it grows.
"""

from __future__ import annotations

from typing import NamedTuple

from evilpy.heap.heap import WORD
from evilpy.heap.st import st_find_identical, st_lookup
from evilpy.heap.values import has_type
from evilpy.jit.builder import FORM
from evilpy.jit.ir import BOOL, Node
from evilpy.jit.operands import family, real
from evilpy.jit.profile import BOXED
from evilpy.jit.snapshots import Operand
from evilpy.jit.translator import Generic, Translator
from evilpy.model.classes import allocator_of
from evilpy.model.hierarchy import ext_of, inherits, real_class
from evilpy.model.ivars import (
    EMBEDDED,
    NO_INDEX,
    ROW,
    cacheable_index,
    embed_object,
    grow_object,
    is_instance_id,
    ivar_row,
    object_ivar_get,
    object_ivar_set,
)
from structs.ruby26 import FL_FREEZE, ROBJECT_EMBED, ROBJECT_EMBED_LEN_MAX, T_MASK, T_OBJECT, Qundef


class Form(NamedTuple):
    values: Node | None
    length: int
    is_exact: bool  # or else there may be more


EMPTY = Form(None, 0, True)


def _index(t: Translator, kind: int, name: int) -> tuple[int, int]:
    vm = t.vm
    if kind in t.tags or kind & BOXED:
        raise Generic
    t.assert_version(kind)
    return cacheable_index(vm, kind, real_class(vm, kind), name)


def _place_in_row(t: Translator, owner: Node, kind: int, name: int, index: int) -> Node | None:
    """For an object that is not a plain one."""
    vm = t.vm
    if allocator_of(vm, real_class(vm, kind)) == T_OBJECT:
        return None
    row = t.kernels.call(ivar_row, owner, t.const(not is_instance_id(name), BOOL))
    t.guard(t.op("slt", t.const(index), t.read(vm.gen_ivtbl_numiv, row)), "kernel")  # no row reads as an empty one
    return t.op("add", row, ROW + index * WORD)


def _form(t: Translator, owner: Node, table: int, index: int) -> Form | None:
    """None where objects of the class have been seen to differ."""
    vm, form = t.vm, t.path.memory.get((FORM, owner))
    if form and (index < form.length or form.is_exact):
        return form  # type: ignore[no-any-return]
    if vm.tampered or table in t.compiler.irregular_tables or t.activation.code.iseq.name == "initialize":
        t.guard(t.kernels.call(has_type, owner, T_OBJECT), "kernel")
        return None
    count, reason = vm.st_num_entries[table], f"form {table}"
    is_embedded = count <= ROBJECT_EMBED_LEN_MAX
    flags = t.op("and", t.read(vm.flags, owner), T_MASK | ROBJECT_EMBED)
    fits = t.op("eq", flags, T_OBJECT | ROBJECT_EMBED * is_embedded)
    if is_embedded:
        t.guard(fits, reason)
        form = Form(t.op("add", owner, EMBEDDED), ROBJECT_EMBED_LEN_MAX, True)
    else:
        t.guard(t.op("and", fits, t.op("slt", t.const(count - 1), t.read(vm.RObject_numiv, owner))), reason)
        form = Form(t.read(vm.RObject_ivptr, owner), count, False)
    t.path.memory[FORM, owner] = form
    return form


def existing_entry(t: Translator, table: Node, name: int) -> Node:
    """Of a variable in a table by name. Adding one is the interpreter's business."""
    entry: Node = t.kernels.call(st_find_identical, table, name)
    t.guard(t.negate(t.op("eq", entry, 0)), "kernel")
    return entry


def expect_unfrozen(t: Translator, owner: Node) -> None:
    t.guard(t.op("eq", t.op("and", t.read(t.vm.flags, owner), FL_FREEZE), 0), "kernel")


def _class_table(t: Translator, owner: Operand, kind: int) -> Node | None:
    """A class or a module keeps its own variables in a table by name."""
    vm = t.vm
    if kind in t.tags or kind & BOXED or not inherits(vm, kind, vm.cModule):
        return None
    return t.read(vm.ext_iv_tbl, t.kernels.call(ext_of, real(t, owner)))


def get_ivar(t: Translator, holder: Operand, kind: int, name: int) -> Operand:
    vm = t.vm
    if names := _class_table(t, holder, kind):
        word = t.kernels.call(st_lookup, names, name)
        return t.select(t.op("eq", word, Qundef), t.nil, word)
    table, index = _index(t, kind, name)
    if index == NO_INDEX:
        return t.nil
    owner = real(t, holder)
    if place := _place_in_row(t, owner, kind, name, index):
        word = t.read(vm.word, place)
        return t.select(t.op("eq", word, Qundef), t.nil, word)
    key = ("ivar", index), owner, 0
    if key not in t.path.memory:
        form = _form(t, owner, table, index)
        if not form:
            value = t.kernels.inline(object_ivar_get, [vm, owner, t.const(index)])
        elif form.values and index < form.length:
            word = t.load(family(t, vm.word, "ivar", index), t.offset(form.values, index))
            value = t.select(t.op("eq", word, Qundef), t.nil, word)
        else:
            value = t.nil
        t.path.memory[key] = value
    found: Operand = t.path.memory[key]
    return found


def set_ivar(t: Translator, holder: Operand, kind: int, name: int, value: Operand) -> None:
    vm = t.vm
    names = _class_table(t, holder, kind)
    table, index = (0, 0) if names else _index(t, kind, name)
    if index == NO_INDEX:
        raise Generic
    owner, word = real(t, holder), real(t, value)
    expect_unfrozen(t, owner)
    if names:
        t.store(t.field(vm.entry_record), existing_entry(t, names, name), word)
        return
    if place := _place_in_row(t, owner, kind, name, index):
        t.store(t.field(vm.word), place, word)
        return
    form = _form(t, owner, table, index)
    if form and index >= form.length:
        form = _grow(t, owner, form, table, index)
    if form and form.values:
        t.store(family(t, vm.word, "ivar", index), t.offset(form.values, index), word)
        t.path.memory.pop((("ivar", index), owner, 0), None)
    else:
        t.kernels.call(object_ivar_set, owner, index, word, table)
    t.path.memory[("ivar", index), owner, 0] = value if isinstance(value, Node) else word


def _grow(t: Translator, owner: Node, form: Form, table: int, index: int) -> Form:
    vm = t.vm
    if form is EMPTY and index < ROBJECT_EMBED_LEN_MAX:
        t.kernels.call(embed_object, owner)
        form = Form(t.op("add", owner, EMBEDDED), ROBJECT_EMBED_LEN_MAX, True)
    else:
        count = max(vm.st_num_entries[table], index + 1)
        t.kernels.call(grow_object, owner, index, count, table)
        form = Form(t.read(vm.RObject_ivptr, owner), count, True)
    t.path.memory[FORM, owner] = form
    return form


def note_new_object(t: Translator, owner: Node) -> None:
    t.path.memory[FORM, owner] = EMPTY
