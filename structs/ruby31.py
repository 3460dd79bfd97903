"""CRuby 3.1: taint gives way to Ractor sharing, and classes gain call caches."""

from __future__ import annotations

from construct import Padding

from structs import ruby26, ruby27
from structs.c import Bits, Scalar, Struct, uint32_t
from structs.ruby26 import ID_TABLE_PTR, IMEMO_MASK, SUBCLASS_PTR, st_data_t
from structs.ruby26_runtime import (
    context_struct,
    frame_struct,
    iseq_body_struct,
    objspace_struct,
    page_struct,
    thread_struct,
    vm_struct,
)
from structs.versions import inherit, object_flags

tLAST_OP_ID = 169
FL_SHAREABLE = 1 << 8
COMMON_BITS = (*ruby27.COMMON_BITS[:3], Bits("FL_SHAREABLE", FL_SHAREABLE), *ruby27.COMMON_BITS[4:])
IMEMO_TYPES = {**ruby26.IMEMO_TYPES, 10: "parser_strterm", 11: "callinfo", 12: "callcache", 13: "constcache"}
RIMemo = Struct(
    "struct RIMemo",
    "flags" / object_flags(*COMMON_BITS, Bits("IMEMO_MASK", IMEMO_MASK, IMEMO_TYPES)),
    *(name / st_data_t for name in ("v0", "v1", "v2", "v3")),
)

# The values of iv_index_tbl point to these, where they used to be the index itself.
rb_iv_index_tbl_entry = Struct(
    "rb_iv_index_tbl_entry",
    "index" / uint32_t,
    Padding(4),
    "class_serial" / Scalar("rb_serial_t", "Q"),
    "class_value" / Scalar("VALUE", "Q"),
)
CACHES = ("cc_tbl" / ID_TABLE_PTR, "cvc_tbl" / ID_TABLE_PTR)
SUBCLASSES = tuple(name / SUBCLASS_PTR for name in ("subclasses", "subclass_entry", "module_subclass_entry"))
rb_subclass_entry_t = Struct("rb_subclass_entry_t", *ruby26.rb_subclass_entry_t.subcons, "prev" / SUBCLASS_PTR)
rb_classext_t = Struct("rb_classext_t", *ruby27.TABLES, *CACHES, *SUBCLASSES, *ruby27.ORIGIN)

rb_vm_t = vm_struct(objspace=0x450, redefined_flag=0x24A0)
rb_objspace_t = objspace_struct(0x100)
heap_page = page_struct(flags=12, start=32, mark_bits=120, mark_words=7)
rb_iseq_constant_body = iseq_body_struct(local_table=152, local_table_size=240, parent_iseq=168)
rb_thread_t = thread_struct(ec=40)
rb_execution_context_t = context_struct(local_storage=56, table=ID_TABLE_PTR)
rb_control_frame_t = frame_struct(64)

__getattr__ = inherit(ruby27, globals(), without=["FL_TAINT"])
