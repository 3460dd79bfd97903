/* Between C's numbers and Ruby's. Fixnums and flonums never leave C. */
#define FIXNUM_MAX (LONG_MAX / 2)
#define FIXNUM_MIN (LONG_MIN / 2)
#define POSFIXABLE(number) ((number) < FIXNUM_MAX + 1)
#define NEGFIXABLE(number) ((number) >= FIXNUM_MIN)
#define FIXABLE(number) (POSFIXABLE(number) && NEGFIXABLE(number))
#define INT2FIX(number) ((VALUE)(long)(number) << 1 | FIXNUM_FLAG)
#define FIX2LONG(value) ((long)(value) >> 1)
#define FIX2ULONG(value) ((unsigned long)FIX2LONG(value))
#define CHR2FIX(character) INT2FIX((unsigned char)(character))

EVILPY_INLINE VALUE LONG2NUM(long number) { return FIXABLE(number) ? INT2FIX(number) : rb_int2big(number); }
EVILPY_INLINE VALUE ULONG2NUM(unsigned long number) { return number <= FIXNUM_MAX ? INT2FIX(number) : rb_uint2big(number); }
EVILPY_INLINE VALUE INT2NUM(int number) { return INT2FIX(number); }
EVILPY_INLINE VALUE UINT2NUM(unsigned int number) { return INT2FIX(number); }

#define EVILPY_FITS(value, least, most) (FIXNUM_P(value) && FIX2LONG(value) >= (least) && FIX2LONG(value) <= (most))
#define EVILPY_NUM2(name, type, least, most, slow) \
    EVILPY_INLINE type name(VALUE value) { return EVILPY_FITS(value, least, most) ? (type)FIX2LONG(value) : (type)slow(value); }
EVILPY_NUM2(NUM2LONG, long, LONG_MIN, LONG_MAX, rb_num2long)
EVILPY_NUM2(NUM2ULONG, unsigned long, LONG_MIN, LONG_MAX, rb_num2ulong)
EVILPY_NUM2(NUM2LL, long long, LONG_MIN, LONG_MAX, rb_num2ll)
EVILPY_NUM2(NUM2ULL, unsigned long long, LONG_MIN, LONG_MAX, rb_num2ull)
EVILPY_NUM2(NUM2INT, int, INT_MIN, INT_MAX, rb_num2int)
EVILPY_NUM2(NUM2UINT, unsigned int, INT_MIN, UINT_MAX, rb_num2uint)
EVILPY_NUM2(NUM2SHORT, short, SHRT_MIN, SHRT_MAX, rb_num2short)
EVILPY_NUM2(NUM2USHORT, unsigned short, SHRT_MIN, USHRT_MAX, rb_num2ushort)

EVILPY_INLINE int rb_long2int(long number) { return NUM2INT(LONG2NUM(number)); }

/* A flonum is a double turned three bits to the left, for the exponents whose top bits can be told from the next. */
EVILPY_INLINE VALUE rb_float_new(double number)
{
    VALUE bits = (VALUE)evilpy_double_to_bits(number);
    if (bits == 0) return FLONUM_ZERO;
    if (((bits >> 60 & 7) - 3) & ~1UL || bits == 0x3000000000000000UL) return rb_float_new_in_heap(number);
    return ((bits << 3 | bits >> 61) & ~FLONUM_MASK) | FLONUM_FLAG;
}

EVILPY_INLINE double rb_float_value(VALUE value)
{
    VALUE bits = (value & ~FLONUM_MASK) | (2 - (value >> 63));
    if (!FLONUM_P(value)) return ((struct RFloat *)evilpy_slot(value))->float_value;
    return value == FLONUM_ZERO ? 0.0 : evilpy_bits_to_double((long)(bits >> 3 | bits << 61));
}

EVILPY_INLINE double NUM2DBL(VALUE value)
{
    return FIXNUM_P(value) ? (double)FIX2LONG(value) : RB_FLOAT_TYPE_P(value) ? rb_float_value(value) : rb_num2dbl(value);
}

#define DBL2NUM rb_float_new
#define RFLOAT_VALUE rb_float_value
#define LONG2FIX INT2FIX
#define ST2FIX(number) INT2FIX((long)(number) >> 2)
#define FIX2INT NUM2INT
#define FIX2UINT NUM2UINT
#define FIX2SHORT NUM2SHORT
#define LL2NUM LONG2NUM
#define ULL2NUM ULONG2NUM
#define SIZET2NUM ULONG2NUM
#define SSIZET2NUM LONG2NUM
#define OFFT2NUM LONG2NUM
#define TIMET2NUM LONG2NUM
#define PIDT2NUM INT2NUM
#define USHORT2NUM UINT2NUM
#define PTR2NUM(pointer) ULONG2NUM((unsigned long)(pointer))
#define NUM2PTR(value) ((void *)NUM2ULONG(value))
#define NUM2SIZET NUM2ULONG
#define NUM2SSIZET NUM2LONG
#define NUM2OFFT NUM2LONG
#define NUM2TIMET NUM2LONG
#define NUM2PIDT NUM2INT
#define rb_int2inum LONG2NUM
#define rb_uint2inum ULONG2NUM
#define rb_ll2inum LONG2NUM
#define rb_ull2inum ULONG2NUM
#define rb_int_new LONG2NUM
#define rb_uint_new ULONG2NUM
#define RB_SIZE2NUM ULONG2NUM
#define RB_NUM2SIZE NUM2ULONG
#define RB_SSIZE2NUM LONG2NUM
#define RB_NUM2SSIZE NUM2LONG
#define RUBY_FIXNUM_MAX FIXNUM_MAX
#define RUBY_FIXNUM_MIN FIXNUM_MIN
#define RBIGNUM_SIGN(value) (FL_TEST_RAW(value, BIGNUM_SIGN_BIT) != 0)
#define RBIGNUM_POSITIVE_P RBIGNUM_SIGN
#define RBIGNUM_NEGATIVE_P(value) (!RBIGNUM_SIGN(value))
#define rb_rational_new1(number) rb_rational_new(number, INT2FIX(1))
#define rb_rational_new2 rb_rational_new
#define rb_Rational1(number) rb_Rational(number, INT2FIX(1))
#define rb_Rational2 rb_Rational
#define rb_complex_new1(number) rb_complex_new(number, INT2FIX(0))
#define rb_complex_new2 rb_complex_new
#define rb_Complex1(number) rb_Complex(number, INT2FIX(0))
#define rb_Complex2 rb_Complex
#define rb_rational_raw1 rb_rational_new1
#define rb_rational_raw2 rb_rational_new
#define rb_dbl_complex_new(real, imaginary) rb_complex_new(DBL2NUM(real), DBL2NUM(imaginary))
#define rb_big2int NUM2INT
#define rb_big2uint NUM2UINT
#define rb_big_norm(value) (value) /* a Bignum is never small enough for a Fixnum here */
#define rb_bigzero_p(value) ((value) == INT2FIX(0))
