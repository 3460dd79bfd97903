#ifndef RUBY_UTIL_H
#define RUBY_UTIL_H 1
#include "../ruby.h"

#define DECIMAL_SIZE_OF_BITS(bits) (((bits) * 3010 + 9998) / 9999)

EVILPY_INLINE char *ruby_strdup(const char *text) { return strcpy(ALLOC_N(char, strlen(text) + 1), text); }
#undef strdup
#define strdup(text) ruby_strdup(text)
#define ruby_strtod strtod
#define ruby_qsort qsort_r

/* Reads at most `length` digits, and says in `count` how many there were. */
EVILPY_INLINE unsigned long evilpy_scan_digits(const char *text, size_t length, size_t *count, int base)
{
    unsigned long number = 0;
    for (*count = 0; *count < length && rb_isxdigit(*text); ++*count, ++text) {
        int digit = rb_isdigit(*text) ? *text - '0' : rb_tolower(*text) - 'a' + 10;
        if (digit >= base) break;
        number = number * (unsigned)base + (unsigned)digit;
    }
    return number;
}

#define ruby_scan_oct(text, length, count) evilpy_scan_digits(text, length, count, 8)
#define ruby_scan_hex(text, length, count) evilpy_scan_digits(text, length, count, 16)
#define scan_oct (int)ruby_scan_oct
#define scan_hex (int)ruby_scan_hex

#endif
