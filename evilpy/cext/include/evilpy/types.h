/* The API's types, other than the structs of the heap. */
typedef unsigned long VALUE;
typedef unsigned long ID;
typedef unsigned long st_data_t;
typedef unsigned long st_index_t;
#define SIGNED_VALUE long

/* Where CRuby's structs have a pointer, ours have an offset into the heap. */
typedef unsigned long evilpy_offset;
/* Any function. The macros that take one cast it to this. */
typedef void (*evilpy_function)(void);

typedef void (*RUBY_DATA_FUNC)(void *);
typedef VALUE (*rb_alloc_func_t)(VALUE);
typedef void rb_unblock_function_t(void *);

#define RB_BLOCK_CALL_FUNC_ARGLIST(yielded, data) VALUE yielded, VALUE data, int argc, const VALUE *argv, VALUE blockarg
typedef VALUE rb_block_call_func(RB_BLOCK_CALL_FUNC_ARGLIST(yielded, data));
typedef rb_block_call_func *rb_block_call_func_t;
typedef VALUE rb_enumerator_size_func(VALUE, VALUE, VALUE);
typedef VALUE rb_gvar_getter_t(ID name, VALUE *variable);
typedef void rb_gvar_setter_t(VALUE value, ID name, VALUE *variable);

typedef struct rb_data_type_struct rb_data_type_t;
struct rb_data_type_struct {
    const char *wrap_struct_name;
    struct {
        RUBY_DATA_FUNC dmark;
        RUBY_DATA_FUNC dfree;
        size_t (*dsize)(const void *);
        RUBY_DATA_FUNC dcompact;
        void *reserved[1];
    } function;
    const rb_data_type_t *parent;
    void *data;
    VALUE flags;
};

typedef const struct OnigEncodingTypeST {
    const char *name;
    int max_enc_len;
    int min_enc_len;
    int ruby_encoding_index;
} rb_encoding;

enum st_retval { ST_CONTINUE, ST_STOP, ST_DELETE, ST_CHECK };

/* printf sees a long followed by a vertical tab, and rb_sprintf sees an object. */
#define PRIsVALUE "li\v"
#define PRIdVALUE "ld"
#define PRIuVALUE "lu"
#define PRIxVALUE "lx"
#define PRIdSIZE "zd"
#define PRIuSIZE "zu"
#define PRIxSIZE "zx"
#define PRI_SIZE_PREFIX "z"
#define PRI_LL_PREFIX "ll"
#define PRIdPTRDIFF "td"
#define PRI_VALUE_PREFIX "l"
#define PRI_64_PREFIX "l"
