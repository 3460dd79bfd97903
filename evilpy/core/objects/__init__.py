"""Objects, modules, methods, procs and exceptions."""

FEATURES = ("errors", "primitives", "kernel")
