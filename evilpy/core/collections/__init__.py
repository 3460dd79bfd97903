"""Array, Hash, Range, Enumerable and their kin."""

FEATURES = (
    *("spans", "comparing", "array", "array_iteration", "array_sets", "sorting", "hash", "hash_entries"),
    *("enumerable", "slicing", "range", "steps", "struct", "enumerator"),
)
LIBRARIES = {
    "set": ("set",),
    "fiber": ("fiber",),
    "enumerator": (),
    "enumerator/lazy": ("lazy",),
    "enumerator/chain": ("chain",),
    "enumerator/arithmetic_sequence": ("arithmetic_sequence",),
}
AUTOLOADS = {"Set": "set", "Fiber": "fiber"}
