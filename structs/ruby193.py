"""Ruby 1.9.3 on x86-64, told by how it differs from 2.6: no flonums, st_tables everywhere, super in the extension."""

from __future__ import annotations

from construct import Padding

from structs import ruby26
from structs.c import VALUE, Bits, Pointer, Struct, Union, if_flag, int_, long
from structs.ruby26 import FL_EXIVAR, FL_FINALIZE, FL_FREEZE, FL_SINGLETON, FL_TAINT, ROBJECT_EMBED, T_MASK, VALUE_PTR
from structs.versions import header, inherit

SLOT_SIZES = (40,)
Qtrue, Qnil, Qundef = 2, 4, 6
SYMBOL_FLAG = 0x0E

T_UNDEF, T_NODE, T_ICLASS, T_ZOMBIE = range(0x1B, 0x1F)
TYPE_NAMES = {code: name for code, name in ruby26.TYPE_NAMES.items() if code <= ruby26.T_FIXNUM} | {
    code: name for name, code in list(globals().items()) if name.startswith("T_") and name != "T_MASK"
}

FL_MARK, FL_UNTRUSTED = 1 << 5, 1 << 9
COMMON_BITS = (
    Bits("T_MASK", T_MASK, TYPE_NAMES),
    Bits("FL_MARK", FL_MARK),
    Bits("FL_FINALIZE", FL_FINALIZE),
    Bits("FL_TAINT", FL_TAINT),
    Bits("FL_UNTRUSTED", FL_UNTRUSTED),
    Bits("FL_EXIVAR", FL_EXIVAR),
    Bits("FL_FREEZE", FL_FREEZE),
)
_TABLE = Pointer("struct st_table *")
_EMBEDDED_LENGTH = Bits("RARRAY_EMBED_LEN_MASK", ruby26.RARRAY_EMBED_LEN_MASK, when=(ruby26.RARRAY_EMBED_FLAG,) * 2)

RObject = Struct(
    "struct RObject",
    "basic" / header(*COMMON_BITS, Bits("ROBJECT_EMBED", ROBJECT_EMBED)),
    "as"
    / Union(
        if_flag(ROBJECT_EMBED, "ary", "heap"),
        "heap" / Struct("struct", "numiv" / long, "ivptr" / VALUE_PTR, "iv_index_tbl" / _TABLE),
        "ary" / VALUE[ruby26.ROBJECT_EMBED_LEN_MAX],
    ),
)
rb_classext_t = Struct("rb_classext_t", "super" / VALUE, "iv_tbl" / _TABLE, "const_tbl" / _TABLE)
RClass = Struct(
    "struct RClass",
    "basic" / header(*COMMON_BITS, Bits("FL_SINGLETON", FL_SINGLETON)),
    "ptr" / Pointer("rb_classext_t *", lambda: rb_classext_t),
    "m_tbl" / _TABLE,
    "iv_index_tbl" / _TABLE,
)
RString = Struct(
    "struct RString",
    "basic"
    / header(
        *COMMON_BITS,
        Bits("RSTRING_NOEMBED", ruby26.RSTRING_NOEMBED),
        Bits("RSTRING_EMBED_LEN_MASK", ruby26.RSTRING_EMBED_LEN_MASK, when=(ruby26.RSTRING_NOEMBED, 0)),
        Bits("ELTS_SHARED", ruby26.ELTS_SHARED, when=(ruby26.RSTRING_NOEMBED,) * 2),
        *ruby26.ENCODING_BITS,
    ),
    ruby26.RString.subcons[1],
)
RArray = Struct(
    "struct RArray",
    "basic"
    / header(
        *COMMON_BITS,
        Bits("RARRAY_EMBED_FLAG", ruby26.RARRAY_EMBED_FLAG),
        Bits("ELTS_SHARED", ruby26.ELTS_SHARED),
        _EMBEDDED_LENGTH,
    ),
    ruby26.RArray.subcons[1],
)
RHash = Struct(
    "struct RHash", "basic" / header(*COMMON_BITS), "ntbl" / _TABLE, "iter_lev" / int_, Padding(4), "ifnone" / VALUE
)

# Only what 1.9.3 had in the same form is inherited.
_SAME = ("RBasic", "RFloat", "RData", "RTypedData", "RRegexp", "RMatch", "RRational", "RComplex", "RFile", "RFree")
_DIFFERENT = [name for name, value in vars(ruby26).items() if isinstance(value, Struct | Union) and name not in _SAME]
__getattr__ = inherit(ruby26, globals(), without=[*_DIFFERENT, "FLONUM_FLAG", "FL_PROMOTED", "T_IMEMO", "Immediate"])
