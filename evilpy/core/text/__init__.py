"""String, Symbol, Regexp, format and pack."""

FEATURES = ()
