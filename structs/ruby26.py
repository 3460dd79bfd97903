"""CRuby 2.6 on x86-64: the layout of the live heap. Names are those of CRuby's headers."""

from __future__ import annotations

import struct

from construct import Adapter, Container, Int64ul, Padding

from structs.c import (
    ID,
    VALUE,
    Bits,
    ByFlags,
    Flags,
    Pointer,
    Reference,
    Scalar,
    Struct,
    Union,
    char,
    double,
    if_flag,
    int_,
    long,
    uint32_t,
    unsigned_char,
    unsigned_long,
)

# Immediates: values that live in the word itself. Any other word is the address of a slot.
Qfalse, Qnil, Qtrue, Qundef = 0x00, 0x08, 0x14, 0x34
IMMEDIATE_MASK = 0x07
FIXNUM_FLAG = 0x01
FLONUM_MASK, FLONUM_FLAG = 0x03, 0x02
SYMBOL_FLAG, SPECIAL_SHIFT = 0x0C, 8
FLONUM_ZERO = 0x8000000000000002

# An ID above the operators is a serial number, a scope and a bit that marks a static symbol.
tLAST_OP_ID = 164
ID_STATIC_SYM, ID_SCOPE_MASK, ID_SCOPE_SHIFT = 0x01, 0x0E, 4
ID_LOCAL, ID_INSTANCE, ID_GLOBAL, ID_ATTRSET, ID_CONST, ID_CLASS, ID_JUNK = 0, 2, 6, 8, 10, 12, 14
ID_ENTRY_UNIT = 512

T_NONE, T_OBJECT, T_CLASS, T_MODULE, T_FLOAT, T_STRING, T_REGEXP, T_ARRAY = range(8)
T_HASH, T_STRUCT, T_BIGNUM, T_FILE, T_DATA, T_MATCH, T_COMPLEX, T_RATIONAL = range(8, 16)
T_NIL, T_TRUE, T_FALSE, T_SYMBOL, T_FIXNUM, T_UNDEF = range(17, 23)
T_IMEMO, T_NODE, T_ICLASS, T_ZOMBIE = range(26, 30)
TYPE_NAMES = {code: name for name, code in list(globals().items()) if name.startswith("T_")}
T_MASK = 0x1F

FL_PROMOTED = 3 << 5
FL_FINALIZE = 1 << 7
FL_TAINT = 1 << 8
FL_EXIVAR = 1 << 10
FL_FREEZE = 1 << 11
FL_USHIFT = 12


def fl_user(first: int, count: int = 1) -> int:
    """The bits from FL_USER<first> on, to which each type gives its own meaning."""
    return (1 << count) - 1 << FL_USHIFT + first


FL_SINGLETON = fl_user(0)
ELTS_SHARED = fl_user(2)
RICLASS_IS_ORIGIN = fl_user(5)
ROBJECT_EMBED, ROBJECT_TRANSIENT = fl_user(1), fl_user(13)
RSTRING_NOEMBED, RSTRING_EMBED_LEN_MASK, RSTRING_FSTR = fl_user(1), fl_user(2, 5), fl_user(17)
STR_IS_SHARED_M, STR_NOFREE = fl_user(5), fl_user(18)
ENC_CODERANGE_MASK, ENCODING_MASK = fl_user(8, 2), fl_user(10, 7)
RARRAY_EMBED_FLAG, RARRAY_EMBED_LEN_MASK = fl_user(1), fl_user(3, 2)
RARRAY_SHARED_ROOT_FLAG, RARRAY_TRANSIENT_FLAG = fl_user(5), fl_user(13)
HASH_PROC_DEFAULT, RHASH_ST_TABLE_FLAG, RHASH_TRANSIENT_FLAG = fl_user(2), fl_user(3), fl_user(14)
RHASH_AR_TABLE_SIZE_MASK, RHASH_AR_TABLE_BOUND_MASK = fl_user(4, 4), fl_user(8, 4)
RSTRUCT_EMBED_LEN_MASK, RSTRUCT_TRANSIENT_FLAG = fl_user(1, 2), fl_user(3)
BIGNUM_SIGN_BIT, BIGNUM_EMBED_FLAG, BIGNUM_EMBED_LEN_MASK = fl_user(1), fl_user(2), fl_user(3, 3)
IMEMO_MASK, METHOD_ENTRY_VISI_MASK, METHOD_ENTRY_BASIC = fl_user(0, 4), fl_user(4, 2), fl_user(6)

ROBJECT_EMBED_LEN_MAX = RARRAY_EMBED_LEN_MAX = RSTRUCT_EMBED_LEN_MAX = 3
RSTRING_EMBED_LEN_MAX = 23
BIGNUM_EMBED_LEN_MAX = 6
RHASH_AR_TABLE_MAX_SIZE = 8
HEAP_PAGE_ALIGN, HEAP_PAGE_SIZE = 16384, 16384 - 40

ENCODINGS = {0: "ASCII-8BIT", 1: "UTF-8", 2: "US-ASCII"}
CODERANGES = {0: "UNKNOWN", 1: "7BIT", 2: "VALID", 3: "BROKEN"}
VISIBILITIES = {0: "undef", 1: "public", 2: "private", 3: "protected"}
IMEMO_TYPES = dict(enumerate(["env", "cref", "svar", "throw_data", "ifunc", "memo", "ment", "iseq", "tmpbuf", "ast"]))
METHOD_TYPES = dict(
    enumerate("ISEQ CFUNC ATTRSET IVAR BMETHOD ZSUPER ALIAS UNDEF NOTIMPLEMENTED OPTIMIZED MISSING REFINED".split())
)

# ruby_vm_redefined_flag has one short for each basic operator, and in it one bit for each class.
BASIC_OPERATORS = (
    *("PLUS", "MINUS", "MULT", "DIV", "MOD", "EQ", "EQQ", "LT", "LE", "LTLT", "AREF", "ASET", "LENGTH", "SIZE"),
    *("EMPTY_P", "SUCC", "GT", "GE", "NOT", "NEQ", "MATCH", "FREEZE", "UMINUS", "MAX", "MIN", "CALL", "AND", "OR"),
)
REDEFINED_OP_BITS = {
    "Integer": 0,
    "Float": 1,
    "String": 2,
    "Array": 3,
    "Hash": 4,
    "Symbol": 6,
    "Time": 7,
    "Regexp": 8,
    "NilClass": 9,
    "TrueClass": 10,
    "FalseClass": 11,
    "Proc": 12,
}

COMMON_BITS = (
    Bits("T_MASK", T_MASK, TYPE_NAMES),
    Bits("FL_PROMOTED", FL_PROMOTED),
    Bits("FL_FINALIZE", FL_FINALIZE),
    Bits("FL_TAINT", FL_TAINT),
    Bits("FL_EXIVAR", FL_EXIVAR),
    Bits("FL_FREEZE", FL_FREEZE),
)
ENCODING_BITS = (
    Bits("ENC_CODERANGE_MASK", ENC_CODERANGE_MASK, CODERANGES),
    Bits("ENCODING_MASK", ENCODING_MASK, ENCODINGS),
)


def basic(*bits: Bits) -> Struct:
    """The header of every object, with the flag bits that one type adds."""
    return Struct("struct RBasic", "flags" / Flags("VALUE", "Q", *COMMON_BITS, *bits), "klass" / VALUE)


def imemo_flags(*bits: Bits) -> Flags:
    return Flags("VALUE", "Q", *COMMON_BITS, Bits("IMEMO_MASK", IMEMO_MASK, IMEMO_TYPES), *bits)


VALUE_PTR = Pointer("VALUE *", lambda: VALUE)
st_data_t = Scalar("st_data_t", "Q")

# Tables

st_table_entry = Struct("st_table_entry", "hash" / Scalar("st_hash_t", "Q"), "key" / st_data_t, "record" / st_data_t)
st_table = Struct(
    "st_table",
    "entry_power" / unsigned_char,
    "bin_power" / unsigned_char,
    "size_ind" / unsigned_char,
    Padding(1),
    "rebuilds_num" / uint32_t,
    "type" / Scalar("struct st_hash_type *", "Q"),
    "num_entries" / unsigned_long,
    "bins" / Pointer("st_index_t *"),
    "entries_start" / unsigned_long,
    "entries_bound" / unsigned_long,
    "entries" / Pointer("st_table_entry *", lambda: st_table_entry),
)
ST_TABLE_PTR = Pointer("st_table *", lambda: st_table)

ar_table_entry = Struct("ar_table_entry", "hash" / Scalar("st_hash_t", "Q"), "key" / VALUE, "record" / VALUE)
ar_table = Struct("ar_table", "entries" / ar_table_entry[RHASH_AR_TABLE_MAX_SIZE])

rb_id_item = Struct("item_t", "key" / Scalar("id_key_t", "I"), "collision" / int_, "val" / VALUE)
rb_id_table = Struct(
    "struct rb_id_table",
    "capa" / int_,
    "num" / int_,
    "used" / int_,
    Padding(4),
    "items" / Pointer("item_t *", lambda: rb_id_item),
)
ID_TABLE_PTR = Pointer("struct rb_id_table *", lambda: rb_id_table)

# Methods, constants and classes

rb_method_definition_t = Struct(
    "rb_method_definition_t",
    "type" / Flags("int", "I", Bits("type", 0xF, METHOD_TYPES), Bits("alias_count", 0xFFFFFFF0)),
    "complemented_count" / int_,
    "body"
    / Union(
        ByFlags(0xF, {0: "iseq", 1: "cfunc", 2: "attr", 3: "attr", 4: "bmethod", 6: "alias"}, "optimize_type"),
        "iseq"
        / Struct("rb_method_iseq_t", "iseqptr" / Reference("rb_iseq_t *", "Q"), "cref" / Reference("rb_cref_t *", "Q")),
        "cfunc"
        / Struct(
            "rb_method_cfunc_t",
            "func" / Scalar("VALUE (*)()", "Q"),
            "invoker" / Scalar("VALUE (*)()", "Q"),
            "argc" / int_,
            Padding(4),
        ),
        "attr" / Struct("rb_method_attr_t", "id" / ID, "location" / VALUE),
        "bmethod" / Struct("rb_method_bmethod_t", "proc" / VALUE),
        "alias" / Struct("rb_method_alias_t", "original_me" / Reference("rb_method_entry_t *", "Q")),
        "optimize_type" / int_,
    ),
    "original_id" / ID,
)
rb_method_entry_t = Struct(
    "rb_method_entry_t",
    "flags"
    / imemo_flags(
        Bits("METHOD_ENTRY_VISI", METHOD_ENTRY_VISI_MASK, VISIBILITIES), Bits("METHOD_ENTRY_BASIC", METHOD_ENTRY_BASIC)
    ),
    "defined_class" / VALUE,
    "def" / Pointer("rb_method_definition_t *", lambda: rb_method_definition_t),
    "called_id" / ID,
    "owner" / VALUE,
)
rb_cref_t = Struct(
    "rb_cref_t",
    "flags" / imemo_flags(Bits("CREF_FL_PUSHED_BY_EVAL", fl_user(5))),
    "refinements" / VALUE,
    "klass" / VALUE,
    "next" / Reference("rb_cref_t *", "Q"),
    "scope_visi" / Flags("int", "I", Bits("method_visi", 0x7, VISIBILITIES), Bits("module_func", 0x8)),
    Padding(4),
)

CONST_PRIVATE, CONST_DEPRECATED = 0x001, 0x100
rb_const_entry_t = Struct(
    "rb_const_entry_t",
    "flag" / Flags("int", "I", Bits("CONST_PRIVATE", CONST_PRIVATE), Bits("CONST_DEPRECATED", CONST_DEPRECATED)),
    "line" / int_,
    "value" / VALUE,
    "file" / VALUE,
)

# A constant table is an rb_id_table whose values point to entries.
rb_const_item = Struct(
    "item_t", *rb_id_item.subcons[:-1], "val" / Pointer("rb_const_entry_t *", lambda: rb_const_entry_t)
)
rb_const_table = Struct(
    "struct rb_id_table", *rb_id_table.subcons[:-1], "items" / Pointer("item_t *", lambda: rb_const_item)
)

SUBCLASS_PTR = Pointer("rb_subclass_entry_t *", lambda: rb_subclass_entry_t)
rb_subclass_entry_t: Struct = Struct("rb_subclass_entry_t", "klass" / VALUE, "next" / SUBCLASS_PTR)
rb_classext_t = Struct(
    "rb_classext_t",
    "iv_index_tbl" / ST_TABLE_PTR,
    "iv_tbl" / ST_TABLE_PTR,
    "const_tbl" / Pointer("struct rb_id_table *", lambda: rb_const_table),
    "callable_m_tbl" / ID_TABLE_PTR,
    "subclasses" / SUBCLASS_PTR,
    "parent_subclasses" / Pointer("rb_subclass_entry_t **"),
    "module_subclasses" / Pointer("rb_subclass_entry_t **"),
    "class_serial" / Scalar("rb_serial_t", "Q"),
    "origin_" / VALUE,
    "refined_class" / VALUE,
    "allocator" / Scalar("rb_alloc_func_t", "Q"),
)

# Slots

RBasic = basic()
RObject = Struct(
    "struct RObject",
    "basic" / basic(Bits("ROBJECT_EMBED", ROBJECT_EMBED), Bits("ROBJECT_TRANSIENT", ROBJECT_TRANSIENT)),
    "as"
    / Union(
        if_flag(ROBJECT_EMBED, "ary", "heap"),
        "heap" / Struct("struct", "numiv" / uint32_t, Padding(4), "ivptr" / VALUE_PTR, "iv_index_tbl" / ST_TABLE_PTR),
        "ary" / VALUE[ROBJECT_EMBED_LEN_MAX],
    ),
)
RClass = Struct(
    "struct RClass",
    "basic" / basic(Bits("FL_SINGLETON", FL_SINGLETON), Bits("RICLASS_IS_ORIGIN", RICLASS_IS_ORIGIN)),
    "super" / VALUE,
    "ptr" / Pointer("rb_classext_t *", lambda: rb_classext_t),
    "m_tbl" / ID_TABLE_PTR,
)
RFloat = Struct("struct RFloat", "basic" / RBasic, "float_value" / double)

_SPILLED_STRING = (RSTRING_NOEMBED, RSTRING_NOEMBED)
RString = Struct(
    "struct RString",
    "basic"
    / basic(
        Bits("RSTRING_NOEMBED", RSTRING_NOEMBED),
        Bits("RSTRING_EMBED_LEN_MASK", RSTRING_EMBED_LEN_MASK, when=(RSTRING_NOEMBED, 0)),
        Bits("ELTS_SHARED", ELTS_SHARED, when=_SPILLED_STRING),
        Bits("STR_IS_SHARED_M", STR_IS_SHARED_M, when=_SPILLED_STRING),
        *ENCODING_BITS,
        Bits("RSTRING_FSTR", RSTRING_FSTR),
        Bits("STR_NOFREE", STR_NOFREE),
    ),
    "as"
    / Union(
        if_flag(RSTRING_NOEMBED, "heap", "ary"),
        "heap"
        / Struct(
            "struct",
            "len" / long,
            "ptr" / Pointer("char *", lambda: char),
            "aux" / Union(if_flag(ELTS_SHARED, "shared", "capa"), "capa" / long, "shared" / VALUE),
        ),
        "ary" / char[RSTRING_EMBED_LEN_MAX + 1],
    ),
)
RArray = Struct(
    "struct RArray",
    "basic"
    / basic(
        Bits("RARRAY_EMBED_FLAG", RARRAY_EMBED_FLAG),
        Bits("ELTS_SHARED", ELTS_SHARED),
        Bits("RARRAY_EMBED_LEN_MASK", RARRAY_EMBED_LEN_MASK, when=(RARRAY_EMBED_FLAG, RARRAY_EMBED_FLAG)),
        Bits("RARRAY_SHARED_ROOT_FLAG", RARRAY_SHARED_ROOT_FLAG),
        Bits("RARRAY_TRANSIENT_FLAG", RARRAY_TRANSIENT_FLAG),
    ),
    "as"
    / Union(
        if_flag(RARRAY_EMBED_FLAG, "ary", "heap"),
        "heap"
        / Struct(
            "struct",
            "len" / long,
            "aux" / Union(if_flag(ELTS_SHARED, "shared", "capa"), "capa" / long, "shared" / VALUE),
            "ptr" / VALUE_PTR,
        ),
        "ary" / VALUE[RARRAY_EMBED_LEN_MAX],
    ),
)
RHash = Struct(
    "struct RHash",
    "basic"
    / basic(
        Bits("HASH_PROC_DEFAULT", HASH_PROC_DEFAULT),
        Bits("RHASH_ST_TABLE_FLAG", RHASH_ST_TABLE_FLAG),
        Bits("RHASH_AR_TABLE_SIZE_MASK", RHASH_AR_TABLE_SIZE_MASK, when=(RHASH_ST_TABLE_FLAG, 0)),
        Bits("RHASH_AR_TABLE_BOUND_MASK", RHASH_AR_TABLE_BOUND_MASK, when=(RHASH_ST_TABLE_FLAG, 0)),
        Bits("RHASH_TRANSIENT_FLAG", RHASH_TRANSIENT_FLAG),
    ),
    "as"
    / Union(
        if_flag(RHASH_ST_TABLE_FLAG, "st", "ar"), "st" / ST_TABLE_PTR, "ar" / Pointer("ar_table *", lambda: ar_table)
    ),
    "iter_lev" / int_,
    Padding(4),
    "ifnone" / VALUE,
)
RStruct = Struct(
    "struct RStruct",
    "basic"
    / basic(
        Bits("RSTRUCT_EMBED_LEN_MASK", RSTRUCT_EMBED_LEN_MASK), Bits("RSTRUCT_TRANSIENT_FLAG", RSTRUCT_TRANSIENT_FLAG)
    ),
    "as"
    / Union(
        if_flag(RSTRUCT_EMBED_LEN_MASK, "ary", "heap"),
        "heap" / Struct("struct", "len" / long, "ptr" / VALUE_PTR),
        "ary" / VALUE[RSTRUCT_EMBED_LEN_MAX],
    ),
)
BDIGIT = Scalar("BDIGIT", "I")
RBignum = Struct(
    "struct RBignum",
    "basic"
    / basic(
        Bits("BIGNUM_SIGN_BIT", BIGNUM_SIGN_BIT),
        Bits("BIGNUM_EMBED_FLAG", BIGNUM_EMBED_FLAG),
        Bits("BIGNUM_EMBED_LEN_MASK", BIGNUM_EMBED_LEN_MASK, when=(BIGNUM_EMBED_FLAG, BIGNUM_EMBED_FLAG)),
    ),
    "as"
    / Union(
        if_flag(BIGNUM_EMBED_FLAG, "ary", "heap"),
        "heap" / Struct("struct", "len" / unsigned_long, "digits" / Pointer("BDIGIT *", lambda: BDIGIT)),
        "ary" / BDIGIT[BIGNUM_EMBED_LEN_MAX],
    ),
)
_FUNCTION = Scalar("void (*)(void *)", "Q")
RData = Struct("struct RData", "basic" / RBasic, "dmark" / _FUNCTION, "dfree" / _FUNCTION, "data" / Pointer("void *"))
RTypedData = Struct(
    "struct RTypedData",
    "basic" / RBasic,
    "type" / Scalar("rb_data_type_t *", "Q"),
    "typed_flag" / unsigned_long,
    "data" / Pointer("void *"),
)
RSymbol = Struct(
    "struct RSymbol", "basic" / basic(*ENCODING_BITS), "hashval" / Scalar("st_index_t", "Q"), "fstr" / VALUE, "id" / ID
)
RRegexp = Struct(
    "struct RRegexp",
    "basic" / basic(Bits("KCODE_FIXED", fl_user(4)), Bits("REG_LITERAL", fl_user(5)), ENCODING_BITS[1]),
    "ptr" / Pointer("struct re_pattern_buffer *"),
    "src" / VALUE,
    "usecnt" / unsigned_long,
)
RMatch = Struct(
    "struct RMatch", "basic" / RBasic, "str" / VALUE, "rmatch" / Pointer("struct rmatch *"), "regexp" / VALUE
)
RRational = Struct("struct RRational", "basic" / RBasic, "num" / VALUE, "den" / VALUE)
RComplex = Struct("struct RComplex", "basic" / RBasic, "real" / VALUE, "imag" / VALUE)
RFile = Struct("struct RFile", "basic" / RBasic, "fptr" / Pointer("struct rb_io_t *"))
RFree = Struct("struct", "flags" / Flags("VALUE", "Q", COMMON_BITS[0]), "next" / Scalar("struct RVALUE *", "Q"))
RIMemo = Struct("struct RIMemo", "flags" / imemo_flags(), *(name / st_data_t for name in ("v0", "v1", "v2", "v3")))

RVALUE = Union(
    ByFlags(
        T_MASK,
        {
            T_NONE: "free",
            T_OBJECT: "object",
            T_CLASS: "klass",
            T_MODULE: "klass",
            T_ICLASS: "klass",
            T_FLOAT: "flonum",
            T_STRING: "string",
            T_REGEXP: "regexp",
            T_ARRAY: "array",
            T_HASH: "hash",
            T_STRUCT: "rstruct",
            T_BIGNUM: "bignum",
            T_FILE: "file",
            T_DATA: "typeddata",
            T_MATCH: "match",
            T_COMPLEX: "complex",
            T_RATIONAL: "rational",
            T_SYMBOL: "symbol",
            T_IMEMO: "imemo",
        },
        "basic",
    ),
    *("free" / RFree, "basic" / RBasic, "object" / RObject, "klass" / RClass, "flonum" / RFloat, "string" / RString),
    *("array" / RArray, "regexp" / RRegexp, "hash" / RHash, "data" / RData, "typeddata" / RTypedData),
    *("rstruct" / RStruct, "bignum" / RBignum, "file" / RFile, "match" / RMatch, "rational" / RRational),
    *("complex" / RComplex, "symbol" / RSymbol, "imemo" / RIMemo),
    c_type="RVALUE",
)
IMEMO_STRUCTS = {1: rb_cref_t, 6: rb_method_entry_t}


def slot_struct(flags: int) -> Struct:
    """The declaration that describes a slot with these flags."""
    if flags & T_MASK == T_IMEMO:
        return IMEMO_STRUCTS.get((flags & IMEMO_MASK) >> FL_USHIFT, RIMemo)
    arm = RVALUE.live.arm(flags)
    declaration: Struct = next(member.subcon for member in RVALUE.subcons if member.name == arm)
    return declaration


# Immediates


def flonum_from_bits(bits: int) -> int:
    """The flonum for a double's bits, or 0 when it needs a slot. Only middling exponents fit beside the tag."""
    if bits == 0:
        return FLONUM_ZERO
    if (bits >> 60 & 7) - 3 & ~1 or bits == 0x3000000000000000:
        return 0
    return (bits & 0x1FFFFFFFFFFFFFFF) << 3 | bits >> 61 & 4 | FLONUM_FLAG


def flonum_to_bits(flonum: int) -> int:
    if flonum == FLONUM_ZERO:
        return 0
    return (flonum & 4 | 2 - (flonum >> 63 & 1)) << 61 | flonum >> 3 & 0x1FFFFFFFFFFFFFFF


class TaggedWord(Adapter):  # type: ignore[misc]
    """A VALUE as its kind and payload: `Container(kind="fixnum", value=3)`."""

    def __init__(self, specials: dict[str, int]) -> None:
        super().__init__(Int64ul)
        self.specials = specials

    def _decode(self, word: int, context: object, path: str) -> Container:
        if word & FIXNUM_FLAG:
            return Container(kind="fixnum", value=(word >> 1) - (word >> 63 << 63))
        if word & FLONUM_MASK == FLONUM_FLAG:
            return Container(kind="flonum", value=struct.unpack("<d", Int64ul.build(flonum_to_bits(word)))[0])
        if word & 0xFF == SYMBOL_FLAG:
            return Container(kind="symbol", value=word >> SPECIAL_SHIFT)
        special = [name for name, known in self.specials.items() if known == word]
        return Container(kind=special[0], value=None) if special else Container(kind="pointer", value=word)

    def _encode(self, tagged: Container, context: object, path: str) -> int:
        kind, value = tagged["kind"], tagged.get("value")
        if kind == "fixnum" and -(1 << 62) <= value < 1 << 62:
            return int(value << 1 | FIXNUM_FLAG) % (1 << 64)
        if kind == "flonum" and (word := flonum_from_bits(Int64ul.parse(struct.pack("<d", value)))):
            return word
        if kind == "symbol":
            return int(value << SPECIAL_SHIFT | SYMBOL_FLAG)
        if kind == "pointer":
            return int(value)
        if kind in self.specials:
            return self.specials[kind]
        raise ValueError(f"{value!r} does not fit in a {kind}")


Immediate = TaggedWord({"false": Qfalse, "nil": Qnil, "true": Qtrue, "undef": Qundef})
