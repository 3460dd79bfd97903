"""The few parts of Ruby's standard library that evilpy has. None costs anything until it is required."""

FEATURES = ("pretty",)
LIBRARIES = {
    **{name: (name,) for name in ("benchmark", "delegate", "forwardable", "observer", "ostruct", "singleton")},
    **{name: (name,) for name in ("pp", "weakref")},
    "English": ("english",),
}
