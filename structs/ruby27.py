"""CRuby 2.7: compaction arrives, m_tbl moves to the class extension, and small hashes keep one-byte hints."""

from __future__ import annotations

from structs import ruby26, ruby26_runtime
from structs.c import VALUE, Bits, Pointer, Scalar, Struct, unsigned_char
from structs.ruby26 import ID_TABLE_PTR, ST_TABLE_PTR, SUBCLASS_PTR, T_MASK
from structs.ruby26_runtime import fiber_struct, iseq_body_struct, objspace_struct, vm_struct
from structs.versions import header, inherit, own_bits

tLAST_OP_ID = 168
T_MOVED = 0x1E
TYPE_NAMES = {**ruby26.TYPE_NAMES, T_MOVED: "T_MOVED"}
BASIC_OPERATORS = (*ruby26.BASIC_OPERATORS[:15], "NIL_P", *ruby26.BASIC_OPERATORS[15:])

FL_SEEN_OBJ_ID = 1 << 9
COMMON_BITS = (
    Bits("T_MASK", T_MASK, TYPE_NAMES),
    *ruby26.COMMON_BITS[1:4],
    Bits("FL_SEEN_OBJ_ID", FL_SEEN_OBJ_ID),
    *ruby26.COMMON_BITS[4:],
)

ar_table_entry = Struct("ar_table_pair", "key" / VALUE, "record" / VALUE)
ar_table = Struct("ar_table", "entries" / ar_table_entry[ruby26.RHASH_AR_TABLE_MAX_SIZE])
RHash = Struct(
    "struct RHash",
    "basic" / header(*COMMON_BITS, *own_bits(ruby26.RHash)),
    ruby26.RHash.subcons[1],
    "ifnone" / VALUE,
    "ar_hint" / unsigned_char[ruby26.RHASH_AR_TABLE_MAX_SIZE],
)

TABLES = (
    "iv_index_tbl" / ST_TABLE_PTR,
    "iv_tbl" / ST_TABLE_PTR,
    *(name / ID_TABLE_PTR for name in ("m_tbl", "const_tbl", "callable_m_tbl")),
)
ORIGIN = (
    "origin_" / VALUE,
    "refined_class" / VALUE,
    "allocator" / Scalar("rb_alloc_func_t", "Q"),
    "includer" / Scalar("VALUE", "Q"),  # weak
)
rb_classext_t = Struct(
    "rb_classext_t",
    *TABLES,
    "subclasses" / SUBCLASS_PTR,
    "parent_subclasses" / Pointer("rb_subclass_entry_t **"),
    "module_subclasses" / Pointer("rb_subclass_entry_t **"),
    *ORIGIN,
)
RClass = Struct(
    "struct RClass",
    "basic" / header(*COMMON_BITS, *own_bits(ruby26.RClass)),
    "super" / VALUE,
    "ptr" / Pointer("rb_classext_t *"),
    "class_serial" / Scalar("rb_serial_t", "Q"),
)
rb_method_definition_t = Struct(
    "rb_method_definition_t", *ruby26.rb_method_definition_t.subcons, "method_serial" / Scalar("uintptr_t", "Q")
)

rb_vm_t = vm_struct(objspace=0x480, redefined_flag=0x4D0)
rb_objspace_t = objspace_struct(0xF8)
rb_fiber_t = fiber_struct(saved_ec=80)
rb_iseq_constant_body = iseq_body_struct(local_table=152, local_table_size=232, parent_iseq=168)

__getattr__ = inherit(ruby26_runtime, globals())
