"""CRuby 3.4: two flag bits trade places, and the collector, now a module, lists its pages in a growable array."""

from __future__ import annotations

from structs import ruby32, ruby33
from structs.c import VALUE, Struct, Union, if_flag, long, unsigned_long
from structs.ruby26 import RARRAY_EMBED_FLAG, VALUE_PTR, fl_user
from structs.ruby26_runtime import POINTER, page_struct, vm_struct
from structs.ruby33 import COMMON_BITS as _COMMON_BITS
from structs.versions import header, inherit, known_part, own_bits

tLAST_OP_ID = 170
BASIC_OPERATORS = (*ruby33.BASIC_OPERATORS, "PACK", "INCLUDE_P")
TOO_COMPLEX_SHAPE = (ruby32.SHAPE_INDEX_MASK, 2)

ELTS_SHARED, FL_SINGLETON = fl_user(0), fl_user(1)
RString = ruby33.string_struct(_COMMON_BITS, ELTS_SHARED)
RClass = ruby33.class_struct(_COMMON_BITS, FL_SINGLETON)
rb_classext_t = RClass.subcons[-1].subcon
_AUX = Union(if_flag(ELTS_SHARED, "shared", "capa"), "capa" / long, "shared" / VALUE)
RArray = Struct(
    "struct RArray",
    "basic" / header(*_COMMON_BITS, *own_bits(ruby33.RArray, ELTS_SHARED=ELTS_SHARED)),
    "as"
    / Union(
        if_flag(RARRAY_EMBED_FLAG, "ary", "heap"),
        "heap" / Struct("struct", "len" / long, "aux" / _AUX, "ptr" / VALUE_PTR),
        "ary" / VALUE[1],
    ),
)

rb_vm_t = vm_struct(objspace=0x510)
rb_objspace_t = known_part("rb_objspace_t", {0x340: "sorted" / POINTER})
rb_darray = Struct("rb_darray", "size" / unsigned_long, "capa" / unsigned_long, "data" / POINTER[0])
heap_page = page_struct(flags=12, start=40, mark_bits=280, mark_words=26)

__getattr__ = inherit(ruby33, globals())
