"""Plain data, from Python to Ruby and back. No Ruby code runs for it."""

from __future__ import annotations

from collections.abc import Callable

from evilpy.heap.arrays import ary_push, ary_values, new_array
from evilpy.heap.hashes import hash_items, hash_store, new_hash
from evilpy.heap.heap import Value
from evilpy.heap.numbers import float_value, integer_value, new_float, new_integer
from evilpy.heap.strings import BINARY, new_string, new_text, str_bytes, str_encoding, str_text
from evilpy.heap.values import boolean, is_immediate, type_of
from evilpy.model.hierarchy import class_of
from evilpy.vm.machine import Machine
from structs import ruby26 as c
lazy from evilpy.api.ref import Ref


class Symbol(str):
    """A Ruby Symbol. It equals the str of its name, and becomes a Symbol again on its way back."""

    __slots__ = ()


def to_ruby(vm: Machine, item: object, value_of: Callable[[object], Value], made: dict[int, Value]) -> Value:
    """`value_of` answers for whatever is not plain data. `made` lets containers share, and contain themselves."""
    match item:
        case None:
            return c.Qnil
        case bool():
            return boolean(item)
        case int():
            return new_integer(vm, int(item))
        case float():
            return new_float(vm, item)
        case Symbol():
            return vm.symbol(str(item))
        case str():
            return new_text(vm, item)
        case bytes() | bytearray():
            return new_string(vm, bytes(item), BINARY)
        case _ if id(item) in made:
            return made[id(item)]
        case list() | tuple():
            array = made[id(item)] = new_array(vm)
            for element in item:
                ary_push(vm, array, to_ruby(vm, element, value_of, made))
            return array
        case dict():
            table = made[id(item)] = new_hash(vm)
            for key, value in item.items():
                hash_store(vm, table, to_ruby(vm, key, value_of, made), to_ruby(vm, value, value_of, made))
            return table
    return value_of(item)


class ToPython:
    """nil, booleans, numbers, strings, symbols, arrays and hashes. Any other object stays a Ref."""

    def __init__(self, vm: Machine, ref: Callable[[Value], Ref]) -> None:
        self.vm = vm
        self.ref = ref
        self.made: dict[Value, object] = {}

    def __call__(self, value: Value) -> object:
        vm = self.vm
        class_of(vm, value)  # which refuses a wild word
        match type_of(vm, value):
            case _ if value in self.made:
                return self.made[value]
            case c.T_NIL:
                return None
            case c.T_TRUE | c.T_FALSE:
                return value == c.Qtrue
            case c.T_FIXNUM | c.T_BIGNUM:
                return integer_value(vm, value)
            case c.T_FLOAT:
                return float_value(vm, value)
            case c.T_SYMBOL:
                return Symbol(vm.symbol_name(value))
            case c.T_STRING:
                return str_bytes(vm, value) if str_encoding(vm, value) == BINARY else str_text(vm, value)
            case c.T_ARRAY:
                elements: list[object] = []
                self.made[value] = elements
                elements += map(self, ary_values(vm, value))
                return elements
            case c.T_HASH:
                return self._dictionary(value)
        return self.ref(value)

    def _dictionary(self, table: Value) -> dict[object, object]:
        pairs: dict[object, object] = {}
        self.made[table] = pairs
        for key, value in hash_items(self.vm, table):
            converted = self._key(key)
            # Python takes 1, 1.0 and true, or "a" and :a, for one key.
            pairs[self.ref(key) if converted in pairs else converted] = self(value)
        return pairs

    def _key(self, key: Value) -> object:
        kind = 0 if is_immediate(key) else type_of(self.vm, key)
        if kind == c.T_ARRAY:
            return tuple(map(self._key, ary_values(self.vm, key)))
        return self.ref(key) if kind == c.T_HASH else self(key)
