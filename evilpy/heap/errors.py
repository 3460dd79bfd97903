"""The Python exceptions that carry Ruby's errors up to the interpreter."""

from __future__ import annotations

lazy from evilpy.heap.heap import Edit


class Unwind(Exception):
    """Leaves Ruby frames, running their ensure clauses on the way."""


class Raise(Unwind):
    """A Ruby exception. The interpreter makes the object, so any layer can raise one by its class's name.

    `fields` are VALUEs for the object's hidden instance variables, such as a NameError's `name` and `recv`.
    """

    def __init__(self, class_name: str, message: str, **fields: int) -> None:
        super().__init__(message)
        self.class_name = class_name
        self.message = message
        self.fields = fields
        self.exception = 0

    @classmethod
    def of(cls, exception: int) -> Raise:
        error = cls("", "")
        error.exception = exception
        return error


class Corruption(Raise):
    """The heap does not hold what its layout promises. Ruby and the Python API see it as HeapFault.

    `address` is the object, or else the table or word, whose `field` holds the bad `value`.
    """

    def __init__(self, address: int, field: str, value: int, problem: str) -> None:
        super().__init__("HeapFault", f"{address:#x}: {field} is {value % (1 << 64):#x}, {problem}")
        self.address = address
        self.field = field
        self.value = value
        self.problem = problem
        self.explained = False
        self.edit: Edit | None = None  # the write to blame, once the fault is explained


class Refusal(Raise):
    """A named edit that would damage the heap."""


class ImmediateExit(Raise):
    """`exit!`: a SystemExit that the program's rescue and ensure clauses do not see."""


def not_supported(feature: str) -> Raise:
    return Raise("NotImplementedError", f"{feature} is not supported by evilpy")
