"""The structs that Python and the shim both read, and the memory of the process that they lie in."""

from __future__ import annotations

import ctypes
import struct

from structs.c import VALUE, Scalar, Struct, long
from structs.layout import fields, offsetof

MOST_ARGUMENTS = 15  # of a method, as in CRuby
MOST_WORDS = 7  # of an API function

# The whole address space, so that a pointer from C is an index. Nothing checks it: C code is trusted.
HOST = memoryview((ctypes.c_char * (1 << 57)).from_address(0)).cast("B")


def _pointer(c_type: str) -> Scalar:
    return Scalar(c_type, "q")


evilpy_method = Struct(
    "struct evilpy_method",
    "function" / _pointer("evilpy_function"),
    "arity" / long,
    "handle" / long,  # in vm.functions
)

# One call of an API function. It lies at the low end of the C stack that the collector must scan.
evilpy_request = Struct(
    "struct evilpy_request",
    "index" / long,
    "stack_end" / _pointer("void *"),
    "method" / _pointer("const struct evilpy_method *"),
    "self" / VALUE,
    "is_done" / long,
    "result" / long,
    "words" / long[MOST_WORDS],
)

# What ties one extension to its VM.
evilpy_link = Struct(
    "struct evilpy_link",
    "base" / _pointer("char *"),
    "size" / Scalar("VALUE", "q"),
    "watched" / long,  # whether pointers into the heap must be asked for
    "has_run" / long,
    "answer" / _pointer("evilpy_answer"),
    "interrupt" / _pointer("long *"),
    "marks" / _pointer("char *"),
    "marked" / _pointer("VALUE *"),
    "marked_count" / long,
    "trap" / Scalar("VALUE", "q"),
)

# The addresses that Python needs of things that have no exported name.
evilpy_exports = Struct(
    "struct evilpy_exports",
    "link" / _pointer("struct evilpy_link *"),
    "default_free" / _pointer("RUBY_DATA_FUNC"),
    "globals_start" / _pointer("char *"),
    "globals_end" / _pointer("char *"),
)

REQUEST_HEAD = struct.Struct("<4q")
REQUEST_OUTCOME = offsetof(evilpy_request, "is_done")
REQUEST_WORDS = offsetof(evilpy_request, "words")


def mirror(declaration: Struct) -> type[ctypes.Structure]:
    """A ctypes struct for a declaration whose members are all words."""
    members = [(leaf.path, ctypes.c_int64) for leaf in fields(declaration)]
    return type(declaration.c_type, (ctypes.Structure,), {"_fields_": members})


Exports, Link, Method = map(mirror, (evilpy_exports, evilpy_link, evilpy_method))


def read_words(address: int, count: int) -> list[int]:
    return HOST[address : address + 8 * count].cast("q").tolist() if count > 0 else []


def read_word(address: int) -> int:
    return read_words(address, 1)[0]


def write(address: int, word: int, code: str = "q") -> None:
    """Stores through a pointer that C may have left null, to say that it does not want the answer."""
    if address:
        struct.pack_into(code, HOST, address, word)


def read_bytes(address: int, size: int) -> bytes:
    return bytes(HOST[address : address + size])
