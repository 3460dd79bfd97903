"""The formats that inner loops use, such as "%-8s %05d %.2f", for machine code. All else is left to formatting.py.

Each step takes an offset into the template and gives the next one, or GAVE_UP, which later steps pass on.
"""

from __future__ import annotations

import math

from evilpy.core.numbers.integer import integer_to_s
from evilpy.core.text.characters import is_ascii
from evilpy.heap.heap import Value
from evilpy.heap.kernel import kernel
from evilpy.heap.numbers import float_value, is_float
from evilpy.heap.strings import (
    CODERANGE_7BIT,
    str_alloc,
    str_cat,
    str_encoding,
    str_len,
    str_ptr,
    str_reserve,
    str_set_encoding,
    str_set_len,
)
from evilpy.heap.values import fixnum, has_type
from evilpy.vm.machine import Machine
from structs.ruby26 import FIXNUM_FLAG, T_STRING

GAVE_UP = -1
PERCENT, MINUS, ZERO, NINE, POINT, SPACE, LETTER_B, LETTER_D, LETTER_F, LETTER_S, LETTER_X = b"%-09. bdfsx"
WIDEST = 999
POWERS_OF_TEN = tuple(10.0**exponent for exponent in range(10))
# Below the one and further than the other from a tie, a product of doubles rounds as the exact number does.
LARGEST_SCALED, NEAR_TIE = 1e10, 1e-4


@kernel
def begin(vm: Machine, template: Value) -> int:
    return 0 if has_type(vm, template, T_STRING) and is_ascii(vm, template) else GAVE_UP


@kernel
def new_result(vm: Machine) -> Value:
    return str_alloc(vm, vm.cString, 0)


@kernel
def finish(vm: Machine, result: Value, template: Value, offset: int) -> bool:
    if offset == GAVE_UP or _append_text(vm, result, template, offset) < str_len(vm, template):
        return False
    str_set_encoding(vm, result, str_encoding(vm, template), CODERANGE_7BIT)
    return True


@kernel
def append_directive(vm: Machine, result: Value, template: Value, offset: int, value: Value) -> int:
    if offset == GAVE_UP:
        return GAVE_UP
    offset = _append_text(vm, result, template, offset) + 1
    flag = _at(vm, template, offset)
    offset += 1 if flag == MINUS else 0
    if flag == MINUS and _at(vm, template, offset) == ZERO:
        return GAVE_UP
    width, places = 0, -1
    while ZERO <= _at(vm, template, offset) <= NINE and width <= WIDEST:
        width, offset = width * 10 + _at(vm, template, offset) - ZERO, offset + 1
    if _at(vm, template, offset) == POINT and ZERO <= _at(vm, template, offset + 1) <= NINE:
        places, offset = _at(vm, template, offset + 1) - ZERO, offset + 2
    letter = _at(vm, template, offset)
    text = _converted(vm, value, letter, places)
    if not text or width > WIDEST:
        return GAVE_UP
    missing, start, size = width - str_len(vm, text), str_ptr(vm, text), str_len(vm, text)
    if flag == ZERO and letter != LETTER_S:
        sign = 1 if vm.byte[start] == MINUS else 0
        str_cat(vm, result, start, sign)
        _repeat(vm, result, ZERO, missing)
        str_cat(vm, result, start + sign, size - sign)
    else:
        _repeat(vm, result, SPACE, 0 if flag == MINUS else missing)
        str_cat(vm, result, start, size)
        _repeat(vm, result, SPACE, missing if flag == MINUS else 0)
    return offset + 1


@kernel
def _at(vm: Machine, template: Value, offset: int) -> int:
    return vm.byte[str_ptr(vm, template) + offset] if offset < str_len(vm, template) else 0


@kernel
def _repeat(vm: Machine, result: Value, byte: int, count: int) -> None:
    if count > 0:
        length = str_len(vm, result)
        end = str_reserve(vm, result, length + count) + length
        for address in range(end, end + count):
            vm.byte[address] = byte
        str_set_len(vm, result, length + count)


@kernel
def _append_text(vm: Machine, result: Value, template: Value, offset: int) -> int:
    """Up to the next directive or the end."""
    while offset < str_len(vm, template):
        byte = _at(vm, template, offset)
        if byte == PERCENT and _at(vm, template, offset + 1) != PERCENT:
            break
        _repeat(vm, result, byte, 1)
        offset += 2 if byte == PERCENT else 1
    return offset


@kernel
def _converted(vm: Machine, value: Value, letter: int, places: int) -> Value:
    """Or 0."""
    if letter == LETTER_F:
        return _fixed_point(vm, float_value(vm, value), 6 if places < 0 else places) if is_float(vm, value) else 0
    if places >= 0:
        return 0
    if letter == LETTER_S:
        return value if has_type(vm, value, T_STRING) and is_ascii(vm, value) else 0
    base = 10 if letter == LETTER_D else 16 if letter == LETTER_X else 2 if letter == LETTER_B else 0
    return integer_to_s(vm, value, fixnum(base)) if value & FIXNUM_FLAG and base and (base == 10 or value > 0) else 0


@kernel
def _fixed_point(vm: Machine, number: float, places: int) -> Value:
    scaled = abs(number) * POWERS_OF_TEN[places]
    if not scaled < LARGEST_SCALED or abs(scaled - math.floor(scaled) - 0.5) < NEAR_TIE:
        return 0
    digits, text = integer_to_s(vm, fixnum(math.floor(scaled + 0.5)), fixnum(10)), new_result(vm)
    whole = max(str_len(vm, digits) - places, 0)
    _repeat(vm, text, MINUS, 1 if math.copysign(1.0, number) < 0 else 0)
    _repeat(vm, text, ZERO, 1 - whole)
    str_cat(vm, text, str_ptr(vm, digits), whole)
    _repeat(vm, text, POINT, min(places, 1))
    _repeat(vm, text, ZERO, places - str_len(vm, digits))
    str_cat(vm, text, str_ptr(vm, digits) + whole, str_len(vm, digits) - whole)
    return text
