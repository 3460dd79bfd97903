/* The functions that are written in C, in evilpy/cext/shim/. */
#pragma GCC visibility push(hidden)

extern struct evilpy_link evilpy_link;
extern rb_encoding evilpy_encodings[];

/* Runs the API function with this index in Python. If it raises, this does not return. */
long evilpy_call(int index, int count, ...);

int rb_block_given_p(void);
int rb_keyword_given_p(void);
int rb_scan_args(int argc, const VALUE *argv, const char *format, ...);
int rb_scan_args_kw(int keywords, int argc, const VALUE *argv, const char *format, ...);
VALUE rb_funcall(VALUE receiver, ID name, int count, ...);
VALUE rb_yield_values(int count, ...);
VALUE rb_ary_new_from_args(long count, ...);
VALUE rb_struct_new(VALUE klass, ...);
VALUE rb_struct_define(const char *name, ...);
VALUE rb_struct_define_under(VALUE outer, const char *name, ...);
VALUE rb_data_define(VALUE parent, ...);
VALUE evilpy_rescue2(evilpy_function body, VALUE data, evilpy_function handler, VALUE handler_data, ...);

VALUE rb_enc_vsprintf(rb_encoding *encoding, const char *format, va_list arguments);
VALUE rb_enc_sprintf(rb_encoding *encoding, const char *format, ...);
VALUE rb_sprintf(const char *format, ...);
VALUE rb_str_catf(VALUE string, const char *format, ...);
void rb_warn(const char *format, ...);
void rb_warning(const char *format, ...);
NORETURN(void rb_raise(VALUE klass, const char *format, ...));
NORETURN(void rb_enc_raise(rb_encoding *encoding, VALUE klass, const char *format, ...));
NORETURN(void rb_name_error(ID name, const char *format, ...));
NORETURN(void rb_loaderror(const char *format, ...));
NORETURN(void rb_fatal(const char *format, ...));
NORETURN(void rb_bug(const char *format, ...));
NORETURN(void rb_sys_fail(const char *detail));

void *ruby_xrealloc2(void *block, size_t count, size_t size);
void *ruby_xcalloc(size_t count, size_t size);
void ruby_xfree(void *block);
void rb_gc_adjust_memory_usage(ssize_t change);
void rb_gc_mark(VALUE value);

struct timespec;
struct timeval;
void rb_timespec_now(struct timespec *now);
struct timespec rb_time_timespec(VALUE time);
struct timeval rb_time_timeval(VALUE time);
VALUE rb_time_timespec_new(const struct timespec *moment, int offset);
long rb_memsearch(const void *wanted, long wanted_size, const void *text, long size, rb_encoding *encoding);

#pragma GCC visibility pop

#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 38
size_t strlcpy(char *to, const char *from, size_t room);
size_t strlcat(char *to, const char *from, size_t room);
#endif

EVILPY_INLINE long evilpy_double_to_bits(double number) { long bits; memcpy(&bits, &number, 8); return bits; }
EVILPY_INLINE double evilpy_bits_to_double(long bits) { double number; memcpy(&number, &bits, 8); return number; }
EVILPY_INLINE int rb_enc_to_index(rb_encoding *encoding) { return encoding ? encoding->ruby_encoding_index : 0; }

EVILPY_INLINE rb_encoding *rb_enc_from_index(int index)
{
    return index >= 0 && index < EVILPY_ENCODING_COUNT ? &evilpy_encodings[index] : NULL;
}
