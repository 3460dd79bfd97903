"""How the C API is written in Python. A function's annotations give its C declaration and convert its arguments.

    @api
    def rb_ary_push(vm: Machine, array: MutableArray, item: Value) -> Value: ...

- The first parameter is `vm: Machine`, or `call: Call` for a function that needs the running C method or its extension.
- An annotation may stand for two C parameters: `Buffer` is a pointer and a length, and `Values` a count and a pointer.
- `@constructor` is `@api` for a function that may collect before it starts, as one that allocates does in CRuby.
- `forward` and `forward_module` declare the functions that are nothing but a method of the core library.
- A name that starts with `evilpy_` is the slow half of a macro, or serves the shim.
"""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable
from functools import cached_property, partial
from typing import Annotated, Any, NamedTuple

from evilpy.cext.core_methods import call_core, call_kernel
from evilpy.cext.link import read_bytes, read_words
from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.pages import is_object
from evilpy.heap.strings import str_ptr
from evilpy.heap.values import has_type, is_immediate, signed
from evilpy.model.hierarchy import is_module
from evilpy.vm.conversions import check_frozen, describe, to_str
from evilpy.vm.machine import Machine
from structs.ruby26 import T_ARRAY, T_HASH, T_STRING, Qfalse, Qtrue
lazy from evilpy.cext.boundary import Call

ENCODING, FUNCTION = "rb_encoding *", "evilpy_function"


class CType(NamedTuple):
    """`argument` gets the Call and a word for each C parameter, and `result` the Call and what Python returned."""

    c_types: tuple[str, ...]
    argument: Callable[..., Any] | None = None
    result: Callable[[Call, Any], Any] | None = None


def alive(call: Call, value: Value) -> Value:
    if is_immediate(value) or is_object(call.vm, value):
        return value
    raise call.runtime.mistakes.not_an_object(call, value)


def wrong_type(vm: Machine, value: Value, expected: str) -> Raise:
    return Raise("TypeError", f"wrong argument type {describe(vm, value)} (expected {expected})")


def _typed(kind: int, name: str, is_changed: bool = False) -> CType:
    """CRuby would trust the caller, and crash."""

    def check(call: Call, value: Value) -> Value:
        if not has_type(call.vm, alive(call, value), kind):
            raise wrong_type(call.vm, value, name)
        return check_frozen(call.vm, value) if is_changed else value

    return CType(("VALUE",), check)


def _module(call: Call, value: Value) -> Value:
    if not is_module(call.vm, alive(call, value)):
        raise wrong_type(call.vm, value, "Class")
    return value


def _c_bytes(call: Call, pointer: int) -> bytes:
    if not pointer:
        raise Raise("ArgumentError", "NULL pointer given")
    return ctypes.string_at(pointer)


def _c_text(call: Call, pointer: int) -> str:
    return _c_bytes(call, pointer).decode(errors="surrogateescape")


def _lasting_text(call: Call, text: str) -> int:
    """The name of an ID lasts as long as the heap."""
    vm = call.vm
    return vm.memory.base + str_ptr(vm, vm.symbol_string(vm.id_symbol(vm.intern(text))))


def _buffer(call: Call, pointer: int, size: int) -> bytes:
    if size < 0:
        raise Raise("ArgumentError", "negative string size (or size too big)")
    if size > call.vm.limit:
        raise Raise("NoMemoryError", "failed to allocate memory")
    return read_bytes(pointer, size) if pointer else bytes(size)


def _values(call: Call, count: int, pointer: int) -> list[Value]:
    if count < 0:
        raise Raise("ArgumentError", "negative array size (or size too big)")
    return [alive(call, value) for value in read_words(pointer, count)]


def _id_name(call: Call, name: int) -> str:
    return call.vm.id_name(name)


# A VALUE that is not checked: what C passes along to its own callbacks can be any word.
type Word = Annotated[int, CType(("VALUE",))]
type Truth = Annotated[bool, CType(("VALUE",), None, lambda call, truth: Qtrue if truth else Qfalse)]
type Mutable = Annotated[Value, CType(("VALUE",), lambda call, value: check_frozen(call.vm, alive(call, value)))]
type Module = Annotated[Value, CType(("VALUE",), _module)]
type String = Annotated[Value, _typed(T_STRING, "String")]
type ToString = Annotated[Value, CType(("VALUE",), lambda call, value: to_str(call.vm, alive(call, value)))]
type Array = Annotated[Value, _typed(T_ARRAY, "Array")]
type Hash = Annotated[Value, _typed(T_HASH, "Hash")]
type MutableString = Annotated[Value, _typed(T_STRING, "String", is_changed=True)]
type MutableArray = Annotated[Value, _typed(T_ARRAY, "Array", is_changed=True)]
type MutableHash = Annotated[Value, _typed(T_HASH, "Hash", is_changed=True)]
type Id = Annotated[int, CType(("ID",))]
type IdName = Annotated[str, CType(("ID",), _id_name, lambda call, name: call.vm.intern(name))]
type NameId = Annotated[int, CType(("const char *",), lambda call, text: call.vm.intern(_c_text(call, text)))]
type Int = Annotated[int, CType(("int",))]
type Long = Annotated[int, CType(("long",))]
type Unsigned = Annotated[int, CType(("unsigned long",), None, lambda call, number: signed(number))]
type Encoding = Annotated[int, CType((ENCODING,))]  # its index, or -1 for a null result
type Buffer = Annotated[bytes, CType(("const char *", "long"), _buffer)]
type Values = Annotated[list[Value], CType(("int", "const VALUE *"), _values)]
type LongValues = Annotated[list[Value], CType(("long", "const VALUE *"), _values)]
type Callback = Annotated[int, CType((FUNCTION,))]
type Pointer = Annotated[int, CType(("const void *",))]
type CharPointer = Annotated[int, CType(("char *",))]
type ValuePointer = Annotated[int, CType(("VALUE *",))]
type IntPointer = Annotated[int, CType(("int *",))]
type LongPointer = Annotated[int, CType(("long *",))]

PLAIN_TYPES = {
    "Value": CType(("VALUE",), alive),
    "None": CType(("void",), None, lambda call, nothing: 0),
    "NoReturn": CType(("void",)),
    "bool": CType(("int",)),
    "float": CType(("double",)),
    "bytes": CType(("const char *",), _c_bytes),
    "str": CType(("const char *",), _c_text, _lasting_text),
    "str | None": CType(
        ("const char *",),
        lambda call, pointer: _c_text(call, pointer) if pointer else None,
        lambda call, text: 0 if text is None else _lasting_text(call, text),
    ),
}
CODES = {"double": "d", "unsigned long": "Q"}


def _c_type(annotation: str) -> CType:
    found: CType = PLAIN_TYPES.get(annotation) or globals()[annotation].__value__.__metadata__[0]
    return found


class ApiFunction:
    def __init__(
        self, names: tuple[str, ...], function: Callable[..., Any], annotations: dict[str, str], collects: bool = False
    ) -> None:
        self.name, *self.synonyms = names
        self.function = function
        self.collects = collects
        self.takes_call = "call" in annotations
        self.never_returns = annotations["return"] == "NoReturn"
        *self.parameters, self.result = map(_c_type, list(annotations.values())[1:])
        self.c_types = [c_type for parameter in self.parameters for c_type in parameter.c_types]

    @cached_property
    def words(self) -> struct.Struct:
        return struct.Struct("<" + "".join(CODES.get(c_type, "q") for c_type in self.c_types))

    @cached_property
    def outcome(self) -> struct.Struct:
        return struct.Struct("<qd" if self.result.c_types == ("double",) else "<qq")

    def convert(self, call: Call, words: tuple[Any, ...]) -> list[Any]:
        arguments, position = [], 0
        for c_types, argument, _ in self.parameters:
            if len(c_types) == 1:
                arguments.append(argument(call, words[position]) if argument else words[position])
            elif argument:
                arguments.append(argument(call, words[position], words[position + 1]))
            position += len(c_types)
        return arguments


DECLARED: list[ApiFunction] = []


def declare[Function: Callable[..., object]](*synonyms: str, collects: bool = False) -> Callable[[Function], Function]:
    def add(function: Function) -> Function:
        DECLARED.append(ApiFunction((function.__name__, *synonyms), function, function.__annotations__, collects))
        return function

    return add


api = declare()
constructor = declare(collects=True)
ANY_COUNT = -1


def _declare_each(parameters: list[str], body: Callable[..., Value], owner: str, methods: dict[str, str]) -> None:
    annotations = {"vm": "Machine", **{f"_{index}": kind for index, kind in enumerate(parameters)}, "return": "Value"}
    DECLARED.extend(ApiFunction((name,), partial(body, owner, each), annotations) for name, each in methods.items())


def forward(owner: str, count: int, **methods: str) -> None:
    """`VALUE name(VALUE self, VALUE...)` with `count` arguments, or `VALUE name(int argc, VALUE *argv, VALUE self)`."""
    if count == ANY_COUNT:
        _declare_each(["Values", "Value"], _forward_list, owner, methods)
    else:
        _declare_each(["Value"] * (count + 1), _forward, owner, methods)


def forward_module(owner: str, count: int, **methods: str) -> None:
    """`VALUE name(VALUE...)` with `count` arguments, for a method of the class or module itself."""
    _declare_each(["Value"] * count, _forward_to_module, owner, methods)


def _forward(owner: str, method: str, vm: Machine, receiver: Value, *arguments: Value) -> Value:
    return call_core(vm, owner, method, receiver, *arguments)


def _forward_list(owner: str, method: str, vm: Machine, arguments: list[Value], receiver: Value) -> Value:
    return call_core(vm, owner, method, receiver, *arguments)


def _forward_to_module(owner: str, method: str, vm: Machine, *arguments: Value) -> Value:
    if owner == "Kernel":
        return call_kernel(vm, method, *arguments)
    return vm.call(vm.core_class(owner), method, *arguments)
