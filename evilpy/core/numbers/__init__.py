"""Integer, Float and the other numbers."""

FEATURES = ("numeric", "coercion", "arithmetic", "integer", "float", "parsing", "exact", "conversions", "math")
LIBRARIES = {f"core/{name}": (name,) for name in ("random", "rational", "complex")}
AUTOLOADS = {
    "Random": "core/random",
    "RubyVM::Randomness": "core/random",
    "Rational": "core/rational",
    "RubyVM::Ratios": "core/rational",
    "Complex": "core/complex",
    "RubyVM::Plane": "core/complex",
}
