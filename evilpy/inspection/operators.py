"""Which basic operators have been redefined for which classes, as the interpreter's fast paths see it."""

from __future__ import annotations

from evilpy.inspection import names, parts
from evilpy.inspection.chain import method
from evilpy.inspection.heap import Heap
from evilpy.inspection.results import InspectionError, Operators, Redefinition
from structs.ruby26 import REDEFINED_OP_BITS

_SPELLINGS = {
    "PLUS": "+",
    "MINUS": "-",
    "MULT": "*",
    "DIV": "/",
    "MOD": "%",
    "UMINUS": "-@",
    "AND": "&",
    "OR": "|",
    "EQ": "==",
    "EQQ": "===",
    "NEQ": "!=",
    "NOT": "!",
    "MATCH": "=~",
    "CMP": "<=>",
    "AREF": "[]",
    "ASET": "[]=",
    "LT": "<",
    "LE": "<=",
    "GT": ">",
    "GE": ">=",
    "LTLT": "<<",
    "GTGT": ">>",
}
NO_FLAGS = "Which operators are redefined: from 3.3 on, finding those flags needs a libruby that is not stripped."


def _set_by(heap: Heap, class_name: str, operator: str) -> str:
    for link in names.ancestry(heap, names.constants(heap, heap.anchors["cObject"]).get(class_name, 0)):
        if entry := dict(names.class_table(heap, link, "m_tbl", parts.METHODS)).get(operator):
            found = method(heap, operator, entry)
            return f"{found.owner}#{operator} ({found.code or found.type})"
    return ""


def redefined_operators(heap: Heap) -> Operators:
    address, flags = heap.redefined_flags(), list(heap.basic_operators)
    data = heap.memory.read(address, 2 * len(flags))
    if not address or not data:
        raise InspectionError(f"not available here. {NO_FLAGS}")
    operators = [_SPELLINGS.get(flag, flag.lower().replace("_p", "?")) for flag in flags]
    matrix = [[bool(word >> bit & 1) for bit in REDEFINED_OP_BITS.values()] for word in memoryview(data).cast("H")]
    redefined = [
        Redefinition(operator, flag, class_name, _set_by(heap, class_name, operator))
        for flag, operator, row in zip(flags, operators, matrix, strict=True)
        for class_name, is_set in zip(REDEFINED_OP_BITS, row, strict=True)
        if is_set
    ]
    return Operators(address, flags, operators, list(REDEFINED_OP_BITS), matrix, redefined)
