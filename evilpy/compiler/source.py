"""The compiler's front door: Ruby source in, an instruction sequence out."""

from collections.abc import Sequence

from evilpy.compiler.codegen.program import generate
from evilpy.compiler.errors import RubySyntaxError
from evilpy.compiler.iseq import Iseq
from evilpy.compiler.parser.context import room_to_recurse
from evilpy.compiler.parser.program import data_section, parse

__all__ = ["compile_source", "data_section"]


def compile_source(
    source: bytes,
    path: str,
    *,
    line: int = 1,
    name: str = "<main>",
    outer: Sequence[Iseq] | None = None,
    core: bool = False,
) -> Iseq:
    """Compile a file, or raise RubySyntaxError.

    With `outer`, the scopes around an eval (innermost first), the code sees their variables. `core` is for the core
    library, where `Primitive.name(...)` calls a builtin and instance variables are hidden.
    """
    try:
        with room_to_recurse():
            return generate(parse(source, path, line, name, outer, core), path, core)
    except RecursionError:  # each chain may be as deep as the limit, and chains may lie within one another
        raise RubySyntaxError("nesting this deep is not supported", path, line, 1) from None
