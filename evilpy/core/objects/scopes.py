"""Running code in a chosen scope, and looking at the caller's: the evals, Binding and their kin.

context              self       default definee
class C, class_eval  C          C
obj.instance_eval    obj        obj.singleton_class
eval                 unchanged  unchanged
"""

from __future__ import annotations

from evilpy.compiler.iseq import IT, Iseq
from evilpy.core.objects.copying import copy_variables, freeze_clone
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.records import is_data
from evilpy.heap.strings import str_bytes, str_text
from evilpy.heap.values import fixnum
from evilpy.model.classes import class_name
from evilpy.model.constants import const_store
from evilpy.model.symbols import scope_of
from evilpy.vm.arguments import arity_error
from evilpy.vm.builtins import Bytes, Int, Name, builtin
from evilpy.vm.code import load_iseq
from evilpy.vm.conversions import inspect, to_long, to_str
from evilpy.vm.definitions import default_visibility
from evilpy.vm.evaluation import binding_data, binding_of, new_binding, start_eval, top_binding
from evilpy.vm.exceptions import name_error
from evilpy.vm.frames import Frame, block_to_proc, capture, copy_cref, env_chain, find_variable, new_cref, new_env
from evilpy.vm.invocation import start_block
from evilpy.vm.machine import Machine
from structs.evilvm import CREF_PUSHED_BY_EVAL, CREF_SINGLETON, DATA_BINDING
from structs.ruby26 import ID_LOCAL, Qnil

NUMBERED_PARAMETERS = [f"_{number}" for number in range(1, 10)]


def install(vm: Machine) -> None:
    const_store(vm, vm.cObject, vm.intern("TOPLEVEL_BINDING"), top_binding(vm))


def _eval_path(vm: Machine, path: str | None) -> str:
    return f"(eval at {vm.location()})" if path is None else path


def _exec_under(vm: Machine, self: Value, flags: int, arguments: list[Value], block: Value, keywords: bool) -> Value:
    ep = 0 if block == Qnil else vm.block_ep[block]
    cref = new_cref(vm, self, vm.env_cref[ep], flags | CREF_PUSHED_BY_EVAL) if ep else 0
    return start_block(vm, block, arguments, Qnil, keywords, self, cref)


def _eval_under(vm: Machine, self: Value, flags: int, arguments: tuple[Value, ...], block: Value) -> Value:
    """Text, unlike a block, also looks for constants in the new scope."""
    if block != Qnil:
        if arguments:
            raise arity_error(len(arguments), 0, 0)
        return _exec_under(vm, self, flags, [self], block, False)
    if not 1 <= len(arguments) <= 3:
        raise arity_error(len(arguments), 1, 3)
    text, path, line = list(arguments) + [Qnil, fixnum(1)][len(arguments) - 1 :]
    source, caller = str_bytes(vm, to_str(vm, text)), vm.caller()
    file = _eval_path(vm, None if path == Qnil else str_text(vm, to_str(vm, path)))
    cref = new_cref(vm, self, caller.cref, flags)
    return start_eval(vm, source, binding_of(vm, caller), file, to_long(vm, line), self, cref)


@builtin("BasicObject#instance_eval")
def instance_eval(vm: Machine, self: Value, *arguments: Value, block: Value) -> Value:
    return _eval_under(vm, self, CREF_SINGLETON, arguments, block)


@builtin("BasicObject#instance_exec")
def instance_exec(vm: Machine, self: Value, *arguments: Value, block: Value, keywords: bool) -> Value:
    return _exec_under(vm, self, CREF_SINGLETON, list(arguments), block, keywords)


@builtin("Module#module_eval", "Module#class_eval")
def module_eval(vm: Machine, self: Value, *arguments: Value, block: Value) -> Value:
    return _eval_under(vm, self, 0, arguments, block)


@builtin("Module#module_exec", "Module#class_exec")
def module_exec(vm: Machine, self: Value, *arguments: Value, block: Value, keywords: bool) -> Value:
    return _exec_under(vm, self, 0, list(arguments), block, keywords)


@builtin("Kernel.#eval")
def eval_(
    vm: Machine, self: Value, source: Bytes, binding: Value = Qnil, path: str | None = None, line: Int = 1
) -> Value:
    if binding != Qnil and not is_data(vm, binding, DATA_BINDING):
        raise Raise("TypeError", f"wrong argument type {class_name(vm, binding)} (expected binding)")
    return binding_eval(vm, binding_of(vm, vm.caller()) if binding == Qnil else binding, source, path, line)


# The caller's scope


@builtin("Kernel.#binding")
def binding_(vm: Machine, self: Value, *, caller: Frame) -> Value:
    return binding_of(vm, caller)


@builtin("Kernel.#block_given?")
def is_block_given(vm: Machine, self: Value, *, caller: Frame) -> bool:
    return caller.block != Qnil


@builtin("Kernel.#__method__")
def method_name(vm: Machine, self: Value, *, caller: Frame) -> Value:
    return vm.id_symbol(vm.def_original_id[vm.me_def[caller.entry]]) if caller.entry else Qnil


@builtin("Kernel.#__callee__")
def callee_name(vm: Machine, self: Value, *, caller: Frame) -> Value:
    return vm.id_symbol(vm.me_called_id[caller.entry]) if caller.entry else Qnil


def _variable_names(vm: Machine, ep: int) -> list[Value]:
    names = dict.fromkeys(name for _, iseq in env_chain(vm, ep) for name in iseq.locals)
    return [vm.symbol(name) for name in names if scope_of(name) == ID_LOCAL and name not in NUMBERED_PARAMETERS]


@builtin("Kernel.#local_variables")
def local_variables(vm: Machine, self: Value, *, caller: Frame) -> list[Value]:
    return _variable_names(vm, capture(vm, caller))


# Binding


def _environment(vm: Machine, binding: Value) -> int:
    return vm.binding_ep[binding_data(vm, binding)]


@builtin("Binding#eval")
def binding_eval(vm: Machine, self: Value, source: Bytes, path: str | None = None, line: Int = 1) -> Value:
    """A bare `private` in the text ends with the text."""
    started = start_eval(vm, source, self, _eval_path(vm, path), line)
    frame = vm.frame
    frame.cref = copy_cref(vm, frame.cref, default_visibility(vm, frame))
    if frame.env:
        vm.env_cref[frame.env] = frame.cref
    return started


@builtin("Binding#receiver")
def receiver(vm: Machine, self: Value) -> Value:
    return vm.env_self[_environment(vm, self)]


@builtin("Binding#source_location")
def source_location(vm: Machine, self: Value) -> list[Value]:
    data = binding_data(vm, self)
    return [vm.binding_path[data], fixnum(vm.binding_first_lineno[data])]


@builtin("Binding#local_variables")
def binding_variables(vm: Machine, self: Value) -> list[Value]:
    return _variable_names(vm, _environment(vm, self))


def _variable_address(vm: Machine, binding: Value, name: str) -> int:
    if scope_of(name) != ID_LOCAL:
        raise name_error(vm, f"wrong local variable name '{name}' for {inspect(vm, binding)}", name, binding)
    if name in NUMBERED_PARAMETERS:
        raise name_error(vm, f"numbered parameter '{name}' is not a local variable", name, binding)
    return find_variable(vm, _environment(vm, binding), name)


@builtin("Binding#local_variable_defined?")
def is_variable_defined(vm: Machine, self: Value, name: Name) -> bool:
    return _variable_address(vm, self, name) != 0


@builtin("Binding#local_variable_get")
def local_variable_get(vm: Machine, self: Value, name: Name) -> Value:
    if address := _variable_address(vm, self, name):
        return block_to_proc(vm, vm.word[address])
    raise name_error(vm, f"local variable '{name}' is not defined for {inspect(vm, self)}", name, self)


@builtin("Binding#local_variable_set")
def local_variable_set(vm: Machine, self: Value, name: Name, value: Value) -> Value:
    vm.word[_variable_address(vm, self, name) or _add_variable(vm, self, name)] = value
    return value


def _implicit_parameters(vm: Machine, binding: Value) -> dict[str, Value]:
    ep, iseq = next(scope for scope in env_chain(vm, _environment(vm, binding)) if scope[1].kind != "eval")
    names = [name for name in iseq.locals if name == IT or name in NUMBERED_PARAMETERS]
    return {name.lstrip("%"): vm.word[find_variable(vm, ep, name)] for name in names}


@builtin("Binding#implicit_parameters")
def implicit_parameters(vm: Machine, self: Value) -> list[Value]:
    return [vm.symbol(name) for name in _implicit_parameters(vm, self)]


@builtin("Binding#implicit_parameter_defined?")
def is_implicit_parameter_defined(vm: Machine, self: Value, name: Name) -> bool:
    if name != "it" and name not in NUMBERED_PARAMETERS:
        raise name_error(vm, f"'{name}' is not an implicit parameter", name, self)
    return name in _implicit_parameters(vm, self)


@builtin("Binding#implicit_parameter_get")
def implicit_parameter_get(vm: Machine, self: Value, name: Name) -> Value:
    if not is_implicit_parameter_defined(vm, self, name):
        raise name_error(vm, f"implicit parameter '{name}' is not defined for {inspect(vm, self)}", name, self)
    return _implicit_parameters(vm, self)[name]


def _add_variable(vm: Machine, binding: Value, name: str) -> int:
    """An environment cannot grow, so the Binding moves into a new one inside it."""
    outer, around = next(env_chain(vm, _environment(vm, binding)))
    iseq = load_iseq(vm, Iseq("eval", around.name, around.path, around.line, (), (name,)))
    ep = vm.binding_ep[binding_data(vm, binding)] = new_env(vm, 1, outer, iseq, vm.env_self[outer])
    for column in (vm.env_block, vm.env_me, vm.env_defined_class, vm.env_cref):
        column[ep] = column[outer]
    return find_variable(vm, ep, name)


@builtin("Binding#dup")
def binding_dup(vm: Machine, self: Value) -> Value:
    data = binding_data(vm, self)
    copy = new_binding(vm, vm.binding_ep[data], str_text(vm, vm.binding_path[data]), vm.binding_first_lineno[data])
    return copy_variables(vm, copy, self)


@builtin("Binding#clone")
def binding_clone(vm: Machine, self: Value) -> Value:
    return freeze_clone(vm, binding_dup(vm, self), self, Qnil)
