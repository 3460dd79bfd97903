/* A small extension that builds for CRuby and for evilpy alike. */
#include <ruby.h>

/* Shout.vowels("text"): reads a String's bytes where they are. */
static VALUE shout_vowels(VALUE self, VALUE text)
{
    long count = 0;

    StringValue(text);
    for (const char *byte = RSTRING_PTR(text), *end = RSTRING_END(text); byte < end; byte++)
        count += *byte && strchr("aeiouAEIOU", *byte);
    return LONG2NUM(count);
}

/* Shout.upcase!("text"): writes them where they are. */
static VALUE shout_upcase(VALUE self, VALUE text)
{
    StringValue(text);
    rb_str_modify(text); /* refuses a frozen String, and gives one that shares its bytes its own */
    for (char *byte = RSTRING_PTR(text), *end = RSTRING_END(text); byte < end; byte++)
        *byte = (char)rb_toupper(*byte);
    return text;
}

/* Shout.flags(object): the first word of its slot. */
static VALUE shout_flags(VALUE self, VALUE object)
{
    return RB_SPECIAL_CONST_P(object) ? Qnil : ULONG2NUM(RBASIC(object)->flags);
}

/* Shout::Echo keeps a Ruby object in C's memory, where the collector cannot see it unless it is told. */
struct echo {
    long times;
    VALUE words;
};

static void echo_mark(void *pointer)
{
#ifndef FORGET_TO_MARK
    rb_gc_mark(((struct echo *)pointer)->words);
#endif
}

static const rb_data_type_t echo_type = {
    .wrap_struct_name = "echo",
    .function = {.dmark = echo_mark, .dfree = RUBY_TYPED_DEFAULT_FREE},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY,
};

static VALUE echo_allocate(VALUE klass)
{
    struct echo *echo;
    return TypedData_Make_Struct(klass, struct echo, &echo_type, echo);
}

/* Shout::Echo.new(words, times = 2) */
static VALUE echo_initialize(int argc, VALUE *argv, VALUE self)
{
    struct echo *echo = rb_check_typeddata(self, &echo_type);
    VALUE words, times;

    rb_scan_args(argc, argv, "11", &words, &times);
    echo->times = NIL_P(times) ? 2 : NUM2LONG(times);
    echo->words = words;
    return self;
}

static VALUE echo_each(VALUE self)
{
    struct echo *echo = rb_check_typeddata(self, &echo_type);

    RETURN_ENUMERATOR(self, 0, NULL);
    for (long i = 0; i < echo->times; i++) rb_yield(echo->words);
    return self;
}

void Init_shout(void)
{
    VALUE shout = rb_define_module("Shout");
    VALUE echo = rb_define_class_under(shout, "Echo", rb_cObject);

    rb_define_singleton_method(shout, "vowels", shout_vowels, 1);
    rb_define_singleton_method(shout, "upcase!", shout_upcase, 1);
    rb_define_singleton_method(shout, "flags", shout_flags, 1);

    rb_define_alloc_func(echo, echo_allocate);
    rb_define_method(echo, "initialize", echo_initialize, -1);
    rb_define_method(echo, "each", echo_each, 0);
    rb_include_module(echo, rb_mEnumerable);
}
