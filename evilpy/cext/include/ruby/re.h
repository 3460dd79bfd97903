/* The rb_reg_ functions are in ruby.h. Onigmo is not here, so neither are its structs. */
#ifndef RUBY_RE_H
#define RUBY_RE_H 1
#include "encoding.h"

#define ONIG_OPTION_NONE 0
#define ONIG_OPTION_IGNORECASE 1
#define ONIG_OPTION_EXTEND 2
#define ONIG_OPTION_MULTILINE 4

#endif
