/* What CRuby's config.h and defines.h bring along, and extensions count on. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE 1
#endif

#include <alloca.h>
#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#if !defined(__LP64__) || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "evilpy's heap is 64-bit and little-endian"
#endif

#define EVILPY 1
#define RUBY 1
#define HAVE_RUBY_ENCODING_H 1
#define HAVE_RUBY_INTERN_H 1
#define HAVE_RUBY_RE_H 1
#define HAVE_RUBY_RUBY_H 1
#define HAVE_RUBY_ST_H 1
#define HAVE_RUBY_THREAD_H 1
#define HAVE_RUBY_UTIL_H 1
#define HAVE_RUBY_VERSION_H 1
#define HAVE_RB_DEFINE_ALLOC_FUNC 1
#define HAVE_RB_EXT_RACTOR_SAFE 1
#define HAVE_RB_DATA_TYPE_T_FUNCTION 1
#define HAVE_RB_DATA_TYPE_T_PARENT 1
#define HAVE_TYPE_RB_DATA_TYPE_T 1
#define HAVE_RB_SCAN_ARGS_OPTIONAL_HASH 1

#define STDC_HEADERS 1
#define HAVE_ALLOCA_H 1
#define HAVE_FCNTL_H 1
#define HAVE_FLOAT_H 1
#define HAVE_INTTYPES_H 1
#define HAVE_LIMITS_H 1
#define HAVE_LONG_LONG 1
#define HAVE_STDBOOL_H 1
#define HAVE_STDINT_H 1
#define HAVE_STDLIB_H 1
#define HAVE_STRING_H 1
#define HAVE_SYS_STAT_H 1
#define HAVE_SYS_TIME_H 1
#define HAVE_SYS_TYPES_H 1
#define HAVE_TIME_H 1
#define HAVE_UNISTD_H 1
#define LONG_LONG long long
#define SIZEOF_SHORT 2
#define SIZEOF_INT 4
#define SIZEOF_LONG 8
#define SIZEOF_LONG_LONG 8
#define SIZEOF_SIZE_T 8
#define SIZEOF_DOUBLE 8
#define SIZEOF_VOIDP 8
#define SIZEOF_VALUE SIZEOF_LONG

#ifdef __cplusplus
#define ANYARGS ...
#define RBIMPL_SYMBOL_EXPORT_BEGIN() extern "C" {
#define RBIMPL_SYMBOL_EXPORT_END() }
#else
#define ANYARGS
#define RBIMPL_SYMBOL_EXPORT_BEGIN()
#define RBIMPL_SYMBOL_EXPORT_END()
#endif

#define _(parameters) parameters
#define RUBY_EXTERN extern
#define RUBY_FUNC_EXPORTED __attribute__((visibility("default")))
#define NORETURN(declaration) __attribute__((noreturn)) declaration
#define NOINLINE(declaration) __attribute__((noinline)) declaration
#define ALWAYS_INLINE(declaration) __attribute__((always_inline)) declaration
#define MAYBE_UNUSED(declaration) __attribute__((unused)) declaration
#define RB_UNUSED_VAR(variable) variable __attribute__((unused))
#define PRINTF_ARGS(declaration, string, first) declaration __attribute__((format(printf, string, first)))
#define RB_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define RB_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNREACHABLE __builtin_unreachable()
#define UNREACHABLE_RETURN(value) __builtin_unreachable()
#define RUBY_ASSERT(...) ((void)0)
#define STRINGIZE(text) STRINGIZE0(text)
#define STRINGIZE0(text) #text

/* Each extension has a shim of its own, so two VMs in one process share nothing. */
#define EVILPY_PRIVATE __attribute__((visibility("hidden")))
#define EVILPY_INLINE static __inline__
