#include "probe.h"

VALUE mProbe;
struct probe *probes;
static VALUE counter = INT2FIX(0);

PROBE(fifteen, 15, VALUE self, VALUE a, VALUE b, VALUE c, VALUE d, VALUE e, VALUE f, VALUE g, VALUE h, VALUE i, VALUE j,
      VALUE k, VALUE l, VALUE m, VALUE n, VALUE o)
{
    return rb_ary_new_from_args(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o);
}

PROBE(five, 5, VALUE self, VALUE a, VALUE b, VALUE c, VALUE d, VALUE e) { return rb_ary_new3(5, e, d, c, b, a); }
PROBE(as_array, -2, VALUE self, VALUE arguments) { return arguments; }
PROBE_LIST(as_list) { return rb_ary_new_from_values(argc, argv); }
PROBE2(add) { return LONG2NUM(NUM2LONG(a) + NUM2LONG(b)); }

PROBE_LIST(scan)
{
    VALUE got[7] = {Qfalse, Qfalse, Qfalse, Qfalse, Qfalse, Qfalse, Qfalse}, format = argv[0];
    int count = rb_scan_args(argc - 1, argv + 1, StringValueCStr(format), got, got + 1, got + 2, got + 3, got + 4, got + 5, got + 6);
    return rb_assoc_new(INT2NUM(count), rb_ary_new_from_values(7, got));
}

PROBE_LIST(keywords)
{
    ID names[] = {rb_intern("must"), rb_intern("may")};
    VALUE options, values[2];
    rb_scan_args(argc, argv, ":", &options);
    rb_get_kwargs(options, names, 1, 1, values);
    return rb_assoc_new(values[0], values[1] == Qundef ? ID2SYM(rb_intern("absent")) : values[1]);
}

static VALUE say_name(VALUE self) { return ID2SYM(rb_frame_this_func()); }
static VALUE wrap_super(int argc, VALUE *argv, VALUE self) { return rb_ary_new3(1, rb_call_super(argc, argv)); }

PROBE3(define_class) { return rb_define_class_under(a, StringValueCStr(b), c); }
PROBE1(define_module) { return rb_define_module(StringValueCStr(a)); }

PROBE1(furnish)
{
    rb_define_method(a, "open", say_name, 0);
    rb_define_private_method(a, "hidden", say_name, 0);
    rb_define_protected_method(a, "guarded", say_name, 0);
    rb_define_singleton_method(a, "own", say_name, 0);
    rb_define_method(a, "greet", wrap_super, -1);
    rb_define_alias(a, "ajar", "open");
    rb_define_attr(a, "size", 1, 1);
    rb_define_const(a, "ANSWER", INT2FIX(42));
    rb_undef_method(a, "to_s");
    rb_include_module(a, rb_mComparable);
    return a;
}

PROBE1(bad_arity) { (rb_define_method)(rb_cObject, "never", (void *)say_name, NUM2INT(a)); return Qnil; }
PROBE1(undef_alloc) { rb_undef_alloc_func(a); return a; }
PROBE2(const_get) { return rb_const_get(a, SYM2ID(b)); }
PROBE2(const_defined) { return rb_assoc_new(TRUTH(rb_const_defined(a, SYM2ID(b))), TRUTH(rb_const_defined_at(a, SYM2ID(b)))); }
PROBE1(path2class) { return rb_path2class(StringValueCStr(a)); }
PROBE1(class_names) { return rb_assoc_new(rb_str_new_cstr(rb_obj_classname(a)), rb_class_name(CLASS_OF(a))); }
PROBE3(iv_set) { return rb_iv_set(a, StringValueCStr(b), c); }
PROBE2(iv_get) { return rb_assoc_new(rb_iv_get(a, StringValueCStr(b)), rb_ivar_defined(a, rb_intern_str(b))); }
PROBE2(gv_set) { rb_gv_set(StringValueCStr(a), b); return rb_gv_get(StringValueCStr(a)); }
PROBE0(count_up) { return counter = INT2FIX(FIX2LONG(counter) + 1); }

void Init_probe(void)
{
    mProbe = rb_define_module("Probe");
    for (struct probe *each = probes; each; each = each->next)
        (rb_define_singleton_method)(mProbe, each->name, (void *)each->function, each->arity);
    rb_define_module_function(mProbe, "both", say_name, 0);
    rb_define_global_function("everywhere", say_name, 0);
    rb_define_variable("$counter", &counter);
    define_data_classes();
}
