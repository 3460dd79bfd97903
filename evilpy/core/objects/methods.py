"""Method and UnboundMethod: the result of a lookup, kept as an object. Later edits of the tables do not reach it."""

from __future__ import annotations

from evilpy.core.objects.signatures import Parameter, Signature, builtin_signature, iseq_signature
from evilpy.heap.arrays import ary_entry
from evilpy.heap.errors import Raise
from evilpy.heap.heap import WORD, Value
from evilpy.heap.records import data_alloc, is_data
from evilpy.heap.strings import str_text
from evilpy.heap.values import has_type
from evilpy.model.classes import attached_object, class_alloc, has_singleton, module_name
from evilpy.model.hierarchy import (
    class_of,
    inherits,
    is_kind_of,
    is_module,
    is_singleton,
    obj_class,
    origin_of,
    real_class,
    set_super,
    superclass,
)
from evilpy.model.ivars import ivar_get, ivar_lookup, ivar_set
from evilpy.model.lookup import CallableMethod, find_method, link_of, search_method
from evilpy.model.methods import ATTRSET, BMETHOD, CFUNC, ISEQ, PRIVATE, PUBLIC, new_definition, new_entry
from evilpy.vm import definitions
from evilpy.vm.builtins import Int, Name, builtin
from evilpy.vm.code import loaded_iseq
from evilpy.vm.conversions import basic_responds_to, inspect
from evilpy.vm.exceptions import name_error
from evilpy.vm.frames import proc_to_block
from evilpy.vm.invocation import start_method
from evilpy.vm.machine import Machine
from structs.evilvm import DATA_FIELDS
from structs.ruby26 import T_ARRAY, T_CLASS, T_ICLASS, T_MODULE, Qnil, Qtrue, Qundef


def _field(vm: Machine, holder: Value, name: str) -> Value:
    return ivar_lookup(vm, holder, vm.intern(name))


def wrap_method(vm: Machine, method: CallableMethod, klass: Value, receiver: Value = Qundef) -> Value:
    """`klass` is where the lookup started, and `iclass` the link where it ended."""
    holder = data_alloc(vm, vm.core_class("UnboundMethod" if receiver == Qundef else "Method"), DATA_FIELDS, WORD)
    fields = {"recv": receiver, "klass": klass, "iclass": method.defined_class}
    for name, value in {**fields, "me": method.visible_entry, "original_me": method.entry}.items():
        ivar_set(vm, holder, vm.intern(name), value)
    return holder


def is_method_object(vm: Machine, value: Value) -> bool:
    return is_data(vm, value, DATA_FIELDS) and _field(vm, value, "original_me") != Qundef


def method_of(vm: Machine, holder: Value) -> CallableMethod:
    if not is_method_object(vm, holder):
        raise Raise("TypeError", "uninitialized method object")
    return CallableMethod(vm, *(_field(vm, holder, name) for name in ("me", "original_me", "iclass")))


def _owner(vm: Machine, method: CallableMethod) -> Value:
    return vm.me_owner[method.visible_entry]


# Finding


def _stand_in(vm: Machine, klass: Value, name: str) -> CallableMethod:
    """For a name that only respond_to_missing? vouches for: an entry in no table, whose body calls method_missing."""
    body = vm.call(vm.core_class("RubyVM::Procs"), "missing", vm.symbol(name))
    ivar_set(vm, body, vm.intern("missing"), Qtrue)
    entry = new_entry(vm, klass, vm.intern(name), new_definition(vm, BMETHOD, vm.intern(name), body), PUBLIC)
    return CallableMethod(vm, entry, entry, klass)


def _check_public(vm: Machine, method: CallableMethod, klass: Value, name: str) -> CallableMethod:
    if method.visibility == PUBLIC:
        return method
    kind = "module" if has_type(vm, klass, T_MODULE) else "class"
    visibility = "private" if method.visibility == PRIVATE else "protected"
    raise name_error(vm, f"method '{name}' for {kind} '{module_name(vm, klass)}' is {visibility}", name, klass)


def _find_for(vm: Machine, receiver: Value, name: str, private_too: bool) -> CallableMethod:
    klass = class_of(vm, receiver)
    method = find_method(vm, klass, vm.intern(name))
    if method is None and basic_responds_to(vm, receiver, name, private_too):
        return _stand_in(vm, klass, name)
    if method is None:
        raise name_error(vm, f"undefined method '{name}' for class '{module_name(vm, klass)}'", name, klass)
    return method if private_too else _check_public(vm, method, klass, name)


@builtin("Kernel#method")
def method_(vm: Machine, self: Value, name: Name) -> Value:
    return wrap_method(vm, _find_for(vm, self, name, private_too=True), class_of(vm, self), self)


@builtin("Kernel#public_method")
def public_method(vm: Machine, self: Value, name: Name) -> Value:
    return wrap_method(vm, _find_for(vm, self, name, private_too=False), class_of(vm, self), self)


@builtin("Kernel#singleton_method")
def singleton_method(vm: Machine, self: Value, name: Name) -> Value:
    klass = class_of(vm, self)
    method = find_method(vm, klass, vm.intern(name)) if has_singleton(vm, self) else None
    if method is None or inherits(vm, superclass(vm, klass), _owner(vm, method)):
        raise name_error(vm, f"undefined singleton method '{name}' for {inspect(vm, self)}", name, self)
    return wrap_method(vm, method, klass, self)


@builtin("Module#instance_method")
def instance_method(vm: Machine, self: Value, name: Name) -> Value:
    return wrap_method(vm, definitions.instance_method(vm, self, vm.intern(name)), self)


@builtin("Module#public_instance_method")
def public_instance_method(vm: Machine, self: Value, name: Name) -> Value:
    return wrap_method(vm, _check_public(vm, definitions.instance_method(vm, self, vm.intern(name)), self, name), self)


@builtin("Method#super_method", "UnboundMethod#super_method")
def super_method(vm: Machine, self: Value) -> Value:
    method, klass = method_of(vm, self), _field(vm, self, "klass")
    start = vm.RClass_super[origin_of(vm, method.defined_class)]
    above = search_method(vm, klass, start, vm.def_original_id[method.definition])
    return wrap_method(vm, above, klass, _field(vm, self, "recv")) if above else Qnil


# Binding and calling


@builtin("Method#call", "Method#[]", "Method#===")
def method_call(vm: Machine, self: Value, *arguments: Value, block: Value, keywords: bool) -> Value:
    return start_method(vm, method_of(vm, self), _field(vm, self, "recv"), list(arguments), block, keywords)


@builtin("Method#unbind")
def unbind(vm: Machine, self: Value) -> Value:
    return wrap_method(vm, method_of(vm, self), _field(vm, self, "klass"))


def _rebound(vm: Machine, holder: Value, receiver: Value) -> CallableMethod:
    """The method as found in the receiver's chain, so that `super` goes on from there."""
    method, klass = method_of(vm, holder), class_of(vm, receiver)
    owner = vm.me_owner[method.entry]
    if has_type(vm, owner, T_CLASS) and not is_kind_of(vm, receiver, owner):
        if is_singleton(vm, owner):
            raise Raise("TypeError", "singleton method called for a different object")
        raise Raise("TypeError", f"bind argument must be an instance of {module_name(vm, owner)}")
    method.defined_class = link_of(vm, klass, owner)
    if not method.defined_class:  # a module's method binds to anything, as if the module came first in its chain
        method.defined_class = class_alloc(vm, T_ICLASS, owner)
        set_super(vm, method.defined_class, klass)
    return method


@builtin("UnboundMethod#bind")
def bind(vm: Machine, self: Value, receiver: Value) -> Value:
    return wrap_method(vm, _rebound(vm, self, receiver), class_of(vm, receiver), receiver)


@builtin("UnboundMethod#bind_call")
def bind_call(vm: Machine, self: Value, receiver: Value, *arguments: Value, block: Value, keywords: bool) -> Value:
    return start_method(vm, _rebound(vm, self, receiver), receiver, list(arguments), block, keywords)


# Describing


def method_behind(vm: Machine, block: Value) -> Value:
    """The Method whose to_proc made this block, or nil."""
    return ivar_get(vm, vm.block_proc[block], vm.intern("method"))


def block_signature(vm: Machine, block: Value) -> Signature:
    if not vm.block_ep[block]:
        return Signature([Parameter("req"), Parameter("rest")])
    if (method := method_behind(vm, block)) != Qnil:
        return _signature(vm, method)
    iseq = loaded_iseq(vm, vm.block_code[block]).iseq
    return builtin_signature(-1) if iseq.core and iseq.parameters.rest else iseq_signature(iseq)


def _signature(vm: Machine, holder: Value) -> Signature:
    method = method_of(vm, holder)
    body = vm.def_body[method.definition]
    if method.kind == ISEQ:
        return iseq_signature(loaded_iseq(vm, body).iseq)
    if method.kind == BMETHOD:
        return block_signature(vm, proc_to_block(vm, body))
    if method.kind == CFUNC:
        return builtin_signature(vm.def_argc[method.definition])
    signature, place = builtin_signature(method.kind == ATTRSET), vm.def_location[method.definition]
    if not has_type(vm, place, T_ARRAY):
        return signature
    return signature._replace(path=str_text(vm, ary_entry(vm, place, 0)), line=ary_entry(vm, place, 1) >> 1)


@builtin("Method#arity", "UnboundMethod#arity")
def arity(vm: Machine, self: Value) -> Int:
    return _signature(vm, self).arity()


@builtin("Method#parameters", "UnboundMethod#parameters")
def parameters(vm: Machine, self: Value) -> list[Value]:
    return _signature(vm, self).parameter_list(vm)


@builtin("Method#source_location", "UnboundMethod#source_location")
def source_location(vm: Machine, self: Value) -> list[Value] | None:
    return _signature(vm, self).location(vm)


@builtin("Method#name", "UnboundMethod#name")
def name_(vm: Machine, self: Value) -> Name:
    return vm.id_name(vm.me_called_id[method_of(vm, self).visible_entry])


@builtin("Method#original_name", "UnboundMethod#original_name")
def original_name(vm: Machine, self: Value) -> Name:
    return vm.id_name(vm.def_original_id[method_of(vm, self).definition])


@builtin("Method#owner", "UnboundMethod#owner")
def owner_(vm: Machine, self: Value) -> Value:
    return _owner(vm, method_of(vm, self))


@builtin("Method#receiver")
def receiver_(vm: Machine, self: Value) -> Value:
    return ivar_get(vm, self, vm.intern("recv"))


def _identity(vm: Machine, holder: Value) -> tuple[int, ...]:
    method = method_of(vm, holder)
    body = vm.def_body[method.definition]
    if method.kind == BMETHOD and ivar_get(vm, body, vm.intern("missing")) != Qnil:
        body = vm.def_original_id[method.definition]
    return _field(vm, holder, "recv"), vm.me_owner[method.entry], method.kind, body


@builtin("Method#==", "Method#eql?", "UnboundMethod#==", "UnboundMethod#eql?")
def is_equal(vm: Machine, self: Value, other: Value) -> bool:
    return is_method_object(vm, other) and _identity(vm, self) == _identity(vm, other)


@builtin("Method#hash", "UnboundMethod#hash")
def method_hash(vm: Machine, self: Value) -> Int:
    return hash(_identity(vm, self)) >> 2


def _home(vm: Machine, holder: Value) -> str:
    """`Dog(Animal)#` or `Dog.`: where the lookup started and, if that differs, where it ended."""
    receiver, klass = _field(vm, holder, "recv"), _field(vm, holder, "klass")
    owner = vm.me_owner[method_of(vm, holder).entry]
    if receiver == Qundef:
        return f"{inspect(vm, owner)}#"
    if is_singleton(vm, owner):
        start, end, separator = receiver, attached_object(vm, owner), "."
    else:
        start, end, separator = klass if is_module(vm, receiver) else real_class(vm, klass), owner, "#"
    return inspect(vm, start) + ("" if start == end else f"({inspect(vm, end)})") + separator


@builtin("Method#inspect", "Method#to_s", "UnboundMethod#inspect", "UnboundMethod#to_s")
def method_inspect(vm: Machine, self: Value) -> str:
    name, original, signature = name_(vm, self), original_name(vm, self), _signature(vm, self)
    label = name if name == original else f"{name}({original})"
    place = f" {signature.path}:{signature.line}" if signature.path else ""
    return f"#<{module_name(vm, obj_class(vm, self))}: {_home(vm, self)}{label}{signature.notation()}{place}>"
