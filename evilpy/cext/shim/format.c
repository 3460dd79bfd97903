/* printf with PRIsVALUE, and the functions that word a message with it. */

struct formatting {
    const char *format;
    va_list arguments;
    rb_encoding *encoding;
    FILE *stream;
    char *bytes;
    size_t size;
};

/* `+` inspects the object. A width pads its text, and a precision cuts it short. */
static void write_object(struct formatting *job, const char *flags)
{
    VALUE object = va_arg(job->arguments, VALUE);
    VALUE text = strchr(flags, '+') ? rb_inspect(object) : rb_obj_as_string(object);
    const char *dot = strchr(flags, '.');
    long length = RSTRING_LEN(text), width = atol(flags + strspn(flags, "%-+ #")), padding;
    int pads_right = strchr(flags, '-') != NULL;

    if (dot && atol(dot + 1) < length) length = atol(dot + 1);
    padding = width > length ? width - length : 0;
    if (!job->encoding && !rb_enc_str_asciionly_p(text)) job->encoding = rb_enc_get(text);
    fprintf(job->stream, "%*s", pads_right ? 0 : (int)padding, "");
    fwrite(RSTRING_PTR(text), 1, length, job->stream);
    fprintf(job->stream, "%*s", pads_right ? (int)padding : 0, "");
    RB_GC_GUARD(text);
}

/* CRuby spells what is not finite as Ruby's format does. */
static void write_real(struct formatting *job, const char *flags)
{
    double real = va_arg(job->arguments, double);
    int width = atoi(flags + strspn(flags, "%-+ #"));
    const char *word = isnan(real) ? "NaN" : real < 0 ? "-Inf" : strchr(flags, '+') ? "+Inf" : "Inf";

    if (isfinite(real)) fprintf(job->stream, flags, real);
    else fprintf(job->stream, "%*s", strchr(flags, '-') ? -width : width, word);
}

static void write_conversion(struct formatting *job)
{
    char flags[64] = "%", *end = flags + 1, kind;

    do {
        kind = *++job->format;
        if (!kind || end > flags + sizeof flags - 16) rb_raise(rb_eArgError, "malformed format string");
        if (kind == '*') end += sprintf(end, "%d", va_arg(job->arguments, int));
        else *end++ = kind;
    } while (strchr("-+ #.*0123456789hlqLjzt", kind));

#define WRITE(type) fprintf(job->stream, flags, va_arg(job->arguments, type))
    if (kind == 'i' && job->format[1] == '\v') job->format++, write_object(job, flags);
    else if (kind == '%') fputc('%', job->stream);
    else if (strchr("sp", kind)) WRITE(void *);
    else if (strchr("aAeEfFgG", kind)) strchr(flags, 'L') ? (void)WRITE(long double) : write_real(job, flags);
    else if (strchr("cdiouxX", kind)) strpbrk(flags, "lqjzt") ? WRITE(long) : WRITE(int);
    else rb_raise(rb_eArgError, "malformed format string - %%%c", kind);
#undef WRITE
}

static VALUE write_all(struct formatting *job)
{
    for (; *job->format; job->format++) {
        if (*job->format == '%') write_conversion(job);
        else fputc(*job->format, job->stream);
    }
    fflush(job->stream);
    return rb_enc_str_new(job->bytes, (long)job->size, job->encoding);
}

VALUE rb_enc_vsprintf(rb_encoding *encoding, const char *format, va_list arguments)
{
    struct formatting job = {.format = format, .encoding = encoding};
    struct frame *frame = current;
    jmp_buf outer;
    VALUE text;

    if (!(job.stream = open_memstream(&job.bytes, &job.size))) rb_memerror();
    va_copy(job.arguments, arguments);
    /* An object's to_s may raise, and the stream must be closed on the way out. */
    memcpy(outer, frame->start, sizeof outer);
    if (_setjmp(frame->start)) text = Qundef;
    else text = write_all(&job);
    memcpy(frame->start, outer, sizeof outer);
    va_end(job.arguments);
    fclose(job.stream);
    free(job.bytes);
    if (text == Qundef) _longjmp(frame->start, 1);
    return text;
}

#define FORMATTED(encoding) \
    __extension__({ \
        va_list arguments; \
        VALUE formatted; \
        va_start(arguments, format); \
        formatted = rb_enc_vsprintf(encoding, format, arguments); \
        va_end(arguments); \
        formatted; \
    })

VALUE rb_sprintf(const char *format, ...) { return FORMATTED(NULL); }
VALUE rb_enc_sprintf(rb_encoding *encoding, const char *format, ...) { return FORMATTED(encoding); }
VALUE rb_str_catf(VALUE string, const char *format, ...) { return rb_str_append(string, FORMATTED(rb_enc_get(string))); }
void rb_warn(const char *format, ...) { evilpy_warn(FORMATTED(NULL)); }
void rb_warning(const char *format, ...) { if (RTEST(ruby_verbose)) evilpy_warn(FORMATTED(NULL)); }
void rb_raise(VALUE klass, const char *format, ...) { evilpy_raise(klass, FORMATTED(NULL)); }
void rb_enc_raise(rb_encoding *encoding, VALUE klass, const char *format, ...) { evilpy_raise(klass, FORMATTED(encoding)); }
void rb_name_error(ID name, const char *format, ...) { evilpy_name_error(name, FORMATTED(NULL)); }
void rb_loaderror(const char *format, ...) { evilpy_raise(rb_eLoadError, FORMATTED(NULL)); }
void rb_fatal(const char *format, ...) { evilpy_raise(rb_eFatal, FORMATTED(NULL)); }
void rb_bug(const char *format, ...) { rb_fatal("[BUG] %" PRIsVALUE, FORMATTED(NULL)); }
void rb_sys_fail(const char *detail) { rb_syserr_fail(errno, detail); }
