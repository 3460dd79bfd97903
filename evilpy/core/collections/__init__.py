"""Array, Hash, Range, Enumerable and their kin."""

FEATURES = (
    *("spans", "comparing", "array", "array_iteration", "array_sets", "sorting", "hash", "enumerable", "slicing"),
    *("range", "steps", "struct", "enumerator"),
)
