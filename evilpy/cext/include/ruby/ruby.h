/* Everything that CRuby declares here is in ruby.h. */
#include "../ruby.h"
