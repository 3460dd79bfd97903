/* The mistakes that would crash CRuby, sooner or later. */
#include <ruby.h>

struct node { long padding; VALUE value; struct node *next; };
static const rb_data_type_t node_type = {"node", {NULL, RUBY_TYPED_DEFAULT_FREE}};
static VALUE unregistered;

static struct node *node_of(VALUE self) { return rb_check_typeddata(self, &node_type); }
static VALUE allocate(VALUE klass) { return TypedData_Wrap_Struct(klass, &node_type, ZALLOC(struct node)); }
static VALUE put(VALUE self, VALUE value) { node_of(self)->value = value; return self; }
static VALUE get(VALUE self) { return node_of(self)->value; }
static VALUE length(VALUE self) { return LONG2NUM(RSTRING_LEN(get(self))); }
static VALUE describe(VALUE self) { return rb_inspect(get(self)); }
static VALUE get_next(VALUE self) { return node_of(self)->next->value; }
static VALUE put_first_of(VALUE self, VALUE array) { return put(self, RARRAY_AREF(array, 0)); }

static VALUE link_to(VALUE self, struct node *next, VALUE value)
{
    (node_of(self)->next = next)->value = value;
    return self;
}

static VALUE put_next(VALUE self, VALUE value) { return link_to(self, ALLOC(struct node), value); }
static VALUE put_in_plain_memory(VALUE self, VALUE value) { return link_to(self, malloc(sizeof(struct node)), value); }
static VALUE remember(VALUE self, VALUE value) { unregistered = value; return Qnil; }
static VALUE recall(VALUE self) { return unregistered; }

/* No copy of the VALUE may be left by chance in a register or on the stack. */
__attribute__((noinline)) static const char *bytes_of_a_temporary(void)
{
    return RSTRING_PTR(rb_str_new_cstr("bytes that nothing keeps from being freed"));
}

static VALUE read_unguarded(VALUE self)
{
    const char *bytes = bytes_of_a_temporary();
    rb_gc();
    return CHR2FIX(bytes[1]);
}

static VALUE pass_unguarded(VALUE self)
{
    const char *bytes = bytes_of_a_temporary();
    rb_gc();
    return rb_str_new(bytes, 5);
}

static VALUE leave_unused(VALUE self)
{
    const char *volatile bytes = bytes_of_a_temporary();
    VALUE first = CHR2FIX(*bytes);
    rb_gc();
    return first;
}

static VALUE return_word(VALUE self, VALUE word) { return NUM2ULONG(word); }
static VALUE length_of(VALUE self, VALUE value) { return LONG2NUM(RSTRING_LEN(value)); }
static VALUE read_wild(VALUE self) { return *(volatile VALUE *)16; }
static VALUE push_to(VALUE self, VALUE value) { return rb_ary_push(value, Qnil); }

void Init_careless(void)
{
    VALUE node = rb_define_class("Node", rb_cObject);
    rb_define_alloc_func(node, allocate);
#define METHOD(name, arity) rb_define_method(node, #name, name, arity)
    METHOD(put, 1), METHOD(get, 0), METHOD(length, 0), METHOD(describe, 0), METHOD(put_first_of, 1);
    METHOD(put_next, 1), METHOD(put_in_plain_memory, 1), METHOD(get_next, 0), METHOD(remember, 1), METHOD(recall, 0);
    METHOD(read_unguarded, 0), METHOD(pass_unguarded, 0), METHOD(leave_unused, 0);
    METHOD(return_word, 1), METHOD(length_of, 1), METHOD(push_to, 1), METHOD(read_wild, 0);
}
