#include "probe.h"

PROBE3(funcall) { return rb_funcall(a, SYM2ID(b), 1, c); }
PROBE2(funcall_public) { return rb_funcallv_public(a, SYM2ID(b), 0, NULL); }
PROBE2(pass_block) { return rb_funcall_passing_block(a, SYM2ID(b), 0, NULL); }
PROBE1(yield) { return rb_yield(a); }
PROBE0(block) { return rb_block_given_p() ? rb_block_proc() : Qnil; }
PROBE1(eval) { return rb_eval_string(StringValueCStr(a)); }
PROBE2(complain) { rb_raise(a, "bad %+" PRIsVALUE " (%d)", b, 7); }
PROBE2(throw) { rb_throw_obj(a, b); }
PROBE0(sys_fail) { errno = ENOENT; rb_sys_fail("somewhere"); }
PROBE1(recurse) { return NUM2INT(a) ? rb_funcall(self, rb_intern("recurse"), 1, INT2NUM(NUM2INT(a) - 1)) : a; }

static VALUE call(VALUE callable) { return rb_funcall(callable, rb_intern("call"), 0); }
static VALUE call_with(VALUE callable, VALUE error) { return rb_funcall(callable, rb_intern("call"), 1, error); }

PROBE2(ensure) { return rb_ensure(call, a, call, b); }
PROBE2(rescue) { return rb_rescue(call, a, call_with, b); }
PROBE2(rescue_index) { return rb_rescue2(call, a, call_with, b, rb_eIndexError, rb_eIOError, (VALUE)0); }

PROBE0(protect)
{
    int state;
    VALUE result = rb_protect(rb_yield, Qnil, &state), error = rb_errinfo();
    rb_set_errinfo(Qnil);
    return rb_ary_new3(3, result, TRUTH(state), error);
}

PROBE1(protect_and_resume)
{
    int state;
    VALUE result = rb_protect(rb_yield, Qnil, &state);
    rb_ary_push(a, INT2NUM(state));
    if (state) rb_jump_tag(state);
    return result;
}

struct search { long steps; VALUE wanted; };

static VALUE stop_at_wanted(RB_BLOCK_CALL_FUNC_ARGLIST(item, data))
{
    struct search *search = (struct search *)data;
    if (rb_equal(item, search->wanted)) rb_iter_break_value(LONG2NUM(search->steps));
    search->steps++;
    return Qnil;
}

PROBE2(index)
{
    struct search search = {0, b};
    return rb_block_call(a, rb_intern("each"), 0, NULL, stop_at_wanted, (VALUE)&search);
}

static VALUE list_arguments(RB_BLOCK_CALL_FUNC_ARGLIST(first, held)) { return rb_ary_push(rb_ary_new_from_values(argc, argv), held); }
static VALUE yield_tag(RB_BLOCK_CALL_FUNC_ARGLIST(tag, unused)) { return rb_yield(tag); }
PROBE1(proc) { return rb_proc_new(list_arguments, a); }
PROBE1(catch) { return rb_catch_obj(a, yield_tag, Qnil); }

static VALUE count_size(VALUE self, VALUE arguments, VALUE enumerator) { return RARRAY_AREF(arguments, 0); }

/* The String is held by a C local alone, across each yield. */
PROBE1(count)
{
    VALUE trail;
    RETURN_SIZED_ENUMERATOR(self, 1, &a, count_size);
    trail = rb_str_new_cstr("a trail too long for its slot:");
    for (long i = 0; i < NUM2LONG(a); i++) {
        rb_yield(LONG2NUM(i));
        rb_str_catf(trail, " %ld", i);
    }
    return trail;
}

static void *square(void *number) { *(long *)number *= *(long *)number; return number; }
PROBE1(without_lock) { long number = NUM2LONG(a); return LONG2NUM(*(long *)rb_thread_call_without_gvl(square, &number, RUBY_UBF_IO, NULL)); }
