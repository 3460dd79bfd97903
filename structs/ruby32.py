"""CRuby 3.2: slots come in five sizes, shapes name the instance variables, and a class holds its own extension."""

from __future__ import annotations

from construct import Padding

from structs import ruby26, ruby27, ruby31
from structs.c import ID, VALUE, Bits, Pointer, Struct, Union, char, if_flag, long, uint32_t, unsigned_char
from structs.c import unsigned_long as size_t
from structs.ruby26 import ID_TABLE_PTR, RARRAY_EMBED_FLAG, ROBJECT_EMBED, RSTRING_NOEMBED, VALUE_PTR, fl_user
from structs.ruby26_runtime import (
    context_struct,
    iseq_body_struct,
    objspace_struct,
    page_struct,
    thread_struct,
    vm_struct,
)
from structs.versions import header, inherit, own_bits

SLOT_SIZES = (40, 80, 160, 320, 640)
HEAP_PAGE_ALIGN = HEAP_PAGE_SIZE = 65536
Qnil, Qundef = 0x04, 0x24
Immediate = ruby26.TaggedWord({"false": ruby26.Qfalse, "nil": Qnil, "true": ruby26.Qtrue, "undef": Qundef})
BASIC_OPERATORS = (*ruby27.BASIC_OPERATORS, "CMP", "DEFAULT")

# The upper half of the flags says which shape an object has. One whose ivars fit no shape keeps them in a table.
SHAPE_FLAG_SHIFT = 32
SHAPE_INDEX_MASK = 0xFFFFFFFF
TOO_COMPLEX_SHAPE = (SHAPE_INDEX_MASK, 11)  # a mask, and what the shape id is under it
TOO_COMPLEX_TABLE = ID_TABLE_PTR
SHAPE_IVAR = 1
COMMON_BITS = (*ruby31.COMMON_BITS, Bits("shape_id", SHAPE_INDEX_MASK << SHAPE_FLAG_SHIFT))
rb_shape_t = Struct(
    "rb_shape_t",
    "edges" / ID_TABLE_PTR,
    "edge_name" / ID,
    "next_iv_index" / uint32_t,
    "capacity" / uint32_t,
    "type" / unsigned_char,
    "size_pool_index" / unsigned_char,
    Padding(2),
    "parent_id" / uint32_t,
)

# An embedded array runs to the end of its slot, whatever length it is declared with.
RObject = Struct(
    "struct RObject",
    "basic" / header(*COMMON_BITS, *own_bits(ruby26.RObject)),
    "as"
    / Union(
        if_flag(ROBJECT_EMBED, "ary", "heap"),
        "heap" / Struct("struct", "ivptr" / VALUE_PTR, Padding(8)),
        "ary" / VALUE[1],
    ),
)
RString = Struct(
    "struct RString",
    "basic" / header(*COMMON_BITS, *own_bits(ruby26.RString, RSTRING_EMBED_LEN_MASK=0)),
    "as"
    / Union(
        if_flag(RSTRING_NOEMBED, "heap", "embed"),
        ruby26.RString.subcons[1].subcon.subcons[0],
        "embed" / Struct("struct", "len" / long, "ary" / char[1]),
    ),
)
RARRAY_EMBED_LEN_MASK, RARRAY_SHARED_ROOT_FLAG = fl_user(3, 7), fl_user(12)
RArray = Struct(
    "struct RArray",
    "basic"
    / header(
        *COMMON_BITS,
        *own_bits(
            ruby26.RArray, RARRAY_EMBED_LEN_MASK=RARRAY_EMBED_LEN_MASK, RARRAY_SHARED_ROOT_FLAG=RARRAY_SHARED_ROOT_FLAG
        ),
    ),
    "as"
    / Union(if_flag(RARRAY_EMBED_FLAG, "ary", "heap"), ruby26.RArray.subcons[1].subcon.subcons[0], "ary" / VALUE[1]),
)

RICLASS_IS_ORIGIN = fl_user(0)
TABLES = (
    "iv_ptr" / VALUE_PTR,
    "const_tbl" / ID_TABLE_PTR,
    "callable_m_tbl" / ID_TABLE_PTR,
    *ruby31.CACHES,
    "superclass_depth" / size_t,
    "superclasses" / Pointer("VALUE *"),
    *ruby31.SUBCLASSES,
)
rb_classext_t = Struct(
    "rb_classext_t", *TABLES, *ruby27.ORIGIN, "max_iv_count" / uint32_t, "variation_count" / uint32_t
)
CLASS_BITS = (
    Bits("FL_SINGLETON", ruby26.FL_SINGLETON, when=(ruby26.T_MASK, ruby26.T_CLASS)),
    Bits("RICLASS_IS_ORIGIN", RICLASS_IS_ORIGIN, when=(ruby26.T_MASK, ruby26.T_ICLASS)),
)
RClass = Struct(
    "struct RClass",
    "basic" / header(*COMMON_BITS, *CLASS_BITS),
    "super" / VALUE,
    "m_tbl" / ID_TABLE_PTR,
    "classext" / rb_classext_t,
)

LINE_IS_FIXNUM = False
rb_vm_t = vm_struct(objspace=0x468, shape_list=376, next_shape_id=392)
rb_objspace_t = objspace_struct(0x448)
heap_page = page_struct(flags=8, start=32, mark_bits=272, mark_words=26)
rb_iseq_constant_body = iseq_body_struct(local_table=144, local_table_size=232, parent_iseq=160)
rb_thread_t = thread_struct(ec=48)
rb_execution_context_t = context_struct(local_storage=56, table=ID_TABLE_PTR, storage=80)

__getattr__ = inherit(ruby31, globals(), without=["RSTRING_EMBED_LEN_MASK", "rb_iv_index_tbl_entry"])
