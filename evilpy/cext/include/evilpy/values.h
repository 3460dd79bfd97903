/* Tagged words, an object's header, and symbols. None of this leaves C unless it must raise or convert. */
#define EVILPY_POINTER(offset) ((void *)(evilpy_link.base + (offset)))

/* A free slot has no type, which catches many a use of an object that the collector took. */
EVILPY_INLINE void *evilpy_slot(VALUE value)
{
    struct RBasic *slot = (struct RBasic *)EVILPY_POINTER(value);
    if (RB_UNLIKELY(value & IMMEDIATE_MASK || value >= evilpy_link.size || !(slot->flags & T_MASK))) evilpy_not_an_object(value);
    return slot;
}

#define RBASIC(value) ((struct RBasic *)evilpy_slot((VALUE)(value)))
#define ROBJECT(value) ((struct RObject *)evilpy_slot(value))
#define RCLASS(value) ((struct RClass *)evilpy_slot(value))
#define RSTRING(value) ((struct RString *)evilpy_slot(value))
#define RARRAY(value) ((struct RArray *)evilpy_slot(value))
#define RREGEXP(value) ((struct RRegexp *)evilpy_slot(value))
#define RDATA(value) ((struct RData *)evilpy_slot(value))
#define RTYPEDDATA(value) ((struct RTypedData *)evilpy_slot(value))
#define RBASIC_CLASS(value) (RBASIC(value)->klass)
#define RCLASS_SUPER(value) (RCLASS(value)->super)

#define RTEST(value) (((VALUE)(value) & ~Qnil) != 0)
#define NIL_P(value) ((VALUE)(value) == Qnil)
#define RB_UNDEF_P(value) ((VALUE)(value) == Qundef)
#define RB_NIL_OR_UNDEF_P(value) (NIL_P(value) || RB_UNDEF_P(value))
#define FIXNUM_P(value) (((VALUE)(value) & FIXNUM_FLAG) != 0)
#define FLONUM_P(value) (((VALUE)(value) & FLONUM_MASK) == FLONUM_FLAG)
#define STATIC_SYM_P(value) (((VALUE)(value) & 0xff) == SYMBOL_FLAG)
#define IMMEDIATE_P(value) (((VALUE)(value) & IMMEDIATE_MASK) != 0)
#define BUILTIN_TYPE(value) ((int)(RBASIC(value)->flags & T_MASK))

EVILPY_INLINE bool SPECIAL_CONST_P(VALUE value) { return IMMEDIATE_P(value) || !RTEST(value); }

EVILPY_INLINE enum ruby_value_type rb_type(VALUE value)
{
    if (!SPECIAL_CONST_P(value)) return (enum ruby_value_type)BUILTIN_TYPE(value);
    if (FIXNUM_P(value)) return T_FIXNUM;
    if (FLONUM_P(value)) return T_FLOAT;
    if (STATIC_SYM_P(value)) return T_SYMBOL;
    return value == Qnil ? T_NIL : value == Qtrue ? T_TRUE : value == Qfalse ? T_FALSE : T_UNDEF;
}

#define TYPE(value) ((int)rb_type((VALUE)(value)))
#define RB_TYPE_P(value, type) (TYPE(value) == (int)(type))
#define rb_type_p RB_TYPE_P
#define SYMBOL_P(value) RB_TYPE_P(value, T_SYMBOL)
#define DYNAMIC_SYM_P(value) (!STATIC_SYM_P(value) && SYMBOL_P(value))
#define RB_FLOAT_TYPE_P(value) RB_TYPE_P(value, T_FLOAT)
#define RB_TEST RTEST
#define rb_special_const_p(value) (SPECIAL_CONST_P(value) ? Qtrue : Qfalse)

EVILPY_INLINE bool RB_INTEGER_TYPE_P(VALUE value) { return FIXNUM_P(value) || RB_TYPE_P(value, T_BIGNUM); }
EVILPY_INLINE void Check_Type(VALUE value, int type) { if (!RB_TYPE_P(value, type)) rb_check_type(value, type); }

EVILPY_INLINE VALUE rb_class_of(VALUE value)
{
    return SPECIAL_CONST_P(value) ? rb_obj_class(value) : RBASIC_CLASS(value);
}
#define CLASS_OF rb_class_of

/* Flags */

#define FL_ABLE(value) (!SPECIAL_CONST_P(value))
#define FL_TEST_RAW(value, mask) (RBASIC(value)->flags & (mask))
#define FL_SET_RAW(value, mask) ((void)(RBASIC(value)->flags |= (mask)))
#define FL_UNSET_RAW(value, mask) ((void)(RBASIC(value)->flags &= ~(VALUE)(mask)))
EVILPY_INLINE VALUE FL_TEST(VALUE value, VALUE mask) { return FL_ABLE(value) ? FL_TEST_RAW(value, mask) : 0; }
EVILPY_INLINE bool FL_ALL(VALUE value, VALUE mask) { return FL_TEST(value, mask) == mask; }
EVILPY_INLINE void FL_SET(VALUE value, VALUE mask) { if (FL_ABLE(value)) FL_SET_RAW(value, mask); }
EVILPY_INLINE void FL_UNSET(VALUE value, VALUE mask) { if (FL_ABLE(value)) FL_UNSET_RAW(value, mask); }
EVILPY_INLINE bool OBJ_FROZEN(VALUE value) { return !FL_ABLE(value) || FL_TEST_RAW(value, FL_FREEZE); }
EVILPY_INLINE void rb_check_frozen(VALUE value) { if (OBJ_FROZEN(value)) rb_error_frozen_object(value); }
#define FL_ANY(value, mask) (FL_TEST(value, mask) != 0)
#define OBJ_FREEZE(value) ((void)rb_obj_freeze(value))
#define FL_ANY_RAW FL_ANY
#define FL_ALL_RAW FL_ALL
#define OBJ_FROZEN_RAW(value) FL_TEST_RAW(value, FL_FREEZE)
#define OBJ_FREEZE_RAW(value) FL_SET_RAW(value, FL_FREEZE)
#define OBJ_INIT_COPY(copy, original) ((copy) != (original) && (rb_obj_init_copy(copy, original), 1))
#define rb_check_frozen rb_check_frozen
#define rb_obj_freeze_inline OBJ_FREEZE

/* Symbols */

EVILPY_INLINE VALUE ID2SYM(ID name) { return name & ID_STATIC_SYM ? name << SPECIAL_SHIFT | SYMBOL_FLAG : rb_id2sym(name); }
EVILPY_INLINE ID SYM2ID(VALUE symbol) { return STATIC_SYM_P(symbol) ? symbol >> SPECIAL_SHIFT : rb_sym2id(symbol); }

/* As in CRuby, each use with a literal name remembers its ID. */
#define rb_intern(name) \
    (__builtin_constant_p(name) ? __extension__({ static ID evilpy_id; CONST_ID(evilpy_id, name); }) : (rb_intern)(name))
#define CONST_ID(variable, name) ((variable) ? (variable) : ((variable) = (rb_intern)(name)))
#define rb_intern_const(name) rb_intern(name)
