"""What reading a real CRuby 2.6 needs beyond its slots: the collector's pages, closures, threads and globals.

These structs are private, and their offsets were measured on particular builds. They are validated before use.
"""

from __future__ import annotations

from construct import Padding

from structs import ruby26
from structs.c import ID, VALUE, Bits, Flags, Pointer, Reference, Scalar, Struct, int_, uint32_t, unsigned_long
from structs.ruby26 import ST_TABLE_PTR, VALUE_PTR, imemo_flags
from structs.versions import inherit, known_part

SLOT_SIZES = (40,)
uint16_t = Scalar("uint16_t", "H")
POINTER = Pointer("void *")


def vm_struct(objspace: int, **others: int) -> Struct:
    members = {offset: name / POINTER for name, offset in others.items()}
    return known_part("rb_vm_t", {0: "self" / VALUE, objspace: "objspace" / POINTER, **members})


def objspace_struct(pages: int) -> Struct:
    return known_part("rb_objspace_t", {pages: "sorted" / POINTER, pages + 8: "allocated_pages" / unsigned_long})


def page_struct(flags: int, start: int, mark_bits: int, mark_words: int, sized: bool = True) -> Struct:
    counts = {0: "slot_size" / uint16_t, 2: "total_slots" / uint16_t} if sized else {0: "total_slots" / uint16_t}
    return known_part(
        "struct heap_page",
        {
            **counts,
            flags: "flags" / Flags("unsigned int", "I", Bits("before_sweep", PAGE_BEFORE_SWEEP)),
            start: "start" / POINTER,
            mark_bits: "mark_bits" / unsigned_long[mark_words],
        },
    )


def iseq_body_struct(local_table: int, local_table_size: int, parent_iseq: int) -> Struct:
    return known_part(
        "rb_iseq_constant_body",
        {
            4: "iseq_size" / uint32_t,
            8: "iseq_encoded" / VALUE_PTR,
            64: "pathobj" / VALUE,
            72: "base_label" / VALUE,
            80: "label" / VALUE,
            88: "first_lineno" / int_,  # up to 3.1, the low half of a Fixnum
            local_table: "local_table" / Pointer("ID *"),
            parent_iseq: "parent_iseq" / Reference("rb_iseq_t *", "Q"),
            local_table_size: "local_table_size" / uint32_t,
        },
    )


def thread_struct(ec: int) -> Struct:
    return known_part("rb_thread_t", {ec: "ec" / Pointer("rb_execution_context_t *")})


def context_struct(local_storage: int, table: Pointer, storage: int = 0) -> Struct:
    """`local_storage` is what Thread#[] reads, and `storage` what Fiber.[] does."""
    stack = {0: "vm_stack" / VALUE_PTR, 8: "vm_stack_size" / unsigned_long, 16: "cfp" / POINTER}
    fiber_storage = {storage: "storage" / VALUE} if storage else {}
    return known_part("rb_execution_context_t", {**stack, local_storage: "local_storage" / table, **fiber_storage})


def fiber_struct(saved_ec: int) -> Struct:
    return known_part("rb_fiber_t", {saved_ec: "saved_ec" / POINTER[0]})


def frame_struct(size: int) -> Struct:
    members = ("pc" / POINTER, "sp" / VALUE_PTR, "iseq" / POINTER, "self" / VALUE, "ep" / VALUE_PTR)
    return Struct("rb_control_frame_t", *members, Padding(size - 40))


PAGE_BEFORE_SWEEP = 1
rb_vm_t = vm_struct(objspace=0x4C8, redefined_flag=0x508)
rb_objspace_t = objspace_struct(0xF0)
heap_page = page_struct(flags=8, start=24, mark_bits=112, mark_words=7, sized=False)
rb_symbols_t = known_part("rb_symbols_t", {0: "last_id" / uint32_t, 16: "ids" / POINTER})

rb_global_entry = Struct("rb_global_entry", "var" / POINTER, "id" / ID)
rb_global_variable = known_part("rb_global_variable", {8: "data" / VALUE_PTR})
gen_ivtbl = Struct("gen_ivtbl", "numiv" / uint32_t, Padding(4), "ivptr" / VALUE[0])
rb_data_type_t = known_part("rb_data_type_t", {0: "wrap_struct_name" / Pointer("const char *")})

LINE_IS_FIXNUM = True
rb_iseq_constant_body = iseq_body_struct(local_table=152, local_table_size=240, parent_iseq=168)
rb_iseq_t = Struct("rb_iseq_t", "flags" / imemo_flags(), "wrapper" / VALUE, "body" / POINTER)

# The words of an environment end with these four. `ep` points at the third.
VM_ENV_FLAG_LOCAL, VM_ENV_FLAG_ESCAPED = 0x2, 0x4
VM_ENV_DATA_SIZE = 3
vm_env_data = Struct(
    "vm_env_data",
    "me_cref" / POINTER,
    "specval" / POINTER,
    "flags" / unsigned_long,
    "env" / Reference("rb_env_t *", "Q"),
)
rb_env_t = Struct(
    "rb_env_t",
    "flags" / imemo_flags(),
    "iseq" / Reference("rb_iseq_t *", "Q"),
    "ep" / VALUE_PTR,
    "env" / VALUE_PTR,
    "env_size" / uint32_t,
    Padding(4),
)
rb_captured_block = Struct("rb_captured_block", "self" / VALUE, "ep" / VALUE_PTR, "code" / VALUE)
BLOCK_TYPES = {0: "iseq", 1: "ifunc", 2: "symbol", 3: "proc"}
rb_block = known_part("rb_block", {24: "type" / Flags("int", "I", Bits("type", 3, BLOCK_TYPES))})

rb_thread_t = thread_struct(ec=32)
rb_execution_context_t = context_struct(local_storage=64, table=ST_TABLE_PTR)
rb_fiber_t = fiber_struct(saved_ec=72)
rb_control_frame_t = frame_struct(56)

IMEMO_STRUCTS = {**ruby26.IMEMO_STRUCTS, 0: rb_env_t, 7: rb_iseq_t}

__getattr__ = inherit(ruby26, globals())
