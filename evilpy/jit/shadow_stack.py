"""The shadow stack: where machine code keeps the values that the collector and the interpreter must be able to find.

Each entry from Python gets a buffer. It starts at a multiple of twice FULL, so machine code finds the buffer's header
by masking, and knows from one bit of an address that the buffer is full.
"""

from __future__ import annotations

import ctypes
import mmap

from evilpy.heap.heap import WORD
from evilpy.jit.units import MOST_PARAMETERS
from structs.ruby26 import Qundef

FULL = 1 << 20
SLACK = 1 << 18  # for the frames that call nothing, and so do not check
TOP, RESULT, IS_DISTURBED, FIRST_FRAME = 0, 1, 2, 4  # words of a buffer
HANDED_OVER = Qundef

# The cells are words outside the heap that machine code reads: these, and then addresses of units.
HEAP_BASE, SCRATCH_BASE, C_STACK_LIMIT, CALLBACK, FIRST_CELL = range(0, 5 * WORD, WORD)
C_STACK_BUDGET = 1 << 20

_PASSED = range(MOST_PARAMETERS + 2)
_WORDS = ", ".join(f"i64 %a{index}" for index in _PASSED)
_POINTERS = "\n".join(f"%p{index} = getelementptr i64, ptr %frame, i64 {index}" for index in _PASSED)
_LOADS = "\n".join(f"%a{index} = load i64, ptr %p{index}" for index in _PASSED)
_STORES = "\n".join(f"store i64 %a{index}, ptr %p{index}" for index in _PASSED)
_NOTE_TOP = f"""%header = call ptr @llvm.ptrmask.p0.i64(ptr %top, i64 {-2 * FULL})
  store ptr %top, ptr %header
  %result = getelementptr i64, ptr %header, i64 {RESULT}"""

# A unit takes as many of the passed words as it has parameters. The C calling convention lets it ignore the others.
TRAMPOLINES = f"""
@cells = external global i8

define i64 @enter(ptr %unit, ptr %frame) {{
  %place = getelementptr i8, ptr @cells, i64 {C_STACK_LIMIT}
  %limit = load ptr, ptr %place
  %here = call ptr @llvm.stacksave.p0()
  %fresh = getelementptr i8, ptr %here, i64 {-C_STACK_BUDGET}
  %is_unset = icmp eq ptr %limit, null
  %chosen = select i1 %is_unset, ptr %fresh, ptr %limit
  store ptr %chosen, ptr %place
  {_POINTERS}
  {_LOADS}
  %value = call i64 %unit(ptr %frame, {_WORDS})
  ret i64 %value
}}

define i64 @run_kernel(ptr %kernel, i64 %a0, i64 %a1, i64 %a2) {{
  %pair = call {{i64, i1}} %kernel(i64 %a0, i64 %a1, i64 %a2)
  %value = extractvalue {{i64, i1}} %pair, 0
  %got_through = extractvalue {{i64, i1}} %pair, 1
  %answer = select i1 %got_through, i64 %value, i64 {Qundef}
  ret i64 %answer
}}

; Python answers through memory, since ctypes returns nothing sound from a callback that an exception has ended.
define i64 @to_python(ptr %top) noinline {{
  {_NOTE_TOP}
  store i64 {HANDED_OVER}, ptr %result
  %callback = load ptr, ptr getelementptr (i8, ptr @cells, i64 {CALLBACK})
  call void %callback()
  %value = load i64, ptr %result
  ret i64 %value
}}

; What a cell holds while its target has no unit.
define i64 @interpret(ptr %frame, {_WORDS}) {{
  {_POINTERS}
  {_STORES}
  %value = call i64 @to_python(ptr %frame)
  ret i64 %value
}}

define i64 @to_c(ptr %top, i64 %entry, i64 %method, i64 %self, i64 %count) {{
  {_NOTE_TOP}
  %function = inttoptr i64 %entry to ptr
  %value = call i64 %function(i64 %method, i64 %self, i64 %count, ptr %top)
  %place = getelementptr i64, ptr %header, i64 {IS_DISTURBED}
  %disturbed = load i64, ptr %place
  %is_calm = icmp eq i64 %disturbed, 0
  %has_value = icmp ne i64 %value, {Qundef}
  %is_plain = and i1 %is_calm, %has_value
  br i1 %is_plain, label %plain, label %eventful
plain:
  ret i64 %value
eventful:
  store i64 %value, ptr %top
  %other = call i64 @to_python(ptr %top)
  ret i64 %other
}}
"""


class Buffer:
    def __init__(self) -> None:
        self._bytes = mmap.mmap(-1, 3 * FULL + SLACK, access=mmap.ACCESS_COPY)
        start = ctypes.addressof(ctypes.c_char.from_buffer(self._bytes))
        self.base = -(-start // (2 * FULL)) * 2 * FULL
        self.words = memoryview(self._bytes)[self.base - start :].cast("q")
