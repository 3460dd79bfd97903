"""Integer, Float and the other numbers."""

FEATURES = ()
