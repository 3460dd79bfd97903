"""Monkey-patch detection: one bit for each core class in one word for each basic operator.

Instructions such as opt_plus skip the call while the bit is clear. Whenever what a watched name means for a core class
changes, by whatever route, its bit is set. Nothing clears it but a write to the flag itself.
"""

from __future__ import annotations

from evilpy.heap.errors import Corruption
from evilpy.heap.heap import STATE, Value
from evilpy.model.lookup import find_method
from evilpy.model.methods import DEFINITION_SIZE
from evilpy.model.model import Model
from structs.evilvm import BASIC_OPERATORS
from structs.ruby26 import REDEFINED_OP_BITS

FLAG_SIZE = 2
_METHODS = "+ - * / % == === < <= << [] []= length size empty? succ > >= ! != =~ freeze -@ max min call & | hash pack"
OPERATOR_NAMES = dict(zip(BASIC_OPERATORS, _METHODS.split(), strict=True))
_ARITHMETIC = ("PLUS", "MINUS", "MULT", "DIV", "MOD", "EQ", "EQQ", "NEQ", "LT", "LE", "GT", "GE")
_SIZES = ("LENGTH", "SIZE", "EMPTY_P")
WATCHED = {
    "Integer": (*_ARITHMETIC, "SUCC", "AND", "OR"),
    "Float": _ARITHMETIC,
    "String": ("PLUS", "EQ", "EQQ", "NEQ", "LTLT", *_SIZES, "SUCC", "MATCH", "FREEZE", "UMINUS"),
    "Array": ("PLUS", "LTLT", "AREF", "ASET", *_SIZES, "MAX", "MIN", "HASH", "PACK"),
    "Hash": ("AREF", "ASET", *_SIZES),
    "Symbol": ("EQ", "EQQ", "NEQ"),
    "Regexp": ("MATCH",),
    "NilClass": ("EQQ", "NOT"),
    "TrueClass": ("EQQ", "NOT"),
    "FalseClass": ("EQQ", "NOT"),
    "Proc": ("CALL",),
}


def flag_address(operator: str) -> int:
    """Indexes the column `vm_redefined_flag`."""
    return STATE + BASIC_OPERATORS.index(operator) * FLAG_SIZE


def class_bit(class_name: str) -> int:
    return 1 << REDEFINED_OP_BITS[class_name]


class OperatorWatch:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.classes: dict[Value, str] = {getattr(model, f"c{name}"): name for name in WATCHED}
        self.set_by: dict[tuple[str, str], str] = {}  # by class and operator: where the bit was set
        self._meanings: dict[tuple[Value, str], object] = {}
        self.accept_current()
        model.caches.listeners.append(self._recheck)

    def accept_current(self) -> None:
        """Takes the methods as they now are for the ones that the flags describe."""
        for klass, name in self.classes.items():
            for operator in WATCHED[name]:
                self._meanings[klass, operator] = self._meaning(klass, operator)

    def _meaning(self, klass: Value, operator: str) -> object:
        model = self.model
        try:
            method = find_method(model, klass, model.intern(OPERATOR_NAMES[operator]))
        except Corruption, IndexError:
            return None  # the call that takes the slow path will report it
        return method and (method.visible_entry, method.visibility, model.read(method.definition, DEFINITION_SIZE))

    def _recheck(self, outdated: set[Value]) -> None:
        for klass in outdated & self.classes.keys():
            name = self.classes[klass]
            for operator in WATCHED[name]:
                meaning = self._meaning(klass, operator)
                if meaning != self._meanings[klass, operator]:
                    self._meanings[klass, operator] = meaning
                    self.model.vm_redefined_flag[flag_address(operator)] |= class_bit(name)
                    self.set_by[name, operator] = self.model.location()
