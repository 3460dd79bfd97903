"""CRuby 3.3: hashes, structs and C data move into their slots, and a class knows its name and owner directly."""

from __future__ import annotations

from construct import Padding

from structs import ruby26, ruby27, ruby32
from structs.c import VALUE, Bits, Pointer, Scalar, Struct, Union, char, if_flag, long, uint32_t, unsigned_char
from structs.ruby26 import FL_SINGLETON, ID_TABLE_PTR, RHASH_ST_TABLE_FLAG, RSTRING_NOEMBED, VALUE_PTR, fl_user
from structs.ruby26_runtime import POINTER, frame_struct, objspace_struct, page_struct, vm_struct
from structs.versions import header, inherit, known_part, own_bits

BASIC_OPERATORS = (*ruby32.BASIC_OPERATORS[:26], "HASH", *ruby32.BASIC_OPERATORS[26:])
FL_PROMOTED = 1 << 5
COMMON_BITS = (ruby32.COMMON_BITS[0], Bits("FL_PROMOTED", FL_PROMOTED), *ruby32.COMMON_BITS[2:])

TOO_COMPLEX_TABLE = ruby26.ST_TABLE_PTR
rb_shape_t = Struct("rb_shape_t", *ruby32.rb_shape_t.subcons, "ancestor_index" / POINTER)
rb_shape_tree_t = known_part(
    "rb_shape_tree_t", {0: "shape_list" / POINTER, 8: "root_shape" / POINTER, 16: "next_shape_id" / uint32_t}
)


def string_struct(common: tuple[Bits, ...], shared: int) -> Struct:
    aux = Union(if_flag(shared, "shared", "capa"), "capa" / long, "shared" / VALUE)
    return Struct(
        "struct RString",
        "basic" / header(*common, *own_bits(ruby32.RString, ELTS_SHARED=shared)),
        "len" / long,
        "as"
        / Union(
            if_flag(RSTRING_NOEMBED, "heap", "embed"),
            "heap" / Struct("struct", "ptr" / Pointer("char *", lambda: char), "aux" / aux),
            "embed" / Struct("struct", "ary" / char[1]),
        ),
    )


def class_struct(common: tuple[Bits, ...], singleton: int) -> Struct:
    extension = Struct(
        "rb_classext_t",
        *ruby32.TABLES,
        *ruby27.ORIGIN[:2],
        "as"
        / Union(
            if_flag(singleton, "attached_object", "allocator"),
            "allocator" / Scalar("rb_alloc_func_t", "Q"),
            "attached_object" / VALUE,
        ),
        ruby27.ORIGIN[3],
        "max_iv_count" / uint32_t,
        "variation_count" / unsigned_char,
        Padding(3),
        "classpath" / VALUE,
    )
    bits = own_bits(ruby32.RClass, FL_SINGLETON=singleton)
    return Struct(
        "struct RClass",
        "basic" / header(*common, *bits),
        "super" / VALUE,
        "m_tbl" / ID_TABLE_PTR,
        "classext" / extension,
    )


RString = string_struct(COMMON_BITS, ruby26.ELTS_SHARED)
RClass = class_struct(COMMON_BITS, FL_SINGLETON)
rb_classext_t = RClass.subcons[-1].subcon

# The transient heap is gone, and its flags with it.
RObject = Struct(
    "struct RObject",
    "basic" / header(*COMMON_BITS, *own_bits(ruby32.RObject, ROBJECT_TRANSIENT=0)),
    ruby32.RObject.subcons[1],
)
RArray = Struct(
    "struct RArray",
    "basic" / header(*COMMON_BITS, *own_bits(ruby32.RArray, RARRAY_TRANSIENT_FLAG=0)),
    ruby32.RArray.subcons[1],
)
ar_table = Struct("ar_table", ruby27.RHash.subcons[-1], *ruby27.ar_table.subcons)
RHash = Struct(
    "struct RHash",
    "basic" / header(*COMMON_BITS, *own_bits(ruby26.RHash, RHASH_TRANSIENT_FLAG=0)),
    "ifnone" / VALUE,
    "as" / Union(if_flag(RHASH_ST_TABLE_FLAG, "st", "ar"), "st" / ruby26.st_table, "ar" / ar_table),
)
RSTRUCT_EMBED_LEN_MASK = fl_user(1, 7)
RStruct = Struct(
    "struct RStruct",
    "basic" / header(*COMMON_BITS, Bits("RSTRUCT_EMBED_LEN_MASK", RSTRUCT_EMBED_LEN_MASK)),
    "as"
    / Union(
        if_flag(RSTRUCT_EMBED_LEN_MASK, "ary", "heap"),
        "heap" / Struct("struct", "len" / long, "ptr" / VALUE_PTR),
        "ary" / VALUE[1],
    ),
)
RMatch = Struct("struct RMatch", "basic" / header(*COMMON_BITS), "str" / VALUE, "regexp" / VALUE)
TYPED_DATA_EMBEDDED = 2  # in typed_flag: the payload starts where `data` would be

rb_vm_t = vm_struct(objspace=0x518)
rb_objspace_t = objspace_struct(0x4B8)
heap_page = page_struct(flags=12, start=32, mark_bits=272, mark_words=26)
rb_control_frame_t = frame_struct(56)

__getattr__ = inherit(ruby32, globals())
