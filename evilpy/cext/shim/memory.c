/* xmalloc and its kin, and C's part in a collection. */

void rb_gc_adjust_memory_usage(ssize_t change)
{
    long *bytes_until_gc = EVILPY_POINTER(EVILPY_GC_BUDGET_ADDRESS);
    if (change > 0 && (*bytes_until_gc -= change) <= 0) *evilpy_link.interrupt = 1;
}

static size_t checked_size(size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        rb_raise(rb_eArgError, "integer overflow: %zu * %zu > %zu", count, size, SIZE_MAX);
    return total ? total : 1;
}

/* The search for a forgotten mark reads C's structs, so it must know their sizes. */
static void note_block(void *block, size_t size)
{
    if (RB_UNLIKELY(evilpy_link.watched) && block && current) evilpy_note_block(block, (long)size);
}

static void *account_for(void *block, size_t size)
{
    if (!block) rb_memerror();
    rb_gc_adjust_memory_usage((ssize_t)size);
    note_block(block, size);
    return block;
}

void *ruby_xrealloc2(void *block, size_t count, size_t size)
{
    size = checked_size(count, size);
    note_block(block, 0);
    return account_for(realloc(block, size), size);
}

void *ruby_xcalloc(size_t count, size_t size)
{
    size = checked_size(count, size);
    return account_for(calloc(1, size), size);
}

void ruby_xfree(void *block)
{
    note_block(block, 0);
    free(block);
}

struct tmp_buffer {
    long size;
    _Alignas(max_align_t) VALUE words[];
};

static void mark_tmp_buffer(struct tmp_buffer *buffer)
{
    rb_gc_mark_locations(buffer->words, buffer->words + buffer->size / sizeof(VALUE));
}

void *rb_alloc_tmp_buffer(volatile VALUE *holder, long size)
{
    struct tmp_buffer *buffer;
    if (size < 0) rb_raise(rb_eArgError, "negative buffer size (or size too big)");
    *holder = rb_data_object_zalloc(0, sizeof *buffer + size, mark_tmp_buffer, RUBY_DEFAULT_FREE);
    buffer = DATA_PTR(*holder);
    buffer->size = size;
    return buffer->words;
}

void rb_free_tmp_buffer(volatile VALUE *holder)
{
    if (*holder) {
        ruby_xfree(DATA_PTR(*holder));
        DATA_PTR(*holder) = NULL;
    }
    *holder = 0;
}

/* A mark function only lists what it holds. Python takes the list, and the VM's own collector does the marking. */
void rb_gc_mark(VALUE value)
{
    static long room;
    if (SPECIAL_CONST_P(value)) return;
    if (evilpy_link.marked_count == room) {
        room = 2 * room + 64;
        if (!(evilpy_link.marked = realloc(evilpy_link.marked, room * sizeof(VALUE)))) abort();
    }
    evilpy_link.marked[evilpy_link.marked_count++] = value;
}

/* Moves the objects that the collector has reached to the end, and says how many are left before them. */
RUBY_FUNC_EXPORTED long evilpy_partition(VALUE *objects, long count)
{
    for (long i = count - 1; i >= 0; i--) {
        VALUE object = objects[i];
        if (evilpy_link.marks[object / EVILPY_GRANULE]) {
            objects[i] = objects[--count];
            objects[count] = object;
        }
    }
    return count;
}
