"""String, Symbol, Regexp, format and pack."""

FEATURES = (
    *("encodings", "strings", "quoting", "symbols", "regexps", "match_data"),
    *("slices", "searching", "margins", "casing", "translating", "succession", "splitting", "substitution"),
    *("formatting", "packing", "unpacking"),
)
