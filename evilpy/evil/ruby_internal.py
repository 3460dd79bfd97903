"""RubyInternal: the constants of CRuby's headers, and views of structs that read and write the heap.

A view keeps its Lvalue in hidden instance variables, with the declaration as an index into KINDS.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import construct

from evilpy.evil import lvalues
from evilpy.evil.lvalues import Lvalue
from evilpy.evil.methods import entries_of, entry_of, need_entry, set_entry, share_table
from evilpy.heap.allocator import new_object
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.numbers import integer_value, new_float, new_integer
from evilpy.heap.pages import is_object
from evilpy.heap.strings import new_text, str_text
from evilpy.heap.values import has_type, type_of
from evilpy.model.classes import class_note, new_class, set_class_note
from evilpy.model.constants import const_store
from evilpy.model.hierarchy import chain, is_kind_of, is_module, origin_of
from evilpy.model.ivars import ivar_lookup, ivar_set
from evilpy.vm.builtins import BigInt, Int, Name, builtin, primitive
from evilpy.vm.conversions import responds_to, to_int, to_name, to_real
from evilpy.vm.machine import Machine
from structs import evilvm, ruby26
from structs.c import Pointer, Reference, Struct, Union, char
from structs.layout import members, sizeof
from structs.ruby26 import Qnil, Qundef
lazy from evilpy.evil.reports import Reporter

SLOT_STRUCTS = {
    name: kind for name, kind in vars(ruby26).items() if name[0] == "R" and isinstance(kind, Struct | Union)
}
NAMED_STRUCTS = SLOT_STRUCTS | {"ST_TABLE": ruby26.st_table, "ST_TABLE_ENTRY": ruby26.st_table_entry}
CLASS_NAMES = {kind: name for name, kind in NAMED_STRUCTS.items()} | {ruby26.rb_method_entry_t: "MethodEntry"}


def _reach(kind: construct.Construct, found: dict[construct.Construct, None]) -> None:
    if kind not in found:
        found[kind] = None
        inner = [member for _, _, member in members(kind)] if isinstance(kind, Struct | Union) else []
        inner += [kind.subcon] if isinstance(kind, construct.Array) else []
        inner += [kind.to()] if isinstance(kind, Pointer) and kind.to else []
        for member in inner:
            _reach(member, found)


def _all_kinds() -> Iterator[construct.Construct]:
    found: dict[construct.Construct, None] = {}
    for kind in (*NAMED_STRUCTS.values(), *evilvm.IMEMO_STRUCTS.values(), *evilvm.DATA_STRUCTS.values()):
        _reach(kind, found)
    return iter(found)


KINDS = list(_all_kinds())


def install(vm: Machine) -> None:
    module, view = vm.core_class("RubyInternal"), vm.core_class("RubyInternal::View")
    constants = {name: value for name, value in vars(ruby26).items() if isinstance(value, int) and name[0].isupper()}
    constants |= {f"FL_USER{bit}": ruby26.fl_user(bit) for bit in range(20)}
    for name, number in constants.items():
        const_store(vm, module, vm.intern(name), new_integer(vm, number))
    for kind, name in CLASS_NAMES.items():
        klass = new_class(vm, view)
        set_class_note(vm, klass, "__kind__", new_integer(vm, KINDS.index(kind)))
        const_store(vm, module, vm.intern(name), klass)
    const_store(vm, module, vm.intern("RModule"), vm.core_class("RubyInternal::RClass"))


def _fill(vm: Machine, view: Value, lvalue: Lvalue, owner: Value) -> Value:
    """`owner` lives as long as the view."""
    numbers = {"kind": KINDS.index(lvalue.kind), "address": lvalue.address, "base": lvalue.base}
    hidden = {name: new_integer(vm, number) for name, number in numbers.items()}
    for name, value in (hidden | {"path": new_text(vm, lvalue.path), "owner": owner}).items():
        ivar_set(vm, view, vm.intern(name), value)
    return view


def _new_view(vm: Machine, lvalue: Lvalue, owner: Value, class_name: str = "") -> Value:
    klass = vm.core_class(f"RubyInternal::{class_name or CLASS_NAMES.get(lvalue.kind, 'View')}")
    return _fill(vm, new_object(vm, ruby26.T_OBJECT, klass), lvalue, owner)


def _hidden(vm: Machine, view: Value, name: str) -> Value:
    if (value := ivar_lookup(vm, view, vm.intern(name))) == Qundef:
        raise Raise("TypeError", "uninitialized view of a struct")
    return value


def _lvalue(vm: Machine, view: Value) -> Lvalue:
    kind, address, base = (integer_value(vm, _hidden(vm, view, name)) for name in ("kind", "address", "base"))
    return Lvalue(KINDS[kind], address, str_text(vm, _hidden(vm, view, "path")), base)


@primitive
def slot_view(vm: Machine, slot: Value) -> Value:
    return _new_view(vm, lvalues.slot_lvalue(vm, slot), slot)


def _kind_of_class(vm: Machine, klass: Value) -> construct.Construct:
    for link in chain(vm, klass):
        if (index := class_note(vm, link, "__kind__")) != Qundef:
            return KINDS[index >> 1]
    raise Raise("TypeError", "this class of view names no struct")


@builtin("RubyInternal::View#initialize")
def initialize(vm: Machine, self: Value, address: BigInt) -> Value:
    return _fill(vm, self, Lvalue(_kind_of_class(vm, vm.klass[self]), address), Qnil)


@builtin("RubyInternal::View.size")
def struct_size(vm: Machine, self: Value) -> Int:
    return sizeof(_kind_of_class(vm, self))


@builtin("RubyInternal::View#to_i", "RubyInternal::View#to_int")
def address_of(vm: Machine, self: Value) -> BigInt:
    return _lvalue(vm, self).address


@builtin("RubyInternal::View#inspect", "RubyInternal::View#to_s")
def inspect(vm: Machine, self: Value) -> str:
    lvalue = _lvalue(vm, self)
    if lvalue.kind is ruby26.RClass and has_type(vm, lvalue.address, ruby26.T_ICLASS):
        return Reporter(vm).label(lvalue.address)
    return f"#<{lvalues.summary(vm, lvalue)}>"


def _part(vm: Machine, view: Value, key: Value) -> Lvalue:
    lvalue = _lvalue(vm, view)
    if type_of(vm, key) not in (ruby26.T_SYMBOL, ruby26.T_STRING):
        return lvalues.element(lvalue, to_int(vm, key))
    if not lvalue.is_aggregate:
        raise Raise("NameError", f"{lvalue.path} has elements, not members")
    return lvalues.member(vm, lvalue, to_name(vm, key))


def _is_link(part: Lvalue) -> bool:
    return part.path.endswith(("basic.klass", "super")) or part.path == "klass"


@builtin("RubyInternal::View#[]")
def read(vm: Machine, self: Value, key: Value) -> Value:
    """A number, or else a view. As in evil.rb, `klass` and `super` lead on to the next struct, or to nil."""
    part, owner = _part(vm, self, key), _hidden(vm, self, "owner")
    if not part.is_number:
        return _new_view(vm, part, owner)
    number = lvalues.load(vm, part)
    if isinstance(number, float):
        return new_float(vm, number)
    if _is_link(part):
        return (
            _new_view(vm, Lvalue(ruby26.RClass, number), number if is_object(vm, number) else Qnil) if number else Qnil
        )
    if not isinstance(part.kind, Pointer):
        return new_integer(vm, number)
    if part.path == "m_tbl" and is_object(vm, part.base):
        link = origin_of(vm, part.base) if is_module(vm, part.base) else part.base
        return _new_view(vm, Lvalue(ruby26.RClass, link), link, "MethodTable")
    pointed = lvalues.target(vm, part)
    if pointed.kind is char:
        return vm.call(self, "pointer_to", new_integer(vm, number))
    return _new_view(vm, pointed, owner) if number else Qnil


@builtin("RubyInternal::View#[]=")
def write(vm: Machine, self: Value, key: Value, content: Value) -> Value:
    """Takes a number, anything that converts to one such as a pointer, or for a VALUE any other object itself."""
    part = _part(vm, self, key)
    if part.path == "m_tbl" and is_module(vm, part.base) and is_kind_of(vm, content, _table_class(vm)):
        share_table(vm, part.base, table_address(vm, content))
    elif part.is_number and part.kind.code == "d":
        lvalues.store(vm, part, to_real(vm, content))
    elif content == Qnil and (_is_link(part) or isinstance(part.kind, Pointer)):
        lvalues.store(vm, part, 0)
    elif isinstance(part.kind, Reference) and (
        type_of(vm, content) == ruby26.T_FLOAT or not responds_to(vm, content, "to_int")
    ):
        lvalues.store(vm, part, content)
    else:
        lvalues.store(vm, part, to_int(vm, content))
    return content


@primitive
def has_member(vm: Machine, view: Value, name: Name) -> bool:
    lvalue = _lvalue(vm, view)
    with suppress(Raise):
        return lvalue.is_aggregate and bool(lvalues.member(vm, lvalue, name.removesuffix("=")))
    return False


# A method table's view is of the class that points to it.


def _table_class(vm: Machine) -> Value:
    return vm.core_class("RubyInternal::MethodTable")


@builtin("RubyInternal::MethodTable#to_i", "RubyInternal::MethodTable#to_int")
def table_address(vm: Machine, self: Value) -> BigInt:
    return vm.RClass_m_tbl[_lvalue(vm, self).address]


@builtin("RubyInternal::MethodTable#struct")
def table_struct(vm: Machine, self: Value) -> Value:
    return _new_view(vm, lvalues.target(vm, lvalues.member(vm, _lvalue(vm, self), "m_tbl")), self)


@builtin("RubyInternal::MethodTable#keys")
def table_keys(vm: Machine, self: Value) -> list[Value]:
    return [vm.symbol(name) for name in entries_of(vm, table_address(vm, self))]


@builtin("RubyInternal::MethodTable#[]")
def table_entry(vm: Machine, self: Value, name: Name) -> Value:
    entry = entry_of(vm, table_address(vm, self), name)
    return slot_view(vm, entry) if entry else Qnil


@builtin("RubyInternal::MethodTable#[]=", "RubyInternal::MethodTable#store")
def table_store(vm: Machine, self: Value, name: Name, method: Value) -> Value:
    is_view = is_kind_of(vm, method, vm.core_class("RubyInternal::MethodEntry"))
    set_entry(vm, _lvalue(vm, self).address, name, need_entry(vm, address_of(vm, method) if is_view else method))
    return method


@builtin("RubyInternal::MethodTable#delete")
def table_delete(vm: Machine, self: Value, name: Name) -> Value:
    if (entry := table_entry(vm, self, name)) != Qnil:
        set_entry(vm, _lvalue(vm, self).address, name, 0)
    return entry
