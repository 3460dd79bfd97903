"""How core methods are written in Python. Annotations do the checking, so that a builtin is only its own logic.

    @builtin("String#center")
    def center(vm: Machine, self: Value, width: Int, padding: Bytes = b" ") -> str: ...

- A name is `Class#method`, `Class.method` or, for a module function, `Module.#method`.
- Each parameter's annotation converts its argument, and the result's converts the result. `X | None` also takes or
  gives nil. Defaults and `*rest` set the arity, and keyword-only parameters are Ruby's keywords.
- Keyword-only parameters called `block`, `caller` and `keywords` get the block or nil, the calling frame, and whether
  the last argument is a Hash of keywords.
- To call on without growing Python's stack, return what `start_call` or `start_block` returns.
- A `@primitive` has no receiver. The Ruby half of the core library calls it as `Primitive.name(...)`.
- A builtin that is also a `@kernel` runs as machine code in the native tier.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from inspect import CO_VARARGS
from types import FunctionType
from typing import Annotated, Any, NamedTuple, cast

from evilpy.heap.arrays import new_array
from evilpy.heap.hashes import hash_items
from evilpy.heap.heap import Value
from evilpy.heap.numbers import new_float, new_integer
from evilpy.heap.strings import BINARY, US_ASCII, new_string, new_text, str_bytes, str_text
from evilpy.heap.values import is_truthy
from evilpy.vm import conversions
from evilpy.vm.arguments import arity_error, keyword_error
from structs.ruby26 import Qfalse, Qnil, Qtrue
lazy from evilpy.vm.machine import Machine

type Converter = Callable[[Machine, Any], Any]


class Conversion(NamedTuple):
    argument: Converter | None = None
    result: Converter | None = None


def _to_bytes(vm: Machine, value: Value) -> bytes:
    return str_bytes(vm, conversions.to_str(vm, value))


def _to_text(vm: Machine, value: Value) -> str:
    return str_text(vm, conversions.to_str(vm, value))


type Int = Annotated[int, Conversion(conversions.to_long, new_integer)]
type BigInt = Annotated[int, Conversion(conversions.to_int, new_integer)]
type Bytes = Annotated[bytes, Conversion(_to_bytes, lambda vm, data: new_string(vm, data, BINARY))]
type Ascii = Annotated[str, Conversion(_to_text, lambda vm, text: new_text(vm, text, US_ASCII))]
type Name = Annotated[str, Conversion(conversions.to_name, lambda vm, name: vm.symbol(name))]
type StringValue = Annotated[Value, Conversion(conversions.to_str)]
type ArrayValue = Annotated[Value, Conversion(conversions.to_ary)]
type HashValue = Annotated[Value, Conversion(conversions.to_hash)]
type ModuleValue = Annotated[Value, Conversion(conversions.to_module)]
type Mutable = Annotated[Value, Conversion(conversions.check_frozen)]

PLAIN_CONVERSIONS = {
    "Value": Conversion(),
    "NoReturn": Conversion(),
    "None": Conversion(None, lambda vm, nothing: Qnil),
    "bool": Conversion(lambda vm, value: is_truthy(value), lambda vm, truth: Qtrue if truth else Qfalse),
    "float": Conversion(conversions.to_real, new_float),
    "str": Conversion(_to_text, new_text),
    "list[Value]": Conversion(None, new_array),
}
INJECTED = ("block", "caller", "keywords")
OR_NIL = " | None"


def conversion_named(function: FunctionType, name: str) -> Conversion:
    conversion: Conversion = PLAIN_CONVERSIONS.get(name) or function.__globals__[name].__value__.__metadata__[0]
    return conversion


def _conversion(function: FunctionType, parameter: str) -> Conversion:
    annotation = function.__annotations__[parameter]
    name = annotation.removesuffix(OR_NIL)
    argument, result = conversion_named(function, name)
    if name == annotation:
        return Conversion(argument, result)
    return Conversion(
        lambda vm, value: None if value == Qnil else argument(vm, value) if argument else value,
        lambda vm, value: Qnil if value is None else result(vm, value) if result else value,
    )


class Builtin:
    """A Python function as a method's body. Its annotations are read on the first call, to keep start-up short."""

    def __init__(self, function: Callable[..., object], has_receiver: bool) -> None:
        self.function = cast("FunctionType", function)
        code = function.__code__
        self.has_receiver = has_receiver
        self.positional = code.co_varnames[1 : code.co_argcount]
        self.keyword_only = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
        self.rest = code.co_varnames[code.co_argcount + code.co_kwonlyargcount] if code.co_flags & CO_VARARGS else ""
        self.keywords = [name for name in self.keyword_only if name not in INJECTED]
        self.most = len(self.positional) - has_receiver
        self.least = self.most - len(function.__defaults__ or ())
        self.argc = self.least if self.least == self.most and not self.rest and not self.keywords else -1

    @property
    def label(self) -> str:
        return f"{self.function.__module__}.{self.function.__name__}"

    @cached_property
    def conversions(self) -> dict[str, Conversion]:
        names = (*self.positional, *self.keywords, *filter(None, [self.rest]), "return")
        return {name: _conversion(self.function, name) for name in names}

    @cached_property
    def _converters(self) -> list[tuple[int, Converter]]:
        converters = (self.conversions[name].argument for name in self.positional)
        return [(index, converter) for index, converter in enumerate(converters) if converter]

    def call(self, vm: Machine, receiver: Value, arguments: list[Value], block: Value, keywords: bool) -> Value:
        values = [receiver, *arguments] if self.has_receiver else arguments.copy()
        named = self._named(vm, values, block, keywords) if self.keyword_only else None
        count = len(values) - self.has_receiver
        if count < self.least or (count > self.most and not self.rest):
            raise arity_error(count, self.least, None if self.rest else self.most)
        for index, converter in self._converters:
            if index < len(values):
                values[index] = converter(vm, values[index])
        if self.rest and (convert_rest := self.conversions[self.rest].argument):
            values[len(self.positional) :] = [convert_rest(vm, value) for value in values[len(self.positional) :]]
        result: Value = self.function(vm, *values, **named) if named else self.function(vm, *values)
        convert_result = self.conversions["return"].result
        return convert_result(vm, result) if convert_result else result

    def _named(self, vm: Machine, values: list[Value], block: Value, keywords: bool) -> dict[str, object]:
        named: dict[str, object] = {}
        if "block" in self.keyword_only:
            named["block"] = block
        if "keywords" in self.keyword_only:
            named["keywords"] = keywords
        if "caller" in self.keyword_only:
            named["caller"] = vm.caller()
        if keywords and self.keywords:
            given = dict(hash_items(vm, values.pop()))
            for name in self.keywords:
                if (value := given.pop(vm.symbol(name), None)) is not None:
                    converter = self.conversions[name].argument
                    named[name] = converter(vm, value) if converter else value
            if given:
                raise keyword_error(vm, "unknown", list(given))
        return named


class CoreMethod(NamedTuple):
    """A method of the core library's Ruby half. It is compiled on its first call, and looks like a C function."""

    source: str
    path: str
    line: int
    scope: Value


class Declaration(NamedTuple):
    names: tuple[str, ...]
    body: Builtin
    private: bool


DECLARATIONS: defaultdict[str, list[Declaration]] = defaultdict(list)  # by Python module
PRIMITIVES: dict[str, Builtin] = {}


def builtin[Function: Callable[..., object]](*names: str, private: bool = False) -> Callable[[Function], Function]:
    def declare(function: Function) -> Function:
        DECLARATIONS[function.__module__].append(Declaration(names, Builtin(function, has_receiver=True), private))
        return function

    return declare


def primitive[Function: Callable[..., object]](function: Function) -> Function:
    if function.__name__ in PRIMITIVES:
        raise ValueError(f"two primitives are called {function.__name__}")
    PRIMITIVES[function.__name__] = Builtin(function, has_receiver=False)
    return function
