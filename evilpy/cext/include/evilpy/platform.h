/* What CRuby's config.h and defines.h bring along, and extensions count on. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE 1
#endif

#ifndef RUBY_DEBUG
#define RUBY_DEBUG 0
#endif
#if !RUBY_DEBUG && !defined(NDEBUG)
#define NDEBUG
#endif

#include <alloca.h>
#include <assert.h>
#include <ctype.h>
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
#define RUBY_INTEGER_UNIFICATION 1
#define USE_FLONUM 1
#define STDC_HEADERS 1
#define LONG_LONG long long

#ifndef TRUE
#define TRUE true
#define FALSE false
#endif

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
#define ALWAYS_INLINE(declaration) __attribute__((always_inline)) inline declaration
#define PUREFUNC(declaration) __attribute__((pure)) declaration
#define CONSTFUNC(declaration) __attribute__((const)) declaration
#define DEPRECATED(declaration) __attribute__((deprecated)) declaration
#define WARN_UNUSED_RESULT(declaration) __attribute__((warn_unused_result)) declaration
#define NO_SANITIZE(check, declaration) declaration
#define RBIMPL_ATTR_NORETURN() __attribute__((noreturn))
#define RBIMPL_ATTR_MAYBE_UNUSED() __attribute__((unused))
#define RBIMPL_ATTR_NONNULL(list) __attribute__((nonnull list))
#define RBIMPL_ATTR_FORMAT(kind, string, first) __attribute__((format(kind, string, first)))
#define RBIMPL_PRINTF_FORMAT printf
#define RUBY_ALIGNAS(size) __attribute__((aligned(size)))
#define RUBY_ALIGNOF __alignof__
#define RUBY_SYMBOL_EXPORT_BEGIN _Pragma("GCC visibility push(default)")
#define RUBY_SYMBOL_EXPORT_END _Pragma("GCC visibility pop")
#define MAYBE_UNUSED(declaration) __attribute__((unused)) declaration
#define RB_UNUSED_VAR(variable) variable __attribute__((unused))
#define PRINTF_ARGS(declaration, string, first) declaration __attribute__((format(printf, string, first)))
#define RB_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define RB_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNREACHABLE __builtin_unreachable()
#define UNREACHABLE_RETURN(value) __builtin_unreachable()
#define ASSUME(condition) ((condition) ? (void)0 : UNREACHABLE)
#define RBIMPL_ASSERT_OR_ASSUME ASSUME
#define RUBY_ASSERT_ALWAYS(condition, ...) ((condition) ? (void)0 : rb_bug("Assertion Failed: %s", #condition))
#if RUBY_DEBUG
#define RUBY_ASSERT RUBY_ASSERT_ALWAYS
#else
#define RUBY_ASSERT(...) ((void)0)
#endif
#define InitVM(name) do { void InitVM_##name(void); InitVM_##name(); } while (0)
#define STRINGIZE(text) STRINGIZE0(text)
#define STRINGIZE0(text) #text

/* Each extension has a shim of its own, so two VMs in one process share nothing. */
#define EVILPY_PRIVATE __attribute__((visibility("hidden")))
#define EVILPY_INLINE static __inline__
