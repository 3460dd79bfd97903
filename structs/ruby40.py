"""CRuby 4.0: the variables of classes and C data live in "fields" objects, and a shape id carries flags of its own."""

from __future__ import annotations

from construct import Padding

from structs import ruby26, ruby31, ruby33, ruby34
from structs.c import ID, VALUE, Bits, ByFlags, Pointer, Scalar, Struct, Union, if_flag, long, uint32_t, unsigned_char
from structs.c import unsigned_long as size_t
from structs.ruby26 import ID_TABLE_PTR, IMEMO_MASK, T_CLASS, T_MASK, VALUE_PTR, fl_user
from structs.ruby26_runtime import POINTER, context_struct, iseq_body_struct, uint16_t, vm_struct
from structs.versions import header, inherit, known_part, object_flags, own_bits

tLAST_OP_ID = 171
BASIC_OPERATORS = (*ruby34.BASIC_OPERATORS[:19], "GTGT", *ruby34.BASIC_OPERATORS[19:])

SHAPE_INDEX_MASK = (1 << 19) - 1
SHAPE_ID_FL_FROZEN, SHAPE_ID_FL_HAS_OBJECT_ID, SHAPE_ID_FL_TOO_COMPLEX = 1 << 25, 1 << 26, 1 << 27
TOO_COMPLEX_SHAPE = (SHAPE_ID_FL_TOO_COMPLEX, SHAPE_ID_FL_TOO_COMPLEX)
COMMON_BITS = (
    *(bits for bits in ruby33.COMMON_BITS if bits.name not in ("FL_SEEN_OBJ_ID", "FL_EXIVAR", "shape_id")),
    Bits("shape_id", SHAPE_INDEX_MASK << 32),
    Bits("SHAPE_ID_HEAP_INDEX_MASK", 7 << 22 << 32),
    Bits("SHAPE_ID_FL_FROZEN", SHAPE_ID_FL_FROZEN << 32),
    Bits("SHAPE_ID_FL_HAS_OBJECT_ID", SHAPE_ID_FL_HAS_OBJECT_ID << 32),
    Bits("SHAPE_ID_FL_TOO_COMPLEX", SHAPE_ID_FL_TOO_COMPLEX << 32),
)
rb_shape_t = Struct(
    "rb_shape_t",
    "edges" / Scalar("VALUE", "Q"),
    "edge_name" / ID,
    "ancestor_index" / POINTER,
    "parent_id" / uint32_t,
    "next_iv_index" / uint16_t,  # next_field_index: an object's id is a field too
    "capacity" / uint16_t,
    "type" / unsigned_char,
    Padding(7),
)
rb_shape_tree_t = known_part(
    "rb_shape_tree_t", {0: "shape_list" / POINTER, 8: "root_shape" / POINTER, 24: "next_shape_id" / uint32_t}
)

# The flag now marks the objects whose variables are outside the slot.
ROBJECT_HEAP = fl_user(4)
_FIELDS = Union(if_flag(ROBJECT_HEAP, "heap", "ary"), "heap" / Struct("struct", "fields" / VALUE_PTR), "ary" / VALUE[1])
RObject = Struct("struct RObject", "basic" / header(*COMMON_BITS, Bits("ROBJECT_HEAP", ROBJECT_HEAP)), "as" / _FIELDS)

IMEMO_TYPES = {**ruby26.IMEMO_TYPES, 9: "cvar_entry", 10: "callinfo", 11: "callcache", 12: "constcache", 13: "fields"}
_IMEMO_BITS = (*COMMON_BITS, Bits("IMEMO_MASK", IMEMO_MASK, IMEMO_TYPES))
RIMemo = Struct("struct RIMemo", "flags" / object_flags(*_IMEMO_BITS), *ruby31.RIMemo.subcons[1:])
rb_fields = Struct(
    "struct rb_fields",
    "flags" / object_flags(*_IMEMO_BITS, Bits("OBJ_FIELD_HEAP", ROBJECT_HEAP)),
    "owner" / Scalar("VALUE", "Q"),
    "as" / _FIELDS,
)

rb_classext_t = Struct(
    "rb_classext_t",
    "box" / POINTER,
    "super" / VALUE,
    "fields_obj" / VALUE,
    *(name / ID_TABLE_PTR for name in ("m_tbl", "const_tbl", "callable_m_tbl")),
    "cc_tbl" / VALUE,
    "cvc_tbl" / POINTER,
    "superclasses" / Pointer("VALUE *"),
    *(name / POINTER for name in ("subclasses", "box_super_subclasses", "box_module_subclasses")),
    "origin_" / VALUE,
    "refined_class" / VALUE,
    "as"
    / Union(
        ByFlags(T_MASK | ruby34.FL_SINGLETON, {T_CLASS | ruby34.FL_SINGLETON: "attached_object"}, "allocator"),
        "allocator" / Scalar("rb_alloc_func_t", "Q"),
        "attached_object" / VALUE,
    ),
    "max_iv_count" / uint16_t,
    "superclass_depth" / uint16_t,
    "variation_count" / unsigned_char,
    Padding(3),
    "classpath" / VALUE,
)
RClass = Struct(
    "struct RClass",
    "basic" / header(*COMMON_BITS, *own_bits(ruby34.RClass, RICLASS_IS_ORIGIN=0)),
    "object_id" / VALUE,
    "classext" / rb_classext_t,
)

RUBY_TYPED_FL_IS_TYPED_DATA = 1 << 6
TYPED_DATA_EMBEDDED = 1  # now in the type pointer
RTypedData = Struct(
    "struct RTypedData",
    "basic" / header(*COMMON_BITS, Bits("RUBY_TYPED_FL_IS_TYPED_DATA", RUBY_TYPED_FL_IS_TYPED_DATA)),
    "as"
    / Union(
        if_flag(RUBY_TYPED_FL_IS_TYPED_DATA, "fields_obj", "dmark"),
        "fields_obj" / VALUE,
        "dmark" / Scalar("void (*)(void *)", "Q"),
    ),
    "type" / Scalar("rb_data_type_t *", "Q"),
    "data" / POINTER,
)

# A Struct keeps its fields object in the word after its members, unless this flag says there was no room.
RSTRUCT_GEN_FIELDS = fl_user(8)
RStruct = Struct(
    "struct RStruct",
    "basic" / header(*COMMON_BITS, *own_bits(ruby33.RStruct), Bits("RSTRUCT_GEN_FIELDS", RSTRUCT_GEN_FIELDS)),
    "as"
    / Union(
        if_flag(ruby33.RSTRUCT_EMBED_LEN_MASK, "ary", "heap"),
        "heap" / Struct("struct", "len" / long, "ptr" / VALUE_PTR, "fields_obj" / VALUE),
        "ary" / VALUE[1],
    ),
)
BIGNUM_EMBED_LEN_MASK = fl_user(3, 9)
RBignum = Struct(
    "struct RBignum",
    "basic" / header(*COMMON_BITS, *own_bits(ruby26.RBignum, BIGNUM_EMBED_LEN_MASK=BIGNUM_EMBED_LEN_MASK)),
    ruby26.RBignum.subcons[1],
)

set_table_entry = Struct("set_table_entry", "hash" / Scalar("st_hash_t", "Q"), "key" / VALUE)
set_table = Struct(
    "set_table",
    *ruby26.st_table.subcons[:7],
    "entries_start" / size_t,
    "entries_bound" / size_t,
    "entries" / Pointer("set_table_entry *", lambda: set_table_entry),
)

rb_vm_t = vm_struct(objspace=0x4E8)
rb_objspace_t = known_part("rb_objspace_t", {0x368: "sorted" / POINTER})
rb_iseq_constant_body = iseq_body_struct(local_table=144, local_table_size=240, parent_iseq=168)
rb_execution_context_t = context_struct(local_storage=72, table=ID_TABLE_PTR, storage=96)

_REMOVED = ("FL_EXIVAR", "FL_SEEN_OBJ_ID", "ROBJECT_EMBED", "RICLASS_IS_ORIGIN", "gen_ivtbl")
__getattr__ = inherit(ruby34, globals(), without=_REMOVED)
IMEMO_STRUCTS = {**__getattr__("IMEMO_STRUCTS"), 13: rb_fields}
