"""Names: IDs, Symbols and interned strings. The heap holds the table; the dictionaries here only index it."""

from __future__ import annotations

import re
import string
from collections.abc import Callable
from typing import NamedTuple

from evilpy.heap.allocator import new_object
from evilpy.heap.arrays import ary_entry, ary_ptr, ary_push, hidden_array
from evilpy.heap.errors import Corruption
from evilpy.heap.hashing import str_hash
from evilpy.heap.heap import STATE, WORD, Heap, Value
from evilpy.heap.id_table import id_serial
from evilpy.heap.pages import is_object, verify_type
from evilpy.heap.strings import BINARY, US_ASCII, UTF_8, mark_interned, new_string, str_bytes, str_encoding, str_text
from structs import ruby26 as c
from structs.ruby26 import ID_ENTRY_UNIT, SPECIAL_SHIFT, SYMBOL_FLAG, T_MASK, T_STRING, T_SYMBOL, Qnil

# The parser's tokens are their own IDs: a punctuation mark is its character code, and the longer ones start at 128.
OPERATOR_IDS = {mark: ord(mark) for mark in string.punctuation if mark != "_"}
_LONG_OPERATORS = ".. ... +@ -@ ** <=> << >> <= >= == === != =~ !~ [] []="
OPERATOR_IDS |= {name: 128 + index for index, name in enumerate(_LONG_OPERATORS.split())}

_NAME = re.compile(r"(@@|@|\$|)((?:[^\W\d]|[^\0-\x7f])(?:\w|[^\0-\x7f])*)(=?)")
_SIGIL_SCOPES = {"@@": c.ID_CLASS, "@": c.ID_INSTANCE, "$": c.ID_GLOBAL}
_INTERNED = T_STRING | c.RSTRING_FSTR | c.FL_FREEZE


def scope_of(name: str) -> int:
    """Which kind of variable a name could be: ID_LOCAL, ID_CONST and so on, or ID_JUNK."""
    match = _NAME.fullmatch(name)
    if not match:
        return c.ID_GLOBAL if name.startswith("$") else c.ID_JUNK
    if match[3]:
        return c.ID_ATTRSET
    return _SIGIL_SCOPES.get(match[1]) or (c.ID_CONST if name[0].isupper() or name[0].istitle() else c.ID_LOCAL)


def _static_id(serial: int, name: str) -> int:
    return serial << c.ID_SCOPE_SHIFT | scope_of(name) | c.ID_STATIC_SYM


# These come first in every heap, so that kernels can name them.
_PRESERVED = "method_missing respond_to? respond_to_missing? to_a to_ary to_hash to_str __classpath__".split()
PRESERVED_IDS = {name: _static_id(serial, name) for serial, name in enumerate(_PRESERVED, c.tLAST_OP_ID + 1)}


class SavedNames(NamedTuple):
    count_of_ids: int
    newer: list[tuple[str, int]]  # names and IDs that the table lacks for now, newest first
    dynamic_symbols: dict[str, Value]


class SymbolTable(Heap):
    """A heap that can name things."""

    cSymbol = 0

    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self._ids: dict[str, int] = {}
        self._names: dict[int, tuple[str, int]] = {}  # by serial number: the name and the ID
        self._dynamic_symbols: dict[str, Value] = {}
        self._saved_dynamic: dict[str, Value] = {}
        self._fstrings: dict[tuple[bytes, int], Value] = {}
        self._replaced_fstrings: dict[tuple[bytes, int], Value] = {}

    def start_symbols(self) -> None:
        self.vm_ids[STATE] = hidden_array(self)
        self.vm_last_id[STATE] = c.tLAST_OP_ID
        for name, number in OPERATOR_IDS.items():
            self._register(name, number)
        for name in PRESERVED_IDS:
            self.intern(name)

    def intern(self, name: str) -> int:
        """The ID of a name, which is new if need be."""
        return self._ids.get(name) or self._new_id(name)

    def known_id(self, name: str) -> int:
        """The ID of a name, or 0 if nothing has that name."""
        return self._ids.get(name, 0)

    def id_name(self, name: int) -> str:
        return self._known(id_serial(name))[0]

    def serial_id(self, serial: int) -> int:
        """The whole ID for the serial number that an rb_id_table keeps."""
        return self._known(serial)[1]

    def id_symbol(self, name: int) -> Value:
        return self._dynamic_symbols.get(self.id_name(name)) or name << SPECIAL_SHIFT | SYMBOL_FLAG

    def symbol(self, name: str) -> Value:
        return self._dynamic_symbols.get(name) or self.intern(name) << SPECIAL_SHIFT | SYMBOL_FLAG

    def dynamic_symbol(self, name: str) -> Value:
        """String#to_sym: a name that no source text uses gets a slot, so that the collector can take it back."""
        if name in self._ids or name in self._dynamic_symbols:
            return self.keep(self.symbol(name))
        text = self._name_string(name)
        symbol = new_object(self, T_SYMBOL | c.FL_FREEZE | self.flags[text] & c.ENCODING_MASK, self.cSymbol)
        self.RSymbol_hashval[symbol] = str_hash(self, text)
        self.RSymbol_fstr[symbol] = text
        self._dynamic_symbols[name] = symbol
        return symbol

    def symbol_id(self, symbol: Value) -> int:
        return symbol >> SPECIAL_SHIFT if symbol & 0xFF == SYMBOL_FLAG else self.intern(self.symbol_name(symbol))

    def symbol_string(self, symbol: Value) -> Value:
        """The frozen String that holds a Symbol's name."""
        if symbol & 0xFF != SYMBOL_FLAG:
            verify_type(self, symbol, T_SYMBOL)
            return self.RSymbol_fstr[symbol]
        serial = id_serial(symbol >> SPECIAL_SHIFT)
        self._known(serial)
        return self._stored(serial, 0)

    def symbol_name(self, symbol: Value) -> str:
        if symbol & 0xFF == SYMBOL_FLAG:
            return self.id_name(symbol >> SPECIAL_SHIFT)
        return str_text(self, self.symbol_string(symbol))

    def all_symbols(self) -> list[Value]:
        return [self.symbol(name) for name in self._ids | self._dynamic_symbols]

    def fstring(self, data: bytes, encoding: int = UTF_8) -> Value:
        """The one frozen String with these bytes. Its flags and bytes decide whether a remembered one still is that."""
        for table in (self._fstrings, self._replaced_fstrings):
            known = table.get((data, encoding), 0)
            if (
                known
                and is_object(self, known)
                and self.flags[known] & (_INTERNED | T_MASK) == _INTERNED
                and self.klass[known] == self.cString
                and (str_encoding(self, known), str_bytes(self, known)) == (encoding, data)
            ):
                return self.keep(known)
        self._fstrings[data, encoding] = interned = mark_interned(self, new_string(self, data, encoding))
        return interned

    def replace_fstring(self, former: Value, interned: Value) -> None:
        """Another String takes over as the one with these bytes, until an undo."""
        key = str_bytes(self, interned), str_encoding(self, interned)
        self._fstrings[key], self._replaced_fstrings[key] = interned, former

    def prune_names(self, is_live: Callable[[Value], bool]) -> None:
        self._dynamic_symbols = {name: symbol for name, symbol in self._dynamic_symbols.items() if is_live(symbol)}
        if len(self._fstrings) > self.vm_live_slots[STATE]:
            self._fstrings = {key: interned for key, interned in self._fstrings.items() if is_live(interned)}

    def save_names(self) -> SavedNames:
        if self._saved_dynamic != self._dynamic_symbols:
            self._saved_dynamic = dict(self._dynamic_symbols)
        return SavedNames(len(self._names), [], self._saved_dynamic)

    def exchange_names(self, saved: SavedNames) -> SavedNames:
        """Goes with an undo of the heap's bytes, and gives the way back. It reads none of them: they may be bad."""
        back = self.save_names()
        while len(self._names) > saved.count_of_ids:
            back.newer.append(self._names.popitem()[1])
            del self._ids[back.newer[-1][0]]
        for name, number in reversed(saved.newer):
            self._ids[name], self._names[id_serial(number)] = number, (name, number)
        self._dynamic_symbols = dict(saved.dynamic_symbols)
        return back

    def _known(self, serial: int) -> tuple[str, int]:
        if serial not in self._names:
            raise Corruption(serial, "an ID's serial number", serial, "which no name has")
        return self._names[serial]

    def _stored(self, serial: int, column: int) -> Value:
        chunk = ary_entry(self, self.vm_ids[STATE], serial // ID_ENTRY_UNIT)
        return ary_entry(self, chunk, serial % ID_ENTRY_UNIT * 2 + column)

    def _name_string(self, name: str) -> Value:
        data = name.encode(errors="surrogateescape")
        is_text = data.decode(errors="ignore") == name
        return self.fstring(data, US_ASCII if name.isascii() else UTF_8 if is_text else BINARY)

    def _new_id(self, name: str) -> int:
        serial = self.vm_last_id[STATE] + 1
        if serial != c.tLAST_OP_ID + 1 + len(self._names) - len(OPERATOR_IDS):
            raise Corruption(STATE, "last_id", serial - 1, "which is not the serial number of the last ID")
        number = _static_id(serial, name)
        number = self._register(name, number & ~c.ID_STATIC_SYM if name in self._dynamic_symbols else number)
        self.vm_last_id[STATE] = serial
        return number

    def _register(self, name: str, number: int) -> int:
        serial = id_serial(number)
        chunk = ary_entry(self, self.vm_ids[STATE], serial // ID_ENTRY_UNIT)
        if chunk == Qnil:
            chunk = hidden_array(self, [Qnil] * 2 * ID_ENTRY_UNIT)
            ary_push(self, self.vm_ids[STATE], chunk)
        if symbol := self._dynamic_symbols.get(name):
            self.RSymbol_id[symbol] = number
        pair = self._name_string(name), symbol or number << SPECIAL_SHIFT | SYMBOL_FLAG
        self.store_words(ary_ptr(self, chunk) + serial % ID_ENTRY_UNIT * 2 * WORD, pair)
        self._ids[name] = number
        self._names[serial] = name, number
        return number
