"""Integer, Float and the other numbers."""

FEATURES = ("numeric", "coercion", "arithmetic", "integer", "float", "parsing", "math")
