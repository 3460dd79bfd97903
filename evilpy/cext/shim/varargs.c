/* The functions that take any number of arguments, which Python cannot. Each lists them and passes the list on. */

#define LIST_VALUES(list, count, last) \
    VALUE list[(count) > 0 ? (count) : 1]; \
    va_list arguments; \
    va_start(arguments, last); \
    for (long i = 0; i < (count); i++) list[i] = va_arg(arguments, VALUE); \
    va_end(arguments)

/* An Array of what `convert` makes of each argument, up to a null one. */
#define LIST_UNTIL_NULL(list, type, convert, last) \
    VALUE list = rb_ary_new(); \
    va_list arguments; \
    va_start(arguments, last); \
    for (type item; (item = va_arg(arguments, type));) rb_ary_push(list, convert(item)); \
    va_end(arguments)

static VALUE symbol_named(const char *name) { return ID2SYM(rb_intern(name)); }

VALUE rb_funcall(VALUE receiver, ID name, int count, ...)
{
    LIST_VALUES(values, count, count);
    return rb_funcallv(receiver, name, count, values);
}

VALUE rb_yield_values(int count, ...)
{
    LIST_VALUES(values, count, count);
    return rb_yield_values2(count, values);
}

VALUE rb_ary_new_from_args(long count, ...)
{
    LIST_VALUES(values, count, count);
    return rb_ary_new_from_values(count, values);
}

VALUE rb_struct_new(VALUE klass, ...)
{
    int count = RARRAY_LENINT(rb_struct_s_members(klass));
    LIST_VALUES(values, count, klass);
    return rb_class_new_instance(count, values, klass);
}

VALUE rb_struct_define(const char *name, ...)
{
    LIST_UNTIL_NULL(members, const char *, symbol_named, name);
    return evilpy_struct_define(Qnil, name, members);
}

VALUE rb_struct_define_under(VALUE outer, const char *name, ...)
{
    LIST_UNTIL_NULL(members, const char *, symbol_named, name);
    return evilpy_struct_define(outer, name, members);
}

VALUE rb_data_define(VALUE parent, ...)
{
    LIST_UNTIL_NULL(members, const char *, symbol_named, parent);
    return evilpy_data_define(parent, members);
}

VALUE evilpy_rescue2(evilpy_function body, VALUE data, evilpy_function handler, VALUE handler_data, ...)
{
    LIST_UNTIL_NULL(classes, VALUE, (VALUE), handler_data);
    return evilpy_rescue(body, data, handler, handler_data, classes);
}

static int take_digit(const char **format) { return rb_isdigit(**format) ? *(*format)++ - '0' : 0; }
static int take_mark(const char **format, char mark) { return **format == mark && ++*format; }

#define GIVE(value) \
    do { \
        VALUE *place = va_arg(places, VALUE *); \
        if (place) *place = (value); \
    } while (0)

/* A format is: leading, optional, `*`, trailing, `:` for keywords, `&` for the block. */
static int scan_args(int keywords, int argc, const VALUE *argv, const char *format, va_list places)
{
    const char *rest = format;
    int leading = take_digit(&rest), optional = take_digit(&rest), has_splat = take_mark(&rest, '*');
    int trailing = take_digit(&rest), has_keywords = take_mark(&rest, ':'), has_block = take_mark(&rest, '&');
    int next = 0;
    VALUE options = Qnil;

    if (*rest) rb_fatal("bad scan arg format: %s", format);
    if (has_keywords && argc > 0 && RB_TYPE_P(argv[argc - 1], T_HASH) && (keywords || rb_keyword_given_p()))
        options = rb_hash_dup(argv[--argc]);
    rb_check_arity(argc, leading + trailing, has_splat ? UNLIMITED_ARGUMENTS : leading + optional + trailing);

    for (; next < leading; next++) GIVE(argv[next]);
    for (int i = 0; i < optional; i++) {
        VALUE value = next < argc - trailing ? argv[next++] : Qnil;
        GIVE(value);
    }
    if (has_splat) GIVE(rb_ary_new_from_values(argc - trailing - next, argv + next));
    for (next = argc - trailing; next < argc; next++) GIVE(argv[next]);
    if (has_keywords) GIVE(options);
    if (has_block) GIVE(rb_block_given_p() ? rb_block_proc() : Qnil);
    return argc;
}

int rb_scan_args(int argc, const VALUE *argv, const char *format, ...)
{
    va_list places;
    va_start(places, format);
    argc = scan_args(RB_SCAN_ARGS_PASS_CALLED_KEYWORDS, argc, argv, format, places);
    va_end(places);
    return argc;
}

int rb_scan_args_kw(int keywords, int argc, const VALUE *argv, const char *format, ...)
{
    va_list places;
    va_start(places, format);
    argc = scan_args(keywords, argc, argv, format, places);
    va_end(places);
    return argc;
}
