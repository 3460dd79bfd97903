/* The rb_io_ functions that work on any stream are in ruby.h. An IO has no rb_io_t here. */
#include "encoding.h"
