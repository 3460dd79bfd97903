#ifndef RUBY_UTIL_H
#define RUBY_UTIL_H 1
#include "../ruby.h"

#define DECIMAL_SIZE_OF_BITS(bits) (((bits) * 3010 + 9998) / 9999)

EVILPY_INLINE char *ruby_strdup(const char *text) { return strcpy(ALLOC_N(char, strlen(text) + 1), text); }
#undef strdup
#define strdup(text) ruby_strdup(text)
#define ruby_strtod strtod
#define ruby_qsort qsort_r

RBIMPL_SYMBOL_EXPORT_BEGIN()
extern EVILPY_PRIVATE const char ruby_hexdigits[];
extern EVILPY_PRIVATE const signed char ruby_digit36_to_number_table[];
EVILPY_PRIVATE unsigned long ruby_scan_digits(const char *text, ssize_t room, int base, size_t *count, int *overflow);
RBIMPL_SYMBOL_EXPORT_END()

EVILPY_INLINE unsigned long evilpy_scan_digits(const char *text, ssize_t room, size_t *count, int base)
{
    int overflow;
    return ruby_scan_digits(text, room, base, count, &overflow);
}

#define ruby_scan_oct(text, length, count) evilpy_scan_digits(text, length, count, 8)
#define ruby_scan_hex(text, length, count) evilpy_scan_digits(text, length, count, 16)
#define scan_oct (int)ruby_scan_oct
#define scan_hex (int)ruby_scan_hex

#endif
