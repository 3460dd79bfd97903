"""The evil edits and their checks."""

FEATURES = ()
