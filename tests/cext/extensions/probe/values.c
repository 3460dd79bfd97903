#include "probe.h"

PROBE1(type) { return INT2NUM(TYPE(a)); }
PROBE2(check_type) { Check_Type(a, NUM2INT(b)); return Qtrue; }
PROBE1(frozen_flag) { return TRUTH(RBASIC(a)->flags & FL_FREEZE); }
PROBE1(set_frozen_flag) { RBASIC(a)->flags |= FL_FREEZE; return a; }
PROBE1(check_frozen) { rb_check_frozen(a); return a; }
PROBE2(kind_of) { return rb_obj_is_kind_of(a, b); }

PROBE1(int) { return INT2NUM(NUM2INT(a)); }
PROBE1(uint) { return UINT2NUM(NUM2UINT(a)); }
PROBE1(short) { return INT2NUM(NUM2SHORT(a)); }
PROBE1(long) { return LONG2NUM(NUM2LONG(a)); }
PROBE1(ulong) { return ULONG2NUM(NUM2ULONG(a)); }
PROBE1(ll) { return LL2NUM(NUM2LL(a)); }
PROBE1(ull) { return ULL2NUM(NUM2ULL(a)); }
PROBE1(double) { return DBL2NUM(NUM2DBL(a)); }
PROBE2(parse) { return rb_cstr2inum(StringValueCStr(a), NUM2INT(b)); }

PROBE1(big_endian)
{
    VALUE bytes = rb_str_new(NULL, 10);
    int flags = INTEGER_PACK_BIG_ENDIAN | INTEGER_PACK_2COMP, sign = rb_integer_pack(a, RSTRING_PTR(bytes), 5, 2, 0, flags);
    return rb_ary_new3(3, INT2NUM(sign), bytes, rb_integer_unpack(RSTRING_PTR(bytes), 5, 2, 0, flags));
}

PROBE1(bytes) { StringValue(a); return rb_str_new(RSTRING_PTR(a), RSTRING_LEN(a)); }
PROBE1(c_string) { return rb_utf8_str_new_cstr(StringValueCStr(a)); }
PROBE2(poke) { rb_str_modify(a); RSTRING_PTR(a)[0] = NUM2CHR(b); return a; }
PROBE2(cat) { return rb_str_cat(a, RSTRING_PTR(b), RSTRING_LEN(b)); }
PROBE2(append) { return rb_str_append(a, b); }
PROBE2(cut) { return rb_str_resize(a, NUM2LONG(b)); }
PROBE3(substr) { return rb_str_substr(a, NUM2LONG(b), NUM2LONG(c)); }
PROBE2(compare) { return INT2NUM(rb_str_cmp(a, b)); }
PROBE1(encoding_name) { rb_encoding *found = rb_enc_get(a); return found ? rb_str_new_cstr(rb_enc_name(found)) : Qnil; }
PROBE2(associate) { return rb_enc_associate(a, rb_to_encoding(b)); }
PROBE1(ascii_only) { return TRUTH(rb_enc_str_asciionly_p(a)); }
PROBE1(intern) { return rb_assoc_new(ID2SYM(rb_intern_str(a)), rb_str_new_cstr(rb_id2name(rb_to_id(a)))); }

/* Fills the room that the String has, and only then says how long it is. */
PROBE1(fill)
{
    long count = NUM2LONG(a);
    VALUE text = rb_enc_associate(rb_str_buf_new(2 * count), rb_utf8_encoding());
    for (long i = 0; i < count; i++) memcpy(RSTRING_PTR(text) + 2 * i, "\xc3\xa9", 2);
    rb_str_set_len(text, 2 * count);
    return text;
}

PROBE1(code_points)
{
    VALUE points = rb_ary_new();
    int length;
    for (const char *at = RSTRING_PTR(a); at < RSTRING_END(a); at += length)
        rb_ary_push(points, UINT2NUM(rb_enc_codepoint_len(at, RSTRING_END(a), &length, rb_enc_get(a))));
    return points;
}

PROBE1(character)
{
    char bytes[8];
    return rb_utf8_str_new(bytes, rb_enc_mbcput(NUM2UINT(a), bytes, rb_utf8_encoding()));
}

PROBE1(format)
{
    return rb_sprintf("%" PRIsVALUE "|%+" PRIsVALUE "|%-6" PRIsVALUE "|%5.2f|%*d|%ld|%s|%c|%#x|%zu|100%%", a, a, a, 2.5, 4, -7,
                      1L << 40, "text", 'c', 255, (size_t)9);
}

PROBE1(format_real) { return rb_sprintf("%.0f|%6g|%-6.1e|", NUM2DBL(a), NUM2DBL(a), NUM2DBL(a)); }

PROBE1(sum)
{
    long sum = 0;
    Check_Type(a, T_ARRAY);
    for (long i = 0; i < RARRAY_LEN(a); i++) sum += NUM2LONG(RARRAY_AREF(a, i));
    return LONG2NUM(sum);
}

PROBE1(swap_ends)
{
    VALUE *items, first;
    rb_ary_modify(a);
    items = RARRAY_PTR(a), first = items[0];
    items[0] = items[RARRAY_LEN(a) - 1];
    items[RARRAY_LEN(a) - 1] = first;
    return a;
}

PROBE2(entry) { return rb_ary_entry(a, NUM2LONG(b)); }
PROBE3(store) { rb_ary_store(a, NUM2LONG(b), c); return a; }
PROBE1(cycle) { rb_ary_unshift(a, rb_ary_pop(a)); return rb_ary_push(a, rb_ary_shift(a)); }
PROBE2(join) { return rb_ary_join(a, b); }
PROBE2(aref) { return rb_ary_new3(3, rb_hash_aref(a, b), rb_hash_lookup(a, b), SIZET2NUM(RHASH_SIZE(a))); }
PROBE3(aset) { rb_hash_aset(a, b, c); return a; }
PROBE2(delete) { return rb_hash_delete(a, b); }

static int ask_block(VALUE key, VALUE value, VALUE unused) { return NUM2INT(rb_yield_values(2, key, value)); }
PROBE1(foreach) { rb_hash_foreach(a, ask_block, Qnil); return a; }

PROBE0(point) { return rb_struct_new(rb_struct_define_under(mProbe, "Point", "x", "y", NULL), INT2FIX(1), INT2FIX(2)); }

PROBE2(span)
{
    long start, length;
    VALUE answer = rb_range_beg_len(a, &start, &length, NUM2LONG(b), 0);
    return RTEST(answer) ? rb_range_new(LONG2NUM(start), LONG2NUM(start + length), 1) : answer;
}

static int list_odd_drop_even(st_data_t key, st_data_t count, st_data_t list)
{
    if (key % 2 == 0) return ST_DELETE;
    rb_ary_push(list, rb_assoc_new(LONG2NUM(key), LONG2NUM(count)));
    return ST_CONTINUE;
}

PROBE1(tally)
{
    st_table *table = st_init_numtable();
    VALUE list = rb_ary_new();
    for (long i = 0; i < RARRAY_LEN(a); i++) {
        st_data_t key = labs(NUM2LONG(RARRAY_AREF(a, i))), count = 0;
        st_lookup(table, key, &count);
        if (NUM2LONG(RARRAY_AREF(a, i)) < 0) st_delete(table, &key, NULL);
        else st_insert(table, key, count + 1);
    }
    st_foreach(table, list_odd_drop_even, list);
    rb_ary_push(list, SIZET2NUM(table->num_entries));
    st_free_table(table);
    return list;
}
