"""The evil edits and their checks."""

FEATURES = ("objects", "variables", "chains", "singletons", "swapping", "methods", "internals")
LIBRARIES = {"evil": (), "evil/internal": ("ruby_internal",)}
AUTOLOADS = {"RubyInternal": "evil/internal"}
