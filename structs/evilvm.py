"""The structs that are the VM's own: where CRuby keeps C pointers and machine state, and exactness ends.

The buffer is a row of 16 KiB pages. The lowest are never valid. Then come `vm_state`, the page table, and up to the
high-water mark the pages in use, each of which holds slots, blocks of one size, or part of one large block.
"""

from __future__ import annotations

from construct import Padding

from structs import ruby26
from structs.c import VALUE, Bits, Pointer, Reference, Scalar, Struct, int_, long, short
from structs.ruby26 import IMEMO_MASK, ST_TABLE_PTR, T_IMEMO, T_MASK, fl_user, imemo_flags

PAGE_SIZE = ruby26.HEAP_PAGE_ALIGN
STATE_ADDRESS = 4 * PAGE_SIZE
PAGE_TABLE_ADDRESS = 5 * PAGE_SIZE
MAX_HEAP_BYTES = 1 << 32

# A page's entry is 0 when it is unused, the size of its cells (40 for slots), or the size of the large block that
# starts on it. On the later pages of a large block it is minus the distance, in pages, to the first.
page_entry = int_
FIRST_PAGE_ADDRESS = PAGE_TABLE_ADDRESS + MAX_HEAP_BYTES // PAGE_SIZE * page_entry.sizeof()
BLOCK_SIZES = (16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 5456, 8192)

# What a core method holds for an argument that was not passed. It is an unused immediate, since Qundef has other work.
UNDEFINED = ruby26.Qundef + 0x20

# 2.6 has no flags for Array#hash and Array#pack, so they follow its list.
BASIC_OPERATORS = (*ruby26.BASIC_OPERATORS, "HASH", "PACK")

vm_state = Struct(
    "struct vm_state",
    "high_water" / long,
    "free_slots" / Scalar("RVALUE *", "Q"),
    "free_blocks" / Scalar("void *", "Q")[len(BLOCK_SIZES)],
    "first_unused_page" / long,  # no page below it is unused
    "bytes_until_gc" / long,
    "total_allocated_objects" / long,
    "live_slots" / long,  # after the last collection
    "live_bytes" / long,
    "gc_count" / long,
    "class_serial" / long,
    "global_constant_state" / long,
    "cref_serial" / long,
    "last_id" / long,
    "ids" / VALUE,  # chunks of ID_ENTRY_UNIT pairs of a name and a symbol, as in CRuby's global_symbols
    "cObject" / VALUE,
    "top_self" / VALUE,
    "mark_object_ary" / VALUE,  # objects that must never be collected
    "core_iseqs" / VALUE,  # the compiled methods of the core library, by function handle
    "global_tbl" / ST_TABLE_PTR,  # ID to value
    "global_aliases" / ST_TABLE_PTR,  # ID to ID
    "generic_iv_tbl" / ST_TABLE_PTR,  # object to gen_ivtbl; weak in its keys
    "top_binding" / VALUE,  # the locals that last between evals
    "redefined_flag" / short[len(BASIC_OPERATORS)],
    Padding(-2 * len(BASIC_OPERATORS) % 8),
)

RECENT_SYMBOLS = 1024

# What a collection and the two tiers need while they run. It lies outside the buffer, and no snapshot holds it.
scratch_state = Struct(
    "struct scratch_state",
    "interrupt" / long,  # both tiers poll this word, and stop at a safepoint when it is set
    "stack_top" / long,
    "weak_lists" / long,
    "bad_holder" / long,  # the first cell that marking found a wild reference in
    "bad_word" / long,
    "recent_symbols" / VALUE[RECENT_SYMBOLS],  # what String#to_sym has answered since the last collection
)

# The instance variables of anything but a plain object or a class: numiv, then that many values.
gen_ivtbl = Struct("struct gen_ivtbl", "numiv" / long, "ivptr" / VALUE[0])

IMEMO_CREF, IMEMO_THROW_DATA, IMEMO_BLOCK, IMEMO_MENT, IMEMO_ISEQ = 1, 3, 4, 6, 7

# Bytecode stays in Python, behind a handle. The objects that it names are in the `literals` Array.
rb_iseq_t = Struct("rb_iseq_t", "flags" / imemo_flags(), Padding(8), "handle" / long, "literals" / VALUE, Padding(8))

# The variables of a frame, moved to the heap when a block or a Binding captures them. `size` locals follow the header.
ENV_PTR = Pointer("rb_env_t *", lambda: rb_env_t)
rb_env_t: Struct = Struct(
    "rb_env_t",
    "size" / long,
    "parent" / ENV_PTR,
    "iseq" / Reference("rb_iseq_t *", "Q"),
    "self" / VALUE,
    "block" / Reference("struct rb_captured_block *", "Q"),
    "me" / Reference("rb_method_entry_t *", "Q"),
    "defined_class" / VALUE,
    "cref" / Reference("rb_cref_t *", "Q"),
    "locals" / VALUE[0],
)

# A block is code, the variables around it and self. `code` is an iseq, or the Symbol of `&:name`.
BLOCK_IS_LAMBDA = fl_user(4)
rb_captured_block = Struct(
    "struct rb_captured_block",
    "flags" / imemo_flags(Bits("BLOCK_IS_LAMBDA", BLOCK_IS_LAMBDA)),
    "proc" / VALUE,
    "code" / VALUE,
    "ep" / ENV_PTR,
    "self" / VALUE,
)

# A break, return or throw that is waiting for an ensure clause to finish.
vm_throw_data = Struct(
    "struct vm_throw_data",
    "flags" / imemo_flags(),
    Padding(8),
    "throw_obj" / VALUE,
    "target" / Scalar("VALUE", "Q"),
    "throw_state" / long,
)

# With no refinements to hold, a cref has room for the serial that constant caches are keyed on.
CREF_PUSHED_BY_EVAL, CREF_SINGLETON = fl_user(5), fl_user(6)
rb_cref_t = Struct(
    "rb_cref_t",
    "flags"
    / imemo_flags(Bits("CREF_FL_PUSHED_BY_EVAL", CREF_PUSHED_BY_EVAL), Bits("CREF_FL_SINGLETON", CREF_SINGLETON)),
    "serial" / long,
    *ruby26.rb_cref_t.subcons[2:],
)

# RTypedData.type is one of these numbers. Any other is the host address of a C extension's rb_data_type_t.
DATA_FIELDS, DATA_PROC, DATA_BINDING = 1, 2, 3
rb_proc_t = Struct("rb_proc_t", "block" / Reference("struct rb_captured_block *", "Q"))
rb_binding_t = Struct("rb_binding_t", "ep" / ENV_PTR, "path" / VALUE, "first_lineno" / long)
DATA_STRUCTS = {DATA_FIELDS: gen_ivtbl, DATA_PROC: rb_proc_t, DATA_BINDING: rb_binding_t}

IMEMO_STRUCTS = {
    **ruby26.IMEMO_STRUCTS,
    IMEMO_CREF: rb_cref_t,
    IMEMO_THROW_DATA: vm_throw_data,
    IMEMO_BLOCK: rb_captured_block,
    IMEMO_ISEQ: rb_iseq_t,
}


def slot_struct(flags: int) -> Struct:
    """The declaration that describes a slot of the live heap with these flags."""
    if flags & T_MASK == T_IMEMO:
        return IMEMO_STRUCTS.get((flags & IMEMO_MASK) >> ruby26.FL_USHIFT, ruby26.RIMemo)
    return ruby26.slot_struct(flags)
