#include "probe.h"

struct box { VALUE content; };
static long freed;
static VALUE registered = Qnil;

static void box_mark(void *box) { rb_gc_mark(((struct box *)box)->content); }
static void box_free(void *box) { freed++; xfree(box); }

static const rb_data_type_t box_type = {"box", {box_mark, box_free}};
static const rb_data_type_t crate_type = {"crate", {box_mark, RUBY_TYPED_DEFAULT_FREE}, &box_type};

static VALUE box_allocate(VALUE klass) { struct box *box; return TypedData_Make_Struct(klass, struct box, &box_type, box); }
static VALUE crate_allocate(VALUE klass) { return TypedData_Wrap_Struct(klass, &crate_type, ZALLOC(struct box)); }

static VALUE box_put(VALUE self, VALUE content)
{
    struct box *box;
    TypedData_Get_Struct(self, struct box, &box_type, box);
    RB_OBJ_WRITE(self, &box->content, content);
    return self;
}

static VALUE box_content(VALUE self) { return ((struct box *)rb_check_typeddata(self, &box_type))->content; }
PROBE1(unbox) { return box_content(a); }
PROBE1(uncrate) { return ((struct box *)rb_check_typeddata(a, &crate_type))->content; }
PROBE0(freed) { return LONG2NUM(freed); }

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

PROBE1(wrap)
{
    struct box *box;
    VALUE wrapper = Data_Make_Struct(rb_cObject, struct box, box_mark, RUBY_DEFAULT_FREE, box);
    box->content = a;
    return wrapper;
}

PROBE1(unwrap) { struct box *box; Data_Get_Struct(a, struct box, box); return box->content; }
PROBE1(register) { VALUE former = registered; registered = a; return former; }

/* Objects that only registers, the stack, a temporary buffer and a guard hold. */
PROBE0(locals)
{
    VALUE first = rb_str_new_cstr("in a register"), several[3], holder, *spilled = ALLOCV_N(VALUE, holder, 1000);
    VALUE guarded = rb_str_new_cstr("bytes that only a guard keeps from being freed"), result;
    const char *bytes = RSTRING_PTR(guarded);

    for (int i = 0; i < 3; i++) several[i] = rb_sprintf("on the stack %d", i);
    spilled[999] = rb_str_new_cstr("in a buffer");
    rb_gc();
    rb_yield(Qnil);
    result = rb_ary_new3(4, first, rb_ary_new_from_values(3, several), spilled[999], rb_str_new_cstr(bytes));
    RB_GC_GUARD(guarded);
    ALLOCV_END(holder);
    return result;
}

static VALUE fill_outer(VALUE place) { *(VALUE *)place = rb_str_new_cstr("stored by a callback"); return Qnil; }

PROBE0(outer_local)
{
    VALUE place = Qnil;
    rb_protect(fill_outer, (VALUE)&place, NULL);
    rb_yield(Qnil);
    return place;
}

PROBE_LIST(converted_argument)
{
    StringValue(argv[0]);
    rb_yield(Qnil);
    return argv[0];
}

PROBE1(litter)
{
    for (long i = NUM2LONG(a); i > 0; i--) rb_str_new(NULL, 100000);
    return Qnil;
}

PROBE0(overflow) { xfree(ALLOC_N(long, (size_t)NUM2ULONG(INT2FIX(-1)) / 2)); return Qnil; }

void define_data_classes(void)
{
    VALUE box = rb_define_class_under(mProbe, "Box", rb_cObject);
    rb_define_alloc_func(box, box_allocate);
    rb_define_alloc_func(rb_define_class_under(mProbe, "Crate", box), crate_allocate);
    rb_define_method(box, "initialize", box_put, 1);
    rb_define_method(box, "content", box_content, 0);
    rb_gc_register_address(&registered);
}
