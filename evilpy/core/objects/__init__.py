"""Objects, modules, methods, procs and exceptions."""

FEATURES = (
    *("errors", "primitives", "kernel", "copying", "specials", "comparable", "raising", "error_report"),
    *("modules", "method_tables", "constants", "scopes", "methods", "procs"),
)
LIBRARIES = {
    "thread": ("threads",),
    **{f"core/{name}": (name,) for name in ("absent", "instruction_sequences", "trace_points")},
}
AUTOLOADS = {
    **dict.fromkeys("Thread Mutex Queue SizedQueue ConditionVariable ClosedQueueError".split(), "thread"),
    **dict.fromkeys(("Monitor", "MonitorMixin", "Ractor", "ThreadGroup"), "thread"),
    **dict.fromkeys(("Pathname", "RubyVM::AbstractSyntaxTree"), "core/absent"),
    **dict.fromkeys(("RubyVM::InstructionSequence", "RubyVM::INSTRUCTION_NAMES"), "core/instruction_sequences"),
    **dict.fromkeys(("TracePoint", "RubyVM::Tracing"), "core/trace_points"),
}
