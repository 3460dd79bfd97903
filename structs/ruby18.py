"""Ruby 1.8 on a 32-bit machine, where evil.rb was born: slots of five 4-byte words, and FL_FREEZE at bit 10."""

from __future__ import annotations

from structs.c import Bits, Flags, Pointer, Reference, Scalar, Struct, Union, double, if_flag, int_

SLOT_SIZES = (20,)
VALUE = Reference("VALUE", "I")
long = Scalar("long", "i")

Qfalse, Qtrue, Qnil, Qundef = 0, 2, 4, 6
SYMBOL_FLAG = 0x0E

T_NONE, T_NIL, T_OBJECT, T_CLASS, T_ICLASS, T_MODULE, T_FLOAT, T_STRING = range(8)
T_REGEXP, T_ARRAY, T_FIXNUM, T_HASH, T_STRUCT, T_BIGNUM, T_FILE = range(8, 15)
T_TRUE, T_FALSE, T_DATA, T_MATCH, T_SYMBOL = range(0x20, 0x25)
T_BLKTAG, T_UNDEF, T_VARMAP, T_SCOPE, T_NODE = range(0x3B, 0x40)
TYPE_NAMES = {code: name for name, code in list(globals().items()) if name.startswith("T_")}
T_MASK = 0x3F

FL_MARK, FL_FINALIZE, FL_TAINT, FL_EXIVAR, FL_FREEZE = (1 << bit for bit in range(6, 11))
FL_USHIFT = 11
FL_SINGLETON, ELTS_SHARED = 1 << FL_USHIFT, 1 << FL_USHIFT + 2

COMMON_BITS = (
    Bits("T_MASK", T_MASK, TYPE_NAMES),
    Bits("FL_MARK", FL_MARK),
    Bits("FL_FINALIZE", FL_FINALIZE),
    Bits("FL_TAINT", FL_TAINT),
    Bits("FL_EXIVAR", FL_EXIVAR),
    Bits("FL_FREEZE", FL_FREEZE),
)


def basic(*bits: Bits) -> Struct:
    return Struct("struct RBasic", "flags" / Flags("unsigned long", "I", *COMMON_BITS, *bits), "klass" / VALUE)


def _pointer(c_type: str) -> Pointer:
    return Pointer(c_type, code="I")


_TABLE = _pointer("struct st_table *")
_SHARING = basic(Bits("ELTS_SHARED", ELTS_SHARED))
_AUX = Union(if_flag(ELTS_SHARED, "shared", "capa"), "capa" / long, "shared" / VALUE)

RBasic = basic()
RObject = Struct("struct RObject", "basic" / RBasic, "iv_tbl" / _TABLE)
RClass = Struct(
    "struct RClass",
    "basic" / basic(Bits("FL_SINGLETON", FL_SINGLETON)),
    "iv_tbl" / _TABLE,
    "m_tbl" / _TABLE,
    "super" / VALUE,
)
RFloat = Struct("struct RFloat", "basic" / RBasic, "value" / double)
RString = Struct("struct RString", "basic" / _SHARING, "len" / long, "ptr" / _pointer("char *"), "aux" / _AUX)
RArray = Struct("struct RArray", "basic" / _SHARING, "len" / long, "aux" / _AUX, "ptr" / _pointer("VALUE *"))
RHash = Struct("struct RHash", "basic" / RBasic, "tbl" / _TABLE, "iter_lev" / int_, "ifnone" / VALUE)
RStruct = Struct("struct RStruct", "basic" / RBasic, "len" / long, "ptr" / _pointer("VALUE *"))
RRegexp = Struct(
    "struct RRegexp",
    "basic" / RBasic,
    "ptr" / _pointer("struct re_pattern_buffer *"),
    "len" / long,
    "str" / _pointer("char *"),
)
RData = Struct(
    "struct RData",
    "basic" / RBasic,
    "dmark" / _pointer("void (*)(void *)"),
    "dfree" / _pointer("void (*)(void *)"),
    "data" / _pointer("void *"),
)
RFile = Struct("struct RFile", "basic" / RBasic, "fptr" / _pointer("struct OpenFile *"))
