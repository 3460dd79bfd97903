/* Arguments, blocks and exceptions. */
#define RUBY_METHOD_FUNC(function) ((VALUE (*)(ANYARGS))(function))
#define UNLIMITED_ARGUMENTS (-1)
#define RB_NO_KEYWORDS 0
#define RB_PASS_KEYWORDS 1
#define RB_PASS_CALLED_KEYWORDS (rb_keyword_given_p() != 0)
#define RB_SCAN_ARGS_PASS_CALLED_KEYWORDS 0
#define RB_SCAN_ARGS_KEYWORDS 1
#define RB_SCAN_ARGS_LAST_HASH_KEYWORDS 3

EVILPY_INLINE int rb_check_arity(int argc, int least, int most)
{
    if (argc < least || (most != UNLIMITED_ARGUMENTS && argc > most)) rb_error_arity(argc, least, most);
    return argc;
}

#define rb_check_arity rb_check_arity
#define rb_rescue2(body, data, handler, ...) evilpy_rescue2((evilpy_function)(body), data, (evilpy_function)(handler), __VA_ARGS__)

#define rb_sys_fail_str(detail) rb_syserr_fail_str(errno, detail)
#define rb_errno() errno
#define rb_errno_set(number) ((void)(errno = (number)))
#define rb_frozen_error_raise(object, ...) evilpy_frozen_error(object, rb_sprintf(__VA_ARGS__))
#define rb_class_new_instance_pass_kw(argc, argv, klass) rb_class_new_instance_kw(argc, argv, klass, RB_PASS_CALLED_KEYWORDS)

#define SIZED_ENUMERATOR(object, argc, argv, size) \
    rb_enumeratorize_with_size(object, ID2SYM(rb_frame_this_func()), argc, argv, size)
#define RETURN_SIZED_ENUMERATOR(object, argc, argv, size) \
    do { if (!rb_block_given_p()) return SIZED_ENUMERATOR(object, argc, argv, size); } while (0)
#define RETURN_ENUMERATOR(object, argc, argv) RETURN_SIZED_ENUMERATOR(object, argc, argv, 0)
#define SIZED_ENUMERATOR_KW(object, argc, argv, size, keywords) \
    rb_enumeratorize_with_size_kw(object, ID2SYM(rb_frame_this_func()), argc, argv, size, keywords)
#define RETURN_SIZED_ENUMERATOR_KW(object, argc, argv, size, keywords) \
    do { if (!rb_block_given_p()) return SIZED_ENUMERATOR_KW(object, argc, argv, size, keywords); } while (0)
#define RETURN_ENUMERATOR_KW(object, argc, argv, keywords) RETURN_SIZED_ENUMERATOR_KW(object, argc, argv, 0, keywords)

typedef enum { RB_WARN_CATEGORY_NONE, RB_WARN_CATEGORY_DEPRECATED } rb_warning_category_t;
#define rb_category_warn(category, ...) \
    ((category) == RB_WARN_CATEGORY_DEPRECATED ? evilpy_warn_deprecated(rb_sprintf(__VA_ARGS__)) : rb_warn(__VA_ARGS__))

#define ruby_verbose rb_gv_get("$VERBOSE")
#define ruby_debug rb_gv_get("$DEBUG")
#define rb_rs rb_gv_get("$/")
#define rb_fs rb_gv_get("$;")
#define rb_output_fs rb_gv_get("$,")
#define rb_output_rs rb_gv_get("$\\")
#define rb_default_rs rb_interned_str_cstr("\n")
#define rb_stdin rb_gv_get("$stdin")
#define rb_stdout rb_gv_get("$stdout")
#define rb_stderr rb_gv_get("$stderr")

/* There is one Ractor, so every extension is safe in it. */
EVILPY_INLINE void rb_ext_ractor_safe(bool is_safe) { (void)is_safe; }
#define RB_EXT_RACTOR_SAFE rb_ext_ractor_safe
