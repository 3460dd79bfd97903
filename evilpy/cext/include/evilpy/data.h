/* T_DATA: a slot that holds a pointer to C's own memory, with the functions that mark and free it. */
#define RUBY_DEFAULT_FREE ((RUBY_DATA_FUNC)-1)
#define RUBY_NEVER_FREE ((RUBY_DATA_FUNC)0)
#define RUBY_TYPED_DEFAULT_FREE RUBY_DEFAULT_FREE
#define RUBY_TYPED_NEVER_FREE RUBY_NEVER_FREE

/* With RUBY_TYPED_DECL_MARKING, a list of the offsets of a struct's VALUEs stands in place of its mark function. */
#define RUBY_REF_EDGE offsetof
#define RUBY_REF_END SIZE_MAX
#define RUBY_REFERENCES(list) ((RUBY_DATA_FUNC)(list))
#define RUBY_REFS_LIST_PTR RUBY_REFERENCES
#define RUBY_REFERENCES_START(list) static const size_t list[] = {
#define RUBY_REFERENCES_END RUBY_REF_END, };

#define DATA_PTR(object) (RDATA(object)->data)
#define RTYPEDDATA_DATA(object) (RTYPEDDATA(object)->data)
#define RTYPEDDATA_GET_DATA RTYPEDDATA_DATA
#define RTYPEDDATA_TYPE(object) (RTYPEDDATA(object)->type)

/* The VM's own kinds of data, such as a Proc, have a small number in place of a type, and nothing for C to read. */
EVILPY_INLINE bool evilpy_is_foreign_data(VALUE object)
{
    return RB_TYPE_P(object, T_DATA) && (VALUE)RTYPEDDATA_TYPE(object) - 1 >= EVILPY_LAST_DATA_KIND;
}

EVILPY_INLINE bool RTYPEDDATA_P(VALUE object) { return evilpy_is_foreign_data(object) && RTYPEDDATA(object)->typed_flag == 1; }

EVILPY_INLINE int rb_typeddata_inherited_p(const rb_data_type_t *type, const rb_data_type_t *ancestor)
{
    while (type && type != ancestor) type = type->parent;
    return type != NULL;
}

EVILPY_INLINE int rb_typeddata_is_kind_of(VALUE object, const rb_data_type_t *type)
{
    return RTYPEDDATA_P(object) && rb_typeddata_inherited_p(RTYPEDDATA_TYPE(object), type);
}

EVILPY_INLINE void *rb_check_typeddata(VALUE object, const rb_data_type_t *type)
{
    if (RB_UNLIKELY(!rb_typeddata_is_kind_of(object, type)))
        evilpy_wrong_type(object, RTYPEDDATA_P(object) ? RTYPEDDATA_TYPE(object)->wrap_struct_name : NULL, type->wrap_struct_name);
    return DATA_PTR(object);
}

EVILPY_INLINE void *rb_data_object_get(VALUE object)
{
    if (RB_UNLIKELY(!evilpy_is_foreign_data(object) || RTYPEDDATA_P(object))) evilpy_wrong_type(object, NULL, "Data");
    return DATA_PTR(object);
}

EVILPY_INLINE VALUE evilpy_give_data(VALUE object, size_t size)
{
    void *data = ruby_xcalloc(1, size);
    DATA_PTR(object) = data;
    return object;
}

#define rb_data_object_zalloc(klass, size, mark, free) evilpy_give_data(rb_data_object_wrap(klass, NULL, mark, free), size)
#define rb_data_typed_object_zalloc(klass, size, type) evilpy_give_data(rb_data_typed_object_wrap(klass, NULL, type), size)
#define EVILPY_MADE(made, type, variable) \
    __extension__({ VALUE evilpy_made = (made); (variable) = (type *)DATA_PTR(evilpy_made); (void)(variable); evilpy_made; })

#define Data_Wrap_Struct(klass, mark, free, data) rb_data_object_wrap(klass, (void *)(data), mark, free)
#define Data_Make_Struct(klass, type, mark, free, variable) \
    EVILPY_MADE(rb_data_object_zalloc(klass, sizeof(type), mark, free), type, variable)
#define Data_Get_Struct(object, type, variable) ((variable) = (type *)rb_data_object_get(object))
#define TypedData_Wrap_Struct(klass, data_type, data) rb_data_typed_object_wrap(klass, (void *)(data), data_type)
#define TypedData_Make_Struct(klass, type, data_type, variable) \
    EVILPY_MADE(rb_data_typed_object_zalloc(klass, sizeof(type), data_type), type, variable)
#define TypedData_Get_Struct(object, type, data_type, variable) ((variable) = (type *)rb_check_typeddata(object, data_type))
#define Check_TypedStruct rb_check_typeddata
