/* Crossing between Python and C.
 *
 * Python cannot throw through C, nor C jump over Python. So each stretch of C runs under a setjmp of its own. When an
 * API function raises, Python keeps the exception and returns; C jumps back to the start of its stretch and returns
 * too; and there Python raises the exception again. */

struct frame {
    jmp_buf start;
    const struct evilpy_method *method; /* set if machine code called, in which case Python knows nothing yet */
    VALUE self;
};

struct evilpy_link evilpy_link;
static struct frame *current;

/* The C runtime puts the first at the start of the library's variables, and the linker the second after them. */
extern EVILPY_PRIVATE char __dso_handle[], _end[];
RUBY_FUNC_EXPORTED const struct evilpy_exports evilpy_exports = {&evilpy_link, ruby_xfree, __dso_handle, _end};

__attribute__((noinline)) long evilpy_call(int index, int count, ...)
{
    struct frame *frame = current;
    struct evilpy_request request = {
        .index = index, .stack_end = frame, .method = frame->method, .self = frame->self, .is_done = 0};
    int error_number = errno;
    va_list words;

    __builtin_unwind_init(); /* pushes the registers, so that the collector finds their VALUEs on the stack */
    va_start(words, count);
    for (int i = 0; i < count; i++) request.words[i] = va_arg(words, long);
    va_end(words);

    evilpy_link.answer(&request);
    current = frame; /* another fiber may have been in C meanwhile */
    if (!request.is_done) _longjmp(frame->start, 1);
    errno = error_number;
    return request.result;
}

/* The copy of the arguments is on the stack because C may store new objects in it. */
__attribute__((noinline)) static VALUE apply_to_list(evilpy_function function, VALUE self, long argc, const VALUE *argv)
{
    VALUE copy[argc + 1];
    memcpy(copy, argv, argc * sizeof(VALUE));
    return ((VALUE (*)(int, VALUE *, VALUE))function)((int)argc, copy, self);
}

#define V VALUE
#define APPLY(types, ...) return ((VALUE (*) types)function)(__VA_ARGS__)

__attribute__((noinline)) static VALUE apply(evilpy_function function, long arity, VALUE self, long argc, const VALUE *a)
{
    VALUE all[EVILPY_MOST_ARGUMENTS];
    switch (arity) {
    case -1: return apply_to_list(function, self, argc, a);
    case 0: APPLY((V), self);
    case 1: APPLY((V, V), self, a[0]);
    case 2: APPLY((V, V, V), self, a[0], a[1]);
    case 3: APPLY((V, V, V, V), self, a[0], a[1], a[2]);
    case 4: APPLY((V, V, V, V, V), self, a[0], a[1], a[2], a[3]);
    }
    /* The caller clears the stack, so arguments beyond those that the function takes do no harm. */
    memset(all, 0, sizeof all);
    a = memcpy(all, a, argc * sizeof(VALUE));
    APPLY((V, V, V, V, V, V, V, V, V, V, V, V, V, V, V, V),
          self, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14]);
}

#undef V
#undef APPLY

/* Python's way in. */
RUBY_FUNC_EXPORTED VALUE evilpy_invoke(evilpy_function function, long arity, VALUE self, long argc, const VALUE *argv)
{
    struct frame frame, *outer = current;
    VALUE result;

    frame.method = NULL;
    current = &frame;
    evilpy_link.has_run = 1;
    if (_setjmp(frame.start)) result = Qundef;
    else result = apply(function, arity, self, argc, argv);
    current = outer;
    return result;
}

/* Machine code's way in, for a call with no block and no keywords. */
RUBY_FUNC_EXPORTED VALUE evilpy_enter(const struct evilpy_method *method, VALUE self, long argc, const VALUE *argv)
{
    struct frame frame, *outer = current;
    VALUE result;

    frame.method = method;
    frame.self = self;
    current = &frame;
    evilpy_link.has_run = 1;
    if (_setjmp(frame.start)) {
        result = Qundef;
    } else if (RB_UNLIKELY(evilpy_link.watched || (method->arity != argc && method->arity != -1))) {
        result = evilpy_call_through_python((int)argc, argv);
    } else {
        result = apply(method->function, method->arity, self, argc, argv);
        if (RB_UNLIKELY(result == Qundef)) evilpy_not_an_object(result);
        if (!SPECIAL_CONST_P(result)) evilpy_slot(result);
    }
    current = outer;
    return result;
}

int rb_block_given_p(void) { return !current->method && evilpy_block_given_p(); }
int rb_keyword_given_p(void) { return !current->method && evilpy_keyword_given_p(); }

/* Faults. Under GC stress, pointers to the bytes of a freed String are bent into a range that cannot be read; see
 * mistakes.py. Any other fault ends the process, and all that can be done is to say whose it was. */

static struct sigaction former_action;
extern const char evilpy_name[] __attribute__((weak));

static void on_fault(int number, siginfo_t *fault, void *context)
{
    VALUE address = (VALUE)fault->si_addr;

    if (current && evilpy_link.trap && address - evilpy_link.trap < evilpy_link.size) evilpy_trapped(fault->si_addr);
    /* Another extension may know it. If none does, the instruction runs again and meets the first handler of all. */
    if (former_action.sa_flags & SA_SIGINFO) former_action.sa_sigaction(number, fault, context);
    else sigaction(SIGSEGV, &former_action, NULL);
    if (!current) return;
    dprintf(STDERR_FILENO, "evilpy: segmentation fault at %#lx while the C extension %s was running. %s", address,
            evilpy_name + strlen("Init_"), "`evilpy cext run --trace` shows its last call.\n");
}

RUBY_FUNC_EXPORTED void evilpy_catch_faults(void)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
    sigaction(SIGSEGV, &action, &former_action);
}
