"""Binding arguments to parameters, for every call that is more than a row of required arguments."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from evilpy.compiler.iseq import Parameters
from evilpy.heap.arrays import ary_values, new_array
from evilpy.heap.errors import Raise
from evilpy.heap.hashes import hash_items, new_hash
from evilpy.heap.heap import Value
from evilpy.vm.conversions import inspect, try_convert
from structs.ruby26 import T_ARRAY, Qnil, Qundef
lazy from evilpy.vm.code import Code
lazy from evilpy.vm.machine import Machine


def arity_error(given: int, least: int, most: int | None, note: str = "") -> Raise:
    expected = f"{least}+" if most is None else least if least == most else f"{least}..{most}"
    return Raise("ArgumentError", f"wrong number of arguments (given {given}, expected {expected}{note})")


def keyword_error(vm: Machine, problem: str, keys: list[Value]) -> Raise:
    names = ", ".join(inspect(vm, key) for key in keys)
    return Raise("ArgumentError", f"{problem} keyword{'s' * (len(keys) > 1)}: {names}")


def bind(vm: Machine, code: Code, arguments: list[Value], block: Value, keywords: bool, strict: bool) -> list[Value]:
    """A new frame's variables. A proc is not strict: it spreads a lone Array, pads with nil and drops the surplus."""
    parameters = code.iseq.parameters
    if keywords and parameters.no_keywords:
        raise Raise("ArgumentError", "no keywords accepted")
    takes_keywords = bool(parameters.keywords or parameters.kwrest)
    given = arguments[-1] if keywords and takes_keywords else 0
    positional = arguments[:-1] if given else arguments
    if not strict and parameters.spreads and len(positional) == 1 and not keywords:
        vm.keep(block)
        array = try_convert(vm, vm.keep(positional[0]), T_ARRAY, "to_ary")
        positional = positional if array == Qnil else ary_values(vm, array)
    if strict:
        check_count(parameters, len(positional), bool(given))
    variables = bind_positional(parameters, positional, Qnil, Qundef, partial(new_array, vm))
    if takes_keywords:
        variables += _bind_keywords(vm, code, dict(hash_items(vm, given)) if given else {})
    if parameters.block:
        variables.append(block)
    return variables + [Qnil] * (len(code.iseq.locals) - len(variables))


def check_count(parameters: Parameters, count: int, has_keywords: bool) -> None:
    least = parameters.lead + parameters.post
    most = None if parameters.rest else least + parameters.optional
    if count < least or (most is not None and count > most):
        required = [] if has_keywords else [name for name, is_required in parameters.keywords if is_required]
        note = f"; required keyword{'s' * (len(required) > 1)}: {', '.join(required)}" if required else ""
        raise arity_error(count, least, most, note)


def bind_positional[T](
    parameters: Parameters, values: list[T], nil: T, undef: T, array: Callable[[list[T]], T]
) -> list[T]:
    """The optimiser binds its own stand-ins for values with this too."""
    lead, optional, post = parameters.lead, parameters.optional, parameters.post
    values = values + [nil] * (lead + post - len(values))
    taken = min(len(values) - post, lead + optional)
    variables = values[:taken] + [undef] * (lead + optional - taken)
    if parameters.rest:
        variables.append(array(values[taken : len(values) - post]))
        taken = len(values) - post
    return variables + values[taken : taken + post]


def _bind_keywords(vm: Machine, code: Code, given: dict[Value, Value]) -> list[Value]:
    parameters = code.iseq.parameters
    required = (
        key for key, (_, is_required) in zip(code.keyword_symbols, parameters.keywords, strict=True) if is_required
    )
    if missing := [key for key in required if key not in given]:
        raise keyword_error(vm, "missing", missing)
    variables = [given.pop(key, Qundef) for key in code.keyword_symbols]
    if parameters.kwrest:
        variables.append(new_hash(vm, given.items()))
    elif given:
        raise keyword_error(vm, "unknown", list(given))
    return variables
