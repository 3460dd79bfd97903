/* Code points, for the loops that read a string one character at a time. */

rb_encoding evilpy_encodings[] = {
    [EVILPY_BINARY] = {"ASCII-8BIT", 1, 1, EVILPY_BINARY},
    [EVILPY_UTF_8] = {"UTF-8", 4, 1, EVILPY_UTF_8},
    [EVILPY_US_ASCII] = {"US-ASCII", 1, 1, EVILPY_US_ASCII},
};

/* The length of a whole character, -1 for invalid bytes, or -1 less the number of bytes that are missing. */
int rb_enc_precise_mbclen(const char *start, const char *end, rb_encoding *encoding)
{
    const unsigned char *bytes = (const unsigned char *)start;
    int length, least, most;

    if (start >= end) return -2;
    if (*bytes < 0x80 || encoding == rb_ascii8bit_encoding()) return 1;
    if (!rb_enc_unicode_p(encoding) || *bytes < 0xc2 || *bytes > 0xf4) return -1;
    length = *bytes < 0xe0 ? 2 : *bytes < 0xf0 ? 3 : 4;
    /* The second byte's range rules out long forms, surrogates and what lies past U+10FFFF. */
    least = *bytes == 0xe0 ? 0xa0 : *bytes == 0xf0 ? 0x90 : 0x80;
    most = *bytes == 0xed ? 0x9f : *bytes == 0xf4 ? 0x8f : 0xbf;
    for (int i = 1; i < length; i++, least = 0x80, most = 0xbf) {
        if (start + i == end) return -1 - (length - i);
        if (bytes[i] < least || bytes[i] > most) return -1;
    }
    return length;
}

int rb_enc_mbclen(const char *start, const char *end, rb_encoding *encoding)
{
    int length = rb_enc_precise_mbclen(start, end, encoding);
    return MBCLEN_CHARFOUND_P(length) ? length : MBCLEN_NEEDMORE_P(length) ? (int)(end - start) : 1;
}

long rb_enc_strlen(const char *start, const char *end, rb_encoding *encoding)
{
    long count = 0;
    for (; start < end; count++) {
        int length = rb_enc_precise_mbclen(start, end, encoding);
        start += MBCLEN_CHARFOUND_P(length) ? length : 1;
    }
    return count;
}

char *rb_enc_nth(const char *start, const char *end, long index, rb_encoding *encoding)
{
    while (start < end && index-- > 0) start += rb_enc_mbclen(start, end, encoding);
    return (char *)start;
}

/* Trusts the bytes, and reads no further than they go. */
unsigned int evilpy_decode(const char *start, const char *end, rb_encoding *encoding)
{
    int count = rb_enc_precise_mbclen(start, end, encoding);
    unsigned int code;

    if (start >= end) return 0;
    code = (unsigned char)*start & (count <= 1 ? 0xff : 0x7f >> count);
    for (int i = 1; i < count; i++) code = code << 6 | (start[i] & 0x3f);
    return code;
}

unsigned int evilpy_codepoint(const char *start, const char *end, int *length, rb_encoding *encoding)
{
    int count = rb_enc_precise_mbclen(start, end, encoding);

    if (start >= end) rb_raise(rb_eArgError, "empty string");
    if (!MBCLEN_CHARFOUND_P(count)) rb_raise(rb_eArgError, "invalid byte sequence in %s", rb_enc_name(encoding));
    if (length) *length = count;
    return evilpy_decode(start, end, encoding);
}

int rb_enc_mbcput(unsigned int code, void *buffer, rb_encoding *encoding)
{
    unsigned char *bytes = buffer;
    int length = code < 0x80 || !rb_enc_unicode_p(encoding) ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;

    for (int i = length - 1; i > 0; i--, code >>= 6) bytes[i] = 0x80 | (code & 0x3f);
    bytes[0] = length == 1 ? code : 0xff00 >> length | code;
    return length;
}
