"""What a program sees of the world around it: streams, files, time, loading and the collector."""

FEATURES = ("globals", "errors", "io", "output", "input", "paths", "files", "loading", "program")
LIBRARIES = {
    **{f"core/{name}": (name,) for name in ("argf", "dir", "env", "errno", "marshal", "process", "time")},
    "core/object_space": ("gc", "object_space"),
    "objspace": ("objspace",),
    "stringio": ("stringio",),
}
AUTOLOADS = {
    "ARGF": "core/argf",
    "Dir": "core/dir",
    "ENV": "core/env",
    "Errno": "core/errno",
    "GC": "core/object_space",
    "Marshal": "core/marshal",
    "ObjectSpace": "core/object_space",
    "Process": "core/process",
    "Signal": "core/process",
    "Time": "core/time",
}
