/* What CRuby has for plain C text. */

const char ruby_hexdigits[] = "0123456789abcdef0123456789ABCDEF";

#define DIGIT(c) ((c) >= '0' && (c) <= '9' ? (c) - '0' : ((c) | 0x20) >= 'a' && ((c) | 0x20) <= 'z' ? ((c) | 0x20) - 'a' + 10 : -1)
#define DIGITS_4(c) DIGIT(c), DIGIT((c) + 1), DIGIT((c) + 2), DIGIT((c) + 3)
#define DIGITS_16(c) DIGITS_4(c), DIGITS_4((c) + 4), DIGITS_4((c) + 8), DIGITS_4((c) + 12)
#define DIGITS_64(c) DIGITS_16(c), DIGITS_16((c) + 16), DIGITS_16((c) + 32), DIGITS_16((c) + 48)
const signed char ruby_digit36_to_number_table[] = {DIGITS_64(0), DIGITS_64(64), DIGITS_64(128), DIGITS_64(192)};

/* Reads at most `room` digits, or any number if that is negative. */
unsigned long ruby_scan_digits(const char *text, ssize_t room, int base, size_t *count, int *overflow)
{
    unsigned long number = 0;
    for (*count = 0, *overflow = 0; *count < (size_t)room; ++*count) {
        int digit = ruby_digit36_to_number_table[(unsigned char)text[*count]];
        if (digit < 0 || digit >= base) break;
        *overflow |= __builtin_mul_overflow(number, base, &number);
        *overflow |= __builtin_add_overflow(number, digit, &number);
    }
    return number;
}

long rb_memsearch(const void *wanted, long wanted_size, const void *text, long size, rb_encoding *encoding)
{
    const char *found = memmem(text, size, wanted, wanted_size);
    return found ? found - (const char *)text : -1;
}

/* Older C libraries lack these two. They are weak, since an extension may bring its own. */

__attribute__((weak, visibility("hidden"))) size_t (strlcpy)(char *to, const char *from, size_t room)
{
    return (size_t)snprintf(to, room, "%s", from);
}

__attribute__((weak, visibility("hidden"))) size_t (strlcat)(char *to, const char *from, size_t room)
{
    size_t used = strnlen(to, room);
    return used + strlcpy(to + used, from, room - used);
}
