"""The instruction set: what each instruction takes from the operand stack and leaves on it.

Comments give the operand in brackets, then the stack before and after, with its top on the right.
"""

from collections.abc import Callable
from typing import Any

from evilpy.compiler.iseq import CallInfo, Instruction

BRANCHES = frozenset({"jump", "branchif", "branchunless", "branchnil"})  # the operand is an instruction's index
TERMINATORS = frozenset({"jump", "leave", "throw"})  # the next instruction does not follow

# Calls with an instruction of their own, by method name and argument count. Their operand is the call's CallInfo.
SPECIALIZED = {
    ("+", 1): "opt_plus",
    ("-", 1): "opt_minus",
    ("*", 1): "opt_mult",
    ("/", 1): "opt_div",
    ("%", 1): "opt_mod",
    ("==", 1): "opt_eq",
    ("!=", 1): "opt_neq",
    ("<", 1): "opt_lt",
    ("<=", 1): "opt_le",
    (">", 1): "opt_gt",
    (">=", 1): "opt_ge",
    ("<<", 1): "opt_ltlt",
    ("&", 1): "opt_and",
    ("|", 1): "opt_or",
    ("[]", 1): "opt_aref",
    ("[]=", 2): "opt_aset",
    ("length", 0): "opt_length",
    ("size", 0): "opt_size",
    ("empty?", 0): "opt_empty_p",
    ("succ", 0): "opt_succ",
    ("!", 0): "opt_not",
}

_FIXED = {
    "nop": (0, 0),
    "putnil": (0, 1),
    "putself": (0, 1),
    "putobject": (0, 1),  # (Constant) a Str is the interned, frozen string
    "putstring": (0, 1),  # (Str) -> a fresh string
    "duparray": (0, 1),  # (ArrayOf) -> a fresh array
    "putspecialobject": (0, 1),  # ("cbase" | "const_base" | "object") -> where methods go | constants go | Object
    "pop": (1, 0),
    "dup": (1, 2),
    "swap": (2, 2),
    "objtostring": (1, 1),  # (CallInfo) value -> value.to_s
    "anytostring": (2, 1),  # value, text -> text if it is a string, else the default description of value
    "intern": (1, 1),  # string -> symbol
    "toregexp": (1, 1),  # (option letters) string -> regexp
    "once": (0, 1),  # (Iseq) -> what the block gave the first time
    "splatarray": (1, 1),  # value -> [*value]
    "concattoarray": (2, 1),  # array, value -> array with *value appended
    "newrange": (2, 1),  # (exclusive) first, last -> range
    "newlambda": (0, 1),  # (Iseq)
    "getlocal": (0, 1),  # (Local)
    "setlocal": (1, 0),
    "getblockparam": (0, 1),  # (Local) -> the &block parameter as a Proc, or nil
    "getblockparamproxy": (0, 1),  # (Local) -> the same without making a Proc: only to test it or to pass it on
    "checkkeyword": (0, 1),  # (slot) -> whether that optional or keyword parameter was passed
    "getinstancevariable": (0, 1),  # (name)
    "setinstancevariable": (1, 0),
    "getclassvariable": (0, 1),
    "setclassvariable": (1, 0),
    "getglobal": (0, 1),
    "setglobal": (1, 0),
    "getspecial": (0, 1),  # (n) -> $n
    "opt_getconstant_path": (0, 1),  # (name) looked up lexically
    "getconstant": (1, 1),  # (name) module -> value
    "setconstant": (2, 0),  # (name) value, module ->
    "defined": (1, 1),  # (kind, name) where to look -> true or false
    "defineclass": (2, 1),  # (ClassInfo) module or object, superclass or nil -> the body's value
    "definemethod": (0, 0),  # (name, Iseq)
    "definesmethod": (1, 0),  # (name, Iseq) object ->
    "opt_str_freeze": (0, 1),  # (Str, CallInfo) "text".freeze
    "opt_str_uminus": (0, 1),  # (Str, CallInfo) -"text"
    "checkmatch": (2, 1),  # ("when" | "case" | "rescue") value, array of patterns -> whether one matches
    "jump": (0, 0),
    "branchif": (1, 0),
    "branchunless": (1, 0),
    "branchnil": (1, 0),
    "leave": (1, 0),  # whatever lies below the value is dropped with the frame
    "throw": (1, 0),  # ("break" | "return" | "again") "again" resumes the unwind that a catch entry stopped
    **{name: (argc + 1, 1) for (_, argc), name in SPECIALIZED.items()},
}


def _call(call: CallInfo) -> tuple[int, int]:
    return call.operands + 1, 1


def _call_without_receiver(call: CallInfo) -> tuple[int, int]:
    return call.operands, 1


def _gather(count: int) -> tuple[int, int]:
    return count, 1


_BY_OPERAND: dict[str, Callable[[Any], tuple[int, int]]] = {
    "dupn": lambda count: (count, 2 * count),
    "topn": lambda index: (index + 1, index + 2),  # copies the value `index` below the top
    "setn": lambda index: (index + 1, index + 1),  # overwrites it with the top
    "adjuststack": lambda count: (count, 0),
    "opt_reverse": lambda count: (count, count),
    "concatstrings": _gather,
    "newarray": _gather,
    "newhash": _gather,  # the count includes keys and values
    "pushtoarray": lambda count: (count + 1, 1),
    "expandarray": lambda shape: (1, sum(shape)),  # (before, splat, after) the first element ends on top
    "send": _call,
    "opt_send_without_block": _call,
    "invokesuper": _call,
    "invokeblock": _call_without_receiver,
    "invokebuiltin": _call_without_receiver,
    "opt_newarray_send": lambda pair: (pair[0] + pair[1].argc, 1),  # (count, CallInfo) [a, b].max with no array
}


def stack_effect(instruction: Instruction) -> tuple[int, int]:
    """How many values an instruction pops, and how many it then pushes."""
    return _FIXED.get(instruction.name) or _BY_OPERAND[instruction.name](instruction.operand)
