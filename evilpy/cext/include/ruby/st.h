/* A hash table for an extension's own use. It lies in C's memory and keeps its keys in the order of insertion. */
#ifndef RUBY_ST_H
#define RUBY_ST_H 1
#include "../ruby.h"

RBIMPL_SYMBOL_EXPORT_BEGIN()
#pragma GCC visibility push(hidden)

struct st_hash_type {
    int (*compare)(st_data_t, st_data_t);
    st_index_t (*hash)(st_data_t);
};

typedef struct st_table {
    const struct st_hash_type *type;
    st_index_t num_entries;
    st_index_t entries_bound, capacity;
    struct st_table_entry *entries;
    st_index_t *bins;
} st_table;

typedef int st_foreach_callback_func(st_data_t, st_data_t, st_data_t);
typedef int st_update_callback_func(st_data_t *key, st_data_t *record, st_data_t data, int exists);

st_table *st_init_table(const struct st_hash_type *type);
st_table *st_init_numtable(void);
st_table *st_init_strtable(void);
st_table *st_init_strcasetable(void);
st_table *st_copy(st_table *table);
int st_lookup(st_table *table, st_data_t key, st_data_t *record);
int st_insert(st_table *table, st_data_t key, st_data_t record);
int st_delete(st_table *table, st_data_t *key, st_data_t *record);
int st_update(st_table *table, st_data_t key, st_update_callback_func *decide, st_data_t data);
int st_foreach(st_table *table, st_foreach_callback_func *visit, st_data_t data);
void st_clear(st_table *table);
void st_free_table(st_table *table);
void rb_mark_tbl(st_table *table);
void rb_mark_set(st_table *table);
size_t st_memsize(const st_table *table);
st_index_t rb_memhash(const void *bytes, long length);

#pragma GCC visibility pop
RBIMPL_SYMBOL_EXPORT_END()

#define st_foreach(table, visit, data) st_foreach(table, (st_foreach_callback_func *)(evilpy_function)(visit), data)
#define st_init_table_with_size(type, size) st_init_table(type)
#define st_init_numtable_with_size(size) st_init_numtable()
#define st_init_strtable_with_size(size) st_init_strtable()
#define st_add_direct(table, key, record) ((void)st_insert(table, key, record))
#define st_is_member(table, key) st_lookup(table, key, NULL)
#define st_table_size(table) ((table)->num_entries)
#define rb_mark_hash(table) (rb_mark_set(table), rb_mark_tbl(table))

#endif
