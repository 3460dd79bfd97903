"""The evil edits and their checks."""

FEATURES = ("objects", "variables", "chains", "singletons", "swapping", "methods", "internals")
LIBRARIES = {
    "evil": (),
    "evilr": ("empty",),
    "evil/internal": ("ruby_internal", "tools"),
    "fiddle": ("fiddle", "fiddle_import"),
    "dl": ("dl",),
    **dict.fromkeys(("fiddle/import", "fiddle/struct", "dl/import", "dl/struct"), ()),
}
PREREQUISITES = {
    "fiddle/import": "fiddle",
    "fiddle/struct": "fiddle",
    "dl": "fiddle",
    "dl/import": "dl",
    "dl/struct": "dl",
}
AUTOLOADS = {"RubyInternal": "evil/internal"}
FALLBACKS = {"Empty": "evilr"}
