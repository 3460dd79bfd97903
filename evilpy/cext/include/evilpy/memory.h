/* C's own memory, and what C owes the collector. Nothing moves, and there are no generations to keep barriers for. */
EVILPY_INLINE void *ruby_xmalloc2(size_t count, size_t size) { return ruby_xrealloc2(NULL, count, size); }
EVILPY_INLINE void *ruby_xmalloc(size_t size) { return ruby_xrealloc2(NULL, 1, size); }
EVILPY_INLINE void *ruby_xrealloc(void *block, size_t size) { return ruby_xrealloc2(block, 1, size); }
#define xmalloc ruby_xmalloc
#define xmalloc2 ruby_xmalloc2
#define xcalloc ruby_xcalloc
#define xrealloc ruby_xrealloc
#define xrealloc2 ruby_xrealloc2
#define xfree ruby_xfree

#define ALLOC(type) ALLOC_N(type, 1)
#define ALLOC_N(type, count) ((type *)ruby_xmalloc2(count, sizeof(type)))
#define ZALLOC(type) ZALLOC_N(type, 1)
#define ZALLOC_N(type, count) ((type *)ruby_xcalloc(count, sizeof(type)))
#define REALLOC_N(variable, type, count) ((variable) = (type *)ruby_xrealloc2((void *)(variable), count, sizeof(type)))
#define ALLOCA_N(type, count) ((type *)alloca(sizeof(type) * (count)))
#define ALLOCV(holder, size) rb_alloc_tmp_buffer(&(holder), size)
#define ALLOCV_N(type, holder, count) ((type *)ALLOCV(holder, sizeof(type) * (count)))
#define ALLOCV_END(holder) rb_free_tmp_buffer(&(holder))
#define MEMZERO(pointer, type, count) memset(pointer, 0, sizeof(type) * (count))
#define MEMCPY(to, from, type, count) memcpy(to, from, sizeof(type) * (count))
#define MEMMOVE(to, from, type, count) memmove(to, from, sizeof(type) * (count))
#define MEMCMP(first, second, type, count) memcmp(first, second, sizeof(type) * (count))
#define ruby_nonempty_memcpy(to, from, size) ((size) ? memcpy(to, from, size) : (void *)(to))
#define ruby_malloc_size_overflow(count, size) \
    rb_raise(rb_eArgError, "malloc: possible integer overflow (%zu*%zu)", (size_t)(count), (size_t)(size))

/* A temporary buffer is a hidden object, so it is freed after an exception too, and may hold VALUEs. */
EVILPY_PRIVATE void *rb_alloc_tmp_buffer(volatile VALUE *holder, long size);
EVILPY_PRIVATE void rb_free_tmp_buffer(volatile VALUE *holder);

/* Makes the compiler keep the variable on the stack up to this point, where the collector finds it. */
#define RB_GC_GUARD(variable) \
    (*__extension__({ \
        volatile VALUE *evilpy_guarded = &(variable); \
        __asm__ volatile("" : : "m"(*evilpy_guarded)); \
        evilpy_guarded; \
    }))

EVILPY_INLINE void rb_gc_mark_locations(const VALUE *start, const VALUE *end) { while (start < end) rb_gc_mark(*start++); }
EVILPY_INLINE VALUE rb_gc_location(VALUE value) { return value; }
EVILPY_INLINE void rb_gc_mark_and_move(VALUE *place) { rb_gc_mark(*place); }
EVILPY_INLINE VALUE rb_obj_write(VALUE holder, VALUE *place, VALUE value) { *place = value; return holder; }
#define rb_gc_mark_maybe rb_gc_mark
#define rb_gc_mark_movable rb_gc_mark
#define RB_OBJ_WRITE(holder, place, value) rb_obj_write((VALUE)(holder), (VALUE *)(place), (VALUE)(value))
#define RB_OBJ_WRITTEN(holder, former, value) ((void)(former), (void)(value), (void)(holder))
#define OBJ_WB_UNPROTECT(holder) ((void)(holder))
#define rb_gc_writebarrier(holder, value) ((void)(holder), (void)(value))
