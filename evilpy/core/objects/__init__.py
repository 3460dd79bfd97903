"""Objects, modules, methods, procs and exceptions."""

FEATURES = (
    *("errors", "primitives", "kernel", "copying", "specials", "comparable", "raising", "error_report"),
    *("modules", "method_tables", "constants", "scopes", "methods", "procs"),
)
LIBRARIES = {"thread": ("threads",), "core/absent": ("absent",)}
AUTOLOADS = {
    **dict.fromkeys("Thread Mutex Queue SizedQueue ConditionVariable ClosedQueueError".split(), "thread"),
    **dict.fromkeys(("Monitor", "MonitorMixin", "Ractor"), "thread"),
    **dict.fromkeys(
        "TracePoint Pathname RubyVM::InstructionSequence RubyVM::AbstractSyntaxTree".split(), "core/absent"
    ),
}
