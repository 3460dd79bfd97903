/* CRuby's C API on evilpy's heap. A VALUE is an offset into the heap, so every accessor adds the heap's base. */
#ifndef RUBY_H
#define RUBY_H 1

#include "evilpy/platform.h"
#include "evilpy/config.h" /* generated */

RBIMPL_SYMBOL_EXPORT_BEGIN()

#include "evilpy/types.h"
#include "evilpy/layout.h" /* generated from structs/ */
#include "evilpy/shim.h"
#include "evilpy/api.h" /* generated from evilpy/cext/api/ */

#include "evilpy/values.h"
#include "evilpy/numbers.h"
#include "evilpy/containers.h"
#include "evilpy/memory.h"
#include "evilpy/data.h"
#include "evilpy/calls.h"
#include "evilpy/names.h" /* generated from the others */

RBIMPL_SYMBOL_EXPORT_END()

#include "ruby/st.h"

#endif
