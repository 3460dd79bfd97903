/* There is one Ractor. What is shareable is frozen all the same, since a program can see that. */
#ifndef RUBY_RACTOR_H
#define RUBY_RACTOR_H 1
#include "../ruby.h"

#define rb_ractor_make_shareable evilpy_freeze_deeply
#define rb_ractor_stdin() rb_stdin
#define rb_ractor_stdout() rb_stdout
#define rb_ractor_stderr() rb_stderr

#endif
