/* Probe offers the C API to Ruby, a function at a time, so that programs can compare evilpy's with CRuby's. */
#include <ruby.h>
#include <ruby/encoding.h>
#include <ruby/thread.h>
#include <ruby/util.h>
#include <errno.h>

extern VALUE mProbe;

/* Defines a method of Probe and lists it, for Init_probe to find. */
struct probe { const char *name; VALUE (*function)(ANYARGS); int arity; struct probe *next; };
extern struct probe *probes;

#define PROBE(name, arity, ...) \
    static VALUE probe_##name(__VA_ARGS__); \
    __attribute__((constructor)) static void list_##name(void) \
    { \
        static struct probe listed = {#name, RUBY_METHOD_FUNC(probe_##name), arity}; \
        listed.next = probes; \
        probes = &listed; \
    } \
    static VALUE probe_##name(__VA_ARGS__)

#define PROBE0(name) PROBE(name, 0, VALUE self)
#define PROBE1(name) PROBE(name, 1, VALUE self, VALUE a)
#define PROBE2(name) PROBE(name, 2, VALUE self, VALUE a, VALUE b)
#define PROBE3(name) PROBE(name, 3, VALUE self, VALUE a, VALUE b, VALUE c)
#define PROBE_LIST(name) PROBE(name, -1, int argc, VALUE *argv, VALUE self)
#define TRUTH(condition) ((condition) ? Qtrue : Qfalse)

void define_data_classes(void);
