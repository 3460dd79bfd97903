/* The three encodings, and reading their characters without leaving C. */
#ifndef RUBY_ENCODING_H
#define RUBY_ENCODING_H 1
#include "../ruby.h"

RBIMPL_SYMBOL_EXPORT_BEGIN()

typedef unsigned char OnigUChar;
typedef unsigned int OnigCodePoint;
#define ONIGENC_CODE_TO_MBC_MAXLEN 7

EVILPY_INLINE int rb_ascii8bit_encindex(void) { return EVILPY_BINARY; }
EVILPY_INLINE int rb_utf8_encindex(void) { return EVILPY_UTF_8; }
EVILPY_INLINE int rb_usascii_encindex(void) { return EVILPY_US_ASCII; }
EVILPY_INLINE rb_encoding *rb_ascii8bit_encoding(void) { return &evilpy_encodings[EVILPY_BINARY]; }
EVILPY_INLINE rb_encoding *rb_utf8_encoding(void) { return &evilpy_encodings[EVILPY_UTF_8]; }
EVILPY_INLINE rb_encoding *rb_usascii_encoding(void) { return &evilpy_encodings[EVILPY_US_ASCII]; }
EVILPY_INLINE rb_encoding *rb_default_internal_encoding(void) { return NULL; }
#define rb_default_external_encoding rb_utf8_encoding
#define rb_locale_encoding rb_utf8_encoding
#define rb_filesystem_encoding rb_utf8_encoding
#define rb_locale_encindex rb_utf8_encindex
#define rb_filesystem_encindex rb_utf8_encindex
#define rb_enc_default_external() rb_enc_from_encoding(rb_utf8_encoding())
#define rb_enc_default_internal() Qnil

#define rb_enc_name(encoding) ((encoding)->name)
#define rb_enc_mbminlen(encoding) ((encoding)->min_enc_len)
#define rb_enc_mbmaxlen(encoding) ((encoding)->max_enc_len)
#define rb_enc_asciicompat(encoding) (rb_enc_mbminlen(encoding) == 1)
#define rb_enc_dummy_p(encoding) ((void)(encoding), 0)
#define rb_enc_str_asciicompat_p(string) rb_enc_asciicompat(rb_enc_get(string))
#define rb_must_asciicompat(string) ((void)rb_str_to_str(string))
#define rb_enc_capable(object) (rb_enc_get_index(object) >= 0)
#define rb_find_encoding(name) rb_enc_from_index(rb_to_encoding_index(name))
#define rb_enc_unicode_p(encoding) ((encoding) == rb_utf8_encoding())

/* What a string's flags say */

#define ENCODING_GET(object) ((int)EVILPY_FIELD(RBASIC(object)->flags, ENCODING_MASK))
#define ENCODING_SET(object, index) ((void)rb_enc_associate_index(object, index))
#define ENCODING_IS_ASCII8BIT(object) (ENCODING_GET(object) == EVILPY_BINARY)
#define ENC_CODERANGE(string) ((int)FL_TEST_RAW(string, ENC_CODERANGE_MASK))
#define ENC_CODERANGE_ASCIIONLY(string) (ENC_CODERANGE(string) == ENC_CODERANGE_7BIT)
#define ENC_CODERANGE_CLEAR(string) FL_UNSET_RAW(string, ENC_CODERANGE_MASK)
#define ENC_CODERANGE_SET(string, range) (ENC_CODERANGE_CLEAR(string), FL_SET_RAW(string, range))
#define ENCODING_CODERANGE_SET(string, index, range) (ENCODING_SET(string, index), ENC_CODERANGE_SET(string, range))
#define ENCODING_GET_INLINED ENCODING_GET
#define ENCODING_SET_INLINED ENCODING_SET
#define ENC_CODERANGE_CLEAN_P(range) ((range) == ENC_CODERANGE_7BIT || (range) == ENC_CODERANGE_VALID)
#define rb_enc_set_index ENCODING_SET

EVILPY_INLINE int rb_enc_get_index(VALUE object)
{
    return RB_TYPE_P(object, T_STRING) ? ENCODING_GET(object) : evilpy_encoding_index(object);
}

EVILPY_INLINE rb_encoding *rb_enc_get(VALUE object) { return rb_enc_from_index(rb_enc_get_index(object)); }

EVILPY_INLINE int rb_enc_str_coderange(VALUE string)
{
    if (ENC_CODERANGE(string) == ENC_CODERANGE_UNKNOWN) evilpy_scan_coderange(string);
    return ENC_CODERANGE(string);
}

EVILPY_INLINE int rb_enc_str_asciionly_p(VALUE string) { return rb_enc_str_coderange(string) == ENC_CODERANGE_7BIT; }

/* Characters */

#define MBCLEN_CHARFOUND_P(length) ((length) > 0)
#define MBCLEN_CHARFOUND_LEN(length) (length)
#define MBCLEN_INVALID_P(length) ((length) == -1)
#define MBCLEN_NEEDMORE_P(length) ((length) < -1)
#define MBCLEN_NEEDMORE_LEN(length) (-1 - (length))

EVILPY_PRIVATE int rb_enc_precise_mbclen(const char *start, const char *end, rb_encoding *encoding);
EVILPY_PRIVATE int rb_enc_mbclen(const char *start, const char *end, rb_encoding *encoding);
EVILPY_PRIVATE long rb_enc_strlen(const char *start, const char *end, rb_encoding *encoding);
EVILPY_PRIVATE char *rb_enc_nth(const char *start, const char *end, long index, rb_encoding *encoding);
EVILPY_PRIVATE unsigned int evilpy_codepoint(const char *start, const char *end, int *length, rb_encoding *encoding);
EVILPY_PRIVATE unsigned int evilpy_decode(const char *start, const char *end, rb_encoding *encoding);
EVILPY_PRIVATE int rb_enc_mbcput(unsigned int code, void *buffer, rb_encoding *encoding);
#define rb_uv_to_utf8(buffer, code) rb_enc_mbcput((unsigned int)(code), buffer, rb_utf8_encoding())
#define rb_enc_fast_mbclen rb_enc_mbclen
#define rb_enc_is_newline(place, end, encoding) ((const char *)(place) < (const char *)(end) && *(const char *)(place) == '\n')

EVILPY_INLINE unsigned int rb_enc_codepoint_len(const char *start, const char *end, int *length, rb_encoding *encoding)
{
    if (RB_UNLIKELY(start >= end || *start & 0x80)) return evilpy_codepoint(start, end, length, encoding);
    if (length) *length = 1;
    return (unsigned char)*start;
}

#define rb_enc_codepoint(start, end, encoding) rb_enc_codepoint_len(start, end, NULL, encoding)
#define rb_enc_mbc_to_codepoint(start, end, encoding) evilpy_decode((const char *)(start), (const char *)(end), encoding)

EVILPY_INLINE int rb_enc_codelen(int code, rb_encoding *encoding)
{
    char buffer[ONIGENC_CODE_TO_MBC_MAXLEN];
    return rb_enc_mbcput((unsigned int)code, buffer, encoding);
}

#define rb_enc_code_to_mbclen rb_enc_codelen

EVILPY_INLINE char *rb_enc_left_char_head(const char *start, const char *place, const char *end, rb_encoding *encoding)
{
    while (rb_enc_unicode_p(encoding) && start < place && place < end && (*place & 0xc0) == 0x80) place--;
    return (char *)place;
}

EVILPY_INLINE char *rb_enc_right_char_head(const char *start, const char *place, const char *end, rb_encoding *encoding)
{
    char *head = rb_enc_left_char_head(start, place, end, encoding);
    return head < place ? head + rb_enc_mbclen(head, end, encoding) : head;
}

EVILPY_INLINE char *rb_enc_prev_char(const char *start, const char *place, const char *end, rb_encoding *encoding)
{
    return place > start ? rb_enc_left_char_head(start, place - 1, end, encoding) : NULL;
}

#define EVILPY_CTYPE(kind) \
    EVILPY_INLINE int rb_enc_is##kind(unsigned int code, rb_encoding *encoding) \
    { \
        return code < 0x80 ? rb_is##kind((int)code) : rb_enc_unicode_p(encoding) && evilpy_is_ctype(code, #kind); \
    }
EVILPY_CTYPE(alnum)
EVILPY_CTYPE(alpha)
EVILPY_CTYPE(cntrl)
EVILPY_CTYPE(digit)
EVILPY_CTYPE(lower)
EVILPY_CTYPE(print)
EVILPY_CTYPE(punct)
EVILPY_CTYPE(space)
EVILPY_CTYPE(upper)
#define rb_enc_isascii(code, encoding) ((unsigned int)(code) < 0x80)
#define rb_enc_tolower(code, encoding) rb_tolower(code)
#define rb_enc_toupper(code, encoding) rb_toupper(code)

RBIMPL_SYMBOL_EXPORT_END()

#endif
