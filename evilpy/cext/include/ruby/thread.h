/* There is one thread and no lock, so these only call the function. */
#ifndef RUBY_THREAD_H
#define RUBY_THREAD_H 1
#include "../ruby.h"

#define RUBY_UBF_IO ((rb_unblock_function_t *)-1)
#define RUBY_UBF_PROCESS RUBY_UBF_IO

EVILPY_INLINE void *rb_thread_call_with_gvl(void *(*function)(void *), void *data) { return function(data); }

EVILPY_INLINE void *rb_thread_call_without_gvl(void *(*function)(void *), void *data, rb_unblock_function_t *unblock, void *unblock_data)
{
    (void)unblock, (void)unblock_data;
    return function(data);
}

#define rb_thread_call_without_gvl2 rb_thread_call_without_gvl
#define rb_nogvl(function, data, unblock, unblock_data, flags) rb_thread_call_without_gvl(function, data, unblock, unblock_data)

#endif
