#include "probe.h"
#include <ruby/io.h>
#include <ruby/ractor.h>

/* Extensions tell one Ruby from another by asking which names are macros. */
#if !(defined(RSTRING_PTR) && defined(RARRAY_LEN) && defined(NUM2LL) && defined(RB_ST2FIX) && defined(RUBY_INTEGER_UNIFICATION))
#error a macro is missing
#elif SIZEOF_UINT64_T != SIZEOF_LONG || !HAVE_RUBY_ENCODING_H || !TRUE
#error a fact of config.h is missing
#endif

PROBE1(timespec) { struct timespec at = rb_time_timespec(a); return rb_assoc_new(LONG2NUM(at.tv_sec), LONG2NUM(at.tv_nsec)); }
PROBE1(microseconds) { return LONG2NUM(rb_time_timeval(a).tv_usec); }
PROBE1(time_in) { struct timespec at = {86400, 5}; return rb_time_timespec_new(&at, NUM2INT(a)); }
PROBE1(marshal) { return rb_marshal_load(rb_marshal_dump(a, Qnil)); }
PROBE2(expand_path) { return rb_file_dirname(rb_file_expand_path(a, b)); }
PROBE1(exit) { rb_exit(NUM2INT(a)); }
PROBE2(write) { return rb_io_flush(rb_io_addstr(a, b)); }
PROBE1(share) { return rb_ractor_make_shareable(a); }
PROBE1(parts) { return rb_assoc_new(rb_complex_real(a), rb_complex_imag(a)); }
PROBE1(as_number) { return rb_assoc_new(rb_check_to_int(a), rb_check_to_float(a)); }
PROBE1(around) { return rb_ary_new3(3, rb_reg_match_pre(a), rb_reg_last_match(a), rb_reg_match_post(a)); }
PROBE1(setter) { return ID2SYM(rb_id_attrset(SYM2ID(a))); }
PROBE2(is_basic) { return TRUTH(rb_method_basic_definition_p(a, SYM2ID(b))); }
PROBE1(refuse) { rb_frozen_error_raise(a, "not now, %d", 7); }
PROBE2(fill_struct) { VALUE record = rb_struct_alloc_noinit(a); rb_struct_initialize(record, b); return record; }
PROBE2(search) { return LONG2NUM(rb_memsearch(RSTRING_PTR(a), RSTRING_LEN(a), RSTRING_PTR(b), RSTRING_LEN(b), rb_enc_get(b))); }

PROBE_LIST(make) { return rb_class_new_instance_pass_kw(argc - 1, argv + 1, argv[0]); }
PROBE_LIST(relay) { RETURN_ENUMERATOR(self, argc, argv); return rb_yield_values_kw(argc, argv, RB_PASS_CALLED_KEYWORDS); }

PROBE1(thread_local)
{
    VALUE former = rb_thread_local_aref(rb_thread_current(), rb_intern("probe"));
    rb_thread_local_aset(rb_thread_current(), rb_intern("probe"), a);
    return former;
}

PROBE0(mutex) { return rb_mutex_new(); }
PROBE1(synchronize) { return rb_mutex_synchronize(a, rb_yield, a); }

static VALUE count_from(RB_BLOCK_CALL_FUNC_ARGLIST(first, step))
{
    VALUE second = rb_funcall(first, '+', 1, step);
    return rb_assoc_new(first, rb_fiber_yield(1, &second));
}

PROBE1(fiber)
{
    VALUE fiber = rb_fiber_new(count_from, INT2FIX(10)), second = rb_fiber_resume(fiber, 1, &a);
    VALUE last = rb_fiber_resume(fiber, 1, &second);
    return rb_assoc_new(last, rb_fiber_alive_p(fiber));
}

PROBE2(digits)
{
    size_t count;
    int overflow;
    unsigned long number = ruby_scan_digits(RSTRING_PTR(a), RSTRING_LEN(a) - 1, NUM2INT(b), &count, &overflow);
    return rb_ary_new3(3, overflow ? Qnil : ULONG2NUM(number), SIZET2NUM(count), rb_str_new(ruby_hexdigits + 26, 1));
}

static int count_to_two(st_data_t *key, st_data_t *count, st_data_t unused, int exists)
{
    *count = exists ? *count + 1 : 1;
    return *count > 2 ? ST_DELETE : ST_CONTINUE;
}

static int list_count(st_data_t key, st_data_t count, st_data_t list)
{
    rb_ary_push(list, rb_assoc_new(rb_str_new_cstr((char *)key), LONG2NUM(count)));
    return ST_CONTINUE;
}

PROBE_LIST(tally_words)
{
    st_table *table = st_init_strcasetable(), *copy;
    VALUE list = rb_ary_new();
    for (int i = 0; i < argc; i++) st_update(table, (st_data_t)StringValueCStr(argv[i]), count_to_two, 0);
    copy = st_copy(table);
    st_free_table(table);
    st_foreach(copy, list_count, list);
    st_free_table(copy);
    return list;
}

/* A struct that lists its VALUEs in place of marking them, and that CRuby keeps in the slot. */
struct pair { long padding; VALUE first, second; };
RUBY_REFERENCES_START(pair_values) RUBY_REF_EDGE(struct pair, first), RUBY_REF_EDGE(struct pair, second), RUBY_REFERENCES_END

static const rb_data_type_t pair_type = {
    "pair", {RUBY_REFS_LIST_PTR(pair_values), RUBY_TYPED_DEFAULT_FREE},
    .flags = RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_DECL_MARKING | RUBY_TYPED_EMBEDDABLE,
};

PROBE2(pair)
{
    struct pair *pair;
    VALUE wrapper = TypedData_Make_Struct(rb_cObject, struct pair, &pair_type, pair);
    pair->first = a, pair->second = b;
    return wrapper;
}

PROBE1(unpair) { struct pair *pair = rb_check_typeddata(a, &pair_type); return rb_assoc_new(pair->first, pair->second); }
