"""The interpreter: linked code, frames, calls, unwinding, and the means to write builtins."""
