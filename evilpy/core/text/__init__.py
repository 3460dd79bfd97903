"""String, Symbol, Regexp, format and pack, and the libraries json and strscan."""

FEATURES = (
    *("encodings", "strings", "quoting", "symbols", "matching", "regexps", "match_data"),
    *("slices", "searching", "margins", "casing", "translating", "succession", "splitting", "substitution"),
    *("formatting", "packing", "unpacking"),
)
LIBRARIES = {"json": ("json",), "strscan": ("string_scanner",)}
