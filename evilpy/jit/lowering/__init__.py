"""How each instruction becomes IR. One that has no lowering here is run by its handler; see fallback.py."""

from evilpy.jit.lowering import blocks, builtins, calls, jumps, literals, operators, variables  # noqa: F401
