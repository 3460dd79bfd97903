/* Entries lie in the order of insertion, and each bin starts a chain of them. An index is one more than a position. */

struct st_table_entry {
    st_data_t key, record;
    st_index_t hash, next;
    bool is_deleted;
};

st_index_t rb_memhash(const void *bytes, long length)
{
    st_index_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (long i = 0; i < length; i++) hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return hash ^ hash >> 32;
}

static int compare_numbers(st_data_t first, st_data_t second) { return first != second; }
static int compare_texts(st_data_t first, st_data_t second) { return strcmp((char *)first, (char *)second); }
static st_index_t hash_number(st_data_t key) { return rb_memhash(&key, sizeof key); }
static st_index_t hash_text(st_data_t key) { return rb_memhash((char *)key, (long)strlen((char *)key)); }
static int compare_folded(st_data_t first, st_data_t second) { return strcasecmp((char *)first, (char *)second); }

static st_index_t hash_folded(st_data_t key)
{
    st_index_t hash = 0;
    for (const char *letter = (char *)key; *letter; letter++) hash = rb_hash_uint(hash, rb_tolower(*letter));
    return hash;
}

static const struct st_hash_type by_number = {compare_numbers, hash_number}, by_text = {compare_texts, hash_text},
                                 by_folded_text = {compare_folded, hash_folded};

st_table *st_init_table(const struct st_hash_type *type)
{
    st_table *table = ZALLOC(st_table);
    table->type = type;
    return table;
}

st_table *st_init_numtable(void) { return st_init_table(&by_number); }
st_table *st_init_strtable(void) { return st_init_table(&by_text); }
st_table *st_init_strcasetable(void) { return st_init_table(&by_folded_text); }
size_t st_memsize(const st_table *table) { return sizeof *table + table->capacity * (sizeof *table->entries + sizeof *table->bins); }

/* The word that holds the index of the key's entry, or null. */
static st_index_t *find_link(st_table *table, st_data_t key)
{
    st_index_t hash = table->type->hash(key), *link = table->capacity ? &table->bins[hash % table->capacity] : NULL;
    while (link && *link) {
        struct st_table_entry *entry = &table->entries[*link - 1];
        if (entry->hash == hash && !table->type->compare(entry->key, key)) return link;
        link = &entry->next;
    }
    return NULL;
}

static void append_entry(st_table *table, struct st_table_entry entry)
{
    st_index_t *bin = &table->bins[entry.hash % table->capacity];
    entry.next = *bin;
    table->entries[table->entries_bound++] = entry;
    table->num_entries++;
    *bin = table->entries_bound;
}

static void unlink_entry(st_table *table, st_index_t *link)
{
    struct st_table_entry *entry = &table->entries[*link - 1];
    *link = entry->next;
    entry->is_deleted = true;
    table->num_entries--;
}

/* A table with the same entries, no gaps between them, and room for as many again. */
static st_table repacked(const st_table *table)
{
    st_table fresh = {.type = table->type, .capacity = 2 * table->num_entries + 7};
    fresh.entries = ALLOC_N(struct st_table_entry, fresh.capacity);
    fresh.bins = ZALLOC_N(st_index_t, fresh.capacity);
    for (st_index_t i = 0; i < table->entries_bound; i++)
        if (!table->entries[i].is_deleted) append_entry(&fresh, table->entries[i]);
    return fresh;
}

st_table *st_copy(st_table *table)
{
    st_table *copy = ALLOC(st_table);
    *copy = repacked(table);
    return copy;
}

int st_lookup(st_table *table, st_data_t key, st_data_t *record)
{
    st_index_t *link = find_link(table, key);
    if (link && record) *record = table->entries[*link - 1].record;
    return link != NULL;
}

int st_insert(st_table *table, st_data_t key, st_data_t record)
{
    st_index_t *link = find_link(table, key);
    if (link) {
        table->entries[*link - 1].record = record;
        return 1;
    }
    if (table->entries_bound == table->capacity) {
        st_table fresh = repacked(table);
        st_clear(table);
        *table = fresh;
    }
    append_entry(table, (struct st_table_entry){.key = key, .record = record, .hash = table->type->hash(key)});
    return 0;
}

int st_delete(st_table *table, st_data_t *key, st_data_t *record)
{
    st_index_t *link = find_link(table, *key);
    struct st_table_entry *entry = link ? &table->entries[*link - 1] : NULL;
    if (record) *record = entry ? entry->record : 0;
    if (!entry) return 0;
    *key = entry->key;
    unlink_entry(table, link);
    return 1;
}

int st_update(st_table *table, st_data_t key, st_update_callback_func *decide, st_data_t data)
{
    st_index_t *link = find_link(table, key);
    struct st_table_entry fresh = {.key = key}, *entry = link ? &table->entries[*link - 1] : &fresh;
    st_data_t new_key = entry->key, record = entry->record;
    int answer = decide(&new_key, &record, data, link != NULL);

    if (answer == ST_CONTINUE && link) entry->key = new_key, entry->record = record;
    else if (answer == ST_CONTINUE) st_insert(table, new_key, record);
    else if (answer == ST_DELETE && link) unlink_entry(table, link);
    return link != NULL;
}

int (st_foreach)(st_table *table, st_foreach_callback_func *visit, st_data_t data)
{
    for (st_index_t i = 0; i < table->entries_bound; i++) {
        struct st_table_entry entry = table->entries[i];
        int answer = entry.is_deleted ? ST_CONTINUE : visit(entry.key, entry.record, data);
        if (answer == ST_STOP) break;
        if (answer == ST_DELETE && !table->entries[i].is_deleted) {
            /* By position, since the visitor may have freed the key. */
            st_index_t *link = &table->bins[entry.hash % table->capacity];
            while (*link != i + 1) link = &table->entries[*link - 1].next;
            unlink_entry(table, link);
        }
    }
    return 0;
}

void st_clear(st_table *table)
{
    xfree(table->entries);
    xfree(table->bins);
    *table = (st_table){.type = table->type};
}

void st_free_table(st_table *table)
{
    st_clear(table);
    xfree(table);
}

static int mark_key(st_data_t key, st_data_t record, st_data_t data) { return rb_gc_mark(key), ST_CONTINUE; }
static int mark_record(st_data_t key, st_data_t record, st_data_t data) { return rb_gc_mark(record), ST_CONTINUE; }
void rb_mark_set(st_table *table) { if (table) st_foreach(table, mark_key, 0); }
void rb_mark_tbl(st_table *table) { if (table) st_foreach(table, mark_record, 0); }
