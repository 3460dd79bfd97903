"""Any object: its class, its variables, conversions, and the names of things."""

from __future__ import annotations

from typing import NoReturn

from evilpy.cext.api.calls import rb_obj_call_init_kw
from evilpy.cext.api.hashes import C_INT, ST_STOP
from evilpy.cext.boundary import Call
from evilpy.cext.core_methods import call_core
from evilpy.cext.link import read_word
from evilpy.cext.signatures import (
    ANY_COUNT,
    Buffer,
    Callback,
    Encoding,
    Id,
    IdName,
    Int,
    Module,
    Mutable,
    NameId,
    ToString,
    Truth,
    Unsigned,
    ValuePointer,
    Values,
    Word,
    api,
    constructor,
    declare,
    forward,
    forward_module,
    wrong_type,
)
from evilpy.core.objects.copying import copy_variables
from evilpy.core.objects.kernel import freeze_
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_text, str_text
from evilpy.heap.values import is_frozen, is_immediate, type_of
from evilpy.model import ivars
from evilpy.model.classes import any_to_s, class_name
from evilpy.model.hierarchy import is_kind_of, is_module, obj_class
from evilpy.model.symbols import scope_of
from evilpy.vm import conversions
from evilpy.vm.machine import Machine
from evilpy.vm.objects import allocate
from structs import ruby26
from structs.ruby26 import T_ARRAY, T_HASH, T_STRING, T_SYMBOL, TYPE_NAMES, Qfalse, Qnil, Qundef

EXPECTED = {ruby26.T_FIXNUM: "Integer", ruby26.T_BIGNUM: "Integer", ruby26.T_MATCH: "MatchData"}
EXPECTED |= {ruby26.T_NIL: "nil", ruby26.T_TRUE: "true", ruby26.T_FALSE: "false"}

# Types and classes


@api
def rb_check_type(vm: Machine, value: Value, kind: Int) -> None:
    if type_of(vm, value) != kind:
        rb_unexpected_type(vm, value, kind)


@api
def rb_unexpected_type(vm: Machine, value: Value, kind: Int) -> NoReturn:
    raise wrong_type(vm, value, EXPECTED.get(kind) or TYPE_NAMES.get(kind, "T_UNKNOWN")[2:].capitalize())


@api
def rb_obj_class(vm: Machine, value: Value) -> Value:
    return obj_class(vm, value)


@api
def rb_obj_classname(vm: Machine, value: Value) -> str:
    return class_name(vm, value)


@api
def rb_obj_is_kind_of(vm: Machine, value: Value, module: Value) -> Truth:
    return is_kind_of(vm, value, conversions.to_module(vm, module))


@api
def rb_obj_is_instance_of(vm: Machine, value: Value, module: Value) -> Truth:
    return obj_class(vm, value) == conversions.to_module(vm, module)


@declare("rb_struct_alloc_noinit", collects=True)
def rb_obj_alloc(vm: Machine, klass: Module) -> Value:
    return allocate(vm, klass)


@constructor
def rb_class_new_instance(call: Call, arguments: Values, klass: Module) -> Value:
    return rb_class_new_instance_kw(call, arguments, klass, False)


@constructor
def rb_class_new_instance_kw(call: Call, arguments: Values, klass: Module, keywords: bool) -> Value:
    instance = allocate(call.vm, klass)
    rb_obj_call_init_kw(call, instance, arguments, keywords)
    return instance


@api
def rb_obj_freeze(vm: Machine, value: Value) -> Value:
    return freeze_(vm, value)


@api
def rb_obj_frozen_p(vm: Machine, value: Value) -> Truth:
    return is_frozen(vm, value)


@api
def rb_obj_hide(vm: Machine, value: Value) -> Value:
    return rb_obj_reveal(vm, value, 0)


@api
def rb_obj_reveal(vm: Machine, value: Value, klass: Value) -> Value:
    if not is_immediate(value):
        vm.klass[value] = klass
    return value


@api
def rb_equal(vm: Machine, value: Value, other: Value) -> Truth:
    return conversions.equal(vm, value, other)


@api
def rb_eql(vm: Machine, value: Value, other: Value) -> bool:
    return value == other or vm.call_eql(value, other)


@api
def rb_cmpint(vm: Machine, result: Value, value: Value, other: Value) -> Int:
    return conversions.comparison_sign(vm, result, value, other)


forward("Kernel", 0, rb_obj_dup="dup", rb_obj_clone="clone", rb_obj_id="object_id")
forward("Kernel", 0, rb_obj_instance_variables="instance_variables", rb_memory_id="object_id")
forward("Kernel", 1, rb_obj_init_copy="initialize_copy")
forward("Kernel", 1, rb_obj_method="method", rb_obj_remove_instance_variable="remove_instance_variable")
forward("Kernel", ANY_COUNT, rb_obj_singleton_methods="singleton_methods")

# Conversions


@api
def rb_inspect(vm: Machine, value: Value) -> Value:
    return conversions.as_string(vm, vm.call(value, "inspect"))


@api
def rb_obj_as_string(vm: Machine, value: Value) -> Value:
    return conversions.as_string(vm, value)


@api
def rb_any_to_s(vm: Machine, value: Value) -> Value:
    return new_text(vm, any_to_s(vm, value))


@api
def rb_check_convert_type(vm: Machine, value: Value, kind: Int, name: str, method: str) -> Value:
    result = value if type_of(vm, value) == kind else conversions.check_call(vm, value, method)
    if result in (Qundef, Qnil):
        return Qnil
    if type_of(vm, result) != kind:
        raise conversions.wrong_result(vm, value, name, method, result)
    return result


@api
def rb_convert_type(vm: Machine, value: Value, kind: Int, name: str, method: str) -> Value:
    result = value if type_of(vm, value) == kind else conversions.check_call(vm, value, method)
    if result == Qundef and method in ("to_int", "to_ary", "to_str", "to_sym", "to_hash", "to_proc", "to_io"):
        raise conversions.no_conversion(vm, value, name)
    if result == Qundef:
        raise Raise("TypeError", f"can't convert {conversions.describe(vm, value)} into {name}")
    if type_of(vm, result) != kind:
        raise conversions.wrong_result(vm, value, name, method, result)
    return result


@api
def rb_check_string_type(vm: Machine, value: Value) -> Value:
    return conversions.try_convert(vm, value, T_STRING, "to_str")


@api
def rb_check_array_type(vm: Machine, value: Value) -> Value:
    return conversions.try_convert(vm, value, T_ARRAY, "to_ary")


@api
def rb_check_hash_type(vm: Machine, value: Value) -> Value:
    return conversions.try_convert(vm, value, T_HASH, "to_hash")


forward_module("Kernel", 1, rb_String="String", rb_Array="Array", rb_Hash="Hash")
forward_module("Kernel", 1, rb_Integer="Integer", rb_Float="Float")

# Symbols


@api
def rb_intern(vm: Machine, name: NameId) -> Id:
    return name


@api
def rb_intern2(vm: Machine, name: Buffer) -> IdName:
    return name.decode(errors="surrogateescape")


@api
def rb_intern3(vm: Machine, name: Buffer, encoding: Encoding) -> IdName:
    return rb_intern2(vm, name)


@api
def rb_intern_str(vm: Machine, name: ToString) -> IdName:
    return str_text(vm, name)


@api
def rb_to_id(vm: Machine, name: Value) -> IdName:
    return conversions.to_name(vm, name)


@api
def rb_check_id(vm: Machine, place: ValuePointer) -> Id:
    return vm.known_id(conversions.to_name(vm, read_word(place)))


@api
def rb_check_id_cstr(vm: Machine, name: Buffer, encoding: Encoding) -> Id:
    return vm.known_id(rb_intern2(vm, name))


@api
def rb_check_symbol(vm: Machine, place: ValuePointer) -> Value:
    return rb_id2sym(vm, rb_check_id(vm, place))


@api
def rb_check_symbol_cstr(vm: Machine, name: Buffer, encoding: Encoding) -> Value:
    return rb_id2sym(vm, rb_check_id_cstr(vm, name, encoding))


@api
def rb_id_attrset(vm: Machine, name: IdName) -> IdName:
    return name if scope_of(name) == ruby26.ID_ATTRSET else f"{name}="


@api
def rb_to_symbol(vm: Machine, name: Value) -> Value:
    return vm.dynamic_symbol(conversions.to_name(vm, name))


@api
def rb_id2sym(vm: Machine, name: Id) -> Value:
    return vm.id_symbol(name) if name else Qnil


@api
def rb_sym2id(vm: Machine, symbol: Value) -> Id:
    return vm.symbol_id(_symbol(vm, symbol))


@api
def rb_sym2str(vm: Machine, symbol: Value) -> Value:
    return vm.symbol_string(_symbol(vm, symbol))


def _symbol(vm: Machine, value: Value) -> Value:
    if type_of(vm, value) != T_SYMBOL:
        raise wrong_type(vm, value, "symbol")
    return value


@api
def rb_id2name(vm: Machine, name: Id) -> str | None:
    return vm.id_name(name) if name else None


@api
def rb_id2str(vm: Machine, name: Id) -> Value:
    return vm.symbol_string(vm.id_symbol(name)) if name else Qfalse


@api
def rb_is_local_id(vm: Machine, name: IdName) -> bool:
    return scope_of(name) == ruby26.ID_LOCAL


@api
def rb_is_const_id(vm: Machine, name: IdName) -> bool:
    return scope_of(name) == ruby26.ID_CONST


@api
def rb_is_instance_id(vm: Machine, name: IdName) -> bool:
    return scope_of(name) == ruby26.ID_INSTANCE


@api
def rb_is_class_id(vm: Machine, name: IdName) -> bool:
    return scope_of(name) == ruby26.ID_CLASS


forward("Symbol", 0, rb_sym_to_s="to_s", rb_sym_to_proc="to_proc")

# Variables. A name with no @ is one that Ruby code cannot see.


@declare("rb_attr_get")
def rb_ivar_get(vm: Machine, value: Value, name: Id) -> Value:
    return Qnil if is_immediate(value) else ivars.ivar_get(vm, value, name)


@api
def rb_ivar_set(vm: Machine, value: Mutable, name: Id, content: Value) -> Value:
    ivars.ivar_set(vm, value, name, content)
    return content


@api
def rb_ivar_defined(vm: Machine, value: Value, name: Id) -> Truth:
    return not is_immediate(value) and ivars.ivar_lookup(vm, value, name) != Qundef


@api
def rb_iv_get(vm: Machine, value: Value, name: NameId) -> Value:
    return rb_ivar_get(vm, value, name)


@api
def rb_iv_set(vm: Machine, value: Mutable, name: NameId, content: Value) -> Value:
    return rb_ivar_set(vm, value, name, content)


def _visible_ivars(vm: Machine, value: Value) -> list[tuple[int, Value]]:
    items = [] if is_immediate(value) else ivars.ivar_items(vm, value)
    return [item for item in items if ivars.is_instance_id(item[0]) or not is_module(vm, value)]


@api
def rb_ivar_count(vm: Machine, value: Value) -> Unsigned:
    return len(_visible_ivars(vm, value))


@api
def rb_ivar_foreach(call: Call, value: Value, function: Callback, data: Word) -> None:
    for name, content in _visible_ivars(call.vm, value):
        if call.inner("an iterator").run(function, name, (call.vm.keep(content), data)) & C_INT == ST_STOP:
            break


@api
def rb_copy_generic_ivar(vm: Machine, copy: Mutable, original: Value) -> None:
    copy_variables(vm, copy, original)


@api
def rb_obj_method_arity(vm: Machine, value: Value, name: Id) -> Int:
    return call_core(vm, "Method", "arity", call_core(vm, "Kernel", "method", value, vm.id_symbol(name))) >> 1
