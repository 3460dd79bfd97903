"""Array, Hash, Range, Enumerable and their kin."""

FEATURES = ()
