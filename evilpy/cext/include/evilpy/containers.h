/* Strings, arrays and hashes. The pointers lead straight into the heap, unless a watcher wants to lend them. */
#define EVILPY_FIELD(flags, mask) (((flags) & (mask)) / ((mask) & -(mask)))

/* Strings */

EVILPY_INLINE long RSTRING_LEN(VALUE value)
{
    struct RString *string = RSTRING(value);
    VALUE flags = string->basic.flags;
    return flags & RSTRING_NOEMBED ? string->as.heap.len : (long)EVILPY_FIELD(flags, RSTRING_EMBED_LEN_MASK);
}

EVILPY_INLINE char *RSTRING_PTR(VALUE value)
{
    struct RString *string = RSTRING(value);
    if (RB_UNLIKELY(evilpy_link.watched)) return evilpy_string_ptr(value);
    return string->basic.flags & RSTRING_NOEMBED ? (char *)EVILPY_POINTER(string->as.heap.ptr) : string->as.ary;
}

EVILPY_INLINE char *RSTRING_END(VALUE string) { return RSTRING_PTR(string) + RSTRING_LEN(string); }
#define RSTRING_LENINT(string) rb_long2int(RSTRING_LEN(string))
#define RSTRING_GETMEM(string, pointer, length) ((pointer) = RSTRING_PTR(string), (length) = RSTRING_LEN(string))

EVILPY_INLINE VALUE rb_string_value(volatile VALUE *place)
{
    if (!RB_TYPE_P(*place, T_STRING)) *place = rb_str_to_str(*place);
    return *place;
}

EVILPY_INLINE char *rb_string_value_ptr(volatile VALUE *place) { return RSTRING_PTR(rb_string_value(place)); }

EVILPY_INLINE char *rb_string_value_cstr(volatile VALUE *place)
{
    char *bytes = rb_string_value_ptr(place);
    if (memchr(bytes, 0, (size_t)RSTRING_LEN(*place))) rb_raise(rb_eArgError, "string contains null byte");
    return bytes;
}

#define StringValue(variable) rb_string_value(&(variable))
#define StringValuePtr(variable) rb_string_value_ptr(&(variable))
#define StringValueCStr(variable) rb_string_value_cstr(&(variable))
#define SafeStringValue StringValue
#define ExportStringValue StringValue
#define FilePathValue(variable) ((variable) = rb_get_path(variable))
#define FilePathStringValue FilePathValue

EVILPY_INLINE char NUM2CHR(VALUE value)
{
    return RB_TYPE_P(value, T_STRING) && RSTRING_LEN(value) ? *RSTRING_PTR(value) : (char)NUM2INT(value);
}

#define rb_str_new_literal(text) rb_str_new(text, sizeof(text) - 1)
#define rb_str_new_lit rb_str_new_literal
#define rb_utf8_str_new_literal(text) rb_utf8_str_new(text, sizeof(text) - 1)
#define rb_utf8_str_new_lit rb_utf8_str_new_literal
#define rb_usascii_str_new_literal(text) rb_usascii_str_new(text, sizeof(text) - 1)
#define rb_usascii_str_new_lit rb_usascii_str_new_literal
#define rb_strlen_lit(text) (sizeof(text) - 1)
#define rb_enc_str_new_literal(text, encoding) rb_enc_str_new(text, sizeof(text) - 1, encoding)
#define rb_enc_str_new_lit rb_enc_str_new_literal
#define rb_vsprintf(format, arguments) rb_enc_vsprintf(NULL, format, arguments)
#define rb_str_vcatf(string, format, arguments) rb_str_append(string, rb_vsprintf(format, arguments))

/* ASCII's classes of characters, whatever the locale */

EVILPY_INLINE int rb_isascii(int c) { return c >= 0 && c < 0x80; }
EVILPY_INLINE int rb_isupper(int c) { return c >= 'A' && c <= 'Z'; }
EVILPY_INLINE int rb_islower(int c) { return c >= 'a' && c <= 'z'; }
EVILPY_INLINE int rb_isdigit(int c) { return c >= '0' && c <= '9'; }
EVILPY_INLINE int rb_isalpha(int c) { return rb_isupper(c) || rb_islower(c); }
EVILPY_INLINE int rb_isalnum(int c) { return rb_isalpha(c) || rb_isdigit(c); }
EVILPY_INLINE int rb_isxdigit(int c) { return rb_isdigit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f'); }
EVILPY_INLINE int rb_isblank(int c) { return c == ' ' || c == '\t'; }
EVILPY_INLINE int rb_isspace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
EVILPY_INLINE int rb_isprint(int c) { return c >= ' ' && c <= '~'; }
EVILPY_INLINE int rb_isgraph(int c) { return c > ' ' && c <= '~'; }
EVILPY_INLINE int rb_iscntrl(int c) { return rb_isascii(c) && !rb_isprint(c); }
EVILPY_INLINE int rb_ispunct(int c) { return rb_isgraph(c) && !rb_isalnum(c); }
EVILPY_INLINE int rb_tolower(int c) { return rb_isupper(c) ? c | 0x20 : c; }
EVILPY_INLINE int rb_toupper(int c) { return rb_islower(c) ? c & ~0x20 : c; }
#define ISASCII rb_isascii
#define ISUPPER rb_isupper
#define ISLOWER rb_islower
#define ISDIGIT rb_isdigit
#define ISALPHA rb_isalpha
#define ISALNUM rb_isalnum
#define ISXDIGIT rb_isxdigit
#define ISBLANK rb_isblank
#define ISSPACE rb_isspace
#define ISPRINT rb_isprint
#define ISGRAPH rb_isgraph
#define ISCNTRL rb_iscntrl
#define ISPUNCT rb_ispunct
#define TOLOWER rb_tolower
#define TOUPPER rb_toupper

EVILPY_INLINE int rb_memcicmp(const void *first, const void *second, long size)
{
    int difference = 0;
    for (long i = 0; i < size && !difference; i++)
        difference = rb_tolower(((const unsigned char *)first)[i]) - rb_tolower(((const unsigned char *)second)[i]);
    return difference;
}

#define STRCASECMP strcasecmp
#define STRNCASECMP strncasecmp
#define STRTOUL strtoul
#define ruby_strtoul strtoul
#define ruby_snprintf snprintf
#define ruby_vsnprintf vsnprintf

/* Arrays */

EVILPY_INLINE long RARRAY_LEN(VALUE value)
{
    struct RArray *array = RARRAY(value);
    VALUE flags = array->basic.flags;
    return flags & RARRAY_EMBED_FLAG ? (long)EVILPY_FIELD(flags, RARRAY_EMBED_LEN_MASK) : array->as.heap.len;
}

EVILPY_INLINE VALUE *RARRAY_PTR(VALUE value)
{
    struct RArray *array = RARRAY(value);
    if (RB_UNLIKELY(evilpy_link.watched)) return evilpy_array_ptr(value);
    return array->basic.flags & RARRAY_EMBED_FLAG ? array->as.ary : (VALUE *)EVILPY_POINTER(array->as.heap.ptr);
}

#define RARRAY_LENINT(array) rb_long2int(RARRAY_LEN(array))
#define RARRAY_CONST_PTR(array) ((const VALUE *)RARRAY_PTR(array))
#define RARRAY_AREF(array, index) (RARRAY_CONST_PTR(array)[index])
#define RARRAY_PTR_USE(array, name, ...) do { VALUE *name = RARRAY_PTR(array); __VA_ARGS__; } while (0)
#define rb_array_len RARRAY_LEN
#define rb_array_const_ptr RARRAY_CONST_PTR

EVILPY_INLINE void RARRAY_ASET(VALUE array, long index, VALUE item) { RARRAY_PTR(array)[index] = item; }

EVILPY_INLINE VALUE rb_ary_entry(VALUE array, long index)
{
    long length = RARRAY_LEN(array);
    if (index < 0) index += length;
    return index >= 0 && index < length ? RARRAY_AREF(array, index) : Qnil;
}

#define rb_ary_new3 rb_ary_new_from_args

/* Hashes and structs */

EVILPY_INLINE st_index_t rb_hash_uint(st_index_t hash, st_index_t part) { return (hash ^ hash >> 29 ^ part) * 0x9e3779b97f4a7c15UL; }
#define rb_hash_start(seed) rb_hash_uint(1, seed)
#define rb_hash_uint32 rb_hash_uint
#define rb_hash_end(hash) rb_hash_uint(hash, 1)

#define RHASH_SIZE rb_hash_size_num
#define RHASH_EMPTY_P(hash) (RHASH_SIZE(hash) == 0)
#define RHASH_SET_IFNONE rb_hash_set_ifnone
#define RSTRUCT_LEN(record) NUM2LONG(rb_struct_size(record))
#define RSTRUCT_GET(record, index) rb_struct_aref(record, INT2NUM(index))
#define RSTRUCT_SET(record, index, item) rb_struct_aset(record, INT2NUM(index), item)
#define RREGEXP_SRC(regexp) (RREGEXP(regexp)->src)
#define RREGEXP_SRC_PTR(regexp) RSTRING_PTR(RREGEXP_SRC(regexp))
#define RREGEXP_SRC_LEN(regexp) RSTRING_LEN(RREGEXP_SRC(regexp))
#define rb_match_busy(match) ((void)(match)) /* a MatchData is never used again for another match */
