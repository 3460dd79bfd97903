"""String, Symbol, Regexp, format and pack."""

FEATURES = ("encodings", "strings", "quoting", "symbols")
