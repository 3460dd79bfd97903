"""Objects, modules, methods, procs and exceptions."""

FEATURES = (
    *("errors", "primitives", "kernel", "copying", "specials", "comparable", "raising", "error_report"),
    *("modules", "method_tables", "constants", "scopes", "methods", "procs"),
)
LIBRARIES = {"thread": ("threads",)}
AUTOLOADS = dict.fromkeys(("Thread", "Mutex", "Queue", "ClosedQueueError", "Monitor", "Ractor"), "thread")
